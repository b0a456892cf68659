#include "table/iceberg/pruning.h"

#include <math.h>

#include "expr/listed_values.h"
#include "table/iceberg/hidden_columns.h"
#include "table/iceberg/values.h"
#include "table/lister.h"

/* A manifest's rows are not counted by column, so each stands in as one row: counts are then 0, all, or unknown. */
enum { NOMINAL_ROWS = 1 };

/* What one partition field holds in one unit. */
typedef struct partition_facts {
    skua_value lower;
    skua_value upper;
    bool may_hold_null;
    bool may_hold_nan;
    bool may_hold_other;
} partition_facts;

/* Evidence in the making: the pruner's columns, then one for each bucket field. */
typedef struct evidence_builder {
    skua_arena *arena;
    const skua_pruner *pruner;
    const skua_partition_spec *spec;
    skua_column_metrics *metrics;
    int32_t *source_of; /* for each partition field, its source in `metrics`, or -1 */
    int32_t *bucket_of; /* likewise its own column */
    skua_evidence evidence;
} evidence_builder;

/* A file without field ids reads an unmapped column as missing, whatever metrics were recorded when it was added. */
static bool reads_as_recorded(const skua_iceberg_metadata *metadata, int32_t id) {
    SKUA_EACH(mapped, metadata->name_mapping)
        if (mapped->id == id)
            return true;
    return !metadata->has_name_mapping;
}

static bool has_buckets(const skua_iceberg_metadata *metadata) {
    SKUA_EACH(spec, metadata->specs)
        SKUA_EACH(field, spec->fields)
            if (field->transform.kind == SKUA_TRANSFORM_BUCKET)
                return true;
    return false;
}

skua_pruner skua_pruner_make(skua_ctx *cx, skua_arena *arena, const skua_iceberg_metadata *metadata,
                             const skua_scan_request *request) {
    skua_pruner pruner = {.metadata = metadata, .request = request, .query = cx->query};
    pruner.is_enabled = cx->query->settings.file_pruning_enabled && request->filters.count + request->slots.count > 0;
    pruner.joint_condition = skua_stats_joint_condition(arena, request->filters);
    if (pruner.is_enabled && has_buckets(metadata))
        pruner.listed_conditions = skua_listed_conditions(cx, arena, request->filters);
    skua_column_ids used = skua_request_described_columns(cx, arena, request);
    pruner.trusts_metrics = SKUA_NEW_ARRAY(arena, bool, request->columns.count);
    SKUA_EACH(column, request->columns) {
        const skua_field *field = &metadata->schema.columns.items[column->field];
        if (skua_column_position(used, column->column) < 0 || !skua_iceberg_is_scalar(field) ||
            skua_hidden_is_column(field))
            continue;
        pruner.trusts_metrics[pruner.columns.count] = reads_as_recorded(metadata, field->id);
        SKUA_PUSH(arena, &pruner.columns, column->field);
        SKUA_PUSH(arena, &pruner.column_ids, column->column);
    }
    return pruner;
}

static skua_type column_type(const skua_pruner *pruner, uint32_t index) {
    return pruner->metadata->schema.columns.items[pruner->columns.items[index]].type;
}

static int32_t find_source(const skua_pruner *pruner, const skua_partition_field *field) {
    for (uint32_t i = 0; i < pruner->columns.count; i++)
        if ((int32_t)pruner->columns.items[i] == field->column)
            return (int32_t)i;
    return -1;
}

/* Java's writers count the NULLs of a float themselves, and miss those that come from a NULL struct around it. */
static void doubt_null_counts(const skua_pruner *pruner, uint32_t index, const int64_t *row_counts, uint32_t unit_count,
                              skua_column_metrics *metrics) {
    if (!skua_type_is_float(metrics->type) || pruner->metadata->schema.parents.items[pruner->columns.items[index]] < 0)
        return;
    for (uint32_t unit = 0; unit < unit_count; unit++)
        if (metrics->null_counts[unit] != row_counts[unit])
            metrics->null_counts[unit] = SKUA_COUNT_UNKNOWN;
}

