/* The list, and the system tables in it. */
#include "session/table_functions.h"

#include "base/settings_table.h"
#include "expr/registry.h"
#include "statement/environment.h"
#include "table/files/csv/functions.h"
#include "table/files/file_lists.h"
#include "table/files/json/read_json.h"
#include "table/files/read_parquet.h"
#include "table/memory_table.h"
#include "vector/pack.h"

static skua_status check_no_arguments(skua_ctx *cx, const skua_table_name *call) {
    if (call->arguments.count > 0)
        return skua_fail(cx, SKUA_UNDEFINED_FUNCTION, "table function \"%s\" takes no arguments", call->name);
    return SKUA_OK;
}

static skua_status open_settings(skua_ctx *cx, skua_arena *arena, const skua_table_name *call, skua_table **out) {
    SKUA_TRY(check_no_arguments(cx, call));
    static const char *const columns[] = {"name", "value", "default_value", "type", "description"};
    skua_memory_table *table = skua_memory_table_new(arena, columns, SKUA_COUNT_OF(columns));
    skua_settings defaults = skua_settings_default();
    for (size_t index = 0; skua_setting_at(index); index++) {
        const skua_setting *setting = skua_setting_at(index);
        skua_setting_text value = skua_setting_show(setting, &cx->query->settings);
        skua_setting_text fixed_default = skua_setting_show(setting, &defaults);
        const char *row[] = {setting->name, value.text,
                             setting->machine_default ? setting->machine_default : fixed_default.text,
                             skua_setting_kind_name(setting->kind), setting->description};
        skua_memory_table_add_texts(table, row);
    }
    *out = &table->table;
    return SKUA_OK;
}

enum { ALIASES_COLUMN = 5, VOLATILITY_COLUMN = 6 };

static skua_status add_function(skua_ctx *cx, skua_memory_table *table, const char *kind, const skua_registered *f) {
    static const char *const volatilities[] = {"immutable", "stable", "volatile"};
    skua_arena *arena = table->arena;
    SKUA_LIST(skua_value) aliases = {0};
    const char *rest = f->aliases;
    for (skua_bytes alias; (alias = skua_alias_next(&rest)).size > 0;)
        SKUA_PUSH(arena, &aliases,
                  skua_valid_text(arena, skua_arena_text(arena, (const char *)alias.data, alias.size)));
    const char *texts[] = {f->name, kind, f->usage, f->summary, f->category, "", volatilities[f->volatility]};
    skua_value row[SKUA_COUNT_OF(texts)];
    for (size_t column = 0; column < SKUA_COUNT_OF(texts); column++)
        row[column] = skua_valid_text(arena, texts[column]);
    SKUA_TRY(skua_pack_value(cx, arena, table->table.schema.items[ALIASES_COLUMN].type, aliases.items, aliases.count,
                             &row[ALIASES_COLUMN]));
    skua_memory_table_add(table, row);
    return SKUA_OK;
}

static skua_status add_sql_function(skua_ctx *cx, skua_memory_table *table, const char *category,
                                    const skua_function_text *text) {
    const char *usage = skua_arena_format(table->arena, "%s%s", text->name, text->parameters);
    SKUA_TRY(add_function(
        cx, table, "sql",
        &(skua_registered){.category = category, .name = text->name, .usage = usage, .summary = text->body}));
    /* It is its body's, which only a call shows. */
    ((skua_value *)table->rows.items[table->rows.count - 1])[VOLATILITY_COLUMN].is_null = true;
    return SKUA_OK;
}

/* A skua.db that cannot be read, as another user's, must not hide the built-in functions. */
static skua_status add_sql_functions(skua_ctx *cx, skua_memory_table *table, const skua_environment *environment) {
    for (const skua_named_text *each = environment->functions; each; each = each->next)
        SKUA_TRY(add_sql_function(cx, table, "temporary", &each->text));
    skua_function_texts stored = {0};
    if (skua_stored_functions_read(cx, table->arena, environment->globals->attachments.warehouse, NULL, &stored) !=
        SKUA_OK)
        SKUA_PUSH(table->arena, &table->table.notices,
                  skua_arena_format(table->arena, "stored functions are left out: %s", cx->error.message));
    SKUA_EACH(text, stored)
        SKUA_TRY(add_sql_function(cx, table, "stored", text));
    return skua_poll(cx);
}

