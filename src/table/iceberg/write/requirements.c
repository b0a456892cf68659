/* What must be unchanged for updates to mean what they meant when they were made. */
#include <inttypes.h>

#include "table/iceberg/document.h"
#include "table/iceberg/write/history_updates.h"
#include "table/iceberg/write/layouts.h"
#include "table/iceberg/write/updates.h"

typedef struct needs {
    bool current[SKUA_LAYOUT_KINDS];
    bool last_id[SKUA_LAYOUT_KINDS];
    SKUA_LIST(const char *) refs;
} needs;

bool skua_update_is(const skua_json *update, const char *action) {
    return skua_json_is_text(skua_json_get(update, "action"), action);
}

static void need_ref(skua_arena *arena, needs *self, const char *name) {
    SKUA_EACH(known, self->refs)
        if (name && strcmp(*known, name) == 0)
            return;
    if (name)
        SKUA_PUSH(arena, &self->refs, name);
}

static needs needs_of(skua_arena *arena, const skua_json *root, skua_updates updates) {
    needs self = {0};
    SKUA_EACH(update, updates) {
        bool adds;
        const skua_layout_kind *kind = skua_layout_kind_of(*update, &adds);
        if (kind && (!adds || kind->last_id_key))
            (adds ? self.last_id : self.current)[kind - skua_layout_kinds] = true;
        if (skua_update_is(*update, "add-snapshot")) /* its rows may not fit a table that has been replaced */
            self.current[SKUA_LAYOUT_SCHEMA] = true;
        need_ref(arena, &self, skua_json_text(arena, skua_json_get(*update, "ref-name")));
        if (!skua_update_is(*update, "remove-snapshots"))
            continue;
        /* A ref that has moved may have come to one of them, or to a descendant of one. */
        need_ref(arena, &self, "main");
        SKUA_JSON_EACH_KEY(name, skua_json_get(root, "refs"))
            need_ref(arena, &self, skua_json_text(arena, name));
    }
    return self;
}

static int64_t current_id(const skua_layout_kind *kind, const skua_json *root) {
    return skua_json_member_or(root, kind->current_key, 0);
}

/* ---- For a server ---- */

static void begin_requirement(skua_json_writer *writer, const char *type) {
    skua_json_begin_object(writer);
    skua_json_put_text(skua_json_key(writer, "type"), type);
}

static void put_number(skua_json_writer *writer, const char *type, const char *key, int64_t value) {
    begin_requirement(writer, type);
    skua_json_put_int(skua_json_key(writer, key), value);
    skua_json_end_object(writer);
}

static void put_ref(skua_json_writer *writer, const skua_json *root, const char *name) {
    int64_t id = skua_ref_snapshot(root, name);
    begin_requirement(writer, "assert-ref-snapshot-id");
    skua_json_put_text(skua_json_key(writer, "ref"), name);
    if (id == SKUA_NO_SNAPSHOT)
        skua_json_put_null(skua_json_key(writer, "snapshot-id"));
    else
        skua_json_put_int(skua_json_key(writer, "snapshot-id"), id);
    skua_json_end_object(writer);
}

void skua_iceberg_put_requirements(skua_json_writer *writer, const skua_json *root, skua_updates updates) {
    SKUA_SCOPED(skua_arena) scratch = {0};
    needs self = needs_of(&scratch, root, updates);
    const skua_json *uuid = skua_json_get(root, "table-uuid");
    skua_json_begin_array(writer);
    if (skua_json_is_set(uuid)) {
        begin_requirement(writer, "assert-table-uuid");
        skua_json_put_value(skua_json_key(writer, "uuid"), uuid);
        skua_json_end_object(writer);
    }
    for (int index = 0; index < SKUA_LAYOUT_KINDS; index++) {
        const skua_layout_kind *kind = &skua_layout_kinds[index];
        if (self.last_id[index])
            put_number(writer, skua_arena_format(&scratch, "assert-%s", kind->last_id_requirement),
                       kind->last_id_requirement, skua_layout_last_id(kind, root));
        if (self.current[index])
            put_number(writer, kind->current_requirement, kind->current_key, current_id(kind, root));
    }
    SKUA_EACH(name, self.refs)
        put_ref(writer, root, *name);
    skua_json_end_array(writer);
}

/* ---- Here ---- */

static skua_status fail_changed(skua_ctx *cx, const char *what) {
    return skua_fail(cx, SKUA_CONFLICT, "another writer has changed its %s", what);
}