/* `recorded` is NULL, or the files' own metrics to start from. */
static evidence_builder begin_evidence(skua_arena *arena, const skua_pruner *pruner, const skua_partition_spec *spec,
                                       const skua_column_metrics *recorded, const int64_t *row_counts,
                                       uint32_t unit_count) {
    uint32_t most_columns = pruner->columns.count + spec->fields.count;
    skua_column_stats *views = SKUA_TAKE_ARRAY(arena, skua_column_stats, most_columns);
    evidence_builder b = {arena,
                          pruner,
                          spec,
                          SKUA_TAKE_ARRAY(arena, skua_column_metrics, most_columns),
                          SKUA_TAKE_ARRAY(arena, int32_t, spec->fields.count),
                          SKUA_TAKE_ARRAY(arena, int32_t, spec->fields.count)};
    uint32_t count = 0;
    for (; count < pruner->columns.count; count++) {
        b.metrics[count] = recorded && pruner->trusts_metrics[count]
                               ? skua_metrics_copy(arena, &recorded[count], unit_count)
                               : skua_metrics_unknown(arena, column_type(pruner, count), unit_count);
        doubt_null_counts(pruner, count, row_counts, unit_count, &b.metrics[count]);
        views[count] = skua_metrics_view(&b.metrics[count], pruner->column_ids.items[count]);
    }
    for (uint32_t i = 0; i < spec->fields.count; i++) {
        const skua_transform *transform = &spec->fields.items[i].transform;
        b.source_of[i] = find_source(pruner, &spec->fields.items[i]);
        b.bucket_of[i] = -1;
        if (b.source_of[i] < 0 || transform->kind != SKUA_TRANSFORM_BUCKET)
            continue;
        /* A statement numbers its columns upwards, so the highest ids are free. */
        skua_bucket_column bucket = {pruner->column_ids.items[b.source_of[i]], UINT32_MAX - i, transform->parameter};
        SKUA_PUSH(arena, &b.evidence.buckets, bucket);
        b.metrics[count] = skua_metrics_unknown(arena, transform->result, unit_count);
        views[count] = skua_metrics_view(&b.metrics[count], bucket.column);
        b.bucket_of[i] = (int32_t)count++;
    }
    b.evidence.stats = (skua_stats){unit_count, row_counts, views, count, pruner->query};
    return b;
}

static void apply_facts(evidence_builder *b, int32_t column, uint32_t unit, const partition_facts *facts) {
    skua_column_metrics *metrics = &b->metrics[column];
    int64_t rows = b->evidence.stats.row_counts[unit];
    if (!facts->may_hold_null)
        metrics->null_counts[unit] = 0;
    else if (!facts->may_hold_other && !facts->may_hold_nan)
        metrics->null_counts[unit] = rows;
    if (!facts->may_hold_nan)
        metrics->nan_counts[unit] = 0;
    else if (!facts->may_hold_other && !facts->may_hold_null)
        metrics->nan_counts[unit] = rows;
    skua_metrics_narrow(b->arena, metrics, unit, facts->lower, facts->upper);
}

/* Every transform maps NULL, and only NULL, to NULL. */
static void add_facts(evidence_builder *b, uint32_t field, uint32_t unit, partition_facts facts) {
    if (b->bucket_of[field] >= 0)
        apply_facts(b, b->bucket_of[field], unit, &facts);
    skua_transform_invert(b->arena, &b->spec->fields.items[field].transform, &facts.lower, &facts.upper);
    apply_facts(b, b->source_of[field], unit, &facts);
}

static partition_facts facts_of_value(const skua_value *value) {
    bool is_nan = !value->is_null && skua_type_is_float(value->type) &&
                  isnan(value->type.id == SKUA_REAL ? (double)value->as.f32 : value->as.f64);
    return (partition_facts){*value, *value, value->is_null, is_nan, !value->is_null && !is_nan};
}

