#include "optimizer/cost/selectivity.h"

#include <math.h>

#include "optimizer/nodes.h"
#include "optimizer/properties.h"

/* Where statistics say nothing. */
#define BLIND_DOMAIN 50.0
#define BLIND_RANGE (1.0 / 3)
#define BLIND_AGGREGATE_RANGE 0.05 /* HAVING looks for the exceptions */
#define BLIND_FUNCTION 0.1         /* LIKE and its kin */
#define BLIND_BOOLEAN 0.5
#define LEAST_NULLS 0.01
#define LEAST_SHARE 1e-12

/* Each conjunct is judged on what the earlier ones left, which combines the two ends of a range and counts a repeated
 * test once. So judging narrows spreads; an undo log, as long as one conjunction commonly is, restores them. */
enum { UNDO_CAPACITY = 32 };

typedef struct judge {
    skua_estimator *estimator;
    uint32_t tentative; /* while above 0, narrowing must be undone */
    uint32_t undo_count;
    struct {
        skua_spread *spread;
        skua_spread former;
    } undo[UNDO_CAPACITY];
} judge;

static void narrow(judge *state, const skua_expr *operand, skua_spread narrowed) {
    if (operand->kind != SKUA_EXPR_COLUMN || (state->tentative && state->undo_count == UNDO_CAPACITY))
        return;
    skua_spread *spread = skua_column_spread(state->estimator, operand->column);
    if (state->tentative) {
        state->undo[state->undo_count].spread = spread;
        state->undo[state->undo_count++].former = *spread;
    }
    *spread = narrowed;
    spread->null_fraction = 0;
}

static double share_of(judge *state, const skua_expr *condition);

static double tentative_share_of(judge *state, const skua_expr *condition) {
    uint32_t mark = state->undo_count;
    state->tentative++;
    double share = share_of(state, condition);
    state->tentative--;
    for (; state->undo_count > mark; state->undo_count--)
        *state->undo[state->undo_count - 1].spread = state->undo[state->undo_count - 1].former;
    return share;
}

static double domain_for_tests(const skua_spread *spread) {
    return spread->is_blind ? fmin(spread->domain, BLIND_DOMAIN) : spread->domain;
}

static double share_of_list(judge *state, const skua_expr *operand, double item_count) {
    skua_spread spread = skua_expr_spread(state->estimator, operand);
    double share = fmin(item_count / domain_for_tests(&spread), 1) * (1 - spread.null_fraction);
    spread.domain = fmin(spread.domain, item_count);
    spread.is_blind = false;
    narrow(state, operand, spread);
    return share;
}

static double share_of_range(judge *state, const skua_expr *comparison) {
    const skua_expr *operand = comparison->args[0];
    const skua_expr *limit = comparison->args[1];
    skua_spread spread = skua_expr_spread(state->estimator, operand);
    double bound = 0;
    if (!spread.has_range || limit->kind != SKUA_EXPR_CONSTANT || !skua_value_as_number(limit->value, &bound))
        return spread.is_aggregate && !limit->uses_columns ? BLIND_AGGREGATE_RANGE : BLIND_RANGE;

    double step = skua_type_is_float(operand->type) ? 0 : 1;
    double width = spread.max - spread.min + step;
    if (comparison->op == SKUA_LT || comparison->op == SKUA_LE)
        spread.max = fmax(fmin(spread.max, comparison->op == SKUA_LT ? bound - step : bound), spread.min);
    else
        spread.min = fmin(fmax(spread.min, comparison->op == SKUA_GT ? bound + step : bound), spread.max);
    /* The bounds may come from a sample, so a range outside them is still taken to hold one value. */
    double share = width > 0 ? fmax((spread.max - spread.min + step) / width, 1 / spread.domain) : 1;
    spread.domain *= share;
    narrow(state, operand, spread);
    return share * (1 - spread.null_fraction);
}

bool skua_same_values(const skua_spread *a, const skua_spread *b) {
    if ((a->is_counted && b->is_counted) || !a->has_range || !b->has_range ||
        fmax(a->domain, b->domain) > 16 * fmin(a->domain, b->domain))
        return false;
    return fabs(a->min - b->min) + fabs(a->max - b->max) <= 0.02 * (a->max - a->min);
}

/* A column may refer to only a short stretch of a key, as sales do to a calendar. Users ask for rows that exist, so the
 * keys that filters have left are taken to lie in that stretch, if they nearly fit it. */
static bool seems_filtered_into(const skua_spread *key, const skua_spread *reference) {
    return key->has_range && reference->has_range && 2 * key->domain >= key->source_rows &&
           4 * (reference->max - reference->min) <= key->max - key->min && 4 * reference->domain <= key->domain &&
           key->present <= 2 * reference->domain;
}

double skua_shared_domain(const skua_spread *a, const skua_spread *b) {
    if (seems_filtered_into(a, b))
        return fmax(a->present, b->domain);
    if (seems_filtered_into(b, a))
        return fmax(b->present, a->domain);
    bool takes_smaller = skua_same_values(a, b) || (a->is_blind && b->is_blind);
    return takes_smaller ? fmin(a->domain, b->domain) : fmax(a->domain, b->domain);
}

