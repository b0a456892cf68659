#include "base/json_writer.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"

static void separate(skua_json_writer *writer, char separator) {
    skua_buffer_append_byte(writer->buffer, separator);
    if (writer->is_spaced)
        skua_buffer_append_byte(writer->buffer, ' ');
}

static void begin_value(skua_json_writer *writer) {
    if (writer->after_value)
        separate(writer, ',');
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

void skua_json_put_key(skua_json_writer *writer, const char *key, size_t length) {
    skua_json_put_string(writer, key, length);
    separate(writer, ':');
    writer->after_value = false;
}

skua_json_writer *skua_json_key(skua_json_writer *writer, const char *key) {
    skua_json_put_key(writer, key, strlen(key));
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

/* The code of U+0085, U+2028 or U+2029, else 0. JSON allows them bare, but some readers end a line at them. */
static unsigned line_break_at(const char *text, size_t available) {
    if (available >= 2 && memcmp(text, "\xC2\x85", 2) == 0)
        return 0x85;
    bool is_separator = available >= 3 && memcmp(text, "\xE2\x80", 2) == 0 && ((uint8_t)text[2] & 0xFE) == 0xA8;
    return is_separator ? 0x2028U + (text[2] & 1) : 0;
}

/* Whether eight bytes are all printable ASCII other than a quote or a backslash. */
static bool is_plain_word(uint64_t word) {
    const uint64_t ones = UINT64_C(0x0101010101010101);
    uint64_t borrows = (word - ones * ' ') | ((word ^ (ones * '"')) - ones) | ((word ^ (ones * '\\')) - ones);
    return !((word | borrows) & (ones * 0x80));
}

/* The size of the character at `text`, or of several, if they can be written as they are; else 0. */
static size_t plain_size(const char *text, size_t available) {
    if (available >= sizeof(uint64_t) && is_plain_word(skua_load_u64(text)))
        return sizeof(uint64_t);
    uint8_t lead = (uint8_t)*text;
    if (lead < 0x80)
        return lead >= ' ' && lead != '"' && lead != '\\';
    size_t size = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    return size <= available && skua_utf8_is_valid(text, size) && !line_break_at(text, size) ? size : 0;
}

/* Gives the number of bytes that it took. */
static size_t append_escape(skua_buffer *buffer, const char *text, size_t available) {
    unsigned line_break = line_break_at(text, available);
    if (line_break) {
        skua_buffer_format(buffer, "\\u%04x", line_break);
        return skua_utf8_character_size(text, available);
    }
    uint8_t byte = (uint8_t)*text;
    static const char meanings[] = "\"\\\b\f\n\r\t";
    static const char letters[] = "\"\\bfnrt";
    const char *meaning = memchr(meanings, byte, sizeof meanings - 1);
    if (meaning)
        skua_buffer_append(buffer, (char[]){'\\', letters[meaning - meanings]}, 2);
    else
        skua_buffer_format(buffer, "\\u%04x", byte < ' ' ? byte : 0xFFFDU);
    return 1;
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
        at += append_escape(writer->buffer, text + at, length - at);
        written = at;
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
