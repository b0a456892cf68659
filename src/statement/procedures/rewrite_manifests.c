/* sys.rewrite_manifests. The work is done as the snapshot is made, so it conflicts with nothing. */
#include "statement/procedures/procedure.h"
#include "statement/procedures/rewrites.h"

typedef struct regrouping {
    const skua_qualified_name *table;
    skua_change_totals *totals;
} regrouping;

static skua_status regroup(skua_ctx *cx, skua_statement *statement) {
    const regrouping *self = statement->work;
    skua_changed_table changed;
    skua_change *change;
    SKUA_TRY(skua_statement_hold(cx, statement, self->table, &changed));
    SKUA_TRY(skua_held_begin_change(cx, changed.held, &change));
    change->keeps_rows = change->regroups_manifests = true;
    return skua_held_end_change(cx, changed.held, self->totals);
}

skua_status skua_rewrite_manifests(skua_ctx *cx, skua_statement *statement, const skua_qualified_name *table,
                                   skua_change_totals *out) {
    statement->work = skua_arena_copy(statement->arena, &(regrouping){table, out}, sizeof(regrouping));
    return skua_statement_change(cx, statement, regroup, NULL);
}

static skua_status run(skua_ctx *cx, skua_statement *statement, const skua_procedure_call *call) {
    static const char *const columns[] = {"rewritten_manifests_count", "added_manifests_count"};
    skua_change_totals totals;
    SKUA_TRY(skua_rewrite_manifests(cx, statement, &call->table, &totals));
    skua_procedure_give_counts(statement, columns, (int64_t[]){totals.replaced_manifests, totals.written_manifests},
                               SKUA_COUNT_OF(columns));
    return SKUA_OK;
}

/* The second only tunes how Spark does it, and is ignored. */
const skua_procedure skua_rewrite_manifests_procedure = {
    .name = "rewrite_manifests",
    .parameters = (const skua_procedure_parameter[]){{"table", SKUA_TAKES_TABLE, true},
                                                     {"use_caching", SKUA_TAKES_BOOLEAN},
                                                     {"spec_id", SKUA_TAKES_NOTHING},
                                                     {0}},
    .run = run,
};
