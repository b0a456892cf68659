/* ALTER TABLE, and COMMENT ON, which is a form of it. */
#include "sql/parse/define.h"

/* ---- Columns ---- */

/* FIRST or AFTER. False if neither comes next. */
static bool accept_place(skua_parser *p, skua_name *after) {
    if (!skua_accept(p, "AFTER"))
        return skua_accept(p, "FIRST");
    *after = skua_parse_name(p);
    return true;
}

static void parse_column_list(skua_parser *p, skua_ast_define *out, skua_ast_action_kind kind) {
    const char *condition = kind == SKUA_ADD_COLUMN ? "IF NOT EXISTS" : "IF EXISTS";
    if (!skua_accept(p, "COLUMN"))
        skua_accept(p, "COLUMNS");
    bool are_optional = skua_accept(p, condition);
    bool is_enclosed = skua_accept(p, "(");
    do {
        skua_ast_action action = {kind, .is_optional = skua_accept(p, condition) || are_optional};
        action.column.name = skua_parse_column_path(p);
        if (kind == SKUA_ADD_COLUMN) {
            skua_parse_column_definition(p, out, &action.column);
            action.is_placed = accept_place(p, &action.name);
        }
        skua_add_action(p, out, action.column.name.span.start, action);
    } while (is_enclosed ? skua_accept(p, ",") : skua_accept_item_comma(p));
    if (is_enclosed)
        skua_expect(p, ")");
}

static bool accept_column_change(skua_parser *p, skua_ast_define *out, skua_ast_action *action) {
    skua_ast_column *column = &action->column;
    if (skua_accept(p, "TYPE") || skua_accept(p, "SET DATA TYPE") || skua_accept(p, "SET TYPE")) {
        action->kind = SKUA_SET_COLUMN_TYPE;
        skua_parse_column_type(p, out, column);
        skua_refuse_any(p, (const skua_refusal[]){{"USING", "changing a column's type with USING"}, {0}});
    } else if (skua_accept(p, "COMMENT")) {
        action->kind = SKUA_SET_COLUMN_COMMENT;
        column->comment = skua_parse_string(p);
    } else if (skua_accept(p, "SET DEFAULT")) {
        action->kind = SKUA_SET_COLUMN_DEFAULT;
        column->default_value = skua_parse_operand(p, SKUA_BINDS_COMPARISON);
    } else if (skua_accept(p, "DROP DEFAULT")) {
        action->kind = SKUA_SET_COLUMN_DEFAULT;
    } else if (accept_place(p, &action->name)) {
        action->kind = SKUA_MOVE_COLUMN;
    } else {
        action->kind = SKUA_SET_COLUMN_NOT_NULL;
        column->not_null = skua_accept(p, "SET NOT NULL");
        return column->not_null || skua_accept(p, "DROP NOT NULL");
    }
    return true;
}

static void parse_alter_column(skua_parser *p, skua_ast_define *out) {
    skua_accept(p, "COLUMN");
    skua_qualified_name path = skua_parse_column_path(p);
    uint32_t earlier = out->actions.count;
    for (skua_ast_action action = {.column.name = path}; accept_column_change(p, out, &action);
         action = (skua_ast_action){.column.name = path})
        skua_add_action(p, out, path.span.start, action);
    if (out->actions.count == earlier)
        skua_syntax_error(p, "TYPE, COMMENT, FIRST, AFTER, or SET or DROP of DEFAULT or NOT NULL");
}

static void parse_rename_column(skua_parser *p, skua_ast_define *out) {
    if (skua_sees(p, "TO"))
        skua_refuse(p, "RENAME TO among other actions");
    skua_accept(p, "COLUMN");
    skua_ast_action action = {SKUA_RENAME_COLUMN, .column.name = skua_parse_column_path(p)};
    skua_expect(p, "TO");
    action.name = skua_parse_name(p);
    skua_add_action(p, out, action.column.name.span.start, action);
}

/* ---- Branches and tags ---- */

static int64_t parse_duration_ms(skua_parser *p) {
    enum { MINUTE_MS = 60 * 1000, HOUR_MS = 60 * MINUTE_MS, DAY_MS = 24 * HOUR_MS };
    int64_t count = skua_parse_positive(p, "a time to retain", INT32_MAX);
    if (skua_accept(p, "DAYS") || skua_accept(p, "DAY"))
        return count * DAY_MS;
    if (skua_accept(p, "HOURS") || skua_accept(p, "HOUR"))
        return count * HOUR_MS;
    if (!skua_accept(p, "MINUTES") && !skua_accept(p, "MINUTE"))
        skua_syntax_error(p, "DAYS, HOURS or MINUTES");
    return count * MINUTE_MS;
}

static skua_name parse_ref_name(skua_parser *p) {
    if (p->token.kind != SKUA_TOKEN_STRING)
        return skua_parse_name(p);
    skua_name name = {.span = skua_token_span(p->token)};
    name.text = skua_parse_string(p);
    if (!name.text[0])
        skua_parser_fail(p, SKUA_SYNTAX_ERROR, name.span, "a quoted name is empty");
    return name;
}

