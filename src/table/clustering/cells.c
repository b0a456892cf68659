#include "table/clustering/cells.h"

#include <math.h>
#include <stdlib.h>

enum { SCALE_BITS = 32 };
static const double USUAL_GROUPS = 4, MOST_GROUPS = 1 << (SKUA_PLACE_CROWDED_SHIFT - SKUA_PLACE_GROUP_SHIFT);

/* The ranks that a row group's sample has in one column, and what stretches them over the curve's grid. */
typedef struct extent {
    uint32_t least;
    uint32_t most;
    uint64_t scale;
} extent;

/* Its slabs lie side by side in the list. One without slabs is a row group. */
typedef struct skua_cell {
    uint32_t least_rank; /* in the column by which the cell around it is cut */
    uint32_t column;
    uint32_t first_slab;
    uint32_t slab_count;
    int64_t place;
    const extent *extents;
} skua_cell;

typedef struct divider {
    skua_cells *cells;
    const uint32_t *const *ranks;
    skua_cell_sizes sizes;
    int64_t file_count;
    int64_t next_place; /* of a row group */
} divider;

/* A cell's rows of the sample: each has its number in the low half. */
typedef struct region {
    uint32_t cell;
    uint64_t *rows;
    uint32_t count;
    uint32_t parts;       /* the files, or the row groups, that it is to become */
    uint32_t cut_columns; /* a bit for each that has had its turn */
    bool is_in_file;
} region;

static void measure(const divider *self, const region *area, extent *out) {
    const skua_cells *cells = self->cells;
    for (uint32_t column = 0; column < cells->dimensions; column++) {
        uint32_t least = area->count ? UINT32_MAX : 0, most = area->count ? 0 : cells->highest_ranks[column];
        for (uint32_t at = 0; at < area->count; at++) {
            uint32_t rank = self->ranks[column][(uint32_t)area->rows[at]];
            least = SKUA_MIN(least, rank);
            most = SKUA_MAX(most, rank);
        }
        out[column] =
            (extent){least, most, (UINT64_C(1) << (SCALE_BITS + cells->curve.side_bits)) / (most - least + 1)};
    }
}

/* A column with too few values for its share of the cuts goes first, so that the others make up for it. Otherwise the
 * widest does. False if there is none to cut by. */
static bool choose_column(const divider *self, const region *area, const extent *extents, uint32_t *chosen,
                          uint32_t *slab_count) {
    uint32_t open_count = 0, fewest_values = UINT32_MAX, coarsest = 0;
    double widest = 0;
    for (uint32_t column = 0; column < self->cells->dimensions; column++) {
        uint32_t values = extents[column].most - extents[column].least + 1;
        if (values == 1 || area->cut_columns >> column & 1)
            continue;
        open_count++;
        double width = (double)values / self->cells->highest_ranks[column];
        if (width > widest * 1.01) { /* of two alike, the one that was named first */
            widest = width;
            *chosen = column;
        }
        if (values < fewest_values) {
            fewest_values = values;
            coarsest = column;
        }
    }
    if (open_count == 0)
        return false;
    *slab_count = SKUA_MAX((uint32_t)lround(pow(area->parts, 1.0 / open_count)), 2);
    if (fewest_values <= *slab_count)
        *chosen = coarsest;
    return true;
}

static uint32_t rank_of(uint64_t sorted_row) {
    return (uint32_t)(sorted_row >> 32);
}

static void sort_rows(const divider *self, const region *area, uint32_t column) {
    for (uint64_t *row = area->rows; row < area->rows + area->count; row++)
        *row = (uint64_t)self->ranks[column][(uint32_t)*row] << 32 | (uint32_t)*row;
    qsort(area->rows, area->count, sizeof *area->rows, skua_compare_u64);
}

