/* clustering/overlap.h: in how many files' bounds one value of a column lies. */
#pragma once

#include "expr/statistics.h"

typedef struct skua_file_bounds {
    skua_value min;
    skua_value max;
    double row_count; /* that lie within them */
} skua_file_bounds;

/* Start with the type alone. */
typedef struct skua_column_bounds {
    skua_type type;
    SKUA_LIST(skua_file_bounds) files;
    int64_t unbounded_count; /* every lookup opens these */
} skua_column_bounds;

/* `column` may be NULL, where nothing is known. A file without a value to look up is left out. */
void skua_column_bounds_add(skua_arena *arena, skua_column_bounds *bounds, const skua_column_stats *column,
                            uint32_t file, int64_t row_count);

typedef struct skua_overlap_depth {
    double average; /* for the value of a random row, if each file's rows are spread evenly between its bounds */
    int64_t worst;
} skua_overlap_depth;

SKUA_MUST skua_status skua_measure_overlap(skua_ctx *cx, const skua_column_bounds *bounds, skua_overlap_depth *out);
