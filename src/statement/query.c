/* The way of a query: bind, optimize, run. */
#include "expr/fold.h"
#include "plan/serialize.h"
#include "statement/handlers.h"
#include "statement/open_ahead.h"
#include "table/index/lookup.h"

skua_status skua_statement_bind(skua_ctx *cx, skua_statement *statement, skua_program **out) {
    SKUA_TRY(skua_open_ahead(cx, &statement->resolution, statement->ast->query, statement->parameters));
    skua_resolver resolver = skua_resolution_resolver(&statement->resolution);
    return skua_bind_query(cx, statement->arena, &resolver, statement->ast->query, statement->parameters, out);
}

static skua_status write_and_read_back(skua_ctx *cx, skua_statement *statement, skua_program **program) {
    SKUA_SCOPED(skua_buffer) json = skua_buffer_for(cx);
    SKUA_TRY(skua_program_write(cx, *program, &json));
    skua_table_opener opener = {.context = &statement->resolution, .open = skua_resolve_table};
    return skua_program_read(cx, statement->arena, skua_buffer_bytes(&json), &opener, program);
}

skua_status skua_statement_optimize(skua_ctx *cx, skua_statement *statement, const skua_optimizer_options *options,
                                    skua_program **program) {
    skua_watch *watch = statement->watch && !statement->watch->program ? statement->watch : NULL;
    SKUA_TRY(
        skua_optimize(cx, *program, watch ? &(skua_optimizer_options){.estimate_all = watch->estimates} : options));
    if (cx->query->settings.debug_serialize_plans)
        SKUA_TRY(write_and_read_back(cx, statement, program));
    if (watch) {
        watch->program = *program;
        watch->node_count = skua_program_number(*program);
        watch->profile = SKUA_NEW_ARRAY(statement->arena, skua_node_profile, watch->node_count);
    }
    return SKUA_OK;
}

static skua_node_profile *watched_profile(const skua_statement *statement, const skua_program *program) {
    return statement->watch && statement->watch->program == program ? statement->watch->profile : NULL;
}

skua_status skua_statement_run(skua_ctx *cx, skua_statement *statement, const skua_program *program,
                               skua_node_profile *profile) {
    skua_run *run = NULL;
    SKUA_TRY(skua_run_start(cx, statement->arena, program, statement->parameters,
                            profile ? profile : watched_profile(statement, program), NULL, &run));
    statement->run = run;
    return SKUA_OK;
}

skua_status skua_statement_feed(skua_ctx *cx, skua_statement *statement, const skua_program *program,
                                skua_writer *writer, uint64_t *row_count) {
    skua_run *run = NULL;
    SKUA_TRY(skua_run_start(cx, statement->lasting, program, statement->parameters, watched_profile(statement, program),
                            writer, &run));
    statement->run = run;
    return skua_run_to_end(cx, run, row_count);
}

skua_status skua_statement_plan_files(skua_ctx *cx, skua_statement *statement, const skua_plan *node,
                                      const skua_planned_files **out) {
    skua_arena *arena = statement->arena;
    skua_scan_request *request = SKUA_NEW(arena, skua_scan_request);
    *request = (skua_scan_request){.columns = node->scan.columns,
                                   .output = node->output,
                                   .row_limit = node->scan.row_limit,
                                   .counters = SKUA_NEW(arena, skua_counters)};
    SKUA_EACH(filter, node->scan.filters) {
        const skua_expr *specialized = NULL;
        SKUA_TRY(skua_expr_specialize(cx, arena, *filter, statement->parameters, &specialized));
        SKUA_PUSH(arena, &request->filters, specialized);
    }
    skua_planned_files *files = SKUA_NEW(arena, skua_planned_files);
    *out = files;
    SKUA_TRY(node->scan.table->ops->plan_files(cx, arena, node->scan.table, request, files));
    return skua_index_plan_files(cx, arena, node->scan.table, request, *files);
}

static skua_status describe_result(skua_ctx *cx, skua_statement *statement, const skua_program *program) {
    for (uint32_t position = 0; position < program->result.count; position++) {
        skua_field field = {.name = program->result_names.items[position],
                            .type = program->columns.items[program->result.items[position]].type,
                            .id = -1};
        SKUA_PUSH(statement->arena, &statement->result.columns, field);
    }
    return SKUA_OK;
}

skua_status skua_handle_query(skua_ctx *cx, skua_statement *statement) {
    skua_program *program = NULL;
    SKUA_TRY(skua_statement_bind(cx, statement, &program));
    SKUA_TRY(skua_statement_optimize(cx, statement, &(skua_optimizer_options){0}, &program));
    SKUA_TRY(describe_result(cx, statement, program));
    return skua_statement_run(cx, statement, program, NULL);
}
