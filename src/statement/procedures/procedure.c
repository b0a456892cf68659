#include "statement/procedures/procedure.h"

#include "sql/parser.h"
#include "vector/nested.h"

skua_memory_table *skua_procedure_give_table(skua_statement *statement, const skua_result_column *columns,
                                             size_t count) {
    const char **names = SKUA_TAKE_ARRAY(statement->arena, const char *, count);
    for (size_t column = 0; column < count; column++)
        names[column] = columns[column].name;
    skua_memory_table *table = skua_statement_give_table(statement, names, count);
    for (size_t column = 0; column < count; column++)
        table->table.schema.items[column].type = skua_type_of(columns[column].type);
    return table;
}

void skua_procedure_give_counts(skua_statement *statement, const char *const *names, const int64_t *counts,
                                size_t count) {
    skua_memory_table *table = skua_statement_give_table(statement, names, count);
    skua_value *row = SKUA_TAKE_ARRAY(statement->arena, skua_value, count);
    for (size_t column = 0; column < count; column++) {
        row[column] = skua_value_integer(skua_type_of(SKUA_BIGINT), counts[column]);
        table->table.schema.items[column].type = row[column].type;
    }
    skua_memory_table_add(table, row);
}

const char *skua_argument_text(skua_arena *arena, const skua_value *value) {
    return value->is_null ? NULL : skua_arena_text(arena, skua_string_data(&value->as.string), value->as.string.length);
}

skua_procedure_options skua_argument_options(skua_arena *arena, const skua_value *map) {
    skua_procedure_options options = {0};
    if (map->is_null)
        return options;
    skua_string parts[] = {skua_map_part(&map->as.string, SKUA_MAP_KEYS),
                           skua_map_part(&map->as.string, SKUA_MAP_VALUES)};
    skua_nested names = skua_nested_open(&parts[0]), values = skua_nested_open(&parts[1]);
    for (uint32_t index = 0; index < names.count; index++) {
        skua_value name = skua_nested_get(&names, index, skua_type_of(SKUA_VARCHAR));
        skua_value value = skua_nested_get(&values, index, skua_type_of(SKUA_VARCHAR));
        SKUA_PUSH(arena, &options, {skua_argument_text(arena, &name), skua_argument_text(arena, &value)});
    }
    return options;
}

static skua_status place_in_catalog(skua_ctx *cx, skua_statement *statement, const char *typed, skua_names *parts) {
    skua_catalog *catalog = NULL;
    SKUA_TRY(skua_resolve_catalog(cx, &statement->resolution, typed, &catalog));
    if (parts->count > 2 && skua_names_match(parts->items[0].text, catalog->name))
        return SKUA_OK;
    skua_namespace current = skua_environment_namespace(statement->environment);
    skua_names placed = {0};
    SKUA_PUSH(statement->arena, &placed, {catalog->name});
    if (parts->count == 1)
        SKUA_PUSH(statement->arena, &placed,
                  {skua_names_match(current.catalog, catalog->name) ? current.schema : SKUA_DEFAULT_NAMESPACE});
    SKUA_EACH(part, *parts)
        SKUA_PUSH(statement->arena, &placed, *part);
    *parts = placed;
    return SKUA_OK;
}

skua_status skua_argument_table_name(skua_ctx *cx, skua_statement *statement, const char *catalog, const char *text,
                                     skua_span span, skua_qualified_name *out) {
    if (skua_parse_table_name(cx, statement->arena, text, out) != SKUA_OK) {
        SKUA_TRY(skua_poll(cx));
        skua_error_set(cx, SKUA_SYNTAX_ERROR, span, "\"%s\" is not a table's name", text);
        skua_error_hint(cx, "Put a part that is no plain word in double quotes, as in 'sales.\"2026 orders\"'.");
        return SKUA_FAILED;
    }
    if (catalog)
        SKUA_TRY(place_in_catalog(cx, statement, catalog, &out->parts));
    out->span = span;
    SKUA_EACH(part, out->parts)
        part->span = span;
    return SKUA_OK;
}
