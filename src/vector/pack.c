#include "vector/pack.h"

#include "vector/nested.h"

static skua_status fail_too_large(skua_ctx *cx) {
    return skua_fail(cx, SKUA_LIMIT_EXCEEDED, "an array, struct or map is larger than %d MB",
                     SKUA_MAX_VALUE_BYTES >> 20);
}

/* ---- Packing ---- */

/* Items of one type: the rows of a vector, or every `step`th of some values. */
typedef struct column {
    skua_physical physical;
    const skua_vector *vector;
    const skua_value *values;
    size_t step;
} column;

/* NULL for a NULL. A narrow decimal is widened into `*spare`. */
SKUA_INLINE const void *item_at(const column *items, size_t row, skua_i128 *spare) {
    if (!items->vector)
        return items->values[row * items->step].is_null ? NULL : &items->values[row * items->step].as;
    const skua_vector *vector = items->vector;
    if (skua_vector_is_null(vector, row))
        return NULL;
    size_t index = skua_vector_index(vector, row);
    if (vector->physical == items->physical)
        return (const uint8_t *)vector->values + index * skua_physical_width(vector->physical);
    *spare = SKUA_AT(int64_t, vector->values, index);
    return spare;
}

SKUA_INLINE size_t item_size(skua_physical physical, const void *item) {
    if (!item)
        return 0;
    return skua_physical_is_view(physical) ? ((const skua_string *)item)->length : skua_physical_width(physical);
}

/* Writes the item at `*end` in `bytes`, and notes the new end. */
SKUA_INLINE void append_item(skua_physical physical, const void *item, uint8_t *bytes, uint32_t *end, uint8_t *note) {
    if (item && skua_physical_is_view(physical))
        memcpy(bytes + *end, skua_string_data(item), ((const skua_string *)item)->length);
    else if (item)
        skua_physical_copy(physical, bytes + *end, item);
    *end += (uint32_t)item_size(physical, item);
    memcpy(note, end, sizeof *end);
}

static uint8_t *write_header(uint8_t *at, size_t count, unsigned kind) {
    memcpy(at, &(uint32_t){(uint32_t)count}, sizeof(uint32_t));
    at[sizeof(uint32_t)] = (uint8_t)kind;
    return at + SKUA_NESTED_HEADER_BYTES;
}

static bool has_nulls(const column *items, size_t first, size_t count) {
    skua_i128 spare;
    for (size_t row = first; row < first + count && !(items->vector && !items->vector->validity); row++)
        if (!item_at(items, row, &spare))
            return true;
    return false;
}

static size_t list_size(const column *items, size_t first, size_t count) {
    size_t size = SKUA_NESTED_HEADER_BYTES + (has_nulls(items, first, count) ? (count + 7) / 8 : 0);
    if (!skua_physical_is_view(items->physical))
        return size + count * skua_physical_width(items->physical);
    skua_i128 spare;
    for (size_t row = first; row < first + count; row++)
        size += sizeof(uint32_t) + item_size(items->physical, item_at(items, row, &spare));
    return size;
}

static uint8_t *write_fixed_items(const column *items, size_t first, size_t count, bool is_nullable, uint8_t *at) {
    size_t width = skua_physical_width(items->physical);
    const skua_vector *vector = items->vector;
    if (count > 0 && vector && vector->form == SKUA_FLAT && vector->physical == items->physical && !is_nullable)
        return (uint8_t *)memcpy(at, (const uint8_t *)vector->values + first * width, count * width) + count * width;
    static const skua_i128 zero;
    for (size_t row = first; row < first + count; row++, at += width) {
        skua_i128 spare;
        const void *item = item_at(items, row, &spare);
        skua_physical_copy(items->physical, at, item ? item : &zero);
    }
    return at;
}

static uint8_t *write_list(const column *items, size_t first, size_t count, uint8_t *at) {
    skua_i128 spare;
    bool is_nullable = has_nulls(items, first, count);
    at = write_header(at, count, items->physical | (is_nullable ? SKUA_NESTED_NULLS : 0));
    if (is_nullable) {
        memset(at, 0, (count + 7) / 8);
        for (size_t index = 0; index < count; index++)
            at[index / 8] |= (uint8_t)(!item_at(items, first + index, &spare) << (index % 8));
        at += (count + 7) / 8;
    }
    if (!skua_physical_is_view(items->physical))
        return write_fixed_items(items, first, count, is_nullable, at);
    uint8_t *bytes = at + count * sizeof(uint32_t);
    uint32_t end = 0;
    for (size_t index = 0; index < count; index++)
        append_item(items->physical, item_at(items, first + index, &spare), bytes, &end, at + index * sizeof end);
    return bytes + end;
}

static size_t record_header_size(size_t field_count) {
    return SKUA_NESTED_HEADER_BYTES + field_count * (1 + sizeof(uint32_t));
}

