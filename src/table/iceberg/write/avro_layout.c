#include "table/iceberg/write/avro_layout.h"

#include <ctype.h>
#include <stddef.h>

#include "base/json_writer.h"
#include "base/text.h"
#include "format/avro/writer.h"
#include "format/parquet/write/layout.h"
#include "table/iceberg/values.h"

/* Version 1 requires the field, which nothing reads. */
enum { V1_BLOCK_BYTES = 64 * 1024 * 1024, UUID_BYTES = 16 };

/* ---- Schemas ---- */

typedef struct field {
    int first_version;
    int last_version; /* 0: none */
    int32_t id;
    const char *name;
    const char *type; /* as JSON; NULL for the one that the caller gives */
    bool is_optional;
} field;

#define INT "\"int\""
#define LONG "\"long\""
#define STRING "\"string\""
#define BYTES "\"bytes\""
#define BOOLEAN "\"boolean\""
#define LIST(id, item) "{\"type\":\"array\",\"element-id\":" #id ",\"items\":" item "}"
#define MAP(key, value, item) \
    "{\"type\":\"array\",\"logicalType\":\"map\",\"items\":{\"type\":\"record\",\"name\":\"k" #key "_v" #value \
    "\",\"fields\":[{\"name\":\"key\",\"type\":\"int\",\"field-id\":" #key "},{\"name\":\"value\",\"type\":" item \
    ",\"field-id\":" #value "}]}}"

static const field entry_fields[] = {
    {1, 0, 0, "status", INT},
    {1, 1, 1, "snapshot_id", LONG},
    {2, 0, 1, "snapshot_id", LONG, true},
    {2, 0, 3, "sequence_number", LONG, true},
    {2, 0, 4, "file_sequence_number", LONG, true},
    {1, 0, 2, "data_file"},
    {0},
};

static const field file_fields[] = {
    {2, 0, 134, "content", INT},
    {1, 0, 100, "file_path", STRING},
    {1, 0, 101, "file_format", STRING},
    {1, 0, 102, "partition"},
    {1, 0, 103, "record_count", LONG},
    {1, 0, 104, "file_size_in_bytes", LONG},
    {1, 1, 105, "block_size_in_bytes", LONG},
    {1, 0, 108, "column_sizes", MAP(117, 118, LONG), true},
    {1, 0, 109, "value_counts", MAP(119, 120, LONG), true},
    {1, 0, 110, "null_value_counts", MAP(121, 122, LONG), true},
    {1, 0, 137, "nan_value_counts", MAP(138, 139, LONG), true},
    {1, 0, 125, "lower_bounds", MAP(126, 127, BYTES), true},
    {1, 0, 128, "upper_bounds", MAP(129, 130, BYTES), true},
    {1, 0, 131, "key_metadata", BYTES, true},
    {1, 0, 132, "split_offsets", LIST(133, LONG), true},
    {2, 0, 135, "equality_ids", LIST(136, INT), true},
    {1, 0, 140, "sort_order_id", INT, true},
    {3, 0, 142, "first_row_id", LONG, true},
    {2, 0, 143, "referenced_data_file", STRING, true},
    {3, 0, 144, "content_offset", LONG, true},
    {3, 0, 145, "content_size_in_bytes", LONG, true},
    {0},
};

static const field list_fields[] = {
    {1, 0, 500, "manifest_path", STRING},
    {1, 0, 501, "manifest_length", LONG},
    {1, 0, 502, "partition_spec_id", INT},
    {2, 0, 517, "content", INT},
    {2, 0, 515, "sequence_number", LONG},
    {2, 0, 516, "min_sequence_number", LONG},
    {1, 0, 503, "added_snapshot_id", LONG},
    {1, 0, 504, "added_files_count", INT},
    {1, 0, 505, "existing_files_count", INT},
    {1, 0, 506, "deleted_files_count", INT},
    {1, 0, 512, "added_rows_count", LONG},
    {1, 0, 513, "existing_rows_count", LONG},
    {1, 0, 514, "deleted_rows_count", LONG},
    {1, 0, 507, "partitions", .is_optional = true},
    {1, 0, 519, "key_metadata", BYTES, true},
    {3, 0, 520, "first_row_id", LONG, true},
    {0},
};

