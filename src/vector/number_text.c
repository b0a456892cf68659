/* Integers, decimals and floats as text. */
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "vector/text_syntax.h"

enum { EXACT_POWERS_OF_TEN = 22 }; /* the last that a double holds exactly */

#define FOUR_POWERS(first) (first), (first) * 10, (first) * 100, (first) * 1000
static const uint64_t POWERS_OF_TEN[] = {FOUR_POWERS(UINT64_C(1)), FOUR_POWERS(UINT64_C(10000)),
                                         FOUR_POWERS(UINT64_C(100000000)), FOUR_POWERS(UINT64_C(1000000000000)),
                                         FOUR_POWERS(UINT64_C(10000000000000000))};

bool skua_cursor_take_word(skua_cursor *cursor, const char *word) {
    skua_cursor rest = *cursor;
    for (; *word; word++, rest.at++)
        if (!skua_is_letter(skua_cursor_peek(&rest)) || (*rest.at | 0x20) != *word)
            return false;
    if (skua_is_letter(skua_cursor_peek(&rest)))
        return false;
    *cursor = rest;
    return true;
}

size_t skua_cursor_take_digits(skua_cursor *cursor, uint64_t *out) {
    const char *start = cursor->at;
    uint64_t number = 0;
    for (; skua_is_digit(skua_cursor_peek(cursor)); cursor->at++)
        if (__builtin_mul_overflow(number, 10u, &number) || __builtin_add_overflow(number, *cursor->at - '0', &number))
            number = UINT64_MAX;
    *out = number;
    return (size_t)(cursor->at - start);
}

int64_t skua_cursor_take_fraction(skua_cursor *cursor, int64_t unit) {
    int64_t numerator = 0, denominator = 1;
    for (; skua_is_digit(skua_cursor_peek(cursor)); cursor->at++) {
        if (denominator < INT64_MAX / 10) {
            numerator = numerator * 10 + (*cursor->at - '0');
            denominator *= 10;
        }
    }
    return (int64_t)(((skua_i128)numerator * unit + denominator / 2) / denominator);
}

SKUA_INLINE int digit_count_of(uint64_t number) {
    int at_least = (64 - __builtin_clzll(number | 1)) * 1233 >> 12; /* 1233 / 4096 is just under log10(2) */
    return at_least + ((number | 1) >= POWERS_OF_TEN[at_least]);
}

/* Writes the last `count` digits of `number` before `end`, and gives what is left of it. */
SKUA_INLINE uint64_t write_backwards(char *end, uint64_t number, int count) {
#define TEN_PAIRS(first) \
    #first "0" #first "1" #first "2" #first "3" #first "4" #first "5" #first "6" #first "7" #first "8" #first "9"
    static const char pairs[] = TEN_PAIRS(0) TEN_PAIRS(1) TEN_PAIRS(2) TEN_PAIRS(3) TEN_PAIRS(4) TEN_PAIRS(5)
        TEN_PAIRS(6) TEN_PAIRS(7) TEN_PAIRS(8) TEN_PAIRS(9);
    for (; count >= 2; count -= 2, number /= 100)
        memcpy(end -= 2, pairs + 2 * (number % 100), 2);
    if (count == 0)
        return number;
    end[-1] = (char)('0' + number % 10);
    return number / 10;
}

char *skua_write_digits(char *out, uint64_t number, int min_digits) {
    int count = SKUA_MAX(digit_count_of(number), min_digits);
    write_backwards(out + count, number, count);
    return out + count;
}

