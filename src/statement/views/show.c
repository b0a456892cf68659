/* SHOW CREATE VIEW. */
#include "sql/lexer.h"
#include "statement/views/naming.h"

static void put_name(skua_statement *statement, skua_buffer *text, const char *before, const char *name) {
    skua_buffer_format(text, "%s%s", before, skua_name_as_sql(statement->arena, name));
}

static void tell_home(skua_statement *statement, const skua_view *view) {
    skua_arena *arena = statement->arena;
    skua_namespace current = skua_environment_namespace(statement->environment);
    if (strcmp(current.catalog, view->home.catalog) != 0 || strcmp(current.schema, view->home.schema) != 0)
        SKUA_PUSH(arena, &statement->notices,
                  skua_arena_format(arena, "the view was made after USE %s.%s, and its names mean what they did there",
                                    skua_name_as_sql(arena, view->home.catalog),
                                    skua_name_as_sql(arena, view->home.schema)));
}

skua_status skua_handle_show_create_view(skua_ctx *cx, skua_statement *statement) {
    skua_named_view named;
    SKUA_TRY(skua_find_named_view(cx, statement, &statement->ast->name, &named));
    const skua_view *view = named.temporary ? &named.temporary->view : skua_stored_view(statement->arena, named.stored);
    SKUA_SCOPED(skua_buffer) text = skua_buffer_for(cx);
    if (named.stored) {
        put_name(statement, &text, "CREATE VIEW ", statement->environment->catalog->name);
        put_name(statement, &text, ".", named.stored->schema);
    }
    put_name(statement, &text, named.stored ? "." : "CREATE TEMPORARY VIEW ", view->name);
    SKUA_EACH(column, view->column_names)
        put_name(statement, &text, column == view->column_names.items ? " (" : ", ", *column);
    skua_buffer_format(&text, "%s AS %s", view->column_names.count > 0 ? ")" : "", view->text);
    const char *row = skua_buffer_text(&text);
    SKUA_TRY(skua_buffer_check(cx, &text));
    skua_memory_table_add_texts(skua_statement_give_table(statement, (const char *[]){"create_statement"}, 1), &row);
    statement->result.is_document = true;
    tell_home(statement, view);
    return SKUA_OK;
}