static partition_facts facts_of_summary(const skua_partition_summary *summary, skua_type type) {
    return (partition_facts){skua_iceberg_value_from_bound(type, summary->lower),
                             skua_iceberg_value_from_bound(type, summary->upper), summary->may_hold_null,
                             summary->may_hold_nan && skua_type_is_float(type), !summary->holds_no_other};
}

skua_evidence skua_evidence_of_files(skua_arena *arena, const skua_pruner *pruner, const skua_file_batch *batch,
                                     bool use_metrics) {
    evidence_builder b = begin_evidence(arena, pruner, batch->spec, use_metrics ? batch->metrics : NULL,
                                        batch->row_counts, batch->count);
    for (uint32_t field = 0; field < batch->spec->fields.count; field++) {
        for (uint32_t unit = 0; b.source_of[field] >= 0 && unit < batch->count; unit++) {
            const skua_value *value = &batch->files[unit].partition[field];
            if (value->type.id != SKUA_UNKNOWN)
                add_facts(&b, field, unit, facts_of_value(value));
        }
    }
    return b.evidence;
}

typedef struct bucket_rewriter {
    skua_arena *arena;
    const skua_evidence *evidence;
} bucket_rewriter;

/* `column = c` and `column IN (...)`: the position of the column among the arguments, or -1 for any other node. */
static int32_t find_tested_column(const skua_expr *test) {
    bool is_equality = test->kind == SKUA_EXPR_COMPARE && (test->op == SKUA_EQ || test->op == SKUA_NOT_DISTINCT);
    if (!is_equality && test->kind != SKUA_EXPR_IN)
        return -1;
    uint32_t position = is_equality && test->args[0]->kind == SKUA_EXPR_CONSTANT;
    for (uint32_t i = 0; i < test->arg_count; i++)
        if (test->args[i]->kind != (i == position ? SKUA_EXPR_COLUMN : SKUA_EXPR_CONSTANT))
            return -1;
    return (int32_t)position;
}

/* The same test, of the bucket column against the constants' buckets. */
static const skua_expr *test_buckets(skua_arena *arena, const skua_expr *test, const skua_bucket_column *bucket) {
    skua_type type = skua_type_of(SKUA_INT);
    const skua_expr **args = SKUA_TAKE_ARRAY(arena, const skua_expr *, test->arg_count);
    for (uint32_t i = 0; i < test->arg_count; i++) {
        const skua_expr *arg = test->args[i];
        if (arg->kind == SKUA_EXPR_COLUMN)
            args[i] = skua_expr_column(arena, bucket->column, type);
        else if (arg->value->is_null)
            args[i] = skua_expr_null(arena, type);
        else
            args[i] = skua_expr_constant(
                arena, skua_value_integer(type, skua_transform_bucket(arg->value, bucket->bucket_count)));
    }
    return skua_expr_with_args(arena, test, args);
}

/* `x = c` becomes `x = c AND bucket = bucket(c)`. The two are equal for every row, so it is right under NOT too. */
static const skua_expr *add_bucket_tests(void *context, const skua_expr *test) {
    const bucket_rewriter *rewriter = context;
    int32_t position = find_tested_column(test);
    if (position < 0)
        return NULL;
    skua_exprs terms = {0};
    SKUA_PUSH(rewriter->arena, &terms, test);
    SKUA_EACH(bucket, rewriter->evidence->buckets)
        if (bucket->source == test->args[position]->column)
            SKUA_PUSH(rewriter->arena, &terms, test_buckets(rewriter->arena, test, bucket));
    return skua_expr_junction(rewriter->arena, SKUA_EXPR_AND, terms);
}

static const skua_match *judge(skua_arena *scratch, const skua_evidence *evidence, const skua_expr *condition,
                               bool *excluded) {
    if (evidence->buckets.count > 0)
        condition = skua_expr_replace(scratch, condition, add_bucket_tests, &(bucket_rewriter){scratch, evidence});
    skua_match *verdicts = SKUA_TAKE_ARRAY(scratch, skua_match, evidence->stats.unit_count);
    skua_stats_judge(scratch, condition, &evidence->stats, verdicts);
    for (uint32_t unit = 0; unit < evidence->stats.unit_count; unit++)
        excluded[unit] |= verdicts[unit] == SKUA_MATCH_NONE;
    return verdicts;
}

