#include "table/clustering/report.h"

#include "rows/byte_map.h"
#include "table/clustering/overlap.h"
#include "table/clustering/run_name.h"
#include "table/index/view.h"
#include "table/lister.h"
#include "table/schema.h"
#include "vector/value_text.h"

/* The bounds of so many columns are held at a time. */
enum { COLUMNS_AT_ONCE = 16 };

static const skua_field COLUMNS[] = {{"column_name", {SKUA_VARCHAR}, -1},
                                     {"file_count", {SKUA_BIGINT}, -1},
                                     {"average_files_per_lookup", {SKUA_DOUBLE}, -1},
                                     {"average_share", {SKUA_DOUBLE}, -1},
                                     {"most_files_per_lookup", {SKUA_BIGINT}, -1},
                                     {"files_without_bounds", {SKUA_BIGINT}, -1},
                                     {"strategy", {SKUA_VARCHAR}, -1},
                                     {"clustered_file_count", {SKUA_BIGINT}, -1},
                                     {"run_count", {SKUA_BIGINT}, -1}};

/* ---- Runs ---- */

typedef struct run {
    skua_run_name name;
    int64_t file_count;
} run;
typedef SKUA_LIST(run) partition_runs;

typedef struct reporter {
    skua_table *table;
    skua_memory_table *out;
    int64_t file_count;
    SKUA_LIST(partition_runs *) partitions;
} reporter;

static skua_bytes partition_key(skua_buffer *key, const skua_planned_file *file) {
    key->size = 0;
    SKUA_EACH(value, file->partition) {
        skua_buffer_format(key, "%s%c", value->field, value->value.is_null ? '!' : '=');
        skua_value_format(key, &value->value);
        skua_buffer_append_byte(key, '\0');
    }
    skua_buffer_append_byte(key, '\0');
    return skua_buffer_bytes(key);
}

static skua_status find_runs(skua_ctx *cx, skua_arena *arena, reporter *self) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    SKUA_SCOPED(skua_buffer) key = skua_buffer_for(cx);
    skua_scan_request request = {.row_limit = -1, .counters = SKUA_NEW(&scratch, skua_counters)};
    skua_planned_files files = {0};
    skua_byte_map by_partition = {0};
    SKUA_TRY(self->table->ops->plan_files(cx, &scratch, self->table, &request, &files));
    self->file_count = files.count;
    SKUA_EACH(file, files) {
        skua_run_name name;
        if (!skua_run_name_of(file->path, &name))
            continue;
        skua_bytes bytes = partition_key(&key, file);
        SKUA_TRY(skua_buffer_check(cx, &key));
        partition_runs **runs = (partition_runs **)skua_byte_map_put(&scratch, &by_partition, bytes);
        if (!*runs) {
            *runs = SKUA_NEW(arena, partition_runs);
            SKUA_PUSH(arena, &self->partitions, *runs);
        }
        uint32_t at = 0;
        while (at < (*runs)->count && (*runs)->items[at].name.id != name.id)
            at++;
        if (at == (*runs)->count)
            SKUA_PUSH(arena, *runs, {name});
        (*runs)->items[at].file_count++;
    }
    return skua_poll(cx);
}

/* Of the runs that have one column among their keys. */
typedef struct run_totals {
    int64_t file_count;
    int64_t most_runs;  /* in one partition */
    const run *largest; /* may be NULL */
} run_totals;

static run_totals total_runs(const reporter *self, int32_t field_id) {
    run_totals totals = {0};
    SKUA_EACH(runs, self->partitions) {
        int64_t count = 0;
        SKUA_EACH(one, **runs) {
            if (!skua_clustering_has_field(&one->name.clustering, field_id))
                continue;
            count++;
            totals.file_count += one->file_count;
            if (!totals.largest || one->file_count > totals.largest->file_count)
                totals.largest = one;
        }
        totals.most_runs = SKUA_MAX(totals.most_runs, count);
    }
    return totals;
}

/* ---- Bounds ---- */

typedef struct gathering {
    skua_arena *arena;
    skua_lister *lister;
    skua_column_bounds columns[COLUMNS_AT_ONCE]; /* by their ids in the request */
    uint32_t column_count;
} gathering;

static void add_chunk(gathering *self, const skua_file_chunk *chunk) {
    const skua_stats *stats = &chunk->stats;
    for (uint32_t column = 0; column < self->column_count; column++) {
        const skua_column_stats *known = NULL;
        for (uint32_t at = 0; at < stats->column_count; at++)
            known = stats->columns[at].column == column ? &stats->columns[at] : known;
        for (uint32_t file = 0; file < stats->unit_count; file++)
            if (!chunk->is_excluded[file])
                skua_column_bounds_add(self->arena, &self->columns[column], known, file, stats->row_counts[file]);
    }
}

