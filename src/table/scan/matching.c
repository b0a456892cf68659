#include "table/scan/matching.h"

#include "expr/typing.h"
#include "table/schema.h"

typedef struct matcher {
    skua_ctx *cx;
    skua_arena *arena;
    const skua_column_matching *rules;
    const skua_split *split;
    const skua_parquet_schema *schema;
    bool has_ids;
    skua_file_columns *out;
    uint32_t column;
} matcher;

/* A field of the file, or with `field` NULL its root. */
typedef struct stored {
    const skua_field *field;
    uint32_t first_leaf;
    uint8_t definition_level; /* from which it is not NULL */
    uint8_t repetition_level; /* of the arrays around it */
} stored;

static const skua_fields *children_of(const matcher *m, stored parent) {
    return parent.field ? parent.field->type.children : &m->schema->fields;
}

static stored child_of(const matcher *m, stored parent, uint32_t position) {
    const skua_field *fields = children_of(m, parent)->items;
    bool repeats = parent.field && parent.field->type.id != SKUA_STRUCT;
    stored child = {&fields[position], parent.field ? parent.first_leaf : m->schema->first_leaves[position],
                    (uint8_t)(parent.definition_level + repeats + !fields[position].required),
                    (uint8_t)(parent.repetition_level + repeats)};
    for (uint32_t earlier = 0; parent.field && earlier < position; earlier++)
        child.first_leaf += skua_type_leaf_count(fields[earlier].type);
    return child;
}

/* `siblings` are the table's, and `parent_id` is that of the field around them. Gives -1 if the file lacks the field.
 */
static skua_status find_child(const matcher *m, const skua_fields *candidates, int32_t parent_id,
                              const skua_fields *siblings, uint32_t position, int32_t *out) {
    const skua_field *wanted = &siblings->items[position];
    if (m->split->written) {
        const skua_field *written = m->split->written->find(m->split->written, wanted->id);
        *out = written ? skua_field_find(candidates, written->name) : -1;
        return SKUA_OK;
    }
    if (!m->rules->by_field_id) {
        *out = skua_field_partner(siblings, position, candidates);
        return SKUA_OK;
    }
    if (!m->has_ids && !m->rules->id_for_name)
        return skua_fail(m->cx, SKUA_NOT_SUPPORTED, "a file without field ids is not supported without a name mapping");
    *out = -1;
    for (uint32_t index = 0; index < candidates->count && wanted->id >= 0; index++) {
        const skua_field *candidate = &candidates->items[index];
        if ((m->has_ids ? candidate->id : m->rules->id_for_name(m->rules->context, parent_id, candidate->name)) !=
            wanted->id)
            continue;
        if (*out >= 0)
            return skua_fail(m->cx, SKUA_DATA_CORRUPTED, "two columns have the field id %d", wanted->id);
        *out = (int32_t)index;
    }
    return SKUA_OK;
}

static const skua_value *keep(const matcher *m, skua_value value) {
    return skua_arena_copy(m->arena, &value, sizeof value);
}

static skua_status fail_type(const matcher *m, const skua_field *field, const skua_field *in_file) {
    if (in_file->unsupported)
        return skua_fail(m->cx, SKUA_NOT_SUPPORTED, "reading column \"%s\" of type %s is not supported", in_file->name,
                         in_file->unsupported);
    skua_error_set(m->cx, SKUA_TYPE_MISMATCH, (skua_span){0},
                   "column \"%s\" is stored as %s, which cannot be read as %s", field->name,
                   skua_type_name(m->arena, in_file->type), skua_type_name(m->arena, field->type));
    if (m->rules->unites_files)
        skua_error_hint(m->cx, SKUA_UNITING_HINT);
    return SKUA_FAILED;
}

/* Gives its number within the column. */
static uint32_t add_part(const matcher *m, uint32_t leaf, const skua_parquet_conversion *conversion) {
    skua_file_part part = {.column = m->column, .leaf = leaf, .gives_values = conversion != NULL};
    if (conversion)
        part.conversion = *conversion;
    SKUA_PUSH(m->arena, &m->out->parts, part);
    return m->out->columns[m->column].part_count++;
}

static bool is_always_null(const matcher *m, stored at) {
    if (skua_type_is_nested(at.field->type))
        return skua_type_leaf_count(at.field->type) == 0;
    return m->schema->leaves[at.first_leaf].is_always_null;
}

static bool converts(const matcher *m, stored at, skua_type type, skua_parquet_conversion *out) {
    return !at.field->unsupported && !skua_type_is_nested(at.field->type) &&
           skua_parquet_conversion_init(&m->schema->leaves[at.first_leaf], type, out);
}

