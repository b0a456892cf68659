#include "table/paimon/buckets.h"

#include <stdlib.h>

#include "format/paimon/binary_row.h"
#include "vector/calendar.h"

enum { MOST_KEYS = 16384, MOST_KEYS_OF_RANGES = 256, MOST_BUCKETS = 1 << 20 };

struct skua_paimon_buckets {
    SKUA_LIST(int64_t) hashes; /* of the keys that pass, as numbers whose remainders, rounded down, are their buckets */
};

/* ---- Hashing ---- */

typedef enum { BY_DEFAULT, BY_MODULO, BY_HIVE, BY_UNKNOWN } function;

static function function_of(const skua_paimon_schema *schema) {
    static const char option[] = "bucket-function.type", *const names[] = {"default", "mod", "hive"};
    function found = BY_DEFAULT;
    while (skua_paimon_option(schema, option) && found < BY_UNKNOWN &&
           !skua_paimon_option_is(schema, option, names[found]))
        found++;
    return found;
}

/* The zeros of a float are equal, and hash apart. */
static bool can_hash(function by, skua_paimon_type type, uint32_t column_count) {
    switch (by) {
    case BY_DEFAULT: return type.kind != SKUA_PAIMON_OTHER && !skua_paimon_is_float(type);
    case BY_MODULO: return column_count == 1 && skua_paimon_is_integer(type);
    case BY_HIVE:
        return skua_paimon_is_integer(type) || type.kind == SKUA_PAIMON_DATE || skua_paimon_is_text(type) ||
               skua_paimon_is_binary(type);
    case BY_UNKNOWN: break;
    }
    return false;
}

static uint32_t hive_hash(const skua_value *value) {
    if (skua_type_physical(value->type) != SKUA_STRING) {
        uint64_t number = (uint64_t)skua_value_as_integer(value);
        return (uint32_t)(value->type.id == SKUA_BIGINT ? number ^ number >> 32 : number);
    }
    uint32_t hash = 0;
    const char *bytes = skua_string_data(&value->as.string);
    for (uint32_t at = 0; at < value->as.string.length; at++)
        hash = 31 * hash + (uint32_t)skua_paimon_wrap((uint8_t)bytes[at], 1);
    return hash;
}

static int64_t hash_key(skua_arena *arena, function by, const skua_paimon_type *types, const skua_value *key,
                        uint32_t count) {
    if (by == BY_MODULO)
        return (int64_t)skua_value_as_integer(key);
    if (by == BY_DEFAULT)
        return llabs(skua_binary_row_hash(arena, types, key, count));
    uint32_t hash = 0;
    for (uint32_t at = 0; at < count; at++)
        hash = 31 * hash + hive_hash(&key[at]);
    return hash & INT32_MAX;
}

/* pypaimon hashes a timestamp without its nanoseconds. Gives whether the key had any. */
static bool drop_nanos(skua_value *key, uint32_t count) {
    bool had_any = false;
    for (skua_value *part = key; part < key + count; part++) {
        int64_t nanos = skua_type_has_nanos(part->type) ? skua_floor_modulo(part->as.i64, SKUA_NANOS_PER_MICRO) : 0;
        if (nanos != 0 && part->as.i64 >= INT64_MIN + nanos) {
            part->as.i64 -= nanos;
            had_any = true;
        }
    }
    return had_any;
}

/* ---- The keys that pass ---- */

/* Compaction leaves rows in their buckets under a newer schema, so all schemas must have hashed alike. */
static bool has_always_hashed_alike(const skua_paimon_metadata *metadata, const skua_paimon_column *key) {
    static const char *const options[] = {"bucket-key", "bucket-function.type"};
    SKUA_EACH(era, metadata->eras) {
        const skua_paimon_column *written = skua_paimon_find_column(era->written, key->field->id);
        if (!written || !skua_paimon_type_equal(written->type, key->type))
            return false;
        for (size_t at = 0; at < SKUA_COUNT_OF(options); at++) {
            const char *then = skua_paimon_option(era->written, options[at]);
            const char *now = skua_paimon_option(metadata->schema, options[at]);
            if (then && now ? strcmp(then, now) != 0 : then != now)
                return false;
        }
    }
    return true;
}

/* A short range of integers or days is as good as a list. */
static bool list_range(skua_arena *arena, skua_type type, const skua_value_range *range, skua_values *out) {
    if (skua_value_range_is_point(range)) {
        SKUA_PUSH(arena, out, range->low);
        return true;
    }
    if (range->low.is_null || range->high.is_null || (!skua_type_is_integer(type) && type.id != SKUA_DATE))
        return false;
    skua_i128 low = skua_value_as_integer(&range->low) + !range->includes_low;
    skua_i128 high = skua_value_as_integer(&range->high) - !range->includes_high;
    if (high - low + out->count >= MOST_KEYS_OF_RANGES)
        return false;
    for (; low <= high; low++)
        SKUA_PUSH(arena, out, skua_value_integer(type, low));
    return true;
}

