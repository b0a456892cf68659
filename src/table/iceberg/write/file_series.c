#include "table/iceberg/write/file_series.h"

skua_status skua_file_maker_new(skua_ctx *cx, skua_arena *arena, const skua_destination *destination,
                                skua_file_maker **out) {
    skua_file_maker *maker = *out = SKUA_NEW(arena, skua_file_maker);
    maker->destination = *destination;
    maker->outbox = skua_outbox_new(cx, arena, destination->log);
    maker->ending = ".parquet";
    maker->sort_order_id = -1;
    maker->arena = skua_arena_child(arena);
    return skua_file_paths_init(cx, arena, destination->root, &maker->paths);
}

skua_parcel *skua_file_maker_open(skua_arena *scratch, const skua_file_maker *maker, const char *path) {
    return skua_parcel_open(maker->outbox, skua_iceberg_file(scratch, maker->destination.metadata, path, 0));
}

void skua_file_series_release(skua_file_series *series) {
    skua_arena_release(&series->arena);
    series->file = NULL;
}

static skua_status put_bytes(skua_ctx *cx, void *parcel, skua_bytes bytes) {
    return skua_parcel_append(cx, parcel, bytes);
}

static void begin_file(skua_ctx *cx, skua_file_series *self) {
    skua_file_maker *maker = self->maker;
    const char *ending = maker->style.content == SKUA_DATA_CONTENT ? maker->ending : "-deletes.parquet";
    self->arena = skua_arena_for(cx);
    self->path = skua_file_paths_next(&self->arena, &maker->paths, self->spec, self->partition, ending);
    skua_parquet_output output = {put_bytes, skua_file_maker_open(&self->arena, maker, self->path)};
    self->file = skua_parquet_file_new(cx, &self->arena, maker->style.layout, output);
}

static void add_entry(skua_file_series *self) {
    skua_file_maker *maker = self->maker;
    skua_entry entry = skua_entry_make(maker->style.content, self->path, "PARQUET", self->spec->id);
    entry.partition = self->partition;
    entry.row_count = (int64_t)self->file->row_count;
    entry.size_bytes = (int64_t)self->file->size;
    entry.sort_order_id = maker->sort_order_id;
    SKUA_EACH(group, self->file->groups)
        SKUA_PUSH(&self->arena, &entry.split_offsets, (int64_t)group->offset);
    skua_entry_add_metrics(&self->arena, self->file, maker->style.metrics, &entry);
    SKUA_SCOPED(skua_guard) guard = skua_lock(&maker->mutex);
    if (self->entries.capacity == 0) /* most series have one file, and there may be very many */
        self->entries = (skua_entries){SKUA_NEW(maker->arena, skua_entry), .capacity = 1};
    SKUA_PUSH(maker->arena, &self->entries, skua_entry_copy(maker->arena, &entry));
}

/* After a failure the file is dropped, so that no other thread goes on with it. */
static skua_status end_file(skua_ctx *cx, skua_file_series *self) {
    skua_status status = skua_parquet_file_finish(cx, self->file);
    if (status == SKUA_OK) {
        add_entry(self);
        status = skua_parcel_send(cx, self->file->output.context);
    }
    skua_file_series_release(self);
    return status;
}

static uint64_t size_if_ended(const skua_parquet_file *file) {
    uint64_t size = file->size;
    for (size_t kind = 0; kind < SKUA_COUNT_OF(file->notes); kind++)
        size += file->notes[kind].size;
    return size;
}

skua_status skua_file_series_add(skua_ctx *cx, skua_file_series *series, const skua_parquet_written_group *group) {
    uint64_t target_bytes = series->target_bytes ? series->target_bytes : series->maker->style.target_bytes;
    SKUA_SCOPED(skua_guard) guard = skua_lock(&series->mutex);
    if (series->file && size_if_ended(series->file) + group->stored_size / 2 > target_bytes)
        SKUA_TRY(end_file(cx, series));
    if (!series->file)
        begin_file(cx, series);
    if (skua_parquet_file_add(cx, series->file, group) != SKUA_OK) {
        skua_file_series_release(series);
        return SKUA_FAILED;
    }
    return size_if_ended(series->file) >= target_bytes ? end_file(cx, series) : SKUA_OK;
}

skua_status skua_file_series_add_encoded(skua_ctx *cx, skua_file_series *series, skua_parquet_encoder *encoder) {
    if (skua_parquet_encoder_rows(encoder) == 0)
        return SKUA_OK;
    skua_parquet_written_group group;
    SKUA_TRY(skua_parquet_encoder_finish(cx, encoder, &group));
    return skua_file_series_add(cx, series, &group);
}

skua_status skua_file_series_end_file(skua_ctx *cx, skua_file_series *series) {
    SKUA_SCOPED(skua_guard) guard = skua_lock(&series->mutex);
    return series->file ? end_file(cx, series) : SKUA_OK;
}
