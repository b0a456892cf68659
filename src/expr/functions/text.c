/* Functions on text. Positions and lengths count characters. A result that is part of its argument is a view of it. */
#include <utf8proc.h>

#include "expr/functions/slices.h"
#include "expr/trend.h"
#include "kernel/text.h"

enum { LONG_TEXT_BYTES = 1 << 16 };

static bool resolve_length(skua_ctx *cx, skua_signature *signature) {
    return SKUA_ACCEPTS(signature, SKUA_INT, SKUA_VARCHAR) || SKUA_ACCEPTS(signature, SKUA_INT, SKUA_BINARY);
}

static skua_status octet_length_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    *(uint32_t *)result = SKUA_ARG(skua_string, call, 0, row).length;
    return SKUA_OK;
}

static bool resolve_bit_length(skua_ctx *cx, skua_signature *signature) {
    return SKUA_ACCEPTS(signature, SKUA_BIGINT, SKUA_VARCHAR) || SKUA_ACCEPTS(signature, SKUA_BIGINT, SKUA_BINARY);
}

static skua_status bit_length_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    *(int64_t *)result = (int64_t)SKUA_ARG(skua_string, call, 0, row).length * 8;
    return SKUA_OK;
}

SKUA_ROW_FUNCTION(octet_length)

/* All rows of a batch can share one huge text, so it polls after each such. */
static skua_status run_length(skua_ctx *cx, const skua_call *call, skua_vector *out) {
    if (skua_arg_type(call, 0).id == SKUA_BINARY)
        return run_octet_length(cx, call, out);
    const skua_string *texts = call->args[0].values;
    uint32_t *lengths = skua_call_result(call, SKUA_I32, out);
    /* The kernel reads past a string's end, which a constant's memory may not allow. */
    if (call->args[0].form == SKUA_CONSTANT) {
        *lengths = (uint32_t)skua_count_characters(skua_slice_of(texts));
        return SKUA_OK;
    }
    for (uint32_t first = 0, end = 0; first < call->count; first = end) {
        for (end++; end < call->count && texts[end - 1].length <= LONG_TEXT_BYTES;)
            end++;
        SKUA_KERNELS(cx, text)->count_characters(texts + first, end - first, lengths + first);
        SKUA_TRY(skua_poll(cx));
    }
    return SKUA_OK;
}

size_t skua_change_case(const char *text, size_t size, bool to_upper, char *out) {
    size_t written = 0;
    for (size_t at = 0; at < size;) {
        uint8_t byte = (uint8_t)text[at];
        utf8proc_int32_t character = 0;
        utf8proc_ssize_t width =
            byte < 0x80 ? 0 : utf8proc_iterate((const uint8_t *)text + at, (utf8proc_ssize_t)(size - at), &character);
        if (width <= 0) {
            out[written++] = (char)((uint8_t)(byte - (to_upper ? 'a' : 'A')) < 26 ? byte ^ 0x20 : byte);
            at++;
            continue;
        }
        /* utf8proc would capitalise the sharp s, which Unicode's simple mapping leaves alone. */
        character = !to_upper ? utf8proc_tolower(character) : character == 0xDF ? 0xDF : utf8proc_toupper(character);
        written += (size_t)utf8proc_encode_char(character, (uint8_t *)out + written);
        at += (size_t)width;
    }
    return written;
}

skua_status skua_string_change_case(skua_ctx *cx, const skua_call *call, const skua_string *text, bool to_upper,
                                    skua_string *out) {
    char *room;
    SKUA_TRY(skua_string_room(cx, call, (size_t)text->length * 3 / 2, &room));
    *out = skua_string_view(room, skua_change_case(skua_string_data(text), text->length, to_upper, room));
    return SKUA_OK;
}

static bool resolve_case(skua_ctx *cx, skua_signature *signature) {
    return SKUA_ACCEPTS(signature, SKUA_VARCHAR, SKUA_VARCHAR);
}

static skua_status lower_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    return skua_string_change_case(cx, call, &SKUA_ARG(skua_string, call, 0, row), false, result);
}

static skua_status upper_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    return skua_string_change_case(cx, call, &SKUA_ARG(skua_string, call, 0, row), true, result);
}

static bool resolve_substr(skua_ctx *cx, skua_signature *signature) {
    int64_t count;
    signature->can_fail = signature->arg_count == 3 && !(skua_known_integer(signature->args[2], &count) && count >= 0);
    return SKUA_ACCEPTS_FROM(2, signature, SKUA_VARCHAR, SKUA_VARCHAR, SKUA_BIGINT, SKUA_BIGINT) ||
           SKUA_ACCEPTS_FROM(2, signature, SKUA_BINARY, SKUA_BINARY, SKUA_BIGINT, SKUA_BIGINT);
}

