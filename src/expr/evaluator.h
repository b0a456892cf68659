/* expr/evaluator.h: runs expressions on batches. An evaluator belongs to one thread.
 * Equal subexpressions are computed once a batch. One that uses a single dictionary column is computed once for each
 * entry, and raises an error only if a row uses an entry that fails. */
#pragma once

#include "expr/expr.h"
#include "vector/vector.h"

typedef struct skua_evaluator skua_evaluator;

/* `layout` names the columns of the batches, in order; only those that `exprs` use need to be filled in.
 * The expressions hold no parameters: see `skua_expr_specialize`. */
SKUA_MUST skua_status skua_evaluator_new(skua_ctx *cx, skua_arena *arena, skua_column_ids layout, skua_exprs exprs,
                                         skua_evaluator **out);

/* Gives one vector of `batch->count` rows for each expression, in any form. */
SKUA_MUST skua_status skua_evaluate(skua_ctx *cx, skua_arena *scratch, skua_evaluator *evaluator,
                                    const skua_batch *batch, skua_vector *out);

/* The expressions are conditions: gives the rows, ascending, for which all are true. Each sees only the rows that
 * passed those before it, as far as errors go. `out->rows` is NULL if every row passed. */
SKUA_MUST skua_status skua_evaluate_filter(skua_ctx *cx, skua_arena *scratch, skua_evaluator *evaluator,
                                           const skua_batch *batch, skua_selection *out);
