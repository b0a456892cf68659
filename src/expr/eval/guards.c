/* Expressions whose later parts see only the rows that earlier parts left open. */
#include "expr/eval/node.h"

/* Narrowing gathers every column that the term uses, which a plain comparison on most rows does not repay. */
static bool should_narrow(const skua_eval_node *term, uint32_t open_count, uint32_t count) {
    bool is_cheap = term->expr->size <= 3 && term->expr->kind == SKUA_EXPR_COMPARE;
    return term->expr->can_fail || open_count * 4 <= (is_cheap ? count : count * 3);
}

skua_status skua_evaluate_filter(skua_ctx *cx, skua_arena *scratch, skua_evaluator *evaluator, const skua_batch *batch,
                                 skua_selection *out) {
    const skua_mask_kernels *kernels = SKUA_KERNELS(cx, mask);
    skua_frame root = skua_frame_open(cx, scratch, evaluator, batch);
    const skua_frame *frame = &root;
    uint8_t *passing = NULL;
    uint32_t passing_count = batch->count;
    for (uint32_t index = 0; index < evaluator->conditions.count && passing_count > 0; index++) {
        skua_eval_node *term = evaluator->conditions.items[index];
        if (passing && should_narrow(term, passing_count, frame->rows.count)) {
            frame = skua_frame_narrow(frame, skua_mask_select(cx, scratch, passing, frame->rows.count));
            passing = NULL;
        }
        skua_vector verdicts;
        SKUA_TRY(skua_eval(frame, term, &verdicts));
        uint8_t *mask = skua_eval_mask(frame, &verdicts, true);
        if (passing)
            kernels->intersect(mask, passing, 0, frame->rows.count);
        passing = mask;
        if (index + 1 < evaluator->conditions.count)
            passing_count = kernels->count(passing, frame->rows.count);
    }
    *out = passing ? skua_frame_narrow(frame, skua_mask_select(cx, scratch, passing, frame->rows.count))->rows
                   : frame->rows;
    return SKUA_OK;
}

/* Spreads a mask over the selected rows of a wider frame; the other rows get 0. */
static uint8_t *widen_mask(const skua_frame *frame, uint8_t *mask, skua_selection selection) {
    if (!selection.rows)
        return mask;
    uint8_t *wide = skua_arena_zeroed(frame->scratch, frame->rows.count);
    for (uint32_t index = 0; index < selection.count; index++)
        wide[selection.rows[index]] = mask[index];
    return wide;
}

/* A row stays open until a term is FALSE (for AND) or TRUE (for OR). */
skua_status skua_eval_junction(const skua_frame *frame, skua_eval_node *node, skua_vector *out) {
    const skua_mask_kernels *kernels = SKUA_KERNELS(frame->cx, mask);
    bool is_or = node->expr->kind == SKUA_EXPR_OR;
    uint32_t count = frame->rows.count;
    uint8_t *open = memset(skua_arena_take(frame->scratch, count), 1, count);
    uint8_t *saw_null = NULL;
    for (uint32_t index = 0, open_count = count; index < node->expr->arg_count && open_count > 0; index++) {
        skua_eval_node *term = node->args[index];
        skua_selection selection = should_narrow(term, open_count, count)
                                       ? skua_mask_select(frame->cx, frame->scratch, open, count)
                                       : skua_all_rows(count);
        const skua_frame *inner = skua_frame_narrow(frame, selection);
        skua_vector verdicts;
        SKUA_TRY(skua_eval(inner, term, &verdicts));
        kernels->intersect(open, widen_mask(frame, skua_eval_mask(inner, &verdicts, is_or), selection), 1, count);
        if (verdicts.validity) {
            uint8_t *nulls = widen_mask(frame, skua_eval_null_mask(inner, &verdicts, true), selection);
            if (saw_null)
                kernels->unite(nulls, saw_null, count);
            saw_null = nulls;
        }
        open_count = kernels->count(open, count);
    }
    if (saw_null) {
        kernels->intersect(saw_null, open, 0, count);
        kernels->from_booleans(saw_null, NULL, 1, count, saw_null);
    }
    if (is_or)
        kernels->from_booleans(open, NULL, 1, count, open);
    *out = skua_eval_booleans(frame, open, saw_null);
    return SKUA_OK;
}

/* The values that one branch gives to some rows of the frame. */
typedef struct branch {
    skua_vector values;
    skua_selection rows;
} branch;
typedef SKUA_LIST(branch) branches;

