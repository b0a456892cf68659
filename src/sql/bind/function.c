/* Calls of SQL functions, which are replaced by their bodies, and of prepared statements.
 * The arguments are bound where the call stands. The body gets a scope of its own with nothing around it, whose one
 * table has the arguments as its columns; the steps that it needs then move to the caller's clause. */
#include "base/text.h"
#include "expr/exact.h"
#include "expr/fold.h"
#include "expr/registry.h"
#include "sql/bind/bind.h"
#include "sql/foreign.h"
#include "vector/value_text.h"

/* A chain of functions that each call the one before twice would double the work at each link. */
enum { MOST_INNER_CALLS = 10000 };

struct skua_active_call {
    const skua_sql_function *function;
    const struct skua_active_call *caller;
};

/* Each subquery is a column of its own, so two calls with one would never be equal, as GROUP BY and DISTINCT need. */
struct skua_earlier_call {
    const skua_sql_function *function;
    skua_exprs args;
    const skua_expr *value;
    skua_column_id step; /* the last that it added */
    bool is_in_key;
};

/* Types */

static skua_status cast_to_declared(skua_binder *b, skua_ast_type declared, const skua_expr **value) {
    skua_type from = (*value)->type;
    bool stays_exact = declared.bare_numeric && skua_type_is_exact(from);
    return skua_typed_cast(b->cx, b->arena, *value, stays_exact ? skua_exact_as_decimal(from) : declared.type, value);
}

/* PostgreSQL's implicit casts, and those that make up for Skua's wider results: DOUBLE from avg, BIGINT from a series.
 */
static bool can_pass(skua_arena *arena, skua_type from, skua_type to) {
    skua_type common;
    return skua_common_type(arena, from, to, &common) &&
           (common.id == to.id || to.id == SKUA_DECIMAL || skua_type_is_integer(common));
}

static skua_status convert_argument(skua_binder *b, const skua_sql_function *function, uint32_t position,
                                    const skua_expr **value) {
    skua_ast_type declared = function->ast->parameters.items[position].type;
    if (declared.type.id == SKUA_UNKNOWN)
        return SKUA_OK;
    if (can_pass(b->arena, (*value)->type, declared.type))
        return cast_to_declared(b, declared, value);
    skua_error_set(b->cx, SKUA_UNDEFINED_FUNCTION, (skua_span){0}, "function \"%s\" takes %s as argument %u, not %s",
                   function->name, skua_type_in_message(b->arena, declared.type), position + 1,
                   skua_type_in_message(b->arena, (*value)->type));
    skua_error_hint(b->cx, "Convert it with CAST.");
    return SKUA_FAILED;
}

static skua_status convert_result(skua_binder *b, skua_ast_type declared, const skua_expr **value) {
    if (declared.type.id == SKUA_UNKNOWN)
        return SKUA_OK;
    if (skua_can_assign((*value)->type, declared.type))
        return cast_to_declared(b, declared, value);
    return skua_fail(b->cx, SKUA_INVALID_FUNCTION_DEFINITION, "it is declared to return %s, and its body gives %s",
                     skua_type_in_message(b->arena, declared.type), skua_type_in_message(b->arena, (*value)->type));
}

/* The body */

static skua_scope *new_scope(skua_binder *b, const skua_sql_function *function, const skua_clause *caller) {
    skua_scope *scope = SKUA_NEW(b->arena, skua_scope);
    *scope =
        (skua_scope){.around.home = &function->home, .clause = SKUA_NEW(b->arena, skua_clause), .is_function = true};
    *scope->clause =
        (skua_clause){.name = caller->constant ? caller->name : "a function's body", .constant = caller->constant};
    SKUA_EACH(guard, caller->guards)
        SKUA_PUSH(b->arena, &scope->clause->guards, *guard);
    return scope;
}

