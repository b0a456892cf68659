/* iceberg/properties.h: a table's properties, which are all text, as the values that they stand for.
 * `root` is the table's metadata. A value that is not of its kind is an error that names the property. */
#pragma once

#include "base/json.h"
#include "table/clustering/definition.h"
#include "table/index/options.h"

/* NULL if it is not set. */
const char *skua_iceberg_property(skua_arena *arena, const skua_json *root, const char *name);
/* These leave `*out` alone if it is not set. */
SKUA_MUST skua_status skua_iceberg_integer_property(skua_ctx *cx, const skua_json *root, const char *name,
                                                    int64_t least, int64_t *out);
SKUA_MUST skua_status skua_iceberg_switch_property(skua_ctx *cx, const skua_json *root, const char *name, bool *out);
/* For one of two words: whether it is `other` and not `usual`. */
SKUA_MUST skua_status skua_iceberg_choice_property(skua_ctx *cx, const skua_json *root, const char *name,
                                                   const char *usual, const char *other, bool *out);

skua_index_options skua_iceberg_index_options(skua_arena *arena, const skua_json *root);

typedef struct skua_clustering_options {
    skua_cluster_terms terms; /* none unless the table is to be clustered */
    skua_cluster_strategy strategy;
    bool is_incremental;
} skua_clustering_options;

SKUA_MUST skua_status skua_iceberg_clustering_options(skua_ctx *cx, skua_arena *arena, const skua_json *root,
                                                      skua_clustering_options *out);

/* 1 to 3, once the table has been opened. */
int skua_iceberg_format_version(const skua_json *root);
/* "data" or "metadata": where new files of that kind go. It has no closing slash. */
const char *skua_iceberg_folder(skua_arena *arena, const skua_json *root, const char *kind);
/* A random one, as text. */
const char *skua_iceberg_new_uuid(skua_arena *arena);
