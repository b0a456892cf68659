#include "table/iceberg/schema.h"

#include <stdlib.h>

#include "table/iceberg/values.h"

static const struct {
    const char *name;
    skua_type_id id;
} primitives[] = {
    {"long", SKUA_BIGINT},
    {"string", SKUA_VARCHAR},
    {"int", SKUA_INT},
    {"date", SKUA_DATE},
    {"double", SKUA_DOUBLE},
    {"float", SKUA_REAL},
    {"boolean", SKUA_BOOLEAN},
    {"timestamp", SKUA_TIMESTAMP},
    {"timestamptz", SKUA_TIMESTAMPTZ},
    {"time", SKUA_TIME},
    {"uuid", SKUA_UUID},
    {"binary", SKUA_BINARY},
    {"unknown", SKUA_UNKNOWN},
    {"timestamp_ns", SKUA_TIMESTAMP_NS},
    {"timestamptz_ns", SKUA_TIMESTAMPTZ_NS},
};

const char *skua_iceberg_primitive_name(skua_arena *arena, skua_type type, uint32_t fixed_size) {
    if (fixed_size > 0)
        return skua_arena_format(arena, "fixed[%u]", fixed_size);
    for (size_t i = 0; i < SKUA_COUNT_OF(primitives); i++)
        if (primitives[i].id == type.id)
            return primitives[i].name;
    assert(type.id == SKUA_DECIMAL);
    return skua_arena_format(arena, "decimal(%d, %d)", type.precision, type.scale);
}

/* Reads a number of up to two digits, and the `follower` after it, with any spaces around; else gives -1. */
static int read_small_number(const char **text, char follower) {
    const char *at = *text + strspn(*text, " ");
    size_t digits = strspn(at, "0123456789");
    if (digits == 0 || digits > 2)
        return -1;
    int number = digits == 1 ? at[0] - '0' : (at[0] - '0') * 10 + (at[1] - '0');
    at += digits + strspn(at + digits, " ");
    if (*at != follower)
        return -1;
    *text = at + 1;
    return number;
}

static bool parse_primitive(const char *name, skua_field *field) {
    skua_type *out = &field->type;
    for (size_t i = 0; i < SKUA_COUNT_OF(primitives); i++) {
        if (strcmp(name, primitives[i].name) == 0) {
            *out = skua_type_of(primitives[i].id);
            return true;
        }
    }
    *out = skua_type_of(SKUA_BINARY);
    if (strncmp(name, "fixed[", strlen("fixed[")) == 0) {
        field->fixed_size = (uint32_t)strtoul(name + strlen("fixed["), NULL, 10);
        return true;
    }
    if (strncmp(name, "decimal(", strlen("decimal(")) != 0)
        return false;
    const char *rest = name + strlen("decimal(");
    int precision = read_small_number(&rest, ',');
    int scale = read_small_number(&rest, ')');
    if (precision < 1 || precision > SKUA_DECIMAL_MAX_DIGITS || scale < 0 || scale > precision || *rest)
        return false;
    *out = skua_decimal_type(precision, scale);
    return true;
}

/* These recurse as deep as the JSON is nested, which its parser has limited. */
static skua_status parse_type(skua_ctx *cx, skua_arena *arena, const skua_json *json, skua_field *field);

static skua_status add_field(skua_ctx *cx, skua_arena *arena, const char *name, const skua_json *id,
                             const skua_json *required, const skua_json *type, skua_fields *fields) {
    skua_field field = {.name = name};
    if (!name || !skua_json_int32(id, &field.id) || field.id < 0)
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "a field of the schema has no name or no id");
    skua_json_boolean(required, &field.required);
    SKUA_TRY(parse_type(cx, arena, type, &field));
    SKUA_PUSH(arena, fields, field);
    return skua_poll(cx);
}

/* A list's "element", or a map's "key" or "value". */
static skua_status add_part(skua_ctx *cx, skua_arena *arena, const skua_json *json, const char *part,
                            skua_fields *fields) {
    return add_field(cx, arena, part, skua_json_get(json, skua_arena_format(arena, "%s-id", part)),
                     skua_json_get(json, skua_arena_format(arena, "%s-required", part)), skua_json_get(json, part),
                     fields);
}

static skua_status parse_default(skua_ctx *cx, skua_arena *arena, const skua_json *json, const skua_field *field,
                                 const skua_value **out) {
    if (!skua_json_is_set(json))
        return SKUA_OK;
    skua_value *value = SKUA_NEW(arena, skua_value);
    *out = value;
    if (skua_iceberg_value_from_json(cx, arena, field, json, value) == SKUA_OK)
        return SKUA_OK;
    skua_error_prefix(cx, "default of column \"%s\"", field->name);
    return SKUA_FAILED;
}

