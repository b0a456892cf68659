/* paimon/binary_row.h: Paimon's BinaryRow, in which manifests keep partitions and bounds, and buckets are hashed.
 *
 *     | row kind, then a NULL bit for each field, in whole words | an 8-byte slot for each | what fits no slot | */
#pragma once

#include "format/paimon/types.h"

typedef struct skua_binary_row {
    skua_bytes bytes;
    uint32_t count;
} skua_binary_row;

/* As a manifest stores it, after the number of its fields. False if it is too short for those. */
bool skua_binary_row_open(skua_bytes stored, skua_binary_row *out);
/* False if it holds no value of the type there. A long string points into the row; text is not checked. */
bool skua_binary_row_get(const skua_binary_row *row, uint32_t field, skua_paimon_type type, skua_value *out);
/* Of the row of these values, none of which is NULL or a float. */
int32_t skua_binary_row_hash(skua_arena *scratch, const skua_paimon_type *types, const skua_value *values,
                             uint32_t count);
