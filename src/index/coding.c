#include "index/coding.h"

#include "index/key.h"

uint32_t skua_index_get_count(skua_index_reader *reader) {
    return (uint32_t)skua_index_get_number(reader, SKUA_MIN((uint64_t)(reader->end - reader->next), INT32_MAX));
}

uint64_t skua_index_get_word(skua_index_reader *reader) {
    skua_bytes bytes = skua_index_get_bytes(reader, sizeof(uint64_t));
    return bytes.size ? skua_load_u64(bytes.data) : 0;
}

skua_bytes skua_index_get_counted(skua_index_reader *reader) {
    return skua_index_get_bytes(reader, skua_index_get_count(reader));
}

void skua_index_put_word(skua_buffer *out, uint64_t word) {
    skua_buffer_append(out, &word, sizeof word);
}

void skua_index_put_counted(skua_buffer *out, skua_bytes bytes) {
    skua_put_varint(out, bytes.size);
    skua_buffer_append(out, bytes.data, bytes.size);
}

void skua_index_seal(skua_buffer *out, size_t start, uint64_t seed) {
    if (!out->failed)
        skua_index_put_word(out, skua_index_digest((skua_bytes){out->block.data + start, out->size - start}, seed));
}

skua_status skua_index_unseal(skua_ctx *cx, skua_bytes piece, uint64_t seed, skua_bytes *out) {
    if (piece.size < SKUA_SEAL_BYTES)
        return skua_index_fail_damaged(cx);
    *out = (skua_bytes){piece.data, piece.size - SKUA_SEAL_BYTES};
    return skua_index_digest(*out, seed) == skua_load_u64(out->data + out->size) ? SKUA_OK
                                                                                 : skua_index_fail_damaged(cx);
}

skua_status skua_index_fail_damaged(skua_ctx *cx) {
    return skua_fail(cx, SKUA_DATA_CORRUPTED, "a file index is damaged");
}
