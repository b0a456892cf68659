/* SHOW CREATE TABLE and SHOW TBLPROPERTIES. */
#include "base/text.h"
#include "expr/print.h"
#include "sql/ast_define.h"
#include "sql/lexer.h"
#include "statement/define/place.h"
#include "vector/value_text.h"

typedef struct printer {
    skua_ctx *cx;
    const skua_draft *draft;
    skua_buffer *out;
} printer;

static void print(const printer *p, const char *text) {
    skua_buffer_append_text(p->out, text);
}

static void print_string(const printer *p, const char *text) {
    skua_value value = skua_value_text(text, strlen(text));
    skua_literal_print(p->out, &value);
}

/* One word that is not reserved would start a constraint. */
static void print_name(const printer *p, const char *name) {
    if (skua_names_match(name, "constraint"))
        skua_buffer_format(p->out, "\"%s\"", name);
    else
        print(p, skua_name_as_sql(p->draft->arena, name));
}

static void print_path(const printer *p, const skua_draft_field *field) {
    if (field->parent->name) {
        print_path(p, field->parent);
        print(p, ".");
    }
    print_name(p, field->name);
}

static skua_status print_default(const printer *p, const skua_draft_field *field) {
    if (!field->write_default || skua_type_is_nested(field->type))
        return SKUA_OK;
    skua_value value;
    SKUA_TRY(skua_draft_default_value(p->cx, p->draft->arena, field, field->write_default, &value));
    print(p, " DEFAULT ");
    if (skua_type_is_float(value.type)) /* as a bare number it would be a decimal first */
        print_string(p, skua_value_to_text(p->draft->arena, &value));
    else
        skua_literal_print(p->out, &value);
    return SKUA_OK;
}

static skua_status print_field(const printer *p, const skua_draft_field *field) {
    const skua_draft_field *parent = field->parent;
    if (parent->type.id == SKUA_STRUCT) {
        print_name(p, field->name);
        print(p, " ");
    }
    print(p, skua_draft_type_name(p->draft->arena, field));
    SKUA_EACH(child, field->children) {
        print(p, child == field->children.items ? "(" : ", ");
        SKUA_TRY(print_field(p, *child));
    }
    print(p, field->children.count > 0 ? ")" : "");
    bool is_key = parent->type.id == SKUA_MAP && field == parent->children.items[0];
    print(p, field->required && !is_key ? " NOT NULL" : "");
    SKUA_TRY(print_default(p, field));
    if (field->comment.data) {
        print(p, " COMMENT ");
        print_string(p, (const char *)field->comment.data);
    }
    return SKUA_OK;
}

static skua_status find_source(const printer *p, int32_t id, const skua_draft_field **out) {
    *out = skua_draft_find_id(p->draft->columns, id);
    return *out ? SKUA_OK
                : skua_fail(p->cx, SKUA_DATA_CORRUPTED, "the table is defined by field %d, which its schema lacks", id);
}

static void print_transformed(const printer *p, const char *transform, const skua_draft_field *source) {
    bool is_identity = strcmp(transform, "identity") == 0;
    const char *number = strchr(transform, '[');
    if (!is_identity) {
        print_name(p, skua_arena_text(p->draft->arena, transform, strcspn(transform, "[")));
        print(p, "(");
    }
    if (number)
        skua_buffer_format(p->out, "%.*s, ", (int)strspn(number + 1, "0123456789"), number + 1);
    print_path(p, source);
    print(p, is_identity ? "" : ")");
}

static skua_status print_layout(const printer *p, const skua_draft_layout *layout, bool is_order) {
    const char *opening = is_order ? "\nSORTED BY (" : "\nPARTITIONED BY (", *separator = opening;
    SKUA_EACH(term, layout->terms) {
        const skua_draft_field *source;
        if (strcmp(term->transform, "void") == 0)
            continue;
        SKUA_TRY(find_source(p, term->source_id, &source));
        print(p, separator);
        separator = ", ";
        print_transformed(p, term->transform, source);
        if (is_order) {
            print(p, term->descending ? " DESC" : "");
            print(p, term->descending != term->nulls_first ? "" : term->nulls_first ? " NULLS FIRST" : " NULLS LAST");
        } else if (strcmp(term->name, skua_usual_partition_name(p->draft->arena, source, term->transform)) != 0) {
            print(p, " AS ");
            print_name(p, term->name);
        }
    }
    print(p, separator == opening ? "" : ")");
    return SKUA_OK;
}

