/* expr/regex/syntax.h: turns a pattern and its flags into PCRE2's syntax, and tells what is known of its matches.
 * Pure functions, which need no library. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "expr/functions/slices.h"

typedef enum __attribute__((packed)) {
    SKUA_REGEX_POSTGRES,
    SKUA_REGEX_PERL,      /* as Trino and DuckDB read a pattern */
    SKUA_REGEX_PERL_WHOLE /* the same, and it must match the whole text */
} skua_regex_dialect;

/* Of a whole word, so that it is passed in a register. */
typedef struct skua_regex_flags {
    skua_regex_dialect dialect;
    bool ignores_case;
    bool dot_stops_at_newline;
    bool anchors_at_newlines;
    bool is_expanded;
    bool is_quoted;
    bool is_global;
    bool unused;
} skua_regex_flags;

/* Which of the matches at one place counts. PCRE2 gives the first that it tries; PostgreSQL gives the longest or the
 * shortest, which for many patterns is that one. */
typedef enum { SKUA_FIRST_TRIED, SKUA_LONGEST, SKUA_SHORTEST } skua_regex_preference;

typedef struct skua_regex_syntax {
    skua_regex_flags flags; /* with those that the pattern sets */
    skua_regex_preference preference;
    bool has_top_branches; /* there may be a | outside all parentheses */
    skua_error_code fault_code;
    const char *fault; /* NULL if none was found; PCRE2 finds others */
} skua_regex_syntax;

SKUA_INLINE skua_regex_flags skua_regex_default_flags(skua_regex_dialect dialect) {
    return (skua_regex_flags){.dialect = dialect, .dot_stops_at_newline = dialect != SKUA_REGEX_POSTGRES};
}

SKUA_INLINE bool skua_regex_flags_equal(skua_regex_flags a, skua_regex_flags b) {
    return memcmp(&a, &b, sizeof a) == 0;
}

/* False if the dialect has no such flag. */
bool skua_regex_set_flag(skua_regex_flags *flags, char letter);

/* `for_dfa` avoids x+, for which PCRE2's DFA would keep a state for each count. */
skua_regex_syntax skua_regex_translate(skua_slice pattern, skua_regex_flags flags, bool for_dfa, skua_buffer *out);

/* The plain text with which a translated pattern starts. */
typedef struct skua_regex_literal {
    skua_slice text;
    bool is_at_start;
    bool is_at_end;
    bool is_all; /* but for those two anchors */
} skua_regex_literal;

/* `room` has the size of the pattern. */
skua_regex_literal skua_regex_literal_of(skua_slice translated, const skua_regex_syntax *syntax, char *room);
