/* What operators join: columns, calls, parentheses, CASE, and the functions that the standard spells with keywords. */
#include "sql/parse/grammar.h"

/* A column's name, and then its fields. */
enum { MOST_PATH_PARTS = SKUA_MAX_NAME_PARTS + SKUA_MAX_TYPE_DEPTH };

static void add_argument(skua_parser *p, skua_ast_expr *node, const skua_ast_expr *argument) {
    SKUA_PUSH(p->arena, &node->args, argument);
}

static void add_further_arguments(skua_parser *p, skua_ast_expr *node) {
    while (skua_accept(p, ","))
        add_argument(p, node, skua_parse_expr(p));
}

static const skua_ast_expr *parse_case(skua_parser *p, size_t first) {
    bool simple = !skua_sees(p, "WHEN");
    skua_ast_expr *node = skua_ast_node(p, simple ? SKUA_AST_SIMPLE_CASE : SKUA_AST_CASE, first,
                                        simple ? skua_parse_expr(p) : NULL, NULL);
    skua_expect(p, "WHEN");
    do {
        add_argument(p, node, skua_parse_expr(p));
        skua_expect(p, "THEN");
        add_argument(p, node, skua_parse_expr(p));
    } while (skua_accept(p, "WHEN"));
    add_argument(p, node, skua_accept(p, "ELSE") ? skua_parse_expr(p) : skua_ast_null(p, first));
    skua_expect(p, "END");
    node->span = skua_span_since(p, first);
    return node;
}

static const skua_ast_expr *parse_cast_arguments(skua_parser *p, size_t first, bool is_try) {
    const skua_ast_expr *value = skua_parse_expr(p);
    skua_expect(p, "AS");
    skua_ast_type type = skua_parse_cast_type(p);
    type.is_try = is_try;
    skua_expect(p, ")");
    return skua_ast_cast(p, first, value, type);
}

static const skua_ast_expr *parse_cast(skua_parser *p, size_t first) {
    skua_expect(p, "(");
    return parse_cast_arguments(p, first, false);
}

static const skua_ast_expr *parse_try_cast(skua_parser *p, size_t first) {
    return parse_cast_arguments(p, first, true);
}

static const skua_ast_expr *parse_enclosed_query(skua_parser *p, skua_ast_kind kind, size_t first) {
    const skua_ast_query *query = skua_parse_full_query(p);
    skua_expect(p, ")");
    return skua_ast_subquery(p, kind, first, NULL, query);
}

static const skua_ast_expr *parse_extract(skua_parser *p, size_t first) {
    skua_ast_expr *node = skua_ast_named_call(p, first, "date_part", "extract");
    size_t field_start = p->token.start;
    const char *field = p->token.kind == SKUA_TOKEN_STRING ? skua_parse_string(p) : skua_parse_name(p).text;
    add_argument(p, node, skua_ast_quoted(p, field_start, field));
    skua_expect(p, "FROM");
    add_argument(p, node, skua_parse_expr(p));
    return skua_close_call(p, node);
}

static const skua_ast_expr *parse_substring(skua_parser *p, size_t first) {
    skua_ast_expr *node = skua_ast_named_call(p, first, "substring", "substring");
    add_argument(p, node, skua_parse_expr(p));
    if (skua_accept(p, "SIMILAR")) {
        add_argument(p, node, skua_parse_similar_pattern(p));
        return skua_close_call(p, node);
    }
    const skua_ast_expr *start = skua_accept(p, "FROM") ? skua_parse_expr(p) : NULL;
    const skua_ast_expr *length = skua_accept(p, "FOR") ? skua_parse_expr(p) : NULL;
    if (length && !start)
        start = skua_accept(p, "FROM") ? skua_parse_expr(p) : skua_ast_integer(p, first, 1);
    if (start)
        add_argument(p, node, start);
    else
        add_further_arguments(p, node);
    if (length)
        add_argument(p, node, length);
    return skua_close_call(p, node);
}

static const skua_ast_expr *parse_trim(skua_parser *p, size_t first) {
    const char *name = "btrim";
    if (skua_accept(p, "LEADING"))
        name = "ltrim";
    else if (skua_accept(p, "TRAILING"))
        name = "rtrim";
    else
        skua_accept(p, "BOTH");
    skua_ast_expr *node = skua_ast_named_call(p, first, name, name);
    const skua_ast_expr *before_from = skua_sees(p, "FROM") ? NULL : skua_parse_expr(p);
    if (skua_accept(p, "FROM"))
        add_argument(p, node, skua_parse_expr(p));
    if (before_from)
        add_argument(p, node, before_from);
    add_further_arguments(p, node);
    return skua_close_call(p, node);
}

static const skua_ast_expr *parse_position(skua_parser *p, size_t first) {
    skua_ast_expr *node = skua_ast_named_call(p, first, "strpos", "position");
    const skua_ast_expr *sought = skua_parse_operand(p, SKUA_BINDS_CONCATENATION);
    skua_expect(p, "IN");
    add_argument(p, node, skua_parse_operand(p, SKUA_BINDS_CONCATENATION));
    add_argument(p, node, sought);
    return skua_close_call(p, node);
}

static const skua_ast_expr *parse_overlay(skua_parser *p, size_t first) {
    skua_ast_expr *node = skua_ast_named_call(p, first, "overlay", "overlay");
    add_argument(p, node, skua_parse_expr(p));
    if (skua_accept(p, "PLACING")) {
        add_argument(p, node, skua_parse_expr(p));
        skua_expect(p, "FROM");
        add_argument(p, node, skua_parse_expr(p));
        if (skua_accept(p, "FOR"))
            add_argument(p, node, skua_parse_expr(p));
    } else {
        add_further_arguments(p, node);
    }
    return skua_close_call(p, node);
}

