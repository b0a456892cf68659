/* The SQL functions that one statement calls. Each is read once, so all its calls mean the same. */
#include "sql/parser.h"
#include "statement/resolve.h"

static const char *warehouse_of(const skua_resolution *resolution) {
    return resolution->environment->globals->attachments.warehouse;
}

static const skua_sql_function *find_parsed(const skua_resolution *resolution, const char *name,
                                            skua_text_holder holder) {
    SKUA_EACH(known, resolution->functions)
        if ((*known)->home.holder == holder && strcmp((*known)->name, name) == 0)
            return *known;
    return NULL;
}

skua_status skua_resolution_add_function(skua_ctx *cx, skua_resolution *resolution, const skua_function_text *text,
                                         skua_text_holder holder, const skua_sql_function **out) {
    skua_arena *arena = resolution->arena;
    skua_sql_function *function = SKUA_NEW(arena, skua_sql_function);
    *function = (skua_sql_function){text->name, .home = {text->catalog, text->schema, holder}};
    if (skua_parse_function_text(cx, arena, skua_arena_format(arena, "%s %s", text->parameters, text->body),
                                 &function->ast) != SKUA_OK) {
        cx->error.span = (skua_span){0};
        skua_error_prefix(cx, "function \"%s\"", text->name);
        return SKUA_FAILED;
    }
    SKUA_PUSH(arena, &resolution->functions, function);
    *out = function;
    return SKUA_OK;
}

static skua_status find_held(skua_ctx *cx, skua_resolution *resolution, const char *name, skua_text_holder holder,
                             const skua_sql_function **out) {
    *out = find_parsed(resolution, name, holder);
    if (*out)
        return SKUA_OK;
    skua_function_texts stored = {0};
    if (holder == SKUA_HELD_BY_STORED_FUNCTION)
        SKUA_TRY(skua_stored_functions_read(cx, resolution->arena, warehouse_of(resolution), name, &stored));
    const skua_function_text *text = holder == SKUA_HELD_BY_STORED_FUNCTION
                                         ? stored.items
                                         : skua_named_text_find(resolution->environment->functions, name);
    return text ? skua_resolution_add_function(cx, resolution, text, holder, out) : SKUA_OK;
}

skua_status skua_resolve_function(skua_ctx *cx, void *context, const skua_namespace *home, skua_nearest *name,
                                  const skua_sql_function **out) {
    skua_resolution *resolution = context;
    bool sees_temporary = !home || home->holder == SKUA_HELD_BY_VIEW || home->holder == SKUA_HELD_BY_TEMPORARY_FUNCTION;
    *out = NULL;
    if (sees_temporary)
        SKUA_TRY(find_held(cx, resolution, name->wanted, SKUA_HELD_BY_TEMPORARY_FUNCTION, out));
    if (!*out)
        SKUA_TRY(find_held(cx, resolution, name->wanted, SKUA_HELD_BY_STORED_FUNCTION, out));
    if (*out)
        return SKUA_OK;
    resolution->missed_function = true;
    skua_function_texts stored = {0};
    SKUA_TRY(skua_stored_functions_read(cx, resolution->arena, warehouse_of(resolution), NULL, &stored));
    SKUA_EACH(text, stored)
        skua_nearest_offer(name, text->name);
    for (const skua_named_text *each = resolution->environment->functions; sees_temporary && each; each = each->next)
        skua_nearest_offer(name, each->text.name);
    return SKUA_OK;
}

bool skua_error_blames_placeholder(const skua_resolution *resolution, skua_error_code code, bool are_typed) {
    if (code == SKUA_INVALID_ARGUMENT) /* as for read_csv(NULL) */
        return true;
    bool is_about_types = code == SKUA_UNDEFINED_FUNCTION || code == SKUA_TYPE_MISMATCH || code == SKUA_CANNOT_CAST ||
                          code == SKUA_WRONG_OBJECT_TYPE || code == SKUA_INVALID_FUNCTION_DEFINITION ||
                          code == SKUA_INVALID_TEXT;
    return !are_typed && is_about_types && !resolution->missed_function;
}