static bool resolve_substring(skua_ctx *cx, skua_signature *signature) {
    /* PostgreSQL reads text in this place, a quoted number too, as a regular expression. */
    if (signature->arg_count == 2 && skua_known_text(signature->args[1]))
        return false;
    if (signature->arg_count == 3 && signature->arg_types[1].id == SKUA_VARCHAR) {
        signature->unsupported = "substring(text FROM pattern FOR escape)";
        signature->hint = "Write substring(text SIMILAR pattern ESCAPE escape).";
        return false;
    }
    return resolve_substr(cx, signature);
}

/* A start before the first character uses up some of the count. */
static skua_status substring_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    skua_slice text = skua_slice_arg(call, 0, row);
    int64_t start = SKUA_ARG(int64_t, call, 1, row);
    bool is_binary = call->expr->type.id == SKUA_BINARY;
    if (start > 1)
        text.at = skua_skip_units(text, start - 1, is_binary);
    if (call->expr->arg_count == 3) {
        int64_t count = SKUA_ARG(int64_t, call, 2, row);
        if (count < 0)
            return skua_fail(cx, SKUA_SUBSTRING_ERROR, "negative substring length not allowed");
        text.end = skua_skip_units(text, start < 1 && count > 0 ? count - 1 + start : count, is_binary);
    }
    return skua_give_view(text, result);
}

static bool resolve_text_and_count(skua_ctx *cx, skua_signature *signature) {
    return SKUA_ACCEPTS(signature, SKUA_VARCHAR, SKUA_VARCHAR, SKUA_BIGINT);
}

static skua_status left_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    skua_slice text = skua_slice_arg(call, 0, row);
    int64_t count = SKUA_ARG(int64_t, call, 1, row);
    text.end = skua_skip_characters(text, count < 0 ? (int64_t)skua_count_characters(text) + count : count);
    return skua_give_view(text, result);
}

static void trend_of_left(skua_ctx *cx, skua_arena *arena, const skua_expr *expr, skua_trend *out) {
    int64_t count;
    if (skua_known_integer(expr->args[expr->arg_count - 1], &count) && count >= 0)
        *out = (skua_trend){SKUA_FREE_ARG(0), SKUA_KEEPS_PREFIX, .length = count};
}

static void trend_of_substring(skua_ctx *cx, skua_arena *arena, const skua_expr *expr, skua_trend *out) {
    int64_t start;
    if (expr->arg_count == 3 && skua_known_integer(expr->args[1], &start) && start == 1)
        trend_of_left(cx, arena, expr, out);
}

static skua_status right_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    skua_slice text = skua_slice_arg(call, 0, row);
    int64_t count = SKUA_ARG(int64_t, call, 1, row);
    text.at = skua_skip_characters(text, count < 0 ? -SKUA_MAX(count, -INT64_MAX)
                                                   : (int64_t)skua_count_characters(text) - count);
    return skua_give_view(text, result);
}

static bool resolve_trim(skua_ctx *cx, skua_signature *signature) {
    return SKUA_ACCEPTS(signature, SKUA_VARCHAR, SKUA_VARCHAR) ||
           SKUA_ACCEPTS(signature, SKUA_VARCHAR, SKUA_VARCHAR, SKUA_VARCHAR);
}

/* Searching the characters for each one of the text costs the product of their sizes. Past this, a bitmap is cheaper.
 */
enum { MOST_SEARCHED_BYTES = 1 << 18, CODE_POINT_COUNT = 0x110000 };

typedef struct {
    skua_slice characters;
    const uint64_t *code_points; /* a bit for each; may be NULL */
} character_set;

/* Negative if the bytes are not UTF-8. */
static int32_t first_code_point(skua_slice text) {
    utf8proc_int32_t code_point = -1;
    utf8proc_iterate((const uint8_t *)text.at, text.end - text.at, &code_point);
    return code_point;
}

static const uint64_t *mark_code_points(skua_arena *arena, skua_slice text) {
    uint64_t *bits = SKUA_NEW_ARRAY(arena, uint64_t, CODE_POINT_COUNT / 64);
    for (; text.at < text.end; text.at = skua_utf8_next(text.at, text.end)) {
        int32_t code_point = first_code_point(text);
        if (code_point >= 0)
            bits[code_point / 64] |= UINT64_C(1) << (code_point % 64);
    }
    return bits;
}

