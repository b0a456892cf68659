#include "cli/shell.h"

#include <signal.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/display.h"
#include "cli/editor.h"
#include "sql/lexer.h"

static const char help[] = "End a statement with a semicolon. Tab completes names, and Ctrl-R searches the history.\n"
                           "Ctrl-C cancels the query, or clears the line.\n"
                           "\n"
                           "  \\d [NAME]          list the tables, or describe one\n"
                           "  \\format [FORMAT]   show or choose: table, csv, markdown, jsonl, json\n"
                           "  \\timing [on|off]   print each statement's time\n"
                           "  \\?                 this help\n"
                           "  \\q                 quit; so does Ctrl-D\n";

typedef struct shell {
    skua_console *console;
    skua_editor editor;
    skua_buffer pending; /* the lines of a statement that has not ended */
    bool has_quit;
} shell;

static skua_session *interruptible;
static volatile sig_atomic_t was_interrupted;

static void shell_release(shell *sh) {
    skua_editor_release(&sh->editor);
    skua_buffer_release(&sh->pending);
}

static void on_interrupt(int signal_number) {
    was_interrupted = true;
    skua_session_cancel(interruptible);
}

/* Backslash commands */

static void run_sql(shell *sh, const char *sql) {
    skua_console_run(sh->console, &(skua_source){.text = sql, .size = strlen(sql)});
}

static skua_status set_timing(skua_ctx *cx, skua_console *console, const char *argument) {
    if (*argument && !skua_names_match(argument, "on") && !skua_names_match(argument, "off"))
        return skua_fail(cx, SKUA_INVALID_ARGUMENT, "\\timing takes on or off, not \"%s\"", argument);
    console->timer = *argument ? skua_names_match(argument, "on") : !console->timer;
    (void)fprintf(stderr, "Timing is %s.\n", console->timer ? "on" : "off");
    return SKUA_OK;
}

static skua_status run_command(skua_ctx *cx, skua_arena *arena, shell *sh, const char *command) {
    size_t name_size = strcspn(command, " \t");
    const char *name = skua_arena_text(arena, command, name_size);
    const char *argument = command + name_size + strspn(command + name_size, " \t");
    if (strcmp(name, "\\q") == 0 || strcmp(name, "\\quit") == 0) {
        sh->has_quit = true;
    } else if (strcmp(name, "\\?") == 0 || strcmp(name, "\\h") == 0) {
        (void)fputs(help, stderr);
    } else if (strcmp(name, "\\d") == 0) {
        run_sql(sh, *argument ? skua_arena_format(arena, "DESCRIBE %s", argument) : "SHOW TABLES");
    } else if (strcmp(name, "\\timing") == 0) {
        return set_timing(cx, sh->console, argument);
    } else if (strcmp(name, "\\format") == 0) {
        if (*argument)
            SKUA_TRY(skua_format_find(cx, argument, &sh->console->format));
        (void)fprintf(stderr, "The format is %s.\n", sh->console->format->name);
    } else {
        skua_error_set(cx, SKUA_SYNTAX_ERROR, (skua_span){0}, "unknown command %s", name);
        skua_error_hint(cx, "Type \\? for the commands.");
        return SKUA_FAILED;
    }
    return SKUA_OK;
}

static bool is_inside_quotes(shell *sh) {
    const char *text = skua_buffer_text(&sh->pending);
    skua_token token = skua_token_at(text, sh->pending.size, 0);
    while (token.kind != SKUA_TOKEN_END && token.kind != SKUA_TOKEN_UNTERMINATED)
        token = skua_token_at(text, sh->pending.size, token.start + token.length);
    return token.kind == SKUA_TOKEN_UNTERMINATED;
}

