/* Setting a table's properties: their other names, the values that known ones take, and those that name columns. */
#include <inttypes.h>

#include "base/text.h"
#include "table/iceberg/define/rules.h"
#include "table/iceberg/document.h"
#include "table/iceberg/metadata.h"
#include "table/index/options.h"

#define METRICS_OF_COLUMN "write.metadata.metrics.column."

/* A column's path follows each. */
static const char *const COLUMN_PREFIXES[] = {METRICS_OF_COLUMN,
                                              "write.parquet.bloom-filter-enabled.column.",
                                              "write.parquet.bloom-filter-fpp.column.",
                                              "write.parquet.bloom-filter-ndv.column.",
                                              "write.parquet.dict-encoding-enabled.column.",
                                              "write.parquet.stats-enabled.column."};
/* Their values are paths with commas between them. */
static const char *const COLUMN_LISTS[] = {"file-index.bloom-filter.columns", "file-index.bitmap.columns",
                                           "file-index.range-bitmap.columns", "clustering.columns"};
static const char *const FOLDERS[] = {"write.data.path", "write.metadata.path", "write.object-storage.path",
                                      "write.folder-storage.path"};

#define SWITCH "true false"
#define ROW_MODES "copy-on-write merge-on-read"
#define ISOLATION_LEVELS "serializable snapshot"
#define DISTRIBUTIONS "none hash range"

/* Other engines read most numbers into 32 bits. */
static const struct {
    const char *name;
    const char *words; /* with spaces between them; NULL for an integer */
    int64_t least;
    int64_t most;
} KNOWN[] = {
    {"write.delete.mode", ROW_MODES},
    {"write.update.mode", ROW_MODES},
    {"write.merge.mode", ROW_MODES},
    {"write.delete.isolation-level", ISOLATION_LEVELS},
    {"write.update.isolation-level", ISOLATION_LEVELS},
    {"write.merge.isolation-level", ISOLATION_LEVELS},
    {"write.distribution-mode", DISTRIBUTIONS},
    {"write.delete.distribution-mode", DISTRIBUTIONS},
    {"write.update.distribution-mode", DISTRIBUTIONS},
    {"write.merge.distribution-mode", DISTRIBUTIONS},
    {"write.delete.granularity", "file partition"},
    {"write.metadata.compression-codec", "none gzip"},
    {"write.metadata.delete-after-commit.enabled", SWITCH},
    {"write.metadata.previous-versions-max", NULL, 0, INT32_MAX},
    {"commit.manifest-merge.enabled", SWITCH},
    {"commit.manifest.min-count-to-merge", NULL, 0, INT32_MAX},
    {"commit.manifest.target-size-bytes", NULL, 1, INT64_MAX},
    {"commit.retry.num-retries", NULL, 0, INT32_MAX},
    {"commit.retry.min-wait-ms", NULL, 0, INT32_MAX},
    {"commit.retry.max-wait-ms", NULL, 0, INT32_MAX},
    {"commit.retry.total-timeout-ms", NULL, 0, INT32_MAX},
    {"commit.status-check.num-retries", NULL, 0, INT32_MAX},
    {"commit.status-check.min-wait-ms", NULL, 0, INT64_MAX},
    {"commit.status-check.max-wait-ms", NULL, 0, INT64_MAX},
    {"commit.status-check.total-timeout-ms", NULL, 0, INT64_MAX},
    {"history.expire.max-snapshot-age-ms", NULL, 0, INT64_MAX},
    {"history.expire.max-ref-age-ms", NULL, 1, INT64_MAX},
    {"history.expire.min-snapshots-to-keep", NULL, 1, INT32_MAX},
    {"gc.enabled", SWITCH},
    {"clustering.strategy", "auto order zorder hilbert"},
    {"clustering.incremental", SWITCH},
    {"clustering.incremental.mode", "global-sort"},
};

/* Iceberg's own, and those that other engines take for a clause: stored, they would silently do nothing. */
static const struct {
    const char *name;
    const char *hint;
} RESERVED[] = {
    {"uuid"},
    {"snapshot-count"},
    {"current-snapshot-id"},
    {"current-snapshot-summary"},
    {"current-snapshot-timestamp-ms"},
    {"current-schema"},
    {"default-partition-spec"},
    {"default-sort-order"},
    {"encryption.key-id", "Encrypted tables are not supported."},
    {"format_version", "Write 'format-version'."},
    {"location", "Write LOCATION and the folder."},
    {"partitioning", "Write PARTITIONED BY (...)."},
    {"sorted_by", "Write SORTED BY (...)."},
    {"sort-order", "Write SORTED BY (...)."},
    {"identifier-fields", "Write IDENTIFIER FIELDS (...)."},
};

