/* The second half of an aggregate: merges one partition at a time, and gives its groups while they are in the cache.
 * A partition that does not fit in memory is first cut into pieces that do. */
#include "exec/aggregate/aggregation.h"
#include "rows/scatter.h"

enum { MOST_BITS_IN_A_CUT = 6, MERGE_BYTES_FOR_A_ROW = 32 };

typedef struct piece {
    skua_row_pile pile;
    uint32_t used_bits; /* of the hash; all of them if cutting would not help */
} piece;

typedef struct merger {
    skua_aggregation *aggregation;
    skua_arena *arena;
    SKUA_LIST(piece) waiting;
    skua_arena *heap;     /* for what merged states point at */
    skua_row_pile unread; /* of the current piece */
    skua_row_pages pages;
    skua_row_cursor unmerged;
    skua_group_index index;
    skua_block groups; /* the address of each group's first row */
    size_t group_count;
    size_t given_count;
} merger;

static uint32_t partition_count(const skua_aggregation *a) {
    return a->is_partitioned ? SKUA_PARTITION_COUNT : 1;
}

static size_t useful_workers(const skua_ctx *cx, const skua_source *source) {
    (void)cx;
    return partition_count(SKUA_CONTAINER(source, const skua_aggregation, source));
}

static void release_merger(void *object) {
    merger *m = object;
    SKUA_EACH(waiting, m->waiting) {
        skua_row_pile_release(&waiting->pile);
    }
    skua_row_pile_release(&m->unread);
    skua_row_pages_release(&m->pages);
    skua_group_index_release(&m->index);
    skua_block_release(&m->groups);
}

static skua_status start(skua_ctx *cx, skua_arena *arena, skua_source *source, void **local) {
    (void)cx;
    merger *m = SKUA_NEW(arena, merger);
    m->aggregation = SKUA_CONTAINER(source, skua_aggregation, source);
    m->arena = arena;
    m->heap = skua_arena_child(arena);
    skua_arena_defer(arena, release_merger, m);
    *local = m;
    return SKUA_OK;
}

static uint8_t **group_array(const merger *m) {
    return (uint8_t **)(void *)m->groups.data;
}

static bool may_repeat_keys(const skua_aggregation *a) {
    return a->is_partitioned || a->sink.locals.count > 1;
}

static void take_partition(merger *m, uint32_t partition) {
    const skua_aggregation *a = m->aggregation;
    piece whole = {.used_bits = a->is_partitioned ? SKUA_PARTITION_BITS : SKUA_HASH_BITS};
    SKUA_EACH(local, a->sink.locals) {
        skua_group_table *table = ((skua_aggregator *)*local)->table;
        if (a->is_partitioned)
            skua_row_pile_take(&whole.pile, &table->partitions[partition]);
        else
            skua_row_pages_take(&whole.pile.pages, &table->first_rows);
    }
    SKUA_PUSH(m->arena, &m->waiting, whole);
}

/* Into how many bits' worth of parts the piece must be cut. */
static uint32_t bits_to_cut(const skua_ctx *cx, const merger *m, uint32_t used_bits, size_t row_count) {
    if (!m->unread.spilled.first || row_count <= 1)
        return 0;
    size_t needed_bytes = m->unread.spilled.size_bytes + row_count * MERGE_BYTES_FOR_A_ROW;
    /* Merging may copy the bytes of states, into buffers that double. */
    needed_bytes += 3 * (m->unread.spilled.size_bytes - m->unread.spilled.row_count * m->aggregation->layout->row_size);
    size_t allowed_bytes = skua_worker_allowance(cx, SKUA_PARTITION_COUNT);
    if (cx->query->settings.debug_force_spill)
        allowed_bytes = needed_bytes / row_count * skua_batch_rows(cx);
    uint32_t bits = 0;
    while (needed_bytes >> bits > allowed_bytes && bits < MOST_BITS_IN_A_CUT)
        bits += MOST_BITS_IN_A_CUT / 2;
    return SKUA_MIN(bits, SKUA_HASH_BITS - used_bits);
}

static skua_status cut_piece(skua_ctx *cx, skua_arena *scratch, merger *m, skua_hash_cut cut) {
    skua_scatter *scatter = skua_scatter_new(scratch, m->aggregation->spill, m->aggregation->layout, cut);
    size_t row_count = skua_row_pile_count(&m->unread);
    SKUA_TRY(skua_scatter_pile(cx, scatter, &m->unread));
    SKUA_TRY(skua_scatter_spill(cx, scatter));
    for (const skua_row_pile *part = scatter->piles; part < scatter->piles + skua_hash_cut_count(cut); part++) {
        bool is_one_key = part->spilled.row_count == row_count && cut.bits == MOST_BITS_IN_A_CUT;
        if (part->spilled.first)
            SKUA_PUSH(m->arena, &m->waiting, (piece){*part, is_one_key ? SKUA_HASH_BITS : cut.used_bits + cut.bits});
    }
    return SKUA_OK;
}

