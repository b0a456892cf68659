/* paimon/types.h: Paimon's scalar types. They say more than Skua's, and how values are stored depends on the rest. */
#pragma once

#include "vector/value.h"

typedef enum {
    SKUA_PAIMON_BOOLEAN,
    SKUA_PAIMON_TINYINT,
    SKUA_PAIMON_SMALLINT,
    SKUA_PAIMON_INT,
    SKUA_PAIMON_BIGINT,
    SKUA_PAIMON_DECIMAL,
    SKUA_PAIMON_FLOAT,
    SKUA_PAIMON_DOUBLE,
    SKUA_PAIMON_DATE,
    SKUA_PAIMON_TIME,
    SKUA_PAIMON_TIMESTAMP,
    SKUA_PAIMON_TIMESTAMP_LTZ,
    SKUA_PAIMON_CHAR,
    SKUA_PAIMON_VARCHAR,
    SKUA_PAIMON_BINARY,
    SKUA_PAIMON_VARBINARY,
    SKUA_PAIMON_OTHER /* nested, or unknown */
} skua_paimon_kind;

typedef struct skua_paimon_type {
    skua_paimon_kind kind;
    int32_t precision; /* or the length */
    int32_t scale;
} skua_paimon_type;

enum { SKUA_PAIMON_MILLI_DIGITS = 3, SKUA_PAIMON_MICRO_DIGITS = 6, SKUA_PAIMON_NANO_DIGITS = 9 };
enum { SKUA_NANOS_PER_MILLI = 1000000, SKUA_MICROS_PER_MILLI = 1000 };

/* As a schema spells it: "DECIMAL(10, 2) NOT NULL". */
skua_paimon_type skua_paimon_type_parse(const char *text);
/* What it is read as; BINARY for SKUA_PAIMON_OTHER. */
skua_type skua_paimon_sql_type(skua_paimon_type type);
/* The bytes of an integer, or of the number that stands for a value; 0 for text and binary. */
size_t skua_paimon_number_size(skua_paimon_type type);

SKUA_INLINE bool skua_paimon_type_equal(skua_paimon_type a, skua_paimon_type b) {
    return a.kind == b.kind && a.precision == b.precision && a.scale == b.scale;
}

SKUA_INLINE bool skua_paimon_is_integer(skua_paimon_type type) {
    return type.kind >= SKUA_PAIMON_TINYINT && type.kind <= SKUA_PAIMON_BIGINT;
}

SKUA_INLINE bool skua_paimon_is_float(skua_paimon_type type) {
    return type.kind == SKUA_PAIMON_FLOAT || type.kind == SKUA_PAIMON_DOUBLE;
}

SKUA_INLINE bool skua_paimon_is_timestamp(skua_paimon_type type) {
    return type.kind == SKUA_PAIMON_TIMESTAMP || type.kind == SKUA_PAIMON_TIMESTAMP_LTZ;
}

SKUA_INLINE bool skua_paimon_is_text(skua_paimon_type type) {
    return type.kind == SKUA_PAIMON_CHAR || type.kind == SKUA_PAIMON_VARCHAR;
}

SKUA_INLINE bool skua_paimon_is_binary(skua_paimon_type type) {
    return type.kind == SKUA_PAIMON_BINARY || type.kind == SKUA_PAIMON_VARBINARY;
}

/* The lowest `size` bytes of `number`, with their sign. */
SKUA_INLINE int64_t skua_paimon_wrap(uint64_t number, size_t size) {
    size_t unused_bits = 64 - 8 * size;
    return (int64_t)(number << unused_bits) >> unused_bits;
}

/* For a DATE or a timestamp, since 1970. */
SKUA_INLINE skua_i128 skua_paimon_nanos_of(const skua_value *value) {
    return skua_value_as_integer(value) * skua_type_step_ns(value->type);
}

/* Towards minus infinity. `divisor` is positive. */
SKUA_INLINE skua_i128 skua_paimon_floor(skua_i128 number, int64_t divisor) {
    return number / divisor - (number % divisor < 0);
}

/* A DATE or a timestamp, rounded down. False if the type cannot hold it. */
bool skua_paimon_value_of_nanos(skua_type type, skua_i128 nanos, skua_value *out);
