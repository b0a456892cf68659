#include "format/parquet/reader.h"

enum { LENGTH_BYTES = 4, MAX_CODE_BITS = 32 };

/* The vector that one read builds, page by page. It holds codes for as long as every page gives codes. */
typedef struct result {
    skua_arena *scratch;
    uint32_t count;
    uint32_t done;
    size_t width;
    uint32_t *codes;
    uint8_t *values;
    const void *borrowed; /* all the values, where they lie in the page */
    uint64_t *validity;
    uint32_t pages_viewed; /* whose buffers the strings point into */
} result;

void skua_parquet_reader_start(skua_parquet_reader *reader, skua_parquet_chunk *chunk, skua_decompressor *decompressor,
                               int64_t first_row) {
    reader->chunk = chunk;
    reader->decompressor = decompressor;
    reader->first_row = first_row;
    reader->next_page_offset = 0;
    reader->page_start = reader->page_end = 0;
    reader->page_is_loaded = false;
}

void skua_parquet_reader_release(skua_parquet_reader *reader) {
    skua_block_release(&reader->page_block);
    skua_block_release(&reader->previous_page_block);
    skua_block_release(&reader->level_block);
}

static skua_status fail_page(skua_ctx *cx, const char *problem) {
    return skua_fail(cx, SKUA_DATA_CORRUPTED, "a page is damaged: %s", problem);
}

static void leave_page(skua_parquet_reader *reader) {
    if (!reader->page_is_loaded && reader->page_end > reader->page_start && reader->page_start >= reader->first_row)
        reader->pages_skipped++;
    reader->page_start = reader->page_end;
    reader->page_is_loaded = false;
}

/* Reads only headers. */
static skua_status find_page(skua_ctx *cx, skua_parquet_reader *reader, int64_t row) {
    const skua_parquet_page *page = &reader->page;
    while (row >= reader->page_end) {
        SKUA_TRY(skua_poll(cx));
        leave_page(reader);
        bool is_first = reader->next_page_offset == 0;
        SKUA_TRY(skua_parquet_page_next(cx, reader->chunk->bytes, &reader->next_page_offset, &reader->page));
        if (page->kind == SKUA_PARQUET_DICTIONARY_PAGE && !is_first)
            return fail_page(cx, "a dictionary follows other pages");
        if (page->kind != SKUA_PARQUET_DATA_PAGE && page->kind != SKUA_PARQUET_DATA_PAGE_V2)
            continue;
        reader->page_end += page->value_count;
        if (reader->page_end > reader->chunk->row_count)
            return fail_page(cx, "it holds more rows than the row group");
    }
    return SKUA_OK;
}

skua_status skua_parquet_reader_finish(skua_ctx *cx, skua_parquet_reader *reader, int64_t end_row) {
    SKUA_TRY(find_page(cx, reader, end_row - 1));
    if (reader->page_end == end_row)
        leave_page(reader);
    reader->chunk = NULL;
    return SKUA_OK;
}

/* Splits off the bytes that a length at the front of `content` announces. */
static skua_status take_counted(skua_ctx *cx, skua_bytes *content, skua_bytes *out) {
    if (content->size < LENGTH_BYTES || skua_load_u32(content->data) > content->size - LENGTH_BYTES)
        return fail_page(cx, "its runs are longer than the page");
    *out = (skua_bytes){content->data + LENGTH_BYTES, skua_load_u32(content->data)};
    *content = (skua_bytes){out->data + out->size, content->size - LENGTH_BYTES - out->size};
    return SKUA_OK;
}

