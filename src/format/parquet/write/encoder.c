#include "format/parquet/write/encoder.h"

#include "format/parquet/write/shred.h"

struct skua_parquet_encoder {
    skua_parquet_workshop workshop;
    skua_parquet_column_writer **writers;
    uint64_t row_count;
    uint64_t size;
};

static void release(void *object) {
    skua_parquet_workshop *workshop = object;
    skua_arena_release(&workshop->group);
    skua_compressor_release(&workshop->compressor);
    skua_buffer_release(&workshop->content);
    skua_buffer_release(&workshop->compressed);
    skua_buffer_release(&workshop->header);
    skua_buffer_release(&workshop->spare);
}

skua_parquet_encoder *skua_parquet_encoder_new(skua_ctx *cx, skua_arena *arena, const skua_parquet_layout *layout) {
    skua_parquet_encoder *self = SKUA_NEW(arena, skua_parquet_encoder);
    skua_parquet_workshop *workshop = &self->workshop;
    workshop->layout = layout;
    workshop->group = skua_arena_for(cx);
    workshop->content = workshop->compressed = workshop->header = workshop->spare = skua_buffer_for(cx);
    skua_arena_defer(arena, release, workshop);
    self->writers = SKUA_NEW_ARRAY(arena, skua_parquet_column_writer *, layout->columns.count);
    for (uint32_t column = 0; column < layout->columns.count; column++)
        self->writers[column] = skua_parquet_column_writer_new(cx, arena, workshop, &layout->columns.items[column]);
    return self;
}

/* How many of `count` rows fit one page: at least one. */
static uint32_t rows_within(const skua_vector *views, uint32_t first, uint32_t count, size_t page_bytes) {
    size_t size = 0;
    for (uint32_t taken = 0; taken < count; taken++) {
        size += SKUA_AT(skua_string, views->values, skua_vector_index(views, first + taken)).length;
        if (size > page_bytes)
            return SKUA_MAX(taken, 1);
    }
    return count;
}

static skua_batch slice(skua_arena *scratch, const skua_batch *batch, uint32_t column_count, uint32_t first,
                        uint32_t count) {
    if (first == 0)
        return (skua_batch){count, batch->columns};
    uint32_t *rows = SKUA_TAKE_ARRAY(scratch, uint32_t, count);
    for (uint32_t index = 0; index < count; index++)
        rows[index] = first + index;
    skua_batch part = {count, SKUA_TAKE_ARRAY(scratch, skua_vector, column_count)};
    for (uint32_t column = 0; column < column_count; column++)
        part.columns[column] = skua_vector_select(scratch, &batch->columns[column], (skua_selection){rows, count});
    return part;
}

skua_status skua_parquet_encoder_take(skua_ctx *cx, skua_arena *scratch, skua_parquet_encoder *encoder,
                                      const skua_batch *batch, uint32_t *next_row) {
    const skua_parquet_layout *layout = encoder->workshop.layout;
    if (encoder->row_count == 0) {
        skua_arena_reset(&encoder->workshop.group);
        for (uint32_t column = 0; column < layout->columns.count; column++)
            skua_parquet_column_writer_begin(encoder->writers[column]);
    }
    uint32_t count = (uint32_t)SKUA_MIN(layout->group_rows - encoder->row_count, batch->count - *next_row);
    count = SKUA_MIN(count, layout->page_rows);
    for (uint32_t field = 0; field < layout->fields.count; field++) {
        const skua_vector *vector = &batch->columns[field];
        if (skua_physical_is_view(vector->physical))
            count = rows_within(vector, *next_row, count, layout->page_bytes);
    }
    skua_arena_mark mark = skua_arena_save(scratch);
    skua_batch part = slice(scratch, batch, layout->fields.count, *next_row, count);
    SKUA_TRY(skua_parquet_shred(cx, scratch, layout, &part, encoder->writers));
    skua_arena_rewind(scratch, mark);

    *next_row += count;
    encoder->row_count += count;
    encoder->size = 0;
    for (uint32_t column = 0; column < layout->columns.count; column++)
        encoder->size += skua_parquet_column_writer_size(encoder->writers[column]);
    return SKUA_OK;
}

uint64_t skua_parquet_encoder_rows(const skua_parquet_encoder *encoder) {
    return encoder->row_count;
}

uint64_t skua_parquet_encoder_size(const skua_parquet_encoder *encoder) {
    return encoder->size;
}

bool skua_parquet_encoder_is_full(const skua_parquet_encoder *encoder) {
    const skua_parquet_layout *layout = encoder->workshop.layout;
    return encoder->row_count >= layout->group_rows || encoder->size >= layout->group_bytes;
}

size_t skua_parquet_encoder_memory(const skua_parquet_encoder *encoder) {
    const skua_parquet_workshop *workshop = &encoder->workshop;
    size_t size = workshop->content.block.size + workshop->compressed.block.size + workshop->spare.block.size;
    for (uint32_t column = 0; column < workshop->layout->columns.count; column++)
        size += skua_parquet_column_writer_memory(encoder->writers[column]);
    return size;
}

skua_status skua_parquet_encoder_finish(skua_ctx *cx, skua_parquet_encoder *encoder, skua_parquet_written_group *out) {
    uint32_t column_count = encoder->workshop.layout->columns.count;
    out->row_count = encoder->row_count;
    out->chunks = SKUA_NEW_ARRAY(&encoder->workshop.group, const skua_parquet_written_chunk *, column_count);
    out->stored_size = 0;
    for (uint32_t column = 0; column < column_count; column++) {
        SKUA_TRY(skua_parquet_column_writer_finish(cx, encoder->writers[column], &out->chunks[column]));
        out->stored_size += out->chunks[column]->stored_size;
    }
    encoder->row_count = encoder->size = 0;
    return SKUA_OK;
}
