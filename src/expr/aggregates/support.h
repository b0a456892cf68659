/* expr/aggregates/support.h: what the aggregates of this folder are written with.
 * Every form of vector is reduced to values and a list of places in them, without the NULLs, so that an aggregate
 * has two loops: one straight, and one through that list. */
#pragma once

#include "expr/aggregate.h"

/* Each table ends with an entry that has no name. */
extern const skua_aggregate_function skua_count_aggregates[], skua_sum_aggregates[], skua_extreme_aggregates[],
    skua_variance_aggregates[];

/* Where in `vector->values` the selected rows that are not NULL lie. */
skua_selection skua_value_places(skua_arena *scratch, const skua_vector *vector, skua_selection selection);

/* Value `places.rows[i]`, or value i, goes to the state in `rows[i]`. */
typedef struct skua_grouped_input {
    skua_selection places;
    uint8_t *const *rows;
} skua_grouped_input;

skua_grouped_input skua_grouped_input_of(skua_arena *scratch, const skua_vector *vector, uint8_t *const *rows,
                                         uint32_t count);

/* Makes `*out` a flat vector with no NULLs, and gives its zeroed values to fill in. */
void *skua_finish_start(const skua_aggregate_run *run, skua_physical physical, uint32_t count, skua_vector *out);
void skua_finish_null(const skua_aggregate_run *run, uint32_t count, uint32_t row, skua_vector *out);

/* The state of every aggregate that `holds_string`. The buffer is reused for each new value that fits it. */
typedef struct skua_string_state {
    skua_string value;
    char *buffer;
    uint32_t capacity;
    bool seen;
} skua_string_state;

#define SKUA_STATE(type, run, row) ((type *)(void *)((row) + (run)->offset))
