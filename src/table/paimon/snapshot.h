/* paimon/snapshot.h: the snapshots and tags of one branch, and which of them a statement reads.
 * All of this waits, and so is for the statement's calling thread. Results last as long as the arena. */
#pragma once

#include "table/paimon/loading.h"
#include "table/table.h"

/* The folder that holds `snapshot`, `schema` and `tag`: the table's own, or that of a branch. */
typedef struct skua_paimon_branch {
    const char *folder;
    skua_access *access;
} skua_paimon_branch;

typedef struct skua_paimon_snapshot {
    const skua_json *root;
    int64_t id;
    int64_t schema_id;
    int64_t time_ms;
    int64_t row_count; /* deleted ones too; negative if it does not say */
    struct {
        const char *name;
        int64_t size_bytes;     /* negative if it does not say */
    } lists[2];                 /* base and delta */
    const char *index_manifest; /* may be NULL */
} skua_paimon_snapshot;

typedef struct skua_paimon_listed {
    int64_t id;       /* negative if its name is no number */
    const char *name; /* after the prefix */
    skua_file file;
} skua_paimon_listed;
typedef SKUA_LIST(skua_paimon_listed) skua_paimon_listing;

/* The files "KIND/KIND-*", ascending by id; none if there is no such folder. Only tags may have any name. */
SKUA_MUST skua_status skua_paimon_list(skua_ctx *cx, skua_arena *arena, skua_paimon_branch branch, const char *kind,
                                       skua_paimon_listing *out);
/* Reads each, side by side where they are remote. `out` has room for them. A file that is gone gives NULL. */
SKUA_MUST skua_status skua_paimon_read_all(skua_ctx *cx, skua_arena *arena, const char *noun,
                                           skua_paimon_decoder *decode, skua_paimon_listing files, const void **out);
/* For tags too. */
SKUA_MUST skua_paimon_decoder skua_paimon_snapshot_decode;

/* Whether it can be one step of a path. */
bool skua_paimon_is_plain_name(const char *name);

/* In all four `*out` is NULL if there is none. */
SKUA_MUST skua_status skua_paimon_latest_snapshot(skua_ctx *cx, skua_arena *arena, skua_paimon_branch branch,
                                                  const skua_paimon_snapshot **out);
SKUA_MUST skua_status skua_paimon_snapshot_by_id(skua_ctx *cx, skua_arena *arena, skua_paimon_branch branch, int64_t id,
                                                 const skua_paimon_snapshot **out);
SKUA_MUST skua_status skua_paimon_snapshot_by_tag(skua_ctx *cx, skua_arena *arena, skua_paimon_branch branch,
                                                  const char *tag, const skua_paimon_snapshot **out);
/* The last that is not later. */
SKUA_MUST skua_status skua_paimon_snapshot_by_time(skua_ctx *cx, skua_arena *arena, skua_paimon_branch branch,
                                                   int64_t time_ms, const skua_paimon_snapshot **out);
