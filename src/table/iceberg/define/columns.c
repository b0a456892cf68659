/* Schema evolution: what may happen to a column without rewriting a file. */
#include "expr/cast.h"
#include "table/iceberg/define/rules.h"

static const char *path_of(const skua_draft *draft, const skua_draft_field *field) {
    return skua_draft_path(draft->arena, field);
}

static skua_status begin_change(skua_ctx *cx, skua_draft *draft, const skua_draft_field *field) {
    for (const skua_draft_field *at = field; at->parent; at = at->parent)
        if (at->parent->type.id == SKUA_MAP && at == at->parent->children.items[0])
            return skua_fail(cx, SKUA_INVALID_TABLE_DEFINITION, "the keys of map \"%s\" cannot be changed",
                             path_of(draft, at->parent));
    draft->are_columns_changed = true;
    return SKUA_OK;
}

/* For what only a struct's field has, and not a list's element or a map's value. */
static skua_status begin_member_change(skua_ctx *cx, skua_draft *draft, const skua_draft_field *field) {
    if (field->parent->type.id != SKUA_STRUCT)
        return skua_fail(cx, SKUA_INVALID_TABLE_DEFINITION, "\"%s\" is part of an array or a map, and not a column",
                         path_of(draft, field));
    return begin_change(cx, draft, field);
}

static skua_status check_name_is_free(skua_ctx *cx, const skua_draft *draft, const skua_draft_field *parent,
                                      const char *name, const skua_draft_field *owner) {
    const skua_draft_field *namesake = skua_draft_child(parent, name);
    if (!namesake || namesake == owner)
        return SKUA_OK;
    return skua_fail(cx, SKUA_DUPLICATE_COLUMN, "column \"%s\" already exists", path_of(draft, namesake));
}

skua_status skua_draft_add_column(skua_ctx *cx, skua_draft *draft, skua_draft_field *parent, skua_draft_field *field) {
    if (parent->type.id != SKUA_STRUCT)
        return skua_fail(cx, SKUA_TYPE_MISMATCH, "column \"%s\" is not a struct", path_of(draft, parent));
    SKUA_TRY(begin_change(cx, draft, parent));
    SKUA_TRY(check_name_is_free(cx, draft, parent, field->name, NULL));
    skua_draft_field_adopt(draft->arena, parent, field);
    if (field->required && !field->write_default) {
        skua_error_set(cx, SKUA_INVALID_TABLE_DEFINITION, (skua_span){0},
                       "new column \"%s\" cannot be NOT NULL without a default", path_of(draft, field));
        skua_error_hint(cx, "Rows that were written before need a value. Defaults come with format version 3.");
        return SKUA_FAILED;
    }
    field->initial_default = field->write_default;
    field->id = ++draft->last_column_id;
    skua_draft_field_number(field, &draft->last_column_id);
    return SKUA_OK;
}

static void take_out(const skua_draft_field *field) {
    skua_draft_fields *siblings = &field->parent->children;
    uint32_t kept = 0;
    SKUA_EACH(sibling, *siblings)
        if (*sibling != field)
            siblings->items[kept++] = *sibling;
    siblings->count = kept;
}

static const skua_draft_term *find_reader(skua_draft *draft, const skua_draft_layout *layout,
                                          const skua_draft_field *field) {
    skua_draft_fields parts = skua_draft_descendants(draft->arena, field);
    SKUA_EACH(term, layout->terms) {
        if (skua_draft_term_reads(term, field->id))
            return term;
        SKUA_EACH(part, parts)
            if (skua_draft_term_reads(term, (*part)->id))
                return term;
    }
    return NULL;
}

static bool holds_identifier(const skua_draft *draft, const skua_draft_field *field) {
    SKUA_EACH(id, draft->identifier_ids)
        if (*id == field->id || skua_draft_find_id(field, *id))
            return true;
    return false;
}

static skua_status check_unused(skua_ctx *cx, skua_draft *draft, const skua_draft_field *field) {
    const skua_draft_term *partition = find_reader(draft, &draft->specs.wanted, field);
    const char *user, *remedy;
    if (partition) {
        user = skua_arena_format(draft->arena, "partition field \"%s\"", partition->name);
        remedy = draft->version > 1 ? "DROP PARTITION FIELD" : "'format-version' = '2' and DROP PARTITION FIELD";
    } else if (find_reader(draft, &draft->orders.wanted, field)) {
        user = "the sort order";
        remedy = "WRITE ORDERED BY or WRITE UNORDERED";
    } else if (holds_identifier(draft, field)) {
        user = "the table's identifier";
        remedy = "DROP IDENTIFIER FIELDS";
    } else {
        return SKUA_OK;
    }
    skua_error_set(cx, SKUA_DEPENDENT_OBJECTS, (skua_span){0}, "cannot drop column \"%s\" because %s uses it",
                   path_of(draft, field), user);
    skua_error_hint(cx, "Use %s first.", remedy);
    return SKUA_FAILED;
}

