/* Statements, and the entry points of sql/parser.h. */
#include "sql/parse/grammar.h"

static const skua_refusal REFUSED_STATEMENTS[] = {
    {"CLOSE"},  {"DECLARE"},   {"DISCARD"}, {"FETCH"}, {"GRANT"}, {"OPTIMIZE"}, {"PRAGMA"},
    {"REVOKE"}, {"SUMMARIZE"}, {"INSTALL"}, {"LOAD"},  {"DO"},    {0},
};

/* Refuses CREATE or DROP of a kind of object that other engines have. */
static void refuse_object(skua_parser *p, const char *verb) {
    static const char *const objects[] = {
        "CATALOG",       "PROCEDURE",      "INDEX",          "UNIQUE INDEX", "MATERIALIZED VIEW",
        "SEMANTIC VIEW", "RECURSIVE VIEW", "EXTERNAL TABLE", "USER",         "ROLE",
        "TOKEN",         "POLICY",         "MASK",           "SEQUENCE",     "TYPE",
        "TRIGGER",       "EXTENSION",      "SECRET"};
    for (size_t index = 0; index < SKUA_COUNT_OF(objects); index++)
        if (skua_sees(p, objects[index]))
            skua_refuse(p, skua_arena_format(p->arena, "%s %s", verb, objects[index]));
}

static void fail_on_parameters(skua_parser *p, skua_span span) {
    if (p->parameter_count > 0)
        skua_parser_fail(p, SKUA_INVALID_DEFINITION, span, "a stored query cannot have parameters");
}

static bool parse_switch(skua_parser *p) {
    if (skua_accept(p, "OFF") || skua_accept(p, "FALSE"))
        return false;
    if (!skua_accept(p, "ON"))
        skua_accept(p, "TRUE");
    return true;
}

static void parse_explain_option(skua_parser *p, skua_ast_explain *explain) {
    static const skua_refusal options[] = {{"BUFFERS", "EXPLAIN option BUFFERS"},
                                           {"TIMING", "EXPLAIN option TIMING"},
                                           {"SUMMARY", "EXPLAIN option SUMMARY"},
                                           {"SETTINGS", "EXPLAIN option SETTINGS"},
                                           {"WAL", "EXPLAIN option WAL"},
                                           {"FORMAT XML"},
                                           {"FORMAT YAML"},
                                           {0}};
    skua_refuse_any(p, options);
    if (skua_accept(p, "ANALYZE") || skua_accept(p, "ANALYSE")) {
        explain->analyze = parse_switch(p);
    } else if (skua_accept(p, "VERBOSE")) {
        explain->verbose = parse_switch(p);
    } else if (skua_accept(p, "PHASES")) {
        explain->phases = parse_switch(p);
    } else if (skua_accept(p, "COSTS")) {
        explain->costs = parse_switch(p);
    } else if (skua_accept(p, "FORMAT")) {
        explain->json = skua_accept(p, "JSON");
        if (!explain->json && !skua_accept(p, "TEXT"))
            skua_syntax_error(p, "TEXT or JSON");
    } else {
        skua_syntax_error(p, "ANALYZE, VERBOSE, PHASES, COSTS or FORMAT");
    }
}

void skua_parse_planned(skua_parser *p, skua_ast_statement *out) {
    if (skua_accept_write(p, out))
        return;
    if (skua_accept(p, "COPY")) {
        skua_parse_copy(p, out);
    } else {
        skua_refuse_any(p, (const skua_refusal[]){
                               {"CALL", "EXPLAIN or PREPARE of CALL"}, {"ALTER", "EXPLAIN or PREPARE of ALTER"}, {0}});
        skua_refuse_any(p, REFUSED_STATEMENTS);
        out->kind = SKUA_AST_QUERY;
        out->query = skua_parse_full_query(p);
    }
}

