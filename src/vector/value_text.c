#include "vector/value_text.h"

#include "base/text.h"
#include "vector/array_text.h"
#include "vector/text_syntax.h"
#include "vector/value_json.h"

#define UUID_TOP_BIT ((skua_u128)1 << 127)

static const char hex_digits[] = "0123456789abcdef";

const char *skua_type_message_name(skua_type_id id) {
    static const char *const names[SKUA_TYPE_ID_COUNT] = {
        [SKUA_UNKNOWN] = "unknown",
        [SKUA_BOOLEAN] = "boolean",
        [SKUA_SMALLINT] = "smallint",
        [SKUA_INT] = "integer",
        [SKUA_BIGINT] = "bigint",
        [SKUA_DECIMAL] = "numeric",
        [SKUA_REAL] = "real",
        [SKUA_DOUBLE] = "double precision",
        [SKUA_DATE] = "date",
        [SKUA_TIME] = "time",
        [SKUA_TIMESTAMP] = "timestamp",
        [SKUA_TIMESTAMPTZ] = "timestamp with time zone",
        [SKUA_TIMESTAMP_NS] = "timestamp_ns",
        [SKUA_TIMESTAMPTZ_NS] = "timestamptz_ns",
        [SKUA_INTERVAL] = "interval",
        [SKUA_VARCHAR] = "text",
        [SKUA_BINARY] = "bytea",
        [SKUA_UUID] = "uuid",
        [SKUA_ARRAY] = "array",
        [SKUA_STRUCT] = "struct",
        [SKUA_MAP] = "map",
    };
    return names[id];
}

static char *write_uuid(char *out, skua_i128 stored) {
    skua_u128 bits = (skua_u128)stored ^ UUID_TOP_BIT;
    for (int digit = 0; digit < 32; digit++, bits <<= 4) {
        if (digit >= 8 && digit <= 20 && digit % 4 == 0)
            *out++ = '-';
        *out++ = hex_digits[bits >> 124];
    }
    return out;
}

static char *write_value(char *out, skua_zone zone, const skua_value *value) {
    switch (value->type.id) {
    case SKUA_BOOLEAN: return stpcpy(out, value->as.boolean ? "true" : "false");
    case SKUA_SMALLINT:
    case SKUA_INT: return skua_write_decimal(out, value->as.i32, 0);
    case SKUA_BIGINT: return skua_write_decimal(out, value->as.i64, 0);
    case SKUA_DECIMAL: return skua_write_decimal(out, skua_value_as_integer(value), value->type.scale);
    case SKUA_REAL: return skua_write_float(out, value->as.f32, true);
    case SKUA_DOUBLE: return skua_write_float(out, value->as.f64, false);
    case SKUA_DATE: return skua_write_date(out, value->as.i32);
    case SKUA_TIME: return skua_write_time(out, (uint64_t)value->as.i64);
    case SKUA_TIMESTAMP:
    case SKUA_TIMESTAMPTZ:
    case SKUA_TIMESTAMP_NS:
    case SKUA_TIMESTAMPTZ_NS: return skua_write_timestamp(out, value, zone, false);
    case SKUA_INTERVAL: return skua_write_interval(out, &value->as.interval);
    case SKUA_UUID: return write_uuid(out, value->as.i128);
    default: assert(false); return out;
    }
}

size_t skua_value_format_short(const skua_value *value, char out[SKUA_VALUE_TEXT_SIZE]) {
    return skua_value_format_short_in((skua_zone){0}, value, out);
}

size_t skua_value_format_short_in(skua_zone zone, const skua_value *value, char out[SKUA_VALUE_TEXT_SIZE]) {
    char *end = write_value(out, zone, value);
    *end = '\0';
    return (size_t)(end - out);
}

size_t skua_binary_text_size(size_t size) {
    return 2 + 2 * size;
}

void skua_binary_format(const skua_string *binary, char *out) {
    const uint8_t *bytes = (const uint8_t *)skua_string_data(binary);
    *out++ = '\\';
    *out++ = 'x';
    for (size_t i = 0; i < binary->length; i++) {
        *out++ = hex_digits[bytes[i] >> 4];
        *out++ = hex_digits[bytes[i] & 15];
    }
}

