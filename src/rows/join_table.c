#include "rows/join_table.h"

#include "kernel/mask.h"

enum { PREFETCH_DISTANCE = 16 };

static const uint64_t ADDRESS_BITS = (UINT64_C(1) << 48) - 2;

SKUA_INLINE uint8_t *row_in(uint64_t word) {
    return (uint8_t *)(uintptr_t)(word & ADDRESS_BITS); /* NOLINT(performance-no-int-to-ptr) */
}

/* Two of a head's top 16 bits, which together are a small Bloom filter of its chain. */
SKUA_INLINE uint64_t tag_of(uint32_t hash) {
    uint32_t mixed = hash * 0x9E3779B1U;
    return UINT64_C(1) << (48 + (mixed >> 28)) | UINT64_C(1) << (48 + ((mixed >> 24) & 15));
}

/* Without keys every row has the same hash, and so all are in one chain. */
SKUA_INLINE uint32_t hash_of(const skua_row_layout *layout, const uint8_t *row) {
    return layout->key_count ? skua_row_hash(row) : 0;
}

skua_status skua_join_table_allocate(skua_ctx *cx, skua_arena *arena, skua_join_table *table, size_t row_count) {
    size_t head_count = 1;
    if (table->method == SKUA_JOIN_BY_BITMAP)
        return SKUA_OK;
    if (table->method == SKUA_JOIN_BY_ARRAY) {
        size_t word_count = skua_bit_words(table->keys->bitmap.span + 1);
        SKUA_TRY(skua_arena_alloc(cx, arena, word_count, sizeof *table->ranks, &table->ranks));
        head_count = SKUA_KERNELS(cx, keys)->count_ranks(table->keys->bitmap.bits, word_count, table->ranks);
        table->is_unique = head_count == row_count;
    } else {
        while (table->layout->key_count > 0 && head_count < row_count + row_count / 2)
            head_count *= 2;
        table->mask = head_count - 1;
        table->is_unique = table->layout->key_count > 0 && !cx->query->settings.reference_mode;
    }
    SKUA_TRY(skua_arena_alloc(cx, arena, head_count, sizeof *table->heads, &table->heads));
    if (!table->is_unique || table->method == SKUA_JOIN_BY_HASH)
        memset(table->heads, 0, head_count * sizeof *table->heads);
    return SKUA_OK;
}

static const uint32_t *rank_keys(skua_ctx *cx, skua_arena *scratch, const skua_join_table *table,
                                 const skua_vector *keys, uint32_t count) {
    uint32_t *ranks = SKUA_TAKE_ARRAY(scratch, uint32_t, count);
    SKUA_KERNELS(cx, keys)->rank[keys->physical == SKUA_I64](table->keys->bitmap, table->ranks, keys->values, count,
                                                             ranks);
    return ranks;
}

/* Gives the head as it was. */
SKUA_INLINE uint64_t push_row(const skua_row_layout *layout, uint64_t *head, uint8_t *row, uint64_t tag) {
    uint64_t old = __atomic_load_n(head, __ATOMIC_RELAXED);
    do {
        *skua_join_link(layout, row) = old & ADDRESS_BITS;
    } while (!__atomic_compare_exchange_n(head, &old, (old & ~ADDRESS_BITS) | tag | (uintptr_t)row, true,
                                          __ATOMIC_ACQ_REL, __ATOMIC_RELAXED));
    return old;
}

SKUA_INLINE uint8_t *next_in_chain(const skua_row_layout *layout, uint8_t *row) {
    return row_in(__atomic_load_n(skua_join_link(layout, row), __ATOMIC_RELAXED));
}

static bool repeats_key(const skua_row_layout *layout, uint8_t *row) {
    for (uint8_t *other = next_in_chain(layout, row); other; other = next_in_chain(layout, other))
        if (skua_row_keys_equal(layout, layout->plain_words, layout->has_deep_keys, row, other))
            return true;
    return false;
}

static void insert_hashed(skua_join_table *table, uint8_t *const *rows, uint32_t count) {
    const skua_row_layout *layout = table->layout;
    bool is_unique = table->is_unique;
    for (uint32_t index = 0; index < count; index++) {
        if (index + PREFETCH_DISTANCE < count)
            __builtin_prefetch(&table->heads[hash_of(layout, rows[index + PREFETCH_DISTANCE]) & table->mask], 1);
        uint32_t hash = hash_of(layout, rows[index]);
        uint64_t old = push_row(layout, &table->heads[hash & table->mask], rows[index], tag_of(hash));
        if (is_unique && (old & tag_of(hash)) == tag_of(hash) && repeats_key(layout, rows[index]))
            table->is_unique = is_unique = false;
    }
}