static void parse_explain(skua_parser *p, skua_ast_statement *out) {
    static const skua_refusal others[] = {{"CREATE", "EXPLAIN of CREATE"},
                                          {"DROP", "EXPLAIN of DROP"},
                                          {"SET", "EXPLAIN of SET"},
                                          {"SHOW", "EXPLAIN of SHOW"},
                                          {"ATTACH", "EXPLAIN of ATTACH"},
                                          {"DETACH", "EXPLAIN of DETACH"},
                                          {"REFRESH", "EXPLAIN of REFRESH"},
                                          {"TRUNCATE", "EXPLAIN of TRUNCATE"},
                                          {"PREPARE", "EXPLAIN of PREPARE"},
                                          {"VACUUM", "EXPLAIN of VACUUM"},
                                          {0}};
    out->is_explained = true;
    out->explain.costs = true;
    bool query_in_parentheses = skua_sees(p, "( SELECT") || skua_sees(p, "( WITH") || skua_sees(p, "( VALUES") ||
                                skua_sees(p, "( TABLE") || skua_sees(p, "( (");
    if (!query_in_parentheses && skua_accept(p, "(")) {
        do
            parse_explain_option(p, &out->explain);
        while (skua_accept(p, ","));
        skua_expect(p, ")");
    } else {
        while (skua_sees(p, "ANALYZE") || skua_sees(p, "ANALYSE") || skua_sees(p, "VERBOSE") || skua_sees(p, "PHASES"))
            parse_explain_option(p, &out->explain);
    }
    skua_refuse_any(p, others);
    if (skua_accept(p, "EXECUTE"))
        skua_parse_execute(p, out);
    else
        skua_parse_planned(p, out);
}

static void parse_view(skua_parser *p, skua_ast_statement *out) {
    out->kind = SKUA_AST_CREATE_VIEW;
    out->name = skua_parse_qualified_name(p, SKUA_MAX_NAME_PARTS);
    out->columns = skua_parse_optional_names(p);
    skua_expect(p, "AS");
    size_t query_start = p->token.start;
    out->query = skua_parse_full_query(p);
    skua_span span = skua_span_since(p, query_start);
    out->query_text = skua_arena_text(p->arena, p->text + span.start, span.length);
    fail_on_parameters(p, span);
}

static void parse_create(skua_parser *p, skua_ast_statement *out) {
    size_t first = p->previous.start;
    out->or_replace = skua_accept(p, "OR");
    if (out->or_replace)
        skua_expect(p, "REPLACE");
    out->temporary = skua_accept(p, "TEMPORARY") || skua_accept(p, "TEMP") || skua_accept(p, "LOCAL TEMPORARY") ||
                     skua_accept(p, "LOCAL TEMP");
    refuse_object(p, "CREATE");
    if (skua_accept_schema_word(p)) {
        skua_parse_create_schema(p, out);
        return;
    }
    void (*parse_object)(skua_parser *p, skua_ast_statement *out) = parse_view;
    if (skua_accept(p, "TABLE"))
        parse_object = out->temporary ? skua_parse_table : skua_parse_catalog_table;
    else if (skua_accept(p, "FUNCTION") || skua_accept(p, "MACRO"))
        parse_object = skua_parse_function;
    else if (!skua_accept(p, "VIEW"))
        skua_syntax_error(p, "TABLE, VIEW, SCHEMA or FUNCTION");
    out->if_not_exists = skua_accept(p, "IF NOT EXISTS");
    if (out->or_replace && out->if_not_exists)
        skua_parser_fail(p, SKUA_SYNTAX_ERROR, skua_span_since(p, first),
                         "OR REPLACE and IF NOT EXISTS exclude each other");
    parse_object(p, out);
}

static void parse_drop(skua_parser *p, skua_ast_statement *out) {
    out->temporary = skua_accept(p, "TEMPORARY") || skua_accept(p, "TEMP");
    if (skua_accept(p, "TABLE")) {
        skua_parse_drop_table(p, out);
        return;
    }
    if (skua_accept_schema_word(p)) {
        skua_parse_drop_schema(p, out);
        return;
    }
    if (skua_accept(p, "FUNCTION") || skua_accept(p, "MACRO")) {
        skua_parse_drop_function(p, out);
        return;
    }
    refuse_object(p, "DROP");
    if (!skua_accept(p, "VIEW"))
        skua_syntax_error(p, "TABLE, VIEW, SCHEMA or FUNCTION");
    skua_parse_drop_view(p, out);
}

static void refuse_alter(skua_parser *p, skua_ast_statement *out) {
    (void)out;
    if (p->token.kind != SKUA_TOKEN_WORD)
        skua_syntax_error(p, "TABLE or VIEW");
    skua_refuse(p, "ALTER of anything but a table or a view");
}

