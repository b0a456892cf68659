/* expr/nested_types.h: which arrays, structs and maps convert to which, and converting them.
 * The fields of two structs pair up by name if both have the same names, and otherwise by position. */
#pragma once

#include "expr/cast.h"
#include "expr/function.h"

/* Both are nested. False if there is no type that both convert to implicitly. */
bool skua_common_nested_type(skua_arena *arena, skua_type a, skua_type b, skua_type *out);
skua_cast_kind skua_nested_cast_kind(skua_type from, skua_type to);
/* The name of a field, at any depth, that a cast which exists would leave out; NULL if there is none. */
const char *skua_field_lost_in_cast(skua_type from, skua_type to);
SKUA_MUST skua_status skua_nested_cast_run(skua_ctx *cx, const skua_call *call, skua_vector *out);

/* What ROW(...) calls its fields: f1, f2... */
const char *skua_unnamed_field(skua_arena *arena, uint32_t position);

/* The type of a nested constant once its text has taken the types that `other` has in those places, as in
 * days = ['2024-01-31']. Text stays text beside a number, whose type might round it. */
skua_type skua_literal_type_beside(skua_arena *arena, skua_type literal, skua_type other);
