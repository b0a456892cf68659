/* sys.remove_orphan_files. A file that a running writer has yet to commit looks like an orphan; only its age tells. */
#include "io/upload.h"
#include "statement/procedures/index_upkeep.h"
#include "statement/procedures/live_table.h"
#include "statement/procedures/procedure.h"
#include "table/iceberg/maintain/orphans.h"

enum { TABLE, OLDER_THAN, DRY_RUN, LOCATION, FORCE };
enum { DEFAULT_MARGIN_DAYS = 3, LEAST_MARGIN_DAYS = 1, FILES_A_STEP = 1024 };
static const double LISTED = 0.3, FOUND = 0.7;

typedef struct removal {
    skua_live_table table;
    skua_orphan_search search;
    skua_progress progress;
    skua_orphans orphans;
    skua_memory_table *result;
} removal;

static bool is_true(const skua_statement *statement, int parameter) {
    const skua_value *value = &statement->call->values[parameter];
    return !value->is_null && value->as.boolean;
}

static skua_status hold_table(skua_ctx *cx, skua_statement *statement) {
    removal *self = statement->work;
    SKUA_TRY(skua_live_table_hold(cx, statement, &statement->call->table, &self->table));
    return is_true(statement, DRY_RUN) ? SKUA_OK : skua_iceberg_check_may_delete(cx, &self->table.first);
}

static skua_status find_and_delete(skua_ctx *cx, skua_statement *statement, skua_arena *arena,
                                   const skua_iceberg_source *now) {
    removal *self = statement->work;
    SKUA_TRY(
        skua_orphans_find(cx, &self->search, now, skua_progress_part(self->progress, LISTED, FOUND), &self->orphans));
    self->result = skua_statement_give_table(statement, (const char *[]){"orphan_file_location"}, 1);
    SKUA_EACH(orphan, self->orphans) {
        skua_memory_table_add_texts(self->result, &orphan->path);
        SKUA_TRY(skua_poll(cx));
    }
    if (is_true(statement, DRY_RUN))
        return SKUA_OK;
    SKUA_TRY(skua_iceberg_check_may_delete(cx, now));
    for (uint32_t first = 0; first < self->orphans.count; first += FILES_A_STEP) {
        skua_progress_count(skua_progress_part(self->progress, FOUND, 1), first, self->orphans.count);
        SKUA_TRY(skua_store_delete(cx, self->orphans.items + first,
                                   SKUA_MIN(self->orphans.count - first, (uint32_t)FILES_A_STEP)));
    }
    return SKUA_OK;
}

static skua_status remove_orphans(skua_ctx *cx, skua_statement *statement) {
    removal *self = statement->work;
    SKUA_TRY(skua_orphans_list(cx, &self->search, &self->table.first));
    SKUA_TRY(skua_live_table_read(cx, statement, &self->table, find_and_delete));
    if (self->search.only_within)
        return SKUA_OK;
    skua_index_files strays =
        skua_tidy_indexes(cx, statement, self->table.opened, self->search.older_than_us, is_true(statement, DRY_RUN));
    SKUA_EACH(stray, strays)
        skua_memory_table_add_texts(self->result, &stray->path);
    return SKUA_OK;
}

static skua_status run(skua_ctx *cx, skua_statement *statement, const skua_procedure_call *call) {
    SKUA_TRY(skua_refuse_in_transaction(cx, statement, "sys.remove_orphan_files"));
    const skua_value *older_than = &call->values[OLDER_THAN];
    int64_t now_us = cx->query->start_wall_us;
    removal *self = statement->work = SKUA_NEW(statement->arena, removal);
    self->progress = skua_statement_stage(statement, 0, 1);
    self->search = (skua_orphan_search){
        .arena = statement->arena,
        .older_than_us = older_than->is_null ? now_us - DEFAULT_MARGIN_DAYS * SKUA_MICROS_PER_DAY : older_than->as.i64,
        .only_within = skua_argument_text(statement->arena, &call->values[LOCATION]),
        .may_leave_location = is_true(statement, FORCE) || is_true(statement, DRY_RUN),
    };
    bool is_rash = self->search.older_than_us > now_us - LEAST_MARGIN_DAYS * SKUA_MICROS_PER_DAY;
    if (is_rash && !is_true(statement, FORCE) && !is_true(statement, DRY_RUN)) {
        skua_error_set(cx, SKUA_INVALID_ARGUMENT, call->spans[OLDER_THAN], "older_than is less than 24 hours ago");
        skua_error_hint(cx, "The files of a write that is still running would be deleted. If nothing is writing to the "
                            "table, add force => true.");
        return SKUA_FAILED;
    }
    return skua_statement_change(cx, statement, hold_table, remove_orphans);
}

/* The last three only tune how Spark does it, and are ignored. */
const skua_procedure skua_remove_orphan_files_procedure = {
    .name = "remove_orphan_files",
    .parameters = (const skua_procedure_parameter[]){[TABLE] = {"table", SKUA_TAKES_TABLE, true},
                                                     [OLDER_THAN] = {"older_than", SKUA_TAKES_TIME},
                                                     [DRY_RUN] = {"dry_run", SKUA_TAKES_BOOLEAN},
                                                     [LOCATION] = {"location", SKUA_TAKES_TEXT},
                                                     [FORCE] = {"force", SKUA_TAKES_BOOLEAN},
                                                     {"file_list_view", SKUA_TAKES_NOTHING},
                                                     {"equal_schemes", SKUA_TAKES_NOTHING},
                                                     {"equal_authorities", SKUA_TAKES_NOTHING},
                                                     {"prefix_mismatch_mode", SKUA_TAKES_NOTHING},
                                                     {"max_concurrent_deletes", SKUA_TAKES_INTEGER},
                                                     {"stream_results", SKUA_TAKES_BOOLEAN},
                                                     {"prefix_listing", SKUA_TAKES_BOOLEAN},
                                                     {0}},
    .run = run,
};
