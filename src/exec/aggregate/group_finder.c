#include "exec/aggregate/group_finder.h"

#include "exec/aggregate/key_digits.h"
#include "exec/aggregate/packed_keys.h"
#include "kernel/keys.h"
#include "kernel/mask.h"

enum {
    MOST_COMBINED_CODES = 1 << 17, /* of more, few occur as a rule */
    SLOTS_CLEARED_FOR_A_ROW = 8,   /* the array is made once the rows so far have cost about as much as it will */
    LIMIT_OVER_ARRAYS = 16,
    MOST_SLOTS_TO_CLUSTER = 64,
    MOST_CODES_BEFORE_RUNS = 1 << 14,
    BATCHES_BEFORE_RETRYING_RUNS = 16,
    BATCHES_IN_A_PACKING_TRIAL = 64,
    TRIALS_IN_A_PACKING_PAUSE = 16
};

typedef enum { BY_HASH, BY_ARRAY, BY_RUNS, BY_PACKING, METHOD_COUNT } method;

struct skua_group_finder {
    skua_group_table *table;
    uint32_t key_count;
    bool takes_shortcuts;
    size_t most_bytes;
    uint32_t batches_until_runs;
    uint64_t rows_by_method[METHOD_COUNT];

    skua_key_digits digits;
    uint64_t rows_with_digits;
    bool has_array;
    skua_block array; /* of rows; NULL where the table has not been asked yet */

    skua_packed_keys packed;
    size_t trial_rows;
    size_t trial_misses;
    uint32_t batches_until_packing;
};

static void release_finder(void *object) {
    skua_group_finder *finder = object;
    skua_block_release(&finder->array);
    skua_packed_keys_release(&finder->packed);
}

void skua_group_finder_close(skua_group_finder *finder) {
    release_finder(finder);
    skua_group_index_release(&finder->table->index);
}

void skua_group_finder_forget(skua_group_finder *finder) {
    finder->has_array = false;
    finder->rows_with_digits = 0;
    skua_packed_keys_clear(&finder->packed);
}

skua_group_finder *skua_group_finder_new(skua_ctx *cx, skua_arena *arena, skua_group_table *table,
                                         const skua_group_key *keys) {
    skua_group_finder *finder = SKUA_NEW(arena, skua_group_finder);
    size_t share_bytes =
        skua_budget_limit(&cx->query->budget) / LIMIT_OVER_ARRAYS / (size_t)cx->query->settings.threads;
    *finder = (skua_group_finder){.table = table,
                                  .key_count = table->layout->key_count,
                                  .takes_shortcuts = !cx->query->settings.reference_mode,
                                  .most_bytes = SKUA_MIN(SKUA_WIDEST_DIGIT * sizeof(uint8_t *), share_bytes),
                                  .digits = skua_key_digits_new(arena, keys, table->layout->key_count)};
    skua_arena_defer(arena, release_finder, finder);
    return finder;
}

const char *skua_group_finder_method(const skua_group_finder *finder) {
    static const char *const names[] = {"hash", "array", "runs", "packed"};
    method most = BY_HASH;
    for (method other = BY_ARRAY; other < METHOD_COUNT; other++)
        most = finder->rows_by_method[other] > finder->rows_by_method[most] ? other : most;
    return names[most];
}

static skua_status find_some(skua_ctx *cx, skua_arena *scratch, const skua_group_finder *finder,
                             const skua_vector *keys, skua_selection some, uint8_t ***out) {
    skua_vector *selected = SKUA_TAKE_ARRAY(scratch, skua_vector, finder->key_count);
    for (uint32_t key = 0; key < finder->key_count; key++)
        selected[key] = skua_vector_select(scratch, &keys[key], some);
    *out = SKUA_TAKE_ARRAY(scratch, uint8_t *, some.count);
    return skua_group_table_find(cx, scratch, finder->table, selected, some.count, *out);
}

static bool is_integer(skua_physical physical) {
    return physical == SKUA_I32 || physical == SKUA_I64;
}

/* Asks the table for the rows that are NULL, and gives their positions. */
static skua_status find_missing(skua_ctx *cx, skua_arena *scratch, const skua_group_finder *finder,
                                const skua_vector *keys, uint32_t count, uint8_t **rows, skua_selection *out) {
    uint32_t *misses = SKUA_TAKE_ARRAY(scratch, uint32_t, count);
    uint32_t miss_count = 0;
    for (uint32_t row = 0; row < count; row++) {
        misses[miss_count] = row;
        miss_count += !rows[row];
    }
    *out = (skua_selection){misses, miss_count};
    if (miss_count == 0)
        return SKUA_OK;
    uint8_t **found;
    SKUA_TRY(find_some(cx, scratch, finder, keys, *out, &found));
    for (uint32_t miss = 0; miss < miss_count; miss++)
        rows[misses[miss]] = found[miss];
    return SKUA_OK;
}

