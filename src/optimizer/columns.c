#include "optimizer/columns.h"

/* Substitution may always grow an expression this far; past it, only by a little at a time. */
enum { ROOMY_SIZE = 1000, ROOMY_DEPTH = 100, GROWTH_STEP = 32 };

void skua_column_set_add(skua_arena *arena, skua_column_set *set, skua_column_id column) {
    if (column / 64 >= set->word_count) {
        uint32_t word_count = column / 32 + 2;
        uint64_t *words = SKUA_NEW_ARRAY(arena, uint64_t, word_count);
        for (uint32_t index = 0; index < set->word_count; index++)
            words[index] = set->words[index];
        *set = (skua_column_set){words, word_count};
    }
    set->words[column / 64] |= UINT64_C(1) << (column % 64);
}

void skua_column_set_add_all(skua_arena *arena, skua_column_set *set, skua_column_ids columns) {
    SKUA_EACH(column, columns)
        skua_column_set_add(arena, set, *column);
}

void skua_column_set_add_used(skua_arena *arena, skua_column_set *set, const skua_expr *expr) {
    if (expr->kind == SKUA_EXPR_COLUMN)
        skua_column_set_add(arena, set, expr->column);
    for (uint32_t index = 0; expr->uses_columns && index < expr->arg_count; index++)
        skua_column_set_add_used(arena, set, expr->args[index]);
}

skua_column_set skua_output_set(skua_arena *arena, const skua_plan *node) {
    skua_column_set set = {0};
    skua_column_set_add_all(arena, &set, node->output);
    return set;
}

static bool uses_column(const skua_expr *expr, skua_column_set set, bool in_set) {
    if (expr->kind == SKUA_EXPR_COLUMN)
        return skua_column_set_has(set, expr->column) == in_set;
    for (uint32_t index = 0; expr->uses_columns && index < expr->arg_count; index++)
        if (uses_column(expr->args[index], set, in_set))
            return true;
    return false;
}

bool skua_expr_is_within(const skua_expr *expr, skua_column_set set) {
    return !uses_column(expr, set, false);
}

bool skua_expr_touches(const skua_expr *expr, skua_column_set set) {
    return uses_column(expr, set, true);
}

void skua_define(skua_arena *arena, skua_definitions *definitions, skua_column_id column, const skua_expr *expr) {
    SKUA_PUSH(arena, &definitions->columns, column);
    SKUA_PUSH(arena, &definitions->exprs, expr);
}

skua_definitions skua_projected(const skua_plan *project) {
    return (skua_definitions){project->output, project->exprs};
}

const skua_expr *skua_definition_of(skua_definitions definitions, skua_column_id column) {
    int32_t position = skua_column_position(definitions.columns, column);
    return position < 0 ? NULL : definitions.exprs.items[position];
}

typedef struct substitution {
    skua_arena *arena;
    skua_definitions definitions;
    bool took_volatile;
    bool refused;
} substitution;

static const skua_expr *replace_column(void *context, const skua_expr *expr) {
    substitution *state = context;
    if (expr->kind != SKUA_EXPR_COLUMN)
        return expr->uses_columns ? NULL : expr;
    const skua_expr *definition = skua_definition_of(state->definitions, expr->column);
    state->took_volatile |= definition && definition->volatility == SKUA_VOLATILE;
    return definition ? definition : expr;
}

const skua_expr *skua_substitute(skua_arena *arena, const skua_expr *expr, skua_definitions definitions) {
    return skua_expr_replace(arena, expr, replace_column, &(substitution){.definitions = definitions});
}

const skua_expr *skua_try_substitute(skua_arena *arena, const skua_expr *expr, skua_definitions definitions) {
    substitution state = {.definitions = definitions};
    const skua_expr *result = skua_expr_replace(arena, expr, replace_column, &state);
    bool too_large = result->size > ROOMY_SIZE && result->size - GROWTH_STEP > expr->size;
    bool too_deep = result->depth > ROOMY_DEPTH && result->depth > expr->depth;
    return state.took_volatile || too_large || too_deep ? NULL : result;
}

static void substitute_one(void *context, const skua_expr **expr) {
    const substitution *state = context;
    *expr = skua_substitute(state->arena, *expr, state->definitions);
}

static void rehearse_one(void *context, const skua_expr **expr) {
    substitution *state = context;
    state->refused = state->refused || !skua_try_substitute(state->arena, *expr, state->definitions);
}

void skua_substitute_in_node(skua_arena *arena, skua_plan *node, skua_definitions definitions) {
    skua_plan_visit_exprs(node, substitute_one, &(substitution){.arena = arena, .definitions = definitions});
}

bool skua_try_substitute_in_node(skua_arena *arena, skua_plan *node, skua_definitions definitions) {
    substitution state = {.arena = arena, .definitions = definitions};
    skua_plan_visit_exprs(node, rehearse_one, &state);
    if (!state.refused)
        skua_substitute_in_node(arena, node, definitions);
    return !state.refused;
}
