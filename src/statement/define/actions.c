#include "statement/define/actions.h"

#include "base/text.h"
#include "catalog/metadata_file.h"
#include "table/iceberg/document.h"
#include "table/iceberg/write/data_writer.h"

/* ---- Columns ---- */

static const skua_name *last_part(const skua_qualified_name *path) {
    return &path->parts.items[path->parts.count - 1];
}

static skua_status fail_no_column(skua_ctx *cx, skua_arena *arena, const skua_draft_field *parent, skua_name name) {
    const char *path =
        parent->name ? skua_arena_format(arena, "%s.%s", skua_draft_path(arena, parent), name.text) : name.text;
    skua_error_set(cx, SKUA_UNDEFINED_COLUMN, name.span, "column \"%s\" does not exist", path);
    skua_nearest nearest = {.wanted = name.text};
    SKUA_EACH(child, parent->children)
        skua_nearest_offer(&nearest, (*child)->name);
    skua_nearest_hint(cx, &nearest);
    return SKUA_FAILED;
}

/* By the first `count` parts of the path. */
static skua_status follow_path(skua_ctx *cx, const skua_draft *draft, const skua_qualified_name *path, uint32_t count,
                               skua_draft_field **out) {
    *out = draft->columns;
    for (const skua_name *part = path->parts.items; part < path->parts.items + count; part++) {
        skua_draft_field *parent = skua_draft_child(*out, part->text) ? *out : skua_draft_content(*out);
        *out = skua_draft_child(parent, part->text);
        if (!*out)
            return fail_no_column(cx, draft->arena, parent, *part);
    }
    return SKUA_OK;
}

static skua_status find_column(skua_ctx *cx, const skua_draft *draft, const skua_qualified_name *path,
                               skua_draft_field **out) {
    return follow_path(cx, draft, path, path->parts.count, out);
}

static skua_status evaluate_default(skua_ctx *cx, skua_statement *statement, const skua_ast_expr *ast,
                                    const skua_draft_field *field, skua_value *out) {
    *out = skua_value_null(field->type);
    if (!ast)
        return SKUA_OK;
    skua_resolver resolver = skua_resolution_resolver(&statement->resolution);
    return skua_bind_stored_default(cx, statement->arena, &resolver, ast, field->type, out);
}

skua_status skua_field_of_column(skua_ctx *cx, skua_statement *statement, const skua_ast_column *column,
                                 skua_draft_field **out) {
    const char *name = column->name.parts.count > 0 ? last_part(&column->name)->text : NULL;
    skua_draft_field *field = *out = skua_draft_field_new(statement->arena, name, column->type);
    field->fixed_size = column->fixed_size;
    field->required = column->not_null;
    if (column->comment && column->comment[0])
        field->comment = skua_bytes_of(column->comment);
    SKUA_EACH(part, column->children) {
        skua_draft_field *child;
        SKUA_TRY(skua_field_of_column(cx, statement, part, &child));
        skua_draft_field_adopt(statement->arena, field, child);
    }
    skua_value value;
    SKUA_TRY(evaluate_default(cx, statement, column->default_value, field, &value));
    if (skua_draft_default_json(cx, statement->arena, field, &value, &field->write_default) != SKUA_OK)
        return skua_fail_located(cx, column->name.span);
    return skua_poll(cx);
}

static skua_status move_column(skua_ctx *cx, skua_draft *draft, skua_draft_field *field, skua_name after) {
    const skua_draft_field *sibling = after.text ? skua_draft_child(field->parent, after.text) : NULL;
    if (after.text && !sibling)
        return fail_no_column(cx, draft->arena, field->parent, after);
    return skua_draft_move_column(cx, draft, field, sibling);
}

