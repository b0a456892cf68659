#include "base/text.h"

#include <stdlib.h>

#include "base/error.h"

enum { LONGEST_COMPARED_NAME = 64 };

static int fold_case(char letter) {
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

bool skua_names_match(const char *a, const char *b) {
    while (*a && fold_case(*a) == fold_case(*b)) {
        a++;
        b++;
    }
    return *a == *b;
}

/* Edit distance, where swapping two neighbours counts as one edit. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    uint8_t cost[LONGEST_COMPARED_NAME + 1][LONGEST_COMPARED_NAME + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = (uint8_t)(i + j);
                continue;
            }
            int best = cost[i - 1][j - 1] + (fold_case(a[i - 1]) != fold_case(b[j - 1]));
            best = SKUA_MIN(best, SKUA_MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && fold_case(a[i - 1]) == fold_case(b[j - 2]) &&
                fold_case(a[i - 2]) == fold_case(b[j - 1]))
                best = SKUA_MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[a_length][b_length];
}

void skua_nearest_offer(skua_nearest *nearest, const char *candidate) {
    size_t wanted_length = strlen(nearest->wanted);
    size_t candidate_length = strlen(candidate);
    if (wanted_length > LONGEST_COMPARED_NAME || candidate_length > LONGEST_COMPARED_NAME)
        return;
    size_t distance = edit_distance(nearest->wanted, wanted_length, candidate, candidate_length);
    size_t longer = SKUA_MAX(wanted_length, candidate_length);
    bool is_near = distance * 5 <= longer * 2 || (distance == 1 && longer > 1);
    if (is_near && (!nearest->best || distance < nearest->distance)) {
        nearest->best = candidate;
        nearest->distance = distance;
    }
}

void skua_nearest_hint(skua_ctx *cx, const skua_nearest *nearest) {
    if (nearest->best)
        skua_error_hint(cx, "Did you mean \"%s\"?", nearest->best);
}

size_t skua_utf8_character_size(const void *text, size_t size) {
    const uint8_t *bytes = text;
    uint8_t lead = bytes[0];
    if (lead < 0x80)
        return 1;
    size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    if (lead < 0xC2 || lead > 0xF4 || length > size)
        return 0;
    /* These ranges rule out overlong forms, surrogates and code points past U+10FFFF. */
    uint8_t lowest = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    uint8_t highest = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    if (bytes[1] < lowest || bytes[1] > highest)
        return 0;
    for (size_t at = 2; at < length; at++)
        if ((bytes[at] & 0xC0) != 0x80)
            return 0;
    return length;
}

bool skua_utf8_is_valid(const void *text, size_t size) {
    const uint8_t *bytes = text;
    for (size_t at = 0; at < size;) {
        if (size - at >= 8 && !(skua_load_u64(bytes + at) & UINT64_C(0x8080808080808080))) {
            at += 8;
            continue;
        }
        size_t character_size = skua_utf8_character_size(bytes + at, size - at);
        if (character_size == 0)
            return false;
        at += character_size;
    }
    return true;
}

size_t skua_utf8_clip(const char *text, size_t size, size_t limit) {
    if (size <= limit)
        return size;
    while (limit > 0 && ((uint8_t)text[limit] & 0xC0) == 0x80)
        limit--;
    return limit;
}

static int compare_texts(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void skua_texts_sort(void *items, size_t count, size_t item_size) {
    if (count > 1)
        qsort(items, count, item_size, compare_texts);
}

void *skua_texts_search(const void *items, size_t count, size_t item_size, const char *text) {
    return count > 0 ? bsearch((const void *)&text, items, count, item_size, compare_texts) : NULL;
}

bool skua_text_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool skua_text_ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text);
    return length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}
