#include "table/iceberg/iceberg.h"

#include <inttypes.h>

#include "table/distinct_sample.h"
#include "table/iceberg/document.h"
#include "table/iceberg/estimate.h"
#include "table/iceberg/inspect/inspect.h"
#include "table/iceberg/listing.h"
#include "table/iceberg/properties.h"
#include "table/iceberg/puffin_counts.h"
#include "table/iceberg/write/tracker.h"
#include "vector/nested.h"

typedef struct iceberg_table {
    skua_table table;
    skua_arena *arena;
    skua_iceberg_metadata metadata;
    skua_manifests data_manifests;
    skua_manifests delete_manifests;         /* those that may list a live file */
    skua_iceberg_estimates estimates;        /* empty until asked for */
    const skua_column_counts *puffin_counts; /* may be NULL */
    skua_tracker *tracker;                   /* NULL unless the statement changes it */
} iceberg_table;

static skua_status estimate_column(skua_ctx *cx, skua_table *table, uint32_t field, skua_column_estimate *out) {
    iceberg_table *self = SKUA_CONTAINER(table, iceberg_table, table);
    if (!self->estimates.columns)
        SKUA_TRY(skua_iceberg_estimate_columns(cx, self->arena, &self->metadata, self->data_manifests,
                                               table->row_estimate, &self->estimates));
    *out = self->estimates.columns[field];
    if (self->puffin_counts && self->puffin_counts[field].distinct >= 0) {
        out->distinct_count = self->puffin_counts[field].distinct;
        out->distinct_source = SKUA_FROM_PUFFIN;
        out->counted_rows = self->puffin_counts[field].rows;
    }
    return SKUA_OK;
}

static double sample_distinct(skua_ctx *cx, skua_table *table, uint32_t field) {
    const iceberg_table *self = SKUA_CONTAINER(table, iceberg_table, table);
    const char *const *paths = self->estimates.end_files;
    skua_file_sample files[SKUA_COUNT_OF(self->estimates.end_files)] = {0};
    uint32_t count = 0;
    for (; count < SKUA_COUNT_OF(files) && paths[count]; count++)
        files[count] = skua_sample_file(cx, skua_iceberg_file(self->arena, &self->metadata, paths[count], 0),
                                        table->schema.items[field].id);
    return table->row_estimate > 0 ? skua_distinct_in_samples(files, count, table->row_estimate) : -1;
}

static int32_t mapped_id(const void *context, int32_t parent_id, const char *name) {
    const skua_iceberg_metadata *metadata = context;
    SKUA_EACH(mapped, metadata->name_mapping)
        if (mapped->parent_id == parent_id && strcmp(mapped->name, name) == 0)
            return mapped->id;
    return -1;
}

static skua_lister *list_files(skua_ctx *cx, skua_arena *arena, skua_table *table, const skua_scan_request *request) {
    const iceberg_table *self = SKUA_CONTAINER(table, iceberg_table, table);
    const skua_iceberg_metadata *metadata = &self->metadata;
    skua_column_matching matching = {
        .by_field_id = true, .id_for_name = metadata->has_name_mapping ? mapped_id : NULL, .context = metadata};
    return skua_iceberg_list_files(cx, arena, metadata, self->data_manifests, self->delete_manifests, request, matching,
                                   table->row_estimate, self->tracker);
}

/* What the field holds in a file that lacks `lacking`, which is the field or a struct around it. */
static skua_value default_within(const skua_iceberg_schema *schema, int32_t lacking, int32_t field) {
    const skua_field *column = &schema->columns.items[field];
    if (field == lacking)
        return column->initial_default ? *column->initial_default : skua_value_null(column->type);
    skua_value outer = default_within(schema, lacking, schema->parents.items[field]);
    const skua_fields *siblings = schema->columns.items[schema->parents.items[field]].type.children;
    for (uint32_t position = 0; !outer.is_null && position < siblings->count; position++) {
        skua_nested record = skua_nested_open(&outer.as.string);
        if (siblings->items[position].id == column->id)
            return skua_nested_get(&record, position, column->type);
    }
    return skua_value_null(column->type);
}

