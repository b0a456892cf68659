#include "rows/sorter.h"

#include "rows/sort_entries.h"

enum { BATCHES_IN_A_RUN = 512 };

struct skua_sorter {
    const skua_order *order;
    skua_spill *spill;
    skua_arena *arena;
    bool is_bounded;
    size_t run_rows;
    skua_arena *heap;    /* the rows' strings, and the entries of runs */
    skua_row_pages open; /* of the run being filled */
    size_t open_count;
    skua_row_pages sorted;
    skua_sorted_runs in_memory;
    skua_sorted_runs on_disk;
    bool has_boundary; /* the last kept row, once there are enough: nothing after it can be wanted */
    skua_u128 boundary;
};

static void release_rows(void *object) {
    skua_sorter *sorter = object;
    skua_row_pages_release(&sorter->open);
    skua_row_pages_release(&sorter->sorted);
    skua_arena_release(sorter->heap);
    sorter->in_memory.count = 0;
}

skua_sorter *skua_sorter_new(skua_ctx *cx, skua_arena *arena, const skua_order *order, skua_spill *spill) {
    skua_sorter *sorter = SKUA_NEW(arena, skua_sorter);
    size_t batch_rows = (size_t)cx->query->settings.debug_batch_rows;
    bool is_bounded = order->kept_rows <= INT32_MAX / 2;
    *sorter =
        (skua_sorter){.order = order,
                      .spill = spill,
                      .arena = arena,
                      .is_bounded = is_bounded,
                      .run_rows = is_bounded ? order->kept_rows * 2 + batch_rows / 2 : BATCHES_IN_A_RUN * batch_rows,
                      .heap = skua_spill_heap(spill, arena)};
    skua_arena_defer(arena, release_rows, sorter);
    return sorter;
}

static skua_status close_run(skua_ctx *cx, skua_arena *scratch, skua_sorter *sorter) {
    size_t count = sorter->open_count;
    if (count == 0)
        return SKUA_OK;
    skua_sort_entry *entries;
    SKUA_SCOPED(skua_block) spare = {0};
    SKUA_TRY(skua_arena_alloc(cx, sorter->heap, count, sizeof *entries, &entries));
    SKUA_TRY(skua_block_ensure(cx, &spare, count * sizeof *entries));
    skua_sort_entry *end = entries;
    for (skua_row_page *page = sorter->open.first; page; end += page->count, page = page->next)
        skua_entries_of_page(scratch, sorter->order, page, end);
    SKUA_TRY(skua_sort_entries(cx, scratch, sorter->order, entries, (skua_sort_entry *)(void *)spare.data, count));
    SKUA_PUSH(sorter->arena, &sorter->in_memory, {.next = entries, .end = end});
    skua_row_pages_take(&sorter->sorted, &sorter->open);
    sorter->open_count = 0;
    return SKUA_OK;
}

static skua_status spill_runs(skua_ctx *cx, skua_arena *scratch, skua_sorter *sorter) {
    SKUA_TRY(close_run(cx, scratch, sorter));
    skua_sorted_run run;
    SKUA_TRY(skua_merge_to_disk(cx, sorter->order, sorter->spill, sorter->in_memory, &run));
    if (run.spilled.first)
        SKUA_PUSH(sorter->arena, &sorter->on_disk, run);
    release_rows(sorter);
    return SKUA_OK;
}

/* Keeps the leading rows, in fresh pages, so that memory stays in proportion to the limit. */
static skua_status drop_losers(skua_ctx *cx, skua_arena *scratch, skua_sorter *sorter) {
    SKUA_TRY(close_run(cx, scratch, sorter));
    const skua_sort_entry *entries = sorter->in_memory.items[--sorter->in_memory.count].next;
    SKUA_SCOPED(skua_arena) old_heap = *sorter->heap;
    *sorter->heap = (skua_arena){.budget = old_heap.budget};
    for (; sorter->open_count < sorter->order->kept_rows; sorter->open_count++) {
        const skua_sort_entry *entry = &entries[sorter->open_count];
        uint8_t *copy = NULL;
        SKUA_TRY(skua_row_pages_copy(cx, &sorter->open, sorter->heap, sorter->order->layout, entry->row, &copy));
        sorter->has_boundary = true;
        sorter->boundary = skua_entry_prefix(entry);
    }
    const skua_order *order = sorter->order;
    if (order->note_boundary && order->kept_rows > 0) {
        const skua_row_column *column = &order->layout->columns[order->keys.items[0].column];
        skua_vector last = skua_rows_read(scratch, column, &entries[order->kept_rows - 1].row, 1);
        skua_value value = skua_vector_get(&last, column->type, 0);
        order->note_boundary(order->listener, &value);
    }
    skua_row_pages_release(&sorter->sorted);
    return SKUA_OK;
}

