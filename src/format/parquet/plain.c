#include "format/parquet/plain.h"

#include "base/text.h"
#include "kernel/text.h"

enum { JULIAN_DAY_OF_1970 = 2440588, LENGTH_BYTES = 4 };

static bool is_timestamp(skua_type type) {
    return type.id == SKUA_TIMESTAMP || type.id == SKUA_TIMESTAMPTZ || skua_type_has_nanos(type);
}

static bool is_string(skua_type type) {
    return type.id == SKUA_VARCHAR || type.id == SKUA_BINARY;
}

/* Iceberg has no unsigned types, so PyIceberg puts such files under INT and BIGINT columns. */
static bool reads_unsigned_as_signed(const skua_parquet_leaf *leaf, skua_type type) {
    return leaf->is_unsigned && type.id == (leaf->storage == SKUA_PARQUET_INT32 ? SKUA_INT : SKUA_BIGINT);
}

static bool can_read_as(const skua_parquet_leaf *leaf, skua_type type) {
    skua_type stored = leaf->type;
    if (reads_unsigned_as_signed(leaf, type))
        return true;
    if (stored.id == SKUA_DECIMAL)
        return type.id == SKUA_DECIMAL && type.scale == stored.scale && type.precision >= stored.precision;
    if (skua_type_is_integer(stored))
        return skua_type_is_integer(type) && type.id >= stored.id;
    if (stored.id == SKUA_DATE && skua_type_without_nanos(type).id == SKUA_TIMESTAMP)
        return true;
    if (type.id == SKUA_UUID)
        return stored.id != SKUA_VARCHAR && leaf->fixed_size == 16;
    return stored.id == type.id || (stored.id == SKUA_REAL && type.id == SKUA_DOUBLE) ||
           (is_timestamp(stored) && is_timestamp(type)) || (is_string(stored) && is_string(type));
}

static skua_parquet_conversion_kind choose_nanos_kind(const skua_parquet_leaf *leaf) {
    if (leaf->storage != SKUA_PARQUET_INT64)
        return leaf->storage == SKUA_PARQUET_INT96 ? SKUA_PARQUET_INT96_TO_NANOS : SKUA_PARQUET_DAYS_TO_NANOS;
    if (leaf->unit == SKUA_PARQUET_NANOS)
        return SKUA_PARQUET_COPY;
    return leaf->unit == SKUA_PARQUET_MILLIS ? SKUA_PARQUET_MILLIS_TO_NANOS : SKUA_PARQUET_MICROS_TO_NANOS;
}

static skua_parquet_conversion_kind choose_kind(const skua_parquet_leaf *leaf, skua_type type) {
    if (skua_type_has_nanos(type))
        return choose_nanos_kind(leaf);
    if (reads_unsigned_as_signed(leaf, type))
        return SKUA_PARQUET_COPY;
    bool is_millis = leaf->unit == SKUA_PARQUET_MILLIS;
    switch (leaf->storage) {
    case SKUA_PARQUET_BOOLEAN: return SKUA_PARQUET_FROM_BITS;
    case SKUA_PARQUET_INT32:
        if (skua_type_physical(type) == SKUA_I32)
            return SKUA_PARQUET_COPY;
        if (leaf->type.id == SKUA_DATE)
            return SKUA_PARQUET_FROM_DAYS;
        return is_millis           ? SKUA_PARQUET_FROM_MILLIS_32
               : leaf->is_unsigned ? SKUA_PARQUET_FROM_U32
                                   : SKUA_PARQUET_FROM_I32;
    case SKUA_PARQUET_INT64:
        if (leaf->unit == SKUA_PARQUET_NANOS)
            return SKUA_PARQUET_FROM_NANOS;
        return is_millis ? SKUA_PARQUET_FROM_MILLIS_64 : leaf->is_unsigned ? SKUA_PARQUET_FROM_U64 : SKUA_PARQUET_COPY;
    case SKUA_PARQUET_INT96: return SKUA_PARQUET_FROM_INT96;
    case SKUA_PARQUET_FLOAT: return type.id == SKUA_DOUBLE ? SKUA_PARQUET_FROM_F32 : SKUA_PARQUET_COPY;
    case SKUA_PARQUET_DOUBLE: return SKUA_PARQUET_COPY;
    case SKUA_PARQUET_BYTE_ARRAY:
        return type.id == SKUA_DECIMAL ? SKUA_PARQUET_FROM_STRING_DECIMAL : SKUA_PARQUET_FROM_STRING;
    case SKUA_PARQUET_FIXED: break;
    }
    if (skua_type_is_float(type))
        return SKUA_PARQUET_FROM_F16;
    if (type.id == SKUA_INTERVAL)
        return SKUA_PARQUET_FROM_INTERVAL;
    if (type.id == SKUA_DECIMAL)
        return leaf->fixed_size <= 8 ? SKUA_PARQUET_FROM_SHORT_DECIMAL : SKUA_PARQUET_FROM_LONG_DECIMAL;
    return type.id == SKUA_UUID ? SKUA_PARQUET_FROM_UUID : SKUA_PARQUET_FROM_FIXED_STRING;
}

