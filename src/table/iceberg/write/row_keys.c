#include "table/iceberg/write/row_keys.h"

#include "base/text.h"
#include "table/schema.h"
#include "vector/calendar.h"
#include "vector/pack.h"

enum { EPOCH_YEAR = 1970 };

const skua_json *skua_default_sort_order(const skua_json *root) {
    const skua_json *orders = skua_json_get(root, "sort-orders");
    int32_t wanted = 0;
    skua_json_int32(skua_json_get(root, "default-sort-order-id"), &wanted);
    SKUA_JSON_EACH(order, orders) {
        int32_t id;
        if (skua_json_int32(skua_json_get(order, "order-id"), &id) && id == wanted)
            return order;
    }
    return NULL;
}

skua_row_key skua_row_key_for(skua_arena *arena, const skua_iceberg_schema *schema, uint32_t column,
                              skua_transform transform) {
    skua_type type = transform.result;
    if (skua_type_is_float(type))
        type = skua_type_of(type.id == SKUA_REAL ? SKUA_INT : SKUA_BIGINT);
    return (skua_row_key){transform, skua_schema_path(arena, &schema->top_level, column), type};
}

bool skua_row_key_is_column(const skua_row_key *key) {
    return key->path.count == 1 && key->transform.kind == SKUA_TRANSFORM_IDENTITY &&
           !skua_type_is_float(key->transform.source);
}

/* ---- Transforms of flat values ---- */

/* Each is its own inverse. */
SKUA_INLINE int32_t flip_float_bits(uint32_t bits) {
    return (int32_t)(bits >> 31 ? bits ^ INT32_MAX : bits);
}

SKUA_INLINE int64_t flip_double_bits(uint64_t bits) {
    return (int64_t)(bits >> 63 ? bits ^ INT64_MAX : bits);
}

static void order_floats(skua_physical physical, const void *values, uint32_t count, void *out) {
    for (uint32_t row = 0; physical == SKUA_F32 && row < count; row++) {
        float number = SKUA_AT(float, values, row);
        number = number == number ? number : __builtin_nanf("");
        ((int32_t *)out)[row] = flip_float_bits(skua_load_u32(&number));
    }
    for (uint32_t row = 0; physical == SKUA_F64 && row < count; row++) {
        double number = SKUA_AT(double, values, row);
        number = number == number ? number : __builtin_nan("");
        ((int64_t *)out)[row] = flip_double_bits(skua_load_u64(&number));
    }
}

/* With a constant `step`, the division is a multiplication. */
SKUA_INLINE void divide_times(int64_t step, const int64_t *times, uint32_t count, int32_t *out) {
    for (uint32_t row = 0; row < count; row++) {
        int64_t steps = skua_floor_divide(times[row], step);
        out[row] = (int32_t)SKUA_MAX(SKUA_MIN(steps, INT32_MAX), INT32_MIN);
    }
}

static void count_periods(const skua_transform *transform, const void *values, uint32_t count, int32_t *out) {
    bool has_nanos = skua_type_has_nanos(transform->source);
    if (transform->source.id == SKUA_DATE)
        memcpy(out, values, count * sizeof *out);
    else if (transform->kind == SKUA_TRANSFORM_HOUR && has_nanos)
        divide_times(SKUA_MICROS_PER_HOUR * SKUA_NANOS_PER_MICRO, values, count, out);
    else if (transform->kind == SKUA_TRANSFORM_HOUR)
        divide_times(SKUA_MICROS_PER_HOUR, values, count, out);
    else if (has_nanos)
        divide_times(SKUA_MICROS_PER_DAY * SKUA_NANOS_PER_MICRO, values, count, out);
    else
        divide_times(SKUA_MICROS_PER_DAY, values, count, out);
    if (transform->kind != SKUA_TRANSFORM_YEAR && transform->kind != SKUA_TRANSFORM_MONTH)
        return;
    for (uint32_t row = 0; row < count; row++) {
        skua_civil_date date = skua_civil_from_days(out[row]);
        int32_t years = date.year - EPOCH_YEAR;
        out[row] = transform->kind == SKUA_TRANSFORM_YEAR ? years : years * 12 + date.month - 1;
    }
}

static void find_buckets(const skua_transform *transform, const uint8_t *values, uint32_t count, int32_t *out) {
    skua_physical physical = skua_type_physical(transform->source);
    skua_value value = {.type = transform->source};
    for (uint32_t row = 0; row < count; row++) {
        skua_physical_copy(physical, &value.as, values + row * skua_physical_width(physical));
        out[row] = skua_transform_bucket(&value, transform->parameter);
    }
}

static skua_string cut_string(const skua_string *whole, size_t length, bool is_text) {
    if (whole->length <= length)
        return *whole;
    const char *bytes = skua_string_data(whole);
    size_t size = is_text ? 0 : length;
    for (size_t kept = 0; is_text && size < whole->length; size++)
        if (!skua_utf8_continues(bytes[size]) && kept++ == length)
            break;
    return skua_string_view(bytes, size);
}

