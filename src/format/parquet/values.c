#include "format/parquet/values.h"

#include "format/parquet/expansion.h"

enum { MAX_CODE_BITS = 32 };

static skua_status open_codes(skua_ctx *cx, skua_bytes content, skua_parquet_values *values) {
    size_t header_size = SKUA_MIN(content.size, 1);
    uint32_t width = header_size ? content.data[0] : 0;
    if (width > MAX_CODE_BITS)
        return skua_parquet_fail_page(cx, "its dictionary codes are wider than 32 bits");
    values->layout = SKUA_PARQUET_CODES;
    values->runs = skua_runs_open((skua_bytes){content.data + header_size, content.size - header_size}, width);
    return SKUA_OK;
}

skua_status skua_parquet_values_load_dictionary(skua_ctx *cx, skua_decompressor *decompressor,
                                                skua_parquet_values *values) {
    if (values->layout != SKUA_PARQUET_CODES)
        return SKUA_OK;
    SKUA_TRY(skua_parquet_chunk_load_dictionary(cx, decompressor, values->chunk));
    values->code_count = values->chunk->dictionary.count;
    return SKUA_OK;
}

skua_status skua_parquet_values_open(skua_ctx *cx, skua_decompressor *decompressor, skua_parquet_chunk *chunk,
                                     const skua_parquet_page *page, skua_bytes content, skua_block *page_block,
                                     skua_parquet_values *values) {
    bool is_boolean = chunk->conversion->kind == SKUA_PARQUET_FROM_BITS;
    values->chunk = chunk;
    values->layout = is_boolean ? SKUA_PARQUET_BOOLEANS : SKUA_PARQUET_PLAIN_VALUES;
    skua_bytes runs = content;
    switch (page->encoding) {
    case SKUA_PARQUET_PLAIN:
        values->plain = (skua_parquet_plain){content.data, content.data + content.size};
        values->runs = (skua_runs){.packed = content.data, .left = (uint64_t)content.size * 8, .width = 1};
        return SKUA_OK;
    case SKUA_PARQUET_PLAIN_DICTIONARY:
    case SKUA_PARQUET_RLE_DICTIONARY: return open_codes(cx, content, values);
    case SKUA_PARQUET_RLE:
        if (!is_boolean)
            break;
        if (content.size > 0)
            SKUA_TRY(skua_parquet_take_counted(cx, &content, &runs));
        values->runs = skua_runs_open(runs, 1);
        return SKUA_OK;
    default: break;
    }
    SKUA_TRY(
        skua_parquet_expand(cx, chunk, page->encoding, content, page->value_count, &decompressor->spare, &content));
    values->plain = (skua_parquet_plain){content.data, content.data + content.size};
    skua_block encoded = *page_block;
    *page_block = decompressor->spare;
    decompressor->spare = encoded;
    return SKUA_OK;
}

skua_status skua_parquet_values_skip(skua_ctx *cx, skua_parquet_values *values, uint32_t count) {
    if (count == 0)
        return SKUA_OK;
    if (values->layout == SKUA_PARQUET_PLAIN_VALUES)
        return skua_parquet_plain_skip(cx, values->chunk->conversion, &values->plain, count);
    return SKUA_KERNELS(cx, decode)->skip_runs(&values->runs, count) ? SKUA_OK : skua_parquet_fail_short_page(cx);
}

static skua_status read_codes(skua_ctx *cx, skua_runs *runs, skua_picks picks, uint32_t limit, uint32_t *out) {
    const skua_decode_kernels *kernels = SKUA_KERNELS(cx, decode);
    if (!kernels->read_runs(runs, picks, out))
        return skua_parquet_fail_short_page(cx);
    bool can_exceed = (UINT64_C(1) << runs->width) > limit;
    if (can_exceed && kernels->largest(out, picks.count) >= limit)
        return skua_parquet_fail_page(cx, "a code lies outside the dictionary");
    return SKUA_OK;
}

static skua_status read_booleans(skua_ctx *cx, skua_runs *runs, skua_picks picks, uint8_t *out) {
    uint32_t bits[SKUA_BATCH_ROWS + SKUA_DECODE_SLACK];
    SKUA_TRY(read_codes(cx, runs, picks, 2, bits));
    for (uint32_t index = 0; index < picks.count; index++)
        out[index] = (uint8_t)bits[index];
    return SKUA_OK;
}

skua_status skua_parquet_values_read(skua_ctx *cx, skua_parquet_values *values, skua_picks picks, void *out) {
    switch (values->layout) {
    case SKUA_PARQUET_CODES: return read_codes(cx, &values->runs, picks, values->code_count, out);
    case SKUA_PARQUET_BOOLEANS: return read_booleans(cx, &values->runs, picks, out);
    case SKUA_PARQUET_PLAIN_VALUES: break;
    }
    return skua_parquet_plain_read(cx, values->chunk->conversion, &values->plain, picks, out);
}
