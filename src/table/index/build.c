#include "table/index/build.h"

#include <inttypes.h>

#include "base/parallel.h"
#include "index/builder.h"
#include "io/temp_file.h"
#include "table/index/edit.h"
#include "table/index/view.h"
#include "table/lister.h"
#include "table/schema.h"

enum { MOST_WAVE_BYTES = 256 << 20, BATCHES_IN_A_TURN = 64 };

/* ---- Listing ---- */

typedef struct file_listing {
    skua_arena *arena;
    skua_lister *lister;
    skua_indexed_files *files;
} file_listing;

static skua_status add_files(skua_ctx *cx, file_listing *self, const skua_file_chunk *chunk) {
    const skua_lister_ops *ops = self->lister->ops;
    for (uint32_t file = 0; file < chunk->stats.unit_count; file++) {
        skua_split *split = NULL;
        if (!chunk->is_excluded[file] && chunk->stats.row_counts[file] > 0)
            SKUA_TRY(ops->split(cx, self->lister, chunk, file, &split));
        if (split)
            SKUA_PUSH(self->arena, &self->files->all, {ops->identify(self->lister, chunk, file), split});
    }
    return skua_poll(cx);
}

static skua_status list_step(skua_ctx *cx, void *context, bool *is_done) {
    file_listing *self = context;
    for (;;) {
        skua_file_chunk *chunk = NULL;
        skua_pull pull;
        SKUA_TRY(self->lister->ops->next(cx, self->lister, &chunk, &pull));
        *is_done = pull == SKUA_PULL_DONE;
        if (pull != SKUA_PULL_READY)
            return SKUA_OK;
        skua_status status = add_files(cx, self, chunk);
        skua_file_chunk_free(chunk);
        SKUA_TRY(status);
    }
}

skua_status skua_list_indexed_files(skua_ctx *cx, skua_arena *arena, skua_table *table, skua_indexed_files *out) {
    skua_scan_request *request = SKUA_NEW(arena, skua_scan_request);
    skua_signal *wake = SKUA_NEW(arena, skua_signal);
    request->row_limit = -1;
    skua_lister *lister = table->ops->list_files(cx, arena, table, request);
    lister->ignores_deletes = lister->source.keeps_order = true;
    lister->source.wake = wake;
    *out = (skua_indexed_files){.matching = lister->matching};
    return skua_index_await(cx, wake, list_step, &(file_listing){arena, lister, out});
}

/* ---- One file ---- */

typedef struct wave wave;

/* The file that a lane is at. */
typedef struct reading {
    skua_split_source splits;
    const wave *wave;
    const skua_indexed_file *file;
    bool is_given;
    bool was_matched_by_name;
    bool *has_first_name; /* for each definition */
    skua_table table;
    skua_scan_request request;
    skua_scan *scan;
    void *local;
    skua_index_builder **builders; /* for each definition; NULL where it is not wanted */
    uint32_t *columns;             /* likewise, in the batches */
    int64_t row_count;
} reading;

typedef struct lane {
    skua_arena *arena; /* for its reading */
    skua_arena *scratch;
    skua_arena *results;
    reading *reading;
    skua_temp_file spill; /* for the results that are too large to hold */
    uint64_t spill_bytes;
} lane;

struct wave {
    skua_index_build *build;
    const skua_bloom_shape *shapes;       /* for each definition */
    const skua_column_meanings *meanings; /* likewise */
    const skua_indexed_file *files;
    lane *lanes;
    skua_pack *packs; /* a row for each file, with one for each definition; without a head where none is wanted */
    _Atomic uint64_t *files_done;
};

static skua_status give_split(skua_ctx *cx, skua_split_source *source, const skua_split **out, skua_pull *pull) {
    reading *self = SKUA_CONTAINER(source, reading, splits);
    *out = self->file->split;
    *pull = self->is_given ? SKUA_PULL_DONE : SKUA_PULL_READY;
    self->is_given = true;
    return SKUA_OK;
}

static int32_t note_name(const void *context, int32_t parent_id, const char *name) {
    reading *self = (reading *)context;
    const skua_index_build *build = self->wave->build;
    int32_t id = build->files.matching.id_for_name(build->files.matching.context, parent_id, name);
    self->was_matched_by_name = true;
    for (uint32_t index = 0; parent_id < 0 && index < build->definitions.all.count; index++) {
        const skua_column_meanings *meanings = &self->wave->meanings[index];
        self->has_first_name[index] |= id == build->definitions.all.items[index].field_id &&
                                       skua_index_digest(skua_bytes_of(name), meanings->by_id) == meanings->by_name;
    }
    return id;
}

static uint32_t add_column(skua_arena *arena, skua_scan_request *request, uint32_t field) {
    SKUA_EACH(column, request->columns)
        if (column->field == field)
            return column->column;
    SKUA_PUSH(arena, &request->output, request->columns.count);
    SKUA_PUSH(arena, &request->columns, {request->columns.count, field});
    return request->columns.count - 1;
}

