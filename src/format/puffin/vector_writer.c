#include "format/puffin/vector_writer.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/json_writer.h"
#include "format/codec.h"
#include "format/puffin/deletion_vector.h"
#include "format/puffin/roaring_writer.h"

/* The field id of a row's position, and what stands for the numbers that a commit gives later. */
enum { POSITION_ID = 2147483645, INHERITED = -1 };

skua_status skua_deletion_vector_put(skua_ctx *cx, skua_buffer *out, const uint64_t *bits, uint64_t row_count,
                                     uint64_t *cardinality) {
    static const uint8_t magic[] = SKUA_DELETION_VECTOR_MAGIC;
    skua_buffer_extend(out, sizeof(uint32_t));
    size_t start = out->size;
    skua_buffer_append(out, magic, sizeof magic);
    SKUA_TRY(skua_roaring_put(cx, out, bits, row_count, cardinality));
    skua_bytes body = {out->block.data + start, out->size - start};
    if (body.size > INT32_MAX)
        return skua_fail(cx, SKUA_LIMIT_EXCEEDED, "a deletion vector of %zu bytes is too large to write", body.size);
    skua_store_big_endian(body.size, sizeof(uint32_t), out->block.data + start - sizeof(uint32_t));
    uint32_t checksum = __builtin_bswap32(skua_crc32(body));
    skua_buffer_append(out, &checksum, sizeof checksum);
    return skua_buffer_check(cx, out);
}

static void describe(skua_json_writer *json, const skua_puffin_vector *vector) {
    char cardinality[24];
    snprintf(cardinality, sizeof cardinality, "%" PRIu64, vector->cardinality);
    skua_json_begin_object(json);
    skua_json_put_text(skua_json_key(json, "type"), "deletion-vector-v1");
    skua_json_begin_array(skua_json_key(json, "fields"));
    skua_json_put_int(json, POSITION_ID);
    skua_json_end_array(json);
    skua_json_put_int(skua_json_key(json, "snapshot-id"), INHERITED);
    skua_json_put_int(skua_json_key(json, "sequence-number"), INHERITED);
    skua_json_put_int(skua_json_key(json, "offset"), (int64_t)vector->offset);
    skua_json_put_int(skua_json_key(json, "length"), (int64_t)vector->size);
    skua_json_begin_object(skua_json_key(json, "properties"));
    skua_json_put_text(skua_json_key(json, "referenced-data-file"), vector->data_path);
    skua_json_put_text(skua_json_key(json, "cardinality"), cardinality);
    skua_json_end_object(json);
    skua_json_end_object(json);
}

void skua_puffin_put_footer(skua_buffer *out, const skua_puffin_vector *vectors, size_t count) {
    skua_buffer_append_text(out, SKUA_PUFFIN_MAGIC);
    size_t start = out->size;
    skua_json_writer json = {.buffer = out};
    skua_json_begin_object(&json);
    skua_json_begin_array(skua_json_key(&json, "blobs"));
    for (size_t index = 0; index < count; index++)
        describe(&json, &vectors[index]);
    skua_json_end_array(&json);
    skua_json_begin_object(skua_json_key(&json, "properties"));
    skua_json_put_text(skua_json_key(&json, "created-by"), "Skua " SKUA_VERSION);
    skua_json_end_object(&json);
    skua_json_end_object(&json);
    uint32_t size_and_flags[] = {(uint32_t)(out->size - start), 0};
    skua_buffer_append(out, size_and_flags, sizeof size_and_flags);
    skua_buffer_append_text(out, SKUA_PUFFIN_MAGIC);
}
