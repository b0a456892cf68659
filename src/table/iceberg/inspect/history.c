/* $snapshots, $history and $refs, which need only the metadata file. */
#include <stdlib.h>

#include "table/iceberg/document.h"
#include "table/iceberg/inspect/tables.h"
#include "table/iceberg/values.h"
#include "vector/pack.h"

static skua_value id_member(const skua_json *object, const char *key) {
    skua_type type = skua_type_of(SKUA_BIGINT);
    int64_t id;
    return skua_iceberg_read_id(skua_json_get(object, key), &id) ? skua_value_integer(type, id) : skua_value_null(type);
}

static skua_value time_of(const skua_json *object) {
    skua_type type = skua_type_of(SKUA_TIMESTAMPTZ);
    skua_value value;
    int64_t time_ms;
    bool is_known = skua_json_int64(skua_json_get(object, "timestamp-ms"), &time_ms) &&
                    skua_iceberg_value_from_integer(type, (skua_i128)time_ms * 1000, &value);
    return is_known ? value : skua_value_null(type);
}

static skua_value text_of(skua_arena *arena, const skua_json *json) {
    return skua_inspect_text(arena, skua_json_text(arena, json));
}

static skua_status summary_of(skua_ctx *cx, skua_arena *arena, skua_type type, const skua_json *summary,
                              skua_value *out) {
    skua_values items = {0};
    SKUA_JSON_EACH_KEY(key, summary) {
        const char *name = skua_json_text(arena, key);
        if (!name || strcmp(name, "operation") == 0 || skua_json_get(summary, name) != key + 1)
            continue;
        SKUA_PUSH(arena, &items, skua_inspect_text(arena, name));
        SKUA_PUSH(arena, &items, text_of(arena, key + 1));
        SKUA_TRY(skua_poll(cx));
    }
    return skua_pack_value(cx, arena, type, items.items, items.count, out);
}

skua_status skua_inspect_snapshots(skua_ctx *cx, const skua_inspection *source, skua_memory_table *table) {
    skua_type text = skua_type_of(SKUA_VARCHAR), number = skua_type_of(SKUA_BIGINT);
    skua_type summary_type = skua_map_type(table->arena, text, text);
    skua_inspect_add_column(table, "committed_at", skua_type_of(SKUA_TIMESTAMPTZ));
    skua_inspect_add_column(table, "snapshot_id", number);
    skua_inspect_add_column(table, "parent_id", number);
    skua_inspect_add_column(table, "operation", text);
    skua_inspect_add_column(table, "manifest_list", text);
    skua_inspect_add_column(table, "summary", summary_type);
    skua_inspect_add_column(table, "sequence_number", number);
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    const skua_json *snapshots = skua_json_get(source->root, "snapshots");
    SKUA_JSON_EACH(snapshot, snapshots) {
        const skua_json *stored = skua_json_get(snapshot, "summary");
        skua_value summary;
        int64_t sequence_number = 0;
        skua_json_int64(skua_json_get(snapshot, "sequence-number"), &sequence_number);
        SKUA_TRY(summary_of(cx, &scratch, summary_type, stored, &summary));
        skua_memory_table_add(table, (skua_value[]){time_of(snapshot), id_member(snapshot, "snapshot-id"),
                                                    id_member(snapshot, "parent-snapshot-id"),
                                                    text_of(&scratch, skua_json_get(stored, "operation")),
                                                    text_of(&scratch, skua_json_get(snapshot, "manifest-list")),
                                                    summary, skua_value_integer(number, sequence_number)});
        skua_arena_reset(&scratch);
        SKUA_TRY(skua_poll(cx));
    }
    return SKUA_OK;
}

typedef struct lineage_node {
    int64_t id;
    skua_value parent;
    bool is_current_ancestor;
} lineage_node;

/* In the order of their ids. */
typedef SKUA_LIST(lineage_node) lineage;

static int compare_nodes(const void *a, const void *b) {
    int64_t left = ((const lineage_node *)a)->id, right = ((const lineage_node *)b)->id;
    return (left > right) - (left < right);
}

