/* expr/function.h: scalar functions and operators, and casts. expr/registry.h names them. */
#pragma once

#include "expr/expr.h"
#include "vector/vector.h"

/* One call being typed. `arg_types` comes in as given, SKUA_UNKNOWN too, and goes out as wanted. */
typedef struct skua_signature {
    skua_arena *arena; /* for the types that it makes */
    const skua_expr *const *args;
    skua_type *arg_types;
    uint32_t arg_count;
    skua_type result;
    bool can_fail;
    const char *unsupported; /* optional, on refusal: what is not supported, for a call that SQL does allow */
    const char *hint;        /* optional, with `unsupported` */
    const skua_expr *body;   /* of a lambda; only the first argument is then given */
} skua_signature;

/* One call on one batch. Arguments are flat or constant, and `count` is at least 1. */
typedef struct skua_call {
    const skua_expr *expr;
    const skua_vector *args;
    uint32_t count;
    /* Rows where no argument is NULL, or NULL for all. Other rows hold arbitrary values and must raise no error. */
    const uint64_t *validity;
    skua_arena *scratch;
    void *state;    /* from `prepare`; one for each thread */
    bool is_in_utc; /* for a cast of what a file holds, which no setting may change */
} skua_call;

/* Gives a flat vector of `count` rows, which may point into the arguments. Unless the function sees NULLs, the
 * evaluator then makes NULL each row where an argument is. */
typedef skua_status skua_call_fn(skua_ctx *cx, const skua_call *call, skua_vector *out);

/* What the body of a function's lambda gives. */
typedef enum __attribute__((packed)) {
    SKUA_NO_LAMBDA,
    SKUA_LAMBDA_VALUE,
    SKUA_LAMBDA_TEST,
    SKUA_LAMBDA_OF_ROW /* a value; the body is written as the only argument, and has no parameters */
} skua_lambda_kind;

/* Which of the texts that start with its required prefix a call is true of. */
typedef enum { SKUA_PREFIX_SOME, SKUA_PREFIX_ALL, SKUA_PREFIX_ITSELF } skua_prefix_fit;

struct skua_trend;

typedef struct skua_function {
    const char *name; /* unique; an operator's is its symbol */
    const char *usage;
    const char *summary;
    const char *aliases; /* separated by spaces. One may be the name of a function for other types */
    skua_volatility volatility;
    bool has_effects;  /* it is volatile, and is called for what it does: also if unused, and only for rows that are
                          returned */
    bool sees_nulls;   /* otherwise a NULL argument gives NULL */
    bool takes_narrow; /* accepts narrow decimals; otherwise the evaluator widens them */
    skua_lambda_kind lambda;
    /* False if the function takes no such arguments. NULL for one that the binder expands, such as coalesce. */
    bool (*resolve)(skua_ctx *cx, skua_signature *signature);
    /* Optional, after `resolve`: rejects a constant that works like a keyword, while its place is still known. */
    SKUA_MUST skua_status (*check)(skua_ctx *cx, const skua_signature *signature);
    /* Optional: work that depends only on constant arguments. A bad constant is reported by `run`, not here. */
    void *(*prepare)(skua_arena *arena, const skua_expr *expr);
    skua_call_fn *run;
    /* Optional, for statistics: the call is true only if its first argument starts with these bytes, and NULL only if
     * that argument is. Empty if nothing is known. */
    skua_bytes (*required_prefix)(skua_arena *arena, const skua_expr *expr);
    skua_prefix_fit (*prefix_fit)(skua_arena *arena, const skua_expr *expr); /* optional, with `required_prefix` */
    /* Optional, for statistics: how the result follows the arguments; see expr/trend.h. `*out` starts zeroed. */
    void (*trend)(skua_ctx *cx, skua_arena *arena, const skua_expr *expr, struct skua_trend *out);

    /* In the place of `resolve` and `run`, for the binder to expand. Such a function shares no name with another. */
    const char *definition; /* "(a, b) AS a + b", as CREATE FUNCTION takes it */
    const char *rows_of;    /* it gives a row for each item of the array that this function gives */
    const char *item_name;  /* optional, with `rows_of`: its column in FROM */
} skua_function;

/* By name or alias, in any case; NULL if there is none. */
const skua_function *skua_function_find(const char *name);

/* Widens one side of a comparison, and cannot fail. A decimal that would need over 38 digits at a higher scale becomes
 * +-10^38, and a local time that no timestamp or instant can hold becomes the first or the last one. */
extern const skua_function skua_saturating_cast_function;

/* A cast to the type of its call that gives NULL where that would fail. */
extern const skua_function skua_try_cast_function;

/* Runs a SKUA_EXPR_CAST node like a function that takes narrow decimals. */
SKUA_MUST skua_status skua_cast_run(skua_ctx *cx, const skua_call *call, skua_vector *out);
