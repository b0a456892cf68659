/* Type names. */
#include "base/text.h"
#include "sql/parse/grammar.h"

typedef struct spelling {
    const char *phrase;
    skua_type_id id;
} spelling;

/* A phrase stands before its own first word. */
static const spelling SPELLINGS[] = {
    {"BOOLEAN", SKUA_BOOLEAN},
    {"BOOL", SKUA_BOOLEAN},
    {"SMALLINT", SKUA_SMALLINT},
    {"INT2", SKUA_SMALLINT},
    {"SHORT", SKUA_SMALLINT},
    {"INT", SKUA_INT},
    {"INTEGER", SKUA_INT},
    {"INT4", SKUA_INT},
    {"BIGINT", SKUA_BIGINT},
    {"INT8", SKUA_BIGINT},
    {"LONG", SKUA_BIGINT},
    {"DECIMAL", SKUA_DECIMAL},
    {"NUMERIC", SKUA_DECIMAL},
    {"DEC", SKUA_DECIMAL},
    {"REAL", SKUA_REAL},
    {"FLOAT4", SKUA_REAL},
    {"DOUBLE PRECISION", SKUA_DOUBLE},
    {"DOUBLE", SKUA_DOUBLE},
    {"FLOAT", SKUA_DOUBLE},
    {"FLOAT8", SKUA_DOUBLE},
    {"DATE", SKUA_DATE},
    {"TIME", SKUA_TIME},
    {"TIMESTAMP", SKUA_TIMESTAMP},
    {"TIMESTAMP_NTZ", SKUA_TIMESTAMP},
    {"DATETIME", SKUA_TIMESTAMP},
    {"TIMESTAMPTZ", SKUA_TIMESTAMPTZ},
    {"TIMESTAMP_LTZ", SKUA_TIMESTAMPTZ},
    {"TIMESTAMP_NS", SKUA_TIMESTAMP_NS},
    {"TIMESTAMPTZ_NS", SKUA_TIMESTAMPTZ_NS},
    {"INTERVAL", SKUA_INTERVAL},
    {"VARCHAR", SKUA_VARCHAR},
    {"TEXT", SKUA_VARCHAR},
    {"STRING", SKUA_VARCHAR},
    {"BPCHAR", SKUA_VARCHAR},
    {"CHARACTER VARYING", SKUA_VARCHAR},
    {"CHAR VARYING", SKUA_VARCHAR},
    {"CHARACTER", SKUA_VARCHAR},
    {"CHAR", SKUA_VARCHAR},
    {"BINARY", SKUA_BINARY},
    {"VARBINARY", SKUA_BINARY},
    {"BYTEA", SKUA_BINARY},
    {"BLOB", SKUA_BINARY},
    {"UUID", SKUA_UUID},
    {"JSON", SKUA_VARCHAR},
    {"JSONB", SKUA_VARCHAR},
};

static const char *const REFUSED[] = {
    "BIT",       "CIDR",     "DATERANGE", "ENUM",     "GEOGRAPHY", "GEOMETRY", "HSTORE",  "HUGEINT", "INET",
    "IPADDRESS", "JSONPATH", "MONEY",     "OID",      "REGCLASS",  "TIMETZ",   "TINYINT", "TSRANGE", "TSTZRANGE",
    "TSVECTOR",  "UBIGINT",  "UHUGEINT",  "UINTEGER", "USMALLINT", "UTINYINT", "VARIANT", "XML"};

/* What PostgreSQL calls a result column that is only a cast. */
static const char *const LABELS[SKUA_TYPE_ID_COUNT] = {
    [SKUA_BOOLEAN] = "bool",
    [SKUA_SMALLINT] = "int2",
    [SKUA_INT] = "int4",
    [SKUA_BIGINT] = "int8",
    [SKUA_DECIMAL] = "numeric",
    [SKUA_REAL] = "float4",
    [SKUA_DOUBLE] = "float8",
    [SKUA_DATE] = "date",
    [SKUA_TIME] = "time",
    [SKUA_TIMESTAMP] = "timestamp",
    [SKUA_TIMESTAMPTZ] = "timestamptz",
    [SKUA_TIMESTAMP_NS] = "timestamp_ns",
    [SKUA_TIMESTAMPTZ_NS] = "timestamptz_ns",
    [SKUA_INTERVAL] = "interval",
    [SKUA_VARCHAR] = "varchar",
    [SKUA_BINARY] = "bytea",
    [SKUA_UUID] = "uuid",
};

enum { BARE_NUMERIC_SCALE = 9, REAL_BITS = 24, DOUBLE_BITS = 53, MICROSECOND_DIGITS = 6 };