static bool is_listed(const char *name, const char *const *list, size_t count) {
    while (count > 0 && strcmp(name, list[count - 1]) != 0)
        count--;
    return count > 0;
}

bool skua_is_folder_property(const char *name) {
    return is_listed(name, FOLDERS, SKUA_COUNT_OF(FOLDERS));
}

/* The path that ends the name, or NULL. */
static const char *column_in(const char *name) {
    for (size_t index = 0; index < SKUA_COUNT_OF(COLUMN_PREFIXES); index++)
        if (skua_text_starts_with(name, COLUMN_PREFIXES[index]))
            return name + strlen(COLUMN_PREFIXES[index]);
    return NULL;
}

static const char *with_column(skua_arena *arena, const char *name, const char *path) {
    if (!column_in(name))
        return skua_index_option_for_column(arena, name, path);
    return skua_arena_format(arena, "%.*s%s", (int)(column_in(name) - name), name, path);
}

static skua_draft_property *find(const skua_draft *draft, const char *name) {
    SKUA_EACH(property, draft->properties)
        if (strcmp(property->name, name) == 0)
            return property;
    return NULL;
}

static const char *stored_name(const skua_draft *draft, const char *name) {
    static const char before[] = "fields.", after[] = ".stats-mode";
    int path_length = (int)strlen(name) - (int)strlen(before) - (int)strlen(after);
    if (strcmp(name, "metadata.stats-mode") == 0)
        return "write.metadata.metrics.default";
    if (path_length > 0 && skua_text_starts_with(name, before) && skua_text_ends_with(name, after))
        name = skua_arena_format(draft->arena, METRICS_OF_COLUMN "%.*s", path_length, name + strlen(before));
    const char *path = column_in(name);
    const skua_draft_field *field = path && !find(draft, name) ? skua_draft_find_dotted(draft->columns, path) : NULL;
    return field ? with_column(draft->arena, name, skua_draft_path(draft->arena, field)) : name;
}

const char *skua_draft_get_property(const skua_draft *draft, const char *name) {
    if (strcmp(name, "format-version") == 0)
        return skua_arena_format(draft->arena, "%d", draft->version);
    const skua_draft_property *property = find(draft, stored_name(draft, name));
    return property ? property->value : NULL;
}

void skua_draft_store_property(skua_draft *draft, const char *name, const char *value) {
    skua_draft_property *old = find(draft, name);
    if (!old && value)
        SKUA_PUSH(draft->arena, &draft->properties, {name, value, true});
    else if (old && (!old->value || !value || strcmp(old->value, value) != 0))
        *old = (skua_draft_property){name, value, true, old->is_given};
}

/* ---- Checking ---- */

static skua_status check_word(skua_ctx *cx, skua_arena *arena, const char *name, const char *words,
                              const char **value) {
    const char *shown = "";
    for (const char *at = words; *at;) {
        const char *word = skua_arena_text(arena, at, strcspn(at, " "));
        if (skua_names_match(word, *value)) {
            *value = word;
            return SKUA_OK;
        }
        at += strlen(word) + (at[strlen(word)] == ' ');
        shown = skua_arena_format(arena, "%s%s\"%s\"", shown, !shown[0] ? "" : *at ? ", " : " or ", word);
    }
    return skua_fail(cx, SKUA_INVALID_ARGUMENT, "table property \"%s\" must be %s, not \"%s\"", name, shown, *value);
}

/* A word takes its usual spelling, which is the only one that some engines know. */
static skua_status check_value(skua_ctx *cx, skua_arena *arena, const char *name, const char **value) {
    for (size_t index = 0; index < SKUA_COUNT_OF(KNOWN); index++) {
        if (strcmp(name, KNOWN[index].name) != 0)
            continue;
        if (KNOWN[index].words)
            return check_word(cx, arena, name, KNOWN[index].words, value);
        int64_t number = skua_iceberg_parse_count(skua_bytes_of(*value));
        if (number < KNOWN[index].least || number > KNOWN[index].most)
            return skua_fail(cx, SKUA_INVALID_ARGUMENT,
                             "table property \"%s\" must be an integer from %" PRId64 " to %" PRId64 ", not \"%s\"",
                             name, KNOWN[index].least, KNOWN[index].most, *value);
    }
    return SKUA_OK;
}