SKUA_INLINE void scatter_width(size_t width, const uint8_t *values, size_t step, skua_selection rows, uint8_t *out) {
    for (uint32_t index = 0; index < rows.count; index++)
        memcpy(out + rows.rows[index] * width, values + index * step * width, width);
}

static void scatter(const skua_vector *values, skua_selection rows, uint8_t *out) {
    size_t step = values->form == SKUA_FLAT;
    switch (skua_physical_width(values->physical)) {
    case 1: scatter_width(1, values->values, step, rows, out); break;
    case 4: scatter_width(4, values->values, step, rows, out); break;
    case 8: scatter_width(8, values->values, step, rows, out); break;
    default: scatter_width(16, values->values, step, rows, out); break;
    }
}

/* The branches cover each row once. The result is narrow if they all are. */
static skua_vector assemble(const skua_frame *frame, branches parts) {
    if (parts.count == 1)
        return parts.items[0].values;
    skua_physical physical = parts.items[0].values.physical;
    SKUA_EACH(part, parts)
        physical = SKUA_MAX(physical, part->values.physical);
    uint8_t *values = skua_arena_take(frame->scratch, frame->rows.count * skua_physical_width(physical));
    uint64_t *validity = NULL;
    SKUA_EACH(part, parts) {
        if (part->values.physical != physical)
            part->values = skua_vector_widen(frame->scratch, &part->values, part->rows.count);
        scatter(&part->values, part->rows, values);
        if (part->values.validity && !validity)
            validity = skua_validity_new(frame->scratch, frame->rows.count);
        for (uint32_t index = 0; part->values.validity && index < part->rows.count; index++)
            if (skua_vector_is_null(&part->values, index))
                skua_bit_clear(validity, part->rows.rows[index]);
    }
    return skua_vector_flat(physical, values, validity);
}

/* The rows of a guard that no branch has taken yet, as a frame and as rows of the guard's own frame. */
typedef struct open_rows {
    const skua_frame *frame;
    skua_selection rows;
} open_rows;

static open_rows choose(const open_rows *rest, skua_selection selection) {
    if (!selection.rows)
        return *rest;
    open_rows chosen = {skua_frame_narrow(rest->frame, selection), selection};
    if (rest->rows.rows) {
        skua_vector rows = skua_vector_flat(SKUA_I32, rest->rows.rows, NULL);
        chosen.rows.rows = skua_vector_select(rest->frame->scratch, &rows, selection).values;
    }
    return chosen;
}

static skua_selection select_mask(const skua_frame *frame, const uint8_t *mask) {
    return skua_mask_select(frame->cx, frame->scratch, mask, frame->rows.count);
}

static skua_status add_branch(const open_rows *rows, skua_eval_node *result, branches *parts) {
    branch part = {.rows = rows->rows};
    SKUA_TRY(skua_eval_plain(rows->frame, result, &part.values));
    SKUA_PUSH(rows->frame->scratch, parts, part);
    return SKUA_OK;
}

SKUA_INLINE void blend_width(size_t width, const uint8_t *mask, const skua_vector sides[2], size_t count,
                             uint8_t *out) {
    const uint8_t *values[] = {sides[0].values, sides[1].values};
    size_t steps[] = {sides[0].form == SKUA_FLAT ? width : 0, sides[1].form == SKUA_FLAT ? width : 0};
    for (size_t row = 0; row < count; row++)
        memcpy(out + row * width, values[mask[row]] + row * steps[mask[row]], width);
}

static const void *blend_values(const skua_frame *frame, const uint8_t *mask, const skua_vector sides[2]) {
    size_t width = skua_physical_width(sides[0].physical), count = frame->rows.count;
    for (size_t side = 0; side < 2; side++)
        if (sides[side].form == SKUA_FLAT && sides[!side].form == SKUA_CONSTANT &&
            skua_vector_is_null(&sides[!side], 0))
            return sides[side].values;
    uint8_t *values = skua_arena_take(frame->scratch, count * width);
    switch (width) {
    case 1: blend_width(1, mask, sides, count, values); break;
    case 4: blend_width(4, mask, sides, count, values); break;
    case 8: blend_width(8, mask, sides, count, values); break;
    default: blend_width(16, mask, sides, count, values); break;
    }
    return values;
}

