#include "table/clustering/curve.h"

/* Makes the coordinates those whose Z-order is the point's place on Hilbert's curve, by John Skilling's method
 * ("Programming the Hilbert curve", 2004): each level's turn is undone, and the result read as a Gray code. */
static void straighten(uint32_t *point, uint32_t dimensions, uint32_t side_bits) {
    for (uint32_t level = side_bits - 1; level > 0; level--) {
        uint32_t finer = (1U << level) - 1;
        for (uint32_t axis = 0; axis < dimensions; axis++) {
            bool is_mirrored = point[axis] >> level & 1;
            uint32_t swapped = is_mirrored ? 0 : (point[0] ^ point[axis]) & finer;
            point[0] ^= is_mirrored ? finer : swapped;
            point[axis] ^= swapped;
        }
    }
    for (uint32_t axis = 1; axis < dimensions; axis++)
        point[axis] ^= point[axis - 1];
    uint32_t carried = 0;
    for (uint32_t above = point[dimensions - 1] >> 1; above > 0; above >>= 1)
        carried ^= above;
    for (uint32_t axis = 0; axis < dimensions; axis++)
        point[axis] ^= carried;
}

static uint16_t interleave(const uint32_t *point, uint32_t dimensions, uint32_t side_bits) {
    uint32_t bits = 0;
    for (uint32_t level = side_bits; level-- > 0;)
        for (uint32_t axis = 0; axis < dimensions; axis++)
            bits = bits << 1 | (point[axis] >> level & 1);
    return (uint16_t)bits;
}

skua_curve skua_curve_new(skua_arena *arena, skua_cluster_strategy strategy, uint32_t dimensions) {
    _Static_assert((int)SKUA_MOST_CLUSTERING_KEYS <= (int)SKUA_CURVE_BITS, "each key needs a bit");
    uint32_t side_bits = SKUA_CURVE_BITS / dimensions, count = 1U << (side_bits * dimensions);
    uint16_t *distances = SKUA_TAKE_ARRAY(arena, uint16_t, count);
    uint32_t point[SKUA_MOST_CLUSTERING_KEYS] = {0};
    for (uint32_t packed = 0; packed < count; packed++) {
        for (uint32_t axis = 0; axis < dimensions; axis++)
            point[axis] = packed >> (side_bits * (dimensions - 1 - axis)) & ((1U << side_bits) - 1);
        if (strategy == SKUA_CLUSTER_HILBERT)
            straighten(point, dimensions, side_bits);
        distances[packed] = interleave(point, dimensions, side_bits);
    }
    return (skua_curve){side_bits, distances};
}
