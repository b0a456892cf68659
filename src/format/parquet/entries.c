#include "format/parquet/entries.h"

#include "format/parquet/levels.h"

enum { REPETITION, DEFINITION, VALUES };

void skua_parquet_entry_reader_start(skua_parquet_entry_reader *reader, skua_parquet_chunk *chunk,
                                     skua_decompressor *decompressor, int64_t first_row) {
    reader->chunk = chunk;
    skua_parquet_pages_start(&reader->pages, chunk, decompressor);
    reader->first_row = first_row;
    reader->entries_seen = reader->rows_begun = 0;
    reader->next_entry = reader->entry_count = 0;
}

void skua_parquet_entry_reader_release(skua_parquet_entry_reader *reader) {
    skua_block_release(&reader->page_block);
    skua_block_release(&reader->level_block);
    for (size_t index = 0; index < SKUA_COUNT_OF(reader->taken); index++)
        skua_buffer_release(&reader->taken[index]);
}

static skua_status next_data_page(skua_ctx *cx, skua_parquet_entry_reader *reader) {
    SKUA_TRY(skua_parquet_pages_next_data(cx, &reader->pages));
    reader->entries_seen += reader->pages.page.value_count;
    if (reader->entries_seen > reader->chunk->entry_count)
        return skua_parquet_fail_page(cx, "it holds more values than the column chunk");
    return SKUA_OK;
}

static skua_status load_page(skua_ctx *cx, skua_arena *scratch, skua_parquet_entry_reader *reader) {
    skua_parquet_chunk *chunk = reader->chunk;
    const skua_parquet_page *page = &reader->pages.page;
    if (reader->is_viewed) {
        skua_arena_adopt(scratch, reader->page_block);
        reader->page_block = (skua_block){0};
        reader->is_viewed = false;
    }
    skua_bytes content = {0};
    skua_parquet_levels repetition, definition;
    if (chunk->conversion || page->kind == SKUA_PARQUET_DATA_PAGE) {
        SKUA_TRY(skua_parquet_pages_load(cx, &reader->pages, &reader->page_block, &content));
    } else {
        SKUA_TRY(skua_parquet_pages_fetch(cx, &reader->pages));
        SKUA_TRY(skua_parquet_page_verify(cx, page));
    }
    SKUA_TRY(skua_parquet_find_levels(cx, page, chunk->repetition_level, chunk->definition_level, &content, &repetition,
                                      &definition));
    SKUA_TRY(skua_block_ensure(cx, &reader->level_block, 2 * (size_t)page->value_count + 1));
    SKUA_TRY(skua_parquet_levels_decode(cx, repetition, reader->level_block.data));
    SKUA_TRY(skua_parquet_levels_decode(cx, definition, reader->level_block.data + page->value_count));
    if (page->value_count > 0 && reader->level_block.data[0] > 0 && reader->rows_begun == 0)
        return skua_parquet_fail_page(cx, "it begins in the middle of a row");
    reader->next_entry = 0;
    reader->entry_count = page->value_count;
    if (!chunk->conversion)
        return SKUA_OK;
    SKUA_TRY(skua_parquet_values_open(cx, reader->pages.decompressor, chunk, page, content, &reader->page_block,
                                      &reader->values));
    return skua_parquet_values_load_dictionary(cx, reader->pages.decompressor, &reader->values);
}

static skua_status take_values(skua_ctx *cx, skua_parquet_entry_reader *reader, uint32_t count) {
    const skua_parquet_chunk *chunk = reader->chunk;
    size_t width = skua_physical_width(chunk->conversion->physical);
    uint8_t *out = skua_buffer_extend(&reader->taken[VALUES], count * width);
    SKUA_TRY(skua_buffer_check(cx, &reader->taken[VALUES]));
    bool gives_codes = reader->values.layout == SKUA_PARQUET_CODES;
    reader->is_viewed |= !gives_codes && chunk->conversion->physical == SKUA_STRING;
    uint32_t codes[SKUA_BATCH_ROWS + SKUA_DECODE_SLACK];
    for (size_t done = 0; done < count; done += SKUA_BATCH_ROWS) {
        skua_picks picks = {.count = (uint32_t)SKUA_MIN(count - done, SKUA_BATCH_ROWS)};
        SKUA_TRY(
            skua_parquet_values_read(cx, &reader->values, picks, gives_codes ? (void *)codes : out + done * width));
        if (gives_codes)
            SKUA_KERNELS(cx, decode)->look_up(chunk->entries, width, codes, picks.count, out + done * width);
    }
    return SKUA_OK;
}

