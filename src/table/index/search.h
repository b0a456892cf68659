/* index/search.h: one test of one column, answered by one pack for all its files. */
#pragma once

#include "table/file_index.h"
#include "table/index/view.h"

typedef struct skua_pack_search {
    const skua_range_test *leaf;
    skua_viewed_pack *viewed;
    enum { SKUA_SEARCH_IDLE, SKUA_SEARCH_READING, SKUA_SEARCH_ANSWERED, SKUA_SEARCH_FAILED } state;
    uint64_t wanted_rows; /* of the files that it was asked about */

    /* The rest is private. */
    skua_page_reads reads;
    uint64_t cost_in_rows;
    uint64_t *hashes;
    struct skua_sought_keys *keys;
    bool is_exact;
    bool *may_match;             /* for each member */
    struct skua_hit **last_hits; /* likewise, in a pack of bitmaps */
} skua_pack_search;

/* Does no I/O. NULL if such a pack cannot answer such a test. */
skua_pack_search *skua_pack_search_new(skua_arena *arena, const skua_range_test *leaf, skua_viewed_pack *viewed);
/* Whether it costs less than testing `wanted_rows` would. */
bool skua_pack_search_pays(const skua_pack_search *search);
/* Goes as far as it can without waiting. */
SKUA_MUST skua_status skua_pack_search_run(skua_ctx *cx, skua_index_view *view, skua_pack_search *search);

/* These are for an answered search, and any thread. */
SKUA_INLINE bool skua_pack_search_may_match(const skua_pack_search *search, uint32_t member) {
    return search->may_match[member];
}
SKUA_MUST skua_status skua_pack_search_choose(skua_ctx *cx, skua_arena *arena, const skua_pack_search *search,
                                              uint32_t member, int64_t row_count, skua_chosen_rows *out);
