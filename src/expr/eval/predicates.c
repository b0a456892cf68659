/* Comparisons and IN lists. */
#include "expr/eval/node.h"
#include "kernel/compare.h"
#include "vector/hash.h"

enum { LONGEST_COMPARED_LIST = 8 };

/* Compares the values of flat or constant vectors, whatever their validity. */
static uint8_t *compare_values(const skua_frame *frame, skua_compare_op op, skua_vector a, skua_vector b) {
    uint32_t count = frame->rows.count;
    if (a.physical < b.physical)
        a = skua_vector_widen(frame->scratch, &a, count);
    else if (b.physical < a.physical)
        b = skua_vector_widen(frame->scratch, &b, count);
    const skua_vector *left = op == SKUA_GT || op == SKUA_LE ? &b : &a;
    const skua_vector *right = left == &a ? &b : &a;
    const skua_compare_kernels *kernels = SKUA_KERNELS(frame->cx, compare);
    skua_compare_fn *kernel = op == SKUA_EQ || op == SKUA_NE ? kernels->equal[a.physical] : kernels->less[a.physical];
    uint8_t invert = op == SKUA_NE || op == SKUA_LE || op == SKUA_GE;
    uint8_t *mask = skua_arena_take(frame->scratch, count);
    if (left->form == SKUA_CONSTANT && right->form == SKUA_CONSTANT) {
        kernel(left->values, right->values, SKUA_BOTH_FLAT, invert, 1, mask);
        return memset(mask, mask[0], count);
    }
    skua_operand_forms forms = left->form == SKUA_CONSTANT    ? SKUA_LEFT_CONSTANT
                               : right->form == SKUA_CONSTANT ? SKUA_RIGHT_CONSTANT
                                                              : SKUA_BOTH_FLAT;
    kernel(left->values, right->values, forms, invert, count, mask);
    return mask;
}

static bool is_null_constant(const skua_vector *vector) {
    return vector->form == SKUA_CONSTANT && skua_vector_is_null(vector, 0);
}

static const uint64_t *row_validity(const skua_vector *vector) {
    return vector->form == SKUA_CONSTANT ? NULL : vector->validity;
}

static skua_vector compare_distinct(const skua_frame *frame, bool wants_distinct, skua_vector a, skua_vector b) {
    const skua_mask_kernels *kernels = SKUA_KERNELS(frame->cx, mask);
    uint32_t count = frame->rows.count;
    uint8_t *same = compare_values(frame, SKUA_EQ, a, b);
    if (a.validity || b.validity) {
        uint8_t *both_null = skua_eval_null_mask(frame, &a, true);
        uint8_t *b_null = skua_eval_null_mask(frame, &b, true);
        kernels->intersect(same, both_null, 1, count);
        kernels->intersect(same, b_null, 1, count);
        kernels->intersect(both_null, b_null, 0, count);
        kernels->unite(same, both_null, count);
    }
    kernels->from_booleans(same, NULL, wants_distinct, count, same);
    return skua_eval_booleans(frame, same, NULL);
}

skua_status skua_eval_compare(const skua_frame *frame, skua_eval_node *node, skua_vector *out) {
    skua_compare_op op = node->expr->op;
    skua_vector a;
    skua_vector b;
    SKUA_TRY(skua_eval_plain(frame, node->args[0], &a));
    SKUA_TRY(skua_eval_plain(frame, node->args[1], &b));
    if (op == SKUA_DISTINCT || op == SKUA_NOT_DISTINCT)
        *out = compare_distinct(frame, op == SKUA_DISTINCT, a, b);
    else if (is_null_constant(&a) || is_null_constant(&b))
        *out = skua_vector_null(SKUA_BOOL);
    else
        *out =
            skua_vector_flat(SKUA_BOOL, compare_values(frame, op, a, b),
                             skua_validity_and(frame->scratch, row_validity(&a), row_validity(&b), frame->rows.count));
    return SKUA_OK;
}

typedef struct item_set {
    const skua_value **slots;
    int shift;
    bool has_null;
} item_set;

SKUA_INLINE const skua_value **find_item(skua_physical physical, const item_set *set, const void *values, size_t row) {
    size_t slot = skua_hash_value(physical, 0, values, row) >> set->shift;
    while (set->slots[slot] && !skua_equal(physical, &set->slots[slot]->as, 0, values, row))
        slot = (slot + 1) & (UINT64_MAX >> set->shift);
    return &set->slots[slot];
}

void *skua_eval_prepare_in(skua_arena *arena, const skua_expr *expr) {
    if (expr->arg_count - 1 <= LONGEST_COMPARED_LIST)
        return NULL;
    for (uint32_t index = 1; index < expr->arg_count; index++)
        if (expr->args[index]->kind != SKUA_EXPR_CONSTANT)
            return NULL;
    item_set *set = SKUA_NEW(arena, item_set);
    set->shift = __builtin_clzll(expr->arg_count) - 2;
    set->slots = SKUA_NEW_ARRAY(arena, const skua_value *, (UINT64_MAX >> set->shift) + 1);
    for (uint32_t index = 1; index < expr->arg_count; index++) {
        const skua_value *item = expr->args[index]->value;
        if (item->is_null)
            set->has_null = true;
        else
            *find_item(skua_type_physical(expr->args[0]->type), set, &item->as, 0) = item;
    }
    return set;
}

static uint8_t *look_up_items(const skua_frame *frame, const item_set *set, const skua_vector *flat) {
    uint8_t *found = skua_arena_take(frame->scratch, frame->rows.count);
#define LOOK_UP(physical) \
    case physical: \
        for (uint32_t row = 0; row < frame->rows.count; row++) \
            found[row] = *find_item(physical, set, flat->values, row) != NULL; \
        break;
    switch (flat->physical) {
        SKUA_PHYSICALS(LOOK_UP)
    default: break;
    }
    return found;
}

skua_status skua_eval_in(const skua_frame *frame, skua_eval_node *node, skua_vector *out) {
    const skua_mask_kernels *kernels = SKUA_KERNELS(frame->cx, mask);
    uint32_t count = frame->rows.count;
    const item_set *set = node->state;
    skua_vector value;
    SKUA_TRY(skua_eval_plain(frame, node->args[0], &value));
    value = skua_vector_flatten(frame->scratch, &value, node->args[0]->expr->type, count);
    uint8_t *found = set ? look_up_items(frame, set, &value) : skua_arena_zeroed(frame->scratch, count);
    bool has_null = set && set->has_null;
    for (uint32_t index = 1; !set && index < node->expr->arg_count; index++) {
        skua_vector item;
        SKUA_TRY(skua_eval_plain(frame, node->args[index], &item));
        skua_arena_mark mark = skua_arena_save(frame->scratch);
        if (skua_vector_is_null(&item, 0))
            has_null = true;
        else
            kernels->unite(found, compare_values(frame, SKUA_EQ, value, item), count);
        skua_arena_rewind(frame->scratch, mark);
    }
    *out = skua_eval_booleans(frame, found, has_null ? found : NULL);
    out->validity = skua_validity_and(frame->scratch, out->validity, value.validity, count);
    return SKUA_OK;
}
