/* Queries: WITH, VALUES, set operations, ORDER BY and LIMIT. */
#include "base/text.h"
#include "sql/parse/grammar.h"

static skua_ast_query *new_query(skua_parser *p, skua_ast_query_kind kind, size_t first) {
    skua_ast_query *query = SKUA_NEW(p->arena, skua_ast_query);
    query->kind = kind;
    query->span = skua_span_since(p, first);
    return query;
}

static skua_ast_query *query_over(skua_parser *p, skua_ast_query_kind kind, const skua_ast_query *branch) {
    skua_ast_query *query = new_query(p, kind, branch->span.start);
    SKUA_PUSH(p->arena, &query->branches, branch);
    return query;
}

skua_ast_query *skua_ast_select_all(skua_parser *p, const skua_ast_source *source) {
    skua_ast_query *query = new_query(p, SKUA_AST_SELECT, source->span.start);
    const skua_ast_expr *star = skua_ast_node(p, SKUA_AST_STAR, source->span.start, NULL, NULL);
    SKUA_PUSH(p->arena, &query->select.items, (skua_ast_select_item){.expr = star});
    query->select.from = source;
    return query;
}

/* As in Trino, a row of one value needs no parentheses. */
static skua_ast_exprs parse_row(skua_parser *p) {
    skua_ast_exprs row = {0};
    if (skua_accept(p, "(") || skua_accept(p, "ROW (")) {
        row = skua_parse_exprs(p);
        skua_expect(p, ")");
    } else {
        SKUA_PUSH(p->arena, &row, skua_parse_expr(p));
    }
    return row;
}

static void parse_values(skua_parser *p, skua_ast_query *query) {
    do {
        size_t first = p->token.start;
        skua_ast_exprs row = parse_row(p);
        SKUA_PUSH(p->arena, &query->rows, row);
        if (row.count != query->rows.items[0].count)
            skua_parser_fail(p, SKUA_SYNTAX_ERROR, skua_span_since(p, first),
                             "VALUES lists must all be the same length");
    } while (skua_accept(p, ",") && !skua_sees_end_of_list(p));
}

static skua_ast_query *parse_term(skua_parser *p) {
    static const skua_refusal refused[] = {{"INSERT", "INSERT inside a query"},
                                           {"UPDATE", "UPDATE inside a query"},
                                           {"DELETE", "DELETE inside a query"},
                                           {"MERGE", "MERGE inside a query"},
                                           {0}};
    size_t first = p->token.start;
    if (skua_accept(p, "(")) {
        skua_ast_query *inner = skua_parse_full_query(p);
        skua_expect(p, ")");
        return inner;
    }
    if (skua_accept(p, "TABLE"))
        return skua_ast_select_all(p, skua_parse_relation(p));
    skua_ast_query *query = new_query(p, SKUA_AST_SELECT, first);
    if (skua_sees(p, "SELECT") || skua_sees(p, "FROM")) {
        skua_parse_select(p, &query->select);
    } else if (skua_accept(p, "VALUES")) {
        query->kind = SKUA_AST_VALUES;
        parse_values(p, query);
    } else {
        skua_refuse_any(p, refused);
        skua_syntax_error(p, "a query");
    }
    query->span = skua_span_since(p, first);
    return query;
}

static skua_ast_query *parse_intersections(skua_parser *p, skua_ast_query *left) {
    for (bool in_run = false; skua_accept(p, "INTERSECT"); in_run = true) {
        skua_ast_query_kind kind = skua_accept(p, "ALL") ? SKUA_AST_INTERSECT_ALL : SKUA_AST_INTERSECT;
        if (kind == SKUA_AST_INTERSECT)
            skua_accept(p, "DISTINCT");
        skua_refuse_any(p, (const skua_refusal[]){{"BY NAME", "INTERSECT BY NAME"}, {"CORRESPONDING"}, {0}});
        if (!in_run || left->kind != kind)
            left = query_over(p, kind, left);
        SKUA_PUSH(p->arena, &left->branches, parse_term(p));
        left->span = skua_span_since(p, left->span.start);
    }
    return left;
}

static bool accept_set_operator(skua_parser *p, skua_ast_query_kind *out, bool *by_name) {
    if (skua_accept(p, "UNION"))
        *out = skua_accept(p, "ALL") ? SKUA_AST_UNION_ALL : SKUA_AST_UNION;
    else if (skua_accept(p, "EXCEPT"))
        *out = skua_accept(p, "ALL") ? SKUA_AST_EXCEPT_ALL : SKUA_AST_EXCEPT;
    else
        return false;
    if (*out == SKUA_AST_UNION || *out == SKUA_AST_EXCEPT)
        skua_accept(p, "DISTINCT");
    *by_name = (*out == SKUA_AST_UNION || *out == SKUA_AST_UNION_ALL) && skua_accept(p, "BY NAME");
    skua_refuse_any(p, (const skua_refusal[]){{"BY NAME", "EXCEPT BY NAME"}, {"CORRESPONDING"}, {0}});
    return true;
}

