#include "plan/print_outline.h"

#include <inttypes.h>

#include "base/url_text.h"
#include "plan/print_labels.h"
#include "table/schema.h"

enum { MAX_ROWS_SHOWN = 5 };

typedef struct describer {
    skua_arena *arena;
    const skua_print_options *options;
    skua_shared_plans shared;
    skua_column_labels labels;
    skua_outline *outline;  /* being filled */
    skua_outline_fact fact; /* being filled; it joins the outline with its first item */
    bool fact_is_added;
    skua_buffer *item; /* being written */
} describer;

static void begin_fact(describer *d, const char *label, const char *separator) {
    d->fact = (skua_outline_fact){.label = label, .separator = separator};
    d->fact_is_added = false;
}

static const char *take_text(describer *d) {
    const char *text = d->item->failed ? "" : skua_arena_text(d->arena, skua_buffer_text(d->item), d->item->size);
    d->item->size = 0;
    return text;
}

static void end_item(describer *d) {
    if (!d->fact_is_added)
        SKUA_PUSH(d->arena, &d->outline->facts, d->fact);
    d->fact_is_added = true;
    SKUA_PUSH(d->arena, &d->outline->facts.items[d->outline->facts.count - 1].items, take_text(d));
}

static void put(describer *d, const char *text) {
    skua_buffer_append_text(d->item, text);
}

static const char *label_of(const describer *d, skua_column_id column) {
    return d->labels.items[column] ? d->labels.items[column] : skua_arena_format(d->arena, "#%u", column);
}

static void put_exprs(describer *d, skua_exprs exprs) {
    SKUA_EACH(expr, exprs) {
        put(d, expr > exprs.items ? ", " : "");
        skua_expr_print(d->item, *expr, d->labels);
    }
}

static void put_definition(describer *d, skua_column_id column, const skua_expr *expr) {
    skua_expr_print(d->item, expr, d->labels);
    if (expr->kind != SKUA_EXPR_COLUMN || strcmp(label_of(d, expr->column), label_of(d, column)) != 0)
        skua_buffer_format(d->item, " AS %s", label_of(d, column));
}

static void add_columns(describer *d, const char *label, skua_column_ids columns) {
    begin_fact(d, label, ", ");
    SKUA_EACH(column, columns) {
        put(d, label_of(d, *column));
        end_item(d);
    }
}

static void add_conditions(describer *d, const char *label, skua_exprs conditions) {
    begin_fact(d, label, " AND ");
    SKUA_EACH(condition, conditions) {
        (conditions.count > 1 ? skua_expr_print_condition : skua_expr_print)(d->item, *condition, d->labels);
        end_item(d);
    }
}

static void add_expr(describer *d, const char *label, const skua_expr *expr) {
    if (expr)
        add_conditions(d, label, (skua_exprs){.items = &expr, .count = 1});
}

/* It may be a signed URL, or a list of them. */
static void put_argument(describer *d, const skua_value *value) {
    size_t start = d->item->size;
    skua_literal_print(d->item, value);
    if (d->item->failed)
        return;
    skua_buffer_text(d->item);
    char *text = (char *)d->item->block.data + start;
    skua_text_hide_url_secrets(text);
    d->item->size = start + strlen(text);
}

/* Scans */

static void put_table_name(describer *d, const skua_table_name *name) {
    const char *parts[] = {name->catalog, name->schema, name->name};
    for (size_t part = 0; part < SKUA_COUNT_OF(parts); part++) {
        if (parts[part] && parts[part][0]) {
            put(d, d->item->size ? "." : "");
            skua_name_print(d->item, parts[part]);
        }
    }
    if (name->catalog) {
        SKUA_EACH(point, name->arguments) {
            put(d, strcmp(point->name, SKUA_AS_OF_TIMESTAMP) == 0 ? " FOR TIMESTAMP AS OF " : " FOR VERSION AS OF ");
            skua_literal_print(d->item, &point->value);
        }
        return;
    }
    put(d, "(");
    SKUA_EACH(argument, name->arguments) {
        put(d, argument > name->arguments.items ? ", " : "");
        if (argument->name) {
            skua_name_print(d->item, argument->name);
            put(d, " => ");
        }
        put_argument(d, &argument->value);
    }
    put(d, ")");
}

