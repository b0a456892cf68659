#include "format/parquet/levels.h"

#include "kernel/mask.h"

static uint32_t width_of(skua_parquet_levels levels) {
    return 32 - (uint32_t)__builtin_clz(levels.highest);
}

static skua_status fail_levels(skua_ctx *cx) {
    return skua_parquet_fail_page(cx, "its levels are malformed");
}

static skua_status take_levels(skua_ctx *cx, int32_t encoding, skua_bytes *content, skua_parquet_levels *levels) {
    if (levels->highest == 0)
        return SKUA_OK;
    if (encoding == SKUA_PARQUET_RLE)
        return skua_parquet_take_counted(cx, content, &levels->bytes);
    if (encoding != SKUA_PARQUET_BIT_PACKED)
        return skua_parquet_refuse_encoding(cx, encoding, "levels");
    size_t size = ((size_t)levels->count * width_of(*levels) + 7) / 8;
    if (size > content->size)
        return fail_levels(cx);
    levels->is_bit_packed = true;
    levels->bytes = (skua_bytes){content->data, size};
    *content = (skua_bytes){content->data + size, content->size - size};
    return SKUA_OK;
}

skua_status skua_parquet_find_levels(skua_ctx *cx, const skua_parquet_page *page, uint8_t highest_repetition,
                                     uint8_t highest_definition, skua_bytes *content, skua_parquet_levels *repetition,
                                     skua_parquet_levels *definition) {
    *repetition =
        (skua_parquet_levels){{page->body.data, page->repetition_size}, page->value_count, highest_repetition};
    *definition = (skua_parquet_levels){
        {page->body.data + page->repetition_size, page->definition_size}, page->value_count, highest_definition};
    if (page->kind != SKUA_PARQUET_DATA_PAGE)
        return SKUA_OK;
    SKUA_TRY(take_levels(cx, page->repetition_encoding, content, repetition));
    return take_levels(cx, page->definition_encoding, content, definition);
}

/* Reads the levels from `first` on, at most a batch of them. */
static skua_status read_some(skua_ctx *cx, skua_parquet_levels levels, skua_runs *runs, size_t first, uint32_t count,
                             uint32_t *out) {
    const skua_decode_kernels *kernels = SKUA_KERNELS(cx, decode);
    if (!levels.is_bit_packed && !kernels->read_runs(runs, (skua_picks){.count = count}, out))
        return fail_levels(cx);
    for (size_t index = 0; levels.is_bit_packed && index < count; index++) {
        size_t bit = (first + index) * runs->width;
        out[index] = __builtin_bswap32(skua_load_u32(levels.bytes.data + bit / 8)) << (bit % 8) >> (32 - runs->width);
    }
    return kernels->largest(out, count) > levels.highest ? fail_levels(cx) : skua_poll(cx);
}

skua_status skua_parquet_levels_decode(skua_ctx *cx, skua_parquet_levels levels, uint8_t *out) {
    if (levels.highest == 0) {
        memset(out, 0, levels.count);
        return SKUA_OK;
    }
    skua_runs runs = skua_runs_open(levels.bytes, width_of(levels));
    uint32_t some[SKUA_BATCH_ROWS + SKUA_DECODE_SLACK];
    for (size_t first = 0; first < levels.count; first += SKUA_BATCH_ROWS) {
        uint32_t count = (uint32_t)SKUA_MIN(levels.count - first, SKUA_BATCH_ROWS);
        SKUA_TRY(read_some(cx, levels, &runs, first, count, some));
        for (size_t index = 0; index < count; index++)
            out[first + index] = (uint8_t)some[index];
    }
    return SKUA_OK;
}

static skua_status mark_highest(skua_ctx *cx, skua_parquet_levels levels, uint64_t *bits) {
    skua_runs runs = skua_runs_open(levels.bytes, width_of(levels));
    if (runs.width == 1 && !levels.is_bit_packed)
        return SKUA_KERNELS(cx, decode)->runs_to_bits(runs, levels.count, bits) ? SKUA_OK : fail_levels(cx);
    uint32_t some[SKUA_BATCH_ROWS + SKUA_DECODE_SLACK];
    uint8_t mask[SKUA_BATCH_ROWS + SKUA_PADDING] = {0};
    for (size_t first = 0; first < levels.count; first += SKUA_BATCH_ROWS) {
        uint32_t count = (uint32_t)SKUA_MIN(levels.count - first, SKUA_BATCH_ROWS);
        SKUA_TRY(read_some(cx, levels, &runs, first, count, some));
        for (size_t index = 0; index < count; index++)
            mask[index] = some[index] == levels.highest;
        SKUA_KERNELS(cx, mask)->to_bits(mask, count, bits + first / 64);
    }
    return SKUA_OK;
}

skua_status skua_parquet_levels_present(skua_ctx *cx, skua_parquet_levels levels, skua_block *block,
                                        const uint64_t **out) {
    *out = NULL;
    if (levels.highest == 0)
        return SKUA_OK;
    skua_runs runs = skua_runs_open(levels.bytes, width_of(levels));
    if (!levels.is_bit_packed && skua_runs_advance(&runs) && !runs.packed && runs.value == levels.highest &&
        runs.left >= levels.count)
        return SKUA_OK;
    size_t size = (skua_bit_words(levels.count) + 1) * sizeof(uint64_t);
    SKUA_TRY(skua_block_ensure(cx, block, size));
    uint64_t *present = memset(block->data, 0, size);
    SKUA_TRY(mark_highest(cx, levels, present));
    if (SKUA_KERNELS(cx, decode)->count_bits(present, 0, levels.count) < levels.count)
        *out = present;
    return SKUA_OK;
}
