#include "rows/group_table.h"

/* With full batches that is 32,768 groups in an index of 512 KiB; with tiny ones, small tests overflow too. */
enum { BATCHES_BEFORE_OVERFLOW = 16, BUCKETS_AHEAD = 24, FILLS_IN_A_REST = 8 };

SKUA_INLINE uint32_t partition_of(const uint8_t *row) {
    return skua_row_hash(row) >> (32 - SKUA_PARTITION_BITS);
}

static void release_table(void *object) {
    skua_group_table *table = object;
    skua_group_index_release(&table->index);
    skua_row_pages_release(&table->first_rows);
    for (size_t index = 0; index < SKUA_PARTITION_COUNT; index++)
        skua_row_pile_release(&table->partitions[index]);
}

skua_group_table *skua_group_table_new(skua_ctx *cx, skua_arena *arena, skua_arena *heap,
                                       const skua_row_layout *layout) {
    skua_group_table *table = SKUA_NEW(arena, skua_group_table);
    table->layout = layout;
    table->heap = heap;
    table->cached_rows = BATCHES_BEFORE_OVERFLOW * (size_t)cx->query->settings.debug_batch_rows;
    skua_arena_defer(arena, release_table, table);
    return table;
}

skua_group_table *skua_group_table_new_whole(skua_ctx *cx, skua_arena *arena, const skua_row_layout *layout) {
    skua_group_table *table = skua_group_table_new(cx, arena, skua_arena_child(arena), layout);
    table->cached_rows = SIZE_MAX;
    return table;
}

/* ---- When the index is full ---- */

SKUA_INLINE void sketch_key(skua_hyperloglog *sketch, const uint8_t *key) {
    uint64_t hash = skua_row_hash(key);
    skua_hyperloglog_add(sketch, hash << 32 | hash);
}

static void index_pages(skua_arena *scratch, skua_group_table *table, const skua_row_pages *pages) {
    for (skua_row_page *page = pages->first; page; page = page->next)
        skua_group_index_add(scratch, &table->index, table->layout,
                             (skua_key_run){page->rows, table->layout->row_size, page->count}, NULL);
}

/* A key's latest row wins, so that its states stay in the order of their rows. */
static skua_status index_all_rows(skua_ctx *cx, skua_arena *scratch, skua_group_table *table, size_t capacity) {
    bool expects_hits = table->index.expects_hits;
    SKUA_TRY(skua_group_index_reset(cx, &table->index, capacity));
    index_pages(scratch, table, &table->first_rows);
    for (size_t partition = 0; table->has_overflowed && partition < SKUA_PARTITION_COUNT; partition++) {
        SKUA_TRY(skua_poll(cx));
        index_pages(scratch, table, &table->partitions[partition].pages);
    }
    table->index.expects_hits = expects_hits;
    table->resting_keys = 0;
    return SKUA_OK;
}

static void overflow(skua_group_table *table) {
    table->has_overflowed = true;
    table->key_sketch = SKUA_NEW(table->heap, skua_hyperloglog);
    for (const skua_row_page *page = table->first_rows.first; page; page = page->next)
        for (size_t row = 0; row < page->count; row++)
            sketch_key(table->key_sketch, page->rows + row * table->layout->row_size);
}

/* Once the rows that repeat a key take about as much as an index of all would, that costs less than more of them. */
static bool should_remember_all(skua_ctx *cx, const skua_group_table *table, size_t capacity) {
    enum { FREE_OVER_INDEX_BYTES = 8, INDEX_COST_BYTES = 12 };
    size_t index_bytes = skua_group_index_bytes(capacity) * (size_t)cx->query->settings.threads;
    if (index_bytes > skua_budget_available(&cx->query->budget) / FREE_OVER_INDEX_BYTES)
        return false;
    double rows = (double)table->row_count, row_bytes = table->layout->row_size + (double)table->string_bytes / rows;
    return table->remembers_all ||
           (rows - skua_hyperloglog_estimate(table->key_sketch)) * row_bytes > rows * (double)INDEX_COST_BYTES;
}

