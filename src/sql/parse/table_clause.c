/* The clauses that describe a catalog's table besides its columns: properties, partitioning and sort order. */
#include <inttypes.h>

#include "sql/parse/define.h"

skua_ast_define *skua_begin_define(skua_parser *p, skua_ast_statement_kind kind, skua_ast_statement *out) {
    skua_ast_define *define = SKUA_NEW(p->arena, skua_ast_define);
    out->kind = kind;
    out->define = define;
    return define;
}

void skua_add_action(skua_parser *p, skua_ast_define *out, size_t first, skua_ast_action action) {
    action.span = skua_span_since(p, first);
    SKUA_PUSH(p->arena, &out->actions, action);
}

bool skua_accept_item_comma(skua_parser *p) {
    static const char *const verbs[] = {", ADD",   ", DROP",  ", ALTER",  ", RENAME",  ", SET",
                                        ", UNSET", ", RESET", ", CREATE", ", REPLACE", ", WRITE"};
    for (size_t index = 0; index < SKUA_COUNT_OF(verbs); index++)
        if (skua_phrase_at(p, p->token, verbs[index]))
            return false;
    return skua_accept(p, ",");
}

/* Of a list whose parentheses may be left out. */
static bool accept_comma(skua_parser *p, bool is_enclosed) {
    return is_enclosed ? skua_accept(p, ",") : skua_accept_item_comma(p);
}

int64_t skua_parse_positive(skua_parser *p, const char *what, int64_t most) {
    size_t first = p->token.start;
    bool is_negative = skua_accept(p, "-");
    if (p->token.kind != SKUA_TOKEN_NUMBER) {
        skua_syntax_error(p, "a number");
        return 1;
    }
    const skua_ast_expr *literal = skua_parse_optional_literal(p);
    bool is_whole = !is_negative && literal->kind == SKUA_AST_LITERAL && skua_type_is_integer(literal->literal->type);
    skua_i128 number = is_whole ? skua_value_as_integer(literal->literal) : 0;
    if (number >= 1 && number <= most)
        return (int64_t)number;
    skua_parser_fail(p, SKUA_INVALID_ARGUMENT, skua_span_since(p, first), "%s must be between 1 and %" PRId64, what,
                     most);
    return 1;
}

/* ---- Properties ---- */

/* Words and numbers with dots or dashes between them, as in write.delete.mode = merge-on-read. */
static const char *parse_bare_text(skua_parser *p, const char *expected) {
    size_t first = p->token.start;
    skua_accept(p, "-");
    if (p->token.kind != SKUA_TOKEN_WORD && p->token.kind != SKUA_TOKEN_NUMBER) {
        skua_syntax_error(p, expected);
        return "";
    }
    skua_advance(p);
    while (p->token.start == p->previous.start + p->previous.length &&
           (p->token.kind == SKUA_TOKEN_WORD || p->token.kind == SKUA_TOKEN_NUMBER || skua_sees(p, ".") ||
            skua_sees(p, "-")))
        skua_advance(p);
    return skua_arena_text(p->arena, p->text + first, skua_span_since(p, first).length);
}

static const char *parse_property_text(skua_parser *p, const char *expected) {
    if (p->token.kind == SKUA_TOKEN_PARAMETER)
        skua_refuse(p, "a parameter in a property");
    if (p->token.kind == SKUA_TOKEN_QUOTED_NAME)
        return skua_parse_label(p).text;
    return p->token.kind == SKUA_TOKEN_STRING ? skua_parse_string(p) : parse_bare_text(p, expected);
}

skua_name skua_parse_property_name(skua_parser *p) {
    size_t first = p->token.start;
    bool is_bare = p->token.kind == SKUA_TOKEN_WORD;
    const char *text = parse_property_text(p, "the name of a property");
    return (skua_name){is_bare ? skua_lower_case(p, text) : text, skua_span_since(p, first)};
}

static const char *parse_property_value(skua_parser *p) {
    skua_refuse_any(p, (const skua_refusal[]){{"ARRAY [", "an array as a property's value"}, {0}});
    if (skua_sees(p, "NULL"))
        skua_syntax_error(p, "a value");
    if (skua_accept(p, "TRUE"))
        return "true";
    return skua_accept(p, "FALSE") ? "false" : parse_property_text(p, "a value");
}

