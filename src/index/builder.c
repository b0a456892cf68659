#include "index/builder.h"

#include "index/bitmap.h"
#include "rows/sorter.h"

enum { VALUE, POSITION, PAGE_BYTES = 64 * 1024 };

struct skua_index_builder {
    skua_arena *arena;
    skua_type type;
    uint64_t row_count;

    skua_bloom_shape shape;
    skua_buffer hashes;   /* kept to size the filter by the distinct values */
    uint32_t block_count; /* not 0 if they would not fit: it is sized by the rows instead, and filled as they come */
    skua_buffer filter;

    skua_order order; /* by value, and then by position */
    skua_spill *spill;
    skua_sorter *sorter; /* NULL for a Bloom filter */
};

static void release_buffers(void *object) {
    skua_index_builder *self = object;
    skua_buffer_release(&self->hashes);
    skua_buffer_release(&self->filter);
}

skua_index_builder *skua_index_builder_new(skua_ctx *cx, skua_arena *arena, skua_index_kind kind, skua_type type,
                                           skua_bloom_shape shape, uint64_t row_count) {
    enum { HASHES_SHARE = 8 };
    skua_index_builder *self = SKUA_NEW(arena, skua_index_builder);
    *self =
        (skua_index_builder){arena, type, .shape = shape, .hashes = skua_buffer_for(cx), .filter = skua_buffer_for(cx)};
    skua_arena_defer(arena, release_buffers, self);
    if (kind == SKUA_BLOOM_FILTER) {
        if (row_count > skua_budget_available(&cx->query->budget) / HASHES_SHARE / sizeof(uint64_t))
            self->block_count = skua_bloom_blocks_for(shape, (double)row_count);
        return self;
    }
    skua_type types[] = {[VALUE] = type, [POSITION] = skua_type_of(SKUA_BIGINT)};
    self->order.layout = skua_row_layout_new(arena, (skua_types){types, SKUA_COUNT_OF(types)}, 0, 0);
    self->order.kept_rows = UINT64_MAX;
    SKUA_PUSH(arena, &self->order.keys, {VALUE, .nulls_first = true});
    SKUA_PUSH(arena, &self->order.keys, {POSITION});
    self->spill = skua_spill_new(cx, arena, NULL);
    self->sorter = skua_sorter_new(cx, arena, &self->order, self->spill);
    return self;
}

static const void *value_at(const skua_vector *flat, uint32_t row) {
    return (const uint8_t *)flat->values + row * skua_physical_width(flat->physical);
}

skua_status skua_index_builder_add(skua_ctx *cx, skua_arena *scratch, skua_index_builder *builder,
                                   const skua_vector *values, uint32_t count) {
    skua_vector flat = skua_vector_flatten(scratch, values, builder->type, count);
    uint64_t *numbers = SKUA_TAKE_ARRAY(scratch, uint64_t, count);
    if (builder->sorter) {
        for (uint32_t row = 0; row < count; row++)
            numbers[row] = builder->row_count++;
        skua_vector columns[] = {[VALUE] = flat, [POSITION] = skua_vector_flat(SKUA_I64, numbers, NULL)};
        return skua_sorter_add(cx, scratch, builder->sorter, columns, count);
    }
    size_t hash_count = 0;
    for (uint32_t row = 0; row < count; row++)
        if (!skua_vector_is_null(&flat, row))
            numbers[hash_count++] = skua_index_hash(flat.physical, value_at(&flat, row));
    builder->row_count += count;
    if (builder->block_count == 0) {
        skua_buffer_append(&builder->hashes, numbers, hash_count * sizeof *numbers);
        return skua_buffer_check(cx, &builder->hashes);
    }
    if (builder->filter.size == 0)
        SKUA_TRY(skua_bloom_clear(cx, builder->block_count, &builder->filter));
    skua_bloom_add(builder->shape, numbers, hash_count, &builder->filter);
    return SKUA_OK;
}

