/* SET, RESET and SHOW of a setting. */
#include "base/text.h"
#include "statement/handlers.h"

static skua_status find_setting(skua_ctx *cx, const skua_name *name, const skua_setting **out) {
    return skua_setting_find(cx, name->text, out) == SKUA_OK ? SKUA_OK : skua_fail_located(cx, name->span);
}

skua_status skua_handle_set(skua_ctx *cx, skua_statement *statement) {
    const skua_ast_statement *ast = statement->ast;
    if (!ast->setting.text) {
        for (size_t index = 0; skua_setting_at(index); index++)
            SKUA_TRY(skua_environment_set(cx, statement->environment, skua_setting_at(index), NULL, ast->global));
        return SKUA_OK;
    }
    const skua_setting *setting = NULL;
    SKUA_TRY(find_setting(cx, &ast->setting, &setting));
    const char *value = ast->kind == SKUA_AST_SET ? ast->value : NULL;
    if (skua_environment_set(cx, statement->environment, setting, value, ast->global) != SKUA_OK)
        return skua_fail_located(cx, ast->value_span);
    return SKUA_OK;
}

static void show_all(const skua_settings *settings, skua_statement *statement) {
    static const char *const columns[] = {"name", "value", "description"};
    skua_memory_table *table = skua_statement_give_table(statement, columns, SKUA_COUNT_OF(columns));
    for (size_t index = 0; skua_setting_at(index); index++) {
        const skua_setting *setting = skua_setting_at(index);
        skua_setting_text value = skua_setting_show(setting, settings);
        skua_memory_table_add_texts(table, (const char *[]){setting->name, value.text, setting->description});
    }
}

/* A misspelt keyword after SHOW parses as a setting's name. */
static skua_status hint_at_listing(skua_ctx *cx, const char *word) {
    static const char *const listings[] = {"CATALOGS", "SCHEMAS", "NAMESPACES", "DATABASES", "TABLES", "ALL"};
    skua_nearest nearest = {.wanted = word};
    for (size_t index = 0; index < SKUA_COUNT_OF(listings) && !cx->error.hint[0]; index++)
        skua_nearest_offer(&nearest, listings[index]);
    skua_nearest_hint(cx, &nearest);
    return SKUA_FAILED;
}

skua_status skua_handle_show_setting(skua_ctx *cx, skua_statement *statement) {
    if (!statement->ast->setting.text) {
        show_all(&cx->query->settings, statement);
        return SKUA_OK;
    }
    const skua_setting *setting = NULL;
    if (find_setting(cx, &statement->ast->setting, &setting) != SKUA_OK)
        return hint_at_listing(cx, statement->ast->setting.text);
    skua_setting_text value = skua_setting_show(setting, &cx->query->settings);
    skua_memory_table_add_texts(skua_statement_give_table(statement, &setting->name, 1), (const char *[]){value.text});
    return SKUA_OK;
}