void skua_parse_properties(skua_parser *p, skua_ast_define *out, bool have_values) {
    uint32_t first_action = out->actions.count;
    skua_expect(p, "(");
    do {
        skua_ast_action action = {SKUA_SET_PROPERTY, .name = skua_parse_property_name(p)};
        for (uint32_t earlier = first_action; earlier < out->actions.count; earlier++)
            if (strcmp(out->actions.items[earlier].name.text, action.name.text) == 0)
                skua_parser_fail(p, SKUA_SYNTAX_ERROR, action.name.span, "property \"%s\" is given twice",
                                 action.name.text);
        if (have_values) {
            skua_accept(p, "=");
            action.value = parse_property_value(p);
        }
        skua_add_action(p, out, action.name.span.start, action);
    } while (skua_accept(p, ","));
    skua_expect(p, ")");
}

static void set_property(skua_parser *p, skua_ast_define *out, size_t first, const char *name, const char *value) {
    skua_add_action(p, out, first, (skua_ast_action){SKUA_SET_PROPERTY, .name.text = name, .value = value});
}

bool skua_accept_comment_or_location(skua_parser *p, skua_ast_define *out) {
    size_t first = p->token.start;
    if (skua_accept(p, "COMMENT"))
        set_property(p, out, first, "comment", skua_parse_string(p));
    else if (skua_accept(p, "LOCATION"))
        skua_add_action(p, out, first, (skua_ast_action){SKUA_SET_LOCATION, .value = skua_parse_string(p)});
    else
        return false;
    return true;
}

/* ---- Partitioning and sort order ---- */

static const struct {
    const char *phrase;
    const char *transform;
    const char *number; /* what its number is, if it has one */
} TRANSFORMS[] = {{"IDENTITY (", "identity"},
                  {"YEAR (", "year"},
                  {"YEARS (", "year"},
                  {"MONTH (", "month"},
                  {"MONTHS (", "month"},
                  {"DAY (", "day"},
                  {"DAYS (", "day"},
                  {"DATE (", "day"},
                  {"HOUR (", "hour"},
                  {"HOURS (", "hour"},
                  {"DATE_HOUR (", "hour"},
                  {"BUCKET (", "bucket", "the number of buckets"},
                  {"TRUNCATE (", "truncate", "the width to truncate to"}};

/* The number stands before or after the column. */
static void parse_arguments(skua_parser *p, const char *transform, const char *number, skua_ast_term *term) {
    bool starts_with_column = !number || (p->token.kind != SKUA_TOKEN_NUMBER && !skua_sees(p, "-"));
    term->transform = transform;
    if (starts_with_column)
        term->column = skua_parse_column_path(p);
    if (number && starts_with_column)
        skua_expect(p, ",");
    if (number)
        term->transform =
            skua_arena_format(p->arena, "%s[%" PRId64 "]", transform, skua_parse_positive(p, number, INT32_MAX));
    if (!starts_with_column) {
        skua_expect(p, ",");
        term->column = skua_parse_column_path(p);
    }
    if (skua_sees(p, ","))
        skua_refuse(p, "a transform of several columns");
    skua_expect(p, ")");
}

static skua_ast_term parse_term(skua_parser *p) {
    size_t first = p->token.start;
    skua_ast_term term = {0};
    for (size_t index = 0; index < SKUA_COUNT_OF(TRANSFORMS) && !term.transform; index++)
        if (skua_accept(p, TRANSFORMS[index].phrase))
            parse_arguments(p, TRANSFORMS[index].transform, TRANSFORMS[index].number, &term);
    if (!term.transform)
        term.column = skua_parse_column_path(p);
    if (!term.transform && skua_sees(p, "(") &&
        skua_parser_fail(p, SKUA_UNDEFINED_FUNCTION, term.column.span, "transform \"%s\" does not exist",
                         term.column.parts.items[0].text))
        skua_error_hint(p->cx, "The transforms are year, month, day, hour, bucket and truncate.");
    term.span = skua_span_since(p, first);
    return term;
}

