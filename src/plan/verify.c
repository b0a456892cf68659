#include "plan/verify.h"

#include "table/schema.h"

typedef struct column_state {
    bool defined;
    bool outer;        /* given by the left input of a dependent join that encloses the node */
    uint32_t readable; /* equals `verifier.epoch` while the node may use it */
    uint32_t listed;   /* the same, once it was seen in the node's output */
} column_state;

typedef struct verifier {
    skua_ctx *cx;
    skua_arena *scratch;
    const skua_program *program;
    skua_verify_level level;
    column_state *columns;
    uint32_t epoch;
    skua_shared_plans verified;
    const skua_plan **recursions; /* by id, once met */
    bool *in_rounds;              /* by id: the node is under that recursion's input 1 */
    bool failed;
} verifier;

static void require(verifier *check, bool holds, const char *breach) {
    if (!holds && !check->failed)
        skua_error_set(check->cx, SKUA_INTERNAL_ERROR, (skua_span){0}, "the plan is malformed: %s", breach);
    check->failed |= !holds;
}

static void require_of(verifier *check, skua_column_id column, bool holds, const char *breach) {
    if (!holds && !check->failed)
        require(check, false,
                skua_arena_format(check->scratch, "column %u (\"%s\") %s", column,
                                  check->program->columns.items[column].name, breach));
}

static bool exists(verifier *check, skua_column_id column) {
    require(check, column < check->program->columns.count, "a column id is out of range");
    return !check->failed;
}

static void require_type(verifier *check, skua_column_id column, skua_type type) {
    if (exists(check, column))
        require_of(check, column, skua_type_equal(check->program->columns.items[column].type, type),
                   "is used with a type that is not its own");
}

static void offer(verifier *check, skua_column_id column) {
    if (exists(check, column))
        check->columns[column].readable = check->epoch;
}

static void offer_output(verifier *check, const skua_plan *node) {
    SKUA_EACH(column, node->output)
        offer(check, *column);
}

static void define(verifier *check, skua_column_id column, skua_type type) {
    require_type(check, column, type);
    if (check->failed)
        return;
    require_of(check, column, !check->columns[column].defined, "is defined twice");
    check->columns[column].defined = true;
    offer(check, column);
}

static void require_offered(verifier *check, skua_column_id column) {
    if (exists(check, column))
        require_of(check, column, check->columns[column].readable == check->epoch, "is used where it is not available");
}

static bool alike(skua_type a, skua_type b) {
    return skua_type_physical(a) == skua_type_physical(b) && a.scale == b.scale;
}

static void verify_expr(verifier *check, const skua_expr *expr) {
    if (expr->kind == SKUA_EXPR_COLUMN) {
        require_type(check, expr->column, expr->type);
        if (!check->failed && !check->columns[expr->column].outer)
            require_offered(check, expr->column);
    }
    for (uint32_t index = 0; expr->uses_columns && index < expr->arg_count; index++)
        verify_expr(check, expr->args[index]);
}

static void visit_expr(void *context, const skua_expr **expr) {
    verify_expr(context, *expr);
}

static void verify_conditions(verifier *check, skua_exprs conditions) {
    SKUA_EACH(condition, conditions)
        require(check, (*condition)->type.id == SKUA_BOOLEAN, "a condition is not boolean");
}

/* Starts afresh on what may be used, for a node whose output is not its input's. */
static void forget_inputs(verifier *check) {
    check->epoch++;
}

static void define_output(verifier *check, const skua_plan *node) {
    forget_inputs(check);
    SKUA_EACH(column, node->output)
        if (exists(check, *column))
            define(check, *column, check->program->columns.items[*column].type);
}

/* `sources` are columns of `input` that become the output of `node`, by position. */
static void verify_sources(verifier *check, const skua_plan *node, const skua_plan *input, skua_column_ids sources) {
    require(check, sources.count == node->output.count, "a node's sources and output differ in number");
    forget_inputs(check);
    offer_output(check, input);
    for (uint32_t index = 0; index < sources.count && !check->failed; index++) {
        require_offered(check, sources.items[index]);
        if (!check->failed)
            require_type(check, node->output.items[index], check->program->columns.items[sources.items[index]].type);
    }
}

