/* optimizer/algebra.h: puts expressions in their simplest form, which is the one that other passes look for.
 * Constants are folded and stand on the right, NOT stands on leaves, equalities in an OR make an IN, and what all
 * terms of an OR require stands before it. Three-valued results stay the same, and nothing loses its guard. */
#pragma once

#include "optimizer/pass.h"

SKUA_MUST skua_status skua_simplify_expr(skua_rewriter *rw, const skua_expr **expr);
/* For conditions that must all be true: splits ANDs, and drops repeats and TRUE. If one is never true, only FALSE is
 * left. */
SKUA_MUST skua_status skua_simplify_conditions(skua_rewriter *rw, skua_exprs *conditions);
bool skua_conditions_are_false(skua_exprs conditions);
