/* FROM: tables, files, table functions, subqueries and joins. */
#include "base/text.h"
#include "expr/function.h"
#include "sql/parse/grammar.h"
#include "table/files/file_kind.h"
#include "table/table.h"

enum { MOST_NOTED_RELATIONS = 256 };

static skua_ast_source *new_source(skua_parser *p, skua_ast_source_kind kind) {
    skua_ast_source *source = SKUA_NEW(p->arena, skua_ast_source);
    source->kind = kind;
    if ((kind == SKUA_AST_TABLE || kind == SKUA_AST_TABLE_FUNCTION) && p->relations.count < MOST_NOTED_RELATIONS)
        SKUA_PUSH(p->arena, &p->relations, source);
    return source;
}

static skua_ast_source *parse_file(skua_parser *p) {
    skua_ast_source *source = new_source(p, SKUA_AST_TABLE_FUNCTION);
    source->span = source->name.span = skua_token_span(p->token);
    const char *path = skua_parse_string(p);
    SKUA_PUSH(p->arena, &source->name.parts,
              (skua_name){skua_file_reader_name(skua_file_kind_of(path).format), source->span});
    SKUA_PUSH(p->arena, &source->arguments, (skua_ast_argument){.value = skua_ast_quoted(p, source->span.start, path)});
    return source;
}

skua_ast_argument skua_parse_argument(skua_parser *p, bool follows_named) {
    skua_ast_argument argument = {0};
    skua_token next = skua_token_after(p, p->token);
    bool is_word = p->token.kind == SKUA_TOKEN_WORD || p->token.kind == SKUA_TOKEN_QUOTED_NAME;
    if (is_word && (skua_phrase_at(p, next, "=>") || skua_phrase_at(p, next, ":=") || skua_phrase_at(p, next, "="))) {
        argument.name = skua_parse_label(p);
        skua_advance(p);
    } else if (follows_named) {
        skua_parser_fail(p, SKUA_SYNTAX_ERROR, skua_token_span(p->token),
                         "a positional argument cannot follow a named one");
    }
    argument.value = skua_parse_expr(p);
    return argument;
}

static void parse_argument(skua_parser *p, skua_ast_source *source) {
    uint32_t count = source->arguments.count;
    SKUA_PUSH(p->arena, &source->arguments,
              skua_parse_argument(p, count > 0 && source->arguments.items[count - 1].name.text));
}

/* UNNEST, or a function that gives the rows of an array, which `function` then describes. */
static skua_ast_source *parse_unnest(skua_parser *p, const skua_function *function) {
    size_t first = p->token.start;
    skua_ast_source *source = new_source(p, SKUA_AST_UNNEST);
    source->name = skua_parse_qualified_name(p, 1);
    skua_ast_exprs arrays = skua_parse_parenthesized(p);
    if (function) {
        skua_ast_expr *array = skua_ast_named_call(p, first, function->rows_of, function->rows_of);
        array->args = arrays;
        SKUA_PUSH(p->arena, &source->arguments, {.value = array});
        source->item_name = function->item_name;
    } else {
        SKUA_EACH(array, arrays)
            SKUA_PUSH(p->arena, &source->arguments, {.value = *array});
    }
    source->with_ordinality = skua_accept(p, "WITH ORDINALITY");
    source->span = skua_span_since(p, first);
    return source;
}

static const skua_function *next_row_function(skua_parser *p) {
    if (p->token.kind != SKUA_TOKEN_WORD || !skua_phrase_at(p, skua_token_after(p, p->token), "("))
        return NULL;
    const skua_function *function = skua_function_find(skua_token_text(p));
    return function && function->rows_of ? function : NULL;
}

