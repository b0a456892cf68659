#include "format/parquet/write/chunk.h"

#include <math.h>

#include "base/hyperloglog.h"
#include "format/parquet/bloom.h"
#include "format/parquet/write/encodings.h"
#include "format/parquet/write/packing.h"

enum { PAGE_BOUND_LENGTH = 64 };

/* An encoding that is slower to read must save this share of the bytes. */
static const double WORTHWHILE_SAVING = 0.05;

/* A page of version 1 has the size of its levels before them, and one of version 2 in its header. */
static uint32_t put_levels(skua_parquet_workshop *workshop, const uint8_t *levels, uint32_t count, uint8_t highest) {
    if (highest == 0)
        return 0;
    skua_buffer *out = &workshop->content;
    size_t prefix_size = workshop->layout->is_v2 ? 0 : sizeof(uint32_t);
    size_t start = out->size;
    skua_buffer_extend(out, prefix_size);
    skua_parquet_put_level_runs(out, levels, count, skua_bits_needed(highest));
    uint32_t size = (uint32_t)(out->size - start - prefix_size);
    if (!out->failed)
        memcpy(out->block.data + start, &size, prefix_size);
    return size;
}

static skua_bytes bytes_from(const skua_buffer *buffer, size_t start) {
    return (skua_bytes){buffer->size ? buffer->block.data + start : NULL, buffer->size - start};
}

static bool holds_text(const skua_parquet_column *column) {
    return column->storage == SKUA_PARQUET_BYTE_ARRAY;
}

/* Leaves the first `kept_size` bytes of the content as they are. */
static skua_status compress(skua_ctx *cx, skua_parquet_workshop *workshop, bool is_text, size_t kept_size) {
    skua_compression compression = workshop->layout->compression;
    /* On numbers and codes, the usual level of zstd only takes longer. */
    if (compression.codec == SKUA_CODEC_ZSTD && compression.level == 0 && !is_text)
        compression.level = 1;
    SKUA_TRY(skua_buffer_check(cx, &workshop->content));
    workshop->compressed.size = 0;
    skua_buffer_append(&workshop->compressed, workshop->content.block.data, kept_size);
    return skua_compress(cx, &workshop->compressor, compression, bytes_from(&workshop->content, kept_size),
                         &workshop->compressed);
}

static skua_status choose_encoding(skua_ctx *cx, skua_parquet_workshop *workshop, const skua_parquet_column *column,
                                   const skua_parquet_page_draft *draft, int32_t *out) {
    const int32_t *candidate = skua_parquet_encodings_for(workshop->layout, column);
    *out = candidate[0];
    if (candidate[1] < 0)
        return SKUA_OK;
    for (double best_size = INFINITY; *candidate >= 0; candidate++) {
        workshop->content.size = 0;
        SKUA_TRY(skua_parquet_encode(cx, column, *candidate, draft->plain, draft->value_count, &workshop->spare,
                                     &workshop->content));
        SKUA_TRY(compress(cx, workshop, holds_text(column), 0));
        if ((double)workshop->compressed.size < best_size * (1 - WORTHWHILE_SAVING)) {
            best_size = (double)workshop->compressed.size;
            *out = *candidate;
        }
    }
    return SKUA_OK;
}

static skua_thrift_struct begin_header(skua_parquet_workshop *workshop, int32_t kind, skua_bytes stored) {
    workshop->header.size = 0;
    skua_thrift_struct header = {&workshop->header};
    skua_thrift_put_i32(&header, 1, kind);
    skua_thrift_put_i32(&header, 2, (int32_t)workshop->content.size);
    skua_thrift_put_i32(&header, 3, (int32_t)stored.size);
    skua_thrift_put_i32(&header, 4, (int32_t)skua_crc32(stored));
    return header;
}

/* Gives the header and `body` as one piece. */
static skua_status keep(skua_ctx *cx, skua_parquet_workshop *workshop, skua_bytes body, skua_bytes *out) {
    SKUA_TRY(skua_buffer_check(cx, &workshop->header));
    size_t header_size = workshop->header.size;
    uint8_t *piece = NULL;
    SKUA_TRY(skua_arena_alloc(cx, &workshop->group, header_size + body.size, 1, (void *)&piece));
    memcpy(piece, workshop->header.block.data, header_size);
    memcpy(piece + header_size, body.data, body.size);
    *out = (skua_bytes){piece, header_size + body.size};
    return SKUA_OK;
}