char *skua_write_decimal(char *out, skua_i128 unscaled, int scale) {
    const uint64_t ten_to_19 = POWERS_OF_TEN[19];
    skua_u128 magnitude = unscaled < 0 ? -(skua_u128)unscaled : (skua_u128)unscaled;
    *out = '-';
    out += unscaled < 0;
    if (magnitude <= UINT64_MAX) {
        int whole_count = SKUA_MAX(digit_count_of((uint64_t)magnitude) - scale, 1);
        char *point = out + whole_count, *end = point + (scale > 0) + scale;
        if (scale > 0)
            *point = '.';
        write_backwards(point, write_backwards(end, (uint64_t)magnitude, scale), whole_count);
        return end;
    }
    out = skua_write_digits(out, (uint64_t)(magnitude / ten_to_19), scale + 1 - 19);
    out = skua_write_digits(out, (uint64_t)(magnitude % ten_to_19), 19);
    if (scale == 0)
        return out;
    memmove(out - scale + 1, out - scale, (size_t)scale);
    out[-scale] = '.';
    return out + 1;
}

/* digits * 10^exponent */
typedef struct {
    uint64_t digits;
    int exponent;
} scientific;

/* Hands the C library no decimal point, since the locale would decide its spelling. */
static double value_of(scientific number, bool is_real) {
    if (!is_real && number.digits < UINT64_C(1) << DBL_MANT_DIG && abs(number.exponent) <= EXACT_POWERS_OF_TEN) {
        double power = (double)skua_power_of_ten(abs(number.exponent));
        return number.exponent < 0 ? (double)number.digits / power : (double)number.digits * power;
    }
    char text[48];
    char *end = skua_write_digits(text, number.digits, 1);
    *end++ = 'e';
    *skua_write_decimal(end, number.exponent, 0) = '\0';
    return is_real ? strtof(text, NULL) : strtod(text, NULL);
}

static scientific round_to_digits(double positive, int digit_count) {
    char text[48];
    (void)snprintf(text, sizeof text, "%.*e", digit_count - 1, positive);
    scientific rounded = {0};
    const char *at = text;
    for (; *at != 'e'; at++)
        if (skua_is_digit(*at))
            rounded.digits = rounded.digits * 10 + (uint64_t)(*at - '0');
    rounded.exponent = (int)strtol(at + 1, NULL, 10) - (digit_count - 1);
    return rounded;
}

/* The same as `shortest_digits`, for the magnitudes at which 128 bits hold all that it takes; else false.
 * It scales the number and the halfway points to its neighbours to integers of 18 or 19 digits, and then drops digits
 * for as long as a multiple of ten lies between those points. */
static bool shortest_digits_exactly(double positive, bool is_real, scientific *out) {
    enum { KEPT_DIGITS = 17, MOST_PLACES = 31 };
    int bit_count = is_real ? FLT_MANT_DIG : DBL_MANT_DIG, power_of_two = 0;
    uint64_t mantissa = (uint64_t)(frexp(positive, &power_of_two) * (double)(UINT64_C(1) << bit_count));
    int places = KEPT_DIGITS - ((power_of_two - 1) * 1233 >> 12);
    int shift = bit_count + 2 - power_of_two - places;
    if (places < 0 || places > MOST_PLACES || shift < 0)
        return false;
    skua_u128 fives = (skua_u128)skua_power_of_ten(places) >> places, fraction = ((skua_u128)1 << shift) - 1;
    skua_u128 exact = fives * (4 * mantissa), above = exact + 2 * fives;
    skua_u128 below = exact - (mantissa == UINT64_C(1) << (bit_count - 1) ? fives : 2 * fives);
    bool takes_ties = mantissa % 2 == 0;
    uint64_t least = (uint64_t)(below >> shift) + ((below & fraction) != 0 || !takes_ties);
    uint64_t most = (uint64_t)(above >> shift) - ((above & fraction) == 0 && !takes_ties);
    int dropped = 0;
    for (; (least + 9999) / 10000 <= most / 10000; dropped += 4) {
        least = (least + 9999) / 10000;
        most /= 10000;
    }
    for (; (least + 9) / 10 <= most / 10; dropped++) {
        least = (least + 9) / 10;
        most /= 10;
    }
    uint64_t digits = least;
    if (least < most) {
        uint64_t whole = (uint64_t)(exact >> shift), unit = POWERS_OF_TEN[dropped], rest = whole % unit;
        digits = whole / unit;
        digits += rest > unit / 2 || (rest == unit / 2 && ((exact & fraction) != 0 || digits % 2 == 1));
    }
    *out = (scientific){SKUA_MIN(SKUA_MAX(digits, least), most), dropped - places};
    return true;
}