static void verify_project(verifier *check, const skua_plan *node) {
    require(check, node->exprs.count == node->output.count, "a projection's expressions and output differ in number");
    for (uint32_t index = 0; index < node->exprs.count && !check->failed; index++) {
        const skua_expr *expr = node->exprs.items[index];
        if (expr->kind != SKUA_EXPR_COLUMN || expr->column != node->output.items[index])
            define(check, node->output.items[index], expr->type);
    }
}

static void verify_rows(verifier *check, const skua_plan *node) {
    SKUA_EACH(row, node->rows) {
        require(check, row->count == node->output.count, "a row and the output differ in length");
        for (uint32_t index = 0; index < row->count && !check->failed; index++)
            require_type(check, node->output.items[index], row->items[index]->type);
    }
    define_output(check, node);
}

static void verify_aggregate(verifier *check, const skua_plan *node) {
    forget_inputs(check);
    SKUA_EACH(key, node->aggregate.keys)
        define(check, key->column, key->expr->type);
    SKUA_EACH(call, node->aggregate.calls) {
        define(check, call->column, call->gives_states ? skua_type_of(SKUA_BINARY) : call->aggregate->result);
        require(check, call->args.count == (call->takes_states ? 1 : call->aggregate->arg_count),
                "an aggregate has the wrong number of arguments");
        require(check, !call->distinct || check->level == SKUA_VERIFY_LOGICAL, "a DISTINCT aggregate is left");
    }
}

static void verify_join(verifier *check, const skua_plan *node) {
    const skua_plan_join *join = &node->join;
    require(check, !join->dependent || check->level == SKUA_VERIFY_LOGICAL, "a dependent join is left");
    require(check, !join->mark_test || join->kind == SKUA_JOIN_MARK, "a join without a mark has a test");
    verify_conditions(check, join->conditions);
    SKUA_EACH(key, join->keys)
        require(check, alike(key->left->type, key->right->type), "the sides of a join key differ in type");
    SKUA_EACH(source, join->runtime_filters)
        require(check,
                (source->operand || source->key < join->keys.count) &&
                    source->id < check->program->runtime_filter_count,
                "a runtime filter is out of range");
    for (uint32_t side = 0; side < 2; side++) {
        forget_inputs(check);
        offer_output(check, node->inputs.items[side]);
        SKUA_EACH(key, join->keys)
            verify_expr(check, side == 0 ? key->left : key->right);
        SKUA_EACH(source, join->runtime_filters)
            if (side == 1 && source->operand)
                verify_expr(check, source->operand);
    }
    forget_inputs(check);
    if (skua_join_gives_left(join->kind))
        offer_output(check, node->inputs.items[0]);
    if (skua_join_gives_right(join->kind))
        offer_output(check, node->inputs.items[1]);
    if (join->kind == SKUA_JOIN_MARK)
        define(check, join->mark, skua_type_of(SKUA_BOOLEAN));
}

static void verify_order(verifier *check, const skua_plan *node) {
    SKUA_EACH(key, node->order.keys)
        require_offered(check, key->column);
    SKUA_EACH(column, node->order.groups)
        require_offered(check, *column);
    require(check, !node->order.groups.count || node->inputs.items[0]->kind == SKUA_PLAN_SORT,
            "a limit for each group has no sort beneath it");
}

static void verify_unnest(verifier *check, const skua_plan_unnest *unnest) {
    require(check, unnest->arrays.count == unnest->items.count, "UNNEST has not one column for each array");
    for (uint32_t index = 0; index < unnest->arrays.count && !check->failed; index++) {
        skua_type type = unnest->arrays.items[index]->type;
        require(check, type.id == SKUA_ARRAY, "UNNEST is given something other than an array");
        if (!check->failed)
            define(check, unnest->items.items[index], type.children->items[0].type);
    }
    define(check, unnest->ordinal, skua_type_of(SKUA_BIGINT));
}

static void verify_frame_edge(verifier *check, const skua_plan_window *window, skua_frame_unit unit,
                              skua_frame_edge edge) {
    bool has_offset = edge.kind == SKUA_PRECEDING || edge.kind == SKUA_FOLLOWING;
    require(check, has_offset == (edge.offset != NULL), "a frame's edge and its offset do not agree");
    if (!edge.offset)
        return;
    require(check, !edge.offset->uses_columns, "a frame's offset uses a column");
    require(check, unit == SKUA_FRAME_RANGE ? window->keys.count == 1 : edge.offset->type.id == SKUA_BIGINT,
            "a frame's offset does not suit its window");
}

