/* LIKE and ILIKE. A pattern is first rid of its escapes; its wildcards become two bytes that UTF-8 never uses.
 * A constant pattern without _ then goes to a kernel. ILIKE is LIKE on both sides in lower case. */
#include "kernel/like.h"
#include "expr/functions/support.h"

#define ANY_RUN ((char)0xFE)
#define ANY_CHARACTER ((char)0xFF)

typedef enum { PATTERN_OK, PATTERN_LONG_ESCAPE, PATTERN_ENDS_IN_ESCAPE } pattern_fault;

typedef struct {
    enum { EQUALITY, CHAIN, GENERAL } shape;
    skua_string pattern;
    skua_like_chain chain;
} compiled_like;

static const skua_string default_escape = {.length = 1, .prefix = "\\"};

/* `room` holds as many bytes as `pattern`; it may be NULL, to only check. */
static pattern_fault unescape(const skua_string *pattern, const skua_string *escape, char *room, size_t *size) {
    const char *at = skua_string_data(pattern), *end = at + pattern->length, *mark = skua_string_data(escape);
    if (escape->length > 0 && skua_utf8_next(mark, mark + escape->length) != mark + escape->length)
        return PATTERN_LONG_ESCAPE;
    for (*size = 0; at < end; at++) {
        char byte = *at;
        if (escape->length > 0 && (size_t)(end - at) >= escape->length && memcmp(at, mark, escape->length) == 0) {
            at += escape->length;
            if (at == end)
                return PATTERN_ENDS_IN_ESCAPE;
            byte = *at;
        } else if (byte == '%') {
            byte = ANY_RUN;
        } else if (byte == '_') {
            byte = ANY_CHARACTER;
        }
        if (room)
            room[(*size)++] = byte;
    }
    return PATTERN_OK;
}

static const skua_string *known_escape(const skua_expr *const *args, uint32_t arg_count) {
    return arg_count == 3 ? skua_known_text(args[2]) : &default_escape;
}

static bool has_valid_constant_pattern(const skua_expr *const *args, uint32_t arg_count) {
    const skua_string *pattern = skua_known_text(args[1]), *escape = known_escape(args, arg_count);
    size_t size;
    return pattern && escape && unescape(pattern, escape, NULL, &size) == PATTERN_OK;
}

static bool resolve_like(skua_ctx *cx, skua_signature *signature) {
    if (!SKUA_ACCEPTS(signature, SKUA_BOOLEAN, SKUA_VARCHAR, SKUA_VARCHAR) &&
        !SKUA_ACCEPTS(signature, SKUA_BOOLEAN, SKUA_VARCHAR, SKUA_VARCHAR, SKUA_VARCHAR))
        return false;
    signature->can_fail = !has_valid_constant_pattern(signature->args, signature->arg_count);
    return true;
}

static skua_like_chain split_chain(skua_arena *arena, const char *at, const char *end) {
    const char *run = memchr(at, ANY_RUN, (size_t)(end - at));
    skua_like_chain chain = {.prefix = skua_string_view(at, (size_t)(run - at))};
    for (at = run + 1; (run = memchr(at, ANY_RUN, (size_t)(end - at))); at = run + 1)
        if (run > at)
            SKUA_PUSH(arena, &chain.middles, (skua_bytes){(const uint8_t *)at, (size_t)(run - at)});
    chain.suffix = skua_string_view(at, (size_t)(end - at));
    return chain;
}

