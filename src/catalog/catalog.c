#include "catalog/catalog.h"

#include "base/text.h"
#include "table/iceberg/inspect/inspect.h"

/* A hint may look for a table in other namespaces, at one listing each. */
enum { MAX_NAMESPACES_SEARCHED = 16 };

void *skua_catalog_new(const skua_catalog_ops *ops, const char *name, size_t size) {
    skua_arena arena = {0};
    skua_catalog *catalog = skua_arena_zeroed(&arena, size);
    *catalog = (skua_catalog){.ops = ops, .name = skua_arena_text(&arena, name, strlen(name)), .holders = 1};
    catalog->arena = arena;
    return catalog;
}

skua_catalog *skua_catalog_retain(skua_catalog *catalog) {
    catalog->holders++;
    return catalog;
}

void skua_catalog_release(skua_catalog *catalog) {
    if (!catalog || --catalog->holders > 0)
        return;
    catalog->ops->close(catalog);
    skua_arena arena = catalog->arena;
    skua_arena_release(&arena);
}

static void release_kept(void *catalog) {
    skua_catalog_release(catalog);
}

skua_catalog *skua_catalog_keep(skua_arena *arena, skua_catalog *catalog) {
    skua_arena_defer(arena, release_kept, skua_catalog_retain(catalog));
    return catalog;
}

skua_status skua_catalog_refuse_writing(skua_ctx *cx, const skua_catalog *catalog) {
    return skua_fail(cx, SKUA_NOT_SUPPORTED, "writing to %s is not supported: catalog \"%s\" can only be read",
                     catalog->read_only_kind, catalog->name);
}

/* ---- Listing ---- */

void skua_catalog_names_sort(skua_catalog_names *names) {
    if (names->count < 2)
        return;
    skua_texts_sort((void *)names->items, names->count, sizeof *names->items);
    uint32_t kept = 1;
    for (uint32_t index = 1; index < names->count; index++)
        if (strcmp(names->items[index], names->items[kept - 1]) != 0)
            names->items[kept++] = names->items[index];
    names->count = kept;
}

skua_status skua_catalog_list_namespaces(skua_ctx *cx, skua_arena *arena, skua_catalog *catalog, const char *towards,
                                         skua_catalog_names *out) {
    SKUA_TRY(catalog->ops->list_namespaces(cx, arena, catalog, towards, out));
    if (catalog->has_default_namespace)
        SKUA_PUSH(arena, out, SKUA_DEFAULT_NAMESPACE);
    skua_catalog_names_sort(out);
    return SKUA_OK;
}

skua_status skua_catalog_list_tables(skua_ctx *cx, skua_arena *arena, skua_catalog *catalog, const char *schema,
                                     skua_catalog_names *out) {
    SKUA_TRY(catalog->ops->list_tables(cx, arena, catalog, schema, out));
    skua_catalog_names_sort(out);
    return SKUA_OK;
}

/* ---- Finding ---- */

/* `*out` is NULL if no name matches. */
static skua_status match_name(skua_ctx *cx, const char *kind, skua_catalog_names names, const char *typed,
                              const char **out) {
    const char *rival = NULL;
    *out = NULL;
    SKUA_EACH(name, names) {
        if (strcmp(*name, typed) == 0) {
            *out = *name;
            return SKUA_OK;
        }
        if (skua_names_match(*name, typed)) {
            rival = *out;
            *out = *name;
        }
    }
    if (!rival)
        return SKUA_OK;
    skua_error_set(cx, SKUA_AMBIGUOUS_ALIAS, (skua_span){0}, "%s name \"%s\" is ambiguous", kind, typed);
    skua_error_hint(cx, "Write \"%s\" or \"%s\" exactly.", rival, *out);
    return SKUA_FAILED;
}

static bool hint_nearest(skua_ctx *cx, skua_catalog_names names, const char *typed) {
    skua_nearest nearest = {.wanted = typed};
    SKUA_EACH(name, names)
        skua_nearest_offer(&nearest, *name);
    skua_nearest_hint(cx, &nearest);
    return nearest.best != NULL;
}

static skua_status fail_not_found(skua_ctx *cx, skua_catalog *catalog) {
    if (catalog->ops->hint_if_absent)
        catalog->ops->hint_if_absent(cx, catalog);
    return SKUA_FAILED;
}

skua_status skua_catalog_find_namespace(skua_ctx *cx, skua_arena *arena, skua_catalog *catalog, const char *schema,
                                        const char **out) {
    bool is_default = strcmp(schema, SKUA_DEFAULT_NAMESPACE) == 0;
    *out = SKUA_DEFAULT_NAMESPACE;
    if (is_default && catalog->has_default_namespace && catalog->is_remote)
        return SKUA_OK;
    skua_catalog_names names = {0};
    SKUA_TRY(skua_catalog_list_namespaces(cx, arena, catalog, schema, &names));
    SKUA_TRY(match_name(cx, "schema", names, schema, out));
    if (*out)
        return SKUA_OK;
    skua_error_set(cx, SKUA_UNDEFINED_SCHEMA, (skua_span){0}, "schema \"%s\" does not exist", schema);
    if (!hint_nearest(cx, names, schema) && is_default)
        skua_error_hint(cx, "Name one of those that SHOW SCHEMAS FROM %s lists.", catalog->name);
    return fail_not_found(cx, catalog);
}

skua_status skua_catalog_find_table(skua_ctx *cx, skua_arena *arena, skua_catalog *catalog, const char *schema,
                                    const char *name, const char **out) {
    skua_catalog_names tables = {0};
    SKUA_TRY(skua_catalog_list_tables(cx, arena, catalog, schema, &tables));
    return match_name(cx, "table", tables, name, out);
}

