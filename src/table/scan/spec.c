#include "table/scan/spec.h"

#include "expr/listed_values.h"
#include "expr/statistics.h"
#include "table/schema.h"

static skua_status check_readable(skua_ctx *cx, const skua_field *field) {
    if (field->unsupported && skua_field_is_read(field)) {
        skua_error_set(cx, SKUA_NOT_SUPPORTED, (skua_span){0}, "reading column \"%s\" of type %s is not supported",
                       field->name, field->unsupported);
        skua_error_hint(cx, "Name the other columns and fields in the query; they can be read.");
        return SKUA_FAILED;
    }
    for (uint32_t child = 0; field->type.children && child < field->type.children->count; child++)
        SKUA_TRY(check_readable(cx, &field->type.children->items[child]));
    return SKUA_OK;
}

static skua_status resolve(skua_ctx *cx, skua_arena *arena, const skua_scan_spec *spec, skua_column_id column,
                           skua_positions *positions) {
    int32_t position = skua_column_position(spec->layout, column);
    if (position < 0)
        return skua_fail(cx, SKUA_INTERNAL_ERROR, "a scan uses column #%u, which it does not read", column);
    SKUA_PUSH(arena, positions, (uint32_t)position);
    return SKUA_OK;
}

static skua_status resolve_tests(skua_ctx *cx, skua_arena *arena, skua_scan_spec *spec) {
    const skua_scan_request *request = spec->request;
    bool *is_tested = SKUA_NEW_ARRAY(arena, bool, spec->column_count);
    spec->is_tested = is_tested;
    spec->joint_condition = skua_stats_joint_condition(arena, request->filters);
    if (cx->query->settings.row_group_pruning_enabled)
        spec->listed_conditions = skua_listed_conditions(cx, arena, request->filters);
    spec->filter_columns = SKUA_NEW_ARRAY(arena, skua_positions, request->filters.count);
    for (uint32_t filter = 0; filter < request->filters.count; filter++) {
        skua_column_ids columns = {0};
        skua_expr_columns(arena, request->filters.items[filter], &columns);
        SKUA_EACH(column, columns)
            SKUA_TRY(resolve(cx, arena, spec, *column, &spec->filter_columns[filter]));
        SKUA_EACH(position, spec->filter_columns[filter])
            is_tested[*position] = true;
    }
    for (uint32_t index = 0; request->summary && index < spec->output.count; index++)
        is_tested[spec->output.items[index]] = true;
    SKUA_EACH(slot, request->slots)
        SKUA_TRY(resolve(cx, arena, spec, slot->column, &spec->slot_columns));
    SKUA_EACH(position, spec->slot_columns)
        is_tested[*position] = true;
    return SKUA_OK;
}

skua_status skua_scan_spec_init(skua_ctx *cx, skua_arena *arena, const skua_table *table,
                                const skua_scan_request *request, const skua_split_source *splits,
                                skua_column_matching matching, skua_scan_spec *out) {
    uint32_t count = request->columns.count;
    *out = (skua_scan_spec){
        .request = request,
        .splits = splits,
        .matching = matching,
        .counts_files = !matching.reads_deletes && !splits->repeats_files,
        .column_count = count,
        .fields = SKUA_NEW_ARRAY(arena, const skua_field *, count),
    };
    out->schema = &table->schema;
    out->paths = SKUA_NEW_ARRAY(arena, skua_positions, count);
    for (uint32_t index = 0; index < count; index++) {
        const skua_scan_column *column = &request->columns.items[index];
        out->paths[index] = skua_schema_path(arena, &table->schema, column->field);
        out->fields[index] = skua_schema_scanned_field(arena, &table->schema, column->field, column->unread_leaves);
        SKUA_TRY(check_readable(cx, out->fields[index]));
        SKUA_PUSH(arena, &out->layout, column->column);
    }
    SKUA_EACH(column, request->output)
        SKUA_TRY(resolve(cx, arena, out, *column, &out->output));
    return resolve_tests(cx, arena, out);
}

static void *lengthened(skua_arena *arena, const void *items, size_t count, size_t added, size_t item_size) {
    return memcpy(skua_arena_zeroed(arena, (count + added) * item_size), items, count * item_size);
}

static uint32_t find_field(const skua_scan_spec *spec, int32_t id) {
    uint32_t column = 0;
    while (column < spec->column_count && spec->fields[column]->id != id)
        column++;
    return column;
}

skua_status skua_scan_spec_add_keys(skua_ctx *cx, skua_arena *arena, skua_key_columns keys, skua_scan_spec *spec) {
    if (keys.count == 0)
        return SKUA_OK;
    skua_fields *schema = SKUA_NEW(arena, skua_fields);
    SKUA_EACH(field, *spec->schema)
        SKUA_PUSH(arena, schema, *field);
    spec->schema = schema;
    size_t count = spec->column_count;
    spec->fields =
        (const skua_field **)lengthened(arena, (const void *)spec->fields, count, keys.count, sizeof(skua_field *));
    spec->paths = lengthened(arena, spec->paths, count, keys.count, sizeof *spec->paths);
    spec->is_tested = lengthened(arena, spec->is_tested, count, keys.count, sizeof *spec->is_tested);
    SKUA_EACH(key, keys) {
        const skua_field *field = skua_schema_scanned_field(arena, key->schema, key->field, (skua_positions){0});
        SKUA_TRY(check_readable(cx, field));
        uint32_t column = find_field(spec, field->id);
        SKUA_PUSH(arena, &spec->key_columns, column);
        if (column < spec->column_count)
            continue;
        /* The table may no longer have the column that the key lies in, so that gets a place of its own. */
        skua_positions path = skua_schema_path(arena, key->schema, key->field);
        SKUA_PUSH(arena, schema, key->schema->items[path.items[0]]);
        path.items[0] = schema->count - 1;
        spec->fields[column] = field;
        spec->paths[column] = path;
        spec->column_count++;
    }
    return SKUA_OK;
}