static skua_filter_support rate(const skua_table *table, const skua_expr *filter) {
    return table->ops->rate_filter ? table->ops->rate_filter(table, filter) : SKUA_FILTER_UNSUPPORTED;
}

static void add_pushed_filters(describer *d, const skua_plan_scan *scan) {
    begin_fact(d, "pushed", NULL);
    SKUA_EACH(filter, scan->filters) {
        skua_expr_print(d->item, *filter, d->labels);
        put(d, rate(scan->table, *filter) == SKUA_FILTER_EXACT ? " (exact)" : " (only to skip; checked again above)");
        end_item(d);
    }
}

static void add_files(describer *d, const skua_planned_files *files, bool skipped) {
    begin_fact(d, skipped ? "skips file" : "scans file", NULL);
    SKUA_EACH(file, *files) {
        if ((file->skipped_by != NULL) != skipped)
            continue;
        skua_value path = skua_value_text(file->path, strlen(file->path));
        put_argument(d, &path);
        if (skipped)
            skua_buffer_format(d->item, " (by %s)", file->skipped_by);
        else if (file->note)
            skua_buffer_format(d->item, " (%s)", file->note);
        end_item(d);
    }
}

static void add_calls(describer *d, const char *function, skua_column_ids columns) {
    SKUA_EACH(column, columns) {
        skua_buffer_format(d->item, "%s(%s)", function, label_of(d, *column));
        end_item(d);
    }
}

static void add_summary(describer *d, const skua_summary_request *summary) {
    begin_fact(d, "from metadata if it can", ", ");
    if (summary->is_weighted || summary->keys.count > 0) {
        put(d, summary->is_weighted ? "count(*)" : "groups");
        end_item(d);
    }
    add_calls(d, "count", summary->counted);
    add_calls(d, "min", summary->least);
    add_calls(d, "max", summary->greatest);
}

static void describe_scan(describer *d, const skua_plan *node) {
    const skua_plan_scan *scan = &node->scan;
    put_table_name(d, &scan->table->name);
    if (scan->alias && strcmp(scan->alias, scan->table->name.name) != 0) {
        put(d, " AS ");
        skua_name_print(d->item, scan->alias);
    }
    d->outline->subject = take_text(d);

    begin_fact(d, "columns", ", ");
    SKUA_EACH(column, scan->columns) {
        put(d, label_of(d, column->column));
        uint32_t leaf_count = skua_type_leaf_count(skua_schema_field(&scan->table->schema, column->field)->type);
        if (column->unread_leaves.count > 0)
            skua_buffer_format(d->item, " (%u of %u fields)", leaf_count - column->unread_leaves.count, leaf_count);
        end_item(d);
    }
    if (d->options->pushdown)
        add_pushed_filters(d, scan);
    else
        add_conditions(d, "filters", scan->filters);
    begin_fact(d, "runtime filters", ", ");
    SKUA_EACH(target, scan->runtime_filters) {
        static const char *const relations[] = {[SKUA_EQ] = "IN",    [SKUA_LT] = "< ANY",  [SKUA_LE] = "<= ANY",
                                                [SKUA_GT] = "> ANY", [SKUA_GE] = ">= ANY", [SKUA_NOT_DISTINCT] = NULL};
        if (target->tested)
            skua_expr_print(d->item, target->tested, d->labels);
        else
            put(d, label_of(d, target->column));
        if (target->is_threshold)
            skua_buffer_format(d->item, " within threshold%u", target->id + 1);
        else
            skua_buffer_format(d->item, " %s keys%u", relations[target->op], target->id + 1);
        end_item(d);
    }
    if (scan->summary)
        add_summary(d, scan->summary);
    if (scan->row_limit >= 0) {
        begin_fact(d, "row limit", "");
        skua_buffer_format(d->item, "%" PRId64, scan->row_limit);
        end_item(d);
    }
    const skua_planned_files *files = d->options->files ? d->options->files[node->number] : NULL;
    if (files) {
        add_files(d, files, false);
        add_files(d, files, true);
    }
}

