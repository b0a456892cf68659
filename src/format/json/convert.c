#include "format/json/convert.h"

#include "base/text.h"
#include "format/json/shape.h"
#include "format/text_fast_paths.h"
#include "vector/pack.h"
#include "vector/value_text.h"

skua_json_target skua_json_target_for(skua_arena *arena, skua_type type, bool is_guessed) {
    skua_json_target target = {type, skua_type_physical(type), is_guessed};
    if (!type.children)
        return target;
    skua_json_target *children = SKUA_NEW_ARRAY(arena, skua_json_target, type.children->count);
    for (uint32_t child = 0; child < type.children->count; child++) {
        const skua_field *field = &type.children->items[child];
        children[child] = skua_json_target_for(arena, field->type, is_guessed);
        skua_json_keys_add(arena, &target.keys, (skua_bytes){(const uint8_t *)field->name, strlen(field->name)});
    }
    target.children = children;
    return target;
}

static int shown_size(const skua_json *value) {
    return (int)skua_utf8_clip(value->text, value->length, SKUA_QUOTED_INPUT_BYTES);
}

void skua_json_set_key_error(skua_ctx *cx, const skua_json *key, const char *problem) {
    skua_error_set(cx, SKUA_INVALID_TEXT, (skua_span){0}, "the key %.*s %s", shown_size(key), key->text, problem);
}

static skua_status fail_key(skua_ctx *cx, const skua_json *key, const char *problem) {
    skua_json_set_key_error(cx, key, problem);
    return SKUA_FAILED;
}

static skua_status fail_misfit(skua_ctx *cx, skua_arena *scratch, const skua_json_target *target,
                               const skua_json *value) {
    return skua_fail(cx, SKUA_INVALID_TEXT, "%.*s does not fit the %stype %.300s", shown_size(value), value->text,
                     target->is_guessed ? "guessed " : "", skua_type_name(scratch, target->type));
}

/* Takes only what also fits a guessed type. */
SKUA_INLINE bool read_quickly(skua_type type, bool is_guessed, const skua_json *value, void *out) {
    if (value->kind == SKUA_JSON_NUMBER) {
        skua_text_cell cell = {value->text, value->length};
        return type.id == SKUA_BIGINT ? skua_fast_integer(cell, out)
                                      : type.id == SKUA_DOUBLE && skua_fast_double(cell, '.', is_guessed, out);
    }
    if (value->kind != SKUA_JSON_STRING || value->has_escapes)
        return false;
    skua_text_cell cell = {value->text + 1, value->length - 2};
    switch (type.id) {
    case SKUA_VARCHAR: *(skua_string *)out = skua_fast_string(cell); return true;
    case SKUA_DATE: return cell.size == SKUA_ISO_DATE_BYTES && skua_fast_date(cell.data, out);
    case SKUA_TIMESTAMP:
    case SKUA_TIMESTAMPTZ: return skua_fast_timestamp(cell, type.id == SKUA_TIMESTAMPTZ, out);
    default: return false;
    }
}

static skua_status convert_scalar(skua_ctx *cx, skua_arena *scratch, const skua_json_target *target,
                                  const skua_json *value, void *out) {
    skua_type_id id = target->type.id;
    skua_bytes text = value->kind == SKUA_JSON_STRING ? skua_json_view(scratch, value)
                                                      : (skua_bytes){(const uint8_t *)value->text, value->length};
    if (id == SKUA_VARCHAR) {
        *(skua_string *)out = skua_string_view(text.data, text.size);
        return SKUA_OK;
    }
    if (target->is_guessed && !(target->read_text ? value->kind == SKUA_JSON_STRING : skua_json_fits_guess(value, id)))
        return fail_misfit(cx, scratch, target, value);
    skua_value parsed;
    SKUA_TRY(target->read_text
                 ? target->read_text(cx, scratch, target->spelling, text, &parsed)
                 : skua_value_parse(cx, scratch, target->type, (const char *)text.data, text.size, &parsed));
    skua_physical_copy(target->physical, out, &parsed.as);
    return SKUA_OK;
}

static skua_status convert_item(skua_ctx *cx, skua_arena *scratch, const skua_json_target *target,
                                const skua_json *value, skua_value *out) {
    out->is_null = !skua_json_is_set(value);
    return out->is_null ? SKUA_OK : skua_json_convert(cx, scratch, target, value, &out->as);
}

static skua_status convert_fields(skua_ctx *cx, skua_arena *scratch, const skua_json_target *target,
                                  const skua_json *object, skua_value *fields) {
    for (uint32_t field = 0; field < target->keys.names.count; field++)
        fields[field].is_null = true;
    int32_t field = -1;
    SKUA_JSON_EACH_KEY(key, object) {
        field = skua_json_keys_find(&target->keys, skua_json_view(scratch, key), (uint32_t)(field + 1));
        if (field < 0 && target->is_guessed && skua_json_is_set(key + 1))
            return fail_key(cx, key, "is not among the guessed fields");
        if (field >= 0 && !fields[field].is_null)
            return fail_key(cx, key, "is given twice");
        if (field >= 0)
            SKUA_TRY(convert_item(cx, scratch, &target->children[field], key + 1, &fields[field]));
    }
    return SKUA_OK;
}

static skua_status convert_nested(skua_ctx *cx, skua_arena *scratch, const skua_json_target *target,
                                  const skua_json *value, void *out) {
    skua_type type = target->type;
    if (value->kind != (type.id == SKUA_ARRAY ? SKUA_JSON_ARRAY : SKUA_JSON_OBJECT))
        return fail_misfit(cx, scratch, target, value);
    size_t count = (size_t)type.children->count * (type.id == SKUA_STRUCT ? 1 : skua_json_count(value));
    skua_value *items, packed;
    SKUA_TRY(skua_arena_alloc(cx, scratch, count, sizeof *items, &items));
    skua_value *next = items;
    if (type.id == SKUA_STRUCT)
        SKUA_TRY(convert_fields(cx, scratch, target, value, items));
    SKUA_JSON_EACH(item, value)
        SKUA_TRY(convert_item(cx, scratch, target->children, item, next++));
    SKUA_JSON_EACH_KEY(key, type.id == SKUA_MAP ? value : NULL) {
        SKUA_TRY(convert_item(cx, scratch, &target->children[0], key, next++));
        SKUA_TRY(convert_item(cx, scratch, &target->children[1], key + 1, next++));
    }
    SKUA_TRY(skua_pack_value(cx, scratch, type, items, count, &packed));
    *(skua_string *)out = packed.as.string;
    return SKUA_OK;
}

skua_status skua_json_convert(skua_ctx *cx, skua_arena *scratch, const skua_json_target *target, const skua_json *value,
                              void *out) {
    if (!cx->query->settings.reference_mode && read_quickly(target->type, target->is_guessed, value, out))
        return SKUA_OK;
    return (target->children ? convert_nested : convert_scalar)(cx, scratch, target, value, out);
}