/* NULL unless the pattern is a valid constant. */
static compiled_like *compile(skua_arena *arena, const skua_expr *expr, bool ignores_case) {
    if (!has_valid_constant_pattern(expr->args, expr->arg_count))
        return NULL;
    const skua_string *written = skua_known_text(expr->args[1]);
    char *pattern = skua_arena_take(arena, written->length);
    size_t size = 0;
    unescape(written, known_escape(expr->args, expr->arg_count), pattern, &size);
    if (ignores_case) {
        char *lowered = skua_arena_take(arena, size * 3 / 2);
        size = skua_change_case(pattern, size, false, lowered);
        pattern = lowered;
    }
    compiled_like *like = SKUA_NEW(arena, compiled_like);
    like->pattern = skua_string_view(pattern, size);
    like->shape = memchr(pattern, ANY_CHARACTER, size) ? GENERAL : memchr(pattern, ANY_RUN, size) ? CHAIN : EQUALITY;
    if (like->shape == CHAIN)
        like->chain = split_chain(arena, pattern, pattern + size);
    return like;
}

static void *prepare_like(skua_arena *arena, const skua_expr *expr) {
    return compile(arena, expr, false);
}

static skua_bytes prefix_of_like(skua_arena *arena, const skua_expr *expr) {
    const compiled_like *like = compile(arena, expr, false);
    if (!like)
        return (skua_bytes){0};
    const char *pattern = skua_string_data(&like->pattern);
    size_t size = 0;
    while (size < like->pattern.length && pattern[size] != ANY_RUN && pattern[size] != ANY_CHARACTER)
        size++;
    return (skua_bytes){(const uint8_t *)pattern, size};
}

static skua_prefix_fit fit_of_like(skua_arena *arena, const skua_expr *expr) {
    const compiled_like *like = compile(arena, expr, false);
    if (like->shape != CHAIN)
        return like->shape == EQUALITY ? SKUA_PREFIX_ITSELF : SKUA_PREFIX_SOME;
    return like->chain.middles.count + like->chain.suffix.length == 0 ? SKUA_PREFIX_ALL : SKUA_PREFIX_SOME;
}

static void *prepare_ilike(skua_arena *arena, const skua_expr *expr) {
    return compile(arena, expr, true);
}

/* Only the latest % ever needs to take more, so the time is at worst the product of the two lengths. */
static skua_status match_general(skua_ctx *cx, const skua_string *text, const skua_string *pattern, uint8_t *matches) {
    enum { STEPS_BETWEEN_POLLS = 1 << 16 };
    const char *at = skua_string_data(text), *end = at + text->length;
    const char *wanted = skua_string_data(pattern), *wanted_end = wanted + pattern->length;
    const char *run_end = NULL, *after_run = NULL;
    *matches = false;
    for (size_t steps = 1; at < end; steps++) {
        if (wanted < wanted_end && *wanted == ANY_RUN) {
            after_run = ++wanted;
            run_end = at;
        } else if (wanted < wanted_end && (*wanted == *at || *wanted == ANY_CHARACTER)) {
            at = *wanted++ == ANY_CHARACTER ? skua_utf8_next(at, end) : at + 1;
        } else if (after_run) {
            wanted = after_run;
            at = run_end = skua_utf8_next(run_end, end);
        } else {
            return SKUA_OK;
        }
        if (SKUA_UNLIKELY(steps % STEPS_BETWEEN_POLLS == 0))
            SKUA_TRY(skua_poll(cx));
    }
    while (wanted < wanted_end && *wanted == ANY_RUN)
        wanted++;
    *matches = wanted == wanted_end;
    return SKUA_OK;
}

static skua_status match_row_pattern(skua_ctx *cx, const skua_call *call, size_t row, bool ignores_case,
                                     uint8_t *matches) {
    const skua_string *written = &SKUA_ARG(skua_string, call, 1, row);
    const skua_string *escape = call->expr->arg_count == 3 ? &SKUA_ARG(skua_string, call, 2, row) : &default_escape;
    char *room;
    size_t size = 0;
    SKUA_TRY(skua_string_room(cx, call, written->length, &room));
    pattern_fault fault = unescape(written, escape, room, &size);
    if (fault == PATTERN_ENDS_IN_ESCAPE)
        return skua_fail(cx, SKUA_INVALID_ESCAPE, "LIKE pattern must not end with escape character");
    if (fault == PATTERN_LONG_ESCAPE)
        return skua_fail(cx, SKUA_INVALID_ESCAPE, "invalid escape string: it must be empty or one character");
    skua_string pattern = skua_string_view(room, size), lowered;
    if (ignores_case)
        SKUA_TRY(skua_string_change_case(cx, call, &pattern, false, &lowered));
    return match_general(cx, &SKUA_ARG(skua_string, call, 0, row), ignores_case ? &lowered : &pattern, matches);
}

