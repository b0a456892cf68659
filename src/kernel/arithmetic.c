#include "kernel/arithmetic.h"

#include <float.h>
#include <math.h>

#ifdef __AVX2__
#include <immintrin.h>
#endif

/* Each step gives a word whose top bit is set if its result is in doubt, so that a loop only has to OR them. */
SKUA_INLINE int32_t step_i32(skua_arithmetic_op op, int32_t a, int32_t b, int32_t *out) {
    switch (op) {
    case SKUA_ADD: *out = (int32_t)((uint32_t)a + (uint32_t)b); return (a ^ *out) & (b ^ *out);
    case SKUA_SUBTRACT: *out = (int32_t)((uint32_t)a - (uint32_t)b); return (a ^ b) & (a ^ *out);
    case SKUA_MULTIPLY:
        *out = (int32_t)((uint32_t)a * (uint32_t)b);
        return -((int32_t)(((int64_t)a * b) >> 32) != *out >> 31);
    default: {
        /* Doubles divide 32-bit integers exactly, and unlike integers they do it in SIMD. */
        int32_t is_risky = (b == 0) | (b == -1);
        int32_t quotient = (int32_t)((double)a / (double)(b + 2 * is_risky));
        *out = op == SKUA_DIVIDE ? quotient : a - quotient * (b + 2 * is_risky);
        return -is_risky;
    }
    }
}

SKUA_INLINE int64_t step_i64(skua_arithmetic_op op, int64_t a, int64_t b, int64_t *out) {
    switch (op) {
    case SKUA_ADD: *out = (int64_t)((uint64_t)a + (uint64_t)b); return (a ^ *out) & (b ^ *out);
    case SKUA_SUBTRACT: *out = (int64_t)((uint64_t)a - (uint64_t)b); return (a ^ b) & (a ^ *out);
    case SKUA_MULTIPLY: return -(int64_t)__builtin_mul_overflow(a, b, out);
    default: {
        int64_t is_risky = (b == 0) | (b == -1);
        *out = op == SKUA_DIVIDE ? a / (b + 2 * is_risky) : a % (b + 2 * is_risky);
        return -is_risky;
    }
    }
}

#define FLOAT_RESULT(op, a, b, modulo) \
    ((op) == SKUA_ADD        ? (a) + (b) \
     : (op) == SKUA_SUBTRACT ? (a) - (b) \
     : (op) == SKUA_MULTIPLY ? (a) * (b) \
     : (op) == SKUA_DIVIDE   ? (a) / (b) \
                             : modulo(a, b))

/* Adding one to an exponent of all ones, which infinities and NaNs have, carries into the top bit. */
SKUA_INLINE int32_t step_f32(skua_arithmetic_op op, float a, float b, float *out) {
    float result = *out = FLOAT_RESULT(op, a, b, fmodf);
    return (int32_t)((skua_load_u32(&result) & INT32_MAX) + (UINT32_C(1) << (FLT_MANT_DIG - 1)));
}

SKUA_INLINE int64_t step_f64(skua_arithmetic_op op, double a, double b, double *out) {
    double result = *out = FLOAT_RESULT(op, a, b, fmod);
    return (int64_t)((skua_load_u64(&result) & INT64_MAX) + (UINT64_C(1) << (DBL_MANT_DIG - 1)));
}

/* A stride is 1 for a flat operand and 0 for a constant. */
#define DEFINE_LOOP(name, value_type, doubt_type) \
    SKUA_INLINE bool loop_##name(skua_arithmetic_op op, const value_type *restrict a, size_t a_stride, \
                                 const value_type *restrict b, size_t b_stride, size_t count, \
                                 value_type out[restrict]) { \
        doubt_type doubt = 0; \
        for (size_t row = 0; row < count; row++) { \
            value_type result; \
            doubt |= step_##name(op, a[row * a_stride], b[row * b_stride], &result); \
            out[row] = result; \
        } \
        return doubt >= 0; \
    }

DEFINE_LOOP(i32, int32_t, int32_t)
DEFINE_LOOP(i64, int64_t, int64_t)
DEFINE_LOOP(f32, float, int32_t)
DEFINE_LOOP(f64, double, int64_t)

#ifdef __AVX2__
SKUA_INLINE __m256i load_four(const int64_t *values, size_t stride, size_t row) {
    return stride ? _mm256_loadu_si256((const void *)(values + row)) : _mm256_set1_epi64x(*values);
}

/* AVX2 multiplies only 32 bits by 32, which is enough for most amounts. Gives the number of rows done. */
SKUA_INLINE size_t multiply_small(const int64_t *restrict a, size_t a_stride, const int64_t *restrict b,
                                  size_t b_stride, size_t count, int64_t *restrict out) {
    enum { BLOCK_ROWS = 64 };
    const __m256i bias = _mm256_set1_epi64x(INT64_C(1) << 31), upper_half = _mm256_set1_epi64x(-(INT64_C(1) << 32));
    size_t done = 0;
    for (; done + BLOCK_ROWS <= count; done += BLOCK_ROWS) {
        __m256i bits = _mm256_setzero_si256();
        for (size_t row = done; row < done + BLOCK_ROWS; row += 4) {
            __m256i x = load_four(a, a_stride, row), y = load_four(b, b_stride, row);
            bits = _mm256_or_si256(bits, _mm256_or_si256(_mm256_add_epi64(x, bias), _mm256_add_epi64(y, bias)));
            _mm256_storeu_si256((void *)(out + row), _mm256_mul_epi32(x, y));
        }
        if (!_mm256_testz_si256(bits, upper_half))
            break;
    }
    return done;
}
#endif

