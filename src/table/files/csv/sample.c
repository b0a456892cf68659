/* Reads the start of one file, for its encoding, layout, header and values. */
#include <strings.h>

#include "base/text.h"
#include "expr/cast.h"
#include "table/files/csv/layout.h"
#include "table/files/csv/sniff.h"
#include "table/files/csv/target.h"
#include "table/files/text_sample.h"

typedef struct sampler {
    const skua_csv_options *options;
    skua_arena *arena; /* for what the file keeps */
    skua_text_file *text;
    skua_csv_file *file;
    uint32_t used_width;
    uint64_t lines_above; /* those that the user skips, and one that names the delimiter */
    bool has_bare_text;   /* a field without quotes, and no number, lies after the rows that gave the layout */

    skua_text_sample sample;
    skua_arena scratch;
    skua_csv_records *records;
    skua_text_cell *first_row; /* NULL until it has been seen */
    uint64_t second_row_line;
    uint64_t text_bytes;
    uint64_t sampled_bytes;
} sampler;

static void sampler_release(sampler *s) {
    skua_arena_release(&s->scratch);
    skua_text_sample_release(&s->sample);
}

static size_t cut_records(skua_ctx *cx, const void *rules, skua_bytes text) {
    return SKUA_KERNELS(cx, csv)->whole_records_size(((const skua_csv_rules *)rules)->syntax, text);
}

static skua_status fail_fenced(skua_ctx *cx, const sampler *s, const uint8_t *fence) {
    skua_error_set(cx, SKUA_INVALID_TEXT, (skua_span){0}, "the row is a Markdown code fence");
    skua_error_hint(cx, "Remove the fence around the table. If such rows belong to it, use skip => 0.");
    return skua_text_block_fail(cx, &s->sample.block, fence, NULL);
}

static skua_status find_layout(skua_ctx *cx, sampler *s) {
    const skua_csv_options *options = s->options;
    skua_csv_layout layout = {0};
    s->lines_above = (uint64_t)SKUA_MAX(options->skipped_lines, 0);
    skua_text_sample_start(cx, &s->sample, skua_text_cut_lines, s->lines_above);
    s->file->rules = options->rules;
    s->file->rules.syntax = (skua_csv_syntax){',', '"', '"'};
    SKUA_TRY(skua_text_sample_next(cx, &s->sample));
    if (s->sample.block.text.size == 0)
        return SKUA_OK;
    if (options->target.count > 0) {
        s->file->rules.syntax =
            skua_csv_target_syntax(cx, options, s->text->path, s->sample.block.text, &s->file->has_separator_line);
        s->file->leading_lines = s->lines_above += s->file->has_separator_line;
        return SKUA_OK;
    }
    SKUA_TRY(skua_csv_guess_layout(cx, options, s->text->path, s->sample.block.text, &layout));
    if (layout.fence)
        return fail_fenced(cx, s, layout.fence);
    s->file->rules.syntax = layout.syntax;
    s->lines_above += layout.has_separator_line;
    s->file->presumes_quoted_nulls = !options->knows_quoted_nulls && layout.quotes_all_text && !s->has_bare_text;
    if (!options->knows_quoted_nulls)
        s->file->rules.keeps_quoted_nulls = !s->file->presumes_quoted_nulls;
    if (!options->knows_initial_spaces)
        s->file->rules.skips_initial_spaces = layout.has_initial_spaces;
    s->file->has_title = layout.has_title;
    s->file->may_start_with_title = layout.may_be_title;
    s->file->has_rival_delimiter = layout.has_rival_delimiter;
    s->file->leading_lines = skua_text_block_line(cx, &s->sample.block, s->sample.block.text.data + layout.start) - 1;
    if (layout.width == 0 && layout.start > 0)
        s->file->leading_lines++; /* the line that names the delimiter */
    /* A first row that is longer than a block leaves the width to `take_first_row`. */
    s->used_width = layout.width > 0 ? layout.used_width : SKUA_CSV_MAX_COLUMNS;
    return SKUA_OK;
}

