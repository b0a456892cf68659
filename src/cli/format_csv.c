/* CSV with a header. */
#include "cli/format.h"
#include "format/csv/write.h"

static void print_header(skua_printer *printer) {
    skua_csv_style style = skua_csv_usual_style(printer->zone, printer->settings->escape_formulas);
    printer->state = (void *)skua_csv_writer_new(&printer->arena, printer->result->columns, style);
    skua_csv_write_header(printer->state, printer->out);
}

static void print_row(skua_printer *printer, const skua_batch *batch, uint32_t row) {
    skua_csv_write_row(printer->state, batch, row, printer->out);
}

const skua_format skua_csv_format = {
    .name = "csv", .begin = print_header, .row = print_row, .broken_ending = "\"incomplete: the statement failed\n"};
