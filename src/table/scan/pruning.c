#include "table/scan/pruning.h"

#include <stdlib.h>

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
    return (skua_stats){.unit_count = 1,
                        .row_counts = row_count,
                        .columns = columns.items,
                        .column_count = columns.count,
                        .query = cx->query};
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
    for (uint32_t index = 0; conditions.count > 0 && index < spec->listed_conditions.count; index++)
        SKUA_PUSH(scratch, &conditions, spec->listed_conditions.items[index]);
    for (uint32_t index = 0; index < spec->slot_columns.count; index++) {
        const skua_expr *condition = slot_condition(scratch, spec, index);
        if (condition)
            SKUA_PUSH(scratch, &conditions, condition);
    }
    return conditions;
}

static bool may_match(skua_arena *scratch, const skua_scan_spec *spec, const skua_stats *stats, bool *filter_holds) {
    const skua_scan_request *request = spec->request;
    for (uint32_t filter = 0; filter < request->filters.count; filter++) {
        skua_match verdict =
            filter_holds[filter] ? SKUA_MATCH_ALL : judge(scratch, request->filters.items[filter], stats);
        if (verdict == SKUA_MATCH_NONE)
            return false;
        filter_holds[filter] = verdict == SKUA_MATCH_ALL;
    }
    for (uint32_t index = 0; index < spec->slot_columns.count; index++)
        if (judge(scratch, slot_condition(scratch, spec, index), stats) == SKUA_MATCH_NONE)
            return false;
    return judge(scratch, spec->joint_condition, stats) != SKUA_MATCH_NONE;
}

static skua_group_fate offer_to_summary(skua_arena *scratch, skua_row_group *group, const skua_stats *stats) {
    const skua_data_file *file = group->file;
    skua_summary *summary = file->spec->splits->summary;
    skua_summary_view view = skua_summary_view_of(scratch, summary, stats);
    group->summed = file->split->group ? file->split->group : skua_summary_group_of(summary, &view, 0);
    if (!group->summed)
        return SKUA_GROUP_READ;
    bool all_rows_count = !file->masked_rows && file->key_columns.count == 0;
    for (uint32_t filter = 0; filter < file->spec->request->filters.count; filter++)
        all_rows_count &= group->filter_holds[filter];
    if (skua_summary_ignores_unit(summary, group->summed, &view, 0))
        return SKUA_GROUP_RULED_OUT;
    return all_rows_count && skua_summary_take_unit(summary, group->summed, &view, 0) ? SKUA_GROUP_ANSWERED
                                                                                      : SKUA_GROUP_READ;
}

skua_group_fate skua_judge_row_group(skua_ctx *cx, skua_arena *scratch, skua_row_group *group,
                                     const skua_parquet_chunk_info *chunks) {
    const skua_scan_spec *spec = group->file->spec;
    bool prunes = cx->query->settings.row_group_pruning_enabled;
    if (skua_row_group_next_rows(group, 0, group->row_count).first == group->row_count)
        return SKUA_GROUP_RULED_OUT;
    if (!prunes && !spec->splits->summary)
        return SKUA_GROUP_READ;
    skua_stats stats = gather_stats(cx, scratch, group->file, chunks, &group->row_count);
    if (prunes && !may_match(scratch, spec, &stats, group->filter_holds))
        return SKUA_GROUP_RULED_OUT;
    return spec->splits->summary ? offer_to_summary(scratch, group, &stats) : SKUA_GROUP_READ;
}

/* ---- Order ---- */

typedef struct group_ranking {
    skua_direction direction;
    skua_prospect *prospects;
} group_ranking;

static int compare_groups(const void *left, const void *right, void *context) {
    const group_ranking *ranking = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order = skua_prospect_compare(ranking->direction, &ranking->prospects[a], &ranking->prospects[b]);
    return order ? order : a < b ? -1 : 1;
}

/* The position of the column whose best values are wanted, or -1. */
static int32_t find_goal(const skua_scan_spec *spec, skua_direction *direction) {
    const skua_filter_slot *slot = skua_request_threshold_slot(spec->request);
    skua_summary_goals goals =
        spec->splits->summary ? skua_summary_goals_of(spec->splits->summary) : (skua_summary_goals){0};
    if (!slot && goals.count == 0)
        return -1;
    *direction = slot ? slot->filter->threshold->direction : goals.items[0].direction;
    return slot ? skua_column_position(spec->layout, slot->column) : (int32_t)spec->output.items[goals.items[0].output];
}

const uint32_t *skua_order_row_groups(skua_ctx *cx, skua_data_file *file) {
    group_ranking ranking;
    int32_t position = file->group_count > 1 ? find_goal(file->spec, &ranking.direction) : -1;
    if (position < 0 || !skua_file_column_is_leaf(&file->matched.columns[position]))
        return NULL;
    const skua_file_part *part = &file->matched.parts.items[file->matched.columns[position].first_part];
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    ranking.prospects = SKUA_NEW_ARRAY(&scratch, skua_prospect, file->group_count);
    uint32_t *order = SKUA_TAKE_ARRAY(&file->arena, uint32_t, file->group_count);
    for (uint32_t index = 0; index < file->group_count; index++) {
        skua_parquet_chunk_info chunk;
        order[index] = index;
        if (skua_parquet_describe_chunk(cx, file->footer, index, part->leaf, &chunk) != SKUA_OK)
            continue; /* reading the group will say so */
        skua_parquet_statistics known = skua_parquet_chunk_statistics(cx, file->footer, &chunk, &part->conversion);
        skua_unit_column column = {known.min, known.max, false, known.null_count, known.nan_count};
        ranking.prospects[index] = skua_prospect_of(ranking.direction, &column, chunk.row_count);
    }
    qsort_r(order, file->group_count, sizeof *order, compare_groups, &ranking);
    return order;
}