/* In UTF-8 one character's bytes never occur inside another's, so a search for bytes tests membership. */
SKUA_INLINE bool is_among(character_set set, skua_slice character) {
    if (skua_slice_size(set.characters) == 1)
        return *set.characters.at == *character.at;
    if (!set.code_points)
        return skua_slice_find(set.characters, character) != NULL;
    int32_t code_point = first_code_point(character);
    return code_point >= 0 && skua_bit_get(set.code_points, (size_t)code_point);
}

static skua_slice without_ends(skua_slice text, character_set unwanted, bool leading, bool trailing) {
    while (leading && text.at < text.end) {
        skua_slice first = {text.at, skua_utf8_next(text.at, text.end)};
        if (!is_among(unwanted, first))
            break;
        text.at = first.end;
    }
    while (trailing && text.at < text.end) {
        skua_slice last = {text.end - 1, text.end};
        while (last.at > text.at && skua_utf8_continues(*last.at))
            last.at--;
        if (!is_among(unwanted, last))
            break;
        text.end = last.at;
    }
    return text;
}

static skua_status trim(skua_ctx *cx, const skua_call *call, size_t row, bool leading, bool trailing, void *result) {
    enum { FEW_CHARACTERS = 64 };
    static const char space[] = " ";
    skua_slice text = skua_slice_arg(call, 0, row);
    character_set unwanted = {call->expr->arg_count == 2 ? skua_slice_arg(call, 1, row)
                                                         : (skua_slice){space, space + 1}};
    size_t size = skua_slice_size(unwanted.characters);
    if (size <= FEW_CHARACTERS || size * skua_slice_size(text) <= MOST_SEARCHED_BYTES)
        return skua_give_view(without_ends(text, unwanted, leading, trailing), result);
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    unwanted.code_points = mark_code_points(&arena, unwanted.characters);
    SKUA_TRY(skua_poll(cx));
    return skua_give_view(without_ends(text, unwanted, leading, trailing), result);
}

static skua_status trim_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    return trim(cx, call, row, true, true, result);
}

static skua_status ltrim_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    return trim(cx, call, row, true, false, result);
}

static skua_status rtrim_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    return trim(cx, call, row, false, true, result);
}

static bool resolve_strpos(skua_ctx *cx, skua_signature *signature) {
    return SKUA_ACCEPTS(signature, SKUA_INT, SKUA_VARCHAR, SKUA_VARCHAR) ||
           SKUA_ACCEPTS(signature, SKUA_INT, SKUA_BINARY, SKUA_BINARY);
}

static skua_status strpos_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    skua_slice text = skua_slice_arg(call, 0, row);
    const char *found = skua_slice_find(text, skua_slice_arg(call, 1, row));
    text.end = found ? found : text.at;
    size_t before = skua_arg_type(call, 0).id == SKUA_BINARY ? skua_slice_size(text) : skua_count_characters(text);
    *(uint32_t *)result = found ? (uint32_t)before + 1 : 0;
    return SKUA_OK;
}

static bool resolve_starts_with(skua_ctx *cx, skua_signature *signature) {
    return SKUA_ACCEPTS(signature, SKUA_BOOLEAN, SKUA_VARCHAR, SKUA_VARCHAR);
}

static skua_bytes prefix_of_starts_with(skua_arena *arena, const skua_expr *expr) {
    const skua_string *prefix = skua_known_text(expr->args[1]);
    return prefix ? (skua_bytes){(const uint8_t *)skua_string_data(prefix), prefix->length} : (skua_bytes){0};
}

static skua_prefix_fit fit_of_starts_with(skua_arena *arena, const skua_expr *expr) {
    return SKUA_PREFIX_ALL;
}

static skua_status starts_with_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    *(uint8_t *)result = skua_slice_starts_with(skua_slice_arg(call, 0, row), skua_slice_arg(call, 1, row));
    return SKUA_OK;
}

static bool resolve_replace(skua_ctx *cx, skua_signature *signature) {
    return SKUA_ACCEPTS_FROM(2, signature, SKUA_VARCHAR, SKUA_VARCHAR, SKUA_VARCHAR, SKUA_VARCHAR);
}

