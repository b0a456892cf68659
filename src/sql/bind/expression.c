/* Scalar expressions. Typing is left to expr/typing.h; this file adds the places of its errors. */
#include "base/text.h"
#include "sql/bind/bind.h"
#include "vector/value_text.h"

skua_status skua_bind_exprs(skua_binder *b, skua_scope *scope, skua_ast_exprs asts, skua_exprs *out) {
    *out = (skua_exprs){SKUA_TAKE_ARRAY(b->arena, const skua_expr *, asts.count), asts.count, asts.count};
    for (uint32_t index = 0; index < asts.count; index++)
        SKUA_TRY(skua_bind_expr(b, scope, asts.items[index], &out->items[index]));
    return SKUA_OK;
}

skua_status skua_bind_test(skua_binder *b, skua_scope *scope, const skua_ast_expr *ast, const char *construct,
                           const skua_expr **out) {
    /* PostgreSQL's regexp_matches gives rows, and cannot be a condition. DuckDB's is one. */
    if (ast->kind == SKUA_AST_CALL && strcmp(ast->call.name, "regexp_matches") == 0) {
        skua_ast_expr *test = skua_arena_copy(b->arena, ast, sizeof *ast);
        test->call.name = "regexp_contains";
        ast = test;
    }
    SKUA_TRY(skua_bind_expr(b, scope, ast, out));
    skua_type type = (*out)->type;
    if (type.id != SKUA_BOOLEAN && type.id != SKUA_UNKNOWN)
        return skua_fail_at(b->cx, SKUA_TYPE_MISMATCH, ast->span, "argument of %s must be type boolean, not type %s",
                            construct, skua_type_message_name(type.id));
    SKUA_TRY_AT(b, ast->span, skua_typed_cast(b->cx, b->arena, *out, skua_type_of(SKUA_BOOLEAN), out));
    return SKUA_OK;
}

skua_status skua_settle_type(skua_binder *b, const skua_expr **value) {
    if ((*value)->type.id != SKUA_UNKNOWN)
        return SKUA_OK;
    return skua_typed_cast(b->cx, b->arena, *value, skua_type_of(SKUA_VARCHAR), value);
}

static const skua_expr *choose(skua_binder *b, const skua_expr *test, const skua_expr *then,
                               const skua_expr *otherwise) {
    const skua_expr *args[] = {test, then, otherwise};
    return skua_expr_nary(b->arena, SKUA_EXPR_CASE, (skua_exprs){args, SKUA_COUNT_OF(args)});
}

const skua_expr *skua_only_if(skua_binder *b, const skua_expr *test, const skua_expr *value) {
    return choose(b, test, value, skua_expr_null(b->arena, value->type));
}

static skua_status bind_parameter(skua_binder *b, skua_scope *scope, const skua_ast_expr *ast, const skua_expr **out) {
    SKUA_TRY(skua_bind_numbered_argument(b, scope, ast, out));
    if (*out)
        return SKUA_OK;
    if (ast->parameter >= b->parameters.count)
        return skua_fail(b->cx, SKUA_UNDEFINED_PARAMETER, "there is no value for parameter $%u", ast->parameter + 1);
    *out = skua_expr_parameter(b->arena, ast->parameter, b->parameters.items[ast->parameter].type);
    return SKUA_OK;
}

static skua_type exact_type(skua_type type, skua_type otherwise) {
    switch (type.id) {
    case SKUA_SMALLINT: return skua_decimal_type(5, 0);
    case SKUA_INT: return skua_decimal_type(10, 0);
    case SKUA_BIGINT: return skua_decimal_type(19, 0);
    case SKUA_DECIMAL: return type;
    default: return otherwise;
    }
}

static const skua_expr *integer(skua_binder *b, uint32_t number) {
    return skua_expr_constant(b->arena, skua_value_integer(skua_type_of(SKUA_INT), number));
}

