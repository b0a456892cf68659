#include "table/iceberg/transform.h"

#include "format/murmur.h"
#include "table/iceberg/values.h"
#include "vector/calendar.h"

enum { EPOCH_YEAR = 1970, MONTHS_PER_YEAR = 12 };

static const struct {
    const char *name;
    skua_transform_kind kind;
} transform_names[] = {
    {"identity", SKUA_TRANSFORM_IDENTITY}, {"bucket", SKUA_TRANSFORM_BUCKET}, {"truncate", SKUA_TRANSFORM_TRUNCATE},
    {"year", SKUA_TRANSFORM_YEAR},         {"month", SKUA_TRANSFORM_MONTH},   {"day", SKUA_TRANSFORM_DAY},
    {"hour", SKUA_TRANSFORM_HOUR},         {"void", SKUA_TRANSFORM_VOID},
};

static bool applies_to(skua_transform_kind kind, skua_type source) {
    bool is_timestamp = source.id == SKUA_TIMESTAMP || source.id == SKUA_TIMESTAMPTZ || skua_type_has_nanos(source);
    if (source.id == SKUA_UNKNOWN || skua_type_is_nested(source))
        return false;
    switch (kind) {
    case SKUA_TRANSFORM_BUCKET: return source.id != SKUA_BOOLEAN && !skua_type_is_float(source);
    case SKUA_TRANSFORM_TRUNCATE:
        return skua_type_is_integer(source) || source.id == SKUA_DECIMAL || skua_type_physical(source) == SKUA_STRING;
    case SKUA_TRANSFORM_YEAR:
    case SKUA_TRANSFORM_MONTH:
    case SKUA_TRANSFORM_DAY: return is_timestamp || source.id == SKUA_DATE;
    case SKUA_TRANSFORM_HOUR: return is_timestamp;
    default: return true;
    }
}

/* The positive number in "[16]", or 0. */
static int32_t parse_parameter(const char *text) {
    if (*text++ != '[')
        return 0;
    int64_t number = 0;
    for (; *text >= '0' && *text <= '9' && number <= INT32_MAX; text++)
        number = number * 10 + (*text - '0');
    return number <= INT32_MAX && strcmp(text, "]") == 0 ? (int32_t)number : 0;
}

skua_transform skua_transform_parse(const char *text, skua_type source) {
    size_t length = strcspn(text, "[");
    for (size_t i = 0; i < SKUA_COUNT_OF(transform_names); i++) {
        skua_transform_kind kind = transform_names[i].kind;
        if (strlen(transform_names[i].name) != length || memcmp(transform_names[i].name, text, length) != 0)
            continue;
        int32_t parameter = parse_parameter(text + length);
        bool takes_parameter = kind == SKUA_TRANSFORM_BUCKET || kind == SKUA_TRANSFORM_TRUNCATE;
        bool keeps_type = kind == SKUA_TRANSFORM_IDENTITY || kind == SKUA_TRANSFORM_TRUNCATE;
        if (applies_to(kind, source) && (takes_parameter ? parameter > 0 : text[length] == '\0'))
            return (skua_transform){kind, parameter, source, keeps_type ? source : skua_type_of(SKUA_INT)};
    }
    return (skua_transform){.kind = SKUA_TRANSFORM_UNKNOWN, .source = source};
}

skua_type skua_transform_shown_type(const skua_transform *transform) {
    return transform->kind == SKUA_TRANSFORM_DAY ? skua_type_of(SKUA_DATE) : transform->result;
}

static int32_t hash_big_endian(skua_i128 number, size_t size) {
    uint8_t bytes[sizeof number];
    skua_store_big_endian((skua_u128)number, size, bytes);
    return skua_murmur3(bytes, size, 0);
}

int32_t skua_transform_hash(const skua_value *value) {
    if (skua_type_physical(value->type) == SKUA_STRING)
        return skua_murmur3(skua_string_data(&value->as.string), value->as.string.length, 0);
    skua_i128 number = skua_value_as_integer(value);
    if (value->type.id == SKUA_DECIMAL)
        return hash_big_endian(number, skua_iceberg_minimal_size(number));
    if (value->type.id == SKUA_UUID)
        return hash_big_endian(skua_iceberg_flip_uuid(number), sizeof number);
    int64_t widened =
        skua_type_has_nanos(value->type) ? skua_floor_divide(value->as.i64, SKUA_NANOS_PER_MICRO) : (int64_t)number;
    return skua_murmur3(&widened, sizeof widened, 0);
}

int32_t skua_transform_bucket(const skua_value *value, int32_t bucket_count) {
    return (skua_transform_hash(value) & INT32_MAX) % bucket_count;
}

