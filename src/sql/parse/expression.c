/* Operators, by precedence climbing. A chain of them is read in a loop, so only nesting uses the stack. */
#include "base/text.h"
#include "sql/parse/grammar.h"

skua_ast_expr *skua_ast_node(skua_parser *p, skua_ast_kind kind, size_t first, const skua_ast_expr *a,
                             const skua_ast_expr *b) {
    skua_ast_expr *node = SKUA_NEW(p->arena, skua_ast_expr);
    node->kind = kind;
    node->span = skua_span_since(p, first);
    if (a)
        SKUA_PUSH(p->arena, &node->args, a);
    if (b)
        SKUA_PUSH(p->arena, &node->args, b);
    return node;
}

skua_ast_expr *skua_ast_subquery(skua_parser *p, skua_ast_kind kind, size_t first, const skua_ast_expr *tested,
                                 const skua_ast_query *query) {
    if (!p->kept_text)
        p->kept_text = skua_arena_copy(p->arena, p->text, p->size);
    skua_ast_expr *node = skua_ast_node(p, kind, first, tested, NULL);
    node->text = p->kept_text + node->span.start;
    node->query = query;
    return node;
}

skua_ast_expr *skua_ast_operator(skua_parser *p, const char *name, size_t first, const skua_ast_expr *a,
                                 const skua_ast_expr *b) {
    skua_ast_expr *node = skua_ast_node(p, SKUA_AST_OPERATOR, first, a, b);
    node->call.name = name;
    return node;
}

static const skua_ast_expr *negated_if(skua_parser *p, bool negated, const skua_ast_expr *test) {
    return negated ? skua_ast_node(p, SKUA_AST_NOT, test->span.start, test, NULL) : test;
}

skua_ast_expr *skua_ast_compare(skua_parser *p, skua_compare_op op, size_t first, const skua_ast_expr *left,
                                const skua_ast_expr *right) {
    skua_ast_expr *node = skua_ast_node(p, SKUA_AST_COMPARE, first, left, right);
    node->op = op;
    return node;
}

static skua_ast_expr *any_of(skua_parser *p, skua_compare_op op, size_t first, const skua_ast_expr *left,
                             const skua_ast_query *query) {
    skua_ast_expr *node = skua_ast_subquery(p, SKUA_AST_ANY, first, left, query);
    node->op = op;
    return node;
}

skua_ast_exprs skua_parse_exprs(skua_parser *p) {
    skua_ast_exprs exprs = {0};
    do
        SKUA_PUSH(p->arena, &exprs, skua_parse_expr(p));
    while (skua_accept(p, ",") && !skua_sees(p, ")") && !skua_sees(p, "]"));
    return exprs;
}

static const skua_ast_query *only_query(skua_ast_exprs items) {
    return items.count == 1 && items.items[0]->kind == SKUA_AST_SUBQUERY ? items.items[0]->query : NULL;
}

skua_ast_exprs skua_parse_parenthesized(skua_parser *p) {
    size_t first = p->token.start;
    skua_expect(p, "(");
    const skua_ast_query *query = NULL;
    skua_ast_exprs items = {0};
    if (skua_sees_query(p)) {
        query = skua_parse_full_query(p);
    } else {
        skua_nest(p);
        items = skua_parse_exprs(p);
        if (only_query(items) && skua_sees_query_continue(p))
            query = skua_continue_query(p, only_query(items));
        skua_unnest(p);
    }
    skua_expect(p, ")");
    if (query) {
        items.count = 0;
        SKUA_PUSH(p->arena, &items, skua_ast_subquery(p, SKUA_AST_SUBQUERY, first, NULL, query));
    }
    return items;
}

/* Each of the rules below continues `left`, which began at `first`, and gives NULL if its operator does not follow. */

static const skua_ast_expr *parse_junction(skua_parser *p, size_t first, const skua_ast_expr *left,
                                           skua_ast_kind kind) {
    const char *keyword = kind == SKUA_AST_AND ? "AND" : "OR";
    if (!skua_sees(p, keyword))
        return NULL;
    skua_ast_expr *node = skua_ast_node(p, kind, first, left, NULL);
    while (skua_accept(p, keyword))
        SKUA_PUSH(p->arena, &node->args, skua_parse_operand(p, kind == SKUA_AST_AND ? SKUA_BINDS_NOT : SKUA_BINDS_AND));
    node->span = skua_span_since(p, first);
    return node;
}

