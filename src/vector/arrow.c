#include "vector/arrow.h"

#include <stdio.h>

#include "base/error.h"

/* Each schema and each array owns one allocation, its `private_data`, because a receiver may move a child out and
 * release it after its parent. */

enum { BUFFER_ALIGNMENT = 16 };

static skua_status allocate(skua_ctx *cx, size_t size, void **out) {
    *out = skua_heap_new(size + 1);
    return *out ? SKUA_OK : skua_fail(cx, SKUA_OUT_OF_MEMORY, "out of memory for an Arrow result");
}

/* Schemas */

typedef struct schema_text {
    char format[16];
    char name[];
} schema_text;

static void release_schema(struct ArrowSchema *schema) {
    for (int64_t child = 0; child < schema->n_children; child++) {
        if (schema->children[child]->release)
            schema->children[child]->release(schema->children[child]);
    }
    skua_heap_free(schema->private_data);
    schema->release = NULL;
}

static skua_status export_field(skua_ctx *cx, const skua_field *field, struct ArrowSchema *out) {
    static const char *const formats[SKUA_TYPE_ID_COUNT] = {
        [SKUA_UNKNOWN] = "u", [SKUA_BOOLEAN] = "b", [SKUA_SMALLINT] = "s",     [SKUA_INT] = "i",
        [SKUA_BIGINT] = "l",  [SKUA_DECIMAL] = "d", [SKUA_REAL] = "f",         [SKUA_DOUBLE] = "g",
        [SKUA_DATE] = "tdD",  [SKUA_TIME] = "ttu",  [SKUA_TIMESTAMP] = "tsu:", [SKUA_TIMESTAMPTZ] = "tsu:UTC",
        [SKUA_VARCHAR] = "u", [SKUA_UUID] = "w:16", [SKUA_INTERVAL] = "tin",   [SKUA_BINARY] = "z"};
    /* The number of pairs, and then each part after its length, as little-endian 32-bit integers. */
    static const _Alignas(int32_t) char uuid_metadata[] = "\x01\0\0\0"
                                                          "\x14\0\0\0ARROW:extension:name"
                                                          "\x0a\0\0\0arrow.uuid";

    if (!formats[field->type.id])
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "nested column \"%s\" is not supported in an Arrow result",
                         field->name);
    size_t name_size = strlen(field->name) + 1;
    void *memory = NULL;
    SKUA_TRY(allocate(cx, sizeof(schema_text) + name_size, &memory));
    schema_text *text = memory;
    memcpy(text->name, field->name, name_size);
    (void)snprintf(text->format, sizeof text->format, "d:%d,%d", field->type.precision, field->type.scale);
    *out = (struct ArrowSchema){.format = field->type.id == SKUA_DECIMAL ? text->format : formats[field->type.id],
                                .name = text->name,
                                .metadata = field->type.id == SKUA_UUID ? uuid_metadata : NULL,
                                .flags = ARROW_FLAG_NULLABLE,
                                .release = release_schema,
                                .private_data = memory};
    return SKUA_OK;
}

skua_status skua_arrow_export_schema(skua_ctx *cx, skua_fields columns, struct ArrowSchema *out) {
    void *memory = NULL;
    SKUA_TRY(allocate(cx, columns.count * (sizeof(struct ArrowSchema) + sizeof(void *)), &memory));
    struct ArrowSchema *children = memory;
    *out = (struct ArrowSchema){.format = "+s",
                                .name = "",
                                .children = (struct ArrowSchema **)(children + columns.count),
                                .release = release_schema,
                                .private_data = memory};
    for (uint32_t column = 0; column < columns.count; column++) {
        if (export_field(cx, &columns.items[column], &children[column]) != SKUA_OK) {
            release_schema(out);
            return SKUA_FAILED;
        }
        out->children[out->n_children++] = &children[column];
    }
    return SKUA_OK;
}

/* Arrays */

typedef struct arrow_interval {
    int32_t months;
    int32_t days;
    int64_t nanos;
} arrow_interval;

static void release_array(struct ArrowArray *array) {
    for (int64_t child = 0; child < array->n_children; child++) {
        if (array->children[child]->release)
            array->children[child]->release(array->children[child]);
    }
    skua_heap_free(array->private_data);
    array->release = NULL;
}

static size_t values_size(skua_type type, size_t count) {
    switch (type.id) {
    case SKUA_BOOLEAN: return skua_bit_words(count) * sizeof(uint64_t);
    case SKUA_SMALLINT: return count * sizeof(int16_t);
    case SKUA_DECIMAL: return count * sizeof(skua_i128);
    case SKUA_UNKNOWN:
    case SKUA_VARCHAR:
    case SKUA_BINARY: return (count + 1) * sizeof(int32_t);
    default: return count * skua_physical_width(skua_type_physical(type));
    }
}

static size_t string_bytes(const skua_vector *vector, uint32_t count) {
    const skua_string *strings = vector->values;
    size_t total = 0;
    for (uint32_t row = 0; row < count; row++)
        total += skua_vector_is_null(vector, row) ? 0 : strings[row].length;
    return total;
}

