/* format/field_names.h: the names that columns get in a file. */
#pragma once

#include "vector/type.h"

/* The same columns, but a repeated name gets a number, since readers keep one column for a name: a, a_2, a_3. */
skua_fields skua_fields_named_apart(skua_arena *arena, skua_fields fields);