static bool widens(const matcher *m, skua_type from, skua_type to) {
    skua_type common;
    return m->rules->unites_files && (to.id == SKUA_VARCHAR || (skua_common_type(m->arena, from, to, &common) &&
                                                                skua_type_equal(common, to) && to.id != SKUA_REAL));
}

static skua_parquet_node constant_node(const skua_field *field, const skua_value *value) {
    return (skua_parquet_node){.type = field->type, .part = SKUA_PARQUET_NO_PART, .constant = value};
}

static skua_status match_node(const matcher *m, const skua_field *field, stored at, skua_parquet_node *out);

/* The type in which a value is put together, and from which it is then cast. */
static skua_type assembled_type(const matcher *m, skua_type type, const skua_parquet_node *children) {
    skua_fields *fields = SKUA_NEW(m->arena, skua_fields);
    for (uint32_t position = 0; position < type.children->count; position++) {
        SKUA_PUSH(m->arena, fields, type.children->items[position]);
        fields->items[position].type = children[position].type;
    }
    type.children = fields;
    return type;
}

static skua_status refuse_other_columns(skua_ctx *cx, const char *noun, const skua_fields *in_file,
                                        const skua_fields *known) {
    for (uint32_t position = 0; position < in_file->count; position++) {
        if (skua_field_partner(in_file, position, known) >= 0)
            continue;
        skua_error_set(cx, SKUA_TYPE_MISMATCH, (skua_span){0},
                       "it has a %s \"%s\", which the first and last files lack", noun, in_file->items[position].name);
        skua_error_hint(cx, SKUA_UNITING_HINT);
        return SKUA_FAILED;
    }
    return SKUA_OK;
}

static bool is_read_whole(const skua_fields *fields) {
    SKUA_EACH(field, *fields)
        if (!skua_field_is_read(field))
            return false;
    return true;
}

static skua_status match_children(const matcher *m, const skua_field *field, stored at, skua_parquet_node *out) {
    const skua_fields *fields = field->type.children;
    skua_parquet_node *children = SKUA_NEW_ARRAY(m->arena, skua_parquet_node, fields->count);
    out->children = children;
    if (m->rules->unites_files && field->type.id == SKUA_STRUCT && is_read_whole(fields))
        SKUA_TRY(refuse_other_columns(m->cx, "struct field", children_of(m, at), fields));
    for (uint32_t position = 0; position < fields->count; position++) {
        const skua_field *child = &fields->items[position];
        int32_t found = (int32_t)position;
        if (field->type.id == SKUA_STRUCT)
            SKUA_TRY(find_child(m, children_of(m, at), field->id, fields, position, &found));
        if (found < 0 || !skua_field_is_read(child))
            children[position] =
                constant_node(child, skua_missing_value(m->arena, m->split, child, child, (skua_positions){0}));
        else
            SKUA_TRY(match_node(m, child, child_of(m, at, (uint32_t)found), &children[position]));
        out->part = SKUA_MIN(out->part, children[position].part);
    }
    if (out->part == SKUA_PARQUET_NO_PART)
        out->part = add_part(m, at.first_leaf, NULL);
    if (m->out->columns[m->column].needs_cast)
        out->type = assembled_type(m, field->type, children);
    return SKUA_OK;
}

/* `node` is NULL for a flat column. */
static skua_status match_scalar(const matcher *m, const skua_field *field, stored at, skua_parquet_node *node) {
    skua_parquet_conversion conversion;
    if (m->rules->unites_files && skua_type_has_nanos(at.field->type) && !skua_type_has_nanos(field->type) &&
        field->type.id != SKUA_VARCHAR)
        return fail_type(m, field, at.field);
    if (!converts(m, at, field->type, &conversion)) {
        if (!widens(m, at.field->type, field->type) || !converts(m, at, at.field->type, &conversion))
            return fail_type(m, field, at.field);
        m->out->columns[m->column].needs_cast = true;
    }
    uint32_t part = add_part(m, at.first_leaf, &conversion);
    if (node) {
        node->part = part;
        node->type = conversion.type;
    }
    return SKUA_OK;
}

static skua_status match_node(const matcher *m, const skua_field *field, stored at, skua_parquet_node *out) {
    *out =
        (skua_parquet_node){field->type, SKUA_PARQUET_NO_PART, at.definition_level, (uint8_t)(at.repetition_level + 1)};
    if (is_always_null(m, at) || field->type.id == SKUA_UNKNOWN)
        *out = constant_node(field, keep(m, skua_value_null(field->type)));
    else if (skua_type_is_nested(field->type) && field->type.id == at.field->type.id && !at.field->unsupported)
        return match_children(m, field, at, out);
    else
        return match_scalar(m, field, at, out);
    return SKUA_OK;
}