static skua_status fail_in_row(skua_ctx *cx, const sampler *s) {
    return skua_text_block_fail(cx, &s->sample.block, s->records->failed_at, NULL);
}

/* A first row of values is put back, to be checked and sampled as any other. */
static skua_status fit_target(skua_ctx *cx, sampler *s, uint32_t width, skua_bytes from_first_row) {
    if (skua_csv_fit_target(cx, s->arena, s->options, s->first_row, width, s->file) != SKUA_OK)
        return skua_text_block_fail(cx, &s->sample.block, from_first_row.data, NULL);
    if (!s->file->has_header)
        s->records->rest = from_first_row;
    return SKUA_OK;
}

static skua_status take_first_row(skua_ctx *cx, sampler *s) {
    skua_csv_records *records = s->records;
    skua_bytes from_first_row = records->rest;
    if (skua_csv_next_rows(cx, records, 1) != SKUA_OK)
        return fail_in_row(cx, s);
    uint32_t width = records->rows[0].field_count;
    if (width == 1 && skua_text_cell_trim(skua_csv_raw_field(records, 0, 0)).size == 0 &&
        !skua_csv_target_is_one_column(s->options))
        return SKUA_OK;
    uint32_t spare_width = width - SKUA_MIN(width, SKUA_MAX(s->used_width, s->options->names.count));
    if (s->options->rules.pads_short_rows)
        width = SKUA_MAX(width, s->options->names.count);
    s->first_row = SKUA_NEW_ARRAY(&s->sample.arena, skua_text_cell, width);
    for (uint32_t field = 0; field < width; field++) {
        skua_text_cell cell;
        if (skua_csv_field(cx, &s->scratch, records, 0, field, &cell) != SKUA_OK)
            return fail_in_row(cx, s);
        s->first_row[field] = (skua_text_cell){skua_arena_text(&s->sample.arena, cell.data, cell.size), cell.size};
    }
    s->second_row_line = skua_text_block_line(cx, &s->sample.block, records->rest.data);
    if (s->options->target.count > 0)
        return fit_target(cx, s, width, from_first_row);
    while (s->file->columns.count < width)
        SKUA_PUSH(s->arena, &s->file->columns, {0});
    s->file->rules.width = width;
    s->file->rules.spare_width = spare_width;
    if (!s->options->knows_empty_rows) /* in one column, an empty line is how NULL is written */
        s->file->rules.keeps_empty_rows = width == 1;
    return SKUA_OK;
}

static bool names_a_total(skua_text_cell cell) {
    static const char *const words[] = {"total", "totals", "grand total", "sum", "summe", "gesamt"};
    cell = skua_text_cell_trim(cell);
    cell.size -= cell.size > 0 && cell.data[cell.size - 1] == ':';
    for (size_t index = 0; index < SKUA_COUNT_OF(words); index++)
        if (strlen(words[index]) == cell.size && strncasecmp(words[index], cell.data, cell.size) == 0)
            return true;
    return false;
}

/* The first of the cells that are words, if at least two in three are numbers, dates or booleans. */
static const char *find_odd_text(skua_ctx *cx, sampler *s, const skua_text_cell *cells, uint32_t count) {
    enum { SHOWN_BYTES = 40 };
    uint32_t values = 0, words = 0;
    const skua_text_cell *first = NULL;
    for (const skua_text_cell *cell = cells; cell < cells + count && words * 3 <= count; cell++) {
        if (skua_text_cell_trim(*cell).size == 0)
            continue;
        bool is_word = skua_csv_is_label(cx, s->options, *cell);
        first = first || !is_word ? first : cell;
        *(is_word ? &words : &values) += 1;
    }
    if (!first || words * 3 > count || values < 2 * words)
        return NULL;
    return skua_arena_text(s->arena, first->data, skua_utf8_clip(first->data, first->size, SHOWN_BYTES));
}

