#include "base/json_writer.h"
#include "plan/serialize.h"
#include "plan/serialize_names.h"
#include "table/schema.h"
#include "vector/hash.h"
#include "vector/value_text.h"

typedef struct written_expr {
    const skua_expr *expr;
    uint32_t position;
} written_expr;

typedef struct writer {
    skua_arena *arena;
    skua_json_writer exprs;
    skua_json_writer nodes;
    skua_shared_plans shared;
    written_expr *written; /* open addressing, by the expression's address */
    size_t written_capacity;
    uint32_t expr_count;
    uint32_t node_count;
} writer;

static void put_int(skua_json_writer *out, const char *key, int64_t value) {
    skua_json_put_int(skua_json_key(out, key), value);
}

static void put_text(skua_json_writer *out, const char *key, const char *text) {
    if (text)
        skua_json_put_text(skua_json_key(out, key), text);
}

static void put_flag(skua_json_writer *out, const char *key, bool value) {
    if (value)
        skua_json_put_boolean(skua_json_key(out, key), true);
}

static void put_ids(skua_json_writer *out, skua_column_ids ids) {
    skua_json_begin_array(out);
    SKUA_EACH(id, ids)
        skua_json_put_int(out, *id);
    skua_json_end_array(out);
}

/* Members of the open object. */
static void put_type(skua_json_writer *out, skua_type type) {
    put_text(out, "type", skua_type_spellings[type.id]);
    put_flag(out, "json", type.is_json);
    if (type.id == SKUA_DECIMAL) {
        put_int(out, "precision", type.precision);
        put_int(out, "scale", type.scale);
    }
    if (!type.children)
        return;
    skua_json_begin_array(skua_json_key(out, "fields"));
    SKUA_EACH(field, *type.children) {
        skua_json_begin_object(out);
        put_text(out, "name", field->name);
        put_int(out, "id", field->id);
        put_flag(out, "required", field->required);
        put_text(out, "unsupported", field->unsupported);
        put_type(out, field->type);
        skua_json_end_object(out);
    }
    skua_json_end_array(out);
}

/* NULL has no member. */
static void put_value(skua_json_writer *out, const skua_value *value) {
    if (value->is_null)
        return;
    SKUA_SCOPED(skua_buffer) text = {.budget = out->buffer->budget};
    skua_value_format(&text, value);
    skua_json_put_string(skua_json_key(out, "value"), skua_buffer_text(&text), text.size);
    out->buffer->failed |= text.failed;
}

/* Expressions */

static written_expr *slot_for(const writer *w, const skua_expr *expr) {
    size_t slot = skua_hash_word(0, (uintptr_t)expr);
    while (w->written[slot &= w->written_capacity - 1].expr && w->written[slot].expr != expr)
        slot++;
    return &w->written[slot];
}

static void resize_written(writer *w, size_t capacity) {
    const written_expr *old = w->written;
    size_t old_capacity = w->written_capacity;
    w->written = SKUA_NEW_ARRAY(w->arena, written_expr, capacity);
    w->written_capacity = capacity;
    for (size_t slot = 0; slot < old_capacity; slot++) {
        if (old[slot].expr)
            *slot_for(w, old[slot].expr) = old[slot];
    }
}

static uint32_t write_expr(writer *w, const skua_expr *expr);

/* A lambda's body has columns of its own, and so a list of expressions of its own. It is the last of them. */
static void put_body(writer *w, const skua_expr *body) {
    skua_json_begin_array(skua_json_key(&w->exprs, "body"));
    writer inner = {.arena = w->arena, .exprs = w->exprs};
    resize_written(&inner, 16);
    write_expr(&inner, body);
    w->exprs = inner.exprs;
    skua_json_end_array(&w->exprs);
}

