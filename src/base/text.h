/* base/text.h: names and UTF-8. Names match without regard to ASCII case, and an exact match wins. */
#pragma once

#include "base/common.h"

bool skua_names_match(const char *a, const char *b);
bool skua_text_starts_with(const char *text, const char *prefix);
bool skua_text_ends_with(const char *text, const char *suffix);

/* For arrays whose items begin with a `const char *`, in byte order of that. The search gives NULL or an item. */
void skua_texts_sort(void *items, size_t count, size_t item_size);
void *skua_texts_search(const void *items, size_t count, size_t item_size, const char *text);

/* Finds the candidate nearest to a misspelt name, for a "Did you mean" hint. Start with {.wanted = name}. */
typedef struct skua_nearest {
    const char *wanted;
    const char *best; /* NULL while no candidate is near enough */
    size_t distance;
} skua_nearest;

void skua_nearest_offer(skua_nearest *nearest, const char *candidate);
/* Adds the hint to the current error, if there is a near name. */
void skua_nearest_hint(skua_ctx *cx, const skua_nearest *nearest);

/* The size of the character that starts the non-empty `text`, or 0 if there is no valid one. */
size_t skua_utf8_character_size(const void *text, size_t size);
bool skua_utf8_is_valid(const void *text, size_t size);
/* The size of the longest prefix of at most `limit` bytes that does not cut a character. */
size_t skua_utf8_clip(const char *text, size_t size, size_t limit);

SKUA_INLINE bool skua_utf8_continues(char byte) {
    return (byte & 0xC0) == 0x80;
}

/* Takes the character that starts at `*at` off valid text, which goes on to `end`. */
SKUA_INLINE uint32_t skua_utf8_take(const char **at, const char *end) {
    uint32_t code_point = (uint8_t)*(*at)++;
    if (code_point < 0x80)
        return code_point;
    code_point &= code_point < 0xE0 ? 0x1F : code_point < 0xF0 ? 0x0F : 0x07;
    for (int taken = 1; taken < 4 && *at < end && skua_utf8_continues(**at); taken++)
        code_point = code_point << 6 | (*(*at)++ & 0x3F);
    return code_point;
}

/* Gives the bytes written, from 1 to 4. */
SKUA_INLINE size_t skua_utf8_put(uint32_t code_point, void *out) {
    static const uint8_t leads[] = {0, 0, 0xC0, 0xE0, 0xF0};
    uint8_t *bytes = out;
    size_t size = code_point < 0x80 ? 1 : code_point < 0x800 ? 2 : code_point < 0x10000 ? 3 : 4;
    for (size_t at = size - 1; at > 0; at--, code_point >>= 6)
        bytes[at] = (uint8_t)(0x80 | (code_point & 0x3F));
    bytes[0] = (uint8_t)(leads[size] | code_point);
    return size;
}

#define SKUA_EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* A top bit for each byte that is not a digit, in a word from which '0' has been taken by exclusive or. */
SKUA_INLINE uint64_t skua_non_digits(uint64_t word) {
    return (((word & SKUA_EACH_BYTE(0x7F)) + SKUA_EACH_BYTE(0x76)) | word) & SKUA_EACH_BYTE(0x80);
}
