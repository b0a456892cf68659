#include "vector/value_json.h"

#include "base/text.h"
#include "vector/nested.h"
#include "vector/pack.h"
#include "vector/value_text.h"

static bool is_bare(const skua_value *value, bool quotes_big_numbers) {
    const int64_t largest_exact_double = INT64_C(1) << 53;
    switch (value->type.id) {
    case SKUA_BOOLEAN:
    case SKUA_SMALLINT:
    case SKUA_INT: return true;
    case SKUA_BIGINT:
        return !quotes_big_numbers || (value->as.i64 >= -largest_exact_double && value->as.i64 <= largest_exact_double);
    case SKUA_DECIMAL: return !quotes_big_numbers;
    case SKUA_REAL: return __builtin_isfinite(value->as.f32);
    case SKUA_DOUBLE: return __builtin_isfinite(value->as.f64);
    default: return false;
    }
}

typedef void text_writer(skua_json_writer *writer, const char *text, size_t length);

static void write_text(skua_json_writer *writer, const skua_value *value, text_writer *write) {
    skua_physical physical = skua_type_physical(value->type);
    if (physical == SKUA_STRING && value->type.id != SKUA_BINARY) {
        write(writer, skua_string_data(&value->as.string), value->as.string.length);
    } else if (skua_physical_is_view(physical)) {
        SKUA_SCOPED(skua_buffer) text = {.budget = writer->buffer->budget};
        skua_value_format(&text, value);
        write(writer, skua_buffer_text(&text), text.size);
        writer->buffer->failed |= text.failed;
    } else {
        char text[SKUA_VALUE_TEXT_SIZE];
        write(writer, text, skua_value_format_short(value, text));
    }
}

static void write_item(skua_json_writer *writer, const skua_nested *items, size_t index, const skua_field *field,
                       bool quotes_big_numbers) {
    skua_value item = skua_nested_get(items, index, field->type);
    skua_value_write_json(writer, &item, quotes_big_numbers);
}

static void write_map_members(skua_json_writer *writer, const skua_value *map, bool quotes_big_numbers) {
    const skua_field *parts = map->type.children->items;
    skua_string key_list = skua_map_part(&map->as.string, SKUA_MAP_KEYS);
    skua_string value_list = skua_map_part(&map->as.string, SKUA_MAP_VALUES);
    skua_nested keys = skua_nested_open(&key_list), values = skua_nested_open(&value_list);
    for (size_t index = 0; index < keys.count; index++) {
        skua_value key = skua_nested_get(&keys, index, parts[SKUA_MAP_KEYS].type);
        if (key.is_null)
            skua_json_key(writer, "null");
        else
            write_text(writer, &key, skua_json_put_key);
        write_item(writer, &values, index, &parts[SKUA_MAP_VALUES], quotes_big_numbers);
    }
}

static void write_nested(skua_json_writer *writer, const skua_value *value, bool quotes_big_numbers) {
    const skua_field *fields = value->type.children->items;
    skua_nested items = skua_nested_open(&value->as.string);
    if (value->type.id == SKUA_ARRAY) {
        skua_json_begin_array(writer);
        for (size_t index = 0; index < items.count; index++)
            write_item(writer, &items, index, fields, quotes_big_numbers);
        skua_json_end_array(writer);
        return;
    }
    skua_json_begin_object(writer);
    if (value->type.id == SKUA_MAP)
        write_map_members(writer, value, quotes_big_numbers);
    else
        for (size_t index = 0; index < items.count; index++)
            write_item(skua_json_key(writer, fields[index].name), &items, index, &fields[index], quotes_big_numbers);
    skua_json_end_object(writer);
}

void skua_value_write_json(skua_json_writer *writer, const skua_value *value, bool quotes_big_numbers) {
    if (value->is_null)
        skua_json_put_null(writer);
    else if (skua_type_is_nested(value->type))
        write_nested(writer, value, quotes_big_numbers);
    else
        write_text(writer, value, is_bare(value, quotes_big_numbers) ? skua_json_put_raw : skua_json_put_string);
}

static skua_status fail_shape(skua_ctx *cx, skua_arena *arena, skua_type type, const skua_json *json) {
    int shown = (int)skua_utf8_clip(json->text, json->length, SKUA_QUOTED_INPUT_BYTES);
    return skua_fail(cx, SKUA_INVALID_TEXT, "invalid input syntax for type %s: %.*s%s", skua_type_name(arena, type),
                     shown, json->text, (size_t)shown < json->length ? "..." : "");
}

static skua_status parse_scalar(skua_ctx *cx, skua_arena *arena, skua_type type, const skua_json *json,
                                skua_value *out) {
    skua_bytes text = {(const uint8_t *)json->text, json->length};
    if (skua_json_kind_of(json) == SKUA_JSON_STRING)
        text = json->has_escapes ? skua_json_string(arena, json) : (skua_bytes){text.data + 1, text.size - 2};
    return skua_value_parse(cx, arena, type, (const char *)text.data, text.size, out);
}

static skua_status read_fields(skua_ctx *cx, skua_arena *arena, skua_type type, const skua_json *object,
                               skua_value *items) {
    const skua_fields *fields = type.children;
    for (uint32_t index = 0; index < fields->count; index++)
        items[index] = skua_value_null(fields->items[index].type);
    uint32_t member = 0;
    SKUA_JSON_EACH_KEY(key, object) {
        const char *name = skua_json_text(arena, key);
        bool is_in_place = name && member < fields->count && strcmp(fields->items[member].name, name) == 0;
        int32_t field = is_in_place ? (int32_t)member : name ? skua_field_find(fields, name) : -1;
        if (field < 0 || !items[field].is_null)
            return skua_fail(cx, SKUA_INVALID_TEXT, "member %.*s is %s",
                             (int)skua_utf8_clip(key->text, key->length, SKUA_QUOTED_INPUT_BYTES), key->text,
                             field < 0 ? "not a field of the struct" : "given twice");
        SKUA_TRY(skua_value_from_json(cx, arena, fields->items[field].type, key + 1, &items[field]));
        member++;
    }
    return SKUA_OK;
}

skua_status skua_value_from_json(skua_ctx *cx, skua_arena *arena, skua_type type, const skua_json *json,
                                 skua_value *out) {
    if (!skua_json_is_set(json)) {
        *out = skua_value_null(type);
        return SKUA_OK;
    }
    if (!skua_type_is_nested(type))
        return parse_scalar(cx, arena, type, json, out);
    if (skua_json_kind_of(json) != (type.id == SKUA_ARRAY ? SKUA_JSON_ARRAY : SKUA_JSON_OBJECT))
        return fail_shape(cx, arena, type, json);
    const skua_field *children = type.children->items;
    size_t count = (size_t)type.children->count * (type.id == SKUA_STRUCT ? 1 : skua_json_count(json));
    skua_value *items;
    SKUA_TRY(skua_arena_alloc(cx, arena, count, sizeof *items, &items));
    skua_value *next = items;
    if (type.id == SKUA_STRUCT)
        SKUA_TRY(read_fields(cx, arena, type, json, items));
    SKUA_JSON_EACH(item, json)
        SKUA_TRY(skua_value_from_json(cx, arena, children->type, item, next++));
    SKUA_JSON_EACH_KEY(key, type.id == SKUA_MAP ? json : NULL) {
        SKUA_TRY(parse_scalar(cx, arena, children[SKUA_MAP_KEYS].type, key, next++));
        SKUA_TRY(skua_value_from_json(cx, arena, children[SKUA_MAP_VALUES].type, key + 1, next++));
    }
    return skua_pack_value(cx, arena, type, items, count, out);
}
