#include "format/csv/write.h"

#include <strings.h>

#include "format/text_output.h"

struct skua_csv_writer {
    skua_fields fields;
    skua_csv_style style;
    skua_string null_text;
    bool checks_scalars; /* a number or a date may hold the delimiter or the quote, or look like NULL */
};

skua_csv_style skua_csv_usual_style(skua_zone zone, bool escapes_formulas) {
    return (skua_csv_style){{',', '"', '"'}, "", escapes_formulas, zone};
}

const skua_csv_writer *skua_csv_writer_new(skua_arena *arena, skua_fields fields, skua_csv_style style) {
    skua_csv_writer writer = {fields, style, skua_string_view(style.null_text, strlen(style.null_text))};
    writer.checks_scalars =
        writer.null_text.length > 0 || !strchr(",;|\t", style.syntax.delimiter) || style.syntax.quote != '"';
    return skua_arena_copy(arena, &writer, sizeof writer);
}

SKUA_INLINE bool starts_with(const char *text, size_t size, const char *prefix) {
    return size >= strlen(prefix) && memcmp(text, prefix, strlen(prefix)) == 0;
}

/* Spreadsheets skip spaces before a formula, and some take the full-width signs too. */
static bool could_start_formula(const skua_string *string) {
    static const char *const starts[] = {"=", "+", "-", "@", "\t", "\r", "\n", "＝", "＋", "－", "＠"};
    const char *text = skua_string_data(string), *end = text + string->length;
    while (text < end && *text == ' ')
        text++;
    for (size_t index = 0; index < SKUA_COUNT_OF(starts); index++) {
        if (starts_with(text, (size_t)(end - text), starts[index]))
            return true;
    }
    return false;
}

/* Also the delimiters that a reader may guess. */
SKUA_INLINE skua_text_lanes find_specials(skua_text_lanes bytes, const void *context) {
    const skua_csv_syntax *syntax = context;
    return (skua_text_lanes)((bytes == ',') | (bytes == '"') | (bytes == '\n') | (bytes == '\r') | (bytes == '\t') |
                             (bytes == ';') | (bytes == (uint8_t)syntax->delimiter) |
                             (bytes == (uint8_t)syntax->quote));
}

/* What some reader would trim, drop as a byte order mark, or take for the end or for Excel's first line. */
SKUA_INLINE bool has_special_ends(const skua_string *string) {
    const char *text = skua_string_data(string);
    size_t size = string->length;
    return size == 0 || text[0] == ' ' || text[size - 1] == ' ' || starts_with(text, size, "\\.") ||
           starts_with(text, size, "\xEF\xBB\xBF") || (size == 4 && strncasecmp(text, "sep=", size) == 0);
}

static void put_escaped(skua_csv_syntax syntax, const skua_string *string, bool defuses, skua_buffer *out) {
    const char *text = skua_string_data(string);
    size_t hidden_count = 0;
    for (size_t at = 0; at < string->length; at++)
        hidden_count += text[at] == syntax.quote || text[at] == syntax.escape;
    char *to = skua_output_room(out, string->length + hidden_count + sizeof "\"\\'\"");
    if (!to)
        return;
    *to++ = syntax.quote;
    if (defuses && (syntax.quote == '\'' || syntax.escape == '\''))
        *to++ = syntax.escape;
    if (defuses)
        *to++ = '\'';
    for (size_t at = 0; at < string->length; at++) {
        if (text[at] == syntax.quote || text[at] == syntax.escape)
            *to++ = syntax.escape;
        *to++ = text[at];
    }
    *to++ = syntax.quote;
    skua_output_end_at(out, to);
}

static void put_quoted(skua_csv_syntax syntax, const skua_string *string, bool defuses, skua_buffer *out) {
    const char *text = skua_string_data(string);
    if (defuses || memchr(text, syntax.quote, string->length) ||
        (syntax.escape != syntax.quote && memchr(text, syntax.escape, string->length))) {
        put_escaped(syntax, string, defuses, out);
        return;
    }
    skua_buffer_append_byte(out, syntax.quote);
    skua_buffer_append(out, text, string->length);
    skua_buffer_append_byte(out, syntax.quote);
}

SKUA_INLINE void put_text(const skua_csv_writer *self, const skua_string *text, bool may_be_formula, skua_buffer *out) {
    char *to = skua_output_room(out, text->length + sizeof(skua_text_lanes));
    if (!to)
        return;
    bool defuses = may_be_formula && self->style.escapes_formulas && could_start_formula(text);
    if (skua_output_copy_and_test(to, text, find_specials, &self->style.syntax) || defuses || has_special_ends(text) ||
        skua_string_equal(text, &self->null_text))
        put_quoted(self->style.syntax, text, defuses, out);
    else
        out->size += text->length;
}

static void put_value(const skua_csv_writer *self, const skua_value *value, skua_buffer *out) {
    SKUA_SCOPED(skua_buffer) text = {.budget = out->budget};
    char brief[SKUA_VALUE_TEXT_SIZE];
    skua_string view;
    if (skua_physical_is_view(skua_type_physical(value->type))) {
        skua_value_format_in(&text, self->style.zone, value);
        view = skua_string_view(skua_buffer_text(&text), text.size);
    } else {
        view = skua_string_view(brief, skua_value_format_short_in(self->style.zone, value, brief));
    }
    out->failed |= text.failed || text.size > UINT32_MAX;
    put_text(self, &view, false, out);
}

SKUA_INLINE void end_field(const skua_csv_writer *self, uint32_t column, skua_buffer *out) {
    skua_buffer_append_byte(out, (char)(column + 1 < self->fields.count ? self->style.syntax.delimiter : '\n'));
}

void skua_csv_write_header(const skua_csv_writer *writer, skua_buffer *out) {
    for (uint32_t column = 0; column < writer->fields.count; column++) {
        const char *name = writer->fields.items[column].name;
        skua_string text = skua_string_view(name, strlen(name));
        put_text(writer, &text, true, out);
        end_field(writer, column, out);
    }
}

void skua_csv_write_row(const skua_csv_writer *writer, const skua_batch *batch, uint32_t row, skua_buffer *out) {
    for (uint32_t column = 0; column < writer->fields.count; column++) {
        const skua_vector *vector = &batch->columns[column];
        const skua_type *type = &writer->fields.items[column].type;
        if (skua_vector_is_null(vector, row)) {
            if (writer->null_text.length > 0)
                skua_buffer_append(out, writer->style.null_text, writer->null_text.length);
        } else if (vector->physical == SKUA_STRING && type->id != SKUA_BINARY) {
            put_text(writer, &SKUA_AT(skua_string, vector->values, skua_vector_index(vector, row)), true, out);
        } else if (writer->checks_scalars || skua_physical_is_view(vector->physical)) {
            skua_value value = skua_vector_get(vector, *type, row);
            put_value(writer, &value, out);
        } else {
            char *to = skua_output_room(out, SKUA_VALUE_TEXT_SIZE);
            if (to)
                skua_output_end_at(out, skua_output_scalar(to, writer->style.zone, type, vector, row));
        }
        end_field(writer, column, out);
    }
}
