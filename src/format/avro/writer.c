#include "format/avro/writer.h"

#include "base/system.h"

enum { BLOCK_BYTES = 64 * 1024, DEFLATE_LEVEL = 3, GZIP_HEAD_BYTES = 10, GZIP_TAIL_BYTES = 8 };

static void put_pair(skua_buffer *out, skua_avro_pair pair) {
    skua_avro_put_bytes(out, skua_bytes_of(pair.key));
    skua_avro_put_bytes(out, pair.value);
}

void skua_avro_begin(skua_ctx *cx, skua_avro_writer *writer, skua_bytes schema, const skua_avro_pair *header,
                     size_t count) {
    skua_buffer *file = &writer->file;
    file->budget = writer->record.budget = writer->packed.budget = &cx->query->budget;
    file->size = 0;
    writer->sync[0] = skua_random_seed();
    writer->sync[1] = skua_random_seed();
    skua_buffer_append_text(file, "Obj\x01");
    skua_put_zigzag(file, (int64_t)count + 2);
    put_pair(file, (skua_avro_pair){"avro.schema", schema});
    put_pair(file, (skua_avro_pair){"avro.codec", skua_bytes_of("deflate")});
    for (size_t index = 0; index < count; index++)
        put_pair(file, header[index]);
    skua_put_zigzag(file, 0);
    skua_buffer_append(file, writer->sync, sizeof writer->sync);
}

/* Avro's deflate is a gzip member without its head and tail. */
static skua_status end_block(skua_ctx *cx, skua_avro_writer *writer) {
    skua_buffer *packed = &writer->packed;
    packed->size = 0;
    SKUA_TRY(skua_buffer_check(cx, &writer->record));
    SKUA_TRY(skua_compress(cx, &writer->compressor, (skua_compression){SKUA_CODEC_GZIP, DEFLATE_LEVEL},
                           skua_buffer_bytes(&writer->record), packed));
    skua_put_zigzag(&writer->file, writer->block_records);
    skua_avro_put_bytes(&writer->file, (skua_bytes){packed->block.data + GZIP_HEAD_BYTES,
                                                    packed->size - GZIP_HEAD_BYTES - GZIP_TAIL_BYTES});
    skua_buffer_append(&writer->file, writer->sync, sizeof writer->sync);
    writer->record.size = 0;
    writer->block_records = 0;
    return skua_poll(cx);
}

skua_status skua_avro_end_record(skua_ctx *cx, skua_avro_writer *writer) {
    writer->block_records++;
    return writer->record.size >= BLOCK_BYTES ? end_block(cx, writer) : SKUA_OK;
}

skua_status skua_avro_finish(skua_ctx *cx, skua_avro_writer *writer) {
    if (writer->block_records > 0)
        SKUA_TRY(end_block(cx, writer));
    return skua_buffer_check(cx, &writer->file);
}

void skua_avro_writer_release(skua_avro_writer *writer) {
    skua_buffer_release(&writer->file);
    skua_buffer_release(&writer->record);
    skua_buffer_release(&writer->packed);
    skua_compressor_release(&writer->compressor);
}