static bool holds_bare_text(const skua_csv_records *records) {
    uint32_t used_width = records->rules->width - records->rules->spare_width;
    for (uint32_t row = 0; row < records->row_count; row++)
        for (uint32_t field = 0; field < SKUA_MIN(used_width, records->rows[row].field_count); field++)
            if (!skua_csv_is_quoted_or_number(records, skua_csv_raw_field(records, row, field)))
                return true;
    return false;
}

static bool must_restart(const sampler *s) {
    return s->sample.must_restart || (s->file->presumes_quoted_nulls && s->has_bare_text);
}

static skua_status sample_rows(skua_ctx *cx, sampler *s, uint32_t most_rows, bool only_doubtful) {
    skua_csv_records *records = s->records;
    size_t size_before = records->rest.size;
    if (skua_csv_next_rows(cx, records, most_rows) != SKUA_OK)
        return fail_in_row(cx, s);
    if (s->file->presumes_quoted_nulls && !only_doubtful)
        s->has_bare_text |= holds_bare_text(records);
    skua_arena_reset(&s->scratch);
    skua_text_cell *cells = SKUA_TAKE_ARRAY(&s->scratch, skua_text_cell, records->row_count);
    for (uint32_t field = 0; field < s->file->columns.count; field++) {
        skua_text_guess *guess = &s->file->columns.items[field].guess;
        if (skua_text_guess_is_text(guess) || (only_doubtful && !guess->doubtful[0] && !guess->needs_order))
            continue;
        if (skua_csv_column(cx, &s->scratch, records, field, cells) != SKUA_OK)
            return fail_in_row(cx, s);
        for (uint32_t row = 0; row < records->row_count && !skua_text_guess_is_text(guess); row++)
            skua_text_guess_add(cx, guess, &s->options->values, cells[row]);
        if (skua_text_guess_is_text(guess))
            s->file->columns.items[field].odd_text = find_odd_text(cx, s, cells, records->row_count);
    }
    skua_text_cell label;
    if (records->row_count > 0 &&
        skua_csv_field(cx, &s->scratch, records, records->row_count - 1, 0, &label) == SKUA_OK)
        s->file->ends_with_total = names_a_total(label);
    s->file->sampled_rows += records->row_count;
    s->sampled_bytes += size_before - records->rest.size;
    return skua_poll(cx);
}

static skua_type type_in(const sampler *s, const skua_text_guess *guess) {
    skua_text_column column;
    skua_text_guess_settle(guess, &s->options->values, 0, skua_type_of(SKUA_UNKNOWN), &column);
    return column.type;
}

/* The first row is a header unless its cells look like the values below them. Years may be either. */
static bool guess_header(skua_ctx *cx, const sampler *s) {
    uint32_t above_values = 0, values = 0, years = 0, texts = 0;
    for (uint32_t field = 0; field < s->file->columns.count; field++) {
        skua_text_cell cell = s->first_row[field];
        if (skua_text_cell_trim(cell).size == 0)
            continue;
        skua_text_guess alone = {0}, with_rest = s->file->columns.items[field].guess;
        bool is_typed = type_in(s, &with_rest).id != SKUA_VARCHAR && with_rest.has_values;
        skua_text_guess_add(cx, &alone, &s->options->values, cell);
        skua_text_guess_add(cx, &with_rest, &s->options->values, cell);
        bool is_text = type_in(s, &alone).id == SKUA_VARCHAR;
        bool is_date_over_numbers = skua_type_has_date(type_in(s, &alone)) &&
                                    skua_type_is_numeric(type_in(s, &s->file->columns.items[field].guess));
        if (is_typed && type_in(s, &with_rest).id == SKUA_VARCHAR &&
            (is_date_over_numbers || skua_csv_is_label(cx, s->options, cell)))
            above_values++;
        else if (!skua_csv_is_label(cx, s->options, cell))
            values++;
        else
            *(is_text ? &texts : &years) += 1;
    }
    if (above_values > 0)
        return above_values >= values;
    /* With names from the user, a first row of text is a header only if it repeats the first. */
    if (s->options->names.count > 0)
        return skua_names_match(s->options->names.items[0], s->first_row[0].data);
    return values == 0 && (years == 0 || years > 1) && texts > 0;
}