static bool fits_array(const skua_group_finder *finder) {
    const skua_key_digits *digits = &finder->digits;
    for (uint32_t key = 0; digits->count > 1 && key < digits->count; key++)
        if (digits->items[key].dictionary_identity && digits->number_count > MOST_COMBINED_CODES)
            return false;
    return digits->number_count > 0 && digits->number_count <= finder->most_bytes / sizeof(uint8_t *);
}

/* False if there are too many groups, or one that the array does not know yet. */
static bool cluster_rows(skua_ctx *cx, skua_arena *scratch, uint8_t *const *array, const uint32_t *indexes,
                         uint32_t count, skua_found_groups *out) {
    uint64_t present = 0;
    for (uint32_t row = 0; row < count; row++)
        present |= UINT64_C(1) << indexes[row];
    if (__builtin_popcountll(present) > SKUA_MOST_CLUSTERS)
        return false;
    uint8_t *small = skua_arena_take(scratch, count);
    uint8_t *mask = skua_arena_take(scratch, count);
    for (uint32_t row = 0; row < count; row++)
        small[row] = (uint8_t)indexes[row];
    for (; present; present &= present - 1) {
        uint8_t index = (uint8_t)__builtin_ctzll(present);
        if (!array[index])
            return false;
        for (uint32_t row = 0; row < count; row++)
            mask[row] = small[row] == index;
        out->clusters[out->cluster_count++] = (skua_cluster){array[index], skua_mask_select(cx, scratch, mask, count)};
    }
    return true;
}

static skua_status find_by_array(skua_ctx *cx, skua_arena *scratch, skua_group_finder *finder, const skua_vector *keys,
                                 const uint32_t *indexes, uint32_t count, skua_found_groups *out) {
    size_t slot_count = finder->digits.number_count;
    if (!finder->has_array) {
        SKUA_TRY(skua_block_ensure(cx, &finder->array, slot_count * sizeof(uint8_t *)));
        memset(finder->array.data, 0, slot_count * sizeof(uint8_t *));
        finder->has_array = true;
    }
    uint8_t **array = (uint8_t **)(void *)finder->array.data;
    if (slot_count <= MOST_SLOTS_TO_CLUSTER && cluster_rows(cx, scratch, array, indexes, count, out))
        return SKUA_OK;
    uint8_t **rows = out->rows = SKUA_TAKE_ARRAY(scratch, uint8_t *, count);
    uintptr_t least = UINTPTR_MAX;
#pragma GCC unroll 4
    for (size_t row = 0; row < count; row++) {
        rows[row] = array[indexes[row]];
        least = SKUA_MIN(least, (uintptr_t)rows[row]);
    }
    skua_selection misses = {0};
    if (least == 0)
        SKUA_TRY(find_missing(cx, scratch, finder, keys, count, rows, &misses));
    for (uint32_t miss = 0; miss < misses.count; miss++)
        array[indexes[misses.rows[miss]]] = rows[misses.rows[miss]];
    return SKUA_OK;
}

static bool may_pack(skua_group_finder *finder) {
    if (finder->batches_until_packing == 0)
        return finder->digits.number_count > 0 && finder->digits.has_text_codes &&
               finder->most_bytes / 2 >= SKUA_LEAST_PACKED_BYTES;
    finder->batches_until_packing--;
    return false;
}

/* Where most keys are new, each would only be stored twice. */
static void review_packing(const skua_ctx *cx, skua_group_finder *finder, uint32_t count, uint32_t miss_count) {
    finder->trial_rows += count;
    finder->trial_misses += miss_count;
    if (finder->trial_rows < BATCHES_IN_A_PACKING_TRIAL * (size_t)cx->query->settings.debug_batch_rows)
        return;
    if (finder->trial_misses * 4 > finder->trial_rows * 3) {
        finder->batches_until_packing = BATCHES_IN_A_PACKING_TRIAL * TRIALS_IN_A_PACKING_PAUSE;
        skua_packed_keys_release(&finder->packed);
    }
    finder->trial_rows = finder->trial_misses = 0;
}

static skua_status find_by_packing(skua_ctx *cx, skua_arena *scratch, skua_group_finder *finder,
                                   const skua_vector *keys, const uint64_t *words, uint32_t count,
                                   skua_found_groups *out) {
    skua_selection misses;
    out->rows = SKUA_TAKE_ARRAY(scratch, uint8_t *, count);
    skua_packed_keys_find(&finder->packed, words, count, out->rows);
    SKUA_TRY(find_missing(cx, scratch, finder, keys, count, out->rows, &misses));
    SKUA_TRY(skua_packed_keys_add(cx, &finder->packed, finder->most_bytes / 2, words, out->rows, misses));
    review_packing(cx, finder, count, misses.count);
    return SKUA_OK;
}

