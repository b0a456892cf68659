/* | length of the next two | magic | Roaring bitmap | their CRC-32 |. The 64-bit form is Iceberg's. */
#include "format/paimon/deletion_vector.h"

#include "format/codec.h"
#include "format/paimon/java_input.h"
#include "format/puffin/deletion_vector.h"
#include "format/puffin/roaring.h"

enum { MAGIC_OF_32_BITS = 1581511376 };

skua_status skua_paimon_vector_mark(skua_ctx *cx, skua_bytes bytes, int64_t stated_length, uint64_t *bits,
                                    uint64_t row_count) {
    skua_java_input in = {bytes};
    skua_java_input body = skua_java_part(&in, skua_java_int(&in));
    skua_bytes checked = body.rest;
    uint32_t checksum = (uint32_t)skua_java_int(&in);
    if (in.is_damaged)
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "it is cut short");
    bool has_32_bits = skua_java_int(&body) == MAGIC_OF_32_BITS;
    size_t size = checked.size + SKUA_PAIMON_VECTOR_FRAME_BYTES;
    if ((uint64_t)stated_length != (has_32_bits ? checked.size : size))
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "its length is not the one that the manifest states");
    if (!has_32_bits)
        return skua_deletion_vector_mark(cx, (skua_bytes){bytes.data, size}, bits, row_count);
    if (checksum != skua_crc32(checked))
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "its checksum does not match");
    return skua_roaring32_mark(cx, &body.rest, bits, row_count);
}
