#include "format/parquet/write/plain.h"

#include "vector/value_text.h"

#define UUID_FLIP ((skua_u128)1 << 127)

size_t skua_parquet_plain_size(const skua_parquet_column *column, const void *values, skua_selection chosen) {
    if (column->storage != SKUA_PARQUET_BYTE_ARRAY)
        return (size_t)chosen.count * column->stored_size;
    size_t size = chosen.count * sizeof(uint32_t);
    for (uint32_t index = 0; index < chosen.count; index++)
        size += SKUA_AT(skua_string, values, skua_selection_row(chosen, index)).length;
    return size;
}

/* Keeps the low bytes of each. */
SKUA_INLINE void copy_numbers(size_t width, size_t stored_size, const uint8_t *values, skua_selection chosen,
                              uint8_t *out) {
    if (!chosen.rows && width == stored_size) {
        memcpy(out, values, chosen.count * width);
        return;
    }
    for (uint32_t index = 0; index < chosen.count; index++)
        memcpy(out + index * stored_size, values + skua_selection_row(chosen, index) * width, stored_size);
}

/* A short string's view is its PLAIN form with some bytes to spare. */
static void copy_strings(const skua_string *strings, skua_selection chosen, uint8_t *out) {
    for (uint32_t index = 0; index < chosen.count; index++) {
        const skua_string *string = &strings[skua_selection_row(chosen, index)];
        memcpy(out, string, sizeof *string);
        if (string->length > SKUA_STRING_INLINE)
            memcpy(out + sizeof string->length, string->pointer, string->length);
        out += sizeof string->length + string->length;
    }
}

static skua_status copy_fixed_strings(skua_ctx *cx, const skua_parquet_column *column, const skua_string *strings,
                                      skua_selection chosen, uint8_t *out) {
    for (uint32_t index = 0; index < chosen.count; index++, out += column->stored_size) {
        const skua_string *string = &strings[skua_selection_row(chosen, index)];
        if (string->length != column->stored_size)
            return skua_fail(cx, SKUA_STRING_TOO_LONG, "column \"%s\" holds values of exactly %u bytes, not %u",
                             column->name, column->stored_size, string->length);
        memcpy(out, skua_string_data(string), string->length);
    }
    return SKUA_OK;
}

static void store_wide(const skua_parquet_column *column, skua_i128 number, uint8_t *out) {
    skua_u128 flip = column->field->type.id == SKUA_UUID ? UUID_FLIP : 0;
    skua_store_big_endian((skua_u128)number ^ flip, column->stored_size, out);
}

static skua_status copy_intervals(skua_ctx *cx, const skua_parquet_column *column, const skua_interval *intervals,
                                  skua_selection chosen, uint8_t *out) {
    for (uint32_t index = 0; index < chosen.count; index++, out += column->stored_size) {
        skua_interval interval = intervals[skua_selection_row(chosen, index)];
        uint32_t parts[] = {(uint32_t)interval.months, (uint32_t)interval.days, (uint32_t)(interval.micros / 1000)};
        memcpy(out, parts, sizeof parts);
        if (interval.months >= 0 && interval.days >= 0 && (int64_t)parts[2] * 1000 == interval.micros)
            continue;
        char text[SKUA_VALUE_TEXT_SIZE];
        skua_value_format_short(&(skua_value){column->field->type, .as.interval = interval}, text);
        skua_error_set(cx, SKUA_OUT_OF_RANGE, (skua_span){0},
                       "Parquet cannot hold the interval \"%s\" of column \"%s\"", text, column->name);
        skua_error_hint(cx, "Its intervals have no negative part, and whole milliseconds up to 49 days. Cast to text.");
        return SKUA_FAILED;
    }
    return SKUA_OK;
}

skua_status skua_parquet_put_plain(skua_ctx *cx, const skua_parquet_column *column, const void *values,
                                   skua_selection chosen, skua_buffer *out) {
    if (chosen.count == 0)
        return SKUA_OK;
    uint8_t *place = skua_buffer_extend(out, skua_parquet_plain_size(column, values, chosen) + sizeof(skua_string));
    SKUA_TRY(skua_buffer_check(cx, out));
    out->size -= sizeof(skua_string);
    switch (skua_type_physical(column->field->type)) {
    case SKUA_BOOL: copy_numbers(1, 1, values, chosen, place); break;
    case SKUA_I32:
    case SKUA_F32: copy_numbers(4, 4, values, chosen, place); break;
    case SKUA_I64:
    case SKUA_F64:
        if (column->storage == SKUA_PARQUET_INT32)
            copy_numbers(8, 4, values, chosen, place);
        else
            copy_numbers(8, 8, values, chosen, place);
        break;
    case SKUA_I128:
        for (size_t index = 0; index < chosen.count; index++)
            store_wide(column, SKUA_AT(skua_i128, values, skua_selection_row(chosen, (uint32_t)index)),
                       place + index * column->stored_size);
        break;
    case SKUA_DURATION: return copy_intervals(cx, column, values, chosen, place);
    default:
        if (column->storage == SKUA_PARQUET_FIXED)
            return copy_fixed_strings(cx, column, values, chosen, place);
        copy_strings(values, chosen, place);
        break;
    }
    return SKUA_OK;
}

void skua_parquet_put_bound(skua_thrift_struct *parent, uint16_t id, const skua_parquet_column *column,
                            const skua_value *bound) {
    uint8_t wide[sizeof(skua_i128)];
    skua_bytes bytes = {(const uint8_t *)&bound->as, column->stored_size};
    if (bound->is_null) {
        bytes.size = 0;
    } else if (skua_type_physical(bound->type) == SKUA_STRING) {
        bytes = (skua_bytes){(const uint8_t *)skua_string_data(&bound->as.string), bound->as.string.length};
    } else if (skua_type_physical(bound->type) == SKUA_I128) {
        store_wide(column, bound->as.i128, wide);
        bytes.data = wide;
    }
    skua_thrift_put_binary(parent, id, bytes);
}
