/* maintain/orphans.h: the files in a table's folder that its metadata does not reach.
 * The folder is listed first and the metadata read afterwards, so a file that is committed in between is not taken for
 * one. For the query's calling thread. */
#pragma once

#include "base/progress.h"
#include "table/iceberg/maintain/ownership.h"

typedef struct skua_listed_file {
    const char *path;
    skua_u128 hash; /* of its true name */
    bool is_candidate;
} skua_listed_file;

/* Set the first four. */
typedef struct skua_orphan_search {
    skua_arena *arena;
    int64_t older_than_us;
    const char *only_within; /* NULL, or a folder within the table's location or its `write.data.path` */
    bool may_leave_location;

    const char *location; /* its true name */
    SKUA_LIST(skua_listed_file) files;
} skua_orphan_search;

typedef SKUA_LIST(skua_file) skua_orphans;

SKUA_MUST skua_status skua_orphans_list(skua_ctx *cx, skua_orphan_search *search, const skua_iceberg_source *source);
/* `source` was read after the listing. It fails rather than give a file that it has a doubt about. */
SKUA_MUST skua_status skua_orphans_find(skua_ctx *cx, const skua_orphan_search *search,
                                        const skua_iceberg_source *source, skua_progress progress, skua_orphans *out);

/* The part of a path after its last slash. */
const char *skua_last_part(const char *path);
