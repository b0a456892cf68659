/* The syntax that makes arrays, structs and maps, and that looks into them. All of it becomes calls. */
#include "sql/parse/grammar.h"

static skua_ast_expr *call_with(skua_parser *p, size_t first, const char *name, const char *label,
                                skua_ast_exprs args) {
    skua_ast_expr *node = skua_ast_named_call(p, first, name, label);
    node->args = args;
    return node;
}

static const skua_ast_expr *over_items(skua_parser *p, size_t first, const char *function, const skua_ast_expr *array,
                                       skua_names parameters, const skua_ast_expr *body) {
    skua_ast_expr *lambda = skua_ast_node(p, SKUA_AST_LAMBDA, body->span.start, body, NULL);
    lambda->path = parameters;
    skua_ast_exprs args = {0};
    SKUA_PUSH(p->arena, &args, array);
    SKUA_PUSH(p->arena, &args, lambda);
    return call_with(p, first, function, "array", args);
}

/* What follows FOR in [value FOR item IN array IF condition]. */
static const skua_ast_expr *parse_comprehension(skua_parser *p, size_t first, const skua_ast_expr *value) {
    skua_names item = {0};
    SKUA_PUSH(p->arena, &item, skua_parse_name(p));
    skua_refuse_any(p, (const skua_refusal[]){{",", "a position in a list comprehension"}, {0}});
    skua_expect(p, "IN");
    const skua_ast_expr *array = skua_parse_expr(p);
    if (skua_accept(p, "IF"))
        array = over_items(p, first, "list_filter", array, item, skua_parse_expr(p));
    skua_expect(p, "]");
    return over_items(p, first, "list_transform", array, item, value);
}

const skua_ast_expr *skua_parse_array(skua_parser *p, size_t first) {
    skua_ast_exprs items = skua_sees(p, "]") ? (skua_ast_exprs){0} : skua_parse_exprs(p);
    if (items.count == 1 && skua_accept(p, "FOR"))
        return parse_comprehension(p, first, items.items[0]);
    skua_expect(p, "]");
    return call_with(p, first, "array_value", "array", items);
}

const skua_ast_expr *skua_parse_array_call(skua_parser *p, size_t first) {
    skua_ast_exprs items = skua_parse_exprs(p);
    skua_expect(p, ")");
    return call_with(p, first, "array_value", "array", items);
}

static const skua_ast_expr *parse_field_name(skua_parser *p) {
    size_t first = p->token.start;
    const char *name = p->token.kind == SKUA_TOKEN_STRING ? skua_parse_string(p) : skua_parse_label(p).text;
    return skua_ast_quoted(p, first, name);
}

static const skua_ast_expr *parse_fields(skua_parser *p, size_t first, const char *between, const char *closing) {
    skua_ast_exprs args = {0};
    do {
        SKUA_PUSH(p->arena, &args, parse_field_name(p));
        if (!skua_accept(p, "=>"))
            skua_expect(p, between);
        SKUA_PUSH(p->arena, &args, skua_parse_expr(p));
    } while (skua_accept(p, ","));
    skua_expect(p, closing);
    return call_with(p, first, "named_struct", "struct", args);
}

const skua_ast_expr *skua_parse_struct(skua_parser *p, size_t first) {
    return parse_fields(p, first, ":", "}");
}

const skua_ast_expr *skua_parse_struct_pack(skua_parser *p, size_t first) {
    return parse_fields(p, first, ":=", ")");
}

const skua_ast_expr *skua_parse_map(skua_parser *p, size_t first) {
    skua_ast_exprs keys = {0}, values = {0}, args = {0};
    for (bool has_more = !skua_sees(p, "}"); has_more; has_more = skua_accept(p, ",")) {
        SKUA_PUSH(p->arena, &keys, skua_parse_expr(p));
        skua_expect(p, ":");
        SKUA_PUSH(p->arena, &values, skua_parse_expr(p));
    }
    skua_expect(p, "}");
    SKUA_PUSH(p->arena, &args, call_with(p, first, "array_value", "array", keys));
    SKUA_PUSH(p->arena, &args, call_with(p, first, "array_value", "array", values));
    return call_with(p, first, "map", "map", args);
}

static const skua_ast_expr *parse_subscript(skua_parser *p, size_t first, const skua_ast_expr *left) {
    skua_nest(p);
    const skua_ast_expr *from = skua_sees(p, ":") ? skua_ast_integer(p, first, 1) : skua_parse_expr(p), *to = NULL;
    if (skua_accept(p, ":"))
        to = skua_sees(p, "]") ? skua_ast_integer(p, first, INT32_MAX) : skua_parse_expr(p);
    skua_refuse_any(p, (const skua_refusal[]){{":", "a step in a slice"}, {0}});
    skua_unnest(p);
    skua_expect(p, "]");
    skua_ast_expr *node = skua_ast_node(p, SKUA_AST_SUBSCRIPT, first, left, from);
    if (to)
        SKUA_PUSH(p->arena, &node->args, to);
    return node;
}

const skua_ast_expr *skua_parse_access(skua_parser *p, size_t first, const skua_ast_expr *left) {
    if (skua_accept(p, "["))
        return parse_subscript(p, first, left);
    if (!skua_accept(p, "."))
        return NULL;
    if (left->kind == SKUA_AST_COLUMN && skua_accept(p, "*")) {
        skua_ast_expr *star = skua_ast_node(p, SKUA_AST_STAR, first, NULL, NULL);
        star->path = left->path;
        return star;
    }
    skua_refuse_any(p, (const skua_refusal[]){{"*", "a star after anything but a table or a column"}, {0}});
    skua_name name = skua_parse_label(p);
    skua_refuse_any(p, (const skua_refusal[]){{"(", "calling a function with a dot"}, {0}});
    skua_ast_expr *node = skua_ast_node(p, SKUA_AST_FIELD, first, left, NULL);
    node->field = name;
    return node;
}
