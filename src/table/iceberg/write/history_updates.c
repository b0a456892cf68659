#include "table/iceberg/write/history_updates.h"

#include <inttypes.h>
#include <stdlib.h>

#include "table/iceberg/document.h"

static const char ID[] = "snapshot-id";

static int64_t id_in(const skua_json *object) {
    return skua_json_member_or(object, ID, SKUA_NO_SNAPSHOT);
}

static int compare_ids(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

skua_snapshot_ids skua_removed_snapshots(skua_arena *arena, const skua_json *update) {
    skua_snapshot_ids ids = {0};
    const skua_json *listed = skua_json_get(update, "snapshot-ids");
    SKUA_JSON_EACH(item, listed) {
        int64_t id;
        if (skua_iceberg_read_id(item, &id))
            SKUA_PUSH(arena, &ids, id);
    }
    if (ids.items)
        qsort(ids.items, ids.count, sizeof *ids.items, compare_ids);
    return ids;
}

bool skua_snapshot_ids_hold(skua_snapshot_ids ids, const skua_json *object) {
    int64_t id = id_in(object);
    return ids.items && bsearch(&id, ids.items, ids.count, sizeof id, compare_ids);
}

int64_t skua_ref_snapshot(const skua_json *root, const char *name) {
    if (strcmp(name, "main") == 0)
        return skua_json_member_or(root, "current-snapshot-id", SKUA_NO_SNAPSHOT);
    return id_in(skua_json_get(skua_json_get(root, "refs"), name));
}

static void raise_to(skua_draft *draft, const char *key, int64_t value) {
    if (value > skua_draft_integer(draft, key, -1))
        skua_draft_set_integer(draft, key, value);
}

skua_status skua_history_complete(skua_draft *draft) {
    skua_draft_items *refs = skua_draft_object(draft, "refs");
    int64_t current = skua_draft_integer(draft, "current-snapshot-id", SKUA_NO_SNAPSHOT);
    if (current == SKUA_NO_SNAPSHOT || id_in(skua_draft_items_get(refs, skua_bytes_of("main"))) == current)
        return SKUA_OK;
    const skua_json *ref;
    SKUA_TRY(skua_draft_parse(
        draft, skua_arena_format(draft->arena, "{\"snapshot-id\":%" PRId64 ",\"type\":\"branch\"}", current), &ref));
    skua_draft_items_set(draft->arena, refs, skua_bytes_of("main"), ref);
    return SKUA_OK;
}

/* ---- Updates ---- */

static skua_status check_not_behind(const skua_draft *draft, const skua_json *snapshot, const char *key, int64_t least,
                                    int64_t *out) {
    if (!skua_json_int64(skua_json_get(snapshot, key), out))
        return skua_iceberg_fail_missing(draft->cx, key);
    if (*out >= least)
        return SKUA_OK;
    return skua_fail(draft->cx, SKUA_WRONG_STATE, "the new snapshot's %s is %" PRId64 ", and must be at least %" PRId64,
                     key, *out, least);
}

skua_status skua_history_add_snapshot(skua_draft *draft, const skua_json *update) {
    const skua_json *snapshot = skua_json_get(update, "snapshot");
    int64_t version = skua_draft_integer(draft, "format-version", 1);
    int64_t number, rows;
    if (id_in(snapshot) == SKUA_NO_SNAPSHOT)
        return skua_iceberg_fail_missing(draft->cx, ID);
    if (version >= 2) {
        int64_t last = skua_draft_integer(draft, "last-sequence-number", 0);
        SKUA_TRY(check_not_behind(draft, snapshot, "sequence-number", last + (last < INT64_MAX), &number));
        skua_draft_set_integer(draft, "last-sequence-number", number);
    }
    if (version >= 3) {
        SKUA_TRY(
            check_not_behind(draft, snapshot, "first-row-id", skua_draft_integer(draft, "next-row-id", 0), &number));
        SKUA_TRY(check_not_behind(draft, snapshot, "added-rows", 0, &rows));
        if (__builtin_add_overflow(number, rows, &number))
            return skua_fail(draft->cx, SKUA_LIMIT_EXCEEDED, "the table has no row ids left");
        skua_draft_set_integer(draft, "next-row-id", number);
    }
    raise_to(draft, "last-updated-ms", skua_json_member_or(snapshot, "timestamp-ms", 0));
    skua_draft_append(draft, "snapshots", snapshot);
    return SKUA_OK;
}

static skua_status read_ref_name(const skua_draft *draft, const skua_json *update, skua_bytes *out) {
    *out = skua_json_string(draft->arena, skua_json_get(update, "ref-name"));
    return out->data ? SKUA_OK : skua_iceberg_fail_missing(draft->cx, "ref-name");
}

skua_status skua_history_set_ref(skua_draft *draft, const skua_json *update) {
    skua_bytes name;
    SKUA_TRY(read_ref_name(draft, update, &name));
    const skua_json *type = skua_json_get(update, "type");
    bool is_main = skua_json_is_text(skua_json_get(update, "ref-name"), "main");
    if (!skua_json_is_text(type, "branch") && (is_main || !skua_json_is_text(type, "tag")))
        return skua_fail(draft->cx, SKUA_INVALID_ARGUMENT, "\"%s\" must be a branch%s", name.data,
                         is_main ? "" : " or a tag");
    if (!skua_draft_find(draft, "snapshots", ID, id_in(update)))
        return skua_fail(draft->cx, SKUA_UNDEFINED_OBJECT, "snapshot %" PRId64 " does not exist", id_in(update));
    skua_draft fields = skua_draft_of(draft->cx, draft->arena, update);
    const skua_json *ref;
    skua_draft_set(&fields, "action", NULL);
    skua_draft_set(&fields, "ref-name", NULL);
    SKUA_TRY(skua_draft_finish(&fields, &ref));
    skua_draft_items_set(draft->arena, skua_draft_object(draft, "refs"), name, ref);
    return SKUA_OK;
}

skua_status skua_history_remove_ref(skua_draft *draft, const skua_json *update) {
    skua_bytes name;
    SKUA_TRY(read_ref_name(draft, update, &name));
    skua_draft_items_set(draft->arena, skua_draft_object(draft, "refs"), name, NULL);
    return SKUA_OK;
}

static void remove_listed(skua_draft_items *items, skua_snapshot_ids ids) {
    uint32_t kept = 0;
    SKUA_EACH(item, *items)
        if (!skua_snapshot_ids_hold(ids, item->value))
            items->items[kept++] = *item;
    items->count = kept;
}

/* With a gap in it, the log would show the snapshot before the gap as current for too long. So it starts after. */
static void trim_log(skua_draft *draft) {
    skua_snapshot_ids kept = {0};
    const skua_draft_items *snapshots = skua_draft_array(draft, "snapshots");
    SKUA_EACH(snapshot, *snapshots)
        SKUA_PUSH(draft->arena, &kept, id_in(snapshot->value));
    if (kept.items)
        qsort(kept.items, kept.count, sizeof *kept.items, compare_ids);
    skua_draft_items *log = skua_draft_array(draft, "snapshot-log");
    uint32_t first = log->count;
    while (first > 0 && skua_snapshot_ids_hold(kept, log->items[first - 1].value))
        first--;
    skua_draft_items_remove(log, 0, first);
}

skua_status skua_history_remove_snapshots(skua_draft *draft, const skua_json *update) {
    static const char *const lists[] = {"snapshots", "statistics", "partition-statistics"};
    skua_snapshot_ids ids = skua_removed_snapshots(draft->arena, update);
    for (size_t list = 0; list < SKUA_COUNT_OF(lists); list++)
        remove_listed(skua_draft_array(draft, lists[list]), ids);
    remove_listed(skua_draft_object(draft, "refs"), ids);
    trim_log(draft);
    return SKUA_OK;
}

/* ---- The current snapshot ---- */

/* A new snapshot is current from its own time, so that travelling to that time finds it. An older one is from now. */
static skua_status log_change(skua_draft *draft, const skua_json *root, int64_t id) {
    const skua_json *snapshot = skua_draft_find(draft, "snapshots", ID, id);
    bool is_old = snapshot && snapshot->text >= root->text && snapshot->text < root->text + root->length;
    int64_t time_ms = skua_draft_integer(draft, "last-updated-ms", 0);
    if (!is_old)
        time_ms = skua_json_member_or(snapshot, "timestamp-ms", time_ms);
    const skua_draft_items *log = skua_draft_array(draft, "snapshot-log");
    int64_t last_ms = log->count ? skua_json_member_or(log->items[log->count - 1].value, "timestamp-ms", 0) : 0;
    time_ms = SKUA_MAX(time_ms, last_ms);
    const skua_json *entry;
    SKUA_TRY(skua_draft_parse(
        draft,
        skua_arena_format(draft->arena, "{\"timestamp-ms\":%" PRId64 ",\"snapshot-id\":%" PRId64 "}", time_ms, id),
        &entry));
    skua_draft_append(draft, "snapshot-log", entry);
    raise_to(draft, "last-updated-ms", time_ms);
    return SKUA_OK;
}

skua_status skua_history_finish(skua_draft *draft, const skua_json *root) {
    static const skua_json null = {"null", 4, 1, SKUA_JSON_NULL};
    const skua_json *main = skua_draft_items_get(skua_draft_object(draft, "refs"), skua_bytes_of("main"));
    if (main)
        skua_draft_set(draft, "current-snapshot-id", skua_json_get(main, ID));
    else if (skua_draft_integer(draft, "format-version", 1) >= 3)
        skua_draft_set(draft, "current-snapshot-id", &null);
    else
        skua_draft_set_integer(draft, "current-snapshot-id", SKUA_NO_SNAPSHOT); /* old readers need a number */
    return main && id_in(main) != skua_ref_snapshot(root, "main") ? log_change(draft, root, id_in(main)) : SKUA_OK;
}
