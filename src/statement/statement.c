#include "statement/statement.h"

#include "base/text.h"
#include "sql/parser.h"
#include "statement/handlers.h"

skua_statement *skua_statement_new(skua_arena *arena, skua_environment *environment) {
    skua_statement *statement = SKUA_NEW(arena, skua_statement);
    statement->arena = statement->lasting = arena;
    statement->environment = environment;
    statement->resolution = (skua_resolution){.arena = arena, .environment = environment};
    return statement;
}

skua_memory_table *skua_statement_give_table(skua_statement *statement, const char *const *column_names, size_t count) {
    skua_memory_table *table = skua_memory_table_new(statement->arena, column_names, count);
    statement->rows = table;
    statement->result.columns = table->table.schema;
    return table;
}

/* Parsing and SET run without the deadline, or a tiny statement_timeout could never be lifted. */
static skua_status parse(skua_ctx *cx, skua_statement *statement, const skua_request *request) {
    int64_t deadline_ns = cx->query->deadline_ns;
    cx->query->deadline_ns = 0;
    skua_ast_statement *ast = NULL;
    SKUA_TRY(skua_parse_statement(cx, statement->arena, request->text, request->size, &ast));
    if (ast->kind != SKUA_AST_SET && ast->kind != SKUA_AST_RESET)
        cx->query->deadline_ns = deadline_ns;
    statement->ast = ast;
    return SKUA_OK;
}

static skua_status take_parameters(skua_ctx *cx, skua_statement *statement, const skua_request *request) {
    uint32_t wanted = statement->ast->parameter_count;
    uint32_t given = request->parameters.count;
    if (given > wanted && !request->allow_unused_parameters)
        return skua_fail(cx, SKUA_UNDEFINED_PARAMETER, "the statement takes %u parameter%s, and was given %u", wanted,
                         wanted == 1 ? "" : "s", given);
    for (uint32_t index = 0; index < SKUA_MIN(wanted, given); index++) {
        const skua_value *value = &request->parameters.items[index];
        bool is_text = !value->is_null && (value->type.id == SKUA_UNKNOWN || value->type.id == SKUA_VARCHAR);
        if (is_text && !skua_utf8_is_valid(skua_string_data(&value->as.string), value->as.string.length))
            return skua_fail(cx, SKUA_INVALID_ENCODING, "parameter $%u is not valid UTF-8", index + 1);
        SKUA_PUSH(statement->arena, &statement->parameters, skua_value_copy(statement->arena, value));
    }
    return SKUA_OK;
}

static bool makes_object(const skua_ast_statement *ast) {
    return !ast->temporary && (ast->kind == SKUA_AST_CREATE_TABLE || ast->kind == SKUA_AST_CREATE_VIEW ||
                               ast->kind == SKUA_AST_CREATE_SCHEMA);
}

skua_status skua_statement_dispatch(skua_ctx *cx, skua_statement *statement) {
    if (statement->ast->is_explained && statement->ast->kind != SKUA_AST_EXECUTE &&
        statement->ast->kind != SKUA_AST_COPY)
        return skua_handle_explain(cx, statement);
    cx->query->may_make_warehouse = makes_object(statement->ast);
    switch (statement->ast->kind) {
    case SKUA_AST_EMPTY: return SKUA_OK;
    case SKUA_AST_QUERY: return skua_handle_query(cx, statement);
    case SKUA_AST_INSERT:
    case SKUA_AST_UPDATE:
    case SKUA_AST_DELETE:
    case SKUA_AST_MERGE: return skua_handle_write(cx, statement);
    case SKUA_AST_BEGIN:
    case SKUA_AST_COMMIT:
    case SKUA_AST_ROLLBACK:
    case SKUA_AST_SAVEPOINT:
    case SKUA_AST_RELEASE: return skua_handle_transaction(cx, statement);
    case SKUA_AST_TRUNCATE: return skua_handle_truncate(cx, statement);
    case SKUA_AST_CREATE_TABLE: return skua_handle_create_table(cx, statement);
    case SKUA_AST_ALTER_TABLE: return skua_handle_alter_table(cx, statement);
    case SKUA_AST_RENAME_TABLE: return skua_handle_rename_table(cx, statement);
    case SKUA_AST_SHOW_CREATE_TABLE: return skua_handle_show_create_table(cx, statement);
    case SKUA_AST_SHOW_PROPERTIES: return skua_handle_show_properties(cx, statement);
    case SKUA_AST_CREATE_SCHEMA: return skua_handle_create_schema(cx, statement);
    case SKUA_AST_DROP_SCHEMA: return skua_handle_drop_schema(cx, statement);
    case SKUA_AST_DROP_TABLE: return skua_handle_drop_table(cx, statement);
    case SKUA_AST_CREATE_VIEW: return skua_handle_create_view(cx, statement);
    case SKUA_AST_DROP_VIEW: return skua_handle_drop_view(cx, statement);
    case SKUA_AST_RENAME_VIEW: return skua_handle_rename_view(cx, statement);
    case SKUA_AST_SHOW_CREATE_VIEW: return skua_handle_show_create_view(cx, statement);
    case SKUA_AST_CREATE_FUNCTION: return skua_handle_create_function(cx, statement);
    case SKUA_AST_DROP_FUNCTION: return skua_handle_drop_function(cx, statement);
    case SKUA_AST_COPY: return skua_handle_copy(cx, statement);
    case SKUA_AST_PREPARE: return skua_handle_prepare(cx, statement);
    case SKUA_AST_EXECUTE: return skua_handle_execute(cx, statement);
    case SKUA_AST_DEALLOCATE: return skua_handle_deallocate(cx, statement);
    case SKUA_AST_CALL_PROCEDURE: return skua_handle_call(cx, statement);
    case SKUA_AST_VACUUM: return skua_handle_vacuum(cx, statement);
    case SKUA_AST_ANALYZE: return skua_handle_analyze(cx, statement);
    case SKUA_AST_SHOW_STATS: return skua_handle_show_stats(cx, statement);
    case SKUA_AST_USE: return skua_handle_use(cx, statement);
    case SKUA_AST_SET:
    case SKUA_AST_RESET: return skua_handle_set(cx, statement);
    case SKUA_AST_SHOW_SETTING: return skua_handle_show_setting(cx, statement);
    case SKUA_AST_SHOW_CATALOGS: return skua_handle_show_catalogs(cx, statement);
    case SKUA_AST_SHOW_SCHEMAS: return skua_handle_show_schemas(cx, statement);
    case SKUA_AST_SHOW_VIEWS:
    case SKUA_AST_SHOW_TABLES: return skua_handle_show_tables(cx, statement);
    case SKUA_AST_DESCRIBE_TABLE:
    case SKUA_AST_DESCRIBE_QUERY: return skua_handle_describe(cx, statement);
    case SKUA_AST_ATTACH: return skua_handle_attach(cx, statement);
    case SKUA_AST_DETACH: return skua_handle_detach(cx, statement);
    case SKUA_AST_REFRESH_CATALOG: return skua_handle_refresh_catalog(cx, statement);
    }
    return skua_fail(cx, SKUA_INTERNAL_ERROR, "statement of an unknown kind");
}