static bool is_pushed(const skua_plan_scan *scan, const skua_expr *condition) {
    SKUA_EACH(filter, scan->filters) {
        if (skua_expr_equal(*filter, condition))
            return true;
    }
    return false;
}

static const char *why_not_pushed(const skua_table *table, const skua_expr *condition, bool is_first,
                                  bool past_barrier) {
    if (!table->ops->rate_filter)
        return "the table takes no filters";
    if (condition->volatility == SKUA_VOLATILE)
        return "it is volatile";
    if (rate(table, condition) == SKUA_FILTER_UNSUPPORTED)
        return "the table cannot evaluate it";
    if (condition->can_fail && past_barrier)
        return "it can fail, and must not see hidden rows";
    if (condition->can_fail && !is_first)
        return "it can fail, and must follow the conditions before it";
    return "no enabled pass moved it";
}

/* Tells the scan under a filter, if there is one, about the conditions that stayed out of it. */
static void add_unpushed_filters(describer *d, const skua_plan *filter, skua_outline *below) {
    bool past_barrier = false;
    while (below->node->kind == SKUA_PLAN_BARRIER || below->node->kind == SKUA_PLAN_FILTER) {
        past_barrier |= below->node->kind == SKUA_PLAN_BARRIER;
        below = below->inputs.items[0];
    }
    if (below->node->kind != SKUA_PLAN_SCAN)
        return;
    d->outline = below;
    begin_fact(d, "not pushed", NULL);
    const skua_plan_scan *scan = &below->node->scan;
    uint32_t facts = below->facts.count;
    d->fact_is_added = facts > 0 && strcmp(below->facts.items[facts - 1].label, d->fact.label) == 0;
    SKUA_EACH(condition, filter->conditions) {
        if (is_pushed(scan, *condition))
            continue;
        skua_expr_print(d->item, *condition, d->labels);
        bool is_first = condition == filter->conditions.items;
        skua_buffer_format(d->item, " (%s)", why_not_pushed(scan->table, *condition, is_first, past_barrier));
        end_item(d);
    }
}

/* Other nodes */

static const char *shared_label(const describer *d, const skua_shared_plan *shared) {
    uint32_t position = 0;
    while (d->shared.items[position] != shared)
        position++;
    if (!shared->name)
        return skua_arena_format(d->arena, "%u", position + 1);
    return skua_arena_format(d->arena, "%u (%s)", position + 1, skua_name_label(d->arena, shared->name));
}

static void add_rows(describer *d, skua_expr_rows rows) {
    begin_fact(d, "values", ", ");
    for (uint32_t row = 0; row < SKUA_MIN(rows.count, MAX_ROWS_SHOWN); row++) {
        put(d, "(");
        put_exprs(d, rows.items[row]);
        put(d, ")");
        end_item(d);
    }
    if (rows.count > MAX_ROWS_SHOWN) {
        skua_buffer_format(d->item, "and %u more", rows.count - MAX_ROWS_SHOWN);
        end_item(d);
    }
}

static void put_aggregate_args(describer *d, const skua_aggregate *aggregate, skua_exprs args) {
    uint32_t first = aggregate->function->has_gate;
    uint32_t end = aggregate->unordered ? aggregate->unordered->arg_count : args.count;
    put(d, args.count == 0 ? "*" : "");
    for (uint32_t arg = first; arg < end; arg++) {
        put(d, arg > first ? ", " : "");
        skua_expr_print(d->item, args.items[arg], d->labels);
    }
    SKUA_EACH(key, aggregate->order) {
        put(d, key == aggregate->order.items ? " ORDER BY " : ", ");
        skua_expr_print(d->item, args.items[key->arg], d->labels);
        put(d, key->descending ? " DESC" : "");
        put(d, key->nulls_first == key->descending ? "" : key->nulls_first ? " NULLS FIRST" : " NULLS LAST");
    }
    if (first > 0 && !skua_expr_is_boolean(args.items[0], true)) {
        put(d, " WHERE ");
        skua_expr_print(d->item, args.items[0], d->labels);
    }
}

