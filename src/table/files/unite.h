/* files/unite.h: one schema for files whose columns differ. Fields unite by name at every depth. */
#pragma once

#include "base/query.h"
#include "vector/type.h"

/* Adds the fields that `united` lacks, as copies in `arena`, and widens the others: to their common type, and scalars
 * that have none to text. `united` must have been made by this function alone. */
SKUA_MUST skua_status skua_unite_fields(skua_ctx *cx, skua_arena *arena, skua_fields *united, const skua_fields *more);
