#include "table/iceberg/write/fate.h"

#include "base/text.h"
#include "table/iceberg/document.h"
#include "table/iceberg/properties.h"
#include "table/iceberg/write/history_updates.h"
#include "table/iceberg/write/layouts.h"

static const skua_json *added_by(const skua_json *update) {
    return skua_update_is(update, "add-snapshot") ? skua_json_get(update, "snapshot") : NULL;
}

const skua_json *skua_first_added_snapshot(skua_updates updates) {
    SKUA_EACH(update, updates)
        if (added_by(*update))
            return added_by(*update);
    return NULL;
}

bool skua_has_same_uuid(const skua_json *root, const skua_json *other) {
    const skua_json *uuid = skua_json_get(root, "table-uuid");
    return !skua_json_is_set(uuid) || skua_json_are_equal(uuid, skua_json_get(other, "table-uuid"));
}

static const skua_json *find_snapshot(const skua_json *root, const char *key, int64_t value) {
    return skua_iceberg_find_by_id(skua_json_get(root, "snapshots"), key, value);
}

/* One that has expired may still be named by its child. */
bool skua_shows_added_snapshot(const skua_json *root, skua_updates updates) {
    SKUA_EACH(update, updates) {
        int64_t id;
        if (skua_iceberg_read_id(skua_json_get(added_by(*update), "snapshot-id"), &id) &&
            (find_snapshot(root, "snapshot-id", id) || find_snapshot(root, "parent-snapshot-id", id)))
            return true;
    }
    return false;
}

/* ---- Updates that add no snapshot ---- */

static bool are_alike_but_for_spaces(const skua_json *a, const skua_json *b) {
    for (uint32_t at = 0, other = 0;; at++, other++) {
        while (at < a->length && a->text[at] == ' ')
            at++;
        while (other < b->length && b->text[other] == ' ')
            other++;
        if (at == a->length || other == b->length || a->text[at] != b->text[other])
            return at == a->length && other == b->length;
    }
}

/* A server writes metadata in its own way: it adds or drops nulls, and respells types and default values. */
static bool are_alike(const skua_json *a, const skua_json *b) {
    if (!skua_json_is_set(a) || !skua_json_is_set(b) || a->kind != b->kind)
        return !skua_json_is_set(a) && !skua_json_is_set(b);
    if (a->kind <= SKUA_JSON_STRING)
        return skua_json_are_equal(a, b);
    const skua_json *other = NULL;
    SKUA_JSON_EACH(item, a)
        if (!are_alike(item, other = skua_json_next_item(b, other)))
            return false;
    SKUA_JSON_EACH_KEY(key, b)
        if (skua_json_is_set(key + 1) && !skua_json_get_like(a, key))
            return false;
    SKUA_JSON_EACH_KEY(key, a) {
        const skua_json *twin = skua_json_get_like(b, key);
        bool is_default = skua_json_is_text(key, "initial-default") || skua_json_is_text(key, "write-default");
        bool is_decimal = key[1].length > strlen("\"decimal(") && skua_text_starts_with(key[1].text, "\"decimal(");
        if (!(twin && (is_default || (is_decimal && are_alike_but_for_spaces(key + 1, twin)))) &&
            !are_alike(key + 1, twin))
            return false;
    }
    return !skua_json_next_item(b, other);
}

static const skua_json *fields_of(const skua_json *root, const skua_layout_kind *kind, int64_t id) {
    return skua_json_get(skua_iceberg_find_by_id(skua_json_get(root, kind->list_key), kind->id_key, id), "fields");
}

static bool keeps_any_removed(const skua_json *root, const skua_json *update) {
    SKUA_SCOPED(skua_arena) scratch = {0};
    skua_snapshot_ids ids = skua_removed_snapshots(&scratch, update);
    const skua_json *snapshots = ids.count ? skua_json_get(root, "snapshots") : NULL;
    SKUA_JSON_EACH(snapshot, snapshots)
        if (skua_snapshot_ids_hold(ids, snapshot))
            return true;
    return false;
}

static bool agree_on(const skua_json *wanted, const skua_json *now, const char *member, const skua_json *key) {
    return are_alike(skua_json_get_like(skua_json_get(wanted, member), key),
                     skua_json_get_like(skua_json_get(now, member), key));
}

