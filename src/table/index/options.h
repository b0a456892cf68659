/* index/options.h: which indexes a table is to have, by its options, and where they lie. */
#pragma once

#include "index/manifest.h"
#include "io/store.h"
#include "table/table.h"

#define SKUA_INDEX_OPTION_PREFIX "file-index."
#define SKUA_INDEX_FOLDER "_skua"

/* What a table that can have indexes says of them. */
typedef struct skua_index_home {
    const char *location; /* the table's folder; NULL if it takes no indexes there */
    skua_access *access;
    skua_index_options options; /* those with the prefix */
} skua_index_home;

typedef struct skua_index_definition {
    skua_index_kind kind;
    uint32_t field; /* its number: see table/schema.h */
    int32_t field_id;
    uint32_t rarity; /* of a Bloom filter's false positives */
} skua_index_definition;

typedef struct skua_index_definitions {
    SKUA_LIST(skua_index_definition) all;
    uint64_t most_embedded_bytes; /* of one file's index */
} skua_index_definitions;

/* Fails at the first option that is wrong, but still gives all that the others define. */
SKUA_MUST skua_status skua_index_definitions_of(skua_ctx *cx, skua_arena *arena, const skua_fields *schema,
                                                skua_index_options options, skua_index_definitions *out);

/* A folder of indexes. */
typedef struct skua_index_place {
    const char *folder; /* NULL if there is no such place */
    skua_access *access;
} skua_index_place;

skua_index_place skua_own_index_place(skua_arena *arena, const skua_table *table);
/* Under `index_location`. */
skua_index_place skua_outside_index_place(const skua_ctx *cx, skua_arena *arena, const skua_table *table);
/* Where new indexes go: under `index_location` if that is set. */
skua_index_place skua_index_place_to_write(const skua_ctx *cx, skua_arena *arena, const skua_table *table);

skua_file skua_index_pointer_file(skua_arena *arena, skua_index_place place);
skua_file skua_index_manifest_file(skua_arena *arena, skua_index_place place, uint64_t id);
skua_file skua_index_pack_file(skua_arena *arena, skua_index_place place, uint64_t id);

/* An index that was built under neither is stale. */
typedef struct skua_column_meanings {
    uint64_t by_id;
    uint64_t by_name;
} skua_column_meanings;

skua_column_meanings skua_column_meanings_of(const skua_table *table, uint32_t field);

SKUA_INLINE bool skua_member_is_current(const skua_pack_member *member, skua_column_meanings meanings) {
    return member->meaning == meanings.by_id || member->meaning == meanings.by_name;
}