/* Trino's, Spark's, the standard's and DuckDB's spellings. */
static void parse_time_travel(skua_parser *p, skua_ast_source *source) {
    static const char *const forms[][2] = {
        {"FOR VERSION AS OF", SKUA_AS_OF_VERSION},
        {"FOR TIMESTAMP AS OF", SKUA_AS_OF_TIMESTAMP},
        {"VERSION AS OF", SKUA_AS_OF_VERSION},
        {"TIMESTAMP AS OF", SKUA_AS_OF_TIMESTAMP},
        {"FOR SYSTEM_VERSION AS OF", SKUA_AS_OF_VERSION},
        {"FOR SYSTEM_TIME AS OF", SKUA_AS_OF_TIMESTAMP},
        {"AT ( VERSION =>", SKUA_AS_OF_VERSION},
        {"AT ( TIMESTAMP =>", SKUA_AS_OF_TIMESTAMP},
    };
    size_t first = p->token.start;
    for (size_t index = 0; index < SKUA_COUNT_OF(forms); index++) {
        if (!skua_accept(p, forms[index][0]))
            continue;
        skua_ast_argument argument = {.name = {forms[index][1], skua_span_since(p, first)}};
        argument.value = skua_parse_expr(p);
        SKUA_PUSH(p->arena, &source->arguments, argument);
        if (strchr(forms[index][0], '('))
            skua_expect(p, ")");
        return;
    }
}

skua_ast_source *skua_parse_relation(skua_parser *p) {
    static const skua_refusal refused[] = {{"VALUES (", "VALUES without parentheses around it in FROM"},
                                           {"JSON_TABLE (", "JSON_TABLE"},
                                           {"JSON_TO_RECORD (", "json_to_record"},
                                           {"JSONB_TO_RECORD (", "jsonb_to_record"},
                                           {"JSON_TO_RECORDSET (", "json_to_recordset"},
                                           {"JSONB_TO_RECORDSET (", "jsonb_to_recordset"},
                                           {"CROSSTAB (", "crosstab"},
                                           {0}};
    if (p->token.kind == SKUA_TOKEN_STRING)
        return parse_file(p);
    skua_refuse_any(p, refused);
    const skua_function *function = next_row_function(p);
    if (function || skua_sees(p, "UNNEST ("))
        return parse_unnest(p, function);
    skua_ast_source *source = new_source(p, SKUA_AST_TABLE);
    source->name = skua_parse_qualified_name(p, SKUA_MAX_NAME_PARTS);
    if (skua_accept(p, "(")) {
        source->kind = SKUA_AST_TABLE_FUNCTION;
        if (!skua_sees(p, ")")) {
            do
                parse_argument(p, source);
            while (skua_accept(p, ","));
        }
        skua_expect(p, ")");
        source->with_ordinality = skua_accept(p, "WITH ORDINALITY");
    }
    source->span = skua_span_since(p, source->name.span.start);
    parse_time_travel(p, source);
    return source;
}

/* A subquery or a join. */
static skua_ast_source *parse_parenthesized(skua_parser *p) {
    size_t first = p->previous.start;
    skua_ast_source *source;
    if (skua_sees_query(p)) {
        source = new_source(p, SKUA_AST_DERIVED);
        source->query = skua_parse_full_query(p);
    } else {
        skua_nest(p);
        source = skua_parse_joins(p);
        if (source->kind == SKUA_AST_DERIVED && !source->alias.text && skua_sees_query_continue(p))
            source->query = skua_continue_query(p, source->query);
        skua_unnest(p);
    }
    skua_expect(p, ")");
    source->span = skua_span_since(p, first);
    return source;
}

static skua_ast_source *parse_table(skua_parser *p) {
    static const skua_refusal refused[] = {{"LATERAL VIEW"},
                                           {"ASOF", "ASOF JOIN"},
                                           {"MATCH_RECOGNIZE ( PARTITION BY", "MATCH_RECOGNIZE"},
                                           {"MATCH_RECOGNIZE ( ORDER BY", "MATCH_RECOGNIZE"},
                                           {"MATCH_RECOGNIZE ( MEASURES", "MATCH_RECOGNIZE"},
                                           {"MATCH_RECOGNIZE ( PATTERN (", "MATCH_RECOGNIZE"},
                                           {"POSITIONAL JOIN"},
                                           {0}};
    bool lateral = skua_accept(p, "LATERAL");
    skua_ast_source *source = skua_accept(p, "(") ? parse_parenthesized(p) : skua_parse_relation(p);
    source->lateral |= lateral;
    skua_refuse_any(p, refused);
    if (!source->alias.text) {
        source->alias = skua_parse_optional_alias(p);
        if (source->alias.text)
            source->column_aliases = skua_parse_optional_names(p);
    }
    skua_refuse_any(p, refused);
    return skua_accept(p, "TABLESAMPLE") ? skua_parse_sample(p, source) : source;
}

