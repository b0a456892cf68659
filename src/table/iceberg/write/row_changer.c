/* Marks the rows that a DELETE, UPDATE or MERGE removes, and lets through those that it adds. */
#include "table/iceberg/write/edit.h"
#include "table/replaced_rows.h"

typedef struct row_changer {
    skua_writer writer;
    skua_edit *edit;
    uint32_t data_columns;
} row_changer;

typedef struct worker {
    skua_row_dropper dropper;
    const row_changer *changer;
    void *data_local;
    skua_arena *arena;
    SKUA_LIST(skua_tracked_file *) files; /* by number, as far as it has met them */
} worker;

static skua_status drop_row(skua_ctx *cx, skua_row_dropper *dropper, uint64_t address, bool *was_there) {
    worker *self = SKUA_CONTAINER(dropper, worker, dropper);
    uint64_t number = address >> SKUA_POSITION_BITS, position = address - (number << SKUA_POSITION_BITS);
    while (self->files.count <= number)
        SKUA_PUSH(self->arena, &self->files, NULL);
    skua_tracked_file **file = &self->files.items[number];
    if (!*file)
        SKUA_TRY(skua_tracker_open_file(cx, self->changer->edit->tracker, number, file));
    if (position >= (*file)->row_count)
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "\"%s\" has more rows than its manifest says", (*file)->touched.path);
    uint64_t bit = UINT64_C(1) << position % 64;
    *was_there = !(atomic_fetch_or_explicit(&(*file)->dropped[position / 64], bit, memory_order_relaxed) & bit);
    return SKUA_OK;
}

static skua_status start(skua_ctx *cx, skua_writer *writer, uint32_t number, void **local) {
    const row_changer *changer = SKUA_CONTAINER(writer, row_changer, writer);
    skua_edit *edit = changer->edit;
    SKUA_SCOPED(skua_guard) guard = skua_lock(&edit->tracker->mutex);
    skua_arena *arena = skua_arena_child(edit->tracker->arena);
    worker *self = *local = SKUA_NEW(arena, worker);
    *self = (worker){{drop_row, changer->data_columns, edit->kind == SKUA_EDIT_MERGE}, changer, .arena = arena};
    return edit->data ? edit->data->ops->start(cx, edit->data, number, &self->data_local) : SKUA_OK;
}

static skua_status take_rows(skua_ctx *cx, skua_arena *scratch, void *local, const skua_batch *in, bool *parked) {
    worker *self = local;
    skua_edit *edit = self->changer->edit;
    skua_batch added;
    uint32_t changed_count;
    SKUA_TRY(skua_replace_rows(cx, scratch, &self->dropper, in, &added, &changed_count));
    edit->changed_rows += changed_count;
    return added.count > 0 ? edit->data->ops->write(cx, scratch, self->data_local, &added, parked) : SKUA_OK;
}

skua_writer *skua_edit_row_changer(skua_edit *edit) {
    static const skua_writer_ops ops = {start, take_rows};
    row_changer *self = SKUA_NEW(edit->arena, row_changer);
    uint32_t data_columns = edit->columns.count + (edit->keeps_lineage ? 2 : 0);
    *self = (row_changer){{&ops}, edit, edit->kind == SKUA_EDIT_DELETE ? 0 : data_columns};
    return &self->writer;
}
