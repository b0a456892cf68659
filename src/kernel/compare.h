/* kernel/compare.h: comparisons of whole vectors, giving one byte a row. NULLs are the caller's business. */
#pragma once

#include "kernel/isa.h"
#include "vector/value.h"

typedef enum { SKUA_BOTH_FLAT, SKUA_LEFT_CONSTANT, SKUA_RIGHT_CONSTANT } skua_operand_forms;

/* Writes the result, 0 or 1, XOR `invert`. */
typedef void skua_compare_fn(const void *a, const void *b, skua_operand_forms forms, uint8_t invert, uint32_t count,
                             uint8_t *out);

typedef struct skua_compare_kernels {
    skua_compare_fn *equal[SKUA_PHYSICAL_COUNT];
    skua_compare_fn *less[SKUA_PHYSICAL_COUNT];
} skua_compare_kernels;

SKUA_DECLARE_KERNELS(compare);