/* Empty last columns come from a delimiter that ends each line, or from unused cells of a spreadsheet. */
static void drop_empty_columns(skua_csv_file *file) {
    for (; file->rules.spare_width > 0 && !file->columns.items[file->columns.count - 1].guess.has_values;
         file->rules.spare_width--)
        file->rules.width = --file->columns.count;
}

static const char *header_name(sampler *s, uint32_t field) {
    skua_text_cell cell = skua_text_cell_trim(s->first_row[field]);
    if (field < s->options->names.count)
        return s->options->names.items[field];
    if (!s->file->has_header || cell.size == 0 || cell.data[0] == '\0')
        return skua_arena_format(s->arena, "column%u", field);
    return skua_arena_text(s->arena, cell.data, cell.size);
}

static bool is_name_taken(const skua_csv_file *file, uint32_t count, const char *name) {
    for (uint32_t field = 0; field < count; field++)
        if (skua_names_match(file->columns.items[field].name, name))
            return true;
    return false;
}

static skua_type given_type(const skua_csv_options *options, uint32_t field, const char *name) {
    bool is_by_name = options->types.count > 0 && options->types.items[0].name && !options->lists_every_column;
    int64_t position = is_by_name ? skua_field_find(&options->types, name) : (int64_t)field;
    if (position >= 0 && position < options->types.count)
        return options->types.items[position].type;
    return skua_type_of(options->is_all_text ? SKUA_VARCHAR : SKUA_UNKNOWN);
}

static bool is_null_text(const skua_csv_rules *rules, skua_text_cell cell) {
    SKUA_EACH(text, rules->null_texts)
        if (text->size == cell.size && memcmp(text->data, cell.data, cell.size) == 0)
            return true;
    return false;
}

static skua_status name_columns(skua_ctx *cx, sampler *s) {
    const skua_csv_options *options = s->options;
    skua_csv_file *file = s->file;
    file->has_header = options->knows_header ? options->has_header : guess_header(cx, s);
    uint32_t repeats = 0;
    for (uint32_t field = 0; field < file->columns.count; field++) {
        SKUA_TRY(skua_poll(cx));
        skua_csv_column_info *column = &file->columns.items[field];
        const char *name = column->name = header_name(s, field);
        for (uint32_t tries = 0; is_name_taken(file, field, column->name); tries++)
            column->name = skua_arena_format(s->arena, "%s_%u", name, tries < 8 ? tries + 1 : 8 + ++repeats);
        column->given_type = given_type(options, field, column->name);
        if (!file->has_header && !is_null_text(&file->rules, s->first_row[field]))
            skua_text_guess_add(cx, &column->guess, &options->values, s->first_row[field]);
    }
    file->sampled_rows += !file->has_header;
    return SKUA_OK;
}

uint32_t skua_csv_evidence(const skua_csv_file *file) {
    uint32_t evidence = 0;
    SKUA_EACH(column, file->columns)
        if (column->given_type.id != SKUA_VARCHAR)
            evidence |= skua_text_guess_evidence(&column->guess);
    return evidence;
}

/* Where the comma is the decimal mark, spreadsheets put semicolons between values. Elsewhere 1.234 is what it seems,
 * and so it is in a table's column of three places. */
uint32_t skua_csv_presumption(const skua_csv_file *file, const skua_csv_column_info *column) {
    bool is_plain = file->rules.syntax.delimiter != ';' || column->has_three_places;
    return column->guess.doubts_point && is_plain ? SKUA_READS_POINT : 0;
}

