/* iceberg/values.h: single values as Iceberg stores them: as bounds, in Avro, and in JSON.
 * `type` is the column's type today, so a value written before a promotion is widened. A long string in a result points
 * into the input, unless the function takes an arena. */
#pragma once

#include "base/json.h"
#include "format/avro/decode.h"
#include "vector/value.h"

/* The binary form of bounds and summaries. NULL if `bytes` is absent or no value of the type. Text is not checked: a
 * bound may have been cut inside a character. */
skua_value skua_iceberg_value_from_bound(skua_type type, skua_bytes bytes);
/* The other way, for a value that is not NULL. The result lies in `arena`. */
skua_bytes skua_iceberg_bound_of(skua_arena *arena, const skua_value *value);
/* The fewest bytes that hold the number with its sign. */
size_t skua_iceberg_minimal_size(skua_i128 number);
/* A partition value, NULL included. False if it is no value of the type. */
bool skua_iceberg_value_from_avro(skua_type type, const skua_avro_value *stored, skua_value *out);
/* A default value. A struct takes the defaults of the fields that it leaves out. */
SKUA_MUST skua_status skua_iceberg_value_from_json(skua_ctx *cx, skua_arena *arena, const skua_field *field,
                                                   const skua_json *json, skua_value *out);

/* False if the number does not fit the width that the type is held in. */
bool skua_iceberg_value_from_integer(skua_type type, skua_i128 number, skua_value *out);
/* For VARCHAR and BINARY. */
skua_value skua_iceberg_value_from_bytes(skua_type type, const void *data, size_t size);

/* Flips between a UUID's bytes as a number and the form in which it is held. */
SKUA_INLINE skua_i128 skua_iceberg_flip_uuid(skua_i128 number) {
    return (skua_i128)((skua_u128)number ^ ((skua_u128)1 << 127));
}
