#include "state/attachments.h"

#include <stdlib.h>

#include "base/text.h"

/* It lies in its catalog's arena, and the list holds a reference to that. */
typedef struct skua_attachment {
    skua_stored_attachment source;
    bool is_persistent;
    skua_catalog *catalog;
    struct skua_attachment *next;
} attachment;

static skua_stored_attachment copy_source(skua_arena *arena, const skua_stored_attachment *source) {
    return (skua_stored_attachment){skua_arena_text(arena, source->name, strlen(source->name)),
                                    skua_arena_text(arena, source->location, strlen(source->location)),
                                    skua_arena_text(arena, source->options, strlen(source->options))};
}

static bool same_source(const skua_stored_attachment *a, const skua_stored_attachment *b) {
    return strcmp(a->name, b->name) == 0 && strcmp(a->location, b->location) == 0 &&
           strcmp(a->options, b->options) == 0;
}

/* `*out` lasts as long as `arena`, and is in no list yet. */
static skua_status open_defined(skua_ctx *cx, skua_arena *arena, const skua_catalog_definition *definition,
                                const skua_stored_attachment *source, bool is_persistent, attachment **out) {
    skua_catalog *catalog;
    SKUA_TRY(skua_catalog_open(cx, definition, &catalog));
    *out = SKUA_NEW(&catalog->arena, attachment);
    **out = (attachment){copy_source(&catalog->arena, source), is_persistent, catalog};
    skua_catalog_release(skua_catalog_keep(arena, catalog));
    return SKUA_OK;
}

static skua_status open_stored(skua_ctx *cx, skua_arena *arena, const skua_stored_attachment *source,
                               bool is_persistent, attachment **out) {
    skua_catalog_definition definition;
    if (skua_attachment_decode(cx, arena, source, &definition) == SKUA_OK &&
        open_defined(cx, arena, &definition, source, is_persistent, out) == SKUA_OK)
        return SKUA_OK;
    skua_error_prefix(cx, "catalog \"%s\"", source->name);
    skua_error_hint(cx, "DETACH it, and attach it again.");
    return SKUA_FAILED;
}

static skua_status reach(skua_ctx *cx, const attachment *item) {
    return item->catalog->ops->connect(cx, item->catalog);
}

/* ---- The list, under its lock ---- */

static attachment **link_to(skua_attachments *all, const char *name) {
    attachment **link = &all->first;
    while (*link && !skua_names_match((*link)->source.name, name))
        link = &(*link)->next;
    return link;
}

static void unlink_at(attachment **link) {
    attachment *item = *link;
    if (!item)
        return;
    *link = item->next;
    skua_catalog_release(item->catalog);
}

static void put_at(attachment **link, attachment *item) {
    unlink_at(link);
    skua_catalog_retain(item->catalog);
    item->next = *link;
    *link = item;
}

void skua_attachments_release(skua_attachments *attachments) {
    while (attachments->first)
        unlink_at(&attachments->first);
}

/* ---- Finding ---- */

static attachment *hold_listed(skua_arena *arena, skua_attachments *all, const char *name) {
    SKUA_SCOPED(skua_guard) guard = skua_lock(&all->list_lock);
    attachment *item = *link_to(all, name);
    if (item)
        skua_catalog_keep(arena, item->catalog);
    return item;
}

/* Brings the list in line with the row, or with its absence. */
static skua_status follow_row(skua_ctx *cx, skua_arena *arena, skua_attachments *all, const char *name,
                              const skua_stored_attachment *row, attachment **out) {
    SKUA_SCOPED(skua_guard) guard = skua_lock(&all->list_lock);
    attachment **link = link_to(all, name);
    *out = *link;
    if (*out && (!(*out)->is_persistent || (row && same_source(row, &(*out)->source)))) {
        skua_catalog_keep(arena, (*out)->catalog);
        return SKUA_OK;
    }
    *out = NULL;
    unlink_at(link);
    if (!row)
        return SKUA_OK;
    SKUA_TRY(open_stored(cx, arena, row, true, out));
    put_at(link_to(all, name), *out);
    return SKUA_OK;
}

static skua_status find(skua_ctx *cx, skua_arena *arena, skua_attachments *all, const char *name, attachment **out) {
    *out = hold_listed(arena, all, name);
    if (*out && !(*out)->is_persistent)
        return SKUA_OK;
    skua_stored_attachments rows = {0};
    SKUA_TRY(skua_stored_attachments_read(cx, arena, all->warehouse, name, &rows));
    return follow_row(cx, arena, all, name, rows.items, out);
}