static void parse_vacuum(skua_parser *p, skua_ast_statement *out) {
    out->kind = SKUA_AST_VACUUM;
    skua_refuse_any(p, (const skua_refusal[]){
                           {"(", "an option of VACUUM"}, {"FULL", "VACUUM FULL"}, {"ANALYZE", "VACUUM ANALYZE"}, {0}});
    if (p->token.kind == SKUA_TOKEN_END || skua_sees(p, ";"))
        return;
    do
        SKUA_PUSH(p->arena, &out->names, skua_parse_qualified_name(p, SKUA_MAX_NAME_PARTS));
    while (skua_accept(p, ","));
}

static void parse_use(skua_parser *p, skua_ast_statement *out) {
    out->kind = SKUA_AST_USE;
    out->name = skua_parse_qualified_name(p, SKUA_MAX_NAME_PARTS);
}

static skua_name parse_setting_name(skua_parser *p) {
    size_t first = p->token.start;
    if (skua_accept(p, "TIME ZONE"))
        return (skua_name){"timezone", skua_span_since(p, first)};
    skua_qualified_name path = skua_parse_qualified_name(p, 2);
    if (path.parts.count == 1)
        return path.parts.items[0];
    return (skua_name){skua_arena_format(p->arena, "%s.%s", path.parts.items[0].text, path.parts.items[1].text),
                       path.span};
}

static const char *parse_setting_item(skua_parser *p) {
    if (p->token.kind == SKUA_TOKEN_STRING)
        return skua_parse_string(p);
    if (p->token.kind == SKUA_TOKEN_WORD || p->token.kind == SKUA_TOKEN_QUOTED_NAME)
        return skua_parse_label(p).text;
    if (p->token.kind == SKUA_TOKEN_PARAMETER)
        skua_refuse(p, "a parameter in SET");
    const char *sign = !skua_accept(p, "+") && skua_accept(p, "-") ? "-" : "";
    const char *text = skua_token_text(p);
    bool has_unit = p->token.kind == SKUA_TOKEN_INVALID && *text >= '0' && *text <= '9'; /* 512MB */
    if (p->token.kind != SKUA_TOKEN_NUMBER && !has_unit)
        skua_syntax_error(p, "a value");
    skua_advance(p);
    return skua_arena_format(p->arena, "%s%s", sign, text);
}

static void parse_setting_value(skua_parser *p, skua_ast_statement *out) {
    enum { MAX_ITEMS = 64 };
    size_t first = p->token.start;
    out->value = parse_setting_item(p);
    for (int items = 1; items < MAX_ITEMS && skua_accept(p, ","); items++)
        out->value = skua_arena_format(p->arena, "%s,%s", out->value, parse_setting_item(p));
    out->value_span = skua_span_since(p, first);
}

static bool parse_setting_scope(skua_parser *p) {
    skua_refuse_any(p, (const skua_refusal[]){
                           {"LOCAL", "SET LOCAL"}, {"TRANSACTION", "SET TRANSACTION"}, {"ROLE", "SET ROLE"}, {0}});
    return !skua_accept(p, "SESSION") && skua_accept(p, "GLOBAL");
}

static void parse_set(skua_parser *p, skua_ast_statement *out) {
    out->global = parse_setting_scope(p);
    bool zone = skua_sees(p, "TIME ZONE");
    out->setting = parse_setting_name(p);
    if (!skua_accept(p, "=") && !skua_accept(p, "TO") && !zone)
        skua_syntax_error(p, "\"=\" or TO");
    out->kind = skua_accept(p, "DEFAULT") || (zone && skua_accept(p, "LOCAL")) ? SKUA_AST_RESET : SKUA_AST_SET;
    if (out->kind == SKUA_AST_SET && zone && skua_accept(p, "INTERVAL"))
        out->value = skua_parse_zone_interval(p);
    else if (out->kind == SKUA_AST_SET)
        parse_setting_value(p, out);
}

static void parse_reset(skua_parser *p, skua_ast_statement *out) {
    out->kind = SKUA_AST_RESET;
    out->global = parse_setting_scope(p);
    if (!skua_accept(p, "ALL"))
        out->setting = parse_setting_name(p);
}

