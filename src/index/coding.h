/* index/coding.h: the numbers, texts and checksums that index files are made of.
 * A *piece* is some bytes and their checksum, seeded with what the piece is meant to be, so that the sound piece of
 * another file or place is damage too. */
#pragma once

#include "base/query.h"
#include "format/varint.h"

enum { SKUA_INDEX_FORMAT_VERSION = 1, SKUA_SEAL_BYTES = 8 };

/* It never passes `end`: it fails instead, and then gives zeros. */
typedef struct skua_index_reader {
    const uint8_t *next;
    const uint8_t *end;
    bool has_failed;
} skua_index_reader;

SKUA_INLINE skua_index_reader skua_index_reader_of(skua_bytes bytes) {
    return (skua_index_reader){bytes.data, bytes.data + bytes.size};
}

SKUA_INLINE uint64_t skua_index_get_number(skua_index_reader *reader, uint64_t most) {
    uint64_t number = 0;
    for (int shift = 0; shift < 64 && reader->next < reader->end; shift += 7) {
        uint8_t byte = *reader->next++;
        number |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80 && number <= most)
            return number;
        if (byte < 0x80)
            break;
    }
    reader->has_failed = true;
    return 0;
}

SKUA_INLINE skua_bytes skua_index_get_bytes(skua_index_reader *reader, uint64_t size) {
    reader->has_failed |= size > (uint64_t)(reader->end - reader->next);
    skua_bytes bytes = {reader->next, reader->has_failed ? 0 : size};
    reader->next += bytes.size;
    return bytes;
}

/* The length of a list whose items each take a byte or more. */
uint32_t skua_index_get_count(skua_index_reader *reader);
uint64_t skua_index_get_word(skua_index_reader *reader);
skua_bytes skua_index_get_counted(skua_index_reader *reader);
void skua_index_put_word(skua_buffer *out, uint64_t word);
void skua_index_put_counted(skua_buffer *out, skua_bytes bytes);

/* Makes a piece of what `out` has from `start` on. */
void skua_index_seal(skua_buffer *out, size_t start, uint64_t seed);
/* Checks a piece, and gives it without its checksum. */
SKUA_MUST skua_status skua_index_unseal(skua_ctx *cx, skua_bytes piece, uint64_t seed, skua_bytes *out);
SKUA_MUST skua_status skua_index_fail_damaged(skua_ctx *cx);
