#include "table/iceberg/delete_entry.h"

#include <inttypes.h>
#include <strings.h>

#include "table/iceberg/avro_fields.h"

enum { CONTENT_POSITIONS = 1, CONTENT_EQUALITY = 2, MOST_KEY_COLUMNS = 4096 };

/* A map of bounds is an array of (column id, bytes) records. */
static skua_bytes find_path_bound(skua_arena *arena, const skua_avro_value *map) {
    const skua_avro_type *pair = map->kind == SKUA_AVRO_ARRAY ? map->type->item : NULL;
    if (!pair || pair->kind != SKUA_AVRO_RECORD || pair->fields.count != 2 ||
        pair->fields.items[0].type->kind != SKUA_AVRO_LONG)
        return (skua_bytes){0};
    skua_avro_cursor cursor = skua_avro_cursor_over(map->bytes);
    for (uint64_t left = 0; skua_avro_next_item(&cursor, &left);) {
        int64_t id = skua_avro_long(&cursor);
        skua_avro_value bound;
        skua_avro_read(&cursor, pair->fields.items[1].type, &bound);
        const char *text = id == SKUA_DELETE_PATH_FIELD_ID && !cursor.damaged ? skua_path_field(arena, &bound) : NULL;
        if (text)
            return (skua_bytes){(const uint8_t *)text, bound.bytes.size};
    }
    return (skua_bytes){0};
}

static void decode_paths(skua_arena *arena, const skua_delete_fields *fields, skua_delete_entry *entry) {
    entry->data_path = skua_path_field(arena, fields->data_path);
    if (entry->data_path)
        return;
    skua_bytes least = find_path_bound(arena, fields->lower_bounds);
    skua_bytes greatest = find_path_bound(arena, fields->upper_bounds);
    int order = least.data && greatest.data ? strcmp((const char *)least.data, (const char *)greatest.data) : 1;
    if (order == 0)
        entry->data_path = (const char *)least.data;
    if (order < 0) {
        entry->least_path = least;
        entry->greatest_path = greatest;
    }
}

static void insert_id(skua_arena *arena, skua_delete_entry *entry, int32_t id) {
    SKUA_EACH(known, entry->key_ids)
        if (*known == id)
            return;
    SKUA_PUSH(arena, &entry->key_ids, id);
    int32_t *ids = entry->key_ids.items;
    for (uint32_t at = entry->key_ids.count - 1; at > 0 && ids[at - 1] > id; at--) {
        ids[at] = ids[at - 1];
        ids[at - 1] = id;
    }
}

static bool decode_key_ids(skua_arena *arena, const skua_avro_value *stored, skua_delete_entry *entry) {
    if (stored->kind != SKUA_AVRO_ARRAY)
        return false;
    skua_avro_cursor cursor = skua_avro_cursor_over(stored->bytes);
    for (uint64_t left = 0; skua_avro_next_item(&cursor, &left);) {
        skua_avro_value id;
        skua_avro_read(&cursor, stored->type->item, &id);
        if (skua_count_field(&id) < 0 || id.integer > INT32_MAX || entry->key_ids.count == MOST_KEY_COLUMNS)
            return false;
        insert_id(arena, entry, (int32_t)id.integer);
    }
    return !cursor.damaged && entry->key_ids.count > 0;
}

static bool is_puffin(const skua_avro_value *format) {
    static const char name[] = "puffin";
    return skua_avro_is_bytes(format) && format->bytes.size == strlen(name) &&
           strncasecmp((const char *)format->bytes.data, name, strlen(name)) == 0;
}

skua_status skua_delete_entry_decode(skua_ctx *cx, skua_arena *arena, const char *path,
                                     const skua_delete_fields *fields, const skua_delete_entry **out) {
    skua_delete_entry *entry = SKUA_NEW(arena, skua_delete_entry);
    *out = entry;
    if (fields->content == CONTENT_EQUALITY) {
        entry->kind = SKUA_EQUALITY_DELETES;
        return decode_key_ids(arena, fields->equality_ids, entry)
                   ? SKUA_OK
                   : skua_fail(cx, SKUA_DATA_CORRUPTED, "equality delete file \"%s\" has no valid key columns", path);
    }
    if (fields->content != CONTENT_POSITIONS)
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "Iceberg files of content type %" PRId64 " are not supported: \"%s\"",
                         fields->content, path);
    decode_paths(arena, fields, entry);
    entry->kind = is_puffin(fields->format) ? SKUA_DELETION_VECTOR : SKUA_POSITION_DELETES;
    if (entry->kind == SKUA_POSITION_DELETES)
        return SKUA_OK;
    if (!entry->data_path || skua_count_field(fields->content_offset) < 0 ||
        skua_count_field(fields->content_size) <= 0)
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "a deletion vector in \"%s\" has no data file, offset or size", path);
    entry->vector_offset = (uint64_t)fields->content_offset->integer;
    entry->vector_size = (uint64_t)fields->content_size->integer;
    return SKUA_OK;
}
