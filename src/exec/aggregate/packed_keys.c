#include "exec/aggregate/packed_keys.h"

enum { LEAST_BITS = 13, SLOTS_FOR_A_KEY = 4, SLOTS_AHEAD = 16 };
static_assert(1 << LEAST_BITS >= SLOTS_FOR_A_KEY * SKUA_BATCH_ROWS, "an empty table takes a batch");

typedef struct slot {
    uint64_t word;
    uint8_t *row; /* NULL in a free slot */
} slot;

static_assert(sizeof(slot) << LEAST_BITS == SKUA_LEAST_PACKED_BYTES, "the header states the least size");

static slot *slots_of(const skua_packed_keys *table) {
    return (slot *)(void *)table->slots.data;
}

SKUA_INLINE size_t home_of(uint64_t word, uint32_t bits) {
    uint64_t mixed = word * UINT64_C(0x9E3779B97F4A7C15);
    return (mixed ^ mixed >> 32) * UINT64_C(0xD6E8FEB86659FD93) >> (64 - bits);
}

SKUA_INLINE slot *seek(slot *slots, uint32_t bits, uint64_t word) {
    size_t at = home_of(word, bits);
    while ((slots[at].word != word) & (slots[at].row != NULL))
        at = (at + 1) & (((size_t)1 << bits) - 1);
    return &slots[at];
}

void skua_packed_keys_clear(skua_packed_keys *table) {
    table->bits = 0;
    table->count = 0;
}

void skua_packed_keys_release(skua_packed_keys *table) {
    skua_block_release(&table->slots);
    skua_packed_keys_clear(table);
}

void skua_packed_keys_find(const skua_packed_keys *table, const uint64_t *words, uint32_t count, uint8_t **rows) {
    slot *slots = slots_of(table);
    uint32_t bits = table->bits;
    if (bits == 0)
        memset((void *)rows, 0, count * sizeof *rows);
    for (size_t index = 0; bits > 0 && index < count; index++) {
        if (index + SLOTS_AHEAD < count)
            __builtin_prefetch(&slots[home_of(words[index + SLOTS_AHEAD], bits)]);
        rows[index] = seek(slots, bits, words[index])->row;
    }
}

static skua_status grow(skua_ctx *cx, skua_packed_keys *table, size_t most_bytes) {
    uint32_t bits = table->bits > 0 ? table->bits + 1 : LEAST_BITS;
    if (sizeof(slot) << bits > most_bytes) {
        skua_packed_keys_clear(table);
        bits = LEAST_BITS;
    }
    SKUA_SCOPED(skua_block) old = table->slots;
    size_t old_count = table->bits > 0 ? (size_t)1 << table->bits : 0;
    *table = (skua_packed_keys){.count = table->count};
    SKUA_TRY(skua_block_ensure(cx, &table->slots, sizeof(slot) << bits));
    memset(table->slots.data, 0, sizeof(slot) << bits);
    table->bits = bits;
    const slot *moving = (const slot *)(void *)old.data;
    for (size_t at = 0; at < old_count; at++)
        if (moving[at].row)
            *seek(slots_of(table), bits, moving[at].word) = moving[at];
    return SKUA_OK;
}

skua_status skua_packed_keys_add(skua_ctx *cx, skua_packed_keys *table, size_t most_bytes, const uint64_t *words,
                                 uint8_t *const *rows, skua_selection chosen) {
    if ((table->count + chosen.count) * SLOTS_FOR_A_KEY > (size_t)1 << table->bits)
        SKUA_TRY(grow(cx, table, most_bytes));
    for (uint32_t index = 0; index < chosen.count; index++) {
        uint32_t row = skua_selection_row(chosen, index);
        slot *place = seek(slots_of(table), table->bits, words[row]);
        table->count += !place->row;
        *place = (slot){words[row], rows[row]};
    }
    return SKUA_OK;
}
