/* paimon/java_input.h: reads the big-endian numbers of Java's DataOutput.
 * It never leaves its bytes: after a bad length it is `is_damaged`, and gives zeros from then on. */
#pragma once

#include "format/paimon/types.h"

typedef struct skua_java_input {
    skua_bytes rest;
    bool is_damaged;
} skua_java_input;

SKUA_INLINE skua_bytes skua_java_bytes(skua_java_input *in, int64_t size) {
    if ((uint64_t)size > in->rest.size) {
        in->is_damaged = true;
        in->rest.size = 0;
        return in->rest;
    }
    skua_bytes taken = {in->rest.data, (size_t)size};
    in->rest = (skua_bytes){taken.data + size, in->rest.size - taken.size};
    return taken;
}

/* A signed one of 1 to 8 bytes. */
SKUA_INLINE int64_t skua_java_number(skua_java_input *in, size_t size) {
    skua_bytes bytes = skua_java_bytes(in, (int64_t)size);
    uint64_t number = 0;
    for (size_t at = 0; at < bytes.size; at++)
        number = number << 8 | bytes.data[at];
    return skua_paimon_wrap(number, size);
}

SKUA_INLINE int64_t skua_java_byte(skua_java_input *in) {
    return skua_java_number(in, 1);
}

SKUA_INLINE int64_t skua_java_int(skua_java_input *in) {
    return skua_java_number(in, 4);
}

/* An int that is no less than 0. */
SKUA_INLINE int64_t skua_java_count(skua_java_input *in) {
    int64_t count = skua_java_int(in);
    if (count < 0)
        skua_java_bytes(in, count);
    return SKUA_MAX(count, 0);
}

/* An input of its own over the next so many bytes. */
SKUA_INLINE skua_java_input skua_java_part(skua_java_input *in, int64_t size) {
    skua_bytes bytes = skua_java_bytes(in, size);
    return (skua_java_input){bytes, in->is_damaged};
}

/* The same over what follows `offset`, which leaves `in` as it is. */
SKUA_INLINE skua_java_input skua_java_from(skua_java_input in, int64_t offset) {
    skua_java_bytes(&in, offset);
    return in;
}