const char *skua_type_in_message(skua_arena *arena, skua_type type) {
    if (type.is_json)
        return "json";
    return skua_type_is_nested(type) ? skua_type_name(arena, type) : skua_type_message_name(type.id);
}

static bool is_text(skua_type type) {
    return type.id == SKUA_VARCHAR || type.id == SKUA_UNKNOWN;
}

void skua_value_format(skua_buffer *buffer, const skua_value *value) {
    skua_value_format_in(buffer, (skua_zone){0}, value);
}

void skua_value_format_in(skua_buffer *buffer, skua_zone zone, const skua_value *value) {
    if (value->is_null) {
        skua_buffer_append_text(buffer, "NULL");
    } else if (is_text(value->type)) {
        skua_buffer_append(buffer, skua_string_data(&value->as.string), value->as.string.length);
    } else if (value->type.id == SKUA_BINARY) {
        uint8_t *room = skua_buffer_extend(buffer, skua_binary_text_size(value->as.string.length));
        if (room)
            skua_binary_format(&value->as.string, (char *)room);
    } else if (skua_type_is_nested(value->type)) {
        skua_value_write_json(&(skua_json_writer){.buffer = buffer, .is_spaced = true}, value,
                              (skua_json_style){.zone = zone});
    } else {
        char text[SKUA_VALUE_TEXT_SIZE];
        skua_buffer_append(buffer, text, skua_value_format_short_in(zone, value, text));
    }
}

const char *skua_value_to_text(skua_arena *arena, const skua_value *value) {
    if (value->is_null)
        return "NULL";
    if (is_text(value->type))
        return skua_arena_text(arena, skua_string_data(&value->as.string), value->as.string.length);
    if (skua_physical_is_view(skua_type_physical(value->type))) {
        SKUA_SCOPED(skua_buffer) buffer = {0};
        skua_value_format(&buffer, value);
        return skua_arena_text(arena, skua_buffer_text(&buffer), buffer.size);
    }
    char text[SKUA_VALUE_TEXT_SIZE];
    return skua_arena_text(arena, text, skua_value_format_short(value, text));
}

static skua_cursor trimmed(const char *text, size_t length) {
    skua_cursor cursor = {text, text + length};
    skua_cursor_skip_spaces(&cursor);
    while (!skua_cursor_done(&cursor) && skua_is_space(cursor.end[-1]))
        cursor.end--;
    return cursor;
}

bool skua_decimal_type_of_text(const char *text, size_t length, skua_type *out) {
    skua_numeral numeral;
    if (!skua_read_numeral(trimmed(text, length), &numeral))
        return false;
    int64_t scale = SKUA_MAX(numeral.scale, 0);
    int64_t whole_digits = numeral.digit_count == 0 ? 0 : SKUA_MAX(numeral.digit_count - numeral.scale, 0);
    int64_t precision = SKUA_MAX(whole_digits + scale, 1);
    if (precision > SKUA_DECIMAL_MAX_DIGITS)
        return false;
    *out = skua_decimal_type((int)precision, (int)scale);
    return true;
}

/* Any prefix that only one word has will do. */
static skua_read_outcome read_boolean(skua_cursor text, uint8_t *out) {
    static const struct {
        const char *word;
        size_t shortest;
        uint8_t value;
    } spellings[] = {{"true", 1, 1},  {"yes", 1, 1}, {"on", 2, 1},  {"1", 1, 1},
                     {"false", 1, 0}, {"no", 1, 0},  {"off", 2, 0}, {"0", 1, 0}};
    size_t length = (size_t)(text.end - text.at);
    for (size_t i = 0; i < SKUA_COUNT_OF(spellings); i++) {
        const char *word = spellings[i].word;
        size_t same = 0;
        while (same < length && word[same] && word[same] == (text.at[same] | skua_is_letter(text.at[same]) << 5))
            same++;
        if (same == length && length >= spellings[i].shortest) {
            *out = spellings[i].value;
            return SKUA_READ_OK;
        }
    }
    return SKUA_READ_BAD_SYNTAX;
}

/* -1 if the next character is not one. */
static int take_hex_digit(skua_cursor *text) {
    char c = skua_cursor_peek(text);
    int digit = skua_is_digit(c) ? c - '0' : skua_is_letter(c) && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10 : -1;
    text->at += digit >= 0;
    return digit;
}