static const field summary_fields[] = {
    {1, 0, 509, "contains_null", BOOLEAN},
    {1, 0, 518, "contains_nan", BOOLEAN, true},
    {1, 0, 510, "lower_bound", BYTES, true},
    {1, 0, 511, "upper_bound", BYTES, true},
    {0},
};

/* All names are Avro's, and need no escaping. */
static const char *record_type(skua_arena *arena, const char *name, const field *fields, int version,
                               const char *given_type) {
    SKUA_SCOPED(skua_buffer) out = {0};
    skua_buffer_format(&out, "{\"type\":\"record\",\"name\":\"%s\",\"fields\":[", name);
    for (const char *comma = ""; fields->name; fields++) {
        if (version < fields->first_version || (fields->last_version && version > fields->last_version))
            continue;
        skua_buffer_format(&out, "%s{\"name\":\"%s\",\"type\":%s%s%s,\"field-id\":%d}", comma, fields->name,
                           fields->is_optional ? "[\"null\"," : "", fields->type ? fields->type : given_type,
                           fields->is_optional ? "],\"default\":null" : "", fields->id);
        comma = ",";
    }
    skua_buffer_append_text(&out, "]}");
    return skua_arena_copy_text(arena, skua_buffer_text(&out));
}

/* Readers go by the id, so any distinct name will do for one that Avro does not allow. */
static const char *partition_name(skua_arena *arena, const skua_partition_field *partition) {
    bool is_allowed = partition->name[0] && !isdigit((uint8_t)partition->name[0]) && partition->name[0] != '_';
    for (const char *at = partition->name; *at; at++)
        is_allowed &= isascii(*at) && (isalnum(*at) || *at == '_');
    return is_allowed ? partition->name : skua_arena_format(arena, "_%d", partition->id);
}

/* 0 for a type that is stored with its length, or as a number. That includes fixed[n]: Iceberg's Java library reads a
 * length before such a value whatever the schema says, and every reader takes "bytes". */
static uint32_t fixed_size_of(const skua_partition_field *partition) {
    skua_type type = partition->transform.result;
    if (type.id == SKUA_DECIMAL)
        return skua_decimal_stored_size(type.precision);
    return type.id == SKUA_UUID ? UUID_BYTES : 0;
}

static const char *partition_type(skua_arena *arena, const skua_partition_field *partition) {
    skua_type type = skua_transform_shown_type(&partition->transform);
    uint32_t size = fixed_size_of(partition);
    if (size > 0) {
        const char *meaning =
            type.id == SKUA_UUID
                ? "\"uuid\""
                : skua_arena_format(arena, "\"decimal\",\"precision\":%d,\"scale\":%d", type.precision, type.scale);
        return skua_arena_format(arena, "{\"type\":\"fixed\",\"name\":\"fixed_%d\",\"size\":%u,\"logicalType\":%s}",
                                 partition->id, size, meaning);
    }
    switch (type.id) {
    case SKUA_BOOLEAN: return BOOLEAN;
    case SKUA_BIGINT: return LONG;
    case SKUA_REAL: return "\"float\"";
    case SKUA_DOUBLE: return "\"double\"";
    case SKUA_VARCHAR: return STRING;
    case SKUA_BINARY: return BYTES;
    case SKUA_DATE: return "{\"type\":\"int\",\"logicalType\":\"date\"}";
    case SKUA_TIME: return "{\"type\":\"long\",\"logicalType\":\"time-micros\"}";
    case SKUA_TIMESTAMP:
    case SKUA_TIMESTAMPTZ:
    case SKUA_TIMESTAMP_NS:
    case SKUA_TIMESTAMPTZ_NS:
        return skua_arena_format(arena, "{\"type\":\"long\",\"logicalType\":\"timestamp-%s\",\"adjust-to-utc\":%s}",
                                 skua_type_has_nanos(type) ? "nanos" : "micros",
                                 skua_type_has_zone(type) ? "true" : "false");
    default: return INT;
    }
}