static const skua_ast_expr *parse_is(skua_parser *p, size_t first, const skua_ast_expr *left) {
    if (skua_accept(p, "ISNULL"))
        return skua_ast_node(p, SKUA_AST_IS_NULL, first, left, NULL);
    if (skua_accept(p, "NOTNULL"))
        return skua_ast_node(p, SKUA_AST_IS_NOT_NULL, first, left, NULL);
    if (!skua_accept(p, "IS"))
        return NULL;
    bool negated = skua_accept(p, "NOT");
    if (skua_accept(p, "NULL"))
        return skua_ast_node(p, negated ? SKUA_AST_IS_NOT_NULL : SKUA_AST_IS_NULL, first, left, NULL);
    if (skua_accept(p, "DISTINCT")) {
        skua_expect(p, "FROM");
        return skua_ast_compare(p, negated ? SKUA_NOT_DISTINCT : SKUA_DISTINCT, first, left,
                                skua_parse_operand(p, SKUA_BINDS_COMPARISON));
    }
    const skua_ast_expr *form = skua_parse_optional_normal_form(p);
    if (form || skua_sees(p, "NORMALIZED")) {
        skua_expect(p, "NORMALIZED");
        return negated_if(p, negated, skua_ast_operator(p, "is_normalized", first, left, form));
    }
    skua_value truth = skua_value_null(skua_type_of(SKUA_BOOLEAN));
    if (skua_accept(p, "TRUE"))
        truth = skua_value_boolean(true);
    else if (skua_accept(p, "FALSE"))
        truth = skua_value_boolean(false);
    else if (!skua_accept(p, "UNKNOWN"))
        skua_syntax_error(p, "NULL, TRUE, FALSE, UNKNOWN or DISTINCT FROM");
    return negated_if(p, negated, skua_ast_node(p, SKUA_AST_IS_TRUTH, first, left, skua_ast_literal(p, first, truth)));
}

static bool accept_comparison(skua_parser *p, skua_compare_op *out) {
    static const struct {
        const char *symbol;
        skua_compare_op op;
    } symbols[] = {{"=", SKUA_EQ}, {"==", SKUA_EQ}, {"<>", SKUA_NE}, {"!=", SKUA_NE},
                   {"<", SKUA_LT}, {"<=", SKUA_LE}, {">", SKUA_GT},  {">=", SKUA_GE}};
    for (size_t index = 0; index < SKUA_COUNT_OF(symbols); index++) {
        if (skua_accept(p, symbols[index].symbol)) {
            *out = symbols[index].op;
            return true;
        }
    }
    return false;
}

static const skua_ast_expr *parse_comparison(skua_parser *p, size_t first, const skua_ast_expr *left) {
    skua_compare_op op;
    if (!accept_comparison(p, &op))
        return NULL;
    bool all = skua_accept(p, "ALL");
    if (all || skua_accept(p, "ANY") || skua_accept(p, "SOME")) {
        skua_ast_exprs items = skua_parse_parenthesized(p);
        if (items.count != 1)
            skua_parser_fail(p, SKUA_SYNTAX_ERROR, skua_span_since(p, first),
                             "ANY and ALL take one array or a subquery");
        /* All pass if none fails. */
        skua_ast_expr *any = any_of(p, all ? skua_compare_negate(op) : op, first, left, only_query(items));
        if (!any->query && items.count > 0) {
            any->kind = SKUA_AST_ANY_ITEM;
            SKUA_PUSH(p->arena, &any->args, items.items[0]);
        }
        return negated_if(p, all, any);
    }
    const skua_ast_expr *node = skua_ast_compare(p, op, first, left, skua_parse_operand(p, SKUA_BINDS_MEMBERSHIP));
    if (accept_comparison(p, &op) &&
        skua_parser_fail(p, SKUA_SYNTAX_ERROR, skua_token_span(p->previous), "comparisons cannot be chained"))
        skua_error_hint(p->cx, "Join them with AND, or put the first in parentheses.");
    return node;
}