/* Writes the expression unless that is done, and gives its position. */
static uint32_t write_expr(writer *w, const skua_expr *expr) {
    if (slot_for(w, expr)->expr)
        return slot_for(w, expr)->position;
    skua_column_ids args = {0};
    for (uint32_t arg = 0; arg < expr->arg_count; arg++)
        SKUA_PUSH(w->arena, &args, write_expr(w, expr->args[arg]));

    skua_json_writer *out = &w->exprs;
    skua_json_begin_object(out);
    put_text(out, "kind", skua_expr_kind_spellings[expr->kind]);
    put_type(out, expr->type);
    put_flag(out, "can_fail", expr->step_can_fail);
    switch (expr->kind) {
    case SKUA_EXPR_COLUMN: put_int(out, "column", expr->column); break;
    case SKUA_EXPR_CONSTANT: put_value(out, expr->value); break;
    case SKUA_EXPR_PARAMETER: put_int(out, "parameter", expr->parameter); break;
    case SKUA_EXPR_COMPARE: put_text(out, "op", skua_compare_op_spellings[expr->op]); break;
    case SKUA_EXPR_CALL: put_text(out, "function", expr->function->name); break;
    default: break;
    }
    if (args.count > 0)
        put_ids(skua_json_key(out, "args"), args);
    if (expr->body)
        put_body(w, expr->body);
    skua_json_end_object(out);

    if (w->expr_count >= w->written_capacity / 2)
        resize_written(w, w->written_capacity * 2);
    *slot_for(w, expr) = (written_expr){expr, w->expr_count};
    return w->expr_count++;
}

static void put_expr(writer *w, const char *key, const skua_expr *expr) {
    if (expr)
        put_int(&w->nodes, key, write_expr(w, expr));
}

static void put_expr_array(writer *w, skua_exprs exprs) {
    skua_json_begin_array(&w->nodes);
    SKUA_EACH(expr, exprs)
        skua_json_put_int(&w->nodes, write_expr(w, *expr));
    skua_json_end_array(&w->nodes);
}

static void put_exprs(writer *w, const char *key, skua_exprs exprs) {
    skua_json_key(&w->nodes, key);
    put_expr_array(w, exprs);
}

/* Nodes */

static void put_table_name(skua_json_writer *out, const skua_table_name *name) {
    put_text(out, "catalog", name->catalog);
    put_text(out, "schema", name->schema);
    put_text(out, "table", name->name);
    skua_json_begin_array(skua_json_key(out, "arguments"));
    SKUA_EACH(argument, name->arguments) {
        skua_json_begin_object(out);
        put_text(out, "name", argument->name);
        put_type(out, argument->value.type);
        put_value(out, &argument->value);
        skua_json_end_object(out);
    }
    skua_json_end_array(out);
}

static void put_sort_keys(skua_json_writer *out, skua_sort_keys keys) {
    skua_json_begin_array(skua_json_key(out, "keys"));
    SKUA_EACH(key, keys) {
        skua_json_begin_object(out);
        put_int(out, "column", key->column);
        put_flag(out, "descending", key->descending);
        put_flag(out, "nulls_first", key->nulls_first);
        skua_json_end_object(out);
    }
    skua_json_end_array(out);
}

static void put_order(writer *w, const skua_plan_order *order) {
    skua_json_writer *out = &w->nodes;
    put_sort_keys(out, order->keys);
    put_expr(w, "count", order->count);
    put_expr(w, "offset", order->offset);
    put_ids(skua_json_key(out, "groups"), order->groups);
    put_flag(&w->nodes, "has_threshold", order->has_threshold);
    put_int(&w->nodes, "threshold_id", order->threshold_id);
}

static void put_summary(writer *w, const skua_plan_scan *scan) {
    skua_json_writer *out = &w->nodes;
    skua_json_begin_object(skua_json_key(out, "summary"));
    put_exprs(w, "keys", scan->summary->keys);
    put_ids(skua_json_key(out, "counted"), scan->summary->counted);
    put_ids(skua_json_key(out, "least"), scan->summary->least);
    put_ids(skua_json_key(out, "greatest"), scan->summary->greatest);
    put_flag(out, "is_weighted", scan->summary->is_weighted);
    put_int(out, "weight", scan->weight);
    skua_json_end_object(out);
}