static uint32_t count_below(const region *area, uint32_t rank) {
    uint32_t low = 0;
    for (uint32_t high = area->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (rank_of(area->rows[middle]) < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

typedef SKUA_LIST(region) regions;

/* Equal values stay together, so each cut moves to the nearer end of them, and is left out if it then cuts off no
 * whole part. The rows are sorted. */
static regions cut_slabs(skua_arena *scratch, const region *area, uint32_t slab_count) {
    regions slabs = {0};
    uint32_t start = 0, parts_before = 0;
    for (uint64_t slab = 1; slab <= slab_count; slab++) {
        uint32_t end = area->count;
        if (slab < slab_count) {
            uint64_t wanted_parts = (slab * area->parts + slab_count / 2) / slab_count;
            uint32_t wanted = (uint32_t)SKUA_MIN(wanted_parts * area->count / area->parts, area->count - 1);
            uint32_t rank = rank_of(area->rows[wanted]);
            uint32_t before = count_below(area, rank), after = count_below(area, rank + 1);
            end = after == area->count || (before > 0 && wanted - before <= after - wanted) ? before : after;
        }
        uint32_t parts = (uint32_t)(((uint64_t)end * area->parts + area->count / 2) / area->count);
        if (parts <= parts_before || (slab < slab_count && parts == area->parts))
            continue;
        SKUA_PUSH(scratch, &slabs,
                  {0, area->rows + start, end - start, parts - parts_before, area->cut_columns, area->is_in_file});
        start = end;
        parts_before = parts;
    }
    return slabs;
}

/* When every column has had its turn and parts are left, as among many equal values, each gets another. */
static regions find_slabs(skua_arena *scratch, const divider *self, region area, const extent *extents,
                          uint32_t *column) {
    bool may_start_over = area.cut_columns != 0;
    while (area.parts > 1) {
        uint32_t slab_count;
        if (!choose_column(self, &area, extents, column, &slab_count)) {
            if (!may_start_over)
                break;
            may_start_over = false;
            area.cut_columns = 0;
            continue;
        }
        area.cut_columns |= 1U << *column;
        sort_rows(self, &area, *column);
        regions slabs = cut_slabs(scratch, &area, SKUA_MIN(slab_count, area.count));
        if (slabs.count > 1)
            return slabs;
    }
    return (regions){0};
}

static uint32_t count_groups(const divider *self, uint32_t rows) {
    double useful = SKUA_MIN(floor(rows * self->sizes.useful_groups), USUAL_GROUPS);
    return (uint32_t)SKUA_MIN(SKUA_MAX(useful, ceil(rows * self->sizes.least_groups)), MOST_GROUPS);
}

static skua_status divide(skua_ctx *cx, skua_arena *scratch, divider *self, region area) {
    skua_cells *cells = self->cells;
    extent *extents = SKUA_TAKE_ARRAY(scratch, extent, cells->dimensions);
    uint32_t column = 0, first_slab = cells->all.count;
    SKUA_TRY(skua_poll(cx));
    measure(self, &area, extents);
    regions slabs = find_slabs(scratch, self, area, extents, &column);
    if (slabs.count == 0 && !area.is_in_file) {
        bool is_crowded = area.parts > 1;
        self->next_place = self->file_count++ << SKUA_PLACE_FILE_SHIFT | (int64_t)is_crowded
                                                                             << SKUA_PLACE_CROWDED_SHIFT;
        uint32_t groups = is_crowded ? 1 : count_groups(self, area.count);
        return divide(cx, scratch, self, (region){area.cell, area.rows, area.count, groups, .is_in_file = true});
    }
    SKUA_EACH(slab, slabs) {
        slab->cell = cells->all.count;
        SKUA_PUSH(cells->arena, &cells->all, {rank_of(slab->rows[0])});
    }
    skua_cell *cell = &cells->all.items[area.cell];
    *cell = (skua_cell){cell->least_rank, column, first_slab, slabs.count};
    if (slabs.count == 0) {
        cell->place = self->next_place;
        cell->extents = skua_arena_copy(cells->arena, extents, cells->dimensions * sizeof *extents);
        self->next_place += INT64_C(1) << SKUA_PLACE_GROUP_SHIFT;
    }
    skua_arena_mark mark = skua_arena_save(scratch);
    SKUA_EACH(slab, slabs) {
        SKUA_TRY(divide(cx, scratch, self, *slab));
        skua_arena_rewind(scratch, mark);
    }
    return SKUA_OK;
}

skua_status skua_cells_divide(skua_ctx *cx, skua_cells *cells, const uint32_t *const *ranks, uint64_t *rows,
                              uint32_t count, skua_cell_sizes sizes, uint32_t *root) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    uint32_t files = (uint32_t)SKUA_MIN(round(count * sizes.files), INT32_MAX);
    *root = cells->all.count;
    SKUA_PUSH(cells->arena, &cells->all, {0});
    return divide(cx, &scratch, &(divider){cells, ranks, sizes}, (region){*root, rows, count, files});
}

int64_t skua_cells_place(const skua_cells *cells, uint32_t root, const uint32_t *const *ranks, uint32_t row) {
    const skua_cell *cell = &cells->all.items[root];
    while (cell->slab_count > 0) {
        uint32_t rank = ranks[cell->column][row], left = cell->slab_count;
        for (cell = &cells->all.items[cell->first_slab]; left > 1; left -= left / 2)
            cell += (size_t)(left / 2 * (cell[left / 2].least_rank <= rank));
    }
    uint32_t point = 0;
    for (uint32_t column = 0; column < cells->dimensions; column++) {
        const extent *side = &cell->extents[column];
        uint32_t offset = SKUA_MAX(SKUA_MIN(ranks[column][row], side->most), side->least) - side->least;
        point = point << cells->curve.side_bits | (uint32_t)(offset * side->scale >> SCALE_BITS);
    }
    return cell->place | cells->curve.distances[point];
}
