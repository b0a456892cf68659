/* expr/aggregate.h: aggregate functions over fixed-size states that can be merged and exported.
 * A state is 8-byte aligned, and all zeros is the state of no rows. Every aggregate ignores rows whose argument is
 * NULL. States are addressed as `rows[i] + offset`, so that several lie in one row of a group table. */
#pragma once

#include "expr/function.h"

typedef struct skua_aggregate skua_aggregate;

/* What one aggregate's operations work with. */
typedef struct skua_aggregate_run {
    const skua_aggregate *aggregate;
    size_t offset;
    skua_arena *scratch; /* for the batch */
    skua_arena *heap;    /* outlives the states, for what they point at */
} skua_aggregate_run;

/* `args` are in any form, narrow decimals too. `count` is at least 1 and at most SKUA_BATCH_ROWS. */
typedef struct skua_aggregate_ops {
    size_t state_size; /* a multiple of 8 */
    /* Adds row i to the state in `rows[i]`; rows may repeat. */
    SKUA_MUST skua_status (*update)(skua_ctx *cx, const skua_aggregate_run *run, const skua_vector *args,
                                    uint8_t *const *rows, uint32_t count);
    /* Adds the selected rows to the one state in `row`, summing in registers. */
    SKUA_MUST skua_status (*update_one)(skua_ctx *cx, const skua_aggregate_run *run, const skua_vector *args,
                                        skua_selection selection, uint8_t *row);
    /* Adds the state in `sources[i]` to the one in `rows[i]`. It keeps no pointer into a source's memory. */
    SKUA_MUST skua_status (*merge)(skua_ctx *cx, const skua_aggregate_run *run, uint8_t *const *sources,
                                   uint8_t *const *rows, uint32_t count);
    /* A flat vector in `scratch`, which may point into `heap`. */
    SKUA_MUST skua_status (*finish)(skua_ctx *cx, const skua_aggregate_run *run, uint8_t *const *rows, uint32_t count,
                                    skua_vector *out);
    /* The state starts with a skua_string, whose bytes an exported state must carry along. */
    bool holds_string;
} skua_aggregate_ops;

typedef struct skua_aggregate_function {
    const char *name;
    const char *usage;
    const char *summary;
    bool ignores_duplicates; /* DISTINCT changes nothing */
    bool empty_is_zero;      /* of no rows it gives 0, not NULL */
    /* NULL if the function takes no such arguments. Given the types that it asked for, it gives the same answer. */
    const skua_aggregate_ops *(*resolve)(skua_signature *signature);
} skua_aggregate_function;

/* A function, typed. count(*) is "count" with no argument. */
struct skua_aggregate {
    const skua_aggregate_function *function;
    const skua_aggregate_ops *ops;
    const skua_type *arg_types;
    uint32_t arg_count;
    skua_type result;
};

const skua_aggregate_function *skua_aggregate_find(const char *name);
const skua_aggregate_function *skua_aggregate_at(size_t index);

/* Types the call, and converts `args` in place to what the function wants. */
SKUA_MUST skua_status skua_aggregate_bind(skua_ctx *cx, skua_arena *arena, const skua_aggregate_function *function,
                                          skua_exprs args, const skua_aggregate **out);

/* Whether some rows could make its result overflow. */
bool skua_aggregate_can_fail(const skua_aggregate *aggregate);

/* The partial form: states as a flat BINARY vector that points at nothing outside itself. */
SKUA_MUST skua_status skua_aggregate_export(skua_ctx *cx, const skua_aggregate_run *run, uint8_t *const *rows,
                                            uint32_t count, skua_vector *out);
/* The final form: merges exported state i, unless it is NULL, into `rows[i]`. */
SKUA_MUST skua_status skua_aggregate_import(skua_ctx *cx, const skua_aggregate_run *run, const skua_vector *states,
                                            uint8_t *const *rows, uint32_t count);
