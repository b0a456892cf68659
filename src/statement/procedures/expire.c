/* The commit comes first, so that a failure at any later moment leaves only orphans. */
#include "statement/procedures/expire.h"

#include "statement/procedures/index_upkeep.h"
#include "statement/procedures/live_table.h"
#include "statement/procedures/procedure.h"
#include "table/iceberg/maintain/ownership.h"
#include "vector/calendar.h"
#include "vector/nested.h"

static const double KEPT_SHARE = 0.4;

typedef struct expiring {
    const skua_qualified_name *name;
    skua_expiry *expiry;
    skua_live_table table;
    const char *why_files_stay; /* by the table as it was before the commit */
    bool has_updates;
    bool has_begun_deleting;
} expiring;

static skua_status forget_snapshots(skua_ctx *cx, skua_statement *statement) {
    expiring *self = statement->work;
    SKUA_SCOPED(skua_buffer) updates = skua_buffer_for(cx);
    SKUA_TRY(skua_live_table_hold(cx, statement, self->name, &self->table));
    SKUA_TRY(skua_iceberg_why_files_stay(cx, statement->arena, &self->table.first, &self->why_files_stay));
    SKUA_TRY(skua_retention_apply(cx, self->table.first.root, &self->expiry->retention, skua_clock_wall_us() / 1000,
                                  &updates));
    self->has_updates = updates.size > 0;
    return self->has_updates ? skua_held_update(cx, self->table.held, skua_buffer_bytes(&updates)) : SKUA_OK;
}

static void add_notice(skua_statement *statement, const char *fact, const char *reason) {
    SKUA_PUSH(statement->lasting, &statement->notices, skua_arena_format(statement->lasting, "%s: %s", fact, reason));
}

static skua_status delete_unreached(skua_ctx *cx, skua_statement *statement, skua_arena *arena,
                                    const skua_iceberg_source *now) {
    expiring *self = statement->work;
    skua_expiry *expiry = self->expiry;
    skua_ancestry before, kept;
    SKUA_TRY(skua_ancestry_read(cx, arena, self->table.first.root, &before));
    SKUA_TRY(skua_ancestry_read(cx, arena, now->root, &kept));
    expiry->expired_snapshots = 0;
    SKUA_EACH(node, before.snapshots)
        expiry->expired_snapshots += !skua_ancestry_snapshot(&kept, node->id);
    const char *reason = self->why_files_stay;
    if (!reason)
        SKUA_TRY(skua_iceberg_why_files_stay(cx, arena, now, &reason));
    if (reason)
        add_notice(statement, "no file was deleted", reason);
    if (reason || expiry->expired_snapshots == 0)
        return SKUA_OK;

    SKUA_SCOPED(skua_seen_files) seen = {0};
    skua_reach needed = {now, .seen = &seen, .progress = skua_progress_part(expiry->progress, 0, KEPT_SHARE)};
    SKUA_TRY(skua_reach_walk(cx, &needed));
    skua_sweep sweep = {{&self->table.first, &kept, &seen}};
    sweep.reach.progress = skua_progress_part(expiry->progress, KEPT_SHARE, 1);
    self->has_begun_deleting = true;
    SKUA_TRY(skua_sweep_run(cx, &sweep));
    memcpy(expiry->deleted_files, sweep.counts, sizeof sweep.counts);
    if (sweep.reach.damage.code != SKUA_NO_ERROR)
        add_notice(statement, "some files may be left", sweep.reach.damage.message);
    return SKUA_OK;
}

static skua_status delete_files(skua_ctx *cx, skua_statement *statement) {
    const expiring *self = statement->work;
    if (!self->has_updates || skua_live_table_read(cx, statement, &self->table, delete_unreached) == SKUA_OK)
        return SKUA_OK;
    skua_error_prefix(cx, "the snapshots have expired, but %s",
                      self->has_begun_deleting ? "some of their files are left" : "no file was deleted");
    skua_error_hint(cx, "sys.remove_orphan_files deletes what is left.");
    return SKUA_FAILED;
}