static skua_status make_room(skua_ctx *cx, skua_arena *scratch, skua_group_table *table, size_t count) {
    enum { KEYS_FOR_A_HIT = 16, GROWTH = 3 };
    skua_group_index *index = &table->index;
    if (table->resting_keys > 0 || index->count + count <= index->capacity)
        return SKUA_OK;
    size_t needed = table->row_count + count;
    if (needed <= table->cached_rows)
        return index_all_rows(cx, scratch, table, SKUA_MIN(needed * GROWTH, table->cached_rows));
    if (!table->has_overflowed)
        overflow(table);
    table->remembers_all = should_remember_all(cx, table, needed * GROWTH);
    if (table->remembers_all)
        return index_all_rows(cx, scratch, table, needed * GROWTH);
    if ((table->keys_since_reset - index->count) * KEYS_FOR_A_HIT < table->keys_since_reset)
        table->resting_keys = FILLS_IN_A_REST * table->cached_rows;
    table->keys_since_reset = 0;
    return skua_group_index_reset(cx, index, SKUA_MAX(table->cached_rows, count));
}

/* ---- New rows ---- */

/* It may zero up to 24 bytes past the row, which are a later row's or padding. */
SKUA_INLINE skua_status add_row(size_t plain_words, bool has_deep_keys, skua_ctx *cx, skua_group_table *table,
                                const uint8_t *key, uint8_t **out) {
    size_t key_size = has_deep_keys ? table->layout->key_size : plain_words * 8, row_size = table->layout->row_size;
    skua_row_pages *pages = table->has_overflowed ? &table->partitions[partition_of(key)].pages : &table->first_rows;
    SKUA_TRY(skua_row_pages_add(cx, pages, table->heap->budget, row_size, out));
    uint8_t *row = *out;
    __builtin_prefetch(row + 2 * row_size + 64, 1);
    if (__builtin_constant_p(key_size))
        memcpy(row, key, key_size);
    else
        skua_row_copy(row, key, key_size);
    for (size_t at = key_size; at < row_size; at += 32) {
        memset(row + at, 0, 32);
        __asm__("" : "+r"(at)); /* or the compiler makes a call of this loop */
    }
    return SKUA_OK;
}

static skua_status take_string_room(skua_ctx *cx, skua_group_table *table, size_t size) {
    enum { LEAST_ROOM_BYTES = 512 };
    size_t room_bytes = SKUA_MAX(SKUA_MIN(table->string_bytes + LEAST_ROOM_BYTES, skua_row_page_bytes(cx)), size);
    SKUA_TRY(skua_arena_alloc(cx, table->heap, room_bytes, 1, &table->string_room));
    table->string_room_bytes = room_bytes;
    table->string_bytes += room_bytes;
    return SKUA_OK;
}

static skua_status keep_strings(skua_ctx *cx, skua_group_table *table, uint8_t *const *rows, size_t count) {
    const skua_row_layout *layout = table->layout;
    for (const skua_row_column *key = layout->columns; key < layout->columns + layout->key_count; key++) {
        for (size_t index = 0; skua_physical_is_view(key->physical) && index < count; index++) {
            skua_string *string = skua_row_view(rows[index], key->offset);
            size_t length = string->length;
            if (length <= SKUA_STRING_INLINE)
                continue;
            if (length > table->string_room_bytes)
                SKUA_TRY(take_string_room(cx, table, length));
            string->pointer = memcpy(table->string_room, string->pointer, length);
            table->string_room += length;
            table->string_room_bytes -= length;
        }
    }
    return SKUA_OK;
}

static skua_status note_new_rows(skua_ctx *cx, skua_group_table *table, uint8_t *const *rows, size_t count) {
    table->row_count += count;
    skua_hyperloglog *sketch = table->has_overflowed && !table->remembers_all ? table->key_sketch : NULL;
    for (size_t index = 0; sketch && index < count; index++)
        sketch_key(sketch, rows[index]);
    return keep_strings(cx, table, rows, count);
}

SKUA_INLINE skua_status add_all(size_t plain_words, bool has_deep_keys, skua_ctx *cx, skua_group_table *table,
                                skua_key_run keys, uint8_t **rows) {
    for (size_t at = 0; at < keys.count; at++)
        SKUA_TRY(add_row(plain_words, has_deep_keys, cx, table, keys.first + at * keys.stride, &rows[at]));
    return note_new_rows(cx, table, rows, keys.count);
}