static skua_read_outcome read_uuid(skua_cursor text, skua_i128 *out) {
    bool in_braces = skua_cursor_take(&text, '{');
    skua_u128 bits = 0;
    for (int position = 0; position < 32; position++) {
        if (position > 0 && position % 4 == 0)
            skua_cursor_take(&text, '-');
        int digit = take_hex_digit(&text);
        if (digit < 0)
            return SKUA_READ_BAD_SYNTAX;
        bits = bits << 4 | (unsigned)digit;
    }
    *out = (skua_i128)(bits ^ UUID_TOP_BIT);
    return in_braces == skua_cursor_take(&text, '}') && skua_cursor_done(&text) ? SKUA_READ_OK : SKUA_READ_BAD_SYNTAX;
}

static int take_hex_byte(skua_cursor *text) {
    int high = take_hex_digit(text), low = take_hex_digit(text);
    skua_cursor_skip_spaces(text);
    return high < 0 || low < 0 ? -1 : high << 4 | low;
}

/* A byte stands for itself, but for \\ and \ooo. */
static int take_escaped_byte(skua_cursor *text) {
    if (!skua_cursor_take(text, '\\'))
        return (uint8_t)*text->at++;
    if (skua_cursor_take(text, '\\'))
        return '\\';
    int byte = 0;
    for (int i = 0; i < 3; i++) {
        char c = skua_cursor_peek(text);
        if (c < '0' || c > (i == 0 ? '3' : '7'))
            return -1;
        byte = byte * 8 + *text->at++ - '0';
    }
    return byte;
}

/* `bytes` has room for as many as `text` has. */
static skua_read_outcome read_binary(skua_cursor text, uint8_t *bytes, skua_string *out) {
    bool is_hex = text.end - text.at >= 2 && memcmp(text.at, "\\x", 2) == 0;
    text.at += is_hex ? 2 : 0;
    size_t size = 0;
    while (!skua_cursor_done(&text)) {
        int byte = is_hex ? take_hex_byte(&text) : take_escaped_byte(&text);
        if (byte < 0)
            return SKUA_READ_BAD_SYNTAX;
        bytes[size++] = (uint8_t)byte;
    }
    *out = skua_string_view(bytes, size);
    return SKUA_READ_OK;
}

static skua_read_outcome read_value(skua_ctx *cx, skua_cursor text, skua_zone zone, skua_value *value) {
    skua_type type = value->type;
    skua_read_outcome result;
    int64_t integer = 0;
    skua_i128 wide = 0;
    double number = 0;
    switch (type.id) {
    case SKUA_BOOLEAN: return read_boolean(text, &value->as.boolean);
    case SKUA_INTERVAL: return skua_read_interval(text, &value->as.interval);
    case SKUA_UUID: return read_uuid(text, &value->as.i128);
    case SKUA_DOUBLE: return skua_read_float(text, false, &value->as.f64);
    case SKUA_REAL:
        result = skua_read_float(text, true, &number);
        value->as.f32 = (float)number;
        return result;
    case SKUA_SMALLINT: result = skua_read_integer(text, INT16_MAX, &integer); break;
    case SKUA_INT: result = skua_read_integer(text, INT32_MAX, &integer); break;
    case SKUA_BIGINT: result = skua_read_integer(text, INT64_MAX, &integer); break;
    case SKUA_DECIMAL: result = skua_read_decimal(text, type, &wide); break;
    default: result = skua_read_datetime(cx, text, zone, type.id, &integer); break;
    }
    if (result == SKUA_READ_OK)
        *value = skua_value_integer(type, type.id == SKUA_DECIMAL ? wide : integer);
    return result;
}