/* Whether what the update touches is the same in both. */
static bool holds(const skua_json *wanted, const skua_json *now, const skua_json *update) {
    bool adds;
    const skua_layout_kind *kind = skua_layout_kind_of(update, &adds);
    if (kind && adds) {
        int64_t id = skua_layout_id_in(kind, update);
        return are_alike(fields_of(wanted, kind, id), fields_of(now, kind, id));
    }
    if (kind || skua_update_is(update, "set-location")) {
        const char *key = kind ? kind->current_key : "location";
        return are_alike(skua_json_get(wanted, key), skua_json_get(now, key));
    }
    if (skua_update_is(update, "upgrade-format-version"))
        return skua_iceberg_format_version(now) >= skua_iceberg_format_version(wanted);
    SKUA_JSON_EACH_KEY(name, skua_json_get(update, "updates"))
        if (!agree_on(wanted, now, "properties", name))
            return false;
    SKUA_JSON_EACH(name, skua_json_get(update, "removals"))
        if (!agree_on(wanted, now, "properties", name))
            return false;
    return agree_on(wanted, now, "refs", skua_json_get(update, "ref-name")) && !keeps_any_removed(now, update);
}

static skua_status all_hold(skua_ctx *cx, const skua_json *before, const skua_json *now, skua_updates updates,
                            bool *out) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    SKUA_SCOPED(skua_buffer) text = skua_buffer_for(cx);
    const skua_json *wanted;
    SKUA_TRY(skua_iceberg_apply_updates(cx, before, NULL, updates, &text));
    SKUA_TRY(skua_iceberg_parse_json(cx, &scratch, skua_buffer_bytes(&text), &wanted));
    *out = true;
    SKUA_EACH(update, updates)
        *out = *out && holds(wanted, now, *update);
    return SKUA_OK;
}

/* ---- Proofs that it has not landed, for a commit that does not show ---- */

/* Then nothing can have wiped out its traces. */
static bool is_at_most_one_commit_on(const skua_iceberg_source *before, const skua_iceberg_source *now) {
    const skua_json *log = skua_json_get(now->root, "metadata-log"), *last = NULL;
    SKUA_JSON_EACH(entry, log)
        last = entry;
    return strcmp(before->file.path, now->file.path) == 0 ||
           skua_json_is_text(skua_json_get(last, "metadata-file"), before->file.path);
}

/* A sequence number is given out once. Version 1 has none, but its branch went from the parent to one child. */
static bool lost_its_place(const skua_json *before, const skua_json *now, const skua_json *snapshot) {
    if (skua_iceberg_format_version(before) >= 2) {
        int64_t number = skua_json_member_or(snapshot, "sequence-number", 0);
        return skua_json_member_or(now, "last-sequence-number", 0) < number ||
               find_snapshot(now, "sequence-number", number);
    }
    int64_t parent = skua_json_member_or(snapshot, "parent-snapshot-id", SKUA_NO_SNAPSHOT);
    if (parent == SKUA_NO_SNAPSHOT || parent != skua_ref_snapshot(before, "main"))
        return false;
    int64_t ancestor = skua_ref_snapshot(now, "main");
    for (uint32_t left = skua_json_count(skua_json_get(now, "snapshots")); left > 0 && ancestor != parent; left--)
        ancestor =
            skua_json_member_or(find_snapshot(now, "snapshot-id", ancestor), "parent-snapshot-id", SKUA_NO_SNAPSHOT);
    return ancestor == parent && parent != skua_ref_snapshot(now, "main");
}

/* A snapshot that was removed never comes back, and an id is given out once. */
static bool is_contradicted(const skua_json *now, const skua_json *update) {
    bool adds;
    const skua_layout_kind *kind = skua_layout_kind_of(update, &adds);
    if (!kind || !adds)
        return keeps_any_removed(now, update);
    const skua_json *stored = fields_of(now, kind, skua_layout_id_in(kind, update));
    return stored && !are_alike(skua_json_get(skua_json_get(update, kind->item_key), "fields"), stored);
}

skua_status skua_iceberg_find_fate(skua_ctx *cx, const skua_iceberg_source *before, const skua_iceberg_source *now,
                                   skua_updates updates, skua_fate *out) {
    const skua_json *snapshot = skua_first_added_snapshot(updates);
    bool is_so = false;
    *out = skua_shows_added_snapshot(now->root, updates) ? SKUA_FATE_LANDED : SKUA_FATE_UNSURE;
    if (*out == SKUA_FATE_LANDED || !skua_has_same_uuid(before->root, now->root))
        return SKUA_OK;
    if (!snapshot)
        SKUA_TRY(all_hold(cx, before->root, now->root, updates, &is_so));
    bool is_absent =
        is_at_most_one_commit_on(before, now) || (snapshot && lost_its_place(before->root, now->root, snapshot));
    SKUA_EACH(update, updates)
        is_absent = is_absent || is_contradicted(now->root, *update);
    *out = is_so ? SKUA_FATE_HOLDS : is_absent ? SKUA_FATE_ABSENT : SKUA_FATE_UNSURE;
    return SKUA_OK;
}
