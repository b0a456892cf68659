#include "table/files/write/file_writer.h"

#include "base/parallel.h"

typedef struct skua_file_worker {
    skua_file_writer *writer;
    void *run;
    bool lacks_room; /* any part that is stored wakes it, so it asks again after each batch */
} worker;

static skua_status start(skua_ctx *cx, skua_writer *base, uint32_t number, void **local) {
    skua_file_writer *self = SKUA_CONTAINER(base, skua_file_writer, base);
    while (self->workers.count <= number) {
        worker made = {self, self->ops->start(cx, skua_arena_child(self->worker_arena), self)};
        SKUA_PUSH(self->worker_arena, &self->workers, skua_arena_copy(self->worker_arena, &made, sizeof made));
    }
    *local = self->workers.items[number];
    return SKUA_OK;
}

static skua_status ask_for_room(skua_ctx *cx, worker *w) {
    SKUA_SCOPED(skua_guard) guard = skua_lock(&w->writer->mutex);
    bool has_room = true;
    SKUA_TRY(skua_upload_make_room(cx, w->writer->upload, &has_room));
    w->lacks_room = !has_room;
    return SKUA_OK;
}

static skua_status write_batch(skua_ctx *cx, skua_arena *scratch, void *local, const skua_batch *in, bool *parked) {
    worker *w = local;
    bool has_appended = false;
    SKUA_TRY(w->writer->ops->take(cx, scratch, w->run, in, &has_appended));
    if (has_appended || w->lacks_room)
        SKUA_TRY(ask_for_room(cx, w));
    *parked = w->lacks_room;
    return SKUA_OK;
}

skua_status skua_file_writer_open(skua_ctx *cx, skua_arena *arena, const char *path, const skua_file_writer_ops *ops,
                                  skua_file_writer *out) {
    static const skua_writer_ops base_ops = {.start = start, .write = write_batch};
    *out = (skua_file_writer){.base.ops = &base_ops,
                              .ops = ops,
                              .worker_arena = skua_arena_child(arena),
                              .upload_arena = skua_arena_child(arena)};
    return skua_upload_open(cx, out->upload_arena, (skua_file){.path = path}, SKUA_WRITE_REPLACE, &out->upload);
}

static skua_status flush_worker(skua_ctx *cx, void *context, uint32_t lane, size_t item, skua_step *step) {
    worker *w = ((skua_file_writer *)context)->workers.items[item];
    SKUA_TRY(ask_for_room(cx, w));
    *step = w->lacks_room ? SKUA_STEP_PARKED : SKUA_STEP_DONE;
    return w->lacks_room ? SKUA_OK : w->writer->ops->flush(cx, w->run);
}

skua_status skua_file_writer_finish(skua_ctx *cx, skua_file_writer *writer) {
    SKUA_TRY(skua_parallel(cx, writer->workers.count, writer->workers.count, flush_worker, writer));
    SKUA_TRY(writer->ops->end(cx, writer));
    SKUA_TRY(skua_poll(cx));
    for (bool is_done = false;;) {
        SKUA_TRY(skua_upload_commit(cx, writer->upload, &is_done));
        if (is_done)
            return SKUA_OK;
        SKUA_TRY(skua_await(cx));
    }
}
