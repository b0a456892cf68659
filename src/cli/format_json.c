/* json, a line for each statement, and jsonl, an object for each row. */
#include "cli/format.h"
#include "format/field_names.h"
#include "format/json/write.h"

static bool quotes_big_numbers(const skua_printer *printer) {
    return printer->settings->big_numbers[0] == 's';
}

static void begin_json(skua_printer *printer) {
    skua_json_writer writer = {.buffer = printer->out};
    skua_json_begin_object(&writer);
    skua_json_begin_array(skua_json_key(&writer, "columns"));
    SKUA_EACH(column, printer->result->columns) {
        skua_json_begin_object(&writer);
        skua_json_put_text(skua_json_key(&writer, "name"), column->name);
        skua_json_put_text(skua_json_key(&writer, "type"), skua_type_name(&printer->arena, column->type));
        skua_json_end_object(&writer);
    }
    skua_json_end_array(&writer);
    skua_json_begin_array(skua_json_key(&writer, "rows"));
}

static void print_json_row(skua_printer *printer, const skua_batch *batch, uint32_t row) {
    skua_json_writer writer = {.buffer = printer->out, .after_value = printer->row_count > 0};
    skua_json_begin_array(&writer);
    for (uint32_t column = 0; column < printer->result->columns.count; column++) {
        skua_value value = skua_printer_value(printer, batch, column, row);
        skua_value_write_json(&writer, &value, (skua_json_style){printer->zone, quotes_big_numbers(printer)});
    }
    skua_json_end_array(&writer);
}

static void end_json(skua_printer *printer) {
    skua_buffer_append_text(printer->out, "]}\n");
}

const skua_format skua_json_format = {.name = "json",
                                      .prints_every_statement = true,
                                      .begin = begin_json,
                                      .row = print_json_row,
                                      .end = end_json,
                                      .broken_ending = "\n"};

static void begin_jsonl(skua_printer *printer) {
    skua_fields fields = skua_fields_named_apart(&printer->arena, printer->result->columns);
    printer->state =
        (void *)skua_json_row_writer_new(&printer->arena, fields, printer->zone, quotes_big_numbers(printer));
}

static void print_jsonl_row(skua_printer *printer, const skua_batch *batch, uint32_t row) {
    skua_json_write_row(printer->state, batch, row, printer->out);
    skua_buffer_append_byte(printer->out, '\n');
}

const skua_format skua_jsonl_format = {.name = "jsonl",
                                       .begin = begin_jsonl,
                                       .row = print_jsonl_row,
                                       .broken_ending = "{\"incomplete: the statement failed\n"};