static skua_status gather_step(skua_ctx *cx, void *context, bool *is_done) {
    gathering *self = context;
    for (;;) {
        skua_file_chunk *chunk = NULL;
        skua_pull pull;
        SKUA_TRY(skua_poll(cx));
        SKUA_TRY(self->lister->ops->next(cx, self->lister, &chunk, &pull));
        *is_done = pull == SKUA_PULL_DONE;
        if (pull != SKUA_PULL_READY)
            return SKUA_OK;
        add_chunk(self, chunk);
        skua_file_chunk_free(chunk);
    }
}

static skua_value count_of(int64_t count) {
    return skua_value_integer(skua_type_of(SKUA_BIGINT), count);
}

static skua_status add_row(skua_ctx *cx, skua_arena *scratch, const reporter *self, uint32_t field,
                           const skua_column_bounds *bounds) {
    const skua_fields *schema = &self->table->schema;
    skua_overlap_depth depth;
    SKUA_TRY(skua_measure_overlap(cx, bounds, &depth));
    run_totals runs = total_runs(self, skua_schema_field(schema, field)->id);
    const skua_value row[SKUA_COUNT_OF(COLUMNS)] = {
        skua_valid_text(scratch, skua_schema_name(scratch, schema, field)),
        count_of(self->file_count),
        skua_value_double(depth.average),
        self->file_count > 0 ? skua_value_double(depth.average / (double)self->file_count)
                             : skua_value_null(skua_type_of(SKUA_DOUBLE)),
        count_of(depth.worst),
        count_of(bounds->unbounded_count),
        runs.largest ? skua_valid_text(scratch, skua_cluster_strategy_name(runs.largest->name.clustering.strategy))
                     : skua_value_null(skua_type_of(SKUA_VARCHAR)),
        count_of(runs.file_count),
        count_of(runs.most_runs)};
    skua_memory_table_add(self->out, row);
    return SKUA_OK;
}

/* The lister's tasks may end after its last chunk, so what they use lies in the lasting arena. */
static skua_status report_columns(skua_ctx *cx, const reporter *self, const uint32_t *fields, uint32_t count) {
    static const skua_summary_request wants_statistics = {0};
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    skua_arena *lasting = self->out->arena;
    skua_scan_request *request = SKUA_NEW(lasting, skua_scan_request);
    *request = (skua_scan_request){.row_limit = -1, .summary = &wants_statistics};
    gathering gathered = {&scratch, .column_count = count};
    for (uint32_t column = 0; column < count; column++) {
        SKUA_PUSH(lasting, &request->columns, {column, fields[column]});
        SKUA_PUSH(lasting, &request->output, column);
        gathered.columns[column].type = skua_schema_field(&self->table->schema, fields[column])->type;
    }
    gathered.lister = self->table->ops->list_files(cx, lasting, self->table, request);
    gathered.lister->ignores_deletes = gathered.lister->source.keeps_order = true;
    gathered.lister->source.wake = SKUA_NEW(lasting, skua_signal);
    SKUA_TRY(skua_index_await(cx, gathered.lister->source.wake, gather_step, &gathered));
    for (uint32_t column = 0; column < count; column++)
        SKUA_TRY(add_row(cx, &scratch, self, fields[column], &gathered.columns[column]));
    return SKUA_OK;
}

static skua_positions scalar_fields(skua_arena *arena, const skua_table *table) {
    const skua_fields *schema = &table->schema;
    skua_positions fields = {0};
    for (uint32_t number = 0; skua_schema_field(schema, number); number++) {
        const skua_field *field = skua_schema_field(schema, number);
        bool is_given =
            number < schema->count ? number < schema->count - table->hidden_column_count : table->gives_struct_fields;
        if (is_given && !field->unsupported && field->type.id != SKUA_UNKNOWN && !skua_type_is_nested(field->type))
            SKUA_PUSH(arena, &fields, number);
    }
    return fields;
}

skua_status skua_report_clustering(skua_ctx *cx, skua_table *table, skua_memory_table *out) {
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    reporter self = {table, out};
    for (size_t column = 0; column < SKUA_COUNT_OF(COLUMNS); column++)
        SKUA_PUSH(out->arena, &out->table.schema, COLUMNS[column]);
    SKUA_TRY(find_runs(cx, &arena, &self));
    skua_positions fields = scalar_fields(&arena, table);
    for (uint32_t first = 0; first < fields.count; first += COLUMNS_AT_ONCE)
        SKUA_TRY(report_columns(cx, &self, fields.items + first, SKUA_MIN(fields.count - first, COLUMNS_AT_ONCE)));
    return SKUA_OK;
}
