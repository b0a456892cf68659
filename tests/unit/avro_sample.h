/* avro_sample.h: the pieces of an Avro container file, for tests that build one byte by byte. */
#pragma once

#include "base/buffer.h"

void avro_put_long(skua_buffer *out, int64_t number);
void avro_put_bytes(skua_buffer *out, const void *data, size_t size);
void avro_put_text(skua_buffer *out, const char *text);
void avro_put_header(skua_buffer *out, const char *writer_schema, const char *codec);
/* `stored` is already compressed. */
void avro_put_block(skua_buffer *out, int64_t record_count, const void *stored, size_t size);
