/* Dates and times. */
#include <strings.h>

#include "table/files/text_spelling.h"

/* As in POSIX, a year of two digits lies from 1969 to 2068. */
enum { SHORT_YEAR_PIVOT = 69, MICROSECOND_DIGITS = 6, NANOSECOND_DIGITS = 9, LONGEST_TIME_TEXT = 64 };

typedef struct reader {
    const char *at;
    const char *end;
    int year, month, day, hour, minute, second;
    skua_text_cell fraction;
    skua_text_cell zone;
    skua_time_text *out;
} reader;

static bool sees_digit(const reader *r) {
    return r->at < r->end && *r->at >= '0' && *r->at <= '9';
}

static bool take(reader *r, char wanted) {
    bool found = r->at < r->end && *r->at == wanted;
    r->at += found;
    return found;
}

static bool take_word(reader *r, const char *word, size_t size) {
    bool found = (size_t)(r->end - r->at) >= size && strncasecmp(r->at, word, size) == 0;
    r->at += found ? size : 0;
    return found;
}

static bool take_spaces(reader *r) {
    const char *first = r->at;
    while (take(r, ' ') || take_word(r, "\xE2\x80\xAF", 3)) /* a narrow no-break space may stand before AM */
        continue;
    return r->at > first;
}

/* Gives the number of digits. */
static int take_number(reader *r, int most_digits, int *out) {
    int digits = 0;
    for (*out = 0; digits < most_digits && sees_digit(r); digits++)
        *out = *out * 10 + (*r->at++ - '0');
    return digits;
}

static bool take_year(reader *r, int most_digits, bool may_be_short) {
    int digits = take_number(r, most_digits, &r->year);
    r->out->has_short_year = digits == 2;
    if (digits == 2)
        r->year += r->year < SHORT_YEAR_PIVOT ? 2000 : 1900;
    return digits == 4 || (digits == 2 && may_be_short);
}

/* The position of a name that is written in full or by its first three letters, from 1; or 0. */
static int take_name(reader *r, const char *const *names, int count) {
    for (int index = 0; index < count; index++)
        if (take_word(r, names[index], strlen(names[index])) || take_word(r, names[index], 3))
            return index + 1;
    return 0;
}

static bool take_month_name(reader *r) {
    static const char *const names[] = {"january", "february", "march",     "april",   "may",      "june",
                                        "july",    "august",   "september", "october", "november", "december"};
    if (sees_digit(r))
        return false;
    r->month = take_name(r, names, SKUA_COUNT_OF(names));
    if (r->month == 9)
        take(r, 't');
    return r->month > 0;
}

