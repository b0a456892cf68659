#include "table/files/write/parquet_writer.h"

#include "format/parquet/write/file.h"

typedef struct parquet_writer {
    skua_file_writer base;
    const skua_parquet_layout *layout;
    skua_parquet_file *file; /* under the base's lock */
} parquet_writer;

typedef struct group {
    parquet_writer *writer;
    skua_parquet_encoder *encoder;
} group;

static void *start(skua_ctx *cx, skua_arena *arena, skua_file_writer *base) {
    parquet_writer *self = SKUA_CONTAINER(base, parquet_writer, base);
    group made = {self, skua_parquet_encoder_new(cx, arena, self->layout)};
    return skua_arena_copy(arena, &made, sizeof made);
}

static skua_status flush(skua_ctx *cx, void *run) {
    const group *g = run;
    if (skua_parquet_encoder_rows(g->encoder) == 0)
        return SKUA_OK;
    skua_parquet_written_group written;
    SKUA_TRY(skua_parquet_encoder_finish(cx, g->encoder, &written));
    SKUA_SCOPED(skua_guard) guard = skua_lock(&g->writer->base.mutex);
    return skua_parquet_file_add(cx, g->writer->file, &written);
}

static skua_status take(skua_ctx *cx, skua_arena *scratch, void *run, const skua_batch *batch, bool *has_appended) {
    const group *g = run;
    for (uint32_t next_row = 0; next_row < batch->count;) {
        SKUA_TRY(skua_parquet_encoder_take(cx, scratch, g->encoder, batch, &next_row));
        if (skua_parquet_encoder_is_full(g->encoder)) {
            *has_appended = true;
            SKUA_TRY(flush(cx, run));
        }
    }
    return SKUA_OK;
}

static skua_status end(skua_ctx *cx, skua_file_writer *base) {
    return skua_parquet_file_finish(cx, SKUA_CONTAINER(base, parquet_writer, base)->file);
}

static skua_status put(skua_ctx *cx, void *upload, skua_bytes bytes) {
    return skua_upload_append(cx, upload, bytes);
}

skua_status skua_parquet_writer_open(skua_ctx *cx, skua_arena *arena, const char *path,
                                     const skua_parquet_layout *layout, skua_file_writer **out) {
    static const skua_file_writer_ops ops = {.start = start, .take = take, .flush = flush, .end = end};
    parquet_writer *self = SKUA_NEW(arena, parquet_writer);
    SKUA_TRY(skua_file_writer_open(cx, arena, path, &ops, &self->base));
    self->layout = layout;
    self->file =
        skua_parquet_file_new(cx, self->base.upload_arena, layout, (skua_parquet_output){put, self->base.upload});
    *out = &self->base;
    return SKUA_OK;
}
