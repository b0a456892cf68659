#include "rows/byte_map.h"

#include "vector/hash.h"

enum { FIRST_CAPACITY = 16 };

typedef struct skua_byte_slot {
    skua_bytes key; /* `data` is NULL in a free slot */
    void *value;
} slot;

static slot *find(const skua_byte_map *map, skua_bytes key) {
    skua_string string = skua_string_view(key.data, key.size);
    for (size_t at = skua_hash_string(0, &string) >> 8;; at++) {
        slot *each = &map->slots[at & (map->capacity - 1)];
        if (!each->key.data || (each->key.size == key.size && memcmp(each->key.data, key.data, key.size) == 0))
            return each;
    }
}

void *skua_byte_map_get(const skua_byte_map *map, skua_bytes key) {
    return map->count > 0 ? find(map, key)->value : NULL;
}

void **skua_byte_map_put(skua_arena *arena, skua_byte_map *map, skua_bytes key) {
    if (map->count * 2 >= map->capacity) {
        skua_byte_map old = *map;
        map->capacity = SKUA_MAX(old.capacity * 2, FIRST_CAPACITY);
        map->slots = SKUA_NEW_ARRAY(arena, slot, map->capacity);
        for (size_t at = 0; at < old.capacity; at++)
            if (old.slots[at].key.data)
                *find(map, old.slots[at].key) = old.slots[at];
    }
    slot *found = find(map, key);
    if (!found->key.data) {
        found->key = (skua_bytes){(const uint8_t *)skua_arena_text(arena, (const char *)key.data, key.size), key.size};
        map->count++;
    }
    return &found->value;
}
