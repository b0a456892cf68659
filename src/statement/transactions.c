/* BEGIN, COMMIT, ROLLBACK and savepoints. As in PostgreSQL, after an error a transaction takes only a rollback. */
#include "base/text.h"
#include "statement/indexing.h"

skua_status skua_check_block_usable(skua_ctx *cx, const skua_statement *statement) {
    skua_environment *environment = statement->environment;
    skua_ast_statement_kind kind = statement->ast->kind;
    if (environment->block.is_open)
        skua_transaction_end_statement(environment->transaction);
    if (!environment->block.has_failed || kind == SKUA_AST_ROLLBACK || kind == SKUA_AST_COMMIT ||
        kind == SKUA_AST_EMPTY)
        return SKUA_OK;
    skua_error_set(cx, SKUA_FAILED_TRANSACTION, (skua_span){0},
                   "current transaction is aborted, commands ignored until end of transaction block");
    skua_error_hint(cx, "End it with ROLLBACK, or go back with ROLLBACK TO SAVEPOINT.");
    return SKUA_FAILED;
}

static skua_status commit(skua_ctx *cx, skua_environment *environment) {
    skua_backoff backoff;
    if (environment->block.has_failed)
        return skua_fail(cx, SKUA_FAILED_TRANSACTION,
                         "the transaction was rolled back, since a statement in it failed");
    SKUA_TRY(skua_transaction_backoff(cx, environment->transaction, &backoff));
    if (skua_transaction_commit(cx, environment->transaction, &backoff) == SKUA_OK)
        return SKUA_OK;
    if (cx->error.code == SKUA_CONFLICT)
        skua_error_hint(cx, "Nothing was changed. Run the transaction again.");
    return SKUA_FAILED;
}

static skua_status handle_savepoint(skua_ctx *cx, skua_statement *statement) {
    const skua_ast_statement *ast = statement->ast;
    skua_transaction_block *block = &statement->environment->block;
    const char *name = ast->name.parts.items[0].text;
    if (!block->is_open)
        return skua_fail(cx, SKUA_NO_TRANSACTION, "savepoints can only be used inside a transaction");
    if (ast->kind == SKUA_AST_SAVEPOINT) {
        skua_block_add_savepoint(statement->environment, name);
        return SKUA_OK;
    }
    uint32_t latest = block->savepoints.count - 1;
    while (latest > 0 && !skua_names_match(block->savepoints.items[latest].name, name))
        latest--;
    if (latest == 0)
        return skua_fail_at(cx, SKUA_UNDEFINED_SAVEPOINT, ast->name.span, "savepoint \"%s\" does not exist", name);
    if (ast->kind == SKUA_AST_RELEASE)
        block->savepoints.count = latest;
    else
        skua_block_rewind(cx, statement->environment, latest);
    return SKUA_OK;
}

skua_status skua_handle_transaction(skua_ctx *cx, skua_statement *statement) {
    const skua_ast_statement *ast = statement->ast;
    skua_environment *environment = statement->environment;
    if (ast->name.parts.count > 0)
        return handle_savepoint(cx, statement);
    if (environment->block.is_open == (ast->kind == SKUA_AST_BEGIN)) {
        SKUA_PUSH(statement->arena, &statement->notices,
                  environment->block.is_open ? "there is already a transaction in progress"
                                             : "there is no transaction in progress");
        return SKUA_OK;
    }
    if (ast->kind == SKUA_AST_BEGIN) {
        skua_block_begin(environment, ast->is_read_only);
        return SKUA_OK;
    }
    skua_status status = ast->kind == SKUA_AST_COMMIT ? commit(cx, environment) : SKUA_OK;
    if (ast->kind == SKUA_AST_COMMIT && status == SKUA_OK)
        skua_statement_index_new_files(cx, statement, environment->transaction);
    skua_query_drain(cx->query);
    skua_block_end(cx, environment, ast->kind == SKUA_AST_COMMIT && status == SKUA_OK);
    return status;
}
