/* rows/sorter.h: sorts rows, or keeps only the first few.
 * Each worker cuts its rows into sorted runs, and one merge reads them all. An entry carries the leading 128 bits of
 * its keys in a form that compares as a number, so most comparisons never touch a row. */
#pragma once

#include "rows/pages.h"

typedef struct skua_order_key {
    uint32_t column; /* in the layout */
    bool descending;
    bool nulls_first;
} skua_order_key;

/* Shared by the workers. The layout has no keys of its own. */
typedef struct skua_order {
    const skua_row_layout *layout;
    SKUA_LIST(skua_order_key) keys;
    uint64_t kept_rows; /* no later row is wanted; UINT64_MAX for all */
} skua_order;

typedef struct skua_sort_entry {
    uint64_t high;
    uint64_t low;
    uint8_t *row;
} skua_sort_entry;

typedef struct skua_sorted_run {
    const skua_sort_entry *next;
    const skua_sort_entry *end;
} skua_sorted_run;
typedef SKUA_LIST(skua_sorted_run) skua_sorted_runs;

typedef struct skua_sorter skua_sorter;

/* `arena` owns the sorter and its rows. */
skua_sorter *skua_sorter_new(skua_ctx *cx, skua_arena *arena, const skua_order *order);
/* One vector for each column of the layout; the array is changed. */
SKUA_MUST skua_status skua_sorter_add(skua_ctx *cx, skua_arena *scratch, skua_sorter *sorter, skua_vector *columns,
                                      uint32_t count);
SKUA_MUST skua_status skua_sorter_finish(skua_ctx *cx, skua_sorter *sorter, skua_sorted_runs *out);

/* Arranges runs, none of them empty, for `skua_merge_next`. */
void skua_merge_start(const skua_order *order, skua_sorted_runs *runs);
/* The next rows in order, up to `limit`; 0 at the end. */
uint32_t skua_merge_next(const skua_order *order, skua_sorted_runs *runs, uint32_t limit, uint8_t **rows);
