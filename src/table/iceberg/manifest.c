#include "table/iceberg/manifest.h"

#include <inttypes.h>

#include "base/text.h"
#include "table/iceberg/avro_fields.h"
#include "table/iceberg/delete_entry.h"
#include "table/iceberg/partition_key.h"
#include "table/iceberg/values.h"

/* A batch holds at most BATCH_FILES files, and fewer when many columns are wanted. */
enum { BATCH_FILES = 512, BATCH_METRICS = 8192, MAX_FORMAT_NAME = 32 };
enum { STATUS_EXISTING, STATUS_ADDED, STATUS_DELETED };

enum {
    STATUS,
    SEQUENCE_NUMBER,
    DATA_FILE,
    CONTENT,
    PATH,
    FORMAT,
    PARTITION,
    ROW_COUNT,
    FILE_SIZE,
    COLUMN_SIZES,
    NULL_COUNTS,
    NAN_COUNTS,
    LOWER_BOUNDS,
    UPPER_BOUNDS,
    KEY_METADATA,
    FIRST_ROW_ID,
    EQUALITY_IDS,
    DATA_PATH,
    CONTENT_OFFSET,
    CONTENT_SIZE,
    ENTRY_FIELD_COUNT
};

static const skua_avro_wanted entry_fields[ENTRY_FIELD_COUNT] = {
    [STATUS] = {0, "status"},
    [SEQUENCE_NUMBER] = {3, "sequence_number"},
    [DATA_FILE] = {2, "data_file"},
    [CONTENT] = {134, "content", &entry_fields[DATA_FILE]},
    [PATH] = {100, "file_path", &entry_fields[DATA_FILE]},
    [FORMAT] = {101, "file_format", &entry_fields[DATA_FILE]},
    [PARTITION] = {102, "partition", &entry_fields[DATA_FILE]},
    [ROW_COUNT] = {103, "record_count", &entry_fields[DATA_FILE]},
    [FILE_SIZE] = {104, "file_size_in_bytes", &entry_fields[DATA_FILE]},
    [COLUMN_SIZES] = {108, "column_sizes", &entry_fields[DATA_FILE]},
    [NULL_COUNTS] = {110, "null_value_counts", &entry_fields[DATA_FILE]},
    [NAN_COUNTS] = {137, "nan_value_counts", &entry_fields[DATA_FILE]},
    [LOWER_BOUNDS] = {125, "lower_bounds", &entry_fields[DATA_FILE]},
    [UPPER_BOUNDS] = {128, "upper_bounds", &entry_fields[DATA_FILE]},
    [KEY_METADATA] = {131, "key_metadata", &entry_fields[DATA_FILE]},
    [FIRST_ROW_ID] = {142, "first_row_id", &entry_fields[DATA_FILE]},
    [EQUALITY_IDS] = {135, "equality_ids", &entry_fields[DATA_FILE]},
    [DATA_PATH] = {143, "referenced_data_file", &entry_fields[DATA_FILE]},
    [CONTENT_OFFSET] = {144, "content_offset", &entry_fields[DATA_FILE]},
    [CONTENT_SIZE] = {145, "content_size_in_bytes", &entry_fields[DATA_FILE]},
};

static skua_status name_manifest(skua_ctx *cx, const skua_manifest *manifest, skua_status status) {
    if (status != SKUA_OK && cx->error.code != SKUA_CANCELLED)
        skua_error_prefix(cx, "manifest \"%s\"", manifest->file.path);
    return status;
}

static skua_status find_spec(skua_ctx *cx, skua_manifest_reader *reader) {
    reader->spec = reader->manifest->spec;
    if (reader->spec)
        return SKUA_OK;
    skua_bytes stored = skua_avro_header_value(&reader->container, "partition-spec-id");
    int64_t id = stored.data ? skua_iceberg_parse_count(stored) : 0;
    reader->spec = skua_iceberg_find_spec(reader->metadata, id);
    return reader->spec ? SKUA_OK : skua_fail(cx, SKUA_DATA_CORRUPTED, "the table has no partition spec %" PRId64, id);
}