static void set_range(skua_parquet_conversion *conversion, skua_i128 lowest, skua_i128 highest) {
    bool is_narrow = conversion->physical != SKUA_I128;
    conversion->has_range = true;
    conversion->lowest = is_narrow ? SKUA_MAX(lowest, INT64_MIN) : lowest;
    conversion->highest = is_narrow ? SKUA_MIN(highest, INT64_MAX) : highest;
}

bool skua_parquet_conversion_init(const skua_parquet_leaf *leaf, skua_type type, skua_parquet_conversion *out) {
    static const uint32_t stored_sizes[] = {0, 4, 8, 12, 4, 8, 0};
    if (!can_read_as(leaf, type))
        return false;
    *out = (skua_parquet_conversion){
        .type = type,
        .kind = choose_kind(leaf, type),
        .physical = skua_type_physical(type),
        .stored_size = leaf->storage == SKUA_PARQUET_FIXED ? leaf->fixed_size : stored_sizes[leaf->storage],
    };
    /* Arithmetic relies on a type's range to rule out overflow, so a file must keep to it. */
    if (type.id == SKUA_DECIMAL && !leaf->is_unsigned) {
        if (leaf->type.precision <= SKUA_DECIMAL_64_DIGITS || (out->stored_size > 0 && out->stored_size <= 8))
            out->physical = SKUA_I64;
        skua_i128 highest = skua_power_of_ten(leaf->type.precision) - 1;
        set_range(out, -highest, highest);
    } else if (reads_unsigned_as_signed(leaf, type)) {
        set_range(out, 0, type.id == SKUA_INT ? INT32_MAX : INT64_MAX);
    } else if (type.id == SKUA_SMALLINT) {
        set_range(out, INT16_MIN, INT16_MAX);
    } else if (type.id == SKUA_TIME) {
        set_range(out, 0, SKUA_MICROS_PER_DAY);
    }
    return true;
}

skua_status skua_parquet_fail_short_page(skua_ctx *cx) {
    return skua_fail(cx, SKUA_DATA_CORRUPTED, "a page is damaged: it has fewer values than its header states");
}

static skua_status fail_range(skua_ctx *cx, const skua_parquet_conversion *conversion) {
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    return skua_fail(cx, SKUA_DATA_CORRUPTED, "a value is out of range for type %s",
                     skua_type_name(&arena, conversion->type));
}

static int64_t floor_thousandth(int64_t value) {
    return value / 1000 - (value % 1000 < 0);
}

/* Spark's microseconds wrap around in 64 bits on their way into this form, so they must on their way out. */
static int64_t micros_of_int96(const uint8_t *stored) {
    int64_t day = (int64_t)(int32_t)skua_load_u32(stored + 8) - JULIAN_DAY_OF_1970;
    return (int64_t)((uint64_t)day * SKUA_MICROS_PER_DAY + (uint64_t)floor_thousandth((int64_t)skua_load_u64(stored)));
}

static float float_of_half(const uint8_t *stored) {
    uint32_t exponent = stored[1] >> 2 & 0x1F;
    uint32_t fraction = (uint32_t)(stored[1] & 3) << 8 | stored[0];
    uint32_t bits = (exponent == 0x1F ? 0xFF : exponent + 127 - 15) << 23 | fraction << 13;
    float magnitude = (float)fraction * 0x1p-24F;
    if (exponent > 0)
        memcpy(&magnitude, &bits, sizeof magnitude);
    return stored[1] & 0x80 ? -magnitude : magnitude;
}