static skua_status bind_cast(skua_binder *b, skua_scope *scope, const skua_ast_expr *ast, const skua_expr **out) {
    SKUA_TRY(skua_bind_expr(b, scope, ast->args.items[0], out));
    skua_type type = ast->cast.bare_numeric ? exact_type((*out)->type, ast->cast.type) : ast->cast.type;
    /* A bad literal fails at once, before try() could catch it. As text, it fails when it is run. */
    const skua_expr *converted;
    if (b->open_tries > 0 && skua_typed_cast(b->cx, b->arena, *out, type, &converted) != SKUA_OK)
        SKUA_TRY(skua_settle_type(b, out));
    SKUA_TRY((ast->cast.is_try ? skua_typed_try_cast : skua_typed_cast)(b->cx, b->arena, *out, type, out));
    if (ast->cast.dropped_digits > 0) {
        const skua_expr *args[] = {*out, integer(b, 6U - ast->cast.dropped_digits)};
        return skua_typed_call(b->cx, b->arena, "round_time", (skua_exprs){args, SKUA_COUNT_OF(args)}, out);
    }
    if (ast->cast.max_length == 0)
        return SKUA_OK;
    const skua_expr *args[] = {*out, integer(b, 1), integer(b, ast->cast.max_length)};
    return skua_typed_call(b->cx, b->arena, "substring", (skua_exprs){args, SKUA_COUNT_OF(args)}, out);
}

static skua_status bind_junction(skua_binder *b, skua_scope *scope, const skua_ast_expr *ast, const skua_expr **out) {
    bool is_and = ast->kind == SKUA_AST_AND;
    skua_clause *clause = scope->clause;
    uint32_t outer_guards = clause->guards.count;
    skua_exprs terms = {SKUA_TAKE_ARRAY(b->arena, const skua_expr *, ast->args.count), ast->args.count};
    for (uint32_t index = 0; index < terms.count; index++) {
        SKUA_TRY(skua_bind_test(b, scope, ast->args.items[index], is_and ? "AND" : "OR", &terms.items[index]));
        SKUA_PUSH(b->arena, &clause->guards,
                  {&terms.items[index], is_and ? SKUA_UNLESS_FALSE : SKUA_UNLESS_TRUE, .in_junction = true});
    }
    clause->guards.count = outer_guards;
    *out = skua_expr_junction(b->arena, is_and ? SKUA_EXPR_AND : SKUA_EXPR_OR, terms);
    return SKUA_OK;
}

static skua_status bind_truth(skua_binder *b, skua_scope *scope, const skua_ast_expr *ast, const skua_expr **out) {
    const skua_value *truth = ast->args.items[1]->literal;
    const char *construct = truth->is_null ? "IS UNKNOWN" : truth->as.boolean ? "IS TRUE" : "IS FALSE";
    SKUA_TRY(skua_bind_test(b, scope, ast->args.items[0], construct, out));
    *out = truth->is_null ? skua_expr_test(b->arena, SKUA_EXPR_IS_NULL, *out)
                          : skua_expr_compare(b->arena, SKUA_NOT_DISTINCT, *out, skua_expr_constant(b->arena, *truth));
    return SKUA_OK;
}

/* Conditionals */

static skua_status bind_when(skua_binder *b, skua_scope *scope, const skua_expr *operand, const skua_ast_expr *ast,
                             const skua_expr **out) {
    if (!operand)
        return skua_bind_test(b, scope, ast, "CASE/WHEN", out);
    SKUA_TRY(skua_bind_expr(b, scope, ast, out));
    SKUA_TRY_AT(b, ast->span, skua_typed_compare(b->cx, b->arena, SKUA_EQ, operand, *out, out));
    return SKUA_OK;
}

/* `arms` is condition, result, ..., else. With an operand, each condition is a value to compare it with. */
static skua_status bind_arms(skua_binder *b, skua_scope *scope, const skua_expr *operand, skua_ast_exprs arms,
                             const skua_expr **out) {
    skua_clause *clause = scope->clause;
    uint32_t outer_guards = clause->guards.count;
    uint32_t when_count = arms.count / 2;
    const skua_expr **args = SKUA_TAKE_ARRAY(b->arena, const skua_expr *, arms.count);
    const skua_expr **results = SKUA_TAKE_ARRAY(b->arena, const skua_expr *, when_count + 1);
    for (size_t when = 0; when < when_count; when++) {
        SKUA_TRY(bind_when(b, scope, operand, arms.items[2 * when], &args[2 * when]));
        SKUA_PUSH(b->arena, &clause->guards, {&args[2 * when], SKUA_IF_TRUE});
        SKUA_TRY(skua_bind_expr(b, scope, arms.items[2 * when + 1], &results[when]));
        clause->guards.items[clause->guards.count - 1].kind = SKUA_UNLESS_TRUE;
    }
    SKUA_TRY(skua_bind_expr(b, scope, arms.items[arms.count - 1], &results[when_count]));
    clause->guards.count = outer_guards;

    SKUA_TRY(skua_typed_unify(b->cx, b->arena, "CASE", (skua_exprs){results, when_count + 1}));
    for (size_t when = 0; when < when_count; when++)
        args[2 * when + 1] = results[when];
    args[arms.count - 1] = results[when_count];
    *out = skua_expr_nary(b->arena, SKUA_EXPR_CASE, (skua_exprs){args, arms.count});
    return SKUA_OK;
}