/* The fewest digits that read back as `positive`, perhaps followed by zeros. */
static scientific shortest_digits(double positive, bool is_real) {
    /* No two numerals of this many digits name one normal float, so a shorter one shows up here with zeros added. */
    int safe_digits = is_real ? FLT_DIG : DBL_DIG;
    int places = safe_digits - 1 - (int)floor(log10(positive));
    if (places >= 0 && places <= EXACT_POWERS_OF_TEN) {
        scientific guess = {(uint64_t)rint(positive * (double)skua_power_of_ten(places)), -places};
        if (guess.digits <= (uint64_t)skua_power_of_ten(safe_digits) && value_of(guess, is_real) == positive)
            return guess;
    }
    bool is_subnormal = positive < (is_real ? FLT_MIN : DBL_MIN);
    for (int digit_count = is_subnormal ? 1 : safe_digits;; digit_count++) {
        scientific nearest = round_to_digits(positive, digit_count);
        double read_back = value_of(nearest, is_real);
        if (read_back == positive)
            return nearest;
        /* A power of two has more room above it than below. */
        nearest.digits++;
        if (read_back < positive && value_of(nearest, is_real) == positive)
            return nearest;
    }
}

char *skua_write_float(char *out, double number, bool is_real) {
    if (isnan(number))
        return stpcpy(out, "NaN");
    if (signbit(number))
        *out++ = '-';
    if (isinf(number) || number == 0)
        return stpcpy(out, number == 0 ? "0" : "Infinity");

    scientific shortest;
    if (!shortest_digits_exactly(fabs(number), is_real, &shortest))
        shortest = shortest_digits(fabs(number), is_real);
    for (; shortest.digits % 10 == 0; shortest.digits /= 10)
        shortest.exponent++;
    int more_digits = digit_count_of(shortest.digits) - 1;
    int exponent = shortest.exponent + more_digits;
    if (exponent < -4 || exponent >= (is_real ? FLT_DIG : DBL_DIG)) {
        out = skua_write_decimal(out, shortest.digits, more_digits);
        out = stpcpy(out, exponent < 0 ? "e-" : "e+");
        return skua_write_digits(out, (uint64_t)abs(exponent), 2);
    }
    if (shortest.exponent > 0)
        return skua_write_decimal(out, shortest.digits * skua_power_of_ten(shortest.exponent), 0);
    return skua_write_decimal(out, shortest.digits, -shortest.exponent);
}

skua_read_outcome skua_read_integer(skua_cursor text, int64_t max, int64_t *out) {
    bool negative = skua_cursor_take_sign(&text);
    uint64_t magnitude;
    if (skua_cursor_take_digits(&text, &magnitude) == 0 || !skua_cursor_done(&text))
        return SKUA_READ_BAD_SYNTAX;
    if (magnitude > (uint64_t)max + negative)
        return SKUA_READ_OUT_OF_RANGE;
    *out = (int64_t)(negative ? 0 - magnitude : magnitude);
    return SKUA_READ_OK;
}