static void truncate_values(const skua_transform *transform, const void *values, uint32_t count, void *out) {
    int32_t width = transform->parameter;
    skua_physical physical = skua_type_physical(transform->source);
    for (uint32_t row = 0; row < count; row++) {
        if (physical == SKUA_I32) {
            int64_t number = SKUA_AT(int32_t, values, row);
            ((int32_t *)out)[row] = (int32_t)SKUA_MAX(number - skua_floor_modulo(number, width), INT32_MIN);
        } else if (physical == SKUA_I64) {
            int64_t number = SKUA_AT(int64_t, values, row);
            bool overflows = __builtin_sub_overflow(number, skua_floor_modulo(number, width), &number);
            ((int64_t *)out)[row] = overflows ? INT64_MIN : number;
        } else if (physical == SKUA_I128) {
            skua_i128 number = SKUA_AT(skua_i128, values, row);
            /* The value of a NULL row may be any. */
            ((skua_u128 *)out)[row] = (skua_u128)number - (skua_u128)((number % width + width) % width);
        } else {
            ((skua_string *)out)[row] =
                cut_string(&SKUA_AT(skua_string, values, row), (size_t)width, transform->source.id == SKUA_VARCHAR);
        }
    }
}

/* Gives one more than `count`, zeroed, as a dictionary has. */
static const void *transform_values(skua_arena *scratch, const skua_row_key *key, const skua_vector *source,
                                    uint32_t count) {
    const skua_transform *transform = &key->transform;
    skua_vector given = skua_vector_flat(source->physical, source->values, NULL);
    const void *values = skua_vector_flatten(scratch, &given, transform->source, count).values;
    size_t width = skua_physical_width(skua_type_physical(key->type));
    void *out = skua_arena_take(scratch, (count + 1) * width);
    memset((uint8_t *)out + count * width, 0, width);
    switch (transform->kind) {
    case SKUA_TRANSFORM_IDENTITY: order_floats(source->physical, values, count, out); break;
    case SKUA_TRANSFORM_BUCKET: find_buckets(transform, values, count, out); break;
    case SKUA_TRANSFORM_TRUNCATE: truncate_values(transform, values, count, out); break;
    default: count_periods(transform, values, count, out); break;
    }
    return out;
}

skua_status skua_row_key_compute(skua_ctx *cx, skua_arena *scratch, const skua_row_key *key, const skua_vector *column,
                                 uint32_t count, skua_vector *out) {
    skua_vector source = *column;
    for (uint32_t depth = 1; depth < key->path.count; depth++) {
        skua_vector records = source;
        skua_physical physical = depth + 1 < key->path.count ? SKUA_NESTED : skua_type_physical(key->transform.source);
        SKUA_TRY(skua_unpack_field(cx, scratch, &records, count, key->path.items[depth], physical, &source));
    }
    *out = source;
    if (key->transform.kind == SKUA_TRANSFORM_IDENTITY && !skua_type_is_float(key->transform.source))
        return SKUA_OK;
    if (source.form == SKUA_DICTIONARY && source.dictionary.count > count)
        *out = source = skua_vector_gather(scratch, &source, skua_all_rows(count));
    uint32_t value_count = source.form == SKUA_FLAT       ? count
                           : source.form == SKUA_CONSTANT ? 1
                                                          : source.dictionary.count;
    out->values = transform_values(scratch, key, &source, value_count);
    out->physical = skua_type_physical(key->type);
    if (source.form == SKUA_DICTIONARY)
        out->dictionary.identity = skua_dictionary_identity();
    return SKUA_OK;
}

bool skua_row_key_value(const skua_row_key *key, const skua_vector *keys, uint32_t row, skua_value *out) {
    const skua_transform *transform = &key->transform;
    *out = skua_vector_get(keys, key->type, row);
    out->type = transform->result;
    if (out->is_null)
        return true;
    if (out->type.id == SKUA_REAL)
        out->as.i32 = flip_float_bits((uint32_t)out->as.i32);
    if (out->type.id == SKUA_DOUBLE)
        out->as.i64 = flip_double_bits((uint64_t)out->as.i64);
    if (transform->kind == SKUA_TRANSFORM_HOUR)
        return out->as.i32 != INT32_MIN && out->as.i32 != INT32_MAX;
    if (transform->kind != SKUA_TRANSFORM_TRUNCATE || skua_type_physical(out->type) == SKUA_STRING)
        return true;
    skua_i128 number = skua_value_as_integer(out);
    if (out->type.id == SKUA_DECIMAL)
        return number > -skua_power_of_ten(out->type.precision);
    return number % transform->parameter == 0;
}
