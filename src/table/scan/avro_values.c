#include "table/scan/avro_values.h"

#include "base/text.h"
#include "expr/exact.h"
#include "table/iceberg/values.h"
#include "table/schema.h"
#include "vector/pack.h"

static skua_status fail_shape(const skua_avro_matcher *m, const skua_field *field) {
    return skua_fail(m->cx, SKUA_TYPE_MISMATCH, "column \"%s\" is not stored as %s", field->name,
                     skua_type_name(m->arena, field->type));
}

skua_status skua_avro_find_field(const skua_avro_matcher *m, const skua_avro_type *record, const skua_field *parent,
                                 const skua_field *field, int32_t *out) {
    record = skua_avro_without_null(record);
    if (parent && record->kind != SKUA_AVRO_RECORD)
        return fail_shape(m, parent);
    *out = -1;
    if (m->split->written) {
        const skua_field *written = m->split->written->find(m->split->written, field->id);
        for (uint32_t place = 0; written && place < record->fields.count; place++)
            *out = strcmp(record->fields.items[place].name, written->name) == 0 ? (int32_t)place : *out;
        return SKUA_OK;
    }
    for (uint32_t place = 0; place < record->fields.count && field->id >= 0; place++) {
        const skua_avro_field *stored = &record->fields.items[place];
        if (stored->id < 0 && !m->rules->id_for_name)
            return skua_fail(m->cx, SKUA_NOT_SUPPORTED,
                             "a file without field ids is not supported without a name mapping");
        int32_t id = stored->id >= 0 ? stored->id
                                     : m->rules->id_for_name(m->rules->context, parent ? parent->id : -1, stored->name);
        if (id == field->id && *out >= 0)
            return skua_fail(m->cx, SKUA_DATA_CORRUPTED, "two columns have the field id %d", id);
        *out = id == field->id ? (int32_t)place : *out;
    }
    return SKUA_OK;
}

static skua_status match_fields(const skua_avro_matcher *m, const skua_avro_type *record, skua_avro_target *children,
                                skua_avro_target *out) {
    const skua_fields *fields = out->field->type.children;
    int32_t *places = SKUA_TAKE_ARRAY(m->arena, int32_t, record->fields.count);
    out->places = memset(places, 0xFF, record->fields.count * sizeof *places);
    for (uint32_t child = 0; child < fields->count; child++) {
        const skua_field *field = &fields->items[child];
        int32_t place;
        SKUA_TRY(skua_avro_find_field(m, record, out->field, field, &place));
        if (place < 0 || !skua_field_is_read(field) || places[place] >= 0) {
            children[child].constant = skua_missing_value(m->arena, m->split, field, field, (skua_positions){0});
            continue;
        }
        places[place] = (int32_t)child;
        SKUA_TRY(skua_avro_match(m, field, record->fields.items[place].type, &children[child]));
    }
    return SKUA_OK;
}

skua_status skua_avro_match(const skua_avro_matcher *m, const skua_field *field, const skua_avro_type *stored,
                            skua_avro_target *out) {
    static const skua_avro_type text = {SKUA_AVRO_STRING};
    *out = (skua_avro_target){field};
    stored = skua_avro_without_null(stored);
    if (!skua_type_is_nested(field->type) || stored->kind == SKUA_AVRO_NULL)
        return SKUA_OK;
    const skua_field *fields = field->type.children->items;
    skua_avro_target *children = SKUA_NEW_ARRAY(m->arena, skua_avro_target, field->type.children->count);
    out->children = children;
    if (field->type.id == SKUA_STRUCT && stored->kind == SKUA_AVRO_RECORD)
        return match_fields(m, stored, children, out);
    if (field->type.id == SKUA_ARRAY && stored->kind == SKUA_AVRO_ARRAY)
        return skua_avro_match(m, fields, stored->item, children);
    /* Avro's maps have text for keys, so any other is an array of pairs. */
    bool has_pairs =
        stored->kind == SKUA_AVRO_ARRAY && stored->item->kind == SKUA_AVRO_RECORD && stored->item->fields.count == 2;
    if (field->type.id != SKUA_MAP || (stored->kind != SKUA_AVRO_MAP && !has_pairs))
        return fail_shape(m, field);
    SKUA_TRY(skua_avro_match(m, &fields[0], has_pairs ? stored->item->fields.items[0].type : &text, &children[0]));
    return skua_avro_match(m, &fields[1], has_pairs ? stored->item->fields.items[1].type : stored->item, &children[1]);
}

/* A file that was imported may count time in other steps than the table does. */
static bool read_scalar(skua_type type, const skua_avro_value *stored, skua_value *out) {
    bool is_temporal = type.id >= SKUA_DATE && type.id <= SKUA_TIMESTAMPTZ_NS;
    if (stored->kind == SKUA_AVRO_LONG && stored->type->step_ns && is_temporal) {
        int64_t step_ns = skua_type_step_ns(type);
        skua_i128 nanos = (skua_i128)stored->integer * stored->type->step_ns;
        return (type.id != SKUA_DATE || stored->type->step_ns == step_ns) &&
               skua_iceberg_value_from_integer(type, nanos / step_ns - (nanos % step_ns < 0), out);
    }
    if (skua_avro_is_bytes(stored) && stored->type->is_decimal &&
        (type.id != SKUA_DECIMAL || stored->type->scale != type.scale))
        return false;
    return skua_iceberg_value_from_avro(type, stored, out);
}