static bool take_weekday(reader *r) {
    static const char *const names[] = {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"};
    return !sees_digit(r) && take_name(r, names, SKUA_COUNT_OF(names)) > 0;
}

static bool take_gap(reader *r) {
    const char *first = r->at;
    if (!take(r, '-') && !take(r, '/') && !take(r, '.'))
        take(r, ',');
    take_spaces(r);
    return r->at > first;
}

static bool take_date(reader *r, skua_date_order order) {
    if (take_weekday(r))
        take_gap(r);
    if (take_month_name(r))
        return take_gap(r) && take_number(r, 2, &r->day) && take_gap(r) && take_year(r, 4, false);
    int first, second;
    int first_digits = take_number(r, 4, &first);
    const char *mark = r->at;
    if (first_digits == 0 || first_digits == 3 || !take_gap(r))
        return false;
    if (first_digits < 4 && take_month_name(r)) {
        r->day = first;
        return take_gap(r) && take_year(r, 4, true);
    }
    int second_digits = take_number(r, 2, &second);
    if (second_digits == 0 || *mark == ' ' || *mark == ',' || !take(r, *mark))
        return false;
    if (first_digits == 4) {
        r->year = first;
        r->month = second;
        /* 2024.1.5 is more likely a version. */
        return take_number(r, 2, &r->day) + second_digits >= (*mark == '.' ? 4 : second_digits + 1);
    }
    r->out->needs_order = true;
    r->day = order == SKUA_DAY_FIRST ? first : second;
    r->month = order == SKUA_DAY_FIRST ? second : first;
    bool may_be_short = *mark == '/' || (*mark == '.' && first_digits + second_digits == 4);
    return order != SKUA_ORDER_UNKNOWN && take_year(r, 4, may_be_short);
}

static bool take_fraction(reader *r) {
    r->fraction.data = r->at;
    for (; sees_digit(r); r->at++, r->fraction.size++) {
        r->out->has_nanoseconds |= r->fraction.size >= MICROSECOND_DIGITS && *r->at != '0';
        r->out->has_finer_digits |= r->fraction.size >= NANOSECOND_DIGITS && *r->at != '0';
    }
    return r->fraction.size > 0;
}

static bool take_half_of_day(reader *r) {
    bool is_afternoon = r->hour <= 12 && take_word(r, "pm", 2);
    if (!is_afternoon && (r->hour > 12 || !take_word(r, "am", 2)))
        return false;
    r->hour = r->hour % 12 + (is_afternoon ? 12 : 0);
    return true;
}

static bool take_zone(reader *r) {
    const char *first = r->at;
    if (take(r, '+') || take(r, '-')) {
        while (sees_digit(r) || (r->at < r->end && *r->at == ':'))
            r->at++;
    } else if (!take(r, 'Z') && !take_word(r, "utc", 3) && !take_word(r, "gmt", 3)) {
        return false;
    }
    r->zone = (skua_text_cell){first, (size_t)(r->at - first)};
    r->out->has_zone = true;
    return true;
}

static bool take_time(reader *r) {
    if (!take_number(r, 2, &r->hour) || !take(r, ':') || take_number(r, 2, &r->minute) != 2)
        return false;
    if (take(r, ':') && (take_number(r, 2, &r->second) != 2 || ((take(r, '.') || take(r, ',')) && !take_fraction(r))))
        return false;
    take_spaces(r);
    take_half_of_day(r);
    take_spaces(r);
    take_zone(r);
    return true;
}

static void put_number(skua_time_text *out, int number, size_t digits, char after) {
    for (size_t place = digits; place-- > 0; number /= 10)
        out->text[out->size + place] = (char)('0' + number % 10);
    out->size += digits;
    out->text[out->size++] = after;
}

static void put_text(skua_time_text *out, skua_text_cell text) {
    if (text.size > 0)
        memcpy(out->text + out->size, text.data, text.size);
    out->size += text.size;
}

static bool finish(const reader *r) {
    skua_time_text *out = r->out;
    if (out->has_date) {
        put_number(out, r->year, 4, '-');
        put_number(out, r->month, 2, '-');
        put_number(out, r->day, 2, ' ');
    }
    if (out->has_time) {
        put_number(out, r->hour, 2, ':');
        put_number(out, r->minute, 2, ':');
        put_number(out, r->second, 2, r->fraction.size > 0 ? '.' : ' ');
        put_text(out, r->fraction);
        put_text(out, r->zone);
    }
    return r->at == r->end;
}

bool skua_respell_time(skua_text_cell cell, skua_date_order order, skua_time_text *out) {
    *out = (skua_time_text){0};
    if (cell.size < sizeof "0:00" - 1 || cell.size > LONGEST_TIME_TEXT)
        return false;
    reader r = {.at = cell.data, .end = cell.data + cell.size, .out = out};
    out->has_date = cell.data[1] != ':' && cell.data[2] != ':';
    if (out->has_date && !take_date(&r, order))
        return false;
    out->has_time = r.at < r.end;
    if (out->has_date && out->has_time && !take(&r, 'T')) {
        take(&r, ',');
        if (!take_spaces(&r))
            return false;
    }
    return (!out->has_time || take_time(&r)) && finish(&r);
}

static const char date_directives[] = "YymdebBh", time_directives[] = "HIMSfgnpzZ", other_directives[] = "aA%";

static bool take_directive(reader *r, char directive) {
    switch (directive) {
    case 'Y': return take_year(r, 4, false);
    case 'y': return take_year(r, 2, true);
    case 'm': return take_number(r, 2, &r->month);
    case 'd':
    case 'e': return take_number(r, 2, &r->day);
    case 'b':
    case 'B':
    case 'h': return take_month_name(r);
    case 'a':
    case 'A': return take_weekday(r);
    case 'H':
    case 'I': return take_number(r, 2, &r->hour);
    case 'M': return take_number(r, 2, &r->minute);
    case 'S': return take_number(r, 2, &r->second);
    case 'f':
    case 'g':
    case 'n': return r->fraction.size == 0 && take_fraction(r);
    case 'p': return take_half_of_day(r);
    case 'z':
    case 'Z': return take_zone(r);
    default: return take(r, directive);
    }
}

bool skua_respell_formatted_time(skua_text_cell cell, const char *format, skua_time_text *out) {
    *out = (skua_time_text){0};
    reader r = {.at = cell.data, .end = cell.data + cell.size, .year = 1900, .month = 1, .day = 1, .out = out};
    if (cell.size > LONGEST_TIME_TEXT)
        return false;
    for (; *format; format++) {
        if (*format != '%') {
            if (!(*format == ' ' ? take_spaces(&r) : take(&r, *format)))
                return false;
            continue;
        }
        format += 1 + (format[1] == '-');
        out->has_date |= strchr(date_directives, *format) != NULL;
        out->has_time |= strchr(time_directives, *format) != NULL;
        if (!take_directive(&r, *format))
            return false;
    }
    out->has_short_year = false; /* the user has said so */
    return finish(&r);
}

const char *skua_time_format_problem(const char *format) {
    for (const char *at = format; (at = strchr(at, '%')); at++) {
        const char *percent = at;
        at += 1 + (at[1] == '-');
        if (!*at || (!strchr(date_directives, *at) && !strchr(time_directives, *at) && !strchr(other_directives, *at)))
            return percent;
    }
    return NULL;
}
