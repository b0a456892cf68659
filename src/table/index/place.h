/* index/place.h: where a table's indexes lie, and how they are tied to its columns. */
#pragma once

#include "index/manifest.h"
#include "io/store.h"
#include "table/table.h"

#define SKUA_INDEX_FOLDER "_skua"

/* What a table that can have indexes says of them. */
typedef struct skua_index_home {
    const char *location; /* the table's folder; NULL if it takes no indexes there */
    skua_access *access;
    skua_index_options options; /* those with the prefix of index/options.h */
    uint64_t naming;            /* a digest of how the columns of files without ids are matched */
} skua_index_home;

/* A folder of indexes. */
typedef struct skua_index_place {
    const char *folder; /* NULL if there is no such place */
    skua_access *access;
} skua_index_place;
typedef SKUA_LIST(skua_file) skua_index_files;

skua_index_place skua_own_index_place(skua_arena *arena, const skua_table *table);
/* Under `index_location`. */
skua_index_place skua_outside_index_place(const skua_ctx *cx, skua_arena *arena, const skua_table *table);
/* Where new indexes go: under `index_location` if that is set. */
skua_index_place skua_index_place_to_write(const skua_ctx *cx, skua_arena *arena, const skua_table *table);

skua_file skua_index_pointer_file(skua_arena *arena, skua_index_place place);
skua_file skua_index_manifest_file(skua_arena *arena, skua_index_place place, uint64_t id);
skua_file skua_index_pack_file(skua_arena *arena, skua_index_place place, uint64_t id);
/* 0 unless a manifest or a pack could be called so. */
uint64_t skua_index_id_in_name(const char *name);

/* The field's number, or -1. */
int64_t skua_index_field_with_id(const skua_table *table, int32_t id);

/* An index that was built under none of them is stale. The last two are for files without ids. */
typedef struct skua_column_meanings {
    uint64_t by_id;
    uint64_t by_name;      /* the file has the column under its first name, whose digest this is, seeded by `by_id` */
    uint64_t by_all_names; /* any other: a new name could give it a column that it lacked */
} skua_column_meanings;

skua_column_meanings skua_column_meanings_of(const skua_table *table, uint32_t field);

SKUA_INLINE bool skua_member_is_current(const skua_pack_member *member, skua_column_meanings meanings) {
    return member->meaning == meanings.by_id || member->meaning == meanings.by_name ||
           member->meaning == meanings.by_all_names;
}
