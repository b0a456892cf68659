#include "statement/environment.h"

#include "base/text.h"
#include "optimizer/optimizer.h"

/* The two metadata caches each have half of their setting. */
static size_t cache_capacity(const skua_settings *settings, int kind) {
    if (kind == SKUA_CACHE_COLUMNS)
        return (size_t)SKUA_MIN(settings->data_cache_max_bytes, settings->memory_limit_bytes / 2);
    return (size_t)SKUA_MIN(settings->metadata_cache_max_bytes, settings->memory_limit_bytes / 4) / 2;
}

void skua_globals_init(skua_globals *globals, const char *warehouse) {
    globals->attachments.warehouse = warehouse;
    globals->settings = globals->defaults = skua_settings_default();
    skua_budget_init(&globals->budget, NULL, (size_t)globals->settings.memory_limit_bytes);
    for (int kind = 0; kind < SKUA_CACHE_KINDS; kind++)
        skua_cache_init(&globals->caches[kind], &globals->budget, cache_capacity(&globals->settings, kind));
}

void skua_globals_release(skua_globals *globals) {
    skua_attachments_release(&globals->attachments);
    for (int kind = 0; kind < SKUA_CACHE_KINDS; kind++)
        skua_cache_release(&globals->caches[kind]);
}

static void release_cache(void *cache) {
    skua_cache_release(cache);
}

void skua_globals_lend_caches(skua_globals *globals, skua_arena *arena, skua_query *query) {
    if (query->settings.reference_mode)
        return;
    for (int kind = 0; kind < SKUA_CACHE_KINDS; kind++)
        if (kind == SKUA_CACHE_COLUMNS ? query->settings.data_cache_enabled : query->settings.metadata_cache_enabled)
            query->caches[kind] = &globals->caches[kind];
    query->own_cache = SKUA_NEW(arena, skua_cache);
    skua_cache_init(query->own_cache, &query->budget, cache_capacity(&query->settings, SKUA_CACHE_FILE_METADATA));
    skua_arena_defer(arena, release_cache, query->own_cache);
}

void skua_environment_release(skua_environment *environment) {
    skua_block_end(NULL, environment, false);
    while (environment->relations)
        skua_environment_drop_relation(environment, environment->relations);
    skua_named_text_remove(&environment->functions, NULL);
    skua_named_text_remove(&environment->prepared, NULL);
    skua_buffer_release(&environment->used);
    skua_catalog_release(environment->catalog);
}

static skua_settings global_settings(skua_globals *globals) {
    SKUA_SCOPED(skua_guard) guard = skua_lock(&globals->lock);
    return globals->settings;
}

skua_settings skua_environment_settings(skua_environment *environment) {
    skua_settings settings = global_settings(environment->globals);
    for (uint64_t bits = environment->overridden; bits; bits &= bits - 1)
        skua_setting_copy(skua_setting_at((size_t)__builtin_ctzll(bits)), &environment->own_settings, &settings);
    return settings;
}

static void set_global(skua_globals *globals, const skua_setting *setting, const skua_settings *source) {
    SKUA_SCOPED(skua_guard) guard = skua_lock(&globals->lock);
    skua_setting_copy(setting, source, &globals->settings);
    globals->budget.limit_bytes = (size_t)globals->settings.memory_limit_bytes;
    for (int kind = 0; kind < SKUA_CACHE_KINDS; kind++)
        skua_cache_resize(&globals->caches[kind], cache_capacity(&globals->settings, kind));
}

skua_status skua_environment_set(skua_ctx *cx, skua_environment *environment, const skua_setting *setting,
                                 const char *text, bool global) {
    skua_settings changed = environment->globals->defaults;
    if (text) {
        SKUA_TRY(skua_setting_assign(cx, setting, text, &changed));
        if (changed.disabled_passes[0]) /* only the optimizer knows its passes */
            SKUA_TRY(skua_optimizer_check_disabled(cx, changed.disabled_passes));
    }
    uint64_t bit = UINT64_C(1) << skua_setting_index(setting);
    environment->overridden &= ~bit;
    if (global || setting->is_global) {
        set_global(environment->globals, setting, &changed);
    } else if (text) {
        skua_setting_copy(setting, &changed, &environment->own_settings);
        environment->overridden |= bit;
    }
    return SKUA_OK;
}