static const spelling *next_spelling(const skua_parser *p) {
    for (size_t index = 0; index < SKUA_COUNT_OF(SPELLINGS); index++)
        if (skua_phrase_at(p, p->token, SPELLINGS[index].phrase))
            return &SPELLINGS[index];
    return NULL;
}

bool skua_sees_typed_literal(const skua_parser *p) {
    skua_token next = skua_token_after(p, p->token);
    if (next.kind == SKUA_TOKEN_STRING)
        return skua_sees_name(p);
    return skua_phrase_at(p, next, "WITH TIME ZONE") || skua_phrase_at(p, next, "WITHOUT TIME ZONE") ||
           skua_phrase_at(p, p->token, "DOUBLE PRECISION");
}

static void fail_unknown_type(skua_parser *p) {
    for (size_t index = 0; index < SKUA_COUNT_OF(REFUSED); index++)
        if (skua_phrase_at(p, p->token, REFUSED[index]))
            skua_refuse(p, skua_arena_format(p->arena, "type %s", REFUSED[index]));
    if (!skua_sees_name(p))
        skua_syntax_error(p, "a type");
    skua_name name = skua_parse_label(p);
    if (!skua_parser_fail(p, SKUA_UNDEFINED_OBJECT, name.span, "type \"%s\" does not exist", name.text))
        return;
    skua_nearest nearest = {.wanted = name.text};
    for (size_t index = 0; index < SKUA_COUNT_OF(SPELLINGS); index++)
        skua_nearest_offer(&nearest, SPELLINGS[index].phrase);
    skua_nearest_hint(p->cx, &nearest);
}

static int parse_modifier(skua_parser *p, const char *what, int least, int most) {
    if (p->token.kind != SKUA_TOKEN_NUMBER) {
        skua_syntax_error(p, "a number");
        return least;
    }
    const skua_ast_expr *number = skua_parse_optional_literal(p);
    if (number->kind == SKUA_AST_LITERAL && number->literal->type.id == SKUA_INT && number->literal->as.i32 >= least &&
        number->literal->as.i32 <= most)
        return number->literal->as.i32;
    skua_parser_fail(p, SKUA_INVALID_ARGUMENT, number->span, "%s must be between %d and %d", what, least, most);
    return least;
}

/* What stands in parentheses after the name. */
static void parse_modifiers(skua_parser *p, skua_ast_type *out) {
    switch (out->type.id) {
    case SKUA_DECIMAL: {
        int precision = parse_modifier(p, "DECIMAL precision", 1, SKUA_DECIMAL_MAX_DIGITS);
        int scale = skua_accept(p, ",") ? parse_modifier(p, "DECIMAL scale", 0, precision) : 0;
        *out = (skua_ast_type){.type = skua_decimal_type(precision, scale)};
        break;
    }
    case SKUA_DOUBLE:
        if (parse_modifier(p, "FLOAT precision", 1, DOUBLE_BITS) <= REAL_BITS)
            out->type.id = SKUA_REAL;
        break;
    case SKUA_VARCHAR: out->max_length = (uint32_t)parse_modifier(p, "VARCHAR length", 1, INT32_MAX); break;
    case SKUA_TIME:
    case SKUA_TIMESTAMP:
    case SKUA_TIMESTAMPTZ: {
        int digits = parse_modifier(p, "the precision of a time", 0, 9);
        if (digits > MICROSECOND_DIGITS)
            skua_refuse(p, "a precision of time above 6");
        out->dropped_digits = (uint8_t)SKUA_MAX(MICROSECOND_DIGITS - digits, 0);
        break;
    }
    default:
        skua_parser_fail(p, SKUA_SYNTAX_ERROR, skua_token_span(p->previous), "type %s takes no size",
                         skua_type_name(p->arena, out->type));
    }
}

static void parse_zone(skua_parser *p, skua_type *type) {
    if (type->id != SKUA_TIME && type->id != SKUA_TIMESTAMP)
        return;
    if (type->id == SKUA_TIME && skua_sees(p, "WITH TIME ZONE"))
        skua_refuse(p, "type TIME WITH TIME ZONE");
    if (skua_accept(p, "WITH TIME ZONE"))
        type->id = SKUA_TIMESTAMPTZ;
    else
        skua_accept(p, "WITHOUT TIME ZONE");
}

