/* rows/sort_prefix.h: an order of rows, and the entries that stand for rows while they are sorted.
 * An entry carries 128 bits of its keys in a form that compares as a number, so most comparisons never touch a row. */
#pragma once

#include "rows/pages.h"

typedef struct skua_order_key {
    uint32_t column; /* in the layout */
    bool descending;
    bool nulls_first;
} skua_order_key;

/* Shared by the workers. */
typedef struct skua_order {
    const skua_row_layout *layout;
    SKUA_LIST(skua_order_key) keys;
    uint64_t kept_rows; /* no later row is wanted; UINT64_MAX for all */
    /* Optional: is told of the first key of the last kept row, whenever a worker has a better one. */
    void (*note_boundary)(void *listener, const skua_value *value);
    void *listener;
} skua_order;

typedef struct skua_sort_entry {
    uint64_t high;
    uint64_t low;
    uint8_t *row;
} skua_sort_entry;

/* Of a string that starts a prefix. */
enum { SKUA_PREFIX_STRING_BYTES = 15 };

/* Where a prefix starts: at a key, and for a string after a multiple of those bytes. */
typedef struct skua_key_place {
    uint32_t key;
    uint32_t skipped_bytes;
} skua_key_place;

/* The first key, from `first_key` on, that a prefix does not hold whole. */
uint32_t skua_prefix_end(const skua_order *order, uint32_t first_key);

/* Whether equal prefixes mean equal keys. */
SKUA_INLINE bool skua_prefix_is_complete(const skua_order *order) {
    return skua_prefix_end(order, 0) == order->keys.count;
}

/* Fills `high` and `low` from the layout's vectors, of which those of the keys are flat. */
void skua_prefix_encode(const skua_order *order, const skua_vector *columns, uint32_t count, skua_sort_entry *entries);
/* Fills them from each entry's row. */
void skua_prefix_encode_rows(skua_arena *scratch, const skua_order *order, skua_key_place from, size_t count,
                             skua_sort_entry *entries);
void skua_entries_of_page(skua_arena *scratch, const skua_order *order, skua_row_page *page, skua_sort_entry *out);

bool skua_row_precedes(const skua_order *order, const uint8_t *a, const uint8_t *b);

SKUA_INLINE skua_u128 skua_entry_prefix(const skua_sort_entry *entry) {
    return (skua_u128)entry->high << 64 | entry->low;
}

SKUA_INLINE bool skua_entry_precedes(const skua_order *order, bool is_complete, const skua_sort_entry *a,
                                     const skua_sort_entry *b) {
    if (!is_complete && skua_entry_prefix(a) == skua_entry_prefix(b))
        return skua_row_precedes(order, a->row, b->row);
    return skua_entry_prefix(a) < skua_entry_prefix(b);
}