skua_namespace skua_environment_namespace(skua_environment *environment) {
    if (environment->used.size == 0)
        return (skua_namespace){environment->catalog->name, SKUA_DEFAULT_NAMESPACE};
    const char *catalog = skua_buffer_text(&environment->used);
    return (skua_namespace){catalog, catalog + strlen(catalog) + 1};
}

skua_status skua_environment_use(skua_ctx *cx, skua_environment *environment, skua_namespace chosen) {
    skua_buffer names = {0};
    if (chosen.catalog)
        skua_buffer_format(&names, "%s%c%s", chosen.catalog, '\0', chosen.schema);
    SKUA_TRY(skua_buffer_check(cx, &names));
    skua_buffer_release(&environment->used);
    environment->used = names;
    return SKUA_OK;
}

skua_status skua_environment_find_catalog(skua_ctx *cx, skua_arena *arena, skua_environment *environment,
                                          const char *name, skua_catalog **out) {
    *out = environment->catalog;
    if (skua_names_match(name, environment->catalog->name))
        return SKUA_OK;
    return skua_attachments_find(cx, arena, &environment->globals->attachments, name, out);
}

skua_status skua_environment_list_catalogs(skua_ctx *cx, skua_arena *arena, skua_environment *environment,
                                           skua_catalog_names *out) {
    skua_attached_list attached = {0};
    SKUA_TRY(skua_attachments_list(cx, arena, &environment->globals->attachments, &attached));
    SKUA_PUSH(arena, out, environment->catalog->name);
    SKUA_EACH(catalog, attached)
        SKUA_PUSH(arena, out, catalog->name);
    return SKUA_OK;
}

skua_status skua_environment_fail_no_catalog(skua_ctx *cx, skua_environment *environment, const char *name) {
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    skua_catalog_names names = {0};
    SKUA_TRY(skua_environment_list_catalogs(cx, &arena, environment, &names));
    skua_nearest nearest = {.wanted = name};
    for (uint32_t attached = 1; attached < names.count; attached++)
        skua_nearest_offer(&nearest, names.items[attached]);
    skua_error_set(cx, SKUA_UNDEFINED_CATALOG, (skua_span){0}, "catalog \"%s\" does not exist", name);
    skua_error_hint(cx, "The warehouse's catalog is \"%s\"%s.", environment->catalog->name,
                    names.count > 1 ? ", and SHOW CATALOGS lists the attached ones" : "");
    skua_nearest_hint(cx, &nearest);
    return SKUA_FAILED;
}

/* Two relations never differ only in case, so the first match is the one. */
skua_temporary_relation *skua_environment_find_relation(const skua_environment *environment, const char *name) {
    skua_temporary_relation *relation = environment->relations;
    while (relation && !skua_names_match(relation->name, name))
        relation = relation->next;
    return relation;
}

void skua_environment_hint_relation(skua_ctx *cx, const skua_environment *environment, const char *name) {
    skua_nearest nearest = {.wanted = name};
    for (const skua_temporary_relation *relation = environment->relations; relation; relation = relation->next)
        skua_nearest_offer(&nearest, relation->name);
    skua_nearest_hint(cx, &nearest);
}

void skua_environment_add_relation(skua_environment *environment, skua_temporary_relation *relation) {
    skua_temporary_relation **link = &environment->relations;
    while (*link && strcmp((*link)->name, relation->name) < 0)
        link = &(*link)->next;
    relation->next = *link;
    *link = relation;
    if (environment->block.is_open)
        SKUA_PUSH(&environment->block.arena, &environment->block.undos, {.created = relation});
}

void skua_environment_drop_relation(skua_environment *environment, skua_temporary_relation *relation) {
    skua_temporary_relation **link = &environment->relations;
    while (*link != relation)
        link = &(*link)->next;
    *link = relation->next;
    if (environment->block.is_open)
        SKUA_PUSH(&environment->block.arena, &environment->block.undos, {.dropped = relation});
    else
        skua_relation_free(relation);
}

void skua_relation_free(skua_temporary_relation *relation) {
    skua_arena arena = relation->arena;
    skua_arena_release(&arena);
}
