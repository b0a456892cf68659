/* EXPLAIN: plans the query, runs it under ANALYZE, and gives the report as lines of text or as one JSON value. */
#include <inttypes.h>

#include "plan/print.h"
#include "statement/handlers.h"

static const char engine_name[] = "native";

typedef struct phase {
    const char *pass; /* NULL for the plan as bound */
    const char *plan;
} phase;

typedef struct totals {
    skua_counters counters;
    uint64_t peak_memory_bytes;
    uint64_t result_rows;
    uint64_t planning_ns;
    uint64_t execution_ns;
} totals;

typedef struct explanation {
    skua_statement *statement;
    skua_ast_explain asked;
    skua_program *program;
    SKUA_LIST(phase) phases;
    skua_print_options print;
    totals totals;
} explanation;

/* Phases have no estimates, so that a pass which only estimated does not count as a change. */
static skua_status note_phase(skua_ctx *cx, void *context, const char *pass, skua_program *program) {
    explanation *e = context;
    SKUA_SCOPED(skua_buffer) text = skua_buffer_for(cx);
    skua_program_print(&text, program, &(skua_print_options){.outputs = true});
    const char *plan = skua_buffer_text(&text);
    SKUA_TRY(skua_buffer_check(cx, &text));
    if (e->phases.count == 0 || strcmp(e->phases.items[e->phases.count - 1].plan, plan) != 0)
        SKUA_PUSH(e->statement->arena, &e->phases, {pass, skua_arena_text(e->statement->arena, plan, text.size)});
    return SKUA_OK;
}

static skua_status plan(skua_ctx *cx, explanation *e) {
    int64_t start_ns = skua_clock_monotonic_ns();
    SKUA_TRY(e->statement->ast->kind == SKUA_AST_QUERY ? skua_statement_bind(cx, e->statement, &e->program)
                                                       : skua_statement_bind_write(cx, e->statement, &e->program));
    skua_optimizer_options options = {.estimate_all = e->asked.costs, .context = e};
    if (e->asked.phases) {
        SKUA_TRY(note_phase(cx, e, NULL, e->program));
        options.after_pass = note_phase;
    }
    SKUA_TRY(skua_statement_optimize(cx, e->statement, &options, &e->program));
    e->totals.planning_ns = (uint64_t)(skua_clock_monotonic_ns() - start_ns);
    return SKUA_OK;
}

static skua_status analyze(skua_ctx *cx, explanation *e, uint32_t node_count) {
    skua_node_profile *profile = SKUA_NEW_ARRAY(e->statement->arena, skua_node_profile, node_count);
    int64_t start_ns = skua_clock_monotonic_ns();
    SKUA_TRY(skua_statement_run(cx, e->statement, e->program, profile));
    const skua_batch *batch = NULL;
    do {
        SKUA_TRY(skua_run_next(cx, e->statement->run, &batch));
        e->totals.result_rows += batch ? batch->count : 0;
    } while (batch);
    e->totals.execution_ns = (uint64_t)(skua_clock_monotonic_ns() - start_ns);
    e->print.profile = profile;
    return SKUA_OK;
}

/* The statement is carried out, and plans itself again for the state that it changes. */
static skua_status analyze_write(skua_ctx *cx, explanation *e, uint32_t node_count) {
    skua_watch *watch = e->statement->watch = SKUA_NEW(e->statement->arena, skua_watch);
    watch->estimates = e->asked.costs;
    int64_t start_ns = skua_clock_monotonic_ns();
    SKUA_TRY(skua_handle_write(cx, e->statement));
    e->totals.execution_ns = (uint64_t)(skua_clock_monotonic_ns() - start_ns);
    e->totals.result_rows = e->statement->result.changed_rows;
    e->program = watch->program;
    e->print.profile = watch->profile;
    if (watch->node_count != node_count)
        e->print.files = NULL;
    return SKUA_OK;
}

static void copy_counters(const skua_counters *from, skua_counters *to) {
#define COPY_COUNTER(name) to->name = from->name;
    SKUA_COUNTERS(COPY_COUNTER)
}

/* Files */

static skua_status list_tree_files(skua_ctx *cx, skua_statement *statement, const skua_plan *node,
                                   const skua_planned_files **files) {
    if (node->kind == SKUA_PLAN_SCAN && node->scan.table->ops->plan_files)
        return skua_statement_plan_files(cx, statement, node, &files[node->number]);
    SKUA_EACH(input, node->inputs)
        SKUA_TRY(list_tree_files(cx, statement, *input, files));
    return SKUA_OK;
}

static skua_status list_files(skua_ctx *cx, explanation *e, uint32_t node_count) {
    const skua_planned_files **files = SKUA_NEW_ARRAY(e->statement->arena, const skua_planned_files *, node_count);
    e->print.files = files;
    skua_shared_plans shared_plans = skua_program_shared_plans(e->statement->arena, e->program);
    SKUA_EACH(shared, shared_plans)
        SKUA_TRY(list_tree_files(cx, e->statement, (*shared)->plan, files));
    return list_tree_files(cx, e->statement, e->program->root, files);
}

