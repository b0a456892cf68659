/* scan/avro_values.h: the values of an Avro data file as those of a table's fields, which are found by id. */
#pragma once

#include "format/avro/decode.h"
#include "table/scan/matching.h"

typedef struct skua_avro_matcher {
    skua_ctx *cx;
    skua_arena *arena;
    const skua_column_matching *rules;
    const skua_split *split;
} skua_avro_matcher;

/* How one field is made. */
typedef struct skua_avro_target {
    const skua_field *field;
    const skua_value *constant; /* for a struct's field that is not read */
    const struct skua_avro_target *children;
    const int32_t *places; /* of a struct: for each stored field, the child that it is read into, or -1 */
} skua_avro_target;

/* The position of `field` in the record that stands for `parent`, which is NULL for a row; or -1. */
SKUA_MUST skua_status skua_avro_find_field(const skua_avro_matcher *matcher, const skua_avro_type *record,
                                           const skua_field *parent, const skua_field *field, int32_t *out);
SKUA_MUST skua_status skua_avro_match(const skua_avro_matcher *matcher, const skua_field *field,
                                      const skua_avro_type *stored, skua_avro_target *out);
/* The result does not point into `stored`. */
SKUA_MUST skua_status skua_avro_convert(skua_ctx *cx, skua_arena *scratch, const skua_avro_target *target,
                                        const skua_avro_value *stored, skua_value *out);