static skua_status finish_filter(skua_ctx *cx, skua_index_builder *self, skua_pack_member member,
                                 skua_pack_output *output) {
    const uint64_t *hashes = (const void *)self->hashes.block.data;
    size_t count = self->hashes.size / sizeof *hashes;
    if (self->filter.size == 0)
        SKUA_TRY(skua_bloom_clear(cx, skua_bloom_blocks_for_hashes(self->shape, hashes, count), &self->filter));
    skua_bloom_add(self->shape, hashes, count, &self->filter);
    output->bytes = self->filter;
    self->filter = (skua_buffer){0};
    release_buffers(self);
    return skua_bloom_end(cx, self->shape, member, output);
}

/* The rows of the entry that is being gathered. */
typedef struct open_entry {
    uint8_t key[SKUA_MOST_KEY_BYTES];
    size_t key_size;
    uint64_t first;
    uint32_t count;
    uint16_t distances[SKUA_ENTRY_SPAN];
} open_entry;

static skua_status close_entry(skua_ctx *cx, skua_bitmap_writer *writer, open_entry *entry) {
    uint32_t count = entry->count;
    entry->count = 0;
    return count == 0 ? SKUA_OK
                      : skua_bitmap_put_rows(cx, writer, (skua_bytes){entry->key, entry->key_size}, entry->first,
                                             entry->distances, count);
}

/* Long texts that share a key come one after another, so positions may fall. */
static skua_status add_row(skua_ctx *cx, skua_bitmap_writer *writer, open_entry *entry, skua_bytes key, uint64_t row) {
    bool belongs = entry->count > 0 && row > entry->first + entry->distances[entry->count - 1] &&
                   row - entry->first < SKUA_ENTRY_SPAN &&
                   skua_index_key_compare(key, (skua_bytes){entry->key, entry->key_size}) == 0;
    if (!belongs) {
        SKUA_TRY(close_entry(cx, writer, entry));
        memcpy(entry->key, key.data, key.size);
        entry->key_size = key.size;
        entry->first = row;
    }
    entry->distances[entry->count++] = (uint16_t)(row - entry->first);
    return SKUA_OK;
}

static skua_status write_entries(skua_ctx *cx, skua_index_builder *self, skua_bitmap_writer *writer) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    skua_sorted_runs runs;
    skua_merge *merge;
    SKUA_TRY(skua_sorter_finish(cx, &scratch, self->sorter, &runs));
    SKUA_TRY(
        skua_merge_open(cx, self->arena, &self->order, self->spill, runs, skua_spill_allowance(cx, 0) / 4, &merge));
    open_entry *entry = SKUA_TAKE_ARRAY(self->arena, open_entry, 1);
    uint8_t **rows = SKUA_TAKE_ARRAY(self->arena, uint8_t *, SKUA_BATCH_ROWS);
    entry->count = 0;
    for (;;) {
        uint32_t count;
        SKUA_TRY(skua_merge_next(cx, merge, SKUA_BATCH_ROWS, rows, &count));
        if (count == 0)
            return close_entry(cx, writer, entry);
        skua_arena_reset(&scratch);
        skua_vector values = skua_rows_read(&scratch, &self->order.layout->columns[VALUE], rows, count);
        skua_vector positions = skua_rows_read(&scratch, &self->order.layout->columns[POSITION], rows, count);
        for (uint32_t index = 0; index < count; index++) {
            uint8_t room[SKUA_MOST_KEY_BYTES];
            skua_bytes key = skua_vector_is_null(&values, index)
                                 ? (skua_bytes){room, 0}
                                 : skua_index_key(values.physical, value_at(&values, index), room);
            SKUA_TRY(add_row(cx, writer, entry, key, SKUA_AT(uint64_t, positions.values, index)));
        }
    }
}

skua_status skua_index_builder_finish(skua_ctx *cx, skua_index_builder *builder, skua_file_id file, uint64_t meaning,
                                      skua_pack_output *output) {
    skua_pack_member member = {file, meaning, builder->row_count};
    if (!builder->sorter)
        return finish_filter(cx, builder, member, output);
    skua_bitmap_writer writer = {builder->arena, output, PAGE_BYTES};
    skua_pack_head head = {{&member, 1}};
    SKUA_TRY(write_entries(cx, builder, &writer));
    SKUA_TRY(skua_bitmap_end_pages(cx, &writer, &head));
    member.size_bytes = output->pack.size_bytes;
    return skua_pack_end(cx, output, &head);
}