static skua_status begin_reading(skua_ctx *cx, const wave *own, lane *at, const skua_indexed_file *file) {
    const skua_index_build *build = own->build;
    uint32_t count = build->definitions.all.count;
    reading *self = at->reading = SKUA_NEW(at->arena, reading);
    *self = (reading){{give_split}, own, file, .table = *build->table, .request.row_limit = -1};
    self->table.row_estimate = 0; /* so that one worker reads it, in order */
    self->builders = SKUA_NEW_ARRAY(at->arena, skua_index_builder *, count);
    self->has_first_name = SKUA_NEW_ARRAY(at->arena, bool, count);
    self->columns = SKUA_NEW_ARRAY(at->arena, uint32_t, count);
    for (uint32_t index = 0; index < count; index++) {
        const skua_index_definition *definition = &build->definitions.all.items[index];
        if (file->is_wanted && !file->is_wanted[index])
            continue;
        self->columns[index] = add_column(at->arena, &self->request, definition->field);
        self->builders[index] = skua_index_builder_new(cx, skua_arena_child(at->arena), definition->kind,
                                                       skua_schema_field(&self->table.schema, definition->field)->type,
                                                       own->shapes[index], (uint64_t)file->split->row_count);
    }
    skua_column_matching matching = build->files.matching;
    if (matching.id_for_name) {
        matching.id_for_name = note_name;
        matching.context = self;
    }
    SKUA_TRY(skua_file_scan_open(cx, at->arena, &self->table, &self->request, &self->splits, matching, &self->scan));
    return self->scan->ops->start(cx, at->arena, self->scan, &self->local);
}

typedef struct fresh_pack {
    skua_pack_output output;
    lane *lane;
} fresh_pack;

static void release_bytes(void *buffer) {
    skua_buffer_release(buffer);
}

static void release_spill(void *file) {
    skua_temp_file_release(file);
}

static skua_status spill_if_large(skua_ctx *cx, skua_pack_output *output) {
    enum { SHARE_TO_HOLD = 32 };
    lane *at = SKUA_CONTAINER(output, fresh_pack, output)->lane;
    if (!output->pack.spill) {
        if (output->bytes.size < skua_budget_available(&cx->query->budget) / SHARE_TO_HOLD &&
            !cx->query->settings.debug_force_spill)
            return SKUA_OK;
        if (!at->spill.is_open)
            SKUA_TRY(skua_temp_file_open(cx, &at->spill));
        output->pack.spill = &at->spill;
        output->pack.spill_offset = at->spill_bytes;
    }
    SKUA_TRY(skua_temp_file_write(cx, &at->spill, at->spill_bytes, skua_buffer_bytes(&output->bytes)));
    SKUA_COUNT(cx, NULL, spilled_bytes, output->bytes.size);
    at->spill_bytes += output->bytes.size;
    skua_buffer_release(&output->bytes);
    return SKUA_OK;
}

static skua_status finish_pack(skua_ctx *cx, lane *at, uint32_t index, skua_pack *out) {
    const reading *self = at->reading;
    const skua_column_meanings *meanings = &self->wave->meanings[index];
    const skua_index_definition *definition = &self->wave->build->definitions.all.items[index];
    fresh_pack *fresh = SKUA_NEW(at->results, fresh_pack);
    skua_pack_output *output = &fresh->output;
    *fresh = (fresh_pack){{{0, definition->kind, definition->field_id}, skua_buffer_for(cx)}, at};
    if (definition->kind != SKUA_BLOOM_FILTER) /* which is one page */
        output->drain = spill_if_large;
    skua_arena_defer(at->results, release_bytes, &output->bytes);
    uint64_t meaning = !self->was_matched_by_name    ? meanings->by_id
                       : self->has_first_name[index] ? meanings->by_name
                                                     : meanings->by_all_names;
    SKUA_TRY(skua_index_builder_finish(cx, self->builders[index], self->file->id, meaning, output));
    *out = output->pack;
    skua_bytes head = {out->held.data + (out->held.size - out->head_bytes), out->head_bytes};
    return skua_pack_decode_head(cx, at->results, out, head, &out->head);
}

static skua_status finish_reading(skua_ctx *cx, wave *own, lane *at, size_t item) {
    const reading *self = at->reading;
    uint32_t count = own->build->definitions.all.count;
    if (self->row_count != self->file->split->row_count)
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "\"%s\" has %" PRId64 " rows, and not as many as its table states",
                         self->file->split->file.path, self->row_count);
    for (uint32_t index = 0; index < count; index++)
        if (self->builders[index])
            SKUA_TRY(finish_pack(cx, at, index, &own->packs[item * count + index]));
    at->reading = NULL;
    skua_arena_release(at->arena);
    skua_progress_count(own->build->progress, ++*own->files_done, own->build->files.all.count);
    return SKUA_OK;
}

