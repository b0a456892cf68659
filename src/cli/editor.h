/* cli/editor.h: reads lines from the terminal, with editing, Tab completion and a history that lasts.
 * History is in $SKUA_HISTORY, else ~/.skua_history, which only its owner can read; an empty value keeps none. */
#pragma once

#include "cli/libedit.h"
#include "session/session.h"

typedef struct skua_editor {
    skua_libedit library;
    EditLine *line;
    History *history;
    skua_buffer history_path;
    FILE *terminal;
    skua_session *session;
    const char *prompt;
    const char *earlier_lines;
    bool is_pasting;
} skua_editor;

typedef enum { SKUA_EDIT_LINE, SKUA_EDIT_INTERRUPTED, SKUA_EDIT_END } skua_edit_outcome;

/* The editor must not move afterwards. */
SKUA_MUST skua_status skua_editor_open(skua_ctx *cx, skua_session *session, skua_editor *editor);
void skua_editor_release(skua_editor *editor);

/* `earlier_lines` are the statement's, for completion. `*line` ends with its newline, and lasts until the next call. */
skua_edit_outcome skua_editor_read(skua_editor *editor, const char *prompt, const char *earlier_lines,
                                   const char **line);
void skua_editor_remember(skua_editor *editor, const char *text, size_t size);