static skua_status fail_reading(skua_ctx *cx, skua_read_outcome result, skua_type type, const char *text,
                                size_t length) {
    int shown = (int)skua_utf8_clip(text, length, SKUA_QUOTED_INPUT_BYTES);
    const char *more = (size_t)shown < length ? "..." : "";
    const char *name = skua_type_message_name(type.id);
    bool is_temporal = type.id >= SKUA_DATE && type.id <= SKUA_INTERVAL;
    if (result == SKUA_READ_BAD_ZONE)
        return SKUA_FAILED;
    if (result == SKUA_READ_SPECIAL_TIME) {
        skua_error_set(cx, SKUA_NOT_SUPPORTED, (skua_span){0}, "special date/time values are not supported: \"%.*s%s\"",
                       shown, text, more);
        skua_error_hint(cx, "Write the date, or use now() or current_date.");
        return SKUA_FAILED;
    }
    if (result == SKUA_READ_BAD_SYNTAX)
        return skua_fail(cx, is_temporal ? SKUA_INVALID_DATETIME : SKUA_INVALID_TEXT,
                         "invalid input syntax for type %s: \"%.*s%s\"", name, shown, text, more);
    if (type.id == SKUA_DECIMAL)
        return skua_fail_decimal_overflow(cx, type);
    if (is_temporal)
        return skua_fail(cx, SKUA_DATETIME_OVERFLOW, "%s field value out of range: \"%.*s%s\"",
                         type.id == SKUA_INTERVAL ? "interval" : "date/time", shown, text, more);
    return skua_fail(cx, SKUA_OUT_OF_RANGE, "%s\"%.*s%s\" is out of range for type %s",
                     skua_type_is_integer(type) ? "value " : "", shown, text, more, name);
}

skua_status skua_fail_decimal_overflow(skua_ctx *cx, skua_type type) {
    skua_error_set(cx, SKUA_OUT_OF_RANGE, (skua_span){0}, "numeric field overflow");
    skua_error_hint(cx, "A DECIMAL(%d,%d) must round to an absolute value less than 10^%d.", type.precision, type.scale,
                    type.precision - type.scale);
    return SKUA_FAILED;
}

static skua_status parse_nested(skua_ctx *cx, skua_arena *arena, skua_zone zone, skua_type type, const char *text,
                                size_t length, skua_value *out) {
    if (type.id == SKUA_ARRAY && skua_looks_like_braced_array(text, length))
        return skua_braced_array_parse(cx, arena, zone, type, text, length, out);
    const skua_json *json;
    if (skua_json_parse(cx, arena, (skua_bytes){(const uint8_t *)text, length}, SKUA_JSON_MAX_DEPTH, &json) == SKUA_OK)
        return skua_value_from_json(cx, arena, zone, type, json, out);
    if (cx->error.code != SKUA_INVALID_TEXT)
        return SKUA_FAILED;
    skua_status status = fail_reading(cx, SKUA_READ_BAD_SYNTAX, type, text, length);
    skua_error_hint(cx, "Write it as JSON, such as %s.", type.id == SKUA_ARRAY ? "[1, 2]" : "{\"a\": 1}");
    return status;
}

static skua_status check_json(skua_ctx *cx, skua_arena *arena, const char *text, size_t length) {
    skua_arena_mark mark = skua_arena_save(arena);
    const skua_json *json;
    skua_status status =
        skua_json_parse(cx, arena, (skua_bytes){(const uint8_t *)text, length}, SKUA_JSON_MAX_DEPTH, &json);
    skua_arena_rewind(arena, mark);
    return status;
}

skua_status skua_value_parse(skua_ctx *cx, skua_arena *arena, skua_type type, const char *text, size_t length,
                             skua_value *out) {
    return skua_value_parse_in(cx, arena, (skua_zone){0}, type, text, length, out);
}

skua_status skua_value_parse_in(skua_ctx *cx, skua_arena *arena, skua_zone zone, skua_type type, const char *text,
                                size_t length, skua_value *out) {
    if (skua_type_is_nested(type))
        return parse_nested(cx, arena, zone, type, text, length, out);
    skua_value value = {.type = type};
    skua_read_outcome result = SKUA_READ_OK;
    if (type.is_json)
        SKUA_TRY(check_json(cx, arena, text, length));
    if (is_text(type)) {
        value.as.string = skua_string_view(text, length);
    } else if (type.id == SKUA_BINARY) {
        uint8_t *bytes;
        SKUA_TRY(skua_arena_alloc(cx, arena, length, 1, &bytes));
        result = read_binary((skua_cursor){text, text + length}, bytes, &value.as.string);
    } else {
        result = read_value(cx, trimmed(text, length), zone, &value);
    }
    if (result != SKUA_READ_OK)
        return fail_reading(cx, result, type, text, length);
    *out = value;
    return SKUA_OK;
}