/* Unlike the columns of FROM, these stay in the rows of the scope that they came from. */
static void show_arguments(skua_binder *b, skua_scope *scope, const skua_sql_function *function, skua_exprs args) {
    skua_bound_table *table = SKUA_NEW(b->arena, skua_bound_table);
    table->name = function->name;
    for (uint32_t position = 0; position < args.count; position++) {
        const char *name = function->ast->parameters.items[position].name.text;
        skua_bound_column *column = skua_new_bound_column(
            b, name ? name : skua_arena_format(b->arena, "$%u", position + 1), args.items[position]);
        column->table = table;
        SKUA_PUSH(b->arena, &table->columns, column);
    }
    skua_source *source = SKUA_NEW(b->arena, skua_source);
    source->columns = table->columns;
    SKUA_PUSH(b->arena, &source->tables, table);
    SKUA_PUSH(b->arena, &scope->tables, table);
    scope->visible = skua_arena_copy(b->arena, &(skua_source_chain){source}, sizeof(skua_source_chain));
}

static skua_status all_present(skua_binder *b, skua_exprs args, const skua_expr **out) {
    skua_exprs tests = {0};
    SKUA_EACH(arg, args) {
        const skua_expr *value = *arg;
        SKUA_TRY(skua_settle_type(b, &value));
        SKUA_PUSH(b->arena, &tests, skua_expr_test(b->arena, SKUA_EXPR_IS_NOT_NULL, value));
    }
    *out = skua_expr_junction(b->arena, SKUA_EXPR_AND, tests);
    return SKUA_OK;
}

static uint32_t count_uses(const skua_expr *expr, const skua_expr *part) {
    uint32_t count = expr == part;
    for (uint32_t index = 0; expr != part && expr->volatility == SKUA_VOLATILE && index < expr->arg_count; index++)
        count += count_uses(expr->args[index], part);
    return count;
}

/* An absent argument is NULL in `args`. */
static skua_status bind_body(skua_binder *b, skua_scope *scope, const skua_sql_function *function, skua_exprs args,
                             const skua_expr **out) {
    const skua_ast_function *ast = function->ast;
    for (uint32_t position = 0; position < args.count; position++) {
        if (!args.items[position]) {
            SKUA_TRY(skua_bind_expr(b, scope, ast->parameters.items[position].default_value, &args.items[position]));
            SKUA_TRY(convert_argument(b, function, position, &args.items[position]));
        }
        args.items[position] = skua_compute_once(b, scope, args.items[position]);
    }
    show_arguments(b, scope, function, args);
    const skua_expr *is_called = NULL;
    if (ast->is_strict) {
        SKUA_TRY(all_present(b, args, &is_called));
        SKUA_PUSH(b->arena, &scope->clause->guards, {&is_called, SKUA_IF_TRUE});
    }
    SKUA_TRY(skua_bind_expr(b, scope, ast->body, out));
    SKUA_TRY(convert_result(b, ast->result, out));
    if (is_called) {
        SKUA_TRY(skua_settle_type(b, out));
        *out = skua_only_if(b, is_called, *out);
    }
    /* A subquery runs once for all rows, so its calls would all give one value. */
    SKUA_EACH(step, scope->clause->steps)
        if (step->subquery && skua_plan_is_volatile(step->subquery))
            return skua_fail(b->cx, SKUA_NOT_SUPPORTED, "a volatile subquery in a function is not supported");
    SKUA_EACH(arg, args)
        if ((*arg)->volatility == SKUA_VOLATILE && count_uses(*out, *arg) > 1)
            return skua_fail(b->cx, SKUA_NOT_SUPPORTED, "using a volatile argument twice in %s is not supported",
                             scope->clause->name);
    return SKUA_OK;
}