/* Copies of a table share its identity and its files, and may each give a new field id a default of their own. */
static uint64_t meaning_by_id(const skua_iceberg_schema *schema, int32_t field) {
    uint64_t meaning = skua_index_key_family(schema->columns.items[field].type);
    bool has_keys = meaning != 0;
    for (int32_t lacking = field, depth = 0; has_keys && lacking >= 0;
         lacking = schema->parents.items[lacking], depth++) {
        skua_value value = default_within(schema, lacking, field);
        if (value.is_null)
            continue;
        const uint64_t parts[] = {(uint64_t)depth, skua_index_hash(skua_type_physical(value.type), &value.as)};
        meaning = skua_index_digest((skua_bytes){(const uint8_t *)parts, sizeof parts}, meaning);
    }
    return meaning;
}

/* A rename adds a name to the mapping and keeps the first, so only that counts. */
static uint64_t column_meaning(const skua_table *table, uint32_t field, bool by_name) {
    const skua_iceberg_metadata *metadata = &SKUA_CONTAINER(table, const iceberg_table, table)->metadata;
    const skua_field *column = &metadata->schema.columns.items[field];
    uint64_t by_id = meaning_by_id(&metadata->schema, (int32_t)field);
    for (uint32_t at = 0; by_name && at < metadata->name_mapping.count; at++)
        if (metadata->name_mapping.items[at].id == column->id)
            return skua_index_digest(skua_bytes_of(metadata->name_mapping.items[at].name), by_id);
    return by_name ? ~by_id : by_id;
}

static const skua_index_home *index_home(skua_arena *arena, const skua_json *root,
                                         const skua_iceberg_metadata *metadata) {
    skua_index_home *home = SKUA_NEW(arena, skua_index_home);
    *home = (skua_index_home){metadata->moved_to ? metadata->moved_to : metadata->location, metadata->access,
                              skua_iceberg_index_options(arena, root)};
    SKUA_EACH(mapped, metadata->name_mapping)
        home->naming = skua_index_digest(skua_bytes_of(mapped->name),
                                         home->naming + ((uint64_t)mapped->parent_id << 32) + (uint64_t)mapped->id);
    return home;
}

static skua_status plan_files(skua_ctx *cx, skua_arena *arena, skua_table *table, const skua_scan_request *request,
                              skua_planned_files *out) {
    const iceberg_table *self = SKUA_CONTAINER(table, iceberg_table, table);
    return skua_iceberg_plan_files(cx, arena, &self->metadata, self->data_manifests, request, out);
}

/* Of two fields with one name the later counts. */
static skua_fields partition_fields(skua_arena *arena, const skua_table *table) {
    const skua_iceberg_metadata *metadata = &SKUA_CONTAINER(table, const iceberg_table, table)->metadata;
    skua_fields fields = {0};
    for (uint32_t spec = metadata->specs.count; spec-- > 0;)
        SKUA_EACH(field, metadata->specs.items[spec].fields)
            if (field->column >= 0 && skua_field_find(&fields, field->name) < 0)
                SKUA_PUSH(arena, &fields, {field->name, skua_transform_shown_type(&field->transform), field->id});
    return fields;
}

skua_manifests skua_iceberg_track(skua_table *table, skua_tracker *tracker) {
    iceberg_table *self = SKUA_CONTAINER(table, iceberg_table, table);
    self->tracker = tracker;
    return self->data_manifests;
}

