/* Turns expressions into nodes, one for each distinct subexpression. */
#include "expr/eval/node.h"
#include "expr/exact.h"
#include "expr/function.h"

typedef struct compiler {
    skua_ctx *cx;
    skua_arena *arena;
    skua_column_ids layout;
    skua_eval_node **slots; /* open addressing, by the expression's hash */
    size_t slot_count;
    size_t node_count;
} compiler;

static skua_eval_node **find_slot(const compiler *c, const skua_expr *expr) {
    size_t slot = (expr->hash >> 32) & (c->slot_count - 1);
    while (c->slots[slot] && !skua_expr_equal(c->slots[slot]->expr, expr))
        slot = (slot + 1) & (c->slot_count - 1);
    return &c->slots[slot];
}

static void remember(compiler *c, skua_eval_node *node) {
    if (++c->node_count * 2 > c->slot_count) {
        skua_eval_node **old_slots = c->slots;
        size_t old_count = c->slot_count;
        c->slot_count *= 4;
        c->slots = SKUA_NEW_ARRAY(c->arena, skua_eval_node *, c->slot_count);
        for (size_t slot = 0; slot < old_count; slot++)
            if (old_slots[slot])
                *find_slot(c, old_slots[slot]->expr) = old_slots[slot];
    }
    *find_slot(c, node->expr) = node;
}

static void allow_memo(const compiler *c, skua_eval_node *node) {
    if (node->sole_column >= 0 && node->expr->kind != SKUA_EXPR_COLUMN && !node->memo &&
        !c->cx->query->settings.reference_mode)
        node->memo = skua_entry_memo_new(c->arena);
}

/* One vectorized step on a column, which costs less than looking each row's result up. */
static bool is_light_arithmetic(const skua_expr *expr) {
    return expr->kind == SKUA_EXPR_CALL && expr->size == 3 && skua_type_is_exact(expr->type) &&
           strchr("+-*", expr->function->name[0]);
}

static int32_t combine_columns(int32_t a, int32_t b) {
    if (a == SKUA_EVAL_NO_COLUMN || b == SKUA_EVAL_NO_COLUMN)
        return a == SKUA_EVAL_NO_COLUMN ? b : a;
    return a == b ? a : SKUA_EVAL_MANY_COLUMNS;
}

static skua_vector constant_vector(const compiler *c, const skua_value *value) {
    skua_vector vector = skua_vector_constant(value);
    if (value->type.id == SKUA_DECIMAL && vector.physical == SKUA_I128 && !c->cx->query->settings.reference_mode &&
        (value->is_null || value->as.i128 == (int64_t)value->as.i128))
        vector.physical = SKUA_I64; /* the low half comes first */
    return vector;
}

static skua_status compile(compiler *c, const skua_expr *expr, skua_eval_node **out) {
    *out = *find_slot(c, expr);
    if (*out)
        return SKUA_OK;
    skua_eval_node *node = SKUA_NEW(c->arena, skua_eval_node);
    node->expr = expr;
    node->sole_column = expr->volatility == SKUA_VOLATILE ? SKUA_EVAL_MANY_COLUMNS : SKUA_EVAL_NO_COLUMN;
    uint32_t arg_count = expr->arg_count;
    switch (expr->kind) {
    case SKUA_EXPR_COLUMN:
        node->sole_column = skua_column_position(c->layout, expr->column);
        if (node->sole_column < 0)
            return skua_fail(c->cx, SKUA_INTERNAL_ERROR, "an expression uses column %u, which its input lacks",
                             expr->column);
        break;
    case SKUA_EXPR_PARAMETER:
        return skua_fail(c->cx, SKUA_UNDEFINED_PARAMETER, "parameter $%u has no value", expr->parameter + 1);
    case SKUA_EXPR_CONSTANT: node->result = constant_vector(c, expr->value); break;
    case SKUA_EXPR_IN:
        node->state = skua_eval_prepare_in(c->arena, expr);
        arg_count = node->state ? 1 : arg_count;
        break;
    case SKUA_EXPR_CALL: node->state = expr->function->prepare ? expr->function->prepare(c->arena, expr) : NULL; break;
    default: break;
    }
    node->args = SKUA_NEW_ARRAY(c->arena, skua_eval_node *, arg_count);
    for (uint32_t index = 0; index < arg_count; index++) {
        SKUA_TRY(compile(c, expr->args[index], &node->args[index]));
        node->sole_column = combine_columns(node->sole_column, node->args[index]->sole_column);
    }
    for (uint32_t index = 0; node->sole_column < 0 && index < arg_count; index++)
        if (!is_light_arithmetic(node->args[index]->expr))
            allow_memo(c, node->args[index]);
    remember(c, node);
    *out = node;
    return SKUA_OK;
}

/* Neighbouring terms on one column become one, so that a range costs a dictionary one look-up a row. */
static skua_status compile_conditions(compiler *c, skua_exprs exprs, skua_evaluator *evaluator) {
    skua_exprs terms = {0};
    SKUA_EACH(expr, exprs)
        skua_expr_split(c->arena, SKUA_EXPR_AND, *expr, &terms);
    for (uint32_t first = 0, end = 1; first < terms.count; first = end++) {
        skua_eval_node *node;
        SKUA_TRY(compile(c, terms.items[first], &node));
        for (; node->sole_column >= 0 && end < terms.count && !terms.items[end]->can_fail; end++) {
            skua_eval_node *next;
            SKUA_TRY(compile(c, terms.items[end], &next));
            if (next->sole_column != node->sole_column)
                break;
        }
        skua_exprs run = {.items = terms.items + first, .count = end - first};
        SKUA_TRY(compile(c, skua_expr_junction(c->arena, SKUA_EXPR_AND, run), &node));
        allow_memo(c, node);
        SKUA_PUSH(c->arena, &evaluator->conditions, node);
    }
    return SKUA_OK;
}

skua_status skua_evaluator_new(skua_ctx *cx, skua_arena *arena, skua_column_ids layout, skua_exprs exprs,
                               skua_evaluator **out) {
    compiler c = {.cx = cx, .arena = arena, .layout = layout, .slot_count = 16};
    c.slots = SKUA_NEW_ARRAY(arena, skua_eval_node *, c.slot_count);
    skua_evaluator *evaluator = SKUA_NEW(arena, skua_evaluator);
    evaluator->column_count = layout.count;
    bool are_conditions = true;
    SKUA_EACH(expr, exprs) {
        skua_eval_node *node;
        SKUA_TRY(compile(&c, *expr, &node));
        allow_memo(&c, node);
        SKUA_PUSH(arena, &evaluator->roots, node);
        are_conditions &= (*expr)->type.id == SKUA_BOOLEAN;
    }
    if (are_conditions)
        SKUA_TRY(compile_conditions(&c, exprs, evaluator));
    *out = evaluator;
    return SKUA_OK;
}
