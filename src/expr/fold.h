/* expr/fold.h: evaluates what does not depend on a row. */
#pragma once

#include "expr/expr.h"

/* The value of an expression that uses no column and no parameter. */
SKUA_MUST skua_status skua_expr_value(skua_ctx *cx, skua_arena *arena, const skua_expr *expr, skua_value *out);

/* Replaces immutable subexpressions that use no column by their values. One that fails stays as it is, and raises its
 * error only if a row reaches it; so this fails only when the query is stopping. */
SKUA_MUST skua_status skua_expr_fold(skua_ctx *cx, skua_arena *arena, const skua_expr *expr, const skua_expr **out);

/* For one run: puts in the parameters' values, and folds stable subexpressions too. */
SKUA_MUST skua_status skua_expr_specialize(skua_ctx *cx, skua_arena *arena, const skua_expr *expr,
                                           skua_values parameters, const skua_expr **out);
