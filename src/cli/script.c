#include "cli/script.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "sql/lexer.h"

enum { READ_BYTES = 64 << 10 };

/* Runs the statements that `rest` holds whole, and leaves in it what follows them. */
static void run_statements(skua_console *console, skua_source *rest, bool is_all_there) {
    while (skua_console_goes_on(console)) {
        skua_statement_extent extent = skua_first_statement(rest->text, rest->size);
        if (extent.state == SKUA_TEXT_BLANK || (extent.state == SKUA_TEXT_INCOMPLETE && !is_all_there))
            return;
        skua_source statement = {.text = rest->text + extent.start,
                                 .size = extent.end - extent.start,
                                 .file = rest->file,
                                 .first_line = rest->first_line + skua_count_newlines(rest->text, extent.start)};
        skua_console_run(console, &statement);
        rest->first_line += skua_count_newlines(rest->text, extent.end);
        rest->text += extent.end;
        rest->size -= extent.end;
    }
}

void skua_script_run_text(skua_console *console, const char *text) {
    run_statements(console, &(skua_source){.text = text, .size = strlen(text)}, true);
}

/* Appends what has arrived, waiting for some. Gives its size: 0 at the end, and -1 with `errno` on failure. */
static ssize_t read_some(int descriptor, skua_buffer *pending) {
    /* Asking for more as a statement grows keeps the cost of rescanning it linear. */
    size_t wanted = SKUA_MAX(pending->size, READ_BYTES);
    uint8_t *place = skua_buffer_extend(pending, wanted);
    if (!place) {
        errno = ENOMEM;
        return -1;
    }
    ssize_t size = 0;
    while ((size = read(descriptor, place, wanted)) < 0 && (errno == EINTR || errno == EAGAIN))
        (void)poll(&(struct pollfd){.fd = descriptor, .events = POLLIN}, 1, -1);
    pending->size -= wanted - (size_t)SKUA_MAX(size, 0);
    return size;
}

static void report_read_failure(skua_console *console, const char *path) {
    skua_ctx *cx = skua_session_context(console->session);
    skua_error_set(cx, SKUA_IO_ERROR, (skua_span){0}, "could not read \"%s\": %s", path ? path : "standard input",
                   strerror(errno));
    skua_report_problem(&cx->error);
    console->any_failed = true;
}

/* Some editors start a UTF-8 file with one. */
static void skip_byte_order_mark(skua_source *source) {
    static const char mark[] = "\xEF\xBB\xBF";
    if (strncmp(source->text, mark, strlen(mark)) == 0) {
        source->text += strlen(mark);
        source->size -= strlen(mark);
    }
}

static void run_stream(skua_console *console, FILE *stream, const char *path) {
    SKUA_SCOPED(skua_buffer) pending = {0};
    skua_source rest = {.file = path, .first_line = 1};
    bool is_at_start = true;
    for (bool at_end = false; !at_end && skua_console_goes_on(console);) {
        ssize_t arrived = read_some(fileno(stream), &pending);
        if (arrived < 0) {
            report_read_failure(console, path);
            return;
        }
        at_end = arrived == 0;
        if (!at_end && !memchr(pending.block.data + pending.size - (size_t)arrived, ';', (size_t)arrived))
            continue;
        rest.text = skua_buffer_text(&pending);
        rest.size = pending.size;
        if (is_at_start)
            skip_byte_order_mark(&rest);
        is_at_start = false;
        run_statements(console, &rest, at_end);
        memmove(pending.block.data, rest.text, rest.size);
        pending.size = rest.size;
    }
}

/* Not through a store, which reads only whole objects: a script may be a pipe. */
void skua_script_run_file(skua_console *console, const char *path) {
    FILE *stream = path ? fopen(path, "re") : stdin;
    if (!stream) {
        report_read_failure(console, path);
        return;
    }
    run_stream(console, stream, path);
    if (path)
        (void)fclose(stream);
}
