/* Which files of a set their paths rule out. Each file is a unit whose bounds are its own values; a filter on those
 * columns alone is also evaluated, which decides it whatever it is made of. */
#include "expr/evaluator.h"
#include "expr/statistics.h"
#include "table/files/file_set.h"

typedef struct pruner {
    skua_ctx *cx;
    skua_arena *scratch;
    const skua_file_set *set;
    const skua_scan_request *request;
    skua_column_ids columns;  /* of the request, that come from paths */
    skua_positions positions; /* of those, in the set */
} pruner;

static void judge(const pruner *p, const skua_expr *condition, const skua_stats *stats, bool *is_out) {
    if (!condition)
        return;
    skua_match *verdicts = SKUA_TAKE_ARRAY(p->scratch, skua_match, stats->unit_count);
    skua_stats_judge(p->scratch, condition, stats, verdicts);
    for (uint32_t unit = 0; unit < stats->unit_count; unit++)
        is_out[unit] |= verdicts[unit] == SKUA_MATCH_NONE;
}

static void judge_by_bounds(const pruner *p, const skua_batch *batch, bool *is_out) {
    int64_t *ones = SKUA_TAKE_ARRAY(p->scratch, int64_t, batch->count);
    SKUA_LIST(skua_column_stats) columns = {0};
    for (uint32_t index = 0; index < p->columns.count; index++) {
        skua_type type = p->set->columns.items[p->positions.items[index]].type;
        int64_t *null_counts = SKUA_TAKE_ARRAY(p->scratch, int64_t, batch->count);
        for (uint32_t unit = 0; unit < batch->count; unit++) {
            null_counts[unit] = skua_vector_is_null(&batch->columns[index], unit);
            ones[unit] = 1;
        }
        if (!skua_type_is_float(type) && !skua_type_is_nested(type))
            SKUA_PUSH(p->scratch, &columns,
                      {p->columns.items[index], batch->columns[index], batch->columns[index], null_counts});
    }
    skua_stats stats = {batch->count, ones, columns.items, columns.count, p->cx->query};
    SKUA_EACH(filter, p->request->filters)
        judge(p, *filter, &stats, is_out);
    SKUA_EACH(slot, p->request->slots) {
        int32_t index = skua_column_position(p->columns, slot->column);
        if (index < 0)
            continue;
        skua_type type = p->set->columns.items[p->positions.items[index]].type;
        judge(p,
              skua_runtime_filter_condition(p->scratch, slot->filter, skua_expr_column(p->scratch, slot->column, type)),
              &stats, is_out);
    }
}

/* A filter that fails here rules out nothing: whether it fails for a row is for the scan to find. */
static void judge_by_evaluating(const pruner *p, const skua_expr *filter, const skua_batch *batch, bool *is_out) {
    skua_column_ids used = {0};
    skua_expr_columns(p->scratch, filter, &used);
    SKUA_EACH(column, used)
        if (skua_column_position(p->columns, *column) < 0)
            return;
    skua_evaluator *evaluator;
    skua_vector verdicts;
    if (filter->volatility == SKUA_VOLATILE ||
        skua_evaluator_new(p->cx, p->scratch, p->columns, (skua_exprs){&filter, 1}, &evaluator) != SKUA_OK ||
        skua_evaluate(p->cx, p->scratch, evaluator, batch, &verdicts) != SKUA_OK)
        return;
    for (uint32_t unit = 0; unit < batch->count; unit++)
        is_out[unit] |= skua_vector_is_null(&verdicts, unit) ||
                        !SKUA_AT(uint8_t, verdicts.values, skua_vector_index(&verdicts, unit));
}

static void judge_files(const pruner *p, uint32_t first, uint32_t count, bool *is_out) {
    skua_batch batch = {count, SKUA_TAKE_ARRAY(p->scratch, skua_vector, p->columns.count)};
    skua_value *values = SKUA_TAKE_ARRAY(p->scratch, skua_value, count);
    for (uint32_t index = 0; index < p->columns.count; index++) {
        for (uint32_t unit = 0; unit < count; unit++)
            values[unit] = p->set->files.items[first + unit].values[p->positions.items[index]];
        batch.columns[index] = skua_vector_from_values(p->scratch, values[0].type, values, count);
    }
    judge_by_bounds(p, &batch, is_out);
    SKUA_EACH(filter, p->request->filters)
        judge_by_evaluating(p, *filter, &batch, is_out);
}

skua_status skua_file_set_select(skua_ctx *cx, skua_arena *arena, const skua_file_set *set, const skua_fields *schema,
                                 const skua_scan_request *request, skua_positions *out) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    pruner p = {cx, &scratch, set, request};
    SKUA_EACH(column, request->columns) {
        if (column->field < schema->count && schema->items[column->field].id >= 0) {
            SKUA_PUSH(&scratch, &p.columns, column->column);
            SKUA_PUSH(&scratch, &p.positions, (uint32_t)schema->items[column->field].id);
        }
    }
    *out = (skua_positions){0};
    skua_arena_mark mark = skua_arena_save(&scratch);
    for (uint32_t first = 0; first < set->files.count; first += SKUA_BATCH_ROWS) {
        uint32_t count = SKUA_MIN(set->files.count - first, SKUA_BATCH_ROWS);
        bool is_out[SKUA_BATCH_ROWS] = {0};
        if (p.columns.count > 0 && cx->query->settings.file_pruning_enabled)
            judge_files(&p, first, count, is_out);
        for (uint32_t unit = 0; unit < count; unit++)
            if (!is_out[unit])
                SKUA_PUSH(arena, out, first + unit);
        skua_arena_rewind(&scratch, mark);
        SKUA_TRY(skua_poll(cx));
    }
    return SKUA_OK;
}

skua_status skua_file_set_prune(skua_ctx *cx, skua_arena *arena, const skua_file_set *set, const skua_fields *schema,
                                const skua_scan_request *request, skua_positions *out) {
    SKUA_TRY(skua_file_set_select(cx, arena, set, schema, request, out));
    SKUA_COUNT(cx, request->counters, files_skipped, set->files.count - out->count);
    return SKUA_OK;
}

skua_status skua_file_set_plan(skua_ctx *cx, skua_arena *arena, const skua_file_set *set, const skua_fields *schema,
                               const skua_scan_request *request, skua_planned_files *out) {
    skua_positions kept;
    SKUA_TRY(skua_file_set_select(cx, arena, set, schema, request, &kept));
    for (uint32_t file = 0, next = 0; file < set->files.count; file++) {
        bool is_kept = next < kept.count && kept.items[next] == file;
        next += is_kept;
        SKUA_PUSH(arena, out, {set->files.items[file].file.path, is_kept ? NULL : "partition"});
    }
    return SKUA_OK;
}
