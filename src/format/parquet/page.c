#include "format/parquet/page.h"

#include "format/parquet/thrift.h"

enum { CONTENT_ALIGNMENT = 16, LENGTH_BYTES = 4 };

skua_status skua_parquet_fail_page(skua_ctx *cx, const char *problem) {
    return skua_fail(cx, SKUA_DATA_CORRUPTED, "a page is damaged: %s", problem);
}

skua_status skua_parquet_fail_few_rows(skua_ctx *cx) {
    return skua_fail(cx, SKUA_DATA_CORRUPTED, "the column chunk's pages hold fewer rows than the row group");
}

/* `kind` is that of the page for which the struct is meant. */
static void decode_details(skua_thrift *thrift, skua_thrift_field parent, int32_t kind, skua_parquet_page *page) {
    bool is_v2 = kind == SKUA_PARQUET_DATA_PAGE_V2;
    skua_thrift_enter(thrift, parent);
    for (skua_thrift_field field = {0}; skua_thrift_next(thrift, &field);) {
        if (field.id == 1)
            page->value_count = skua_thrift_size(thrift, field);
        else if (field.id == (is_v2 ? 4 : 2))
            page->encoding = skua_thrift_i32(thrift, field);
        else if (field.id == 3 && kind == SKUA_PARQUET_DATA_PAGE)
            page->definition_encoding = skua_thrift_i32(thrift, field);
        else if (field.id == 4 && kind == SKUA_PARQUET_DATA_PAGE)
            page->repetition_encoding = skua_thrift_i32(thrift, field);
        else if (field.id == 3 && is_v2)
            page->row_count = skua_thrift_size(thrift, field);
        else if (field.id == 5 && is_v2)
            page->definition_size = skua_thrift_size(thrift, field);
        else if (field.id == 6 && is_v2)
            page->repetition_size = skua_thrift_size(thrift, field);
        else if (field.id == 7 && is_v2)
            page->is_compressed = skua_thrift_boolean(thrift, field);
        else
            skua_thrift_skip(thrift, field);
    }
}

static bool is_known_kind(int32_t kind) {
    return kind == SKUA_PARQUET_DATA_PAGE || kind == SKUA_PARQUET_DICTIONARY_PAGE || kind == SKUA_PARQUET_DATA_PAGE_V2;
}

size_t skua_parquet_page_header(skua_bytes bytes, skua_parquet_page *out) {
    static const int32_t kind_of_details[] = {
        [5] = SKUA_PARQUET_DATA_PAGE, [7] = SKUA_PARQUET_DICTIONARY_PAGE, [8] = SKUA_PARQUET_DATA_PAGE_V2};
    *out = (skua_parquet_page){.kind = -1,
                               .encoding = -1,
                               .definition_encoding = SKUA_PARQUET_RLE,
                               .repetition_encoding = SKUA_PARQUET_RLE,
                               .row_count = -1,
                               .is_compressed = true};
    uint64_t full_size = UINT64_MAX;
    uint64_t stored_size = UINT64_MAX;
    skua_thrift thrift = skua_thrift_open(bytes.data, bytes.size);
    for (skua_thrift_field field = {0}; skua_thrift_next(&thrift, &field);) {
        if (field.id == 1) {
            out->kind = skua_thrift_i32(&thrift, field);
        } else if (field.id == 2) {
            full_size = skua_thrift_size(&thrift, field);
        } else if (field.id == 3) {
            stored_size = skua_thrift_size(&thrift, field);
        } else if (field.id == 4) {
            out->checksum = (uint32_t)skua_thrift_i32(&thrift, field);
            out->has_checksum = true;
        } else if ((field.id == 5 || field.id == 7 || field.id == 8) && kind_of_details[field.id] == out->kind) {
            decode_details(&thrift, field, out->kind, out);
        } else {
            skua_thrift_skip(&thrift, field);
        }
    }
    uint64_t level_size = (uint64_t)out->repetition_size + out->definition_size;
    if (thrift.failed || out->kind < 0 || (is_known_kind(out->kind) && out->encoding < 0) || full_size == UINT64_MAX ||
        stored_size == UINT64_MAX || level_size > SKUA_MIN(stored_size, full_size))
        return 0;
    out->content_size = (uint32_t)(full_size - level_size);
    out->body.size = stored_size;
    return (size_t)(thrift.at - bytes.data);
}

