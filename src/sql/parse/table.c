/* Statements about a whole table: CREATE of a temporary one, DROP, TRUNCATE, ANALYZE and SHOW STATS. */
#include "sql/parse/define.h"

static const skua_refusal REFUSED_CONSTRAINTS[] = {{"CHECK (", "a CHECK constraint"},
                                                   {"FOREIGN KEY", "a foreign key"},
                                                   {"EXCLUDE USING", "an exclusion constraint"},
                                                   {0}};

/* Without a `column`, the key lists its own. False if none comes next. */
static bool accept_key(skua_parser *p, const char *name, const skua_name *column, skua_ast_statement *out) {
    size_t first = p->token.start;
    skua_ast_key key = {.name = name, .is_primary = skua_accept(p, "PRIMARY KEY")};
    if (!key.is_primary && !skua_accept(p, "UNIQUE"))
        return false;
    key.nulls_collide = !key.is_primary && !skua_accept(p, "NULLS DISTINCT") && skua_accept(p, "NULLS NOT DISTINCT");
    key.span = skua_span_since(p, first);
    if (column)
        SKUA_PUSH(p->arena, &key.columns, *column);
    else if (skua_sees(p, "("))
        key.columns = skua_parse_optional_names(p);
    else
        skua_syntax_error(p, "\"(\"");
    skua_refuse_any(p, (const skua_refusal[]){{"DEFERRABLE"}, {"INCLUDE"}, {0}});
    SKUA_PUSH(p->arena, &out->keys, key);
    return true;
}

static void parse_default(skua_parser *p, skua_ast_definition *column) {
    if (column->default_text)
        skua_parser_fail(p, SKUA_SYNTAX_ERROR, skua_token_span(p->previous), "column \"%s\" has two defaults",
                         column->name.text);
    size_t first = p->token.start;
    skua_parse_operand(p, SKUA_BINDS_COMPARISON);
    column->default_span = skua_span_since(p, first);
    column->default_text = skua_arena_text(p->arena, p->text + first, column->default_span.length);
}

void skua_refuse_serial(skua_parser *p) {
    static const skua_refusal serials[] = {
        {"SERIAL", "type SERIAL"}, {"BIGSERIAL", "type BIGSERIAL"}, {"SMALLSERIAL", "type SMALLSERIAL"}, {0}};
    skua_refuse_any(p, serials);
}

static void parse_column(skua_parser *p, skua_ast_statement *out) {
    static const skua_refusal refused[] = {{"REFERENCES", "a foreign key"},
                                           {"GENERATED", "a generated column"},
                                           {"COLLATE"},
                                           {"COMMENT", "a comment in a temporary table"},
                                           {0}};
    skua_ast_definition column = {.name = skua_parse_name(p)};
    skua_refuse_serial(p);
    column.type = skua_parse_type(p);
    for (bool nullable = false;;) {
        const char *name = skua_accept(p, "CONSTRAINT") ? skua_parse_name(p).text : NULL;
        skua_refuse_any(p, refused);
        skua_refuse_any(p, REFUSED_CONSTRAINTS);
        if (skua_accept(p, "NOT NULL")) {
            column.not_null = true;
        } else if (skua_accept(p, "NULL")) {
            nullable = true;
        } else if (skua_accept(p, "DEFAULT")) {
            parse_default(p, &column);
        } else if (!accept_key(p, name, &column.name, out)) {
            if (name)
                skua_syntax_error(p, "a constraint");
            break;
        }
        if (nullable && column.not_null)
            skua_parser_fail(p, SKUA_SYNTAX_ERROR, skua_token_span(p->previous),
                             "column \"%s\" is both NULL and NOT NULL", column.name.text);
    }
    SKUA_PUSH(p->arena, &out->definitions, column);
}

static void parse_element(skua_parser *p, skua_ast_statement *out) {
    skua_refuse_any(p, (const skua_refusal[]){{"LIKE", "LIKE for a temporary table"}, {0}});
    const char *name = skua_accept(p, "CONSTRAINT") ? skua_parse_name(p).text : NULL;
    skua_refuse_any(p, REFUSED_CONSTRAINTS);
    bool is_key = name || skua_sees(p, "PRIMARY KEY") || skua_sees(p, "UNIQUE (") || skua_sees(p, "UNIQUE NULLS");
    if (!is_key)
        parse_column(p, out);
    else if (!accept_key(p, name, NULL, out))
        skua_syntax_error(p, "PRIMARY KEY or UNIQUE");
}