static skua_status add_column(skua_ctx *cx, skua_statement *statement, skua_draft *draft,
                              const skua_ast_action *action) {
    const skua_qualified_name *path = &action->column.name;
    skua_draft_field *parent, *field;
    SKUA_TRY(follow_path(cx, draft, path, path->parts.count - 1, &parent));
    parent = skua_draft_content(parent);
    if (action->is_optional && skua_draft_child(parent, last_part(path)->text))
        return SKUA_OK;
    SKUA_TRY(skua_field_of_column(cx, statement, &action->column, &field));
    SKUA_TRY(skua_draft_add_column(cx, draft, parent, field));
    return action->is_placed ? move_column(cx, draft, field, action->name) : SKUA_OK;
}

static skua_status change_column(skua_ctx *cx, skua_statement *statement, skua_draft *draft,
                                 const skua_ast_action *action) {
    const skua_ast_column *column = &action->column;
    skua_draft_field *field, *wanted;
    skua_value value;
    if (find_column(cx, draft, &column->name, &field) != SKUA_OK)
        return action->is_optional ? SKUA_OK : SKUA_FAILED;
    switch (action->kind) {
    case SKUA_DROP_COLUMN: return skua_draft_drop_column(cx, draft, field);
    case SKUA_RENAME_COLUMN: return skua_draft_rename_column(cx, draft, field, action->name.text);
    case SKUA_MOVE_COLUMN: return move_column(cx, draft, field, action->name);
    case SKUA_SET_COLUMN_NOT_NULL: return skua_draft_set_required(cx, draft, field, column->not_null);
    case SKUA_SET_COLUMN_COMMENT: return skua_draft_set_comment(cx, draft, field, column->comment);
    case SKUA_ADD_IDENTIFIER: return skua_draft_add_identifier(cx, draft, field);
    case SKUA_DROP_IDENTIFIER: return skua_draft_drop_identifier(cx, draft, field);
    case SKUA_SET_COLUMN_DEFAULT:
        SKUA_TRY(evaluate_default(cx, statement, column->default_value, field, &value));
        return skua_draft_set_default(cx, draft, field, &value);
    default:
        SKUA_TRY(skua_field_of_column(cx, statement, column, &wanted));
        return skua_draft_promote_column(cx, draft, field, wanted);
    }
}

/* ---- Partitioning and sort order ---- */

static const char *transform_of(const skua_ast_term *term) {
    return term->transform ? term->transform : "identity";
}

static skua_status add_term(skua_ctx *cx, skua_draft *draft, const skua_ast_action *action) {
    const skua_ast_term *term = &action->term;
    skua_draft_field *source;
    SKUA_TRY(find_column(cx, draft, &term->column, &source));
    if (action->kind == SKUA_ADD_PARTITION_FIELD)
        return skua_draft_add_partition_field(cx, draft, source, transform_of(term), term->name);
    return skua_draft_add_sort_field(cx, draft, source, transform_of(term), term->descending, term->nulls_first);
}

static skua_status drop_partition_field(skua_ctx *cx, skua_draft *draft, const skua_ast_term *term) {
    const char *name = skua_join_names(draft->arena, term->column.parts, 0);
    const skua_draft_term *field = term->transform ? NULL : skua_draft_partition_field_named(draft, name);
    skua_draft_field *source;
    if (!field && find_column(cx, draft, &term->column, &source) == SKUA_OK)
        field = skua_draft_partition_field_of(draft, source, transform_of(term));
    if (field && (draft->version > 1 || strcmp(field->transform, "void") != 0)) {
        skua_draft_drop_partition_field(draft, field);
        return SKUA_OK;
    }
    if (term->transform)
        name = skua_arena_format(draft->arena, "%s(%s)", term->transform, name);
    skua_error_set(cx, SKUA_UNDEFINED_OBJECT, term->span, "the table has no partition field \"%s\"", name);
    skua_error_hint(cx, "SHOW CREATE TABLE lists those that it has.");
    return SKUA_FAILED;
}

/* ---- Branches and tags ---- */

