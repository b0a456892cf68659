#include "plan/plan.h"

skua_column_id skua_program_add_column(skua_program *program, const char *name, skua_type type) {
    SKUA_PUSH(program->arena, &program->columns, {.name = name, .type = type});
    return program->columns.count - 1;
}

const skua_expr *skua_program_column(const skua_program *program, skua_column_id column) {
    return skua_expr_column(program->arena, column, program->columns.items[column].type);
}

static bool is_listed(const skua_shared_plans *found, const skua_shared_plan *shared) {
    SKUA_EACH(other, *found)
        if (*other == shared)
            return true;
    return false;
}

static void find_shared_plans(skua_arena *arena, const skua_plan *node, skua_shared_plans *found) {
    if (node->kind == SKUA_PLAN_SHARED_SCAN && !is_listed(found, node->shared_scan.shared)) {
        find_shared_plans(arena, node->shared_scan.shared->plan, found);
        SKUA_PUSH(arena, found, node->shared_scan.shared);
    }
    SKUA_EACH(input, node->inputs)
        find_shared_plans(arena, *input, found);
}

skua_shared_plans skua_plan_shared_plans(skua_arena *arena, const skua_plan *node) {
    skua_shared_plans found = {0};
    find_shared_plans(arena, node, &found);
    return found;
}

skua_shared_plans skua_program_shared_plans(skua_arena *arena, const skua_program *program) {
    return skua_plan_shared_plans(arena, program->root);
}

static bool has_recursion_scan(const skua_plan *node, uint32_t id) {
    SKUA_EACH(input, node->inputs)
        if (has_recursion_scan(*input, id))
            return true;
    return node->kind == SKUA_PLAN_RECURSION_SCAN && node->recursion_scan.id == id;
}

bool skua_plan_reads_recursion(skua_arena *arena, const skua_plan *node, uint32_t id) {
    skua_shared_plans plans = skua_plan_shared_plans(arena, node);
    SKUA_EACH(shared, plans)
        if (has_recursion_scan((*shared)->plan, id))
            return true;
    return has_recursion_scan(node, id);
}

void skua_note_volatile(void *found, const skua_expr **expr) {
    *(bool *)found |= (*expr)->volatility == SKUA_VOLATILE;
}

bool skua_plan_is_volatile(const skua_plan *node) {
    bool found = false;
    skua_plan_visit_exprs((skua_plan *)node, skua_note_volatile, &found);
    SKUA_EACH(input, node->inputs)
        found = found || skua_plan_is_volatile(*input);
    return found;
}

static uint32_t number_tree(skua_plan *node, uint32_t next) {
    node->number = next++;
    SKUA_EACH(input, node->inputs)
        next = number_tree(*input, next);
    return next;
}

uint32_t skua_program_number(skua_program *program) {
    uint32_t count = number_tree(program->root, 0);
    skua_shared_plans plans = skua_program_shared_plans(program->arena, program);
    SKUA_EACH(shared, plans)
        count = number_tree((*shared)->plan, count);
    return count;
}

skua_plan *skua_plan_new(skua_arena *arena, skua_plan_kind kind, skua_plan *first, skua_plan *second) {
    skua_plan *node = SKUA_NEW(arena, skua_plan);
    node->kind = kind;
    node->estimated_rows = -1;
    if (kind == SKUA_PLAN_SCAN)
        node->scan.row_limit = -1;
    if (first)
        SKUA_PUSH(arena, &node->inputs, first);
    if (second)
        SKUA_PUSH(arena, &node->inputs, second);
    return node;
}

bool skua_join_gives_left(skua_join_kind kind) {
    return kind != SKUA_JOIN_RIGHT_SEMI && kind != SKUA_JOIN_RIGHT_ANTI;
}

bool skua_join_gives_right(skua_join_kind kind) {
    return kind != SKUA_JOIN_SEMI && kind != SKUA_JOIN_ANTI && kind != SKUA_JOIN_MARK;
}

static void append_output(skua_arena *arena, skua_column_ids *columns, const skua_plan *input) {
    SKUA_EACH(column, input->output)
        SKUA_PUSH(arena, columns, *column);
}

