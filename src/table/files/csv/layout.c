#include "table/files/csv/layout.h"

#include <strings.h>

#include "expr/cast.h"
#include "table/files/csv/titles.h"
#include "vector/vector.h"

enum { MOST_ROWS = 1024, MOST_INSPECTED_ROWS = 128, MOST_TYPED_FIELDS = 64 };

static const char delimiters[] = ",;\t|";

/* The first rows as one syntax would cut them, without the empty ones. */
typedef struct trial {
    skua_csv_syntax syntax;
    skua_csv_shapes rows;
    uint32_t width;    /* the commonest count of fields above one; else 1 */
    uint32_t agreeing; /* rows of that width */
    uint32_t quoted;   /* fields in proper quotes */
    uint32_t misquoted;
    uint32_t strays;        /* fields without quotes that hold another of the delimiters */
    uint32_t numerals;      /* characters in fields that look like numbers or dates */
    uint32_t split_numbers; /* rows of two runs of digits */
} trial;

static bool is_digits(skua_text_cell cell) {
    size_t at = cell.size > 1 && cell.data[0] == '-';
    while (at < cell.size && ((cell.data[at] >= '0' && cell.data[at] <= '9') || cell.data[at] == '.'))
        at++;
    return at == cell.size && at > 0;
}

static skua_type type_alone(skua_ctx *cx, const skua_csv_options *options, skua_text_cell cell) {
    skua_text_guess guess = {0};
    skua_text_column column;
    skua_text_guess_add(cx, &guess, &options->values, cell);
    skua_text_guess_settle(&guess, &options->values, 0, skua_type_of(SKUA_UNKNOWN), &column);
    return column.type;
}

bool skua_csv_is_label(skua_ctx *cx, const skua_csv_options *options, skua_text_cell cell) {
    cell = skua_text_cell_trim(cell);
    if (cell.size == 4 && is_digits(cell) && !memchr(cell.data, '.', cell.size) &&
        (memcmp(cell.data, "19", 2) == 0 || memcmp(cell.data, "20", 2) == 0))
        return true;
    return type_alone(cx, options, cell).id == SKUA_VARCHAR && !is_digits(cell);
}

bool skua_csv_is_quoted_or_number(const skua_csv_records *records, skua_text_cell raw) {
    return skua_csv_is_quoted(records, raw) || is_digits(raw);
}

static bool is_numeral(skua_text_cell cell) {
    for (size_t at = 0; at < cell.size; at++)
        if (!cell.data[at] || !strchr(at + 1 < cell.size ? "0123456789.,-/:" : "0123456789", cell.data[at]))
            return false;
    return cell.size > 0;
}

/* A comma in a number, or before a space, belongs to the value. */
static bool is_stray(skua_text_cell cell) {
    cell = skua_text_cell_trim(cell);
    bool has_comma = false;
    for (size_t at = 0; at < cell.size; at++) {
        if (cell.data[at] == ';' || cell.data[at] == '\t' || cell.data[at] == '|')
            return true;
        has_comma |= cell.data[at] == ',' && (at + 1 == cell.size || cell.data[at + 1] != ' ');
    }
    skua_number_text number;
    return has_comma && !skua_respell_number(cell, (skua_number_marks){',', '.'}, &number);
}

static bool is_placeholder(skua_text_cell cell) {
    static const char *const words[] = {"n/a", "#n/a", "na", "null", "none", "unknown", "-", "?", "\\N"};
    for (size_t index = 0; index < SKUA_COUNT_OF(words); index++)
        if (strlen(words[index]) == cell.size && strncasecmp(words[index], cell.data, cell.size) == 0)
            return true;
    return false;
}

/* For a cell that is trimmed and not empty, and that `shape` already counts. */
static void inspect_cell(skua_text_cell cell, skua_csv_shape *shape) {
    bool ends_with_colon = cell.data[cell.size - 1] == ':';
    shape->is_caption =
        shape->filled == 1 ? ends_with_colon : shape->is_caption && !(shape->filled == 2 && ends_with_colon);
    shape->has_placeholder |= is_placeholder(cell);
}

