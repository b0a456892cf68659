/* maintain/retention.h: which snapshots, branches and tags a table can forget, by the specification's policy. */
#pragma once

#include "base/buffer.h"
#include "table/iceberg/maintain/ancestry.h"

/* What a caller puts in the place of the table's properties. A branch's own settings win over both. */
typedef struct skua_retention {
    bool has_older_than;
    int64_t older_than_ms;
    int64_t retain_last; /* 0: by the table's property */
    /* These expire whatever their age. With them, and neither of the above, nothing else does. */
    bool has_snapshot_ids;
    SKUA_LIST(int64_t) snapshot_ids;
} skua_retention;

/* Writes a JSON array of TableUpdates, or nothing if all is kept. */
SKUA_MUST skua_status skua_retention_apply(skua_ctx *cx, const skua_json *root, const skua_retention *retention,
                                           int64_t now_ms, skua_buffer *updates);
