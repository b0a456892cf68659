/* index/merge.h: makes one pack of several, and stores it. For the query's calling thread outside any task. */
#pragma once

#include "table/index/state.h"

/* A pack to merge, and which of its members. */
typedef struct skua_merged_pack {
    const skua_pack *pack; /* with its head */
    const bool *is_kept;
    uint32_t kept_count;
    uint64_t kept_bytes;
    bool has_failed; /* set by a merge that could not read it */
} skua_merged_pack;
typedef SKUA_LIST(skua_merged_pack *) skua_merged_packs;

/* Random, and not 0. */
uint64_t skua_index_new_id(void);

/* They are of one kind and column, and have at most SKUA_MOST_PACK_MEMBERS to keep; a file that several have is taken
 * from the first. Unless it is to be embedded, the pack is stored under `id`. `*out` lies in the state's arena. */
SKUA_MUST skua_status skua_merge_packs(skua_ctx *cx, skua_index_state *state, skua_merged_packs packs, uint64_t id,
                                       bool is_embedded, skua_pack *out);
