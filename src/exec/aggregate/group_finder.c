#include "exec/aggregate/group_finder.h"

#include "kernel/keys.h"
#include "kernel/mask.h"

enum {
    MOST_SLOTS = 1 << 22,
    MOST_DICTIONARY_SLOTS = 1 << 17, /* these are cleared for each new dictionary */
    SLOTS_CLEARED_FOR_A_ROW = 8,     /* the array is made once the rows so far have cost about as much as it will */
    LIMIT_OVER_ARRAYS = 16,
    MOST_SLOTS_TO_CLUSTER = 64,
    BATCHES_BEFORE_RETRYING_RUNS = 16
};

typedef enum { BY_HASH, BY_ARRAY, BY_RUNS, METHOD_COUNT } method;

/* One key's part in an index of the array. */
typedef struct dimension {
    uint64_t dictionary_identity; /* 0 where the key's value is the index */
    int64_t min;
    uint32_t size;
} dimension;

struct skua_group_finder {
    skua_group_table *table;
    const skua_group_key *keys;
    uint32_t key_count;
    bool takes_shortcuts;
    uint64_t most_slots;
    uint32_t batches_until_runs;
    uint64_t rows_by_method[METHOD_COUNT];

    dimension *dimensions;
    uint64_t rows_with_dimensions;
    uint32_t slot_count;
    bool has_array;
    skua_block array; /* of rows; NULL where the table has not been asked yet */
};

void skua_group_finder_close(skua_group_finder *finder) {
    skua_block_release(&finder->array);
    skua_group_index_release(&finder->table->index);
}

void skua_group_finder_forget(skua_group_finder *finder) {
    finder->has_array = false;
    finder->rows_with_dimensions = 0;
}

static void release_finder(void *finder) {
    skua_block_release(&((skua_group_finder *)finder)->array);
}

skua_group_finder *skua_group_finder_new(skua_ctx *cx, skua_arena *arena, skua_group_table *table,
                                         const skua_group_key *keys) {
    skua_group_finder *finder = SKUA_NEW(arena, skua_group_finder);
    size_t array_bytes =
        skua_budget_limit(&cx->query->budget) / LIMIT_OVER_ARRAYS / (size_t)cx->query->settings.threads;
    *finder = (skua_group_finder){.table = table,
                                  .keys = keys,
                                  .key_count = table->layout->key_count,
                                  .takes_shortcuts = !cx->query->settings.reference_mode,
                                  .most_slots = SKUA_MIN(MOST_SLOTS, array_bytes / sizeof(uint8_t *)),
                                  .dimensions = SKUA_NEW_ARRAY(arena, dimension, table->layout->key_count)};
    skua_arena_defer(arena, release_finder, finder);
    return finder;
}