void skua_put_entry_schema(skua_arena *scratch, const skua_entry_layout *layout, skua_buffer *out) {
    field *partitions = SKUA_NEW_ARRAY(scratch, field, layout->spec->fields.count + 1);
    for (uint32_t index = 0; index < layout->spec->fields.count; index++) {
        skua_partition_field partition = layout->spec->fields.items[index];
        if (partition.transform.kind == SKUA_TRANSFORM_VOID) /* it has the type of its source */
            partition.transform.result = partition.transform.source;
        partitions[index] =
            (field){1, 0, partition.id, partition_name(scratch, &partition), partition_type(scratch, &partition), true};
    }
    const char *type = record_type(scratch, "r102", partitions, layout->version, NULL);
    type = record_type(scratch, "r2", file_fields, layout->version, type);
    skua_buffer_append_text(out, record_type(scratch, "manifest_entry", entry_fields, layout->version, type));
}

void skua_put_list_schema(int version, skua_buffer *out) {
    SKUA_SCOPED(skua_arena) scratch = {0};
    const char *summaries =
        skua_arena_format(&scratch, LIST(508, "%s"), record_type(&scratch, "r508", summary_fields, version, NULL));
    skua_buffer_append_text(out, record_type(&scratch, "manifest_file", list_fields, version, summaries));
}

/* ---- Records ---- */

static void put_partition_value(const skua_value *value, uint32_t fixed_size, skua_buffer *out) {
    skua_physical physical = skua_type_physical(value->type);
    if (physical == SKUA_STRING) {
        skua_avro_put_bytes(
            out, (skua_bytes){(const uint8_t *)skua_string_data(&value->as.string), value->as.string.length});
    } else if (fixed_size > 0) {
        uint8_t bytes[sizeof(skua_i128)];
        skua_i128 number = skua_value_as_integer(value);
        skua_store_big_endian((skua_u128)(value->type.id == SKUA_UUID ? skua_iceberg_flip_uuid(number) : number),
                              fixed_size, bytes);
        skua_buffer_append(out, bytes, fixed_size);
    } else if (physical == SKUA_I32 || physical == SKUA_I64) {
        skua_put_zigzag(out, (int64_t)skua_value_as_integer(value));
    } else {
        skua_buffer_append(out, &value->as, skua_physical_width(physical));
    }
}

static bool has_metric(const skua_entry_metric *metric, size_t offset) {
    const void *member = (const uint8_t *)metric + offset;
    return offset >= offsetof(skua_entry_metric, lower) ? ((const skua_bytes *)member)->data != NULL
                                                        : *(const int64_t *)member >= 0;
}

/* The map of the member at that offset. */
static void put_metrics(const skua_entry *entry, size_t offset, skua_buffer *out) {
    int64_t count = 0;
    SKUA_EACH(metric, entry->metrics)
        count += has_metric(metric, offset);
    if (!skua_avro_put_presence(out, count > 0))
        return;
    skua_put_zigzag(out, count);
    SKUA_EACH(metric, entry->metrics) {
        if (!has_metric(metric, offset))
            continue;
        const void *member = (const uint8_t *)metric + offset;
        skua_put_zigzag(out, metric->field_id);
        if (offset >= offsetof(skua_entry_metric, lower))
            skua_avro_put_bytes(out, *(const skua_bytes *)member);
        else
            skua_put_zigzag(out, *(const int64_t *)member);
    }
    skua_put_zigzag(out, 0);
}

static void put_numbers(const int64_t *numbers, uint32_t count, skua_buffer *out) {
    if (!skua_avro_put_presence(out, count > 0))
        return;
    skua_put_zigzag(out, count);
    for (uint32_t index = 0; index < count; index++)
        skua_put_zigzag(out, numbers[index]);
    skua_put_zigzag(out, 0);
}

