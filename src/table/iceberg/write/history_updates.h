/* iceberg/write/history_updates.h: the updates of a table's snapshots, branches and tags, and its snapshot log. */
#pragma once

#include "table/iceberg/write/draft.h"

/* The ids that a "remove-snapshots" update lists, sorted. */
typedef SKUA_LIST(int64_t) skua_snapshot_ids;
skua_snapshot_ids skua_removed_snapshots(skua_arena *arena, const skua_json *update);
/* Whether the member "snapshot-id" of `object` is one of them. */
bool skua_snapshot_ids_hold(skua_snapshot_ids ids, const skua_json *object);
/* SKUA_NO_SNAPSHOT if there is no such branch or tag. */
int64_t skua_ref_snapshot(const skua_json *root, const char *name);

/* Gives old metadata its main branch. */
SKUA_MUST skua_status skua_history_complete(skua_draft *draft);
SKUA_MUST skua_status skua_history_add_snapshot(skua_draft *draft, const skua_json *update);
SKUA_MUST skua_status skua_history_set_ref(skua_draft *draft, const skua_json *update);
SKUA_MUST skua_status skua_history_remove_ref(skua_draft *draft, const skua_json *update);
SKUA_MUST skua_status skua_history_remove_snapshots(skua_draft *draft, const skua_json *update);
/* After all updates to `root`: sets the current snapshot, and logs it if it has changed. */
SKUA_MUST skua_status skua_history_finish(skua_draft *draft, const skua_json *root);
