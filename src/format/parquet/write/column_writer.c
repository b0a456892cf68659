#include "format/parquet/write/column_writer.h"

#include "format/parquet/bloom.h"
#include "format/parquet/write/dictionary.h"
#include "format/parquet/write/packing.h"
#include "format/parquet/write/plain.h"

typedef enum { ON_TRIAL, CODED, DIRECT } value_form;

typedef struct page_size {
    uint32_t row_count;
    uint32_t entry_count;
    uint32_t value_count;
    size_t plain_size;
} page_size;

struct skua_parquet_column_writer {
    const skua_parquet_column *column;
    skua_parquet_workshop *workshop;
    skua_parquet_written_chunk chunk;
    value_form form;
    int32_t encoding; /* of the pages without codes */
    skua_parquet_dictionary dictionary;
    uint64_t run_count; /* of equal codes, during the trial */

    /* The buffers hold the waiting pages and then the open one. */
    SKUA_LIST(page_size) waiting;
    page_size open;
    skua_buffer definitions;
    skua_buffer repetitions;
    skua_buffer codes;
    skua_buffer plain;
    skua_bounds page_bounds;
    skua_buffer hashes; /* for the Bloom filter */
};

static void release(void *object) {
    skua_parquet_column_writer *self = object;
    skua_parquet_dictionary_release(&self->dictionary);
    skua_arena_release(&self->dictionary.strings);
    skua_buffer *buffers[] = {&self->definitions, &self->repetitions, &self->codes, &self->plain, &self->hashes};
    for (size_t index = 0; index < SKUA_COUNT_OF(buffers); index++)
        skua_buffer_release(buffers[index]);
    skua_bounds_release(&self->page_bounds);
    skua_bounds_release(&self->chunk.bounds);
}

skua_parquet_column_writer *skua_parquet_column_writer_new(skua_ctx *cx, skua_arena *arena,
                                                           skua_parquet_workshop *workshop,
                                                           const skua_parquet_column *column) {
    skua_type type = column->field->type;
    skua_parquet_column_writer *self = SKUA_NEW(arena, skua_parquet_column_writer);
    self->column = column;
    self->workshop = workshop;
    self->dictionary = skua_parquet_dictionary_for(cx, skua_type_physical(type));
    self->definitions = self->repetitions = self->codes = self->plain = self->hashes = skua_buffer_for(cx);
    self->page_bounds = self->chunk.bounds = skua_bounds_for(cx, type);
    skua_arena_defer(arena, release, self);
    return self;
}

void skua_parquet_column_writer_begin(skua_parquet_column_writer *writer) {
    skua_arena *arena = &writer->workshop->group;
    const skua_parquet_column *column = writer->column;
    skua_bounds_clear(&writer->chunk.bounds);
    writer->chunk = (skua_parquet_written_chunk){
        .bounds = writer->chunk.bounds,
        .definition_counts = SKUA_NEW_ARRAY(arena, uint64_t, column->definition_level + 1),
        .repetition_counts = SKUA_NEW_ARRAY(arena, uint64_t, column->repetition_level + 1)};
    bool may_code = column->storage != SKUA_PARQUET_BOOLEAN && writer->workshop->layout->dictionary_bytes > 0;
    writer->form = may_code ? ON_TRIAL : DIRECT;
    writer->encoding = -1;
    writer->run_count = 0;
    writer->waiting = (__typeof__(writer->waiting)){0};
    writer->hashes.size = 0;
}

static size_t dictionary_size(const skua_parquet_column_writer *self) {
    if (self->column->storage == SKUA_PARQUET_BYTE_ARRAY)
        return self->dictionary.count * sizeof(uint32_t) + self->dictionary.string_bytes;
    return (size_t)self->dictionary.count * self->column->stored_size;
}

static bool is_dictionary_full(const skua_parquet_column_writer *self) {
    return dictionary_size(self) > self->workshop->layout->dictionary_bytes;
}

/* Values that repeat only next to each other compress as well without a dictionary, unless their runs are long. */
static value_form judge_dictionary(const skua_parquet_column_writer *self) {
    enum { RUNS_TO_TELL = 4096 };
    bool is_text = self->column->storage == SKUA_PARQUET_BYTE_ARRAY;
    double distinct = self->dictionary.count;
    double runs = (double)self->run_count;
    double values = (double)self->codes.size / sizeof(uint32_t);
    double paying_runs = is_text ? 2 : 3; /* for each entry */
    if (distinct > 0 && (runs >= paying_runs * distinct || values >= (is_text ? 4 : 16) * distinct))
        return CODED;
    if (is_dictionary_full(self))
        return DIRECT;
    double repeats = runs - distinct;
    if (self->run_count < RUNS_TO_TELL || repeats > runs / 8)
        return ON_TRIAL;
    /* Among n draws from d values, about n² / 2d are repeats. */
    double expected = runs * runs / (2 * (repeats + 1));
    const skua_parquet_layout *layout = self->workshop->layout;
    bool can_pay = expected * (double)dictionary_size(self) / distinct <= layout->dictionary_bytes &&
                   expected * paying_runs <= (double)layout->group_rows;
    return can_pay ? ON_TRIAL : DIRECT;
}

