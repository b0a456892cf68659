/* paimon/questions.h: a test of a column, in the keys that an index has for the type that a file was written with. */
#pragma once

#include "expr/range_test.h"
#include "index/paimon/keys.h"

/* For a column that is `written`, or a widening of that. `*is_exact` is false if other rows may pass the question too.
 */
skua_paimon_question skua_paimon_question_of(skua_arena *arena, const skua_range_test *leaf, skua_paimon_type written,
                                             bool *is_exact);