/* Passes the loaded page's entries until the one that begins `row`. */
static skua_status pass_entries(skua_ctx *cx, skua_parquet_entry_reader *reader, int64_t row, bool takes) {
    const uint8_t *repetition = reader->level_block.data;
    const uint8_t *definition = repetition + reader->entry_count;
    uint8_t highest = reader->chunk->definition_level;
    uint32_t first = reader->next_entry, end = first, value_count = 0;
    int64_t rows_left = row - reader->rows_begun;
    for (; end < reader->entry_count && rows_left >= (repetition[end] == 0); end++) {
        rows_left -= repetition[end] == 0;
        value_count += definition[end] == highest;
    }
    reader->rows_begun = row - rows_left;
    reader->next_entry = end;
    if (takes) {
        skua_buffer_append(&reader->taken[REPETITION], repetition + first, end - first);
        skua_buffer_append(&reader->taken[DEFINITION], definition + first, end - first);
    }
    if (!reader->chunk->conversion || value_count == 0)
        return SKUA_OK;
    return takes ? take_values(cx, reader, value_count) : skua_parquet_values_skip(cx, &reader->values, value_count);
}

/* Negative where only the levels tell: a v1 page counts entries, and its last row may go on in the next. */
static int64_t stated_rows(const skua_parquet_entry_reader *reader, const skua_parquet_page *page) {
    return reader->chunk->repetition_level == 0 ? page->value_count : page->row_count;
}

/* Passes every entry of the rows before `row`. */
static skua_status advance(skua_ctx *cx, skua_arena *scratch, skua_parquet_entry_reader *reader, int64_t row,
                           bool takes) {
    for (;;) {
        if (reader->next_entry < reader->entry_count)
            SKUA_TRY(pass_entries(cx, reader, row, takes));
        if (reader->next_entry < reader->entry_count)
            return SKUA_OK;
        bool is_at_end = reader->entries_seen == reader->chunk->entry_count;
        if (reader->rows_begun == row && (is_at_end || reader->chunk->repetition_level == 0))
            return SKUA_OK;
        if (is_at_end)
            return skua_parquet_fail_few_rows(cx);
        SKUA_TRY(next_data_page(cx, reader));
        int64_t page_rows = stated_rows(reader, &reader->pages.page);
        if (takes || page_rows <= 0 || page_rows > row - reader->rows_begun) {
            SKUA_TRY(load_page(cx, scratch, reader));
            continue;
        }
        reader->pages_skipped += reader->rows_begun >= reader->first_row;
        reader->rows_begun += page_rows;
    }
}

skua_status skua_parquet_read_entries(skua_ctx *cx, skua_arena *scratch, skua_parquet_entry_reader *reader,
                                      int64_t window, skua_selection rows, skua_parquet_entries *out) {
    skua_buffer *taken = reader->taken;
    for (size_t index = 0; index < SKUA_COUNT_OF(reader->taken); index++) {
        taken[index].budget = &cx->query->budget;
        taken[index].size = 0;
    }
    reader->is_viewed = false;
    for (uint32_t first = 0, end = 1; first < rows.count; first = end++) {
        while (end < rows.count && skua_selection_row(rows, end) == skua_selection_row(rows, end - 1) + 1)
            end++;
        SKUA_TRY(advance(cx, scratch, reader, window + skua_selection_row(rows, first), false));
        SKUA_TRY(advance(cx, scratch, reader, window + skua_selection_row(rows, end - 1) + 1, true));
    }
    SKUA_TRY(skua_buffer_check(cx, &taken[REPETITION]));
    SKUA_TRY(skua_buffer_check(cx, &taken[DEFINITION]));
    if (reader->rows_begun == reader->chunk->row_count && reader->next_entry < reader->entry_count)
        return skua_parquet_fail_page(cx, "it holds more rows than the row group");
    if (taken[DEFINITION].size > INT32_MAX)
        return skua_fail(cx, SKUA_LIMIT_EXCEEDED, "the arrays of one batch hold more than %d items", INT32_MAX);
    *out =
        (skua_parquet_entries){.count = (uint32_t)taken[DEFINITION].size,
                               .repetition = taken[REPETITION].block.data,
                               .definition = taken[DEFINITION].block.data,
                               .physical = reader->chunk->conversion ? reader->chunk->conversion->physical : SKUA_BOOL,
                               .values = taken[VALUES].block.data};
    return SKUA_OK;
}
