#include "index/bloom.h"

#include <math.h>

#include "base/hyperloglog.h"

enum { BLOCK_BITS = 8 * SKUA_BLOOM_BLOCK_BYTES, BIT_NUMBER_BITS = 9, SMALLEST_PAGE_BYTES = 4096 };

/* A *place* is a hash's top 32 bits; it picks one of `count` blocks or pages. */
static uint32_t pick(uint64_t place, uint32_t count) {
    return (uint32_t)(place * count >> 32);
}

static uint64_t first_place(uint64_t picked, uint32_t count) {
    return ((picked << 32) + count - 1) / count;
}

static uint32_t next_bit(uint64_t *hash) {
    *hash = *hash * UINT64_C(0xD1342543DE82EF95) + 1;
    return (uint32_t)(*hash >> (64 - BIT_NUMBER_BITS));
}

static uint32_t first_block_in(const skua_pack_head *head, const skua_pack_member *member, uint32_t page) {
    return (uint32_t)((uint64_t)page * member->block_count >> __builtin_ctz(head->page_count));
}

static const uint8_t *block_in(const skua_pack_head *head, const skua_pack_member *member, const uint8_t *page,
                               uint64_t place) {
    uint32_t block = pick(place, member->block_count) - first_block_in(head, member, pick(place, head->page_count));
    return page + member->page_offset + (size_t)block * SKUA_BLOOM_BLOCK_BYTES;
}

uint32_t skua_bloom_page_of(const skua_pack_head *head, uint64_t hash) {
    return pick(hash >> 32, head->page_count);
}

bool skua_bloom_member_may_hold(const skua_pack_head *head, const skua_pack_member *member, const uint8_t *page,
                                uint64_t hash) {
    const uint8_t *block = block_in(head, member, page, hash >> 32);
    for (uint32_t round = 0; round < member->hash_count; round++) {
        uint32_t bit = next_bit(&hash);
        if (!(block[bit / 8] >> bit % 8 & 1))
            return false;
    }
    return true;
}

/* ---- Building ---- */

/* Blocks fill unevenly, by Poisson's law, and the fullest give most of the false positives. */
static double false_positive_rate(double values_in_block, uint32_t hash_count) {
    double rate = 0, chance = exp(-values_in_block), clear = 1,
           stays_clear = pow(1 - 1.0 / (double)BLOCK_BITS, hash_count);
    for (int values = 1; values < 2 * values_in_block + 30; values++) {
        chance *= values_in_block / values;
        clear *= stays_clear;
        rate += chance * pow(1 - clear, hash_count);
    }
    return rate;
}

skua_bloom_shape skua_bloom_shape_for(uint32_t rarity) {
    /* The formula takes the mean share of set bits, and so is a little low. */
    const double wanted = 0.85 / rarity;
    skua_bloom_shape shape = {rarity, (uint32_t)SKUA_MAX(lround(0.9 * log2(rarity)), 1)};
    for (int halvings = 1; halvings <= 12; halvings++) {
        double more = shape.values_in_block + ldexp(BLOCK_BITS, -halvings);
        if (false_positive_rate(more, shape.hash_count) <= wanted)
            shape.values_in_block = more;
    }
    return shape;
}

/* It has three significant bits, so that many numbers of pages divide it. */
uint32_t skua_bloom_blocks_for(skua_bloom_shape shape, double distinct) {
    uint32_t blocks = (uint32_t)fmin(fmax(ceil(distinct / shape.values_in_block), 1), SKUA_BLOOM_MOST_BLOCKS);
    return (uint32_t)skua_round_up(blocks, (size_t)1 << SKUA_MAX(29 - __builtin_clz(blocks), 0));
}

uint32_t skua_bloom_blocks_for_hashes(skua_bloom_shape shape, const uint64_t *hashes, size_t count) {
    skua_hyperloglog sketch = {0};
    for (size_t index = 0; index < count; index++)
        skua_hyperloglog_add(&sketch, hashes[index]);
    return skua_bloom_blocks_for(shape, fmin(skua_hyperloglog_estimate(&sketch) * 1.02, (double)count));
}

skua_status skua_bloom_clear(skua_ctx *cx, uint32_t block_count, skua_buffer *filter) {
    enum { ROOM_FOR_HEAD_BYTES = 128 }; /* so that ending the pack does not double the buffer */
    size_t size = (size_t)block_count * SKUA_BLOOM_BLOCK_BYTES;
    uint8_t *blocks = skua_buffer_extend(filter, size + ROOM_FOR_HEAD_BYTES);
    if (!blocks)
        return skua_buffer_check(cx, filter);
    memset(blocks, 0, size);
    filter->size = size;
    return SKUA_OK;
}

