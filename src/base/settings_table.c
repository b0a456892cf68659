#include "base/settings_table.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/error.h"
#include "base/text.h"
#include "base/time_zone.h"

#define KB INT64_C(1024)
#define MB (KB * KB)
#define DAY_MS INT64_C(86400000)

static skua_status check_timezone(skua_ctx *cx, const char **text) {
    static _Thread_local skua_zone_name usual; /* the caller copies it at once */
    skua_zone zone;
    SKUA_TRY(skua_zone_find_setting(cx, *text, &zone, &usual));
    *text = usual.text;
    return SKUA_OK;
}

static skua_status fail_value(skua_ctx *cx, const char *name, const char *text, const char *hint) {
    skua_error_set(cx, SKUA_INVALID_ARGUMENT, (skua_span){0}, "invalid value for setting \"%s\": \"%s\"", name, text);
    skua_error_hint(cx, "%s", hint);
    return SKUA_FAILED;
}

static skua_status check_big_numbers(skua_ctx *cx, const char **text) {
    bool is_string = skua_names_match(*text, "string");
    if (!is_string && !skua_names_match(*text, "number"))
        return fail_value(cx, "big_numbers", *text, "Use 'number' or 'string'.");
    *text = is_string ? "string" : "number";
    return SKUA_OK;
}

/* Either would make a folder of that very name. */
static skua_status check_local_folder(skua_ctx *cx, const char *name, const char *text) {
    if (*text == '~' || strstr(text, "://"))
        return fail_value(cx, name, text, "Give the path of a local folder, without a scheme or a leading ~.");
    return SKUA_OK;
}

static skua_status check_cache_dir(skua_ctx *cx, const char **text) {
    return check_local_folder(cx, "cache_dir", *text);
}

static skua_status check_index_location(skua_ctx *cx, const char **text) {
    static const char *const schemes[] = {"s3://", "s3a://", "s3n://", "http://", "https://", "file://"};
    bool is_known = **text != '~' && !strstr(*text, "://");
    for (size_t index = 0; index < SKUA_COUNT_OF(schemes); index++)
        is_known |= skua_text_starts_with(*text, schemes[index]) && strlen(*text) > strlen(schemes[index]);
    return is_known ? SKUA_OK
                    : fail_value(cx, "index_location", *text,
                                 "Give the path of a local folder, without a leading ~, or an s3:// URL.");
}

static skua_status check_temp_directory(skua_ctx *cx, const char **text) {
    return check_local_folder(cx, "temp_directory", *text);
}

#define STORED_AS(setting_name, setting_kind, field) \
    .name = (setting_name), .kind = SKUA_SETTING_##setting_kind, .offset = offsetof(skua_settings, field), \
    .size = sizeof((skua_settings *)NULL)->field
#define SETTING(field, setting_kind) STORED_AS(#field, setting_kind, field)