static skua_status hash_values(skua_ctx *cx, skua_parquet_column_writer *self, uint32_t count) {
    if (self->column->bloom_error_rate == 0)
        return SKUA_OK;
    uint64_t *hashes = (void *)skua_buffer_extend(&self->hashes, count * sizeof(uint64_t));
    SKUA_TRY(skua_buffer_check(cx, &self->hashes));
    skua_bytes left = skua_buffer_bytes(&self->plain);
    for (uint32_t index = 0; index < count; index++) {
        skua_bytes value = skua_parquet_take_plain(self->column, &left);
        hashes[index] = skua_parquet_bloom_hash(value.data, value.size);
    }
    return SKUA_OK;
}

static skua_status put_direct(skua_ctx *cx, skua_parquet_column_writer *self, const void *values,
                              skua_selection chosen) {
    SKUA_TRY(skua_parquet_put_plain(cx, self->column, values, chosen, &self->plain));
    return skua_bounds_add(cx, &self->page_bounds, values, chosen);
}

/* Where there are fewer entries than codes, each entry is compared once. */
static skua_status bound_codes(skua_ctx *cx, skua_parquet_column_writer *self, skua_selection codes) {
    uint32_t limit = self->dictionary.count;
    if (limit < codes.count / 2) {
        skua_buffer *spare = &self->workshop->spare;
        spare->size = 0;
        uint32_t *used = (void *)skua_buffer_extend(spare, limit * sizeof(uint32_t));
        SKUA_TRY(skua_buffer_check(cx, spare));
        memset(used, 0, spare->size);
        for (uint32_t index = 0; index < codes.count; index++)
            used[codes.rows[index]] = 1;
        codes = (skua_selection){used};
        for (uint32_t code = 0; code < limit; code++) {
            uint32_t is_used = used[code];
            used[codes.count] = code;
            codes.count += is_used;
        }
    }
    return skua_bounds_add(cx, &self->page_bounds, self->dictionary.entries.block.data, codes);
}

/* `before` is the sum of the waiting pages before it. */
static skua_status write_page(skua_ctx *cx, skua_parquet_column_writer *self, page_size before, page_size size,
                              bool was_coded) {
    const skua_parquet_column *column = self->column;
    skua_parquet_page_draft draft = {size.row_count, size.entry_count, size.value_count, .bounds = &self->page_bounds};
    if (column->definition_level > 0)
        draft.definitions = self->definitions.block.data + before.entry_count;
    if (column->repetition_level > 0)
        draft.repetitions = self->repetitions.block.data + before.entry_count;
    if (was_coded) {
        skua_selection codes = {(const uint32_t *)(void *)self->codes.block.data + before.value_count,
                                size.value_count};
        if (self->form == CODED) {
            draft.codes = codes.rows;
            draft.code_limit = self->dictionary.count;
            SKUA_TRY(bound_codes(cx, self, codes));
        } else {
            SKUA_TRY(put_direct(cx, self, self->dictionary.entries.block.data, codes));
        }
    }
    if (!draft.codes)
        SKUA_TRY(hash_values(cx, self, size.value_count));
    draft.plain = skua_buffer_bytes(&self->plain);
    SKUA_TRY(skua_parquet_add_page(cx, self->workshop, column, &draft, &self->encoding, &self->chunk));
    self->chunk.plain_size += size.plain_size;
    self->plain.size = 0;
    skua_bounds_clear(&self->page_bounds);
    return skua_poll(cx);
}

static skua_status end_dictionary(skua_ctx *cx, skua_parquet_column_writer *self) {
    uint32_t count = self->dictionary.count;
    if (self->form == CODED) {
        SKUA_TRY(skua_parquet_put_plain(cx, self->column, self->dictionary.entries.block.data, skua_all_rows(count),
                                        &self->plain));
        SKUA_TRY(hash_values(cx, self, count));
        SKUA_TRY(
            skua_parquet_add_dictionary_page(cx, self->workshop, skua_buffer_bytes(&self->plain), count, &self->chunk));
        self->plain.size = 0;
    }
    self->form = DIRECT;
    skua_parquet_dictionary_release(&self->dictionary);
    return SKUA_OK;
}

static skua_status close_page(skua_ctx *cx, skua_parquet_column_writer *self, bool is_last) {
    SKUA_PUSH(&self->workshop->group, &self->waiting, self->open);
    self->open = (page_size){0};
    bool was_coded = self->form != DIRECT;
    if (self->form == ON_TRIAL)
        self->form = judge_dictionary(self);
    if (self->form == ON_TRIAL && !is_last)
        return SKUA_OK;

    page_size before = {0};
    SKUA_EACH(size, self->waiting) {
        SKUA_TRY(write_page(cx, self, before, *size, was_coded));
        before.entry_count += size->entry_count;
        before.value_count += size->value_count;
    }
    self->waiting.count = 0;
    self->definitions.size = self->repetitions.size = self->codes.size = 0;
    bool goes_on = self->form == CODED && !is_last && !is_dictionary_full(self);
    return was_coded && !goes_on ? end_dictionary(cx, self) : SKUA_OK;
}

