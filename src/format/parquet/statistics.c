#include "format/parquet/statistics.h"

#include <math.h>

static bool is_nan(const skua_value *value) {
    return (value->type.id == SKUA_REAL && isnan(value->as.f32)) ||
           (value->type.id == SKUA_DOUBLE && isnan(value->as.f64));
}

/* The old pair of bounds was made by signed comparison of what is stored. */
static bool signed_order_is_right(const skua_parquet_leaf *leaf) {
    return !leaf->is_unsigned && leaf->storage != SKUA_PARQUET_INT96 && leaf->storage != SKUA_PARQUET_BYTE_ARRAY &&
           leaf->storage != SKUA_PARQUET_FIXED;
}

bool skua_parquet_decode_bounds(skua_ctx *cx, const skua_parquet_conversion *conversion, skua_bytes min, skua_bytes max,
                                skua_parquet_statistics *out) {
    return skua_parquet_plain_value(cx, conversion, min, &out->min) &&
           skua_parquet_plain_value(cx, conversion, max, &out->max) && !is_nan(&out->min) && !is_nan(&out->max) &&
           skua_value_compare(&out->min, &out->max) <= 0;
}

static bool decode_bounds(skua_ctx *cx, const skua_parquet_chunk_info *chunk, const skua_parquet_conversion *conversion,
                          skua_parquet_statistics *out) {
    const skua_parquet_stored_statistics *stored = &chunk->statistics;
    bool is_ordered = chunk->leaf->has_known_order && stored->min.data && stored->max.data;
    if (!is_ordered && !(signed_order_is_right(chunk->leaf) && stored->signed_min.data && stored->signed_max.data))
        return false;
    out->is_exact = is_ordered && stored->min_is_exact && stored->max_is_exact;
    return skua_parquet_decode_bounds(cx, conversion, is_ordered ? stored->min : stored->signed_min,
                                      is_ordered ? stored->max : stored->signed_max, out);
}

/* The format's reference writer, from 1.10 on, leaves out the histogram of a flat column because it repeats the count.
 */
static bool is_reference_writer(skua_bytes writer) {
    static const char prefix[] = "parquet-mr version 1.";
    size_t length = sizeof prefix - 1;
    return writer.size > length + 1 && memcmp(writer.data, prefix, length) == 0 && writer.data[length + 1] >= '0' &&
           writer.data[length + 1] <= '9';
}

static int64_t believable_null_count(const skua_parquet_footer *footer, const skua_parquet_chunk_info *chunk) {
    const skua_parquet_stored_statistics *stored = &chunk->statistics;
    if (chunk->leaf->definition_level == 0)
        return 0;
    int64_t count = stored->null_count;
    bool has_bounds = stored->min.size > 0 || stored->max.size > 0 || stored->signed_max.size > 0;
    if (count < 0 || count > chunk->row_count || (count == chunk->row_count && has_bounds))
        return -1;
    if (stored->histogram_null_count >= 0)
        return count == stored->histogram_null_count ? count : -1;
    /* Zero is also what a writer that never counted leaves behind. */
    return count > 0 || is_reference_writer(footer->writer) ? count : -1;
}

skua_parquet_statistics skua_parquet_chunk_statistics(skua_ctx *cx, const skua_parquet_footer *footer,
                                                      const skua_parquet_chunk_info *chunk,
                                                      const skua_parquet_conversion *conversion) {
    skua_parquet_statistics result = {.null_count = believable_null_count(footer, chunk)};
    int64_t nan_count = chunk->statistics.nan_count;
    if (skua_type_is_float(conversion->type))
        result.nan_count = nan_count >= 0 && nan_count <= chunk->row_count ? nan_count : -1;
    if (!decode_bounds(cx, chunk, conversion, &result)) {
        result.min = result.max = skua_value_null(conversion->type);
        result.is_exact = false;
    }
    return result;
}
