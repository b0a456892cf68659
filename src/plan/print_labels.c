#include "plan/print_labels.h"

#include <stdlib.h>

typedef struct definition {
    skua_column_id column;
    const char *label;
    const char *table; /* NULL for a computed column */
} definition;

typedef struct column_copy {
    skua_column_id column;
    skua_column_id source;
} column_copy;

typedef struct labeller {
    skua_arena *arena;
    const skua_program *program;
    SKUA_LIST(definition) definitions;
    SKUA_LIST(column_copy) copies; /* each after its source */
} labeller;

const char *skua_name_label(skua_arena *arena, const char *name) {
    SKUA_SCOPED(skua_buffer) text = {0};
    skua_name_print(&text, name);
    return skua_arena_text(arena, skua_buffer_text(&text), text.size);
}

static const char *own_name(const labeller *l, skua_column_id column) {
    const char *name = l->program->columns.items[column].name;
    return name && *name && strcmp(name, "?column?") != 0 ? name : "expr";
}

static void define(labeller *l, skua_column_id column, const char *table) {
    SKUA_PUSH(l->arena, &l->definitions, {column, skua_name_label(l->arena, own_name(l, column)), table});
}

static void define_as(labeller *l, skua_column_id column, const skua_expr *expr) {
    if (expr->kind != SKUA_EXPR_COLUMN || strcmp(own_name(l, column), own_name(l, expr->column)) != 0)
        define(l, column, NULL);
    else if (expr->column != column)
        SKUA_PUSH(l->arena, &l->copies, {column, expr->column});
}

static void collect(labeller *l, const skua_plan *node) {
    SKUA_EACH(input, node->inputs)
        collect(l, *input);
    switch (node->kind) {
    case SKUA_PLAN_SCAN:
        SKUA_EACH(column, node->scan.columns)
            define(l, column->column, node->scan.alias ? node->scan.alias : node->scan.table->name.name);
        if (node->scan.summary && node->scan.summary->is_weighted)
            define(l, node->scan.weight, NULL);
        break;
    case SKUA_PLAN_PROJECT:
        for (uint32_t position = 0; position < node->output.count; position++)
            define_as(l, node->output.items[position], node->exprs.items[position]);
        break;
    case SKUA_PLAN_AGGREGATE:
        SKUA_EACH(key, node->aggregate.keys)
            define_as(l, key->column, key->expr);
        SKUA_EACH(call, node->aggregate.calls)
            define(l, call->column, NULL);
        break;
    case SKUA_PLAN_UNNEST:
        SKUA_EACH(item, node->unnest.items)
            define(l, *item, NULL);
        define(l, node->unnest.ordinal, NULL);
        break;
    case SKUA_PLAN_JOIN:
        if (node->join.kind == SKUA_JOIN_MARK)
            define(l, node->join.mark, NULL);
        break;
    case SKUA_PLAN_WINDOW:
        SKUA_EACH(call, node->window.calls)
            define(l, call->column, NULL);
        break;
    case SKUA_PLAN_RECURSION:
    case SKUA_PLAN_RECURSION_SCAN:
    case SKUA_PLAN_SHARED_SCAN:
    case SKUA_PLAN_VALUES:
    case SKUA_PLAN_EXPAND:
    case SKUA_PLAN_UNION_ALL:
        SKUA_EACH(column, node->output)
            define(l, *column, node->kind == SKUA_PLAN_SHARED_SCAN ? node->shared_scan.shared->name : NULL);
        break;
    default: break;
    }
}

static int compare_definitions(const void *left, const void *right) {
    const definition *a = left;
    const definition *b = right;
    int order = strcmp(a->label, b->label);
    return order ? order : (a->column > b->column) - (a->column < b->column);
}

/* Relabels each group of equal labels: with tables' names, or else with numbers from the second on. */
static void separate_equal_labels(labeller *l, bool by_table) {
    definition *all = l->definitions.items;
    qsort(all, l->definitions.count, sizeof *all, compare_definitions);
    for (uint32_t first = 0, end = 0; first < l->definitions.count; first = end) {
        while (end < l->definitions.count && strcmp(all[end].label, all[first].label) == 0)
            end++;
        for (uint32_t at = first; at < end && end - first > 1; at++) {
            if (by_table && all[at].table)
                all[at].label =
                    skua_arena_format(l->arena, "%s.%s", skua_name_label(l->arena, all[at].table), all[at].label);
            else if (!by_table && at > first)
                all[at].label = skua_arena_format(l->arena, "%s#%u", all[at].label, at - first + 1);
        }
    }
}

void skua_plan_label_columns(skua_arena *arena, const skua_program *program, const skua_plan *tree,
                             skua_column_labels labels) {
    labeller l = {.arena = arena, .program = program};
    collect(&l, tree);
    if (l.definitions.count > 1) {
        separate_equal_labels(&l, true);
        separate_equal_labels(&l, false);
    }
    SKUA_EACH(defined, l.definitions)
        labels.items[defined->column] = defined->label;
    SKUA_EACH(copy, l.copies)
        labels.items[copy->column] = labels.items[copy->source];
}
