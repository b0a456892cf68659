/* json/keys.h: finds an object's key among some names, at the cost of one comparison while keys keep their order. */
#pragma once

#include "base/json.h"

/* {0} is empty. */
typedef struct skua_json_keys {
    SKUA_LIST(skua_bytes) names;
    uint32_t *slots; /* a name's position plus one */
    uint32_t mask;
} skua_json_keys;

/* A string's decoded bytes: where they lie, unless it has escapes. */
SKUA_INLINE skua_bytes skua_json_view(skua_arena *arena, const skua_json *string) {
    return string->has_escapes ? skua_json_string(arena, string)
                               : (skua_bytes){(const uint8_t *)string->text + 1, string->length - 2};
}

/* `name` is not among them, and is not copied. */
void skua_json_keys_add(skua_arena *arena, skua_json_keys *keys, skua_bytes name);
int32_t skua_json_keys_search(const skua_json_keys *keys, skua_bytes name);

/* Keys are short, and a call of memcmp would cost more than this. */
SKUA_INLINE bool skua_json_same_key(skua_bytes a, skua_bytes b) {
    if (a.size != b.size)
        return false;
    size_t size = a.size;
    if (size >= 8 && size <= 16)
        return skua_load_u64(a.data) == skua_load_u64(b.data) &&
               skua_load_u64(a.data + size - 8) == skua_load_u64(b.data + size - 8);
    if (size >= 4 && size < 8)
        return skua_load_u32(a.data) == skua_load_u32(b.data) &&
               skua_load_u32(a.data + size - 4) == skua_load_u32(b.data + size - 4);
    return memcmp(a.data, b.data, size) == 0;
}

/* The name's position, or -1. */
SKUA_INLINE int32_t skua_json_keys_find(const skua_json_keys *keys, skua_bytes name, uint32_t likely) {
    if (likely < keys->names.count && skua_json_same_key(keys->names.items[likely], name))
        return (int32_t)likely;
    return skua_json_keys_search(keys, name);
}
