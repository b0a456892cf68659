#include "table/iceberg/delete_file.h"

#include <inttypes.h>
#include <stdlib.h>

#include "format/puffin/deletion_vector.h"
#include "table/iceberg/delete_entry.h"

enum { PATH_COLUMN, POSITION_COLUMN };

struct skua_delete_load {
    skua_delete_file *file;
    skua_split_source source;
    skua_split split;
    bool has_given_split;
    skua_table table;
    skua_scan_request request;
    skua_scan *scan;
    void *worker;
    skua_arena *scratch;
};

/* ---- Deletion vectors ---- */

static void release_read(void *read) {
    skua_read_release(read);
}

static skua_status fail_in_vector(skua_ctx *cx, const skua_delete_file *file) {
    if (cx->error.code != SKUA_CANCELLED)
        skua_error_prefix(cx, "Puffin file \"%s\", deletion vector at byte %" PRIu64, file->path,
                          file->entry.vector_offset);
    return SKUA_FAILED;
}

static skua_status start_vector(skua_ctx *cx, const skua_delete_reading *reading, skua_delete_file *file) {
    file->vector = SKUA_NEW(&file->arena, skua_read);
    *file->vector = (skua_read){.path = file->path,
                                .kind = SKUA_READ_RANGE,
                                .offset = file->entry.vector_offset,
                                .length = file->entry.vector_size,
                                .signal = SKUA_NEW(&file->arena, skua_signal),
                                .counters = reading->counters};
    skua_arena_defer(&file->arena, release_read, file->vector);
    return skua_read_submit(cx, file->vector);
}

static skua_status await_vector(skua_ctx *cx, const skua_read *read, skua_pull *pull) {
    uint64_t seen = skua_signal_version(read->signal);
    *pull = skua_read_is_done(read) ? SKUA_PULL_DONE : SKUA_PULL_BLOCKED;
    if (*pull == SKUA_PULL_DONE)
        return skua_read_result(cx, read);
    skua_park(cx, read->signal, seen);
    return SKUA_OK;
}

/* ---- Positions ---- */

static int32_t position_field_id(const void *context, int32_t parent_id, const char *name) {
    return strcmp(name, "file_path") == 0 ? SKUA_DELETE_PATH_FIELD_ID
           : strcmp(name, "pos") == 0     ? SKUA_DELETE_POSITION_FIELD_ID
                                          : -1;
}

static void ask_for_positions(skua_arena *arena, skua_delete_load *load) {
    SKUA_PUSH(arena, &load->table.schema, {"file_path", skua_type_of(SKUA_VARCHAR), SKUA_DELETE_PATH_FIELD_ID});
    SKUA_PUSH(arena, &load->table.schema, {"pos", skua_type_of(SKUA_BIGINT), SKUA_DELETE_POSITION_FIELD_ID});
    SKUA_PUSH(arena, &load->request.columns, {PATH_COLUMN, PATH_COLUMN});
    SKUA_PUSH(arena, &load->request.columns, {POSITION_COLUMN, POSITION_COLUMN});
}

static const skua_string *path_at(const skua_vector *paths, uint32_t row) {
    return &SKUA_AT(skua_string, paths->values, skua_vector_index(paths, row));
}

static uint32_t end_of_run(const skua_vector *paths, uint32_t first, uint32_t count) {
    uint32_t end = first + 1;
    if (paths->form == SKUA_DICTIONARY)
        while (end < count && paths->codes[end] == paths->codes[first])
            end++;
    while (end < count && skua_string_equal(path_at(paths, end), path_at(paths, first)))
        end++;
    return end;
}

static skua_status keep_path(skua_ctx *cx, skua_delete_file *file, const skua_string *path, skua_string *out) {
    const skua_position_run *last = file->runs.count > 0 ? &file->runs.items[file->runs.count - 1] : NULL;
    if (last && skua_string_equal(&last->data_path, path)) {
        *out = last->data_path;
        return SKUA_OK;
    }
    char *copy;
    SKUA_TRY(skua_arena_alloc(cx, &file->arena, (size_t)path->length + 1, 1, (void *)&copy));
    *out = skua_string_view(memcpy(copy, skua_string_data(path), path->length), path->length);
    return SKUA_OK;
}

static bool has_nulls(const skua_vector *vector, uint32_t count) {
    size_t bits = vector->form == SKUA_CONSTANT ? 1 : count;
    return vector->validity && skua_validity_count(vector->validity, bits) < bits;
}

static skua_status add_positions(skua_ctx *cx, skua_delete_file *file, const skua_batch *batch) {
    const skua_vector *paths = &batch->columns[PATH_COLUMN];
    if (has_nulls(paths, batch->count) || has_nulls(&batch->columns[POSITION_COLUMN], batch->count))
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "position delete file \"%s\" has a NULL path or position",
                         file->path);
    skua_vector positions;
    SKUA_TRY(skua_vector_keep(cx, &file->arena, &batch->columns[POSITION_COLUMN], skua_type_of(SKUA_BIGINT),
                              batch->count, &positions));
    for (uint32_t first = 0, end; first < batch->count; first = end) {
        end = end_of_run(paths, first, batch->count);
        skua_position_run run = {.positions = (const int64_t *)positions.values + first, .count = end - first};
        SKUA_TRY(keep_path(cx, file, path_at(paths, first), &run.data_path));
        SKUA_PUSH(&file->arena, &file->runs, run);
    }
    return SKUA_OK;
}