skua_status skua_draft_drop_column(skua_ctx *cx, skua_draft *draft, skua_draft_field *field) {
    SKUA_TRY(begin_member_change(cx, draft, field));
    SKUA_TRY(check_unused(cx, draft, field));
    skua_draft_move_properties(draft, field, NULL);
    take_out(field);
    field->parent->has_new_shape = true;
    return SKUA_OK;
}

skua_status skua_draft_rename_column(skua_ctx *cx, skua_draft *draft, skua_draft_field *field, const char *name) {
    SKUA_TRY(begin_member_change(cx, draft, field));
    SKUA_TRY(check_name_is_free(cx, draft, field->parent, name, field));
    skua_draft_move_properties(draft, field, name);
    field->name = name;
    field->has_new_name = true;
    skua_draft_fields parts = skua_draft_descendants(draft->arena, field);
    SKUA_EACH(part, parts)
        (*part)->has_new_name = true;
    return SKUA_OK;
}

skua_status skua_draft_move_column(skua_ctx *cx, skua_draft *draft, skua_draft_field *field,
                                   const skua_draft_field *after) {
    SKUA_TRY(begin_member_change(cx, draft, field));
    if (after == field)
        return skua_fail(cx, SKUA_INVALID_TABLE_DEFINITION, "column \"%s\" cannot come after itself",
                         path_of(draft, field));
    take_out(field);
    skua_draft_fields *siblings = &field->parent->children;
    uint32_t place = siblings->count++;
    for (; place > 0 && siblings->items[place - 1] != after; place--)
        siblings->items[place] = siblings->items[place - 1];
    siblings->items[place] = field;
    return SKUA_OK;
}

/* ---- Types ---- */

/* None of these changes a partition value. */
static bool is_promotion(skua_type from, skua_type to) {
    switch (from.id) {
    case SKUA_INT: return to.id == SKUA_BIGINT;
    case SKUA_REAL: return to.id == SKUA_DOUBLE;
    case SKUA_DECIMAL: return to.id == SKUA_DECIMAL && to.scale == from.scale && to.precision > from.precision;
    case SKUA_UNKNOWN: return true;
    default: return false;
    }
}

static skua_status convert_default(skua_ctx *cx, skua_arena *arena, const skua_draft_field *from,
                                   const skua_draft_field *to, const char **json) {
    if (!*json)
        return SKUA_OK;
    skua_value value;
    SKUA_TRY(skua_draft_default_value(cx, arena, from, *json, &value));
    skua_vector old = skua_vector_from_values(arena, from->type, &value, 1), converted;
    SKUA_TRY(skua_cast_vector(cx, arena, from->type, to->type, &old, 1, &converted));
    value = skua_vector_get(&converted, to->type, 0);
    return skua_draft_default_json(cx, arena, to, &value, json);
}

static skua_status promote_scalar(skua_ctx *cx, skua_draft *draft, skua_draft_field *field, skua_draft_field *wanted) {
    skua_arena *arena = draft->arena;
    if (field->type.id == SKUA_DATE && skua_type_without_nanos(wanted->type).id == SKUA_TIMESTAMP) {
        skua_error_set(cx, SKUA_NOT_SUPPORTED, (skua_span){0}, "changing a DATE to a timestamp is not supported");
        skua_error_hint(cx,
                        "Format version 3 allows it, but Spark then misses the old rows. Add a column, and UPDATE it.");
        return SKUA_FAILED;
    }
    if (field->unsupported || !is_promotion(field->type, wanted->type)) {
        skua_error_set(cx, SKUA_CANNOT_CAST, (skua_span){0}, "column \"%s\" cannot change from %s to %s",
                       path_of(draft, field), skua_draft_type_name(arena, field), skua_draft_type_name(arena, wanted));
        skua_error_hint(cx, "INT can become BIGINT, REAL can become DOUBLE, and a DECIMAL can gain precision.");
        return SKUA_FAILED;
    }
    SKUA_TRY(begin_change(cx, draft, field));
    SKUA_TRY(convert_default(cx, arena, field, wanted, &field->initial_default));
    SKUA_TRY(convert_default(cx, arena, field, wanted, &field->write_default));
    field->type = wanted->type;
    field->fixed_size = wanted->fixed_size;
    field->stored_type = NULL;
    field->has_new_shape = true;
    SKUA_EACH(child, wanted->children) /* of what was `unknown` */
        skua_draft_field_adopt(arena, field, *child);
    skua_draft_field_number(field, &draft->last_column_id);
    return SKUA_OK;
}

