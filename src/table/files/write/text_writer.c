#include "table/files/write/text_writer.h"

#include "format/json/write.h"

/* A plain run stays in the cache. A longer one compresses better. */
enum { PLAIN_RUN_BYTES = 256 << 10, COMPRESSED_RUN_BYTES = 2 << 20 };

typedef struct text_writer {
    skua_file_writer base;
    uint32_t column_count;
    skua_compression compression;
    const skua_csv_writer *csv; /* one of these two */
    const skua_json_row_writer *json;
    bool is_one_array;
    struct run *frame; /* for what stands around and between the runs. From here on, under the base's lock */
    bool has_rows;
    bool has_bytes;
} text_writer;

typedef struct run {
    text_writer *writer;
    skua_buffer text;
    skua_buffer compressed;
    skua_compressor compressor;
} run;

static void release_run(void *object) {
    run *r = object;
    skua_buffer_release(&r->text);
    skua_buffer_release(&r->compressed);
    skua_compressor_release(&r->compressor);
}

static void *start(skua_ctx *cx, skua_arena *arena, skua_file_writer *base) {
    run *r = SKUA_NEW(arena, run);
    *r = (run){SKUA_CONTAINER(base, text_writer, base), skua_buffer_for(cx), skua_buffer_for(cx)};
    skua_arena_defer(arena, release_run, r);
    return r;
}

/* Empties the run. The bytes last until it is used again. */
static skua_status seal(skua_ctx *cx, run *r, skua_bytes *out) {
    SKUA_TRY(skua_buffer_check(cx, &r->text));
    *out = skua_buffer_bytes(&r->text);
    r->text.size = r->compressed.size = 0;
    if (r->writer->compression.codec == SKUA_CODEC_NONE)
        return SKUA_OK;
    SKUA_TRY(skua_compress(cx, &r->compressor, r->writer->compression, *out, &r->compressed));
    *out = skua_buffer_bytes(&r->compressed);
    return SKUA_OK;
}

static skua_status append_frame(skua_ctx *cx, text_writer *self, const char *text) {
    skua_bytes bytes;
    skua_buffer_append_text(&self->frame->text, text);
    SKUA_TRY(seal(cx, self->frame, &bytes));
    self->has_bytes = true;
    return skua_upload_append(cx, self->base.upload, bytes);
}

static skua_status flush(skua_ctx *cx, void *object) {
    run *r = object;
    text_writer *self = r->writer;
    if (r->text.size == 0)
        return skua_buffer_check(cx, &r->text);
    skua_bytes bytes;
    SKUA_TRY(seal(cx, r, &bytes));
    SKUA_SCOPED(skua_guard) guard = skua_lock(&self->base.mutex);
    if (self->is_one_array)
        SKUA_TRY(append_frame(cx, self, self->has_rows ? ",\n" : "[\n"));
    self->has_rows = self->has_bytes = true;
    return skua_upload_append(cx, self->base.upload, bytes);
}

static void put_row(const text_writer *self, const skua_batch *batch, uint32_t row, skua_buffer *out) {
    if (self->csv) {
        skua_csv_write_row(self->csv, batch, row, out);
        return;
    }
    if (self->is_one_array && out->size > 0)
        skua_buffer_append_text(out, ",\n");
    skua_json_write_row(self->json, batch, row, out);
    if (!self->is_one_array)
        skua_buffer_append_byte(out, '\n');
}

/* Row by row, each look into a large dictionary would wait for memory alone. In one loop the waits overlap. */
static skua_batch without_dictionaries(skua_arena *scratch, const skua_batch *in, uint32_t column_count) {
    skua_batch out = {in->count, skua_arena_copy(scratch, in->columns, column_count * sizeof *in->columns)};
    for (skua_vector *vector = out.columns; vector < out.columns + column_count; vector++)
        if (vector->form == SKUA_DICTIONARY)
            *vector = skua_vector_gather(scratch, vector, skua_all_rows(in->count));
    return out;
}

static skua_status take(skua_ctx *cx, skua_arena *scratch, void *object, const skua_batch *in, bool *has_appended) {
    run *r = object;
    skua_batch batch = without_dictionaries(scratch, in, r->writer->column_count);
    size_t full_size = r->writer->compression.codec == SKUA_CODEC_NONE ? PLAIN_RUN_BYTES : COMPRESSED_RUN_BYTES;
    for (uint32_t row = 0; row < batch.count; row++) {
        put_row(r->writer, &batch, row, &r->text);
        if (r->text.size >= full_size || r->text.failed) {
            *has_appended = true;
            SKUA_TRY(flush(cx, r));
            SKUA_TRY(skua_poll(cx));
        }
    }
    return SKUA_OK;
}

/* Even no text makes a member or a frame, without which it would be no compressed file. */
static skua_status end(skua_ctx *cx, skua_file_writer *base) {
    text_writer *self = SKUA_CONTAINER(base, text_writer, base);
    if (self->is_one_array)
        return append_frame(cx, self, self->has_rows ? "\n]\n" : "[]\n");
    return self->has_bytes ? SKUA_OK : append_frame(cx, self, "");
}

static skua_status open_text(skua_ctx *cx, skua_arena *arena, const skua_text_destination *destination,
                             text_writer *self, skua_file_writer **out) {
    static const skua_file_writer_ops ops = {.start = start, .take = take, .flush = flush, .end = end};
    self->column_count = destination->fields.count;
    self->compression = destination->compression;
    self->frame = start(cx, arena, &self->base);
    *out = &self->base;
    return skua_file_writer_open(cx, arena, destination->path, &ops, &self->base);
}

skua_status skua_csv_file_open(skua_ctx *cx, skua_arena *arena, const skua_text_destination *destination,
                               skua_csv_style style, bool has_header, skua_file_writer **out) {
    text_writer *self = SKUA_NEW(arena, text_writer);
    self->csv = skua_csv_writer_new(arena, destination->fields, style);
    SKUA_TRY(open_text(cx, arena, destination, self, out));
    if (!has_header)
        return SKUA_OK;
    skua_csv_write_header(self->csv, &self->frame->text);
    return append_frame(cx, self, "");
}

skua_status skua_json_file_open(skua_ctx *cx, skua_arena *arena, const skua_text_destination *destination,
                                bool is_one_array, skua_file_writer **out) {
    text_writer *self = SKUA_NEW(arena, text_writer);
    self->json = skua_json_row_writer_new(arena, destination->fields, cx->query->zone, false);
    self->is_one_array = is_one_array;
    return open_text(cx, arena, destination, self, out);
}
