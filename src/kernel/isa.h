/* kernel/isa.h: every .c file of this folder is built once for each instruction set, and exports one table.
 *     header:  typedef struct { ... } skua_sum_kernels;  SKUA_DECLARE_KERNELS(sum);
 *     source:  SKUA_DEFINE_KERNELS(sum) = { ... };
 *     caller:  SKUA_KERNELS(cx, sum)->add(...)
 * Intrinsics stand under `#ifdef __AVX2__` beside a plain twin, and a unit test compares the two builds. */
#pragma once

#include "base/query.h"

#define SKUA_KERNEL_TABLE_(family, isa) skua_##family##_kernels_##isa
#define SKUA_KERNEL_TABLE(family, isa) SKUA_KERNEL_TABLE_(family, isa)
#define SKUA_DEFINE_KERNELS(family) const skua_##family##_kernels SKUA_KERNEL_TABLE(family, SKUA_ISA)
#define SKUA_DECLARE_KERNELS(family) \
    extern const skua_##family##_kernels skua_##family##_kernels_baseline, skua_##family##_kernels_avx2

#ifdef __x86_64__
#define SKUA_KERNELS(cx, family) \
    ((cx)->query->use_avx2 ? &skua_##family##_kernels_avx2 : &skua_##family##_kernels_baseline)
#else
#define SKUA_KERNELS(cx, family) (&skua_##family##_kernels_baseline)
#endif