void skua_parse_partition_field(skua_parser *p, skua_ast_define *out, skua_ast_action_kind kind) {
    skua_ast_term term = parse_term(p);
    if (kind == SKUA_ADD_PARTITION_FIELD && skua_accept(p, "AS"))
        term.name = skua_parse_label(p).text;
    skua_add_action(p, out, term.span.start, (skua_ast_action){kind, .term = term});
}

void skua_parse_partitioning(skua_parser *p, skua_ast_define *out) {
    skua_refuse_any(p, (const skua_refusal[]){{"RANGE (", "PARTITION BY RANGE"},
                                              {"LIST (", "PARTITION BY LIST"},
                                              {"HASH (", "PARTITION BY HASH"},
                                              {0}});
    skua_add_action(p, out, p->previous.start, (skua_ast_action){SKUA_CLEAR_PARTITIONING});
    skua_expect(p, "(");
    if (skua_accept(p, ")"))
        return;
    do {
        skua_parse_partition_field(p, out, SKUA_ADD_PARTITION_FIELD);
        if (skua_sees_name(p) && skua_parser_fail(p, SKUA_NOT_SUPPORTED, skua_token_span(p->token),
                                                  "a column's type in PARTITIONED BY is not supported"))
            skua_error_hint(p->cx, "Define the column among the others, and give only its name here.");
    } while (skua_accept(p, ","));
    skua_expect(p, ")");
}

/* NULLs come first in ascending order, as in Iceberg's other engines. */
void skua_parse_sort_order(skua_parser *p, skua_ast_define *out) {
    skua_add_action(p, out, p->previous.start, (skua_ast_action){SKUA_CLEAR_SORT_ORDER});
    if (skua_accept(p, "( )"))
        return;
    bool is_enclosed = skua_accept(p, "(");
    do {
        skua_ast_term term = parse_term(p);
        term.descending = !skua_accept(p, "ASC") && skua_accept(p, "DESC");
        term.nulls_first = skua_accept(p, "NULLS FIRST") || (!skua_accept(p, "NULLS LAST") && !term.descending);
        skua_add_action(p, out, term.span.start, (skua_ast_action){SKUA_ADD_SORT_FIELD, .term = term});
    } while (accept_comma(p, is_enclosed));
    if (is_enclosed)
        skua_expect(p, ")");
}

/* Spark's forms also tell Spark how to spread the rows over its writers. */
void skua_parse_write_order(skua_parser *p, skua_ast_define *out) {
    size_t first = p->previous.start;
    bool is_distributed = skua_accept(p, "DISTRIBUTED BY PARTITION");
    const char *mode = is_distributed ? "hash" : NULL;
    if (skua_accept(p, "LOCALLY ORDERED BY")) {
        skua_parse_sort_order(p, out);
    } else if (skua_accept(p, "ORDERED BY")) {
        skua_parse_sort_order(p, out);
        mode = mode ? mode : "range";
    } else if (skua_accept(p, "UNORDERED") || is_distributed) {
        skua_add_action(p, out, first, (skua_ast_action){SKUA_CLEAR_SORT_ORDER});
        mode = mode ? mode : "none";
    } else {
        skua_syntax_error(p, "ORDERED BY, UNORDERED or DISTRIBUTED BY PARTITION");
    }
    if (mode)
        set_property(p, out, first, "write.distribution-mode", mode);
}

void skua_parse_identifiers(skua_parser *p, skua_ast_define *out, skua_ast_action_kind kind) {
    if (kind == SKUA_ADD_IDENTIFIER)
        skua_add_action(p, out, p->previous.start, (skua_ast_action){SKUA_CLEAR_IDENTIFIERS});
    bool is_enclosed = skua_accept(p, "(");
    do {
        skua_qualified_name path = skua_parse_column_path(p);
        skua_add_action(p, out, path.span.start, (skua_ast_action){kind, .column.name = path});
    } while (accept_comma(p, is_enclosed));
    if (is_enclosed)
        skua_expect(p, ")");
}