void skua_put_entry(const skua_entry_layout *layout, const skua_entry *entry, skua_buffer *out) {
    int version = layout->version;
    skua_put_zigzag(out, entry->status);
    if (version >= 2)
        skua_avro_put_presence(out, true);
    skua_put_zigzag(out, entry->snapshot_id);
    if (version >= 2) {
        skua_avro_put_optional_count(out, entry->sequence_number);
        skua_avro_put_optional_count(out, entry->file_sequence_number);
        skua_put_zigzag(out, entry->content);
    }
    skua_avro_put_bytes(out, skua_bytes_of(entry->path));
    skua_avro_put_bytes(out, skua_bytes_of(entry->format));
    for (uint32_t index = 0; index < layout->spec->fields.count; index++) {
        const skua_value *value = &entry->partition.items[index];
        if (skua_avro_put_presence(out, !value->is_null))
            put_partition_value(value, fixed_size_of(&layout->spec->fields.items[index]), out);
    }
    skua_put_zigzag(out, entry->row_count);
    skua_put_zigzag(out, entry->size_bytes);
    if (version == 1)
        skua_put_zigzag(out, V1_BLOCK_BYTES);
    for (size_t map = 0; map < SKUA_METRIC_MAP_COUNT; map++)
        put_metrics(entry, skua_metric_offsets[map], out);
    skua_avro_put_optional_bytes(out, entry->key_metadata);
    put_numbers(entry->split_offsets.items, entry->split_offsets.count, out);
    if (version >= 2)
        put_numbers(entry->equality_ids.items, entry->equality_ids.count, out);
    skua_avro_put_optional_count(out, entry->sort_order_id);
    if (version >= 3)
        skua_avro_put_optional_count(out, entry->first_row_id);
    if (version >= 2)
        skua_avro_put_optional_bytes(out, skua_bytes_of(entry->data_path));
    if (version >= 3) {
        skua_avro_put_optional_count(out, entry->vector_offset);
        skua_avro_put_optional_count(out, entry->vector_size);
    }
}

/* Missing bounds would say that a field holds only NULL or NaN. */
static bool has_whole_summaries(const skua_manifest *manifest) {
    uint32_t count = manifest->spec->fields.count;
    for (uint32_t index = 0; manifest->summaries && index < count; index++) {
        const skua_partition_summary *summary = &manifest->summaries[index];
        if (!summary->holds_no_other && !(summary->lower.data && summary->upper.data))
            return false;
    }
    return manifest->summaries || count == 0;
}

static void put_summaries(const skua_manifest *manifest, skua_buffer *out) {
    if (!skua_avro_put_presence(out, has_whole_summaries(manifest)))
        return;
    uint32_t count = manifest->spec->fields.count;
    if (count > 0)
        skua_put_zigzag(out, count);
    for (uint32_t index = 0; index < count; index++) {
        const skua_partition_summary *summary = &manifest->summaries[index];
        skua_buffer_append_byte(out, (char)summary->may_hold_null);
        skua_avro_put_presence(out, true);
        skua_buffer_append_byte(out, (char)summary->may_hold_nan);
        skua_avro_put_optional_bytes(out, summary->lower);
        skua_avro_put_optional_bytes(out, summary->upper);
    }
    skua_put_zigzag(out, 0);
}

void skua_put_listed_manifest(int version, const skua_manifest *manifest, skua_buffer *out) {
    skua_avro_put_bytes(out, skua_bytes_of(manifest->file.path));
    skua_put_zigzag(out, manifest->size_bytes);
    skua_put_zigzag(out, manifest->spec->id);
    if (version >= 2) {
        skua_put_zigzag(out, manifest->holds_deletes);
        skua_put_zigzag(out, manifest->sequence_number);
        skua_put_zigzag(out, manifest->least_sequence_number);
    }
    const int64_t counts[] = {manifest->added_by,       manifest->added_files,
                              manifest->existing_files, manifest->deleted_files,
                              manifest->added_rows,     manifest->live_rows - manifest->added_rows,
                              manifest->deleted_rows};
    for (size_t index = 0; index < SKUA_COUNT_OF(counts); index++)
        skua_put_zigzag(out, counts[index]);
    put_summaries(manifest, out);
    skua_avro_put_presence(out, false);
    if (version >= 3)
        skua_avro_put_optional_count(out, manifest->first_row_id);
}
