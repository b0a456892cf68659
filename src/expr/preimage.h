/* expr/preimage.h: the values of a column for which a condition on functions of it is true.
 * The column's type is cut into ever smaller pieces, and each is judged as if it were a file with those bounds. So
 * whatever statistics can follow forwards is followed backwards, with no inverse written for any function. */
#pragma once

#include "expr/range_test.h"
#include "vector/vector.h"

/* The one column of a condition that computes with it, and only in ways that keep ranges together; otherwise NULL. */
const skua_expr *skua_preimage_column(skua_ctx *cx, skua_arena *arena, const skua_expr *condition);

/* The filters on a column that say more of it together than alone, as those on its year and its month; maybe none. */
skua_positions skua_preimage_joint_filters(skua_ctx *cx, skua_arena *arena, skua_exprs filters, skua_column_id column);

/* Completes a test of that column. Values for which the condition fails may be left out. False if it rules out none. */
bool skua_find_preimage(skua_ctx *cx, skua_arena *arena, const skua_expr *condition, skua_range_test *test);
