#include "avro_sample.h"

static const char sync_marker[] = "0123456789abcdef";

void avro_put_long(skua_buffer *out, int64_t number) {
    uint64_t zigzag = ((uint64_t)number << 1) ^ (uint64_t)(number >> 63);
    for (; zigzag >= 0x80; zigzag >>= 7)
        skua_buffer_append_byte(out, (char)(zigzag | 0x80));
    skua_buffer_append_byte(out, (char)zigzag);
}

void avro_put_bytes(skua_buffer *out, const void *data, size_t size) {
    avro_put_long(out, (int64_t)size);
    skua_buffer_append(out, data, size);
}

void avro_put_text(skua_buffer *out, const char *text) {
    avro_put_bytes(out, text, strlen(text));
}

void avro_put_header(skua_buffer *out, const char *writer_schema, const char *codec) {
    skua_buffer_append_text(out, "Obj\x01");
    avro_put_long(out, 2);
    avro_put_text(out, "avro.schema");
    avro_put_text(out, writer_schema);
    avro_put_text(out, "avro.codec");
    avro_put_text(out, codec);
    avro_put_long(out, 0);
    skua_buffer_append_text(out, sync_marker);
}

void avro_put_block(skua_buffer *out, int64_t record_count, const void *stored, size_t size) {
    avro_put_long(out, record_count);
    avro_put_bytes(out, stored, size);
    skua_buffer_append_text(out, sync_marker);
}