static skua_status like_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    return match_row_pattern(cx, call, row, false, result);
}

static skua_status ilike_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    return match_row_pattern(cx, call, row, true, result);
}

static skua_status compiled_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    const compiled_like *like = call->state;
    return match_general(cx, &SKUA_ARG(skua_string, call, 0, row), &like->pattern, result);
}

/* The kernel cannot poll, so it gets a batch of long texts in parts. */
static skua_status match_chain(skua_ctx *cx, const skua_like_chain *chain, const skua_string *strings, size_t count,
                               uint8_t *matches) {
    enum { BYTES_BETWEEN_POLLS = 1 << 22 };
    size_t first = 0, size = 0;
    for (size_t row = 0; row < count && chain->middles.count > 0; size += strings[row++].length) {
        if (size < BYTES_BETWEEN_POLLS)
            continue;
        SKUA_KERNELS(cx, like)->match(chain, strings + first, row - first, matches + first);
        SKUA_TRY(skua_poll(cx));
        first = row;
        size = 0;
    }
    SKUA_KERNELS(cx, like)->match(chain, strings + first, count - first, matches + first);
    return SKUA_OK;
}

static skua_status run_like(skua_ctx *cx, const skua_call *call, skua_vector *out) {
    const compiled_like *like = call->state;
    if (!like)
        return skua_call_each_row(cx, call, like_row, out);
    /* The kernel reads past a string's end, which a constant's memory may not allow. */
    if (like->shape == GENERAL || call->args[0].form == SKUA_CONSTANT || cx->query->settings.reference_mode)
        return skua_call_each_row(cx, call, compiled_row, out);
    const skua_string *strings = call->args[0].values;
    uint8_t *matches = skua_call_result(call, SKUA_BOOL, out);
    if (like->shape == CHAIN)
        return match_chain(cx, &like->chain, strings, call->count, matches);
    for (size_t row = 0; row < call->count; row++)
        matches[row] = skua_string_equal(&strings[row], &like->pattern);
    return SKUA_OK;
}

static skua_status run_ilike(skua_ctx *cx, const skua_call *call, skua_vector *out) {
    skua_string *lowered = SKUA_TAKE_ARRAY(call->scratch, skua_string, call->count);
    for (size_t row = 0; row < call->count; row++)
        SKUA_TRY(skua_string_change_case(cx, call, &SKUA_ARG(skua_string, call, 0, row), false, &lowered[row]));
    skua_vector args[3];
    memcpy(args, call->args, call->expr->arg_count * sizeof args[0]);
    args[0] = skua_vector_flat(SKUA_STRING, lowered, NULL);
    skua_call on_lowered = *call;
    on_lowered.args = args;
    return call->state ? run_like(cx, &on_lowered, out) : skua_call_each_row(cx, &on_lowered, ilike_row, out);
}

const skua_function skua_like_functions[] = {
    {"like", "text LIKE pattern [ESCAPE character]",
     "Whether the text matches: % stands for any characters, and _ for one.", .resolve = resolve_like,
     .prepare = prepare_like, .run = run_like, .required_prefix = prefix_of_like, .prefix_fit = fit_of_like},
    {"ilike", "text ILIKE pattern [ESCAPE character]", "LIKE without regard to case.", .resolve = resolve_like,
     .prepare = prepare_ilike, .run = run_ilike},
    {0},
};