static uint8_t *write_record(const column *fields, size_t field_count, size_t row, uint8_t *at) {
    uint8_t *bytes = at + record_header_size(field_count);
    uint8_t *tags = write_header(at, field_count, SKUA_NESTED_RECORD);
    uint32_t end = 0;
    for (size_t index = 0; index < field_count; index++) {
        skua_i128 spare;
        const void *item = item_at(&fields[index], row, &spare);
        tags[index] = (uint8_t)(fields[index].physical | (item ? 0 : SKUA_NESTED_NULLS));
        append_item(fields[index].physical, item, bytes, &end, tags + field_count + index * sizeof end);
    }
    return bytes + end;
}

static uint8_t *write_map(const column *parts, size_t first, size_t count, uint8_t *at) {
    uint8_t *bytes = at + record_header_size(2);
    uint8_t *tags = write_header(at, 2, SKUA_NESTED_RECORD);
    at = bytes;
    for (size_t part = 0; part < 2; part++) {
        tags[part] = SKUA_NESTED;
        at = write_list(&parts[part], first, count, at);
        memcpy(tags + 2 + part * sizeof(uint32_t), &(uint32_t){(uint32_t)(at - bytes)}, sizeof(uint32_t));
    }
    return at;
}

/* Of the value that has `count` rows of the children from `first` on. */
static size_t value_size(skua_type type, const column *children, size_t first, size_t count) {
    if (type.id == SKUA_ARRAY)
        return list_size(children, first, count);
    size_t size = record_header_size(type.children->count);
    for (const column *child = children; child < children + type.children->count; child++) {
        skua_i128 spare;
        size += type.id == SKUA_MAP ? list_size(child, first, count)
                                    : item_size(child->physical, item_at(child, first, &spare));
    }
    return size;
}

static skua_string write_value(skua_type type, const column *children, size_t first, size_t count, uint8_t *at) {
    const uint8_t *end = type.id == SKUA_ARRAY ? write_list(children, first, count, at)
                         : type.id == SKUA_MAP ? write_map(children, first, count, at)
                                               : write_record(children, type.children->count, first, at);
    return skua_string_view(at, (size_t)(end - at));
}

/* Most types have few children, and then need no allocation for each value. */
enum { FEW_CHILDREN = 32 };

static column *columns_of(skua_arena *arena, skua_type type, column few[FEW_CHILDREN]) {
    uint32_t count = type.children->count;
    column *columns = count <= FEW_CHILDREN ? few : SKUA_TAKE_ARRAY(arena, column, count);
    for (uint32_t index = 0; index < count; index++)
        columns[index] = (column){.physical = skua_type_physical(type.children->items[index].type)};
    return columns;
}

skua_status skua_pack(skua_ctx *cx, skua_arena *arena, skua_type type, const skua_unpacked *parts, skua_vector *out) {
    column few[FEW_CHILDREN];
    column *children = columns_of(arena, type, few);
    for (uint32_t index = 0; index < type.children->count; index++)
        children[index].vector = &parts->children[index];
    const uint32_t *offsets = parts->offsets;
    size_t total_bytes = 0;
    for (uint32_t row = 0; row < parts->count; row++) {
        if (parts->validity && !skua_bit_get(parts->validity, row))
            continue;
        size_t size =
            value_size(type, children, offsets ? offsets[row] : row, offsets ? offsets[row + 1] - offsets[row] : 1);
        if (size > SKUA_MAX_VALUE_BYTES)
            return fail_too_large(cx);
        total_bytes += size;
    }
    skua_string *values;
    uint8_t *bytes;
    SKUA_TRY(skua_arena_alloc(cx, arena, parts->count, sizeof *values, &values));
    SKUA_TRY(skua_arena_alloc(cx, arena, total_bytes, 1, &bytes));
    for (uint32_t row = 0; row < parts->count; row++) {
        values[row] = (skua_string){0};
        if (!parts->validity || skua_bit_get(parts->validity, row))
            values[row] = write_value(type, children, offsets ? offsets[row] : row,
                                      offsets ? offsets[row + 1] - offsets[row] : 1, bytes);
        bytes += values[row].length;
    }
    *out = skua_vector_flat(SKUA_NESTED, values, parts->validity);
    return SKUA_OK;
}

skua_status skua_pack_value(skua_ctx *cx, skua_arena *arena, skua_type type, const skua_value *items, size_t item_count,
                            skua_value *out) {
    static const skua_value none;
    column few[FEW_CHILDREN];
    column *children = columns_of(arena, type, few);
    size_t step = type.children->count;
    for (size_t index = 0; index < step; index++) {
        children[index].values = item_count > 0 ? items + index : &none;
        children[index].step = step;
    }
    size_t count = step > 0 ? item_count / step : 0;
    size_t size = value_size(type, children, 0, count);
    if (size > SKUA_MAX_VALUE_BYTES)
        return fail_too_large(cx);
    uint8_t *bytes;
    SKUA_TRY(skua_arena_alloc(cx, arena, size, 1, &bytes));
    *out = (skua_value){.type = type, .as.string = write_value(type, children, 0, count, bytes)};
    return SKUA_OK;
}