static const char *noun_of(bool is_tag) {
    return is_tag ? "tag" : "branch";
}

static skua_status check_ref(skua_ctx *cx, const skua_draft_ref *ref, const skua_ast_action *action) {
    const char *noun = noun_of(action->ref.is_tag);
    if (!ref)
        return skua_fail(cx, SKUA_UNDEFINED_OBJECT, "%s \"%s\" does not exist", noun, action->name.text);
    if (ref->is_tag != action->ref.is_tag)
        return skua_fail(cx, SKUA_WRONG_OBJECT_TYPE, "\"%s\" is a %s, not a %s", ref->name, noun_of(ref->is_tag), noun);
    return SKUA_OK;
}

/* As time travel does, but it also knows the statement's own branches and tags. */
static skua_status find_snapshot(skua_ctx *cx, const skua_draft *draft, const skua_ast_ref *ast, int64_t *out) {
    const char *version = ast->version ? ast->version : "main";
    const skua_draft_ref *ref = skua_draft_find_ref(draft, version);
    *out = ref ? ref->snapshot_id : SKUA_NO_SNAPSHOT;
    if (!ast->version || (ref && ref->is_changed))
        return SKUA_OK;
    skua_table_argument point = {SKUA_AS_OF_VERSION, skua_value_text(version, strlen(version))};
    skua_table_state state;
    if (skua_iceberg_choose_state(cx, draft->arena, draft->root, &point, &state) != SKUA_OK)
        return skua_fail_located(cx, ast->version_span);
    skua_iceberg_read_id(skua_json_get(state.snapshot, "snapshot-id"), out);
    return SKUA_OK;
}

static skua_status set_ref(skua_ctx *cx, skua_draft *draft, const skua_ast_action *action) {
    const skua_ast_ref *ast = &action->ref;
    const skua_draft_ref *old = skua_draft_find_ref(draft, action->name.text);
    if (old && !ast->may_replace)
        return action->is_optional
                   ? SKUA_OK
                   : skua_fail(cx, SKUA_DUPLICATE_OBJECT, "%s \"%s\" already exists", noun_of(old->is_tag), old->name);
    bool is_empty_main = !old && strcmp(action->name.text, "main") == 0;
    if (old || (!ast->may_create && !is_empty_main))
        SKUA_TRY(check_ref(cx, old, action));
    skua_draft_ref ref = {action->name.text,        ast->is_tag,       0, ast->max_age_ms,
                          ast->max_snapshot_age_ms, ast->min_snapshots};
    SKUA_TRY(find_snapshot(cx, draft, ast, &ref.snapshot_id));
    return skua_draft_set_ref(cx, draft, ref);
}

static skua_status drop_ref(skua_ctx *cx, const skua_draft *draft, const skua_ast_action *action) {
    skua_draft_ref *ref = skua_draft_find_ref(draft, action->name.text);
    if (!ref && action->is_optional)
        return SKUA_OK;
    SKUA_TRY(check_ref(cx, ref, action));
    return skua_draft_drop_ref(cx, ref);
}

/* ---- The whole ---- */

skua_status skua_stored_location(skua_ctx *cx, skua_arena *arena, const char *written, const char **out) {
    const char *local = skua_local_path(written);
    const char *bucket = local ? NULL : strstr(written, "://");
    if (bucket && strcspn(bucket + strlen("://"), "/") == 0)
        return skua_fail(cx, SKUA_INVALID_ARGUMENT, "the location names no bucket");
    if (local && !local[0])
        return skua_fail(cx, SKUA_INVALID_ARGUMENT, "the location is empty");
    return skua_location_recorded(cx, arena, written, out);
}

static skua_status set_property(skua_ctx *cx, skua_draft *draft, const char *name, const char *value) {
    if (value && skua_is_folder_property(name))
        SKUA_TRY(skua_stored_location(cx, draft->arena, value, &value));
    return skua_draft_set_property(cx, draft, name, value);
}