const skua_field *skua_decoded_field(const skua_split *split, const skua_field *field, skua_file_column *column) {
    column->needs_conversion = split->written && split->written->needs_conversion(split->written, field->id);
    return column->needs_conversion ? split->written->find(split->written, field->id) : field;
}

static skua_status match_stored(const matcher *m, const skua_field *field, stored at, skua_file_column *column) {
    if (is_always_null(m, at)) {
        column->constant = keep(m, skua_value_null(field->type));
        return SKUA_OK;
    }
    field = skua_decoded_field(m->split, field, column);
    if (!skua_type_is_nested(field->type))
        return match_scalar(m, field, at, NULL);
    skua_parquet_node *node = SKUA_NEW(m->arena, skua_parquet_node);
    column->node = node;
    return match_node(m, field, at, node);
}

/* The file has `parent` but not `lacking`, which is `path` away from the column's field. */
static void match_missing(const matcher *m, const skua_field *field, stored parent, const skua_field *lacking,
                          skua_positions path, skua_file_column *column) {
    const skua_value *value = skua_missing_value(m->arena, m->split, field, lacking, path);
    if (value->is_null || (parent.field && is_always_null(m, parent))) {
        column->constant = keep(m, skua_value_null(field->type));
    } else if (parent.definition_level == 0) {
        column->constant = value;
    } else {
        skua_parquet_node node = {field->type, add_part(m, parent.first_leaf, NULL), parent.definition_level,
                                  .constant = value};
        column->node = skua_arena_copy(m->arena, &node, sizeof node);
    }
}

bool skua_fill_column(skua_arena *arena, const skua_split *split, const skua_field *field, skua_file_column *column) {
    const skua_fill *fill = skua_split_fill(split, field);
    if (fill && (fill->adds_position || fill->rows == SKUA_FILL_NULL_ROWS))
        column->fill = fill;
    if (fill && fill->rows == SKUA_FILL_ALL_ROWS)
        column->constant = skua_missing_value(arena, split, field, field, (skua_positions){0});
    return column->constant != NULL;
}

static skua_status match_column(const matcher *m, const skua_scan_spec *spec, skua_file_column *column) {
    const skua_field *field = spec->fields[m->column];
    if (skua_fill_column(m->arena, m->split, field, column))
        return SKUA_OK;
    skua_positions path = spec->paths[m->column];
    const skua_fields *siblings = spec->schema;
    const skua_field *outer = NULL;
    stored at = {0};
    for (uint32_t step = 0; step < path.count; step++) {
        if (at.field && is_always_null(m, at))
            break;
        if (at.field && (at.field->type.id != SKUA_STRUCT || at.field->unsupported))
            return fail_type(m, outer, at.field);
        int32_t found;
        SKUA_TRY(find_child(m, children_of(m, at), outer ? outer->id : -1, siblings, path.items[step], &found));
        outer = &siblings->items[path.items[step]];
        siblings = outer->type.children;
        if (found < 0 && (m->rules->reads_deletes || (!m->rules->by_field_id && !m->rules->unites_files)))
            return skua_fail(m->cx, SKUA_UNDEFINED_COLUMN, "column \"%s\" does not exist", field->name);
        if (found < 0) {
            match_missing(m, field, at, outer, (skua_positions){path.items + step + 1, path.count - step - 1}, column);
            return SKUA_OK;
        }
        at = child_of(m, at, (uint32_t)found);
    }
    return match_stored(m, field, at, column);
}

skua_status skua_match_columns(skua_ctx *cx, skua_arena *arena, const skua_scan_spec *spec, const skua_split *split,
                               const skua_parquet_schema *schema, skua_file_columns *out) {
    *out = (skua_file_columns){SKUA_NEW_ARRAY(arena, skua_file_column, spec->column_count)};
    matcher m = {cx, arena, &spec->matching, split, schema, .has_ids = schema->fields.count == 0, .out = out};
    if (spec->matching.refuses_other_columns)
        SKUA_TRY(refuse_other_columns(cx, "column", &schema->fields, spec->schema));
    SKUA_EACH(field, schema->fields)
        m.has_ids |= field->id >= 0;
    for (; m.column < spec->column_count; m.column++) {
        skua_file_column *column = &out->columns[m.column];
        column->first_part = out->parts.count;
        SKUA_TRY(match_column(&m, spec, column));
        if (column->constant && column->fill && !column->fill->adds_position)
            *column = (skua_file_column){.constant = &column->fill->value};
    }
    return SKUA_OK;
}
