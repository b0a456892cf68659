#include "format/double_digits.h"

#include <float.h>
#include <stdio.h>

#include "vector/text_syntax.h"

enum { MOST_DIGITS = 100 };

typedef struct digits {
    char text[MOST_DIGITS];
    size_t written;     /* from the first that is not 0 */
    size_t significant; /* up to the last that is not 0 */
    size_t places;
    bool has_exponent;
} digits;

static digits digits_of(const char *text, size_t size) {
    digits out = {0};
    bool is_fraction = false;
    for (size_t at = 0; at < size && !out.has_exponent; at++) {
        is_fraction |= text[at] == '.';
        out.has_exponent = (text[at] | 0x20) == 'e';
        if (text[at] < '0' || text[at] > '9')
            continue;
        out.places += is_fraction;
        if (out.written < MOST_DIGITS)
            out.text[out.written] = text[at];
        out.written += out.written > 0 || text[at] != '0';
        if (text[at] != '0')
            out.significant = out.written;
    }
    return out;
}

bool skua_double_keeps_digits(const char *text, size_t size) {
    digits given = digits_of(text, size);
    if (given.significant <= DBL_DIG || (given.written <= SKUA_DOUBLE_PRINTED_DIGITS &&
                                         (given.has_exponent || given.places >= SKUA_DOUBLE_NOISY_PLACES)))
        return true;
    double value = 0;
    if (given.significant > MOST_DIGITS ||
        skua_read_float((skua_cursor){text, text + size}, false, &value) != SKUA_READ_OK)
        return false;
    char printed[2 * MOST_DIGITS];
    int printed_size = snprintf(printed, sizeof printed, "%.*e", (int)given.significant - 1, value);
    return memcmp(digits_of(printed, (size_t)printed_size).text, given.text, given.significant) == 0;
}