static skua_value integer_or_unknown(skua_type type, skua_i128 number) {
    skua_value value;
    return skua_iceberg_value_from_integer(type, number, &value) ? value : skua_value_null(type);
}

/* The first step, as the source counts, of the year, month, day or hour with this number. */
static skua_i128 period_start(const skua_transform *transform, int64_t period) {
    int64_t step_ns = skua_type_step_ns(transform->source);
    if (transform->kind == SKUA_TRANSFORM_HOUR)
        return (skua_i128)period * SKUA_MICROS_PER_HOUR * SKUA_NANOS_PER_MICRO / step_ns;
    int64_t days = period;
    if (transform->kind != SKUA_TRANSFORM_DAY) {
        int64_t months = transform->kind == SKUA_TRANSFORM_YEAR ? period * MONTHS_PER_YEAR : period;
        days = skua_days_from_civil(EPOCH_YEAR + skua_floor_divide(months, MONTHS_PER_YEAR),
                                    (int32_t)skua_floor_modulo(months, MONTHS_PER_YEAR) + 1, 1);
    }
    return (skua_i128)days * SKUA_MICROS_PER_DAY * SKUA_NANOS_PER_MICRO / step_ns;
}

static void invert_period(const skua_transform *transform, skua_value *lower, skua_value *upper) {
    skua_value unknown = skua_value_null(transform->source);
    /* Old writers rounded times before 1970 towards zero, which put their rows one period too high. */
    bool rounds = transform->kind != SKUA_TRANSFORM_DAY || transform->source.id != SKUA_DATE;
    int64_t first = (int64_t)lower->as.i32 - (rounds && lower->as.i32 <= 0);
    int64_t after_last = (int64_t)upper->as.i32 + 1;
    *lower = lower->is_null ? unknown : integer_or_unknown(transform->source, period_start(transform, first));
    *upper = upper->is_null ? unknown : integer_or_unknown(transform->source, period_start(transform, after_last) - 1);
}

/* A bound on every string that is cut to `prefix`. */
static skua_value past_prefix(skua_arena *arena, const skua_transform *transform, const skua_value *prefix) {
    const uint8_t *bytes = (const uint8_t *)skua_string_data(&prefix->as.string);
    size_t size = prefix->as.string.length;
    bool is_text = prefix->type.id == SKUA_VARCHAR;
    size_t length = size;
    for (size_t i = 0; is_text && i < size; i++)
        length -= (bytes[i] & 0xC0) == 0x80;
    if (length < (size_t)transform->parameter)
        return *prefix;
    uint8_t *bound = memcpy(skua_arena_take(arena, size + 1), bytes, size);
    if (is_text) {
        bound[size] = UINT8_MAX; /* above every byte of UTF-8 */
        return skua_iceberg_value_from_bytes(prefix->type, bound, size + 1);
    }
    while (size > 0 && bound[size - 1] == UINT8_MAX)
        size--;
    if (size == 0)
        return skua_value_null(prefix->type);
    bound[size - 1]++;
    return skua_iceberg_value_from_bytes(prefix->type, bound, size);
}

static void invert_truncation(skua_arena *arena, const skua_transform *transform, skua_value *lower,
                              skua_value *upper) {
    if (upper->is_null)
        return;
    if (skua_type_physical(transform->source) == SKUA_STRING) {
        *upper = past_prefix(arena, transform, upper);
        return;
    }
    /* Rounding the lowest integers down wraps around, so the highest partition may hold them. The column may have been
     * an INT when that happened. */
    skua_i128 first = skua_value_as_integer(upper);
    skua_i128 last;
    if (__builtin_add_overflow(first, transform->parameter - 1, &last) ||
        !skua_iceberg_value_from_integer(transform->source, last, upper) ||
        (transform->source.id == SKUA_BIGINT && first <= INT32_MAX && last > INT32_MAX))
        *lower = *upper = skua_value_null(transform->source);
}

void skua_transform_invert(skua_arena *arena, const skua_transform *transform, skua_value *lower, skua_value *upper) {
    switch (transform->kind) {
    case SKUA_TRANSFORM_IDENTITY: break;
    case SKUA_TRANSFORM_TRUNCATE: invert_truncation(arena, transform, lower, upper); break;
    case SKUA_TRANSFORM_YEAR:
    case SKUA_TRANSFORM_MONTH:
    case SKUA_TRANSFORM_DAY:
    case SKUA_TRANSFORM_HOUR: invert_period(transform, lower, upper); break;
    default: *lower = *upper = skua_value_null(transform->source);
    }
}
