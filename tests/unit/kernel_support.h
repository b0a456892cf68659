/* kernel_support.h: runs a check on each build of a kernel family, at row counts around every SIMD width. */
#pragma once

#include "support.h"

#include "kernel/isa.h"
#include "vector/vector.h"

/* Declares `kernels` as the baseline build and then, if this processor has it, as the AVX2 build. */
#define EACH_BUILD(test, family, kernels) \
    for (const skua_##family##_kernels *kernels = &skua_##family##_kernels_baseline, \
                                       *best_ = SKUA_KERNELS(&(test)->cx, family); \
         kernels; kernels = kernels == best_ ? NULL : best_)

static const uint32_t test_row_counts[] = {1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 129, 777, 2048};

#define EACH_ROW_COUNT(count) \
    for (uint32_t at_ = 0, count; at_ < SKUA_COUNT_OF(test_row_counts) && (count = test_row_counts[at_]); at_++)

SKUA_INLINE uint32_t test_below(test_query *test, uint64_t limit) {
    return (uint32_t)(test_random(test) % limit);
}

/* A signed number of at most `bits` bits, of any magnitude, and often one at an end of that range. */
SKUA_INLINE int64_t test_integer(test_query *test, unsigned bits) {
    int64_t max = INT64_MAX >> (64 - bits);
    switch (test_below(test, 16)) {
    case 0: return max - test_below(test, 2);
    case 1: return -max - test_below(test, 2);
    case 2: return (int64_t)test_below(test, 3) - 1;
    default: return (int64_t)test_random(test) >> (64 - bits + test_below(test, bits));
    }
}

SKUA_INLINE void test_store_integer(bool wide, void *values, size_t row, int64_t number) {
    if (wide)
        ((int64_t *)values)[row] = number;
    else
        ((int32_t *)values)[row] = (int32_t)number;
}

SKUA_INLINE int64_t test_integer_at(bool wide, const void *values, size_t row) {
    return wide ? ((const int64_t *)values)[row] : ((const int32_t *)values)[row];
}

/* Numbers of at most `bits` bits, held in 64 bits if `wide` and otherwise in 32. */
SKUA_INLINE void *test_integers(test_query *test, bool wide, unsigned bits, uint32_t count) {
    void *values = skua_arena_take(&test->arena, (size_t)count * (wide ? 8 : 4));
    for (uint32_t row = 0; row < count; row++)
        test_store_integer(wide, values, row, test_integer(test, bits));
    return values;
}