/* Without `levels`, every entry has the level `usual`. */
static skua_status add_levels(skua_ctx *cx, skua_buffer *out, uint64_t *counts, const uint8_t *levels, uint8_t usual,
                              uint32_t count) {
    uint8_t *place = skua_buffer_extend(out, count);
    SKUA_TRY(skua_buffer_check(cx, out));
    if (!levels) {
        memset(place, usual, count);
        counts[usual] += count;
        return SKUA_OK;
    }
    memcpy(place, levels, count);
    for (uint32_t entry = 0; entry < count; entry++)
        counts[levels[entry]]++;
    return SKUA_OK;
}

static skua_status add_codes(skua_ctx *cx, skua_parquet_column_writer *self, const skua_vector *values,
                             uint32_t count) {
    bool is_first = self->codes.size == 0;
    uint32_t *codes = (void *)skua_buffer_extend(&self->codes, count * sizeof(uint32_t));
    SKUA_TRY(skua_buffer_check(cx, &self->codes));
    if (count == 0)
        return SKUA_OK;
    SKUA_TRY(skua_parquet_dictionary_code(cx, &self->dictionary, values, count, codes));
    if (self->form == ON_TRIAL) {
        uint32_t runs = is_first || codes[0] != codes[-1];
        for (uint32_t index = 1; index < count; index++)
            runs += codes[index] != codes[index - 1];
        self->run_count += runs;
    }
    return SKUA_OK;
}

skua_status skua_parquet_column_writer_add(skua_ctx *cx, skua_parquet_column_writer *writer,
                                           const skua_parquet_entries_in *in) {
    const skua_parquet_column *column = writer->column;
    const skua_parquet_layout *layout = writer->workshop->layout;
    skua_selection chosen = {in->values.form == SKUA_DICTIONARY ? in->values.codes : NULL, in->value_count};
    size_t plain_size = skua_parquet_plain_size(column, in->values.values, chosen);
    page_size *open = &writer->open;
    bool fits =
        open->row_count + in->row_count <= layout->page_rows &&
        SKUA_MAX(open->plain_size + plain_size, (size_t)open->entry_count + in->entry_count) <= layout->page_bytes;
    if (!fits && open->row_count > 0)
        SKUA_TRY(close_page(cx, writer, false));
    *open = (page_size){open->row_count + in->row_count, open->entry_count + in->entry_count,
                        open->value_count + in->value_count, open->plain_size + plain_size};

    skua_parquet_written_chunk *chunk = &writer->chunk;
    if (column->definition_level > 0)
        SKUA_TRY(add_levels(cx, &writer->definitions, chunk->definition_counts, in->definitions,
                            column->definition_level, in->entry_count));
    if (column->repetition_level > 0)
        SKUA_TRY(add_levels(cx, &writer->repetitions, chunk->repetition_counts, in->repetitions, 0, in->entry_count));
    if (writer->form == DIRECT)
        return put_direct(cx, writer, in->values.values, chosen);
    return add_codes(cx, writer, &in->values, in->value_count);
}

uint64_t skua_parquet_column_writer_size(const skua_parquet_column_writer *writer) {
    const skua_parquet_written_chunk *chunk = &writer->chunk;
    uint64_t code_bits = writer->codes.size / sizeof(uint32_t) * skua_bits_needed(writer->dictionary.count);
    uint64_t unwritten = writer->plain.size + dictionary_size(writer) + (code_bits + writer->definitions.size) / 8;
    double ratio = chunk->full_size > 0 ? (double)chunk->stored_size / (double)chunk->full_size : 1;
    return chunk->stored_size + (uint64_t)((double)unwritten * ratio);
}

size_t skua_parquet_column_writer_memory(const skua_parquet_column_writer *writer) {
    const skua_parquet_dictionary *dictionary = &writer->dictionary;
    return writer->chunk.stored_size + writer->definitions.block.size + writer->repetitions.block.size +
           writer->codes.block.size + writer->plain.block.size + writer->hashes.block.size + dictionary->string_bytes +
           dictionary->entries.block.size + dictionary->slots.size + dictionary->translations.size;
}

skua_status skua_parquet_column_writer_finish(skua_ctx *cx, skua_parquet_column_writer *writer,
                                              const skua_parquet_written_chunk **out) {
    SKUA_TRY(close_page(cx, writer, true));
    *out = &writer->chunk;
    if (writer->hashes.size == 0)
        return SKUA_OK;
    return skua_parquet_add_bloom_filter(cx, writer->workshop, writer->column, (void *)writer->hashes.block.data,
                                         writer->hashes.size / sizeof(uint64_t), &writer->chunk);
}
