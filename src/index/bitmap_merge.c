/* Merges packs of bitmaps through a tree of losers. The rows of an entry are copied as they are. */
#include "index/bitmap.h"

/* A lookup reads the head, which lists the pages, and then a page: their sizes are kept in proportion. */
enum { WANTED_PAGES = 16384, SMALLEST_PAGE_BYTES = 8 * 1024, LARGEST_PAGE_BYTES = 128 * 1024 };

typedef struct lane {
    skua_u128 rank; /* the first bytes of the entry's key; all ones at the end */
    bool is_done;
    skua_pack_input *input;
    uint32_t next_page;
    skua_bitmap_cursor cursor;
} lane;

static skua_u128 rank_of(const skua_bitmap_cursor *cursor) {
    size_t size = SKUA_MIN(cursor->entry.key.size, sizeof(skua_u128));
    skua_u128 bytes = (skua_u128)__builtin_bswap64(skua_load_u64(cursor->key)) << 64 |
                      __builtin_bswap64(skua_load_u64(cursor->key + 8));
    return size == 0 ? 0 : bytes & ~(skua_u128)0 << (128 - 8 * size);
}

static skua_status advance(skua_ctx *cx, lane *self) {
    const skua_pack_head *head = self->input->pack->head;
    for (;;) {
        while (skua_bitmap_cursor_next(&self->cursor)) {
            self->rank = rank_of(&self->cursor);
            if (self->input->places[self->cursor.entry.member] >= 0)
                return SKUA_OK;
        }
        if (self->cursor.reader.has_failed)
            return skua_index_fail_damaged(cx);
        if (self->next_page == head->page_count)
            break;
        skua_page_span span = {self->next_page, self->next_page + 1};
        skua_bytes bytes;
        SKUA_TRY(self->input->read(cx, self->input, span, &bytes));
        skua_bitmap_cursor_open(head, skua_pack_page_in(head, span, bytes, self->next_page++), &self->cursor);
    }
    self->is_done = true;
    self->rank = ~(skua_u128)0;
    return SKUA_OK;
}

static bool precedes(const lane *a, const lane *b) {
    if (a->rank != b->rank)
        return a->rank < b->rank;
    if (a->is_done || b->is_done)
        return !a->is_done;
    int order = skua_index_key_compare(a->cursor.entry.key, b->cursor.entry.key);
    return order ? order < 0 : a < b;
}

/* Plays the lane up the tree, and gives the winner; NULL if it stopped at an empty place while the tree is filled. */
static lane *play(lane **losers, size_t leaf, lane *winner) {
    for (size_t node = leaf / 2; node > 0 && winner; node /= 2) {
        lane *other = losers[node];
        if (!other || precedes(other, winner)) {
            losers[node] = winner;
            winner = other;
        }
    }
    return winner;
}

skua_status skua_bitmap_merge(skua_ctx *cx, skua_pack_inputs inputs, skua_pack_head *merged, skua_pack_output *output) {
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    lane *lanes = SKUA_NEW_ARRAY(&arena, lane, inputs.count), *winner = NULL;
    lane **losers = SKUA_NEW_ARRAY(&arena, lane *, inputs.count);
    uint64_t size_bytes = 0;
    for (uint32_t index = 0; index < inputs.count; index++) {
        lanes[index].input = inputs.items[index];
        size_bytes += inputs.items[index]->pack->size_bytes;
        SKUA_TRY(advance(cx, &lanes[index]));
        winner = play(losers, (size_t)inputs.count + index, &lanes[index]);
    }
    size_t page_bytes = SKUA_MAX(size_bytes / WANTED_PAGES, SMALLEST_PAGE_BYTES);
    skua_bitmap_writer writer = {&arena, output, SKUA_MIN(page_bytes, LARGEST_PAGE_BYTES)};
    while (winner && !winner->is_done) {
        skua_bitmap_entry entry = winner->cursor.entry;
        entry.member = (uint32_t)winner->input->places[entry.member];
        SKUA_TRY(skua_bitmap_put(cx, &writer, &entry));
        SKUA_TRY(advance(cx, winner));
        winner = play(losers, inputs.count + (size_t)(winner - lanes), winner);
    }
    skua_pack_head head = *merged;
    SKUA_TRY(skua_bitmap_end_pages(cx, &writer, &head));
    return skua_pack_end(cx, output, &head);
}