static skua_status print_identifiers(const printer *p) {
    SKUA_EACH(id, p->draft->identifier_ids) {
        const skua_draft_field *field;
        SKUA_TRY(find_source(p, *id, &field));
        print(p, id == p->draft->identifier_ids.items ? "\nIDENTIFIER FIELDS (" : ", ");
        print_path(p, field);
    }
    print(p, p->draft->identifier_ids.count > 0 ? ")" : "");
    return SKUA_OK;
}

/* The name mapping is left out: it speaks of this table's field ids, which a new table would not have. */
static void print_properties(const printer *p) {
    const char *separator = "\nTBLPROPERTIES (\n    ";
    SKUA_EACH(property, p->draft->properties) {
        if (strcmp(property->name, "comment") == 0 || strcmp(property->name, SKUA_NAME_MAPPING_PROPERTY) == 0)
            continue;
        print(p, separator);
        separator = ",\n    ";
        print_string(p, property->name);
        print(p, " = ");
        print_string(p, property->value);
    }
    print(p, "\n)");
}

static void print_table_name(const printer *p, const skua_place *place) {
    print_name(p, place->catalog->name);
    print(p, ".");
    print_name(p, place->schema);
    print(p, ".");
    print_name(p, place->name);
}

static skua_status print_table(const printer *p, const skua_place *place) {
    const skua_draft *draft = p->draft;
    print(p, "CREATE TABLE ");
    print_table_name(p, place);
    SKUA_EACH(column, draft->columns->children) {
        print(p, column == draft->columns->children.items ? " (\n    " : ",\n    ");
        SKUA_TRY(print_field(p, *column));
    }
    print(p, "\n)");
    SKUA_TRY(print_layout(p, &draft->specs.wanted, false));
    SKUA_TRY(print_layout(p, &draft->orders.wanted, true));
    SKUA_TRY(print_identifiers(p));
    const char *comment = skua_draft_get_property(draft, "comment");
    if (comment) {
        print(p, "\nCOMMENT ");
        print_string(p, comment);
    }
    print(p, "\nLOCATION ");
    print_string(p, draft->location);
    print_properties(p);
    return skua_buffer_check(p->cx, p->out);
}

/* Its properties are in byte order, with the format version among them. */
static skua_status load(skua_ctx *cx, skua_statement *statement, skua_place *place, skua_draft **out) {
    SKUA_TRY(skua_find_table_place(cx, statement, &statement->ast->name, false, place));
    SKUA_TRY(skua_place_draft(cx, statement, place, NULL, out));
    skua_draft *draft = *out;
    skua_draft_store_property(draft, "format-version", skua_draft_get_property(draft, "format-version"));
    skua_texts_sort(draft->properties.items, draft->properties.count, sizeof *draft->properties.items);
    return SKUA_OK;
}

skua_status skua_handle_show_create_table(skua_ctx *cx, skua_statement *statement) {
    SKUA_SCOPED(skua_buffer) text = skua_buffer_for(cx);
    skua_place place;
    skua_draft *draft;
    SKUA_TRY(load(cx, statement, &place, &draft));
    SKUA_TRY(print_table(&(printer){cx, draft, &text}, &place));
    skua_memory_table *table = skua_statement_give_table(statement, (const char *[]){"create_statement"}, 1);
    skua_memory_table_add_texts(table, (const char *[]){skua_buffer_text(&text)});
    statement->result.is_document = true;
    return SKUA_OK;
}

skua_status skua_handle_show_properties(skua_ctx *cx, skua_statement *statement) {
    skua_place place;
    skua_draft *draft;
    SKUA_TRY(load(cx, statement, &place, &draft));
    skua_memory_table *table = skua_statement_give_table(statement, (const char *[]){"key", "value"}, 2);
    const char *only = statement->ast->define->property.text;
    if (only) {
        skua_memory_table_add_texts(table, (const char *[]){only, skua_draft_get_property(draft, only)});
        return SKUA_OK;
    }
    SKUA_EACH(property, draft->properties)
        skua_memory_table_add_texts(table, (const char *[]){property->name, property->value});
    return SKUA_OK;
}
