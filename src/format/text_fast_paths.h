/* format/text_fast_paths.h: readers for the plainest spelling of each common type, in CSV and JSON.
 * Each gives false for anything else, and the general reader then decides; `reference_mode` uses that alone. */
#pragma once

#include <float.h>

#include "base/text.h"
#include "format/double_digits.h"
#include "format/text_cell.h"
#include "vector/calendar.h"

enum { SKUA_ISO_DATE_BYTES = 10, SKUA_ISO_TIMESTAMP_BYTES = 19, SKUA_MOST_FAST_DIGITS = 19 };

SKUA_INLINE uint64_t skua_fast_power_of_ten(size_t exponent) {
    static const uint64_t powers[] = {1,
                                      10,
                                      100,
                                      1000,
                                      10000,
                                      100000,
                                      1000000,
                                      10000000,
                                      100000000,
                                      1000000000,
                                      10000000000,
                                      100000000000,
                                      1000000000000,
                                      10000000000000,
                                      100000000000000,
                                      1000000000000000,
                                      10000000000000000,
                                      100000000000000000,
                                      1000000000000000000,
                                      10000000000000000000U};
    return powers[exponent];
}

SKUA_INLINE skua_string skua_fast_string(skua_text_cell cell) {
    uint64_t halves[2];
    size_t size = cell.size;
    uint64_t prefix = skua_load_u32(cell.data) & ((UINT64_C(1) << (8 * SKUA_MIN(size, 4U))) - 1);
    size_t rest_bits = 4 * (SKUA_MIN(SKUA_MAX(size, 4U), 12U) - 4); /* half of them, since 64 is no shift */
    uint64_t rest = skua_load_u64(cell.data + 4) & ~(UINT64_MAX << rest_bits << rest_bits);
    halves[0] = size | prefix << 32;
    halves[1] = size > SKUA_STRING_INLINE ? (uintptr_t)cell.data : rest;
    skua_string string;
    memcpy(&string, halves, sizeof string);
    return string;
}

/* Appends the digits at `*at` to `*number`, eight at a time, and gives their count. The number may wrap. */
SKUA_INLINE size_t skua_fast_digits(const char **at, const char *end, uint64_t *number) {
    const char *first = *at;
    for (size_t count = 8; count == 8 && *at < end; *at += count) {
        uint64_t word = skua_load_u64(*at) ^ SKUA_EACH_BYTE('0'), others = skua_non_digits(word);
        count = SKUA_MIN(others ? (size_t)__builtin_ctzll(others) / 8 : 8, (size_t)(end - *at));
        word = word << (32 - 4 * count) << (32 - 4 * count);
        word = (word * 10 + (word >> 8)) & UINT64_C(0x00FF00FF00FF00FF);
        word = (word * 100 + (word >> 16)) & UINT64_C(0x0000FFFF0000FFFF);
        *number = *number * skua_fast_power_of_ten(count) + (uint32_t)(word * 10000 + (word >> 32));
    }
    return (size_t)(*at - first);
}

/* digits / 10^places */
typedef struct skua_fast_number {
    bool is_negative;
    uint64_t digits;
    size_t whole_count;
    size_t places;
} skua_fast_number;

/* A `decimal_mark` of 0 allows none. */
SKUA_INLINE bool skua_fast_numeral(skua_text_cell cell, char decimal_mark, skua_fast_number *out) {
    if (cell.size == 0)
        return false;
    *out = (skua_fast_number){.is_negative = cell.data[0] == '-'};
    const char *first = cell.data + out->is_negative, *at = first, *end = cell.data + cell.size;
    out->whole_count = skua_fast_digits(&at, end, &out->digits);
    if (decimal_mark && at < end && *at == decimal_mark) {
        at++;
        out->places = skua_fast_digits(&at, end, &out->digits);
    }
    bool starts_with_zero = *first == '0';
    return (at == end) & (out->whole_count > 0) & !(starts_with_zero & (out->whole_count > 1)) &
           (out->whole_count + out->places - starts_with_zero <= SKUA_MOST_FAST_DIGITS);
}

SKUA_INLINE bool skua_fast_integer(skua_text_cell cell, int64_t *out) {
    skua_fast_number number;
    if (!skua_fast_numeral(cell, 0, &number) || number.digits > INT64_MAX)
        return false;
    *out = number.is_negative ? -(int64_t)number.digits : (int64_t)number.digits;
    return true;
}

/* For up to 18 digits. */
SKUA_INLINE bool skua_fast_decimal(skua_text_cell cell, char decimal_mark, skua_type type, int64_t *out) {
    skua_fast_number number;
    if (!skua_fast_numeral(cell, decimal_mark, &number) || number.places > type.scale ||
        number.digits >= skua_fast_power_of_ten(type.precision - type.scale + number.places))
        return false;
    int64_t unscaled = (int64_t)(number.digits * skua_fast_power_of_ten(type.scale - number.places));
    *out = number.is_negative ? -unscaled : unscaled;
    return true;
}

/* The quotient to at least 62 bits, the last of which also says whether more follow, so it is rounded only once. */
SKUA_INLINE double skua_fast_quotient(uint64_t dividend, uint64_t divisor) {
    int dividend_shift = __builtin_clzll(dividend), divisor_shift = __builtin_clzll(divisor);
    skua_u128 wide = (skua_u128)(dividend << dividend_shift) << 62;
    uint64_t quotient = (uint64_t)(wide / (divisor << divisor_shift));
    quotient |= (skua_u128)quotient * (divisor << divisor_shift) != wide;
    uint64_t scale_bits = (uint64_t)(DBL_MAX_EXP - 1 + divisor_shift - dividend_shift - 62) << (DBL_MANT_DIG - 1);
    double scale;
    memcpy(&scale, &scale_bits, sizeof scale);
    return (double)(int64_t)quotient * scale;
}

