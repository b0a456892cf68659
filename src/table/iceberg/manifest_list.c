#include "table/iceberg/manifest_list.h"

#include <inttypes.h>

#include "format/avro/container.h"
#include "io/cached_file.h"
#include "table/iceberg/avro_fields.h"

enum {
    PATH,
    LENGTH,
    SPEC_ID,
    CONTENT,
    SEQUENCE_NUMBER,
    LEAST_SEQUENCE_NUMBER,
    FIRST_ROW_ID,
    ADDED_FILES,
    EXISTING_FILES,
    DELETED_FILES,
    ADDED_ROWS,
    EXISTING_ROWS,
    DELETED_ROWS,
    SUMMARIES,
    KEY_METADATA,
    ADDED_BY,
    MANIFEST_FIELD_COUNT
};

static const skua_avro_wanted manifest_fields[MANIFEST_FIELD_COUNT] = {
    [PATH] = {500, "manifest_path"},
    [LENGTH] = {501, "manifest_length"},
    [SPEC_ID] = {502, "partition_spec_id"},
    [CONTENT] = {517, "content"},
    [SEQUENCE_NUMBER] = {515, "sequence_number"},
    [LEAST_SEQUENCE_NUMBER] = {516, "min_sequence_number"},
    [FIRST_ROW_ID] = {520, "first_row_id"},
    [ADDED_FILES] = {504, "added_files_count"},
    [EXISTING_FILES] = {505, "existing_files_count"},
    [DELETED_FILES] = {506, "deleted_files_count"},
    [ADDED_ROWS] = {512, "added_rows_count"},
    [EXISTING_ROWS] = {513, "existing_rows_count"},
    [DELETED_ROWS] = {514, "deleted_rows_count"},
    [SUMMARIES] = {507, "partitions"},
    [KEY_METADATA] = {519, "key_metadata"},
    [ADDED_BY] = {503, "added_snapshot_id"},
};

static const int64_t NO_SPEC = INT64_MIN;

enum { CONTAINS_NULL, CONTAINS_NAN, LOWER_BOUND, UPPER_BOUND, SUMMARY_FIELD_COUNT };

static const skua_avro_wanted summary_fields[SUMMARY_FIELD_COUNT] = {
    [CONTAINS_NULL] = {509, "contains_null"},
    [CONTAINS_NAN] = {518, "contains_nan"},
    [LOWER_BOUND] = {510, "lower_bound"},
    [UPPER_BOUND] = {511, "upper_bound"},
};

static int64_t add_counts(int64_t a, int64_t b) {
    int64_t sum;
    return a < 0 || b < 0 || __builtin_add_overflow(a, b, &sum) ? -1 : sum;
}

static bool flag_is(const skua_avro_value *value, bool expected) {
    return value->kind == SKUA_AVRO_BOOLEAN && (value->integer != 0) == expected;
}

static skua_bytes copy_bound(skua_arena *arena, const skua_avro_value *value) {
    if (!skua_avro_is_bytes(value))
        return (skua_bytes){0};
    return (skua_bytes){skua_arena_copy(arena, value->bytes.data, value->bytes.size), value->bytes.size};
}

static skua_partition_summary make_summary(skua_arena *arena, const skua_avro_value *values) {
    /* Without a NULL or a NaN to explain them, missing bounds are only missing. */
    bool is_explained = flag_is(&values[CONTAINS_NULL], true) || flag_is(&values[CONTAINS_NAN], true);
    return (skua_partition_summary){
        .may_hold_null = !flag_is(&values[CONTAINS_NULL], false),
        .may_hold_nan = !flag_is(&values[CONTAINS_NAN], false),
        .holds_no_other =
            is_explained && values[LOWER_BOUND].kind == SKUA_AVRO_NULL && values[UPPER_BOUND].kind == SKUA_AVRO_NULL,
        .lower = copy_bound(arena, &values[LOWER_BOUND]),
        .upper = copy_bound(arena, &values[UPPER_BOUND]),
    };
}

/* Summaries go by position, so a list of another length than the spec says nothing. */
static const skua_partition_summary *decode_summaries(skua_arena *arena, const skua_avro_projection *projection,
                                                      const skua_avro_value *stored, uint32_t count) {
    if (!projection || stored->kind != SKUA_AVRO_ARRAY || count == 0)
        return NULL;
    skua_partition_summary *summaries = SKUA_TAKE_ARRAY(arena, skua_partition_summary, count);
    skua_avro_cursor cursor = skua_avro_cursor_over(stored->bytes);
    uint64_t left = 0;
    for (uint32_t i = 0; i < count; i++) {
        skua_avro_value values[SUMMARY_FIELD_COUNT];
        if (!skua_avro_next_item(&cursor, &left))
            return NULL;
        skua_avro_read_record(&cursor, projection, values);
        summaries[i] = make_summary(arena, values);
    }
    return skua_avro_next_item(&cursor, &left) || cursor.damaged ? NULL : summaries;
}

