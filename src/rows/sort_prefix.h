/* rows/sort_prefix.h: the order of sort entries: first their prefixes, then, on a tie, their rows. */
#pragma once

#include "rows/sorter.h"

/* Whether equal prefixes mean equal keys. */
bool skua_prefix_is_complete(const skua_order *order);
/* Fills `high` and `low` from the layout's vectors, of which those of the keys are flat. */
void skua_prefix_encode(const skua_order *order, const skua_vector *columns, uint32_t count, skua_sort_entry *entries);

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