static skua_status end_page(skua_ctx *cx, skua_parquet_workshop *workshop, skua_thrift_struct *header,
                            skua_bytes stored, skua_parquet_written_chunk *chunk, skua_bytes *out) {
    skua_thrift_end(header);
    chunk->stored_size += workshop->header.size + stored.size;
    chunk->full_size += workshop->header.size + workshop->content.size;
    return keep(cx, workshop, stored, out);
}

static skua_status seal_page(skua_ctx *cx, skua_parquet_workshop *workshop, const skua_parquet_page_draft *draft,
                             int32_t encoding, const uint32_t level_sizes[2], skua_parquet_written_chunk *chunk,
                             skua_bytes *out) {
    bool is_v2 = workshop->layout->is_v2;
    bool is_compressed = !is_v2 || workshop->compressed.size < workshop->content.size;
    skua_bytes stored = skua_buffer_bytes(is_compressed ? &workshop->compressed : &workshop->content);

    skua_thrift_struct header =
        begin_header(workshop, is_v2 ? SKUA_PARQUET_DATA_PAGE_V2 : SKUA_PARQUET_DATA_PAGE, stored);
    skua_thrift_struct details = skua_thrift_put_struct(&header, is_v2 ? 8 : 5);
    skua_thrift_put_i32(&details, 1, (int32_t)draft->entry_count);
    if (is_v2) {
        skua_thrift_put_i32(&details, 2, (int32_t)(draft->entry_count - draft->value_count));
        skua_thrift_put_i32(&details, 3, (int32_t)draft->row_count);
        skua_thrift_put_i32(&details, 4, encoding);
        skua_thrift_put_i32(&details, 5, (int32_t)level_sizes[1]);
        skua_thrift_put_i32(&details, 6, (int32_t)level_sizes[0]);
        skua_thrift_put_boolean(&details, 7, is_compressed);
    } else {
        skua_thrift_put_i32(&details, 2, encoding);
        skua_thrift_put_i32(&details, 3, SKUA_PARQUET_RLE);
        skua_thrift_put_i32(&details, 4, SKUA_PARQUET_RLE);
    }
    skua_thrift_end(&details);
    return end_page(cx, workshop, &header, stored, chunk, out);
}

static skua_status note_page(skua_ctx *cx, skua_arena *arena, const skua_parquet_page_draft *draft, skua_bytes bytes,
                             skua_parquet_written_chunk *chunk) {
    skua_parquet_written_page page = {.bytes = bytes,
                                      .first_row = chunk->row_count,
                                      .null_count = draft->entry_count - draft->value_count,
                                      .is_all_null = draft->value_count == 0,
                                      .min = draft->bounds->min,
                                      .max = draft->bounds->max};
    skua_bound_cut_lower(&page.min, PAGE_BOUND_LENGTH);
    skua_bound_cut_upper(arena, &page.max, PAGE_BOUND_LENGTH);
    page.min = skua_value_copy(arena, &page.min);
    page.max = skua_value_copy(arena, &page.max);
    SKUA_PUSH(arena, &chunk->pages, page);
    chunk->row_count += draft->row_count;
    chunk->entry_count += draft->entry_count;
    chunk->value_count += draft->value_count;
    return skua_bounds_merge(cx, &chunk->bounds, draft->bounds);
}