void skua_join_table_insert(skua_ctx *cx, skua_arena *scratch, skua_join_table *table, uint8_t *const *rows,
                            uint32_t count) {
    const skua_row_layout *layout = table->layout;
    if (table->method == SKUA_JOIN_BY_HASH) {
        insert_hashed(table, rows, count);
        return;
    }
    bool is_unique = table->is_unique;
    skua_vector keys = skua_rows_read(scratch, &layout->columns[0], rows, count);
    const uint32_t *ranks = rank_keys(cx, scratch, table, &keys, count);
    for (uint32_t index = 0; index < count; index++) {
        if (index + PREFETCH_DISTANCE < count)
            __builtin_prefetch(&table->heads[ranks[index + PREFETCH_DISTANCE]], 1);
        if (is_unique)
            table->heads[ranks[index]] = (uintptr_t)rows[index];
        else
            push_row(layout, &table->heads[ranks[index]], rows[index], 0);
    }
}

static skua_join_search search_dense(skua_ctx *cx, skua_arena *scratch, const skua_join_table *table,
                                     const skua_vector *keys, uint32_t count) {
    uint8_t *mask = skua_arena_take(scratch, count);
    skua_key_set_test(cx, table->keys, keys->values, count, mask);
    if (keys->validity)
        SKUA_KERNELS(cx, mask)->from_booleans(mask, keys->validity, 0, count, mask);
    skua_join_search search = {.candidates = skua_mask_select(cx, scratch, mask, count)};
    if (table->method == SKUA_JOIN_BY_BITMAP)
        return search;
    skua_vector present = skua_vector_select(scratch, keys, search.candidates);
    const uint32_t *ranks = rank_keys(cx, scratch, table, &present, search.candidates.count);
    search.chains = SKUA_TAKE_ARRAY(scratch, uint8_t *, search.candidates.count);
    for (uint32_t index = 0; index < search.candidates.count; index++)
        search.chains[index] = row_in(table->heads[ranks[index]]);
    return search;
}

/* Moves each chain on to the row with its key, or to its end. Chains take a step in turn, which needs no branch and
 * leaves time to fetch the next. */
SKUA_INLINE void seek_in_chains(size_t plain_words, bool has_deep_keys, const skua_row_layout *layout,
                                const uint8_t *keys, skua_selection candidates, uint8_t **chains, uint32_t *open) {
    size_t key_size = layout->key_size;
    for (uint32_t index = 0; index < candidates.count; index++)
        open[index] = index;
    for (uint32_t open_count = candidates.count, kept = 0; open_count > 0; open_count = kept, kept = 0) {
        for (uint32_t turn = 0; turn < open_count; turn++) {
            if (turn + PREFETCH_DISTANCE < open_count) {
                uint8_t *later = chains[open[turn + PREFETCH_DISTANCE]];
                __builtin_prefetch(later);
                __builtin_prefetch(skua_join_link(layout, later));
            }
            uint32_t index = open[turn];
            uint8_t *row = chains[index], *next = next_in_chain(layout, row);
            bool is_found =
                skua_row_keys_equal(layout, plain_words, has_deep_keys, row, keys + candidates.rows[index] * key_size);
            __asm__("" : "+r"(next)); /* or the compiler loads it only after a branch */
            chains[index] = is_found ? row : next;
            open[kept] = index;
            kept += !is_found & (next != NULL);
        }
    }
}

static uint32_t drop_ended_chains(uint32_t *rows, uint8_t **chains, uint32_t count) {
    uint32_t kept = 0;
    for (uint32_t index = 0; index < count; index++) {
        uint8_t *chain = chains[index];
        rows[kept] = rows[index];
        chains[kept] = chain;
        kept += chain != NULL;
    }
    return kept;
}

