#include "table/iceberg/write/held_output.h"

#include "base/parallel.h"

/* So many rows stay in the cache while their columns are read one after another. */
enum { ROWS_AT_ONCE = 1024, BATCHES_IN_A_STEP = 32 };
/* Below this, keeping threads busy is not worth smaller row groups. */
enum { FEWEST_SHARED_ROWS = 128 * 1024 };

/* Some rows of one partition. */
typedef struct cut {
    skua_partition *partition;
    uint64_t turn;
    bool ends_file;
    uint64_t target_bytes; /* of its file; 0 for the style's */
    skua_buffer addresses;
    size_t row_count;
    skua_row_pages copies; /* of rows from the disk */
    skua_arena heap;
} cut;

typedef struct lane {
    enum { CUTTING, ENCODING, ADDING } stage;
    cut cut;
    size_t next_row;
    skua_arena *scratch;
    skua_arena *encoder_arena;
    skua_parquet_encoder *encoder; /* may be NULL */
    skua_parquet_written_group group;
} lane;

typedef struct output {
    const skua_file_maker *maker;
    skua_partitions *partitions;
    const skua_row_layout *layout;
    skua_row_cuts cuts;
    uint32_t cut_offset; /* in a row, of the number that those go by */
    uint64_t crowded_file_bytes;
    lane *lanes;
    size_t most_rows; /* in a cut */
    size_t most_bytes;
    skua_progress progress;
    uint64_t row_count;
    _Atomic uint64_t written_rows;
    _Atomic uint64_t encoded_rows;
    _Atomic uint64_t encoded_bytes;
    skua_signal turn_passed;

    atomic_bool is_cutting; /* whoever set it has the rest */
    skua_merge *merge;
    uint8_t **merged;
    uint32_t merged_count;
    uint32_t next_merged;
} output;

static void release_cut(void *object) {
    cut *self = object;
    skua_buffer_release(&self->addresses);
    skua_row_pages_release(&self->copies);
    skua_arena_release(&self->heap);
}

/* As many as should fill a row group, going by those so far. */
static size_t rows_to_cut(const output *self, const cut *out) {
    uint64_t group_bytes =
        SKUA_MIN(self->maker->style.layout->group_bytes, out->target_bytes ? out->target_bytes / 2 : UINT64_MAX);
    double rows = (double)self->encoded_rows;
    double row_bytes = rows > 0 ? (double)self->encoded_bytes / rows : self->layout->row_size / 2.0;
    double fitting = 0.9 * (double)group_bytes / row_bytes;
    return (size_t)SKUA_MAX(SKUA_MIN(fitting, (double)self->most_rows), 1);
}

static skua_status add_rows(skua_ctx *cx, const output *self, uint8_t *const *rows, uint32_t count, cut *out,
                            size_t *held_bytes) {
    uint8_t **addresses = (void *)skua_buffer_extend(&out->addresses, count * sizeof *addresses);
    SKUA_TRY(skua_buffer_check(cx, &out->addresses));
    out->row_count += count;
    *held_bytes += count * sizeof *addresses;
    if (!skua_merge_reads_disk(self->merge)) {
        memcpy((void *)addresses, (const void *)rows, count * sizeof *addresses);
        return SKUA_OK;
    }
    for (uint32_t index = 0; index < count; index++) {
        SKUA_TRY(skua_row_pages_copy(cx, &out->copies, &out->heap, self->layout, rows[index], &addresses[index]));
        *held_bytes += self->layout->row_size + skua_row_string_bytes(self->layout, rows[index]);
    }
    return SKUA_OK;
}

/* What decides whether two rows may share a file or a row group. */
typedef struct place {
    uint32_t partition;
    int64_t number; /* 0 without cuts */
} place;

static place place_of(const output *self, const uint8_t *row) {
    return (place){skua_held_row_partition(self->layout, row),
                   self->cuts.file_shift ? (int64_t)skua_load_u64(row + self->cut_offset) : 0};
}

static bool is_together(const output *self, place first, const uint8_t *row, uint8_t shift) {
    place other = place_of(self, row);
    return other.partition == first.partition && other.number >> shift == first.number >> shift;
}

/* How many of the rows, which begin with one of that group, are of it. */
static uint32_t rows_of_group(const output *self, uint8_t *const *rows, uint32_t count, place first) {
    if (is_together(self, first, rows[count - 1], self->cuts.group_shift))
        return count;
    uint32_t taken = 1;
    while (is_together(self, first, rows[taken], self->cuts.group_shift))
        taken++;
    return taken;
}

