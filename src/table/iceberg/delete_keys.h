/* iceberg/delete_keys.h: the keys of equality delete files, each with the highest sequence number that deletes it.
 * One table serves all files of one key and partition, so a row costs one lookup however many files there are.
 * Workers look keys up without a lock while older files are still being added: a row never moves, and slots that were
 * outgrown stay readable. NULL equals NULL. */
#pragma once

#include "base/system.h"
#include "rows/layout.h"

typedef struct skua_delete_keys {
    const skua_row_layout *layout;
    struct skua_key_slots *_Atomic slots; /* NULL while it is empty */
    skua_mutex mutex;                     /* for adding */
    skua_arena *arena;
    size_t count;
} skua_delete_keys;

/* For keys of these types. Tables may share it. */
const skua_row_layout *skua_delete_keys_layout(skua_arena *arena, skua_types types);
/* The table is released with `arena`. */
skua_delete_keys *skua_delete_keys_new(skua_arena *arena, const skua_row_layout *layout);

/* Both flatten `columns` in place. */
SKUA_MUST skua_status skua_delete_keys_add(skua_ctx *cx, skua_arena *scratch, skua_delete_keys *keys,
                                           skua_vector *columns, uint32_t count, int64_t sequence_number);
/* Clears the byte of each row whose key was deleted after `sequence_number`. */
void skua_delete_keys_clear(skua_arena *scratch, const skua_delete_keys *keys, skua_vector *columns, uint32_t count,
                            int64_t sequence_number, uint8_t *is_live);