skua_status skua_expire_snapshots(skua_ctx *cx, skua_statement *statement, const skua_qualified_name *table,
                                  skua_expiry *expiry) {
    SKUA_TRY(skua_refuse_in_transaction(cx, statement, "sys.expire_snapshots"));
    expiring self = {table, expiry};
    void *outer = statement->work;
    statement->work = &self;
    skua_status status = skua_statement_change(cx, statement, forget_snapshots, delete_files);
    statement->work = outer;
    if (status == SKUA_OK)
        skua_tidy_indexes(cx, statement, self.table.opened, skua_usual_stray_time_us(cx), false);
    return status;
}

/* ---- The procedure ---- */

enum { TABLE, OLDER_THAN, RETAIN_LAST, SNAPSHOT_IDS };

static skua_status read_retention(skua_ctx *cx, skua_arena *arena, const skua_procedure_call *call,
                                  skua_retention *out) {
    const skua_value *values = call->values;
    out->has_older_than = !values[OLDER_THAN].is_null;
    if (out->has_older_than)
        out->older_than_ms = skua_floor_divide(values[OLDER_THAN].as.i64, 1000);
    if (!values[RETAIN_LAST].is_null && values[RETAIN_LAST].as.i64 < 1)
        return skua_fail_at(cx, SKUA_INVALID_ARGUMENT, call->spans[RETAIN_LAST], "retain_last must be at least 1");
    out->retain_last = values[RETAIN_LAST].is_null ? 0 : values[RETAIN_LAST].as.i64;
    out->has_snapshot_ids = !values[SNAPSHOT_IDS].is_null;
    if (!out->has_snapshot_ids)
        return SKUA_OK;
    skua_nested ids = skua_nested_open(&values[SNAPSHOT_IDS].as.string);
    for (uint32_t index = 0; index < ids.count; index++) {
        skua_value id = skua_nested_get(&ids, index, skua_type_of(SKUA_BIGINT));
        if (id.is_null)
            return skua_fail_at(cx, SKUA_NULL_NOT_ALLOWED, call->spans[SNAPSHOT_IDS], "a snapshot id cannot be NULL");
        SKUA_PUSH(arena, &out->snapshot_ids, id.as.i64);
    }
    return SKUA_OK;
}

static skua_status run(skua_ctx *cx, skua_statement *statement, const skua_procedure_call *call) {
    static const char *const columns[SKUA_ROLE_COUNT] = {
        "deleted_data_files_count",     "deleted_position_delete_files_count", "deleted_equality_delete_files_count",
        "deleted_manifest_files_count", "deleted_manifest_lists_count",        "deleted_statistics_files_count"};
    skua_expiry expiry = {.progress = skua_statement_stage(statement, 0, 1)};
    SKUA_TRY(read_retention(cx, statement->arena, call, &expiry.retention));
    SKUA_TRY(skua_expire_snapshots(cx, statement, &call->table, &expiry));
    skua_procedure_give_counts(statement, columns, expiry.deleted_files, SKUA_ROLE_COUNT);
    return SKUA_OK;
}

/* The last two only tune how Spark does it, and are ignored. */
const skua_procedure skua_expire_snapshots_procedure = {
    .name = "expire_snapshots",
    .parameters = (const skua_procedure_parameter[]){[TABLE] = {"table", SKUA_TAKES_TABLE, true},
                                                     [OLDER_THAN] = {"older_than", SKUA_TAKES_TIME},
                                                     [RETAIN_LAST] = {"retain_last", SKUA_TAKES_INTEGER},
                                                     [SNAPSHOT_IDS] = {"snapshot_ids", SKUA_TAKES_INTEGERS},
                                                     {"clean_expired_metadata", SKUA_TAKES_NOTHING},
                                                     {"max_concurrent_deletes", SKUA_TAKES_INTEGER},
                                                     {"stream_results", SKUA_TAKES_BOOLEAN},
                                                     {0}},
    .run = run,
};