bool skua_read_numeral(skua_cursor text, skua_numeral *out) {
    *out = (skua_numeral){.negative = skua_cursor_take_sign(&text)};
    bool has_digit = false, has_point = false;
    for (out->digits.at = text.at; !skua_cursor_done(&text); text.at++) {
        if (*text.at == '.' && !has_point) {
            has_point = true;
        } else if (skua_is_digit(*text.at)) {
            has_digit = true;
            out->scale += has_point;
            if (out->digit_count == 0)
                out->digits.at = text.at;
            out->digit_count += out->digit_count > 0 || *text.at != '0';
        } else {
            break;
        }
    }
    out->digits.end = text.at;
    if (skua_cursor_take(&text, 'e') || skua_cursor_take(&text, 'E')) {
        bool negative = skua_cursor_take_sign(&text);
        uint64_t exponent;
        if (skua_cursor_take_digits(&text, &exponent) == 0)
            return false;
        int64_t bounded = (int64_t)SKUA_MIN(exponent, UINT64_C(1) << 40); /* further than any text is long */
        out->scale += negative ? bounded : -bounded;
    }
    return has_digit && skua_cursor_done(&text);
}

static int take_numeral_digit(skua_numeral *numeral) {
    skua_cursor_take(&numeral->digits, '.');
    return skua_cursor_done(&numeral->digits) ? 0 : *numeral->digits.at++ - '0';
}

skua_read_outcome skua_read_decimal(skua_cursor text, skua_type type, skua_i128 *out) {
    skua_numeral numeral;
    if (!skua_read_numeral(text, &numeral))
        return SKUA_READ_BAD_SYNTAX;
    int64_t kept_digits = numeral.digit_count == 0 ? 0 : numeral.digit_count - numeral.scale + type.scale;
    if (kept_digits > type.precision)
        return SKUA_READ_OUT_OF_RANGE;
    skua_i128 unscaled = 0;
    for (int64_t i = 0; i < kept_digits; i++)
        unscaled = unscaled * 10 + take_numeral_digit(&numeral);
    unscaled += kept_digits >= 0 && take_numeral_digit(&numeral) >= 5;
    if (unscaled >= skua_power_of_ten(type.precision))
        return SKUA_READ_OUT_OF_RANGE;
    *out = numeral.negative ? -unscaled : unscaled;
    return SKUA_READ_OK;
}

static double value_of_numeral(skua_numeral numeral, bool is_real) {
    if (numeral.digit_count <= 19 && llabs(numeral.scale) < INT32_MAX) {
        scientific number = {.exponent = (int)-numeral.scale};
        for (int64_t i = 0; i < numeral.digit_count; i++)
            number.digits = number.digits * 10 + (uint64_t)take_numeral_digit(&numeral);
        return value_of(number, is_real);
    }
    /* A tie between two doubles has under 800 digits; of those beyond, only "some are not zero" can matter. */
    char text[832];
    int64_t kept = SKUA_MIN(numeral.digit_count, 800);
    char *end = text;
    for (int64_t i = 0; i < kept; i++)
        *end++ = (char)('0' + take_numeral_digit(&numeral));
    bool has_more = false;
    while (!skua_cursor_done(&numeral.digits))
        has_more |= take_numeral_digit(&numeral) != 0;
    end = stpcpy(end, has_more ? "1e" : "0e");
    *skua_write_decimal(end, numeral.digit_count - kept - 1 - numeral.scale, 0) = '\0';
    return is_real ? strtof(text, NULL) : strtod(text, NULL);
}

skua_read_outcome skua_read_float(skua_cursor text, bool is_real, double *out) {
    skua_numeral numeral;
    if (skua_read_numeral(text, &numeral)) {
        double magnitude = value_of_numeral(numeral, is_real);
        *out = numeral.negative ? -magnitude : magnitude;
        return isinf(magnitude) || (magnitude == 0 && numeral.digit_count > 0) ? SKUA_READ_OUT_OF_RANGE : SKUA_READ_OK;
    }
    bool negative = skua_cursor_take_sign(&text);
    if (skua_cursor_take_word(&text, "nan"))
        *out = NAN;
    else if (skua_cursor_take_word(&text, "infinity") || skua_cursor_take_word(&text, "inf"))
        *out = negative ? -INFINITY : INFINITY;
    else
        return SKUA_READ_BAD_SYNTAX;
    return skua_cursor_done(&text) ? SKUA_READ_OK : SKUA_READ_BAD_SYNTAX;
}
