#include "format/parquet/write/layout.h"

#include "format/parquet/annotations.h"

enum { MOST_INT32_DIGITS = 9, UUID_BYTES = 16, INTERVAL_BYTES = 12 };

/* The names that the standard layouts of lists and maps prescribe. */
static const char *repeated_name(skua_type type) {
    return type.id == SKUA_ARRAY ? "list" : "key_value";
}

static const char *child_name(skua_type type, uint32_t position) {
    if (type.id == SKUA_STRUCT)
        return type.children->items[position].name;
    return type.id == SKUA_ARRAY ? "element" : position == 0 ? "key" : "value";
}

bool skua_parquet_child_is_required(skua_type type, uint32_t position) {
    return type.children->items[position].required || (type.id == SKUA_MAP && position == 0);
}

uint32_t skua_decimal_stored_size(uint32_t precision) {
    uint32_t size = 1;
    while ((skua_power_of_ten((int)precision) - 1) >> (8 * size - 1) != 0)
        size++;
    return size;
}

static void store_as(skua_parquet_column *column, skua_parquet_storage storage, uint32_t size) {
    column->storage = storage;
    column->stored_size = size;
}

void skua_parquet_column_fix_size(skua_parquet_column *column, uint32_t size) {
    store_as(column, SKUA_PARQUET_FIXED, size);
}

static void choose_storage(skua_parquet_column *column) {
    skua_type type = column->field->type;
    bool is_short_decimal = type.id == SKUA_DECIMAL && type.precision <= MOST_INT32_DIGITS;
    switch (is_short_decimal ? SKUA_I32 : skua_type_physical(type)) {
    case SKUA_BOOL: store_as(column, SKUA_PARQUET_BOOLEAN, 1); break;
    case SKUA_I32: store_as(column, SKUA_PARQUET_INT32, sizeof(int32_t)); break;
    case SKUA_I64: store_as(column, SKUA_PARQUET_INT64, sizeof(int64_t)); break;
    case SKUA_F32: store_as(column, SKUA_PARQUET_FLOAT, sizeof(float)); break;
    case SKUA_F64: store_as(column, SKUA_PARQUET_DOUBLE, sizeof(double)); break;
    case SKUA_DURATION: store_as(column, SKUA_PARQUET_FIXED, INTERVAL_BYTES); break;
    case SKUA_I128:
        store_as(column, SKUA_PARQUET_FIXED,
                 type.id == SKUA_UUID ? UUID_BYTES : skua_decimal_stored_size(type.precision));
        break;
    default: store_as(column, SKUA_PARQUET_BYTE_ARRAY, 0); break;
    }
}

static void extend_path(skua_arena *arena, skua_parquet_column *place, const char *name) {
    place->path.capacity = place->path.count; /* siblings share what came before */
    SKUA_PUSH(arena, &place->path, name);
}

static uint32_t stored_child_count(skua_type type) {
    uint32_t count = 0;
    SKUA_EACH(child, *type.children)
        count += skua_parquet_field_is_stored(child);
    return count;
}

/* `place` describes the parent. */
static skua_status add_columns(skua_ctx *cx, skua_arena *arena, skua_parquet_layout *layout, skua_type parent,
                               skua_parquet_column place) {
    if (parent.id != SKUA_STRUCT && stored_child_count(parent) < parent.children->count)
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "Parquet cannot hold the items of type unknown in column \"%s\"",
                         place.name);
    if (stored_child_count(parent) == 0)
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "Parquet cannot hold %s",
                         place.name ? "a struct without fields" : "rows without columns");
    if (parent.id != SKUA_STRUCT) {
        extend_path(arena, &place, repeated_name(parent));
        place.definition_level++;
        place.repetition_level++;
    }
    if (place.path.count >= SKUA_PARQUET_MAX_DEPTH)
        return skua_fail(cx, SKUA_LIMIT_EXCEEDED, "column \"%s\" is nested more than %d deep in Parquet",
                         place.path.items[0], SKUA_PARQUET_MAX_DEPTH);
    for (uint32_t position = 0; position < parent.children->count; position++) {
        skua_parquet_column column = place;
        const char *name = child_name(parent, position);
        column.field = &parent.children->items[position];
        if (!skua_parquet_field_is_stored(column.field))
            continue;
        column.name = place.name ? skua_arena_format(arena, "%s.%s", place.name, name) : name;
        extend_path(arena, &column, name);
        if (!skua_parquet_child_is_required(parent, position))
            column.definition_level++;
        if (skua_type_is_nested(column.field->type)) {
            SKUA_TRY(add_columns(cx, arena, layout, column.field->type, column));
        } else {
            choose_storage(&column);
            SKUA_PUSH(arena, &layout->columns, column);
        }
    }
    return SKUA_OK;
}

