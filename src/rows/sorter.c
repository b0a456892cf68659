#include "rows/sorter.h"

#include "base/buffer.h"
#include "rows/sort_prefix.h"

enum { BATCHES_IN_A_RUN = 64, INSERTION_SORT_ROWS = 8, POLLED_SORT_ROWS = 1 << 16 };

struct skua_sorter {
    const skua_order *order;
    skua_arena *arena;
    bool is_complete;
    bool is_bounded;
    size_t run_rows;
    skua_row_pages pages;
    skua_arena heap;
    skua_buffer entries; /* of the run being filled */
    skua_block spare;
    skua_sorted_runs runs;
    bool has_boundary; /* the last kept row, once there are enough: nothing after it can be wanted */
    skua_u128 boundary;
};

static void release_sorter(void *object) {
    skua_sorter *sorter = object;
    skua_row_pages_release(&sorter->pages);
    skua_arena_release(&sorter->heap);
    skua_buffer_release(&sorter->entries);
    skua_block_release(&sorter->spare);
}

skua_sorter *skua_sorter_new(skua_ctx *cx, skua_arena *arena, const skua_order *order) {
    skua_sorter *sorter = SKUA_NEW(arena, skua_sorter);
    size_t batch_rows = (size_t)cx->query->settings.debug_batch_rows;
    bool is_bounded = order->kept_rows <= UINT32_MAX;
    *sorter =
        (skua_sorter){.order = order,
                      .arena = arena,
                      .is_complete = skua_prefix_is_complete(order),
                      .is_bounded = is_bounded,
                      .run_rows = is_bounded ? order->kept_rows * 2 + batch_rows / 2 : BATCHES_IN_A_RUN * batch_rows,
                      .heap = skua_arena_for(cx),
                      .entries = skua_buffer_for(cx)};
    skua_arena_defer(arena, release_sorter, sorter);
    return sorter;
}

static void insertion_sort(const skua_sorter *sorter, skua_sort_entry *entries, size_t count) {
    for (size_t sorted = 1; sorted < count; sorted++) {
        skua_sort_entry moving = entries[sorted];
        size_t at = sorted;
        for (; at > 0 && skua_entry_precedes(sorter->order, sorter->is_complete, &moving, &entries[at - 1]); at--)
            entries[at] = entries[at - 1];
        entries[at] = moving;
    }
}

SKUA_INLINE void merge_halves(const skua_order *order, bool is_complete, const skua_sort_entry *from, size_t half,
                              size_t count, skua_sort_entry *to) {
    const skua_sort_entry *left = from;
    const skua_sort_entry *right = from + half;
    bool overlaps = skua_entry_precedes(order, is_complete, right, right - 1);
    while (overlaps && left < from + half && right < from + count) {
        bool takes_right = skua_entry_precedes(order, is_complete, right, left);
        *to++ = *(takes_right ? right : left);
        right += takes_right;
        left += !takes_right;
    }
    size_t left_over = (size_t)(from + half - left);
    memcpy(to, left, left_over * sizeof *to);
    memcpy(to + left_over, right, (size_t)(from + count - right) * sizeof *to);
}

/* A merge sort: stable, and with no bad input. Both arrays start with the entries, and `to` ends sorted. */
static skua_status sort_into(skua_ctx *cx, const skua_sorter *sorter, skua_sort_entry *from, skua_sort_entry *to,
                             size_t count) {
    if (count <= INSERTION_SORT_ROWS) {
        insertion_sort(sorter, to, count);
        return SKUA_OK;
    }
    size_t half = count / 2;
    SKUA_TRY(sort_into(cx, sorter, to, from, half));
    SKUA_TRY(sort_into(cx, sorter, to + half, from + half, count - half));
    if (sorter->is_complete)
        merge_halves(sorter->order, true, from, half, count, to);
    else
        merge_halves(sorter->order, false, from, half, count, to);
    return count >= POLLED_SORT_ROWS ? skua_poll(cx) : SKUA_OK;
}

static skua_sort_entry *open_entries(const skua_sorter *sorter) {
    return (skua_sort_entry *)(void *)sorter->entries.block.data;
}

static size_t open_count(const skua_sorter *sorter) {
    return sorter->entries.size / sizeof(skua_sort_entry);
}

static skua_status close_run(skua_ctx *cx, skua_sorter *sorter) {
    size_t count = open_count(sorter);
    if (count == 0)
        return SKUA_OK;
    skua_sort_entry *run;
    SKUA_TRY(skua_arena_alloc(cx, sorter->arena, count, sizeof *run, &run));
    memcpy(run, open_entries(sorter), count * sizeof *run);
    SKUA_TRY(sort_into(cx, sorter, open_entries(sorter), run, count));
    SKUA_PUSH(sorter->arena, &sorter->runs, {run, run + count});
    sorter->entries.size = 0;
    return SKUA_OK;
}

