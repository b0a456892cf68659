/* A column of a catalog's table. Its type says more than a cast's: FIXED(n), and what a struct's fields are like. */
#include "sql/parse/define.h"

static const skua_refusal CONSTRAINTS[] = {{"PRIMARY KEY", "PRIMARY KEY on a catalog's table"},
                                           {"UNIQUE (", "UNIQUE on a catalog's table"},
                                           {"UNIQUE NULLS", "UNIQUE on a catalog's table"},
                                           {"CHECK (", "a CHECK constraint"},
                                           {"FOREIGN KEY", "a foreign key"},
                                           {"EXCLUDE USING", "an exclusion constraint"},
                                           {0}};

static void refuse_constraints(skua_parser *p, const skua_refusal *refusals) {
    bool had_failed = p->failed;
    skua_refuse_any(p, refusals);
    if (p->failed && !had_failed)
        skua_error_hint(p->cx, "No engine would enforce it. NOT NULL is the only constraint of an Iceberg table.");
}

void skua_refuse_table_constraint(skua_parser *p) {
    bool is_named = skua_accept(p, "CONSTRAINT");
    if (is_named)
        skua_parse_name(p);
    refuse_constraints(p, CONSTRAINTS);
    if (is_named)
        skua_syntax_error(p, "a constraint");
}

skua_qualified_name skua_parse_column_path(skua_parser *p) {
    return skua_parse_qualified_name(p, SKUA_MAX_NAME_PARTS + SKUA_MAX_TYPE_DEPTH);
}

static void parse_attributes(skua_parser *p, skua_ast_column *column, skua_precedence loosest) {
    static const skua_refusal constraints[] = {
        {"UNIQUE", "UNIQUE on a catalog's table"}, {"REFERENCES", "a foreign key"}, {0}};
    for (bool is_nullable = false;;) {
        if (skua_accept(p, "CONSTRAINT"))
            skua_parse_name(p);
        refuse_constraints(p, CONSTRAINTS);
        refuse_constraints(p, constraints);
        skua_refuse_any(p, (const skua_refusal[]){{"GENERATED", "a generated column"}, {"COLLATE"}, {0}});
        if (skua_accept(p, "NOT NULL"))
            column->not_null = true;
        else if (skua_accept(p, "NULL"))
            is_nullable = true;
        else if (!column->comment && skua_accept(p, "COMMENT"))
            column->comment = skua_parse_string(p);
        else if (!column->default_value && skua_accept(p, "DEFAULT"))
            column->default_value = skua_parse_operand(p, loosest);
        else
            return;
        if (is_nullable && column->not_null)
            skua_parser_fail(p, SKUA_SYNTAX_ERROR, skua_token_span(p->previous), "a column is both NULL and NOT NULL");
    }
}

static skua_ast_column parse_part(skua_parser *p, skua_ast_define *out, bool is_named, bool is_angled) {
    skua_ast_column part = {0};
    if (is_named) {
        SKUA_PUSH(p->arena, &part.name.parts, skua_parse_label(p));
        part.name.span = part.name.parts.items[0].span;
        skua_accept(p, ":");
    }
    skua_parse_column_type(p, out, &part);
    if (is_named)
        parse_attributes(p, &part, is_angled ? SKUA_BINDS_SUM : SKUA_BINDS_COMPARISON);
    else
        part.not_null = skua_accept(p, "NOT NULL");
    return part;
}

static void parse_parts(skua_parser *p, skua_ast_define *out, skua_ast_column *column) {
    skua_type_id id = column->type.id;
    bool is_angled = skua_accept(p, "<");
    if (!is_angled)
        skua_expect(p, "(");
    skua_nest(p);
    SKUA_PUSH(p->arena, &column->children, parse_part(p, out, id == SKUA_STRUCT, is_angled));
    if (id == SKUA_MAP) {
        skua_expect(p, ",");
        SKUA_PUSH(p->arena, &column->children, parse_part(p, out, false, is_angled));
    }
    while (id == SKUA_STRUCT && skua_accept(p, ","))
        SKUA_PUSH(p->arena, &column->children, parse_part(p, out, true, is_angled));
    skua_unnest(p);
    skua_close_type(p, is_angled);
}

void skua_parse_column_type(skua_parser *p, skua_ast_define *out, skua_ast_column *column) {
    size_t first = p->token.start;
    skua_refuse_serial(p);
    skua_ast_column typed = {0};
    typed.type.id = skua_accept(p, "STRUCT") || skua_accept(p, "ROW")   ? SKUA_STRUCT
                    : skua_accept(p, "ARRAY") || skua_accept(p, "LIST") ? SKUA_ARRAY
                    : skua_accept(p, "MAP")                             ? SKUA_MAP
                                                                        : SKUA_BINARY;
    if (skua_type_is_nested(typed.type)) {
        parse_parts(p, out, &typed);
    } else if (skua_accept(p, "FIXED (") || skua_accept(p, "BINARY (")) {
        typed.fixed_size = (uint32_t)skua_parse_positive(p, "the size of FIXED", SKUA_MAX_VALUE_BYTES);
        skua_expect(p, ")");
    } else {
        skua_ast_type scalar = skua_parse_type(p);
        typed.type = scalar.type;
        out->has_text_length |= scalar.max_length > 0;
    }
    typed.depth = skua_type_depth(typed.type);
    SKUA_EACH(part, typed.children)
        typed.depth = SKUA_MAX(typed.depth, part->depth + 1);
    while (typed.depth <= SKUA_MAX_TYPE_DEPTH && (skua_accept(p, "[ ]") || skua_accept(p, "ARRAY"))) {
        skua_ast_column array = {.type.id = SKUA_ARRAY, .depth = typed.depth + 1};
        SKUA_PUSH(p->arena, &array.children, typed);
        typed = array;
    }
    skua_check_type_depth(p, first, typed.depth);
    typed.name = column->name;
    *column = typed;
}

void skua_parse_column_definition(skua_parser *p, skua_ast_define *out, skua_ast_column *column) {
    skua_parse_column_type(p, out, column);
    parse_attributes(p, column, SKUA_BINDS_COMPARISON);
}