static void put_scan(writer *w, const skua_plan_scan *scan) {
    skua_json_writer *out = &w->nodes;
    put_table_name(out, &scan->table->name);
    put_text(out, "alias", scan->alias);
    skua_json_begin_array(skua_json_key(out, "columns"));
    SKUA_EACH(column, scan->columns) {
        skua_json_begin_object(out);
        put_int(out, "column", column->column);
        put_int(out, "field", column->field);
        put_text(out, "name", skua_schema_name(w->arena, &scan->table->schema, column->field));
        put_ids(skua_json_key(out, "unread_leaves"),
                (skua_column_ids){column->unread_leaves.items, column->unread_leaves.count});
        skua_json_end_object(out);
    }
    skua_json_end_array(out);
    put_exprs(w, "filters", scan->filters);
    skua_json_begin_array(skua_json_key(out, "runtime_filters"));
    SKUA_EACH(target, scan->runtime_filters) {
        skua_json_begin_object(out);
        put_int(out, "id", target->id);
        put_int(out, "column", target->column);
        put_flag(out, "is_threshold", target->is_threshold);
        put_expr(w, "tested", target->tested);
        if (target->tested)
            put_text(out, "op", skua_compare_op_spellings[target->op]);
        skua_json_end_object(out);
    }
    skua_json_end_array(out);
    put_int(out, "row_limit", scan->row_limit);
    if (scan->summary)
        put_summary(w, scan);
    if (scan->top.count) {
        skua_json_begin_object(skua_json_key(out, "top"));
        put_order(w, &scan->top);
        skua_json_end_object(out);
    }
}

static void put_aggregate_function(skua_json_writer *out, const skua_aggregate *aggregate) {
    put_text(out, "function", aggregate->function->name);
    skua_json_begin_array(skua_json_key(out, "arg_types"));
    for (uint32_t arg = 0; arg < aggregate->arg_count; arg++) {
        skua_json_begin_object(out);
        put_type(out, aggregate->arg_types[arg]);
        skua_json_end_object(out);
    }
    skua_json_end_array(out);
    if (!aggregate->unordered)
        return;
    put_int(out, "own_args", aggregate->unordered->arg_count);
    skua_json_begin_array(skua_json_key(out, "order"));
    SKUA_EACH(key, aggregate->order) {
        skua_json_begin_object(out);
        put_int(out, "arg", key->arg);
        put_flag(out, "descending", key->descending);
        put_flag(out, "nulls_first", key->nulls_first);
        skua_json_end_object(out);
    }
    skua_json_end_array(out);
}

static void put_aggregate_call(writer *w, const skua_aggregate_call *call) {
    skua_json_writer *out = &w->nodes;
    skua_json_begin_object(out);
    put_int(out, "column", call->column);
    put_aggregate_function(out, call->aggregate);
    put_exprs(w, "args", call->args);
    put_flag(out, "distinct", call->distinct);
    put_flag(out, "takes_states", call->takes_states);
    put_flag(out, "gives_states", call->gives_states);
    skua_json_end_object(out);
}

static void put_aggregate(writer *w, const skua_plan_aggregate *aggregate) {
    skua_json_writer *out = &w->nodes;
    skua_json_begin_array(skua_json_key(out, "keys"));
    SKUA_EACH(key, aggregate->keys) {
        skua_json_begin_object(out);
        put_int(out, "column", key->column);
        put_expr(w, "expr", key->expr);
        if (key->has_range) {
            put_int(out, "min", key->min);
            put_int(out, "max", key->max);
        }
        skua_json_end_object(out);
    }
    skua_json_end_array(out);
    skua_json_begin_array(skua_json_key(out, "calls"));
    SKUA_EACH(call, aggregate->calls)
        put_aggregate_call(w, call);
    skua_json_end_array(out);
}