static skua_status read_file(skua_ctx *cx, void *context, uint32_t number, size_t item, skua_step *step) {
    wave *own = context;
    lane *at = &own->lanes[number];
    if (!at->reading)
        SKUA_TRY(begin_reading(cx, own, at, &own->files[item]));
    reading *self = at->reading;
    *step = SKUA_STEP_AGAIN;
    for (int turn = 0; turn < BATCHES_IN_A_TURN; turn++) {
        skua_arena_reset(at->scratch);
        skua_batch batch = {.columns = SKUA_TAKE_ARRAY(at->scratch, skua_vector, self->request.output.count)};
        skua_pull pull;
        SKUA_TRY(self->scan->ops->next(cx, at->scratch, self->local, &batch, &pull));
        if (pull != SKUA_PULL_READY) {
            *step = pull == SKUA_PULL_DONE ? SKUA_STEP_DONE : SKUA_STEP_PARKED;
            return pull == SKUA_PULL_DONE ? finish_reading(cx, own, at, item) : SKUA_OK;
        }
        self->row_count += batch.count;
        for (uint32_t index = 0; batch.count > 0 && index < own->build->definitions.all.count; index++)
            if (self->builders[index])
                SKUA_TRY(skua_index_builder_add(cx, at->scratch, self->builders[index],
                                                &batch.columns[self->columns[index]], batch.count));
    }
    return skua_poll(cx);
}

/* ---- Waves ---- */

static skua_status run_wave(skua_ctx *cx, wave own, uint32_t file_count) {
    enum { REMOTE_FILES_FOR_A_THREAD = 3 };
    skua_index_build *build = own.build;
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    uint32_t width = (uint32_t)cx->query->settings.threads *
                     (skua_local_path(own.files[0].split->file.path) ? 1 : REMOTE_FILES_FOR_A_THREAD);
    size_t pack_count = (size_t)file_count * build->definitions.all.count;
    own.lanes = SKUA_NEW_ARRAY(&arena, lane, width);
    own.packs = SKUA_NEW_ARRAY(&arena, skua_pack, pack_count);
    for (lane *at = own.lanes; at < own.lanes + width; at++) {
        *at = (lane){skua_arena_child(&arena), skua_arena_child(&arena), skua_arena_child(&arena)};
        skua_arena_defer(&arena, release_spill, &at->spill);
    }
    SKUA_TRY(skua_parallel(cx, file_count, width, read_file, &own));
    skua_index_edit edit = {.most_embedded_bytes = build->definitions.most_embedded_bytes,
                            .most_merged_bytes = build->most_merged_bytes,
                            .options = build->options};
    for (const skua_pack *pack = own.packs; pack < own.packs + pack_count; pack++)
        if (pack->head)
            SKUA_PUSH(&arena, &edit.fresh, *pack);
    SKUA_TRY(skua_index_edit_apply(cx, build->table, build->place, &edit));
    build->built_indexes += edit.fresh.count;
    SKUA_EACH(pack, edit.fresh)
        build->built_bytes += pack->head->members.items[0].size_bytes;
    return SKUA_OK;
}

/* As if all values differed. */
static double likely_bytes(const skua_index_build *build, const skua_indexed_file *file) {
    enum { FOR_A_PACK = 4096, BLOOM_ROW = 4, NUMBER_ROW = 12, TEXT_ROW = 40 };
    double size = 0;
    SKUA_EACH(definition, build->definitions.all) {
        skua_type type = skua_schema_field(&build->table->schema, definition->field)->type;
        int for_a_row = definition->kind == SKUA_BLOOM_FILTER     ? BLOOM_ROW
                        : skua_type_physical(type) == SKUA_STRING ? TEXT_ROW
                                                                  : NUMBER_ROW;
        if (!file->is_wanted || file->is_wanted[definition - build->definitions.all.items])
            size += (double)FOR_A_PACK + (double)file->split->row_count * for_a_row;
    }
    return size;
}

skua_status skua_index_build_run(skua_ctx *cx, skua_index_build *build) {
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    skua_bloom_shape *shapes = SKUA_NEW_ARRAY(&arena, skua_bloom_shape, build->definitions.all.count);
    skua_column_meanings *meanings = SKUA_NEW_ARRAY(&arena, skua_column_meanings, build->definitions.all.count);
    for (uint32_t index = 0; index < build->definitions.all.count; index++) {
        const skua_index_definition *definition = &build->definitions.all.items[index];
        meanings[index] = skua_column_meanings_of(build->table, definition->field);
        if (definition->kind == SKUA_BLOOM_FILTER)
            shapes[index] = skua_bloom_shape_for(definition->rarity);
    }
    _Atomic uint64_t files_done = 0;
    const skua_indexed_file *files = build->files.all.items;
    for (uint32_t first = 0, end = 0; first < build->files.all.count; first = end) {
        double room = (double)SKUA_MIN(skua_budget_available(&cx->query->budget) / 6, (size_t)MOST_WAVE_BYTES);
        do
            room -= likely_bytes(build, &files[end++]);
        while (end < build->files.all.count && end - first < SKUA_MOST_PACK_MEMBERS &&
               likely_bytes(build, &files[end]) <= room);
        SKUA_TRY(run_wave(cx, (wave){build, shapes, meanings, files + first, .files_done = &files_done}, end - first));
    }
    return SKUA_OK;
}
