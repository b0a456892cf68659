#include "format/paimon/binary_row.h"

#include "format/murmur.h"

enum { COUNT_BYTES = 4, KIND_BITS = 8, SLOT_BYTES = 8, WIDE_DECIMAL_BYTES = 16, INLINE_MARK = 0x80, HASH_SEED = 42 };

static size_t slot_offset(uint32_t count, uint32_t field) {
    return (((size_t)count + KIND_BITS + 63) / 64 + field) * SLOT_BYTES;
}

static bool is_wide_decimal(skua_paimon_type type) {
    return type.kind == SKUA_PAIMON_DECIMAL && type.precision > SKUA_DECIMAL_64_DIGITS;
}

static bool is_fine_timestamp(skua_paimon_type type) {
    return skua_paimon_is_timestamp(type) && type.precision > SKUA_PAIMON_MILLI_DIGITS;
}

/* ---- Reading ---- */

bool skua_binary_row_open(skua_bytes stored, skua_binary_row *out) {
    if (stored.size < COUNT_BYTES)
        return false;
    *out = (skua_binary_row){{stored.data + COUNT_BYTES, stored.size - COUNT_BYTES},
                             __builtin_bswap32(skua_load_u32(stored.data))};
    return out->count == 0 || slot_offset(out->count, out->count) <= out->bytes.size;
}

/* Strict, because pypaimon 1 puts wide decimals and fine timestamps into the slot itself. */
static bool find_outside(const skua_binary_row *row, uint64_t slot, size_t size, skua_bytes *out) {
    uint64_t offset = slot >> 32;
    if (offset < slot_offset(row->count, row->count) || offset % SLOT_BYTES != 0 || offset + size > row->bytes.size)
        return false;
    *out = (skua_bytes){row->bytes.data + offset, size};
    return true;
}

static bool find_bytes(const skua_binary_row *row, const uint8_t *slot, skua_bytes *out) {
    uint8_t mark = slot[SLOT_BYTES - 1];
    if (mark < INLINE_MARK)
        return find_outside(row, skua_load_u64(slot), skua_load_u32(slot), out);
    *out = (skua_bytes){slot, (size_t)(mark - INLINE_MARK)};
    return out->size < SLOT_BYTES;
}

static bool get_decimal(const skua_binary_row *row, const uint8_t *slot, skua_paimon_type type, skua_value *out) {
    skua_i128 number = (int64_t)skua_load_u64(slot);
    if (is_wide_decimal(type)) {
        skua_bytes bytes;
        if (!find_bytes(row, slot, &bytes) || bytes.size == 0 || bytes.size > WIDE_DECIMAL_BYTES)
            return false;
        number = bytes.data[0] & 0x80 ? -1 : 0;
        for (size_t at = 0; at < bytes.size; at++)
            number = (skua_i128)((skua_u128)number << 8 | bytes.data[at]);
    }
    if (number >= skua_power_of_ten(type.precision) || number <= -skua_power_of_ten(type.precision))
        return false;
    *out = skua_value_integer(out->type, number);
    return true;
}

static bool get_timestamp(const skua_binary_row *row, const uint8_t *slot, skua_paimon_type type, skua_value *out) {
    skua_bytes millis = {slot, SLOT_BYTES};
    uint32_t nanos = is_fine_timestamp(type) ? skua_load_u32(slot) : 0;
    if (nanos >= SKUA_NANOS_PER_MILLI ||
        (is_fine_timestamp(type) && !find_outside(row, skua_load_u64(slot), SLOT_BYTES, &millis)))
        return false;
    skua_i128 total = (skua_i128)(int64_t)skua_load_u64(millis.data) * SKUA_NANOS_PER_MILLI + nanos;
    return skua_paimon_value_of_nanos(out->type, total, out);
}

