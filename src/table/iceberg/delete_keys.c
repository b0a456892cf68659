#include "table/iceberg/delete_keys.h"

enum { FEWEST_SLOTS = 16 };
static const size_t PREFETCH_DISTANCE = 8;

/* Open addressing, at most half full. */
typedef struct skua_key_slots {
    size_t mask;
    uint8_t *_Atomic rows[];
} key_slots;

const skua_row_layout *skua_delete_keys_layout(skua_arena *arena, skua_types types) {
    return skua_row_layout_new(arena, types, types.count, sizeof(int64_t));
}

skua_delete_keys *skua_delete_keys_new(skua_arena *arena, const skua_row_layout *layout) {
    skua_delete_keys *keys = SKUA_NEW(arena, skua_delete_keys);
    keys->layout = layout;
    keys->arena = skua_arena_child(arena);
    return keys;
}

SKUA_INLINE _Atomic int64_t *sequence_number_of(const skua_row_layout *layout, uint8_t *row) {
    return (_Atomic int64_t *)(void *)(row + layout->extra_offset);
}

/* The key's row, or NULL; `*slot` is where it lies, or would. */
SKUA_INLINE uint8_t *find_row(size_t plain_words, bool has_deep_keys, const skua_row_layout *layout,
                              const key_slots *slots, const uint8_t *key, size_t *slot) {
    for (*slot = skua_row_hash(key) & slots->mask;; *slot = (*slot + 1) & slots->mask) {
        uint8_t *row = atomic_load_explicit(&slots->rows[*slot], memory_order_acquire);
        if (!row || skua_row_keys_equal(layout, plain_words, has_deep_keys, row, key))
            return row;
    }
}

/* A lookup misses the cache twice: for the slot, and for the row that it leads to. */
SKUA_INLINE void prefetch_ahead(const skua_row_layout *layout, const key_slots *slots, const uint8_t *encoded,
                                size_t index, size_t count) {
    if (index + 2 * PREFETCH_DISTANCE >= count)
        return;
    const uint8_t *near = encoded + (index + PREFETCH_DISTANCE) * layout->key_size;
    const uint8_t *far = near + PREFETCH_DISTANCE * layout->key_size;
    __builtin_prefetch((const void *)&slots->rows[skua_row_hash(far) & slots->mask]);
    __builtin_prefetch(atomic_load_explicit(&slots->rows[skua_row_hash(near) & slots->mask], memory_order_relaxed));
}

static skua_status make_room(skua_ctx *cx, skua_delete_keys *keys, size_t added) {
    const key_slots *old = keys->slots;
    size_t size = old ? old->mask + 1 : FEWEST_SLOTS;
    while (size < 2 * (keys->count + added))
        size *= 2;
    if (old && size == old->mask + 1)
        return SKUA_OK;
    key_slots *slots;
    SKUA_TRY(skua_arena_alloc(cx, keys->arena, size + 1, sizeof(uint8_t *), (void *)&slots));
    memset(slots, 0, (size + 1) * sizeof(uint8_t *));
    slots->mask = size - 1;
    for (size_t index = 0; old && index <= old->mask; index++) {
        __builtin_prefetch(old->rows[(index + 4 * PREFETCH_DISTANCE) & old->mask]);
        uint8_t *row = old->rows[index];
        if (!row)
            continue;
        size_t slot = skua_row_hash(row) & slots->mask;
        while (slots->rows[slot])
            slot = (slot + 1) & slots->mask;
        atomic_store_explicit(&slots->rows[slot], row, memory_order_relaxed);
    }
    keys->slots = slots;
    return SKUA_OK;
}

static skua_status add_key(skua_ctx *cx, skua_delete_keys *keys, const uint8_t *key, int64_t sequence_number) {
    const skua_row_layout *layout = keys->layout;
    key_slots *slots = keys->slots;
    size_t slot;
    uint8_t *row = find_row(layout->plain_words, layout->has_deep_keys, layout, slots, key, &slot);
    if (row) {
        if (*sequence_number_of(layout, row) < sequence_number)
            *sequence_number_of(layout, row) = sequence_number;
        return SKUA_OK;
    }
    SKUA_TRY(skua_arena_alloc(cx, keys->arena, 1, layout->row_size, (void *)&row));
    memcpy(row, key, layout->key_size);
    if (layout->has_deep_keys)
        SKUA_TRY(skua_row_keep_strings(cx, keys->arena, layout, row));
    atomic_init(sequence_number_of(layout, row), sequence_number);
    atomic_store_explicit(&slots->rows[slot], row, memory_order_release);
    keys->count++;
    return SKUA_OK;
}

skua_status skua_delete_keys_add(skua_ctx *cx, skua_arena *scratch, skua_delete_keys *keys, skua_vector *columns,
                                 uint32_t count, int64_t sequence_number) {
    const skua_row_layout *layout = keys->layout;
    skua_rows_flatten(scratch, layout, layout->key_count, columns, count);
    const uint8_t *encoded = skua_rows_encode_keys(scratch, layout, columns, count);
    SKUA_SCOPED(skua_guard) guard = skua_lock(&keys->mutex);
    SKUA_TRY(make_room(cx, keys, count));
    for (size_t index = 0; index < count; index++) {
        prefetch_ahead(layout, keys->slots, encoded, index, count);
        SKUA_TRY(add_key(cx, keys, encoded + index * layout->key_size, sequence_number));
    }
    return SKUA_OK;
}

SKUA_INLINE void clear_rows(size_t plain_words, bool has_deep_keys, const skua_delete_keys *keys,
                            const uint8_t *encoded, uint32_t count, int64_t sequence_number, uint8_t *is_live) {
    const skua_row_layout *layout = keys->layout;
    const key_slots *slots = keys->slots;
    for (size_t index = 0, slot; index < count; index++) {
        prefetch_ahead(layout, slots, encoded, index, count);
        uint8_t *row = find_row(plain_words, has_deep_keys, layout, slots, encoded + index * layout->key_size, &slot);
        if (row && *sequence_number_of(layout, row) > sequence_number)
            is_live[index] = 0;
    }
}

void skua_delete_keys_clear(skua_arena *scratch, const skua_delete_keys *keys, skua_vector *columns, uint32_t count,
                            int64_t sequence_number, uint8_t *is_live) {
    const skua_row_layout *layout = keys->layout;
    if (!keys->slots)
        return;
    skua_rows_flatten(scratch, layout, layout->key_count, columns, count);
    const uint8_t *encoded = skua_rows_encode_keys(scratch, layout, columns, count);
    SKUA_FOR_KEY_SHAPE(layout, clear_rows, keys, encoded, count, sequence_number, is_live);
}
