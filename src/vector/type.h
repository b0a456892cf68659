/* vector/type.h: SQL types, and how their values lie in memory. Types are small values; children are shared. */
#pragma once

#include "base/arena.h"

typedef enum __attribute__((packed)) {
    SKUA_UNKNOWN, /* a NULL or a quoted literal that its context has not typed yet; held as text */
    SKUA_BOOLEAN,
    SKUA_SMALLINT, /* held in 32 bits */
    SKUA_INT,
    SKUA_BIGINT,
    SKUA_DECIMAL, /* the unscaled value: 64 bits up to 18 digits, else 128 */
    SKUA_REAL,
    SKUA_DOUBLE,
    SKUA_DATE,         /* days since 1970 */
    SKUA_TIME,         /* microseconds since midnight */
    SKUA_TIMESTAMP,    /* microseconds since 1970 */
    SKUA_TIMESTAMPTZ,  /* the same, in UTC */
    SKUA_TIMESTAMP_NS, /* nanoseconds since 1970 */
    SKUA_TIMESTAMPTZ_NS,
    SKUA_INTERVAL,
    SKUA_VARCHAR, /* always valid UTF-8 */
    SKUA_BINARY,
    SKUA_UUID,  /* the bytes as a big-endian number with the top bit flipped, so that signed order is byte order */
    SKUA_ARRAY, /* LIST in Iceberg and Parquet */
    SKUA_STRUCT,
    SKUA_MAP,
    SKUA_TYPE_ID_COUNT
} skua_type_id;

typedef enum __attribute__((packed)) {
    SKUA_BOOL, /* one byte, 0 or 1 */
    SKUA_I32,
    SKUA_I64,
    SKUA_I128,
    SKUA_F32,
    SKUA_F64,
    SKUA_STRING,   /* skua_string */
    SKUA_DURATION, /* skua_interval */
    SKUA_NESTED,   /* skua_string, over the bytes of vector/nested.h */
    SKUA_PHYSICAL_COUNT
} skua_physical;

/* For stamping out kernels. */
#define SKUA_PHYSICALS(X) \
    X(SKUA_BOOL) \
    X(SKUA_I32) X(SKUA_I64) X(SKUA_I128) X(SKUA_F32) X(SKUA_F64) X(SKUA_STRING) X(SKUA_DURATION) X(SKUA_NESTED)

/* Of arrays, structs and maps inside one another. */
enum { SKUA_MAX_TYPE_DEPTH = 100, SKUA_MAX_TYPE_LEAVES = 100000 };

enum { SKUA_NANOS_PER_MICRO = 1000 };

enum { SKUA_DECIMAL_MAX_DIGITS = 38, SKUA_DECIMAL_64_DIGITS = 18 };

typedef struct skua_type {
    skua_type_id id;
    uint8_t precision;
    uint8_t scale;
    bool is_json;                       /* a VARCHAR whose values are known to be valid JSON */
    const struct skua_fields *children; /* ARRAY: the element; MAP: key and value; STRUCT: the fields */
} skua_type;

typedef struct skua_field {
    const char *name;
    skua_type type;
    int32_t id; /* the table format's field id, or -1 */
    bool required;
    bool is_unread; /* a scalar part of a scan's column that the query never looks at; it may be given as NULL */
    const char *unsupported; /* the name of a stored type that cannot be read; a query that needs it is refused */
    const struct skua_value *initial_default; /* optional: what it holds in files written before it was added */
    const struct skua_value *write_default;   /* optional: what a new row holds unless it says otherwise */
    uint32_t fixed_size;                      /* not 0: a BINARY whose values must all have so many bytes */
} skua_field;

typedef struct skua_fields {
    skua_field *items;
    uint32_t count;
    uint32_t capacity;
} skua_fields;

SKUA_INLINE skua_type skua_type_of(skua_type_id id) {
    return (skua_type){.id = id};
}

SKUA_INLINE skua_type skua_decimal_type(int precision, int scale) {
    return (skua_type){.id = SKUA_DECIMAL, .precision = (uint8_t)precision, .scale = (uint8_t)scale};
}

SKUA_INLINE skua_type skua_json_type(void) {
    return (skua_type){.id = SKUA_VARCHAR, .is_json = true};
}