static void put_join(writer *w, const skua_plan_join *join) {
    skua_json_writer *out = &w->nodes;
    put_text(out, "join", skua_join_kind_spellings[join->kind]);
    put_flag(out, "dependent", join->dependent);
    skua_json_begin_array(skua_json_key(out, "keys"));
    SKUA_EACH(key, join->keys) {
        skua_json_begin_object(out);
        put_expr(w, "left", key->left);
        put_expr(w, "right", key->right);
        put_flag(out, "nulls_match", key->nulls_match);
        skua_json_end_object(out);
    }
    skua_json_end_array(out);
    put_exprs(w, "conditions", join->conditions);
    if (join->kind == SKUA_JOIN_MARK) {
        put_int(out, "mark", join->mark);
        put_expr(w, "mark_test", join->mark_test);
    }
    skua_json_begin_array(skua_json_key(out, "runtime_filters"));
    SKUA_EACH(source, join->runtime_filters) {
        skua_json_begin_object(out);
        put_int(out, "id", source->id);
        if (source->operand)
            put_expr(w, "operand", source->operand);
        else
            put_int(out, "key", source->key);
        skua_json_end_object(out);
    }
    skua_json_end_array(out);
}

static void put_window_call(writer *w, const skua_window_call *call) {
    skua_json_writer *out = &w->nodes;
    skua_json_begin_object(out);
    put_int(out, "column", call->column);
    if (call->kind == SKUA_WINDOW_AGGREGATE)
        put_aggregate_function(out, call->aggregate);
    else
        put_text(out, "window_function", skua_window_of_kind(call->kind)->name);
    put_exprs(w, "args", call->args);
    put_expr(w, "filter", call->filter);
    put_flag(out, "distinct", call->distinct);
    put_flag(out, "ignores_nulls", call->ignores_nulls);
    put_text(out, "unit", skua_frame_unit_spellings[call->frame.unit]);
    put_text(out, "start", skua_frame_edge_spellings[call->frame.start.kind]);
    put_expr(w, "start_offset", call->frame.start.offset);
    put_text(out, "end", skua_frame_edge_spellings[call->frame.end.kind]);
    put_expr(w, "end_offset", call->frame.end.offset);
    put_text(out, "exclusion", skua_frame_exclusion_spellings[call->frame.exclusion]);
    skua_json_end_object(out);
}

static void put_window(writer *w, const skua_plan_window *window) {
    skua_json_writer *out = &w->nodes;
    put_ids(skua_json_key(out, "partition"), window->partition);
    put_sort_keys(out, window->keys);
    skua_json_begin_array(skua_json_key(out, "calls"));
    SKUA_EACH(call, window->calls)
        put_window_call(w, call);
    skua_json_end_array(out);
    put_int(out, "kept_ranks", (int64_t)window->kept_ranks);
}

static void put_shared_scan(writer *w, const skua_plan_shared_scan *scan) {
    uint32_t position = 0;
    while (w->shared.items[position] != scan->shared)
        position++;
    put_int(&w->nodes, "shared", position);
    put_ids(skua_json_key(&w->nodes, "sources"), scan->sources);
}

static void put_details(writer *w, const skua_plan *node) {
    skua_json_writer *out = &w->nodes;
    switch (node->kind) {
    case SKUA_PLAN_SCAN: put_scan(w, &node->scan); break;
    case SKUA_PLAN_SHARED_SCAN: put_shared_scan(w, &node->shared_scan); break;
    case SKUA_PLAN_FILTER: put_exprs(w, "conditions", node->conditions); break;
    case SKUA_PLAN_PROJECT: put_exprs(w, "exprs", node->exprs); break;
    case SKUA_PLAN_VALUES:
    case SKUA_PLAN_EXPAND:
        skua_json_begin_array(skua_json_key(out, "rows"));
        SKUA_EACH(row, node->rows)
            put_expr_array(w, *row);
        skua_json_end_array(out);
        break;
    case SKUA_PLAN_UNNEST:
        put_exprs(w, "arrays", node->unnest.arrays);
        put_ids(skua_json_key(out, "items"), node->unnest.items);
        put_int(out, "ordinal", node->unnest.ordinal);
        put_flag(out, "keeps_empty", node->unnest.keeps_empty);
        break;
    case SKUA_PLAN_AGGREGATE: put_aggregate(w, &node->aggregate); break;
    case SKUA_PLAN_JOIN: put_join(w, &node->join); break;
    case SKUA_PLAN_SORT:
    case SKUA_PLAN_TOP_N:
    case SKUA_PLAN_LIMIT: put_order(w, &node->order); break;
    case SKUA_PLAN_UNION_ALL:
        skua_json_begin_array(skua_json_key(out, "branches"));
        SKUA_EACH(branch, node->branches)
            put_ids(out, *branch);
        skua_json_end_array(out);
        break;
    case SKUA_PLAN_WINDOW: put_window(w, &node->window); break;
    case SKUA_PLAN_RECURSION:
        put_int(out, "id", node->recursion.id);
        put_ids(skua_json_key(out, "start"), node->recursion.branches[0]);
        put_ids(skua_json_key(out, "step"), node->recursion.branches[1]);
        put_flag(out, "distinct", node->recursion.distinct);
        break;
    case SKUA_PLAN_RECURSION_SCAN:
        put_int(out, "id", node->recursion_scan.id);
        put_ids(skua_json_key(out, "sources"),
                (skua_column_ids){node->recursion_scan.sources.items, node->recursion_scan.sources.count});
        break;
    case SKUA_PLAN_BARRIER: break;
    }
}