static skua_status open_functions(skua_ctx *cx, skua_arena *arena, const skua_table_name *call, skua_table **out) {
    SKUA_TRY(check_no_arguments(cx, call));
    static const char *const columns[] = {"name", "kind", "usage", "summary", "category", "aliases", "volatility"};
    static const char *const kinds[] = {"scalar", "aggregate", "window"};
    skua_memory_table *table = skua_memory_table_new(arena, columns, SKUA_COUNT_OF(columns));
    table->table.schema.items[ALIASES_COLUMN].type = skua_array_type(arena, skua_type_of(SKUA_VARCHAR));
    const skua_registered *function;
    for (size_t index = 0; (function = skua_registered_at(index)); index++)
        SKUA_TRY(add_function(cx, table, skua_name_is_operator(function->name) ? "operator" : kinds[function->kind],
                              function));
    for (const skua_table_function *const *each = skua_table_functions; *each; each++)
        SKUA_TRY(add_function(cx, table, "table",
                              &(skua_registered){.volatility = SKUA_STABLE,
                                                 .category = "tables",
                                                 .name = (*each)->name,
                                                 .aliases = (*each)->aliases,
                                                 .usage = (*each)->usage,
                                                 .summary = (*each)->summary}));
    SKUA_TRY(add_sql_functions(cx, table, call->environment));
    *out = &table->table;
    return SKUA_OK;
}

static void add_catalog(skua_memory_table *table, const skua_attached *catalog, const char *kind) {
    skua_arena *arena = table->arena;
    skua_value row[] = {skua_valid_text(arena, catalog->name), skua_valid_text(arena, catalog->type),
                        skua_valid_text(arena, kind), skua_valid_text(arena, catalog->location),
                        skua_value_boolean(catalog->is_persistent)};
    skua_memory_table_add(table, row);
}

static skua_status open_catalogs(skua_ctx *cx, skua_arena *arena, const skua_table_name *call, skua_table **out) {
    SKUA_TRY(check_no_arguments(cx, call));
    const skua_environment *environment = call->environment;
    skua_attachments *attachments = &environment->globals->attachments;
    skua_attached_list attached = {0};
    SKUA_TRY(skua_attachments_list(cx, arena, attachments, &attached));
    static const char *const columns[] = {"name", "type", "kind", "location", "persistent"};
    skua_memory_table *table = skua_memory_table_new(arena, columns, SKUA_COUNT_OF(columns));
    table->table.schema.items[SKUA_COUNT_OF(columns) - 1].type = skua_type_of(SKUA_BOOLEAN);
    add_catalog(table, &(skua_attached){environment->catalog->name, attachments->warehouse, true, "iceberg"},
                "warehouse");
    SKUA_EACH(catalog, attached)
        add_catalog(table, catalog, skua_catalog_kind(catalog->location));
    *out = &table->table;
    return SKUA_OK;
}

static const skua_table_function read_parquet_function = {.name = "read_parquet",
                                                          .usage = "read_parquet(path, option => value, ...)",
                                                          .summary = "The rows of Parquet files.",
                                                          .aliases = "parquet_scan",
                                                          .open = skua_read_parquet_open};

static const skua_table_function read_json_function = {.name = "read_json",
                                                       .usage = "read_json(path, option => value, ...)",
                                                       .summary = "The rows of JSON files.",
                                                       .aliases = "read_json_auto read_ndjson read_ndjson_auto",
                                                       .open = skua_read_json_open};

static const skua_table_function read_csv_function = {.name = "read_csv",
                                                      .usage = "read_csv(path, option => value, ...)",
                                                      .summary = "The rows of CSV files.",
                                                      .aliases = "read_csv_auto",
                                                      .open = skua_read_csv_open};

static const skua_table_function sniff_csv_function = {.name = "sniff_csv",
                                                       .usage = "sniff_csv(path, option => value, ...)",
                                                       .summary = "Every guess that read_csv would make.",
                                                       .open = skua_sniff_csv_open};

static const skua_table_function settings_function = {.name = "skua_settings",
                                                      .usage = "skua_settings()",
                                                      .summary = "Every setting, with the value in force.",
                                                      .open = open_settings};

static const skua_table_function functions_function = {.name = "skua_functions",
                                                       .usage = "skua_functions()",
                                                       .summary = "Every function, with its usage.",
                                                       .open = open_functions};

static const skua_table_function catalogs_function = {.name = "skua_catalogs",
                                                      .usage = "skua_catalogs()",
                                                      .summary = "The warehouse's catalog and the attached ones.",
                                                      .open = open_catalogs};

const skua_table_function *const skua_table_functions[] = {&skua_generate_series_function,
                                                           &skua_range_function,
                                                           &skua_iceberg_scan_function,
                                                           &skua_paimon_scan_function,
                                                           &skua_lake_file_list_function,
                                                           &skua_file_cache_list_function,
                                                           &read_csv_function,
                                                           &read_json_function,
                                                           &read_parquet_function,
                                                           &catalogs_function,
                                                           &functions_function,
                                                           &settings_function,
                                                           &sniff_csv_function,
                                                           NULL};
