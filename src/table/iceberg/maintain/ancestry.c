#include "table/iceberg/maintain/ancestry.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "table/iceberg/document.h"

static int compare_ids(const void *a, const void *b) {
    int64_t one = ((const skua_snapshot_node *)a)->id, other = ((const skua_snapshot_node *)b)->id;
    return (one > other) - (one < other);
}

const skua_snapshot_node *skua_ancestry_snapshot(const skua_ancestry *ancestry, int64_t id) {
    if (ancestry->snapshots.count == 0)
        return NULL;
    return bsearch(&(skua_snapshot_node){id}, ancestry->snapshots.items, ancestry->snapshots.count,
                   sizeof(skua_snapshot_node), compare_ids);
}

const skua_snapshot_ref *skua_ancestry_ref(const skua_ancestry *ancestry, const char *name) {
    SKUA_EACH(ref, ancestry->refs)
        if (strcmp(ref->name, name) == 0)
            return ref;
    return NULL;
}

/* Each walk marks what it passes with its own number, and ends at what an earlier one has marked. */
static skua_status check_no_cycle(skua_ctx *cx, skua_arena *arena, const skua_ancestry *ancestry) {
    const skua_snapshot_node *first = ancestry->snapshots.items;
    uint32_t *marks = SKUA_NEW_ARRAY(arena, uint32_t, ancestry->snapshots.count);
    for (uint32_t walk = 1; walk <= ancestry->snapshots.count; walk++) {
        const skua_snapshot_node *node = &first[walk - 1];
        for (; node && marks[node - first] == 0; node = node->parent)
            marks[node - first] = walk;
        if (node && marks[node - first] == walk)
            return skua_fail(cx, SKUA_DATA_CORRUPTED, "snapshot %" PRId64 " is its own ancestor", node->id);
    }
    return SKUA_OK;
}

static skua_status read_snapshots(skua_ctx *cx, skua_arena *arena, const skua_json *array, skua_ancestry *out) {
    SKUA_JSON_EACH(json, array) {
        skua_snapshot_node node = {.json = json};
        if (!skua_iceberg_read_id(skua_json_get(json, "snapshot-id"), &node.id) ||
            !skua_json_int64(skua_json_get(json, "timestamp-ms"), &node.time_ms))
            return skua_iceberg_fail_missing(cx, "snapshots");
        SKUA_PUSH(arena, &out->snapshots, node);
    }
    if (out->snapshots.count > 1)
        qsort(out->snapshots.items, out->snapshots.count, sizeof(skua_snapshot_node), compare_ids);
    SKUA_EACH(node, out->snapshots) {
        int64_t parent_id;
        if (node > out->snapshots.items && node[-1].id == node->id)
            return skua_fail(cx, SKUA_DATA_CORRUPTED, "snapshot %" PRId64 " is listed twice", node->id);
        if (skua_iceberg_read_id(skua_json_get(node->json, "parent-snapshot-id"), &parent_id))
            node->parent = skua_ancestry_snapshot(out, parent_id);
    }
    return check_no_cycle(cx, arena, out);
}

static skua_status add_ref(skua_ctx *cx, skua_arena *arena, const char *name, const skua_json *json,
                           const skua_json *id_json, skua_ancestry *out) {
    int64_t id;
    if (!name || !skua_iceberg_read_id(id_json, &id))
        return skua_iceberg_fail_missing(cx, "refs");
    const skua_snapshot_node *head = skua_ancestry_snapshot(out, id);
    if (!head)
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "the snapshot %" PRId64 " of \"%s\" is missing", id, name);
    SKUA_PUSH(arena, &out->refs, {name, skua_json_is_text(skua_json_get(json, "type"), "tag"), head, json});
    return SKUA_OK;
}

skua_status skua_ancestry_read(skua_ctx *cx, skua_arena *arena, const skua_json *root, skua_ancestry *out) {
    *out = (skua_ancestry){0};
    SKUA_TRY(read_snapshots(cx, arena, skua_json_get(root, "snapshots"), out));
    const skua_json *refs = skua_json_get(root, "refs"), *current = skua_json_get(root, "current-snapshot-id");
    SKUA_JSON_EACH_KEY(key, refs)
        SKUA_TRY(add_ref(cx, arena, skua_json_text(arena, key), key + 1, skua_json_get(key + 1, "snapshot-id"), out));
    int64_t current_id = SKUA_NO_SNAPSHOT;
    skua_iceberg_read_id(current, &current_id);
    const skua_snapshot_ref *main = skua_ancestry_ref(out, "main");
    if (main && main->head->id != current_id)
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "the main branch is not at the current snapshot");
    return main || current_id == SKUA_NO_SNAPSHOT ? SKUA_OK : add_ref(cx, arena, "main", NULL, current, out);
}

skua_status skua_ancestry_need_snapshot(skua_ctx *cx, const skua_ancestry *ancestry, int64_t id,
                                        const skua_snapshot_node **out) {
    *out = skua_ancestry_snapshot(ancestry, id);
    return *out ? SKUA_OK : skua_iceberg_fail_no_snapshot(cx, id);
}

skua_status skua_ancestry_need_ref(skua_ctx *cx, const skua_ancestry *ancestry, const char *name,
                                   const skua_snapshot_ref **out) {
    *out = skua_ancestry_ref(ancestry, name);
    if (*out)
        return SKUA_OK;
    skua_nearest nearest = {.wanted = name};
    SKUA_EACH(ref, ancestry->refs)
        skua_nearest_offer(&nearest, ref->name);
    skua_error_set(cx, SKUA_UNDEFINED_OBJECT, (skua_span){0}, "branch or tag \"%s\" does not exist", name);
    skua_nearest_hint(cx, &nearest);
    return SKUA_FAILED;
}

bool skua_is_ancestor(const skua_snapshot_node *ancestor, const skua_snapshot_node *of) {
    while (of && of != ancestor)
        of = of->parent;
    return of != NULL;
}
