/* paimon/time_travel.h: which snapshot of which branch is read. */
#pragma once

#include "table/paimon/paimon.h"
#include "table/paimon/snapshot.h"

typedef struct skua_paimon_point {
    skua_paimon_branch branch;
    const char *branch_name;              /* NULL for the main one. Whether it exists is not known */
    const char *branch_noun;              /* what the name might have meant */
    const skua_paimon_snapshot *snapshot; /* NULL for the branch's latest, under its latest schema */
} skua_paimon_point;

SKUA_MUST skua_status skua_paimon_choose_point(skua_ctx *cx, skua_arena *arena, const skua_paimon_source *source,
                                               skua_paimon_point *out);