static void parse_show(skua_parser *p, skua_ast_statement *out) {
    static const skua_refusal refused[] = {{"CREATE", "SHOW CREATE"},
                                           {"FUNCTIONS", "SHOW FUNCTIONS"},
                                           {"PARTITIONS", "SHOW PARTITIONS"},
                                           {"GRANTS", "SHOW GRANTS"},
                                           {0}};
    if (skua_accept(p, "CREATE VIEW")) {
        out->kind = SKUA_AST_SHOW_CREATE_VIEW;
        out->name = skua_parse_qualified_name(p, SKUA_MAX_NAME_PARTS);
        return;
    }
    skua_refuse_any(p, refused);
    if (skua_accept(p, "STATS FOR")) {
        skua_parse_show_stats(p, out);
        return;
    }
    if (skua_accept(p, "CATALOGS")) {
        out->kind = SKUA_AST_SHOW_CATALOGS;
        return;
    }
    if (skua_accept(p, "SCHEMAS") || skua_accept(p, "NAMESPACES") || skua_accept(p, "DATABASES")) {
        out->kind = SKUA_AST_SHOW_SCHEMAS;
    } else if (skua_accept(p, "TABLES")) {
        out->kind = SKUA_AST_SHOW_TABLES;
    } else if (skua_accept(p, "VIEWS")) {
        out->kind = SKUA_AST_SHOW_VIEWS;
    } else {
        out->kind = SKUA_AST_SHOW_SETTING;
        skua_token after = skua_token_after(p, p->token);
        if (skua_phrase_at(p, after, "FROM") || skua_phrase_at(p, after, "IN"))
            skua_syntax_error(p, "SCHEMAS or TABLES");
        if (!skua_accept(p, "ALL"))
            out->setting = parse_setting_name(p);
        return;
    }
    if (skua_accept(p, "FROM") || skua_accept(p, "IN"))
        out->name = skua_parse_qualified_name(p, out->kind == SKUA_AST_SHOW_SCHEMAS ? 1 : SKUA_MAX_NAME_PARTS);
    skua_refuse_any(p, (const skua_refusal[]){{"LIKE", "SHOW with LIKE"}, {0}});
}

static void parse_describe(skua_parser *p, skua_ast_statement *out) {
    out->kind = SKUA_AST_DESCRIBE_QUERY;
    if (!skua_accept(p, "TABLE") && (skua_sees_query(p) || skua_sees(p, "("))) {
        out->query = skua_parse_full_query(p);
        return;
    }
    const skua_ast_source *source = skua_parse_relation(p);
    out->query = skua_ast_select_all(p, source);
    if (source->kind == SKUA_AST_TABLE && source->arguments.count == 0) {
        out->kind = SKUA_AST_DESCRIBE_TABLE;
        out->name = source->name;
    }
}

static void parse_statement(skua_parser *p, skua_ast_statement *out) {
    static const struct {
        const char *keyword;
        void (*parse)(skua_parser *p, skua_ast_statement *out);
    } statements[] = {{"EXPLAIN", parse_explain},
                      {"ALTER VIEW", skua_parse_alter_view},
                      {"BEGIN", skua_parse_begin},
                      {"START TRANSACTION", skua_parse_begin},
                      {"COMMIT", skua_parse_commit},
                      {"END", skua_parse_commit},
                      {"ROLLBACK", skua_parse_rollback},
                      {"ABORT", skua_parse_rollback},
                      {"SAVEPOINT", skua_parse_savepoint},
                      {"RELEASE", skua_parse_release},
                      {"TRUNCATE", skua_parse_truncate},
                      {"COPY", skua_parse_copy},
                      {"PREPARE", skua_parse_prepare},
                      {"EXECUTE", skua_parse_execute},
                      {"DEALLOCATE", skua_parse_deallocate},
                      {"CALL", skua_parse_procedure_call},
                      {"VACUUM", parse_vacuum},
                      {"ANALYZE", skua_parse_analyze},
                      {"ANALYSE", skua_parse_analyze},
                      {"CREATE", parse_create},
                      {"DROP", parse_drop},
                      {"ALTER TABLE", skua_parse_alter_table},
                      {"ALTER", refuse_alter},
                      {"REPLACE TABLE", skua_parse_replace_table},
                      {"COMMENT ON", skua_parse_comment_on},
                      {"SHOW CREATE TABLE", skua_parse_show_create_table},
                      {"SHOW TBLPROPERTIES", skua_parse_show_properties},
                      {"USE", parse_use},
                      {"SET", parse_set},
                      {"RESET", parse_reset},
                      {"SHOW COLUMNS FROM", parse_describe},
                      {"SHOW COLUMNS IN", parse_describe},
                      {"SHOW", parse_show},
                      {"DESCRIBE", parse_describe},
                      {"DESC", parse_describe},
                      {"ATTACH", skua_parse_attach},
                      {"DETACH", skua_parse_detach},
                      {"REFRESH", skua_parse_refresh}};
    if (skua_accept_write(p, out))
        return;
    if (skua_sees_query(p) || skua_sees(p, "(") || skua_sees(p, "VALUES")) {
        out->kind = SKUA_AST_QUERY;
        out->query = skua_parse_full_query(p);
        return;
    }
    for (size_t index = 0; index < SKUA_COUNT_OF(statements); index++) {
        if (skua_accept(p, statements[index].keyword)) {
            statements[index].parse(p, out);
            return;
        }
    }
    skua_refuse_any(p, REFUSED_STATEMENTS);
    skua_syntax_error(p, "a statement");
}