static skua_status bind_simple_case(skua_binder *b, skua_scope *scope, const skua_ast_expr *ast,
                                    const skua_expr **out) {
    SKUA_TRY(skua_bind_expr(b, scope, ast->args.items[0], out));
    skua_ast_exprs arms = {ast->args.items + 1, ast->args.count - 1};
    return bind_arms(b, scope, skua_compute_once(b, scope, *out), arms, out);
}

static skua_status bind_if(skua_binder *b, skua_scope *scope, const skua_ast_expr *ast, const skua_expr **out) {
    if (ast->args.count > 2)
        return bind_arms(b, scope, NULL, ast->args, out);
    skua_value null = skua_value_null(skua_type_of(SKUA_UNKNOWN));
    const skua_ast_expr otherwise = {.kind = SKUA_AST_LITERAL, .span = ast->span, .literal = &null};
    const skua_ast_expr *arms[] = {ast->args.items[0], ast->args.items[1], &otherwise};
    return bind_arms(b, scope, NULL, (skua_ast_exprs){arms, SKUA_COUNT_OF(arms)}, out);
}

static skua_status bind_nvl2(skua_binder *b, skua_scope *scope, const skua_ast_expr *ast, const skua_expr **out) {
    const skua_ast_expr test = {.kind = SKUA_AST_IS_NOT_NULL, .span = ast->span, .args = {ast->args.items, 1}};
    const skua_ast_expr *arms[] = {&test, ast->args.items[1], ast->args.items[2]};
    return bind_arms(b, scope, NULL, (skua_ast_exprs){arms, SKUA_COUNT_OF(arms)}, out);
}

/* A function that gives rows is the UNNEST of one that gives an array. */
static skua_status bind_rows(skua_binder *b, skua_scope *scope, const skua_ast_expr *ast, const skua_expr **out) {
    skua_ast_expr array = *ast, unnest = *ast;
    const skua_ast_expr *argument = &array;
    array.call.name = skua_function_find(ast->call.name)->rows_of;
    unnest.args = (skua_ast_exprs){&argument, 1};
    return skua_bind_unnest_call(b, scope, &unnest, out);
}

static skua_status bind_coalesce(skua_binder *b, skua_scope *scope, const skua_ast_expr *ast, const skua_expr **out) {
    skua_clause *clause = scope->clause;
    uint32_t outer_guards = clause->guards.count;
    skua_exprs args = {SKUA_TAKE_ARRAY(b->arena, const skua_expr *, ast->args.count), ast->args.count};
    for (uint32_t index = 0; index < args.count; index++) {
        const skua_expr **operand = &args.items[index];
        SKUA_TRY(skua_bind_expr(b, scope, ast->args.items[index], operand));
        if ((*operand)->type.id == SKUA_UNKNOWN) {
            /* The guard tests it as text, and leaves its own type open. */
            operand = skua_arena_copy(b->arena, operand, sizeof *operand);
            SKUA_TRY(skua_settle_type(b, operand));
        }
        SKUA_PUSH(b->arena, &clause->guards, {operand, SKUA_IF_NULL});
    }
    clause->guards.count = outer_guards;
    SKUA_TRY(skua_typed_unify(b->cx, b->arena, "COALESCE", args));
    *out = args.count == 1 ? args.items[0] : skua_expr_nary(b->arena, SKUA_EXPR_COALESCE, args);
    return SKUA_OK;
}

static skua_status bind_nullif(skua_binder *b, skua_scope *scope, const skua_ast_expr *ast, const skua_expr **out) {
    skua_exprs args;
    SKUA_TRY(skua_bind_exprs(b, scope, ast->args, &args));
    if (args.items[0]->type.id == SKUA_UNKNOWN)
        SKUA_TRY(skua_typed_unify(b->cx, b->arena, "NULLIF", args));
    const skua_expr *value = skua_compute_once(b, scope, args.items[0]);
    SKUA_TRY(skua_typed_compare(b->cx, b->arena, SKUA_EQ, value, args.items[1], out));
    *out = choose(b, *out, skua_expr_null(b->arena, value->type), value);
    return SKUA_OK;
}

/* Calls */

