#include "table/paimon/metadata.h"

#include <inttypes.h>

#include "base/overlap.h"
#include "table/paimon/casts.h"
#include "table/paimon/time_travel.h"

/* ---- Eras ---- */

static const skua_paimon_era *era_of(const skua_written_schema *base) {
    return SKUA_CONTAINER(base, const skua_paimon_era, base);
}

static const skua_field *find_written(const skua_written_schema *base, int32_t id) {
    const skua_paimon_column *column = skua_paimon_find_column(era_of(base)->written, id);
    return column ? column->field : NULL;
}

static bool needs_conversion(const skua_written_schema *base, int32_t id) {
    const skua_paimon_era *era = era_of(base);
    return !skua_paimon_is_widening(skua_paimon_find_column(era->written, id),
                                    skua_paimon_find_column(era->current, id));
}

static skua_status convert(skua_ctx *cx, skua_arena *scratch, const skua_written_schema *base, int32_t id,
                           uint32_t count, skua_vector *values) {
    const skua_paimon_column *from = skua_paimon_find_column(era_of(base)->written, id);
    const skua_paimon_column *to = skua_paimon_find_column(era_of(base)->current, id);
    skua_value *converted = SKUA_TAKE_ARRAY(scratch, skua_value, count);
    for (uint32_t row = 0; row < count; row++) {
        skua_value stored = skua_vector_get(values, from->field->type, row);
        if (skua_paimon_cast(cx, scratch, from, to, &stored, &converted[row]) != SKUA_OK) {
            skua_error_prefix(cx, "column \"%s\"", to->field->name);
            return SKUA_FAILED;
        }
    }
    *values = skua_vector_from_values(scratch, to->field->type, converted, count);
    return SKUA_OK;
}

const skua_paimon_era *skua_paimon_find_era(const skua_paimon_metadata *metadata, int64_t schema_id) {
    if (schema_id >= 0 && schema_id < metadata->eras.count && metadata->eras.items[schema_id].written->id == schema_id)
        return &metadata->eras.items[schema_id];
    SKUA_EACH(era, metadata->eras)
        if (era->written->id == schema_id)
            return era;
    return NULL;
}

/* ---- Reading ---- */

typedef struct opening {
    skua_paimon_metadata *metadata;
    const void **schemas;
    uint32_t schema_count;
} opening;

static skua_status read_schemas(skua_ctx *cx, skua_arena *arena, opening *self) {
    skua_paimon_listing files;
    SKUA_TRY(skua_paimon_list(cx, arena, self->metadata->branch, "schema", &files));
    self->schemas = SKUA_NEW_ARRAY(arena, const void *, files.count);
    self->schema_count = 0;
    SKUA_TRY(skua_paimon_read_all(cx, arena, "schema", skua_paimon_schema_decode, files, self->schemas));
    bool repeats_ids = false;
    for (uint32_t at = 0; at < files.count; at++)
        repeats_ids |= self->schemas[at] && ((const skua_paimon_schema *)self->schemas[at])->repeats_ids;
    if (repeats_ids)
        SKUA_TRY(skua_paimon_read_all(cx, arena, "table schema", skua_paimon_schema_decode_renumbered, files,
                                      self->schemas));
    for (uint32_t at = 0; at < files.count; at++) {
        const skua_paimon_schema *schema = self->schemas[at];
        if (schema && schema->id != files.items[at].id)
            return skua_fail(cx, SKUA_DATA_CORRUPTED, "Paimon schema \"%s\" has the id %" PRId64,
                             files.items[at].file.path, schema->id);
        if (schema)
            self->schemas[self->schema_count++] = schema;
    }
    return SKUA_OK;
}

static skua_status read_part(skua_ctx *cx, skua_arena *arena, void *context, uint32_t index) {
    opening *self = context;
    return index == 0 ? read_schemas(cx, arena, self)
                      : skua_paimon_latest_snapshot(cx, arena, self->metadata->branch, &self->metadata->snapshot);
}

static bool has_schema(const opening *self, int64_t id) {
    for (uint32_t at = 0; at < self->schema_count; at++)
        if (((const skua_paimon_schema *)self->schemas[at])->id == id)
            return true;
    return false;
}

/* pypaimon gives a snapshot the schema that its writer began with, so it may have files of a later one. */
static void add_eras(skua_arena *arena, const opening *self, int64_t last_id) {
    skua_paimon_metadata *metadata = self->metadata;
    for (uint32_t at = 0; at < self->schema_count; at++) {
        const skua_paimon_schema *schema = self->schemas[at];
        SKUA_PUSH(arena, &metadata->eras, {{find_written, needs_conversion, convert}, schema});
        if (schema->id <= last_id)
            metadata->schema = schema;
    }
    SKUA_EACH(era, metadata->eras)
        era->current = metadata->schema;
}

skua_status skua_paimon_is_table(skua_ctx *cx, const char *location, skua_access *access, bool *out) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    skua_paimon_listing schemas;
    SKUA_TRY(skua_paimon_list(cx, &scratch, (skua_paimon_branch){location, access}, "schema", &schemas));
    *out = schemas.count > 0;
    return SKUA_OK;
}