static void project_partition(skua_manifest_reader *reader) {
    const skua_avro_type *type = skua_avro_projected_type(reader->entry, PARTITION);
    uint32_t count = reader->spec->fields.count;
    reader->partition_values = SKUA_NEW_ARRAY(&reader->arena, skua_avro_value, count);
    if (!type || count == 0)
        return;
    skua_avro_wanted *wanted = SKUA_TAKE_ARRAY(&reader->arena, skua_avro_wanted, count);
    for (uint32_t i = 0; i < count; i++)
        wanted[i] = (skua_avro_wanted){reader->spec->fields.items[i].id, reader->spec->fields.items[i].name};
    reader->partition = skua_avro_project(&reader->arena, skua_avro_without_null(type), wanted, count);
}

static skua_status open_reader(skua_ctx *cx, skua_bytes file, skua_manifest_reader *reader) {
    skua_arena *arena = &reader->arena;
    SKUA_TRY(skua_avro_open(cx, arena, file, &reader->container));
    SKUA_TRY(find_spec(cx, reader));
    reader->entry = skua_avro_project(arena, reader->container.schema, entry_fields, ENTRY_FIELD_COUNT);
    if (!skua_avro_projected_type(reader->entry, STATUS) || !skua_avro_projected_type(reader->entry, PATH))
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "its records are not manifest entries");
    project_partition(reader);
    reader->column_ids = SKUA_TAKE_ARRAY(arena, int32_t, reader->columns.count);
    reader->found = SKUA_TAKE_ARRAY(arena, skua_avro_value, reader->columns.count);
    reader->lower_bounds = SKUA_TAKE_ARRAY(arena, skua_avro_value, reader->columns.count);
    for (uint32_t i = 0; i < reader->columns.count; i++)
        reader->column_ids[i] = reader->metadata->schema.columns.items[reader->columns.items[i]].id;
    return SKUA_OK;
}

skua_status skua_manifest_open(skua_ctx *cx, const skua_iceberg_metadata *metadata, const skua_manifest *manifest,
                               skua_bytes file, skua_metric_columns columns, bool wants_sizes,
                               skua_manifest_reader *reader) {
    *reader = (skua_manifest_reader){.metadata = metadata,
                                     .manifest = manifest,
                                     .columns = columns,
                                     .wants_sizes = wants_sizes,
                                     .pause_after = INT64_MAX,
                                     .next_row_id = manifest->first_row_id,
                                     .is_short = (int64_t)file.size < manifest->size_bytes,
                                     .arena = skua_arena_for(cx)};
    return name_manifest(cx, manifest, open_reader(cx, file, reader));
}

skua_status skua_manifest_seek(skua_ctx *cx, skua_manifest_reader *reader, skua_manifest_place place,
                               int64_t entry_count) {
    reader->pause_after = place.entries_read + entry_count;
    if (place.entries_read == 0)
        return SKUA_OK;
    reader->entries_read = place.entries_read;
    reader->next_row_id = place.next_row_id;
    return name_manifest(cx, reader->manifest, skua_avro_resume(cx, &reader->container, place.in_file));
}

bool skua_manifest_is_paused(const skua_manifest_reader *reader) {
    return reader->entries_read >= reader->pause_after && skua_avro_is_between_blocks(&reader->container) &&
           skua_avro_tell(&reader->container).bytes_left > 0;
}

skua_manifest_place skua_manifest_tell(const skua_manifest_reader *reader) {
    return (skua_manifest_place){skua_avro_tell(&reader->container), reader->entries_read, reader->next_row_id};
}

void skua_manifest_reader_release(skua_manifest_reader *reader) {
    skua_avro_container_release(&reader->container);
    skua_arena_release(&reader->arena);
}

/* Maps usually list columns in the schema's order, so the search starts after the last hit. */
SKUA_INLINE int32_t find_column(const skua_manifest_reader *reader, int64_t id, uint32_t start) {
    uint32_t count = reader->columns.count;
    for (uint32_t i = 0, at = start; i < count; i++, at++) {
        at = at == count ? 0 : at;
        if (reader->column_ids[at] == id)
            return (int32_t)at;
    }
    return -1;
}

