#include "table/paimon/schema.h"

#include <stdlib.h>

#include "base/text.h"
#include "index/key.h"
#include "table/iceberg/document.h"

enum { NEWEST_VERSION = 3 };

typedef struct parser {
    skua_ctx *cx;
    skua_arena *arena;
    skua_paimon_schema *schema;
} parser;

static skua_status parse_type(const parser *p, const skua_json *json, uint32_t depth, skua_field *field,
                              skua_paimon_column *column);

static skua_status parse_fields(const parser *p, const skua_json *array, uint32_t depth, skua_fields *fields,
                                const skua_paimon_column **out) {
    uint32_t count = skua_json_count(array);
    if (skua_json_kind_of(array) != SKUA_JSON_ARRAY)
        return skua_iceberg_fail_missing(p->cx, "fields");
    skua_paimon_column *columns = SKUA_NEW_ARRAY(p->arena, skua_paimon_column, count);
    *fields = (skua_fields){SKUA_NEW_ARRAY(p->arena, skua_field, count)};
    *out = columns;
    SKUA_JSON_EACH(json, array) {
        skua_paimon_column *column = &columns[fields->count];
        skua_field *field = &fields->items[fields->count++];
        field->name = skua_json_text(p->arena, skua_json_get(json, "name"));
        if (!field->name)
            return skua_iceberg_fail_missing(p->cx, "name");
        if (!skua_json_int32(skua_json_get(json, "id"), &field->id) || field->id < 0)
            return skua_iceberg_fail_missing(p->cx, "id");
        SKUA_TRY(parse_type(p, skua_json_get(json, "type"), depth, field, column));
        SKUA_PUSH(p->arena, &p->schema->by_id, column);
    }
    return skua_poll(p->cx);
}

/* A MULTISET is stored as a map from its elements to their counts. */
static skua_status parse_collection(const parser *p, const skua_json *json, const char *name, uint32_t depth,
                                    skua_field *field, skua_paimon_column *column) {
    skua_type count = skua_type_of(SKUA_INT);
    bool is_array = skua_text_starts_with(name, "ARRAY"), is_map = skua_text_starts_with(name, "MAP");
    field->type = is_array ? skua_array_type(p->arena, count) : skua_map_type(p->arena, count, count);
    skua_field *fields = field->type.children->items;
    skua_paimon_column *children = SKUA_NEW_ARRAY(p->arena, skua_paimon_column, 2);
    column->children = children;
    SKUA_TRY(parse_type(p, skua_json_get(json, is_map ? "key" : "element"), depth, fields, children));
    if (is_map)
        return parse_type(p, skua_json_get(json, "value"), depth, &fields[1], &children[1]);
    if (!is_array)
        children[1] = (skua_paimon_column){&fields[1], {SKUA_PAIMON_INT}};
    return SKUA_OK;
}

static skua_status parse_type(const parser *p, const skua_json *json, uint32_t depth, skua_field *field,
                              skua_paimon_column *column) {
    bool is_nested = skua_json_kind_of(json) == SKUA_JSON_OBJECT;
    const char *name = skua_json_text(p->arena, is_nested ? skua_json_get(json, "type") : json);
    if (!name)
        return skua_iceberg_fail_missing(p->cx, "type");
    if (depth >= SKUA_MAX_TYPE_DEPTH)
        return skua_fail(p->cx, SKUA_TOO_COMPLEX, "a type is nested too deeply");
    *column =
        (skua_paimon_column){field, is_nested ? (skua_paimon_type){SKUA_PAIMON_OTHER} : skua_paimon_type_parse(name)};
    field->type = skua_paimon_sql_type(column->type);
    field->required |= depth == 0 && skua_text_ends_with(name, " NOT NULL");
    if (is_nested && skua_text_starts_with(name, "ROW") && skua_json_count(skua_json_get(json, "fields")) > 0) {
        skua_fields *children = SKUA_NEW(p->arena, skua_fields);
        field->type = (skua_type){SKUA_STRUCT, .children = children};
        return parse_fields(p, skua_json_get(json, "fields"), depth + 1, children, &column->children);
    }
    if (is_nested && (skua_text_starts_with(name, "ARRAY") || skua_text_starts_with(name, "MAP") ||
                      skua_text_starts_with(name, "MULTISET")))
        return parse_collection(p, json, name, depth + 1, field, column);
    field->unsupported = column->type.kind == SKUA_PAIMON_OTHER ? name : NULL;
    return SKUA_OK;
}

static int compare_ids(const void *a, const void *b) {
    int32_t left = (*(const skua_paimon_column *const *)a)->field->id;
    int32_t right = (*(const skua_paimon_column *const *)b)->field->id;
    return (left > right) - (left < right);
}

static void renumber(const skua_fields *fields, uint64_t outer) {
    enum { FIRST_MADE_ID = 1 << 30 };
    for (uint32_t at = 0; fields && at < fields->count; at++) {
        skua_field *field = &fields->items[at];
        int32_t step = field->id >= 0 ? field->id : -1 - (int32_t)at;
        uint64_t digest = skua_index_digest((skua_bytes){(const uint8_t *)&step, sizeof step}, outer);
        if (field->id >= 0)
            field->id = (int32_t)(FIRST_MADE_ID + digest % FIRST_MADE_ID);
        renumber(field->type.children, digest);
    }
}