void skua_plan_give_all(skua_arena *arena, skua_plan *node) {
    skua_column_ids output = {0};
    switch (node->kind) {
    case SKUA_PLAN_VALUES:
    case SKUA_PLAN_SHARED_SCAN:
    case SKUA_PLAN_PROJECT:
    case SKUA_PLAN_EXPAND:
    case SKUA_PLAN_RECURSION:
    case SKUA_PLAN_RECURSION_SCAN:
    case SKUA_PLAN_UNION_ALL: return;
    case SKUA_PLAN_SCAN:
        SKUA_EACH(column, node->scan.columns)
            SKUA_PUSH(arena, &output, column->column);
        break;
    case SKUA_PLAN_UNNEST:
        append_output(arena, &output, node->inputs.items[0]);
        SKUA_EACH(item, node->unnest.items)
            SKUA_PUSH(arena, &output, *item);
        SKUA_PUSH(arena, &output, node->unnest.ordinal);
        break;
    case SKUA_PLAN_AGGREGATE:
        SKUA_EACH(key, node->aggregate.keys)
            SKUA_PUSH(arena, &output, key->column);
        SKUA_EACH(call, node->aggregate.calls)
            SKUA_PUSH(arena, &output, call->column);
        break;
    case SKUA_PLAN_JOIN:
        if (skua_join_gives_left(node->join.kind))
            append_output(arena, &output, node->inputs.items[0]);
        if (skua_join_gives_right(node->join.kind))
            append_output(arena, &output, node->inputs.items[1]);
        if (node->join.kind == SKUA_JOIN_MARK)
            SKUA_PUSH(arena, &output, node->join.mark);
        break;
    case SKUA_PLAN_WINDOW:
        append_output(arena, &output, node->inputs.items[0]);
        SKUA_EACH(call, node->window.calls)
            SKUA_PUSH(arena, &output, call->column);
        break;
    case SKUA_PLAN_FILTER:
    case SKUA_PLAN_SORT:
    case SKUA_PLAN_TOP_N:
    case SKUA_PLAN_LIMIT:
    case SKUA_PLAN_BARRIER: append_output(arena, &output, node->inputs.items[0]); break;
    }
    node->output = output;
}

static void visit_present(const skua_expr **expr, skua_expr_visitor *visit, void *context) {
    if (*expr)
        visit(context, expr);
}

static void visit_list(skua_exprs exprs, skua_expr_visitor *visit, void *context) {
    SKUA_EACH(expr, exprs)
        visit(context, expr);
}

void skua_plan_visit_exprs(skua_plan *node, skua_expr_visitor *visit, void *context) {
    switch (node->kind) {
    case SKUA_PLAN_SCAN:
        visit_list(node->scan.filters, visit, context);
        if (node->scan.summary)
            visit_list(node->scan.summary->keys, visit, context);
        break;
    case SKUA_PLAN_FILTER: visit_list(node->conditions, visit, context); break;
    case SKUA_PLAN_UNNEST: visit_list(node->unnest.arrays, visit, context); break;
    case SKUA_PLAN_PROJECT: visit_list(node->exprs, visit, context); break;
    case SKUA_PLAN_VALUES:
    case SKUA_PLAN_EXPAND:
        SKUA_EACH(row, node->rows)
            visit_list(*row, visit, context);
        break;
    case SKUA_PLAN_AGGREGATE:
        SKUA_EACH(key, node->aggregate.keys)
            visit(context, &key->expr);
        SKUA_EACH(call, node->aggregate.calls)
            visit_list(call->args, visit, context);
        break;
    case SKUA_PLAN_JOIN:
        SKUA_EACH(key, node->join.keys) {
            visit(context, &key->left);
            visit(context, &key->right);
        }
        visit_list(node->join.conditions, visit, context);
        visit_present(&node->join.mark_test, visit, context);
        visit_present(&node->join.guard, visit, context);
        break;
    case SKUA_PLAN_SORT:
    case SKUA_PLAN_TOP_N:
    case SKUA_PLAN_LIMIT:
        visit_present(&node->order.count, visit, context);
        visit_present(&node->order.offset, visit, context);
        break;
    case SKUA_PLAN_WINDOW:
        SKUA_EACH(call, node->window.calls) {
            visit_list(call->args, visit, context);
            visit_present(&call->filter, visit, context);
            visit_present(&call->frame.start.offset, visit, context);
            visit_present(&call->frame.end.offset, visit, context);
        }
        break;
    case SKUA_PLAN_RECURSION:
    case SKUA_PLAN_RECURSION_SCAN:
    case SKUA_PLAN_SHARED_SCAN:
    case SKUA_PLAN_UNION_ALL:
    case SKUA_PLAN_BARRIER: break;
    }
}