/* A table's column of no type yet is all NULL, and passes through a plan as text. */
SKUA_INLINE skua_type skua_held_type(skua_type type) {
    return type.id == SKUA_UNKNOWN ? skua_type_of(SKUA_VARCHAR) : type;
}

SKUA_INLINE bool skua_type_is_integer(skua_type type) {
    return type.id >= SKUA_SMALLINT && type.id <= SKUA_BIGINT;
}

SKUA_INLINE bool skua_type_is_float(skua_type type) {
    return type.id == SKUA_REAL || type.id == SKUA_DOUBLE;
}

SKUA_INLINE bool skua_type_is_numeric(skua_type type) {
    return type.id >= SKUA_SMALLINT && type.id <= SKUA_DOUBLE;
}

SKUA_INLINE bool skua_type_has_nanos(skua_type type) {
    return type.id == SKUA_TIMESTAMP_NS || type.id == SKUA_TIMESTAMPTZ_NS;
}

SKUA_INLINE bool skua_type_has_zone(skua_type type) {
    return type.id == SKUA_TIMESTAMPTZ || type.id == SKUA_TIMESTAMPTZ_NS;
}

/* The timestamp type of the same zone in microseconds; any other type itself. */
SKUA_INLINE skua_type skua_type_without_nanos(skua_type type) {
    if (!skua_type_has_nanos(type))
        return type;
    return skua_type_of(type.id == SKUA_TIMESTAMP_NS ? SKUA_TIMESTAMP : SKUA_TIMESTAMPTZ);
}

/* For TIMESTAMP and TIMESTAMPTZ. */
SKUA_INLINE skua_type skua_type_with_nanos(skua_type type) {
    return skua_type_of(type.id == SKUA_TIMESTAMP ? SKUA_TIMESTAMP_NS : SKUA_TIMESTAMPTZ_NS);
}

/* What one step of a DATE or a timestamp is worth. */
SKUA_INLINE int64_t skua_type_step_ns(skua_type type) {
    return type.id == SKUA_DATE ? INT64_C(86400000000000) : skua_type_has_nanos(type) ? 1 : SKUA_NANOS_PER_MICRO;
}

SKUA_INLINE bool skua_type_is_nested(skua_type type) {
    return type.id >= SKUA_ARRAY;
}

SKUA_INLINE size_t skua_physical_width(skua_physical physical) {
    switch (physical) {
    case SKUA_BOOL: return 1;
    case SKUA_I32:
    case SKUA_F32: return 4;
    case SKUA_I64:
    case SKUA_F64: return 8;
    default: return 16;
    }
}

/* Whether a value is a skua_string, which may point at bytes that it does not own. */
SKUA_INLINE bool skua_physical_is_view(skua_physical physical) {
    return physical == SKUA_STRING || physical == SKUA_NESTED;
}

/* Neither side need be aligned. */
SKUA_INLINE void skua_physical_copy(skua_physical physical, void *to, const void *from) {
    switch (skua_physical_width(physical)) {
    case 1: memcpy(to, from, 1); break;
    case 4: memcpy(to, from, 4); break;
    case 8: memcpy(to, from, 8); break;
    default: memcpy(to, from, 16); break;
    }
}

/* The full width. A vector of a DECIMAL over 18 digits may be narrower: see vector/vector.h. */
skua_physical skua_type_physical(skua_type type);
bool skua_type_equal(skua_type a, skua_type b);
/* As users write it: "INT", "DECIMAL(15,2)", "VARCHAR[]". */
const char *skua_type_name(skua_arena *arena, skua_type type);

/* Makes the type independent of the memory that it pointed at. Of its fields it keeps the names and types. */
skua_type skua_type_copy(skua_arena *arena, skua_type type);
skua_type skua_array_type(skua_arena *arena, skua_type element);
skua_type skua_map_type(skua_arena *arena, skua_type key, skua_type value);
/* 0 for a scalar. */
uint32_t skua_type_depth(skua_type type);
/* How many scalars a type is made of; they are numbered from the left. */
uint32_t skua_type_leaf_count(skua_type type);
/* The position of the field of this name, in any case, though an exact match wins; or -1. */
int32_t skua_field_find(const skua_fields *fields, const char *name);

/* 10^0 to 10^38. */
skua_i128 skua_power_of_ten(int exponent);
