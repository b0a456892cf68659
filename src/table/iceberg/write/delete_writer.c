#include "table/iceberg/write/delete_writer.h"

#include "base/parallel.h"
#include "format/puffin/vector_writer.h"
#include "table/iceberg/properties.h"
#include "table/iceberg/write/file_series.h"

enum { FIRST_VERSION_WITH_VECTORS = 3 };

typedef struct lane {
    skua_arena *scratch;
    skua_parquet_encoder *encoder; /* of positions */
} lane;

typedef struct delete_writer {
    skua_file_maker *maker;
    const skua_deleted_rows *items;
    skua_entry *entries; /* for each item */
    lane *lanes;

    uint64_t target_bytes; /* of a Puffin file */
    skua_mutex mutex;      /* guards the open one */
    skua_parcel *parcel;
    const char *path;
    uint64_t size;
    SKUA_LIST(skua_puffin_vector) vectors;
    SKUA_LIST(skua_entry *) vector_entries;
} delete_writer;

/* ---- Position files ---- */

/* Takes up to a batch of positions off the bits from word `*word` on. */
static uint32_t take_positions(const skua_deleted_rows *item, size_t *word, int64_t *positions) {
    uint32_t count = 0;
    for (; *word < skua_bit_words(item->row_count) && count + 64 <= SKUA_BATCH_ROWS; ++*word)
        for (uint64_t bits = item->bits[*word]; bits; bits &= bits - 1)
            positions[count++] = (int64_t)(*word * 64) + __builtin_ctzll(bits);
    return count;
}

static skua_status write_positions(skua_ctx *cx, const delete_writer *self, const lane *own,
                                   const skua_deleted_rows *item, skua_entry *out) {
    SKUA_SCOPED(skua_file_series) series = {self->maker, item->spec, item->partition};
    skua_string paths[] = {skua_string_view(item->data_path, strlen(item->data_path)), {0}};
    int64_t *positions = SKUA_TAKE_ARRAY(own->scratch, int64_t, SKUA_BATCH_ROWS);
    /* As a dictionary, the path is hashed once and not for each row. */
    skua_vector columns[] = {{SKUA_DICTIONARY,
                              SKUA_STRING,
                              paths,
                              NULL,
                              SKUA_NEW_ARRAY(own->scratch, uint32_t, SKUA_BATCH_ROWS),
                              {skua_dictionary_identity(), 1}},
                             skua_vector_flat(SKUA_I64, positions, NULL)};
    for (size_t word = 0; word < skua_bit_words(item->row_count);) {
        skua_batch batch = {take_positions(item, &word, positions), columns};
        for (uint32_t row = 0; row < batch.count;) {
            SKUA_TRY(skua_parquet_encoder_take(cx, own->scratch, own->encoder, &batch, &row));
            if (skua_parquet_encoder_is_full(own->encoder))
                SKUA_TRY(skua_file_series_add_encoded(cx, &series, own->encoder));
        }
    }
    SKUA_TRY(skua_file_series_add_encoded(cx, &series, own->encoder));
    SKUA_TRY(skua_file_series_end_file(cx, &series));
    assert(series.entries.count == 1);
    *out = series.entries.items[0];
    return SKUA_OK;
}

/* ---- Deletion vectors ---- */

static skua_status end_puffin_file(skua_ctx *cx, delete_writer *self) {
    SKUA_SCOPED(skua_buffer) footer = skua_buffer_for(cx);
    skua_parcel *parcel = self->parcel;
    skua_puffin_put_footer(&footer, self->vectors.items, self->vectors.count);
    SKUA_EACH(entry, self->vector_entries)
        (*entry)->size_bytes = (int64_t)(self->size + footer.size);
    self->parcel = NULL;
    self->vectors.count = self->vector_entries.count = 0;
    SKUA_TRY(skua_buffer_check(cx, &footer));
    SKUA_TRY(skua_parcel_append(cx, parcel, skua_buffer_bytes(&footer)));
    return skua_parcel_send(cx, parcel);
}