static const skua_ast_expr *parse_between(skua_parser *p, size_t first, const skua_ast_expr *left) {
    bool symmetric = skua_accept(p, "SYMMETRIC");
    /* A column may have this name. */
    skua_token next = skua_token_after(p, p->token);
    if (!symmetric && next.kind != SKUA_TOKEN_SYMBOL && !skua_phrase_at(p, next, "AND"))
        skua_accept(p, "ASYMMETRIC");
    const skua_ast_expr *low = skua_parse_operand(p, SKUA_BINDS_CONCATENATION);
    skua_expect(p, "AND");
    const skua_ast_expr *high = skua_parse_operand(p, SKUA_BINDS_CONCATENATION);
    skua_ast_expr *node = skua_ast_node(p, symmetric ? SKUA_AST_BETWEEN_SYMMETRIC : SKUA_AST_BETWEEN, first, left, low);
    SKUA_PUSH(p->arena, &node->args, high);
    return node;
}

static const skua_ast_expr *parse_in(skua_parser *p, size_t first, const skua_ast_expr *left) {
    if (skua_sees_name(p) || skua_sees(p, "[")) {
        skua_ast_expr *any =
            skua_ast_node(p, SKUA_AST_ANY_ITEM, first, left, skua_parse_operand(p, SKUA_BINDS_CONCATENATION));
        any->op = SKUA_EQ;
        return any;
    }
    skua_ast_exprs items = skua_parse_parenthesized(p);
    if (only_query(items))
        return any_of(p, SKUA_EQ, first, left, only_query(items));
    skua_ast_expr *node = skua_ast_node(p, SKUA_AST_IN_LIST, first, left, NULL);
    SKUA_EACH(item, items)
        SKUA_PUSH(p->arena, &node->args, *item);
    return node;
}

static const skua_ast_expr *parse_like_any(skua_parser *p, size_t first, const skua_ast_expr *left, const char *name,
                                           bool negated) {
    skua_ast_exprs patterns = skua_parse_parenthesized(p);
    skua_ast_expr *node = skua_ast_subquery(p, SKUA_AST_LIKE_ANY, first, left, NULL);
    node->op = negated ? SKUA_NE : SKUA_EQ;
    node->call.name = name;
    SKUA_EACH(pattern, patterns)
        SKUA_PUSH(p->arena, &node->args, *pattern);
    return node;
}

static const skua_ast_expr *parse_like(skua_parser *p, size_t first, const skua_ast_expr *left, const char *name,
                                       bool negated) {
    bool all = skua_accept(p, "ALL");
    if (all || skua_accept(p, "ANY") || skua_accept(p, "SOME"))
        return negated_if(p, all, parse_like_any(p, first, left, name, negated != all));
    const skua_ast_expr *pattern = skua_parse_operand(p, SKUA_BINDS_CONCATENATION);
    const skua_ast_expr *escape = skua_accept(p, "ESCAPE") ? skua_parse_operand(p, SKUA_BINDS_CONCATENATION) : NULL;
    skua_ast_expr *node = skua_ast_operator(p, name, first, left, pattern);
    if (escape)
        SKUA_PUSH(p->arena, &node->args, escape);
    return negated_if(p, negated, node);
}

const skua_ast_expr *skua_parse_similar_pattern(skua_parser *p) {
    size_t first = p->token.start;
    const skua_ast_expr *pattern = skua_parse_operand(p, SKUA_BINDS_CONCATENATION);
    const skua_ast_expr *escape = skua_accept(p, "ESCAPE") ? skua_parse_operand(p, SKUA_BINDS_CONCATENATION) : NULL;
    return skua_ast_operator(p, "similar_to_regex", first, pattern, escape);
}

