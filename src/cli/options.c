#include "cli/options.h"

#include "base/text.h"

static const char help[] = "Skua runs SQL on Iceberg tables and Parquet files.\n"
                           "\n"
                           "Usage: skua [-w DIR] [-c SQL | -f FILE]... [OPTION]...\n"
                           "\n"
                           "Without -c or -f, skua is a shell on a terminal, and otherwise reads standard input.\n"
                           "\n"
                           "  -w, --warehouse DIR   the warehouse (default: $SKUA_WAREHOUSE, else ./warehouse)\n"
                           "  -c, --command SQL     run these statements\n"
                           "  -f, --file FILE       run the statements in FILE; - is standard input\n"
                           "      --format FORMAT   table (default), csv, markdown, jsonl or json\n"
                           "      --set NAME=VALUE  change a setting; SHOW ALL lists them\n"
                           "      --param VALUE     the value of the next parameter: $1, $2, ...\n"
                           "      --timer           print each statement's time on standard error\n"
                           "      --keep-going      go on after a statement fails\n"
                           "  -h, --help            print this help\n"
                           "  -V, --version         print the version\n"
                           "\n"
                           "Exit status: 0, 1 if a statement failed, 2 for a wrong call.\n";

typedef enum { WAREHOUSE, COMMAND, FILE_PATH, FORMAT, SET, PARAM, TIMER, KEEP_GOING, HELP, VERSION } option_id;

typedef struct option {
    const char *name;
    char letter;
    bool takes_value;
} option;

static const option known[] = {[WAREHOUSE] = {"--warehouse", 'w', true},
                               [COMMAND] = {"--command", 'c', true},
                               [FILE_PATH] = {"--file", 'f', true},
                               [FORMAT] = {"--format", 0, true},
                               [SET] = {"--set", 0, true},
                               [PARAM] = {"--param", 0, true},
                               [TIMER] = {"--timer"},
                               [KEEP_GOING] = {"--keep-going"},
                               [HELP] = {"--help", 'h'},
                               [VERSION] = {"--version", 'V'}};

static skua_status fail_not_an_option(skua_ctx *cx, const char *argument) {
    if (strcmp(argument, "serve") == 0 || strcmp(argument, "mcp") == 0)
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "command \"%s\" is not supported", argument);
    skua_error_set(cx, SKUA_INVALID_ARGUMENT, (skua_span){0}, "unexpected argument \"%s\"", argument);
    skua_error_hint(cx, "Put -c before SQL, -f before a script, and -w before a warehouse.");
    return SKUA_FAILED;
}

/* `*attached` is the value in "--name=value" or "-xvalue", or NULL. */
static skua_status find_option(skua_ctx *cx, skua_arena *arena, const char *argument, option_id *out,
                               const char **attached) {
    if (argument[0] != '-' || !argument[1])
        return fail_not_an_option(cx, argument);
    bool is_long = argument[1] == '-';
    size_t length = is_long ? strcspn(argument, "=") : 2;
    *attached = argument[length] ? argument + length + is_long : NULL;
    skua_nearest nearest = {.wanted = is_long ? skua_arena_text(arena, argument, length) : argument};
    for (size_t id = 0; id < SKUA_COUNT_OF(known); id++) {
        *out = (option_id)id;
        if (is_long ? strcmp(known[id].name, nearest.wanted) == 0 : known[id].letter == argument[1])
            return SKUA_OK;
        skua_nearest_offer(&nearest, known[id].name);
    }
    skua_error_set(cx, SKUA_INVALID_ARGUMENT, (skua_span){0}, "unknown option \"%s\"", nearest.wanted);
    skua_nearest_hint(cx, &nearest);
    return SKUA_FAILED;
}

static skua_status add_setting(skua_ctx *cx, skua_arena *arena, const char *text, skua_options *options) {
    const char *equals = strchr(text, '=');
    if (!equals)
        return skua_fail(cx, SKUA_INVALID_ARGUMENT, "--set takes NAME=VALUE, not \"%s\"", text);
    const char *value = equals + 1;
    size_t length = strlen(value);
    if (length >= 2 && value[0] == '\'' && value[length - 1] == '\'') /* as SET would write it */
        value = skua_arena_text(arena, value + 1, length - 2);
    SKUA_PUSH(arena, &options->settings, {skua_arena_text(arena, text, (size_t)(equals - text)), value});
    return SKUA_OK;
}

static skua_status apply(skua_ctx *cx, skua_arena *arena, option_id id, const char *value, skua_options *options) {
    switch (id) {
    case WAREHOUSE:
        options->warehouse = value;
        return *value ? SKUA_OK : skua_fail(cx, SKUA_INVALID_ARGUMENT, "the warehouse's path is empty");
    case COMMAND:
    case FILE_PATH: SKUA_PUSH(arena, &options->scripts, {id == FILE_PATH, value}); break;
    case FORMAT: return skua_format_find(cx, value, &options->format);
    case SET: return add_setting(cx, arena, value, options);
    case PARAM: {
        skua_value parameter = skua_value_text(value, strlen(value));
        parameter.type = skua_type_of(SKUA_UNKNOWN);
        SKUA_PUSH(arena, &options->parameters, parameter);
        break;
    }
    case TIMER: options->timer = true; break;
    case KEEP_GOING: options->keep_going = true; break;
    case HELP: options->answer = help; break;
    case VERSION: options->answer = "skua " SKUA_VERSION "\n"; break;
    }
    return SKUA_OK;
}

skua_status skua_options_parse(skua_ctx *cx, skua_arena *arena, int count, char **arguments, skua_options *out) {
    *out = (skua_options){.format = &skua_table_format};
    for (int at = 1; at < count && !out->answer; at++) {
        option_id id = HELP;
        const char *value = NULL;
        SKUA_TRY(find_option(cx, arena, arguments[at], &id, &value));
        if (value && !known[id].takes_value)
            return skua_fail(cx, SKUA_INVALID_ARGUMENT, "option %s takes no value", known[id].name);
        if (!value && known[id].takes_value && at + 1 == count)
            return skua_fail(cx, SKUA_INVALID_ARGUMENT, "option %s needs a value", arguments[at]);
        if (!value)
            value = known[id].takes_value ? arguments[++at] : "";
        SKUA_TRY(apply(cx, arena, id, value, out));
    }
    return SKUA_OK;
}