static skua_status apply(skua_ctx *cx, skua_statement *statement, skua_draft *draft, const skua_ast_action *action) {
    switch (action->kind) {
    case SKUA_ADD_COLUMN: return add_column(cx, statement, draft, action);
    case SKUA_CLEAR_PARTITIONING: skua_draft_clear_layout(&draft->specs); return SKUA_OK;
    case SKUA_CLEAR_SORT_ORDER: skua_draft_clear_layout(&draft->orders); return SKUA_OK;
    case SKUA_CLEAR_IDENTIFIERS: skua_draft_clear_identifiers(draft); return SKUA_OK;
    case SKUA_ADD_PARTITION_FIELD:
    case SKUA_ADD_SORT_FIELD: return add_term(cx, draft, action);
    case SKUA_DROP_PARTITION_FIELD: return drop_partition_field(cx, draft, &action->term);
    case SKUA_SET_PROPERTY: return set_property(cx, draft, action->name.text, action->value);
    case SKUA_SET_LOCATION: return skua_stored_location(cx, draft->arena, action->value, &draft->location);
    case SKUA_SET_REF: return set_ref(cx, draft, action);
    case SKUA_DROP_REF: return drop_ref(cx, draft, action);
    default: return change_column(cx, statement, draft, action);
    }
}

skua_status skua_apply_actions(skua_ctx *cx, skua_statement *statement, skua_draft *draft) {
    SKUA_EACH(action, statement->ast->define->actions)
        if (apply(cx, statement, draft, action) != SKUA_OK || skua_poll(cx) != SKUA_OK)
            return skua_fail_located(cx, action->span);
    return SKUA_OK;
}

/* A property that another engine has set, and that Skua cannot write by, must not stand in the way of other changes. */
static skua_status check_new_properties(skua_ctx *cx, const skua_json *before, const skua_json *after,
                                        const skua_iceberg_metadata *metadata) {
    if (skua_check_write_properties(cx, after, metadata) == SKUA_OK)
        return SKUA_OK;
    skua_error error = cx->error;
    if (before && skua_check_write_properties(cx, before, metadata) != SKUA_OK &&
        strcmp(cx->error.message, error.message) == 0)
        return SKUA_OK;
    cx->error = error;
    return SKUA_FAILED;
}

skua_status skua_check_held(skua_ctx *cx, skua_held_table *table, const skua_draft *draft) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    skua_iceberg_source source;
    skua_table_state state;
    skua_iceberg_metadata metadata;
    SKUA_TRY(skua_held_source(cx, table, &source));
    SKUA_TRY(skua_iceberg_choose_state(cx, &scratch, source.root, NULL, &state));
    SKUA_TRY(skua_iceberg_parse_metadata(cx, &scratch, source.root, state, &metadata));
    SKUA_EACH(property, draft->properties)
        if (property->is_changed && property->value)
            return check_new_properties(cx, draft->root, source.root, &metadata);
    return SKUA_OK;
}

skua_status skua_hold_draft(skua_ctx *cx, skua_held_table *table, skua_draft *draft) {
    SKUA_SCOPED(skua_buffer) updates = skua_buffer_for(cx);
    SKUA_TRY(skua_draft_write_updates(cx, draft, &updates));
    if (updates.size == 0)
        return SKUA_OK;
    SKUA_TRY(skua_held_update(cx, table, skua_buffer_bytes(&updates)));
    return skua_check_held(cx, table, draft);
}

skua_status skua_change_definition(skua_ctx *cx, skua_statement *statement, skua_handler *handler) {
    SKUA_TRY(skua_statement_change(cx, statement, handler, NULL));
    if (statement->ast->define->has_text_length)
        SKUA_PUSH(statement->arena, &statement->notices,
                  "an Iceberg table has no limit on the length of text, so VARCHAR(n) and CHAR(n) are plain VARCHAR");
    return SKUA_OK;
}