static const skua_ast_expr *parse_membership(skua_parser *p, size_t first, const skua_ast_expr *left) {
    if (skua_phrase_at(p, p->token, "NOT NULL")) /* a constraint, after a column's default */
        return NULL;
    bool negated = skua_accept(p, "NOT");
    if (skua_accept(p, "BETWEEN"))
        return negated_if(p, negated, parse_between(p, first, left));
    if (skua_accept(p, "IN"))
        return negated_if(p, negated, parse_in(p, first, left));
    if (skua_accept(p, "LIKE"))
        return parse_like(p, first, left, "like", negated);
    if (skua_accept(p, "ILIKE"))
        return parse_like(p, first, left, "ilike", negated);
    if (skua_accept(p, "SIMILAR TO"))
        return negated_if(p, negated, skua_ast_operator(p, "~", first, left, skua_parse_similar_pattern(p)));
    if (negated)
        skua_syntax_error(p, "BETWEEN, IN, LIKE or ILIKE");
    return NULL;
}

static const skua_ast_expr *parse_symbol(skua_parser *p, size_t first, const skua_ast_expr *left,
                                         skua_precedence loosest) {
    static const struct {
        const char *symbol;
        const char *function;
        skua_precedence precedence;
        bool is_negated;
    } operators[] = {
        {"+", "+", SKUA_BINDS_SUM},
        {"-", "-", SKUA_BINDS_SUM},
        {"*", "*", SKUA_BINDS_PRODUCT},
        {"/", "/", SKUA_BINDS_PRODUCT},
        {"//", "//", SKUA_BINDS_PRODUCT},
        {"%", "%", SKUA_BINDS_PRODUCT},
        {"^", "power", SKUA_BINDS_POWER},
        {"**", "power", SKUA_BINDS_POWER},
        {"||", "||", SKUA_BINDS_CONCATENATION},
        {"&", "&", SKUA_BINDS_CONCATENATION},
        {"|", "|", SKUA_BINDS_CONCATENATION},
        {"#", "#", SKUA_BINDS_CONCATENATION},
        {"<<", "<<", SKUA_BINDS_CONCATENATION},
        {">>", ">>", SKUA_BINDS_CONCATENATION},
        {"->", "->", SKUA_BINDS_CONCATENATION},
        {"->>", "->>", SKUA_BINDS_CONCATENATION},
        {"#>", "#>", SKUA_BINDS_CONCATENATION},
        {"#>>", "#>>", SKUA_BINDS_CONCATENATION},
        {"@>", "@>", SKUA_BINDS_CONCATENATION},
        {"<@", "<@", SKUA_BINDS_CONCATENATION},
        {"&&", "&&", SKUA_BINDS_CONCATENATION},
        {"~", "~", SKUA_BINDS_CONCATENATION},
        {"~*", "~*", SKUA_BINDS_CONCATENATION},
        {"!~", "~", SKUA_BINDS_CONCATENATION, true},
        {"!~*", "~*", SKUA_BINDS_CONCATENATION, true},
        {"~~", "like", SKUA_BINDS_CONCATENATION},
        {"~~*", "ilike", SKUA_BINDS_CONCATENATION},
        {"!~~", "like", SKUA_BINDS_CONCATENATION, true},
        {"!~~*", "ilike", SKUA_BINDS_CONCATENATION, true},
        {"^@", "starts_with", SKUA_BINDS_CONCATENATION},
    };
    for (size_t index = 0; p->token.kind == SKUA_TOKEN_SYMBOL && index < SKUA_COUNT_OF(operators); index++) {
        if (operators[index].symbol[0] != p->text[p->token.start] || operators[index].precedence < loosest ||
            !skua_accept(p, operators[index].symbol))
            continue;
        const skua_ast_expr *right = skua_parse_operand(p, operators[index].precedence + 1);
        return negated_if(p, operators[index].is_negated,
                          skua_ast_operator(p, operators[index].function, first, left, right));
    }
    return NULL;
}

/* After an operand, a question mark is no parameter. */
static const skua_ast_expr *parse_json_test(skua_parser *p, size_t first, const skua_ast_expr *left) {
    if (skua_phrase_at(p, p->token, "@") && skua_token_after(p, p->token).kind == SKUA_TOKEN_PARAMETER)
        skua_refuse(p, "operator @?");
    if (p->token.kind != SKUA_TOKEN_PARAMETER || p->token.length > 1)
        return NULL;
    skua_advance(p);
    const char *name = skua_accept(p, "|")   ? "jsonb_exists_any"
                       : skua_accept(p, "&") ? "jsonb_exists_all"
                                             : "jsonb_exists";
    return skua_ast_operator(p, name, first, left, skua_parse_operand(p, SKUA_BINDS_SUM));
}