static skua_status bind_cast_call(skua_binder *b, skua_scope *scope, const skua_ast_expr *ast, const skua_expr **out) {
    static const struct {
        const char *name;
        skua_type type;
    } casts[] = {{"date", {SKUA_DATE}},
                 {"from_iso8601_timestamp", {SKUA_TIMESTAMPTZ}},
                 {"json_parse", {SKUA_VARCHAR, .is_json = true}},
                 {"json_format", {SKUA_VARCHAR}}};
    size_t index = 0;
    while (index + 1 < SKUA_COUNT_OF(casts) && strcmp(casts[index].name, skua_function_find(ast->call.name)->name) != 0)
        index++;
    skua_type type = casts[index].type;
    SKUA_TRY(skua_bind_expr(b, scope, ast->args.items[0], out));
    return skua_typed_cast(b->cx, b->arena, *out, type, out);
}

/* They are casts, do not evaluate all their arguments, or give many rows. The registry describes them, without a
 * `resolve`. */
static const struct special_form {
    const char *name;
    uint32_t least_args;
    uint32_t most_args;
    skua_status (*bind)(skua_binder *b, skua_scope *scope, const skua_ast_expr *ast, const skua_expr **out);
} SPECIAL_FORMS[] = {
    {"coalesce", 1, UINT32_MAX, bind_coalesce},
    {"ifnull", 2, 2, bind_coalesce},
    {"nullif", 2, 2, bind_nullif},
    {"if", 2, 3, bind_if},
    {"nvl2", 3, 3, bind_nvl2},
    {"date", 1, 1, bind_cast_call},
    {"from_iso8601_timestamp", 1, 1, bind_cast_call},
    {"json_parse", 1, 1, bind_cast_call},
    {"json_format", 1, 1, bind_cast_call},
    {"unnest", 1, 1, skua_bind_unnest_call},
    {"grouping", 1, UINT32_MAX, skua_bind_grouping_call},
};

/* Spark's map(key, value, ...) becomes map(keys, values). */
static skua_status gather_map_entries(skua_binder *b, skua_exprs *args) {
    if (args->count == 0 || args->count % 2 != 0 || (args->count == 2 && args->items[0]->type.id == SKUA_ARRAY))
        return SKUA_OK;
    skua_exprs parts[2] = {0};
    for (uint32_t index = 0; index < args->count; index++)
        SKUA_PUSH(b->arena, &parts[index % 2], args->items[index]);
    args->count = 2;
    SKUA_TRY(skua_typed_call(b->cx, b->arena, "array_value", parts[0], &args->items[0]));
    return skua_typed_call(b->cx, b->arena, "array_value", parts[1], &args->items[1]);
}

static skua_status bind_function(skua_binder *b, skua_scope *scope, const char *name, skua_ast_exprs asts,
                                 const skua_expr **out) {
    skua_exprs args;
    SKUA_TRY(skua_bind_exprs(b, scope, asts, &args));
    if (skua_names_match(name, "map"))
        SKUA_TRY(gather_map_entries(b, &args));
    return skua_typed_call(b->cx, b->arena, name, args, out);
}

static skua_status bind_call(skua_binder *b, skua_scope *scope, const skua_ast_expr *ast, const skua_expr **out) {
    const skua_ast_call *call = &ast->call;
    const skua_aggregate_function *aggregate = skua_aggregate_find(call->name);
    const skua_function *function = skua_function_find(call->name);
    bool is_window = skua_window_find(call->name) || (aggregate && (call->over || call->nulls));
    if (!function && !aggregate && !is_window)
        return skua_bind_sql_call(b, scope, ast, out);
    if (call->argument_names.count > 0)
        return skua_fail_at(b->cx, SKUA_NOT_SUPPORTED, call->argument_names.items[0].span,
                            "a named argument of a built-in function is not supported");
    if (is_window)
        return skua_bind_window_call(b, scope, ast, out);
    if (aggregate)
        return skua_bind_aggregate(b, scope, aggregate, ast, out);
    const struct special_form *form = NULL;
    for (size_t index = 0; !function->resolve && index < SKUA_COUNT_OF(SPECIAL_FORMS); index++)
        if (strcmp(function->name, SPECIAL_FORMS[index].name) == 0)
            form = &SPECIAL_FORMS[index];
    SKUA_TRY(skua_check_plain_call(b, call));
    if (function->definition)
        return skua_bind_defined_call(b, scope, function, ast, out);
    if (function->rows_of)
        return bind_rows(b, scope, ast, out);
    if (function->lambda == SKUA_LAMBDA_OF_ROW)
        return skua_bind_try(b, scope, function, ast, out);
    if (function->lambda)
        return skua_bind_lambda_call(b, scope, function, ast, out);
    if (scope->clause->may_unnest && !call->gives_array && strcmp(function->name, "generate_series") == 0)
        return skua_bind_series_rows(b, scope, ast, out);
    if (!form)
        return bind_function(b, scope, ast->call.name, ast->args, out);
    if (ast->args.count < form->least_args || ast->args.count > form->most_args)
        return skua_fail(b->cx, SKUA_UNDEFINED_FUNCTION, "function \"%s\" takes %u%s argument%s", call->name,
                         form->least_args,
                         form->most_args == form->least_args ? ""
                         : form->most_args == UINT32_MAX     ? " or more"
                                                             : skua_arena_format(b->arena, " or %u", form->most_args),
                         form->most_args > 1 ? "s" : "");
    return form->bind(b, scope, ast, out);
}