skua_status skua_parquet_layout_new(skua_ctx *cx, skua_arena *arena, skua_fields fields, skua_parquet_layout **out) {
    skua_parquet_layout *layout = SKUA_NEW(arena, skua_parquet_layout);
    *layout = (skua_parquet_layout){.fields = fields,
                                    .compression = {SKUA_CODEC_ZSTD},
                                    .group_rows = 1 << 20,
                                    .group_bytes = 128 << 20,
                                    .page_rows = 20000,
                                    .page_bytes = 1 << 20,
                                    .dictionary_bytes = 2 << 20,
                                    .bloom_bytes = 1 << 20};
    *out = layout;
    return add_columns(cx, arena, layout, skua_parquet_row_type(layout), (skua_parquet_column){0});
}

/* Old readers know only the first of the two annotations. */
typedef struct annotations {
    skua_parquet_legacy_annotation legacy;
    skua_parquet_annotation logical;
} annotations;

static annotations annotations_of(skua_type type) {
    switch (type.id) {
    case SKUA_SMALLINT: return (annotations){SKUA_PARQUET_LEGACY_INT_16, SKUA_PARQUET_AS_INTEGER};
    case SKUA_DECIMAL: return (annotations){SKUA_PARQUET_LEGACY_DECIMAL, SKUA_PARQUET_AS_DECIMAL};
    case SKUA_DATE: return (annotations){SKUA_PARQUET_LEGACY_DATE, SKUA_PARQUET_AS_DATE};
    case SKUA_TIME: return (annotations){SKUA_PARQUET_LEGACY_TIME_MICROS, SKUA_PARQUET_AS_TIME};
    case SKUA_TIMESTAMP:
    case SKUA_TIMESTAMPTZ: return (annotations){SKUA_PARQUET_LEGACY_TIMESTAMP_MICROS, SKUA_PARQUET_AS_TIMESTAMP};
    case SKUA_TIMESTAMP_NS:
    case SKUA_TIMESTAMPTZ_NS: return (annotations){SKUA_PARQUET_LEGACY_NONE, SKUA_PARQUET_AS_TIMESTAMP};
    case SKUA_INTERVAL: return (annotations){SKUA_PARQUET_LEGACY_INTERVAL};
    case SKUA_VARCHAR:
        return type.is_json ? (annotations){SKUA_PARQUET_LEGACY_JSON, SKUA_PARQUET_AS_JSON}
                            : (annotations){SKUA_PARQUET_LEGACY_UTF8, SKUA_PARQUET_AS_STRING};
    case SKUA_UUID: return (annotations){SKUA_PARQUET_LEGACY_NONE, SKUA_PARQUET_AS_UUID};
    case SKUA_ARRAY: return (annotations){SKUA_PARQUET_LEGACY_LIST, SKUA_PARQUET_AS_LIST};
    case SKUA_MAP: return (annotations){SKUA_PARQUET_LEGACY_MAP, SKUA_PARQUET_AS_MAP};
    default: return (annotations){SKUA_PARQUET_LEGACY_NONE};
    }
}