/* Text compares by bytes, so the collations that say so change nothing. */
static const skua_ast_expr *parse_collation(skua_parser *p, const skua_ast_expr *left) {
    static const char *const by_bytes[] = {"C", "POSIX", "ucs_basic", "binary"};
    skua_qualified_name name = skua_parse_qualified_name(p, 2);
    const char *collation = name.parts.items[name.parts.count - 1].text;
    for (size_t index = 0; !p->failed && index < SKUA_COUNT_OF(by_bytes); index++)
        if (skua_names_match(collation, by_bytes[index]))
            return left;
    if (!p->failed &&
        skua_parser_fail(p, SKUA_NOT_SUPPORTED, name.span, "collation \"%s\" is not supported", collation))
        skua_error_hint(p->cx, "Text compares by bytes, as with COLLATE \"C\".");
    return left;
}

static const skua_ast_expr *parse_suffix(skua_parser *p, size_t first, const skua_ast_expr *left,
                                         skua_precedence loosest) {
    if (skua_sees(p, ",") || skua_sees(p, ")"))
        return NULL;
    if (skua_accept(p, "COLLATE"))
        return parse_collation(p, left);
    if (skua_accept(p, "::"))
        return skua_ast_cast(p, first, left, skua_parse_cast_type(p));
    const skua_ast_expr *node = skua_parse_access(p, first, left);
    if (!node)
        node = parse_symbol(p, first, left, loosest);
    if (!node && loosest <= SKUA_BINDS_CONCATENATION)
        node = parse_json_test(p, first, left);
    if (!node)
        node = skua_parse_time_suffix(p, first, left, loosest);
    if (!node && loosest <= SKUA_BINDS_MEMBERSHIP)
        node = parse_membership(p, first, left);
    if (!node && loosest <= SKUA_BINDS_COMPARISON)
        node = parse_comparison(p, first, left);
    if (!node && loosest <= SKUA_BINDS_IS)
        node = parse_is(p, first, left);
    if (!node && loosest <= SKUA_BINDS_AND)
        node = parse_junction(p, first, left, SKUA_AST_AND);
    if (!node && loosest == SKUA_BINDS_OR)
        node = parse_junction(p, first, left, SKUA_AST_OR);
    return node;
}

static const skua_ast_expr *parse_nested(skua_parser *p, skua_precedence loosest) {
    skua_nest(p);
    const skua_ast_expr *node = skua_parse_operand(p, loosest);
    skua_unnest(p);
    return node;
}

static const skua_ast_expr *parse_prefixed(skua_parser *p) {
    size_t first = p->token.start;
    if (skua_accept(p, "NOT"))
        return skua_ast_node(p, SKUA_AST_NOT, first, parse_nested(p, SKUA_BINDS_NOT), NULL);
    if (skua_accept(p, "-"))
        return skua_ast_negate(p, first, parse_nested(p, SKUA_BINDS_SIGN));
    if (skua_accept(p, "+"))
        return skua_ast_operator(p, "+", first, parse_nested(p, SKUA_BINDS_SIGN), NULL);
    static const struct {
        const char *symbol;
        const char *function;
    } others[] = {{"~", "bitwise_not"}, {"@", "abs"}, {"|/", "sqrt"}, {"||/", "cbrt"}};
    for (size_t index = 0; p->token.kind == SKUA_TOKEN_SYMBOL && index < SKUA_COUNT_OF(others); index++)
        if (skua_accept(p, others[index].symbol))
            return skua_ast_operator(p, others[index].function, first, parse_nested(p, SKUA_BINDS_SUM), NULL);
    return skua_parse_primary(p);
}

const skua_ast_expr *skua_parse_operand(skua_parser *p, skua_precedence loosest) {
    size_t first = p->token.start;
    const skua_ast_expr *left = parse_prefixed(p);
    for (const skua_ast_expr *longer; (longer = parse_suffix(p, first, left, loosest));)
        left = longer;
    return left;
}

const skua_ast_expr *skua_parse_expr(skua_parser *p) {
    return skua_parse_operand(p, SKUA_BINDS_OR);
}