static skua_status carry_out(skua_ctx *cx, skua_statement *statement, const skua_request *request) {
    SKUA_TRY(parse(cx, statement, request));
    SKUA_TRY(skua_check_block_usable(cx, statement));
    SKUA_TRY(take_parameters(cx, statement, request));
    return skua_statement_dispatch(cx, statement);
}

static skua_status noting_failure(const skua_statement *statement, skua_status status) {
    skua_transaction_block *block = &statement->environment->block;
    block->has_failed |= block->is_open && status != SKUA_OK;
    return status;
}

static bool counts_rows(const skua_statement *statement) {
    const skua_ast_statement *ast = statement->ast;
    if (!ast || ast->is_explained)
        return false;
    return statement->result.changed_rows > 0 || ast->kind == SKUA_AST_INSERT || ast->kind == SKUA_AST_UPDATE ||
           ast->kind == SKUA_AST_DELETE || ast->kind == SKUA_AST_MERGE || ast->kind == SKUA_AST_COPY;
}

skua_status skua_statement_start(skua_ctx *cx, skua_statement *statement, const skua_request *request,
                                 skua_result *out) {
    SKUA_TRY(noting_failure(statement, carry_out(cx, statement, request)));
    statement->result.counts_rows = counts_rows(statement);
    *out = statement->result;
    return SKUA_OK;
}

static const skua_batch *next_stored_batch(skua_statement *statement) {
    const skua_memory_table *table = statement->rows;
    if (statement->next_row == table->rows.count)
        return NULL;
    skua_batch *batch = SKUA_NEW(statement->arena, skua_batch);
    batch->count = SKUA_MIN(table->rows.count - statement->next_row, SKUA_BATCH_ROWS);
    batch->columns = SKUA_NEW_ARRAY(statement->arena, skua_vector, table->table.schema.count);
    for (uint32_t field = 0; field < table->table.schema.count; field++)
        batch->columns[field] =
            skua_memory_table_read(statement->arena, table, field, statement->next_row, batch->count);
    statement->next_row += batch->count;
    return batch;
}

skua_status skua_statement_next(skua_ctx *cx, skua_statement *statement, const skua_batch **out) {
    *out = statement->rows ? next_stored_batch(statement) : NULL;
    return statement->rows || statement->result.columns.count == 0
               ? SKUA_OK
               : noting_failure(statement, skua_run_next(cx, statement->run, out));
}

static bool has_notice(const skua_statement *statement, const char *text) {
    SKUA_EACH(notice, statement->notices)
        if (*notice == text)
            return true;
    return false;
}

skua_texts skua_statement_notices(skua_statement *statement) {
    SKUA_EACH(table, statement->resolution.tables) {
        if ((*table)->ops->update_notices)
            (*table)->ops->update_notices(*table);
        SKUA_EACH(notice, (*table)->notices)
            if (!has_notice(statement, *notice))
                SKUA_PUSH(statement->arena, &statement->notices, *notice);
    }
    return statement->notices;
}

skua_progress skua_statement_stage(skua_statement *statement, double from, double to) {
    skua_stage *stage = SKUA_NEW(statement->lasting, skua_stage);
    *stage = (skua_stage){from, to, statement->run, from};
    statement->stage = stage;
    return (skua_progress){&stage->counted, from, to};
}

double skua_statement_progress(const skua_statement *statement) {
    skua_run *run = statement->run; /* first, so that it is never newer than the stage */
    const skua_stage *stage = statement->stage;
    if (!stage)
        return run ? skua_run_progress(run) : 0;
    double counted = stage->counted;
    if (!run || run == stage->earlier_run || run != statement->run)
        return counted;
    return SKUA_MAX(counted, stage->from + (stage->to - stage->from) * skua_run_progress(run));
}
