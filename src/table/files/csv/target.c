#include "table/files/csv/target.h"

#include "base/text.h"
#include "table/files/csv/layout.h"

enum { NO_COLUMN = -1, SHOWN_NAME_BYTES = 80 };

/* A first row, held against the target's names. */
typedef struct comparison {
    const skua_text_cell *cells;
    uint32_t width;
    uint32_t used_width; /* without the empty cells at its end */
    int32_t *columns;    /* that each of those names; NO_COLUMN also for a name that came before */
    uint32_t name_count;
    bool repeats_name;
} comparison;

static int32_t column_named(skua_arena *arena, const skua_fields *target, skua_text_cell cell) {
    if (memchr(cell.data, '\0', cell.size))
        return NO_COLUMN;
    int32_t found = skua_field_find(target, skua_arena_text(arena, cell.data, cell.size));
    cell = skua_text_cell_trim(cell);
    return found >= 0 ? found : skua_field_find(target, skua_arena_text(arena, cell.data, cell.size));
}

static comparison compare(skua_arena *arena, const skua_fields *target, const skua_text_cell *cells, uint32_t width) {
    comparison row = {cells, width, width, SKUA_TAKE_ARRAY(arena, int32_t, width)};
    while (row.used_width > 0 && skua_text_cell_trim(cells[row.used_width - 1]).size == 0 &&
           column_named(arena, target, cells[row.used_width - 1]) < 0)
        row.used_width--;
    bool *is_named = SKUA_NEW_ARRAY(arena, bool, target->count);
    for (uint32_t field = 0; field < row.used_width; field++) {
        int32_t column = column_named(arena, target, cells[field]);
        row.columns[field] = column < 0 || is_named[column] ? NO_COLUMN : column;
        row.name_count += row.columns[field] != NO_COLUMN;
        row.repeats_name |= column != row.columns[field];
        if (column >= 0)
            is_named[column] = true;
    }
    return row;
}

static bool has_width(const comparison *row, uint32_t width) {
    return row->used_width <= width && width <= row->width;
}

/* A file need not hold the columns that its folders give. */
static const skua_fields *columns_by_position(const skua_csv_options *options, const comparison *row) {
    bool lacks_folders = !has_width(row, options->target.count) && has_width(row, options->stored_target.count);
    return lacks_folders && options->stored_target.count > 0 ? &options->stored_target : &options->target;
}

/* Some of the names and then empty fields, as in `id,,`, are more likely a row with NULLs. */
static bool is_all_names(const skua_csv_options *options, const comparison *row) {
    return row->used_width > 0 && row->name_count == row->used_width &&
           (row->used_width == row->width || row->used_width >= options->stored_target.count);
}

bool skua_csv_target_is_one_column(const skua_csv_options *options) {
    return options->target.count == 1 || options->stored_target.count == 1;
}

/* The delimiter */

/* Its width is 0 if the text has no row in this syntax. */
static comparison try_syntax(skua_ctx *cx, skua_arena *arena, const skua_csv_options *options,
                             skua_csv_records *records, skua_csv_syntax syntax, skua_bytes head) {
    records->rules = skua_arena_copy(arena, &(skua_csv_rules){.syntax = syntax}, sizeof(skua_csv_rules));
    records->rest = head;
    while (records->rest.size > 0 && skua_csv_next_rows(cx, records, 1) == SKUA_OK) {
        uint32_t width = records->rows[0].field_count;
        if (width == 1 && skua_text_cell_trim(skua_csv_raw_field(records, 0, 0)).size == 0)
            continue;
        skua_text_cell *cells = SKUA_TAKE_ARRAY(arena, skua_text_cell, width);
        for (uint32_t field = 0; field < width; field++)
            if (skua_csv_field(cx, arena, records, 0, field, &cells[field]) != SKUA_OK)
                return (comparison){0};
        return compare(arena, &options->target, cells, width);
    }
    return (comparison){0};
}

/* A header outranks the right width. Of those that give neither, the widest makes the clearest error. */
static uint32_t rank_of(const skua_csv_options *options, const comparison *row) {
    if (is_all_names(options, row))
        return UINT32_MAX;
    return has_width(row, columns_by_position(options, row)->count) ? UINT32_MAX - 1 : SKUA_MAX(row->width, 1U);
}

