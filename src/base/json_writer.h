/* base/json_writer.h: writes compact JSON into a buffer, and places the commas.
 * Start with {.buffer = &buffer}, one writer for each document; `skua_buffer_check` reports a full budget at the end.
 * Whatever bytes a string holds, the output is valid JSON in UTF-8. */
#pragma once

#include "base/buffer.h"

typedef struct skua_json_writer {
    skua_buffer *buffer;
    bool after_value;
    bool is_spaced; /* after each comma and colon, for people to read */
} skua_json_writer;

void skua_json_begin_object(skua_json_writer *writer);
void skua_json_end_object(skua_json_writer *writer);
void skua_json_begin_array(skua_json_writer *writer);
void skua_json_end_array(skua_json_writer *writer);
/* Returns `writer`, so that a member is one line: skua_json_put_int(skua_json_key(writer, "rows"), 42). */
skua_json_writer *skua_json_key(skua_json_writer *writer, const char *key);
void skua_json_put_key(skua_json_writer *writer, const char *key, size_t length);

void skua_json_put_null(skua_json_writer *writer);
void skua_json_put_boolean(skua_json_writer *writer, bool value);
void skua_json_put_int(skua_json_writer *writer, int64_t value);
/* Reads back as the same double. NaN and the infinities become the strings "NaN", "Infinity" and "-Infinity". */
void skua_json_put_double(skua_json_writer *writer, double value);
/* A byte that is not part of valid UTF-8 becomes U+FFFD. */
void skua_json_put_string(skua_json_writer *writer, const char *text, size_t length);
/* A C string; NULL gives null. */
void skua_json_put_text(skua_json_writer *writer, const char *text);
/* Text that is already one JSON value, such as an exact decimal. */
void skua_json_put_raw(skua_json_writer *writer, const char *json, size_t length);
