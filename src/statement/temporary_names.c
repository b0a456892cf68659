#include "statement/temporary_names.h"

#include "base/text.h"

static const char *kind_of(const skua_temporary_relation *relation) {
    return relation->table ? "table" : "view";
}

static skua_status check_kind(skua_ctx *cx, const skua_temporary_relation *relation, const char *kind, skua_span span) {
    if (strcmp(kind_of(relation), kind) == 0)
        return SKUA_OK;
    return skua_fail_at(cx, SKUA_WRONG_OBJECT_TYPE, span, "\"%s\" is a %s, not a %s", relation->name, kind_of(relation),
                        kind);
}

skua_temporary_relation *skua_find_bare_relation(const skua_statement *statement, const skua_qualified_name *name) {
    return name->parts.count > 1 ? NULL
                                 : skua_environment_find_relation(statement->environment, name->parts.items[0].text);
}

skua_status skua_check_unqualified(skua_ctx *cx, const skua_qualified_name *name, const char *kind) {
    if (name->parts.count == 1)
        return SKUA_OK;
    return skua_fail_at(cx, strcmp(kind, "view") == 0 ? SKUA_INVALID_DEFINITION : SKUA_INVALID_TABLE_DEFINITION,
                        name->span, "a temporary %s cannot be in a schema", kind);
}

skua_status skua_find_namesake(skua_ctx *cx, const skua_statement *statement, const char *kind,
                               skua_temporary_relation **out) {
    const skua_ast_statement *ast = statement->ast;
    SKUA_TRY(skua_check_unqualified(cx, &ast->name, kind));
    *out = skua_environment_find_relation(statement->environment, ast->name.parts.items[0].text);
    if (!*out || ast->if_not_exists)
        return SKUA_OK;
    if (ast->or_replace)
        return check_kind(cx, *out, kind, ast->name.span);
    skua_error_set(cx, SKUA_DUPLICATE_TABLE, ast->name.span, "%s \"%s\" already exists", kind_of(*out), (*out)->name);
    if (strcmp(kind_of(*out), kind) == 0)
        skua_error_hint(cx, "Use CREATE OR REPLACE to change it.");
    return SKUA_FAILED;
}

static bool is_dropped_too(const skua_ast_statement *ast, const skua_temporary_relation *view) {
    SKUA_EACH(name, ast->names)
        if (ast->kind == SKUA_AST_DROP_VIEW && name->parts.count == 1 &&
            skua_names_match(name->parts.items[0].text, view->name))
            return true;
    return false;
}

skua_status skua_check_droppable(skua_ctx *cx, const skua_statement *statement, const skua_temporary_relation *relation,
                                 const char *kind, skua_span span) {
    SKUA_TRY(check_kind(cx, relation, kind, span));
    for (const skua_temporary_relation *other = statement->environment->relations; other; other = other->next) {
        SKUA_EACH(used, other->relations_used) {
            if (!skua_names_match(*used, relation->name) || is_dropped_too(statement->ast, other))
                continue;
            skua_error_set(cx, SKUA_DEPENDENT_OBJECTS, span, "cannot drop %s \"%s\" because view \"%s\" reads it", kind,
                           relation->name, other->name);
            skua_error_hint(cx, "Drop \"%s\" first.", other->name);
            return SKUA_FAILED;
        }
    }
    return SKUA_OK;
}
