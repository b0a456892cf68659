/* Numbers and booleans. */
#include "table/files/text_spelling.h"

#include <strings.h>

enum { SHORTEST_TELEPHONE_NUMBER = 8, GROUP_DIGITS = 3 };

static bool is_digit_at(skua_text_cell cell, size_t at) {
    return at < cell.size && cell.data[at] >= '0' && cell.data[at] <= '9';
}

static size_t text_at(skua_text_cell cell, size_t at, const char *text) {
    size_t size = strlen(text);
    return cell.size - at >= size && memcmp(cell.data + at, text, size) == 0 ? size : 0;
}

static size_t group_mark_size(skua_text_cell cell, size_t at, skua_number_marks marks) {
    /* After the first two: no-break space, narrow no-break space, right quotation mark. */
    static const char *const others[] = {" ", "'", "\xC2\xA0", "\xE2\x80\xAF", "\xE2\x80\x99"};
    if (!marks.thousands || at == cell.size || cell.data[at] == marks.decimal)
        return 0;
    size_t size = cell.data[at] == marks.thousands;
    for (size_t index = 0; size == 0 && index < SKUA_COUNT_OF(others); index++)
        size = text_at(cell, at, others[index]);
    return size;
}

static size_t copy_digits(skua_text_cell cell, size_t *at, skua_number_text *out) {
    size_t first = *at;
    while (is_digit_at(cell, *at))
        out->text[out->size++] = cell.data[(*at)++];
    return *at - first;
}

static bool copy_whole_part(skua_text_cell cell, skua_number_marks marks, size_t *at, skua_number_text *out) {
    size_t first = out->size, leading = copy_digits(cell, at, out), first_mark = *at;
    for (size_t size; (size = group_mark_size(cell, *at, marks)) > 0; out->has_groups = true) {
        bool is_same_mark = cell.data[*at] == cell.data[first_mark];
        out->has_point_or_comma |= cell.data[*at] == '.' || cell.data[*at] == ',';
        *at += size;
        if (!is_same_mark || leading == 0 || leading > GROUP_DIGITS || out->text[first] == '0' ||
            copy_digits(cell, at, out) != GROUP_DIGITS)
            return false;
    }
    for (size_t index = first; index < out->size; index++)
        if (__builtin_mul_overflow(out->whole, 10U, &out->whole) ||
            __builtin_add_overflow(out->whole, out->text[index] - '0', &out->whole))
            out->whole = UINT64_MAX;
    out->is_code = leading > 1 && out->text[first] == '0';
    return true;
}

bool skua_respell_number(skua_text_cell cell, skua_number_marks marks, skua_number_text *out) {
    if (cell.size == 0 || cell.size >= SKUA_RESPELLED_BYTES)
        return false;
    *out = (skua_number_text){0};
    size_t at = cell.data[0] == '-' ? 1 : text_at(cell, 0, "\xE2\x88\x92"); /* the minus sign */
    if (at > 0)
        out->text[out->size++] = '-';
    bool has_plus = cell.data[0] == '+';
    at += has_plus;
    size_t first = at;
    if (!copy_whole_part(cell, marks, &at, out))
        return false;
    bool has_digits = at > first;
    out->is_integer = at == cell.size;
    out->is_code |= has_plus && out->is_integer && out->size >= SHORTEST_TELEPHONE_NUMBER;
    if (at < cell.size && cell.data[at] == marks.decimal) {
        at++;
        out->text[out->size++] = '.';
        out->has_point_or_comma = true;
        has_digits |= copy_digits(cell, &at, out) > 0;
    }
    out->has_exponent = at < cell.size && (cell.data[at] | 0x20) == 'e';
    if (out->has_exponent) {
        out->text[out->size++] = cell.data[at++];
        if (at < cell.size && (cell.data[at] == '-' || cell.data[at] == '+'))
            out->text[out->size++] = cell.data[at++];
        has_digits &= copy_digits(cell, &at, out) > 0;
    }
    return has_digits && at == cell.size;
}

static bool is_word(skua_text_cell cell, const char *word) {
    return strlen(word) == cell.size && strncasecmp(cell.data, word, cell.size) == 0;
}

bool skua_is_float_word(skua_text_cell cell) {
    if (cell.size > 0 && (cell.data[0] == '-' || cell.data[0] == '+'))
        cell = (skua_text_cell){cell.data + 1, cell.size - 1};
    return is_word(cell, "nan") || is_word(cell, "inf") || is_word(cell, "infinity");
}

int skua_boolean_word(skua_text_cell cell) {
    /* The last are what spreadsheets write in German, French and Spanish. */
    static const char *const words[] = {"false", "true",   "no",   "yes",  "f",    "t",     "n",
                                        "y",     "falsch", "wahr", "faux", "vrai", "falso", "verdadero"};
    for (int index = 0; cell.size > 0 && index < (int)SKUA_COUNT_OF(words); index++)
        if ((cell.data[0] | 0x20) == words[index][0] && is_word(cell, words[index]))
            return index;
    return -1;
}
