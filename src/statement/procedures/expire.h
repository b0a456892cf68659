/* procedures/expire.h: expires a table's snapshots, and then deletes the files that only they reached,
 * and their indexes. */
#pragma once

#include "statement/changing.h"
#include "table/iceberg/maintain/reach.h"
#include "table/iceberg/maintain/retention.h"

typedef struct skua_expiry {
    skua_retention retention; /* {0} goes by the table's properties */
    skua_progress progress;

    int64_t expired_snapshots;
    int64_t deleted_files[SKUA_ROLE_COUNT];
} skua_expiry;

/* It commits by itself, through `skua_statement_change`, and so is refused in a transaction. It may add notices, and
 * leaves the statement without a result. */
SKUA_MUST skua_status skua_expire_snapshots(skua_ctx *cx, skua_statement *statement, const skua_qualified_name *table,
                                            skua_expiry *expiry);