static void type_cell(skua_ctx *cx, const skua_csv_options *options, skua_text_cell cell, uint32_t field,
                      skua_csv_shape *shape) {
    if (skua_csv_is_label(cx, options, cell)) {
        shape->starts_with_label |= field == 0;
        return;
    }
    skua_type type = type_alone(cx, options, cell);
    uint64_t bit = field < MOST_TYPED_FIELDS ? UINT64_C(1) << field : 0;
    shape->dates |= skua_type_has_date(type) ? bit : 0;
    shape->numbers |= skua_type_is_numeric(type) ? bit : 0;
    shape->is_all_labels = false;
    shape->is_all_labels_or_dates &= skua_type_has_date(type);
}

static skua_csv_shape shape_of(skua_ctx *cx, skua_arena *arena, const skua_csv_options *options,
                               skua_csv_records *records, uint32_t row, trial *out) {
    bool is_inspected = out->rows.count < MOST_INSPECTED_ROWS;
    const skua_csv_shape *above = out->rows.count > 0 ? &out->rows.items[out->rows.count - 1] : NULL;
    bool lies_under_dates = above && above->is_all_labels_or_dates && above->dates;
    skua_csv_shape shape = {.fields = records->rows[row].field_count,
                            .is_all_labels = is_inspected,
                            .is_all_labels_or_dates = is_inspected};
    for (uint32_t field = 0; field < shape.fields; field++) {
        skua_text_cell raw = skua_csv_raw_field(records, row, field), cell = raw;
        if (skua_csv_field(cx, arena, records, row, field, &cell) != SKUA_OK)
            out->misquoted++;
        else if (cell.size != raw.size)
            out->quoted++;
        else
            out->strays += is_stray(cell);
        out->numerals += is_numeral(cell) && !is_stray(cell) ? (uint32_t)cell.size : 0;
        if (shape.quoted_run == field && skua_csv_is_quoted_or_number(records, raw))
            shape.quoted_run++;
        if (field > 0 && raw.size > 0 && cell.size == raw.size)
            *(raw.data[0] == ' ' ? &shape.has_spaced_field : &shape.has_unspaced_field) = true;
        cell = skua_text_cell_trim(cell);
        shape.starts_empty |= field == 0 && cell.size == 0;
        if (cell.size == 0)
            continue;
        shape.filled++;
        shape.used = field + 1;
        if (is_inspected)
            inspect_cell(cell, &shape);
        if (shape.is_all_labels_or_dates || lies_under_dates)
            type_cell(cx, options, cell, field, &shape);
    }
    out->split_numbers += shape.fields == 2 && is_digits(skua_csv_raw_field(records, row, 0)) &&
                          is_digits(skua_csv_raw_field(records, row, 1));
    return shape;
}

static void find_width(skua_arena *arena, trial *out) {
    uint32_t widest = 1;
    SKUA_EACH(row, out->rows)
        widest = SKUA_MAX(widest, row->fields);
    uint32_t *counts = SKUA_NEW_ARRAY(arena, uint32_t, widest + 1);
    SKUA_EACH(row, out->rows)
        counts[row->fields]++;
    out->width = widest;
    for (uint32_t width = widest; width > 1; width--)
        if (counts[width] > counts[out->width])
            out->width = width;
    out->agreeing = counts[out->width];
    /* A few delimiters in a long list of single values make no table. */
    bool is_list = counts[1] > 0 && out->rows.items[0].fields == 1 && counts[1] + 1 > 2 * out->agreeing;
    if (is_list || (out->syntax.delimiter == ',' && counts[1] > 0 && out->split_numbers == out->rows.count - counts[1]))
        out->agreeing = 0;
}

static void count_dates_over_numbers_as_labels(skua_csv_shapes rows) {
    for (skua_csv_shape *row = rows.items; rows.count > 0 && row + 1 < rows.items + rows.count; row++)
        row->is_all_labels |=
            row->is_all_labels_or_dates && (row->dates & row[1].numbers) && !(row->dates & row[1].dates);
}

