/* Finds the rows that page indexes leave. The pages of different columns do not line up, so the group is cut wherever
 * a page of a tested column ends, and each piece is judged by the statistics of the pages that it lies in. */
#include "expr/statistics.h"
#include "format/parquet/page_index.h"
#include "table/scan/probe.h"

enum { PIECES_AT_ONCE = 256 };

typedef struct indexed_column {
    const skua_parquet_indexed_page *page; /* that holds the next piece */
    skua_physical physical;
    uint8_t *mins;
    uint8_t *maxes;
    uint64_t has_bounds[PIECES_AT_ONCE / 64];
    int64_t null_counts[PIECES_AT_ONCE];
    int64_t nan_counts[PIECES_AT_ONCE];
} indexed_column;

typedef struct cutter {
    SKUA_LIST(indexed_column *) columns;
    SKUA_LIST(skua_column_stats) stats;
} cutter;

static skua_status add_column(skua_ctx *cx, skua_probe *probe, skua_column_id id, cutter *cut) {
    int32_t part = skua_probe_part(probe, id);
    if (part < 0 || probe->chunks[part].column_index.size == 0 || probe->chunks[part].offset_index.size == 0)
        return SKUA_OK;
    const skua_data_file *file = probe->group->file;
    const skua_parquet_chunk_info *chunk = &probe->chunks[part];
    const skua_parquet_conversion *conversion = &file->matched.parts.items[part].conversion;
    skua_bytes column_index, offset_index;
    SKUA_TRY(skua_probe_read(cx, probe, chunk->column_index, &column_index));
    SKUA_TRY(skua_probe_read(cx, probe, chunk->offset_index, &offset_index));
    skua_parquet_page_index index = {0};
    if (!probe->is_waiting)
        SKUA_TRY(skua_parquet_page_index_decode(cx, probe->scratch, file->footer, chunk, conversion, column_index,
                                                offset_index, &index));
    if (index.count == 0)
        return SKUA_OK;
    indexed_column *column = SKUA_NEW(probe->scratch, indexed_column);
    column->page = index.pages;
    column->physical = skua_type_physical(conversion->type);
    column->mins = skua_arena_take(probe->scratch, PIECES_AT_ONCE * skua_physical_width(column->physical));
    column->maxes = skua_arena_take(probe->scratch, PIECES_AT_ONCE * skua_physical_width(column->physical));
    SKUA_PUSH(probe->scratch, &cut->columns, column);
    SKUA_PUSH(probe->scratch, &cut->stats,
              (skua_column_stats){.column = id,
                                  .min = skua_vector_flat(column->physical, column->mins, column->has_bounds),
                                  .max = skua_vector_flat(column->physical, column->maxes, column->has_bounds),
                                  .null_counts = column->null_counts,
                                  .nan_counts = column->nan_counts});
    return SKUA_OK;
}

static void describe_piece(indexed_column *column, uint32_t piece, int64_t row_count) {
    const skua_parquet_statistics *known = &column->page->statistics;
    size_t width = skua_physical_width(column->physical);
    memcpy(column->mins + piece * width, &known->min.as, width);
    memcpy(column->maxes + piece * width, &known->max.as, width);
    uint64_t bit = UINT64_C(1) << (piece % 64);
    uint64_t *word = &column->has_bounds[piece / 64];
    *word = known->min.is_null ? *word & ~bit : *word | bit;
    bool is_all_null = known->null_count == column->page->end_row - column->page->first_row;
    column->null_counts[piece] = is_all_null ? row_count : known->null_count == 0 ? 0 : SKUA_COUNT_UNKNOWN;
    column->nan_counts[piece] = known->nan_count;
}

/* Gives the number of pieces, which begin at `row`. */
static uint32_t cut_pieces(const cutter *cut, int64_t row, int64_t group_end, int64_t *row_counts) {
    uint32_t count = 0;
    for (; count < PIECES_AT_ONCE && row < group_end; count++) {
        int64_t end = group_end;
        SKUA_EACH(column, cut->columns) {
            (*column)->page += (*column)->page->end_row == row;
            end = SKUA_MIN(end, (*column)->page->end_row);
        }
        row_counts[count] = end - row;
        SKUA_EACH(column, cut->columns)
            describe_piece(*column, count, end - row);
        row = end;
    }
    return count;
}

static void rule_out(skua_arena *scratch, const skua_expr *condition, const skua_stats *stats, bool *is_ruled_out) {
    skua_match verdicts[PIECES_AT_ONCE];
    skua_stats_judge(scratch, condition, stats, verdicts);
    for (uint32_t piece = 0; piece < stats->unit_count; piece++)
        is_ruled_out[piece] |= verdicts[piece] == SKUA_MATCH_NONE;
}

static void keep_rows(skua_row_group *group, int64_t first, int64_t end) {
    skua_row_range *last = group->ranges.count > 0 ? &group->ranges.items[group->ranges.count - 1] : NULL;
    if (last && last->end == first)
        last->end = end;
    else
        SKUA_PUSH(&group->arena, &group->ranges, (skua_row_range){first, end});
}

skua_status skua_probe_page_indexes(skua_ctx *cx, skua_probe *probe) {
    skua_row_group *group = probe->group;
    const skua_scan_spec *spec = group->file->spec;
    skua_column_ids tested = {0};
    SKUA_EACH(condition, probe->conditions)
        skua_expr_columns(probe->scratch, *condition, &tested);
    cutter cut = {0};
    SKUA_EACH(id, tested)
        SKUA_TRY(add_column(cx, probe, *id, &cut));
    if (probe->is_waiting || cut.columns.count == 0)
        return SKUA_OK;

    int64_t rows_skipped = 0;
    for (int64_t row = 0; row < group->row_count;) {
        SKUA_TRY(skua_poll(cx));
        int64_t row_counts[PIECES_AT_ONCE];
        bool is_ruled_out[PIECES_AT_ONCE] = {0};
        skua_stats stats = {cut_pieces(&cut, row, group->row_count, row_counts), row_counts, cut.stats.items,
                            cut.stats.count, cx->query};
        SKUA_EACH(condition, probe->conditions)
            rule_out(probe->scratch, *condition, &stats, is_ruled_out);
        if (spec->joint_condition)
            rule_out(probe->scratch, spec->joint_condition, &stats, is_ruled_out);
        for (uint32_t piece = 0; piece < stats.unit_count; row += row_counts[piece++]) {
            if (is_ruled_out[piece])
                rows_skipped += row_counts[piece];
            else
                keep_rows(group, row, row + row_counts[piece]);
        }
    }
    group->is_skipped = group->ranges.count == 0;
    SKUA_COUNT(cx, spec->request->counters, rows_skipped_by_page_index, (uint64_t)rows_skipped);
    return SKUA_OK;
}