static skua_status open_levels(skua_ctx *cx, skua_parquet_reader *reader, skua_bytes *content) {
    const skua_decode_kernels *kernels = SKUA_KERNELS(cx, decode);
    const skua_parquet_page *page = &reader->page;
    reader->present = NULL;
    if (!reader->chunk->is_optional)
        return SKUA_OK;
    if (page->level_encoding != SKUA_PARQUET_RLE)
        return skua_parquet_refuse_encoding(cx, page->level_encoding, "levels");
    skua_bytes levels = {page->body.data + page->repetition_size, page->definition_size};
    if (page->kind == SKUA_PARQUET_DATA_PAGE)
        SKUA_TRY(take_counted(cx, content, &levels));

    skua_runs runs = skua_runs_open(levels, 1);
    if (skua_runs_advance(&runs) && !runs.packed && runs.value == 1 && runs.left >= page->value_count)
        return SKUA_OK;
    size_t word_count = skua_bit_words(page->value_count) + 1;
    SKUA_TRY(skua_block_ensure(cx, &reader->level_block, word_count * sizeof(uint64_t)));
    uint64_t *present = (void *)reader->level_block.data;
    memset(present, 0, word_count * sizeof(uint64_t));
    if (!kernels->runs_to_bits(skua_runs_open(levels, 1), page->value_count, present))
        return fail_page(cx, "its definition levels are malformed");
    if (kernels->count_bits(present, 0, page->value_count) < page->value_count)
        reader->present = present;
    return SKUA_OK;
}

static skua_status open_codes(skua_ctx *cx, skua_parquet_reader *reader, skua_bytes content) {
    size_t header_size = SKUA_MIN(content.size, 1);
    uint32_t width = header_size ? content.data[0] : 0;
    if (width > MAX_CODE_BITS)
        return fail_page(cx, "its dictionary codes are wider than 32 bits");
    reader->layout = SKUA_PARQUET_CODES;
    reader->runs = skua_runs_open((skua_bytes){content.data + header_size, content.size - header_size}, width);
    return skua_parquet_chunk_load_dictionary(cx, reader->decompressor, reader->chunk);
}

/* A further encoding needs a case here, and a layout in `skip_values` and `read_values`. */
static skua_status open_values(skua_ctx *cx, skua_parquet_reader *reader, skua_bytes content) {
    bool is_boolean = reader->chunk->conversion->kind == SKUA_PARQUET_FROM_BITS;
    reader->layout = is_boolean ? SKUA_PARQUET_BOOLEANS : SKUA_PARQUET_PLAIN_VALUES;
    skua_bytes runs = content;
    switch (reader->page.encoding) {
    case SKUA_PARQUET_PLAIN:
        reader->plain = (skua_parquet_plain){content.data, content.data + content.size};
        reader->runs = (skua_runs){.packed = content.data, .left = (uint64_t)content.size * 8, .width = 1};
        return SKUA_OK;
    case SKUA_PARQUET_PLAIN_DICTIONARY:
    case SKUA_PARQUET_RLE_DICTIONARY: return open_codes(cx, reader, content);
    case SKUA_PARQUET_RLE:
        if (!is_boolean)
            break;
        if (content.size > 0)
            SKUA_TRY(take_counted(cx, &content, &runs));
        reader->runs = skua_runs_open(runs, 1);
        return SKUA_OK;
    default: break;
    }
    return skua_parquet_refuse_encoding(cx, reader->page.encoding, "values");
}

static void release_block(void *block) {
    skua_block_release(block);
}

/* Two buffers take turns. Only a window over three or more pages needs more, which then go with the scratch arena. */
static void keep_viewed_page(skua_parquet_reader *reader, const result *out) {
    skua_block spare = reader->previous_page_block;
    if (out->pages_viewed > 1) {
        skua_arena_defer(out->scratch, release_block, skua_arena_copy(out->scratch, &spare, sizeof spare));
        spare = (skua_block){0};
    }
    reader->previous_page_block = reader->page_block;
    reader->page_block = spare;
}

static skua_status load_page(skua_ctx *cx, skua_parquet_reader *reader, const result *out) {
    int64_t start_ns = skua_clock_monotonic_ns();
    if (out->pages_viewed > 0)
        keep_viewed_page(reader, out);
    skua_bytes content;
    SKUA_TRY(skua_parquet_page_content(cx, reader->decompressor, reader->chunk->codec, &reader->page,
                                       &reader->page_block, &content));
    SKUA_TRY(open_levels(cx, reader, &content));
    SKUA_TRY(open_values(cx, reader, content));
    reader->rows_passed = 0;
    reader->page_is_loaded = true;
    reader->page_load_ns += skua_clock_monotonic_ns() - start_ns;
    return SKUA_OK;
}