/* `*out` stays NULL unless some namespace has a table of this name. */
static skua_status find_elsewhere(skua_ctx *cx, skua_arena *arena, skua_catalog *catalog, const char *name,
                                  const char **out) {
    skua_catalog_names schemas = {0};
    SKUA_TRY(skua_catalog_list_namespaces(cx, arena, catalog, NULL, &schemas));
    for (uint32_t i = 0; i < SKUA_MIN(schemas.count, (uint32_t)MAX_NAMESPACES_SEARCHED) && !*out; i++) {
        skua_catalog_names tables = {0};
        SKUA_TRY(catalog->ops->list_tables(cx, arena, catalog, schemas.items[i], &tables));
        SKUA_EACH(table, tables)
            if (skua_names_match(*table, name))
                *out = skua_arena_format(arena, "%s.%s", schemas.items[i], *table);
    }
    return SKUA_OK;
}

static skua_status fail_no_table(skua_ctx *cx, skua_arena *arena, skua_catalog *catalog, skua_catalog_names siblings,
                                 const char *name) {
    const char *elsewhere = NULL;
    if (!catalog->is_remote)
        SKUA_TRY(find_elsewhere(cx, arena, catalog, name, &elsewhere));
    skua_error_set(cx, SKUA_UNDEFINED_TABLE, (skua_span){0}, "table \"%s\" does not exist", name);
    if (!hint_nearest(cx, siblings, name) && elsewhere)
        skua_error_hint(cx, "Did you mean \"%s\"?", elsewhere);
    return fail_not_found(cx, catalog);
}

/* Spares a remote catalog the listings for "t$files". */
static skua_status load_metadata_table(skua_ctx *cx, skua_arena *arena, skua_catalog *catalog,
                                       skua_iceberg_options options, const skua_table_name *name, skua_table **out) {
    const char *suffix = strrchr(name->name, '$');
    if (!suffix || !skua_iceberg_is_metadata_table(suffix + 1))
        return SKUA_OK;
    options.metadata_table = suffix + 1;
    const char *base = skua_arena_text(arena, name->name, (size_t)(suffix - name->name));
    return catalog->ops->load_table(cx, arena, catalog, name->schema, base, options, out);
}

static skua_status list_siblings(skua_ctx *cx, skua_arena *arena, skua_catalog *catalog, skua_table_name *name,
                                 skua_catalog_names *out) {
    if (skua_catalog_find_namespace(cx, arena, catalog, name->schema, &name->schema) == SKUA_OK &&
        skua_catalog_list_tables(cx, arena, catalog, name->schema, out) == SKUA_OK)
        return SKUA_OK;
    if (cx->error.code == SKUA_PERMISSION_DENIED)
        skua_error_prefix(cx, "table \"%s\" was not found as it is spelled", name->name);
    return SKUA_FAILED;
}

/* Replaces the typed spellings in `name` by the stored ones. */
static skua_status load_by_listing(skua_ctx *cx, skua_arena *arena, skua_catalog *catalog, skua_iceberg_options options,
                                   skua_table_name *name, skua_table **out) {
    skua_catalog_names tables = {0};
    const char *stored;
    const char *typed = name->name;
    const char *suffix = strrchr(typed, '$');
    SKUA_TRY(list_siblings(cx, arena, catalog, name, &tables));
    SKUA_TRY(match_name(cx, "table", tables, typed, &stored));
    if (!stored && suffix) {
        const char *base = skua_arena_text(arena, typed, (size_t)(suffix - typed));
        SKUA_TRY(match_name(cx, "table", tables, base, &stored));
        options.metadata_table = suffix + 1;
        typed = skua_iceberg_is_metadata_table(options.metadata_table) ? base : typed;
    }
    if (stored)
        SKUA_TRY(catalog->ops->load_table(cx, arena, catalog, name->schema, stored, options, out));
    if (!*out && catalog->ops->refuse_other)
        SKUA_TRY(catalog->ops->refuse_other(cx, catalog, name->schema, typed));
    if (!*out)
        return fail_no_table(cx, arena, catalog, tables, typed);
    name->name = skua_arena_format(arena, "%s%s", stored, options.metadata_table ? suffix : "");
    return SKUA_OK;
}

skua_status skua_catalog_load_table(skua_ctx *cx, skua_arena *arena, skua_catalog *catalog,
                                    const skua_table_name *typed, skua_table **out) {
    skua_table_name name = {.catalog = skua_arena_text(arena, catalog->name, strlen(catalog->name)),
                            .schema = skua_arena_text(arena, typed->schema, strlen(typed->schema)),
                            .name = skua_arena_text(arena, typed->name, strlen(typed->name))};
    SKUA_EACH(argument, typed->arguments) {
        if (name.arguments.count > 0 || !argument->name || !skua_iceberg_is_travel_option(argument->name))
            return skua_fail(cx, SKUA_INVALID_ARGUMENT, "table \"%s\" takes no argument but a version or a time",
                             name.name);
        SKUA_PUSH(arena, &name.arguments, *argument);
    }
    skua_iceberg_options options = {.point = name.arguments.items};
    /* Most names are typed as they are stored, and then nothing needs listing. */
    SKUA_TRY(catalog->ops->load_table(cx, arena, catalog, name.schema, name.name, options, out));
    if (!*out && catalog->is_remote)
        SKUA_TRY(load_metadata_table(cx, arena, catalog, options, &name, out));
    if (!*out)
        SKUA_TRY(load_by_listing(cx, arena, catalog, options, &name, out));
    (*out)->name = name;
    return SKUA_OK;
}