static skua_status check_growth(skua_binder *b, const skua_sql_function *function) {
    const skua_sql_function *outermost = NULL;
    for (const struct skua_active_call *call = b->active_call; call; call = call->caller) {
        outermost = call->function;
        if (outermost != function)
            continue;
        skua_error_set(b->cx, SKUA_INVALID_DEFINITION, (skua_span){0}, "function \"%s\" is defined through itself",
                       function->name);
        skua_error_hint(b->cx, "A function cannot be recursive. Use WITH RECURSIVE.");
        return SKUA_FAILED;
    }
    b->inner_calls = outermost ? b->inner_calls + 1 : 0;
    if (!outermost || b->inner_calls <= MOST_INNER_CALLS)
        return SKUA_OK;
    b->error_names_its_text = true;
    return skua_fail(b->cx, SKUA_TOO_COMPLEX, "function \"%s\" expands to more than %d calls", outermost->name,
                     MOST_INNER_CALLS);
}

static skua_status expand(skua_binder *b, skua_scope *caller, const skua_sql_function *function, skua_exprs args,
                          const skua_expr **out) {
    SKUA_TRY(check_growth(b, function));
    SKUA_TRY(skua_enter_stored_text(b));
    struct skua_active_call call = {function, b->active_call};
    skua_scope *scope = new_scope(b, function, caller->clause);
    b->active_call = &call;
    skua_status status = bind_body(b, scope, function, args, out);
    b->active_call = call.caller;
    SKUA_TRY(skua_leave_stored_text(b, status, "function", function->name));
    SKUA_EACH(step, scope->clause->steps)
        skua_add_step(b, caller, *step);
    return SKUA_OK;
}

/* Calls */

static skua_status fail_arguments(skua_binder *b, const skua_sql_function *function, skua_span span,
                                  const char *fault) {
    skua_error_set(b->cx, SKUA_UNDEFINED_FUNCTION, span, "function \"%s\" %s", function->name, fault);
    skua_error_hint(b->cx, "It is %s%s.", function->name, function->ast->parameters_text);
    return SKUA_FAILED;
}

static uint32_t position_named(const skua_ast_function *function, const char *name) {
    SKUA_EACH(parameter, function->parameters)
        if (parameter->name.text && skua_names_match(parameter->name.text, name))
            return (uint32_t)(parameter - function->parameters.items);
    return UINT32_MAX;
}

static skua_status bind_arguments(skua_binder *b, skua_scope *scope, const skua_sql_function *function,
                                  const skua_ast_expr *ast, skua_exprs args) {
    skua_names names = ast->call.argument_names;
    uint32_t unnamed_count = ast->args.count - names.count;
    for (uint32_t index = 0; index < ast->args.count; index++) {
        const skua_ast_expr *arg = ast->args.items[index];
        const skua_name *name = index < unnamed_count ? NULL : &names.items[index - unnamed_count];
        uint32_t position = name ? position_named(function->ast, name->text) : index;
        if (position >= args.count && name)
            return fail_arguments(b, function, name->span,
                                  skua_arena_format(b->arena, "has no parameter \"%s\"", name->text));
        if (position >= args.count)
            return fail_arguments(b, function, arg->span, "is given too many arguments");
        if (name && args.items[position])
            return skua_fail_at(b->cx, SKUA_SYNTAX_ERROR, name->span, "argument \"%s\" is given twice", name->text);
        SKUA_TRY(skua_bind_expr(b, scope, arg, &args.items[position]));
        SKUA_TRY_AT(b, arg->span, convert_argument(b, function, position, &args.items[position]));
    }
    for (uint32_t position = 0; position < args.count; position++)
        if (!args.items[position] && !function->ast->parameters.items[position].default_value)
            return fail_arguments(b, function, ast->span, "is given too few arguments");
    return SKUA_OK;
}

static skua_exprs no_arguments(skua_binder *b, const skua_sql_function *function) {
    uint32_t count = function->ast->parameters.count;
    return (skua_exprs){SKUA_NEW_ARRAY(b->arena, const skua_expr *, count), count};
}