/* The command that the line holds, or NULL if it is SQL. */
static const char *command_in(skua_arena *arena, shell *sh, const char *line) {
    line += strspn(line, " \t");
    size_t size = strlen(line);
    while (size > 0 && strchr("; \t\r\n", line[size - 1]))
        size--;
    const char *trimmed = skua_arena_text(arena, line, size);
    if (trimmed[0] == '\\')
        return is_inside_quotes(sh) ? NULL : trimmed;
    if (sh->pending.size > 0)
        return NULL;
    if (skua_names_match(trimmed, "quit") || skua_names_match(trimmed, "exit"))
        return "\\q";
    return skua_names_match(trimmed, "help") ? "\\?" : NULL;
}

/* Statements */

/* Runs the statements that have ended, and keeps the start of one that has not. */
static void run_pending(shell *sh) {
    const char *text = skua_buffer_text(&sh->pending);
    size_t size = sh->pending.size;
    skua_statement_extent extent = skua_first_statement(text, size);
    was_interrupted = false;
    while (extent.state == SKUA_TEXT_COMPLETE && !was_interrupted && !sh->console->output_is_lost) {
        skua_source statement = {.text = text + extent.start, .size = extent.end - extent.start};
        skua_editor_remember(&sh->editor, statement.text, statement.size);
        skua_console_run(sh->console, &statement);
        text += extent.end;
        size -= extent.end;
        extent = skua_first_statement(text, size);
    }
    bool keeps_rest = extent.state == SKUA_TEXT_INCOMPLETE && !was_interrupted;
    sh->pending.size = keeps_rest ? size - extent.start : 0;
    if (keeps_rest)
        memmove(sh->pending.block.data, text + extent.start, sh->pending.size);
}

static void take_line(shell *sh, const char *line) {
    SKUA_SCOPED(skua_arena) arena = {0};
    skua_ctx cx = {0};
    const char *command = command_in(&arena, sh, line);
    if (command) {
        skua_editor_remember(&sh->editor, line, strlen(line));
        if (run_command(&cx, &arena, sh, command) != SKUA_OK)
            skua_report_problem(&cx.error);
        return;
    }
    skua_buffer_append_text(&sh->pending, line);
    if (sh->pending.failed) {
        (void)fputs("skua: out of memory for the statement\n", stderr);
        skua_buffer_release(&sh->pending);
    }
    run_pending(sh);
}

/* Its lines go to the history, so that a slip of the finger loses no work. */
static void abandon_pending(shell *sh) {
    skua_editor_remember(&sh->editor, skua_buffer_text(&sh->pending), sh->pending.size);
    sh->pending.size = 0;
}

static void converse(shell *sh) {
    while (!sh->has_quit && !sh->console->output_is_lost) {
        const char *line = NULL;
        const char *prompt = sh->pending.size ? "  ... " : "skua> ";
        switch (skua_editor_read(&sh->editor, prompt, skua_buffer_text(&sh->pending), &line)) {
        case SKUA_EDIT_LINE: take_line(sh, line); break;
        case SKUA_EDIT_INTERRUPTED: abandon_pending(sh); break;
        case SKUA_EDIT_END: sh->has_quit = true; break;
        }
    }
    abandon_pending(sh);
}

void skua_shell_run(skua_console *console) {
    SKUA_SCOPED(shell) sh = {.console = console};
    skua_ctx cx = {0};
    if (skua_editor_open(&cx, console->session, &sh.editor) != SKUA_OK) {
        skua_report_problem(&cx.error);
        console->any_failed = true;
        return;
    }
    console->shows_progress = skua_terminal_takes_escapes(STDERR_FILENO);
    console->tells_row_counts = true;
    interruptible = console->session;
    struct sigaction usual;
    /* Without SA_RESTART, so that Ctrl-C also ends the wait for a key. */
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt}, &usual);
    (void)fputs("Skua " SKUA_VERSION ". Type \\? for help.\n", stderr);
    converse(&sh);
    sigaction(SIGINT, &usual, NULL);
    console->any_failed = console->output_is_lost;
}
