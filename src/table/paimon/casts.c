#include "table/paimon/casts.h"

#include <math.h>

#include "base/text.h"
#include "table/paimon/spelling.h"
#include "vector/nested.h"
#include "vector/pack.h"
#include "vector/value_text.h"

/* ---- Kinds of change ---- */

/* NULL for a field of a ROW that was added since. */
static const skua_paimon_column *child_before(const skua_paimon_column *from, const skua_paimon_column *to,
                                              uint32_t position) {
    if (to->field->type.id != SKUA_STRUCT)
        return &from->children[position];
    for (uint32_t at = 0; at < from->field->type.children->count; at++)
        if (from->children[at].field->id == to->children[position].field->id)
            return &from->children[at];
    return NULL;
}

static bool is_scalar_widening(skua_paimon_type from, skua_paimon_type to) {
    bool is_as_long = to.precision >= from.precision;
    if (skua_paimon_is_integer(from))
        return skua_paimon_is_integer(to) && to.kind >= from.kind;
    if (skua_paimon_is_timestamp(from))
        return skua_paimon_is_timestamp(to) && is_as_long;
    switch (to.kind) {
    case SKUA_PAIMON_DECIMAL: return from.kind == to.kind && from.scale == to.scale && is_as_long;
    case SKUA_PAIMON_DOUBLE: return skua_paimon_is_float(from);
    case SKUA_PAIMON_TIME: return from.kind == to.kind;
    case SKUA_PAIMON_TIMESTAMP: return from.kind == SKUA_PAIMON_DATE;
    case SKUA_PAIMON_VARCHAR: return skua_paimon_is_text(from) && is_as_long;
    case SKUA_PAIMON_VARBINARY: return skua_paimon_is_binary(from) && is_as_long;
    default: return skua_paimon_type_equal(from, to);
    }
}

bool skua_paimon_is_widening(const skua_paimon_column *from, const skua_paimon_column *to) {
    if (from == to)
        return true;
    if (!from->children && !to->children)
        return is_scalar_widening(from->type, to->type);
    if (from->field->type.id != to->field->type.id)
        return false;
    for (uint32_t position = 0; position < to->field->type.children->count; position++) {
        const skua_paimon_column *before = child_before(from, to, position);
        if (before && !skua_paimon_is_widening(before, &to->children[position]))
            return false;
    }
    return true;
}

bool skua_paimon_cast_keeps_order(const skua_paimon_column *from, const skua_paimon_column *to) {
    static const int32_t digits[] = {[SKUA_PAIMON_TINYINT] = 3, 5, 10, 19};
    skua_paimon_type old = from->type, new = to->type;
    if (skua_paimon_is_widening(from, to))
        return true;
    if (skua_paimon_is_integer(old))
        return skua_paimon_is_float(new) ||
               (new.kind == SKUA_PAIMON_DECIMAL && new.precision - new.scale >= digits[old.kind]);
    return old.kind == SKUA_PAIMON_DECIMAL && new.kind == old.kind && new.scale >= old.scale &&
           new.precision - new.scale >= old.precision - old.scale;
}

/* ---- Scalars ---- */

typedef struct cast {
    skua_ctx *cx;
    skua_arena *arena;
    skua_paimon_type from;
    skua_paimon_type to;
    const skua_value *value;
    skua_value *out; /* NULL of its type at first */
} cast;

static skua_status refuse(const cast *c) {
    return skua_fail(c->cx, SKUA_NOT_SUPPORTED, "its change of type from %s to %s is not supported",
                     skua_type_name(c->arena, c->value->type), skua_type_name(c->arena, c->out->type));
}

static void give_float(const cast *c, double wide, float narrow) {
    *c->out = c->to.kind == SKUA_PAIMON_FLOAT ? (skua_value){c->out->type, .as.f32 = narrow} : skua_value_double(wide);
}

static void give_wrapped(const cast *c, skua_i128 number) {
    *c->out = skua_value_integer(c->out->type, skua_paimon_wrap((uint64_t)number, skua_paimon_number_size(c->to)));
}