static void remember(skua_binder *b, skua_scope *scope, uint32_t first_step, struct skua_earlier_call call) {
    const skua_clause *clause = scope->clause;
    bool is_volatile = call.value->volatility == SKUA_VOLATILE || skua_has_volatile_step(b, clause->steps, first_step);
    if (is_volatile || first_step == clause->steps.count || (clause->guards.count > 0 && !clause->is_group_by))
        return;
    call.step = clause->steps.items[clause->steps.count - 1].column;
    call.is_in_key = clause->is_group_by;
    SKUA_PUSH(b->arena, &scope->earlier_calls, skua_arena_copy(b->arena, &call, sizeof call));
}

/* A call in a key stands for a later one only if that could not be computed from the keys. */
static bool can_reuse(skua_binder *b, skua_scope *scope, const struct skua_earlier_call *call) {
    if (!call->is_in_key) {
        SKUA_EACH(step, scope->clause->steps)
            if (step->column == call->step)
                return true;
        return false;
    }
    SKUA_EACH(arg, call->args) {
        const skua_expr *over_keys = *arg;
        if (over_keys && scope->clause->after_grouping &&
            skua_regroup_expr(b, scope, (skua_span){0}, &over_keys) != SKUA_OK)
            return true;
    }
    return false;
}

static const skua_expr *recall(skua_binder *b, skua_scope *scope, const skua_sql_function *function, skua_exprs args) {
    SKUA_EACH(each, scope->earlier_calls) {
        const struct skua_earlier_call *call = *each;
        bool is_same = call->function == function;
        for (uint32_t position = 0; is_same && position < args.count; position++) {
            const skua_expr *earlier = call->args.items[position];
            is_same = earlier && args.items[position] ? skua_same_expression(b, earlier, args.items[position])
                                                      : earlier == args.items[position];
        }
        if (is_same && can_reuse(b, scope, call))
            return call->value;
    }
    return NULL;
}

static skua_status bind_call_of(skua_binder *b, skua_scope *scope, const skua_sql_function *function,
                                const skua_ast_expr *ast, const skua_expr **out) {
    skua_exprs args = no_arguments(b, function);
    SKUA_TRY(bind_arguments(b, scope, function, ast, args));
    *out = recall(b, scope, function, args);
    if (*out)
        return SKUA_OK;
    uint32_t first_step = scope->clause->steps.count;
    skua_exprs given = {skua_arena_copy(b->arena, args.items, args.count * sizeof *args.items), args.count};
    SKUA_TRY(expand(b, scope, function, args, out));
    remember(b, scope, first_step, (struct skua_earlier_call){function, given, *out});
    return SKUA_OK;
}

skua_status skua_bind_sql_call(skua_binder *b, skua_scope *scope, const skua_ast_expr *ast, const skua_expr **out) {
    const skua_sql_function *function = NULL;
    skua_nearest nearest = {.wanted = ast->call.name};
    if (b->resolver && b->resolver->find_function)
        SKUA_TRY(b->resolver->find_function(b->cx, b->resolver->context, scope->around.home, &nearest, &function));
    if (!function) {
        skua_span span = {ast->span.start, SKUA_MIN(ast->span.length, (uint32_t)strlen(ast->call.name))};
        SKUA_TRY(skua_refuse_foreign_function(b->cx, ast->call.name, span));
        skua_error_set(b->cx, SKUA_UNDEFINED_FUNCTION, span, "function \"%s\" does not exist", ast->call.name);
        skua_registry_offer_names(&nearest);
        skua_nearest_hint(b->cx, &nearest);
        return SKUA_FAILED;
    }
    SKUA_TRY(skua_check_plain_call(b, &ast->call));
    return bind_call_of(b, scope, function, ast, out);
}

skua_status skua_bind_defined_call(skua_binder *b, skua_scope *scope, const skua_function *built_in,
                                   const skua_ast_expr *ast, const skua_expr **out) {
    skua_sql_function *function = SKUA_NEW(b->arena, skua_sql_function);
    function->name = ast->call.name;
    SKUA_TRY(skua_parse_function_text(b->cx, b->arena, built_in->definition, &function->ast));
    return bind_call_of(b, scope, function, ast, out);
}

