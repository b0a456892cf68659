/* scan/fills.h: what a field holds where one data file, of whatever format, does not say. */
#pragma once

#include "table/file_scan.h"

/* NULL if the split has none for the field. */
const skua_fill *skua_split_fill(const skua_split *split, const skua_field *field);
/* The value of `field` in a file that lacks `lacking`, which is that field, or a struct that holds it down `path`. */
const skua_value *skua_missing_value(skua_arena *arena, const skua_split *split, const skua_field *field,
                                     const skua_field *lacking, skua_positions path);
