#include "format/avro/schema.h"

#include "base/json.h"

typedef struct named_type {
    const char *name; /* without its namespace */
    const char *space;
    const skua_avro_type *type;
} named_type;

typedef struct schema_parser {
    skua_ctx *cx;
    skua_arena *arena;
    SKUA_LIST(named_type) named; /* finished types only, so that none can contain itself */
} schema_parser;

static const struct {
    const char *name;
    skua_avro_type type;
} primitives[] = {
    {"long", {SKUA_AVRO_LONG}},
    {"int", {SKUA_AVRO_LONG, .is_int = true}},
    {"null", {SKUA_AVRO_NULL, .is_empty = true}},
    {"string", {SKUA_AVRO_STRING}},
    {"bytes", {SKUA_AVRO_BYTES}},
    {"boolean", {SKUA_AVRO_BOOLEAN}},
    {"float", {SKUA_AVRO_FLOAT}},
    {"double", {SKUA_AVRO_DOUBLE}},
};

static skua_status fail_schema(schema_parser *p, const char *problem) {
    return skua_fail(p->cx, SKUA_DATA_CORRUPTED, "invalid Avro schema: %s", problem);
}

/* A name with a dot brings its own namespace. */
static named_type qualify(skua_arena *arena, const char *name, const char *space) {
    const char *dot = strrchr(name, '.');
    if (!dot)
        return (named_type){name, space, NULL};
    return (named_type){dot + 1, skua_arena_text(arena, name, (size_t)(dot - name)), NULL};
}

static skua_status find_type(schema_parser *p, const skua_json *json, const char *space, const skua_avro_type **out) {
    for (size_t i = 0; i < SKUA_COUNT_OF(primitives); i++) {
        if (skua_json_is_text(json, primitives[i].name)) {
            *out = &primitives[i].type;
            return SKUA_OK;
        }
    }
    const char *name = skua_json_text(p->arena, json);
    if (!name)
        return fail_schema(p, "a type is missing");
    named_type wanted = qualify(p->arena, name, space);
    *out = NULL;
    SKUA_EACH(named, p->named)
        if (strcmp(named->name, wanted.name) == 0 &&
            (strcmp(named->space, wanted.space) == 0 || (!*out && named->space[0] == '\0')))
            *out = named->type;
    if (!*out)
        return skua_fail(p->cx, SKUA_NOT_SUPPORTED, "Avro type \"%s\" is undefined or contains itself", name);
    return SKUA_OK;
}

static skua_status parse_type(schema_parser *p, const skua_json *json, const char *space, const skua_avro_type **out);

static skua_status parse_child(schema_parser *p, skua_avro_type *parent, const skua_json *json, const char *space,
                               const skua_avro_type **out) {
    SKUA_TRY(parse_type(p, json, space, out));
    if ((*out)->depth >= SKUA_AVRO_MAX_DEPTH)
        return skua_fail(p->cx, SKUA_TOO_COMPLEX, "Avro schema is nested more than %d levels deep",
                         SKUA_AVRO_MAX_DEPTH);
    parent->depth = (uint8_t)SKUA_MAX(parent->depth, (*out)->depth + 1);
    return SKUA_OK;
}

static skua_status parse_union(schema_parser *p, const skua_json *json, const char *space, skua_avro_type *type) {
    type->kind = SKUA_AVRO_UNION;
    SKUA_JSON_EACH(item, json) {
        skua_avro_field branch = {.id = -1};
        SKUA_TRY(parse_child(p, type, item, space, &branch.type));
        if (branch.type->kind == SKUA_AVRO_UNION)
            return fail_schema(p, "a union holds a union");
        SKUA_PUSH(p->arena, &type->fields, branch);
    }
    return SKUA_OK;
}

static skua_status parse_record(schema_parser *p, const skua_json *json, const char *space, skua_avro_type *type) {
    const skua_json *fields = skua_json_get(json, "fields");
    if (skua_json_kind_of(fields) != SKUA_JSON_ARRAY)
        return fail_schema(p, "a record has no list of fields");
    type->kind = SKUA_AVRO_RECORD;
    type->is_empty = true;
    SKUA_JSON_EACH(item, fields) {
        skua_avro_field field = {.name = skua_json_text(p->arena, skua_json_get(item, "name")), .id = -1};
        if (!field.name)
            return fail_schema(p, "a field has no name");
        skua_json_int32(skua_json_get(item, "field-id"), &field.id);
        SKUA_TRY(parse_child(p, type, skua_json_get(item, "type"), space, &field.type));
        type->is_empty &= field.type->is_empty;
        SKUA_PUSH(p->arena, &type->fields, field);
    }
    return SKUA_OK;
}

