/* delaying_store.h: a store of objects in memory that holds every read until the test lets it complete.
 * Nothing in it depends on time, so a test can count the reads that are in flight together. For one thread. */
#pragma once

#include "io/store.h"

typedef struct delayed_object {
    const char *path;
    skua_bytes bytes;
} delayed_object;

typedef struct delaying_store {
    skua_store base;
    skua_arena *arena;
    SKUA_LIST(delayed_object) objects;
    SKUA_LIST(skua_read *) in_flight; /* oldest first */
    uint32_t completed_count;
    uint32_t failing_read; /* not 0: the completion with this number is an I/O error */
} delaying_store;

/* Serves "delayed://" paths until `arena` is released. */
delaying_store *delaying_store_new(skua_arena *arena);
/* Gives the object's path. */
const char *delaying_store_put(delaying_store *store, skua_bytes bytes);
void delaying_store_complete(delaying_store *store, uint32_t position_in_flight);
/* The number of different objects with a read of this kind in flight. */
uint32_t delaying_store_objects_in_flight(const delaying_store *store, skua_read_kind kind);
