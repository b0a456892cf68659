/* expr/aggregate.h: aggregate functions over fixed-size states that can be merged, moved and exported.
 *
 * States. A state is 8-byte aligned, and all zeros is the state of no rows. States are addressed as `rows[i] + offset`,
 * so that several lie in one row of a group table. One that needs more room sets `holds_string` and starts with a
 * skua_string_state. All its further data is the bytes of that one string, which hold no pointers and grow by doubling
 * in `heap`. To move a state, copy its fixed part and the string's bytes, and zero `buffer` and `capacity`. The bytes
 * may then be unaligned but must be writable, and every operation works on such a state.
 *
 * Rows. Every aggregate ignores a row whose first argument is NULL, and that is how FILTER and the optimizer withhold
 * rows. One that sees NULL values, such as array_agg, is given a leading BOOLEAN for the purpose: its *gate*.
 * A separator or a fraction is an argument like any other, and so is each key of an ORDER BY inside the call. */
#pragma once

#include "expr/function.h"

typedef struct skua_aggregate skua_aggregate;

typedef struct skua_string_state {
    skua_string value; /* only its length and its bytes count: the prefix of a long one may be stale */
    char *buffer;      /* room in `heap`, reused while the bytes fit it */
    uint32_t capacity;
    bool seen;
} skua_string_state;

/* Values that someone else keeps in rising order. */
typedef struct skua_ranked_values {
    size_t count;
    const void *(*at)(const struct skua_ranked_values *values, size_t rank);
} skua_ranked_values;

/* What one aggregate's operations work with. */
typedef struct skua_aggregate_run {
    const skua_aggregate *aggregate;
    size_t offset;
    skua_arena *scratch; /* for the batch */
    skua_arena *heap;    /* outlives the states, for what they point at */
    /* If the ops take them, `finish` reads these in place of the values of a state that has some. */
    const skua_ranked_values *ranked;
} skua_aggregate_run;

/* `args` are in any form, narrow decimals too. `count` is at least 1 and at most SKUA_BATCH_ROWS. */
typedef struct skua_aggregate_ops {
    size_t state_size; /* a multiple of 8 */
    /* Adds row i to the state in `rows[i]`, in the order of i; rows may repeat. */
    SKUA_MUST skua_status (*update)(skua_ctx *cx, const skua_aggregate_run *run, const skua_vector *args,
                                    uint8_t *const *rows, uint32_t count);
    /* Adds the selected rows, in that order, to the one state in `row`. */
    SKUA_MUST skua_status (*update_one)(skua_ctx *cx, const skua_aggregate_run *run, const skua_vector *args,
                                        skua_selection selection, uint8_t *row);
    /* Appends the rows of the state in `sources[i]` to those of the one in `rows[i]`, in the order of i. It does not
     * change a source, and keeps no pointer into one. */
    SKUA_MUST skua_status (*merge)(skua_ctx *cx, const skua_aggregate_run *run, uint8_t *const *sources,
                                   uint8_t *const *rows, uint32_t count);
    /* A flat vector in `scratch`, which may point into the states' bytes until they next change. It may be called many
     * times on a state that goes on being updated. It never changes what a state means, but may rearrange its bytes,
     * so two threads must not finish one state at once. */
    SKUA_MUST skua_status (*finish)(skua_ctx *cx, const skua_aggregate_run *run, uint8_t *const *rows, uint32_t count,
                                    skua_vector *out);
    bool holds_string;
    /* Optional: whether an imported state's bytes are laid out as its fixed part says. */
    bool (*is_sound)(const skua_aggregate *aggregate, const void *state);
    bool takes_ranked_values;
} skua_aggregate_ops;

/* What an ORDER BY in a call means to the function. */
typedef enum {
    SKUA_ORDER_IGNORED,
    SKUA_ORDER_OF_ROWS,      /* the result depends on the order in which rows come */
    SKUA_ORDER_OF_VALUES,    /* it sorts its first argument itself, which WITHIN GROUP may give */
    SKUA_ORDER_WITHIN_GROUP, /* the same, and only WITHIN GROUP can give it */
} skua_order_use;

typedef struct skua_aggregate_function {
    const char *name;
    const char *usage;
    const char *summary;
    const char *aliases;     /* separated by spaces */
    bool ignores_duplicates; /* DISTINCT changes nothing */
    bool empty_is_zero;      /* of no rows it gives 0, not NULL */
    bool has_gate;           /* it sees NULLs; `resolve` and `check` do not see the gate */
    bool checks_arguments;   /* a value of any type may be refused */
    skua_order_use order_use;
    /* NULL if the function takes no such arguments. Given the types that it asked for, it gives the same answer. */
    const skua_aggregate_ops *(*resolve)(skua_signature *signature);
    /* Optional: rejects a bad constant among the converted arguments, even if no row comes. */
    SKUA_MUST skua_status (*check)(skua_ctx *cx, const skua_signature *signature);
} skua_aggregate_function;

typedef struct skua_aggregate_key {
    uint32_t arg;
    bool descending;
    bool nulls_first;
} skua_aggregate_key;
typedef SKUA_LIST(skua_aggregate_key) skua_aggregate_order;

/* A function, typed. count(*) is "count" with no argument. It never changes once built. */
struct skua_aggregate {
    const skua_aggregate_function *function;
    const skua_aggregate_ops *ops;
    const skua_type *arg_types; /* the gate, the function's own, then sort keys that are none of those */
    uint32_t arg_count;
    skua_type result;
    skua_aggregate_order order;
    const skua_aggregate *unordered; /* with an order: the same call without it */
};

const skua_aggregate_function *skua_aggregate_find(const char *name);

/* `count` of rows that each stand for as many as a further, last argument says. Only plans can name it. */
extern const skua_aggregate_function skua_weighted_count_aggregate;

/* Types the call, converts `*args` to what the function wants, and puts the gate before them if it has one. */
SKUA_MUST skua_status skua_aggregate_bind(skua_ctx *cx, skua_arena *arena, const skua_aggregate_function *function,
                                          skua_exprs *args, const skua_aggregate **out);
/* The aggregate whose arguments have just these types, with the gate; NULL if there is none. */
const skua_aggregate *skua_aggregate_of_types(skua_arena *arena, const skua_aggregate_function *function,
                                              const skua_type *arg_types, uint32_t arg_count);

bool skua_aggregate_heeds_order(const skua_aggregate *aggregate);
/* The same call with an ORDER BY. `arg_types` starts with those that it has. Unless the function sorts its values
 * itself, the state gathers the rows, and `finish` sorts them and feeds them to `unordered`. */
const skua_aggregate *skua_aggregate_ordered(skua_arena *arena, const skua_aggregate *unordered,
                                             const skua_type *arg_types, uint32_t arg_count,
                                             skua_aggregate_order order);

/* Whether equal arguments give equal results. */
bool skua_aggregate_equal(const skua_aggregate *a, const skua_aggregate *b);
/* Whether some rows could make it overflow, or refuse them. */
bool skua_aggregate_can_fail(const skua_aggregate *aggregate);

/* The partial form: states as a flat BINARY vector that points at nothing outside itself. */
SKUA_MUST skua_status skua_aggregate_export(skua_ctx *cx, const skua_aggregate_run *run, uint8_t *const *rows,
                                            uint32_t count, skua_vector *out);
/* The final form: checks exported state i and, unless it is NULL, merges it into `rows[i]`. */
SKUA_MUST skua_status skua_aggregate_import(skua_ctx *cx, const skua_aggregate_run *run, const skua_vector *states,
                                            uint8_t *const *rows, uint32_t count);