/* A misspelt one would silently leave the table unclustered. */
static skua_status check_clustering_name(skua_ctx *cx, const char *name) {
    static const char *const names[] = {"clustering.columns", "clustering.strategy", "clustering.incremental",
                                        "clustering.incremental.mode"};
    if (!skua_text_starts_with(name, "clustering.") || is_listed(name, names, SKUA_COUNT_OF(names)))
        return SKUA_OK;
    skua_nearest nearest = {.wanted = name};
    for (size_t index = 0; index < SKUA_COUNT_OF(names); index++)
        skua_nearest_offer(&nearest, names[index]);
    skua_error_set(cx, SKUA_NOT_SUPPORTED, (skua_span){0}, "table property \"%s\" is not supported", name);
    skua_nearest_hint(cx, &nearest);
    return SKUA_FAILED;
}

static skua_status check_name(skua_ctx *cx, const skua_draft *draft, const char *name) {
    if (!name[0])
        return skua_fail(cx, SKUA_INVALID_ARGUMENT, "a table property's name is empty");
    for (size_t index = 0; index < SKUA_COUNT_OF(RESERVED); index++) {
        if (strcmp(name, RESERVED[index].name) != 0)
            continue;
        skua_error_set(cx, SKUA_INVALID_ARGUMENT, (skua_span){0}, "table property \"%s\" cannot be set", name);
        if (RESERVED[index].hint)
            skua_error_hint(cx, "%s", RESERVED[index].hint);
        return SKUA_FAILED;
    }
    const char *path = column_in(name);
    if (path && !skua_draft_find_dotted(draft->columns, path))
        return skua_fail(cx, SKUA_UNDEFINED_COLUMN, "column \"%s\" of table property \"%s\" does not exist", path,
                         name);
    return check_clustering_name(cx, name);
}

static skua_status set_version(skua_ctx *cx, skua_draft *draft, const char *value) {
    if (!value)
        return skua_fail(cx, SKUA_INVALID_ARGUMENT, "table property \"format-version\" cannot be removed");
    SKUA_TRY(check_word(cx, draft->arena, "format-version", "1 2 3", &value));
    int version = value[0] - '0';
    if (draft->root && version < draft->version)
        return skua_fail(cx, SKUA_INVALID_ARGUMENT, "a table cannot go back from format version %d to %d",
                         draft->version, version);
    draft->version = version;
    return SKUA_OK;
}

skua_status skua_draft_set_property(skua_ctx *cx, skua_draft *draft, const char *name, const char *value) {
    if (strcmp(name, "format-version") == 0)
        return set_version(cx, draft, value);
    if (value || !find(draft, name))
        name = stored_name(draft, name);
    if (value) {
        SKUA_TRY(check_name(cx, draft, name));
        SKUA_TRY(check_value(cx, draft->arena, name, &value));
    }
    skua_draft_store_property(draft, name, value);
    if (value)
        find(draft, name)->is_given = true;
    return skua_poll(cx);
}

/* ---- Following columns ---- */

/* What `path` becomes when `field` gets the name; NULL if it goes with the field. */
static const char *moved_path(const skua_draft *draft, const char *path, skua_draft_field *field, const char *name) {
    const skua_draft_field *named = skua_draft_find_dotted(draft->columns, path);
    if (!skua_draft_is_within(named, field))
        return path;
    const char *old_name = field->name;
    field->name = name;
    path = name ? skua_draft_path(draft->arena, named) : NULL;
    field->name = old_name;
    return path;
}

static void move_in_list(skua_draft *draft, skua_draft_property list, skua_draft_field *field, const char *name) {
    const char *moved = NULL;
    bool is_changed = false;
    for (const char *at = list.value; *(at += strspn(at, ", ")); at += strcspn(at, ",")) {
        size_t length = strcspn(at, ",");
        while (at[length - 1] == ' ')
            length--;
        const char *old = skua_arena_text(draft->arena, at, length);
        const char *path = moved_path(draft, old, field, name);
        is_changed |= path != old;
        if (path)
            moved = moved ? skua_arena_format(draft->arena, "%s,%s", moved, path) : path;
    }
    if (is_changed)
        skua_draft_store_property(draft, list.name, moved);
}

void skua_draft_move_properties(skua_draft *draft, skua_draft_field *field, const char *name) {
    for (uint32_t index = 0, count = draft->properties.count; index < count; index++) {
        skua_draft_property property = draft->properties.items[index];
        if (property.value && is_listed(property.name, COLUMN_LISTS, SKUA_COUNT_OF(COLUMN_LISTS)))
            move_in_list(draft, property, field, name);
        const char *old = property.value ? column_in(property.name) : NULL;
        if (property.value && !old)
            old = skua_index_option_column(draft->arena, property.name);
        const char *path = old ? moved_path(draft, old, field, name) : NULL;
        if (path == old)
            continue;
        skua_draft_store_property(draft, property.name, NULL);
        if (path)
            skua_draft_store_property(draft, with_column(draft->arena, property.name, path), property.value);
    }
}
