#include "format/parquet/peek.h"

enum { SMALLEST_DICTIONARY_BYTES = 128 * 1024 };

skua_status skua_parquet_peek_begin(skua_ctx *cx, skua_parquet_pages *pages, bool *pays) {
    const skua_parquet_page *page = &pages->page;
    *pays = skua_parquet_chunk_is_untouched(pages->chunk) && pages->chunk->conversion->kind != SKUA_PARQUET_FROM_BITS;
    if (*pays)
        SKUA_TRY(skua_parquet_pages_next(cx, pages));
    *pays = *pays && page->kind == SKUA_PARQUET_DICTIONARY_PAGE && page->value_count > 0 &&
            (page->encoding == SKUA_PARQUET_PLAIN || page->encoding == SKUA_PARQUET_PLAIN_DICTIONARY) &&
            page->content_size >= SMALLEST_DICTIONARY_BYTES;
    return SKUA_OK;
}

static skua_status read_entries(skua_ctx *cx, const skua_parquet_conversion *conversion, skua_bytes content,
                                uint32_t null_code, const uint32_t *codes, uint32_t count, uint8_t *out) {
    size_t width = skua_physical_width(conversion->physical);
    skua_parquet_plain plain = {0};
    memset(out, 0, count * width);
    for (uint32_t index = 0, next = UINT32_MAX; index < count; index++) {
        if (codes[index] == null_code)
            continue;
        if (codes[index] < next) {
            plain = (skua_parquet_plain){content.data, content.data + content.size};
            next = 0;
        }
        SKUA_TRY(skua_parquet_plain_skip(cx, conversion, &plain, codes[index] - next));
        SKUA_TRY(skua_parquet_plain_read(cx, conversion, &plain, (skua_picks){.count = 1}, out + index * width));
        next = codes[index] + 1;
    }
    return SKUA_OK;
}

skua_status skua_parquet_peek(skua_ctx *cx, skua_arena *scratch, skua_parquet_pages *pages, const uint32_t *codes,
                              uint32_t count, void *out) {
    const skua_parquet_chunk *chunk = pages->chunk;
    const skua_parquet_page *page = &pages->page;
    uint64_t entries = 0;
    for (uint32_t index = 0; index < count; index++)
        if (codes[index] < page->value_count)
            entries = SKUA_MAX(entries, (uint64_t)codes[index] + 1);
    skua_block *block = skua_arena_adopt(scratch, (skua_block){0});
    skua_bytes content;
    if (chunk->codec != SKUA_CODEC_ZSTD) {
        SKUA_TRY(skua_parquet_pages_load(cx, pages, block, &content));
        return read_entries(cx, chunk->conversion, content, page->value_count, codes, count, out);
    }
    /* Entries of several sizes leave a guess. */
    size_t likely_size = entries * page->content_size / page->value_count;
    likely_size += chunk->conversion->stored_size == 0 ? page->content_size / 32 : 0;
    SKUA_TRY(skua_parquet_pages_fetch(cx, pages));
    SKUA_TRY(skua_parquet_page_verify(cx, page));
    SKUA_TRY(skua_block_ensure(cx, block, page->content_size));
    SKUA_TRY(skua_zstd_decompress_start(cx, pages->decompressor, page->body, block->data, page->content_size,
                                        likely_size, &content));
    if (read_entries(cx, chunk->conversion, content, page->value_count, codes, count, out) == SKUA_OK)
        return SKUA_OK;
    SKUA_TRY(skua_parquet_page_content(cx, pages->decompressor, chunk->codec, page, block, &content));
    return read_entries(cx, chunk->conversion, content, page->value_count, codes, count, out);
}