static skua_ast_type parse_scalar(skua_parser *p) {
    const spelling *found = next_spelling(p);
    if (!found) {
        fail_unknown_type(p);
        return (skua_ast_type){0};
    }
    skua_expect(p, found->phrase);
    if (skua_text_starts_with(found->phrase, "JSON"))
        return (skua_ast_type){skua_json_type(), .label = found->phrase[strlen("JSON")] ? "jsonb" : "json"};
    skua_ast_type out = {.type = skua_type_of(found->id)};
    if (found->id == SKUA_DECIMAL)
        out = (skua_ast_type){skua_decimal_type(SKUA_DECIMAL_MAX_DIGITS, BARE_NUMERIC_SCALE), .bare_numeric = true};
    if (strcmp(found->phrase, "CHAR") == 0 || strcmp(found->phrase, "CHARACTER") == 0)
        out.max_length = 1;
    if (skua_accept(p, "(")) {
        parse_modifiers(p, &out);
        skua_expect(p, ")");
    }
    parse_zone(p, &out.type);
    out.label = strcmp(found->phrase, "TEXT") == 0 ? "text" : LABELS[out.type.id];
    return out;
}

static skua_ast_type with_all_digits(skua_parser *p, skua_ast_type type) {
    if (type.dropped_digits > 0)
        skua_refuse(p, "outside a cast of one value, a precision of time below 6");
    return type;
}

/* An item's type has nowhere to keep a length. */
static skua_type as_item(skua_parser *p, skua_ast_type item) {
    if (item.max_length > 0)
        skua_refuse(p, "a length for text inside an array, struct or map");
    return with_all_digits(p, item).type;
}

void skua_close_type(skua_parser *p, bool is_angled) {
    if (is_angled && skua_sees(p, ">>"))
        p->token = (skua_token){SKUA_TOKEN_SYMBOL, p->token.start + 1, 1};
    else
        skua_expect(p, is_angled ? ">" : ")");
}

static skua_fields *parse_children(skua_parser *p, bool are_named) {
    bool is_angled = skua_accept(p, "<");
    if (!is_angled)
        skua_expect(p, "(");
    skua_fields *children = SKUA_NEW(p->arena, skua_fields);
    skua_nest(p);
    do {
        skua_name name = are_named ? skua_parse_label(p) : (skua_name){0};
        int32_t namesake = are_named ? skua_field_find(children, name.text) : -1;
        if (namesake >= 0 && strcmp(children->items[namesake].name, name.text) == 0)
            skua_parser_fail(p, SKUA_DUPLICATE_COLUMN, name.span, "field \"%s\" is given twice", name.text);
        if (are_named)
            skua_accept(p, ":");
        SKUA_PUSH(p->arena, children, {.name = name.text, .type = as_item(p, skua_parse_type(p)), .id = -1});
    } while (skua_accept(p, ","));
    skua_unnest(p);
    skua_close_type(p, is_angled);
    return children;
}

static skua_ast_type parse_unsuffixed(skua_parser *p) {
    size_t first = p->token.start;
    if (skua_accept(p, "STRUCT") || skua_accept(p, "ROW"))
        return (skua_ast_type){{.id = SKUA_STRUCT, .children = parse_children(p, true)}, .label = "struct"};
    bool is_map = skua_accept(p, "MAP");
    if (!is_map && !skua_accept(p, "ARRAY") && !skua_accept(p, "LIST"))
        return parse_scalar(p);
    const skua_fields *children = parse_children(p, false);
    if (children->count != 1U + is_map)
        skua_parser_fail(p, SKUA_SYNTAX_ERROR, skua_span_since(p, first), "%s",
                         is_map ? "a map has two types: its key's and its value's" : "an array has one type of item");
    skua_type last = children->items[children->count - 1].type;
    return is_map ? (skua_ast_type){skua_map_type(p->arena, children->items[0].type, last), .label = "map"}
                  : (skua_ast_type){skua_array_type(p->arena, last), .label = "array"};
}

skua_ast_type skua_parse_type(skua_parser *p) {
    return with_all_digits(p, skua_parse_cast_type(p));
}

void skua_check_type_depth(skua_parser *p, size_t first, uint32_t depth) {
    if (depth > SKUA_MAX_TYPE_DEPTH)
        skua_parser_fail(p, SKUA_TOO_COMPLEX, skua_span_since(p, first), "a type is nested more than %d deep",
                         SKUA_MAX_TYPE_DEPTH);
}

skua_ast_type skua_parse_cast_type(skua_parser *p) {
    size_t first = p->token.start;
    skua_ast_type out = parse_unsuffixed(p);
    while (skua_type_depth(out.type) <= SKUA_MAX_TYPE_DEPTH && (skua_accept(p, "[ ]") || skua_accept(p, "ARRAY")))
        out = (skua_ast_type){skua_array_type(p->arena, as_item(p, out)), .label = out.label};
    skua_check_type_depth(p, first, skua_type_depth(out.type));
    return out;
}