static skua_status parse_decimal(const cast *c, const char *text, size_t length) {
    skua_type type = c->out->type;
    if (skua_value_parse(c->cx, c->arena, type, text, length, c->out) == SKUA_OK)
        return SKUA_OK;
    *c->out = skua_value_null(type);
    return c->cx->error.code == SKUA_OUT_OF_RANGE ? SKUA_OK : SKUA_FAILED;
}

/* Halves are rounded away from zero. */
static void give_decimal(const cast *c, skua_i128 number, int32_t scale) {
    skua_i128 factor = skua_power_of_ten(SKUA_MAX(c->to.scale - scale, scale - c->to.scale));
    skua_i128 limit = skua_power_of_ten(c->to.precision), rest = number % factor;
    if (c->to.scale < scale)
        number = number / factor + (rest >= factor / 2) - (rest <= -factor / 2);
    else if (__builtin_mul_overflow(number, factor, &number))
        return;
    if (number < limit && number > -limit)
        *c->out = skua_value_integer(c->out->type, number);
}

static skua_status cast_exact(const cast *c) {
    bool is_decimal = c->from.kind == SKUA_PAIMON_DECIMAL;
    skua_i128 number = c->from.kind == SKUA_PAIMON_BOOLEAN ? c->value->as.boolean : skua_value_as_integer(c->value);
    skua_i128 unit = skua_power_of_ten(c->from.scale);
    if (skua_paimon_is_integer(c->to)) {
        give_wrapped(c, number / unit);
    } else if (c->to.kind == SKUA_PAIMON_DECIMAL) {
        give_decimal(c, number, c->from.scale);
    } else if (c->to.kind == SKUA_PAIMON_BOOLEAN && !is_decimal) {
        *c->out = skua_value_boolean(number != 0);
    } else if (!skua_paimon_is_float(c->to)) {
        return refuse(c);
    } else if (!is_decimal) {
        give_float(c, (double)number, (float)number);
    } else {
        skua_value wide = skua_value_double((double)number / (double)unit);
        char text[SKUA_VALUE_TEXT_SIZE];
        if (c->from.precision > SKUA_DECIMAL_64_DIGITS)
            SKUA_TRY(
                skua_value_parse(c->cx, c->arena, wide.type, text, skua_value_format_short(c->value, text), &wide));
        give_float(c, wide.as.f64, (float)wide.as.f64);
    }
    return SKUA_OK;
}

/* Java stops at the ends of a long or an int, and wraps an int around into what is narrower. */
static skua_status cast_float(const cast *c) {
    skua_value wide =
        skua_value_double(c->from.kind == SKUA_PAIMON_FLOAT ? (double)c->value->as.f32 : c->value->as.f64);
    double number = wide.as.f64;
    if (c->to.kind == SKUA_PAIMON_DECIMAL) {
        char text[SKUA_VALUE_TEXT_SIZE];
        return parse_decimal(c, text, skua_value_format_short(&wide, text));
    }
    int64_t most = c->to.kind == SKUA_PAIMON_BIGINT ? INT64_MAX : INT32_MAX;
    if (skua_paimon_is_float(c->to))
        give_float(c, number, (float)number);
    else if (!skua_paimon_is_integer(c->to))
        return refuse(c);
    else if (fabs(number) < (double)most + 1)
        give_wrapped(c, (int64_t)number);
    else
        give_wrapped(c, isnan(number) ? 0 : number > 0 ? most : -most - 1);
    return SKUA_OK;
}

