/* Default values, in Iceberg's JSON form of a single value. */
#include <math.h>

#include "table/iceberg/define/fields.h"
#include "table/iceberg/document.h"
#include "table/iceberg/values.h"
#include "vector/value_json.h"
#include "vector/value_text.h"

static bool is_beyond_json(const skua_value *value) {
    enum { DAY_OF_YEAR_1 = -719162, DAY_OF_YEAR_10000 = 2932897 };
    skua_type type = value->type;
    if (skua_type_is_float(type))
        return !isfinite(type.id == SKUA_REAL ? (double)value->as.f32 : value->as.f64);
    if (type.id == SKUA_TIME)
        return value->as.i64 >= SKUA_MICROS_PER_DAY;
    if (skua_type_has_nanos(type))
        return value->as.i64 == INT64_MAX || value->as.i64 <= -INT64_MAX;
    if (type.id != SKUA_DATE && type.id != SKUA_TIMESTAMP && type.id != SKUA_TIMESTAMPTZ)
        return false;
    skua_i128 steps = skua_value_as_integer(value), steps_a_day = type.id == SKUA_DATE ? 1 : SKUA_MICROS_PER_DAY;
    return steps < DAY_OF_YEAR_1 * steps_a_day || steps >= DAY_OF_YEAR_10000 * steps_a_day;
}

static void append_hex(skua_buffer *out, const skua_string *bytes) {
    skua_buffer_append_byte(out, '"');
    for (uint32_t at = 0; at < bytes->length; at++)
        skua_buffer_format(out, "%02X", (uint8_t)skua_string_data(bytes)[at]);
    skua_buffer_append_byte(out, '"');
}

skua_status skua_draft_default_json(skua_ctx *cx, skua_arena *arena, const skua_draft_field *field,
                                    const skua_value *value, const char **out) {
    *out = NULL;
    if (value->is_null)
        return SKUA_OK;
    if (skua_type_is_nested(field->type) || field->type.id == SKUA_UNKNOWN || field->unsupported)
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "a default for a column of type %s is not supported",
                         skua_draft_type_name(arena, field));
    if (is_beyond_json(value))
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "a default that other engines cannot read is not supported: %s",
                         skua_value_to_text(arena, value));
    if (field->fixed_size > 0 && value->as.string.length != field->fixed_size)
        return skua_fail(cx, SKUA_INVALID_ARGUMENT, "the default of column \"%s\" must have %u bytes, not %u",
                         field->name, field->fixed_size, value->as.string.length);
    SKUA_SCOPED(skua_buffer) text = skua_buffer_for(cx);
    skua_json_style style = {.quotes_scalars = value->type.id == SKUA_DECIMAL, .is_iso_8601 = true};
    if (value->type.id == SKUA_BINARY)
        append_hex(&text, &value->as.string);
    else
        skua_value_write_json(&(skua_json_writer){.buffer = &text}, value, style);
    if (skua_type_is_float(value->type) && !strpbrk(skua_buffer_text(&text), ".eE"))
        skua_buffer_append_text(&text, ".0"); /* Iceberg's Java library takes no integer for a float */
    SKUA_TRY(skua_buffer_check(cx, &text));
    *out = skua_arena_copy_text(arena, skua_buffer_text(&text));
    return SKUA_OK;
}

skua_status skua_draft_default_value(skua_ctx *cx, skua_arena *arena, const skua_draft_field *field, const char *json,
                                     skua_value *out) {
    const skua_json *parsed = NULL;
    if (json)
        SKUA_TRY(skua_iceberg_parse_json(cx, arena, skua_bytes_of(json), &parsed));
    skua_field typed = {field->name, field->type, .unsupported = field->unsupported};
    return skua_iceberg_value_from_json(cx, arena, &typed, parsed, out);
}
