/* table and markdown: cells in aligned columns.
 * Rows wait in a page until their widths are known. A later page may widen a column, and never narrows one. */
#include <inttypes.h>

#include "cli/display.h"
#include "cli/format.h"
#include "cli/markdown_text.h"

enum {
    PAGE_CELLS = 1 << 17,
    PAGE_BYTES = 4 << 20,
    WIDEST_PADDING = 160, /* a longer cell overflows its column, so that it does not widen every row */
    NARROWEST_MARKDOWN = 3
};

typedef struct cell {
    size_t end; /* in the page's text */
    size_t width;
} cell;

typedef struct grid {
    bool is_markdown;
    bool has_printed_header;
    size_t *widths;
    skua_buffer text;
    SKUA_LIST(cell) cells; /* the first page begins with the header's */
} grid;

static void add_cell(skua_printer *printer, uint32_t column, skua_bytes text) {
    grid *g = printer->state;
    size_t start = g->text.size;
    if (g->is_markdown)
        skua_markdown_append(&g->text, text);
    else
        skua_display_append(&g->text, (const char *)text.data, text.size);
    printer->out->failed |= g->text.failed;
    size_t width = skua_display_width(skua_buffer_text(&g->text) + start, g->text.size - start);
    SKUA_PUSH(&printer->arena, &g->cells, {g->text.size, width});
    g->widths[column] = SKUA_MAX(g->widths[column], SKUA_MIN(width, WIDEST_PADDING));
}

static bool aligns_right(const skua_printer *printer, uint32_t column) {
    return skua_type_is_numeric(printer->result->columns.items[column].type);
}

static void print_box_rule(skua_printer *printer, const char *left, const char *between, const char *right) {
    const grid *g = printer->state;
    for (uint32_t column = 0; column < printer->result->columns.count; column++) {
        skua_buffer_append_text(printer->out, column ? between : left);
        skua_append_repeated(printer->out, "─", g->widths[column] + 2);
    }
    skua_buffer_format(printer->out, "%s\n", right);
}

static void print_markdown_rule(skua_printer *printer) {
    const grid *g = printer->state;
    for (uint32_t column = 0; column < printer->result->columns.count; column++) {
        skua_buffer_append_text(printer->out, "| ");
        skua_append_repeated(printer->out, "-", g->widths[column] - 1);
        skua_buffer_append_text(printer->out, aligns_right(printer, column) ? ": " : "- ");
    }
    skua_buffer_append_text(printer->out, "|\n");
}

static void print_line(skua_printer *printer, uint32_t first_cell) {
    grid *g = printer->state;
    skua_buffer *out = printer->out;
    for (uint32_t column = 0; column < printer->result->columns.count; column++) {
        const cell *current = &g->cells.items[first_cell + column];
        size_t start = first_cell + column ? current[-1].end : 0;
        size_t padding = g->widths[column] - SKUA_MIN(current->width, g->widths[column]);
        size_t before = aligns_right(printer, column) ? padding : 0;
        skua_buffer_append_text(out, g->is_markdown ? "|" : "│");
        skua_append_repeated(out, " ", before + 1);
        skua_buffer_append(out, skua_buffer_text(&g->text) + start, current->end - start);
        skua_append_repeated(out, " ", padding - before + 1);
    }
    skua_buffer_append_text(out, g->is_markdown ? "|\n" : "│\n");
}

static void print_header(skua_printer *printer) {
    const grid *g = printer->state;
    if (g->is_markdown) {
        print_line(printer, 0);
        print_markdown_rule(printer);
    } else {
        print_box_rule(printer, "┌", "┬", "┐");
        print_line(printer, 0);
        print_box_rule(printer, "├", "┼", "┤");
    }
}

static void print_page(skua_printer *printer) {
    grid *g = printer->state;
    uint32_t column_count = printer->result->columns.count;
    if (!g->has_printed_header)
        print_header(printer);
    for (uint32_t first = g->has_printed_header ? 0 : column_count; first < g->cells.count; first += column_count)
        print_line(printer, first);
    g->has_printed_header = true;
    g->cells.count = 0;
    g->text.size = 0;
}

static void release_page(void *text) {
    skua_buffer_release(text);
}

static void begin(skua_printer *printer, bool is_markdown) {
    grid *g = printer->state = SKUA_NEW(&printer->arena, grid);
    skua_arena_defer(&printer->arena, release_page, &g->text);
    g->is_markdown = is_markdown;
    g->widths = SKUA_NEW_ARRAY(&printer->arena, size_t, printer->result->columns.count);
    for (uint32_t column = 0; column < printer->result->columns.count; column++) {
        const char *name = printer->result->columns.items[column].name;
        g->widths[column] = is_markdown ? NARROWEST_MARKDOWN : 0;
        add_cell(printer, column, (skua_bytes){(const uint8_t *)name, strlen(name)});
    }
}

static void add_row(skua_printer *printer, const skua_batch *batch, uint32_t row) {
    static const skua_bytes null_text = {(const uint8_t *)"NULL", 4};
    for (uint32_t column = 0; column < printer->result->columns.count; column++) {
        skua_value value = skua_printer_value(printer, batch, column, row);
        add_cell(printer, column, value.is_null ? null_text : skua_printer_text(printer, &value));
    }
    const grid *g = printer->state;
    if (g->cells.count >= PAGE_CELLS || g->text.size >= PAGE_BYTES)
        print_page(printer);
}

static void begin_table(skua_printer *printer) {
    begin(printer, false);
}

static void end_table(skua_printer *printer) {
    print_page(printer);
    print_box_rule(printer, "└", "┴", "┘");
    skua_buffer_format(printer->out, "(%" PRIu64 " row%s)\n", printer->row_count, printer->row_count == 1 ? "" : "s");
}

const skua_format skua_table_format = {.name = "table",
                                       .begin = begin_table,
                                       .row = add_row,
                                       .end = end_table,
                                       .broken_ending = "(incomplete: the statement failed)\n"};

static void begin_markdown(skua_printer *printer) {
    begin(printer, true);
}

const skua_format skua_markdown_format = {.name = "markdown",
                                          .separator = "\n",
                                          .begin = begin_markdown,
                                          .row = add_row,
                                          .end = print_page,
                                          .broken_ending = "\n(incomplete: the statement failed)\n"};

static void print_document_lines(skua_printer *printer, const skua_batch *batch, uint32_t row) {
    skua_value text = skua_printer_value(printer, batch, 0, row);
    const char *line = skua_string_data(&text.as.string), *end = line + text.as.string.length;
    for (const char *line_end = NULL; line_end != end; line = line_end + 1) {
        line_end = memchr(line, '\n', (size_t)(end - line));
        line_end = line_end ? line_end : end;
        skua_display_append(printer->out, line, (size_t)(line_end - line));
        skua_buffer_append_byte(printer->out, '\n');
    }
}

const skua_format skua_lines_format = {
    .name = "table", .row = print_document_lines, .broken_ending = "(incomplete: the statement failed)\n"};
