/* kernel/huffman.h: decodes the Huffman streams of zstd's literals (RFC 8878), which are not trusted. */
#pragma once

#include "kernel/isa.h"

enum { SKUA_HUFFMAN_BITS = 11, SKUA_HUFFMAN_STREAMS = 4 };

/* For each value of the next SKUA_HUFFMAN_BITS bits. */
typedef struct skua_huffman_table {
    uint8_t lengths[1 << SKUA_HUFFMAN_BITS];
    uint8_t symbols[1 << SKUA_HUFFMAN_BITS];
    uint32_t pair_percent; /* how often they hold two whole codes */
    /* Up to three codes at once. */
    uint8_t group_lengths[1 << SKUA_HUFFMAN_BITS];
    uint8_t group_sizes[1 << SKUA_HUFFMAN_BITS];
    uint32_t group_symbols[1 << SKUA_HUFFMAN_BITS];
    bool has_groups;
} skua_huffman_table;

typedef struct skua_huffman_kernels {
    /* Fills in the groups. */
    void (*group)(skua_huffman_table *table);
    /* One stream or four, which share `size` bytes of output. 8 readable bytes precede the first. False if they are
     * damaged. */
    bool (*decode)(const skua_huffman_table *table, const skua_bytes *streams, size_t stream_count, uint8_t *out,
                   size_t size);
} skua_huffman_kernels;

SKUA_DECLARE_KERNELS(huffman);
