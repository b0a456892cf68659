/* rows/join_table.h: finds the build rows that have a key.
 * The rows are gathered first, and the index is chosen from their real count and range: a bitmap, when only existence
 * matters; an array addressed by a key's rank in that bitmap; or a chained hash table with tags in its pointers.
 * Threads fill it together, page by page, and then only read it, but for each row's "matched" flag. */
#pragma once

#include "rows/key_set.h"
#include "rows/pages.h"

typedef enum { SKUA_JOIN_BY_HASH, SKUA_JOIN_BY_ARRAY, SKUA_JOIN_BY_BITMAP } skua_join_method;

/* A row's extra bytes: the next row of its chain, with the flag in the lowest bit. */
enum { SKUA_JOIN_LINK_SIZE = 8 };

typedef struct skua_join_table {
    const skua_row_layout *layout;
    skua_join_method method;
    const skua_key_set *keys; /* a filled bitmap, unless the method is the hash table */
    uint32_t *ranks;
    uint64_t *heads;
    size_t mask;
    atomic_bool is_unique; /* once it is filled: known to have no key twice */
} skua_join_table;

/* The layout, the method and the keys are set. */
SKUA_MUST skua_status skua_join_table_allocate(skua_ctx *cx, skua_arena *arena, skua_join_table *table,
                                               size_t row_count);
void skua_join_table_insert(skua_ctx *cx, skua_arena *scratch, skua_join_table *table, uint8_t *const *rows,
                            uint32_t count);

/* One batch on its way through the table; it lives in the batch's scratch arena. */
typedef struct skua_join_search {
    skua_selection candidates; /* the probe rows that have a chain */
    uint8_t **chains;          /* for each, what is left of it; from a unique table, its one match */
    const uint8_t *keys;
    uint32_t next;
} skua_join_search;

typedef struct skua_join_pairs {
    skua_selection probe_rows; /* ascending */
    uint8_t **build_rows;      /* NULL from a bitmap */
} skua_join_pairs;

typedef enum {
    SKUA_ALL_MATCHES,
    SKUA_FIRST_MATCH,
    SKUA_UNFLAGGED_MATCHES /* flags rows as it goes, and leaves a key at its first flagged row; gives no pairs */
} skua_wanted_matches;

/* Flattens `keys` in place. */
skua_join_search skua_join_search_start(skua_ctx *cx, skua_arena *scratch, const skua_join_table *table,
                                        skua_vector *keys, uint32_t count);
/* The next pairs, at most SKUA_BATCH_ROWS. Probe rows whose byte in `settled` is set are passed over. */
skua_join_pairs skua_join_search_next(skua_arena *scratch, const skua_join_table *table, skua_wanted_matches wanted,
                                      const uint8_t *settled, skua_join_search *search);

SKUA_INLINE bool skua_join_search_is_done(const skua_join_search *search) {
    return search->next == search->candidates.count;
}

SKUA_INLINE uint64_t *skua_join_link(const skua_row_layout *layout, uint8_t *row) {
    return (uint64_t *)(void *)(row + layout->extra_offset);
}

SKUA_INLINE bool skua_join_row_is_matched(const skua_row_layout *layout, uint8_t *row) {
    return __atomic_load_n(skua_join_link(layout, row), __ATOMIC_RELAXED) & 1;
}

/* Threads that race here all store the same word. */
SKUA_INLINE void skua_join_row_set_matched(const skua_row_layout *layout, uint8_t *row) {
    uint64_t link = __atomic_load_n(skua_join_link(layout, row), __ATOMIC_RELAXED);
    if (!(link & 1))
        __atomic_store_n(skua_join_link(layout, row), link | 1, __ATOMIC_RELAXED);
}
