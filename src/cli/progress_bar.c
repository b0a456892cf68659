#include "cli/progress_bar.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "cli/display.h"

#define NS_PER_SECOND INT64_C(1000000000)
#define FIRST_DRAW_NS (NS_PER_SECOND / 2)
#define REDRAW_NS (NS_PER_SECOND / 10)

enum { WIDEST_BAR = 40, LABEL_WIDTH = 18 };

/* A line that wraps could not be erased. */
static size_t bar_width(void) {
    struct winsize size = {0};
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0)
        return WIDEST_BAR;
    return size.ws_col > LABEL_WIDTH ? SKUA_MIN((size_t)size.ws_col - LABEL_WIDTH, WIDEST_BAR) : 0;
}

static void draw(double progress, int64_t elapsed_ns) {
    size_t percent = progress > 0 ? (size_t)(SKUA_MIN(progress, 0.99) * 100) : 0;
    size_t width = bar_width();
    size_t filled = width * percent / 100;
    SKUA_SCOPED(skua_buffer) line = {0};
    skua_buffer_format(&line, "\r%3zu%% ", percent);
    skua_append_repeated(&line, "█", filled);
    skua_append_repeated(&line, "░", width - filled);
    skua_buffer_format(&line, " %.1f s\033[K", (double)elapsed_ns / NS_PER_SECOND);
    (void)fputs(skua_buffer_text(&line), stderr);
}

static void *draw_until_stopped(void *argument) {
    skua_progress_bar *bar = argument;
    int64_t start_ns = skua_clock_monotonic_ns();
    int64_t next_draw_ns = start_ns + FIRST_DRAW_NS;
    bool is_drawn = false;
    SKUA_SCOPED(skua_guard) guard = skua_lock(&bar->lock);
    while (bar->is_running) {
        int64_t now_ns = skua_clock_monotonic_ns();
        if (now_ns >= next_draw_ns) {
            draw(skua_session_progress(bar->session), now_ns - start_ns);
            is_drawn = true;
            next_draw_ns = now_ns + REDRAW_NS;
        }
        struct timespec until = {next_draw_ns / NS_PER_SECOND, next_draw_ns % NS_PER_SECOND};
        (void)pthread_cond_timedwait(&bar->stopped, &bar->lock.handle, &until);
    }
    if (is_drawn)
        (void)fputs("\r\033[K", stderr);
    return NULL;
}

void skua_progress_bar_start(skua_progress_bar *bar, skua_session *session) {
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&bar->stopped, &monotonic);
    pthread_condattr_destroy(&monotonic);
    bar->session = session;
    bar->is_running = true;
    if (!skua_thread_start(&bar->thread, draw_until_stopped, bar)) {
        bar->is_running = false;
        pthread_cond_destroy(&bar->stopped);
    }
}

static void tell_to_stop(skua_progress_bar *bar) {
    SKUA_SCOPED(skua_guard) guard = skua_lock(&bar->lock);
    bar->is_running = false;
    pthread_cond_signal(&bar->stopped);
}

void skua_progress_bar_stop(skua_progress_bar *bar) {
    if (!bar->is_running)
        return;
    tell_to_stop(bar);
    skua_thread_join(&bar->thread);
    pthread_cond_destroy(&bar->stopped);
}