/* Months, days and milliseconds, all unsigned. False if they do not fit. */
static bool store_interval(const uint8_t *stored, skua_interval *out) {
    *out = (skua_interval){(int32_t)skua_load_u32(stored), (int32_t)skua_load_u32(stored + 4),
                           (int64_t)skua_load_u32(stored + 8) * 1000};
    return out->months >= 0 && out->days >= 0;
}

static bool store_nanos(int64_t days, int64_t nanos, int64_t *out) {
    return !__builtin_add_overflow((skua_i128)days * SKUA_MICROS_PER_DAY * SKUA_NANOS_PER_MICRO, nanos, out);
}

static skua_u128 load_big_endian_128(const uint8_t *stored) {
    return (skua_u128)__builtin_bswap64(skua_load_u64(stored)) << 64 | __builtin_bswap64(skua_load_u64(stored + 8));
}

/* False if the number does not fit the result's width. */
static bool store_decimal(skua_physical physical, const uint8_t *stored, size_t size, void *out, size_t index) {
    for (; size > 16; size--, stored++)
        if (stored[0] != (stored[1] & 0x80 ? 0xFF : 0))
            return false;
    skua_i128 value = size ? (skua_i128)load_big_endian_128(stored) >> (128 - 8 * size) : 0;
    if (physical == SKUA_I128)
        ((skua_i128 *)out)[index] = value;
    else
        ((int64_t *)out)[index] = (int64_t)value;
    return physical == SKUA_I128 || value == (int64_t)value;
}

SKUA_INLINE bool convert_one(skua_parquet_conversion_kind kind, skua_physical physical, const uint8_t *stored,
                             size_t size, void *out, size_t index) {
    int64_t *integers = out;
    float single = 0;
    switch (kind) {
    case SKUA_PARQUET_FROM_I32: integers[index] = (int32_t)skua_load_u32(stored); break;
    case SKUA_PARQUET_FROM_U32: integers[index] = skua_load_u32(stored); break;
    case SKUA_PARQUET_FROM_U64: ((skua_i128 *)out)[index] = skua_load_u64(stored); break;
    case SKUA_PARQUET_FROM_F16:
        if (physical == SKUA_F32)
            ((float *)out)[index] = float_of_half(stored);
        else
            ((double *)out)[index] = float_of_half(stored);
        break;
    case SKUA_PARQUET_FROM_INTERVAL: return store_interval(stored, (skua_interval *)out + index);
    case SKUA_PARQUET_FROM_F32:
        memcpy(&single, stored, sizeof single);
        ((double *)out)[index] = single;
        break;
    case SKUA_PARQUET_FROM_MILLIS_32: integers[index] = (int64_t)(int32_t)skua_load_u32(stored) * 1000; break;
    case SKUA_PARQUET_FROM_MILLIS_64:
        return !__builtin_mul_overflow((int64_t)skua_load_u64(stored), 1000, &integers[index]);
    case SKUA_PARQUET_FROM_NANOS: integers[index] = floor_thousandth((int64_t)skua_load_u64(stored)); break;
    case SKUA_PARQUET_FROM_DAYS:
        return !__builtin_mul_overflow((int32_t)skua_load_u32(stored), SKUA_MICROS_PER_DAY, &integers[index]);
    case SKUA_PARQUET_DAYS_TO_NANOS: return store_nanos((int32_t)skua_load_u32(stored), 0, &integers[index]);
    case SKUA_PARQUET_MILLIS_TO_NANOS:
        return !__builtin_mul_overflow((int64_t)skua_load_u64(stored), 1000000, &integers[index]);
    case SKUA_PARQUET_MICROS_TO_NANOS:
        return !__builtin_mul_overflow((int64_t)skua_load_u64(stored), 1000, &integers[index]);
    case SKUA_PARQUET_INT96_TO_NANOS:
        return store_nanos((int64_t)(int32_t)skua_load_u32(stored + 8) - JULIAN_DAY_OF_1970,
                           (int64_t)skua_load_u64(stored), &integers[index]);
    case SKUA_PARQUET_FROM_INT96: integers[index] = micros_of_int96(stored); break;
    case SKUA_PARQUET_FROM_UUID: ((skua_u128 *)out)[index] = load_big_endian_128(stored) ^ (skua_u128)1 << 127; break;
    case SKUA_PARQUET_FROM_SHORT_DECIMAL:
        integers[index] = (int64_t)__builtin_bswap64(skua_load_u64(stored)) >> (64 - 8 * size);
        break;
    case SKUA_PARQUET_FROM_LONG_DECIMAL: return store_decimal(physical, stored, size, out, index);
    default: ((skua_string *)out)[index] = skua_string_view(stored, size);
    }
    return true;
}

