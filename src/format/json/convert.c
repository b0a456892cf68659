#include "format/json/convert.h"

#include "base/text.h"
#include "format/json/shape.h"
#include "format/text_fast_paths.h"
#include "vector/json_walk.h"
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

static skua_status fail_misfit(skua_ctx *cx, skua_arena *scratch, const skua_json_target *target,
                               const skua_json *value) {
    int shown = (int)skua_utf8_clip(value->text, value->length, SKUA_QUOTED_INPUT_BYTES);
    return skua_fail(cx, SKUA_INVALID_TEXT, "%.*s does not fit the %stype %.300s", shown, value->text,
                     target->is_guessed ? "guessed " : "", skua_type_name(scratch, target->type));
}

/* Takes only what also fits a guessed type. */
SKUA_INLINE bool read_quickly(skua_type type, bool is_guessed, const skua_json *value, void *out) {
    if (value->kind == SKUA_JSON_NUMBER) {
        skua_text_cell cell = {value->text, value->length};
        int64_t wide = 0;
        switch (type.id) {
        case SKUA_INT:
            if (!skua_fast_integer(cell, &wide))
                return false;
            *(int32_t *)out = (int32_t)wide;
            return wide == (int32_t)wide;
        case SKUA_BIGINT: return skua_fast_integer(cell, out);
        case SKUA_DECIMAL: return type.precision <= SKUA_DECIMAL_64_DIGITS && skua_fast_decimal(cell, '.', type, out);
        case SKUA_DOUBLE: return skua_fast_double(cell, '.', is_guessed, out);
        default: return false;
        }
    }
    if (value->kind != SKUA_JSON_STRING || value->has_escapes)
        return false;
    skua_text_cell cell = {value->text + 1, value->length - 2};
    switch (type.id) {
    case SKUA_VARCHAR: *(skua_string *)out = skua_fast_string(cell); return !type.is_json;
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
    if (id == SKUA_VARCHAR && !target->type.is_json) {
        *(skua_string *)out = skua_string_view(text.data, text.size);
        return SKUA_OK;
    }
    if (target->is_guessed && !(target->read_text ? value->kind == SKUA_JSON_STRING : skua_json_fits_guess(value, id)))
        return fail_misfit(cx, scratch, target, value);
    if (target->is_of_table && skua_type_is_integer(target->type) && value->kind == SKUA_JSON_NUMBER)
        text.size = skua_text_cell_without_zero_fraction((skua_text_cell){value->text, value->length}).size;
    skua_value parsed;
    SKUA_TRY(target->read_text
                 ? target->read_text(cx, scratch, target->spelling, text, &parsed)
                 : skua_value_parse(cx, scratch, target->type, (const char *)text.data, text.size, &parsed));
    skua_physical_copy(target->physical, out, &parsed.as);
    return SKUA_OK;
}

static skua_status find_field(skua_ctx *cx, skua_arena *scratch, const void *record, const skua_json *key,
                              uint32_t likely, int32_t *out) {
    const skua_json_target *target = record;
    *out = skua_json_keys_find(&target->keys, skua_json_view(scratch, key), likely);
    if (*out < 0 && target->is_guessed && skua_json_is_set(key + 1))
        return skua_json_fail_key(cx, key, "is not among the guessed fields");
    if (*out < 0 && target->is_of_table && skua_json_is_set(key + 1))
        return skua_json_fail_key(cx, key, "is not a field of the struct");
    return SKUA_OK;
}

static skua_status convert_child(skua_ctx *cx, skua_arena *scratch, const void *parent, uint32_t child,
                                 const skua_json *value, skua_value *out) {
    const skua_json_target *target = parent;
    return skua_json_convert(cx, scratch, &target->children[child], value, &out->as);
}

static skua_status convert_nested(skua_ctx *cx, skua_arena *scratch, const skua_json_target *target,
                                  const skua_json *value, void *out) {
    if (!skua_json_has_shape_of(target->type, value))
        return fail_misfit(cx, scratch, target, value);
    skua_value packed;
    SKUA_TRY(skua_json_walk(cx, scratch, (skua_json_rules){find_field, convert_child}, target, target->type, value,
                            &packed));
    *(skua_string *)out = packed.as.string;
    return SKUA_OK;
}

skua_status skua_json_convert(skua_ctx *cx, skua_arena *scratch, const skua_json_target *target, const skua_json *value,
                              void *out) {
    if (!cx->query->settings.reference_mode && read_quickly(target->type, target->is_guessed, value, out))
        return SKUA_OK;
    return (target->children ? convert_nested : convert_scalar)(cx, scratch, target, value, out);
}
