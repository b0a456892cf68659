#include "table/scan/pruning.h"

#include "format/parquet/statistics.h"

static skua_parquet_statistics statistics_of_constant(const skua_value *value, int64_t row_count) {
    skua_parquet_statistics result = {.min = *value, .is_exact = true, .null_count = value->is_null ? row_count : 0};
    if (!value->is_null && skua_type_is_float(value->type))
        result = (skua_parquet_statistics){.min = skua_value_null(value->type), .nan_count = SKUA_COUNT_UNKNOWN};
    result.max = result.min;
    return result;
}

static skua_vector vector_of(const skua_value *value) {
    static const uint64_t all_null = 0;
    return skua_vector_flat(skua_type_physical(value->type), &value->as, value->is_null ? &all_null : NULL);
}

/* One unit: a row group is judged when its turn comes, so that it meets the latest runtime filters. */
static skua_stats gather_stats(skua_ctx *cx, skua_arena *scratch, const skua_data_file *file,
                               const skua_parquet_chunk_info *chunks, const int64_t *row_count) {
    const skua_scan_spec *spec = file->spec;
    SKUA_LIST(skua_column_stats) columns = {0};
    for (uint32_t index = 0; index < spec->column_count; index++) {
        const skua_file_column *column = &file->matched.columns[index];
        bool is_known = column->constant ? !column->fill : skua_file_column_is_leaf(column);
        if (!spec->is_tested[index] || !is_known || skua_type_is_nested(spec->fields[index]->type))
            continue;
        skua_parquet_statistics *known = SKUA_NEW(scratch, skua_parquet_statistics);
        *known = column->constant
                     ? statistics_of_constant(column->constant, *row_count)
                     : skua_parquet_chunk_statistics(cx, file->footer, &chunks[column->first_part],
                                                     &file->matched.parts.items[column->first_part].conversion);
        SKUA_PUSH(scratch, &columns,
                  (skua_column_stats){
                      .column = spec->layout.items[index],
                      .min = vector_of(&known->min),
                      .max = vector_of(&known->max),
                      .null_counts = &known->null_count,
                      .nan_counts = &known->nan_count,
                      .exact = &known->is_exact,
                  });
    }
    return (skua_stats){
        .unit_count = 1, .row_counts = row_count, .columns = columns.items, .column_count = columns.count};
}

static skua_match judge(skua_arena *scratch, const skua_expr *condition, const skua_stats *stats) {
    skua_match verdict = SKUA_MATCH_SOME;
    if (condition)
        skua_stats_judge(scratch, condition, stats, &verdict);
    return verdict;
}

/* NULL while there is none. */
static const skua_expr *slot_condition(skua_arena *scratch, const skua_scan_spec *spec, uint32_t index) {
    const skua_filter_slot *slot = &spec->request->slots.items[index];
    skua_type type = spec->fields[spec->slot_columns.items[index]]->type;
    return skua_runtime_filter_condition(scratch, slot->filter, skua_expr_column(scratch, slot->column, type));
}

skua_exprs skua_open_conditions(skua_arena *scratch, const skua_scan_spec *spec, const bool *filter_holds) {
    skua_exprs conditions = {0};
    for (uint32_t filter = 0; filter < spec->request->filters.count; filter++)
        if (!filter_holds[filter])
            SKUA_PUSH(scratch, &conditions, spec->request->filters.items[filter]);
    for (uint32_t index = 0; index < spec->slot_columns.count; index++) {
        const skua_expr *condition = slot_condition(scratch, spec, index);
        if (condition)
            SKUA_PUSH(scratch, &conditions, condition);
    }
    return conditions;
}

bool skua_row_group_may_match(skua_ctx *cx, skua_arena *scratch, const skua_data_file *file,
                              const skua_parquet_chunk_info *chunks, int64_t row_count, bool *filter_holds) {
    const skua_scan_spec *spec = file->spec;
    const skua_scan_request *request = spec->request;
    for (uint32_t filter = 0; filter < request->filters.count; filter++)
        filter_holds[filter] = file->split->verdicts && file->split->verdicts[filter] == SKUA_MATCH_ALL;
    if (!cx->query->settings.row_group_pruning_enabled)
        return true;

    skua_stats stats = gather_stats(cx, scratch, file, chunks, &row_count);
    for (uint32_t filter = 0; filter < request->filters.count; filter++) {
        skua_match verdict =
            filter_holds[filter] ? SKUA_MATCH_ALL : judge(scratch, request->filters.items[filter], &stats);
        if (verdict == SKUA_MATCH_NONE)
            return false;
        filter_holds[filter] = verdict == SKUA_MATCH_ALL;
    }
    for (uint32_t index = 0; index < spec->slot_columns.count; index++)
        if (judge(scratch, slot_condition(scratch, spec, index), &stats) == SKUA_MATCH_NONE)
            return false;
    return judge(scratch, spec->joint_condition, &stats) != SKUA_MATCH_NONE;
}