static void verify_window_call(verifier *check, const skua_window_call *call) {
    uint32_t count = call->args.count;
    skua_signature signature = {.arena = check->scratch,
                                .args = call->args.items,
                                .arg_types = SKUA_NEW_ARRAY(check->scratch, skua_type, count + 1),
                                .arg_count = count};
    for (uint32_t index = 0; index < count; index++)
        signature.arg_types[index] = call->args.items[index]->type;
    bool is_aggregate = call->kind == SKUA_WINDOW_AGGREGATE;
    bool takes_three = call->kind == SKUA_WINDOW_LAG || call->kind == SKUA_WINDOW_LEAD;
    require(check,
            is_aggregate ? count == call->aggregate->arg_count
                         : skua_window_of_kind(call->kind)->resolve(&signature) && (!takes_three || count == 3),
            "a window function has the wrong arguments");
    require(check, !call->filter || call->filter->type.id == SKUA_BOOLEAN, "a condition is not boolean");
    if (!check->failed)
        define(check, call->column, is_aggregate ? call->aggregate->result : signature.result);
}

static void verify_window(verifier *check, const skua_plan_window *window) {
    SKUA_EACH(column, window->partition)
        require_offered(check, *column);
    SKUA_EACH(key, window->keys)
        require_offered(check, key->column);
    SKUA_EACH(call, window->calls) {
        verify_window_call(check, call);
        verify_frame_edge(check, window, call->frame.unit, call->frame.start);
        verify_frame_edge(check, window, call->frame.unit, call->frame.end);
    }
}

static void verify_recursion_scan(verifier *check, const skua_plan *node) {
    const skua_plan_recursion_scan *scan = &node->recursion_scan;
    require(check, scan->id < check->program->recursion_count && check->in_rounds[scan->id],
            "a recursion is scanned outside its rounds");
    require(check, scan->sources.count == node->output.count, "a node's sources and output differ in number");
    for (uint32_t index = 0; index < scan->sources.count && !check->failed; index++) {
        skua_column_ids columns = check->recursions[scan->id]->output;
        uint32_t position = scan->sources.items[index];
        require(check, position < columns.count, "a scan reads a column that its recursion lacks");
        if (!check->failed && exists(check, columns.items[position]))
            require_type(check, node->output.items[index], check->program->columns.items[columns.items[position]].type);
    }
    define_output(check, node);
}

static void verify_scan_columns(verifier *check, const skua_plan *node) {
    SKUA_EACH(column, node->scan.columns) {
        const skua_field *field = skua_schema_field(&node->scan.table->schema, column->field);
        require(check, field != NULL, "a scan reads a field that its table lacks");
        if (field)
            define(check, column->column, field->type);
    }
    SKUA_EACH(target, node->scan.runtime_filters) {
        require_offered(check, target->column);
        if (target->tested)
            verify_expr(check, target->tested);
    }
    SKUA_EACH(key, node->scan.top.keys)
        require_offered(check, key->column);
    const skua_summary_request *summary = node->scan.summary;
    require(check, node->scan.table->has_file_statistics || (!summary && !node->scan.top.count),
            "a scan is told of an aggregate or a top-N that its table does not take");
    if (summary && summary->is_weighted) {
        require(check, node->output.count > 0 && node->output.items[node->output.count - 1] == node->scan.weight,
                "a scan's weight does not end its output");
        define(check, node->scan.weight, skua_type_of(SKUA_BIGINT));
    }
    verify_conditions(check, node->scan.filters);
}

static bool has_its_inputs(const skua_plan *node) {
    switch (node->kind) {
    case SKUA_PLAN_SCAN:
    case SKUA_PLAN_VALUES:
    case SKUA_PLAN_RECURSION_SCAN:
    case SKUA_PLAN_SHARED_SCAN: return node->inputs.count == 0;
    case SKUA_PLAN_RECURSION:
    case SKUA_PLAN_JOIN: return node->inputs.count == 2;
    case SKUA_PLAN_UNION_ALL: return node->inputs.count > 0 && node->inputs.count == node->branches.count;
    default: return node->inputs.count == 1;
    }
}

static void set_outer(verifier *check, const skua_plan *left, bool outer) {
    SKUA_EACH(column, left->output)
        check->columns[*column].outer = outer;
}

static void verify_tree(verifier *check, skua_plan *node);