/* A map from column ids is an array of (key, value) records; one of any other shape is taken as empty. */
static void search_map(const skua_manifest_reader *reader, const skua_avro_value *map, skua_avro_value *found) {
    uint32_t missing = reader->columns.count;
    for (uint32_t i = 0; i < missing; i++)
        found[i].kind = SKUA_AVRO_ABSENT;
    if (map->kind != SKUA_AVRO_ARRAY)
        return;
    const skua_avro_type *pair = map->type->item;
    if (pair->kind != SKUA_AVRO_RECORD || pair->fields.count != 2 ||
        pair->fields.items[0].type->kind != SKUA_AVRO_LONG || strcmp(pair->fields.items[0].name, "value") == 0)
        return;
    skua_avro_cursor cursor = skua_avro_cursor_over(map->bytes);
    uint32_t start = 0;
    for (uint64_t left = 0; missing > 0 && skua_avro_next_item(&cursor, &left);) {
        int32_t column = find_column(reader, skua_avro_long(&cursor), start);
        skua_avro_value value;
        skua_avro_read(&cursor, pair->fields.items[1].type, &value);
        if (column >= 0 && !cursor.damaged) {
            found[column] = value;
            start = (uint32_t)column + 1;
            missing--;
        }
    }
}

static skua_value bound_value(skua_type type, const skua_avro_value *stored) {
    return skua_iceberg_value_from_bound(type, skua_avro_is_bytes(stored) ? stored->bytes : (skua_bytes){0});
}

static void decode_metrics(skua_arena *arena, const skua_manifest_reader *reader, const skua_avro_value *entry,
                           skua_column_metrics *metrics, uint32_t unit) {
    uint32_t count = reader->columns.count;
    skua_avro_value *found = reader->found;
    search_map(reader, &entry[LOWER_BOUNDS], reader->lower_bounds);
    search_map(reader, &entry[UPPER_BOUNDS], found);
    for (uint32_t i = 0; i < count; i++)
        skua_metrics_narrow(arena, &metrics[i], unit, bound_value(metrics[i].type, &reader->lower_bounds[i]),
                            bound_value(metrics[i].type, &found[i]));
    search_map(reader, &entry[NULL_COUNTS], found);
    for (uint32_t i = 0; i < count; i++)
        metrics[i].null_counts[unit] = skua_count_field(&found[i]);
    search_map(reader, &entry[NAN_COUNTS], found);
    for (uint32_t i = 0; i < count; i++)
        metrics[i].nan_counts[unit] = skua_count_field(&found[i]);
    if (!reader->wants_sizes)
        return;
    search_map(reader, &entry[COLUMN_SIZES], found);
    for (uint32_t i = 0; i < count; i++)
        metrics[i].stored_bytes[unit] = skua_count_field(&found[i]);
}

skua_status skua_manifest_decode_partition(skua_ctx *cx, skua_arena *arena, const skua_manifest_reader *reader,
                                           const skua_avro_value *stored, skua_data_file *file) {
    uint32_t count = reader->spec->fields.count;
    skua_value *values = SKUA_NEW_ARRAY(arena, skua_value, count);
    file->partition = values;
    memset(reader->partition_values, 0, count * sizeof *reader->partition_values);
    if (reader->partition && stored->kind == SKUA_AVRO_RECORD) {
        skua_avro_cursor cursor = skua_avro_cursor_over(stored->bytes);
        skua_avro_read_record(&cursor, reader->partition, reader->partition_values);
    }
    for (uint32_t i = 0; i < count; i++) {
        const skua_partition_field *field = &reader->spec->fields.items[i];
        if (field->transform.kind <= SKUA_TRANSFORM_VOID || reader->partition_values[i].kind == SKUA_AVRO_ABSENT)
            continue;
        skua_value value;
        if (!skua_iceberg_value_from_avro(field->transform.result, &reader->partition_values[i], &value))
            return skua_fail(cx, SKUA_DATA_CORRUPTED, "partition field \"%s\" holds a value that is not of type %s",
                             field->name, skua_type_name(arena, field->transform.result));
        values[i] = skua_value_copy(arena, &value);
    }
    file->partition_key = skua_partition_key(arena, reader->spec, values, reader->partition_values);
    return SKUA_OK;
}