static skua_status bind_by_kind(skua_binder *b, skua_scope *scope, const skua_ast_expr *ast, const skua_expr **out) {
    switch (ast->kind) {
    case SKUA_AST_LITERAL: *out = skua_expr_constant(b->arena, *ast->literal); return SKUA_OK;
    case SKUA_AST_PARAMETER: return bind_parameter(b, scope, ast, out);
    case SKUA_AST_COLUMN: return skua_bind_column(b, scope, ast, out);
    case SKUA_AST_OPERATOR: return bind_function(b, scope, ast->call.name, ast->args, out);
    case SKUA_AST_CALL: return bind_call(b, scope, ast, out);
    case SKUA_AST_CAST: return bind_cast(b, scope, ast, out);
    case SKUA_AST_AND:
    case SKUA_AST_OR: return bind_junction(b, scope, ast, out);
    case SKUA_AST_NOT:
        SKUA_TRY(skua_bind_test(b, scope, ast->args.items[0], "NOT", out));
        *out = skua_expr_test(b->arena, SKUA_EXPR_NOT, *out);
        return SKUA_OK;
    case SKUA_AST_IS_TRUTH: return bind_truth(b, scope, ast, out);
    case SKUA_AST_COMPARE:
    case SKUA_AST_IS_NULL:
    case SKUA_AST_IS_NOT_NULL:
    case SKUA_AST_BETWEEN:
    case SKUA_AST_BETWEEN_SYMMETRIC:
    case SKUA_AST_IN_LIST: return skua_bind_comparison(b, scope, ast, out);
    case SKUA_AST_CASE: return bind_if(b, scope, ast, out);
    case SKUA_AST_SIMPLE_CASE: return bind_simple_case(b, scope, ast, out);
    case SKUA_AST_SUBQUERY:
    case SKUA_AST_ARRAY_QUERY:
    case SKUA_AST_EXISTS:
    case SKUA_AST_ANY: return skua_bind_subquery(b, scope, ast, out);
    case SKUA_AST_FIELD:
        SKUA_TRY(skua_bind_expr(b, scope, ast->args.items[0], out));
        return skua_take_field(b, ast->field, out);
    case SKUA_AST_SUBSCRIPT: return skua_bind_subscript(b, scope, ast, out);
    case SKUA_AST_ANY_ITEM: return skua_bind_any_item(b, scope, ast, out);
    case SKUA_AST_LIKE_ANY: return skua_bind_like_any(b, scope, ast, out);
    case SKUA_AST_ROW:
        SKUA_EACH(arg, ast->args)
            if ((*arg)->kind == SKUA_AST_STAR)
                return skua_fail(b->cx, SKUA_NOT_SUPPORTED, "a star inside a row is not supported");
        return bind_function(b, scope, "row", ast->args, out);
    case SKUA_AST_LAMBDA: return skua_fail(b->cx, SKUA_SYNTAX_ERROR, "this function takes no lambda");
    case SKUA_AST_STAR:
        if (ast->path.count > 0)
            return skua_bind_whole_row(b, scope, ast, out);
        break;
    }
    return skua_fail(b->cx, SKUA_NOT_SUPPORTED, "a star as a value is not supported");
}

skua_status skua_bind_expr(skua_binder *b, skua_scope *scope, const skua_ast_expr *ast, const skua_expr **out) {
    SKUA_TRY(skua_bind_descend(b, ast->span));
    SKUA_TRY_AT(b, ast->span, bind_by_kind(b, scope, ast, out));
    skua_bind_ascend(b);
    return skua_check_size(b, *out, ast->span);
}