static skua_status decode_manifest(skua_ctx *cx, skua_arena *arena, const skua_iceberg_metadata *metadata,
                                   const skua_avro_projection *summary, const skua_avro_value *values,
                                   skua_manifest *out) {
    const char *path = skua_path_field(arena, &values[PATH]);
    if (!path)
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "an entry names no manifest");
    if (skua_field_has_bytes(&values[KEY_METADATA]))
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "Iceberg manifest encryption is not supported");
    *out = (skua_manifest){
        .file = {.path = path,
                 .size_hint = (uint64_t)SKUA_MAX(skua_count_field(&values[LENGTH]), 0),
                 .is_immutable = true},
        .spec_id = NO_SPEC,
        .size_bytes = skua_count_field(&values[LENGTH]),
        .holds_deletes = skua_code_field(&values[CONTENT]) != 0,
        .sequence_number = skua_code_field(&values[SEQUENCE_NUMBER]),
        .first_row_id = skua_count_field(&values[FIRST_ROW_ID]),
        .live_files = add_counts(skua_count_field(&values[ADDED_FILES]), skua_count_field(&values[EXISTING_FILES])),
        .live_rows = add_counts(skua_count_field(&values[ADDED_ROWS]), skua_count_field(&values[EXISTING_ROWS])),
        .added_files = skua_count_field(&values[ADDED_FILES]),
        .existing_files = skua_count_field(&values[EXISTING_FILES]),
        .deleted_files = skua_count_field(&values[DELETED_FILES]),
        .least_sequence_number = skua_code_field(&values[LEAST_SEQUENCE_NUMBER]),
        .added_rows = skua_count_field(&values[ADDED_ROWS]),
        .deleted_rows = skua_count_field(&values[DELETED_ROWS]),
        .added_by = values[ADDED_BY].kind == SKUA_AVRO_LONG ? values[ADDED_BY].integer : -1,
    };
    out->entry_count = add_counts(out->live_files, out->deleted_files);
    if (values[SPEC_ID].kind != SKUA_AVRO_LONG)
        return SKUA_OK;
    out->spec_id = values[SPEC_ID].integer;
    const skua_partition_spec *spec = skua_iceberg_find_spec(metadata, out->spec_id);
    if (!spec)
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "the table has no partition spec %" PRId64, values[SPEC_ID].integer);
    out->summaries = decode_summaries(arena, summary, &values[SUMMARIES], spec->fields.count);
    return SKUA_OK;
}

static const skua_avro_projection *project_summary(skua_arena *scratch, const skua_avro_projection *manifest) {
    const skua_avro_type *type = skua_avro_projected_type(manifest, SUMMARIES);
    const skua_avro_type *item = type ? skua_avro_without_null(type)->item : NULL;
    return item ? skua_avro_project(scratch, item, summary_fields, SUMMARY_FIELD_COUNT) : NULL;
}

static skua_status fail_cut(skua_ctx *cx, int64_t listed, int64_t stated, const char *things) {
    return skua_fail(cx, SKUA_DATA_CORRUPTED, "it is cut short: it lists %" PRId64 " of its snapshot's %" PRId64 " %s",
                     listed, stated, things);
}

/* Avro cannot tell a file that was cut between two blocks, but the snapshot's totals can. Writers carry those forward
 * by arithmetic and may get one wrong, so a total that the list does reach outweighs one that it does not. */
static skua_status check_complete(skua_ctx *cx, const skua_iceberg_snapshot *snapshot, skua_manifests manifests) {
    int64_t files = 0, rows = 0;
    SKUA_EACH(manifest, manifests) {
        files = add_counts(files, manifest->live_files);
        rows = add_counts(rows, manifest->holds_deletes ? 0 : manifest->live_rows);
    }
    int64_t stated_files = add_counts(snapshot->total_data_files, SKUA_MAX(snapshot->total_delete_files, 0));
    bool knows_files = files >= 0 && stated_files >= 0, knows_rows = rows >= 0 && snapshot->total_records >= 0;
    if (knows_files && files >= stated_files)
        return SKUA_OK;
    if (knows_rows && rows < snapshot->total_records)
        return fail_cut(cx, rows, snapshot->total_records, "rows");
    /* Lost delete files leave the total of rows as it was. */
    if (knows_files && (!knows_rows || snapshot->total_delete_files > 0))
        return fail_cut(cx, files, stated_files, "files");
    return SKUA_OK;
}

