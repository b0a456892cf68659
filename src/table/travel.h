/* table/travel.h: the arguments by which a statement chooses a snapshot, as all table formats take them. */
#pragma once

#include "table/table.h"

typedef enum { SKUA_BY_VERSION, SKUA_BY_TIME, SKUA_BY_ID, SKUA_BY_BRANCH, SKUA_BY_TAG, SKUA_NO_TRAVEL } skua_travel;

skua_travel skua_travel_of(const char *argument_name);
/* For such an argument. After it, any value but a time is text or an integer that fits the kind. */
SKUA_MUST skua_status skua_travel_check(skua_ctx *cx, skua_arena *scratch, const skua_table_argument *point,
                                        skua_travel *out);
SKUA_MUST skua_status skua_travel_text(skua_ctx *cx, skua_arena *arena, const skua_value *given, const char **out);
/* Gives a TIMESTAMPTZ. */
SKUA_MUST skua_status skua_travel_time(skua_ctx *cx, skua_arena *scratch, const skua_value *given, skua_value *out);
SKUA_MUST skua_status skua_fail_before_history(skua_ctx *cx, const skua_value *time, const char *metadata_table);
