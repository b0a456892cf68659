#include "expr/regex/matcher.h"

enum { FLAGS_ARG = 2 };

void *skua_matcher_prepare(skua_arena *arena, const skua_expr *expr) {
    skua_matcher_state *state = SKUA_NEW(arena, skua_matcher_state);
    state->cache = skua_regex_cache_new(arena);
    return state;
}

static skua_status read_flags(skua_row_writer *w, skua_slice letters, bool takes_global, skua_regex_flags *flags) {
    while (letters.at < letters.end) {
        skua_slice letter = skua_take_character(&letters);
        if (skua_byte_in(*letter.at, "be"))
            return skua_fail(w->cx, SKUA_NOT_SUPPORTED, "regular expression option \"%c\" is not supported",
                             *letter.at);
        if (!skua_regex_set_flag(flags, *letter.at))
            return skua_fail(w->cx, SKUA_INVALID_ARGUMENT, "invalid regular expression option: \"%.*s\"",
                             SKUA_SHOWN(letter));
    }
    if (flags->is_global && !takes_global)
        return skua_fail(w->cx, SKUA_INVALID_ARGUMENT, "%s() does not support the \"global\" option",
                         w->call->expr->function->name);
    return SKUA_OK;
}

skua_status skua_matcher_read_pattern(skua_row_writer *w, skua_regex_flags flags, size_t flags_arg, bool takes_global) {
    skua_matcher_state *state = w->call->state;
    SKUA_TRY(read_flags(w, skua_row_text_or(w, flags_arg, ""), takes_global, &flags));
    SKUA_TRY(skua_regex_get(w->cx, state->cache, skua_row_text(w, 1), flags, &state->regex));
    state->is_global = flags.is_global;
    const skua_expr *const *args = w->call->expr->args;
    state->is_constant =
        skua_known_value(args[1]) && (flags_arg >= skua_row_arg_count(w) || skua_known_value(args[flags_arg]));
    return SKUA_OK;
}

/* Empty unless the pattern and the flags are constants. */
static skua_regex_literal literal_of_test(skua_arena *arena, const skua_expr *const *args, uint32_t arg_count,
                                          skua_regex_flags flags) {
    static const skua_string no_letters;
    const skua_string *pattern = skua_known_text(args[1]);
    const skua_string *letters = arg_count > FLAGS_ARG ? skua_known_text(args[FLAGS_ARG]) : &no_letters;
    bool is_known = pattern && letters;
    for (size_t at = 0; is_known && at < letters->length; at++)
        is_known = skua_regex_set_flag(&flags, skua_string_data(letters)[at]) && !flags.is_global;
    return is_known ? skua_regex_describe(arena, skua_slice_of(pattern), flags) : (skua_regex_literal){0};
}

bool skua_matcher_resolve_test(skua_signature *signature, skua_regex_flags flags) {
    if (!SKUA_ACCEPTS_FROM(2, signature, SKUA_BOOLEAN, SKUA_VARCHAR, SKUA_VARCHAR, SKUA_VARCHAR))
        return false;
    signature->can_fail = !literal_of_test(signature->arena, signature->args, signature->arg_count, flags).is_all;
    return true;
}

skua_bytes skua_matcher_prefix(skua_arena *arena, const skua_expr *expr, skua_regex_flags flags) {
    skua_regex_literal literal = literal_of_test(arena, expr->args, expr->arg_count, flags);
    return (skua_bytes){(const uint8_t *)literal.text.at, literal.is_at_start ? skua_slice_size(literal.text) : 0};
}

skua_status skua_matcher_test(skua_ctx *cx, const skua_call *call, skua_regex_flags flags, skua_vector *out) {
    SKUA_SCOPED(skua_row_writer) w = skua_row_writer_open(cx, call, out);
    bool *results = w.result;
    for (; w.row < call->count; w.row++) {
        if (call->validity && !skua_bit_get(call->validity, w.row))
            continue;
        skua_matcher m;
        SKUA_TRY(skua_matcher_open(&w, flags, FLAGS_ARG, false, &m));
        SKUA_TRY(skua_row_work(&w, skua_slice_size(m.text)));
        SKUA_TRY(skua_matcher_next(&m, SKUA_WANT_TRUTH, &results[w.row]));
    }
    return SKUA_OK;
}

skua_status skua_matcher_split(skua_row_writer *w, skua_regex_flags flags) {
    skua_matcher m;
    SKUA_TRY(skua_matcher_open(w, flags, FLAGS_ARG, false, &m));
    skua_slice rest = m.text;
    for (bool found = true; found;) {
        SKUA_TRY(skua_matcher_next(&m, SKUA_WANT_EXTENT, &found));
        skua_slice match = found ? skua_regex_group(m.regex, 0) : (skua_slice){rest.end, rest.end};
        if (match.at < rest.end && match.end > rest.at) {
            skua_write_item(w, (skua_slice){rest.at, match.at});
            rest.at = match.end;
        }
    }
    skua_write_item(w, rest);
    return SKUA_OK;
}