SKUA_INLINE skua_status find_or_add(size_t plain_words, bool has_deep_keys, skua_ctx *cx, skua_group_table *table,
                                    skua_key_run keys, skua_selection chosen, uint8_t **rows, uint8_t **added) {
    skua_group_index index = table->index;
    for (uint32_t turn = 0; turn < chosen.count; turn++) {
        uint32_t at = skua_selection_row(chosen, turn);
        const uint8_t *key = keys.first + at * keys.stride;
        if (!chosen.rows && at + BUCKETS_AHEAD < chosen.count)
            __builtin_prefetch(skua_group_bucket_of(&index, key + BUCKETS_AHEAD * keys.stride), 1);
        bool is_new;
        uint8_t **place = skua_group_index_seek(plain_words, has_deep_keys, table->layout, &index, key, &is_new);
        if (is_new) {
            SKUA_TRY(add_row(plain_words, has_deep_keys, cx, table, key, place));
            added[index.count - table->index.count - 1] = *place;
        }
        rows[at] = *place;
    }
    size_t count_before = table->index.count;
    table->index.count = index.count;
    skua_group_index_note_batch(&table->index, keys.count, count_before);
    return note_new_rows(cx, table, added, index.count - count_before);
}

skua_status skua_group_table_find(skua_ctx *cx, skua_arena *scratch, skua_group_table *table, skua_vector *keys,
                                  uint32_t count, uint8_t **rows) {
    const skua_row_layout *layout = table->layout;
    SKUA_TRY(make_room(cx, scratch, table, count));
    skua_rows_flatten(scratch, layout, layout->key_count, keys, count);
    skua_key_run encoded = {skua_rows_encode_keys(scratch, layout, keys, count), layout->key_size, count};
    if (table->resting_keys > 0) {
        table->resting_keys -= SKUA_MIN(table->resting_keys, count);
        return SKUA_FOR_KEY_SHAPE(layout, add_all, cx, table, encoded, rows);
    }
    table->keys_since_reset += count;
    skua_selection unsettled = skua_group_index_look_up(scratch, &table->index, layout, encoded, rows);
    uint8_t **added = SKUA_TAKE_ARRAY(scratch, uint8_t *, unsettled.count);
    return SKUA_FOR_KEY_SHAPE(layout, find_or_add, cx, table, encoded, unsettled, rows, added);
}

/* ---- The end of the first phase ---- */

static skua_status move_first_rows(skua_ctx *cx, skua_group_table *table) {
    size_t row_size = table->layout->row_size;
    while (table->first_rows.first) {
        skua_row_page *page = skua_row_pages_pop(&table->first_rows);
        SKUA_SCOPED(skua_row_pages) moving = {page, page};
        for (const uint8_t *row = page->rows; row < page->rows + page->count * row_size; row += row_size) {
            uint8_t *moved = NULL;
            SKUA_TRY(skua_row_pages_add(cx, &table->partitions[partition_of(row)].pages, table->heap->budget, row_size,
                                        &moved));
            skua_row_copy(moved, row, row_size);
        }
    }
    return SKUA_OK;
}

/* They go in front, so that the states of a key are merged in the order of their rows. */
skua_status skua_group_table_partition(skua_ctx *cx, skua_group_table *table) {
    skua_row_pages later[SKUA_PARTITION_COUNT] = {0};
    for (size_t index = 0; index < SKUA_PARTITION_COUNT; index++)
        skua_row_pages_take(&later[index], &table->partitions[index].pages);
    skua_status status = move_first_rows(cx, table);
    for (size_t index = 0; index < SKUA_PARTITION_COUNT; index++)
        skua_row_pages_take(&table->partitions[index].pages, &later[index]);
    return status;
}

skua_status skua_group_table_spill(skua_ctx *cx, skua_group_table *table, skua_spill *spill) {
    skua_group_index_release(&table->index);
    SKUA_TRY(skua_group_table_partition(cx, table));
    for (size_t index = 0; index < SKUA_PARTITION_COUNT; index++)
        SKUA_TRY(skua_row_pile_spill(cx, spill, table->layout, &table->partitions[index]));
    skua_arena_release(table->heap);
    table->row_count = table->string_room_bytes = table->string_bytes = 0;
    table->keys_since_reset = table->resting_keys = 0;
    table->has_overflowed = table->remembers_all = false;
    return SKUA_OK;
}