const char *skua_group_finder_method(const skua_group_finder *finder) {
    const uint64_t *rows = finder->rows_by_method;
    return rows[BY_HASH] >= SKUA_MAX(rows[BY_ARRAY], rows[BY_RUNS]) ? "hash"
           : rows[BY_ARRAY] >= rows[BY_RUNS]                        ? "array"
                                                                    : "runs";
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

/* A size of 0 if the key cannot index an array. */
static dimension dimension_of(const skua_group_key *key, const skua_vector *vector) {
    uint64_t span = (uint64_t)key->max - (uint64_t)key->min;
    if (key->has_range && span < MOST_SLOTS && is_integer(vector->physical) && !vector->validity)
        return (dimension){.min = key->min, .size = (uint32_t)span + 1};
    if (vector->form == SKUA_DICTIONARY && vector->dictionary.count < MOST_DICTIONARY_SLOTS)
        return (dimension){.dictionary_identity = vector->dictionary.identity, .size = vector->dictionary.count + 1};
    return (dimension){0};
}

/* Whether the array is worth using for these keys; it may need clearing first. */
static bool fit_dimensions(skua_group_finder *finder, const skua_vector *keys, uint32_t count) {
    uint64_t slot_count = 1;
    uint64_t most_slots = finder->most_slots;
    for (uint32_t key = 0; key < finder->key_count; key++) {
        dimension d = dimension_of(&finder->keys[key], &keys[key]);
        most_slots = d.dictionary_identity ? SKUA_MIN(MOST_DICTIONARY_SLOTS, most_slots) : most_slots;
        slot_count *= d.size;
        if (slot_count == 0 || slot_count > most_slots)
            return false;
    }
    for (uint32_t key = 0; key < finder->key_count; key++) {
        dimension d = dimension_of(&finder->keys[key], &keys[key]);
        dimension *known = &finder->dimensions[key];
        if (d.dictionary_identity != known->dictionary_identity || d.size != known->size) {
            *known = d;
            skua_group_finder_forget(finder);
        }
    }
    finder->slot_count = (uint32_t)slot_count;
    finder->rows_with_dimensions += count;
    return finder->rows_with_dimensions * SLOTS_CLEARED_FOR_A_ROW >= slot_count;
}

/* NULL if a key lies outside its guessed range. */
static const uint32_t *index_keys(skua_ctx *cx, skua_arena *scratch, const skua_group_finder *finder, skua_vector *keys,
                                  uint32_t count) {
    if (finder->key_count == 1 && finder->dimensions[0].dictionary_identity)
        return keys[0].codes;
    uint32_t *indexes = SKUA_NEW_ARRAY(scratch, uint32_t, count);
    for (uint32_t key = 0; key < finder->key_count; key++) {
        dimension d = finder->dimensions[key];
        if (!d.dictionary_identity && keys[key].form != SKUA_FLAT)
            keys[key] = skua_vector_gather(scratch, &keys[key], skua_all_rows(count));
        const void *values = d.dictionary_identity ? keys[key].codes : keys[key].values;
        bool is_wide = !d.dictionary_identity && keys[key].physical == SKUA_I64;
        if (!SKUA_KERNELS(cx, keys)->combine[is_wide](values, d.min, d.size, count, indexes))
            return NULL;
    }
    return indexes;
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
    if (!finder->has_array) {
        SKUA_TRY(skua_block_ensure(cx, &finder->array, finder->slot_count * sizeof(uint8_t *)));
        memset(finder->array.data, 0, finder->slot_count * sizeof(uint8_t *));
        finder->has_array = true;
    }
    uint8_t **array = (uint8_t **)(void *)finder->array.data;
    if (finder->slot_count <= MOST_SLOTS_TO_CLUSTER && cluster_rows(cx, scratch, array, indexes, count, out))
        return SKUA_OK;
    uint8_t **rows = out->rows = SKUA_TAKE_ARRAY(scratch, uint8_t *, count);
    uint32_t *misses = SKUA_TAKE_ARRAY(scratch, uint32_t, count);
    uint32_t miss_count = 0;
    for (uint32_t row = 0; row < count; row++)
        rows[row] = array[indexes[row]];
    for (uint32_t row = 0; row < count; row++) {
        misses[miss_count] = row;
        miss_count += !rows[row];
    }
    if (miss_count == 0)
        return SKUA_OK;
    uint8_t **found;
    SKUA_TRY(find_some(cx, scratch, finder, keys, (skua_selection){misses, miss_count}, &found));
    for (uint32_t miss = 0; miss < miss_count; miss++)
        rows[misses[miss]] = array[indexes[misses[miss]]] = found[miss];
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

skua_status skua_group_finder_find(skua_ctx *cx, skua_arena *scratch, skua_group_finder *finder, skua_vector *keys,
                                   uint32_t count, skua_found_groups *out) {
    out->rows = NULL;
    out->cluster_count = 0;
    if (finder->takes_shortcuts) {
        const uint32_t *indexes =
            fit_dimensions(finder, keys, count) ? index_keys(cx, scratch, finder, keys, count) : NULL;
        const uint8_t *starts = indexes ? NULL : find_runs(cx, scratch, finder, keys, count);
        if (indexes || starts) {
            finder->rows_by_method[indexes ? BY_ARRAY : BY_RUNS] += count;
            return indexes ? find_by_array(cx, scratch, finder, keys, indexes, count, out)
                           : find_by_runs(cx, scratch, finder, keys, starts, count, out);
        }
    }
    finder->rows_by_method[BY_HASH] += count;
    out->rows = SKUA_TAKE_ARRAY(scratch, uint8_t *, count);
    return skua_group_table_find(cx, scratch, finder->table, keys, count, out->rows);
}
