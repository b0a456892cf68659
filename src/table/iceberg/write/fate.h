/* iceberg/write/fate.h: what a table's metadata shows of a commit whose answer was lost. There is no I/O. */
#pragma once

#include "table/iceberg/iceberg.h"
#include "table/iceberg/write/updates.h"

typedef enum {
    SKUA_FATE_UNSURE, /* it may have landed, and later commits may have wiped out its traces */
    SKUA_FATE_ABSENT, /* it has not landed so far */
    SKUA_FATE_HOLDS,  /* it adds no snapshot, and the table is as it would leave it */
    SKUA_FATE_LANDED  /* one of its snapshots is there, or has been */
} skua_fate;

/* `updates` were made against `before`. Both have their roots. */
SKUA_MUST skua_status skua_iceberg_find_fate(skua_ctx *cx, const skua_iceberg_source *before,
                                             const skua_iceberg_source *now, skua_updates updates, skua_fate *out);
/* The first snapshot that the updates add, or NULL. */
const skua_json *skua_first_added_snapshot(skua_updates updates);
/* Whether `root` shows any snapshot that they add. */
bool skua_shows_added_snapshot(const skua_json *root, skua_updates updates);
bool skua_has_same_uuid(const skua_json *root, const skua_json *other);