static skua_status give_moment(const cast *c, skua_i128 nanos) {
    int64_t day = skua_type_step_ns(skua_type_of(SKUA_DATE));
    if (c->to.kind == SKUA_PAIMON_TIME) {
        skua_i128 millis = (nanos - skua_paimon_floor(nanos, day) * day) / SKUA_NANOS_PER_MILLI;
        *c->out = skua_value_integer(c->out->type, millis * SKUA_MICROS_PER_MILLI);
        return SKUA_OK;
    }
    if (c->to.kind != SKUA_PAIMON_DATE && !skua_paimon_is_timestamp(c->to))
        return refuse(c);
    int64_t step = (int64_t)skua_power_of_ten(SKUA_PAIMON_NANO_DIGITS - c->to.precision);
    bool keeps_digits = c->from.kind == SKUA_PAIMON_TIME;
    if (skua_paimon_value_of_nanos(c->out->type, keeps_digits ? nanos : skua_paimon_floor(nanos, step) * step, c->out))
        return SKUA_OK;
    return skua_fail(c->cx, SKUA_DATETIME_OVERFLOW, "a value is out of range for type %s",
                     skua_type_name(c->arena, c->out->type));
}

/* What is too long is cut, and what is too short for a fixed length is filled up. */
static skua_status give_string(const cast *c) {
    SKUA_SCOPED(skua_buffer) spelled = skua_buffer_for(c->cx);
    skua_paimon_spell(&spelled, SKUA_AS_PAIMON_CAST, c->from, c->value);
    const char *text = skua_buffer_text(&spelled);
    SKUA_TRY(skua_buffer_check(c->cx, &spelled));
    bool is_text = skua_paimon_is_text(c->to);
    if (is_text && !skua_utf8_is_valid(text, spelled.size))
        return skua_fail(c->cx, SKUA_INVALID_ENCODING, "a value is not valid UTF-8");
    size_t size = 0, room = (size_t)c->to.precision;
    for (; size < spelled.size && room > 0; room--)
        size += is_text ? skua_utf8_character_size(text + size, spelled.size - size) : 1;
    size_t filling = c->to.kind == SKUA_PAIMON_CHAR || c->to.kind == SKUA_PAIMON_BINARY ? room : 0;
    char *kept;
    SKUA_TRY(skua_arena_alloc(c->cx, c->arena, size + filling + 1, 1, (void *)&kept));
    memset((char *)memcpy(kept, text, size) + size, is_text ? ' ' : 0, filling);
    *c->out = (skua_value){c->out->type, .as.string = skua_string_view(kept, size + filling)};
    return SKUA_OK;
}

static size_t count_digits(const char *text, size_t length) {
    size_t count = 0;
    while (count < length && text[count] >= '0' && text[count] <= '9')
        count++;
    return count;
}

/* A fraction is dropped. */
static skua_status parse_integer(const cast *c, const char *text, size_t length) {
    const char *point = memchr(text, '.', length);
    size_t whole = point ? (size_t)(point - text) : length;
    if (point && count_digits(point + 1, length - whole - 1) == length - whole - 1)
        length = whole;
    SKUA_TRY(skua_value_parse(c->cx, c->arena, c->out->type, text, length, c->out));
    if (c->to.kind == SKUA_PAIMON_TINYINT && (c->out->as.i32 < INT8_MIN || c->out->as.i32 > INT8_MAX))
        return skua_fail(c->cx, SKUA_OUT_OF_RANGE, "%d is out of range for type TINYINT", c->out->as.i32);
    return SKUA_OK;
}

/* Digits alone count the type's steps since 1970, or since midnight. */
static skua_status parse_moment(const cast *c, const char *text, size_t length) {
    bool is_count = count_digits(text, length) == length;
    skua_value parsed;
    SKUA_TRY(
        skua_value_parse(c->cx, c->arena, is_count ? skua_type_of(SKUA_BIGINT) : c->out->type, text, length, &parsed));
    int64_t step = c->to.kind == SKUA_PAIMON_DATE ? skua_type_step_ns(c->out->type)
                   : c->to.kind == SKUA_PAIMON_TIME
                       ? SKUA_NANOS_PER_MILLI
                       : (int64_t)skua_power_of_ten(SKUA_PAIMON_NANO_DIGITS - c->to.precision);
    return give_moment(c, is_count ? (skua_i128)parsed.as.i64 * step : skua_paimon_nanos_of(&parsed));
}

