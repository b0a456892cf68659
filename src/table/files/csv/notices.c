/* Tells the user what was guessed about a CSV file. */
#include <inttypes.h>

#include "table/files/csv/sniff.h"
#include "table/files/target.h"

static bool has_column(const skua_csv_file *file, const char *name) {
    SKUA_EACH(column, file->columns)
        if (column->name == name)
            return true;
    return false;
}

static void tell_first_row(skua_csv_table *table, uint32_t index) {
    const skua_csv_file *file = &table->files[index];
    const skua_csv_options *options = &table->options;
    bool is_doubtful = options->target.count > 0 ? file->has_doubtful_first_row
                                                 : !file->has_header && !options->knows_header &&
                                                       options->names.count == 0 && file->columns.count > 0;
    if (file->has_separator_line)
        skua_text_table_tell(&table->text, index, "the line that starts with sep= names the delimiter, and is no row");
    if (is_doubtful)
        skua_text_table_tell(&table->text, index,
                             file->has_header ? "the first row is read as a header; the option header overrides this"
                                              : "the first row is read as values; the option header overrides this");
    SKUA_EACH(wanted, options->stored_target)
        if (file->has_header && !has_column(file, wanted->name))
            skua_text_table_tell(&table->text, index, skua_target_lack_notice(table->text.arena, wanted->name));
}

void skua_csv_tell_guesses(skua_csv_table *table, uint32_t index) {
    skua_text_table *text = &table->text;
    skua_arena *arena = text->arena;
    const skua_csv_file *file = &table->files[index];
    const skua_csv_options *options = &table->options;
    skua_text_table_tell_encoding(text, index);
    if (file->has_title)
        skua_text_table_tell(text, index,
                             skua_arena_format(arena,
                                               "skipped %" PRIu64 " line%s of titles; the option skip overrides this",
                                               file->leading_lines, file->leading_lines == 1 ? "" : "s"));
    if (file->may_start_with_title)
        skua_text_table_tell(text, index,
                             skua_arena_format(arena,
                                               "the table is read from line %" PRIu64
                                               ", which may be a title; the option skip overrides this",
                                               file->leading_lines + 1));
    if (file->has_rival_delimiter)
        skua_text_table_tell(text, index,
                             "more than one delimiter fits the rows; the option delim overrides the guess");
    tell_first_row(table, index);
    if (file->has_empty_rows)
        skua_text_table_find(text, index, SKUA_FOUND_EMPTY_ROW);
    if (file->rules.skips_initial_spaces && !options->knows_initial_spaces)
        skua_text_table_tell(text, index,
                             "spaces after delimiters are skipped; the option skip_initial_space overrides this");
    if (file->ends_with_total)
        skua_text_table_tell(text, index, "the last row looks like a total, and is read like any other");
    bool has_decimal_comma = false, has_short_year = false;
    SKUA_EACH(column, file->columns) {
        const skua_text_column *reading = &column->reading;
        if (column->odd_text && reading->is_guessed)
            skua_text_table_tell(
                text, index,
                skua_arena_format(arena,
                                  "column \"%s\" is text because of a few values such as \"%s\"; see the "
                                  "options nullstr, skip and types",
                                  column->name, column->odd_text));
        has_decimal_comma |= skua_type_is_numeric(reading->type) && reading->marks.decimal == ',';
        has_short_year |= reading->type.id != SKUA_VARCHAR && column->guess.has_short_year;
    }
    if (has_decimal_comma && !options->values.marks.decimal)
        skua_text_table_tell(text, index,
                             "numbers are read with a decimal comma; the option decimal_separator overrides this");
    if (has_short_year && !options->values.date_format && !options->values.timestamp_format)
        skua_text_table_tell(
            text, index,
            "the last two digits of a date are read as a year from 1969 to 2068; the option dateformat "
            "overrides this");
}

void skua_csv_tell_findings(skua_text_table *text, uint32_t index, uint32_t findings) {
    const skua_csv_table *table = SKUA_CONTAINER(text, skua_csv_table, text);
    const skua_csv_rules *rules = &table->files[index].rules;
    const char *treatment = !rules->keeps_empty_rows ? "rows without any value are skipped"
                            : rules->width == 1      ? "empty lines are rows of its one column"
                                                     : "rows without any value are kept";
    if ((findings & SKUA_FOUND_EMPTY_ROW) && !table->options.knows_empty_rows)
        skua_text_table_tell(
            text, index, skua_arena_format(text->arena, "%s; the option skip_empty_rows overrides this", treatment));
    if (findings & SKUA_FOUND_QUOTED_NULL)
        skua_text_table_tell(
            text, index,
            "quotes do not keep a value such as \"\" from being NULL, since all text has them; the option "
            "allow_quoted_nulls overrides this");
}