static void read_logical_type(const skua_json *json, skua_avro_type *type) {
    static const struct {
        const char *name;
        int64_t step_ns;
    } steps[] = {{"date", INT64_C(86400000000000)},   {"time-millis", 1000000}, {"timestamp-millis", 1000000},
                 {"local-timestamp-millis", 1000000}, {"time-micros", 1000},    {"timestamp-micros", 1000},
                 {"local-timestamp-micros", 1000},    {"timestamp-nanos", 1},   {"local-timestamp-nanos", 1}};
    const skua_json *name = skua_json_get(json, "logicalType");
    for (size_t i = 0; name && i < SKUA_COUNT_OF(steps); i++)
        if (skua_json_is_text(name, steps[i].name))
            type->step_ns = steps[i].step_ns;
    type->is_decimal = skua_json_is_text(name, "decimal");
    skua_json_int32(skua_json_get(json, "scale"), &type->scale);
}

static skua_status parse_fixed(schema_parser *p, const skua_json *json, skua_avro_type *type) {
    int32_t size;
    if (!skua_json_int32(skua_json_get(json, "size"), &size) || size < 0)
        return fail_schema(p, "a fixed type has no size");
    *type = (skua_avro_type){SKUA_AVRO_FIXED, .is_empty = size == 0, .size = (uint32_t)size};
    read_logical_type(json, type);
    return SKUA_OK;
}

static skua_status parse_named(schema_parser *p, const skua_json *json, const skua_json *kind, const char *space,
                               skua_avro_type *type) {
    const char *name = skua_json_text(p->arena, skua_json_get(json, "name"));
    const char *own_space = skua_json_text(p->arena, skua_json_get(json, "namespace"));
    named_type named = qualify(p->arena, name ? name : "", own_space ? own_space : space);
    SKUA_TRY(skua_poll(p->cx));
    if (skua_json_is_text(kind, "record"))
        SKUA_TRY(parse_record(p, json, named.space, type));
    else if (skua_json_is_text(kind, "fixed"))
        SKUA_TRY(parse_fixed(p, json, type));
    else
        type->kind = SKUA_AVRO_LONG;
    named.type = type;
    SKUA_PUSH(p->arena, &p->named, named);
    return SKUA_OK;
}

static skua_status parse_type(schema_parser *p, const skua_json *json, const char *space, const skua_avro_type **out) {
    if (skua_json_kind_of(json) < SKUA_JSON_ARRAY)
        return find_type(p, json, space, out);
    skua_avro_type *type = SKUA_NEW(p->arena, skua_avro_type);
    *out = type;
    if (skua_json_kind_of(json) == SKUA_JSON_ARRAY)
        return parse_union(p, json, space, type);
    const skua_json *kind = skua_json_get(json, "type");
    if (skua_json_is_text(kind, "record") || skua_json_is_text(kind, "fixed") || skua_json_is_text(kind, "enum"))
        return parse_named(p, json, kind, space, type);
    bool is_array = skua_json_is_text(kind, "array");
    if (!is_array && !skua_json_is_text(kind, "map")) {
        SKUA_TRY(parse_type(p, kind, space, out));
        if ((*out)->kind < SKUA_AVRO_FIXED && skua_json_get(json, "logicalType")) {
            *type = **out;
            read_logical_type(json, type);
            *out = type;
        }
        return SKUA_OK;
    }
    type->kind = is_array ? SKUA_AVRO_ARRAY : SKUA_AVRO_MAP;
    return parse_child(p, type, skua_json_get(json, is_array ? "items" : "values"), space, &type->item);
}

skua_status skua_avro_parse_schema(skua_ctx *cx, skua_arena *arena, skua_bytes json, const skua_avro_type **out) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    const skua_json *root;
    if (skua_json_parse(cx, &scratch, json, SKUA_JSON_MAX_DEPTH, &root) != SKUA_OK) {
        if (cx->error.code == SKUA_INVALID_TEXT)
            cx->error.code = SKUA_DATA_CORRUPTED;
        skua_error_prefix(cx, "Avro schema");
        return SKUA_FAILED;
    }
    schema_parser p = {.cx = cx, .arena = arena};
    return parse_type(&p, root, "", out);
}

const skua_avro_type *skua_avro_without_null(const skua_avro_type *type) {
    if (type->kind != SKUA_AVRO_UNION || type->fields.count != 2)
        return type;
    const skua_avro_type *first = type->fields.items[0].type;
    const skua_avro_type *second = type->fields.items[1].type;
    return first->kind == SKUA_AVRO_NULL ? second : second->kind == SKUA_AVRO_NULL ? first : type;
}
