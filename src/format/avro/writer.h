/* avro/writer.h: builds an Avro object container file in memory, compressed with deflate.
 * The caller encodes each record into `record`, by its own schema. One thread uses a writer; {0} can be released. */
#pragma once

#include "format/compressor.h"
#include "format/varint.h"

typedef struct skua_avro_pair {
    const char *key;
    skua_bytes value;
} skua_avro_pair;

typedef struct skua_avro_writer {
    skua_buffer file;
    skua_buffer record; /* after those that the block has already */
    int64_t block_records;
    uint64_t sync[2];
    skua_compressor compressor;
    skua_buffer packed;
} skua_avro_writer;

/* Starts a file, also in a writer that has made another. */
void skua_avro_begin(skua_ctx *cx, skua_avro_writer *writer, skua_bytes schema, const skua_avro_pair *header,
                     size_t count);
SKUA_MUST skua_status skua_avro_end_record(skua_ctx *cx, skua_avro_writer *writer);
/* Leaves the whole file in `file`. */
SKUA_MUST skua_status skua_avro_finish(skua_ctx *cx, skua_avro_writer *writer);
void skua_avro_writer_release(skua_avro_writer *writer);

SKUA_INLINE void skua_avro_put_bytes(skua_buffer *out, skua_bytes bytes) {
    skua_put_zigzag(out, (int64_t)bytes.size);
    if (bytes.size > 0)
        skua_buffer_append(out, bytes.data, bytes.size);
}

/* The branch of a union of null and one other type. The caller writes the value if this holds. */
SKUA_INLINE bool skua_avro_put_presence(skua_buffer *out, bool is_present) {
    skua_put_zigzag(out, is_present);
    return is_present;
}

/* For such unions: a negative count, and bytes without `data`, are null. */
SKUA_INLINE void skua_avro_put_optional_count(skua_buffer *out, int64_t count) {
    if (skua_avro_put_presence(out, count >= 0))
        skua_put_zigzag(out, count);
}

SKUA_INLINE void skua_avro_put_optional_bytes(skua_buffer *out, skua_bytes bytes) {
    if (skua_avro_put_presence(out, bytes.data != NULL))
        skua_avro_put_bytes(out, bytes);
}