static bool skip_semicolons(skua_parser *p) {
    bool any = false;
    while (skua_accept(p, ";"))
        any = true;
    return any;
}

skua_status skua_parser_finish(skua_parser *p) {
    bool ended = skip_semicolons(p);
    if (ended && p->token.kind != SKUA_TOKEN_END && p->token.kind != SKUA_TOKEN_UNTERMINATED)
        skua_parser_fail(p, SKUA_SYNTAX_ERROR, skua_token_span(p->token), "only one statement can be given here");
    if (p->token.kind != SKUA_TOKEN_END)
        skua_syntax_error(p, NULL);
    return p->failed ? SKUA_FAILED : SKUA_OK;
}

skua_status skua_parse_statement(skua_ctx *cx, skua_arena *arena, const char *text, size_t size,
                                 skua_ast_statement **out) {
    skua_parser p;
    skua_parser_start(&p, cx, arena, text, size);
    skua_ast_statement *statement = SKUA_NEW(arena, skua_ast_statement);
    skip_semicolons(&p);
    if (p.token.kind != SKUA_TOKEN_END)
        parse_statement(&p, statement);
    SKUA_TRY(skua_parser_finish(&p));
    statement->parameter_count = p.parameter_count;
    *out = statement;
    return SKUA_OK;
}

skua_status skua_parse_query(skua_ctx *cx, skua_arena *arena, const char *text, const skua_ast_query **out) {
    skua_parser p;
    skua_parser_start(&p, cx, arena, text, strlen(text));
    *out = skua_parse_full_query(&p);
    fail_on_parameters(&p, (*out)->span);
    return skua_parser_finish(&p);
}

skua_status skua_parse_expression(skua_ctx *cx, skua_arena *arena, const char *text, const skua_ast_expr **out) {
    skua_parser p;
    skua_parser_start(&p, cx, arena, text, strlen(text));
    *out = skua_parse_expr(&p);
    fail_on_parameters(&p, (*out)->span);
    return skua_parser_finish(&p);
}

skua_status skua_parse_sort_list(skua_ctx *cx, skua_arena *arena, const char *text, skua_ast_sort_items *out) {
    skua_parser p;
    skua_parser_start(&p, cx, arena, text, strlen(text));
    *out = skua_parse_sort_items(&p);
    return skua_parser_finish(&p);
}

static bool holds_json(skua_type type) {
    for (uint32_t child = 0; type.children && child < type.children->count; child++)
        if (holds_json(type.children->items[child].type))
            return true;
    return type.is_json;
}

skua_status skua_parse_type_name(skua_ctx *cx, skua_arena *arena, const char *text, skua_type *out) {
    skua_parser p;
    skua_parser_start(&p, cx, arena, text, strlen(text));
    *out = skua_parse_type(&p).type;
    if (holds_json(*out))
        skua_refuse(&p, "type JSON for a column of a file");
    return skua_parser_finish(&p);
}