/* The error stands only if there is such a table. */
static skua_status fail_in_table(skua_ctx *cx, const skua_paimon_source *source) {
    skua_error error = cx->error;
    bool is_table = true;
    if (error.code == SKUA_UNDEFINED_OBJECT)
        SKUA_TRY(skua_paimon_is_table(cx, source->location, source->access, &is_table));
    cx->error = error;
    return is_table ? SKUA_FAILED : SKUA_OK;
}

skua_status skua_paimon_metadata_read(skua_ctx *cx, skua_arena *arena, const skua_paimon_source *source,
                                      skua_paimon_metadata *out) {
    skua_paimon_point point;
    *out = (skua_paimon_metadata){skua_arena_copy_text(arena, source->location)};
    if (skua_paimon_choose_point(cx, arena, source, &point) != SKUA_OK)
        return fail_in_table(cx, source);
    out->branch = (skua_paimon_branch){skua_arena_copy_text(arena, point.branch.folder), source->access};
    out->snapshot = point.snapshot;
    opening self = {out};
    SKUA_TRY(skua_overlap(cx, arena, point.snapshot ? 1 : 2, 2, read_part, &self));
    if (out->snapshot && !has_schema(&self, out->snapshot->schema_id)) /* both may have come since the listing */
        SKUA_TRY(read_schemas(cx, arena, &self));
    if (out->snapshot && !has_schema(&self, out->snapshot->schema_id))
        return skua_fail(cx, SKUA_DATA_CORRUPTED,
                         "Paimon table \"%s\" lacks schema %" PRId64 ", which snapshot %" PRId64 " has",
                         out->branch.folder, out->snapshot->schema_id, out->snapshot->id);
    add_eras(arena, &self, point.snapshot ? point.snapshot->schema_id : INT64_MAX);
    if (out->schema || !point.branch_name)
        return SKUA_OK;
    skua_error_set(cx, SKUA_UNDEFINED_OBJECT, (skua_span){0}, "%s \"%s\" does not exist", point.branch_noun,
                   point.branch_name);
    return fail_in_table(cx, source);
}

skua_file skua_paimon_manifest_file(skua_arena *arena, const skua_paimon_metadata *metadata, const char *name,
                                    int64_t size_bytes) {
    return (skua_file){skua_arena_format(arena, "%s/manifest/%s", metadata->location, name), metadata->branch.access,
                       .size_hint = (uint64_t)SKUA_MAX(size_bytes, 0), .is_immutable = true};
}

typedef struct list_reading {
    const skua_paimon_metadata *metadata;
    const void *lists[2];
} list_reading;

/* An Avro file that was cut between two blocks would pass for a shorter list. */
static skua_status read_list(skua_ctx *cx, skua_arena *arena, void *context, uint32_t index) {
    list_reading *self = context;
    int64_t size = self->metadata->snapshot->lists[index].size_bytes;
    skua_file file =
        skua_paimon_manifest_file(arena, self->metadata, self->metadata->snapshot->lists[index].name, size);
    SKUA_TRY(skua_paimon_read(cx, arena, skua_paimon_whole("manifest list", skua_paimon_manifest_list_decode, file),
                              &self->lists[index]));
    const skua_paimon_manifest_list *list = self->lists[index];
    if (size > 0 && list->size_bytes < (uint64_t)size)
        return skua_fail(cx, SKUA_DATA_CORRUPTED,
                         "Paimon manifest list \"%s\" has %zu bytes, but its snapshot states %" PRId64, file.path,
                         list->size_bytes, size);
    return SKUA_OK;
}

skua_status skua_paimon_metadata_read_manifests(skua_ctx *cx, skua_arena *arena, skua_paimon_metadata *metadata) {
    list_reading self = {metadata};
    uint32_t count = metadata->snapshot ? SKUA_COUNT_OF(self.lists) : 0;
    SKUA_TRY(skua_overlap(cx, arena, count, 2, read_list, &self));
    for (uint32_t index = 0; index < count; index++) {
        const skua_paimon_manifest_list *list = self.lists[index];
        SKUA_EACH(manifest, list->manifests)
            SKUA_PUSH(arena, &metadata->manifests, *manifest);
    }
    return skua_poll(cx);
}

/* ---- What cannot be read ---- */

skua_status skua_paimon_check_readable(skua_ctx *cx, const skua_paimon_metadata *metadata) {
    const skua_paimon_schema *schema = metadata->schema;
    const char *type = skua_paimon_option(schema, "type");
    if (type && !skua_paimon_option_is(schema, "type", "table") &&
        !skua_paimon_option_is(schema, "type", "materialized-table"))
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "Paimon tables of type \"%s\" are not supported: \"%s\"", type,
                         metadata->location);
    bool is_main = strcmp(metadata->branch.folder, metadata->location) == 0;
    const char *kind = NULL;
    if (schema->has_primary_key)
        kind = "primary-key tables";
    else if (skua_paimon_option_is(schema, "data-evolution.enabled", "true"))
        kind = "tables with data evolution";
    else if (is_main &&
             (skua_paimon_option(schema, "scan.fallback-branch") || skua_paimon_option(schema, "scan.primary-branch")))
        kind = "tables that take partitions from another branch";
    return kind ? skua_fail(cx, SKUA_NOT_SUPPORTED, "Paimon %s are not supported: \"%s\"", kind, metadata->location)
                : SKUA_OK;
}