static void describe_aggregate(describer *d, const skua_plan_aggregate *aggregate) {
    begin_fact(d, "group by", ", ");
    SKUA_EACH(key, aggregate->keys) {
        put_definition(d, key->column, key->expr);
        if (key->has_range && d->options->outputs)
            skua_buffer_format(d->item, " (expected %" PRId64 " to %" PRId64 ")", key->min, key->max);
        end_item(d);
    }
    begin_fact(d, "aggregates", ", ");
    SKUA_EACH(call, aggregate->calls) {
        skua_buffer_format(d->item, "%s%s%s(%s", call->takes_states ? "final " : "",
                           call->gives_states ? "partial " : "", call->aggregate->function->name,
                           call->distinct ? "DISTINCT " : "");
        if (call->takes_states)
            put_exprs(d, call->args);
        else
            put_aggregate_args(d, call->aggregate, call->args);
        skua_buffer_format(d->item, ") AS %s", label_of(d, call->column));
        end_item(d);
    }
}

static void describe_join(describer *d, const skua_plan_join *join) {
    static const char *const kinds[] = {[SKUA_JOIN_INNER] = "Inner",
                                        [SKUA_JOIN_LEFT] = "Left",
                                        [SKUA_JOIN_RIGHT] = "Right",
                                        [SKUA_JOIN_FULL] = "Full",
                                        [SKUA_JOIN_SEMI] = "Semi",
                                        [SKUA_JOIN_ANTI] = "Anti",
                                        [SKUA_JOIN_RIGHT_SEMI] = "Right Semi",
                                        [SKUA_JOIN_RIGHT_ANTI] = "Right Anti",
                                        [SKUA_JOIN_MARK] = "Mark",
                                        [SKUA_JOIN_SINGLE] = "Single"};
    bool is_cross = join->kind == SKUA_JOIN_INNER && join->keys.count == 0 && join->conditions.count == 0;
    d->outline->kind = skua_arena_format(d->arena, "%s%s Join", join->dependent ? "Dependent " : "",
                                         is_cross ? "Cross" : kinds[join->kind]);
    begin_fact(d, "keys", " AND ");
    SKUA_EACH(key, join->keys) {
        skua_compare_op op = key->nulls_match ? SKUA_NOT_DISTINCT : SKUA_EQ;
        skua_expr_print_comparison(d->item, op, key->left, key->right, d->labels);
        end_item(d);
    }
    add_conditions(d, "conditions", join->conditions);
    if (join->kind == SKUA_JOIN_MARK) {
        skua_column_id mark = join->mark;
        add_columns(d, "mark", (skua_column_ids){.items = &mark, .count = 1});
        add_expr(d, "mark test", join->mark_test);
    }
    add_expr(d, "guard", join->guard);
    begin_fact(d, "builds runtime filters", ", ");
    SKUA_EACH(source, join->runtime_filters) {
        skua_buffer_format(d->item, "keys%u from ", source->id + 1);
        skua_expr_print(d->item, source->operand ? source->operand : join->keys.items[source->key].right, d->labels);
        end_item(d);
    }
}

static void add_sort_keys(describer *d, skua_sort_keys keys) {
    begin_fact(d, "order by", ", ");
    SKUA_EACH(key, keys) {
        put(d, label_of(d, key->column));
        put(d, key->descending ? " DESC" : "");
        if (key->nulls_first != key->descending)
            put(d, key->nulls_first ? " NULLS FIRST" : " NULLS LAST");
        end_item(d);
    }
}

static void describe_order(describer *d, const skua_plan_order *order) {
    add_sort_keys(d, order->keys);
    add_expr(d, "limit", order->count);
    add_expr(d, "offset", order->offset);
    add_columns(d, "for each", order->groups);
}

