#include "kernel/reduce.h"

/* Inlines `body` twice, so that the dense copy has no indirection. */
#define EITHER_SHAPE(body, values, chosen, ...) \
    ((chosen).rows ? body(values, (chosen).rows, true, (chosen).count, ##__VA_ARGS__) \
                   : body(values, NULL, false, (chosen).count, ##__VA_ARGS__))

SKUA_INLINE int64_t add_i32(const int32_t *values, const uint32_t *rows, bool indexed, size_t count) {
    int64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[indexed ? rows[i] : i];
    return sum;
}

/* SIMD has no carries. The sum of the upper halves tells how often the plain sum wrapped. */
SKUA_INLINE skua_i128 add_i64(const int64_t *values, const uint32_t *rows, bool indexed, size_t count) {
    const uint64_t bias = UINT64_C(1) << 63;
    uint64_t wrapped = 0, upper_halves = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t biased = (uint64_t)values[indexed ? rows[i] : i] ^ bias;
        wrapped += biased;
        upper_halves += biased >> 32;
    }
    uint64_t lower_halves = wrapped - (upper_halves << 32);
    return ((skua_i128)upper_halves << 32) + lower_halves - (skua_i128)count * bias;
}

SKUA_INLINE double add_f64(const double *values, const uint32_t *rows, bool indexed, size_t count, bool squared,
                           double center) {
    enum { LANES = 16 };
    double lanes[LANES] = {0}, sum = 0;
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        for (size_t lane = 0; lane < LANES; lane++) {
            double value = values[indexed ? rows[i + lane] : i + lane];
            lanes[lane] += squared ? (value - center) * (value - center) : value;
        }
    }
    for (; i < count; i++) {
        double value = values[indexed ? rows[i] : i];
        sum += squared ? (value - center) * (value - center) : value;
    }
    for (size_t lane = 0; lane < LANES; lane++)
        sum += lanes[lane];
    return sum;
}

/* `flip` is 0 for the least, or all ones for the greatest: the complement reverses the order. */
#define DEFINE_LEAST(name, type, highest) \
    SKUA_INLINE type name(const type *values, const uint32_t *rows, bool indexed, size_t count, type flip) { \
        type least = highest; \
        for (size_t i = 0; i < count; i++) { \
            type value = values[indexed ? rows[i] : i] ^ flip; \
            least = SKUA_MIN(least, value); \
        } \
        return least ^ flip; \
    }

DEFINE_LEAST(least_i32, int32_t, INT32_MAX)
DEFINE_LEAST(least_i64, int64_t, INT64_MAX)

static int64_t sum_i32(const int32_t *values, skua_selection chosen) {
    return EITHER_SHAPE(add_i32, values, chosen);
}

static skua_i128 sum_i64(const int64_t *values, skua_selection chosen) {
    return EITHER_SHAPE(add_i64, values, chosen);
}

static double sum_f64(const double *values, skua_selection chosen) {
    return EITHER_SHAPE(add_f64, values, chosen, false, 0);
}

static double sum_squared_distances(const double *values, skua_selection chosen, double center) {
    return EITHER_SHAPE(add_f64, values, chosen, true, center);
}

static int32_t extreme_i32(const int32_t *values, skua_selection chosen, bool greatest) {
    return EITHER_SHAPE(least_i32, values, chosen, -(int32_t)greatest);
}

static int64_t extreme_i64(const int64_t *values, skua_selection chosen, bool greatest) {
    return EITHER_SHAPE(least_i64, values, chosen, -(int64_t)greatest);
}

SKUA_DEFINE_KERNELS(reduce) = {sum_i32, sum_i64, sum_f64, sum_squared_distances, extreme_i32, extreme_i64};
