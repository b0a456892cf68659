#include "table/clustering/placement.h"

#include <math.h>

#include "base/system.h"
#include "table/clustering/ranks.h"
#include "vector/hash.h"

/* A thousand sampled rows for each file make the sizes of files differ by some 3%. */
static const double SAMPLED_FOR_A_FILE = 1024, SAMPLED_FOR_A_GROUP = 128, FEWEST_SAMPLED = 1 << 15;
/* So ranks are fine enough to tell pages apart, also in a small partition whose values are its own. */
static const double MOST_ROWS_FOR_A_SAMPLED = 128;
static const double FEWEST_USEFUL_GROUP_ROWS = 16384;
enum { MOST_SAMPLED = 1 << 20, SAMPLED_FOR_A_STEP = 8, FEWEST_STEPS = 4096, MEMORY_SHARE_DIVISOR = 8 };
/* The start of a string divides the others as well as a whole one does. */
enum { MOST_SAMPLED_BYTES = 256 };

typedef struct sampled_column {
    uint8_t *values;
    uint64_t *validity;
} sampled_column;

struct skua_placement {
    skua_placement_goal goal;
    skua_arena *arena;
    uint64_t threshold; /* a row is sampled if its hash is not above this */
    _Atomic uint64_t seen_count;

    skua_mutex mutex; /* guards the sample */
    skua_arena *sample_arena;
    skua_arena *strings;
    uint32_t sampled_count;
    uint32_t capacity;
    uint32_t *partitions;
    sampled_column sample[SKUA_MOST_CLUSTERING_KEYS];

    skua_ranks ranks[SKUA_MOST_CLUSTERING_KEYS];
    skua_cells cells;
    uint32_t partition_count;
    uint32_t *roots; /* the last is for partitions of which no row was sampled */
};

static skua_physical key_physical(const skua_placement *self, uint32_t key) {
    return skua_type_physical(self->goal.key_types[key]);
}

static double sample_size(skua_ctx *cx, const skua_placement *self) {
    size_t row_bytes = sizeof(uint32_t) + sizeof(uint64_t) + sizeof(skua_string);
    for (uint32_t key = 0; key < self->goal.key_count; key++)
        row_bytes += skua_physical_width(key_physical(self, key)) + sizeof(uint32_t) +
                     (key_physical(self, key) == SKUA_STRING ? MOST_SAMPLED_BYTES : 0);
    size_t fitting = skua_budget_limit(&cx->query->budget) / MEMORY_SHARE_DIVISOR / row_bytes + 1;
    double wanted = SKUA_MAX(self->goal.file_count * SAMPLED_FOR_A_FILE, self->goal.least_groups * SAMPLED_FOR_A_GROUP);
    wanted = SKUA_MAX(wanted, (double)self->goal.row_count / MOST_ROWS_FOR_A_SAMPLED);
    return SKUA_MIN(SKUA_MAX(wanted, FEWEST_SAMPLED), (double)SKUA_MIN(fitting, MOST_SAMPLED));
}

skua_status skua_placement_new(skua_ctx *cx, skua_arena *arena, const skua_placement_goal *goal, skua_placement **out) {
    skua_placement *self = *out = SKUA_NEW(arena, skua_placement);
    *self = (skua_placement){*goal, arena, .sample_arena = skua_arena_child(arena), .strings = skua_arena_child(arena)};
    double size = sample_size(cx, self), share = size / (double)(goal->row_count + 1);
    self->threshold = share < 1 ? (uint64_t)ldexp(share, 64) : UINT64_MAX;
    self->capacity = (uint32_t)SKUA_MIN(size + 8 * sqrt(size), (double)goal->row_count + 1);
    SKUA_TRY(skua_arena_alloc(cx, self->sample_arena, self->capacity, sizeof(uint32_t), (void *)&self->partitions));
    for (uint32_t key = 0; key < goal->key_count; key++) {
        SKUA_TRY(skua_arena_alloc(cx, self->sample_arena, self->capacity, skua_physical_width(key_physical(self, key)),
                                  (void *)&self->sample[key].values));
        self->sample[key].validity = skua_validity_new(self->sample_arena, self->capacity);
    }
    return SKUA_OK;
}

/* ---- Surveying ---- */

static skua_status keep_values(skua_ctx *cx, skua_arena *scratch, skua_placement *self, uint32_t key,
                               const skua_vector *values, skua_selection chosen) {
    skua_vector taken = skua_vector_gather(scratch, values, chosen);
    size_t width = skua_physical_width(taken.physical);
    void *kept = memcpy(self->sample[key].values + self->sampled_count * width, taken.values, chosen.count * width);
    for (uint32_t at = 0; at < chosen.count; at++)
        if (skua_vector_is_null(&taken, at))
            skua_bit_clear(self->sample[key].validity, self->sampled_count + at);
    if (taken.physical != SKUA_STRING)
        return SKUA_OK;
    skua_string *strings = kept;
    for (uint32_t at = 0; at < chosen.count; at++)
        strings[at].length = SKUA_MIN(strings[at].length, MOST_SAMPLED_BYTES);
    return skua_strings_keep(cx, self->strings, strings, taken.validity, chosen.count);
}