static trial try_syntax(skua_ctx *cx, skua_arena *arena, const skua_csv_options *options, skua_csv_records *records,
                        skua_csv_syntax syntax, skua_bytes head) {
    trial out = {.syntax = syntax};
    skua_csv_rules rules = {.syntax = syntax};
    records->rules = &rules;
    records->rest = head;
    bool follows_gap = false;
    while (records->rest.size > 0 && out.rows.count < MOST_ROWS &&
           skua_csv_next_rows(cx, records, MOST_ROWS) == SKUA_OK) {
        for (uint32_t row = 0; row < records->row_count; row++) {
            skua_csv_shape shape = shape_of(cx, arena, options, records, row, &out);
            shape.start = (uint32_t)(records->text - (const char *)head.data) + records->rows[row].start;
            shape.follows_gap = follows_gap;
            follows_gap = shape.filled == 0;
            if (shape.filled > 0)
                SKUA_PUSH(arena, &out.rows, shape);
        }
    }
    records->rules = NULL;
    count_dates_over_numbers_as_labels(out.rows);
    find_width(arena, &out);
    return out;
}

static bool splits(const trial *each) {
    return each->width > 1 && each->agreeing > 0;
}

/* Between two delimiters that cut rows equally evenly. Values hold tabs least often, and commas most. */
static bool wins_tie(const trial *a, const trial *b) {
    char ours = a->syntax.delimiter, theirs = b->syntax.delimiter;
    if (a->numerals != b->numerals)
        return a->numerals > b->numerals;
    if (a->strays != b->strays)
        return a->strays < b->strays;
    if (ours == '\t' || theirs == '\t')
        return ours == '\t';
    return a->width != b->width ? a->width > b->width : theirs == ',';
}

/* Between two delimiters. */
static bool cuts_better(const trial *a, const trial *b) {
    if (splits(a) != splits(b))
        return splits(a);
    if (!splits(a)) /* one column, so the delimiter must not occur */
        return a->width < b->width;
    if ((a->misquoted > 0) != (b->misquoted > 0))
        return b->misquoted > 0;
    uint64_t a_share = (uint64_t)a->agreeing * b->rows.count, b_share = (uint64_t)b->agreeing * a->rows.count;
    return a_share != b_share ? a_share > b_share : wins_tie(a, b);
}

/* Only habit tells the two apart. */
static bool are_rivals(const trial *a, const trial *b) {
    return splits(a) && splits(b) && a->misquoted + b->misquoted == 0 && a->numerals == b->numerals &&
           (uint64_t)a->agreeing * b->rows.count == (uint64_t)b->agreeing * a->rows.count;
}

static bool has_escaped_quote(skua_bytes head, char quote) {
    return memmem(head.data, head.size, (char[]){'\\', quote}, 2) != NULL;
}

/* Doubled double quotes, unless the text shows something else. */
static trial try_delimiter(skua_ctx *cx, skua_arena *arena, const skua_csv_options *options, skua_csv_records *records,
                           char delimiter, skua_bytes head) {
    const skua_csv_syntax *given = &options->rules.syntax;
    skua_csv_syntax syntax = {delimiter, '"', 0};
    if (options->has_quote || delimiter == '"')
        syntax.quote = given->quote;
    syntax.escape = (char)(given->escape && syntax.quote ? given->escape : syntax.quote);
    trial best = try_syntax(cx, arena, options, records, syntax, head);
    if (!options->has_escape && syntax.quote && has_escaped_quote(head, syntax.quote)) {
        trial escaped = try_syntax(cx, arena, options, records, (skua_csv_syntax){delimiter, syntax.quote, '\\'}, head);
        if (escaped.misquoted < best.misquoted || (escaped.misquoted == 0 && escaped.agreeing > best.agreeing))
            best = escaped;
    }
    if (options->has_quote || options->has_escape || delimiter == '\'')
        return best;
    if (best.quoted + best.misquoted == 0 && memchr(head.data, '\'', head.size)) {
        trial single = try_syntax(cx, arena, options, records, (skua_csv_syntax){delimiter, '\'', '\''}, head);
        if (single.misquoted == 0 && single.quoted > 0 && single.agreeing == single.rows.count &&
            single.rows.count >= best.rows.count &&
            (best.agreeing < best.rows.count || single.quoted >= single.rows.count))
            return single;
    }
    if (delimiter == '\t' && best.misquoted > 0) { /* tab-separated values often know no quotes */
        trial bare = try_syntax(cx, arena, options, records, (skua_csv_syntax){delimiter, 0, 0}, head);
        if (bare.agreeing == bare.rows.count)
            return bare;
    }
    return best;
}

