/* cli/completion.h: the names that could finish the word before the cursor.
 * It finds them by running SHOW, DESCRIBE and the system tables on the session, which must have no open statement. */
#pragma once

#include "session/session.h"

typedef struct skua_completions {
    size_t word_start;     /* each candidate replaces the text from here to the cursor */
    skua_texts candidates; /* sorted, without repeats, and quoted where they must be */
} skua_completions;

/* `text` is the whole statement so far; the tables that it names after the cursor count too. */
skua_completions skua_complete(skua_arena *arena, skua_session *session, const char *text, size_t size, size_t cursor);
