#include "kernel/compare.h"

SKUA_INLINE void compare_rows(skua_physical physical, bool is_less, const void *a, size_t a_step, const void *b,
                              size_t b_step, uint8_t invert, size_t count, uint8_t *restrict out) {
    for (size_t row = 0; row < count; row++)
        out[row] = (uint8_t)(invert ^ (is_less ? skua_less(physical, a, row * a_step, b, row * b_step)
                                               : skua_equal(physical, a, row * a_step, b, row * b_step)));
}

SKUA_INLINE void compare(skua_physical physical, bool is_less, const void *a, const void *b, skua_operand_forms forms,
                         uint8_t invert, size_t count, uint8_t *restrict out) {
    switch (forms) {
    case SKUA_BOTH_FLAT: compare_rows(physical, is_less, a, 1, b, 1, invert, count, out); break;
    case SKUA_LEFT_CONSTANT: compare_rows(physical, is_less, a, 0, b, 1, invert, count, out); break;
    case SKUA_RIGHT_CONSTANT: compare_rows(physical, is_less, a, 1, b, 0, invert, count, out); break;
    }
}

#define INSTANCE(name, physical, is_less) \
    static void name(const void *a, const void *b, skua_operand_forms forms, uint8_t invert, uint32_t count, \
                     uint8_t *out) { \
        compare(physical, is_less, a, b, forms, invert, count, out); \
    }
#define INSTANCES(physical) INSTANCE(equal_##physical, physical, false) INSTANCE(less_##physical, physical, true)
#define EQUAL_ENTRY(physical) [physical] = equal_##physical,
#define LESS_ENTRY(physical) [physical] = less_##physical,

SKUA_PHYSICALS(INSTANCES)

SKUA_DEFINE_KERNELS(compare) = {
    .equal = {SKUA_PHYSICALS(EQUAL_ENTRY)},
    .less = {SKUA_PHYSICALS(LESS_ENTRY)},
};
