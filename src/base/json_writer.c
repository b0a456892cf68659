#include "base/json_writer.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"

static void begin_value(skua_json_writer *writer) {
    if (writer->after_value)
        skua_buffer_append_byte(writer->buffer, ',');
    writer->after_value = true;
}

static void open_container(skua_json_writer *writer, char bracket) {
    begin_value(writer);
    skua_buffer_append_byte(writer->buffer, bracket);
    writer->after_value = false;
}

static void close_container(skua_json_writer *writer, char bracket) {
    skua_buffer_append_byte(writer->buffer, bracket);
    writer->after_value = true;
}

void skua_json_begin_object(skua_json_writer *writer) {
    open_container(writer, '{');
}

void skua_json_end_object(skua_json_writer *writer) {
    close_container(writer, '}');
}

void skua_json_begin_array(skua_json_writer *writer) {
    open_container(writer, '[');
}

void skua_json_end_array(skua_json_writer *writer) {
    close_container(writer, ']');
}

skua_json_writer *skua_json_key(skua_json_writer *writer, const char *key) {
    skua_json_put_string(writer, key, strlen(key));
    skua_buffer_append_byte(writer->buffer, ':');
    writer->after_value = false;
    return writer;
}

void skua_json_put_raw(skua_json_writer *writer, const char *json, size_t length) {
    begin_value(writer);
    skua_buffer_append(writer->buffer, json, length);
}

void skua_json_put_null(skua_json_writer *writer) {
    begin_value(writer);
    skua_buffer_append_text(writer->buffer, "null");
}

void skua_json_put_boolean(skua_json_writer *writer, bool value) {
    begin_value(writer);
    skua_buffer_append_text(writer->buffer, value ? "true" : "false");
}

void skua_json_put_int(skua_json_writer *writer, int64_t value) {
    begin_value(writer);
    skua_buffer_format(writer->buffer, "%" PRId64, value);
}

void skua_json_put_double(skua_json_writer *writer, double value) {
    if (!isfinite(value)) {
        skua_json_put_text(writer, isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity");
        return;
    }
    char text[32];
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        (void)snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtod(text, NULL) == value)
            break;
    }
    char *comma = strchr(text, ','); /* from the locale of a program that embeds the library */
    if (comma)
        *comma = '.';
    skua_json_put_raw(writer, text, strlen(text));
}

/* The size of the character at `text` if it can be written as it is, else 0. */
static size_t plain_size(const char *text, size_t available) {
    uint8_t lead = (uint8_t)*text;
    if (lead < 0x80)
        return lead >= ' ' && lead != '"' && lead != '\\';
    size_t size = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    return size <= available && skua_utf8_is_valid(text, size) ? size : 0;
}

static void append_escape(skua_buffer *buffer, uint8_t byte) {
    static const char meanings[] = "\"\\\b\f\n\r\t";
    static const char letters[] = "\"\\bfnrt";
    const char *meaning = memchr(meanings, byte, sizeof meanings - 1);
    if (meaning)
        skua_buffer_append(buffer, (char[]){'\\', letters[meaning - meanings]}, 2);
    else
        skua_buffer_format(buffer, "\\u%04x", byte < ' ' ? byte : 0xFFFDU);
}

void skua_json_put_string(skua_json_writer *writer, const char *text, size_t length) {
    begin_value(writer);
    skua_buffer_append_byte(writer->buffer, '"');
    size_t written = 0;
    for (size_t at = 0; at < length;) {
        size_t size = plain_size(text + at, length - at);
        if (size) {
            at += size;
            continue;
        }
        skua_buffer_append(writer->buffer, text + written, at - written);
        append_escape(writer->buffer, (uint8_t)text[at]);
        written = ++at;
    }
    if (written < length)
        skua_buffer_append(writer->buffer, text + written, length - written);
    skua_buffer_append_byte(writer->buffer, '"');
}

void skua_json_put_text(skua_json_writer *writer, const char *text) {
    if (text)
        skua_json_put_string(writer, text, strlen(text));
    else
        skua_json_put_null(writer);
}