static skua_status skip_values(skua_ctx *cx, skua_parquet_reader *reader, uint32_t count) {
    if (count == 0)
        return SKUA_OK;
    if (reader->layout == SKUA_PARQUET_PLAIN_VALUES)
        return skua_parquet_plain_skip(cx, reader->chunk->conversion, &reader->plain, count);
    return SKUA_KERNELS(cx, decode)->skip_runs(&reader->runs, count) ? SKUA_OK : skua_parquet_fail_short_page(cx);
}

static skua_status read_codes(skua_ctx *cx, skua_runs *runs, skua_picks picks, uint32_t limit, uint32_t *out) {
    const skua_decode_kernels *kernels = SKUA_KERNELS(cx, decode);
    if (!kernels->read_runs(runs, picks, out))
        return skua_parquet_fail_short_page(cx);
    bool can_exceed = (UINT64_C(1) << runs->width) > limit;
    if (can_exceed && kernels->largest(out, picks.count) >= limit)
        return fail_page(cx, "a code lies outside the dictionary");
    return SKUA_OK;
}

static skua_status read_booleans(skua_ctx *cx, skua_runs *runs, skua_picks picks, uint8_t *out) {
    uint32_t bits[SKUA_BATCH_ROWS + SKUA_DECODE_SLACK];
    SKUA_TRY(read_codes(cx, runs, picks, 2, bits));
    for (uint32_t index = 0; index < picks.count; index++)
        out[index] = (uint8_t)bits[index];
    return SKUA_OK;
}

static skua_status read_values(skua_ctx *cx, skua_parquet_reader *reader, skua_picks picks, void *out) {
    switch (reader->layout) {
    case SKUA_PARQUET_CODES: return read_codes(cx, &reader->runs, picks, reader->chunk->dictionary.count, out);
    case SKUA_PARQUET_BOOLEANS: return read_booleans(cx, &reader->runs, picks, out);
    case SKUA_PARQUET_PLAIN_VALUES: break;
    }
    return skua_parquet_plain_read(cx, reader->chunk->conversion, &reader->plain, picks, out);
}

/* Decodes the values that exist, and spreads them over their rows. `target` is the place of the first picked row. */
static skua_status read_with_nulls(skua_ctx *cx, skua_parquet_reader *reader, skua_picks picks, uint32_t stored_count,
                                   result *out, void *target) {
    static const skua_string zeros;
    const skua_decode_kernels *kernels = SKUA_KERNELS(cx, decode);
    bool gives_codes = reader->layout == SKUA_PARQUET_CODES;
    size_t width = gives_codes ? sizeof(uint32_t) : out->width;
    if (!out->validity)
        out->validity = skua_validity_new(out->scratch, (size_t)out->count + 64);

    uint32_t value_rows[SKUA_BATCH_ROWS + 1];
    skua_picks values = {.rows = picks.rows ? value_rows : NULL};
    values.count =
        kernels->pick_present(reader->present, reader->rows_passed, picks, value_rows, out->validity, out->done);
    void *dense = skua_arena_take(out->scratch, ((size_t)values.count + SKUA_DECODE_SLACK) * width);
    if (values.count > 0)
        SKUA_TRY(read_values(cx, reader, values, dense));
    SKUA_TRY(skip_values(cx, reader, stored_count - (values.count > 0 ? skua_picks_span(values) : 0)));
    memcpy((uint8_t *)dense + values.count * width,
           gives_codes ? (const void *)&reader->chunk->dictionary.count : &zeros, width);
    kernels->spread(dense, values.count, width, out->validity, out->done, picks.count, target);
    return SKUA_OK;
}

static void look_up_codes(skua_ctx *cx, const skua_parquet_reader *reader, result *out, uint32_t first,
                          uint32_t count) {
    SKUA_KERNELS(cx, decode)
        ->look_up(reader->chunk->entries, out->width, out->codes + first, count, out->values + first * out->width);
}