static skua_status parse_struct(skua_ctx *cx, skua_arena *arena, const skua_json *json, skua_fields *fields) {
    const skua_json *items = skua_json_get(json, "fields");
    if (skua_json_kind_of(items) != SKUA_JSON_ARRAY)
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "the schema has no list of fields");
    SKUA_JSON_EACH(item, items) {
        SKUA_TRY(add_field(cx, arena, skua_json_text(arena, skua_json_get(item, "name")), skua_json_get(item, "id"),
                           skua_json_get(item, "required"), skua_json_get(item, "type"), fields));
        skua_field *field = &fields->items[fields->count - 1];
        SKUA_TRY(parse_default(cx, arena, skua_json_get(item, "initial-default"), field, &field->initial_default));
        SKUA_TRY(parse_default(cx, arena, skua_json_get(item, "write-default"), field, &field->write_default));
    }
    return SKUA_OK;
}

static skua_status parse_type(skua_ctx *cx, skua_arena *arena, const skua_json *json, skua_field *field) {
    bool is_object = skua_json_kind_of(json) == SKUA_JSON_OBJECT;
    const char *name = skua_json_text(arena, is_object ? skua_json_get(json, "type") : json);
    if (!name)
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "field \"%s\" has no type", field->name);
    skua_type_id id = strcmp(name, "struct") == 0 ? SKUA_STRUCT
                      : strcmp(name, "list") == 0 ? SKUA_ARRAY
                      : strcmp(name, "map") == 0  ? SKUA_MAP
                                                  : SKUA_UNKNOWN;
    if (id == SKUA_UNKNOWN) {
        field->unsupported = parse_primitive(name, field) ? NULL : name;
        return SKUA_OK;
    }
    skua_fields *children = SKUA_NEW(arena, skua_fields);
    field->type = (skua_type){.id = id, .children = children};
    if (id == SKUA_STRUCT)
        return parse_struct(cx, arena, json, children);
    if (id == SKUA_ARRAY)
        return add_part(cx, arena, json, "element", children);
    SKUA_TRY(add_part(cx, arena, json, "key", children));
    children->items[0].required = true;
    return add_part(cx, arena, json, "value", children);
}

static void number_fields(skua_arena *arena, const skua_fields *fields, int32_t parent, skua_iceberg_schema *schema) {
    int32_t first = (int32_t)schema->columns.count;
    SKUA_EACH(field, *fields) {
        SKUA_PUSH(arena, &schema->columns, *field);
        SKUA_PUSH(arena, &schema->parents, parent);
    }
    for (uint32_t i = 0; i < fields->count; i++)
        if (fields->items[i].type.id == SKUA_STRUCT)
            number_fields(arena, fields->items[i].type.children, first + (int32_t)i, schema);
}

void skua_iceberg_number_columns(skua_arena *arena, skua_iceberg_schema *schema) {
    *schema = (skua_iceberg_schema){.top_level = schema->top_level};
    number_fields(arena, &schema->top_level, -1, schema);
}

skua_status skua_iceberg_parse_schema(skua_ctx *cx, skua_arena *arena, const skua_json *json,
                                      skua_iceberg_schema *out) {
    *out = (skua_iceberg_schema){0};
    SKUA_TRY(parse_struct(cx, arena, json, &out->top_level));
    SKUA_EACH(column, out->top_level)
        if (skua_type_depth(column->type) > SKUA_MAX_TYPE_DEPTH)
            return skua_fail(cx, SKUA_TOO_COMPLEX, "column \"%s\" is nested more than %d deep", column->name,
                             SKUA_MAX_TYPE_DEPTH);
    skua_iceberg_number_columns(arena, out);
    SKUA_EACH(column, out->columns) {
        if (skua_iceberg_find_column(out, column->id) != column - out->columns.items)
            return skua_fail(cx, SKUA_DATA_CORRUPTED, "two columns have the field id %d", column->id);
        SKUA_TRY(skua_poll(cx));
    }
    return SKUA_OK;
}

int32_t skua_iceberg_find_column(const skua_iceberg_schema *schema, int32_t id) {
    for (uint32_t i = 0; i < schema->columns.count; i++)
        if (schema->columns.items[i].id == id)
            return (int32_t)i;
    return -1;
}