/* Whether `magnitude`, which is below 2^50, is less than half a unit of the last digit from digits / divisor. */
SKUA_INLINE bool skua_fast_rounds_to(double magnitude, uint64_t digits, uint64_t divisor) {
    const uint64_t leading_bit = UINT64_C(1) << (DBL_MANT_DIG - 1);
    uint64_t bits;
    memcpy(&bits, &magnitude, sizeof bits);
    int shift = DBL_MAX_EXP + DBL_MANT_DIG - 2 - (int)(bits >> (DBL_MANT_DIG - 1));
    skua_u128 held = (skua_u128)((bits & (leading_bit - 1)) | leading_bit) * divisor;
    skua_u128 written = (skua_u128)digits << shift, half = (skua_u128)1 << (shift - 1);
    return held + half > written && held < written + half;
}

/* Under a guessed type it takes only what `skua_double_keeps_digits` does. */
SKUA_INLINE bool skua_fast_double(skua_text_cell cell, char decimal_mark, bool is_guessed, double *out) {
    skua_fast_number number;
    if (!skua_fast_numeral(cell, decimal_mark, &number) || number.whole_count > DBL_DIG)
        return false;
    uint64_t divisor = skua_fast_power_of_ten(number.places);
    double magnitude = number.digits >> DBL_MANT_DIG ? skua_fast_quotient(number.digits, divisor)
                                                     : (double)(int64_t)number.digits / (double)divisor;
    *out = number.is_negative ? -magnitude : magnitude;
    /* Below 2^52, rounding moves a number by less than half a unit of its last digit. */
    uint64_t least_unsafe = number.places >= SKUA_DOUBLE_NOISY_PLACES
                                ? skua_fast_power_of_ten(SKUA_DOUBLE_PRINTED_DIGITS)
                                : UINT64_C(1) << (DBL_MANT_DIG - 1);
    return !SKUA_UNLIKELY(number.digits >= least_unsafe) || !is_guessed ||
           skua_fast_rounds_to(magnitude, number.digits, divisor);
}

/* Reads NN-NN-NN, with `mark` in place of the dashes. */
SKUA_INLINE bool skua_fast_three_pairs(const char *text, char mark, int32_t out[3]) {
    const uint64_t mark_places = UINT64_C(0x0000010000010000);
    uint64_t word = skua_load_u64(text) ^ SKUA_EACH_BYTE('0') ^ mark_places * (uint8_t)(mark ^ '0');
    uint64_t pairs = word * 10 + (word >> 8);
    out[0] = (uint8_t)pairs;
    out[1] = (uint8_t)(pairs >> 24);
    out[2] = (uint8_t)(pairs >> 48);
    return !(skua_non_digits(word) | (word & mark_places * 0xFF));
}

SKUA_INLINE bool skua_fast_date(const char *text, int32_t *out) {
    int32_t parts[3];
    int32_t thousands = (uint8_t)(text[0] - '0'), hundreds = (uint8_t)(text[1] - '0');
    if (!skua_fast_three_pairs(text + 2, '-', parts) || thousands < 1 || thousands > 9 || hundreds > 9)
        return false;
    int32_t year = thousands * 1000 + hundreds * 100 + parts[0], month = parts[1], day = parts[2];
    if (month < 1 || month > 12 || day < 1 || (day > 28 && day > skua_days_in_month(year, month)))
        return false;
    *out = (int32_t)skua_days_from_civil(year, month, day);
    return true;
}

/* With a zone, only UTC. */
SKUA_INLINE bool skua_fast_timestamp(skua_text_cell cell, bool has_zone, int64_t *out) {
    enum { MICROSECOND_DIGITS = 6 };
    int32_t days, clock[3];
    const char *time = cell.data + SKUA_ISO_DATE_BYTES;
    if (cell.size < SKUA_ISO_TIMESTAMP_BYTES || !skua_fast_date(cell.data, &days) || (*time != ' ' && *time != 'T') ||
        !skua_fast_three_pairs(time + 1, ':', clock) || clock[0] > 23 || clock[1] > 59 || clock[2] > 59)
        return false;
    const char *at = cell.data + SKUA_ISO_TIMESTAMP_BYTES, *end = cell.data + cell.size;
    uint64_t fraction = 0;
    size_t places = 0;
    if (at < end && *at == '.') {
        at++;
        places = skua_fast_digits(&at, end, &fraction);
        if (places == 0 || places > MICROSECOND_DIGITS)
            return false;
    }
    *out = days * SKUA_MICROS_PER_DAY + ((clock[0] * 60 + clock[1]) * 60 + clock[2]) * SKUA_MICROS_PER_SECOND +
           (int64_t)(fraction * skua_fast_power_of_ten(MICROSECOND_DIGITS - places));
    size_t left = (size_t)(end - at);
    if (!has_zone)
        return left == 0;
    return (left == 1 && *at == 'Z') || (left == 3 && memcmp(at, "+00", 3) == 0) ||
           (left == 6 && memcmp(at, "+00:00", 6) == 0);
}