/* A run of one operator is one node, however long. */
static skua_ast_query *parse_set_operations(skua_parser *p, skua_ast_query *first_term) {
    skua_ast_query *left = parse_intersections(p, first_term);
    bool in_run = false, by_name;
    for (skua_ast_query_kind kind; accept_set_operator(p, &kind, &by_name); in_run = true) {
        if (!in_run || left->kind != kind || left->by_name != by_name)
            left = query_over(p, kind, left);
        left->by_name = by_name;
        SKUA_PUSH(p->arena, &left->branches, parse_intersections(p, parse_term(p)));
        left->span = skua_span_since(p, left->span.start);
    }
    return left;
}

static skua_ast_sort_item parse_direction(skua_parser *p, const skua_ast_expr *expr) {
    skua_ast_sort_item item = {.expr = expr};
    skua_refuse_any(p, (const skua_refusal[]){{"USING", "ORDER BY USING"}, {0}});
    item.descending = !skua_accept(p, "ASC") && skua_accept(p, "DESC");
    item.nulls_first = item.descending;
    if (skua_accept(p, "NULLS")) {
        item.nulls_first = skua_accept(p, "FIRST");
        if (!item.nulls_first && !skua_accept(p, "LAST"))
            skua_syntax_error(p, "FIRST or LAST");
    }
    return item;
}

skua_ast_sort_items skua_parse_sort_items(skua_parser *p) {
    skua_ast_sort_items items = {0};
    do
        SKUA_PUSH(p->arena, &items, parse_direction(p, skua_parse_expr(p)));
    while (skua_accept(p, ","));
    return items;
}

static void parse_order_by(skua_parser *p, skua_ast_query *query) {
    skua_expect(p, "BY");
    if (skua_accept(p, "ALL"))
        SKUA_PUSH(p->arena, &query->order_by, parse_direction(p, NULL));
    else
        query->order_by = skua_parse_sort_items(p);
}

static bool accept_rows(skua_parser *p) {
    return skua_accept(p, "ROWS") || skua_accept(p, "ROW");
}

static const skua_ast_expr *parse_fetch(skua_parser *p, skua_ast_query *query) {
    size_t first = p->previous.start;
    if (!skua_accept(p, "NEXT"))
        skua_expect(p, "FIRST");
    const skua_ast_expr *count;
    if (accept_rows(p)) {
        count = skua_ast_integer(p, first, 1);
    } else {
        count = skua_parse_expr(p);
        if (!accept_rows(p))
            skua_syntax_error(p, "ROWS");
    }
    query->with_ties = skua_accept(p, "WITH TIES");
    if (!query->with_ties)
        skua_expect(p, "ONLY");
    else if (query->order_by.count == 0)
        skua_parser_fail(p, SKUA_SYNTAX_ERROR, skua_span_since(p, first),
                         "WITH TIES cannot be specified without ORDER BY clause");
    return count;
}

static bool ends_after(const skua_parser *p, size_t token_count) {
    skua_parser ahead = *p;
    while (token_count-- > 0)
        skua_advance(&ahead);
    return skua_sees_end_of_list(&ahead);
}

static void parse_limits(skua_parser *p, skua_ast_query *query) {
    for (;;) {
        size_t first = p->token.start;
        if (!query->limit && skua_accept(p, "LIMIT")) {
            if (skua_phrase_at(p, skua_token_after(p, p->token), "%") && ends_after(p, 2))
                skua_refuse(p, "a limit in percent");
            query->limit = skua_accept(p, "ALL") ? skua_ast_null(p, first) : skua_parse_expr(p);
            skua_refuse_any(p, (const skua_refusal[]){{",", "LIMIT offset, count"}, {0}});
        } else if (!query->limit && skua_accept(p, "FETCH")) {
            query->limit = parse_fetch(p, query);
        } else if (!query->offset && skua_accept(p, "OFFSET")) {
            query->offset = skua_parse_expr(p);
            accept_rows(p);
        } else {
            return;
        }
    }
}

static bool sees_limits(skua_parser *p) {
    return skua_sees(p, "LIMIT") || skua_sees(p, "OFFSET") || skua_sees(p, "FETCH");
}