/* A NULL key finds nothing unless the table holds one, since the NULL bits are part of a key. */
static skua_join_search search_hashed(skua_arena *scratch, const skua_join_table *table, const skua_vector *keys,
                                      uint32_t count) {
    const skua_row_layout *layout = table->layout;
    const uint8_t *encoded = skua_rows_encode_keys(scratch, layout, keys, count);
    uint32_t *rows = SKUA_TAKE_ARRAY(scratch, uint32_t, count);
    uint8_t **chains = SKUA_TAKE_ARRAY(scratch, uint8_t *, count);
    size_t key_size = layout->key_size;
    uint32_t found = 0;
    for (uint32_t row = 0; row < count; row++) {
        if (row + PREFETCH_DISTANCE < count)
            __builtin_prefetch(
                &table->heads[hash_of(layout, encoded + (row + PREFETCH_DISTANCE) * key_size) & table->mask]);
        uint32_t hash = hash_of(layout, encoded + row * key_size);
        uint64_t head = table->heads[hash & table->mask];
        rows[found] = row;
        chains[found] = row_in(head);
        found += (head & tag_of(hash)) == tag_of(hash);
    }
    if (table->is_unique) {
        SKUA_FOR_KEY_SHAPE(layout, seek_in_chains, layout, encoded, (skua_selection){rows, found}, chains,
                           SKUA_TAKE_ARRAY(scratch, uint32_t, found));
        found = drop_ended_chains(rows, chains, found);
    }
    return (skua_join_search){.candidates = {found == count ? NULL : rows, found}, .chains = chains, .keys = encoded};
}

skua_join_search skua_join_search_start(skua_ctx *cx, skua_arena *scratch, const skua_join_table *table,
                                        skua_vector *keys, uint32_t count) {
    skua_rows_flatten(scratch, table->layout, table->layout->key_count, keys, count);
    return table->method == SKUA_JOIN_BY_HASH ? search_hashed(scratch, table, keys, count)
                                              : search_dense(cx, scratch, table, keys, count);
}

/* A chain of the array holds one key, so there `plain_words` is 0 and nothing is compared. */
SKUA_INLINE uint32_t walk_chains(size_t plain_words, bool has_deep_keys, const skua_row_layout *layout,
                                 skua_wanted_matches wanted, const uint8_t *settled, skua_join_search *search,
                                 uint32_t *probe_rows, uint8_t **build_rows) {
    uint32_t found = 0;
    uint32_t end = search->candidates.count;
    for (uint32_t index = search->next; index < end; index++) {
        if (index + PREFETCH_DISTANCE < end)
            __builtin_prefetch(search->chains[index + PREFETCH_DISTANCE]);
        uint32_t probe_row = skua_selection_row(search->candidates, index);
        if (settled && settled[probe_row])
            continue;
        const uint8_t *key = plain_words ? search->keys + (size_t)probe_row * layout->key_size : NULL;
        for (uint8_t *row = search->chains[index]; row; row = next_in_chain(layout, row)) {
            if (plain_words && !skua_row_keys_equal(layout, plain_words, has_deep_keys, row, key))
                continue;
            if (wanted == SKUA_UNFLAGGED_MATCHES) {
                if (skua_join_row_is_matched(layout, row))
                    break;
                skua_join_row_set_matched(layout, row);
                continue;
            }
            if (found == SKUA_BATCH_ROWS) {
                search->chains[index] = row;
                search->next = index;
                return found;
            }
            probe_rows[found] = probe_row;
            build_rows[found++] = row;
            if (wanted == SKUA_FIRST_MATCH)
                break;
        }
    }
    search->next = end;
    return found;
}

skua_join_pairs skua_join_search_next(skua_arena *scratch, const skua_join_table *table, skua_wanted_matches wanted,
                                      const uint8_t *settled, skua_join_search *search) {
    const skua_row_layout *layout = table->layout;
    if (table->method == SKUA_JOIN_BY_BITMAP || table->is_unique) {
        search->next = search->candidates.count;
        if (wanted != SKUA_UNFLAGGED_MATCHES)
            return (skua_join_pairs){search->candidates, search->chains};
        for (uint32_t index = 0; index < search->candidates.count; index++)
            skua_join_row_set_matched(layout, search->chains[index]);
        return (skua_join_pairs){0};
    }
    uint32_t *probe_rows = SKUA_TAKE_ARRAY(scratch, uint32_t, SKUA_BATCH_ROWS);
    uint8_t **build_rows = SKUA_TAKE_ARRAY(scratch, uint8_t *, SKUA_BATCH_ROWS);
    uint32_t found =
        table->method == SKUA_JOIN_BY_ARRAY
            ? walk_chains(0, false, layout, wanted, settled, search, probe_rows, build_rows)
            : SKUA_FOR_KEY_SHAPE(layout, walk_chains, layout, wanted, settled, search, probe_rows, build_rows);
    uint32_t in_place = 0;
    while (in_place < found && probe_rows[in_place] == in_place)
        in_place++;
    return (skua_join_pairs){{in_place == found ? NULL : probe_rows, found}, build_rows};
}