/* The cut is empty at the end. */
static skua_status cut_rows(skua_ctx *cx, output *self, cut *out) {
    size_t wanted = 0;
    size_t held_bytes = 0;
    place first = {0};
    for (;;) {
        if (self->next_merged == self->merged_count) {
            SKUA_TRY(skua_poll(cx));
            SKUA_TRY(skua_merge_next(cx, self->merge, SKUA_BATCH_ROWS, self->merged, &self->merged_count));
            self->next_merged = 0;
        }
        uint8_t *const *rows = self->merged + self->next_merged;
        size_t left = self->merged_count - self->next_merged;
        if (left > 0 && out->row_count == 0) {
            first = place_of(self, rows[0]);
            out->target_bytes = first.number & self->cuts.crowded_mask ? self->crowded_file_bytes : 0;
            wanted = rows_to_cut(self, out);
        }
        out->ends_file = left == 0 || !is_together(self, first, rows[0], self->cuts.file_shift);
        if (out->ends_file || !is_together(self, first, rows[0], self->cuts.group_shift) || out->row_count == wanted ||
            held_bytes > self->most_bytes)
            break;
        uint32_t count = rows_of_group(self, rows, (uint32_t)SKUA_MIN(left, wanted - out->row_count), first);
        SKUA_TRY(add_rows(cx, self, rows, count, out, &held_bytes));
        self->next_merged += count;
    }
    if (out->row_count > 0) {
        out->partition = skua_partition_numbered(self->partitions, first.partition);
        out->turn = out->partition->cut_count++;
    }
    return SKUA_OK;
}

static skua_status park(skua_ctx *cx, output *self, uint64_t seen, skua_step *step) {
    skua_park(cx, &self->turn_passed, seen);
    *step = SKUA_STEP_PARKED;
    return SKUA_OK;
}

static skua_status take_cut(skua_ctx *cx, output *self, lane *own, skua_step *step) {
    bool has_room;
    SKUA_TRY(skua_outbox_make_room(cx, self->maker->outbox, &has_room));
    *step = SKUA_STEP_PARKED;
    if (!has_room)
        return SKUA_OK;
    uint64_t seen = skua_signal_version(&self->turn_passed);
    if (atomic_exchange(&self->is_cutting, true))
        return park(cx, self, seen, step);
    own->cut.addresses.size = own->cut.row_count = own->next_row = 0;
    SKUA_TRY(cut_rows(cx, self, &own->cut));
    self->is_cutting = false;
    skua_signal_notify(&self->turn_passed);
    own->stage = ENCODING;
    *step = own->cut.row_count > 0 ? SKUA_STEP_RESUME : SKUA_STEP_DONE;
    return SKUA_OK;
}

static bool is_group_due(const output *self, const lane *own) {
    return own->next_row == own->cut.row_count || skua_parquet_encoder_is_full(own->encoder) ||
           (skua_parquet_encoder_rows(own->encoder) > 0 &&
            skua_parquet_encoder_memory(own->encoder) > self->maker->style.worker_bytes);
}

static skua_status encode_batch(skua_ctx *cx, const output *self, lane *own) {
    const skua_parquet_layout *layout = self->maker->style.layout;
    uint8_t *const *rows = (uint8_t *const *)(void *)own->cut.addresses.block.data + own->next_row;
    size_t most_rows = SKUA_MIN((size_t)cx->query->settings.debug_batch_rows, ROWS_AT_ONCE);
    skua_arena_reset(own->scratch);
    skua_batch batch = {(uint32_t)SKUA_MIN(own->cut.row_count - own->next_row, most_rows),
                        SKUA_TAKE_ARRAY(own->scratch, skua_vector, layout->fields.count)};
    for (uint32_t column = 0; column < layout->fields.count; column++)
        batch.columns[column] = skua_rows_read(own->scratch, &self->layout->columns[column], rows, batch.count);
    uint32_t taken = 0;
    while (taken < batch.count && !skua_parquet_encoder_is_full(own->encoder))
        SKUA_TRY(skua_parquet_encoder_take(cx, own->scratch, own->encoder, &batch, &taken));
    own->next_row += taken;
    return SKUA_OK;
}