static skua_status write_vector(skua_ctx *cx, delete_writer *self, const lane *own, const skua_deleted_rows *item,
                                skua_entry *out) {
    skua_file_maker *maker = self->maker;
    SKUA_SCOPED(skua_buffer) blob = skua_buffer_for(cx);
    uint64_t cardinality = 0;
    SKUA_TRY(skua_deletion_vector_put(cx, &blob, item->bits, item->row_count, &cardinality));
    SKUA_SCOPED(skua_guard) guard = skua_lock(&self->mutex);
    if (!self->parcel) {
        self->path = skua_file_paths_next(maker->arena, &maker->paths, NULL, (skua_values){0}, "-deletes.puffin");
        self->parcel = skua_file_maker_open(own->scratch, maker, self->path);
        self->size = strlen(SKUA_PUFFIN_MAGIC);
        SKUA_TRY(skua_parcel_append(cx, self->parcel, skua_bytes_of(SKUA_PUFFIN_MAGIC)));
    }
    *out = skua_entry_make(SKUA_POSITION_CONTENT, self->path, "PUFFIN", item->spec->id);
    out->partition = item->partition;
    out->row_count = (int64_t)cardinality;
    out->vector_offset = (int64_t)self->size;
    out->vector_size = (int64_t)blob.size;
    SKUA_PUSH(maker->arena, &self->vectors, {item->data_path, self->size, blob.size, cardinality});
    SKUA_PUSH(maker->arena, &self->vector_entries, out);
    self->size += blob.size;
    SKUA_TRY(skua_parcel_append(cx, self->parcel, skua_buffer_bytes(&blob)));
    return self->size >= self->target_bytes ? end_puffin_file(cx, self) : SKUA_OK;
}

/* ---- Both ---- */

static skua_status write_item(skua_ctx *cx, void *context, uint32_t number, size_t item, skua_step *step) {
    delete_writer *self = context;
    const lane *own = &self->lanes[number];
    bool has_room;
    SKUA_TRY(skua_outbox_make_room(cx, self->maker->outbox, &has_room));
    *step = has_room ? SKUA_STEP_DONE : SKUA_STEP_PARKED;
    if (!has_room)
        return SKUA_OK;
    skua_arena_reset(own->scratch);
    if (own->encoder)
        return write_positions(cx, self, own, &self->items[item], &self->entries[item]);
    return write_vector(cx, self, own, &self->items[item], &self->entries[item]);
}

skua_status skua_write_deleted_rows(skua_ctx *cx, skua_arena *lasting, const skua_destination *destination,
                                    const skua_deleted_rows *items, size_t count, skua_entries *out) {
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    uint32_t lane_count = (uint32_t)SKUA_MIN(count, (size_t)cx->query->settings.threads);
    delete_writer self = {.items = items, .lanes = SKUA_NEW_ARRAY(&arena, lane, lane_count)};
    SKUA_TRY(skua_arena_alloc(cx, &arena, count, sizeof *self.entries, (void *)&self.entries));
    SKUA_TRY(skua_file_maker_new(cx, &arena, destination, &self.maker));
    bool has_vectors = skua_iceberg_format_version(destination->root) >= FIRST_VERSION_WITH_VECTORS;
    if (has_vectors)
        SKUA_TRY(skua_puffin_target_bytes(cx, destination->root, (int64_t *)&self.target_bytes));
    else
        SKUA_TRY(skua_position_file_style(cx, &arena, destination->root, &self.maker->style));
    for (lane *own = self.lanes; own < self.lanes + lane_count; own++)
        *own = (lane){skua_arena_child(&arena),
                      has_vectors ? NULL : skua_parquet_encoder_new(cx, &arena, self.maker->style.layout)};

    SKUA_TRY(skua_parallel(cx, count, lane_count, write_item, &self));
    if (self.parcel)
        SKUA_TRY(end_puffin_file(cx, &self));
    SKUA_TRY(skua_outbox_await(cx, self.maker->outbox));
    for (size_t item = 0; item < count; item++) {
        self.entries[item].data_path = items[item].data_path;
        SKUA_PUSH(lasting, out, skua_entry_copy(lasting, &self.entries[item]));
    }
    return SKUA_OK;
}