SKUA_INLINE bool convert_each(skua_parquet_conversion_kind kind, const skua_parquet_conversion *conversion,
                              const uint8_t *stored, skua_picks picks, void *out) {
    size_t size = conversion->stored_size;
    skua_physical physical = conversion->physical;
    bool all_fit = true;
    if (picks.rows)
        for (size_t index = 0; index < picks.count; index++)
            all_fit &=
                convert_one(kind, physical, stored + (picks.rows[index] - picks.origin) * size, size, out, index);
    else
        for (size_t index = 0; index < picks.count; index++)
            all_fit &= convert_one(kind, physical, stored + index * size, size, out, index);
    return all_fit;
}

static bool convert_fixed(const skua_decode_kernels *kernels, const skua_parquet_conversion *conversion,
                          const uint8_t *stored, skua_picks picks, void *out) {
#define CONVERT(kind) \
    case kind: return convert_each(kind, conversion, stored, picks, out)
    switch (conversion->kind) {
        CONVERT(SKUA_PARQUET_FROM_I32);
        CONVERT(SKUA_PARQUET_FROM_U32);
        CONVERT(SKUA_PARQUET_FROM_U64);
        CONVERT(SKUA_PARQUET_FROM_F16);
        CONVERT(SKUA_PARQUET_FROM_F32);
        CONVERT(SKUA_PARQUET_FROM_INTERVAL);
        CONVERT(SKUA_PARQUET_FROM_MILLIS_32);
        CONVERT(SKUA_PARQUET_FROM_MILLIS_64);
        CONVERT(SKUA_PARQUET_FROM_NANOS);
        CONVERT(SKUA_PARQUET_FROM_DAYS);
        CONVERT(SKUA_PARQUET_FROM_INT96);
        CONVERT(SKUA_PARQUET_DAYS_TO_NANOS);
        CONVERT(SKUA_PARQUET_MILLIS_TO_NANOS);
        CONVERT(SKUA_PARQUET_MICROS_TO_NANOS);
        CONVERT(SKUA_PARQUET_INT96_TO_NANOS);
        CONVERT(SKUA_PARQUET_FROM_UUID);
        CONVERT(SKUA_PARQUET_FROM_SHORT_DECIMAL);
        CONVERT(SKUA_PARQUET_FROM_LONG_DECIMAL);
        CONVERT(SKUA_PARQUET_FROM_FIXED_STRING);
    default: kernels->gather(stored, conversion->stored_size, picks, out); return true;
    }
#undef CONVERT
}

static bool in_range(skua_ctx *cx, const skua_parquet_conversion *conversion, const void *values, uint32_t count) {
    if (!conversion->has_range)
        return true;
    if (conversion->physical != SKUA_I128)
        return SKUA_KERNELS(cx, decode)
            ->all_within(values, skua_physical_width(conversion->physical), count, (int64_t)conversion->lowest,
                         (int64_t)conversion->highest);
    bool all_within = true;
    for (const skua_i128 *value = values; count > 0; count--, value++)
        all_within &= (*value >= conversion->lowest) & (*value <= conversion->highest);
    return all_within;
}

/* `region` holds all the strings. Most text is ASCII, and lengths under 128 look like it, so one pass often does. */
static skua_status check_text(skua_ctx *cx, bool has_lengths, skua_bytes region, skua_picks picks,
                              const skua_string *strings) {
    const skua_text_kernels *kernels = SKUA_KERNELS(cx, text);
    if (!skua_picks_are_sparse(picks) && kernels->is_ascii(region.data, region.size))
        return SKUA_OK;
    bool is_valid = !has_lengths || kernels->are_stored_utf8(picks.rows ? NULL : region.data, strings, picks.count);
    for (const skua_string *string = strings; !has_lengths && string < strings + picks.count; string++)
        is_valid &= skua_utf8_is_valid(skua_string_data(string), string->length);
    return is_valid ? SKUA_OK : skua_fail(cx, SKUA_INVALID_ENCODING, "a string is not valid UTF-8");
}

