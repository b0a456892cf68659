/* files/file_set.h: the files that a call of read_parquet, read_csv or read_json names, and the columns that come from
 * their paths: the file's name, and the `key=value` folders of hive-style partitioning.
 * A set is made while planning, on the calling thread, and does not change after that. */
#pragma once

#include "io/store.h"
#include "table/table.h"

typedef struct skua_listed_file {
    skua_file file;
    const skua_value *values; /* for each of the set's columns */
} skua_listed_file;

typedef struct skua_file_set {
    SKUA_LIST(skua_listed_file) files; /* at least one, in the order given; a glob's are sorted */
    skua_fields target;                /* none, unless COPY FROM reads the set: see target.h */
    skua_fields columns;
    uint32_t folder_column_count; /* they come first */
    bool trusts_folders;          /* the user said so */
} skua_file_set;

/* Takes the first argument, a path, a glob or an array of them, and the options `filename`, `hive_partitioning`,
 * `hive_types` and `union_by_name`. Any other option must be one of `own_options`, which ends with NULL. */
SKUA_MUST skua_status skua_file_set_open(skua_ctx *cx, skua_arena *arena, const skua_table_name *call,
                                         const char *const *own_options, skua_file_set *out);

/* The call's option of this name; NULL if it is absent or NULL. */
const skua_value *skua_call_option(const skua_table_name *call, const char *name);
/* These convert an option, and leave `*out` alone if it is absent. */
SKUA_MUST skua_status skua_call_flag(skua_ctx *cx, const skua_table_name *call, const char *name, bool *out);
SKUA_MUST skua_status skua_call_integer(skua_ctx *cx, const skua_table_name *call, const char *name, int64_t *out);
SKUA_MUST skua_status skua_call_text(skua_ctx *cx, skua_arena *arena, const skua_table_name *call, const char *name,
                                     const char **out);
/* A struct such as {'id': 'BIGINT'}, as fields. */
SKUA_MUST skua_status skua_call_types(skua_ctx *cx, skua_arena *arena, const skua_table_name *call, const char *name,
                                      skua_fields *out);

/* Whether the files that were opened hold, in the stored field, only the value that their folders give. */
typedef bool skua_folder_check(skua_ctx *cx, const void *context, const skua_fields *schema, uint32_t field);

/* Adds the set's columns to the files' own. A folder's column replaces a stored one of its name, and takes its type, if
 * the user trusts folders or `check`, which may be NULL, confirms them.
 * Afterwards a field's `id` is its position in the set's columns, or -1 for one that is stored. */
SKUA_MUST skua_status skua_file_set_extend_schema(skua_ctx *cx, skua_arena *arena, const skua_file_set *set,
                                                  skua_folder_check *check, const void *context, skua_fields *schema);

/* The files, by position, whose paths do not rule out the request's filters and ready slots. */
SKUA_MUST skua_status skua_file_set_select(skua_ctx *cx, skua_arena *arena, const skua_file_set *set,
                                           const skua_fields *schema, const skua_scan_request *request,
                                           skua_positions *out);
/* The same, and counts the others as skipped. */
SKUA_MUST skua_status skua_file_set_prune(skua_ctx *cx, skua_arena *arena, const skua_file_set *set,
                                          const skua_fields *schema, const skua_scan_request *request,
                                          skua_positions *out);
/* For `plan_files`. */
SKUA_MUST skua_status skua_file_set_plan(skua_ctx *cx, skua_arena *arena, const skua_file_set *set,
                                         const skua_fields *schema, const skua_scan_request *request,
                                         skua_planned_files *out);
