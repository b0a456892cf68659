/* maintain/reach.h: finds the files that some of a table's snapshots reach.
 * A file is known by the hash of its true name, and is passed over once it has been seen, so each manifest is read
 * once. A walk that follows another with the same set thus finds what only its own snapshots reach. Manifests are read
 * in parallel, and the paths of only a few of them are held at a time. It is for the query's calling thread. */
#pragma once

#include "base/progress.h"
#include "table/iceberg/iceberg.h"
#include "table/iceberg/maintain/ancestry.h"
#include "table/iceberg/seen_files.h"

typedef enum {
    SKUA_ROLE_DATA,
    SKUA_ROLE_POSITION_DELETES, /* deletion vectors too */
    SKUA_ROLE_EQUALITY_DELETES,
    SKUA_ROLE_MANIFEST,
    SKUA_ROLE_MANIFEST_LIST,
    SKUA_ROLE_STATISTICS,
    SKUA_ROLE_COUNT
} skua_file_role;

typedef struct skua_reached_file {
    const char *path; /* as recorded */
    const char *true_name;
    skua_file_role role;
} skua_reached_file;
typedef SKUA_LIST(skua_reached_file) skua_reached_files;

typedef struct skua_reach skua_reach;
struct skua_reach {
    const skua_iceberg_source *source; /* with its `root` */
    const skua_ancestry *left_out;     /* NULL, or snapshots that are not walked */
    skua_seen_files *seen;
    /* For files that are to go: what cannot be read is passed over. Otherwise that fails the walk, and a file that is a
     * link reaches its target too. */
    bool is_for_deletion;
    bool includes_removed; /* the files that a manifest lists as removed */
    skua_progress progress;
    /* Optional. It is given each new file once, and a manifest only after the files in it. */
    SKUA_MUST skua_status (*found)(skua_ctx *cx, skua_reach *reach, skua_reached_files files);
    /* Optional, for each entry of a data file, by any thread but one at a time. */
    void (*meets_data_file)(skua_reach *reach, skua_file_id file);

    skua_error damage; /* of a file that was passed over though it is not missing; no code if there was none */
};

SKUA_MUST skua_status skua_reach_walk(skua_ctx *cx, skua_reach *reach);

/* A walk that deletes what it finds. */
typedef struct skua_sweep {
    skua_reach reach;
    int64_t counts[SKUA_ROLE_COUNT];
} skua_sweep;

SKUA_MUST skua_status skua_sweep_run(skua_ctx *cx, skua_sweep *sweep);
