#include "format/csv/records.h"

#include "vector/vector.h"

/* The marks of a batch stay in the cache. */
enum { MOST_BATCH_FIELDS = 2 * SKUA_CSV_MAX_COLUMNS };

skua_csv_records *skua_csv_records_new(skua_arena *arena) {
    skua_csv_records *records = SKUA_NEW(arena, skua_csv_records);
    records->rows = SKUA_TAKE_ARRAY(arena, skua_csv_row, SKUA_BATCH_ROWS);
    records->marks = (skua_csv_marks){
        .field_ends = SKUA_TAKE_ARRAY(arena, uint32_t, MOST_BATCH_FIELDS + SKUA_CSV_SLACK),
        .record_ends = SKUA_TAKE_ARRAY(arena, uint32_t, SKUA_BATCH_ROWS + SKUA_CSV_SLACK),
        .most_fields = MOST_BATCH_FIELDS,
    };
    return records;
}

SKUA_INLINE skua_text_cell field_of(const char *text, const uint32_t *ends, skua_csv_row row, uint32_t field) {
    if (SKUA_UNLIKELY(field >= row.field_count))
        return (skua_text_cell){text + row.start, 0};
    uint32_t start = field == 0 ? row.start : ends[row.first_field + field - 1] + 1;
    return (skua_text_cell){text + start, ends[row.first_field + field] - start};
}

skua_text_cell skua_csv_raw_field(const skua_csv_records *records, uint32_t row, uint32_t field) {
    return field_of(records->text, records->marks.field_ends, records->rows[row], field);
}

bool skua_csv_is_quoted(const skua_csv_records *records, skua_text_cell raw) {
    raw = skua_text_cell_trim(raw);
    return raw.size > 1 && raw.data[0] == records->rules->syntax.quote;
}

static bool is_empty_from(const skua_csv_records *records, skua_csv_row row, uint32_t first) {
    char quote = records->rules->syntax.quote;
    /* A lone pair of quotes is how writers keep a row of one empty value from looking like a blank line. */
    bool quotes_may_be_empty = quote && row.field_count > 1 && (first > 0 || !records->rules->keeps_quoted_nulls);
    for (uint32_t field = first; field < row.field_count; field++) {
        skua_text_cell cell = skua_text_cell_trim(field_of(records->text, records->marks.field_ends, row, field));
        bool is_bare_quotes = quotes_may_be_empty && cell.size == 2 && cell.data[0] == quote;
        if (cell.size > 0 && !is_bare_quotes)
            return false;
    }
    return true;
}

static skua_status check_odd_row(skua_ctx *cx, skua_csv_records *records, skua_csv_row row, bool *is_kept) {
    const skua_csv_rules *rules = records->rules;
    if (rules->width == 0)
        return SKUA_OK;
    if (is_empty_from(records, row, 0)) {
        bool is_row = row.field_count > 1 || rules->width == 1;
        *is_kept = rules->keeps_empty_rows && (is_row || !rules->skips_blank_lines);
        records->empty_row_count += is_row;
        return SKUA_OK;
    }
    bool is_short = row.field_count < rules->width;
    bool may_be_short = rules->pads_short_rows || row.field_count + rules->spare_width >= rules->width;
    if (is_short ? may_be_short : is_empty_from(records, row, rules->width))
        return SKUA_OK;
    records->failed_at = records->text + row.start;
    skua_error_set(cx, SKUA_INVALID_TEXT, (skua_span){0}, "the row has %u field%s, not %u", row.field_count,
                   row.field_count == 1 ? "" : "s", rules->width);
    skua_error_hint(cx, "%s If the layout was guessed wrong, set delim, quote, escape or skip.",
                    is_short ? "Use null_padding => true to fill short rows with NULL."
                             : "A value that holds the delimiter needs quotes.");
    return SKUA_FAILED;
}

static skua_status fail_too_wide(skua_ctx *cx) {
    return skua_fail(cx, SKUA_LIMIT_EXCEEDED, "the row has more than %d fields", SKUA_CSV_MAX_COLUMNS);
}

static skua_status fail_without_record(skua_ctx *cx, skua_csv_records *records) {
    records->failed_at = records->text;
    if (SKUA_KERNELS(cx, csv)->whole_records_size(records->rules->syntax, records->rest) > 0)
        return fail_too_wide(cx);
    skua_error_set(cx, SKUA_INVALID_TEXT, (skua_span){0}, "a quote in this row is never closed");
    skua_error_hint(cx, "The file may be cut short. If its quotes are ordinary characters, use quote => ''.");
    return SKUA_FAILED;
}