/* Marks the rows that start a run. NULL if runs are too short to help, or the keys are not plain integers or codes. */
static const uint8_t *find_runs(skua_ctx *cx, skua_arena *scratch, skua_group_finder *finder, const skua_vector *keys,
                                uint32_t count) {
    if (finder->batches_until_runs > 0) {
        finder->batches_until_runs--;
        return NULL;
    }
    finder->batches_until_runs = BATCHES_BEFORE_RETRYING_RUNS;
    uint8_t *starts = skua_arena_zeroed(scratch, count);
    starts[0] = 1;
    for (const skua_vector *key = keys; key < keys + finder->key_count; key++) {
        if (key->form == SKUA_DICTIONARY)
            SKUA_KERNELS(cx, keys)->mark_changes[0](key->codes, count, starts);
        else if (key->form == SKUA_FLAT && is_integer(key->physical) && !key->validity)
            SKUA_KERNELS(cx, keys)->mark_changes[key->physical == SKUA_I64](key->values, count, starts);
        else if (key->form != SKUA_CONSTANT)
            return NULL;
    }
    if (SKUA_KERNELS(cx, mask)->count(starts, count) * 5 > count * 3)
        return NULL;
    finder->batches_until_runs = 0;
    return starts;
}

static skua_status find_by_runs(skua_ctx *cx, skua_arena *scratch, const skua_group_finder *finder,
                                const skua_vector *keys, const uint8_t *starts, uint32_t count,
                                skua_found_groups *out) {
    skua_selection heads = skua_mask_select(cx, scratch, starts, count);
    uint8_t **found;
    SKUA_TRY(find_some(cx, scratch, finder, keys, heads, &found));
    if (heads.count == 1) {
        out->clusters[out->cluster_count++] = (skua_cluster){found[0], skua_all_rows(count)};
        return SKUA_OK;
    }
    uint8_t **rows = out->rows = SKUA_TAKE_ARRAY(scratch, uint8_t *, count);
    for (uint32_t row = 0, runs = 0; row < count; row++) {
        runs += starts[row];
        rows[row] = found[runs - 1];
    }
    return SKUA_OK;
}

/* Leaves `*way` alone if no shortcut suits the batch. */
static skua_status take_shortcut(skua_ctx *cx, skua_arena *scratch, skua_group_finder *finder, const skua_vector *keys,
                                 uint32_t count, skua_found_groups *out, method *way) {
    skua_key_digits *digits = &finder->digits;
    if (skua_key_digits_fit(cx, digits, keys, count))
        skua_group_finder_forget(finder);
    finder->rows_with_digits += count;
    bool has_room = fits_array(finder);
    bool is_array_due = has_room && finder->rows_with_digits * SLOTS_CLEARED_FOR_A_ROW >= digits->number_count;
    /* A large dictionary whose codes come in runs is one of sorted values, which the array would never see again. */
    bool prefers_runs =
        digits->count == 1 && digits->items[0].dictionary_identity && digits->number_count > MOST_CODES_BEFORE_RUNS;
    const uint8_t *starts = prefers_runs ? find_runs(cx, scratch, finder, keys, count) : NULL;
    const uint32_t *indexes = is_array_due && !starts ? skua_key_digits_read(cx, scratch, digits, keys, count) : NULL;
    if (indexes) {
        *way = BY_ARRAY;
        return find_by_array(cx, scratch, finder, keys, indexes, count, out);
    }
    if (!prefers_runs)
        starts = find_runs(cx, scratch, finder, keys, count);
    if (starts) {
        *way = BY_RUNS;
        return find_by_runs(cx, scratch, finder, keys, starts, count, out);
    }
    const uint64_t *words =
        !has_room && may_pack(finder) ? skua_key_digits_read_wide(cx, scratch, digits, keys, count) : NULL;
    if (!words)
        return SKUA_OK;
    *way = BY_PACKING;
    return find_by_packing(cx, scratch, finder, keys, words, count, out);
}

skua_status skua_group_finder_find(skua_ctx *cx, skua_arena *scratch, skua_group_finder *finder, skua_vector *keys,
                                   uint32_t count, skua_found_groups *out) {
    method way = BY_HASH;
    out->rows = NULL;
    out->cluster_count = 0;
    if (finder->takes_shortcuts)
        SKUA_TRY(take_shortcut(cx, scratch, finder, keys, count, out, &way));
    finder->rows_by_method[way] += count;
    if (way != BY_HASH)
        return SKUA_OK;
    out->rows = SKUA_TAKE_ARRAY(scratch, uint8_t *, count);
    return skua_group_table_find(cx, scratch, finder->table, keys, count, out->rows);
}