static bool has_initial_spaces(const trial *best, uint32_t first) {
    for (uint32_t row = first; row < best->rows.count; row++)
        if (best->rows.items[row].has_unspaced_field)
            return false;
    return best->rows.items[first].has_spaced_field;
}

static void place_table(const skua_csv_options *options, const trial *best, skua_bytes head, skua_csv_layout *out) {
    uint32_t used_width = 0;
    SKUA_EACH(row, best->rows)
        if (row->fields == best->width)
            used_width = SKUA_MAX(used_width, row->used);
    uint32_t first = options->skipped_lines >= 0 ? 0
                     : splits(best)              ? skua_csv_find_table(best->rows, best->width, used_width)
                                                 : skua_csv_find_list(best->rows, head);
    out->start += best->rows.items[first].start;
    out->has_title = first > 0;
    out->may_be_title =
        options->skipped_lines < 0 && splits(best) && skua_csv_may_be_title(best->rows, first, used_width);
    out->has_initial_spaces = has_initial_spaces(best, first);
    out->width = best->rows.items[first].fields;
    if (out->width == 1 && options->skipped_lines < 0) {
        const skua_csv_shape *fence = skua_csv_find_fence(best->rows, head);
        out->fence = fence ? head.data + fence->start : NULL;
    }
    for (uint32_t row = first; row < best->rows.count; row++)
        out->used_width = SKUA_MAX(out->used_width, SKUA_MIN(best->rows.items[row].used, out->width));
    out->quotes_all_text = true;
    for (uint32_t row = first; row < best->rows.count; row++)
        out->quotes_all_text &=
            best->rows.items[row].quoted_run >= SKUA_MIN(out->used_width, best->rows.items[row].fields);
}

size_t skua_csv_take_separator_line(skua_bytes head, char *delimiter) {
    size_t quotes = head.data[0] == '"', size = sizeof "sep=;" - 1 + 2 * quotes;
    const char *text = (const char *)head.data;
    if (head.size <= size || strncasecmp(text + quotes, "sep=", 4) != 0 || (text[size] != '\n' && text[size] != '\r'))
        return 0;
    char named = text[quotes + 4];
    if (!named || named == '\n' || named == '\r' || named == '"')
        return 0;
    if (!*delimiter)
        *delimiter = named;
    return size;
}

char skua_csv_usual_delimiter(const char *path) {
    const char *name = strrchr(path, '/');
    return strcasestr(name ? name : path, ".tsv") ? '\t' : ',';
}

skua_status skua_csv_guess_layout(skua_ctx *cx, const skua_csv_options *options, const char *path, skua_bytes head,
                                  skua_csv_layout *out) {
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    skua_csv_records *records = skua_csv_records_new(&arena);
    char given = options->rules.syntax.delimiter;
    *out = (skua_csv_layout){.start = skua_csv_take_separator_line(head, &given)};
    out->has_separator_line = out->start > 0;
    head = (skua_bytes){head.data + out->start, head.size - out->start};
    char first = (char)(given ? given : skua_csv_usual_delimiter(path));
    trial best = try_delimiter(cx, &arena, options, records, first, head);
    for (const char *delimiter = delimiters; !given && *delimiter; delimiter++) {
        SKUA_TRY(skua_poll(cx));
        /* One that does not occur can win only for a single column. */
        if (*delimiter == first || *delimiter == options->rules.syntax.quote ||
            (splits(&best) && !memchr(head.data, *delimiter, head.size)))
            continue;
        trial other = try_delimiter(cx, &arena, options, records, *delimiter, head);
        bool is_better = cuts_better(&other, &best);
        out->has_rival_delimiter = are_rivals(&other, &best) || (out->has_rival_delimiter && !is_better);
        if (is_better)
            best = other;
    }
    out->syntax = best.syntax;
    if (best.rows.count > 0)
        place_table(options, &best, head, out);
    return SKUA_OK;
}