static bool has_doubts(const sampler *s) {
    uint32_t evidence = skua_csv_evidence(s->file);
    SKUA_EACH(column, s->file->columns) {
        skua_text_column reading;
        uint32_t presumed = evidence & SKUA_READS_NUMBER ? 0 : skua_csv_presumption(s->file, column);
        bool lacks_order = column->guess.needs_order && !(evidence & SKUA_READS_TIME) &&
                           !s->options->values.date_format && !s->options->values.timestamp_format;
        if (!skua_text_guess_settle(&column->guess, &s->options->values, evidence | presumed, column->given_type,
                                    &reading) ||
            (lacks_order && reading.type.id != SKUA_VARCHAR))
            return true;
    }
    return false;
}

/* Sets `*is_done` at the end of the file. */
static skua_status fill_records(skua_ctx *cx, sampler *s, bool *is_done) {
    if (s->records->rest.size == 0 && !*is_done) {
        SKUA_TRY(skua_text_sample_next(cx, &s->sample));
        s->records->rest = s->sample.block.text;
        s->text_bytes += s->sample.block.text.size;
    }
    *is_done = s->records->rest.size == 0;
    return SKUA_OK;
}

static skua_status sample_values(skua_ctx *cx, sampler *s) {
    skua_csv_file *file = s->file;
    skua_text_sample_start(cx, &s->sample, cut_records, file->leading_lines);
    s->records = skua_csv_records_new(&s->sample.arena);
    s->records->rules = &file->rules;
    uint64_t wanted = (uint64_t)s->options->sample_rows;
    bool is_done = false;
    SKUA_TRY(fill_records(cx, s, &is_done));
    while (!is_done && file->sampled_rows < wanted && !must_restart(s)) {
        uint32_t most_rows = (uint32_t)SKUA_MIN(wanted - file->sampled_rows, (uint64_t)SKUA_BATCH_ROWS);
        SKUA_TRY(s->first_row ? sample_rows(cx, s, most_rows, false) : take_first_row(cx, s));
        SKUA_TRY(fill_records(cx, s, &is_done));
    }
    if (!s->first_row)
        file->rules.width = s->options->target.count; /* so that its blank lines are no rows */
    if (!s->first_row || must_restart(s))
        return SKUA_OK;
    drop_empty_columns(file);
    if (s->options->target.count == 0)
        SKUA_TRY(name_columns(cx, s));
    /* A value anywhere in the file may settle a doubt. */
    while (!is_done && has_doubts(s)) {
        SKUA_TRY(sample_rows(cx, s, SKUA_BATCH_ROWS, true));
        SKUA_TRY(fill_records(cx, s, &is_done));
    }
    file->has_empty_rows = s->records->empty_row_count > 0;
    file->ends_with_total &= is_done;
    file->row_estimate = (double)file->sampled_rows;
    if (!is_done && s->sampled_bytes > 0)
        file->row_estimate *= (double)s->text_bytes / (double)s->sampled_bytes * (double)s->text->size /
                              (double)s->sample.traits.stored_bytes_taken;
    if (file->has_header)
        s->text->skipped_lines = s->second_row_line - 1;
    else if (!file->has_title) /* empty rows above the first value are rows too */
        s->text->skipped_lines = file->leading_lines = s->lines_above;
    return SKUA_OK;
}

skua_status skua_csv_sample_file(skua_ctx *cx, skua_arena *arena, const skua_csv_options *options, skua_text_file *text,
                                 skua_csv_file *out) {
    text->encoding = options->encoding;
    text->format = &out->rules;
    SKUA_TRY(skua_text_file_measure(cx, text));
    for (bool has_bare_text = false;;) {
        *out = (skua_csv_file){0};
        SKUA_SCOPED(sampler) s = {.options = options,
                                  .arena = arena,
                                  .text = text,
                                  .file = out,
                                  .has_bare_text = has_bare_text,
                                  .sample = skua_text_sample_of(cx, text),
                                  .scratch = skua_arena_for(cx)};
        SKUA_TRY(find_layout(cx, &s));
        if (!must_restart(&s))
            SKUA_TRY(sample_values(cx, &s));
        out->traits = s.sample.traits;
        if (!must_restart(&s))
            return SKUA_OK;
        has_bare_text = s.has_bare_text;
    }
}