void skua_bloom_add(skua_bloom_shape shape, const uint64_t *hashes, size_t count, skua_buffer *filter) {
    uint32_t block_count = (uint32_t)(filter->size / SKUA_BLOOM_BLOCK_BYTES);
    uint8_t *blocks = filter->block.data;
    for (size_t index = 0; index < count; index++) {
        uint64_t hash = hashes[index];
        uint8_t *block = blocks + (size_t)pick(hash >> 32, block_count) * SKUA_BLOOM_BLOCK_BYTES;
        for (uint32_t round = 0; round < shape.hash_count; round++) {
            uint32_t bit = next_bit(&hash);
            block[bit / 8] |= (uint8_t)(1 << bit % 8);
        }
    }
}

skua_status skua_bloom_end(skua_ctx *cx, skua_bloom_shape shape, skua_pack_member member, skua_pack_output *output) {
    member.rarity = shape.rarity;
    member.hash_count = shape.hash_count;
    member.size_bytes = output->bytes.size;
    member.block_count = (uint32_t)(member.size_bytes / SKUA_BLOOM_BLOCK_BYTES);
    SKUA_TRY(skua_pack_end_page(cx, output));
    return skua_pack_end(cx, output, &(skua_pack_head){{&member, 1}, .page_count = 1});
}

/* ---- Packing ---- */

/* A block that lies across the edge of two pages is in both. */
static uint64_t blocks_in_page(uint32_t block_count, uint32_t page_count) {
    uint32_t common_factor = 1U << __builtin_ctz(block_count | page_count);
    return ((uint64_t)block_count + page_count - common_factor + page_count - 1) / page_count;
}

bool skua_bloom_lay_out(skua_pack_head *head, uint32_t page_count) {
    if (__builtin_popcount(page_count) != 1)
        return false;
    head->page_count = page_count;
    head->page_bytes = 0;
    SKUA_EACH(member, head->members) {
        member->page_offset = (uint32_t)head->page_bytes;
        head->page_bytes += blocks_in_page(member->block_count, page_count) * SKUA_BLOOM_BLOCK_BYTES;
    }
    head->page_bytes += SKUA_SEAL_BYTES;
    return head->page_bytes <= UINT32_MAX;
}

/* Pages are as small as they can be before repeated blocks add a fifth to the pack. */
static void choose_layout(skua_pack_head *head) {
    uint64_t needed_bytes = 0;
    SKUA_EACH(member, head->members)
        needed_bytes += (uint64_t)member->block_count * SKUA_BLOOM_BLOCK_BYTES;
    uint32_t page_count = 1;
    for (; page_count < SKUA_BLOOM_MOST_BLOCKS; page_count *= 2)
        if (skua_bloom_lay_out(head, page_count * 2) &&
            (head->page_bytes < SMALLEST_PAGE_BYTES || head->page_bytes * head->page_count > needed_bytes / 5 * 6))
            break;
    skua_bloom_lay_out(head, page_count);
}

/* The pages of an input that the merged page at hand draws on. */
typedef struct window {
    skua_page_span span;
    skua_bytes bytes;
} window;

static skua_status copy_blocks(skua_ctx *cx, skua_pack_input *input, window *at, const skua_pack_head *merged,
                               uint32_t page, uint8_t *out) {
    const skua_pack_head *head = input->pack->head;
    uint64_t low = first_place(page, merged->page_count), high = first_place(page + 1, merged->page_count) - 1;
    skua_page_span span = {pick(low, head->page_count), pick(high, head->page_count) + 1};
    if (span.end != at->span.end)
        SKUA_TRY(input->read(cx, input, span, &at->bytes));
    at->span = span;
    for (uint32_t number = 0; number < head->members.count; number++) {
        if (input->places[number] < 0)
            continue;
        const skua_pack_member *member = &head->members.items[number];
        uint8_t *next = out + merged->members.items[input->places[number]].page_offset;
        for (uint64_t place = low; place <= high; next += SKUA_BLOOM_BLOCK_BYTES) {
            skua_bytes source = skua_pack_page_in(head, span, at->bytes, pick(place, head->page_count));
            memcpy(next, block_in(head, member, source.data, place), SKUA_BLOOM_BLOCK_BYTES);
            place = first_place(pick(place, member->block_count) + 1, member->block_count);
        }
    }
    return SKUA_OK;
}

skua_status skua_bloom_merge(skua_ctx *cx, skua_pack_inputs inputs, skua_pack_head *merged, skua_pack_output *output) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    window *windows = SKUA_NEW_ARRAY(&scratch, window, inputs.count);
    choose_layout(merged);
    size_t size = merged->page_bytes - SKUA_SEAL_BYTES;
    for (uint32_t page = 0; page < merged->page_count; page++) {
        uint8_t *out = skua_buffer_extend(&output->bytes, size);
        if (!out)
            return skua_buffer_check(cx, &output->bytes);
        memset(out, 0, size);
        for (uint32_t index = 0; index < inputs.count; index++)
            SKUA_TRY(copy_blocks(cx, inputs.items[index], &windows[index], merged, page, out));
        SKUA_TRY(skua_pack_end_page(cx, output));
    }
    return skua_pack_end(cx, output, merged);
}
