#include "table/scan/avro_rows.h"

#include <inttypes.h>

#include "format/avro/container.h"
#include "table/scan/avro_values.h"

typedef struct column {
    uint32_t position;         /* among the spec's */
    skua_positions steps;      /* through the stored records */
    const skua_value *missing; /* where the steps end at a record that lacks the field */
    skua_avro_target target;
} column;

struct skua_avro_file {
    const char *path;
    skua_avro_container container; /* before its first block */
    skua_avro_blocks blocks;
    SKUA_LIST(column) columns;
};

struct skua_avro_rows {
    skua_avro_container container;
    bool is_placed;
    int64_t next_row;
};

skua_status skua_fail_in_avro_file(skua_ctx *cx, const char *path) {
    if (cx->error.code != SKUA_CANCELLED)
        skua_error_prefix(cx, "Avro file \"%s\"", path);
    return SKUA_FAILED;
}

static skua_status match_column(const skua_avro_matcher *m, const skua_scan_spec *spec, uint32_t position,
                                skua_avro_file *file, skua_file_column *out) {
    const skua_field *field = spec->fields[position];
    skua_positions path = spec->paths[position];
    column found = {.position = position};
    const skua_fields *siblings = spec->schema;
    const skua_field *outer = NULL;
    const skua_avro_type *stored = file->container.schema;
    for (uint32_t step = 0; step < path.count && !found.missing; step++) {
        const skua_field *inner = &siblings->items[path.items[step]];
        int32_t place;
        SKUA_TRY(skua_avro_find_field(m, stored, outer, inner, &place));
        if (place < 0 && m->rules->reads_deletes)
            return skua_fail(m->cx, SKUA_DATA_CORRUPTED, "the delete file lacks column \"%s\"", field->name);
        if (place < 0) {
            found.missing = skua_missing_value(m->arena, m->split, field, inner,
                                               (skua_positions){path.items + step + 1, path.count - step - 1});
        } else {
            SKUA_PUSH(m->arena, &found.steps, (uint32_t)place);
            stored = skua_avro_without_null(stored)->fields.items[place].type;
        }
        outer = inner;
        siblings = inner->type.children;
    }
    if (found.steps.count == 0) {
        out->constant = found.missing;
        return SKUA_OK;
    }
    found.target.field = field;
    if (!found.missing)
        SKUA_TRY(skua_avro_match(m, skua_decoded_field(m->split, field, out), stored, &found.target));
    SKUA_PUSH(m->arena, &file->columns, found);
    return SKUA_OK;
}

skua_status skua_avro_file_open(skua_ctx *cx, skua_arena *arena, const skua_scan_spec *spec, const skua_split *split,
                                skua_bytes content, skua_file_columns *matched, int64_t *row_count,
                                const skua_avro_file **out) {
    skua_avro_file *file = SKUA_NEW(arena, skua_avro_file);
    file->path = split->file.path;
    SKUA_TRY(skua_avro_open(cx, arena, content, &file->container));
    if (file->container.schema->kind != SKUA_AVRO_RECORD)
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "its rows are not records");
    SKUA_TRY(skua_avro_list_blocks(cx, arena, &file->container, &file->blocks, row_count));
    *matched = (skua_file_columns){SKUA_NEW_ARRAY(arena, skua_file_column, spec->column_count)};
    skua_avro_matcher matcher = {cx, arena, &spec->matching, split};
    for (uint32_t position = 0; position < spec->column_count; position++) {
        skua_file_column *found = &matched->columns[position];
        if (!skua_fill_column(arena, split, spec->fields[position], found))
            SKUA_TRY(match_column(&matcher, spec, position, file, found));
    }
    *out = file;
    return SKUA_OK;
}

static void release_rows(void *rows) {
    skua_avro_container_release(&((skua_avro_rows *)rows)->container);
}

skua_avro_rows *skua_avro_rows_new(skua_arena *arena) {
    skua_avro_rows *rows = SKUA_NEW(arena, skua_avro_rows);
    skua_arena_defer(arena, release_rows, rows);
    return rows;
}

void skua_avro_rows_rewind(skua_avro_rows *rows) {
    rows->is_placed = false;
}

/* Blocks before the one that holds the row are not unpacked. */
static void approach(skua_avro_rows *rows, const skua_avro_file *file, int64_t row) {
    uint32_t low = 0;
    for (uint32_t high = file->blocks.count; low + 1 < high;) {
        uint32_t middle = low + (high - low) / 2;
        *(file->blocks.items[middle].first_record <= row ? &low : &high) = middle;
    }
    if (rows->is_placed && rows->next_row >= file->blocks.items[low].first_record)
        return;
    skua_avro_seek(&rows->container, &file->container, &file->blocks, low);
    rows->next_row = file->blocks.items[low].first_record;
    rows->is_placed = true;
}

static skua_status read_column(skua_ctx *cx, skua_arena *scratch, const column *c, const skua_avro_value *fields,
                               skua_value *out) {
    skua_avro_value stored = fields[c->steps.items[0]];
    for (uint32_t step = 1; step < c->steps.count && stored.kind == SKUA_AVRO_RECORD; step++) {
        const skua_avro_field *inner = stored.type->fields.items;
        skua_avro_cursor cursor = skua_avro_cursor_over(stored.bytes);
        for (uint32_t field = 0; field <= c->steps.items[step]; field++)
            skua_avro_read(&cursor, inner[field].type, &stored);
    }
    if (!c->missing || stored.kind == SKUA_AVRO_NULL)
        return skua_avro_convert(cx, scratch, &c->target, &stored, out);
    *out = *c->missing;
    return SKUA_OK;
}

static skua_status read_rows(skua_ctx *cx, skua_arena *scratch, skua_avro_rows *rows, const skua_avro_file *file,
                             int64_t first, skua_selection chosen, skua_value *values) {
    skua_avro_value *fields = SKUA_TAKE_ARRAY(scratch, skua_avro_value, file->container.schema->fields.count);
    for (size_t index = 0; index < chosen.count; index++) {
        int64_t row = first + skua_selection_row(chosen, (uint32_t)index);
        if (!rows->is_placed || row != rows->next_row)
            approach(rows, file, row);
        for (; rows->next_row <= row; rows->next_row++)
            SKUA_TRY(skua_avro_next_fields(cx, &rows->container, fields));
        for (size_t position = 0; position < file->columns.count; position++) {
            const column *c = &file->columns.items[position];
            skua_value *value = &values[position * chosen.count + index];
            if (read_column(cx, scratch, c, fields, value) != SKUA_OK) {
                skua_error_prefix(cx, "row %" PRId64 ", column \"%s\"", row, c->target.field->name);
                return SKUA_FAILED;
            }
        }
    }
    return SKUA_OK;
}

skua_status skua_avro_rows_read(skua_ctx *cx, skua_arena *scratch, skua_avro_rows *rows, const skua_avro_file *file,
                                int64_t first, skua_selection chosen, skua_vector *out) {
    skua_value *values;
    SKUA_TRY(skua_arena_alloc(cx, scratch, (size_t)file->columns.count * chosen.count, sizeof *values, &values));
    if (read_rows(cx, scratch, rows, file, first, chosen, values) != SKUA_OK)
        return skua_fail_in_avro_file(cx, file->path);
    SKUA_EACH(c, file->columns) {
        out[c->position] = skua_vector_from_values(scratch, c->target.field->type, values, chosen.count);
        values += chosen.count;
    }
    return SKUA_OK;
}