skua_status skua_bind_numbered_argument(skua_binder *b, skua_scope *scope, const skua_ast_expr *ast,
                                        const skua_expr **out) {
    while (scope->around.outer)
        scope = scope->around.outer;
    *out = NULL;
    if (!scope->is_function)
        return SKUA_OK;
    if (scope->tables.count == 0)
        return skua_fail(b->cx, SKUA_UNDEFINED_PARAMETER, "a default cannot use parameter $%u", ast->parameter + 1);
    return skua_use_column(b, scope, scope->tables.items[0]->columns.items[ast->parameter], ast->span, out);
}

skua_status skua_try_function(skua_ctx *cx, skua_arena *arena, const skua_resolver *resolver,
                              const skua_sql_function *function) {
    skua_binder b = skua_binder_start(cx, arena, resolver, (skua_values){0});
    skua_exprs args = no_arguments(&b, function);
    for (uint32_t position = 0; position < args.count; position++) {
        const skua_ast_parameter *parameter = &function->ast->parameters.items[position];
        if (!parameter->default_value)
            args.items[position] = skua_expr_null(arena, parameter->type.type);
    }
    const skua_expr *value;
    return expand(&b, new_scope(&b, function, &(skua_clause){0}), function, args, &value);
}

/* EXECUTE */

skua_status skua_bind_execute_argument(skua_ctx *cx, skua_arena *arena, const skua_resolver *resolver,
                                       const skua_ast_expr *ast, skua_ast_type declared, skua_values parameters,
                                       skua_value *out) {
    skua_binder b = skua_binder_start(cx, arena, resolver, parameters);
    skua_scope scope = {.clause = &(skua_clause){.name = "an argument of EXECUTE", .constant = true}};
    const skua_expr *value;
    SKUA_TRY(skua_bind_expr(&b, &scope, ast, &value));
    if (declared.type.id != SKUA_UNKNOWN) {
        if (!skua_can_assign(value->type, declared.type))
            return skua_fail(cx, SKUA_TYPE_MISMATCH, "the parameter is of type %s but expression is of type %s",
                             skua_type_in_message(arena, declared.type), skua_type_in_message(arena, value->type));
        SKUA_TRY(cast_to_declared(&b, declared, &value));
    }
    SKUA_TRY(skua_expr_specialize(cx, arena, value, parameters, &value));
    return skua_expr_value(cx, arena, value, out);
}

static bool can_pass_to_procedure(skua_arena *arena, skua_type from, skua_type to) {
    if (from.id == SKUA_ARRAY && to.id == SKUA_ARRAY)
        return can_pass_to_procedure(arena, from.children->items[0].type, to.children->items[0].type);
    return from.id == SKUA_VARCHAR || (from.id == SKUA_MAP && to.id == SKUA_MAP) || can_pass(arena, from, to);
}

skua_status skua_bind_call_argument(skua_ctx *cx, skua_arena *arena, const skua_resolver *resolver,
                                    const skua_ast_expr *ast, skua_type type, skua_values parameters, skua_value *out) {
    skua_binder b = skua_binder_start(cx, arena, resolver, parameters);
    skua_scope scope = {.clause = &(skua_clause){.name = "an argument of CALL", .constant = true}};
    const skua_expr *value;
    SKUA_TRY(skua_bind_expr(&b, &scope, ast, &value));
    if (!can_pass_to_procedure(arena, value->type, type))
        return skua_fail(cx, SKUA_TYPE_MISMATCH, "it must be of type %s, not %s", skua_type_in_message(arena, type),
                         skua_type_in_message(arena, value->type));
    SKUA_TRY(skua_typed_cast(cx, arena, value, type, &value));
    SKUA_TRY(skua_expr_specialize(cx, arena, value, parameters, &value));
    return skua_expr_value(cx, arena, value, out);
}