static skua_status encode(skua_ctx *cx, output *self, lane *own) {
    if (!own->encoder)
        own->encoder = skua_parquet_encoder_new(cx, own->encoder_arena, self->maker->style.layout);
    for (uint32_t batches = 0; !is_group_due(self, own); batches++) {
        if (batches == BATCHES_IN_A_STEP)
            return SKUA_OK;
        SKUA_TRY(encode_batch(cx, self, own));
    }
    if (own->next_row == own->cut.row_count) {
        skua_row_pages_release(&own->cut.copies);
        skua_arena_release(&own->cut.heap);
    }
    SKUA_TRY(skua_parquet_encoder_finish(cx, own->encoder, &own->group));
    self->encoded_bytes += own->group.stored_size;
    self->encoded_rows += own->group.row_count;
    own->stage = ADDING;
    return SKUA_OK;
}

static skua_status add_group(skua_ctx *cx, output *self, lane *own, skua_step *step) {
    skua_partition *partition = own->cut.partition;
    uint64_t seen = skua_signal_version(&self->turn_passed);
    if (partition->added_cut_count != own->cut.turn)
        return park(cx, self, seen, step);
    partition->series.target_bytes = own->cut.target_bytes;
    SKUA_TRY(skua_file_series_add(cx, &partition->series, &own->group));
    uint64_t written_rows = atomic_fetch_add(&self->written_rows, own->group.row_count) + own->group.row_count;
    skua_progress_count(self->progress, written_rows, self->row_count);
    if (skua_parquet_encoder_memory(own->encoder) > self->maker->style.worker_bytes) {
        skua_arena_release(own->encoder_arena);
        own->encoder = NULL;
    }
    own->stage = own->next_row < own->cut.row_count ? ENCODING : CUTTING;
    if (own->stage == ENCODING)
        return SKUA_OK;
    if (own->cut.ends_file)
        SKUA_TRY(skua_file_series_end_file(cx, &partition->series));
    partition->added_cut_count++;
    skua_signal_notify(&self->turn_passed);
    return SKUA_OK;
}

static skua_status run_lane(skua_ctx *cx, void *context, uint32_t number, size_t item, skua_step *step) {
    output *self = context;
    lane *own = &self->lanes[item];
    *step = SKUA_STEP_RESUME;
    if (own->stage == CUTTING)
        SKUA_TRY(take_cut(cx, self, own, step));
    if (*step == SKUA_STEP_RESUME && own->stage == ENCODING)
        SKUA_TRY(encode(cx, self, own));
    return own->stage == ADDING ? add_group(cx, self, own, step) : SKUA_OK;
}

skua_status skua_write_held_rows(skua_ctx *cx, const skua_file_maker *maker, skua_partitions *partitions,
                                 const skua_holding *holding, skua_sorted_runs runs, skua_progress progress) {
    if (runs.count == 0)
        return SKUA_OK;
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    uint32_t lane_count = (uint32_t)cx->query->settings.threads;
    size_t free_bytes = skua_budget_available(&cx->query->budget);
    uint64_t shared_rows =
        holding->cuts.file_shift ? UINT64_MAX : SKUA_MAX(holding->row_count / lane_count + 1, FEWEST_SHARED_ROWS);
    output self = {.maker = maker,
                   .partitions = partitions,
                   .progress = progress,
                   .row_count = holding->row_count,
                   .layout = holding->order.layout,
                   .cuts = holding->cuts,
                   .crowded_file_bytes = holding->crowded_file_bytes,
                   .cut_offset = holding->order.layout->columns[holding->cut_column].offset,
                   .lanes = SKUA_NEW_ARRAY(&arena, lane, lane_count),
                   .most_rows = SKUA_MIN(maker->style.layout->group_rows, shared_rows),
                   .most_bytes = free_bytes / 4 / lane_count,
                   .merged = SKUA_TAKE_ARRAY(&arena, uint8_t *, SKUA_BATCH_ROWS)};
    for (lane *own = self.lanes; own < self.lanes + lane_count; own++) {
        *own = (lane){.cut = {.addresses = skua_buffer_for(cx), .heap = skua_arena_for(cx)},
                      .scratch = skua_arena_child(&arena),
                      .encoder_arena = skua_arena_child(&arena)};
        skua_arena_defer(&arena, release_cut, &own->cut);
    }
    SKUA_TRY(skua_merge_open(cx, &arena, &holding->order, holding->spill, runs, free_bytes / 8, &self.merge));
    return skua_parallel(cx, lane_count, lane_count, run_lane, &self);
}