static void parse_version(skua_parser *p, skua_ast_ref *ref) {
    ref->version_span = skua_token_span(p->token);
    if (p->token.kind == SKUA_TOKEN_STRING) {
        ref->version = skua_parse_string(p);
        return;
    }
    if (p->token.kind != SKUA_TOKEN_NUMBER)
        skua_syntax_error(p, "a snapshot id, or a branch or tag in quotes");
    ref->version = skua_token_text(p);
    skua_advance(p);
}

static void parse_snapshot_retention(skua_parser *p, skua_ast_ref *ref) {
    if (ref->is_tag)
        skua_parser_fail(p, SKUA_SYNTAX_ERROR, skua_token_span(p->previous), "only a branch has a snapshot retention");
    if (skua_phrase_at(p, skua_token_after(p, p->token), "SNAPSHOTS")) {
        ref->min_snapshots = skua_parse_positive(p, "the number of snapshots", INT32_MAX);
        skua_expect(p, "SNAPSHOTS");
    }
    if (ref->min_snapshots == 0 || p->token.kind == SKUA_TOKEN_NUMBER)
        ref->max_snapshot_age_ms = parse_duration_ms(p);
}

/* Continues before BRANCH or TAG. */
static void parse_set_ref(skua_parser *p, skua_ast_define *out, bool may_create, bool may_replace) {
    skua_ast_action action = {SKUA_SET_REF, .ref = {skua_accept(p, "TAG"), may_create, may_replace}};
    if (!action.ref.is_tag && !skua_accept(p, "BRANCH"))
        skua_syntax_error(p, "BRANCH or TAG");
    action.is_optional = skua_accept(p, "IF NOT EXISTS");
    if (action.is_optional && may_replace)
        skua_parser_fail(p, SKUA_SYNTAX_ERROR, skua_token_span(p->previous),
                         "OR REPLACE and IF NOT EXISTS exclude each other");
    action.name = parse_ref_name(p);
    if (skua_accept(p, "AS OF VERSION"))
        parse_version(p, &action.ref);
    if (skua_accept(p, "RETAIN"))
        action.ref.max_age_ms = parse_duration_ms(p);
    if (skua_accept(p, "WITH SNAPSHOT RETENTION"))
        parse_snapshot_retention(p, &action.ref);
    skua_add_action(p, out, action.name.span.start, action);
}

static void parse_drop_ref(skua_parser *p, skua_ast_define *out, bool is_tag) {
    skua_ast_action action = {SKUA_DROP_REF, .is_optional = skua_accept(p, "IF EXISTS"), .ref.is_tag = is_tag};
    action.name = parse_ref_name(p);
    skua_add_action(p, out, action.name.span.start, action);
}

/* ---- Actions ---- */

static void parse_add(skua_parser *p, skua_ast_define *out) {
    skua_refuse_any(p, (const skua_refusal[]){{"PARTITION (", "ADD PARTITION"}, {0}});
    skua_refuse_table_constraint(p);
    if (skua_accept(p, "PARTITION FIELD"))
        skua_parse_partition_field(p, out, SKUA_ADD_PARTITION_FIELD);
    else
        parse_column_list(p, out, SKUA_ADD_COLUMN);
}

static void parse_drop(skua_parser *p, skua_ast_define *out) {
    skua_refuse_any(p,
                    (const skua_refusal[]){{"PARTITION (", "DROP PARTITION"}, {"CONSTRAINT", "DROP CONSTRAINT"}, {0}});
    if (skua_accept(p, "PARTITION FIELD")) {
        skua_parse_partition_field(p, out, SKUA_DROP_PARTITION_FIELD);
    } else if (skua_accept(p, "IDENTIFIER FIELDS")) {
        skua_parse_identifiers(p, out, SKUA_DROP_IDENTIFIER);
    } else if (skua_accept(p, "BRANCH")) {
        parse_drop_ref(p, out, false);
    } else if (skua_accept(p, "TAG")) {
        parse_drop_ref(p, out, true);
    } else {
        parse_column_list(p, out, SKUA_DROP_COLUMN);
        skua_refuse_any(p, (const skua_refusal[]){{"CASCADE", "DROP COLUMN CASCADE"}, {0}});
        skua_accept(p, "RESTRICT");
    }
}

static void parse_set(skua_parser *p, skua_ast_define *out) {
    skua_refuse_any(p, (const skua_refusal[]){{"LOCATION", "SET LOCATION"}, {"SCHEMA", "SET SCHEMA"}, {0}});
    if (skua_accept(p, "PARTITIONED BY") || skua_accept(p, "PARTITION BY"))
        skua_parse_partitioning(p, out);
    else if (skua_accept(p, "SORTED BY"))
        skua_parse_sort_order(p, out);
    else if (skua_accept(p, "IDENTIFIER FIELDS"))
        skua_parse_identifiers(p, out, SKUA_ADD_IDENTIFIER);
    else if (skua_accept(p, "TBLPROPERTIES") || skua_sees(p, "("))
        skua_parse_properties(p, out, true);
    else
        skua_syntax_error(p, "TBLPROPERTIES, PARTITIONED BY, SORTED BY or IDENTIFIER FIELDS");
}