skua_csv_syntax skua_csv_target_syntax(skua_ctx *cx, const skua_csv_options *options, const char *path, skua_bytes head,
                                       bool *has_separator_line) {
    skua_csv_syntax best = options->rules.syntax;
    if (!options->has_quote && best.delimiter != '"')
        best.quote = '"';
    if (!best.escape || !best.quote)
        best.escape = best.quote;
    *has_separator_line =
        !skua_csv_target_is_one_column(options) && skua_csv_take_separator_line(head, &best.delimiter) > 0;
    if (best.delimiter)
        return best;
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    skua_csv_records *records = skua_csv_records_new(&arena);
    const char delimiters[] = {skua_csv_usual_delimiter(path), ',', ';', '\t', '|'};
    uint32_t best_rank = 0;
    for (size_t index = 0; index < (options->target.count > 1 ? sizeof delimiters : 1); index++) {
        skua_csv_syntax syntax = {delimiters[index], best.quote, best.escape};
        comparison row = try_syntax(cx, &arena, options, records, syntax, head);
        uint32_t rank = syntax.delimiter == syntax.quote ? 0 : rank_of(options, &row);
        if (rank > best_rank || index == 0) {
            best = syntax;
            best_rank = rank;
        }
    }
    return best;
}

/* The header */

static bool is_text(skua_type type) {
    return type.id == SKUA_VARCHAR || type.id == SKUA_BINARY;
}

static bool is_all_text(const skua_fields *columns) {
    SKUA_EACH(column, *columns)
        if (!is_text(column->type))
            return false;
    return true;
}

static bool could_be_values(skua_ctx *cx, skua_arena *scratch, const comparison *row, const skua_fields *columns) {
    for (uint32_t field = 0; has_width(row, columns->count) && field < columns->count; field++) {
        skua_text_column reading = {.type = columns->items[field].type, .marks.decimal = '.'};
        skua_value value;
        if (skua_text_read_value(cx, scratch, &reading, row->cells[field], &value) != SKUA_OK)
            return false;
    }
    return has_width(row, columns->count);
}

static bool has_name_elsewhere(const skua_csv_options *options, const comparison *row, const skua_fields *columns) {
    for (uint32_t field = 0; field < row->used_width; field++)
        if (row->columns[field] != NO_COLUMN &&
            options->target.items[row->columns[field]].name != columns->items[field].name)
            return true;
    return row->repeats_name;
}

static skua_status fail_header(skua_ctx *cx, skua_arena *scratch, const skua_csv_options *options,
                               const comparison *row) {
    uint32_t field = 0;
    while (field < row->used_width && row->columns[field] != NO_COLUMN)
        field++;
    skua_text_cell name = field < row->used_width ? row->cells[field] : (skua_text_cell){"", 0};
    bool is_repeated = column_named(scratch, &options->target, name) >= 0;
    skua_error_set(cx, is_repeated ? SKUA_DUPLICATE_COLUMN : SKUA_UNDEFINED_COLUMN, (skua_span){0}, "%s \"%.*s\" %s",
                   options->has_header ? "the header's column" : "the first row looks like a header, but its column",
                   (int)skua_utf8_clip(name.data, name.size, SHOWN_NAME_BYTES), name.data,
                   is_repeated ? "is given twice" : "is not among those to fill");
    skua_error_hint(
        cx, "To match columns by position, use (SKIP 1, HEADER false); if the row holds values, (HEADER false).");
    return SKUA_FAILED;
}

/* Only numbers and dates have spellings to learn from the rows. */
static void add_column(skua_arena *arena, const skua_field *field, skua_csv_file *file) {
    uint32_t readings = skua_type_is_numeric(field->type)                               ? SKUA_READS_NUMBER
                        : field->type.id >= SKUA_DATE && field->type.id < SKUA_INTERVAL ? SKUA_READS_TIME
                                                                                        : 0;
    SKUA_PUSH(arena, &file->columns,
              {.name = field->name,
               .given_type = field->type,
               .is_required = field->required,
               .has_three_places = field->type.scale == 3,
               .guess.ruled_out = ~readings});
    file->rules.width = file->columns.count;
}

skua_status skua_csv_fit_target(skua_ctx *cx, skua_arena *arena, const skua_csv_options *options,
                                const skua_text_cell *first_row, uint32_t width, skua_csv_file *file) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    comparison row = compare(&scratch, &options->target, first_row, width);
    const skua_fields *columns = columns_by_position(options, &row);
    bool has_names = is_all_names(options, &row);
    file->has_header = options->knows_header ? options->has_header : has_names;
    if (file->has_header && has_names) {
        file->has_doubtful_first_row = !options->knows_header && could_be_values(cx, &scratch, &row, columns);
        for (uint32_t field = 0; field < row.used_width; field++)
            add_column(arena, &options->target.items[row.columns[field]], file);
        return SKUA_OK;
    }
    if (file->has_header ? !has_width(&row, columns->count) || has_name_elsewhere(options, &row, columns)
                         : !options->knows_header && row.name_count * 2 >= row.width)
        return fail_header(cx, &scratch, options, &row);
    file->has_doubtful_first_row = !options->knows_header && is_all_text(columns);
    SKUA_EACH(column, *columns)
        add_column(arena, column, file);
    return SKUA_OK;
}
