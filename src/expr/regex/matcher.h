/* expr/regex/matcher.h: what the functions on regular expressions share: reading a row's pattern and flags, and going
 * from match to match. The text is a call's first argument and the pattern its second. */
#pragma once

#include "expr/functions/row_writer.h"
#include "expr/regex/regex.h"

typedef struct skua_matcher {
    skua_row_writer *w;
    skua_regex *regex;
    bool is_global;
    skua_slice text;
    const char *from; /* NULL once past the end */
} skua_matcher;

/* The pattern that was last read. */
typedef struct skua_matcher_state {
    skua_regex_cache *cache;
    skua_regex *regex;
    bool is_global;
    bool is_constant; /* and so are the flags */
} skua_matcher_state;

/* A function's `prepare`. */
void *skua_matcher_prepare(skua_arena *arena, const skua_expr *expr);
SKUA_MUST skua_status skua_matcher_read_pattern(skua_row_writer *w, skua_regex_flags flags, size_t flags_arg,
                                                bool takes_global);

/* Adds the flags in argument `flags_arg`, if the call has it. Few functions take the flag g. */
SKUA_INLINE SKUA_MUST skua_status skua_matcher_open(skua_row_writer *w, skua_regex_flags flags, size_t flags_arg,
                                                    bool takes_global, skua_matcher *out) {
    const skua_matcher_state *state = w->call->state;
    if (SKUA_UNLIKELY(!state->is_constant))
        SKUA_TRY(skua_matcher_read_pattern(w, flags, flags_arg, takes_global));
    skua_slice text = skua_row_text(w, 0);
    *out = (skua_matcher){w, state->regex, state->is_global, text, text.at};
    return SKUA_OK;
}

/* After an empty match, the next starts at least one character further. */
SKUA_INLINE skua_status skua_matcher_next(skua_matcher *m, skua_regex_want want, bool *found) {
    enum { SEARCH_BYTES = 1024 }; /* what a search may cost, beside reading the text */
    *found = false;
    if (!m->from)
        return SKUA_OK;
    SKUA_TRY(skua_row_work(m->w, SEARCH_BYTES));
    SKUA_TRY(skua_regex_search(m->w->cx, m->regex, m->text, m->from, want, found));
    if (!*found || want == SKUA_WANT_TRUTH)
        return SKUA_OK;
    skua_slice match = skua_regex_group(m->regex, 0);
    m->from = match.at < match.end      ? match.end
              : match.end < m->text.end ? skua_utf8_next(match.end, m->text.end)
                                        : NULL;
    return SKUA_OK;
}

/* Writes what lies between the matches as items. An empty match at an end, or right after another, does not count. */
SKUA_MUST skua_status skua_matcher_split(skua_row_writer *w, skua_regex_flags flags);

/* Defines a function that tests its text: `resolve_NAME`, `prefix_of_NAME` and `run_NAME`. */
#define SKUA_REGEX_TEST(name, most_args, flags) \
    static bool resolve_##name(skua_ctx *cx, skua_signature *signature) { \
        return signature->arg_count <= (most_args) && skua_matcher_resolve_test(signature, flags); \
    } \
    static skua_bytes prefix_of_##name(skua_arena *arena, const skua_expr *expr) { \
        return skua_matcher_prefix(arena, expr, flags); \
    } \
    static skua_status run_##name(skua_ctx *cx, const skua_call *call, skua_vector *out) { \
        return skua_matcher_test(cx, call, flags, out); \
    }
#define SKUA_REGEX_TEST_FIELDS(name) \
    .resolve = resolve_##name, .prepare = skua_matcher_prepare, .run = run_##name, .required_prefix = prefix_of_##name

bool skua_matcher_resolve_test(skua_signature *signature, skua_regex_flags flags);
skua_bytes skua_matcher_prefix(skua_arena *arena, const skua_expr *expr, skua_regex_flags flags);
SKUA_MUST skua_status skua_matcher_test(skua_ctx *cx, const skua_call *call, skua_regex_flags flags, skua_vector *out);
