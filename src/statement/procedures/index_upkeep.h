/* procedures/index_upkeep.h: the upkeep of file indexes that maintenance does. It runs outside any transaction, and
 * allocates in the statement's arena. */
#pragma once

#include "statement/changing.h"
#include "table/index/upkeep.h"

/* A table, as it is after its indexes have been looked at. */
typedef struct skua_index_review {
    skua_index_upkeep upkeep;
    skua_table *table;
    bool has_history; /* its catalog tells which files all its snapshots have */
    bool may_collect; /* the indexes of dead files, and strays */
} skua_index_review;

/* For an upkeep that has begun. `known` is the table as the statement found it. */
SKUA_MUST skua_status skua_review_indexes(skua_ctx *cx, skua_statement *statement, const skua_table *known,
                                          skua_index_review *review);
/* Strays from before this time are no running writer's. */
int64_t skua_usual_stray_time_us(const skua_ctx *cx);

/* In both places. Gives the strays that it has deleted, or in a dry run would. A failure is a notice. */
skua_index_files skua_tidy_indexes(skua_ctx *cx, skua_statement *statement, const skua_table *known,
                                   int64_t older_than_us, bool is_dry_run);
