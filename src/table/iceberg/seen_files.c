#include "table/iceberg/seen_files.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/query.h"

enum { FIRST_CAPACITY = 64 };

/* The slot that holds `hash`, or the empty one where it belongs. */
static skua_u128 *find_slot(const skua_seen_files *seen, skua_u128 hash) {
    skua_u128 *slots = (skua_u128 *)seen->slots.data;
    for (size_t at = (size_t)(hash >> 64);; at++) {
        skua_u128 *slot = &slots[at & (seen->capacity - 1)];
        if (*slot == 0 || *slot == hash)
            return slot;
    }
}

static skua_status grow(skua_ctx *cx, skua_seen_files *seen) {
    skua_seen_files larger = {.capacity = SKUA_MAX(seen->capacity * 2, (size_t)FIRST_CAPACITY), .count = seen->count};
    SKUA_TRY(skua_block_ensure(cx, &larger.slots, larger.capacity * sizeof(skua_u128)));
    memset(larger.slots.data, 0, larger.capacity * sizeof(skua_u128));
    const skua_u128 *hashes = (const skua_u128 *)seen->slots.data;
    for (size_t at = 0; at < seen->capacity; at++)
        if (hashes[at] != 0)
            *find_slot(&larger, hashes[at]) = hashes[at];
    skua_seen_files_release(seen);
    *seen = larger;
    return SKUA_OK;
}

skua_u128 skua_path_hash(const char *path) {
    XXH128_hash_t halves = XXH3_128bits(path, strlen(path));
    return (skua_u128)halves.high64 << 64 | halves.low64 | 1; /* 0 marks an empty slot */
}

bool skua_seen_files_has(const skua_seen_files *seen, skua_u128 hash) {
    return seen->count > 0 && *find_slot(seen, hash) != 0;
}

skua_status skua_seen_files_put(skua_ctx *cx, skua_seen_files *seen, skua_u128 hash, bool *is_new) {
    if (seen->count >= seen->capacity / 4 * 3)
        SKUA_TRY(grow(cx, seen));
    skua_u128 *slot = find_slot(seen, hash);
    *is_new = *slot == 0;
    *slot = hash;
    seen->count += *is_new;
    return SKUA_OK;
}

skua_status skua_seen_files_add(skua_ctx *cx, skua_seen_files *seen, const char *path) {
    bool is_new;
    SKUA_TRY(skua_seen_files_put(cx, seen, skua_path_hash(path), &is_new));
    if (is_new)
        return SKUA_OK;
    skua_error_set(cx, SKUA_DATA_CORRUPTED, (skua_span){0}, "data file \"%s\" is listed twice in one snapshot", path);
    skua_error_hint(cx, "Read a snapshot from before it was added again, with FOR VERSION AS OF.");
    return SKUA_FAILED;
}

void skua_seen_files_release(skua_seen_files *seen) {
    skua_block_release(&seen->slots);
    *seen = (skua_seen_files){0};
}
