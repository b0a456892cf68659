/* The default of a column of a catalog's table, which is stored as a value and not as an expression. */
#include "expr/cast.h"
#include "expr/fold.h"
#include "sql/bind/bind.h"
#include "vector/value_text.h"

skua_status skua_bind_stored_default(skua_ctx *cx, skua_arena *arena, const skua_resolver *resolver,
                                     const skua_ast_expr *ast, skua_type type, skua_value *out) {
    skua_binder b = skua_binder_start(cx, arena, resolver, (skua_values){0});
    skua_scope scope = {.clause = &(skua_clause){.name = "DEFAULT", .constant = true}};
    const skua_expr *value;
    SKUA_TRY(skua_bind_expr(&b, &scope, ast, &value));
    if (value->volatility != SKUA_IMMUTABLE) {
        skua_error_set(cx, SKUA_NOT_SUPPORTED, ast->span, "a default that is not constant is not supported");
        skua_error_hint(cx, "An Iceberg table stores a value for it, and no expression.");
        return SKUA_FAILED;
    }
    if (skua_type_is_nested(type))
        return skua_expr_value(cx, arena, value, out);
    if (!skua_can_assign(value->type, type))
        return skua_fail_at(cx, SKUA_TYPE_MISMATCH, ast->span, "the column is of type %s but its default is of type %s",
                            skua_type_in_message(arena, type), skua_type_in_message(arena, value->type));
    SKUA_TRY_AT(&b, ast->span, skua_typed_cast(cx, arena, value, type, &value));
    SKUA_TRY_AT(&b, ast->span, skua_expr_value(cx, arena, value, out));
    return SKUA_OK;
}
