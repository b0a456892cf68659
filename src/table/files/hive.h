/* files/hive.h: the columns that `key=value` folders stand for. */
#pragma once

#include "table/files/file_set.h"

/* The keys that every file's path has, as columns of the narrowest type that keeps each value's text. With
 * `is_demanded`, it is an error if there are none, or a file has others. */
SKUA_MUST skua_status skua_hive_columns(skua_ctx *cx, skua_arena *arena, const skua_file_set *set, bool is_demanded,
                                        skua_fields *out);
/* False if writers disagree on what some folder of this key means: Iceberg's write a space as + and NULL as null. */
bool skua_hive_is_plain(skua_ctx *cx, const skua_file_set *set, const char *key);
SKUA_MUST skua_status skua_hive_value(skua_ctx *cx, skua_arena *arena, const char *path, const skua_field *column,
                                      skua_value *out);
