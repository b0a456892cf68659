#include "format/parquet/expansion.h"

#include "format/parquet/delta.h"

enum { LENGTH_BYTES = 4, SHORT_COPY_BYTES = 16 };

static skua_status expand_integers(skua_ctx *cx, size_t size, skua_bytes content, uint32_t most_values,
                                   skua_block *block, skua_bytes *out) {
    uint32_t count = 0;
    SKUA_TRY(skua_parquet_delta_decode(cx, &content, size, most_values, block, &count));
    *out = (skua_bytes){block->data, count * size};
    return SKUA_OK;
}

/* Each string is a prefix of the one before it, and then a suffix of its own. */
typedef struct string_parts {
    uint32_t count;
    const uint32_t *prefix_lengths; /* NULL if all are 0 */
    const uint32_t *suffix_lengths;
    skua_bytes suffixes;
    uint32_t fixed_size; /* 0 if a length goes before each string */
} string_parts;

static skua_status measure_strings(skua_ctx *cx, const string_parts *parts, size_t *out) {
    uint64_t suffix_size = 0;
    uint64_t size = parts->fixed_size ? 0 : (uint64_t)parts->count * LENGTH_BYTES;
    uint64_t length = 0;
    for (uint32_t index = 0; index < parts->count; index++) {
        uint64_t prefix = parts->prefix_lengths ? parts->prefix_lengths[index] : 0;
        if (prefix > length)
            return skua_parquet_fail_page(cx, "a prefix is longer than the string before it");
        length = prefix + parts->suffix_lengths[index];
        suffix_size += parts->suffix_lengths[index];
        if (suffix_size > parts->suffixes.size)
            return skua_parquet_fail_page(cx, "its strings are longer than the page");
        if (parts->fixed_size && length != parts->fixed_size)
            return skua_parquet_fail_page(cx, "a value is not of the column's fixed length");
        size += length;
    }
    if (size > INT32_MAX)
        return skua_fail(cx, SKUA_LIMIT_EXCEEDED, "the strings of one page take more than %d bytes", INT32_MAX);
    *out = size;
    return SKUA_OK;
}

/* A move of constant size needs no call. Both sides have padding, and what is written too far is overwritten next. */
SKUA_INLINE uint8_t *append(uint8_t *at, const uint8_t *source, size_t size) {
    if (size <= SHORT_COPY_BYTES)
        memmove(at, source, SHORT_COPY_BYTES);
    else
        memcpy(at, source, size);
    return at + size;
}

static void join_strings(const string_parts *parts, uint8_t *at) {
    const uint8_t *suffix = parts->suffixes.data;
    const uint8_t *previous = at;
    for (uint32_t index = 0; index < parts->count; index++) {
        uint32_t prefix = parts->prefix_lengths ? parts->prefix_lengths[index] : 0;
        uint32_t length = prefix + parts->suffix_lengths[index];
        if (!parts->fixed_size) {
            memcpy(at, &length, LENGTH_BYTES);
            at += LENGTH_BYTES;
        }
        const uint8_t *start = at;
        if (prefix > 0)
            at = append(at, previous, prefix);
        at = append(at, suffix, length - prefix);
        suffix += length - prefix;
        previous = start;
    }
}

static skua_status expand_strings(skua_ctx *cx, uint32_t fixed_size, bool has_prefixes, skua_bytes content,
                                  uint32_t most_values, skua_block *block, skua_bytes *out) {
    SKUA_SCOPED(skua_block) prefix_lengths = {0};
    SKUA_SCOPED(skua_block) suffix_lengths = {0};
    uint32_t prefix_count = 0;
    uint32_t count = 0;
    if (has_prefixes)
        SKUA_TRY(skua_parquet_delta_decode(cx, &content, LENGTH_BYTES, most_values, &prefix_lengths, &prefix_count));
    SKUA_TRY(skua_parquet_delta_decode(cx, &content, LENGTH_BYTES, most_values, &suffix_lengths, &count));
    if (has_prefixes && prefix_count != count)
        return skua_parquet_fail_page(cx, "its prefixes and suffixes differ in number");
    string_parts parts = {count, (const uint32_t *)prefix_lengths.data, (const uint32_t *)suffix_lengths.data, content,
                          fixed_size};
    size_t size = 0;
    SKUA_TRY(measure_strings(cx, &parts, &size));
    SKUA_TRY(skua_block_ensure(cx, block, size + SKUA_PADDING));
    join_strings(&parts, block->data);
    *out = (skua_bytes){block->data, size};
    return SKUA_OK;
}

static skua_status join_streams(skua_ctx *cx, size_t size, skua_bytes content, uint32_t most_values, skua_block *block,
                                skua_bytes *out) {
    size_t count = content.size / size;
    if (content.size % size != 0 || count > most_values)
        return skua_parquet_fail_page(cx, "its byte streams are not of the length of its values");
    SKUA_TRY(skua_block_ensure(cx, block, content.size + SKUA_PADDING));
    SKUA_KERNELS(cx, decode)->interleave(content.data, size, count, block->data);
    *out = (skua_bytes){block->data, content.size};
    return SKUA_OK;
}

skua_status skua_parquet_expand(skua_ctx *cx, const skua_parquet_chunk *chunk, int32_t encoding, skua_bytes content,
                                uint32_t most_values, skua_block *block, skua_bytes *out) {
    uint32_t size = chunk->conversion->stored_size;
    bool is_integer = chunk->storage == SKUA_PARQUET_INT32 || chunk->storage == SKUA_PARQUET_INT64;
    bool is_bytes = chunk->storage == SKUA_PARQUET_BYTE_ARRAY || chunk->storage == SKUA_PARQUET_FIXED;
    bool has_prefixes = encoding == SKUA_PARQUET_DELTA_BYTE_ARRAY;
    if (encoding == SKUA_PARQUET_DELTA_BINARY_PACKED && is_integer)
        return expand_integers(cx, size, content, most_values, block, out);
    if ((has_prefixes || encoding == SKUA_PARQUET_DELTA_LENGTH_BYTE_ARRAY) && is_bytes)
        return expand_strings(cx, size, has_prefixes, content, most_values, block, out);
    if (encoding == SKUA_PARQUET_BYTE_STREAM_SPLIT && size > 0)
        return join_streams(cx, size, content, most_values, block, out);
    return skua_parquet_refuse_encoding(cx, encoding, "this type's values");
}