static const skua_setting table[] = {
    {SETTING(aggregate_pushdown_enabled, SWITCH),
     .description = "Answers count, min and max from the statistics of files and row groups."},
    {SETTING(big_numbers, TEXT), .check = check_big_numbers,
     .description = "With 'string', JSON output quotes decimals, and integers past 2^53."},
    {SETTING(data_cache_enabled, SWITCH), .description = "Keeps decoded Parquet columns in memory between queries."},
    {STORED_AS("data_cache_max_size", SIZE, data_cache_max_bytes), .max = MB * MB * MB, .is_global = true,
     .description = "The most memory for that cache, up to half of memory_limit. It is always global."},
    {SETTING(cache_dir, TEXT), .check = check_cache_dir,
     .description = "A local folder for copies of remote files. Without one there is no file cache."},
    {STORED_AS("cache_exit_wait", DURATION, cache_exit_wait_ms), .max = DAY_MS,
     .description = "The longest that the program waits, as it ends, for files on their way into the file cache."},
    {STORED_AS("cache_on_write_max_size", SIZE, cache_on_write_max_bytes), .max = MB * MB * MB,
     .description = "The largest remote file that goes into the file cache as it is written. With 0, none does."},
    {SETTING(debug_batch_rows, INTEGER), .min = 1, .max = 2048,
     .description = "For testing: the most rows that a source puts in a batch."},
    {SETTING(debug_force_spill, SWITCH), .description = "For testing: every operator spills all that it can."},
    {SETTING(debug_serialize_plans, SWITCH),
     .description = "For testing: writes each plan out and reads it back before running it."},
    {SETTING(debug_split_aggregates, SWITCH),
     .description = "For testing: runs each aggregate as a partial and a final one."},
    {SETTING(disabled_passes, TEXT), .description = "Optimizer passes to leave out, separated by commas."},
    {SETTING(escape_formulas, SWITCH),
     .description = "CSV output puts an apostrophe before text that a spreadsheet would take for a formula."},
    {SETTING(file_index_enabled, SWITCH), .description = "Skips the files and rows that file indexes rule out."},
    {SETTING(file_pruning_enabled, SWITCH),
     .description = "Skips manifests and files that partitions and bounds rule out."},
    {SETTING(hedged_requests_enabled, SWITCH),
     .description = "Sends a second request for a remote read that straggles."},
    {SETTING(index_location, TEXT), .check = check_index_location,
     .description = "A folder for file indexes, in place of each table's own: for tables that can only be read."},
    {SETTING(integer_division, SWITCH), .description = "/ on integers truncates. When off, it returns DOUBLE."},
    {SETTING(late_materialization_enabled, SWITCH),
     .description = "Decodes a scan's other columns only for rows that pass its filters."},
    {SETTING(manifest_parallelism, INTEGER), .min = 1, .max = 4096,
     .description = "The most manifests that a scan reads at once."},
    {STORED_AS("max_cache_size", SIZE, max_cache_bytes), .max = MB * MB * MB,
     .description = "The most disk space for the file cache."},
    {SETTING(max_parallel_file_uploads, INTEGER), .min = 1, .max = 256,
     .description = "The most files, or parts of files, that one statement sends to an object store at once."},
    {STORED_AS("memory_limit", SIZE, memory_limit_bytes), .min = MB, .max = MB * MB * MB,
     .machine_default = "80% of the memory",
     .description = "The most memory for one query. The global value also bounds all queries together."},
    {SETTING(metadata_cache_enabled, SWITCH),
     .description = "Keeps table metadata, manifests, footers and delete files in memory between queries."},
    {STORED_AS("metadata_cache_max_size", SIZE, metadata_cache_max_bytes), .max = MB * MB * MB, .is_global = true,
     .description = "The most memory for that cache, up to a quarter of memory_limit. It is always global."},
    {SETTING(page_pruning_enabled, SWITCH), .description = "Skips the rows of pages that a page index rules out."},
    {SETTING(prefetch_whole_file, SWITCH),
     .description = "Fetches a remote Parquet file whole, instead of its footer first and then the columns."},
    {SETTING(projection_pushdown_enabled, SWITCH), .description = "Reads only the columns that a query uses."},
    {SETTING(reference_mode, SWITCH),
     .description = "Turns off every shortcut. Answers stay the same, and come more slowly."},
    {SETTING(row_group_pruning_enabled, SWITCH),
     .description = "Skips row groups by statistics, Bloom filters and dictionaries."},
    {SETTING(runtime_filter_enabled, SWITCH), .description = "Filters scans by the keys that a join has seen."},
    {SETTING(simd_enabled, SWITCH), .description = "Uses AVX2 kernels where the processor has them."},
    {STORED_AS("statement_timeout", DURATION, statement_timeout_ms), .max = 365 * DAY_MS,
     .description = "Cancels a statement that runs longer."},
    {SETTING(temp_directory, TEXT), .check = check_temp_directory,
     .description = "The folder for what does not fit in memory. Without one, $TMPDIR or else /tmp."},
    {SETTING(threads, INTEGER), .min = 1, .max = 1024, .machine_default = "the cores",
     .description = "The most threads for one query."},
    {SETTING(timezone, TEXT), .check = check_timezone,
     .description = "The zone in which TIMESTAMPTZ values are read, shown and taken apart."},
    {SETTING(topn_pruning_enabled, SWITCH),
     .description = "For ORDER BY with LIMIT, reads the best files first and skips what can no longer win."},
};
static_assert(SKUA_COUNT_OF(table) <= SKUA_MAX_SETTINGS, "a session has one bit for each setting");

