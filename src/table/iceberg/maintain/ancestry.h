/* maintain/ancestry.h: a table's snapshots by id, and its branches and tags.
 * It lives in the caller's arena and points into the metadata's JSON. */
#pragma once

#include "base/json.h"
#include "base/json_writer.h"

typedef struct skua_snapshot_node {
    int64_t id;
    int64_t time_ms;
    const struct skua_snapshot_node *parent; /* NULL if it has none, or that has expired */
    const skua_json *json;
} skua_snapshot_node;

typedef struct skua_snapshot_ref {
    const char *name;
    bool is_tag;
    const skua_snapshot_node *head;
    const skua_json *json; /* NULL for a main branch that only "current-snapshot-id" gives */
} skua_snapshot_ref;

typedef struct skua_ancestry {
    SKUA_LIST(skua_snapshot_node) snapshots; /* by id; their parents form no cycle */
    SKUA_LIST(skua_snapshot_ref) refs;
} skua_ancestry;

SKUA_MUST skua_status skua_ancestry_read(skua_ctx *cx, skua_arena *arena, const skua_json *root, skua_ancestry *out);

/* NULL if there is none. */
const skua_snapshot_node *skua_ancestry_snapshot(const skua_ancestry *ancestry, int64_t id);
const skua_snapshot_ref *skua_ancestry_ref(const skua_ancestry *ancestry, const char *name);
/* The same, but they fail with a hint. */
SKUA_MUST skua_status skua_ancestry_need_snapshot(skua_ctx *cx, const skua_ancestry *ancestry, int64_t id,
                                                  const skua_snapshot_node **out);
SKUA_MUST skua_status skua_ancestry_need_ref(skua_ctx *cx, const skua_ancestry *ancestry, const char *name,
                                             const skua_snapshot_ref **out);

/* A snapshot is its own ancestor. `of` may be NULL. */
bool skua_is_ancestor(const skua_snapshot_node *ancestor, const skua_snapshot_node *of);