static skua_status sort_by_id(const parser *p, bool renumbers) {
    SKUA_EACH(field, p->schema->fields)
        renumber(renumbers ? field->type.children : NULL, (uint64_t)field->id);
    const skua_paimon_column **columns = p->schema->by_id.items;
    uint32_t count = p->schema->by_id.count;
    if (count == 0)
        return skua_fail(p->cx, SKUA_DATA_CORRUPTED, "it has no column");
    qsort((void *)columns, count, sizeof(skua_paimon_column *), compare_ids);
    for (uint32_t at = 1; at < count; at++) {
        p->schema->repeats_ids |= columns[at]->field->id == columns[at - 1]->field->id;
        if (p->schema->repeats_ids && renumbers)
            return skua_fail(p->cx, SKUA_DATA_CORRUPTED, "columns \"%s\" and \"%s\" have the same field id",
                             columns[at - 1]->field->name, columns[at]->field->name);
    }
    return SKUA_OK;
}

static skua_status parse_keys(const parser *p, const skua_json *root) {
    static const char *const keys[] = {"partitionKeys", "primaryKeys"};
    for (size_t key = 0; key < SKUA_COUNT_OF(keys); key++)
        if (skua_json_kind_of(skua_json_get(root, keys[key])) != SKUA_JSON_ARRAY)
            return skua_iceberg_fail_missing(p->cx, keys[key]);
    p->schema->has_primary_key = skua_json_count(skua_json_get(root, "primaryKeys")) > 0;
    SKUA_JSON_EACH(key, skua_json_get(root, "partitionKeys")) {
        const char *name = skua_json_text(p->arena, key);
        const skua_paimon_column *column = name ? skua_paimon_column_named(p->schema, name) : NULL;
        if (!column)
            return skua_fail(p->cx, SKUA_DATA_CORRUPTED, "partition key \"%s\" is not a column", name ? name : "");
        SKUA_PUSH(p->arena, &p->schema->partition_keys, (uint32_t)(column - p->schema->columns));
    }
    return SKUA_OK;
}

static skua_status decode(skua_ctx *cx, skua_arena *arena, skua_bytes bytes, bool renumbers, const void **out) {
    const skua_json *root;
    SKUA_TRY(skua_paimon_parse_json(cx, arena, bytes, NEWEST_VERSION, &root));
    skua_paimon_schema *schema = SKUA_NEW(arena, skua_paimon_schema);
    *schema = (skua_paimon_schema){skua_paimon_json_count(root, "id", -1),
                                   skua_paimon_json_count(root, "timeMillis", 0), skua_index_digest(bytes, 0)};
    if (schema->id < 0)
        return skua_iceberg_fail_missing(cx, "id");
    parser p = {cx, arena, schema};
    SKUA_TRY(parse_fields(&p, skua_json_get(root, "fields"), 0, &schema->fields, &schema->columns));
    SKUA_TRY(sort_by_id(&p, renumbers));
    SKUA_TRY(parse_keys(&p, root));
    const skua_json *options = skua_json_get(root, "options");
    SKUA_JSON_EACH_KEY(key, options) {
        skua_paimon_setting option = {skua_json_text(arena, key), skua_json_text(arena, key + 1)};
        if (skua_json_kind_of(key + 1) == SKUA_JSON_BOOLEAN || skua_json_kind_of(key + 1) == SKUA_JSON_NUMBER)
            option.value = skua_arena_text(arena, key[1].text, key[1].length);
        if (option.name && option.value)
            SKUA_PUSH(arena, &schema->options, option);
    }
    *out = schema;
    return SKUA_OK;
}

skua_status skua_paimon_schema_decode(skua_ctx *cx, skua_arena *arena, skua_bytes bytes, const void **out) {
    return decode(cx, arena, bytes, false, out);
}

skua_status skua_paimon_schema_decode_renumbered(skua_ctx *cx, skua_arena *arena, skua_bytes bytes, const void **out) {
    return decode(cx, arena, bytes, true, out);
}

const skua_paimon_column *skua_paimon_find_column(const skua_paimon_schema *schema, int32_t id) {
    const skua_paimon_column *wanted = &(skua_paimon_column){&(skua_field){.id = id}};
    const skua_paimon_column *const *found =
        (const skua_paimon_column *const *)bsearch((const void *)&wanted, (const void *)schema->by_id.items,
                                                   schema->by_id.count, sizeof(skua_paimon_column *), compare_ids);
    return found ? *found : NULL;
}

const skua_paimon_column *skua_paimon_column_named(const skua_paimon_schema *schema, const char *name) {
    for (uint32_t position = 0; position < schema->fields.count; position++)
        if (strcmp(schema->fields.items[position].name, name) == 0)
            return &schema->columns[position];
    return NULL;
}

const char *skua_paimon_option(const skua_paimon_schema *schema, const char *name) {
    SKUA_EACH(option, schema->options)
        if (strcmp(option->name, name) == 0)
            return option->value;
    return NULL;
}

bool skua_paimon_option_is(const skua_paimon_schema *schema, const char *name, const char *value) {
    const char *given = skua_paimon_option(schema, name);
    return given && skua_names_match(given, value);
}

skua_paimon_names skua_paimon_option_names(skua_arena *arena, const skua_paimon_schema *schema, const char *name) {
    skua_paimon_names names = {0};
    for (const char *at = skua_paimon_option(schema, name); at && *at; at += *at == ',') {
        at += strspn(at, " ");
        size_t length = strcspn(at, ","), kept = length;
        while (kept > 0 && at[kept - 1] == ' ')
            kept--;
        SKUA_PUSH(arena, &names, skua_arena_text(arena, at, kept));
        at += length;
    }
    return names;
}
