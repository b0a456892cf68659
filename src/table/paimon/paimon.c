#include "table/paimon/paimon.h"

#include <inttypes.h>

#include "base/text.h"
#include "table/clustering/report.h"
#include "table/distinct_sample.h"
#include "table/index/options.h"
#include "table/paimon/casts.h"
#include "table/paimon/estimate.h"
#include "table/paimon/inspect.h"
#include "table/paimon/listing.h"
#include "table/schema.h"

typedef struct paimon_table {
    skua_table table;
    skua_arena *arena;
    skua_paimon_metadata metadata;
    skua_paimon_estimates estimates; /* empty until asked for */
} paimon_table;

static const skua_paimon_metadata *metadata_of(const skua_table *table) {
    return &SKUA_CONTAINER(table, const paimon_table, table)->metadata;
}

static skua_status estimate_column(skua_ctx *cx, skua_table *table, uint32_t field, skua_column_estimate *out) {
    paimon_table *self = SKUA_CONTAINER(table, paimon_table, table);
    if (!self->estimates.columns)
        SKUA_TRY(skua_paimon_estimate_columns(cx, self->arena, &self->metadata, &self->estimates));
    *out = self->estimates.columns[field];
    return SKUA_OK;
}

static double sample_distinct(skua_ctx *cx, skua_table *table, uint32_t field) {
    const skua_file *files = SKUA_CONTAINER(table, paimon_table, table)->estimates.end_files;
    skua_file_sample samples[2] = {0};
    uint32_t count = 0;
    for (; count < SKUA_COUNT_OF(samples) && files[count].path; count++)
        samples[count] = skua_sample_file(cx, files[count], table->schema.items[field].id);
    return table->row_estimate > 0 ? skua_distinct_in_samples(samples, count, table->row_estimate) : -1;
}

static skua_status plan_files(skua_ctx *cx, skua_arena *arena, skua_table *table, const skua_scan_request *request,
                              skua_planned_files *out) {
    return skua_paimon_plan_files(cx, arena, table, metadata_of(table), request, out);
}

static skua_lister *list_files(skua_ctx *cx, skua_arena *arena, skua_table *table, const skua_scan_request *request) {
    return skua_paimon_list_files(cx, arena, metadata_of(table), request);
}

static skua_fields partition_fields(skua_arena *arena, const skua_table *table) {
    skua_fields fields = {0};
    SKUA_EACH(key, metadata_of(table)->schema->partition_keys)
        SKUA_PUSH(arena, &fields, table->schema.items[*key]);
    return fields;
}

/* A file's values are cast straight from the type that it has, so any change of today's may change them. */
static uint64_t column_meaning(const skua_table *table, uint32_t field, bool by_name) {
    skua_paimon_type type =
        skua_paimon_find_column(metadata_of(table)->schema, skua_schema_field(&table->schema, field)->id)->type;
    int32_t parts[] = {(int32_t)type.kind, type.precision, type.scale};
    return skua_index_digest((skua_bytes){(const uint8_t *)parts, sizeof parts}, 0);
}

/* NOT NULL holds only if it has always held, and no cast can have made a NULL. */
static skua_fields columns_of(skua_arena *arena, const skua_paimon_metadata *metadata) {
    skua_fields fields = {0};
    for (uint32_t at = 0; at < metadata->schema->fields.count; at++) {
        const skua_paimon_column *column = &metadata->schema->columns[at];
        skua_field field = *column->field;
        for (uint32_t era = 0; field.required && era < metadata->eras.count; era++) {
            const skua_paimon_column *written = skua_paimon_find_column(metadata->eras.items[era].written, field.id);
            field.required = written && written->field->required && skua_paimon_cast_keeps_order(written, column);
        }
        SKUA_PUSH(arena, &fields, field);
    }
    return fields;
}

/* Paimon keeps no id. The first schema has the time of the table's creation, and stays through moves.
 * A branch is a table of its own, or the upkeep of its indexes would take the other branches' files for dead. */
