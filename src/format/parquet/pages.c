#include "format/parquet/pages.h"

void skua_parquet_pages_start(skua_parquet_pages *pages, skua_parquet_chunk *chunk, skua_decompressor *decompressor) {
    pages->chunk = chunk;
    pages->decompressor = decompressor;
    pages->end = pages->ahead_offset = pages->ahead_size = 0;
}

static skua_bytes ahead_from(const skua_parquet_pages *pages, size_t offset) {
    size_t passed = SKUA_MIN(offset - pages->ahead_offset, pages->ahead_size);
    return (skua_bytes){pages->ahead + passed, pages->ahead_size - passed};
}

static skua_status fetch(skua_ctx *cx, skua_parquet_pages *pages, size_t offset, size_t size, uint8_t *out) {
    skua_bytes ahead = ahead_from(pages, offset);
    size_t known = SKUA_MIN(ahead.size, size);
    memcpy(out, ahead.data, known);
    return known == size ? SKUA_OK : pages->chunk->fetch(cx, pages->chunk, offset + known, size - known, out + known);
}

/* Fetches into the decompressor's buffer, and keeps ahead what lies there from the cursor's `end` on. */
static skua_status fetch_stored(skua_ctx *cx, skua_parquet_pages *pages, size_t offset, size_t size) {
    skua_block *stored = &pages->decompressor->stored;
    SKUA_TRY(skua_block_ensure(cx, stored, size));
    SKUA_TRY(fetch(cx, pages, offset, size, stored->data));
    pages->ahead_offset = pages->end;
    pages->ahead_size = SKUA_MIN(offset + size - pages->end, sizeof pages->ahead);
    memcpy(pages->ahead, stored->data + (pages->end - offset), pages->ahead_size);
    return SKUA_OK;
}

/* A header states no size of its own, and its statistics can be long. */
static skua_status fetch_header(skua_ctx *cx, skua_parquet_pages *pages, size_t *header_size) {
    size_t left = pages->chunk->bytes.size - pages->end;
    *header_size = skua_parquet_page_header(ahead_from(pages, pages->end), &pages->page);
    for (size_t size = 0; *header_size == 0 && size < left;) {
        size = SKUA_MIN(SKUA_MAX(size * 16, sizeof pages->ahead), left);
        SKUA_TRY(fetch_stored(cx, pages, pages->end, size));
        *header_size = skua_parquet_page_header((skua_bytes){pages->decompressor->stored.data, size}, &pages->page);
    }
    return SKUA_OK;
}

skua_status skua_parquet_pages_next(skua_ctx *cx, skua_parquet_pages *pages) {
    skua_bytes chunk = pages->chunk->bytes;
    size_t left = chunk.size - pages->end, header_size = 0;
    if (left == 0)
        return skua_parquet_fail_few_rows(cx);
    if (chunk.data)
        header_size = skua_parquet_page_header((skua_bytes){chunk.data + pages->end, left}, &pages->page);
    else
        SKUA_TRY(fetch_header(cx, pages, &header_size));
    if (header_size == 0 || pages->page.body.size > left - header_size)
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "the header of the page at byte %zu of the column chunk is damaged",
                         pages->end);
    if (chunk.data)
        pages->page.body.data = chunk.data + pages->end + header_size;
    pages->end += header_size + pages->page.body.size;
    return SKUA_OK;
}

skua_status skua_parquet_pages_next_data(skua_ctx *cx, skua_parquet_pages *pages) {
    do {
        bool is_first = pages->end == 0;
        SKUA_TRY(skua_poll(cx));
        SKUA_TRY(skua_parquet_pages_next(cx, pages));
        if (pages->page.kind == SKUA_PARQUET_DICTIONARY_PAGE && !is_first)
            return skua_parquet_fail_page(cx, "a dictionary follows other pages");
    } while (pages->page.kind != SKUA_PARQUET_DATA_PAGE && pages->page.kind != SKUA_PARQUET_DATA_PAGE_V2);
    return SKUA_OK;
}

skua_status skua_parquet_pages_fetch(skua_ctx *cx, skua_parquet_pages *pages) {
    skua_bytes *body = &pages->page.body;
    if (pages->chunk->bytes.data)
        return SKUA_OK;
    size_t ahead_size = SKUA_MIN(sizeof pages->ahead, pages->chunk->bytes.size - pages->end);
    SKUA_TRY(fetch_stored(cx, pages, pages->end - body->size, body->size + ahead_size));
    body->data = pages->decompressor->stored.data;
    return SKUA_OK;
}

skua_status skua_parquet_pages_load(skua_ctx *cx, skua_parquet_pages *pages, skua_block *buffer, skua_bytes *out) {
    skua_parquet_chunk *chunk = pages->chunk;
    skua_parquet_page *page = &pages->page;
    if (chunk->bytes.data || (chunk->codec != SKUA_CODEC_NONE && page->is_compressed && page->content_size > 0)) {
        SKUA_TRY(skua_parquet_pages_fetch(cx, pages));
    } else {
        uint8_t *body = NULL;
        SKUA_TRY(skua_parquet_page_room(cx, buffer, page->body.size, &body));
        SKUA_TRY(fetch(cx, pages, pages->end - page->body.size, page->body.size, body));
        page->body.data = body;
    }
    return skua_parquet_page_content(cx, pages->decompressor, chunk->codec, page, buffer, out);
}
