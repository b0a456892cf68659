/* The second half of an aggregate: merges one partition at a time, and gives its groups while they are in the cache. */
#include "exec/aggregate/aggregation.h"

typedef struct merger {
    skua_aggregation *aggregation;
    skua_arena *heap;     /* for what merged states point at */
    skua_row_pages pages; /* of the current partition */
    skua_row_cursor unmerged;
    skua_group_slots slots;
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
    skua_row_pages_release(&m->pages);
    skua_group_slots_release(&m->slots);
    skua_block_release(&m->groups);
}

static skua_status start(skua_ctx *cx, skua_arena *arena, skua_source *source, void **local) {
    (void)cx;
    merger *m = SKUA_NEW(arena, merger);
    m->aggregation = SKUA_CONTAINER(source, skua_aggregation, source);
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

static skua_status take_partition(skua_ctx *cx, merger *m, uint32_t partition) {
    const skua_aggregation *a = m->aggregation;
    skua_row_pages_release(&m->pages);
    skua_arena_reset(m->heap);
    SKUA_EACH(local, a->sink.locals) {
        skua_group_table *table = ((skua_aggregator *)*local)->table;
        skua_row_pages_take(&m->pages, a->is_partitioned ? &table->partitions[partition] : &table->first_rows);
    }
    size_t row_count = skua_row_pages_count(&m->pages);
    m->unmerged = (skua_row_cursor){.page = m->pages.first};
    m->group_count = m->given_count = 0;
    SKUA_TRY(skua_block_ensure(cx, &m->groups, (row_count + 1) * sizeof(uint8_t *)));
    return may_repeat_keys(a) ? skua_group_slots_reset(cx, &m->slots, row_count) : SKUA_OK;
}

static void find_firsts(merger *m, uint8_t *const *rows, uint32_t count, uint8_t **firsts) {
    const skua_aggregation *a = m->aggregation;
    if (a->layout->key_count > 0 && may_repeat_keys(a)) {
        skua_group_slots_merge(&m->slots, a->layout, rows, count, firsts);
        return;
    }
    for (uint32_t index = 0; index < count; index++)
        firsts[index] = a->layout->key_count > 0 ? rows[index] : m->pages.first->rows;
}

static skua_status merge_some(skua_ctx *cx, skua_arena *scratch, merger *m) {
    uint8_t **rows = SKUA_TAKE_ARRAY(scratch, uint8_t *, SKUA_BATCH_ROWS);
    uint8_t **firsts = SKUA_TAKE_ARRAY(scratch, uint8_t *, SKUA_BATCH_ROWS);
    uint32_t count = skua_row_cursor_next(&m->unmerged, m->aggregation->layout->row_size, SKUA_BATCH_ROWS, rows);
    find_firsts(m, rows, count, firsts);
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
    if (m->unmerged.page)
        return merge_some(cx, scratch, m);
    if (m->given_count < m->group_count)
        return give_some(cx, scratch, m, out);
    uint32_t partition = m->aggregation->next_partition++;
    if (partition < partition_count(m->aggregation))
        return take_partition(cx, m, partition);
    *pull = SKUA_PULL_DONE;
    return SKUA_OK;
}

const skua_source_ops skua_aggregation_source_ops = {.useful_workers = useful_workers, .start = start, .next = next};