skua_status skua_csv_next_rows(skua_ctx *cx, skua_csv_records *records, uint32_t most_rows) {
    const skua_csv_syntax syntax = records->rules->syntax;
    const uint32_t width = records->rules->width;
    const char *text = records->text = (const char *)records->rest.data;
    records->marks.most_records = most_rows;
    uint32_t count = SKUA_KERNELS(cx, csv)->mark(syntax, records->rest, &records->marks);
    if (count == 0)
        return fail_without_record(cx, records);
    uint32_t kept = 0, start = 0, first_field = 0;
    for (uint32_t record = 0; record < count; record++) {
        uint32_t fields_ended = records->marks.record_ends[record];
        skua_csv_row row = {start, first_field, fields_ended - first_field};
        uint32_t end = records->marks.field_ends[fields_ended - 1];
        if (SKUA_UNLIKELY(row.field_count > SKUA_CSV_MAX_COLUMNS)) {
            records->failed_at = text + start;
            return fail_too_wide(cx);
        }
        uint8_t first = (uint8_t)text[start + (text[start] == syntax.quote)];
        bool may_be_empty = first <= ' ' || first == (uint8_t)syntax.delimiter || first == (uint8_t)syntax.quote;
        bool is_kept = true;
        if (SKUA_UNLIKELY(may_be_empty || row.field_count != width))
            SKUA_TRY(check_odd_row(cx, records, row, &is_kept));
        records->rows[kept] = row;
        kept += is_kept;
        first_field = fields_ended;
        start = end + 1 + (text[end] == '\r' && end + 1 < records->rest.size && text[end + 1] == '\n');
    }
    records->row_count = kept;
    records->rest = (skua_bytes){records->rest.data + start, records->rest.size - start};
    return SKUA_OK;
}

/* `*cell` starts with its opening quote. */
static skua_status unquote(skua_ctx *cx, skua_arena *scratch, skua_csv_records *records, skua_text_cell *cell) {
    const skua_csv_syntax syntax = records->rules->syntax;
    const char *at = cell->data + 1, *end = cell->data + cell->size;
    if (memchr(at, syntax.quote, cell->size - 1) == end - 1 &&
        (syntax.escape == syntax.quote || !memchr(at, syntax.escape, cell->size - 1))) {
        *cell = (skua_text_cell){at, cell->size - 2};
        return SKUA_OK;
    }
    char *plain = NULL;
    size_t size = 0;
    records->failed_at = cell->data;
    SKUA_TRY(skua_arena_alloc(cx, scratch, cell->size, 1, &plain));
    for (; at < end; at++) {
        bool hides = *at == syntax.quote || *at == syntax.escape;
        if (hides && at + 1 < end && (at[1] == syntax.quote || at[1] == *at))
            at++;
        else if (*at == syntax.quote)
            break;
        plain[size++] = *at;
    }
    if (at != end - 1) {
        skua_error_set(cx, SKUA_INVALID_TEXT, (skua_span){0}, "text follows the closing quote of a value");
        skua_error_hint(cx, "A quote inside quotes must be doubled. Otherwise set escape, or use quote => ''.");
        return SKUA_FAILED;
    }
    *cell = (skua_text_cell){plain, size};
    return SKUA_OK;
}

SKUA_INLINE skua_status strip_quotes(skua_ctx *cx, skua_arena *scratch, skua_csv_records *records, char quote,
                                     skua_text_cell *cell, bool *was_quoted) {
    *was_quoted = false;
    if ((cell->data[0] != quote && cell->data[0] != ' ') || cell->size == 0)
        return SKUA_OK;
    size_t spaces = 0;
    while (spaces < cell->size && cell->data[spaces] == ' ')
        spaces++;
    *was_quoted = quote && spaces < cell->size && cell->data[spaces] == quote;
    if (!*was_quoted) {
        if (records->rules->skips_initial_spaces)
            *cell = (skua_text_cell){cell->data + spaces, cell->size - spaces};
        return SKUA_OK;
    }
    *cell = skua_text_cell_trim(*cell);
    return unquote(cx, scratch, records, cell);
}

skua_status skua_csv_field(skua_ctx *cx, skua_arena *scratch, skua_csv_records *records, uint32_t row, uint32_t field,
                           skua_text_cell *out) {
    bool was_quoted;
    *out = skua_csv_raw_field(records, row, field);
    return strip_quotes(cx, scratch, records, records->rules->syntax.quote, out, &was_quoted);
}

SKUA_INLINE bool means_null(const skua_csv_rules *rules, skua_text_cell cell) {
    SKUA_EACH(text, rules->null_texts)
        if (text->size == cell.size && memcmp(text->data, cell.data, cell.size) == 0)
            return true;
    return rules->null_texts.count == 0 && cell.size == 0;
}

skua_status skua_csv_column(skua_ctx *cx, skua_arena *scratch, skua_csv_records *records, uint32_t field,
                            skua_text_cell *out) {
    const skua_csv_rules rules = *records->rules;
    const skua_csv_records batch = *records;
    for (uint32_t row = 0; row < batch.row_count; row++) {
        skua_text_cell cell = field_of(batch.text, batch.marks.field_ends, batch.rows[row], field);
        bool was_quoted;
        SKUA_TRY(strip_quotes(cx, scratch, records, rules.syntax.quote, &cell, &was_quoted));
        bool is_null = means_null(&rules, cell) && !(was_quoted && rules.keeps_quoted_nulls);
        out[row] = is_null || field >= batch.rows[row].field_count ? (skua_text_cell){0} : cell;
    }
    return SKUA_OK;
}