static void verify_recursion_inputs(verifier *check, const skua_plan *node) {
    uint32_t id = node->recursion.id;
    require(check, id < check->program->recursion_count && !check->recursions[id], "a recursion's id is not its own");
    if (check->failed)
        return;
    check->recursions[id] = node;
    verify_tree(check, node->inputs.items[0]);
    check->in_rounds[id] = true;
    verify_tree(check, node->inputs.items[1]);
    check->in_rounds[id] = false;
}

static void verify_inputs(verifier *check, const skua_plan *node) {
    if (node->kind == SKUA_PLAN_SHARED_SCAN) {
        SKUA_EACH(shared, check->verified)
            if (*shared == node->shared_scan.shared)
                return;
        SKUA_PUSH(check->scratch, &check->verified, node->shared_scan.shared);
        verify_tree(check, node->shared_scan.shared->plan);
    }
    for (uint32_t index = 0; index < node->inputs.count && !check->failed; index++) {
        bool sees_left = node->kind == SKUA_PLAN_JOIN && node->join.dependent && index == 1;
        if (sees_left)
            set_outer(check, node->inputs.items[0], true);
        verify_tree(check, node->inputs.items[index]);
        if (sees_left)
            set_outer(check, node->inputs.items[0], false);
    }
}

static void verify_tree(verifier *check, skua_plan *node) {
    require(check, has_its_inputs(node), "a node has the wrong number of inputs");
    if (node->kind == SKUA_PLAN_RECURSION)
        verify_recursion_inputs(check, node);
    else
        verify_inputs(check, node);
    if (check->failed)
        return;

    forget_inputs(check);
    SKUA_EACH(input, node->inputs)
        offer_output(check, *input);
    if (node->kind == SKUA_PLAN_SCAN)
        verify_scan_columns(check, node);
    skua_plan_visit_exprs(node, visit_expr, check);

    switch (node->kind) {
    case SKUA_PLAN_VALUES:
    case SKUA_PLAN_EXPAND: verify_rows(check, node); break;
    case SKUA_PLAN_SHARED_SCAN:
        verify_sources(check, node, node->shared_scan.shared->plan, node->shared_scan.sources);
        define_output(check, node);
        break;
    case SKUA_PLAN_UNION_ALL:
        for (uint32_t index = 0; index < node->inputs.count; index++)
            verify_sources(check, node, node->inputs.items[index], node->branches.items[index]);
        define_output(check, node);
        break;
    case SKUA_PLAN_RECURSION:
        for (uint32_t index = 0; index < 2; index++)
            verify_sources(check, node, node->inputs.items[index], node->recursion.branches[index]);
        define_output(check, node);
        break;
    case SKUA_PLAN_RECURSION_SCAN: verify_recursion_scan(check, node); break;
    case SKUA_PLAN_WINDOW: verify_window(check, &node->window); break;
    case SKUA_PLAN_FILTER: verify_conditions(check, node->conditions); break;
    case SKUA_PLAN_PROJECT: verify_project(check, node); break;
    case SKUA_PLAN_UNNEST: verify_unnest(check, &node->unnest); break;
    case SKUA_PLAN_AGGREGATE: verify_aggregate(check, node); break;
    case SKUA_PLAN_JOIN: verify_join(check, node); break;
    case SKUA_PLAN_SORT:
    case SKUA_PLAN_TOP_N:
    case SKUA_PLAN_LIMIT: verify_order(check, node); break;
    case SKUA_PLAN_SCAN:
    case SKUA_PLAN_BARRIER: break;
    }

    SKUA_EACH(column, node->output) {
        require_offered(check, *column);
        if (check->failed)
            return;
        require_of(check, *column, check->columns[*column].listed != check->epoch, "is given twice");
        check->columns[*column].listed = check->epoch;
    }
}

skua_status skua_program_verify(skua_ctx *cx, const skua_program *program, skua_verify_level level) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    verifier check = {.cx = cx, .scratch = &scratch, .program = program, .level = level};
    check.columns = SKUA_NEW_ARRAY(&scratch, column_state, program->columns.count + 1);
    check.recursions = SKUA_NEW_ARRAY(&scratch, const skua_plan *, program->recursion_count + 1);
    check.in_rounds = SKUA_NEW_ARRAY(&scratch, bool, program->recursion_count + 1);
    verify_tree(&check, program->root);
    forget_inputs(&check);
    offer_output(&check, program->root);
    SKUA_EACH(column, program->result)
        require_offered(&check, *column);
    return check.failed ? SKUA_FAILED : SKUA_OK;
}