/* Keeps the leading rows, in fresh pages, so that memory stays in proportion to the limit. */
static skua_status drop_losers(skua_ctx *cx, skua_sorter *sorter) {
    const skua_row_layout *layout = sorter->order->layout;
    skua_sort_entry *entries = open_entries(sorter);
    size_t kept_rows = sorter->order->kept_rows;
    SKUA_TRY(skua_block_ensure(cx, &sorter->spare, sorter->entries.size));
    SKUA_TRY(
        sort_into(cx, sorter, memcpy(sorter->spare.data, entries, sorter->entries.size), entries, open_count(sorter)));

    SKUA_SCOPED(skua_row_pages) old_pages = sorter->pages;
    SKUA_SCOPED(skua_arena) old_heap = sorter->heap;
    sorter->pages = (skua_row_pages){0};
    sorter->heap = skua_arena_for(cx);
    for (size_t index = 0; index < kept_rows; index++) {
        uint8_t *row = NULL;
        SKUA_TRY(skua_row_pages_add(cx, &sorter->pages, layout->row_size, &row));
        entries[index].row = memcpy(row, entries[index].row, layout->row_size);
        SKUA_TRY(skua_row_keep_strings(cx, &sorter->heap, layout, row));
    }
    sorter->entries.size = kept_rows * sizeof *entries;
    sorter->has_boundary = kept_rows > 0;
    sorter->boundary = kept_rows > 0 ? skua_entry_prefix(&entries[kept_rows - 1]) : 0;
    return SKUA_OK;
}

static skua_selection select_contenders(skua_arena *scratch, const skua_sorter *sorter, skua_sort_entry *entries,
                                        uint32_t count) {
    uint32_t *rows = SKUA_TAKE_ARRAY(scratch, uint32_t, count);
    uint32_t kept = 0;
    for (uint32_t row = 0; row < count; row++) {
        skua_u128 prefix = skua_entry_prefix(&entries[row]);
        if (prefix < sorter->boundary || (prefix == sorter->boundary && !sorter->is_complete)) {
            entries[kept] = entries[row];
            rows[kept++] = row;
        }
    }
    return (skua_selection){rows, kept};
}

skua_status skua_sorter_add(skua_ctx *cx, skua_arena *scratch, skua_sorter *sorter, skua_vector *columns,
                            uint32_t count) {
    const skua_row_layout *layout = sorter->order->layout;
    SKUA_EACH(key, sorter->order->keys)
        columns[key->column] =
            skua_vector_flatten(scratch, &columns[key->column], layout->columns[key->column].type, count);
    skua_sort_entry *entries = SKUA_TAKE_ARRAY(scratch, skua_sort_entry, count);
    skua_prefix_encode(sorter->order, columns, count, entries);
    if (sorter->has_boundary) {
        skua_selection contenders = select_contenders(scratch, sorter, entries, count);
        count = contenders.count;
        if (count == 0)
            return SKUA_OK;
        for (uint32_t index = 0; index < layout->column_count; index++)
            columns[index] = skua_vector_select(scratch, &columns[index], contenders);
    }
    skua_rows_flatten(scratch, layout, layout->column_count, columns, count);
    uint8_t **rows = SKUA_TAKE_ARRAY(scratch, uint8_t *, count);
    SKUA_TRY(skua_row_pages_append(cx, &sorter->pages, &sorter->heap, layout, columns, count, rows));
    for (uint32_t row = 0; row < count; row++)
        entries[row].row = rows[row];
    skua_buffer_append(&sorter->entries, entries, count * sizeof *entries);
    SKUA_TRY(skua_buffer_check(cx, &sorter->entries));
    if (open_count(sorter) < sorter->run_rows)
        return SKUA_OK;
    return sorter->is_bounded ? drop_losers(cx, sorter) : close_run(cx, sorter);
}

skua_status skua_sorter_finish(skua_ctx *cx, skua_sorter *sorter, skua_sorted_runs *out) {
    SKUA_TRY(close_run(cx, sorter));
    skua_buffer_release(&sorter->entries);
    skua_block_release(&sorter->spare);
    *out = sorter->runs;
    return SKUA_OK;
}

/* The runs are a binary heap, ordered by their next entries. */
static void sift_down(const skua_order *order, bool is_complete, skua_sorted_runs *runs, size_t at) {
    skua_sorted_run *heap = runs->items;
    skua_sorted_run moving = heap[at];
    for (size_t child = at * 2 + 1; child < runs->count; at = child, child = at * 2 + 1) {
        child +=
            child + 1 < runs->count && skua_entry_precedes(order, is_complete, heap[child + 1].next, heap[child].next);
        if (!skua_entry_precedes(order, is_complete, heap[child].next, moving.next))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moving;
}

void skua_merge_start(const skua_order *order, skua_sorted_runs *runs) {
    for (size_t at = runs->count / 2; at-- > 0;)
        sift_down(order, skua_prefix_is_complete(order), runs, at);
}

uint32_t skua_merge_next(const skua_order *order, skua_sorted_runs *runs, uint32_t limit, uint8_t **rows) {
    bool is_complete = skua_prefix_is_complete(order);
    uint32_t count = 0;
    for (; count < limit && runs->count > 0; count++) {
        skua_sorted_run *top = &runs->items[0];
        rows[count] = top->next++->row;
        __builtin_prefetch(rows[count]);
        if (top->next == top->end)
            *top = runs->items[--runs->count];
        sift_down(order, is_complete, runs, 0);
    }
    return count;
}
