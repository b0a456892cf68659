#include "statement/views/stored.h"

#include "statement/open_ahead.h"

bool skua_catalog_holds_views(const skua_environment *environment, const char *catalog) {
    return skua_names_match(catalog, environment->catalog->name);
}

skua_status skua_read_stored_views(skua_ctx *cx, skua_resolution *resolution, const char *catalog, const char *schema,
                                   const char *name, skua_view_texts *out) {
    const skua_environment *environment = resolution->environment;
    if (!skua_catalog_holds_views(environment, catalog))
        return SKUA_OK;
    return skua_stored_views_read(cx, resolution->arena, environment->globals->attachments.warehouse, schema, name,
                                  out);
}

const skua_view *skua_stored_view(skua_arena *arena, const skua_view_text *text) {
    skua_view view = {text->name,
                      text->query,
                      {text->column_names.items, text->column_names.count},
                      {text->home_catalog, text->home_schema, SKUA_HELD_BY_STORED_VIEW}};
    return skua_arena_copy(arena, &view, sizeof view);
}

static const skua_view *find_kept(const skua_resolution *resolution, const char *schema, const char *name) {
    SKUA_EACH(kept, resolution->stored_views)
        if (strcmp(kept->schema, schema) == 0 && skua_names_match(kept->view->name, name))
            return kept->view;
    return NULL;
}

const skua_view *skua_resolution_keep_view(skua_resolution *resolution, const skua_view_text *text) {
    const skua_view *view = skua_stored_view(resolution->arena, text);
    SKUA_PUSH(resolution->arena, &resolution->stored_views, {text->schema, view});
    return view;
}

/* `*out` is NULL if there is none. */
static skua_status find_view(skua_ctx *cx, skua_resolution *resolution, const skua_table_name *name,
                             skua_nearest *nearest, const skua_view **out) {
    skua_catalog *catalog = NULL;
    const char *schema = NULL;
    skua_view_texts texts = {0};
    SKUA_TRY(skua_resolve_catalog(cx, resolution, name->catalog, &catalog));
    SKUA_TRY(skua_catalog_find_namespace(cx, resolution->arena, catalog, name->schema, &schema));
    *out = find_kept(resolution, schema, name->name);
    if (*out)
        return SKUA_OK;
    SKUA_TRY(skua_read_stored_views(cx, resolution, catalog->name, schema, name->name, &texts));
    if (texts.count > 0) {
        *out = skua_resolution_keep_view(resolution, texts.items);
        return skua_open_view_ahead(cx, resolution, *out);
    }
    SKUA_TRY(skua_read_stored_views(cx, resolution, catalog->name, schema, NULL, &texts));
    SKUA_EACH(text, texts)
        skua_nearest_offer(nearest, text->name);
    return SKUA_OK;
}

/* A skua.db that cannot be read, as another user's, must not hide that a table's name is misspelt. */
skua_status skua_resolve_stored_view(skua_ctx *cx, skua_resolution *resolution, const skua_table_name *name,
                                     const skua_view **out) {
    if (!skua_catalog_holds_views(resolution->environment, name->catalog))
        return SKUA_FAILED;
    *out = NULL;
    skua_error about_table = cx->error;
    skua_nearest nearest = {.wanted = name->name};
    bool is_readable = find_view(cx, resolution, name, &nearest, out) == SKUA_OK;
    SKUA_TRY(skua_poll(cx));
    if (is_readable && *out && *out == resolution->view_being_replaced)
        return skua_fail(cx, SKUA_INVALID_DEFINITION, "view \"%s\" would read itself", (*out)->name);
    if (is_readable && *out)
        return SKUA_OK;
    const char *trouble = is_readable ? NULL : skua_arena_copy_text(resolution->arena, cx->error.message);
    cx->error = about_table;
    if (trouble && !about_table.hint[0])
        skua_error_hint(cx, "If it is a view: %s.", trouble);
    else if (!about_table.hint[0])
        skua_nearest_hint(cx, &nearest);
    return SKUA_FAILED;
}

skua_status skua_check_no_view(skua_ctx *cx, skua_resolution *resolution, const char *catalog, const char *schema,
                               const char *name) {
    skua_view_texts views = {0};
    SKUA_TRY(skua_read_stored_views(cx, resolution, catalog, schema, name, &views));
    return views.count == 0 ? SKUA_OK
                            : skua_fail(cx, SKUA_DUPLICATE_TABLE, "view \"%s\" already exists", views.items[0].name);
}

skua_status skua_clear_schema_of_views(skua_ctx *cx, skua_resolution *resolution, const char *catalog,
                                       const char *schema, bool cascades) {
    skua_view_texts views = {0};
    SKUA_TRY(skua_read_stored_views(cx, resolution, catalog, schema, NULL, &views));
    if (views.count == 0)
        return SKUA_OK;
    if (cascades)
        return skua_stored_views_remove(cx, resolution->environment->globals->attachments.warehouse, views);
    skua_error_set(cx, SKUA_DEPENDENT_OBJECTS, (skua_span){0}, "cannot drop schema \"%s\" because it has view \"%s\"",
                   schema, views.items[0].name);
    skua_error_hint(cx, "Drop its views first.");
    return SKUA_FAILED;
}