/* The report */

static void write_text(skua_buffer *text, const explanation *e) {
    SKUA_EACH(step, e->phases)
        skua_buffer_format(text, "-- %s%s\n%s", step->pass ? "after " : "as bound", step->pass ? step->pass : "",
                           step->plan);
    if (e->asked.phases)
        skua_buffer_append_text(text, "-- final plan\n");
    skua_program_print(text, e->program, &e->print);
    if (e->asked.verbose)
        skua_buffer_format(text, "Engine: %s\n", engine_name);
    if (!e->asked.analyze)
        return;
    skua_buffer_append_text(text, "Counted: ");
    skua_counters_print(text, &e->totals.counters);
    skua_buffer_format(text, "\nPeak memory: %" PRIu64 " bytes\nPlanning: ", e->totals.peak_memory_bytes);
    skua_print_milliseconds(text, e->totals.planning_ns);
    skua_buffer_append_text(text, "\nExecution: ");
    skua_print_milliseconds(text, e->totals.execution_ns);
    skua_buffer_append_byte(text, '\n');
}

static void write_json_totals(skua_json_writer *writer, const totals *all) {
    skua_json_begin_object(writer);
    skua_counters_print_json(writer, &all->counters);
    skua_json_put_int(skua_json_key(writer, "peak_memory_bytes"), (int64_t)all->peak_memory_bytes);
    /* There are no such caches. */
    skua_json_put_text(skua_json_key(writer, "plan_cache"), "off");
    skua_json_put_text(skua_json_key(writer, "result_cache"), "off");
    skua_json_put_int(skua_json_key(writer, "result_rows"), (int64_t)all->result_rows);
    skua_json_put_int(skua_json_key(writer, "planning_us"), (int64_t)(all->planning_ns / 1000));
    skua_json_put_int(skua_json_key(writer, "execution_us"), (int64_t)(all->execution_ns / 1000));
    skua_json_end_object(writer);
}

static void write_json(skua_buffer *text, const explanation *e) {
    skua_json_writer writer = {.buffer = text};
    skua_json_begin_object(&writer);
    skua_program_print_json(skua_json_key(&writer, "plan"), e->program, &e->print);
    write_json_totals(skua_json_key(&writer, "totals"), &e->totals);
    if (e->asked.verbose)
        skua_json_put_text(skua_json_key(&writer, "engine"), engine_name);
    if (e->asked.phases) {
        skua_json_begin_array(skua_json_key(&writer, "phases"));
        SKUA_EACH(step, e->phases) {
            skua_json_begin_object(&writer);
            skua_json_put_text(skua_json_key(&writer, "after"), step->pass);
            skua_json_put_text(skua_json_key(&writer, "plan"), step->plan);
            skua_json_end_object(&writer);
        }
        skua_json_end_array(&writer);
    }
    skua_json_end_object(&writer);
    skua_buffer_append_byte(text, '\n');
}

static skua_status give_report(skua_ctx *cx, const explanation *e) {
    SKUA_SCOPED(skua_buffer) text = skua_buffer_for(cx);
    (e->asked.json ? write_json : write_text)(&text, e);
    SKUA_TRY(skua_buffer_check(cx, &text));
    skua_memory_table *table = skua_statement_give_table(e->statement, (const char *[]){"plan"}, 1);
    e->statement->result.is_document = true;
    for (char *line = (char *)text.block.data, *end = line + text.size; line < end;) {
        char *line_end = memchr(line, '\n', (size_t)(end - line));
        *line_end = '\0';
        skua_memory_table_add_texts(table, (const char *[]){line});
        line = line_end + 1;
    }
    return SKUA_OK;
}

skua_status skua_handle_explain(skua_ctx *cx, skua_statement *statement) {
    skua_ast_explain asked = statement->ast->explain;
    explanation e = {.statement = statement,
                     .asked = asked,
                     .print = {.estimates = asked.costs, .outputs = asked.verbose, .pushdown = asked.verbose}};
    SKUA_TRY(plan(cx, &e));
    uint32_t node_count = skua_program_number(e.program);
    /* Files are listed before the run, whose end stops the query's tasks. What that read is not the run's cost. */
    copy_counters(&cx->query->totals, &e.totals.counters);
    if (asked.verbose)
        SKUA_TRY(list_files(cx, &e, node_count));
    if (asked.analyze) {
        copy_counters(&e.totals.counters, &cx->query->totals);
        SKUA_TRY((statement->ast->kind == SKUA_AST_QUERY ? analyze : analyze_write)(cx, &e, node_count));
    }
    copy_counters(&cx->query->totals, &e.totals.counters);
    e.totals.peak_memory_bytes = cx->query->budget.peak_bytes;
    return give_report(cx, &e);
}