/* Takes the words up to and including JOIN. */
static bool accept_join(skua_parser *p, skua_ast_join_kind *out) {
    static const struct {
        const char *phrase;
        skua_ast_join_kind kind;
        bool may_be_outer;
    } kinds[] = {
        {"INNER", SKUA_AST_INNER_JOIN},       {"LEFT SEMI", SKUA_AST_SEMI_JOIN},  {"LEFT ANTI", SKUA_AST_ANTI_JOIN},
        {"SEMI", SKUA_AST_SEMI_JOIN},         {"ANTI", SKUA_AST_ANTI_JOIN},       {"LEFT", SKUA_AST_LEFT_JOIN, true},
        {"RIGHT", SKUA_AST_RIGHT_JOIN, true}, {"FULL", SKUA_AST_FULL_JOIN, true},
    };
    skua_refuse_any(p, (const skua_refusal[]){{"RIGHT SEMI JOIN"}, {"RIGHT ANTI JOIN"}, {0}});
    for (size_t index = 0; index < SKUA_COUNT_OF(kinds); index++) {
        if (!skua_accept(p, kinds[index].phrase))
            continue;
        if (kinds[index].may_be_outer)
            skua_accept(p, "OUTER");
        skua_expect(p, "JOIN");
        *out = kinds[index].kind;
        return true;
    }
    *out = SKUA_AST_INNER_JOIN;
    return skua_accept(p, "JOIN");
}

static skua_ast_source *join_of(skua_parser *p, const skua_ast_source *left, const skua_ast_source *right) {
    skua_ast_source *join = new_source(p, SKUA_AST_JOIN);
    join->left = left;
    join->right = right;
    join->span = skua_span_since(p, left->span.start);
    return join;
}

static skua_ast_source *parse_qualified_join(skua_parser *p, const skua_ast_source *left) {
    /* In `a JOIN b JOIN c ON x ON y` the right side is a join itself. */
    skua_nest(p);
    skua_ast_source *join = join_of(p, left, skua_parse_joins(p));
    skua_unnest(p);
    if (skua_accept(p, "ON")) {
        join->condition = skua_parse_expr(p);
    } else if (skua_accept(p, "USING")) {
        if (!skua_sees(p, "("))
            skua_expect(p, "(");
        join->using_columns = skua_parse_optional_names(p);
        skua_refuse_any(p, (const skua_refusal[]){{"AS", "an alias for the columns of USING"}, {0}});
    } else {
        skua_syntax_error(p, "ON or USING");
    }
    return join;
}

skua_ast_source *skua_parse_joins(skua_parser *p) {
    skua_ast_source *left = parse_table(p);
    for (;;) {
        if (skua_accept(p, "CROSS")) {
            skua_expect(p, "JOIN");
            left = join_of(p, left, parse_table(p));
            continue;
        }
        bool natural = skua_accept(p, "NATURAL");
        skua_ast_join_kind kind;
        if (!accept_join(p, &kind)) {
            if (natural)
                skua_syntax_error(p, "JOIN");
            return left;
        }
        left = natural ? join_of(p, left, parse_table(p)) : parse_qualified_join(p, left);
        left->join = kind;
        left->natural = natural;
    }
}

const skua_ast_source *skua_parse_from(skua_parser *p) {
    const skua_ast_source *source = skua_parse_joins(p);
    while (skua_accept(p, ","))
        source = join_of(p, source, skua_parse_joins(p));
    return source;
}