/* Appends all the values of the column that can pass. False if they are no list. */
static bool list_values(skua_arena *arena, const skua_range_test *test, skua_column_id column, skua_values *out) {
    uint32_t before = out->count;
    if (test->kind == SKUA_TEST_COLUMN) {
        bool is_list = test->column == column && !test->passes_null;
        SKUA_EACH(range, test->ranges)
            is_list = is_list && list_range(arena, test->type, range, out);
        out->count = is_list ? out->count : before;
        return is_list;
    }
    bool needs_all = test->kind == SKUA_TEST_ANY_OF;
    SKUA_EACH(term, test->terms) {
        if (list_values(arena, *term, column, out) == needs_all)
            continue;
        out->count = needs_all ? before : out->count;
        return !needs_all;
    }
    return needs_all;
}

static bool list_key(skua_arena *arena, const skua_paimon_metadata *metadata, const skua_scan_request *request,
                     const skua_range_test *test, const skua_paimon_column *key, skua_values *out) {
    if (!has_always_hashed_alike(metadata, key))
        return false;
    SKUA_EACH(column, request->columns)
        if (column->field == (uint32_t)(key - metadata->schema->columns) &&
            list_values(arena, test, column->column, out))
            return true;
    return false;
}

const skua_paimon_buckets *skua_paimon_buckets_of(skua_ctx *cx, skua_arena *arena, const skua_paimon_metadata *metadata,
                                                  const skua_scan_request *request, skua_exprs conditions) {
    const skua_paimon_schema *schema = metadata->schema;
    skua_paimon_names names = skua_paimon_option_names(arena, schema, "bucket-key");
    function by = function_of(schema);
    if (names.count == 0 || conditions.count == 0)
        return NULL;
    /* pypaimon up to 1.3 has a hash of its own, and is the one recent writer of snapshots of version 1. */
    if (!metadata->snapshot || skua_paimon_json_count(metadata->snapshot->root, "version", 1) == 1)
        return NULL;
    skua_range_test all = {SKUA_TEST_ALL_OF};
    SKUA_EACH(condition, conditions) {
        const skua_range_test *test = skua_range_test_of(cx, arena, *condition);
        if (test)
            SKUA_PUSH(arena, &all.terms, test);
    }
    skua_values *lists = SKUA_NEW_ARRAY(arena, skua_values, names.count);
    skua_paimon_type *types = SKUA_NEW_ARRAY(arena, skua_paimon_type, names.count);
    uint64_t key_count = 1;
    for (uint32_t at = 0; at < names.count; at++) {
        const skua_paimon_column *key = skua_paimon_column_named(schema, names.items[at]);
        if (!key || !can_hash(by, key->type, names.count) || !list_key(arena, metadata, request, &all, key, &lists[at]))
            return NULL;
        key_count *= lists[at].count;
        types[at] = key->type;
        if (key_count > MOST_KEYS)
            return NULL;
    }
    skua_paimon_buckets *buckets = SKUA_NEW(arena, skua_paimon_buckets);
    skua_value *row = SKUA_NEW_ARRAY(arena, skua_value, names.count);
    for (uint32_t number = 0; number < key_count; number++) {
        for (uint32_t at = 0, rest = number; at < names.count; rest /= lists[at++].count)
            row[at] = lists[at].items[rest % lists[at].count];
        SKUA_PUSH(arena, &buckets->hashes, hash_key(arena, by, types, row, names.count));
        if (drop_nanos(row, names.count))
            SKUA_PUSH(arena, &buckets->hashes, hash_key(arena, by, types, row, names.count));
    }
    return buckets;
}

static const uint64_t *wanted_among(skua_arena *scratch, const skua_paimon_buckets *buckets, int64_t count) {
    uint64_t *bits = SKUA_NEW_ARRAY(scratch, uint64_t, skua_bit_words((size_t)count));
    SKUA_EACH(hash, buckets->hashes)
        skua_bit_set(bits, (size_t)skua_floor_modulo(*hash, count));
    return bits;
}

/* A table can be rescaled partition by partition, so each file tells among how many buckets it is. */
void skua_paimon_buckets_exclude(skua_arena *scratch, const skua_paimon_buckets *buckets,
                                 const skua_paimon_chunk *chunk, bool *is_excluded) {
    skua_arena_mark mark = skua_arena_save(scratch);
    const uint64_t *wanted = NULL;
    int64_t count = 0;
    for (uint32_t file = 0; buckets && file < chunk->base.stats.unit_count; file++) {
        const skua_paimon_entry *entry = chunk->files[file].entry;
        if (entry->bucket < 0 || entry->bucket >= entry->bucket_count || entry->bucket_count > MOST_BUCKETS)
            continue;
        if (!wanted || entry->bucket_count != count) {
            skua_arena_rewind(scratch, mark);
            count = entry->bucket_count;
            wanted = wanted_among(scratch, buckets, count);
        }
        is_excluded[file] |= !skua_bit_get(wanted, (size_t)entry->bucket);
    }
    skua_arena_rewind(scratch, mark);
}
