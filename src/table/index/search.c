#include "table/index/search.h"

#include <stdlib.h>

#include "index/bitmap.h"
#include "index/bloom.h"

/* What a search may cost is measured in rows that a scan would test in the same time. */
enum { BYTES_FOR_A_ROW = 4, ROWS_FOR_A_PASSED_ENTRY = 4, ROWS_FOR_A_FOUND_ENTRY = 24, FREE_ROWS = 500000 };
enum { MOST_REMOTE_READS = 8, MOST_LOCAL_READS = 1024 };

typedef struct skua_sought_keys {
    skua_bytes low;
    skua_bytes high; /* `data` is NULL for no bound */
    bool includes_low;
    bool includes_high;
} sought_keys;

typedef struct skua_hit {
    struct skua_hit *earlier;
    skua_entry_rows rows;
} hit;

/* ---- Planning ---- */

/* Spans come in ascending order. */
static void add_span(skua_arena *arena, skua_page_reads *reads, skua_page_span span) {
    skua_page_span *last = reads->count > 0 ? &reads->items[reads->count - 1].span : NULL;
    if (last && span.first <= last->end)
        last->end = SKUA_MAX(last->end, span.end);
    else if (span.first < span.end)
        SKUA_PUSH(arena, reads, {span});
}

/* Closes the narrowest gaps. */
static void limit_reads(skua_arena *arena, skua_page_reads *reads, uint32_t most) {
    if (reads->count <= most)
        return;
    uint64_t *gaps = SKUA_TAKE_ARRAY(arena, uint64_t, reads->count - 1);
    for (uint32_t index = 1; index < reads->count; index++)
        gaps[index - 1] = reads->items[index].span.first - reads->items[index - 1].span.end;
    qsort(gaps, reads->count - 1, sizeof *gaps, skua_compare_u64);
    skua_page_read *last = reads->items;
    for (const skua_page_read *next = last + 1; next < reads->items + reads->count; next++) {
        if (next->span.first - last->span.end <= gaps[reads->count - 1 - most])
            last->span.end = next->span.end;
        else
            *++last = *next;
    }
    reads->count = (uint32_t)(last + 1 - reads->items);
}

static void plan_hashes(skua_arena *arena, skua_pack_search *self) {
    const skua_pack_head *head = self->viewed->pack.head;
    skua_value_ranges points = self->leaf->ranges;
    self->hashes = SKUA_TAKE_ARRAY(arena, uint64_t, points.count);
    for (uint32_t index = 0; index < points.count; index++)
        self->hashes[index] =
            skua_index_hash(skua_type_physical(points.items[index].low.type), &points.items[index].low.as);
    qsort(self->hashes, points.count, sizeof *self->hashes, skua_compare_u64);
    for (uint32_t index = 0; index < points.count; index++) {
        uint32_t page = skua_bloom_page_of(head, self->hashes[index]);
        add_span(arena, &self->reads, (skua_page_span){page, page + 1});
    }
    self->cost_in_rows = (uint64_t)points.count * head->members.count * ROWS_FOR_A_PASSED_ENTRY;
}

/* A key that is cut stands for values on both sides of the end, so it is included and the answer is loose. */
static skua_bytes key_of_end(skua_arena *arena, skua_pack_search *self, const skua_value *end, bool *includes) {
    uint8_t room[SKUA_MOST_KEY_BYTES];
    skua_bytes key = skua_index_key(skua_type_physical(end->type), &end->as, room);
    *includes |= skua_index_key_is_cut(key);
    self->is_exact &= !skua_index_key_is_cut(key);
    return (skua_bytes){skua_arena_copy(arena, key.data, key.size), key.size};
}

static uint32_t count_sought(const skua_range_test *leaf) {
    return leaf->ranges.count + leaf->passes_null;
}

static void plan_keys(skua_arena *arena, skua_pack_search *self) {
    const skua_pack_head *head = self->viewed->pack.head;
    const skua_bytes null_key = skua_bytes_of("");
    sought_keys *next = self->keys = SKUA_TAKE_ARRAY(arena, sought_keys, count_sought(self->leaf));
    self->is_exact = true;
    if (self->leaf->passes_null)
        *next++ = (sought_keys){null_key, null_key, true, true};
    SKUA_EACH(range, self->leaf->ranges) {
        *next = (sought_keys){null_key, .includes_low = range->includes_low && !range->low.is_null,
                              .includes_high = range->includes_high};
        if (!range->low.is_null)
            next->low = key_of_end(arena, self, &range->low, &next->includes_low);
        if (!range->high.is_null)
            next->high = key_of_end(arena, self, &range->high, &next->includes_high);
        next++;
    }
    for (const sought_keys *keys = self->keys; keys < next; keys++) {
        /* No key lies between NULL's and this one. */
        skua_bytes low = keys->low.size == 0 && !keys->includes_low ? (skua_bytes){null_key.data, 1} : keys->low;
        skua_page_span span = skua_bitmap_pages_between(head, low, keys->high.data ? &keys->high : NULL);
        add_span(arena, &self->reads, span);
        if (span.end > span.first + 2)
            self->cost_in_rows += ROWS_FOR_A_FOUND_ENTRY * (head->pages[span.end - 1].entries_before -
                                                            head->pages[span.first + 1].entries_before);
    }
}