static void parse_options(skua_parser *p) {
    static const skua_refusal refused[] = {{"PARTITIONED BY", "PARTITIONED BY for a temporary table"},
                                           {"PARTITION BY", "PARTITION BY for a temporary table"},
                                           {"TBLPROPERTIES", "TBLPROPERTIES for a temporary table"},
                                           {"LOCATION", "LOCATION for a temporary table"},
                                           {"USING", "USING for a temporary table"},
                                           {"WITH (", "WITH options for a temporary table"},
                                           {"INHERITS"},
                                           {"LIKE", "LIKE for a temporary table"},
                                           {"ON COMMIT DROP"},
                                           {"ON COMMIT DELETE ROWS"},
                                           {0}};
    skua_refuse_any(p, refused);
    skua_accept(p, "ON COMMIT PRESERVE ROWS");
}

bool skua_sees_column_definitions(skua_parser *p) {
    skua_token after_name = skua_token_after(p, skua_token_after(p, p->token));
    return skua_sees(p, "(") && !skua_phrase_at(p, after_name, ",") && !skua_phrase_at(p, after_name, ")");
}

void skua_parse_table_query(skua_parser *p, skua_ast_statement *out) {
    out->query = skua_parse_full_query(p);
    out->without_data = !skua_accept(p, "WITH DATA") && skua_accept(p, "WITH NO DATA");
}

void skua_parse_table(skua_parser *p, skua_ast_statement *out) {
    out->kind = SKUA_AST_CREATE_TABLE;
    out->name = skua_parse_qualified_name(p, SKUA_MAX_NAME_PARTS);
    if (skua_sees_column_definitions(p)) {
        skua_expect(p, "(");
        do
            parse_element(p, out);
        while (skua_accept(p, ","));
        skua_expect(p, ")");
        parse_options(p);
        if (p->parameter_count > 0)
            skua_parser_fail(p, SKUA_UNDEFINED_PARAMETER, out->name.span, "a default cannot have parameters");
        return;
    }
    out->columns = skua_parse_optional_names(p);
    parse_options(p);
    if (!skua_accept(p, "AS"))
        skua_syntax_error(p, "a type for each column, or AS and a query");
    skua_parse_table_query(p, out);
}

static void parse_table_names(skua_parser *p, skua_ast_statement *out) {
    do
        SKUA_PUSH(p->arena, &out->names, skua_parse_qualified_name(p, SKUA_MAX_NAME_PARTS));
    while (skua_accept(p, ","));
    skua_refuse_any(p, (const skua_refusal[]){{"CASCADE"}, {"RESTART IDENTITY"}, {0}});
    skua_accept(p, "RESTRICT");
}

void skua_parse_drop_table(skua_parser *p, skua_ast_statement *out) {
    skua_ast_define *define = skua_begin_define(p, SKUA_AST_DROP_TABLE, out);
    out->if_exists = skua_accept(p, "IF EXISTS");
    parse_table_names(p, out);
    define->purges = skua_accept(p, "PURGE");
}

void skua_parse_truncate(skua_parser *p, skua_ast_statement *out) {
    out->kind = SKUA_AST_TRUNCATE;
    skua_accept(p, "TABLE");
    parse_table_names(p, out);
}

/* Spark's form is ANALYZE TABLE t COMPUTE STATISTICS [FOR ALL COLUMNS | FOR COLUMNS a, b]. */
void skua_parse_analyze(skua_parser *p, skua_ast_statement *out) {
    out->kind = SKUA_AST_ANALYZE;
    skua_refuse_any(p, (const skua_refusal[]){{"(", "an option of ANALYZE"}, {"VERBOSE", "ANALYZE VERBOSE"}, {0}});
    if (p->token.kind == SKUA_TOKEN_STRING)
        skua_refuse(p, "ANALYZE of files outside a table");
    if (p->token.kind == SKUA_TOKEN_END || skua_sees(p, ";"))
        return;
    skua_accept(p, "TABLE");
    do {
        skua_ast_analyzed table = {skua_parse_qualified_name(p, SKUA_MAX_NAME_PARTS)};
        table.columns = skua_parse_optional_names(p);
        if (table.columns.count == 0 && skua_accept(p, "COMPUTE STATISTICS") && !skua_accept(p, "FOR ALL COLUMNS") &&
            skua_accept(p, "FOR COLUMNS")) {
            do
                SKUA_PUSH(p->arena, &table.columns, skua_parse_name(p));
            while (skua_accept(p, ","));
        }
        SKUA_PUSH(p->arena, &out->analyzed, table);
    } while (skua_accept(p, ","));
}

void skua_parse_show_stats(skua_parser *p, skua_ast_statement *out) {
    out->kind = SKUA_AST_SHOW_STATS;
    skua_refuse_any(
        p, (const skua_refusal[]){{"(", "SHOW STATS for a query"}, {"UNNEST (", "SHOW STATS for UNNEST"}, {0}});
    out->source = skua_parse_relation(p);
}
