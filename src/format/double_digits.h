/* format/double_digits.h: whether a number in a text file may be guessed to be a DOUBLE. */
#pragma once

#include "base/common.h"

/* Some programs print 17 digits that identify a DOUBLE without being the nearest. That is let pass only where no amount
 * has digits: with an exponent, or this many places. */
enum { SKUA_DOUBLE_PRINTED_DIGITS = 17, SKUA_DOUBLE_NOISY_PLACES = 10 };

/* For a number with a point or an exponent, as SQL spells it: whether its DOUBLE, rounded to as many digits, gives the
 * same ones. */
bool skua_double_keeps_digits(const char *text, size_t size);
