/* index/bloom.h: blocked Bloom filters, and packs of them.
 * A hash picks one block of a filter by its top bits, so a filter's blocks lie in the order of the hashes. A pack cuts
 * the hashes into one number of equal ranges for all its filters, and each page has every filter's blocks for one
 * range. So filters of any sizes go together, and packs merge without their values. */
#pragma once

#include "index/pack.h"

enum { SKUA_BLOOM_BLOCK_BYTES = 64, SKUA_BLOOM_MOST_HASHES = 32, SKUA_BLOOM_MOST_BLOCKS = 1 << 24 };

typedef struct skua_bloom_shape {
    uint32_t rarity;
    uint32_t hash_count;
    double values_in_block;
} skua_bloom_shape;

/* For one false positive in `rarity` lookups. */
skua_bloom_shape skua_bloom_shape_for(uint32_t rarity);
/* The size of a filter for so many distinct values, or for these hashes, which may repeat. */
uint32_t skua_bloom_blocks_for(skua_bloom_shape shape, double distinct);
uint32_t skua_bloom_blocks_for_hashes(skua_bloom_shape shape, const uint64_t *hashes, size_t count);
/* Makes an empty buffer a filter of no values. */
SKUA_MUST skua_status skua_bloom_clear(skua_ctx *cx, uint32_t block_count, skua_buffer *filter);
void skua_bloom_add(skua_bloom_shape shape, const uint64_t *hashes, size_t count, skua_buffer *filter);
/* Makes a pack of the one filter that is the output's `bytes`. `member` has all but the filter's own figures. */
SKUA_MUST skua_status skua_bloom_end(skua_ctx *cx, skua_bloom_shape shape, skua_pack_member member,
                                     skua_pack_output *output);

/* Completes a head that has its members. False if no pack can have that many pages of them. */
bool skua_bloom_lay_out(skua_pack_head *head, uint32_t page_count);
/* `merged` has its members. */
SKUA_MUST skua_status skua_bloom_merge(skua_ctx *cx, skua_pack_inputs inputs, skua_pack_head *merged,
                                       skua_pack_output *output);

uint32_t skua_bloom_page_of(const skua_pack_head *head, uint64_t hash);
/* `page` is the hash's. */
bool skua_bloom_member_may_hold(const skua_pack_head *head, const skua_pack_member *member, const uint8_t *page,
                                uint64_t hash);
