/* sum and avg of integers and decimals. A sum is a 64-bit word and a count of the times that it wrapped, so the hot
 * loop is one addition and a branch that is all but never taken. No number of rows can overflow a state: only the
 * final sum is checked, and so an error does not depend on the order of the rows. */
#include "expr/aggregates/sum.h"
#include "expr/exact.h"
#include "kernel/reduce.h"

/* The sum is low + 2^64 * wraps. For arguments of 64 bits `wraps` is `top`; for wider ones it is `top` above the first
 * of `extra`. An average keeps its count in the last of `extra`. */
typedef struct {
    int64_t low;
    uint8_t seen;
    uint8_t top[7]; /* a signed number, lowest byte first */
    uint64_t extra[];
} exact_sum;

typedef struct {
    size_t offset;
    bool is_wide;
    bool is_average;
} layout;

static layout layout_of(const skua_aggregate_run *run) {
    return (layout){run->offset, skua_type_physical(run->aggregate->arg_types[0]) == SKUA_I128,
                    run->aggregate->result.id == SKUA_DOUBLE};
}

static skua_i128 wraps_of(const exact_sum *sum, bool is_wide) {
    int64_t top = (int64_t)skua_load_u64((const char *)sum + offsetof(exact_sum, seen)) >> 8;
    return is_wide ? top * ((skua_i128)1 << 64) + sum->extra[0] : top;
}

static __attribute__((noinline)) void add_wraps(exact_sum *sum, bool is_wide, skua_i128 more) {
    skua_i128 wraps = wraps_of(sum, is_wide) + more;
    if (is_wide)
        sum->extra[0] = (uint64_t)wraps;
    int64_t top = (int64_t)(is_wide ? wraps >> 64 : wraps);
    memcpy(sum->top, &top, sizeof sum->top);
}

SKUA_INLINE void add_narrow(exact_sum *sum, bool is_wide, int64_t value) {
    if (SKUA_UNLIKELY(__builtin_add_overflow(sum->low, value, &sum->low)))
        add_wraps(sum, is_wide, value < 0 ? -1 : 1);
}

SKUA_INLINE void add_wide(exact_sum *sum, bool is_wide, skua_i128 value) {
    add_narrow(sum, is_wide, (int64_t)value);
    if (value != (int64_t)value)
        add_wraps(sum, is_wide, (value >> 64) + ((int64_t)value < 0));
}

SKUA_INLINE void note_rows(exact_sum *sum, layout shape, uint64_t count) {
    if (shape.is_average)
        sum->extra[shape.is_wide] += count;
    else
        sum->seen = true;
}

SKUA_INLINE void add_to_groups(skua_physical physical, bool indexed, layout shape, const void *values,
                               skua_grouped_input input) {
    for (size_t i = 0; i < input.places.count; i++) {
        exact_sum *sum = SKUA_STATE(exact_sum, &shape, input.rows[i]);
        size_t place = indexed ? input.places.rows[i] : i;
        if (physical == SKUA_I128)
            add_wide(sum, true, ((const skua_i128 *)values)[place]);
        else
            add_narrow(sum, shape.is_wide,
                       physical == SKUA_I64 ? ((const int64_t *)values)[place] : ((const int32_t *)values)[place]);
        note_rows(sum, shape, 1);
    }
}

SKUA_INLINE void add_vector_to_groups(skua_physical physical, layout shape, const void *values,
                                      skua_grouped_input input) {
    if (input.places.rows)
        add_to_groups(physical, true, shape, values, input);
    else
        add_to_groups(physical, false, shape, values, input);
}

SKUA_INLINE skua_status update(const skua_aggregate_run *run, bool is_average, const skua_vector *vector,
                               uint8_t *const *rows, uint32_t count) {
    layout shape = layout_of(run);
    shape.is_average = is_average;
    skua_grouped_input input = skua_grouped_input_of(run->scratch, vector, rows, count);
    if (vector->physical == SKUA_I64)
        add_vector_to_groups(SKUA_I64, shape, vector->values, input);
    else if (vector->physical == SKUA_I32)
        add_vector_to_groups(SKUA_I32, shape, vector->values, input);
    else
        add_vector_to_groups(SKUA_I128, shape, vector->values, input);
    return SKUA_OK;
}

static skua_status update_sum(skua_ctx *cx, const skua_aggregate_run *run, const skua_vector *args,
                              uint8_t *const *rows, uint32_t count) {
    return update(run, false, args, rows, count);
}

static skua_status update_average(skua_ctx *cx, const skua_aggregate_run *run, const skua_vector *args,
                                  uint8_t *const *rows, uint32_t count) {
    return update(run, true, args, rows, count);
}

