/* | length of the next two | magic | Roaring bitmap | their CRC-32 |, with the two numbers big-endian. */
#include "format/puffin/deletion_vector.h"

#include "format/codec.h"
#include "format/puffin/roaring.h"

enum { LENGTH_BYTES = 4, CHECKSUM_BYTES = 4 };

static uint32_t big_endian_at(const uint8_t *bytes) {
    return __builtin_bswap32(skua_load_u32(bytes));
}

skua_status skua_deletion_vector_mark(skua_ctx *cx, skua_bytes blob, uint64_t *bits, uint64_t row_count) {
    static const uint8_t magic[] = SKUA_DELETION_VECTOR_MAGIC;
    if (blob.size < LENGTH_BYTES + sizeof magic + CHECKSUM_BYTES ||
        memcmp(blob.data + LENGTH_BYTES, magic, sizeof magic) != 0)
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "no deletion vector starts there");
    skua_bytes body = {blob.data + LENGTH_BYTES, blob.size - LENGTH_BYTES - CHECKSUM_BYTES};
    if (big_endian_at(blob.data) != body.size)
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "its length is not the one that the manifest states");
    if (big_endian_at(body.data + body.size) != skua_crc32(body))
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "its checksum does not match");
    return skua_roaring_mark(cx, (skua_bytes){body.data + sizeof magic, body.size - sizeof magic}, bits, row_count);
}