static const char *find_refusal(skua_arena *arena, const skua_avro_value *entry, const skua_delete_entry *deletes,
                                bool *is_avro) {
    const char *role = deletes ? "delete" : "data";
    if (skua_field_has_bytes(&entry[KEY_METADATA]))
        return skua_arena_format(arena, "Iceberg %s files with encryption", role);
    if (deletes && deletes->kind == SKUA_DELETION_VECTOR)
        return NULL;
    char format[MAX_FORMAT_NAME + 1] = "no stated";
    if (skua_field_has_bytes(&entry[FORMAT])) {
        size_t size = SKUA_MIN(entry[FORMAT].bytes.size, (size_t)MAX_FORMAT_NAME);
        memcpy(format, entry[FORMAT].bytes.data, size);
        format[size] = '\0';
    }
    *is_avro = skua_names_match(format, "avro");
    return *is_avro || skua_names_match(format, "parquet")
               ? NULL
               : skua_arena_format(arena, "Iceberg %s files in %s format", role, format);
}

/* An entry without a number of its own was written before its commit had one. Version 1 has none, and counts as 0. */
static int64_t sequence_number_of(const skua_manifest *manifest, const skua_avro_value *entry) {
    if (entry[SEQUENCE_NUMBER].kind == SKUA_AVRO_LONG)
        return entry[SEQUENCE_NUMBER].integer;
    return entry[STATUS].integer == STATUS_ADDED || manifest->sequence_number == 0 ? manifest->sequence_number : -1;
}

int64_t skua_manifest_take_row_ids(skua_manifest_reader *reader, const skua_avro_value *own,
                                   const skua_avro_value *row_count) {
    if (reader->manifest->first_row_id < 0 || own->kind == SKUA_AVRO_LONG)
        return skua_count_field(own);
    int64_t first = reader->next_row_id;
    int64_t rows = skua_count_field(row_count);
    if (first < 0 || rows < 0 || __builtin_add_overflow(first, rows, &reader->next_row_id))
        reader->next_row_id = -1;
    return first;
}

static skua_status decode_content(skua_ctx *cx, skua_arena *arena, const skua_manifest_reader *reader,
                                  const skua_avro_value *entry, skua_data_file *file) {
    skua_delete_fields fields = {skua_code_field(&entry[CONTENT]),
                                 &entry[FORMAT],
                                 &entry[DATA_PATH],
                                 &entry[LOWER_BOUNDS],
                                 &entry[UPPER_BOUNDS],
                                 &entry[CONTENT_OFFSET],
                                 &entry[CONTENT_SIZE],
                                 &entry[EQUALITY_IDS]};
    if (reader->manifest->holds_deletes != (fields.content != 0))
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "it is a manifest of %s files, but \"%s\" is not one",
                         reader->manifest->holds_deletes ? "delete" : "data", file->path);
    if (fields.content != 0)
        SKUA_TRY(skua_delete_entry_decode(cx, arena, file->path, &fields, &file->deletes));
    file->refusal = find_refusal(arena, entry, file->deletes, &file->is_avro);
    return SKUA_OK;
}