/* Largest first: a value is shown in the first unit that divides it. */
typedef struct unit {
    const char *name;
    const char *alias;
    int64_t factor;
} unit;

static const unit no_units[] = {{"", "", 1}, {NULL}};
static const unit size_units[] = {
    {"TB", "TiB", (MB * MB)}, {"GB", "GiB", (MB * KB)}, {"MB", "MiB", MB}, {"KB", "KiB", KB}, {"B", "", 1}, {NULL}};
static const unit duration_units[] = {{"d", "days", DAY_MS},  {"h", "hours", 3600000}, {"min", "minutes", 60000},
                                      {"s", "seconds", 1000}, {"ms", "", 1},           {NULL}};

static const unit *units_of(skua_setting_kind kind) {
    return kind == SKUA_SETTING_SIZE ? size_units : kind == SKUA_SETTING_DURATION ? duration_units : no_units;
}

const skua_setting *skua_setting_at(size_t index) {
    return index < SKUA_COUNT_OF(table) ? &table[index] : NULL;
}

size_t skua_setting_index(const skua_setting *setting) {
    return (size_t)(setting - table);
}

skua_status skua_setting_find(skua_ctx *cx, const char *name, const skua_setting **out) {
    skua_nearest nearest = {.wanted = name};
    for (size_t index = 0; index < SKUA_COUNT_OF(table); index++) {
        if (skua_names_match(table[index].name, name)) {
            *out = &table[index];
            return SKUA_OK;
        }
        skua_nearest_offer(&nearest, table[index].name);
    }
    skua_error_set(cx, SKUA_UNDEFINED_OBJECT, (skua_span){0}, "setting \"%s\" does not exist", name);
    skua_nearest_hint(cx, &nearest);
    return SKUA_FAILED;
}

const char *skua_setting_kind_name(skua_setting_kind kind) {
    static const char *const names[] = {"boolean", "integer", "size", "duration", "text"};
    return names[kind];
}

static skua_setting_text show_number(skua_setting_kind kind, int64_t number) {
    if (kind == SKUA_SETTING_DURATION && number == 0)
        return (skua_setting_text){"none"};
    const unit *largest = units_of(kind);
    while (number % largest->factor != 0)
        largest++;
    skua_setting_text shown;
    (void)snprintf(shown.text, sizeof shown.text, "%" PRId64 "%s", number / largest->factor, largest->name);
    return shown;
}

static bool parse_switch(const char *text, bool *out) {
    static const char *const words[] = {"off", "on", "false", "true", "no", "yes", "0", "1"};
    for (size_t index = 0; index < SKUA_COUNT_OF(words); index++) {
        if (skua_names_match(text, words[index])) {
            *out = index % 2;
            return true;
        }
    }
    return false;
}

