/* kernel/snappy.h: decodes a Snappy block, which is not trusted. */
#pragma once

#include "kernel/isa.h"

typedef struct skua_snappy_kernels {
    /* False unless it gives exactly `size` bytes. SKUA_PADDING readable bytes follow the input. */
    bool (*decode)(skua_bytes input, uint8_t *output, size_t size);
} skua_snappy_kernels;

SKUA_DECLARE_KERNELS(snappy);
