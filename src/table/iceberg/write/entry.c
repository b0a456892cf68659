#include "table/iceberg/write/entry.h"

#include "table/iceberg/delete_entry.h"
#include "table/iceberg/partition_key.h"

const size_t skua_metric_offsets[] = {
    offsetof(skua_entry_metric, stored_bytes), offsetof(skua_entry_metric, value_count),
    offsetof(skua_entry_metric, null_count),   offsetof(skua_entry_metric, nan_count),
    offsetof(skua_entry_metric, lower),        offsetof(skua_entry_metric, upper)};

skua_entry skua_entry_make(skua_file_content content, const char *path, const char *format, int32_t spec_id) {
    return (skua_entry){.content = content,
                        .path = path,
                        .format = format,
                        .spec_id = spec_id,
                        .sort_order_id = -1,
                        .vector_offset = -1,
                        .vector_size = -1,
                        .status = SKUA_ENTRY_ADDED,
                        .snapshot_id = -1,
                        .sequence_number = -1,
                        .file_sequence_number = -1,
                        .first_row_id = -1};
}

static void keep_bytes(skua_arena *arena, skua_bytes *bytes) {
    if (bytes->data)
        bytes->data = skua_arena_copy(arena, bytes->data, bytes->size);
}

#define KEEP_LIST(arena, list) \
    ((list).capacity = (list).count, \
     (list).items = (list).count ? skua_arena_copy(arena, (list).items, (list).count * sizeof *(list).items) : NULL)

skua_entry skua_entry_copy(skua_arena *arena, const skua_entry *entry) {
    skua_entry copy = *entry;
    copy.path = skua_arena_copy_text(arena, entry->path);
    copy.format = skua_arena_copy_text(arena, entry->format);
    copy.data_path = skua_arena_copy_text(arena, entry->data_path);
    KEEP_LIST(arena, copy.partition);
    KEEP_LIST(arena, copy.metrics);
    KEEP_LIST(arena, copy.split_offsets);
    KEEP_LIST(arena, copy.equality_ids);
    keep_bytes(arena, &copy.key_metadata);
    SKUA_EACH(value, copy.partition)
        *value = skua_value_copy(arena, value);
    SKUA_EACH(metric, copy.metrics) {
        keep_bytes(arena, &metric->lower);
        keep_bytes(arena, &metric->upper);
    }
    return copy;
}

skua_values skua_entry_partition(skua_arena *arena, const skua_partition_spec *spec, const skua_value *values) {
    uint32_t count = spec->fields.count;
    skua_values copy = {SKUA_TAKE_ARRAY(arena, skua_value, count), count, count};
    for (uint32_t index = 0; index < count; index++)
        copy.items[index] = values[index].type.id == SKUA_UNKNOWN
                                ? skua_value_null(spec->fields.items[index].transform.result)
                                : skua_value_copy(arena, &values[index]);
    return copy;
}

const char *skua_entry_data_path(skua_arena *arena, const skua_entry *entry) {
    if (entry->content != SKUA_POSITION_CONTENT || entry->data_path)
        return entry->content == SKUA_POSITION_CONTENT ? entry->data_path : NULL;
    SKUA_EACH(metric, entry->metrics)
        if (metric->field_id == SKUA_DELETE_PATH_FIELD_ID && metric->lower.size > 0 &&
            metric->lower.size == metric->upper.size &&
            memcmp(metric->lower.data, metric->upper.data, metric->lower.size) == 0)
            return skua_arena_text(arena, (const char *)metric->lower.data, metric->lower.size);
    return NULL;
}

skua_bytes skua_entry_partition_key(skua_arena *arena, const skua_partition_spec *spec, const skua_entry *entry) {
    skua_avro_value *stored = SKUA_NEW_ARRAY(arena, skua_avro_value, spec->fields.count);
    for (uint32_t index = 0; index < spec->fields.count; index++)
        stored[index].kind = entry->partition.items[index].is_null ? SKUA_AVRO_NULL : SKUA_AVRO_LONG;
    return skua_partition_key(arena, spec, entry->partition.items, stored);
}

static const skua_partition_field *find_unknown(const skua_partition_spec *spec) {
    SKUA_EACH(field, spec->fields)
        if (field->transform.kind == SKUA_TRANSFORM_UNKNOWN)
            return field;
    return NULL;
}

bool skua_spec_is_writable(const skua_partition_spec *spec) {
    return !find_unknown(spec);
}

skua_status skua_check_spec_writable(skua_ctx *cx, const skua_partition_spec *spec) {
    const skua_partition_field *field = find_unknown(spec);
    return field ? skua_fail(cx, SKUA_NOT_SUPPORTED, "writing the transform of partition field \"%s\" is not supported",
                             field->name)
                 : SKUA_OK;
}