/* Writes the tree, inputs first, and gives the position of its top. */
static uint32_t write_tree(writer *w, const skua_plan *node, const skua_shared_plan *top_of) {
    skua_column_ids inputs = {0};
    SKUA_EACH(input, node->inputs)
        SKUA_PUSH(w->arena, &inputs, write_tree(w, *input, NULL));
    skua_json_writer *out = &w->nodes;
    skua_json_begin_object(out);
    put_text(out, "kind", skua_plan_kind_spellings[node->kind]);
    put_ids(skua_json_key(out, "inputs"), inputs);
    put_ids(skua_json_key(out, "output"), node->output);
    if (__builtin_isfinite(node->estimated_rows))
        skua_json_put_double(skua_json_key(out, "estimate"), node->estimated_rows);
    put_details(w, node);
    if (top_of) {
        skua_json_begin_object(skua_json_key(out, "shared_as"));
        put_text(out, "name", top_of->name);
        put_flag(out, "keep", top_of->keep);
        skua_json_end_object(out);
    }
    skua_json_end_object(out);
    return w->node_count++;
}

static void put_header(skua_json_writer *out, const skua_program *program) {
    put_int(out, "version", SKUA_PLAN_FORMAT_VERSION);
    skua_json_begin_array(skua_json_key(out, "columns"));
    SKUA_EACH(column, program->columns) {
        skua_json_begin_object(out);
        put_text(out, "name", column->name);
        put_type(out, column->type);
        skua_json_end_object(out);
    }
    skua_json_end_array(out);
    skua_json_begin_array(skua_json_key(out, "result"));
    for (uint32_t position = 0; position < program->result.count; position++) {
        skua_json_begin_object(out);
        put_text(out, "name", program->result_names.items[position]);
        put_int(out, "column", program->result.items[position]);
        skua_json_end_object(out);
    }
    skua_json_end_array(out);
    put_int(out, "runtime_filter_count", program->runtime_filter_count);
    if (program->recursion_count > 0)
        put_int(out, "recursion_count", program->recursion_count);
}

skua_status skua_program_write(skua_ctx *cx, const skua_program *program, skua_buffer *out) {
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    SKUA_SCOPED(skua_buffer) exprs = skua_buffer_for(cx);
    writer w = {.arena = &arena, .exprs = {.buffer = &exprs}, .nodes = {.buffer = out}};
    w.shared = skua_program_shared_plans(&arena, program);
    resize_written(&w, 64);

    skua_json_begin_object(&w.nodes);
    put_header(&w.nodes, program);
    skua_json_begin_array(&w.exprs);
    skua_json_begin_array(skua_json_key(&w.nodes, "nodes"));
    SKUA_EACH(shared, w.shared)
        write_tree(&w, (*shared)->plan, *shared);
    write_tree(&w, program->root, NULL); /* the last node is the root */
    skua_json_end_array(&w.nodes);
    skua_json_end_array(&w.exprs);
    SKUA_TRY(skua_buffer_check(cx, &exprs));
    skua_json_put_raw(skua_json_key(&w.nodes, "exprs"), skua_buffer_text(&exprs), exprs.size);
    skua_json_end_object(&w.nodes);
    return skua_buffer_check(cx, out);
}