static skua_status update_one(skua_ctx *cx, const skua_aggregate_run *run, const skua_vector *args,
                              skua_selection selection, uint8_t *row) {
    layout shape = layout_of(run);
    exact_sum *sum = SKUA_STATE(exact_sum, run, row);
    skua_selection places = skua_value_places(run->scratch, args, selection);
    if (places.count == 0)
        return SKUA_OK;
    if (args->physical == SKUA_I32)
        add_narrow(sum, shape.is_wide, SKUA_KERNELS(cx, reduce)->sum_i32(args->values, places));
    else if (args->physical == SKUA_I64)
        add_wide(sum, shape.is_wide, SKUA_KERNELS(cx, reduce)->sum_i64(args->values, places));
    else
        for (uint32_t i = 0; i < places.count; i++)
            add_wide(sum, true, ((const skua_i128 *)args->values)[skua_selection_row(places, i)]);
    note_rows(sum, shape, places.count);
    return SKUA_OK;
}

static skua_status merge(skua_ctx *cx, const skua_aggregate_run *run, uint8_t *const *sources, uint8_t *const *rows,
                         uint32_t count) {
    layout shape = layout_of(run);
    for (size_t i = 0; i < count; i++) {
        const exact_sum *source = SKUA_STATE(exact_sum, &shape, sources[i]);
        exact_sum *sum = SKUA_STATE(exact_sum, &shape, rows[i]);
        add_narrow(sum, shape.is_wide, source->low);
        skua_i128 wraps = wraps_of(source, shape.is_wide);
        if (SKUA_UNLIKELY(wraps != 0))
            add_wraps(sum, shape.is_wide, wraps);
        if (shape.is_average)
            sum->extra[shape.is_wide] += source->extra[shape.is_wide];
        else
            sum->seen |= source->seen;
    }
    return SKUA_OK;
}

static skua_status finish_wide(skua_ctx *cx, const skua_aggregate_run *run, uint8_t *const *rows, uint32_t count,
                               skua_vector *out) {
    layout shape = layout_of(run);
    skua_type type = run->aggregate->result;
    skua_exact_range range = skua_exact_range_of(type);
    skua_physical physical = skua_type_physical(type);
    char *results = skua_finish_start(run, physical, count, out);
    for (uint32_t i = 0; i < count; i++) {
        const exact_sum *sum = SKUA_STATE(exact_sum, run, rows[i]);
        skua_i128 total;
        if (!skua_exact_multiply(wraps_of(sum, shape.is_wide), (skua_i128)1 << 64, &total) ||
            __builtin_add_overflow(total, sum->low, &total) || !skua_exact_within(range, total))
            return skua_fail_out_of_range(cx, type);
        skua_exact_store(physical, results + i * skua_physical_width(physical), total);
        if (!sum->seen)
            skua_finish_null(run, count, i, out);
    }
    return SKUA_OK;
}

static skua_status finish_sum(skua_ctx *cx, const skua_aggregate_run *run, uint8_t *const *rows, uint32_t count,
                              skua_vector *out) {
    if (!skua_may_be_narrow(cx, run->aggregate->result))
        return finish_wide(cx, run, rows, count, out);
    layout shape = layout_of(run);
    int64_t *results = skua_finish_start(run, SKUA_I64, count, out);
    for (uint32_t i = 0; i < count; i++) {
        const exact_sum *sum = SKUA_STATE(exact_sum, &shape, rows[i]);
        if (wraps_of(sum, shape.is_wide) != 0)
            return finish_wide(cx, run, rows, count, out);
        results[i] = sum->low;
        if (!sum->seen)
            skua_finish_null(run, count, i, out);
    }
    return SKUA_OK;
}

static skua_status finish_average(skua_ctx *cx, const skua_aggregate_run *run, uint8_t *const *rows, uint32_t count,
                                  skua_vector *out) {
    layout shape = layout_of(run);
    double unit = (double)skua_power_of_ten(run->aggregate->arg_types[0].scale);
    double *results = skua_finish_start(run, SKUA_F64, count, out);
    for (uint32_t i = 0; i < count; i++) {
        const exact_sum *sum = SKUA_STATE(exact_sum, &shape, rows[i]);
        skua_i128 wraps = wraps_of(sum, shape.is_wide);
        uint64_t row_count = sum->extra[shape.is_wide];
        if (row_count == 0)
            skua_finish_null(run, count, i, out);
        else
            results[i] = ((wraps == 0 ? 0 : (double)wraps * 0x1p64) + (double)sum->low) / ((double)row_count * unit);
    }
    return SKUA_OK;
}

const skua_aggregate_ops *skua_exact_sum_ops(skua_type type, bool is_average) {
    static const skua_aggregate_ops ops[2][2] = {
        {{sizeof(exact_sum), update_sum, update_one, merge, finish_sum},
         {sizeof(exact_sum) + 8, update_sum, update_one, merge, finish_sum}},
        {{sizeof(exact_sum) + 8, update_average, update_one, merge, finish_average},
         {sizeof(exact_sum) + 16, update_average, update_one, merge, finish_average}},
    };
    return &ops[is_average][skua_type_physical(type) == SKUA_I128];
}