skua_pack_search *skua_pack_search_new(skua_arena *arena, const skua_range_test *leaf, skua_viewed_pack *viewed) {
    const skua_pack_head *head = viewed->pack.head;
    bool is_bloom = viewed->pack.kind == SKUA_BLOOM_FILTER;
    if (viewed->is_unusable || (is_bloom && !skua_range_test_is_listed(leaf)))
        return NULL;
    skua_pack_search *self = SKUA_NEW(arena, skua_pack_search);
    *self = (skua_pack_search){leaf, viewed};
    (is_bloom ? plan_hashes : plan_keys)(arena, self);
    limit_reads(arena, &self->reads, skua_local_path(viewed->file.path) ? MOST_LOCAL_READS : MOST_REMOTE_READS);
    SKUA_EACH(read, self->reads) {
        uint64_t size = skua_pack_page_offset(head, read->span.end) - skua_pack_page_offset(head, read->span.first);
        self->cost_in_rows += size / BYTES_FOR_A_ROW;
        if (!is_bloom)
            self->cost_in_rows += ROWS_FOR_A_PASSED_ENTRY * (head->pages[read->span.end].entries_before -
                                                             head->pages[read->span.first].entries_before);
    }
    return self;
}

bool skua_pack_search_pays(const skua_pack_search *search) {
    return search->wanted_rows > 0 && search->cost_in_rows <= search->wanted_rows + FREE_ROWS;
}

/* ---- Answering ---- */

static void find_hashes(skua_pack_search *self) {
    const skua_pack_head *head = self->viewed->pack.head;
    const skua_page_read *read = self->reads.items;
    for (const uint64_t *hash = self->hashes; hash < self->hashes + self->leaf->ranges.count; hash++) {
        uint32_t number = skua_bloom_page_of(head, *hash);
        while (read->span.end <= number)
            read++;
        const uint8_t *page = skua_pack_page_in(head, read->span, read->bytes, number).data;
        for (uint32_t member = 0; member < head->members.count; member++)
            self->may_match[member] |= skua_bloom_member_may_hold(head, &head->members.items[member], page, *hash);
    }
}

static bool is_past(skua_bytes key, const sought_keys *keys) {
    return keys->high.data && skua_index_key_compare(key, keys->high) >= keys->includes_high;
}

/* Moves `*keys` on as the page's keys pass them. */
static skua_status find_in_page(skua_ctx *cx, skua_arena *arena, skua_pack_search *self, skua_bytes page,
                                const sought_keys **keys) {
    const sought_keys *end = self->keys + count_sought(self->leaf);
    skua_bitmap_cursor cursor;
    const skua_bitmap_entry *entry = &cursor.entry;
    skua_bitmap_cursor_open(self->viewed->pack.head, page, &cursor);
    while (*keys < end && skua_bitmap_cursor_next(&cursor)) {
        if (skua_index_key_compare(entry->key, (*keys)->low) < !(*keys)->includes_low)
            continue;
        while (*keys < end && is_past(entry->key, *keys))
            ++*keys;
        if (*keys == end || skua_index_key_compare(entry->key, (*keys)->low) < !(*keys)->includes_low)
            continue;
        hit **last = &self->last_hits[entry->member];
        *last = skua_arena_copy(arena, &(hit){*last, entry->rows}, sizeof(hit));
        self->may_match[entry->member] = true;
    }
    return cursor.reader.has_failed ? skua_index_fail_damaged(cx) : skua_poll(cx);
}

static skua_status find_keys(skua_ctx *cx, skua_arena *arena, skua_pack_search *self) {
    const skua_pack_head *head = self->viewed->pack.head;
    const sought_keys *keys = self->keys;
    self->last_hits = SKUA_NEW_ARRAY(arena, hit *, head->members.count);
    SKUA_EACH(read, self->reads)
        for (uint32_t page = read->span.first; page < read->span.end; page++)
            SKUA_TRY(find_in_page(cx, arena, self, skua_pack_page_in(head, read->span, read->bytes, page), &keys));
    return SKUA_OK;
}

skua_status skua_pack_search_run(skua_ctx *cx, skua_index_view *view, skua_pack_search *search) {
    skua_viewed_pack *viewed = search->viewed;
    bool is_read;
    /* What it reads and finds is held until the scan ends, and the scan needs the memory more. */
    if (search->state == SKUA_SEARCH_IDLE &&
        search->cost_in_rows > skua_budget_available(&cx->query->budget) / 2 / BYTES_FOR_A_ROW) {
        search->state = SKUA_SEARCH_FAILED;
        return SKUA_OK;
    }
    search->state = SKUA_SEARCH_READING;
    SKUA_TRY(skua_index_view_read(cx, view, viewed, search->reads, &is_read));
    if (!is_read)
        return SKUA_OK;
    search->may_match = SKUA_NEW_ARRAY(view->arena, bool, viewed->pack.head->members.count);
    if (!viewed->is_unusable && search->hashes)
        find_hashes(search);
    else if (!viewed->is_unusable && find_keys(cx, view->arena, search) != SKUA_OK)
        skua_index_view_give_up(cx, view, viewed);
    search->state = viewed->is_unusable ? SKUA_SEARCH_FAILED : SKUA_SEARCH_ANSWERED;
    return skua_poll(cx);
}

skua_status skua_pack_search_choose(skua_ctx *cx, skua_arena *arena, const skua_pack_search *search, uint32_t member,
                                    int64_t row_count, skua_chosen_rows *out) {
    out->is_none = !search->may_match[member];
    if (out->is_none || !search->last_hits)
        return SKUA_OK;
    uint64_t *bits;
    SKUA_TRY(skua_row_bits_new(cx, arena, row_count, &bits));
    for (const hit *found = search->last_hits[member]; found; found = found->earlier)
        if (!skua_entry_rows_mark(&found->rows, bits, (uint64_t)row_count))
            return SKUA_OK;
    *out = (skua_chosen_rows){.bits = bits, .is_exact = search->is_exact};
    return SKUA_OK;
}