static skua_status start_piece(skua_ctx *cx, skua_arena *scratch, merger *m) {
    piece latest = m->waiting.items[--m->waiting.count];
    m->unread = latest.pile;
    m->group_count = m->given_count = 0;
    skua_row_pages_release(&m->pages);
    skua_arena_release(m->heap);
    size_t row_count = skua_row_pile_count(&m->unread);
    uint32_t bits = bits_to_cut(cx, m, latest.used_bits, row_count);
    if (bits > 0)
        return cut_piece(cx, scratch, m, (skua_hash_cut){latest.used_bits, bits});
    SKUA_TRY(skua_block_ensure(cx, &m->groups, (row_count + 1) * sizeof(uint8_t *)));
    return may_repeat_keys(m->aggregation) ? skua_group_index_reset(cx, &m->index, row_count) : SKUA_OK;
}

static skua_status read_page(skua_ctx *cx, merger *m) {
    const skua_aggregation *a = m->aggregation;
    bool was_spilled = m->unread.spilled.first;
    SKUA_TRY(skua_row_pile_pop(cx, a->layout, &m->unread, &cx->query->budget, &m->pages));
    skua_row_page *page = m->pages.last;
    m->unmerged = (skua_row_cursor){.page = page};
    SKUA_EACH(slot, a->slots) {
        for (size_t row = 0; was_spilled && slot->call->aggregate->ops->holds_string && row < page->count; row++) {
            skua_string_state *moved = (void *)(page->rows + row * a->layout->row_size + slot->offset);
            moved->buffer = NULL;
            moved->capacity = 0;
        }
    }
    return SKUA_OK;
}

static void find_firsts(skua_arena *scratch, merger *m, uint8_t *const *rows, uint32_t count, uint8_t **firsts) {
    const skua_aggregation *a = m->aggregation;
    if (count > 0 && a->layout->key_count > 0 && may_repeat_keys(a)) {
        skua_group_index_add(scratch, &m->index, a->layout, (skua_key_run){rows[0], a->layout->row_size, count},
                             firsts);
        return;
    }
    for (uint32_t index = 0; index < count; index++)
        firsts[index] = a->layout->key_count > 0 ? rows[index] : m->pages.first->rows;
}

static skua_status merge_some(skua_ctx *cx, skua_arena *scratch, merger *m) {
    uint8_t **rows = SKUA_TAKE_ARRAY(scratch, uint8_t *, SKUA_BATCH_ROWS);
    uint8_t **firsts = SKUA_TAKE_ARRAY(scratch, uint8_t *, SKUA_BATCH_ROWS);
    uint32_t count = skua_row_cursor_next(&m->unmerged, m->aggregation->layout->row_size, SKUA_BATCH_ROWS, rows);
    find_firsts(scratch, m, rows, count, firsts);
    uint8_t **groups = group_array(m);
    size_t group_count = m->group_count;
    uint32_t repeats = 0;
    for (uint32_t index = 0; index < count; index++) {
        uint8_t *row = rows[index];
        uint8_t *first = firsts[index];
        groups[group_count] = rows[repeats] = row;
        firsts[repeats] = first;
        group_count += row == first;
        repeats += row != first;
    }
    m->group_count = group_count;
    for (uint32_t index = 0; repeats > 0 && index < m->aggregation->slots.count; index++) {
        skua_aggregate_run run = skua_slot_run(&m->aggregation->slots.items[index], scratch, m->heap);
        SKUA_TRY(run.aggregate->ops->merge(cx, &run, rows, firsts, repeats));
    }
    return SKUA_OK;
}

static skua_status give_some(skua_ctx *cx, skua_arena *scratch, merger *m, skua_batch *out) {
    const skua_aggregation *a = m->aggregation;
    uint8_t *const *rows = group_array(m) + m->given_count;
    out->count = (uint32_t)SKUA_MIN(m->group_count - m->given_count, skua_batch_rows(cx));
    m->given_count += out->count;
    for (uint32_t index = 0; index < a->output.count; index++) {
        uint32_t position = a->output.items[index];
        if (position < a->layout->key_count) {
            out->columns[index] = skua_rows_read(scratch, &a->layout->columns[position], rows, out->count);
            continue;
        }
        const skua_aggregate_slot *slot = &a->slots.items[position - a->layout->key_count];
        skua_aggregate_run run = skua_slot_run(slot, scratch, m->heap);
        SKUA_TRY((slot->call->gives_states ? skua_aggregate_export : run.aggregate->ops->finish)(
            cx, &run, rows, out->count, &out->columns[index]));
    }
    return SKUA_OK;
}

static skua_status next(skua_ctx *cx, skua_arena *scratch, void *local, skua_batch *out, skua_pull *pull) {
    merger *m = local;
    *pull = SKUA_PULL_READY;
    if (m->unmerged.page && m->unmerged.row == m->unmerged.page->count)
        m->unmerged.page = NULL;
    if (!m->unmerged.page && !skua_row_pile_is_empty(&m->unread))
        SKUA_TRY(read_page(cx, m));
    if (m->unmerged.page)
        return merge_some(cx, scratch, m);
    if (m->given_count < m->group_count)
        return give_some(cx, scratch, m, out);
    if (m->waiting.count == 0) {
        uint32_t partition = m->aggregation->next_partition++;
        if (partition >= partition_count(m->aggregation)) {
            *pull = SKUA_PULL_DONE;
            return SKUA_OK;
        }
        take_partition(m, partition);
    }
    return start_piece(cx, scratch, m);
}

const skua_source_ops skua_aggregation_source_ops = {.useful_workers = useful_workers, .start = start, .next = next};