static skua_status convert_scalar(skua_ctx *cx, skua_arena *scratch, skua_type type, const skua_avro_value *stored,
                                  skua_value *out) {
    const skua_string *text = &out->as.string;
    if (!read_scalar(type, stored, out) ||
        (type.id == SKUA_VARCHAR && !skua_utf8_is_valid(skua_string_data(text), text->length)) ||
        (type.id == SKUA_TIME && (out->as.i64 < 0 || out->as.i64 > SKUA_MICROS_PER_DAY)) ||
        (type.id == SKUA_DECIMAL && !skua_exact_within(skua_exact_range_of(type), skua_value_as_integer(out))))
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "a value is not of type %s", skua_type_name(scratch, type));
    if (skua_type_physical(type) != SKUA_STRING || text->length <= SKUA_STRING_INLINE)
        return SKUA_OK;
    char *kept;
    SKUA_TRY(skua_arena_alloc(cx, scratch, text->length, 1, &kept));
    out->as.string.pointer = memcpy(kept, text->pointer, text->length);
    return SKUA_OK;
}

static skua_status convert_next(skua_ctx *cx, skua_arena *scratch, const skua_avro_target *target,
                                const skua_avro_type *type, skua_avro_cursor *cursor, skua_values *items) {
    skua_avro_value stored;
    skua_value item;
    skua_avro_read(cursor, type, &stored);
    SKUA_TRY(skua_avro_convert(cx, scratch, target, &stored, &item));
    SKUA_PUSH(scratch, items, item);
    return skua_poll(cx);
}

static skua_status convert_items(skua_ctx *cx, skua_arena *scratch, const skua_avro_target *target,
                                 const skua_avro_value *stored, skua_values *items) {
    static const skua_avro_type text = {SKUA_AVRO_STRING};
    const skua_avro_type *item = stored->type->item;
    bool is_map = target->field->type.id == SKUA_MAP, has_pairs = is_map && stored->kind == SKUA_AVRO_ARRAY;
    skua_avro_cursor cursor = skua_avro_cursor_over(stored->bytes);
    for (uint64_t left = 0; skua_avro_next_item(&cursor, &left);) {
        if (is_map)
            SKUA_TRY(convert_next(cx, scratch, target->children, has_pairs ? item->fields.items[0].type : &text,
                                  &cursor, items));
        SKUA_TRY(convert_next(cx, scratch, &target->children[is_map], has_pairs ? item->fields.items[1].type : item,
                              &cursor, items));
    }
    return cursor.damaged ? skua_fail(cx, SKUA_DATA_CORRUPTED, "an array or a map is damaged") : SKUA_OK;
}

static skua_status convert_fields(skua_ctx *cx, skua_arena *scratch, const skua_avro_target *target,
                                  const skua_avro_value *stored, skua_values *items) {
    uint32_t count = target->field->type.children->count;
    *items = (skua_values){SKUA_TAKE_ARRAY(scratch, skua_value, count), count};
    for (uint32_t child = 0; child < count; child++)
        if (target->children[child].constant)
            items->items[child] = *target->children[child].constant;
    skua_avro_cursor cursor = skua_avro_cursor_over(stored->bytes);
    for (uint32_t place = 0; place < stored->type->fields.count; place++) {
        skua_avro_value field;
        int32_t child = target->places[place];
        skua_avro_read(&cursor, stored->type->fields.items[place].type, &field);
        if (child >= 0)
            SKUA_TRY(skua_avro_convert(cx, scratch, &target->children[child], &field, &items->items[child]));
    }
    return cursor.damaged ? skua_fail(cx, SKUA_DATA_CORRUPTED, "a struct is damaged") : SKUA_OK;
}

skua_status skua_avro_convert(skua_ctx *cx, skua_arena *scratch, const skua_avro_target *target,
                              const skua_avro_value *stored, skua_value *out) {
    skua_type type = target->field->type;
    *out = skua_value_null(type);
    if (stored->kind == SKUA_AVRO_NULL || target->field->is_unread || type.id == SKUA_UNKNOWN)
        return SKUA_OK;
    if (!target->children)
        return convert_scalar(cx, scratch, type, stored, out);
    if (stored->kind < SKUA_AVRO_RECORD)
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "a nested value is damaged");
    skua_values items = {0};
    SKUA_TRY((type.id == SKUA_STRUCT ? convert_fields : convert_items)(cx, scratch, target, stored, &items));
    return skua_pack_value(cx, scratch, type, items.items, items.count, out);
}
