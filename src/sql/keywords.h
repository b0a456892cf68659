/* sql/keywords.h: which words are keywords, and where they may still be names. Few are reserved, so that columns may be
 * called value, year, date or count. */
#pragma once

#include "base/common.h"

typedef enum {
    SKUA_WORD_FREE,      /* a name anywhere */
    SKUA_WORD_NOT_ALIAS, /* it would continue the clause, so as an alias it needs AS */
    SKUA_WORD_RESERVED   /* a name only in quotes, after AS, or after a dot */
} skua_word_class;

skua_word_class skua_word_classify(const char *word, size_t length);

/* A misspelt DISTINCT parses as a column. Gives the current error a hint if `word` is one slip away from it. */
void skua_hint_at_distinct(skua_ctx *cx, const char *word);