const skua_ast_expr *skua_parse_optional_normal_form(skua_parser *p) {
    static const char *const forms[] = {"NFC", "NFD", "NFKC", "NFKD"};
    size_t first = p->token.start;
    for (size_t index = 0; index < SKUA_COUNT_OF(forms); index++)
        if (skua_accept(p, forms[index]))
            return skua_ast_quoted(p, first, forms[index]);
    return NULL;
}

static const skua_ast_expr *parse_normalize(skua_parser *p, size_t first) {
    skua_ast_expr *node = skua_ast_named_call(p, first, "normalize", "normalize");
    add_argument(p, node, skua_parse_expr(p));
    if (skua_accept(p, ",")) {
        const skua_ast_expr *form = skua_parse_optional_normal_form(p);
        add_argument(p, node, form ? form : skua_parse_expr(p));
    }
    return skua_close_call(p, node);
}

static const skua_ast_expr *parse_path(skua_parser *p, size_t first) {
    skua_names path = {0};
    SKUA_PUSH(p->arena, &path, skua_parse_label(p));
    if (skua_sees(p, "("))
        return skua_parse_call(p, path);
    bool star = false;
    while (!star && skua_accept(p, ".")) {
        star = skua_accept(p, "*");
        if (!star)
            SKUA_PUSH(p->arena, &path, skua_parse_label(p));
    }
    skua_ast_expr *node = skua_ast_node(p, star ? SKUA_AST_STAR : SKUA_AST_COLUMN, first, NULL, NULL);
    node->path = path;
    if (path.count + star > MOST_PATH_PARTS)
        skua_parser_fail(p, SKUA_SYNTAX_ERROR, node->span, "the name has too many parts: at most %d fit here",
                         MOST_PATH_PARTS);
    if (star || !skua_sees(p, "("))
        return node;
    if (path.count == 2)
        return skua_parse_call(p, path);
    skua_parser_fail(p, SKUA_NOT_SUPPORTED, node->span, "a catalog in a function's name is not supported");
    return node;
}

static const skua_ast_expr *parse_group(skua_parser *p, size_t first, bool always_row) {
    skua_ast_exprs items = skua_parse_parenthesized(p);
    if (items.count == 1 && !always_row)
        return items.items[0];
    skua_ast_expr *node = skua_ast_node(p, SKUA_AST_ROW, first, NULL, NULL);
    node->args = items;
    return node;
}

static const skua_ast_expr *parse_compound(skua_parser *p, size_t first) {
    static const struct {
        const char *opening;
        const skua_ast_expr *(*parse)(skua_parser *p, size_t first);
    } forms[] = {{"CASE", parse_case},
                 {"CAST", parse_cast},
                 {"TRY_CAST (", parse_try_cast},
                 {"EXTRACT (", parse_extract},
                 {"SUBSTRING (", parse_substring},
                 {"TRIM (", parse_trim},
                 {"POSITION (", parse_position},
                 {"[", skua_parse_array},
                 {"ARRAY [", skua_parse_array},
                 {"ARRAY (", skua_parse_array_call},
                 {"{", skua_parse_struct},
                 {"STRUCT_PACK (", skua_parse_struct_pack},
                 {"MAP {", skua_parse_map},
                 {"OVERLAY (", parse_overlay},
                 {"NORMALIZE (", parse_normalize}};
    for (size_t index = 0; index < SKUA_COUNT_OF(forms); index++)
        if (skua_accept(p, forms[index].opening))
            return forms[index].parse(p, first);
    if (skua_sees(p, "ROW (")) {
        skua_advance(p);
        return parse_group(p, first, true);
    }
    const skua_ast_expr *special = skua_parse_optional_time_form(p, first);
    if (special)
        return special;
    if (skua_sees_name(p) || skua_sees(p, "LEFT (") || skua_sees(p, "RIGHT ("))
        return parse_path(p, first);
    p->tried_count = 0; /* only a reserved word or a symbol gets here, and neither is a misspelling */
    skua_syntax_error(p, "an expression");
    return skua_ast_null(p, first);
}

/* Spark's ARRAY(1, 2). Anything else in its place is taken for a query. */
static bool sees_array_of_constants(skua_parser *p) {
    if (!skua_phrase_at(p, p->token, "ARRAY ("))
        return false;
    skua_token item = skua_token_after(p, skua_token_after(p, p->token));
    return item.kind == SKUA_TOKEN_NUMBER || item.kind == SKUA_TOKEN_STRING || item.kind == SKUA_TOKEN_PARAMETER ||
           skua_phrase_at(p, item, "-");
}

const skua_ast_expr *skua_parse_primary(skua_parser *p) {
    const skua_ast_expr *node = skua_parse_optional_literal(p);
    if (node)
        return node;
    /* These count their own nesting. */
    size_t first = p->token.start;
    if (skua_sees(p, "("))
        return parse_group(p, first, false);
    if (skua_accept(p, "EXISTS (")) {
        p->may_select_nothing = skua_sees(p, "SELECT FROM");
        return parse_enclosed_query(p, SKUA_AST_EXISTS, first);
    }
    if (!sees_array_of_constants(p) && skua_accept(p, "ARRAY ("))
        return parse_enclosed_query(p, SKUA_AST_ARRAY_QUERY, first);
    skua_nest(p);
    node = parse_compound(p, first);
    skua_unnest(p);
    return node;
}
