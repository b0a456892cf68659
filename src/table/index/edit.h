/* index/edit.h: changes a folder of indexes: new packs, then a new manifest, then the pointer, by a conditional write.
 * A change that loses a race is made again. For the query's calling thread outside any task.
 *
 * Packs are merged until each is more than twice as large as all smaller ones together. So their number grows with the
 * logarithm of the commits, and so does the number of times that one index is copied. */
#pragma once

#include "table/index/state.h"

typedef struct skua_index_edit {
    skua_packs fresh; /* in memory or spilled, with their heads */
    uint64_t most_embedded_bytes;
    uint64_t most_merged_bytes;        /* of a pack that is made by merging; with 0 the stored ones stay as they are */
    const skua_index_options *options; /* NULL leaves the manifest's */
    SKUA_LIST(uint64_t) dropped_packs;
    /* Optional, and not beside `fresh`. With it every pack is looked at, and one that has lost a good part of its
     * members is written again. */
    bool (*keeps)(const struct skua_index_edit *edit, const skua_pack *pack, const skua_pack_member *member);
    bool deletes_at_once; /* what it replaces; otherwise the next change does */
} skua_index_edit;

/* If nothing would change, it writes nothing. */
SKUA_MUST skua_status skua_index_edit_apply(skua_ctx *cx, const skua_table *table, skua_index_place place,
                                            const skua_index_edit *edit);
