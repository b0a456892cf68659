/* paimon/container.h: the head of what Paimon keeps for one data file, which says where each of its indexes lies. */
#pragma once

#include "base/query.h"

typedef struct skua_paimon_index_entry {
    const char *column; /* as the data file's schema names it */
    const char *type;
    uint32_t offset;
    uint32_t size;
    bool is_empty; /* no value was ever offered to it */
} skua_paimon_index_entry;
typedef SKUA_LIST(skua_paimon_index_entry) skua_paimon_index_entries;

/* From its first bytes. A version from the future is SKUA_NOT_SUPPORTED. */
SKUA_MUST skua_status skua_paimon_index_head_size(skua_ctx *cx, skua_bytes start, uint64_t container_size,
                                                  uint64_t *out);
/* `start` has at least the head. */
SKUA_MUST skua_status skua_paimon_index_head_decode(skua_ctx *cx, skua_arena *arena, skua_bytes start,
                                                    uint64_t container_size, skua_paimon_index_entries *out);