static skua_status read_metadata(skua_ctx *cx, skua_arena *arena, const skua_iceberg_source *source,
                                 const skua_table_argument *point, skua_iceberg_metadata *out) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    skua_table_state state;
    if (skua_iceberg_check_version(cx, source->root) != SKUA_OK)
        return skua_fail_in_table_metadata(cx, source->file.path);
    if (skua_iceberg_choose_state(cx, &scratch, source->root, point, &state) != SKUA_OK)
        return cx->error.code == SKUA_DATA_CORRUPTED ? skua_fail_in_table_metadata(cx, source->file.path) : SKUA_FAILED;
    if (skua_iceberg_parse_metadata(cx, arena, source->root, state, out) != SKUA_OK)
        return skua_fail_in_table_metadata(cx, source->file.path);
    return SKUA_OK;
}

static void sort_manifests(iceberg_table *self, skua_manifests all) {
    self->data_manifests.items = all.items;
    for (uint32_t i = 0; i < all.count; i++) {
        if (!all.items[i].holds_deletes)
            all.items[self->data_manifests.count++] = all.items[i];
        else if (all.items[i].live_files != 0)
            SKUA_PUSH(self->arena, &self->delete_manifests, all.items[i]);
    }
}

static double count_rows(const iceberg_table *self) {
    double rows = 0;
    SKUA_EACH(manifest, self->data_manifests) {
        if (manifest->live_rows < 0)
            return (double)self->metadata.snapshot.total_records;
        rows += (double)manifest->live_rows;
    }
    return rows;
}

static skua_status open_table(skua_ctx *cx, skua_arena *arena, skua_iceberg_source source, skua_iceberg_options options,
                              skua_table **out) {
    static const skua_table_ops ops = {.estimate_column = estimate_column,
                                       .sample_distinct = sample_distinct,
                                       .rate_filter = skua_file_scan_rate_filter,
                                       .open_scan = skua_listed_scan_open,
                                       .plan_files = plan_files,
                                       .partition_fields = partition_fields,
                                       .list_files = list_files,
                                       .column_meaning = column_meaning};
    iceberg_table *self = SKUA_NEW(arena, iceberg_table);
    skua_iceberg_metadata *metadata = &self->metadata;
    skua_manifests manifests = {0};
    self->arena = skua_arena_child(arena);
    SKUA_SCOPED(skua_cached) document = {0};
    if (!source.root)
        SKUA_TRY(skua_iceberg_document_read(cx, source.file, &document, &source.root));
    SKUA_TRY(read_metadata(cx, arena, &source, options.point, metadata));
    metadata->moved_to = options.moved_to;
    metadata->access = source.file.access;
    if (options.metadata_table)
        return skua_iceberg_inspect(cx, arena, options.metadata_table,
                                    &(skua_inspection){source.root, metadata, source.file, options}, out);
    if (!options.omits_files)
        SKUA_TRY(skua_iceberg_read_manifest_list(cx, arena, metadata, &manifests));
    sort_manifests(self, manifests);
    self->puffin_counts = skua_iceberg_puffin_counts(arena, source.root, metadata);
    self->table = (skua_table){
        .ops = &ops,
        .schema = metadata->schema.top_level,
        .hidden_column_count = metadata->hidden_column_count,
        .gives_struct_fields = true,
        .has_file_statistics = true,
        .index_home = index_home(arena, source.root, metadata),
        /* A change of schema makes a new metadata file but no snapshot, and a table made again reuses file names. */
        .version =
            skua_arena_format(arena, "%s %" PRId64 " %s", metadata->uuid, metadata->snapshot.id, source.file.path),
        .identity = metadata->uuid[0] ? metadata->uuid : metadata->location,
        .row_estimate = count_rows(self),
    };
    *out = &self->table;
    return SKUA_OK;
}

skua_status skua_iceberg_open(skua_ctx *cx, skua_arena *arena, skua_iceberg_source source, skua_iceberg_options options,
                              skua_table **out) {
    SKUA_TRY(open_table(cx, arena, source, options, out));
    if (source.is_guess)
        SKUA_PUSH(arena, &(*out)->notices,
                  skua_arena_format(
                      arena, "\"%s\" has the highest number, but only the table's catalog knows that it was committed",
                      source.file.path));
    return SKUA_OK;
}
