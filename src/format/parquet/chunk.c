#include "format/parquet/chunk.h"

#include "format/parquet/pages.h"

enum { DICTIONARY_ABSENT, DICTIONARY_DECODING, DICTIONARY_READY };
enum { LENGTH_BYTES = 4 };

skua_status skua_parquet_chunk_init(skua_ctx *cx, const skua_parquet_chunk_info *info,
                                    const skua_parquet_conversion *conversion, skua_parquet_chunk *out) {
    *out = (skua_parquet_chunk){
        .conversion = conversion,
        .row_count = info->row_count,
        .entry_count = info->entry_count,
        .storage = info->leaf->storage,
        .definition_level = info->leaf->definition_level,
        .repetition_level = info->leaf->repetition_level,
    };
    return skua_parquet_codec(cx, info->codec, &out->codec);
}

void skua_parquet_chunk_release(skua_parquet_chunk *chunk) {
    skua_block_release(&chunk->page_block);
    skua_block_release(&chunk->entry_block);
}

static skua_status convert_entries(skua_ctx *cx, skua_parquet_chunk *chunk, skua_parquet_plain plain, uint32_t count) {
    size_t width = skua_physical_width(chunk->conversion->physical);
    SKUA_TRY(skua_block_ensure(cx, &chunk->entry_block, ((size_t)count + 1) * width));
    uint8_t *entries = chunk->entry_block.data;
    for (uint32_t done = 0; done < count; done += SKUA_BATCH_ROWS) {
        skua_picks picks = {.count = SKUA_MIN(count - done, SKUA_BATCH_ROWS)};
        SKUA_TRY(skua_parquet_plain_read(cx, chunk->conversion, &plain, picks, entries + done * width));
    }
    memset(entries + count * width, 0, width);
    chunk->entries = entries;
    if (chunk->conversion->physical != SKUA_STRING)
        skua_block_release(&chunk->page_block);
    return SKUA_OK;
}

static skua_status unpack_booleans(skua_ctx *cx, skua_parquet_chunk *chunk, const uint8_t *bits, uint32_t count) {
    SKUA_TRY(skua_block_ensure(cx, &chunk->entry_block, (size_t)count + 1));
    for (uint32_t index = 0; index < count; index++)
        chunk->entry_block.data[index] = bits[index / 8] >> (index % 8) & 1;
    chunk->entry_block.data[count] = 0;
    chunk->entries = chunk->entry_block.data;
    return SKUA_OK;
}

static skua_status decode_dictionary(skua_ctx *cx, skua_decompressor *decompressor, skua_parquet_chunk *chunk) {
    const skua_parquet_conversion *conversion = chunk->conversion;
    skua_parquet_pages pages;
    skua_parquet_pages_start(&pages, chunk, decompressor);
    SKUA_TRY(skua_parquet_pages_next(cx, &pages));
    const skua_parquet_page page = pages.page;
    chunk->dictionary = (skua_dictionary){.identity = skua_dictionary_identity()};
    if (page.kind != SKUA_PARQUET_DICTIONARY_PAGE)
        return convert_entries(cx, chunk, (skua_parquet_plain){0}, 0);
    if (page.encoding != SKUA_PARQUET_PLAIN && page.encoding != SKUA_PARQUET_PLAIN_DICTIONARY)
        return skua_parquet_refuse_encoding(cx, page.encoding, "a dictionary");

    bool is_boolean = conversion->kind == SKUA_PARQUET_FROM_BITS;
    uint64_t count = page.value_count;
    uint64_t least_size =
        is_boolean ? (count + 7) / 8 : count * (conversion->stored_size ? conversion->stored_size : LENGTH_BYTES);
    if (least_size > page.content_size)
        return skua_parquet_fail_short_page(cx);
    skua_bytes content;
    SKUA_TRY(skua_parquet_pages_load(cx, &pages, &chunk->page_block, &content));
    chunk->dictionary.count = page.value_count;
    if (is_boolean)
        return unpack_booleans(cx, chunk, content.data, page.value_count);
    skua_parquet_plain plain = {content.data, content.data + content.size};

    /* The zeros after the content in a buffer serve as the entry for NULL. */
    chunk->entries = NULL;
    if (chunk->page_block.data && least_size == content.size)
        SKUA_TRY(skua_parquet_plain_borrow(cx, conversion, &plain, page.value_count, &chunk->entries));
    return chunk->entries ? SKUA_OK : convert_entries(cx, chunk, plain, page.value_count);
}

skua_status skua_parquet_chunk_load_dictionary(skua_ctx *cx, skua_decompressor *decompressor,
                                               skua_parquet_chunk *chunk) {
    if (chunk->dictionary_state == DICTIONARY_READY)
        return SKUA_OK;
    if (chunk->while_busy && skua_parquet_chunk_is_busy(chunk))
        SKUA_TRY(chunk->while_busy(cx, decompressor, chunk));
    SKUA_SCOPED(skua_guard) guard = skua_lock(&chunk->mutex);
    if (chunk->dictionary_state == DICTIONARY_READY)
        return SKUA_OK;
    chunk->dictionary_state = DICTIONARY_DECODING;
    skua_status status = decode_dictionary(cx, decompressor, chunk);
    chunk->dictionary_state = status == SKUA_OK ? DICTIONARY_READY : DICTIONARY_ABSENT;
    return status;
}

bool skua_parquet_chunk_is_untouched(const skua_parquet_chunk *chunk) {
    return chunk->dictionary_state == DICTIONARY_ABSENT;
}

bool skua_parquet_chunk_is_busy(const skua_parquet_chunk *chunk) {
    return chunk->dictionary_state == DICTIONARY_DECODING;
}