skua_status skua_attachments_find(skua_ctx *cx, skua_arena *arena, skua_attachments *attachments, const char *name,
                                  skua_catalog **out) {
    attachment *item;
    SKUA_TRY(find(cx, arena, attachments, name, &item));
    *out = item ? item->catalog : NULL;
    return SKUA_OK;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const skua_attached *)a)->name, ((const skua_attached *)b)->name);
}

/* One whose options are damaged is still listed, so that it can be found and detached. */
static skua_attached describe(skua_ctx *cx, skua_arena *arena, const skua_stored_attachment *source,
                              bool is_persistent) {
    skua_catalog_definition definition;
    if (skua_attachment_decode(cx, arena, source, &definition) != SKUA_OK)
        definition.options.count = 0;
    return (skua_attached){source->name, source->location, is_persistent, skua_catalog_type(definition.options)};
}

skua_status skua_attachments_list(skua_ctx *cx, skua_arena *arena, skua_attachments *attachments,
                                  skua_attached_list *out) {
    skua_stored_attachments rows = {0};
    SKUA_TRY(skua_stored_attachments_read(cx, arena, attachments->warehouse, NULL, &rows));
    SKUA_SCOPED(skua_guard) guard = skua_lock(&attachments->list_lock);
    SKUA_EACH(row, rows) {
        const attachment *listed = *link_to(attachments, row->name);
        if (!listed || listed->is_persistent)
            SKUA_PUSH(arena, out, describe(cx, arena, row, true));
    }
    for (const attachment *item = attachments->first; item; item = item->next) {
        skua_stored_attachment source = copy_source(arena, &item->source);
        if (!item->is_persistent)
            SKUA_PUSH(arena, out, describe(cx, arena, &source, false));
    }
    if (out->count > 1)
        qsort(out->items, out->count, sizeof *out->items, compare_names);
    return SKUA_OK;
}

/* ---- Changing ---- */

static skua_status check_free(skua_ctx *cx, skua_arena *arena, skua_attachments *all, const char *name, bool *is_free) {
    skua_stored_attachments rows = {0};
    const attachment *listed = hold_listed(arena, all, name);
    SKUA_TRY(skua_stored_attachments_read(cx, arena, all->warehouse, name, &rows));
    *is_free = rows.count == 0 && (!listed || listed->is_persistent);
    return SKUA_OK;
}

skua_status skua_attachments_add(skua_ctx *cx, skua_attachments *attachments, const skua_catalog_definition *definition,
                                 bool is_persistent, bool *was_added) {
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    skua_stored_attachment source;
    attachment *item;
    SKUA_TRY(skua_attachment_encode(cx, &arena, definition, &source));
    SKUA_TRY(open_defined(cx, &arena, definition, &source, is_persistent, &item));
    SKUA_TRY(check_free(cx, &arena, attachments, source.name, was_added));
    if (!*was_added)
        return SKUA_OK;
    SKUA_TRY(reach(cx, item));

    SKUA_SCOPED(skua_guard) changing = skua_lock(&attachments->change_lock);
    SKUA_TRY(check_free(cx, &arena, attachments, source.name, was_added));
    if (*was_added && is_persistent)
        SKUA_TRY(skua_stored_attachments_add(cx, attachments->warehouse, &source, was_added));
    SKUA_SCOPED(skua_guard) guard = skua_lock(&attachments->list_lock);
    if (*was_added)
        put_at(link_to(attachments, source.name), item);
    return SKUA_OK;
}

skua_status skua_attachments_remove(skua_ctx *cx, skua_attachments *attachments, const char *name, bool *was_found) {
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    SKUA_SCOPED(skua_guard) changing = skua_lock(&attachments->change_lock);
    const attachment *listed = hold_listed(&arena, attachments, name);
    *was_found = listed && !listed->is_persistent;
    if (!*was_found)
        SKUA_TRY(skua_stored_attachments_remove(cx, attachments->warehouse, name, was_found));
    SKUA_SCOPED(skua_guard) guard = skua_lock(&attachments->list_lock);
    unlink_at(link_to(attachments, name));
    return SKUA_OK;
}

skua_status skua_attachments_refresh(skua_ctx *cx, skua_attachments *attachments, const char *name, bool *was_found) {
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    attachment *old;
    attachment *fresh;
    SKUA_TRY(find(cx, &arena, attachments, name, &old));
    *was_found = old != NULL;
    if (!old)
        return SKUA_OK;
    SKUA_TRY(open_stored(cx, &arena, &old->source, old->is_persistent, &fresh));
    SKUA_TRY(reach(cx, fresh));
    SKUA_SCOPED(skua_guard) guard = skua_lock(&attachments->list_lock);
    attachment **link = link_to(attachments, name);
    if (*link == old)
        put_at(link, fresh);
    return SKUA_OK;
}
