#include "table/memory_table.h"

#include "base/text.h"

typedef struct memory_scan {
    skua_scan scan;
    const skua_memory_table *table;
    const skua_scan_request *request;
    _Atomic uint32_t next_row;
} memory_scan;

skua_vector skua_memory_table_read(skua_arena *scratch, const skua_memory_table *table, uint32_t field, uint32_t first,
                                   uint32_t count) {
    skua_value *values = SKUA_TAKE_ARRAY(scratch, skua_value, count);
    for (uint32_t row = 0; row < count; row++)
        values[row] = table->rows.items[first + row][field];
    return skua_vector_from_values(scratch, table->table.schema.items[field].type, values, count);
}

static skua_status start_worker(skua_ctx *cx, skua_arena *arena, skua_scan *scan, void **local) {
    *local = scan;
    return SKUA_OK;
}

static skua_status next_batch(skua_ctx *cx, skua_arena *scratch, void *local, skua_batch *out, skua_pull *pull) {
    memory_scan *scan = local;
    uint32_t first = scan->next_row;
    out->count = SKUA_MIN(scan->table->rows.count - first, (uint32_t)cx->query->settings.debug_batch_rows);
    *pull = out->count > 0 ? SKUA_PULL_READY : SKUA_PULL_DONE;
    SKUA_EACH(column, scan->request->columns) {
        int32_t position = skua_column_position(scan->request->output, column->column);
        if (position >= 0 && out->count > 0)
            out->columns[position] = skua_memory_table_read(scratch, scan->table, column->field, first, out->count);
    }
    scan->next_row = first + out->count;
    return SKUA_OK;
}

static double progress(const skua_scan *base) {
    const memory_scan *scan = (const memory_scan *)base;
    return scan->table->rows.count ? (double)scan->next_row / scan->table->rows.count : 1;
}

static skua_status open_scan(skua_ctx *cx, skua_arena *arena, skua_table *table, const skua_scan_request *request,
                             skua_scan **out) {
    static const skua_scan_ops ops = {.start = start_worker, .next = next_batch, .progress = progress};
    memory_scan *scan = SKUA_NEW(arena, memory_scan);
    scan->scan = (skua_scan){.ops = &ops, .max_workers = 1};
    scan->table = SKUA_CONTAINER(table, skua_memory_table, table);
    scan->request = request;
    *out = &scan->scan;
    return SKUA_OK;
}

skua_memory_table *skua_memory_table_new(skua_arena *arena, const char *const *column_names, size_t column_count) {
    static const skua_table_ops ops = {.open_scan = open_scan};
    skua_memory_table *table = SKUA_NEW(arena, skua_memory_table);
    table->table.ops = &ops;
    table->arena = arena;
    for (size_t column = 0; column < column_count; column++)
        SKUA_PUSH(arena, &table->table.schema,
                  {.name = column_names[column], .type = skua_type_of(SKUA_VARCHAR), .id = -1});
    return table;
}

static skua_value *add_row(skua_memory_table *table) {
    skua_value *row = SKUA_TAKE_ARRAY(table->arena, skua_value, table->table.schema.count);
    SKUA_PUSH(table->arena, &table->rows, row);
    table->table.row_estimate = table->rows.count;
    return row;
}

void skua_memory_table_add(skua_memory_table *table, const skua_value *values) {
    skua_value *row = add_row(table);
    for (uint32_t column = 0; column < table->table.schema.count; column++)
        row[column] = skua_value_copy(table->arena, &values[column]);
}

skua_value skua_valid_text(skua_arena *arena, const char *text) {
    size_t size = strlen(text);
    char *copy = skua_arena_text(arena, text, size);
    for (size_t at = 0; at < size;) {
        size_t character_size = skua_utf8_character_size(copy + at, size - at);
        if (character_size == 0)
            copy[at] = '?';
        at += SKUA_MAX(character_size, 1);
    }
    return skua_value_text(copy, size);
}

void skua_memory_table_add_texts(skua_memory_table *table, const char *const *texts) {
    skua_value *row = add_row(table);
    for (uint32_t column = 0; column < table->table.schema.count; column++)
        row[column] =
            texts[column] ? skua_valid_text(table->arena, texts[column]) : skua_value_null(skua_type_of(SKUA_VARCHAR));
}