skua_status skua_parquet_plain_skip(skua_ctx *cx, const skua_parquet_conversion *conversion, skua_parquet_plain *plain,
                                    uint32_t count) {
    size_t available = (size_t)(plain->end - plain->at);
    size_t size = conversion->stored_size ? (size_t)count * conversion->stored_size
                                          : SKUA_KERNELS(cx, decode)->skip_strings(plain->at, available, count);
    if (size > available)
        return skua_parquet_fail_short_page(cx);
    plain->at += size;
    return SKUA_OK;
}

static skua_status read_variable(skua_ctx *cx, const skua_parquet_conversion *conversion, skua_parquet_plain *plain,
                                 skua_picks picks, void *out) {
    const skua_decode_kernels *kernels = SKUA_KERNELS(cx, decode);
    const uint8_t *stored = plain->at;
    size_t available = (size_t)(plain->end - stored);
    bool is_decimal = conversion->kind == SKUA_PARQUET_FROM_STRING_DECIMAL;
    uint32_t offsets[SKUA_BATCH_ROWS];
    size_t size = is_decimal ? kernels->find_strings(stored, available, skua_picks_span(picks), offsets)
                             : kernels->read_strings(stored, available, picks, out);
    if (size > available)
        return skua_parquet_fail_short_page(cx);
    plain->at += size;
    for (uint32_t index = 0; is_decimal && index < picks.count; index++) {
        const uint8_t *value = stored + offsets[skua_picks_at(picks, index)];
        if (!store_decimal(conversion->physical, value + LENGTH_BYTES, skua_load_u32(value), out, index))
            return fail_range(cx, conversion);
    }
    return SKUA_OK;
}

skua_status skua_parquet_plain_read(skua_ctx *cx, const skua_parquet_conversion *conversion, skua_parquet_plain *plain,
                                    skua_picks picks, void *out) {
    const uint8_t *stored = plain->at;
    if (conversion->stored_size == 0) {
        SKUA_TRY(read_variable(cx, conversion, plain, picks, out));
    } else {
        SKUA_TRY(skua_parquet_plain_skip(cx, conversion, plain, skua_picks_span(picks)));
        if (!convert_fixed(SKUA_KERNELS(cx, decode), conversion, stored, picks, out))
            return fail_range(cx, conversion);
    }
    if (conversion->type.id == SKUA_VARCHAR)
        return check_text(cx, conversion->stored_size == 0, (skua_bytes){stored, (size_t)(plain->at - stored)}, picks,
                          out);
    return in_range(cx, conversion, out, picks.count) ? SKUA_OK : fail_range(cx, conversion);
}

skua_status skua_parquet_plain_borrow(skua_ctx *cx, const skua_parquet_conversion *conversion,
                                      skua_parquet_plain *plain, uint32_t count, const void **out) {
    *out = NULL;
    if (conversion->kind != SKUA_PARQUET_COPY || ((uintptr_t)plain->at & (conversion->stored_size - 1)) != 0)
        return SKUA_OK;
    *out = plain->at;
    SKUA_TRY(skua_parquet_plain_skip(cx, conversion, plain, count));
    return in_range(cx, conversion, *out, count) ? SKUA_OK : fail_range(cx, conversion);
}

bool skua_parquet_plain_value(skua_ctx *cx, const skua_parquet_conversion *conversion, skua_bytes bytes,
                              skua_value *out) {
    *out = (skua_value){.type = conversion->type};
    if (conversion->physical == SKUA_STRING) {
        out->as.string = skua_string_view(bytes.data, bytes.size);
        return true;
    }
    if (conversion->kind == SKUA_PARQUET_FROM_BITS) {
        out->as.boolean = bytes.size == 1 && bytes.data[0] == 1;
        return bytes.size == 1 && bytes.data[0] <= 1;
    }
    bool fits =
        conversion->stored_size == 0
            ? bytes.size > 0 && store_decimal(conversion->physical, bytes.data, bytes.size, &out->as, 0)
            : bytes.size == conversion->stored_size &&
                  convert_fixed(SKUA_KERNELS(cx, decode), conversion, bytes.data, (skua_picks){.count = 1}, &out->as);
    if (!fits || !in_range(cx, conversion, &out->as, 1))
        return false;
    if (conversion->physical != skua_type_physical(conversion->type))
        *out = skua_value_integer(conversion->type, out->as.i64);
    return true;
}
