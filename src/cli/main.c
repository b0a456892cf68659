/* The `skua` program. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/options.h"
#include "cli/script.h"
#include "cli/shell.h"

static bool is_standard_input(const skua_script *script) {
    return script->is_file && strcmp(script->text, "-") == 0;
}

/* Before anything runs, so that a wrong call changes nothing. */
static skua_status check_files(skua_ctx *cx, const skua_options *options) {
    SKUA_EACH(script, options->scripts) {
        if (!script->is_file || is_standard_input(script))
            continue;
        struct stat status;
        bool is_readable = stat(script->text, &status) == 0 && access(script->text, R_OK) == 0;
        if (!is_readable || S_ISDIR(status.st_mode))
            return skua_fail(cx, SKUA_UNDEFINED_FILE, "could not read \"%s\": %s", script->text,
                             strerror(is_readable ? EISDIR : errno));
    }
    return SKUA_OK;
}

static skua_status apply_settings(skua_session *session, const skua_options *options) {
    SKUA_EACH(setting, options->settings)
        SKUA_TRY(skua_session_set(session, setting->name, setting->value, true));
    return SKUA_OK;
}

static void run(skua_console *console, const skua_options *options) {
    if (options->answer) {
        skua_buffer_append_text(&console->out, options->answer);
        console->any_failed = skua_console_flush(console) != SKUA_OK;
    } else if (options->scripts.count == 0 && isatty(STDIN_FILENO)) {
        skua_shell_run(console);
    } else if (options->scripts.count == 0) {
        skua_script_run_file(console, NULL);
    } else {
        SKUA_EACH(script, options->scripts) {
            if (!script->is_file)
                skua_script_run_text(console, script->text);
            else if (skua_console_goes_on(console))
                skua_script_run_file(console, is_standard_input(script) ? NULL : script->text);
        }
    }
}

static int refuse_call(const skua_error *error) {
    skua_report_problem(error);
    (void)fputs("Run skua --help for the options.\n", stderr);
    return SKUA_EXIT_WRONG_CALL;
}

int main(int argc, char **argv) {
    (void)signal(SIGPIPE, SIG_IGN); /* a closed pipe is then a write error like any other */
    skua_ctx cx = {0};
    SKUA_SCOPED(skua_arena) arena = {0};
    skua_options options;
    if (skua_options_parse(&cx, &arena, argc, argv, &options) != SKUA_OK || check_files(&cx, &options) != SKUA_OK)
        return refuse_call(&cx.error);

    skua_instance *instance = skua_instance_new(options.warehouse);
    SKUA_SCOPED(skua_console) console = {.session = instance ? skua_session_new(instance) : NULL,
                                         .format = options.format,
                                         .parameters = options.parameters,
                                         .timer = options.timer,
                                         .keep_going = options.keep_going};
    skua_instance_release(instance);
    if (!console.session) {
        (void)fputs("skua: out of memory\n", stderr);
        return SKUA_EXIT_FAILED;
    }
    if (apply_settings(console.session, &options) != SKUA_OK)
        return refuse_call(&skua_session_context(console.session)->error);
    run(&console, &options);
    return console.any_failed ? SKUA_EXIT_FAILED : SKUA_EXIT_OK;
}
