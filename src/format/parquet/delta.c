#include "format/parquet/delta.h"

#include "format/parquet/page.h"
#include "format/parquet/thrift.h"

/* One load of eight bytes holds this many bits, wherever in a byte they begin. */
enum { MOST_BITS_IN_ONE_LOAD = 57 };

static skua_status fail_deltas(skua_ctx *cx) {
    return skua_parquet_fail_page(cx, "its deltas are malformed");
}

SKUA_INLINE void store(size_t size, void *out, size_t index, uint64_t value) {
    if (size == sizeof(uint32_t))
        ((uint32_t *)out)[index] = (uint32_t)value;
    else
        ((uint64_t *)out)[index] = value;
}

/* Sums wrap around, as the writer's differences did. Gives the last value. */
SKUA_INLINE uint64_t add_up(size_t size, const uint8_t *packed, unsigned width, uint64_t least, uint64_t value,
                            size_t count, void *out) {
    uint64_t mask = width == 64 ? UINT64_MAX : (UINT64_C(1) << width) - 1;
    for (size_t index = 0, bit = 0; index < count; index++, bit += width) {
        uint64_t delta = skua_load_u64(packed + bit / 8) >> (bit % 8);
        if (SKUA_UNLIKELY(width > MOST_BITS_IN_ONE_LOAD))
            delta |= (uint64_t)packed[bit / 8 + 8] << 1 << (63 - bit % 8);
        value += least + (delta & mask);
        store(size, out, index, value);
    }
    return value;
}

skua_status skua_parquet_delta_decode(skua_ctx *cx, skua_bytes *content, size_t size, uint32_t most_values,
                                      skua_block *block, uint32_t *count) {
    *count = 0;
    /* A page of NULLs may lack even the header. */
    if (content->size == 0)
        return skua_block_ensure(cx, block, SKUA_PADDING);
    skua_thrift input = skua_thrift_open(content->data, content->size);
    uint64_t block_values = skua_thrift_varint(&input);
    uint64_t miniblock_count = skua_thrift_varint(&input);
    uint64_t total = skua_thrift_varint(&input);
    uint64_t value = (uint64_t)skua_thrift_zigzag(&input);
    if (input.failed || total > most_values || block_values == 0 || block_values > UINT32_MAX || miniblock_count == 0 ||
        miniblock_count > block_values || block_values % (miniblock_count * 8) != 0)
        return fail_deltas(cx);
    size_t miniblock_values = block_values / miniblock_count;
    SKUA_TRY(skua_block_ensure(cx, block, total * size + SKUA_PADDING));
    store(size, block->data, 0, value);

    for (size_t done = 1; done < total;) {
        uint64_t least = (uint64_t)skua_thrift_zigzag(&input);
        const uint8_t *widths = input.at;
        if (input.failed || miniblock_count > (size_t)(input.end - input.at))
            return fail_deltas(cx);
        input.at += miniblock_count;
        /* Miniblocks after the last value have any width and no bytes, and some writers do not pad the last one. */
        for (size_t miniblock = 0; miniblock < miniblock_count && done < total; miniblock++) {
            unsigned width = widths[miniblock];
            size_t wanted = SKUA_MIN(miniblock_values, total - done);
            size_t available = (size_t)(input.end - input.at);
            if (width > 64 || (wanted * width + 7) / 8 > available)
                return fail_deltas(cx);
            uint8_t *out = block->data + done * size;
            value = size == sizeof(uint32_t) ? add_up(sizeof(uint32_t), input.at, width, least, value, wanted, out)
                                             : add_up(sizeof(uint64_t), input.at, width, least, value, wanted, out);
            input.at += SKUA_MIN(miniblock_values / 8 * width, available);
            done += wanted;
        }
    }
    *content = (skua_bytes){input.at, (size_t)(input.end - input.at)};
    *count = (uint32_t)total;
    return SKUA_OK;
}
