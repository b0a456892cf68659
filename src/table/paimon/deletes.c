#include "table/paimon/deletes.h"

#include <inttypes.h>

#include "format/paimon/deletion_vector.h"

/* One file holds the vectors of many data files, and one request for all of it then serves them all. */
enum { MOST_BYTES_READ_WHOLE = 8 << 20 };

typedef struct deletes {
    skua_deletes base;
    skua_task task;
    skua_paimon_reading reading;
    int64_t offset;
    int64_t length;
    skua_cached *held;
    skua_signal *wake;
    atomic_bool is_loaded;
} deletes;

static skua_status fetch(skua_ctx *cx, skua_task *task, skua_step *step) {
    deletes *self = SKUA_CONTAINER(task, deletes, task);
    SKUA_TRY(skua_paimon_advance(cx, &self->reading, NULL, self->held));
    *step = self->held->value ? SKUA_STEP_DONE : SKUA_STEP_PARKED;
    if (*step == SKUA_STEP_DONE) {
        self->is_loaded = true;
        skua_signal_notify(self->wake);
    }
    return SKUA_OK;
}

static bool are_loaded(skua_deletes *base) {
    return SKUA_CONTAINER(base, deletes, base)->is_loaded;
}

static skua_status mark_positions(skua_ctx *cx, skua_deletes *base, uint64_t *bits, int64_t row_count) {
    deletes *self = SKUA_CONTAINER(base, deletes, base);
    skua_bytes bytes = ((const skua_file_contents *)self->held->value)->bytes;
    size_t start = SKUA_MIN((size_t)self->offset - self->reading.read.offset, bytes.size);
    SKUA_COUNT(cx, self->reading.read.counters, delete_files_scanned, 1);
    skua_status status = skua_paimon_vector_mark(cx, (skua_bytes){bytes.data + start, bytes.size - start}, self->length,
                                                 bits, (uint64_t)row_count);
    skua_cached_release(self->held);
    if (status != SKUA_OK)
        skua_error_prefix(cx, "Paimon deletion vector at byte %" PRId64 " of \"%s\"", self->offset,
                          self->reading.read.file.path);
    return status;
}

skua_deletes *skua_paimon_deletes_start(skua_ctx *cx, skua_arena *arena, skua_file file,
                                        const skua_paimon_vector *vector, skua_counters *counters, skua_signal *wake) {
    static const skua_deletes_ops ops = {are_loaded, mark_positions};
    deletes *self = SKUA_NEW(arena, deletes);
    *self = (deletes){{&ops, true},
                      {fetch},
                      skua_paimon_whole("deletion vectors", NULL, file),
                      vector->offset,
                      vector->length,
                      skua_cached_new(arena),
                      wake};
    skua_read *read = &self->reading.read;
    read->counters = counters;
    if (vector->file_size > MOST_BYTES_READ_WHOLE) {
        read->kind = SKUA_READ_RANGE;
        read->offset = (uint64_t)vector->offset;
        read->length =
            (uint64_t)SKUA_MIN(vector->length + SKUA_PAIMON_VECTOR_FRAME_BYTES, vector->file_size - vector->offset);
    }
    skua_task_submit(cx, &self->task);
    return &self->base;
}