/* The place for the loaded page's rows. Codes gathered so far become values if this page has none. */
static void *prepare_target(skua_ctx *cx, const skua_parquet_reader *reader, result *out) {
    if (reader->layout == SKUA_PARQUET_CODES) {
        if (!out->codes)
            out->codes = SKUA_TAKE_ARRAY(out->scratch, uint32_t, out->count + SKUA_DECODE_SLACK);
        return out->codes + out->done;
    }
    if (!out->values) {
        out->values = skua_arena_take(out->scratch, out->count * out->width);
        if (out->done > 0)
            look_up_codes(cx, reader, out, 0, out->done);
    }
    return out->values + out->done * out->width;
}

/* The first of `picks` is the page's next row, and all lie within the page. */
static skua_status read_from_page(skua_ctx *cx, skua_parquet_reader *reader, skua_picks picks, result *out) {
    uint32_t span = skua_picks_span(picks);
    uint32_t stored_count =
        reader->present ? SKUA_KERNELS(cx, decode)->count_bits(reader->present, reader->rows_passed, span) : span;
    if (reader->layout == SKUA_PARQUET_PLAIN_VALUES && !picks.rows && stored_count == out->count)
        SKUA_TRY(skua_parquet_plain_borrow(cx, reader->chunk->conversion, &reader->plain, span, &out->borrowed));
    if (!out->borrowed) {
        void *target = prepare_target(cx, reader, out);
        SKUA_TRY(stored_count == span ? read_values(cx, reader, picks, target)
                                      : read_with_nulls(cx, reader, picks, stored_count, out, target));
    }
    if (reader->layout == SKUA_PARQUET_CODES && out->values)
        look_up_codes(cx, reader, out, out->done, picks.count);
    if (out->values && reader->chunk->conversion->physical == SKUA_STRING)
        out->pages_viewed++;
    reader->rows_passed += span;
    out->done += picks.count;
    return SKUA_OK;
}

static skua_status move_to_row(skua_ctx *cx, skua_parquet_reader *reader, int64_t row, const result *out) {
    SKUA_TRY(find_page(cx, reader, row));
    if (!reader->page_is_loaded)
        SKUA_TRY(load_page(cx, reader, out));
    assert(row >= reader->page_start + reader->rows_passed);
    uint32_t distance = (uint32_t)(row - reader->page_start) - reader->rows_passed;
    uint32_t stored_count = reader->present && distance > 0
                                ? SKUA_KERNELS(cx, decode)->count_bits(reader->present, reader->rows_passed, distance)
                                : distance;
    reader->rows_passed += distance;
    return skip_values(cx, reader, stored_count);
}

/* The rows from position `first` of the selection on that are below `limit`. */
static skua_picks picks_below(skua_selection rows, uint32_t first, int64_t limit) {
    uint32_t low = first + 1;
    uint32_t high = rows.count;
    if (skua_selection_row(rows, high - 1) < limit)
        low = high;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (skua_selection_row(rows, middle) < limit)
            low = middle + 1;
        else
            high = middle;
    }
    uint32_t origin = skua_selection_row(rows, first);
    uint32_t count = low - first;
    bool has_gaps = skua_selection_row(rows, low - 1) - origin >= count;
    return has_gaps ? (skua_picks){rows.rows + first, origin, count} : (skua_picks){.count = count};
}

skua_status skua_parquet_read(skua_ctx *cx, skua_arena *scratch, skua_parquet_reader *reader, int64_t window,
                              skua_selection rows, skua_vector *out) {
    const skua_parquet_chunk *chunk = reader->chunk;
    skua_physical physical = chunk->conversion->physical;
    result built = {.scratch = scratch, .count = rows.count, .width = skua_physical_width(physical)};
    while (built.done < rows.count) {
        SKUA_TRY(move_to_row(cx, reader, window + skua_selection_row(rows, built.done), &built));
        SKUA_TRY(read_from_page(cx, reader, picks_below(rows, built.done, reader->page_end - window), &built));
    }
    *out = skua_vector_flat(physical, built.borrowed ? built.borrowed : built.values, built.validity);
    if (!out->values) {
        out->form = SKUA_DICTIONARY;
        out->values = chunk->entries;
        out->codes = built.codes;
        out->dictionary = chunk->dictionary;
    }
    return SKUA_OK;
}