skua_status skua_iceberg_check_assertions(skua_ctx *cx, const skua_json *before, const skua_json *now,
                                          skua_updates updates) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    needs self = needs_of(&scratch, before, updates);
    const skua_json *uuid = skua_json_get(before, "table-uuid");
    if (skua_json_is_set(uuid) && !skua_json_are_equal(uuid, skua_json_get(now, "table-uuid")))
        return skua_fail(cx, SKUA_CONFLICT, "another writer has replaced it");
    for (int index = 0; index < SKUA_LAYOUT_KINDS; index++) {
        const skua_layout_kind *kind = &skua_layout_kinds[index];
        if ((self.last_id[index] && skua_layout_last_id(kind, before) != skua_layout_last_id(kind, now)) ||
            (self.current[index] && current_id(kind, before) != current_id(kind, now)))
            return fail_changed(cx, kind->noun);
    }
    SKUA_EACH(name, self.refs)
        if (skua_ref_snapshot(before, *name) != skua_ref_snapshot(now, *name))
            return fail_changed(cx, skua_arena_format(&scratch, "branch or tag \"%s\"", *name));
    return SKUA_OK;
}

static bool has_id(const skua_json *root, const char *list_key, const char *id_key, int64_t id) {
    return skua_iceberg_find_by_id(skua_json_get(root, list_key), id_key, id) != NULL;
}

/* A spec or an order names columns of the schema, so a change of any of the three was made with all of them in view. */
static skua_status check_layout(skua_ctx *cx, const skua_json *before, const skua_json *now,
                                const skua_layout_kind *kind, int64_t id) {
    if (has_id(before, kind->list_key, kind->id_key, id) != has_id(now, kind->list_key, kind->id_key, id))
        return fail_changed(cx, kind->noun);
    for (kind = skua_layout_kinds; kind < skua_layout_kinds + SKUA_LAYOUT_KINDS; kind++)
        if (current_id(kind, before) != current_id(kind, now))
            return fail_changed(cx, kind->noun);
    return SKUA_OK;
}

static skua_status check_unreferenced(skua_ctx *cx, const skua_json *before, const skua_json *now,
                                      const skua_json *update) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    skua_snapshot_ids ids = skua_removed_snapshots(&scratch, update);
    const skua_json *refs = skua_json_get(now, "refs");
    SKUA_JSON_EACH_KEY(name, refs) {
        if (skua_json_get_like(skua_json_get(before, "refs"), name) || skua_json_is_text(name, "main"))
            continue;
        /* A new branch may also have started at one of them, and so need its files. */
        int64_t id = skua_json_member_or(name + 1, "snapshot-id", SKUA_NO_SNAPSHOT);
        if (skua_snapshot_ids_hold(ids, name + 1) || !has_id(before, "snapshots", "snapshot-id", id))
            return fail_changed(cx, "branches or tags");
    }
    return SKUA_OK;
}

static bool differs(const skua_json *before, const skua_json *now, const char *key) {
    return skua_json_member_or(before, key, 0) != skua_json_member_or(now, key, 0);
}

/* What a server finds out when it applies the update. */
static skua_status check_fit(skua_ctx *cx, const skua_json *before, const skua_json *now, const skua_json *update) {
    bool adds;
    const skua_layout_kind *kind = skua_layout_kind_of(update, &adds);
    if (kind)
        return check_layout(cx, before, now, kind, skua_layout_id_in(kind, update));
    if (skua_update_is(update, "remove-snapshots"))
        return check_unreferenced(cx, before, now, update);
    bool adds_snapshot = skua_update_is(update, "add-snapshot");
    if ((adds_snapshot || skua_update_is(update, "upgrade-format-version")) && differs(before, now, "format-version"))
        return fail_changed(cx, "format version");
    if (adds_snapshot && (differs(before, now, "last-sequence-number") || differs(before, now, "next-row-id")))
        return skua_fail(cx, SKUA_CONFLICT, "another writer has added a snapshot");
    int64_t id = skua_json_member_or(update, "snapshot-id", SKUA_NO_SNAPSHOT);
    if (id != SKUA_NO_SNAPSHOT && !has_id(now, "snapshots", "snapshot-id", id) &&
        has_id(before, "snapshots", "snapshot-id", id))
        return skua_fail(cx, SKUA_CONFLICT, "another writer has expired snapshot %" PRId64, id);
    return SKUA_OK;
}

skua_status skua_iceberg_check_requirements(skua_ctx *cx, const skua_json *before, const skua_json *now,
                                            skua_updates updates) {
    SKUA_TRY(skua_iceberg_check_assertions(cx, before, now, updates));
    SKUA_EACH(update, updates)
        SKUA_TRY(check_fit(cx, before, now, *update));
    return SKUA_OK;
}