static bool has_same_parts(const skua_draft_field *field, const skua_draft_field *wanted) {
    bool same = field->children.count == wanted->children.count;
    for (uint32_t index = 0; same && index < field->children.count; index++)
        same = skua_draft_child(field, wanted->children.items[index]->name) == field->children.items[index];
    return same;
}

skua_status skua_draft_promote_column(skua_ctx *cx, skua_draft *draft, skua_draft_field *field,
                                      skua_draft_field *wanted) {
    if (wanted->required)
        SKUA_TRY(skua_draft_set_required(cx, draft, field, true));
    if (wanted->comment.data)
        SKUA_TRY(skua_draft_set_comment(cx, draft, field, (const char *)wanted->comment.data));
    if (wanted->write_default)
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "DEFAULT inside a column's new type is not supported");
    if (!skua_draft_same_type(field, wanted))
        return promote_scalar(cx, draft, field, wanted);
    if (!has_same_parts(field, wanted)) {
        skua_error_set(cx, SKUA_CANNOT_CAST, (skua_span){0},
                       "the new type of column \"%s\" must have the same fields in the same order",
                       path_of(draft, field));
        skua_error_hint(cx, "ADD, DROP and RENAME COLUMN take the path of a struct's field.");
        return SKUA_FAILED;
    }
    for (uint32_t index = 0; index < field->children.count; index++)
        SKUA_TRY(skua_draft_promote_column(cx, draft, field->children.items[index], wanted->children.items[index]));
    return SKUA_OK;
}

/* ---- Attributes ---- */

skua_status skua_draft_set_required(skua_ctx *cx, skua_draft *draft, skua_draft_field *field, bool required) {
    if (field->required == required)
        return SKUA_OK;
    if (required) {
        skua_error_set(cx, SKUA_NOT_SUPPORTED, (skua_span){0}, "SET NOT NULL is not supported");
        skua_error_hint(cx, "Old snapshots, other branches and other writers may still bring a NULL.");
        return SKUA_FAILED;
    }
    if (holds_identifier(draft, field))
        return skua_fail(cx, SKUA_DEPENDENT_OBJECTS,
                         "column \"%s\" is part of the table's identifier, so it must stay NOT NULL",
                         path_of(draft, field));
    field->required = false;
    return begin_change(cx, draft, field);
}

skua_status skua_draft_set_comment(skua_ctx *cx, skua_draft *draft, skua_draft_field *field, const char *comment) {
    field->comment = comment && comment[0] ? skua_bytes_of(comment) : (skua_bytes){0};
    return begin_member_change(cx, draft, field);
}

skua_status skua_draft_set_default(skua_ctx *cx, skua_draft *draft, skua_draft_field *field, const skua_value *value) {
    SKUA_TRY(begin_member_change(cx, draft, field));
    field->has_new_shape |= !value->is_null;
    return skua_draft_default_json(cx, draft->arena, field, value, &field->write_default);
}

/* ---- Identifier fields ---- */

void skua_draft_clear_identifiers(skua_draft *draft) {
    draft->identifier_ids.count = 0;
    draft->are_columns_changed = true;
}

skua_status skua_draft_add_identifier(skua_ctx *cx, skua_draft *draft, const skua_draft_field *field) {
    bool fits = !skua_type_is_nested(field->type) && !skua_type_is_float(field->type) && !field->unsupported;
    for (const skua_draft_field *at = field; at->parent; at = at->parent)
        fits &= at->required && at->parent->type.id == SKUA_STRUCT;
    if (!fits) {
        skua_error_set(cx, SKUA_INVALID_TABLE_DEFINITION, (skua_span){0}, "column \"%s\" cannot be an identifier field",
                       path_of(draft, field));
        skua_error_hint(cx, "It must be a scalar that is NOT NULL, like any struct around it, and no REAL or DOUBLE.");
        return SKUA_FAILED;
    }
    if (!holds_identifier(draft, field))
        SKUA_PUSH(draft->arena, &draft->identifier_ids, field->id);
    draft->are_columns_changed = true;
    return SKUA_OK;
}

skua_status skua_draft_drop_identifier(skua_ctx *cx, skua_draft *draft, const skua_draft_field *field) {
    SKUA_EACH(id, draft->identifier_ids) {
        if (*id == field->id) {
            *id = draft->identifier_ids.items[--draft->identifier_ids.count];
            draft->are_columns_changed = true;
            return SKUA_OK;
        }
    }
    return skua_fail(cx, SKUA_UNDEFINED_OBJECT, "column \"%s\" is not an identifier field", path_of(draft, field));
}