static skua_status replace_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    skua_slice text = skua_slice_arg(call, 0, row), old = skua_slice_arg(call, 1, row);
    skua_slice new = call->expr->arg_count == 3 ? skua_slice_arg(call, 2, row) : skua_slice_of_text("");
    size_t matches = 0;
    for (skua_slice rest = text; skua_slice_size(old) > 0 && (rest.at = skua_slice_find(rest, old));
         rest.at += skua_slice_size(old))
        matches++;
    if (matches == 0)
        return skua_give_view(text, result);
    char *room;
    SKUA_TRY(skua_string_room(
        cx, call, skua_slice_size(text) - matches * skua_slice_size(old) + matches * skua_slice_size(new), &room));
    char *end = room;
    for (; matches > 0; matches--) {
        const char *found = skua_slice_find(text, old);
        end = skua_slice_copy(skua_slice_copy(end, (skua_slice){text.at, found}), new);
        text.at = found + skua_slice_size(old);
    }
    return skua_give_view((skua_slice){room, skua_slice_copy(end, text)}, result);
}

static bool resolve_repeat(skua_ctx *cx, skua_signature *signature) {
    signature->can_fail = true;
    return resolve_text_and_count(cx, signature);
}

static skua_status repeat_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    skua_slice text = skua_slice_arg(call, 0, row);
    int64_t times = SKUA_ARG(int64_t, call, 1, row);
    size_t size = times <= 0 ? 0 : skua_slice_size(text) * (size_t)SKUA_MIN(times, SKUA_MAX_VALUE_BYTES + 1);
    char *room;
    SKUA_TRY(skua_string_room(cx, call, size, &room));
    if (size > 0)
        skua_slice_copy(room, text);
    for (size_t done = skua_slice_size(text); done < size; done *= 2)
        memcpy(room + done, room, SKUA_MIN(done, size - done));
    return skua_give_view((skua_slice){room, room + size}, result);
}

static bool resolve_concat(skua_ctx *cx, skua_signature *signature) {
    signature->result = skua_type_of(SKUA_VARCHAR);
    for (uint32_t i = 0; i < signature->arg_count; i++)
        signature->arg_types[i] = signature->result;
    return signature->arg_count > 0;
}

/* JSON, or a literal that starts as an array or an object does. */
static bool looks_like_json(const skua_expr *arg) {
    const skua_string *text = arg->type.id == SKUA_UNKNOWN ? skua_known_text(arg) : NULL;
    return arg->type.is_json || (text && text->length > 0 && skua_byte_in(*skua_string_data(text), "[{"));
}

/* PostgreSQL would merge them, so joining their texts would be a wrong answer. */
static bool joins_json(const skua_signature *signature) {
    const skua_expr *const *args = signature->args;
    return signature->arg_count == 2 && (args[0]->type.is_json || args[1]->type.is_json) && looks_like_json(args[0]) &&
           looks_like_json(args[1]);
}

static bool resolve_concat_operator(skua_ctx *cx, skua_signature *signature) {
    if (joins_json(signature)) {
        signature->unsupported = "merging JSON values with ||";
        signature->hint = "To join their texts, cast them to TEXT.";
        return false;
    }
    if (SKUA_ACCEPTS(signature, SKUA_VARCHAR, SKUA_VARCHAR, SKUA_VARCHAR) ||
        SKUA_ACCEPTS(signature, SKUA_BINARY, SKUA_BINARY, SKUA_BINARY))
        return true;
    bool has_text = false;
    for (uint32_t i = 0; i < signature->arg_count; i++) {
        if (signature->arg_types[i].id == SKUA_ARRAY)
            return false;
        has_text |= skua_type_is_text(signature->arg_types[i]);
    }
    return signature->arg_count == 2 && has_text && resolve_concat(cx, signature);
}

static skua_status concat_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    size_t size = 0;
    for (size_t arg = 0; arg < call->expr->arg_count; arg++)
        if (!skua_vector_is_null(&call->args[arg], row))
            size += SKUA_ARG(skua_string, call, arg, row).length;
    char short_room[SKUA_STRING_INLINE], *room = short_room;
    if (size > sizeof short_room)
        SKUA_TRY(skua_string_room(cx, call, size, &room));
    char *end = room;
    for (size_t arg = 0; arg < call->expr->arg_count; arg++)
        if (!skua_vector_is_null(&call->args[arg], row))
            end = skua_slice_copy(end, skua_slice_arg(call, arg, row));
    return skua_give_view((skua_slice){room, end}, result);
}

/* For a function that reads its text but may allocate nothing: all rows of a batch can share one huge text. */
#define SCANNING_FUNCTION(name) \
    static skua_status polling_##name##_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) { \
        if (SKUA_UNLIKELY(SKUA_ARG(skua_string, call, 0, row).length > LONG_TEXT_BYTES)) \
            SKUA_TRY(skua_poll(cx)); \
        return name##_row(cx, call, row, result); \
    } \
    static skua_status run_##name(skua_ctx *cx, const skua_call *call, skua_vector *out) { \
        return skua_call_each_row(cx, call, polling_##name##_row, out); \
    }

