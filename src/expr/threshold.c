#include "expr/threshold.h"

#include <math.h>

#include "kernel/compare.h"
#include "kernel/mask.h"

/* Every state stays, since another thread may be reading it; so long values make none. */
enum { LONGEST_VALUE_BYTES = 1024 };

typedef struct skua_threshold_state {
    skua_value value;
    bool passes_equal;
} state;

int skua_direction_compare(skua_direction direction, const skua_value *a, const skua_value *b) {
    if (a->is_null || b->is_null)
        return direction.nulls_first ? b->is_null - a->is_null : a->is_null - b->is_null;
    return direction.descending ? skua_value_compare(b, a) : skua_value_compare(a, b);
}

static skua_value not_a_number(skua_type type) {
    return type.id == SKUA_REAL ? (skua_value){type, .as.f32 = NAN} : (skua_value){type, .as.f64 = (double)NAN};
}

skua_prospect skua_prospect_of(skua_direction direction, const skua_unit_column *column, int64_t row_count) {
    skua_prospect prospect = {true, .bound = direction.descending ? column->max : column->min};
    bool is_all_null = row_count >= 0 && column->null_count == row_count;
    bool has_only_nans = column->nan_count > 0 && column->nan_count == row_count - SKUA_MAX(column->null_count, 0);
    if (is_all_null || (direction.nulls_first && column->null_count != 0))
        prospect.best = skua_value_null(prospect.bound.type);
    else if (has_only_nans || (direction.descending && column->nan_count != 0))
        prospect.best = not_a_number(prospect.bound.type);
    else
        prospect = (skua_prospect){!prospect.bound.is_null, prospect.bound, prospect.bound};
    return prospect;
}

int skua_prospect_compare(skua_direction direction, const skua_prospect *a, const skua_prospect *b) {
    if (!a->is_known || !b->is_known)
        return a->is_known - b->is_known;
    int order = skua_direction_compare(direction, &a->best, &b->best);
    return order ? order : skua_direction_compare((skua_direction){direction.descending, true}, &a->bound, &b->bound);
}

static bool is_tighter(const skua_threshold *threshold, const state *next) {
    const state *known = threshold->state;
    int order = known ? skua_direction_compare(threshold->direction, &next->value, &known->value) : -1;
    return order < 0 || (order == 0 && known->passes_equal && !next->passes_equal);
}

void skua_threshold_tighten(skua_threshold *threshold, const skua_value *value, bool is_reached) {
    state next = {*value, threshold->keeps_ties || !is_reached};
    bool is_long = !value->is_null && skua_type_physical(value->type) == SKUA_STRING &&
                   value->as.string.length > LONGEST_VALUE_BYTES;
    if (is_long || !is_tighter(threshold, &next))
        return;
    SKUA_SCOPED(skua_guard) guard = skua_lock(&threshold->mutex);
    if (!is_tighter(threshold, &next))
        return;
    next.value = skua_value_copy(threshold->arena, value);
    threshold->state = skua_arena_copy(threshold->arena, &next, sizeof next);
}

static void note_boundary(void *threshold, const skua_value *value) {
    skua_threshold_tighten(threshold, value, true);
}

void skua_threshold_follow(skua_threshold *threshold, skua_order *order) {
    order->note_boundary = note_boundary;
    order->listener = threshold;
}

const skua_value *skua_threshold_value(const skua_threshold *threshold) {
    return &threshold->state->value;
}

static bool passes(const skua_threshold *threshold, const state *now, const skua_value *value) {
    int order = skua_direction_compare(threshold->direction, value, &now->value);
    return order < 0 || (order == 0 && now->passes_equal);
}

static bool passes_null(const skua_threshold *threshold, const state *now) {
    return passes(threshold, now, &(skua_value){.is_null = true});
}

bool skua_threshold_excludes(const skua_threshold *threshold, const skua_prospect *prospect) {
    const state *now = threshold->state;
    return now && prospect->is_known && !passes(threshold, now, &prospect->best);
}

const skua_expr *skua_threshold_condition(skua_arena *arena, const skua_threshold *threshold, const skua_expr *column) {
    const state *now = threshold->state;
    if (!now)
        return NULL;
    skua_exprs terms = {0};
    if (passes_null(threshold, now))
        SKUA_PUSH(arena, &terms, skua_expr_test(arena, SKUA_EXPR_IS_NULL, column));
    if (!now->value.is_null) {
        skua_compare_op op = now->passes_equal ? SKUA_LE : SKUA_LT;
        skua_value value = now->value;
        value.type = column->type;
        SKUA_PUSH(arena, &terms,
                  skua_expr_compare(arena, threshold->direction.descending ? skua_compare_mirror(op) : op, column,
                                    skua_expr_constant(arena, value)));
    } else if (!threshold->direction.nulls_first) {
        SKUA_PUSH(arena, &terms, skua_expr_test(arena, SKUA_EXPR_IS_NOT_NULL, column));
    }
    return skua_expr_junction(arena, SKUA_EXPR_OR, terms);
}

skua_selection skua_threshold_select(skua_ctx *cx, skua_arena *scratch, const skua_threshold *threshold,
                                     const skua_vector *vector, uint32_t count) {
    const state *now = threshold->state;
    const skua_mask_kernels *masks = SKUA_KERNELS(cx, mask);
    skua_vector flat = skua_vector_flatten(scratch, vector, now->value.type, count);
    uint8_t *mask = skua_arena_take(scratch, count);
    if (now->value.is_null) {
        memset(mask, !threshold->direction.nulls_first, count);
    } else {
        /* "At least as good" is "not worse". */
        bool row_is_left = threshold->direction.descending == now->passes_equal;
        const void *value = &now->value.as;
        SKUA_KERNELS(cx, compare)
            ->less[flat.physical](row_is_left ? flat.values : value, row_is_left ? value : flat.values,
                                  row_is_left ? SKUA_RIGHT_CONSTANT : SKUA_LEFT_CONSTANT, now->passes_equal, count,
                                  mask);
    }
    if (flat.validity) {
        uint8_t *is_null = skua_arena_take(scratch, count + SKUA_PADDING);
        masks->from_bits(flat.validity, 1, count, is_null);
        if (passes_null(threshold, now))
            masks->unite(mask, is_null, count);
        else
            masks->intersect(mask, is_null, 1, count);
    }
    return skua_mask_select(cx, scratch, mask, count);
}
