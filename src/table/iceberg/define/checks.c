/* What a schema must be like as a whole. Only what is new is judged: what another engine has stored may stay. */
#include <utf8proc.h>

#include "base/text.h"
#include "table/iceberg/define/rules.h"
#include "table/table.h"

/* Spark reads no column that is named like one of its metadata columns. */
static const char *const RESERVED_NAMES[] = {
    "_file",          "_pos", "_deleted", "_spec_id", "_partition", "_row_id", "_last_updated_sequence_number",
    SKUA_ROW_POSITION};

static skua_status check_version(skua_ctx *cx, const skua_draft *draft, const skua_draft_field *field) {
    bool has_late_type = skua_type_has_nanos(field->type) || field->type.id == SKUA_UNKNOWN || field->unsupported;
    if (draft->version >= 3 || (!has_late_type && !field->write_default))
        return SKUA_OK;
    skua_error_set(cx, SKUA_NOT_SUPPORTED, (skua_span){0}, "%s%s of column \"%s\" needs format version 3",
                   has_late_type ? "type " : "the default",
                   has_late_type ? skua_draft_type_name(draft->arena, field) : "",
                   skua_draft_path(draft->arena, field));
    skua_error_hint(cx, "Set the table property 'format-version' to '3'.");
    return SKUA_FAILED;
}

static uint32_t depth_of(const skua_draft_field *field) {
    return field->parent ? 1 + depth_of(field->parent) : 0;
}

/* A struct takes three levels of JSON, and the metadata and a catalog's messages some more. */
enum { MOST_LEVELS = SKUA_JSON_MAX_DEPTH / 4 };

static skua_status check_shape(skua_ctx *cx, const skua_draft *draft, const skua_draft_field *field) {
    const char *path = skua_draft_path(draft->arena, field);
    if (field->type.id == SKUA_INTERVAL)
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "type INTERVAL for column \"%s\" is not supported: Iceberg has none",
                         path);
    if (field->type.id == SKUA_UNKNOWN && !field->stored_type) {
        skua_error_set(cx, SKUA_INVALID_TABLE_DEFINITION, (skua_span){0}, "column \"%s\" has no type", path);
        skua_error_hint(cx, "Give it one with CAST.");
        return SKUA_FAILED;
    }
    if (field->type.id == SKUA_STRUCT && field->children.count == 0)
        return skua_fail(cx, SKUA_INVALID_TABLE_DEFINITION, "struct \"%s\" needs at least one field", path);
    if (depth_of(field) > MOST_LEVELS)
        return skua_fail(cx, SKUA_TOO_COMPLEX, "a table's column is nested more than %d deep", MOST_LEVELS);
    return check_version(cx, draft, field);
}

static skua_status check_name(skua_ctx *cx, const skua_draft *draft, const skua_draft_field *field) {
    if (!field->name[0])
        return skua_fail(cx, SKUA_INVALID_TABLE_DEFINITION, "a column's name is empty");
    for (size_t index = 0; field->parent == draft->columns && index < SKUA_COUNT_OF(RESERVED_NAMES); index++)
        if (skua_names_match(field->name, RESERVED_NAMES[index]))
            return skua_fail(cx, SKUA_DUPLICATE_COLUMN, "column name \"%s\" is a hidden column's", field->name);
    return SKUA_OK;
}

static const char *lower_case(skua_arena *arena, const char *text) {
    enum { MOST_GROWTH = 2 };
    const char *end = text + strlen(text);
    char *lower = skua_arena_zeroed(arena, MOST_GROWTH * (size_t)(end - text) + 1);
    for (char *out = lower; text < end;)
        out += skua_utf8_put((uint32_t)utf8proc_tolower((int32_t)skua_utf8_take(&text, end)), out);
    return lower;
}

static skua_status fail_namesakes(skua_ctx *cx, skua_arena *arena, const skua_draft_field *a,
                                  const skua_draft_field *b) {
    const char *one = skua_draft_path(arena, a), *other = skua_draft_path(arena, b);
    if (strcmp(one, other) == 0)
        return skua_fail(cx, SKUA_DUPLICATE_COLUMN, "column \"%s\" specified more than once", one);
    bool is_sorted = strcmp(one, other) < 0;
    return skua_fail(cx, SKUA_DUPLICATE_COLUMN, "the names of columns \"%s\" and \"%s\" differ only by case",
                     is_sorted ? one : other, is_sorted ? other : one);
}

/* Other engines look a field up by its dotted path in lower case, and fail on a table where two share one. */
static skua_status check_paths(skua_ctx *cx, skua_arena *arena, skua_draft_fields fields) {
    SKUA_LIST(struct {
        const char *key;
        const skua_draft_field *field;
    }) paths = {0};
    SKUA_EACH(field, fields) {
        SKUA_PUSH(arena, &paths, {lower_case(arena, skua_draft_path(arena, *field)), *field});
        SKUA_TRY(skua_poll(cx));
    }
    skua_texts_sort(paths.items, paths.count, sizeof *paths.items);
    for (uint32_t index = 1; index < paths.count; index++) {
        const skua_draft_field *a = paths.items[index - 1].field, *b = paths.items[index].field;
        if ((a->has_new_name || b->has_new_name) && strcmp(paths.items[index - 1].key, paths.items[index].key) == 0)
            return fail_namesakes(cx, arena, a, b);
    }
    return SKUA_OK;
}

/* Iceberg's Java library does not load a table in which a column is named like another column's partition field. */
static skua_status check_against_spec(skua_ctx *cx, const skua_draft *draft, const skua_draft_layout *spec) {
    SKUA_EACH(term, spec->terms) {
        const skua_draft_field *namesake = skua_draft_find_dotted(draft->columns, term->name);
        if (!namesake || !namesake->has_new_name || namesake->id == term->source_id ||
            !skua_draft_find_id(draft->columns, term->source_id))
            continue;
        skua_error_set(cx, SKUA_DUPLICATE_COLUMN, (skua_span){0}, "column name \"%s\" is a partition field's",
                       term->name);
        skua_error_hint(cx, "The fields of earlier partition specs count too. Choose another name.");
        return SKUA_FAILED;
    }
    return SKUA_OK;
}

skua_status skua_draft_check_columns(skua_ctx *cx, const skua_draft *draft) {
    skua_draft_fields fields = skua_draft_descendants(draft->arena, draft->columns);
    if (fields.count == 0)
        return skua_fail(cx, SKUA_INVALID_TABLE_DEFINITION, "a table needs at least one column");
    SKUA_EACH(field, fields) {
        if ((*field)->has_new_name)
            SKUA_TRY(check_name(cx, draft, *field));
        if ((*field)->has_new_shape)
            SKUA_TRY(check_shape(cx, draft, *field));
        SKUA_TRY(skua_poll(cx));
    }
    SKUA_TRY(check_paths(cx, draft->arena, fields));
    SKUA_EACH(spec, draft->specs.stored)
        SKUA_TRY(check_against_spec(cx, draft, spec));
    return check_against_spec(cx, draft, &draft->specs.wanted);
}
