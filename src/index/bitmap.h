/* index/bitmap.h: the pages of a pack of bitmaps: for each value, in order, the rows that hold it in each file.
 * So the rows of a value, of a range of values, and of the least or greatest values all lie in neighbouring pages. */
#pragma once

#include "index/pack.h"

enum { SKUA_ENTRY_SPAN = 65536 };

/* Some rows of one file, all less than SKUA_ENTRY_SPAN from the first. */
typedef struct skua_entry_rows {
    uint64_t first;
    uint32_t count;
    bool has_bits;   /* `rest` has a bit for each row after the first; else the gaps between them */
    skua_bytes rest; /* empty if they are consecutive */
} skua_entry_rows;

/* False if a row lies past `row_count`. */
bool skua_entry_rows_mark(const skua_entry_rows *rows, uint64_t *bits, uint64_t row_count);

typedef struct skua_bitmap_entry {
    skua_bytes key;
    uint32_t member;
    skua_entry_rows rows;
} skua_bitmap_entry;

/* It must not move. */
typedef struct skua_bitmap_cursor {
    skua_bitmap_entry entry;
    skua_index_reader reader;
    uint32_t member_count;
    uint8_t key[SKUA_MOST_KEY_BYTES];
} skua_bitmap_cursor;

void skua_bitmap_cursor_open(const skua_pack_head *head, skua_bytes page, skua_bitmap_cursor *out);
/* False at the page's end, or if its reader has failed. */
bool skua_bitmap_cursor_next(skua_bitmap_cursor *cursor);

/* The pages that may have keys from `low` to `high`, which may be NULL for no bound. */
skua_page_span skua_bitmap_pages_between(const skua_pack_head *head, skua_bytes low, const skua_bytes *high);

/* Set the first three. */
typedef struct skua_bitmap_writer {
    skua_arena *arena;
    skua_pack_output *output;
    size_t page_bytes;
    SKUA_LIST(skua_pack_page) pages;
    skua_pack_page next;
    size_t key_size;
    uint8_t key[SKUA_MOST_KEY_BYTES];
} skua_bitmap_writer;

/* Keys must not descend. */
SKUA_MUST skua_status skua_bitmap_put(skua_ctx *cx, skua_bitmap_writer *writer, const skua_bitmap_entry *entry);
/* The same for the first member's rows at these distances from `first`, which ascend from 0. */
SKUA_MUST skua_status skua_bitmap_put_rows(skua_ctx *cx, skua_bitmap_writer *writer, skua_bytes key, uint64_t first,
                                           const uint16_t *distances, uint32_t count);
/* Ends the last page, and gives `head` its pages. */
SKUA_MUST skua_status skua_bitmap_end_pages(skua_ctx *cx, skua_bitmap_writer *writer, skua_pack_head *head);

/* bitmap_merge.c. `merged` has its members. */
SKUA_MUST skua_status skua_bitmap_merge(skua_ctx *cx, skua_pack_inputs inputs, skua_pack_head *merged,
                                        skua_pack_output *output);
