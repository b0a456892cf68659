#include "cli/console.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

/* Output waits until there is this much, so a statement that fails early prints nothing. */
enum { FLUSH_BYTES = 64 << 10 };

void skua_console_release(skua_console *console) {
    skua_buffer_release(&console->out);
    skua_session_close(console->session);
}

static skua_status lose_output(skua_console *console, int reason) {
    skua_ctx *cx = skua_session_context(console->session);
    console->output_is_lost = console->any_failed = true;
    skua_error_set(cx, SKUA_IO_ERROR, (skua_span){0}, "could not write to standard output: %s", strerror(reason));
    if (reason != EPIPE) /* a reader such as `head` has all that it wants */
        skua_report_problem(&cx->error);
    return SKUA_FAILED;
}

skua_status skua_console_flush(skua_console *console) {
    skua_progress_bar_stop(&console->bar);
    if (console->out.failed)
        return skua_fail(skua_session_context(console->session), SKUA_OUT_OF_MEMORY, "out of memory for the output");
    skua_bytes bytes = skua_buffer_bytes(&console->out);
    console->out.size = 0;
    for (size_t sent = 0; sent < bytes.size;) {
        ssize_t written = write(STDOUT_FILENO, bytes.data + sent, bytes.size - sent);
        if (written >= 0)
            sent += (size_t)written;
        else if (errno == EAGAIN)
            (void)poll(&(struct pollfd){.fd = STDOUT_FILENO, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return lose_output(console, errno);
    }
    return SKUA_OK;
}

/* Sets `*begun` once any of the result has been sent. */
static skua_status print_result(skua_console *console, const skua_format *format, const skua_result *result,
                                bool *begun) {
    skua_ctx *cx = skua_session_context(console->session);
    SKUA_SCOPED(skua_printer) printer = {
        .out = &console->out, .result = result, .settings = &cx->query->settings, .zone = cx->query->zone};
    if (format->separator && console->has_printed_result)
        skua_buffer_append_text(&console->out, format->separator);
    if (format->begin)
        format->begin(&printer);
    for (;;) {
        const skua_batch *batch = NULL;
        SKUA_TRY(skua_session_next(console->session, &batch));
        if (!batch)
            break;
        for (uint32_t row = 0; row < batch->count; row++, printer.row_count++) {
            format->row(&printer, batch, row);
            if (console->out.size >= FLUSH_BYTES || console->out.failed) {
                SKUA_TRY(skua_console_flush(console));
                *begun = console->has_printed_result = true;
            }
        }
    }
    if (format->end)
        format->end(&printer);
    console->has_printed_result = true;
    return skua_console_flush(console);
}

/* Those after the first `*told`. */
static void print_notices(skua_console *console, uint32_t *told) {
    skua_texts notices = skua_session_notices(console->session);
    if (*told == notices.count)
        return;
    skua_progress_bar_stop(&console->bar);
    while (*told < notices.count)
        skua_report_notice(notices.items[(*told)++]);
    if (console->shows_progress)
        skua_progress_bar_start(&console->bar, console->session);
}

static skua_status run_and_print(skua_console *console, const skua_source *source, bool *begun) {
    skua_request request = {
        .text = source->text, .size = source->size, .parameters = console->parameters, .allow_unused_parameters = true};
    skua_result result = {0};
    SKUA_TRY(skua_session_start(console->session, &request, &result));
    uint32_t told = 0;
    print_notices(console, &told);
    if (result.counts_rows && console->tells_row_counts) {
        skua_progress_bar_stop(&console->bar);
        (void)fprintf(stderr, "(%" PRIu64 " row%s affected)\n", result.changed_rows,
                      result.changed_rows == 1 ? "" : "s");
    }
    if (result.columns.count == 0 && !console->format->prints_every_statement)
        return SKUA_OK;
    bool is_unframed = result.is_document && console->format == &skua_table_format;
    skua_status status = print_result(console, is_unframed ? &skua_lines_format : console->format, &result, begun);
    print_notices(console, &told);
    return status;
}

static void print_failure(skua_console *console, const skua_source *source, bool begun) {
    skua_error error = skua_session_context(console->session)->error;
    skua_buffer_release(&console->out); /* what was sent ends with a whole row */
    if (begun)
        skua_buffer_append_text(&console->out, console->format->broken_ending);
    bool is_in_band = console->keep_going && console->format == &skua_json_format;
    if (is_in_band)
        skua_report_error_json(&console->out, &error, source);
    if (skua_console_flush(console) != SKUA_OK || !is_in_band)
        skua_report_error(&error, source);
}

bool skua_console_run(skua_console *console, const skua_source *source) {
    int64_t start_ns = skua_clock_monotonic_ns();
    if (console->shows_progress)
        skua_progress_bar_start(&console->bar, console->session);
    bool begun = false;
    bool succeeded = run_and_print(console, source, &begun) == SKUA_OK;
    skua_session_finish(console->session);
    skua_progress_bar_stop(&console->bar);
    console->any_failed |= !succeeded;
    if (!succeeded && !console->output_is_lost)
        print_failure(console, source, begun);
    if (console->timer)
        (void)fprintf(stderr, "Time: %.3f ms\n", (double)(skua_clock_monotonic_ns() - start_ns) / 1e6);
    return succeeded;
}