static void copy_strings(const skua_vector *vector, uint32_t count, int32_t *offsets, uint8_t *bytes) {
    const skua_string *strings = vector->values;
    for (uint32_t row = 0; row < count; row++) {
        uint32_t length = skua_vector_is_null(vector, row) ? 0 : strings[row].length;
        memcpy(bytes + offsets[row], skua_string_data(&strings[row]), length);
        offsets[row + 1] = offsets[row] + (int32_t)length;
    }
}

static skua_status copy_intervals(skua_ctx *cx, const skua_vector *vector, uint32_t count, arrow_interval *out) {
    const skua_interval *intervals = vector->values;
    for (uint32_t row = 0; row < count; row++) {
        if (skua_vector_is_null(vector, row))
            continue;
        out[row] = (arrow_interval){.months = intervals[row].months, .days = intervals[row].days};
        if (__builtin_mul_overflow(intervals[row].micros, 1000, &out[row].nanos))
            return skua_fail(cx, SKUA_DATETIME_OVERFLOW,
                             "interval is out of range for Arrow, which counts nanoseconds");
    }
    return SKUA_OK;
}

static void copy_uuids(const skua_u128 *uuids, uint32_t count, uint64_t *halves) {
    for (size_t row = 0; row < count; row++) {
        halves[2 * row] = __builtin_bswap64((uint64_t)(uuids[row] >> 64) ^ (UINT64_C(1) << 63));
        halves[2 * row + 1] = __builtin_bswap64((uint64_t)uuids[row]);
    }
}

/* `out` is zeroed. */
static skua_status copy_values(skua_ctx *cx, skua_type type, const skua_vector *vector, uint32_t count, void *out) {
    if (type.id == SKUA_BOOLEAN) {
        for (uint32_t row = 0; row < count; row++)
            ((uint64_t *)out)[row / 64] |= (uint64_t)(((const uint8_t *)vector->values)[row] & 1) << (row % 64);
    } else if (type.id == SKUA_SMALLINT) {
        for (uint32_t row = 0; row < count; row++)
            ((int16_t *)out)[row] = (int16_t)((const int32_t *)vector->values)[row];
    } else if (type.id == SKUA_DECIMAL && vector->physical == SKUA_I64) {
        for (uint32_t row = 0; row < count; row++)
            ((skua_i128 *)out)[row] = ((const int64_t *)vector->values)[row];
    } else if (type.id == SKUA_UUID) {
        copy_uuids(vector->values, count, out);
    } else if (type.id == SKUA_INTERVAL) {
        return copy_intervals(cx, vector, count, out);
    } else {
        memcpy(out, vector->values, values_size(type, count));
    }
    return SKUA_OK;
}

/* Sets `out->release` as soon as there is something to release. */
static skua_status export_column(skua_ctx *cx, const skua_field *field, const skua_vector *vector, uint32_t count,
                                 struct ArrowArray *out) {
    bool has_strings = vector->physical == SKUA_STRING;
    size_t text_size = has_strings ? string_bytes(vector, count) : 0;
    if (text_size > INT32_MAX)
        return skua_fail(cx, SKUA_LIMIT_EXCEEDED, "column \"%s\" holds more than 2GB in one Arrow batch", field->name);
    size_t null_count = vector->validity ? count - skua_validity_count(vector->validity, count) : 0;
    size_t validity_size = null_count ? skua_bit_words(count) * sizeof(uint64_t) : 0;
    size_t validity_at = skua_round_up(3 * sizeof(void *), BUFFER_ALIGNMENT);
    size_t values_at = skua_round_up(validity_at + validity_size, BUFFER_ALIGNMENT);
    size_t text_at = skua_round_up(values_at + values_size(field->type, count), BUFFER_ALIGNMENT);

    void *memory = NULL;
    SKUA_TRY(allocate(cx, text_at + text_size, &memory));
    uint8_t *bytes = memory;
    *out = (struct ArrowArray){.length = count,
                               .null_count = (int64_t)null_count,
                               .n_buffers = has_strings ? 3 : 2,
                               .buffers = (const void **)memory,
                               .release = release_array,
                               .private_data = memory};
    if (null_count)
        out->buffers[0] = memcpy(bytes + validity_at, vector->validity, validity_size);
    out->buffers[1] = bytes + values_at;
    out->buffers[2] = bytes + text_at;
    if (!has_strings)
        return copy_values(cx, field->type, vector, count, bytes + values_at);
    copy_strings(vector, count, (void *)(bytes + values_at), bytes + text_at);
    return SKUA_OK;
}

skua_status skua_arrow_export_batch(skua_ctx *cx, skua_fields columns, const skua_batch *batch,
                                    struct ArrowArray *out) {
    static const void *no_validity[1];
    void *memory = NULL;
    SKUA_TRY(allocate(cx, columns.count * (sizeof(struct ArrowArray) + sizeof(void *)), &memory));
    struct ArrowArray *children = memory;
    *out = (struct ArrowArray){.length = batch->count,
                               .n_buffers = 1,
                               .buffers = no_validity,
                               .children = (struct ArrowArray **)(children + columns.count),
                               .release = release_array,
                               .private_data = memory};
    for (uint32_t column = 0; column < columns.count; column++) {
        out->children[out->n_children++] = &children[column];
        if (export_column(cx, &columns.items[column], &batch->columns[column], batch->count, &children[column]) !=
            SKUA_OK) {
            release_array(out);
            return SKUA_FAILED;
        }
    }
    return SKUA_OK;
}
