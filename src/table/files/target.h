/* files/target.h: the columns that COPY FROM fills. It names them to a reader by two arguments of its call, and the
 * reader then guesses no type and passes over no value. */
#pragma once

#include "table/table.h"

#define SKUA_TARGET_COLUMNS "$into"      /* a NULL whose type is a STRUCT of them */
#define SKUA_TARGET_REQUIRED "$not_null" /* text with a 1 or a 0 for each, which a type's name would not keep */

/* None if the call has no target. */
skua_fields skua_call_target(skua_arena *arena, const skua_table_name *call);
/* For a NULL in a required column, whose place the caller adds. */
void skua_target_set_null_error(skua_ctx *cx);
/* The notice that a file has no values for a column. */
const char *skua_target_lack_notice(skua_arena *arena, const char *column);