/* A listener skips work by the boundary, and so is told soon. */
static bool is_run_full(const skua_sorter *sorter) {
    uint64_t kept_rows = sorter->order->kept_rows;
    if (!sorter->order->note_boundary || !sorter->is_bounded)
        return sorter->open_count >= sorter->run_rows;
    return sorter->open_count >= kept_rows + (sorter->has_boundary ? kept_rows / 2 + 1 : 0);
}

/* The worst of some rows that are enough: no row after it can be wanted. */
static skua_u128 worst_prefix(const skua_sort_entry *entries, size_t count) {
    skua_u128 worst = 0;
    for (size_t row = 0; row < count; row++)
        worst = SKUA_MAX(worst, skua_entry_prefix(&entries[row]));
    return worst;
}

/* Where each row beats the one before, as under a descending order of ascending data, the last few settle a batch. */
static skua_selection select_contenders(skua_arena *scratch, const skua_sorter *sorter, skua_vector *columns,
                                        uint32_t count) {
    const skua_order *order = sorter->order;
    SKUA_EACH(key, order->keys)
        columns[key->column] =
            skua_vector_flatten(scratch, &columns[key->column], order->layout->columns[key->column].type, count);
    skua_sort_entry *entries = SKUA_TAKE_ARRAY(scratch, skua_sort_entry, count);
    skua_prefix_encode(order, columns, count, entries);
    bool is_complete = skua_prefix_is_complete(order);
    uint32_t *rows = SKUA_TAKE_ARRAY(scratch, uint32_t, count);
    uint32_t kept = 0;
    skua_u128 bound =
        order->kept_rows <= count ? worst_prefix(entries + count - order->kept_rows, order->kept_rows) : ~(skua_u128)0;
    for (uint32_t row = 0; row < count; row++) {
        skua_u128 prefix = skua_entry_prefix(&entries[row]);
        if (prefix <= bound && (prefix < sorter->boundary || (prefix == sorter->boundary && !is_complete)))
            rows[kept++] = row;
    }
    return (skua_selection){rows, kept};
}

/* What the open rows will need while they are sorted. */
static size_t coming_bytes(const skua_sorter *sorter) {
    return sorter->open_count * 2 * sizeof(skua_sort_entry);
}

skua_status skua_sorter_add(skua_ctx *cx, skua_arena *scratch, skua_sorter *sorter, skua_vector *columns,
                            uint32_t count) {
    const skua_row_layout *layout = sorter->order->layout;
    if (sorter->has_boundary) {
        skua_selection contenders = select_contenders(scratch, sorter, columns, count);
        count = contenders.count;
        if (count == 0)
            return SKUA_OK;
        for (uint32_t index = 0; index < layout->column_count; index++)
            columns[index] = skua_vector_select(scratch, &columns[index], contenders);
    }
    skua_rows_flatten(scratch, layout, layout->column_count, columns, count);
    SKUA_TRY(skua_row_pages_append(cx, &sorter->open, sorter->heap, layout, columns, count, NULL));
    sorter->open_count += count;
    if (is_run_full(sorter))
        SKUA_TRY((sorter->is_bounded ? drop_losers : close_run)(cx, scratch, sorter));
    bool is_due = skua_spill_is_due(cx, sorter->spill, sorter->heap->budget->used_bytes, coming_bytes(sorter));
    return is_due ? spill_runs(cx, scratch, sorter) : SKUA_OK;
}

skua_status skua_sorter_add_pile(skua_ctx *cx, skua_arena *scratch, skua_sorter *sorter, skua_row_pile *pile,
                                 size_t allowed_bytes) {
    while (!skua_row_pile_is_empty(pile)) {
        SKUA_TRY(skua_poll(cx));
        SKUA_TRY(skua_row_pile_pop(cx, sorter->order->layout, pile, sorter->heap->budget, &sorter->open));
        sorter->open_count += sorter->open.last->count;
        if (sorter->open_count >= sorter->run_rows)
            SKUA_TRY(close_run(cx, scratch, sorter));
        if (sorter->heap->budget->used_bytes + coming_bytes(sorter) > allowed_bytes)
            SKUA_TRY(spill_runs(cx, scratch, sorter));
    }
    return SKUA_OK;
}

skua_status skua_sorter_finish(skua_ctx *cx, skua_arena *scratch, skua_sorter *sorter, skua_sorted_runs *out) {
    SKUA_TRY(close_run(cx, scratch, sorter));
    SKUA_EACH(run, sorter->in_memory) {
        SKUA_PUSH(sorter->arena, &sorter->on_disk, *run);
    }
    *out = sorter->on_disk;
    return SKUA_OK;
}
