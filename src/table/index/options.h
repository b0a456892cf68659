/* index/options.h: which indexes a table is to have, by its options. They are named as in Paimon. */
#pragma once

#include "table/index/place.h"

#define SKUA_INDEX_OPTION_PREFIX "file-index."
#define SKUA_INDEX_READ_OPTION "file-index.read.enabled"

typedef struct skua_index_definition {
    skua_index_kind kind;
    uint32_t field; /* its number: see table/schema.h */
    int32_t field_id;
    uint32_t rarity; /* of a Bloom filter's false positives */
} skua_index_definition;

typedef struct skua_index_definitions {
    SKUA_LIST(skua_index_definition) all;
    uint64_t most_embedded_bytes; /* of one file's index */
    bool are_ignored;             /* by scans */
} skua_index_definitions;

/* Passes over options that mean nothing here. Fails at the first that is wrong, but still gives all that the others
 * define. */
SKUA_MUST skua_status skua_index_definitions_of(skua_ctx *cx, skua_arena *arena, const skua_fields *schema,
                                                skua_index_options options, skua_index_definitions *out);
/* For one that is being set, which must also be known. */
SKUA_MUST skua_status skua_index_option_check(skua_ctx *cx, skua_arena *arena, const skua_fields *schema,
                                              skua_index_option option);
/* NULL if none is of the pack's kind and column. */
const skua_index_definition *skua_index_definition_for(const skua_index_definitions *definitions,
                                                       const skua_pack *pack);

/* A NULL value in `later` takes the option away. */
skua_index_options skua_index_options_override(skua_arena *arena, skua_index_options earlier, skua_index_options later);

/* The column in a name such as "file-index.bloom-filter.COLUMN.fpp", or NULL; and that name for another column. */
const char *skua_index_option_column(skua_arena *arena, const char *name);
const char *skua_index_option_for_column(skua_arena *arena, const char *name, const char *column);