skua_status skua_placement_survey(skua_ctx *cx, skua_arena *scratch, skua_placement *placement, skua_keyed_rows rows) {
    uint64_t first = atomic_fetch_add(&placement->seen_count, rows.count);
    uint32_t *chosen = SKUA_TAKE_ARRAY(scratch, uint32_t, rows.count), count = 0;
    for (uint32_t row = 0; row < rows.count; row++) {
        chosen[count] = row;
        count += skua_hash_word(0, skua_hash_word(0, first + row)) <= placement->threshold;
    }
    SKUA_SCOPED(skua_guard) guard = skua_lock(&placement->mutex);
    count = SKUA_MIN(count, placement->capacity - placement->sampled_count);
    if (count == 0)
        return SKUA_OK;
    for (uint32_t key = 0; key < placement->goal.key_count; key++)
        SKUA_TRY(keep_values(cx, scratch, placement, key, &rows.keys[key], (skua_selection){chosen, count}));
    for (uint32_t at = 0; at < count; at++) {
        placement->partitions[placement->sampled_count++] = rows.partitions[chosen[at]];
        placement->partition_count = SKUA_MAX(placement->partition_count, rows.partitions[chosen[at]] + 1);
    }
    return SKUA_OK;
}

/* ---- Settling ---- */

static skua_status rank_sample(skua_ctx *cx, skua_placement *self, uint32_t key, uint32_t **out) {
    uint32_t count = self->sampled_count;
    skua_ranks *ranks = &self->ranks[key];
    skua_vector sample =
        skua_vector_flat(key_physical(self, key), self->sample[key].values, self->sample[key].validity);
    SKUA_TRY(
        skua_ranks_new(cx, self->arena, &sample, count, SKUA_MAX(count / SAMPLED_FOR_A_STEP, FEWEST_STEPS), ranks));
    SKUA_TRY(skua_arena_alloc(cx, self->sample_arena, count + 1, sizeof **out, (void *)out));
    skua_ranks_find(ranks, &sample, count, *out);
    self->cells.highest_ranks[key] = skua_highest_rank(ranks);
    return SKUA_OK;
}

static skua_cell_sizes sizes_of_sampled_row(const skua_placement *self) {
    double rows = (double)self->seen_count / SKUA_MAX(self->sampled_count, 1);
    double share = rows / (double)SKUA_MAX(self->goal.row_count, 1);
    return (skua_cell_sizes){share * self->goal.file_count, share * self->goal.least_groups,
                             rows / FEWEST_USEFUL_GROUP_ROWS};
}

static skua_status divide_partitions(skua_ctx *cx, skua_placement *self, const uint32_t *const *ranks) {
    uint32_t *ends = SKUA_NEW_ARRAY(self->sample_arena, uint32_t, self->partition_count + 1);
    uint64_t *rows;
    SKUA_TRY(skua_arena_alloc(cx, self->sample_arena, self->sampled_count + 1, sizeof *rows, (void *)&rows));
    for (uint32_t row = 0; row < self->sampled_count; row++)
        ends[self->partitions[row] + 1]++;
    for (uint32_t partition = 0; partition < self->partition_count; partition++)
        ends[partition + 1] += ends[partition];
    for (uint32_t row = 0; row < self->sampled_count; row++)
        rows[ends[self->partitions[row]]++] = row;
    self->roots = SKUA_TAKE_ARRAY(self->arena, uint32_t, self->partition_count + 1);
    for (uint32_t partition = 0, start = 0; partition <= self->partition_count; start = ends[partition++])
        SKUA_TRY(skua_cells_divide(cx, &self->cells, ranks, rows + start, ends[partition] - start,
                                   sizes_of_sampled_row(self), &self->roots[partition]));
    return SKUA_OK;
}

skua_status skua_placement_settle(skua_ctx *cx, skua_placement *placement) {
    const skua_placement_goal *goal = &placement->goal;
    uint32_t *ranks[SKUA_MOST_CLUSTERING_KEYS] = {0};
    placement->cells = (skua_cells){placement->arena, goal->key_count,
                                    .curve = skua_curve_new(placement->arena, goal->strategy, goal->key_count)};
    for (uint32_t key = 0; key < goal->key_count; key++)
        SKUA_TRY(rank_sample(cx, placement, key, &ranks[key]));
    SKUA_TRY(divide_partitions(cx, placement, (const uint32_t *const *)ranks));
    for (const skua_ranks *kept = placement->ranks; kept < placement->ranks + goal->key_count; kept++)
        if (kept->physical == SKUA_STRING)
            SKUA_TRY(skua_strings_keep(cx, placement->arena, (skua_string *)kept->steps, NULL, kept->step_count));
    skua_arena_release(placement->sample_arena);
    skua_arena_release(placement->strings);
    return SKUA_OK;
}

/* ---- Placing ---- */

skua_vector skua_placement_place(skua_arena *scratch, const skua_placement *placement, skua_keyed_rows rows) {
    const uint32_t *ranks[SKUA_MOST_CLUSTERING_KEYS] = {0};
    for (uint32_t key = 0; key < placement->goal.key_count; key++) {
        uint32_t *found = SKUA_TAKE_ARRAY(scratch, uint32_t, rows.count);
        skua_ranks_find(&placement->ranks[key], &rows.keys[key], rows.count, found);
        ranks[key] = found;
    }
    int64_t *places = SKUA_TAKE_ARRAY(scratch, int64_t, rows.count);
    for (uint32_t row = 0; row < rows.count; row++) {
        uint32_t root = placement->roots[SKUA_MIN(rows.partitions[row], placement->partition_count)];
        places[row] = skua_cells_place(&placement->cells, root, ranks, row);
    }
    return skua_vector_flat(SKUA_I64, places, NULL);
}
