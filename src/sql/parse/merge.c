/* MERGE. */
#include "sql/parse/grammar.h"

static void parse_insert_action(skua_parser *p, const char *target_name, skua_ast_merge_clause *clause) {
    clause->action = SKUA_MERGE_INSERT;
    clause->takes_all = skua_accept(p, "*") || skua_accept(p, "BY NAME");
    if (clause->takes_all || skua_accept(p, "DEFAULT VALUES"))
        return;
    if (skua_accept(p, "(")) {
        do
            SKUA_PUSH(p->arena, &clause->columns, skua_parse_target_column(p, target_name));
        while (skua_accept(p, ","));
        skua_expect(p, ")");
    }
    skua_refuse_any(p, (const skua_refusal[]){{"OVERRIDING"}, {0}});
    skua_expect(p, "VALUES");
    skua_expect(p, "(");
    clause->values = skua_parse_exprs(p);
    skua_expect(p, ")");
}

static void parse_action(skua_parser *p, const char *target_name, skua_ast_merge_clause *clause) {
    bool has_target_row = clause->rows != SKUA_MERGE_SOURCE_ONLY;
    if (skua_accept(p, "DO NOTHING")) {
        clause->action = SKUA_MERGE_NOTHING;
    } else if (has_target_row && skua_accept(p, "DELETE")) {
        clause->action = SKUA_MERGE_DELETE;
    } else if (has_target_row && skua_accept(p, "UPDATE")) {
        clause->action = SKUA_MERGE_UPDATE;
        skua_expect(p, "SET");
        clause->takes_all = clause->rows == SKUA_MERGE_MATCHED && skua_accept(p, "*");
        if (!clause->takes_all)
            clause->assignments = skua_parse_assignments(p, target_name);
    } else if (!has_target_row && skua_accept(p, "INSERT")) {
        parse_insert_action(p, target_name, clause);
    } else {
        skua_syntax_error(p, has_target_row ? "UPDATE, DELETE or DO NOTHING" : "INSERT or DO NOTHING");
    }
}

static skua_ast_merge_clause parse_clause(skua_parser *p, const char *target_name) {
    size_t first = p->previous.start;
    skua_ast_merge_clause clause = {0};
    bool is_unmatched = skua_accept(p, "NOT");
    skua_expect(p, "MATCHED");
    if (is_unmatched)
        clause.rows = !skua_accept(p, "BY TARGET") && skua_accept(p, "BY SOURCE") ? SKUA_MERGE_TARGET_ONLY
                                                                                  : SKUA_MERGE_SOURCE_ONLY;
    if (skua_accept(p, "AND"))
        clause.condition = skua_parse_expr(p);
    skua_expect(p, "THEN");
    parse_action(p, target_name, &clause);
    clause.span = skua_span_since(p, first);
    return clause;
}

void skua_parse_merge(skua_parser *p, skua_ast_statement *out) {
    out->kind = SKUA_AST_MERGE;
    skua_expect(p, "INTO");
    const char *target_name = skua_parse_changed_table(p, out);
    skua_expect(p, "USING");
    skua_ast_source join = {.kind = SKUA_AST_JOIN, .span = out->name.span, .left = out->source};
    join.right = skua_parse_joins(p);
    skua_expect(p, "ON");
    join.condition = skua_parse_expr(p);
    out->source = skua_arena_copy(p->arena, &join, sizeof join);
    bool is_closed[SKUA_MERGE_TARGET_ONLY + 1] = {0};
    skua_expect(p, "WHEN");
    do {
        skua_ast_merge_clause clause = parse_clause(p, target_name);
        if (is_closed[clause.rows])
            skua_parser_fail(p, SKUA_SYNTAX_ERROR, clause.span,
                             "an earlier WHEN clause takes all the rows of this one");
        is_closed[clause.rows] |= !clause.condition;
        SKUA_PUSH(p->arena, &out->merge_clauses, clause);
    } while (skua_accept(p, "WHEN"));
    skua_refuse_write_endings(p);
}