static void parse_reset(skua_parser *p, skua_ast_define *out) {
    size_t first = p->previous.start;
    if (skua_accept(p, "PARTITIONED BY")) {
        skua_add_action(p, out, first, (skua_ast_action){SKUA_CLEAR_PARTITIONING});
    } else if (skua_accept(p, "SORTED BY")) {
        skua_add_action(p, out, first, (skua_ast_action){SKUA_CLEAR_SORT_ORDER});
    } else {
        skua_accept(p, "TBLPROPERTIES");
        skua_accept(p, "IF EXISTS");
        skua_parse_properties(p, out, false);
    }
}

static void parse_replace(skua_parser *p, skua_ast_define *out) {
    skua_refuse_any(p, (const skua_refusal[]){{"COLUMNS", "REPLACE COLUMNS"}, {0}});
    if (!skua_accept(p, "PARTITION FIELD")) {
        parse_set_ref(p, out, false, true);
        return;
    }
    skua_parse_partition_field(p, out, SKUA_DROP_PARTITION_FIELD);
    skua_expect(p, "WITH");
    skua_parse_partition_field(p, out, SKUA_ADD_PARTITION_FIELD);
}

static void parse_create(skua_parser *p, skua_ast_define *out) {
    parse_set_ref(p, out, true, skua_accept(p, "OR REPLACE"));
}

static void parse_action(skua_parser *p, skua_ast_define *out) {
    static const struct {
        const char *verb;
        void (*parse)(skua_parser *p, skua_ast_define *out);
    } actions[] = {{"ADD", parse_add},
                   {"DROP", parse_drop},
                   {"ALTER", parse_alter_column},
                   {"SET", parse_set},
                   {"RENAME", parse_rename_column},
                   {"UNSET", parse_reset},
                   {"RESET", parse_reset},
                   {"REPLACE", parse_replace},
                   {"CREATE", parse_create},
                   {"WRITE", skua_parse_write_order}};
    for (size_t index = 0; index < SKUA_COUNT_OF(actions); index++) {
        if (skua_accept(p, actions[index].verb)) {
            actions[index].parse(p, out);
            return;
        }
    }
    skua_refuse_any(
        p, (const skua_refusal[]){{"OWNER TO"}, {"EXECUTE", "ALTER TABLE EXECUTE"}, {"CHANGE", "CHANGE COLUMN"}, {0}});
    skua_syntax_error(p, "ADD, DROP, ALTER, RENAME, SET, UNSET, CREATE, REPLACE or WRITE");
}

void skua_parse_alter_table(skua_parser *p, skua_ast_statement *out) {
    skua_ast_define *define = skua_begin_define(p, SKUA_AST_ALTER_TABLE, out);
    out->if_exists = skua_accept(p, "IF EXISTS");
    out->name = skua_parse_qualified_name(p, SKUA_MAX_NAME_PARTS);
    if (skua_accept(p, "RENAME TO")) {
        out->kind = SKUA_AST_RENAME_TABLE;
        define->other = skua_parse_qualified_name(p, SKUA_MAX_NAME_PARTS);
        skua_refuse_any(p, (const skua_refusal[]){{",", "RENAME TO among other actions"}, {0}});
        return;
    }
    do
        parse_action(p, define);
    while (skua_accept(p, ","));
}

void skua_parse_comment_on(skua_parser *p, skua_ast_statement *out) {
    skua_ast_define *define = skua_begin_define(p, SKUA_AST_ALTER_TABLE, out);
    bool is_column = skua_accept(p, "COLUMN");
    if (!is_column && !skua_accept(p, "TABLE"))
        skua_refuse(p, "COMMENT ON anything but a table or a column");
    out->name = skua_parse_qualified_name(p, SKUA_MAX_NAME_PARTS);
    skua_ast_action action = {is_column ? SKUA_SET_COLUMN_COMMENT : SKUA_SET_PROPERTY, .name.text = "comment"};
    skua_names *parts = &out->name.parts;
    if (is_column && parts->count == 1)
        skua_parser_fail(p, SKUA_SYNTAX_ERROR, out->name.span, "the column's name needs its table's before it");
    if (is_column && parts->count > 1) {
        parts->count--;
        action.column.name = (skua_qualified_name){{parts->items + parts->count, 1}, parts->items[parts->count].span};
    }
    skua_expect(p, "IS");
    const char *comment = skua_accept(p, "NULL") ? "" : skua_parse_string(p);
    action.value = action.column.comment = comment[0] ? comment : NULL;
    skua_add_action(p, define, out->name.span.start, action);
}