static void put_frame_edge(describer *d, skua_frame_edge edge) {
    static const char *const kinds[] = {"UNBOUNDED PRECEDING", " PRECEDING", "CURRENT ROW", " FOLLOWING",
                                        "UNBOUNDED FOLLOWING"};
    if (edge.offset)
        skua_expr_print(d->item, edge.offset, d->labels);
    put(d, kinds[edge.kind]);
}

static void put_frame(describer *d, const skua_window_frame *frame) {
    static const char *const units[] = {"ROWS", "RANGE", "GROUPS"};
    static const char *const exclusions[] = {"", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP", " EXCLUDE TIES"};
    if (frame->unit == SKUA_FRAME_RANGE && frame->start.kind == SKUA_UNBOUNDED_PRECEDING &&
        frame->end.kind == SKUA_CURRENT_ROW && frame->exclusion == SKUA_EXCLUDE_NOTHING)
        return;
    skua_buffer_format(d->item, " %s BETWEEN ", units[frame->unit]);
    put_frame_edge(d, frame->start);
    put(d, " AND ");
    put_frame_edge(d, frame->end);
    put(d, exclusions[frame->exclusion]);
}

static void put_window_call(describer *d, const skua_window_call *call) {
    const char *name = call->aggregate ? call->aggregate->function->name : skua_window_of_kind(call->kind)->name;
    skua_buffer_format(d->item, "%s(%s", name, call->distinct ? "DISTINCT " : "");
    if (call->aggregate)
        put_aggregate_args(d, call->aggregate, call->args);
    else
        put_exprs(d, call->args);
    put(d, call->ignores_nulls ? ") IGNORE NULLS" : ")");
    if (call->filter) {
        put(d, " FILTER (WHERE ");
        skua_expr_print(d->item, call->filter, d->labels);
        put(d, ")");
    }
    put_frame(d, &call->frame);
    skua_buffer_format(d->item, " AS %s", label_of(d, call->column));
}

static void describe_window(describer *d, const skua_plan_window *window) {
    add_columns(d, "partition by", window->partition);
    add_sort_keys(d, window->keys);
    begin_fact(d, "functions", ", ");
    SKUA_EACH(call, window->calls) {
        put_window_call(d, call);
        end_item(d);
    }
    if (window->kept_ranks) {
        begin_fact(d, "kept ranks", "");
        skua_buffer_format(d->item, "%" PRIu64, window->kept_ranks);
        end_item(d);
    }
}

static void describe_node(describer *d, const skua_plan *node) {
    switch (node->kind) {
    case SKUA_PLAN_SCAN: describe_scan(d, node); break;
    case SKUA_PLAN_VALUES:
    case SKUA_PLAN_EXPAND:
        add_columns(d, "columns", node->output);
        if (node->rows.count == 0)
            d->outline->kind = "No Rows";
        else if (node->rows.count == 1 && node->output.count == 0 && node->kind == SKUA_PLAN_VALUES)
            d->outline->kind = "One Row";
        else
            add_rows(d, node->rows);
        break;
    case SKUA_PLAN_SHARED_SCAN:
        d->outline->subject = shared_label(d, node->shared_scan.shared);
        add_columns(d, "columns", node->output);
        break;
    case SKUA_PLAN_FILTER: add_conditions(d, "conditions", node->conditions); break;
    case SKUA_PLAN_PROJECT:
        begin_fact(d, "columns", ", ");
        for (uint32_t position = 0; position < node->output.count; position++) {
            put_definition(d, node->output.items[position], node->exprs.items[position]);
            end_item(d);
        }
        break;
    case SKUA_PLAN_UNNEST:
        d->outline->kind = node->unnest.keeps_empty ? "Left Unnest" : "Unnest";
        begin_fact(d, "arrays", ", ");
        for (uint32_t position = 0; position < node->unnest.items.count; position++) {
            put_definition(d, node->unnest.items.items[position], node->unnest.arrays.items[position]);
            end_item(d);
        }
        break;
    case SKUA_PLAN_AGGREGATE: describe_aggregate(d, &node->aggregate); break;
    case SKUA_PLAN_JOIN: describe_join(d, &node->join); break;
    case SKUA_PLAN_SORT:
    case SKUA_PLAN_TOP_N:
    case SKUA_PLAN_LIMIT: describe_order(d, &node->order); break;
    case SKUA_PLAN_UNION_ALL: add_columns(d, "columns", node->output); break;
    case SKUA_PLAN_WINDOW: describe_window(d, &node->window); break;
    case SKUA_PLAN_RECURSION:
        d->outline->kind = node->recursion.distinct ? "Distinct Recursion" : "Recursion";
        d->outline->subject = skua_arena_format(d->arena, "%u", node->recursion.id + 1);
        add_columns(d, "columns", node->output);
        break;
    case SKUA_PLAN_RECURSION_SCAN:
        d->outline->subject = skua_arena_format(d->arena, "%u", node->recursion_scan.id + 1);
        add_columns(d, "columns", node->output);
        break;
    case SKUA_PLAN_BARRIER: break;
    }
}

static skua_outline *outline_node(describer *d, const skua_plan *node) {
    static const struct {
        const char *name;
        bool defines_output;
    } kinds[] = {[SKUA_PLAN_SCAN] = {"Scan"},
                 [SKUA_PLAN_VALUES] = {"Values", true},
                 [SKUA_PLAN_SHARED_SCAN] = {"Shared Scan", true},
                 [SKUA_PLAN_FILTER] = {"Filter"},
                 [SKUA_PLAN_PROJECT] = {"Project", true},
                 [SKUA_PLAN_EXPAND] = {"Expand", true},
                 [SKUA_PLAN_UNNEST] = {"Unnest"},
                 [SKUA_PLAN_AGGREGATE] = {"Aggregate"},
                 [SKUA_PLAN_JOIN] = {"Join"},
                 [SKUA_PLAN_SORT] = {"Sort"},
                 [SKUA_PLAN_TOP_N] = {"Top-N"},
                 [SKUA_PLAN_LIMIT] = {"Limit"},
                 [SKUA_PLAN_UNION_ALL] = {"Union All", true},
                 [SKUA_PLAN_WINDOW] = {"Window"},
                 [SKUA_PLAN_RECURSION] = {"Recursion", true},
                 [SKUA_PLAN_RECURSION_SCAN] = {"Recursion Scan", true},
                 [SKUA_PLAN_BARRIER] = {"Barrier"}};
    skua_outline *outline = SKUA_NEW(d->arena, skua_outline);
    *outline = (skua_outline){.node = node, .kind = kinds[node->kind].name};
    SKUA_EACH(input, node->inputs)
        SKUA_PUSH(d->arena, &outline->inputs, outline_node(d, *input));
    d->outline = outline;
    describe_node(d, node);
    if (d->options->outputs && !kinds[node->kind].defines_output)
        add_columns(d, "output", node->output);
    if (d->options->pushdown && node->kind == SKUA_PLAN_FILTER)
        add_unpushed_filters(d, node, outline->inputs.items[0]);
    return outline;
}

skua_outline_trees skua_program_outline(skua_arena *arena, skua_buffer *scratch, const skua_program *program,
                                        const skua_print_options *options) {
    describer d = {.arena = arena, .options = options, .item = scratch};
    d.shared = skua_program_shared_plans(arena, program);
    d.labels.count = program->columns.count;
    d.labels.items = SKUA_NEW_ARRAY(arena, const char *, d.labels.count);
    /* All labels come first: before unnesting, a shared plan may use columns of another tree. */
    SKUA_EACH(shared, d.shared)
        skua_plan_label_columns(arena, program, (*shared)->plan, d.labels);
    skua_plan_label_columns(arena, program, program->root, d.labels);

    skua_outline_trees trees = {0};
    SKUA_PUSH(arena, &trees, {NULL, outline_node(&d, program->root)});
    SKUA_EACH(shared, d.shared)
        SKUA_PUSH(arena, &trees, {shared_label(&d, *shared), outline_node(&d, (*shared)->plan)});
    return trees;
}