static int compare_runs(const void *a, const void *b) {
    return skua_string_compare(&((const skua_position_run *)a)->data_path, &((const skua_position_run *)b)->data_path);
}

static uint32_t first_run_from(const skua_delete_file *file, const skua_string *path) {
    uint32_t low = 0;
    for (uint32_t high = file->runs.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (skua_string_compare(&file->runs.items[middle].data_path, path) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void mark_runs(const skua_delete_file *file, const char *data_path, uint64_t *bits, uint64_t row_count) {
    skua_string path = skua_string_view(data_path, strlen(data_path));
    for (uint32_t index = first_run_from(file, &path);
         index < file->runs.count && skua_string_equal(&file->runs.items[index].data_path, &path); index++) {
        skua_position_run run = file->runs.items[index];
        for (uint32_t row = 0; row < run.count; row++)
            if ((uint64_t)run.positions[row] < row_count)
                skua_bit_set(bits, (size_t)run.positions[row]);
    }
}

/* ---- Loading ---- */

static skua_status give_split(skua_ctx *cx, skua_split_source *source, const skua_split **out, skua_pull *pull) {
    skua_delete_load *load = SKUA_CONTAINER(source, skua_delete_load, source);
    *out = &load->split;
    *pull = load->has_given_split ? SKUA_PULL_DONE : SKUA_PULL_READY;
    load->has_given_split = true;
    return SKUA_OK;
}

static skua_status start_scan(skua_ctx *cx, skua_arena *arena, const skua_delete_reading *reading,
                              skua_delete_load *load) {
    const skua_delete_file *file = load->file;
    skua_column_matching matching = reading->matching;
    matching.reads_deletes = true;
    load->source.next = give_split;
    /* Only the count shows that an Avro file was cut between blocks. Parquet has its footer, and wrong counts occur. */
    load->split =
        (skua_split){.path = file->path, .is_avro = file->is_avro, .row_count = file->is_avro ? file->row_count : -1};
    load->request = (skua_scan_request){.row_limit = -1, .counters = reading->counters};
    if (file->key) {
        load->table = file->key->table;
        load->request.columns = file->key->columns;
    } else {
        matching.id_for_name = position_field_id;
        ask_for_positions(arena, load);
    }
    SKUA_EACH(column, load->request.columns)
        SKUA_PUSH(arena, &load->request.output, column->column);
    load->scratch = skua_arena_child(arena);
    SKUA_TRY(skua_file_scan_open(cx, arena, &load->table, &load->request, &load->source, matching, &load->scan));
    return load->scan->ops->start(cx, arena, load->scan, &load->worker);
}

skua_status skua_delete_load_start(skua_ctx *cx, skua_arena *arena, const skua_delete_reading *reading,
                                   skua_delete_file *file, skua_delete_load **out) {
    if (file->refusal)
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "%s are not supported: \"%s\"", file->refusal, file->path);
    SKUA_COUNT(cx, reading->counters, delete_files_scanned, 1);
    *out = SKUA_NEW(arena, skua_delete_load);
    (*out)->file = file;
    file->arena = skua_arena_for(cx);
    return file->entry.kind == SKUA_DELETION_VECTOR ? start_vector(cx, reading, file)
                                                    : start_scan(cx, arena, reading, *out);
}

skua_status skua_delete_load_step(skua_ctx *cx, skua_delete_load *load, skua_pull *pull) {
    skua_delete_file *file = load->file;
    if (file->vector)
        return await_vector(cx, file->vector, pull);
    skua_arena_reset(load->scratch);
    skua_batch batch = {.columns = SKUA_TAKE_ARRAY(load->scratch, skua_vector, load->request.output.count)};
    SKUA_TRY(load->scan->ops->next(cx, load->scratch, load->worker, &batch, pull));
    if (*pull == SKUA_PULL_DONE && file->runs.count > 1)
        qsort(file->runs.items, file->runs.count, sizeof *file->runs.items, compare_runs);
    if (*pull != SKUA_PULL_READY || batch.count == 0)
        return SKUA_OK;
    return file->key
               ? skua_delete_keys_add(cx, load->scratch, file->keys, batch.columns, batch.count, file->sequence_number)
               : add_positions(cx, file, &batch);
}

skua_status skua_delete_file_mark(skua_ctx *cx, const skua_delete_file *file, const char *data_path, uint64_t *bits,
                                  int64_t row_count) {
    if (!file->vector)
        mark_runs(file, data_path, bits, (uint64_t)row_count);
    else if (skua_deletion_vector_mark(cx, file->vector->bytes, bits, (uint64_t)row_count) != SKUA_OK)
        return fail_in_vector(cx, file);
    return SKUA_OK;
}

void skua_delete_file_unload(skua_delete_file *file) {
    skua_arena_release(&file->arena);
    memset(&file->runs, 0, sizeof file->runs);
    file->vector = NULL;
    file->is_loaded = false;
}