static skua_status cast_text(const cast *c) {
    const char *text = skua_string_data(&c->value->as.string);
    size_t length = c->value->as.string.length;
    if (skua_paimon_is_integer(c->to))
        return parse_integer(c, text, length);
    if (c->to.kind == SKUA_PAIMON_DECIMAL)
        return parse_decimal(c, text, length);
    if (c->to.kind >= SKUA_PAIMON_DATE)
        return parse_moment(c, text, length);
    return skua_value_parse(c->cx, c->arena, c->out->type, text, length, c->out);
}

static skua_status cast_scalar(const cast *c) {
    if (c->from.kind == SKUA_PAIMON_OTHER || c->to.kind == SKUA_PAIMON_OTHER)
        return refuse(c);
    if (skua_paimon_is_text(c->to) || (skua_paimon_is_binary(c->to) && c->from.kind >= SKUA_PAIMON_CHAR))
        return give_string(c);
    if (skua_paimon_is_text(c->from))
        return cast_text(c);
    if (skua_paimon_is_binary(c->from))
        return refuse(c);
    if (skua_paimon_is_float(c->from))
        return cast_float(c);
    return c->from.kind >= SKUA_PAIMON_DATE ? give_moment(c, skua_paimon_nanos_of(c->value)) : cast_exact(c);
}

/* ---- Nested values ---- */

static skua_status cast_item(skua_ctx *cx, skua_arena *arena, const skua_paimon_column *from,
                             const skua_paimon_column *to, const skua_string *items, uint32_t index, skua_values *out) {
    skua_value item = skua_value_null(to->field->type);
    if (from) {
        skua_nested nested = skua_nested_open(items);
        skua_value stored = skua_nested_get(&nested, index, from->field->type);
        SKUA_TRY(skua_paimon_cast(cx, arena, from, to, &stored, &item));
    }
    SKUA_PUSH(arena, out, item);
    return SKUA_OK;
}

static skua_status cast_nested(skua_ctx *cx, skua_arena *arena, const skua_paimon_column *from,
                               const skua_paimon_column *to, const skua_string *value, skua_value *out) {
    skua_type type = to->field->type;
    skua_values items = {0};
    for (uint32_t position = 0; type.id == SKUA_STRUCT && position < type.children->count; position++) {
        const skua_paimon_column *before = child_before(from, to, position);
        SKUA_TRY(cast_item(cx, arena, before, &to->children[position], value,
                           before ? (uint32_t)(before - from->children) : 0, &items));
    }
    skua_string lists[] = {*value, *value};
    for (size_t part = 0; type.id == SKUA_MAP && part < SKUA_COUNT_OF(lists); part++)
        lists[part] = skua_map_part(value, part);
    uint32_t count = type.id == SKUA_STRUCT ? 0 : skua_nested_open(lists).count;
    for (uint32_t index = 0; index < count; index++)
        for (uint32_t part = 0; part < (type.id == SKUA_MAP ? 2U : 1U); part++)
            SKUA_TRY(cast_item(cx, arena, &from->children[part], &to->children[part], &lists[part], index, &items));
    return skua_pack_value(cx, arena, type, items.items, items.count, out);
}

skua_status skua_paimon_cast(skua_ctx *cx, skua_arena *arena, const skua_paimon_column *from,
                             const skua_paimon_column *to, const skua_value *value, skua_value *out) {
    *out = skua_value_null(to->field->type);
    if (value->is_null)
        return SKUA_OK;
    if (to->children && from->field->type.id == to->field->type.id)
        return cast_nested(cx, arena, from, to, &value->as.string, out);
    if (!skua_type_equal(value->type, out->type) || !skua_paimon_is_widening(from, to))
        return cast_scalar(&(cast){cx, arena, from->type, to->type, value, out});
    *out = *value;
    return SKUA_OK;
}