/* ---- Unpacking ---- */

typedef struct builder {
    size_t width;
    uint8_t *values;
    uint64_t *validity;
    bool has_nulls;
} builder;

static skua_status start_column(skua_ctx *cx, skua_arena *arena, skua_physical physical, size_t count, builder *out) {
    *out = (builder){.width = skua_physical_width(physical)};
    SKUA_TRY(skua_arena_alloc(cx, arena, count, out->width, &out->values));
    SKUA_TRY(skua_arena_alloc(cx, arena, skua_bit_words(count), sizeof *out->validity, &out->validity));
    memset(out->validity, 0xFF, skua_bit_words(count) * sizeof *out->validity);
    return SKUA_OK;
}

/* An item past the end is NULL. */
SKUA_INLINE void put_item(builder *b, size_t row, const skua_nested *nested, size_t index) {
    if (index < nested->count && !skua_nested_is_null(nested, index)) {
        skua_nested_read(nested, index, b->values + row * b->width);
        return;
    }
    memset(b->values + row * b->width, 0, b->width);
    skua_bit_clear(b->validity, row);
    b->has_nulls = true;
}

static skua_vector finish_column(const builder *b, skua_physical physical) {
    return skua_vector_flat(physical, b->values, b->has_nulls ? b->validity : NULL);
}

SKUA_INLINE skua_nested open_row(const skua_vector *vector, size_t row) {
    static const skua_string empty;
    return skua_nested_open(skua_vector_is_null(vector, row)
                                ? &empty
                                : &SKUA_AT(skua_string, vector->values, skua_vector_index(vector, row)));
}

skua_status skua_unpack_field(skua_ctx *cx, skua_arena *arena, const skua_vector *records, uint32_t count,
                              uint32_t field, skua_physical physical, skua_vector *out) {
    builder b;
    SKUA_TRY(start_column(cx, arena, physical, count, &b));
    for (uint32_t row = 0; row < count; row++) {
        skua_nested record = open_row(records, row);
        put_item(&b, row, &record, field);
    }
    *out = finish_column(&b, physical);
    return SKUA_OK;
}

static skua_status find_offsets(skua_ctx *cx, skua_arena *arena, const skua_vector *lists, skua_unpacked *out) {
    uint32_t *offsets;
    SKUA_TRY(skua_arena_alloc(cx, arena, (size_t)out->count + 1, sizeof *offsets, &offsets));
    offsets[0] = 0;
    for (uint32_t row = 0; row < out->count; row++) {
        if (open_row(lists, row).count > INT32_MAX - offsets[row])
            return skua_fail(cx, SKUA_LIMIT_EXCEEDED, "the arrays of one batch hold more than %d items", INT32_MAX);
        offsets[row + 1] = offsets[row] + open_row(lists, row).count;
    }
    out->offsets = offsets;
    return SKUA_OK;
}

static skua_status unpack_lists(skua_ctx *cx, skua_arena *arena, const skua_vector *lists, skua_physical physical,
                                skua_unpacked *parts, skua_vector *out) {
    if (!parts->offsets)
        SKUA_TRY(find_offsets(cx, arena, lists, parts));
    builder b;
    SKUA_TRY(start_column(cx, arena, physical, skua_unpacked_child_rows(parts), &b));
    for (uint32_t row = 0; row < parts->count; row++) {
        skua_nested list = open_row(lists, row);
        size_t first = parts->offsets[row];
        if (!list.ends && !list.null_bits)
            memcpy(b.values + first * b.width, list.bytes, list.count * b.width);
        else
            for (size_t index = 0; index < list.count; index++)
                put_item(&b, first + index, &list, index);
    }
    *out = finish_column(&b, physical);
    return SKUA_OK;
}

skua_status skua_unpack(skua_ctx *cx, skua_arena *arena, skua_type type, const skua_vector *vector, uint32_t count,
                        skua_unpacked *out) {
    skua_vector *children = SKUA_TAKE_ARRAY(arena, skua_vector, type.children->count);
    *out = (skua_unpacked){.count = count, .validity = vector->validity, .children = children};
    for (uint32_t index = 0; index < type.children->count; index++) {
        skua_physical physical = skua_type_physical(type.children->items[index].type);
        skua_vector lists = *vector;
        if (type.id == SKUA_STRUCT) {
            SKUA_TRY(skua_unpack_field(cx, arena, vector, count, index, physical, &children[index]));
            continue;
        }
        if (type.id == SKUA_MAP)
            SKUA_TRY(skua_unpack_field(cx, arena, vector, count, index, SKUA_NESTED, &lists));
        SKUA_TRY(unpack_lists(cx, arena, &lists, physical, out, &children[index]));
    }
    return SKUA_OK;
}
