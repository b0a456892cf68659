#include "statement/changing.h"

#include "statement/indexing.h"

/* One try of a statement. It is released after all that the try made, its uploads too. */
typedef struct attempt {
    skua_ctx *cx;
    skua_transaction *own;
} attempt;

static void end_attempt(void *object) {
    const attempt *self = object;
    skua_transaction_end(self->cx, self->own);
}

void skua_statement_start_afresh(skua_statement *statement, skua_arena *arena) {
    statement->arena = arena;
    statement->resolution = (skua_resolution){.arena = arena, .environment = statement->environment};
    statement->result = (skua_result){0};
    statement->rows = NULL;
    if (statement->watch)
        statement->watch->program = NULL;
}

/* That a data file may or may not have been stored leaves no doubt about the statement. */
static skua_status prepare(skua_ctx *cx, skua_statement *statement, skua_handler *handler) {
    skua_status status = handler(cx, statement);
    if (status != SKUA_OK && cx->error.code == SKUA_OUTCOME_UNKNOWN)
        cx->error.code = SKUA_IO_ERROR;
    return status;
}

static skua_status try_alone(skua_ctx *cx, skua_statement *statement, skua_handler *handler, skua_backoff *backoff) {
    skua_environment *environment = statement->environment;
    attempt *self = SKUA_NEW(statement->arena, attempt);
    *self = (attempt){cx, skua_transaction_begin(&environment->globals->budget, false)};
    skua_arena_defer(statement->arena, end_attempt, self);
    environment->transaction = self->own;
    skua_status status = prepare(cx, statement, handler);
    environment->transaction = NULL;
    SKUA_TRY(status);
    if (backoff->waits == 0)
        SKUA_TRY(skua_transaction_backoff(cx, self->own, backoff));
    SKUA_TRY(skua_transaction_commit(cx, self->own, backoff));
    skua_statement_index_new_files(cx, statement, self->own);
    return SKUA_OK;
}

skua_status skua_statement_change(skua_ctx *cx, skua_statement *statement, skua_handler *handler, skua_handler *after) {
    if (statement->environment->block.is_read_only)
        return skua_fail(cx, SKUA_READ_ONLY_TRANSACTION, "a read-only transaction cannot change tables");
    if (statement->environment->transaction)
        return prepare(cx, statement, handler);
    skua_arena *arena = skua_arena_child(statement->arena);
    skua_backoff backoff = {0};
    for (skua_texts notices = statement->notices;; statement->notices = notices) {
        skua_statement_start_afresh(statement, arena);
        if (try_alone(cx, statement, handler, &backoff) == SKUA_OK)
            break;
        if (cx->error.code != SKUA_CONFLICT || skua_backoff_is_spent(&backoff))
            return SKUA_FAILED;
        skua_query_drain(cx->query);
        skua_statement_start_afresh(statement, arena);
        skua_arena_release(arena);
        skua_query_resume(cx->query);
    }
    statement->resolution.catalogs.count = 0;
    return after ? after(cx, statement) : SKUA_OK;
}

skua_status skua_refuse_in_transaction(skua_ctx *cx, const skua_statement *statement, const char *what) {
    if (!statement->environment->transaction)
        return SKUA_OK;
    return skua_fail(cx, SKUA_ACTIVE_TRANSACTION, "%s cannot run inside a transaction", what);
}

skua_status skua_resolve_stored_table(skua_ctx *cx, skua_statement *statement, const skua_qualified_name *name,
                                      skua_table **out) {
    skua_relation relation;
    SKUA_TRY(skua_resolve_written(cx, &statement->resolution, name, &relation));
    if (relation.view)
        return skua_fail_at(cx, SKUA_WRONG_OBJECT_TYPE, name->span, "\"%s\" is a view, not a table",
                            relation.view->name);
    const skua_table_name *stored = &relation.table->name;
    if (strcmp(stored->catalog, SKUA_TEMPORARY_CATALOG) == 0)
        return skua_fail_at(cx, SKUA_NOT_SUPPORTED, name->span,
                            "this statement is not supported for temporary table \"%s\"", stored->name);
    *out = relation.table;
    return SKUA_OK;
}

skua_status skua_statement_hold(skua_ctx *cx, skua_statement *statement, const skua_qualified_name *name,
                                skua_changed_table *out) {
    skua_catalog *catalog;
    SKUA_TRY(skua_resolve_stored_table(cx, statement, name, &out->table));
    const skua_table_name *stored = &out->table->name;
    SKUA_TRY(skua_resolve_catalog(cx, &statement->resolution, stored->catalog, &catalog));
    if (skua_hold_table(cx, catalog, stored->schema, stored->name, &out->held) != SKUA_OK)
        return skua_fail_located(cx, name->span);
    if (!out->held)
        return skua_fail_at(cx, SKUA_WRONG_OBJECT_TYPE, name->span, "\"%s\" is a metadata table, and cannot be changed",
                            stored->name);
    return SKUA_OK;
}