void skua_judge_condition(skua_arena *scratch, const skua_evidence *evidence, const skua_expr *condition,
                          bool *excluded) {
    skua_arena_mark mark = skua_arena_save(scratch);
    judge(scratch, evidence, condition, excluded);
    skua_arena_rewind(scratch, mark);
}

void skua_judge_filters(skua_arena *scratch, const skua_pruner *pruner, const skua_evidence *evidence, bool *excluded,
                        skua_match *verdicts) {
    skua_exprs filters = pruner->request->filters;
    skua_arena_mark mark = skua_arena_save(scratch);
    for (uint32_t i = 0; i < filters.count; i++) {
        const skua_match *judged = judge(scratch, evidence, filters.items[i], excluded);
        for (size_t unit = 0; verdicts && unit < evidence->stats.unit_count; unit++)
            verdicts[unit * filters.count + i] = judged[unit];
        skua_arena_rewind(scratch, mark);
    }
    for (uint32_t i = 0; evidence->buckets.count > 0 && i < pruner->listed_conditions.count; i++)
        judge(scratch, evidence, pruner->listed_conditions.items[i], excluded);
    if (pruner->joint_condition)
        judge(scratch, evidence, pruner->joint_condition, excluded);
    skua_arena_rewind(scratch, mark);
}

static void judge_slots(skua_arena *scratch, const skua_pruner *pruner, const skua_evidence *evidence, bool *excluded) {
    skua_arena_mark mark = skua_arena_save(scratch);
    SKUA_EACH(slot, pruner->request->slots) {
        int32_t index = skua_column_position(pruner->column_ids, slot->column);
        if (index < 0 || !skua_runtime_filter_is_ready(slot->filter))
            continue;
        const skua_expr *column = skua_expr_column(scratch, slot->column, column_type(pruner, (uint32_t)index));
        const skua_expr *condition = skua_runtime_filter_probe(scratch, slot->filter, column);
        if (condition)
            judge(scratch, evidence, condition, excluded);
        skua_arena_rewind(scratch, mark);
    }
}

/* Judges a run of manifests that share a spec. */
static void prune_run(skua_arena *scratch, const skua_pruner *pruner, const skua_manifest *manifests, uint32_t count,
                      bool *excluded) {
    const skua_partition_spec *spec = manifests[0].spec;
    int64_t *row_counts = SKUA_TAKE_ARRAY(scratch, int64_t, count);
    for (uint32_t unit = 0; unit < count; unit++)
        row_counts[unit] = manifests[unit].live_files == 0 ? 0 : NOMINAL_ROWS;
    evidence_builder b = begin_evidence(scratch, pruner, spec, NULL, row_counts, count);
    for (uint32_t field = 0; field < spec->fields.count; field++) {
        skua_type type = spec->fields.items[field].transform.result;
        for (uint32_t unit = 0; b.source_of[field] >= 0 && unit < count; unit++)
            if (manifests[unit].summaries)
                add_facts(&b, field, unit, facts_of_summary(&manifests[unit].summaries[field], type));
    }
    skua_judge_filters(scratch, pruner, &b.evidence, excluded, NULL);
    judge_slots(scratch, pruner, &b.evidence, excluded);
}

void skua_prune_manifests(skua_arena *scratch, const skua_pruner *pruner, skua_manifests manifests, bool *excluded) {
    if (manifests.count > 0)
        memset(excluded, 0, manifests.count * sizeof *excluded);
    skua_arena_mark mark = skua_arena_save(scratch);
    for (uint32_t first = 0, end = 0; pruner->is_enabled && first < manifests.count; first = end) {
        const skua_partition_spec *spec = manifests.items[first].spec;
        while (end < manifests.count && end - first < SKUA_BATCH_ROWS && manifests.items[end].spec == spec)
            end++;
        if (spec)
            prune_run(scratch, pruner, manifests.items + first, end - first, excluded + first);
        skua_arena_rewind(scratch, mark);
    }
}
