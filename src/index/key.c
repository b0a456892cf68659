#include "index/key.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "vector/hash.h"

/* An integer is its significant bytes, after one that says how many those are and on which side of zero it lies. */
enum { TEXT_MARK = 1, FIRST_POSITIVE_MARK = 0x80 };

static const uint64_t SIGN_BIT = UINT64_C(1) << 63;

bool skua_index_takes_type(skua_type type) {
    return skua_index_key_family(type) != 0;
}

uint64_t skua_index_key_family(skua_type type) {
    switch (type.id) {
    case SKUA_BOOLEAN: return 1;
    case SKUA_SMALLINT:
    case SKUA_INT:
    case SKUA_BIGINT: return 2;
    case SKUA_REAL:
    case SKUA_DOUBLE: return 3;
    case SKUA_DATE: return 4;
    case SKUA_TIME: return 5;
    case SKUA_TIMESTAMP:
    case SKUA_TIMESTAMPTZ: return 6;
    case SKUA_TIMESTAMP_NS:
    case SKUA_TIMESTAMPTZ_NS: return 7;
    case SKUA_VARCHAR:
    case SKUA_BINARY: return 8;
    case SKUA_UUID: return 9;
    case SKUA_DECIMAL: return 100 + (uint64_t)type.scale;
    default: return 0;
    }
}

static size_t put_integer(skua_i128 number, uint8_t *room) {
    skua_u128 magnitude = (skua_u128)(number < 0 ? ~number : number);
    uint64_t high = (uint64_t)(magnitude >> 64), low = (uint64_t)magnitude;
    int size = high ? 16 - __builtin_clzll(high) / 8 : low ? 8 - __builtin_clzll(low) / 8 : 0;
    room[0] = (uint8_t)(number < 0 ? FIRST_POSITIVE_MARK - 1 - size : FIRST_POSITIVE_MARK + size);
    skua_store_big_endian(size ? (skua_u128)number << (128 - 8 * size) : 0, 16, room + 1);
    return (size_t)size + 1;
}

static size_t put_float(double number, uint8_t *room) {
    number = skua_canonical_double(number);
    uint64_t bits = skua_load_u64(&number);
    skua_store_big_endian(bits & SIGN_BIT ? ~bits : bits | SIGN_BIT, sizeof bits, room);
    return sizeof bits;
}

static size_t put_text(const skua_string *text, uint8_t *room) {
    size_t size = SKUA_MIN(text->length, (size_t)SKUA_KEY_TEXT_BYTES);
    room[0] = TEXT_MARK;
    memcpy(room + 1, skua_string_data(text), size);
    return size + 1;
}

skua_bytes skua_index_key(skua_physical physical, const void *value, uint8_t *room) {
    switch (physical) {
    case SKUA_BOOL: return (skua_bytes){room, put_integer(SKUA_AT(uint8_t, value, 0), room)};
    case SKUA_I32: return (skua_bytes){room, put_integer(SKUA_AT(int32_t, value, 0), room)};
    case SKUA_I64: return (skua_bytes){room, put_integer(SKUA_AT(int64_t, value, 0), room)};
    case SKUA_I128: return (skua_bytes){room, put_integer(SKUA_AT(skua_i128, value, 0), room)};
    case SKUA_F32: return (skua_bytes){room, put_float((double)SKUA_AT(float, value, 0), room)};
    case SKUA_F64: return (skua_bytes){room, put_float(SKUA_AT(double, value, 0), room)};
    default: return (skua_bytes){room, put_text(value, room)};
    }
}

uint64_t skua_index_hash(skua_physical physical, const void *value) {
    if (physical == SKUA_STRING)
        return XXH3_64bits(skua_string_data(value), ((const skua_string *)value)->length);
    uint8_t room[SKUA_MOST_KEY_BYTES];
    skua_bytes key = skua_index_key(physical, value, room);
    return XXH3_64bits(key.data, key.size);
}

static skua_u128 big_endian(skua_u128 above, const uint8_t *bytes, size_t size) {
    for (size_t at = 0; at < size; at++)
        above = above << 8 | bytes[at];
    return above;
}

bool skua_index_key_value(skua_bytes key, skua_type type, skua_value *out) {
    skua_physical physical = skua_type_physical(type);
    *out = (skua_value){type, key.size == 0};
    if (key.size == 0)
        return true;
    if (physical == SKUA_STRING) {
        out->as.string = skua_string_view(key.data + 1, key.size - 1);
    } else if (skua_type_is_float(type)) {
        uint64_t bits = (uint64_t)big_endian(0, key.data, key.size);
        bits = bits & SIGN_BIT ? bits ^ SIGN_BIT : ~bits;
        memcpy(&out->as.f64, &bits, sizeof bits);
        if (physical == SKUA_F32)
            out->as.f32 = (float)out->as.f64;
    } else {
        skua_u128 number =
            big_endian(key.data[0] < FIRST_POSITIVE_MARK ? ~(skua_u128)0 : 0, key.data + 1, key.size - 1);
        memcpy(&out->as, &number, skua_physical_width(physical));
    }
    uint8_t room[SKUA_MOST_KEY_BYTES];
    return !skua_index_key_is_cut(key) && skua_index_key_compare(skua_index_key(physical, &out->as, room), key) == 0;
}

skua_file_id skua_file_id_of(const char *recorded_path, uint64_t size_bytes, int64_t row_count) {
    uint64_t counts[] = {size_bytes, (uint64_t)row_count};
    XXH128_hash_t hash =
        XXH3_128bits_withSeed(recorded_path, strlen(recorded_path), XXH3_64bits(counts, sizeof counts));
    return (skua_file_id){hash.low64, hash.high64};
}

uint64_t skua_index_digest(skua_bytes bytes, uint64_t seed) {
    return XXH3_64bits_withSeed(bytes.data, bytes.size, seed);
}