static void put_logical_type(skua_thrift_struct *element, skua_parquet_annotation kind, skua_type type) {
    skua_thrift_struct choice = skua_thrift_put_struct(element, 10);
    skua_thrift_struct details = skua_thrift_put_struct(&choice, (uint16_t)kind);
    if (kind == SKUA_PARQUET_AS_DECIMAL) {
        skua_thrift_put_i32(&details, 1, type.scale);
        skua_thrift_put_i32(&details, 2, type.precision);
    } else if (kind == SKUA_PARQUET_AS_TIME || kind == SKUA_PARQUET_AS_TIMESTAMP) {
        skua_thrift_put_boolean(&details, 1, skua_type_has_zone(type));
        skua_thrift_put_choice(&details, 2, skua_type_has_nanos(type) ? SKUA_PARQUET_NANOS : SKUA_PARQUET_MICROS);
    } else if (kind == SKUA_PARQUET_AS_INTEGER) {
        skua_thrift_put_i8(&details, 1, 16);
        skua_thrift_put_boolean(&details, 2, true);
    }
    skua_thrift_end(&details);
    skua_thrift_end(&choice);
}

/* `column` is NULL for a group. */
static void put_element(skua_buffer *out, skua_field field, skua_parquet_repetition repetition,
                        const skua_parquet_column *column, uint32_t child_count) {
    skua_thrift_struct element = {out};
    if (column)
        skua_thrift_put_i32(&element, 1, column->storage);
    if (column && column->storage == SKUA_PARQUET_FIXED)
        skua_thrift_put_i32(&element, 2, (int32_t)column->stored_size);
    skua_thrift_put_i32(&element, 3, (int32_t)repetition);
    skua_thrift_put_binary(&element, 4, skua_bytes_of(field.name));
    if (!column)
        skua_thrift_put_i32(&element, 5, (int32_t)child_count);
    annotations notes = annotations_of(field.type);
    if (notes.legacy != SKUA_PARQUET_LEGACY_NONE)
        skua_thrift_put_i32(&element, 6, notes.legacy);
    if (field.type.id == SKUA_DECIMAL) {
        skua_thrift_put_i32(&element, 7, field.type.scale);
        skua_thrift_put_i32(&element, 8, field.type.precision);
    }
    if (field.id > 0)
        skua_thrift_put_i32(&element, 9, field.id);
    if (notes.logical != SKUA_PARQUET_NO_ANNOTATION)
        put_logical_type(&element, notes.logical, field.type);
    skua_thrift_end(&element);
}

static uint32_t element_count(skua_type type) {
    uint32_t count = type.id == SKUA_ARRAY || type.id == SKUA_MAP ? 2 : 1;
    for (uint32_t position = 0; type.children && position < type.children->count; position++)
        if (skua_parquet_field_is_stored(&type.children->items[position]))
            count += element_count(type.children->items[position].type);
    return count;
}

static void put_field(skua_buffer *out, skua_field field, const skua_parquet_column **next_column) {
    skua_parquet_repetition repetition = field.required ? SKUA_PARQUET_REQUIRED : SKUA_PARQUET_OPTIONAL;
    skua_type type = field.type;
    if (!skua_type_is_nested(type)) {
        put_element(out, field, repetition, (*next_column)++, 0);
        return;
    }
    put_element(out, field, repetition, NULL, type.id == SKUA_STRUCT ? stored_child_count(type) : 1);
    if (type.id != SKUA_STRUCT)
        put_element(out, (skua_field){repeated_name(type)}, SKUA_PARQUET_REPEATED, NULL, type.children->count);
    for (uint32_t position = 0; position < type.children->count; position++) {
        skua_field child = type.children->items[position];
        child.name = child_name(type, position);
        child.required = skua_parquet_child_is_required(type, position);
        if (skua_parquet_field_is_stored(&child))
            put_field(out, child, next_column);
    }
}

void skua_parquet_put_schema(skua_thrift_struct *parent, uint16_t id, const skua_parquet_layout *layout) {
    skua_field root = {"table", skua_parquet_row_type(layout), .required = true};
    const skua_parquet_column *next_column = layout->columns.items;
    skua_thrift_put_list(parent, id, SKUA_THRIFT_STRUCT, element_count(root.type));
    put_field(parent->out, root, &next_column);
}