skua_status skua_parquet_add_page(skua_ctx *cx, skua_parquet_workshop *workshop, const skua_parquet_column *column,
                                  const skua_parquet_page_draft *draft, int32_t *encoding,
                                  skua_parquet_written_chunk *chunk) {
    int32_t used = draft->codes ? SKUA_PARQUET_RLE_DICTIONARY : SKUA_PARQUET_PLAIN;
    if (!draft->codes && draft->value_count > 0) {
        if (*encoding < 0)
            SKUA_TRY(choose_encoding(cx, workshop, column, draft, encoding));
        used = *encoding;
    }
    skua_buffer *content = &workshop->content;
    content->size = 0;
    uint32_t level_sizes[2];
    level_sizes[0] = put_levels(workshop, draft->repetitions, draft->entry_count, column->repetition_level);
    level_sizes[1] = put_levels(workshop, draft->definitions, draft->entry_count, column->definition_level);
    if (draft->codes) {
        uint32_t width = skua_bits_needed((draft->code_limit - 1) | 1);
        skua_buffer_append_byte(content, (char)width);
        skua_parquet_put_code_runs(content, draft->codes, draft->value_count, width);
    } else if (draft->value_count > 0) {
        SKUA_TRY(skua_parquet_encode(cx, column, used, draft->plain, draft->value_count, &workshop->spare, content));
    }
    size_t kept_size = workshop->layout->is_v2 ? (size_t)level_sizes[0] + level_sizes[1] : 0;
    SKUA_TRY(compress(cx, workshop, !draft->codes && holds_text(column), kept_size));
    skua_bytes bytes;
    SKUA_TRY(seal_page(cx, workshop, draft, used, level_sizes, chunk, &bytes));
    chunk->page_counts[used]++;
    return note_page(cx, &workshop->group, draft, bytes, chunk);
}

skua_status skua_parquet_add_dictionary_page(skua_ctx *cx, skua_parquet_workshop *workshop, skua_bytes plain,
                                             uint32_t count, skua_parquet_written_chunk *chunk) {
    workshop->content.size = 0;
    skua_buffer_append(&workshop->content, plain.data, plain.size);
    SKUA_TRY(compress(cx, workshop, true, 0));
    skua_bytes stored = skua_buffer_bytes(&workshop->compressed);
    skua_thrift_struct header = begin_header(workshop, SKUA_PARQUET_DICTIONARY_PAGE, stored);
    skua_thrift_struct details = skua_thrift_put_struct(&header, 7);
    skua_thrift_put_i32(&details, 1, (int32_t)count);
    skua_thrift_put_i32(&details, 2, SKUA_PARQUET_PLAIN);
    skua_thrift_end(&details);
    chunk->dictionary_count = count;
    return end_page(cx, workshop, &header, stored, chunk, &chunk->dictionary_page);
}

/* A power of two, since some readers take no other. Each value sets eight bits. */
static uint32_t bloom_size(const uint64_t *hashes, size_t count, double error_rate, uint32_t most_bytes) {
    skua_hyperloglog sketch = {0};
    for (size_t index = 0; index < count; index++)
        skua_hyperloglog_add(&sketch, hashes[index]);
    double wanted_bytes = -skua_hyperloglog_estimate(&sketch) / log1p(-pow(error_rate, 1.0 / 8));
    uint32_t size = SKUA_PARQUET_BLOOM_BLOCK_BYTES;
    while (size < wanted_bytes && size <= most_bytes / 2)
        size *= 2;
    return size;
}

skua_status skua_parquet_add_bloom_filter(skua_ctx *cx, skua_parquet_workshop *workshop,
                                          const skua_parquet_column *column, const uint64_t *hashes, size_t count,
                                          skua_parquet_written_chunk *chunk) {
    skua_parquet_bloom bloom = {.size =
                                    bloom_size(hashes, count, column->bloom_error_rate, workshop->layout->bloom_bytes)};
    workshop->content.size = 0;
    uint8_t *blocks = skua_buffer_extend(&workshop->content, bloom.size);
    SKUA_TRY(skua_buffer_check(cx, &workshop->content));
    memset(blocks, 0, bloom.size);
    for (size_t index = 0; index < count; index++)
        skua_parquet_bloom_block_add(blocks + skua_parquet_bloom_block_offset(bloom, hashes[index]), hashes[index]);

    workshop->header.size = 0;
    skua_thrift_struct header = {&workshop->header};
    skua_thrift_put_i32(&header, 1, (int32_t)bloom.size);
    /* Split blocks, xxHash, and no compression. */
    for (uint16_t id = 2; id <= 4; id++)
        skua_thrift_put_choice(&header, id, 1);
    skua_thrift_end(&header);
    return keep(cx, workshop, skua_buffer_bytes(&workshop->content), &chunk->bloom_filter);
}
