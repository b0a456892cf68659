/* kernel/like.h: matches whole batches against a LIKE pattern that holds only literal text and %. */
#pragma once

#include "kernel/isa.h"
#include "vector/value.h"

/* PREFIX%MIDDLE%MIDDLE%SUFFIX. The prefix and the suffix may be empty; a middle is not. */
typedef struct skua_like_chain {
    skua_string prefix;
    skua_string suffix;
    SKUA_LIST(skua_bytes) middles;
} skua_like_chain;

typedef struct skua_like_kernels {
    /* The AVX2 build reads up to 31 bytes past a string that is not inline; the baseline reads none. */
    void (*match)(const skua_like_chain *chain, const skua_string *strings, size_t count, uint8_t *out);
} skua_like_kernels;

SKUA_DECLARE_KERNELS(like);