/* Clauses after a query in parentheses become its own, unless it has such clauses already. */
static skua_ast_query *parse_rest(skua_parser *p, skua_ast_query *first_term) {
    static const skua_refusal locks[] = {{"FOR UPDATE"}, {"FOR SHARE"}, {"FOR NO KEY UPDATE"}, {"FOR KEY SHARE"}, {0}};
    skua_ast_query *query = parse_set_operations(p, first_term);
    if (skua_accept(p, "ORDER")) {
        if (query->order_by.count > 0 || query->limit || query->offset)
            query = query_over(p, SKUA_AST_NESTED, query);
        parse_order_by(p, query);
    }
    if (sees_limits(p)) {
        if (query->limit || query->offset)
            query = query_over(p, SKUA_AST_NESTED, query);
        parse_limits(p, query);
    }
    skua_refuse_any(p, locks);
    return query;
}

static skua_ast_cte parse_cte(skua_parser *p) {
    skua_ast_cte cte = {.name = skua_parse_name(p)};
    cte.columns = skua_parse_optional_names(p);
    skua_expect(p, "AS");
    cte.materialized = !skua_accept(p, "NOT MATERIALIZED") && skua_accept(p, "MATERIALIZED");
    skua_expect(p, "(");
    cte.query = skua_parse_full_query(p);
    skua_expect(p, ")");
    skua_refuse_any(p, (const skua_refusal[]){{"SEARCH", "the SEARCH clause"}, {"CYCLE", "the CYCLE clause"}, {0}});
    return cte;
}

static void forget_uses_of_cte(skua_parser *p, uint32_t first, const char *name) {
    uint32_t kept = first;
    for (uint32_t index = first; index < p->relations.count; index++) {
        const skua_ast_source *source = p->relations.items[index];
        const skua_names *parts = &source->name.parts;
        if (source->kind != SKUA_AST_TABLE || parts->count != 1 || !skua_names_match(parts->items[0].text, name))
            p->relations.items[kept++] = source;
    }
    p->relations.count = kept;
}

skua_ast_query skua_parse_ctes(skua_parser *p) {
    skua_ast_query with = {.recursive = !skua_sees(p, "RECURSIVE AS") && skua_accept(p, "RECURSIVE")};
    do
        SKUA_PUSH(p->arena, &with.ctes, parse_cte(p));
    while (skua_accept(p, ","));
    return with;
}

static skua_ast_query *parse_with(skua_parser *p) {
    uint32_t first_relation = p->relations.count;
    skua_ast_query with = skua_parse_ctes(p);
    skua_ast_query *query = parse_rest(p, parse_term(p));
    if (query->ctes.count > 0)
        query = query_over(p, SKUA_AST_NESTED, query);
    for (uint32_t cte = 0; cte < with.ctes.count && !p->failed; cte++)
        forget_uses_of_cte(p, first_relation, with.ctes.items[cte].name.text);
    query->ctes = with.ctes;
    query->recursive = with.recursive;
    return query;
}

skua_ast_query *skua_parse_full_query(skua_parser *p) {
    bool is_outermost = p->nesting == 0;
    skua_nest(p);
    skua_ast_query *query = skua_accept(p, "WITH") ? parse_with(p) : parse_rest(p, parse_term(p));
    skua_unnest(p);
    if (is_outermost)
        query->relations = p->relations;
    return query;
}

/* VALUES is not reserved, so it starts a query only before what cannot follow a column. */
static bool sees_values(skua_parser *p) {
    if (!skua_sees(p, "VALUES"))
        return false;
    skua_token next = skua_token_after(p, p->token), third = skua_token_after(p, next);
    return next.kind == SKUA_TOKEN_NUMBER || next.kind == SKUA_TOKEN_STRING || skua_phrase_at(p, next, "(") ||
           skua_phrase_at(p, next, "NULL") || skua_phrase_at(p, next, "TRUE") || skua_phrase_at(p, next, "FALSE") ||
           skua_phrase_at(p, next, "ROW (") || skua_phrase_at(p, next, "CAST (") ||
           skua_phrase_at(p, next, "ARRAY [") ||
           (third.kind == SKUA_TOKEN_STRING &&
            (skua_phrase_at(p, next, "DATE") || skua_phrase_at(p, next, "TIMESTAMP")));
}

bool skua_sees_query(skua_parser *p) {
    return skua_sees(p, "SELECT") || skua_sees(p, "WITH") || sees_values(p) || skua_sees(p, "TABLE") ||
           skua_sees(p, "FROM");
}

bool skua_sees_query_continue(skua_parser *p) {
    return skua_sees(p, "UNION") || skua_sees(p, "INTERSECT") || skua_sees(p, "EXCEPT") || skua_sees(p, "ORDER") ||
           sees_limits(p);
}

skua_ast_query *skua_continue_query(skua_parser *p, const skua_ast_query *start) {
    return parse_rest(p, skua_arena_copy(p->arena, start, sizeof *start));
}
