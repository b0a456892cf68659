/* vector/pack.h: nested values from columns of their items, and back. One call packs or unpacks one level.
 * A column of items may be far longer than a batch, so all memory here is charged first. Results are flat. */
#pragma once

#include "base/query.h"
#include "vector/vector.h"

/* `count` values of an ARRAY, STRUCT or MAP, taken apart. */
typedef struct skua_unpacked {
    uint32_t count;
    const uint64_t *validity;
    /* ARRAY and MAP: value i has the children's rows from `offsets[i]` up to `offsets[i + 1]`. A STRUCT has no
     * offsets: value i has row i. */
    const uint32_t *offsets;
    const skua_vector *children; /* one for each child of the type; for packing, in any form */
} skua_unpacked;

SKUA_INLINE uint32_t skua_unpacked_child_rows(const skua_unpacked *parts) {
    return parts->offsets ? parts->offsets[parts->count] : parts->count;
}

/* The result holds copies of all the items, and shares `validity`. */
SKUA_MUST skua_status skua_pack(skua_ctx *cx, skua_arena *arena, skua_type type, const skua_unpacked *parts,
                                skua_vector *out);
/* One value from its items, which have the children's types. For a MAP they are key, value, key, value... */
SKUA_MUST skua_status skua_pack_value(skua_ctx *cx, skua_arena *arena, skua_type type, const skua_value *items,
                                      size_t item_count, skua_value *out);

/* `vector` is flat. Views in the result point into its values. The fields of a NULL STRUCT are NULL. */
SKUA_MUST skua_status skua_unpack(skua_ctx *cx, skua_arena *arena, skua_type type, const skua_vector *vector,
                                  uint32_t count, skua_unpacked *out);
/* One item of each record, for a STRUCT or a MAP in any form. */
SKUA_MUST skua_status skua_unpack_field(skua_ctx *cx, skua_arena *arena, const skua_vector *records, uint32_t count,
                                        uint32_t field, skua_physical physical, skua_vector *out);