int64_t skua_parquet_dictionary_count(skua_bytes start) {
    skua_thrift thrift = skua_thrift_open(start.data, start.size);
    for (skua_thrift_field field = {0}; skua_thrift_next(&thrift, &field); skua_thrift_skip(&thrift, field)) {
        if (field.id != 7)
            continue;
        skua_parquet_page page = {0};
        decode_details(&thrift, field, SKUA_PARQUET_DICTIONARY_PAGE, &page);
        return thrift.failed ? -1 : (int64_t)page.value_count;
    }
    return -1;
}

skua_status skua_parquet_take_counted(skua_ctx *cx, skua_bytes *content, skua_bytes *out) {
    if (content->size < LENGTH_BYTES || skua_load_u32(content->data) > content->size - LENGTH_BYTES)
        return skua_parquet_fail_page(cx, "its runs are longer than the page");
    *out = (skua_bytes){content->data + LENGTH_BYTES, skua_load_u32(content->data)};
    *content = (skua_bytes){out->data + out->size, content->size - LENGTH_BYTES - out->size};
    return SKUA_OK;
}

skua_status skua_parquet_page_verify(skua_ctx *cx, const skua_parquet_page *page) {
    if (page->has_checksum && skua_crc32(page->body) != page->checksum)
        return skua_parquet_fail_page(cx, "its checksum is wrong");
    return SKUA_OK;
}

skua_status skua_parquet_page_room(skua_ctx *cx, skua_block *buffer, size_t size, uint8_t **out) {
    size_t end = skua_round_up(size, CONTENT_ALIGNMENT);
    SKUA_TRY(skua_block_ensure(cx, buffer, end + CONTENT_ALIGNMENT));
    memset(buffer->data + end, 0, CONTENT_ALIGNMENT);
    *out = buffer->data + end - size;
    return SKUA_OK;
}

skua_status skua_parquet_page_content(skua_ctx *cx, skua_decompressor *decompressor, skua_codec codec,
                                      const skua_parquet_page *page, skua_block *buffer, skua_bytes *out) {
    SKUA_TRY(skua_parquet_page_verify(cx, page));
    size_t level_size = (size_t)page->repetition_size + page->definition_size;
    skua_bytes stored = {page->body.data + level_size, page->body.size - level_size};
    size_t size = page->content_size;
    *out = (skua_bytes){stored.data, size};
    /* A page of NULLs may hold no bytes at all, which no codec would take. */
    if (size == 0)
        return SKUA_OK;
    if (codec == SKUA_CODEC_NONE || !page->is_compressed)
        return stored.size == size ? SKUA_OK : skua_parquet_fail_page(cx, "its two sizes differ");

    uint8_t *content = NULL;
    SKUA_TRY(skua_parquet_page_room(cx, buffer, size, &content));
    out->data = content;
    return skua_decompress(cx, decompressor, codec, stored, content, size);
}

static const struct {
    const char *refused;
    skua_codec codec;
} codecs[] = {
    {.codec = SKUA_CODEC_NONE},   {.codec = SKUA_CODEC_SNAPPY},
    {.codec = SKUA_CODEC_GZIP},   {"LZO"},
    {.codec = SKUA_CODEC_BROTLI}, {.codec = SKUA_CODEC_HADOOP_LZ4},
    {.codec = SKUA_CODEC_ZSTD},   {.codec = SKUA_CODEC_LZ4},
};

int32_t skua_parquet_codec_number(skua_codec codec) {
    int32_t number = 0;
    while (codecs[number].codec != codec)
        number++;
    return number;
}

skua_status skua_parquet_codec(skua_ctx *cx, int32_t number, skua_codec *out) {
    if (number < 0 || (size_t)number >= SKUA_COUNT_OF(codecs))
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "compression codec %d is not known", number);
    if (codecs[number].refused)
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "compression codec %s is not supported", codecs[number].refused);
    *out = codecs[number].codec;
    return SKUA_OK;
}

skua_status skua_parquet_refuse_encoding(skua_ctx *cx, int32_t encoding, const char *subject) {
    static const char *const names[] = {"PLAIN",
                                        "GROUP_VAR_INT",
                                        "PLAIN_DICTIONARY",
                                        "RLE",
                                        "BIT_PACKED",
                                        "DELTA_BINARY_PACKED",
                                        "DELTA_LENGTH_BYTE_ARRAY",
                                        "DELTA_BYTE_ARRAY",
                                        "RLE_DICTIONARY",
                                        "BYTE_STREAM_SPLIT",
                                        "ALP"};
    if (encoding < 0 || (size_t)encoding >= SKUA_COUNT_OF(names))
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "encoding %d of %s is not known", encoding, subject);
    return skua_fail(cx, SKUA_NOT_SUPPORTED, "encoding %s of %s is not supported", names[encoding], subject);
}