static double share_of_equality(judge *state, const skua_expr *comparison) {
    if (!comparison->args[1]->uses_columns)
        return share_of_list(state, comparison->args[0], 1);
    skua_spread a = skua_expr_spread(state->estimator, comparison->args[0]);
    skua_spread b = skua_expr_spread(state->estimator, comparison->args[1]);
    return 1 / skua_shared_domain(&a, &b);
}

static double share_of_comparison(judge *state, const skua_expr *comparison) {
    switch (comparison->op) {
    case SKUA_EQ:
    case SKUA_NOT_DISTINCT: return share_of_equality(state, comparison);
    case SKUA_NE:
    case SKUA_DISTINCT: {
        skua_spread spread = skua_expr_spread(state->estimator, comparison->args[0]);
        return 1 - 1 / fmax(domain_for_tests(&spread), 2);
    }
    default: return share_of_range(state, comparison);
    }
}

static double share_of_nulls(judge *state, const skua_expr *operand) {
    return fmax(skua_expr_spread(state->estimator, operand).null_fraction, LEAST_NULLS);
}

static double share_of(judge *state, const skua_expr *condition) {
    double share = 1;
    switch (condition->kind) {
    case SKUA_EXPR_CONSTANT: return skua_expr_is_boolean(condition, true);
    case SKUA_EXPR_COMPARE: return share_of_comparison(state, condition);
    case SKUA_EXPR_IN: return share_of_list(state, condition->args[0], condition->arg_count - 1);
    case SKUA_EXPR_IS_NULL: return share_of_nulls(state, condition->args[0]);
    case SKUA_EXPR_IS_NOT_NULL: return 1 - share_of_nulls(state, condition->args[0]);
    case SKUA_EXPR_NOT: return fmax(1 - tentative_share_of(state, condition->args[0]), BLIND_FUNCTION);
    case SKUA_EXPR_CALL: return BLIND_FUNCTION;
    case SKUA_EXPR_AND:
        for (uint32_t index = 0; index < condition->arg_count; index++)
            share *= share_of(state, condition->args[index]);
        return share;
    case SKUA_EXPR_OR:
        for (uint32_t index = 0; index < condition->arg_count; index++)
            share *= 1 - tentative_share_of(state, condition->args[index]);
        return 1 - share;
    default: return BLIND_BOOLEAN;
    }
}

double skua_selectivity(skua_estimator *estimator, const skua_expr *condition) {
    return fmax(tentative_share_of(&(judge){.estimator = estimator}, condition), LEAST_SHARE);
}

double skua_narrow_spreads(skua_estimator *estimator, skua_exprs conditions) {
    judge state = {.estimator = estimator};
    double share = 1;
    SKUA_EACH(condition, conditions)
        share *= share_of(&state, *condition);
    return fmax(share, LEAST_SHARE);
}

void skua_tally_key(skua_key_tally *tally, const skua_spread *left, const skua_spread *right) {
    const skua_spread *sides[] = {left, right};
    double domain = skua_shared_domain(left, right);
    tally->domain_product = fmin(tally->domain_product * domain, SKUA_MOST_ROWS);
    tally->largest_domain = fmax(tally->largest_domain, domain);
    for (uint32_t side = 0; side < 2; side++) {
        double present = fmin(sides[side]->domain, sides[side]->present);
        tally->source_rows[side] = fmax(tally->source_rows[side], sides[side]->source_rows);
        tally->present[side] = fmin(tally->present[side] * present, SKUA_MOST_ROWS);
    }
}

double skua_tally_domain(const skua_key_tally *tally) {
    double composite = fmin(tally->source_rows[0], tally->source_rows[1]);
    return fmax(fmin(tally->domain_product, composite), tally->largest_domain);
}

static void tally_join_key(skua_estimator *estimator, skua_key_tally *tally, skua_join_key key) {
    skua_spread left = skua_expr_spread(estimator, key.left);
    skua_spread right = skua_expr_spread(estimator, key.right);
    skua_tally_key(tally, &left, &right);
}

skua_match_rates skua_rate_join(skua_rewriter *rw, const skua_plan *join, uint32_t side) {
    skua_estimator *estimator = skua_estimator_of(rw);
    skua_column_set left = skua_output_set(rw->arena, skua_input(join, 0));
    skua_column_set right = skua_output_set(rw->arena, skua_input(join, 1));
    skua_key_tally tally = SKUA_NO_KEYS;
    double residual = 1;
    SKUA_EACH(key, join->join.keys)
        tally_join_key(estimator, &tally, *key);
    SKUA_EACH(condition, join->join.conditions) {
        skua_join_key key;
        if (skua_as_join_key(*condition, left, right, &key))
            tally_join_key(estimator, &tally, key);
        else
            residual *= skua_selectivity(estimator, *condition);
    }
    double domain = skua_tally_domain(&tally);
    double other_rows = skua_input(join, 1 - side)->estimated_rows;
    double other_keys = fmin(tally.present[1 - side], other_rows);
    double passes_residual = fmin(residual * other_rows / other_keys, 1);
    return (skua_match_rates){.matches = fmax(other_rows * residual / domain, LEAST_SHARE),
                              .matched = fmax(fmin(other_keys / domain, 1) * passes_residual, LEAST_SHARE)};
}
