/* CREATE TABLE in a catalog, and the statements that show the result. */
#include "sql/parse/define.h"

static skua_ast_column parse_element(skua_parser *p, skua_ast_define *out) {
    skua_refuse_table_constraint(p);
    skua_ast_column column = {.is_like = skua_accept(p, "LIKE")};
    column.name = skua_parse_qualified_name(p, column.is_like ? SKUA_MAX_NAME_PARTS : 1);
    if (column.is_like)
        skua_refuse_any(
            p, (const skua_refusal[]){{"INCLUDING", "LIKE with INCLUDING"}, {"EXCLUDING", "LIKE with EXCLUDING"}, {0}});
    else
        skua_parse_column_definition(p, out, &column);
    return column;
}

static void parse_provider(skua_parser *p) {
    if (skua_accept(p, "ICEBERG"))
        return;
    skua_name provider = skua_parse_label(p);
    if (skua_parser_fail(p, SKUA_NOT_SUPPORTED, provider.span, "CREATE TABLE USING %s is not supported", provider.text))
        skua_error_hint(p->cx, "A catalog's tables are Iceberg tables. COPY writes plain files.");
}

static bool accept_clause(skua_parser *p, skua_ast_define *out) {
    static const skua_refusal refused[] = {{"CLUSTERED BY"}, {"CLUSTER BY"}, {"INHERITS"},
                                           {"PARTITION OF"}, {"STORED AS"},  {"ROW FORMAT"},
                                           {"TABLESPACE"},   {"ON COMMIT"},  {0}};
    skua_refuse_any(p, refused);
    if (skua_accept(p, "USING"))
        parse_provider(p);
    else if (skua_accept(p, "PARTITIONED BY") || skua_accept(p, "PARTITION BY"))
        skua_parse_partitioning(p, out);
    else if (skua_accept(p, "SORTED BY"))
        skua_parse_sort_order(p, out);
    else if (skua_accept(p, "WRITE"))
        skua_parse_write_order(p, out);
    else if (skua_accept(p, "IDENTIFIER FIELDS"))
        skua_parse_identifiers(p, out, SKUA_ADD_IDENTIFIER);
    else if (skua_accept(p, "TBLPROPERTIES") || skua_accept(p, "OPTIONS") || skua_accept(p, "WITH"))
        skua_parse_properties(p, out, true);
    else
        return skua_accept_comment_or_location(p, out);
    return true;
}

static void refuse_repeats(skua_parser *p, const skua_ast_define *define) {
    static const char *const clauses[SKUA_DROP_REF + 1] = {[SKUA_CLEAR_PARTITIONING] = "partitioning",
                                                           [SKUA_CLEAR_SORT_ORDER] = "sort order",
                                                           [SKUA_CLEAR_IDENTIFIERS] = "identifier",
                                                           [SKUA_SET_LOCATION] = "location"};
    bool is_seen[SKUA_COUNT_OF(clauses)] = {0};
    SKUA_EACH(action, define->actions) {
        if (is_seen[action->kind] && clauses[action->kind])
            skua_parser_fail(p, SKUA_SYNTAX_ERROR, action->span, "the table's %s is given twice",
                             clauses[action->kind]);
        is_seen[action->kind] = true;
    }
}

static void parse_definition(skua_parser *p, skua_ast_define *define, skua_ast_statement *out) {
    out->name = skua_parse_qualified_name(p, SKUA_MAX_NAME_PARTS);
    if (skua_accept(p, "LIKE")) {
        define->other = skua_parse_qualified_name(p, SKUA_MAX_NAME_PARTS);
    } else if (skua_sees_column_definitions(p)) {
        skua_expect(p, "(");
        do
            SKUA_PUSH(p->arena, &define->columns, parse_element(p, define));
        while (skua_accept(p, ","));
        skua_expect(p, ")");
    } else {
        out->columns = skua_parse_optional_names(p);
    }
    while (accept_clause(p, define))
        continue;
    refuse_repeats(p, define);
    if (define->other.parts.count > 0)
        return;
    if (skua_accept(p, "AS"))
        skua_parse_table_query(p, out);
    else if (define->columns.count == 0)
        skua_syntax_error(p, "a type for each column, or AS and a query");
}

void skua_parse_catalog_table(skua_parser *p, skua_ast_statement *out) {
    parse_definition(p, skua_begin_define(p, SKUA_AST_CREATE_TABLE, out), out);
}

void skua_parse_replace_table(skua_parser *p, skua_ast_statement *out) {
    skua_ast_define *define = skua_begin_define(p, SKUA_AST_CREATE_TABLE, out);
    out->or_replace = define->must_exist = true;
    parse_definition(p, define, out);
}

void skua_parse_show_create_table(skua_parser *p, skua_ast_statement *out) {
    out->kind = SKUA_AST_SHOW_CREATE_TABLE;
    out->name = skua_parse_qualified_name(p, SKUA_MAX_NAME_PARTS);
}

void skua_parse_show_properties(skua_parser *p, skua_ast_statement *out) {
    skua_ast_define *define = skua_begin_define(p, SKUA_AST_SHOW_PROPERTIES, out);
    out->name = skua_parse_qualified_name(p, SKUA_MAX_NAME_PARTS);
    if (!skua_accept(p, "("))
        return;
    define->property = skua_parse_property_name(p);
    skua_expect(p, ")");
}