/* A number and a unit. A fraction of the smallest unit rounds up, so that a tiny timeout does not become none. */
static bool parse_number(skua_setting_kind kind, const char *text, skua_i128 *out) {
    enum { MAX_DIGITS = 24 };
    if (kind == SKUA_SETTING_DURATION && (skua_names_match(text, "none") || skua_names_match(text, "off")))
        text = "0";
    text += strspn(text, " ");
    bool negative = *text == '-';
    text += negative || *text == '+';
    skua_i128 digits = 0;
    skua_i128 divisor = 1;
    int digit_count = 0;
    for (bool in_fraction = false;; text++) {
        if (*text == '.' && !in_fraction && kind != SKUA_SETTING_INTEGER) {
            in_fraction = true;
        } else if (*text >= '0' && *text <= '9' && digit_count++ < MAX_DIGITS) {
            digits = digits * 10 + (*text - '0');
            divisor *= in_fraction ? 10 : 1;
        } else {
            break;
        }
    }
    text += strspn(text, " ");
    for (const unit *each = units_of(kind); each->name && digit_count > 0; each++) {
        if (skua_names_match(text, each->name) || skua_names_match(text, each->alias)) {
            skua_i128 magnitude = (digits * each->factor + divisor - 1) / divisor;
            *out = negative ? -magnitude : magnitude;
            return true;
        }
    }
    return false;
}

bool skua_size_parse(const char *text, int64_t *out) {
    skua_i128 number = 0;
    bool is_size = parse_number(SKUA_SETTING_SIZE, text, &number) && number >= 0 && number <= INT64_MAX;
    if (is_size)
        *out = (int64_t)number;
    return is_size;
}

static skua_status assign_number(skua_ctx *cx, const skua_setting *setting, const char *text, int64_t *field) {
    static const char *const advice[] = {
        [SKUA_SETTING_INTEGER] = "Give a whole number.",
        [SKUA_SETTING_SIZE] = "Give a size such as '512MB'. The units are B, KB, MB, GB and TB.",
        [SKUA_SETTING_DURATION] = "Give a time such as '30s', or 'none'. The units are ms, s, min, h and d."};
    skua_i128 number = 0;
    if (!parse_number(setting->kind, text, &number))
        return fail_value(cx, setting->name, text, advice[setting->kind]);
    if (number < setting->min || number > setting->max) {
        skua_error_set(cx, SKUA_INVALID_ARGUMENT, (skua_span){0}, "value \"%s\" is out of range for setting \"%s\"",
                       text, setting->name);
        skua_error_hint(cx, "The range is %s to %s.", show_number(setting->kind, setting->min).text,
                        show_number(setting->kind, setting->max).text);
        return SKUA_FAILED;
    }
    *field = (int64_t)number;
    return SKUA_OK;
}

static skua_status assign_text(skua_ctx *cx, const skua_setting *setting, const char *text, char *field) {
    if (setting->check)
        SKUA_TRY(setting->check(cx, &text));
    size_t length = strlen(text);
    if (length >= setting->size)
        return skua_fail(cx, SKUA_INVALID_ARGUMENT, "value for setting \"%s\" is longer than %zu bytes", setting->name,
                         setting->size - 1);
    memcpy(field, text, length + 1);
    return SKUA_OK;
}

skua_status skua_setting_assign(skua_ctx *cx, const skua_setting *setting, const char *text, skua_settings *settings) {
    void *field = (char *)settings + setting->offset;
    switch (setting->kind) {
    case SKUA_SETTING_SWITCH:
        return parse_switch(text, field) ? SKUA_OK : fail_value(cx, setting->name, text, "Use on or off.");
    case SKUA_SETTING_TEXT: return assign_text(cx, setting, text, field);
    default: return assign_number(cx, setting, text, field);
    }
}

void skua_setting_copy(const skua_setting *setting, const skua_settings *from, skua_settings *to) {
    memcpy((char *)to + setting->offset, (const char *)from + setting->offset, setting->size);
}

skua_setting_text skua_setting_show(const skua_setting *setting, const skua_settings *settings) {
    const void *field = (const char *)settings + setting->offset;
    if (setting->kind == SKUA_SETTING_SWITCH)
        return *(const bool *)field ? (skua_setting_text){"on"} : (skua_setting_text){"off"};
    if (setting->kind != SKUA_SETTING_TEXT)
        return show_number(setting->kind, *(const int64_t *)field);
    skua_setting_text shown;
    (void)snprintf(shown.text, sizeof shown.text, "%s", (const char *)field);
    return shown;
}