SCANNING_FUNCTION(substring)
SCANNING_FUNCTION(left)
SCANNING_FUNCTION(right)
SCANNING_FUNCTION(trim)
SCANNING_FUNCTION(ltrim)
SCANNING_FUNCTION(rtrim)
SCANNING_FUNCTION(strpos)
SCANNING_FUNCTION(starts_with)
SCANNING_FUNCTION(replace)
SKUA_ROW_FUNCTION(bit_length)
SKUA_ROW_FUNCTION(lower)
SKUA_ROW_FUNCTION(upper)
SKUA_ROW_FUNCTION(repeat)
SKUA_ROW_FUNCTION(concat)

static skua_status run_concat_skipping_nulls(skua_ctx *cx, const skua_call *call, skua_vector *out) {
    skua_call every_row = *call;
    every_row.validity = NULL;
    return run_concat(cx, &every_row, out);
}

const skua_function skua_text_functions[] = {
    {"length", "length(text)", "The number of characters (code points); of binary, of bytes.",
     .aliases = "len char_length character_length", .resolve = resolve_length, .run = run_length},
    {"octet_length", "octet_length(text)", "The number of bytes.", .aliases = "strlen", .resolve = resolve_length,
     .run = run_octet_length},
    {"bit_length", "bit_length(text)", "Eight times the number of bytes.", .resolve = resolve_bit_length,
     .run = run_bit_length},
    {"lower", "lower(text)", "In lower case. Each character maps to one other.", .aliases = "lcase",
     .resolve = resolve_case, .run = run_lower},
    {"upper", "upper(text)", "In upper case. Each character maps to one other, so `ß` stays.", .aliases = "ucase",
     .resolve = resolve_case, .run = run_upper},
    {"substring", "substring(text, start [, count]), substring(text FROM start [FOR count])",
     "The characters, or the bytes of binary, from `start`, which counts from 1.", .resolve = resolve_substring,
     .run = run_substring, .trend = trend_of_substring},
    {"substr", "substr(text, start [, count])", "The same as substring.", .resolve = resolve_substr,
     .run = run_substring, .trend = trend_of_substring},
    {"left", "left(text, count)", "The first characters; with a negative count, all but the last.",
     .resolve = resolve_text_and_count, .run = run_left, .trend = trend_of_left},
    {"right", "right(text, count)", "The last characters; with a negative count, all but the first.",
     .resolve = resolve_text_and_count, .run = run_right},
    {"trim", "trim(text [, characters]), trim([BOTH | LEADING | TRAILING] [characters] FROM text)",
     "Without spaces, or the given characters, at either end.", .aliases = "btrim", .resolve = resolve_trim,
     .run = run_trim},
    {"ltrim", "ltrim(text [, characters])", "Without spaces, or the given characters, at the start.",
     .resolve = resolve_trim, .run = run_ltrim},
    {"rtrim", "rtrim(text [, characters])", "Without spaces, or the given characters, at the end.",
     .resolve = resolve_trim, .run = run_rtrim},
    {"strpos", "strpos(text, part), position(part IN text)", "Where part first occurs, from 1; 0 if nowhere.",
     .aliases = "position instr", .resolve = resolve_strpos, .run = run_strpos},
    {"starts_with", "starts_with(text, prefix), text ^@ prefix", "Whether the text starts with the prefix.",
     .aliases = "prefix", .resolve = resolve_starts_with, .run = run_starts_with,
     .required_prefix = prefix_of_starts_with, .prefix_fit = fit_of_starts_with},
    {"replace", "replace(text, old [, new])", "With every occurrence of `old` replaced, by default with nothing.",
     .resolve = resolve_replace, .run = run_replace},
    {"repeat", "repeat(text, times)", "The text, that many times.", .resolve = resolve_repeat, .run = run_repeat},
    {"concat", "concat(value, ...)", "The values joined as text, leaving out NULLs. Booleans are `true` and `false`.",
     .sees_nulls = true, .resolve = resolve_concat, .run = run_concat_skipping_nulls},
    {"||", "a || b", "Joins text with any value, or two binary values.", .resolve = resolve_concat_operator,
     .run = run_concat},
    {"strrpos", "strrpos(text, part)", "Where part last occurs, from 1; 0 if nowhere.",
     .definition = "(s TEXT, part TEXT) AS CASE strpos(reverse(s), reverse(part)) WHEN 0 THEN 0 "
                   "ELSE length(s) - length(part) + 2 - strpos(reverse(s), reverse(part)) END"},
    {0},
};
