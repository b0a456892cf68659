#include "table/iceberg/field_finder.h"

static bool find_in(const skua_iceberg_schema *schema, int32_t id, skua_key_column *out) {
    int32_t column = skua_iceberg_find_column(schema, id);
    if (column < 0 || skua_type_is_nested(schema->columns.items[column].type))
        return false;
    *out = (skua_key_column){&schema->top_level, (uint32_t)column};
    return true;
}

static skua_status parse_old_schemas(skua_ctx *cx, skua_field_finder *finder) {
    finder->has_old_schemas = true;
    if (!finder->metadata->schemas_text.data)
        return SKUA_OK;
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    const skua_json *all;
    SKUA_TRY(skua_json_parse(cx, &scratch, finder->metadata->schemas_text, SKUA_JSON_MAX_DEPTH, &all));
    SKUA_JSON_EACH(json, all) {
        skua_iceberg_schema *schema = SKUA_NEW(finder->arena, skua_iceberg_schema);
        SKUA_TRY(skua_iceberg_parse_schema(cx, finder->arena, json, schema));
        SKUA_PUSH(finder->arena, &finder->old_schemas, schema);
    }
    return SKUA_OK;
}

skua_status skua_find_field_by_id(skua_ctx *cx, skua_field_finder *finder, int32_t id, skua_key_column *out) {
    *out = (skua_key_column){0};
    bool is_found = find_in(&finder->metadata->schema, id, out);
    if (!is_found && !finder->has_old_schemas)
        SKUA_TRY(parse_old_schemas(cx, finder));
    for (uint32_t index = finder->old_schemas.count; !is_found && index > 0; index--)
        is_found = find_in(finder->old_schemas.items[index - 1], id, out);
    return SKUA_OK;
}