/* A product in floating point tells more cheaply than one of 64 bits that none comes near overflowing. */
SKUA_INLINE bool multiply_modest(const int32_t *restrict a, size_t a_stride, const int32_t *restrict b, size_t b_stride,
                                 size_t count, int32_t *restrict out) {
    int32_t is_near = 0;
    for (size_t row = 0; row < count; row++) {
        int32_t x = a[row * a_stride], y = b[row * b_stride];
        out[row] = (int32_t)((uint32_t)x * (uint32_t)y);
        is_near |= -(fabsf((float)x * (float)y) > 0x1.FFp30F);
    }
    return !is_near;
}

SKUA_INLINE bool loop(skua_physical physical, skua_arithmetic_op op, const void *a, size_t a_stride, const void *b,
                      size_t b_stride, size_t count, void *out) {
#ifdef __AVX2__
    if (physical == SKUA_I64 && op == SKUA_MULTIPLY) {
        size_t done = multiply_small(a, a_stride, b, b_stride, count, out);
        return loop_i64(op, (const int64_t *)a + done * a_stride, a_stride, (const int64_t *)b + done * b_stride,
                        b_stride, count - done, (int64_t *)out + done);
    }
#endif
    if (physical == SKUA_I32 && op == SKUA_MULTIPLY && multiply_modest(a, a_stride, b, b_stride, count, out))
        return true;
    switch (physical) {
    case SKUA_I32: return loop_i32(op, a, a_stride, b, b_stride, count, out);
    case SKUA_I64: return loop_i64(op, a, a_stride, b, b_stride, count, out);
    case SKUA_F32: return loop_f32(op, a, a_stride, b, b_stride, count, out);
    default: return loop_f64(op, a, a_stride, b, b_stride, count, out);
    }
}

SKUA_INLINE bool binary(skua_physical physical, skua_arithmetic_op op, const skua_vector *a, const skua_vector *b,
                        size_t count, void *out) {
    if (a->form == SKUA_FLAT && b->form == SKUA_FLAT)
        return loop(physical, op, a->values, 1, b->values, 1, count, out);
    if (a->form == SKUA_FLAT)
        return loop(physical, op, a->values, 1, b->values, 0, count, out);
    if (b->form == SKUA_FLAT)
        return loop(physical, op, a->values, 0, b->values, 1, count, out);
    return loop(physical, op, a->values, 0, b->values, 0, count, out);
}

#define EACH_OP(X, P) X(P, SKUA_ADD) X(P, SKUA_SUBTRACT) X(P, SKUA_MULTIPLY) X(P, SKUA_DIVIDE) X(P, SKUA_MODULO)
#define EACH_KERNEL(X) EACH_OP(X, SKUA_I32) EACH_OP(X, SKUA_I64) EACH_OP(X, SKUA_F32) EACH_OP(X, SKUA_F64)
#define INSTANCE(P, OP) \
    static bool binary_##P##_##OP(const skua_vector *a, const skua_vector *b, size_t count, void *out) { \
        return binary(P, OP, a, b, count, out); \
    }
#define ENTRY(P, OP) [P][OP] = binary_##P##_##OP,

EACH_KERNEL(INSTANCE)

static void i32_to_i64(const int32_t *restrict values, size_t count, int64_t *restrict out) {
    for (size_t row = 0; row < count; row++)
        out[row] = values[row];
}

static void i32_to_f64(const int32_t *restrict values, size_t count, double *restrict out) {
    for (size_t row = 0; row < count; row++)
        out[row] = values[row];
}

static void f32_to_f64(const float *restrict values, size_t count, double *restrict out) {
    for (size_t row = 0; row < count; row++)
        out[row] = values[row];
}

static bool i64_to_i32(const int64_t *restrict values, size_t count, int32_t *restrict out) {
    uint64_t bits = 0;
    for (size_t row = 0; row < count; row++) {
        out[row] = (int32_t)values[row];
        bits |= (uint64_t)values[row] + (UINT64_C(1) << 31);
    }
    return bits >> 32 == 0;
}

/* AVX2 has no such conversion. But a number below 2^52 put in the mantissa of 2^52 is the sum of the two. */
static bool i64_to_f64(const int64_t *restrict values, size_t count, double divisor, double *restrict out) {
    const double base = 0x1p52;
    uint64_t bits = 0;
    for (size_t row = 0; row < count; row++) {
        uint64_t biased = (uint64_t)values[row] + (UINT64_C(1) << 51);
        uint64_t pattern = biased | skua_load_u64(&base);
        double sum;
        memcpy(&sum, &pattern, sizeof sum);
        out[row] = (sum - (base + 0x1p51)) / divisor;
        bits |= biased;
    }
    return bits >> 52 == 0;
}

static bool i32_within(const int32_t *values, size_t count, int32_t min, int32_t max) {
    int32_t outside = 0;
    for (size_t row = 0; row < count; row++)
        outside |= (values[row] < min) | (values[row] > max);
    return !outside;
}

static bool i64_within(const int64_t *values, size_t count, int64_t min, int64_t max) {
    int64_t outside = 0;
    for (size_t row = 0; row < count; row++)
        outside |= (int64_t)(values[row] < min) | (int64_t)(values[row] > max);
    return !outside;
}

SKUA_DEFINE_KERNELS(arithmetic) = {
    .binary = {EACH_KERNEL(ENTRY)},
    .i32_to_i64 = i32_to_i64,
    .i32_to_f64 = i32_to_f64,
    .f32_to_f64 = f32_to_f64,
    .i64_to_i32 = i64_to_i32,
    .i64_to_f64 = i64_to_f64,
    .i32_within = i32_within,
    .i64_within = i64_within,
};
