/* avro/decode.h: reads Avro values as their writer's schema describes them, and passes over those that nobody wants.
 * A cursor never leaves its bytes: after a bad length it is `damaged`, and gives zeros from then on. So callers test
 * it once a record. Values point into the cursor's bytes. */
#pragma once

#include "format/avro/schema.h"

typedef struct skua_avro_cursor {
    const uint8_t *at;
    const uint8_t *end;
    bool damaged;
} skua_avro_cursor;

typedef struct skua_avro_value {
    skua_avro_kind kind; /* never a union: the branch that was written */
    const skua_avro_type *type;
    union {
        int64_t integer;  /* BOOLEAN, LONG */
        double real;      /* FLOAT, DOUBLE */
        skua_bytes bytes; /* BYTES, STRING, FIXED; for a RECORD, ARRAY or MAP its encoding, to decode if needed */
    };
} skua_avro_value;

SKUA_INLINE skua_avro_cursor skua_avro_cursor_over(skua_bytes bytes) {
    return (skua_avro_cursor){bytes.data, bytes.data + bytes.size, false};
}

SKUA_INLINE bool skua_avro_is_bytes(const skua_avro_value *value) {
    return value->kind >= SKUA_AVRO_BYTES && value->kind <= SKUA_AVRO_FIXED;
}

SKUA_INLINE void skua_avro_give_up(skua_avro_cursor *cursor) {
    cursor->at = cursor->end;
    cursor->damaged = true;
}

SKUA_INLINE int64_t skua_avro_long(skua_avro_cursor *cursor) {
    uint64_t zigzag = 0;
    for (int shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
        uint8_t byte = *cursor->at++;
        zigzag |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return (int64_t)((zigzag >> 1) ^ (0 - (zigzag & 1)));
    }
    skua_avro_give_up(cursor);
    return 0;
}

SKUA_INLINE skua_bytes skua_avro_fixed(skua_avro_cursor *cursor, uint64_t size) {
    if (SKUA_UNLIKELY(size > (uint64_t)(cursor->end - cursor->at))) {
        skua_avro_give_up(cursor);
        size = 0;
    }
    cursor->at += size;
    return (skua_bytes){cursor->at - size, size};
}

SKUA_INLINE skua_bytes skua_avro_bytes(skua_avro_cursor *cursor) {
    return skua_avro_fixed(cursor, (uint64_t)skua_avro_long(cursor));
}

/* Arrays and maps are written in blocks. The number of items in the next one; 0 at the end. */
uint64_t skua_avro_block_count(skua_avro_cursor *cursor);

/* Whether an array or a map has another item, which the caller then reads. `*left` starts at 0. */
SKUA_INLINE bool skua_avro_next_item(skua_avro_cursor *cursor, uint64_t *left) {
    if (*left == 0)
        *left = skua_avro_block_count(cursor);
    return !cursor->damaged && (*left)-- > 0;
}

void skua_avro_read(skua_avro_cursor *cursor, const skua_avro_type *type, skua_avro_value *out);

/* A field that a reader wants. It is found by id, or by name where either side has no id. */
typedef struct skua_avro_wanted {
    int32_t id;
    const char *name;
    const struct skua_avro_wanted *within; /* NULL, or the entry of the same array for the record that holds it */
} skua_avro_wanted;

/* How to take the wanted fields out of one type of record. Threads may share it. */
typedef struct skua_avro_projection skua_avro_projection;

/* `record` may be nullable. If it is no record, every field is absent. */
const skua_avro_projection *skua_avro_project(skua_arena *arena, const skua_avro_type *record,
                                              const skua_avro_wanted *wanted, uint32_t count);
/* The writer's type for a wanted field; NULL if it has none. */
const skua_avro_type *skua_avro_projected_type(const skua_avro_projection *projection, uint32_t index);
/* Reads one record into one value for each wanted field. One that others are `within` is left absent. */
void skua_avro_read_record(skua_avro_cursor *cursor, const skua_avro_projection *projection, skua_avro_value *values);
