#include "table/iceberg/delete_key.h"

#include "table/schema.h"

static bool find_in(const skua_fields *schema, int32_t id, skua_key_column *out) {
    const skua_field *field;
    for (uint32_t number = 0; (field = skua_schema_field(schema, number)); number++) {
        if (field->id == id) {
            *out = (skua_key_column){schema, number};
            return !skua_type_is_nested(field->type);
        }
    }
    return false;
}

static skua_status parse_old_schemas(skua_ctx *cx, skua_key_finder *finder) {
    finder->has_old_schemas = true;
    if (!finder->metadata->schemas_text.data)
        return SKUA_OK;
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    const skua_json *all;
    SKUA_TRY(skua_json_parse(cx, &scratch, finder->metadata->schemas_text, SKUA_JSON_MAX_DEPTH, &all));
    SKUA_JSON_EACH(json, all) {
        skua_iceberg_schema *schema = SKUA_NEW(finder->arena, skua_iceberg_schema);
        SKUA_TRY(skua_iceberg_parse_schema(cx, finder->arena, json, schema));
        SKUA_PUSH(finder->arena, &finder->old_schemas, &schema->top_level);
    }
    return SKUA_OK;
}

/* Gives its position in the finder's columns. */
static skua_status find_column(skua_ctx *cx, skua_key_finder *finder, const skua_delete_file *file, int32_t id,
                               uint32_t *out) {
    for (*out = 0; *out < finder->columns.count; ++*out)
        if (skua_schema_field(finder->columns.items[*out].schema, finder->columns.items[*out].field)->id == id)
            return SKUA_OK;
    skua_key_column column;
    bool is_found = find_in(&finder->metadata->schema.top_level, id, &column);
    if (!is_found && !finder->has_old_schemas)
        SKUA_TRY(parse_old_schemas(cx, finder));
    for (uint32_t index = finder->old_schemas.count; !is_found && index > 0; index--)
        is_found = find_in(finder->old_schemas.items[index - 1], id, &column);
    if (!is_found)
        return skua_fail(cx, SKUA_DATA_CORRUPTED,
                         "equality delete file \"%s\" has field %d as a key, but no schema has it as a single value",
                         file->path, id);
    SKUA_PUSH(finder->arena, &finder->columns, column);
    return SKUA_OK;
}

skua_status skua_find_delete_key(skua_ctx *cx, skua_key_finder *finder, const skua_delete_file *file,
                                 const skua_delete_key **out) {
    skua_arena *arena = finder->arena;
    skua_delete_key *key = SKUA_NEW(arena, skua_delete_key);
    skua_types types = {0};
    SKUA_EACH(id, file->entry.key_ids) {
        uint32_t position;
        SKUA_TRY(find_column(cx, finder, file, *id, &position));
        skua_key_column column = finder->columns.items[position];
        SKUA_PUSH(arena, &key->positions, position);
        SKUA_PUSH(arena, &types, skua_schema_field(column.schema, column.field)->type);
        SKUA_PUSH(arena, &key->table.schema,
                  column.schema->items[skua_schema_path(arena, column.schema, column.field).items[0]]);
    }
    for (uint32_t index = 0; index < key->positions.count; index++) {
        skua_key_column column = finder->columns.items[key->positions.items[index]];
        skua_positions path = skua_schema_path(arena, column.schema, column.field);
        uint32_t number = index;
        for (uint32_t step = 1; step < path.count; step++)
            number = skua_schema_child(&key->table.schema, number, path.items[step]);
        SKUA_PUSH(arena, &key->columns, {index, number});
    }
    key->layout = skua_delete_keys_layout(arena, types);
    *out = key;
    return SKUA_OK;
}
