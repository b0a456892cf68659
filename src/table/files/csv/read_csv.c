/* read_csv: makes batches of blocks of CSV records. Only the columns that a query needs are converted. */
#include "table/files/csv/functions.h"
#include "table/files/csv/sniff.h"
#include "table/files/target.h"
#include "table/schema.h"

enum { NO_FILE = UINT32_MAX };

typedef struct reader {
    skua_csv_table *table;
    skua_positions fields;
    skua_csv_records *records;
    skua_text_cell *cells;
    uint32_t file;
    const skua_csv_column_info **sources; /* for each field of the table: its column in that file, or NULL */
} reader;

static void *start(skua_arena *arena, skua_text_table *table, skua_positions fields) {
    reader *r = SKUA_NEW(arena, reader);
    *r = (reader){.table = SKUA_CONTAINER(table, skua_csv_table, text),
                  .fields = fields,
                  .records = skua_csv_records_new(arena),
                  .cells = SKUA_TAKE_ARRAY(arena, skua_text_cell, SKUA_BATCH_ROWS),
                  .file = NO_FILE,
                  .sources = SKUA_NEW_ARRAY(arena, const skua_csv_column_info *, table->base.schema.count)};
    return r;
}

static void enter_file(reader *r, uint32_t file) {
    r->file = file;
    r->records->rules = &r->table->files[file].rules;
    SKUA_EACH(field, r->fields)
        r->sources[*field] = NULL;
    SKUA_EACH(column, r->table->files[file].columns)
        if (column->field != SKUA_CSV_NO_FIELD)
            r->sources[column->field] = column;
}

/* A file that writes NULL without quotes means text by "". Rows may have been given out by now, so it is an error. */
static skua_status watch_nulls(skua_ctx *cx, reader *r, const skua_text_block *block,
                               const skua_csv_column_info *column, uint32_t field) {
    const skua_csv_records *records = r->records;
    uint32_t found = r->table->text.files[r->file].findings;
    for (uint32_t row = 0; row < records->row_count; row++) {
        if (r->cells[row].data || field >= records->rows[row].field_count)
            continue;
        skua_text_cell raw = skua_csv_raw_field(records, row, field);
        uint32_t finding = skua_csv_is_quoted(records, raw) ? SKUA_FOUND_QUOTED_NULL : SKUA_FOUND_BARE_NULL;
        if (finding == SKUA_FOUND_QUOTED_NULL && column->reading.type.id != SKUA_VARCHAR)
            continue;
        if (!(found & finding))
            found = skua_text_table_find(&r->table->text, r->file, finding);
        if ((found & SKUA_FOUND_QUOTED_NULL) && (found & SKUA_FOUND_BARE_NULL)) {
            skua_error_set(cx, SKUA_INVALID_TEXT, (skua_span){0},
                           "\"\" was guessed to be NULL, but the file also writes NULL without quotes");
            skua_error_hint(cx, "Use allow_quoted_nulls => false to read \"\" as text, or true to read both as NULL.");
            return skua_text_block_fail(cx, block, raw.data, column->name);
        }
    }
    return SKUA_OK;
}

static skua_status read_column(skua_ctx *cx, skua_arena *scratch, reader *r, const skua_text_block *block,
                               const skua_csv_column_info *column, skua_vector *out) {
    skua_csv_records *records = r->records;
    uint32_t field = (uint32_t)(column - r->table->files[r->file].columns.items), row = 0;
    if (skua_csv_column(cx, scratch, records, field, r->cells) != SKUA_OK)
        return skua_text_block_fail(cx, block, records->failed_at, column->name);
    if (skua_text_read_vector(cx, scratch, &column->reading, r->cells, records->row_count, out, &row) != SKUA_OK)
        return skua_text_block_fail(cx, block, skua_csv_raw_field(records, row, field).data, column->name);
    if (column->is_required && out->validity) {
        for (row = 0; skua_bit_get(out->validity, row);)
            row++;
        skua_target_set_null_error(cx);
        return skua_text_block_fail(cx, block, skua_csv_raw_field(records, row, field).data, column->name);
    }
    if (r->table->files[r->file].presumes_quoted_nulls && out->validity)
        return watch_nulls(cx, r, block, column, field);
    return SKUA_OK;
}

static skua_status read_batch(skua_ctx *cx, skua_arena *scratch, void *object, uint32_t file,
                              const skua_text_block *block, skua_bytes *rest, skua_batch *out) {
    reader *r = object;
    if (r->file != file)
        enter_file(r, file);
    r->records->rest = *rest;
    if (skua_csv_next_rows(cx, r->records, (uint32_t)cx->query->settings.debug_batch_rows) != SKUA_OK)
        return skua_text_block_fail(cx, block, r->records->failed_at, NULL);
    *rest = r->records->rest;
    if (r->records->empty_row_count > 0 && !(r->table->text.files[file].findings & SKUA_FOUND_EMPTY_ROW))
        skua_text_table_find(&r->table->text, file, SKUA_FOUND_EMPTY_ROW);
    r->records->empty_row_count = 0;
    out->count = r->records->row_count;
    for (uint32_t column = 0; column < r->fields.count; column++) {
        const skua_field *field = &r->table->text.base.schema.items[r->fields.items[column]];
        const skua_csv_column_info *source = r->sources[r->fields.items[column]];
        if (field->id < 0 && source)
            SKUA_TRY(read_column(cx, scratch, r, block, source, &out->columns[column]));
        else
            out->columns[column] = skua_vector_null(skua_type_physical(field->type));
    }
    return SKUA_OK;
}

static skua_status check_settled(skua_ctx *cx, const skua_text_table *text, uint32_t file, uint32_t field) {
    const skua_csv_table *table = SKUA_CONTAINER(text, const skua_csv_table, text);
    SKUA_EACH(column, table->files[file].columns) {
        if (column->field != field || column->is_settled || skua_text_guess_fail(cx, &column->guess) == SKUA_OK)
            continue;
        skua_error_prefix(cx, "CSV file \"%s\", column \"%s\"", table->text.files[file].path, column->name);
        return SKUA_FAILED;
    }
    return SKUA_OK;
}

static skua_status sample_late(skua_ctx *cx, skua_text_table *text, uint32_t file, bool reads_all) {
    skua_csv_table *table = SKUA_CONTAINER(text, skua_csv_table, text);
    SKUA_TRY(skua_csv_sniff_late(cx, table, file));
    SKUA_EACH(column, table->files[file].columns) {
        if (!reads_all || column->field != SKUA_CSV_NO_FIELD)
            continue;
        skua_error_set(cx, SKUA_TYPE_MISMATCH, (skua_span){0},
                       "CSV file \"%s\" has a column \"%s\", which the first and last files lack",
                       text->files[file].path, column->name);
        skua_error_hint(cx, SKUA_UNITING_HINT);
        return SKUA_FAILED;
    }
    return SKUA_OK;
}

skua_status skua_read_csv_open(skua_ctx *cx, skua_arena *arena, const skua_table_name *call, skua_table **out) {
    static const skua_text_format format = {.sample_late = sample_late,
                                            .check_field = check_settled,
                                            .tell = skua_csv_tell_findings,
                                            .start = start,
                                            .read = read_batch};
    skua_csv_table *table = SKUA_NEW(arena, skua_csv_table);
    table->text.format = &format;
    SKUA_TRY(skua_csv_sniff(cx, arena, call, false, table));
    *out = &table->text.base;
    return skua_text_table_finish(cx, arena, &table->text);
}
