#include "table/scan/data_file.h"

#include <inttypes.h>

#include "base/text.h"

skua_data_file *skua_data_file_new(skua_ctx *cx, const skua_scan_spec *spec, const skua_split *split, bool is_immediate,
                                   skua_signal *signal) {
    skua_arena arena = skua_arena_for(cx);
    skua_data_file *file = SKUA_NEW(&arena, skua_data_file);
    file->arena = arena;
    file->spec = spec;
    file->split = split;
    file->is_immediate = is_immediate;
    file->tail = (skua_read){.path = split->path, .signal = signal, .counters = spec->request->counters};
    return file;
}

void skua_data_file_free(skua_data_file *file) {
    skua_read_release(&file->tail);
    skua_arena arena = file->arena;
    skua_arena_release(&arena);
}

skua_status skua_data_file_start(skua_ctx *cx, skua_data_file *file) {
    SKUA_COUNT(cx, file->spec->request->counters, files_scanned, 1);
    return skua_footer_read_start(cx, &file->tail);
}

/* The table's own position is tried first: it is nearly always right, and it tells apart columns of one name. */
static int64_t find_by_name(const skua_fields *stored, const char *name, uint32_t table_position) {
    if (table_position < stored->count && strcmp(stored->items[table_position].name, name) == 0)
        return table_position;
    int64_t found = -1;
    for (uint32_t index = 0; index < stored->count; index++) {
        if (strcmp(stored->items[index].name, name) == 0)
            return index;
        if (found < 0 && skua_names_match(stored->items[index].name, name))
            found = index;
    }
    return found;
}

static skua_status find_by_id(skua_ctx *cx, const int32_t *ids, uint32_t count, int32_t id, int64_t *out) {
    *out = -1;
    for (uint32_t index = 0; index < count && id >= 0; index++) {
        if (ids[index] != id)
            continue;
        if (*out >= 0)
            return skua_fail(cx, SKUA_DATA_CORRUPTED, "two columns have the field id %d", id);
        *out = index;
    }
    return SKUA_OK;
}

static skua_status field_ids(skua_ctx *cx, skua_data_file *file, int32_t **out) {
    const skua_fields *stored = &file->footer->schema.fields;
    const skua_column_matching *matching = &file->spec->matching;
    SKUA_TRY(skua_arena_alloc(cx, &file->arena, stored->count, sizeof **out, out));
    bool has_ids = stored->count == 0;
    for (uint32_t index = 0; index < stored->count; index++) {
        (*out)[index] = stored->items[index].id;
        has_ids |= stored->items[index].id >= 0;
    }
    if (has_ids)
        return SKUA_OK;
    if (!matching->id_for_name)
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "a file without field ids is not supported without a name mapping");
    for (uint32_t index = 0; index < stored->count; index++)
        (*out)[index] = matching->id_for_name(matching->context, stored->items[index].name);
    return SKUA_OK;
}

static const skua_value *null_of(skua_data_file *file, skua_type type) {
    skua_value null = skua_value_null(type);
    return skua_arena_copy(&file->arena, &null, sizeof null);
}

static skua_status bind_stored(skua_ctx *cx, skua_data_file *file, const skua_field *field, size_t stored_position,
                               skua_file_column *out) {
    const skua_parquet_schema *schema = &file->footer->schema;
    const skua_field *stored = &schema->fields.items[stored_position];
    if (stored->unsupported)
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "reading column \"%s\" of type %s is not supported", stored->name,
                         stored->unsupported);
    out->leaf = schema->first_leaves[stored_position];
    if (!skua_type_is_nested(stored->type) && schema->leaves[out->leaf].is_always_null) {
        out->constant = null_of(file, field->type);
        return SKUA_OK;
    }
    if (skua_type_is_nested(stored->type) ||
        !skua_parquet_conversion_init(&schema->leaves[out->leaf], field->type, &out->conversion))
        return skua_fail(cx, SKUA_TYPE_MISMATCH, "column \"%s\" is stored as %s, which cannot be read as %s",
                         field->name, skua_type_name(&file->arena, stored->type),
                         skua_type_name(&file->arena, field->type));
    return SKUA_OK;
}

static const skua_value *missing_value(skua_data_file *file, uint32_t column) {
    if (file->split->missing_values && !file->split->missing_values[column].is_null)
        return &file->split->missing_values[column];
    return null_of(file, file->spec->fields[column]->type);
}

static skua_status bind_columns(skua_ctx *cx, skua_data_file *file) {
    const skua_scan_spec *spec = file->spec;
    const skua_fields *stored = &file->footer->schema.fields;
    int32_t *ids = NULL;
    if (spec->matching.by_field_id && spec->column_count > 0)
        SKUA_TRY(field_ids(cx, file, &ids));
    file->columns = SKUA_NEW_ARRAY(&file->arena, skua_file_column, spec->column_count);
    for (uint32_t column = 0; column < spec->column_count; column++) {
        const skua_field *field = spec->fields[column];
        int64_t position = -1;
        if (ids)
            SKUA_TRY(find_by_id(cx, ids, stored->count, field->id, &position));
        else
            position = find_by_name(stored, field->name, spec->table_positions[column]);

        if (position >= 0)
            SKUA_TRY(bind_stored(cx, file, field, (size_t)position, &file->columns[column]));
        else if (ids)
            file->columns[column].constant = missing_value(file, column);
        else
            return skua_fail(cx, SKUA_UNDEFINED_COLUMN, "column \"%s\" does not exist", field->name);
    }
    return SKUA_OK;
}

/* What the table's statistics proved holds only for the file that they describe. */
static skua_status check_row_count(skua_ctx *cx, const skua_data_file *file) {
    if (file->split->row_count < 0 || file->split->row_count == file->footer->row_count)
        return SKUA_OK;
    return skua_fail(cx, SKUA_DATA_CORRUPTED, "it has %" PRId64 " rows, but the table's metadata states %" PRId64,
                     file->footer->row_count, file->split->row_count);
}

skua_status skua_data_file_continue(skua_ctx *cx, skua_data_file *file) {
    SKUA_TRY(skua_footer_read_continue(cx, &file->arena, &file->tail, &file->footer));
    if (file->footer && (check_row_count(cx, file) != SKUA_OK || bind_columns(cx, file) != SKUA_OK))
        return skua_fail_in_parquet_file(cx, file->split->path);
    return SKUA_OK;
}
