#include "format/json/keys.h"

#include "vector/hash.h"

static uint32_t *find_slot(const skua_json_keys *keys, skua_bytes name) {
    skua_string view = skua_string_view(name.data, name.size);
    for (size_t slot = skua_hash_string(0, &view) >> 32;; slot++) {
        uint32_t *entry = &keys->slots[slot & keys->mask];
        if (*entry == 0 || skua_json_same_key(keys->names.items[*entry - 1], name))
            return entry;
    }
}

void skua_json_keys_add(skua_arena *arena, skua_json_keys *keys, skua_bytes name) {
    SKUA_PUSH(arena, &keys->names, name);
    uint32_t first = keys->names.count - 1;
    if (keys->names.count * 2 > keys->mask) {
        keys->mask = keys->mask << 2 | 15;
        keys->slots = SKUA_NEW_ARRAY(arena, uint32_t, keys->mask + 1);
        first = 0;
    }
    for (uint32_t position = first; position < keys->names.count; position++)
        *find_slot(keys, keys->names.items[position]) = position + 1;
}

int32_t skua_json_keys_search(const skua_json_keys *keys, skua_bytes name) {
    return keys->slots ? (int32_t)*find_slot(keys, name) - 1 : -1;
}
