/* rows/byte_map.h: a map from short runs of bytes, such as paths, to pointers. It lies in one arena, and belongs to one
 * thread at a time. {0} is empty. */
#pragma once

#include "base/arena.h"

typedef struct skua_byte_map {
    struct skua_byte_slot *slots;
    size_t capacity;
    size_t count;
} skua_byte_map;

/* NULL if the key is not there. */
void *skua_byte_map_get(const skua_byte_map *map, skua_bytes key);
/* Where its value lies until the next call; that is NULL for a new key, which is copied. The caller polls. */
void **skua_byte_map_put(skua_arena *arena, skua_byte_map *map, skua_bytes key);