static skua_status decode_list(skua_ctx *cx, skua_arena *arena, const skua_iceberg_metadata *metadata, skua_bytes file,
                               skua_manifests *out) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    SKUA_SCOPED(skua_avro_container) container = {0};
    SKUA_TRY(skua_avro_open(cx, &scratch, file, &container));
    const skua_avro_projection *projection =
        skua_avro_project(&scratch, container.schema, manifest_fields, MANIFEST_FIELD_COUNT);
    const skua_avro_projection *summary = project_summary(&scratch, projection);
    for (;;) {
        skua_avro_value values[MANIFEST_FIELD_COUNT];
        skua_manifest manifest;
        bool found;
        SKUA_TRY(skua_avro_next(cx, &container, projection, values, &found));
        if (!found)
            break;
        SKUA_TRY(decode_manifest(cx, arena, metadata, summary, values, &manifest));
        SKUA_PUSH(arena, out, manifest);
        SKUA_TRY(skua_poll(cx));
    }
    return SKUA_OK;
}

typedef struct list_request {
    const skua_iceberg_metadata *metadata;
    skua_file file;
} list_request;

static skua_status fail_in_list(skua_ctx *cx, const list_request *request) {
    if (cx->error.code != SKUA_CANCELLED)
        skua_error_prefix(cx, "manifest list \"%s\"", request->file.path);
    return SKUA_FAILED;
}

/* What is cached has the recorded paths, and points at nothing of one statement's. */
static skua_status load_list(skua_ctx *cx, const void *object, skua_load *load) {
    const list_request *request = object;
    skua_read *read;
    SKUA_TRY(
        skua_load_read(cx, load, &(skua_read){.file = request->file, .kind = SKUA_READ_WHOLE}, &load->state, &read));
    if (!read)
        return SKUA_OK;
    skua_manifests *manifests = SKUA_NEW(load->arena, skua_manifests);
    if (decode_list(cx, load->arena, request->metadata, read->bytes, manifests) != SKUA_OK)
        return fail_in_list(cx, request);
    load->value = manifests;
    return SKUA_OK;
}

static skua_status read_list(skua_ctx *cx, skua_arena *arena, const skua_iceberg_metadata *metadata,
                             skua_manifests *out) {
    list_request request = {metadata, skua_iceberg_file(arena, metadata, metadata->snapshot.manifest_list, 0)};
    skua_bytes variant = {(const uint8_t *)&metadata->specs_fingerprint, sizeof metadata->specs_fingerprint};
    skua_cached *held = skua_cached_new(arena);
    SKUA_TRY(skua_file_hold(cx, SKUA_CACHE_TABLE_METADATA, &request.file, variant, NULL, held));
    SKUA_TRY(skua_cached_await(cx, held, load_list, &request));
    const skua_manifests *cached = held->value;
    SKUA_TRY(skua_arena_alloc(cx, arena, cached->count, sizeof *out->items, (void *)&out->items));
    out->capacity = cached->count;
    SKUA_EACH(listed, *cached) {
        skua_manifest *manifest = memcpy(&out->items[out->count++], listed, sizeof *listed);
        manifest->file.access = metadata->access;
        if (metadata->moved_to)
            manifest->file.path = skua_iceberg_locate(arena, metadata, listed->file.path);
        manifest->spec = skua_iceberg_find_spec(metadata, listed->spec_id);
    }
    return check_complete(cx, &metadata->snapshot, *out) == SKUA_OK ? SKUA_OK : fail_in_list(cx, &request);
}

skua_status skua_iceberg_read_manifest_list(skua_ctx *cx, skua_arena *arena, const skua_iceberg_metadata *metadata,
                                            skua_manifests *out) {
    *out = (skua_manifests){0};
    if (metadata->snapshot.manifest_list)
        SKUA_TRY(read_list(cx, arena, metadata, out));
    SKUA_EACH(path, metadata->snapshot.inline_manifests)
        SKUA_PUSH(arena, out,
                  {.file = skua_iceberg_file(arena, metadata, *path, 0),
                   .spec_id = NO_SPEC,
                   .size_bytes = -1,
                   .first_row_id = -1,
                   .live_files = -1,
                   .live_rows = -1,
                   .entry_count = -1,
                   .added_files = -1,
                   .existing_files = -1,
                   .deleted_files = -1,
                   .added_rows = -1,
                   .deleted_rows = -1,
                   .added_by = -1});
    /* Writers put new manifests first; users expect rows in the order they were added. */
    for (uint32_t i = 0; i < out->count / 2; i++) {
        skua_manifest newer = out->items[i];
        out->items[i] = out->items[out->count - 1 - i];
        out->items[out->count - 1 - i] = newer;
    }
    return SKUA_OK;
}