static lineage_node *find_node(lineage nodes, skua_value id) {
    if (id.is_null || nodes.count == 0)
        return NULL;
    return bsearch(&(lineage_node){id.as.i64}, nodes.items, nodes.count, sizeof(lineage_node), compare_nodes);
}

static lineage trace_lineage(skua_arena *arena, const skua_json *root) {
    const skua_json *snapshots = skua_json_get(root, "snapshots");
    lineage nodes = {0};
    SKUA_JSON_EACH(snapshot, snapshots) {
        skua_value id = id_member(snapshot, "snapshot-id");
        if (!id.is_null)
            SKUA_PUSH(arena, &nodes, {id.as.i64, id_member(snapshot, "parent-snapshot-id")});
    }
    if (nodes.count > 0)
        qsort(nodes.items, nodes.count, sizeof(lineage_node), compare_nodes);
    lineage_node *node = find_node(nodes, id_member(root, "current-snapshot-id"));
    for (; node && !node->is_current_ancestor; node = find_node(nodes, node->parent))
        node->is_current_ancestor = true;
    return nodes;
}

skua_status skua_inspect_history(skua_ctx *cx, const skua_inspection *source, skua_memory_table *table) {
    skua_type number = skua_type_of(SKUA_BIGINT);
    skua_inspect_add_column(table, "made_current_at", skua_type_of(SKUA_TIMESTAMPTZ));
    skua_inspect_add_column(table, "snapshot_id", number);
    skua_inspect_add_column(table, "parent_id", number);
    skua_inspect_add_column(table, "is_current_ancestor", skua_type_of(SKUA_BOOLEAN));
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    lineage nodes = trace_lineage(&scratch, source->root);
    const skua_json *log = skua_json_get(source->root, "snapshot-log");
    SKUA_JSON_EACH(entry, log) {
        skua_value id = id_member(entry, "snapshot-id");
        const lineage_node *node = find_node(nodes, id);
        skua_memory_table_add(table, (skua_value[]){time_of(entry), id, node ? node->parent : skua_value_null(number),
                                                    skua_value_boolean(node && node->is_current_ancestor)});
        SKUA_TRY(skua_poll(cx));
    }
    return SKUA_OK;
}

static void add_ref(skua_memory_table *table, skua_value name, const skua_json *ref, skua_value snapshot_id) {
    bool is_tag = skua_json_is_text(skua_json_get(ref, "type"), "tag");
    skua_memory_table_add(table,
                          (skua_value[]){name, skua_inspect_text(table->arena, is_tag ? "TAG" : "BRANCH"), snapshot_id,
                                         id_member(ref, "max-ref-age-ms"), id_member(ref, "min-snapshots-to-keep"),
                                         id_member(ref, "max-snapshot-age-ms")});
}

skua_status skua_inspect_refs(skua_ctx *cx, const skua_inspection *source, skua_memory_table *table) {
    static const char *const numbers[] = {"snapshot_id", "max_reference_age_in_ms", "min_snapshots_to_keep",
                                          "max_snapshot_age_in_ms"};
    skua_inspect_add_column(table, "name", skua_type_of(SKUA_VARCHAR));
    skua_inspect_add_column(table, "type", skua_type_of(SKUA_VARCHAR));
    for (size_t i = 0; i < SKUA_COUNT_OF(numbers); i++)
        skua_inspect_add_column(table, numbers[i], skua_type_of(SKUA_BIGINT));
    const skua_json *refs = skua_json_get(source->root, "refs");
    skua_value current = id_member(source->root, "current-snapshot-id");
    if (!skua_json_get(refs, "main") && !current.is_null && current.as.i64 != SKUA_NO_SNAPSHOT)
        add_ref(table, skua_inspect_text(table->arena, "main"), NULL, current);
    SKUA_JSON_EACH_KEY(name, refs) {
        add_ref(table, text_of(table->arena, name), name + 1, id_member(name + 1, "snapshot-id"));
        SKUA_TRY(skua_poll(cx));
    }
    return SKUA_OK;
}
