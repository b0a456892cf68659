#include "state/stored_views.h"

#include "base/json.h"
#include "base/json_writer.h"
#include "state/state_file.h"

enum { SINCE_VERSION = 3 };

static skua_status read_column_names(skua_ctx *cx, skua_arena *arena, const char *text, skua_view_text *view) {
    const skua_json *array = NULL;
    bool is_sound = skua_json_parse(cx, arena, skua_bytes_of(text), 1, &array) == SKUA_OK;
    SKUA_JSON_EACH(item, (is_sound ? array : NULL)) {
        const char *name = skua_json_text(arena, item);
        is_sound &= name != NULL;
        SKUA_PUSH(arena, &view->column_names, name);
    }
    SKUA_TRY(skua_poll(cx));
    return is_sound ? SKUA_OK
                    : skua_fail(cx, SKUA_DATA_CORRUPTED, "the column names of view \"%s\" are malformed", view->name);
}

skua_status skua_stored_views_read(skua_ctx *cx, skua_arena *arena, const char *warehouse, const char *schema,
                                   const char *name, skua_view_texts *out) {
    const char *sql = skua_arena_format(
        arena,
        "SELECT schema, name, columns, query, home_catalog, home_schema FROM views %s ORDER BY 1, 2 COLLATE BINARY",
        !schema ? ""
        : name  ? "WHERE schema = ?1 AND name = ?2"
                : "WHERE schema = ?1");
    SKUA_SCOPED(skua_state) state = {0};
    skua_state_rows rows = {0};
    SKUA_TRY(skua_state_begin(cx, arena, warehouse, SKUA_STATE_READ, &state));
    if (state.version >= SINCE_VERSION)
        SKUA_TRY(skua_state_run(&state, arena, sql, (const char *[]){schema, name}, &rows));
    SKUA_EACH(row, rows) {
        skua_view_text view = {(*row)[0], (*row)[1], {0}, (*row)[3], (*row)[4], (*row)[5]};
        SKUA_TRY(read_column_names(cx, arena, (*row)[2], &view));
        SKUA_PUSH(arena, out, view);
    }
    return SKUA_OK;
}

/* `*out` is NULL if there is none. */
static skua_status find_row(skua_state *state, skua_arena *arena, const char *schema, const char *name,
                            const char **out) {
    skua_state_rows rows = {0};
    SKUA_TRY(skua_state_run(state, arena, "SELECT rowid FROM views WHERE schema = ?1 AND name = ?2",
                            (const char *[]){schema, name}, &rows));
    *out = rows.count > 0 ? rows.items[0][0] : NULL;
    return SKUA_OK;
}

skua_status skua_stored_views_add(skua_ctx *cx, const char *warehouse, const skua_view_text *view, bool may_replace,
                                  bool *was_added) {
    SKUA_SCOPED(skua_buffer) columns = skua_buffer_for(cx);
    skua_json_writer writer = {&columns};
    skua_json_begin_array(&writer);
    SKUA_EACH(column, view->column_names)
        skua_json_put_text(&writer, *column);
    skua_json_end_array(&writer);
    const char *values[] = {view->schema, view->name,         skua_buffer_text(&columns),
                            view->query,  view->home_catalog, view->home_schema};
    SKUA_TRY(skua_buffer_check(cx, &columns));

    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    SKUA_SCOPED(skua_state) state = {0};
    const char *namesake = NULL;
    SKUA_TRY(skua_state_begin(cx, &arena, warehouse, SKUA_STATE_CREATE, &state));
    SKUA_TRY(find_row(&state, &arena, view->schema, view->name, &namesake));
    *was_added = may_replace || !namesake;
    if (*was_added)
        SKUA_TRY(skua_state_run(&state, &arena, "REPLACE INTO views VALUES (?1, ?2, ?3, ?4, ?5, ?6)", values, NULL));
    return skua_state_commit(&state);
}

skua_status skua_stored_views_remove(skua_ctx *cx, const char *warehouse, skua_view_texts views) {
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    SKUA_SCOPED(skua_state) state = {0};
    SKUA_TRY(skua_state_begin(cx, &arena, warehouse, SKUA_STATE_CHANGE, &state));
    SKUA_EACH(view, views)
        SKUA_TRY(skua_state_run(&state, &arena, "DELETE FROM views WHERE schema = ?1 AND name = ?2",
                                (const char *[]){view->schema, view->name}, NULL));
    return skua_state_commit(&state);
}

skua_status skua_stored_views_rename(skua_ctx *cx, const char *warehouse, const skua_view_text *view,
                                     const char *schema, const char *name) {
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    SKUA_SCOPED(skua_state) state = {0};
    const char *own = NULL, *namesake = NULL;
    SKUA_TRY(skua_state_begin(cx, &arena, warehouse, SKUA_STATE_CHANGE, &state));
    SKUA_TRY(find_row(&state, &arena, view->schema, view->name, &own));
    SKUA_TRY(find_row(&state, &arena, schema, name, &namesake));
    if (!own)
        return skua_fail(cx, SKUA_UNDEFINED_TABLE, "view \"%s\" does not exist", view->name);
    if (namesake && strcmp(namesake, own) != 0)
        return skua_fail(cx, SKUA_DUPLICATE_TABLE, "view \"%s\" already exists", name);
    SKUA_TRY(skua_state_run(&state, &arena, "UPDATE views SET schema = ?1, name = ?2 WHERE rowid = ?3",
                            (const char *[]){schema, name, own}, NULL));
    return skua_state_commit(&state);
}
