/* index/state.h: a folder of indexes as it is just now, for whoever changes or shows it. Nothing here is cached.
 * It all waits, and is for the query's calling thread outside any task. */
#pragma once

#include "table/index/place.h"

typedef struct skua_index_state {
    skua_arena *arena;
    skua_index_place place;
    skua_file pointer; /* with its version */
    skua_bytes pointer_bytes;
    bool has_pointer;
    bool is_void;                 /* the pointer leads to damage, or to another table's manifest */
    skua_index_manifest manifest; /* empty, with id 0, if there is none or it is damaged */
} skua_index_state;

/* The packs of another table that once lay there are among the retired. Fails for a later version of the format. */
SKUA_MUST skua_status skua_index_state_read(skua_ctx *cx, skua_arena *arena, const skua_table *table,
                                            skua_index_place place, skua_index_state *out);
/* For one of its packs. */
SKUA_MUST skua_status skua_index_state_load_head(skua_ctx *cx, skua_index_state *state, skua_pack *pack);
/* The same, but it checks the file even if the manifest has the head. */
SKUA_MUST skua_status skua_index_state_verify_head(skua_ctx *cx, skua_index_state *state, skua_pack *pack);
/* Whether the current error says that a file is damaged or gone, and not just out of reach. */
bool skua_index_error_is_damage(const skua_ctx *cx);

/* Reads a pack from front to back, in large pieces. */
typedef struct skua_pack_reader {
    skua_pack_input input;
    skua_file file;
    skua_page_span span;
    skua_read read;
    skua_block spilled_pages;
    bool has_failed;
} skua_pack_reader;

/* For a pack with its head. It is released with `arena`. */
skua_pack_reader *skua_pack_reader_new(skua_arena *arena, skua_index_place place, const skua_pack *pack);
/* Reads and checks all of a pack. */
SKUA_MUST skua_status skua_index_state_verify(skua_ctx *cx, skua_index_state *state, skua_pack *pack);