static skua_status add_entry(skua_ctx *cx, skua_arena *arena, skua_manifest_reader *reader,
                             const skua_avro_value *entry, skua_file_batch *batch) {
    int64_t status = skua_count_field(&entry[STATUS]);
    if (status == STATUS_DELETED)
        return SKUA_OK;
    uint32_t unit = batch->count++;
    skua_data_file *file = &batch->files[unit];
    *file =
        (skua_data_file){.path = skua_path_field(arena, &entry[PATH]),
                         .size_bytes = (uint64_t)SKUA_MAX(skua_count_field(&entry[FILE_SIZE]), 0),
                         .first_row_id = skua_manifest_take_row_ids(reader, &entry[FIRST_ROW_ID], &entry[ROW_COUNT])};
    if (!file->path || (status != STATUS_EXISTING && status != STATUS_ADDED))
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "entry %" PRId64 " has no valid status or file path",
                         reader->entries_read);
    file->sequence_number = sequence_number_of(reader->manifest, entry);
    SKUA_TRY(decode_content(cx, arena, reader, entry, file));
    batch->row_counts[unit] = skua_count_field(&entry[ROW_COUNT]);
    if (reader->columns.count > 0)
        decode_metrics(arena, reader, entry, batch->metrics, unit);
    return skua_manifest_decode_partition(cx, arena, reader, &entry[PARTITION], file);
}

/* Room for one entry more than the manifest list promises, so that the first batch also finds the end. */
static uint32_t batch_capacity(const skua_manifest_reader *reader) {
    int64_t most = SKUA_MIN(BATCH_FILES, BATCH_METRICS / ((int64_t)reader->columns.count + 1) + 1);
    int64_t promised = reader->manifest->entry_count - reader->entries_read;
    return (uint32_t)(promised >= 0 && promised < most ? promised + 1 : most);
}

/* Avro cannot tell a file that was cut between two blocks, and a recorded size alone may be wrong; both together can.
 */
static skua_status check_complete(skua_ctx *cx, const skua_manifest_reader *reader) {
    if (reader->is_short && reader->entries_read < reader->manifest->entry_count)
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "it is cut short: it has %" PRId64 " of %" PRId64 " entries",
                         reader->entries_read, reader->manifest->entry_count);
    return SKUA_OK;
}

static skua_status next_entry(skua_ctx *cx, skua_manifest_reader *reader, const skua_avro_projection *projection,
                              skua_avro_value *entry) {
    bool found;
    SKUA_TRY(skua_avro_next(cx, &reader->container, projection, entry, &found));
    reader->is_done = !found;
    reader->entries_read += found;
    return found ? SKUA_OK : check_complete(cx, reader);
}

const skua_avro_projection *skua_manifest_project(skua_manifest_reader *reader, const skua_avro_wanted *wanted,
                                                  uint32_t count) {
    return skua_avro_project(&reader->arena, reader->container.schema, wanted, count);
}

skua_status skua_manifest_next_entry(skua_ctx *cx, skua_manifest_reader *reader, const skua_avro_projection *projection,
                                     skua_avro_value *entry) {
    return name_manifest(cx, reader->manifest, next_entry(cx, reader, projection, entry));
}

static skua_status read_batch(skua_ctx *cx, skua_arena *arena, skua_manifest_reader *reader, skua_file_batch *batch) {
    uint32_t capacity = batch_capacity(reader);
    *batch = (skua_file_batch){.spec = reader->spec,
                               .files = SKUA_TAKE_ARRAY(arena, skua_data_file, capacity),
                               .row_counts = SKUA_TAKE_ARRAY(arena, int64_t, capacity),
                               .metrics = SKUA_TAKE_ARRAY(arena, skua_column_metrics, reader->columns.count)};
    for (uint32_t i = 0; i < reader->columns.count; i++) {
        skua_type type = reader->metadata->schema.columns.items[reader->columns.items[i]].type;
        batch->metrics[i] = skua_metrics_unknown(arena, type, capacity);
    }
    for (uint32_t i = 0; i < capacity && !skua_manifest_is_paused(reader); i++) {
        skua_avro_value entry[ENTRY_FIELD_COUNT];
        SKUA_TRY(next_entry(cx, reader, reader->entry, entry));
        if (reader->is_done)
            return SKUA_OK;
        SKUA_TRY(add_entry(cx, arena, reader, entry, batch));
    }
    return skua_poll(cx);
}

skua_status skua_manifest_read(skua_ctx *cx, skua_arena *arena, skua_manifest_reader *reader, skua_file_batch *out) {
    return name_manifest(cx, reader->manifest, read_batch(cx, arena, reader, out));
}
