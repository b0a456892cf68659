#include "table/scan/spec.h"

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
    spec->filter_columns = SKUA_NEW_ARRAY(arena, skua_positions, request->filters.count);
    for (uint32_t filter = 0; filter < request->filters.count; filter++) {
        skua_column_ids columns = {0};
        skua_expr_columns(arena, request->filters.items[filter], &columns);
        SKUA_EACH(column, columns)
            SKUA_TRY(resolve(cx, arena, spec, *column, &spec->filter_columns[filter]));
        SKUA_EACH(position, spec->filter_columns[filter])
            is_tested[*position] = true;
    }
    if (!cx->query->settings.runtime_filter_enabled)
        return SKUA_OK;
    SKUA_EACH(slot, request->slots)
        SKUA_TRY(resolve(cx, arena, spec, slot->column, &spec->slot_columns));
    SKUA_EACH(position, spec->slot_columns)
        is_tested[*position] = true;
    return SKUA_OK;
}

skua_status skua_scan_spec_init(skua_ctx *cx, skua_arena *arena, const skua_table *table,
                                const skua_scan_request *request, skua_column_matching matching, skua_scan_spec *out) {
    uint32_t count = request->columns.count;
    *out = (skua_scan_spec){
        .request = request,
        .matching = matching,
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