static const char *identity_of(skua_arena *arena, const skua_paimon_metadata *metadata) {
    const skua_paimon_schema *first = metadata->eras.items[0].written;
    return skua_arena_format(arena, "paimon %016" PRIx64 " %s%s", first->digest,
                             first->time_ms > 0 ? "" : metadata->location,
                             metadata->branch.folder + strlen(metadata->location));
}

static void describe_table(skua_arena *arena, paimon_table *self) {
    static const skua_table_ops ops = {.estimate_column = estimate_column,
                                       .sample_distinct = sample_distinct,
                                       .rate_filter = skua_file_scan_rate_filter,
                                       .open_scan = skua_listed_scan_open,
                                       .plan_files = plan_files,
                                       .partition_fields = partition_fields,
                                       .list_files = list_files,
                                       .column_meaning = column_meaning};
    const skua_paimon_metadata *metadata = &self->metadata;
    const skua_paimon_snapshot *snapshot = metadata->snapshot;
    skua_index_home *home = SKUA_NEW(arena, skua_index_home); /* with no location: its folder is never written */
    home->access = metadata->branch.access;
    SKUA_EACH(option, metadata->schema->options)
        if (skua_text_starts_with(option->name, SKUA_INDEX_OPTION_PREFIX))
            SKUA_PUSH(arena, &home->options, {option->name, option->value});
    self->table = (skua_table){
        .ops = &ops,
        .schema = columns_of(arena, metadata),
        .gives_struct_fields = true,
        .has_file_statistics = true,
        .index_home = home,
        /* After a rollback an id comes again, but no manifest list's name does. */
        .version = skua_arena_format(arena, "%s %016" PRIx64 " %" PRId64 " %s", metadata->branch.folder,
                                     metadata->schema->digest, snapshot ? snapshot->id : 0,
                                     snapshot ? snapshot->lists[1].name : ""),
        .identity = identity_of(arena, metadata),
        .row_estimate = snapshot ? (double)snapshot->row_count : 0,
    };
}

static skua_status inspect_clustering(skua_ctx *cx, const skua_paimon_inspection *source, skua_memory_table *table) {
    return skua_report_clustering(cx, source->table, table);
}

static const struct {
    const char *name;
    skua_paimon_inspector *make;
    bool reads_manifests;
} metadata_tables[] = {{"files", skua_paimon_inspect_files, true},
                       {"file_indexes", skua_paimon_inspect_file_indexes, true},
                       {"clustering", inspect_clustering, true},
                       {"snapshots", skua_paimon_inspect_snapshots},
                       {"tags", skua_paimon_inspect_tags}};

static skua_status inspect(skua_ctx *cx, skua_arena *arena, paimon_table *self, const char *name, skua_table **out) {
    for (size_t at = 0; at < SKUA_COUNT_OF(metadata_tables); at++) {
        if (!skua_names_match(metadata_tables[at].name, name))
            continue;
        if (metadata_tables[at].reads_manifests)
            SKUA_TRY(skua_paimon_metadata_read_manifests(cx, arena, &self->metadata));
        skua_memory_table *table = skua_memory_table_new(arena, NULL, 0);
        *out = &table->table;
        return metadata_tables[at].make(cx, &(skua_paimon_inspection){&self->table, &self->metadata}, table);
    }
    skua_error_set(cx, SKUA_UNDEFINED_TABLE, (skua_span){0}, "metadata table \"%s\" does not exist", name);
    skua_error_hint(cx, "A Paimon table has clustering, file_indexes, files, snapshots and tags.");
    return SKUA_FAILED;
}

skua_status skua_paimon_open(skua_ctx *cx, skua_arena *arena, const skua_paimon_source *source, skua_table **out) {
    paimon_table *self = SKUA_NEW(arena, paimon_table);
    self->arena = skua_arena_child(arena);
    *out = NULL;
    SKUA_TRY(skua_paimon_metadata_read(cx, arena, source, &self->metadata));
    if (!self->metadata.schema)
        return SKUA_OK;
    describe_table(arena, self);
    if (source->metadata_table)
        return inspect(cx, arena, self, source->metadata_table, out);
    *out = &self->table;
    return skua_paimon_metadata_read_manifests(cx, arena, &self->metadata);
}