bool skua_binary_row_get(const skua_binary_row *row, uint32_t field, skua_paimon_type type, skua_value *out) {
    *out = skua_value_null(skua_paimon_sql_type(type));
    if (field >= row->count || type.kind == SKUA_PAIMON_OTHER)
        return false;
    if (row->bytes.data[(field + KIND_BITS) / 8] >> (field % 8) & 1)
        return true;
    const uint8_t *slot = row->bytes.data + slot_offset(row->count, field);
    if (type.kind == SKUA_PAIMON_DECIMAL)
        return get_decimal(row, slot, type, out);
    if (skua_paimon_is_timestamp(type))
        return get_timestamp(row, slot, type, out);
    size_t size = skua_paimon_number_size(type);
    skua_bytes bytes;
    if (size == 0) {
        if (!find_bytes(row, slot, &bytes))
            return false;
        *out = (skua_value){out->type, .as.string = skua_string_view(bytes.data, bytes.size)};
    } else if (skua_paimon_is_float(type)) {
        out->is_null = false;
        memcpy(&out->as, slot, size);
    } else if (type.kind == SKUA_PAIMON_BOOLEAN) {
        *out = skua_value_boolean(*slot != 0);
    } else {
        int64_t number = skua_paimon_wrap(skua_load_u64(slot), size);
        bool is_time = type.kind == SKUA_PAIMON_TIME;
        if (is_time && (number < 0 || number > SKUA_MICROS_PER_DAY / SKUA_MICROS_PER_MILLI))
            return false;
        *out = skua_value_integer(out->type, is_time ? number * SKUA_MICROS_PER_MILLI : number);
    }
    return true;
}

/* ---- Hashing ---- */

/* Of zeroed bytes. */
typedef struct writer {
    uint8_t *bytes;
    size_t size;
} writer;

static uint64_t put_outside(writer *row, const void *data, size_t size, size_t room, uint32_t low_half) {
    uint64_t slot = (uint64_t)row->size << 32 | low_half;
    memcpy(row->bytes + row->size, data, size);
    row->size += room;
    return slot;
}

static uint64_t put_string(writer *row, const skua_string *string) {
    if (string->length >= SLOT_BYTES)
        return put_outside(row, skua_string_data(string), string->length, skua_round_up(string->length, SLOT_BYTES),
                           string->length);
    uint64_t slot = 0;
    memcpy(&slot, skua_string_data(string), string->length);
    return slot | (uint64_t)(INLINE_MARK | string->length) << 56;
}

static uint64_t put_wide_decimal(writer *row, skua_i128 number) {
    uint32_t size = 1;
    while (size < WIDE_DECIMAL_BYTES && number >> (8 * size - 1) != (number < 0 ? -1 : 0))
        size++;
    uint8_t bytes[WIDE_DECIMAL_BYTES];
    skua_store_big_endian((skua_u128)number, size, bytes);
    return put_outside(row, bytes, size, WIDE_DECIMAL_BYTES, size);
}

static uint64_t put_timestamp(writer *row, skua_paimon_type type, skua_i128 nanos) {
    int64_t millis = (int64_t)skua_paimon_floor(nanos, SKUA_NANOS_PER_MILLI);
    if (!is_fine_timestamp(type))
        return (uint64_t)millis;
    return put_outside(row, &millis, SLOT_BYTES, SLOT_BYTES,
                       (uint32_t)(nanos - (skua_i128)millis * SKUA_NANOS_PER_MILLI));
}

/* Gives what its slot holds. */
static uint64_t put_value(writer *row, skua_paimon_type type, const skua_value *value) {
    size_t size = skua_paimon_number_size(type);
    if (size == 0)
        return put_string(row, &value->as.string);
    if (skua_paimon_is_timestamp(type))
        return put_timestamp(row, type, skua_paimon_nanos_of(value));
    skua_i128 number = type.kind == SKUA_PAIMON_BOOLEAN ? value->as.boolean : skua_value_as_integer(value);
    if (is_wide_decimal(type))
        return put_wide_decimal(row, number);
    if (type.kind == SKUA_PAIMON_TIME)
        number /= SKUA_MICROS_PER_MILLI;
    return (uint64_t)number & UINT64_MAX >> (64 - 8 * size);
}

int32_t skua_binary_row_hash(skua_arena *scratch, const skua_paimon_type *types, const skua_value *values,
                             uint32_t count) {
    writer row = {.size = slot_offset(count, count)};
    size_t room = row.size;
    for (uint32_t field = 0; field < count; field++)
        room += WIDE_DECIMAL_BYTES + (skua_paimon_number_size(types[field]) ? 0 : values[field].as.string.length);
    row.bytes = skua_arena_zeroed(scratch, room);
    for (uint32_t field = 0; field < count; field++) {
        uint64_t slot = put_value(&row, types[field], &values[field]);
        memcpy(row.bytes + slot_offset(count, field), &slot, sizeof slot);
    }
    return skua_murmur3(row.bytes, row.size, HASH_SEED);
}