static uint64_t validity_word(const skua_vector *vector, size_t word) {
    if (vector->form == SKUA_CONSTANT || !vector->validity)
        return vector->validity && skua_vector_is_null(vector, 0) ? 0 : UINT64_MAX;
    return vector->validity[word];
}

static bool is_at_hand(const skua_expr *expr) {
    return expr->kind == SKUA_EXPR_COLUMN || expr->kind == SKUA_EXPR_CONSTANT;
}

/* A choice between two columns or constants has nothing to guard, so it takes both whole. */
static skua_status blend(const skua_frame *frame, skua_eval_node *node, skua_vector *out) {
    uint32_t count = frame->rows.count;
    skua_vector verdicts, sides[2];
    SKUA_TRY(skua_eval(frame, node->args[0], &verdicts));
    SKUA_TRY(skua_eval_plain(frame, node->args[1], &sides[true]));
    SKUA_TRY(skua_eval_plain(frame, node->args[2], &sides[false]));
    for (size_t side = 0; side < 2; side++)
        if (sides[side].physical < sides[!side].physical)
            sides[side] = skua_vector_widen(frame->scratch, &sides[side], count);
    const uint8_t *mask = skua_eval_mask(frame, &verdicts, true);
    *out = skua_vector_flat(sides[0].physical, blend_values(frame, mask, sides), NULL);
    if (!sides[0].validity && !sides[1].validity)
        return SKUA_OK;
    uint64_t *bits = SKUA_TAKE_ARRAY(frame->scratch, uint64_t, skua_bit_words(count));
    SKUA_KERNELS(frame->cx, mask)->to_bits(mask, count, bits);
    for (size_t word = 0; word < skua_bit_words(count); word++)
        bits[word] =
            (bits[word] & validity_word(&sides[true], word)) | (~bits[word] & validity_word(&sides[false], word));
    out->validity = bits;
    return SKUA_OK;
}

skua_status skua_eval_case(const skua_frame *frame, skua_eval_node *node, skua_vector *out) {
    const skua_expr *expr = node->expr;
    if (expr->arg_count == 3 && is_at_hand(expr->args[1]) && is_at_hand(expr->args[2]) &&
        !frame->cx->query->settings.reference_mode)
        return blend(frame, node, out);
    open_rows rest = {frame, skua_all_rows(frame->rows.count)};
    branches parts = {0};
    uint32_t last = node->expr->arg_count - 1;
    for (uint32_t index = 0; index + 1 < node->expr->arg_count; index += 2) {
        skua_vector verdicts;
        SKUA_TRY(skua_eval(rest.frame, node->args[index], &verdicts));
        uint8_t *mask = skua_eval_mask(rest.frame, &verdicts, true);
        skua_selection taken = select_mask(rest.frame, mask);
        if (taken.count == 0)
            continue;
        if (!taken.rows) {
            last = index + 1;
            break;
        }
        open_rows chosen = choose(&rest, taken);
        SKUA_TRY(add_branch(&chosen, node->args[index + 1], &parts));
        SKUA_KERNELS(frame->cx, mask)->from_booleans(mask, NULL, 1, rest.rows.count, mask);
        rest = choose(&rest, select_mask(rest.frame, mask));
    }
    SKUA_TRY(add_branch(&rest, node->args[last], &parts));
    *out = assemble(frame, parts);
    return SKUA_OK;
}

skua_status skua_eval_coalesce(const skua_frame *frame, skua_eval_node *node, skua_vector *out) {
    open_rows rest = {frame, skua_all_rows(frame->rows.count)};
    branches parts = {0};
    for (uint32_t index = 0;; index++) {
        skua_vector values;
        SKUA_TRY(skua_eval_plain(rest.frame, node->args[index], &values));
        skua_selection present = !values.validity || index + 1 == node->expr->arg_count
                                     ? skua_all_rows(rest.rows.count)
                                     : select_mask(rest.frame, skua_eval_null_mask(rest.frame, &values, false));
        if (present.count == 0)
            continue;
        SKUA_PUSH(frame->scratch, &parts,
                  {skua_vector_select(frame->scratch, &values, present), choose(&rest, present).rows});
        if (!present.rows)
            break;
        rest = choose(&rest, select_mask(rest.frame, skua_eval_null_mask(rest.frame, &values, true)));
    }
    *out = assemble(frame, parts);
    return SKUA_OK;
}
