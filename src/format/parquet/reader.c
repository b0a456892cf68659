#include "format/parquet/reader.h"

#include "format/parquet/levels.h"
#include "format/parquet/peek.h"

enum { MOST_PEEKED_ROWS = 4 };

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
    skua_parquet_pages_start(&reader->pages, chunk, decompressor);
    reader->first_row = first_row;
    reader->page_start = reader->page_end = 0;
    reader->page_is_loaded = reader->has_dictionary = false;
    reader->may_peek = true;
}

void skua_parquet_reader_release(skua_parquet_reader *reader) {
    skua_block_release(&reader->page_block);
    skua_block_release(&reader->previous_page_block);
    skua_block_release(&reader->level_block);
}

static void leave_page(skua_parquet_reader *reader) {
    if (!reader->page_is_loaded && reader->page_end > reader->page_start && reader->page_start >= reader->first_row)
        reader->pages_skipped++;
    reader->page_start = reader->page_end;
    reader->page_is_loaded = false;
}

/* Reads only headers. */
static skua_status find_page(skua_ctx *cx, skua_parquet_reader *reader, int64_t row) {
    const skua_parquet_page *page = &reader->pages.page;
    while (row >= reader->page_end) {
        leave_page(reader);
        SKUA_TRY(skua_parquet_pages_next_data(cx, &reader->pages));
        reader->page_end += page->value_count;
        if (reader->page_end > reader->chunk->row_count)
            return skua_parquet_fail_page(cx, "it holds more rows than the row group");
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

/* Two buffers take turns. Only a window over three or more pages needs more, which then go with the scratch arena. */
static void keep_viewed_page(skua_parquet_reader *reader, const result *out) {
    skua_block spare = reader->previous_page_block;
    if (out->pages_viewed > 1) {
        skua_arena_adopt(out->scratch, spare);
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
    SKUA_TRY(skua_parquet_pages_load(cx, &reader->pages, &reader->page_block, &content));
    skua_parquet_levels repetition, definition;
    SKUA_TRY(skua_parquet_find_levels(cx, &reader->pages.page, 0, reader->chunk->definition_level, &content,
                                      &repetition, &definition));
    SKUA_TRY(skua_parquet_levels_present(cx, definition, &reader->level_block, &reader->present));
    SKUA_TRY(skua_parquet_values_open(cx, reader->pages.decompressor, reader->chunk, &reader->pages.page, content,
                                      &reader->page_block, &reader->values));
    reader->rows_passed = 0;
    reader->page_is_loaded = true;
    reader->has_dictionary = false;
    reader->page_load_ns += skua_clock_monotonic_ns() - start_ns;
    return SKUA_OK;
}

/* Decodes the values that exist, and spreads them over their rows. `target` is the place of the first picked row. */
static skua_status read_with_nulls(skua_ctx *cx, skua_parquet_reader *reader, skua_picks picks, uint32_t stored_count,
                                   result *out, void *target) {
    static const skua_string zeros;
    const skua_decode_kernels *kernels = SKUA_KERNELS(cx, decode);
    bool gives_codes = reader->values.layout == SKUA_PARQUET_CODES;
    size_t width = gives_codes ? sizeof(uint32_t) : out->width;
    if (!out->validity)
        out->validity = skua_validity_new(out->scratch, (size_t)out->count + 64);

    uint32_t value_rows[SKUA_BATCH_ROWS + 1];
    skua_picks values = {.rows = picks.rows ? value_rows : NULL};
    values.count =
        kernels->pick_present(reader->present, reader->rows_passed, picks, value_rows, out->validity, out->done);
    void *dense = skua_arena_take(out->scratch, ((size_t)values.count + SKUA_DECODE_SLACK) * width);
    if (values.count > 0)
        SKUA_TRY(skua_parquet_values_read(cx, &reader->values, values, dense));
    SKUA_TRY(
        skua_parquet_values_skip(cx, &reader->values, stored_count - (values.count > 0 ? skua_picks_span(values) : 0)));
    memcpy((uint8_t *)dense + values.count * width, gives_codes ? (const void *)&reader->values.code_count : &zeros,
           width);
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
    if (reader->values.layout == SKUA_PARQUET_CODES) {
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
    if (reader->values.layout == SKUA_PARQUET_PLAIN_VALUES && !picks.rows && stored_count == out->count)
        SKUA_TRY(skua_parquet_plain_borrow(cx, reader->chunk->conversion, &reader->values.plain, span, &out->borrowed));
    if (!out->borrowed) {
        void *target = prepare_target(cx, reader, out);
        SKUA_TRY(stored_count == span ? skua_parquet_values_read(cx, &reader->values, picks, target)
                                      : read_with_nulls(cx, reader, picks, stored_count, out, target));
    }
    if (reader->values.layout == SKUA_PARQUET_CODES && out->values)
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
    return skua_parquet_values_skip(cx, &reader->values, stored_count);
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

static skua_status load_dictionary(skua_ctx *cx, skua_parquet_reader *reader) {
    int64_t start_ns = skua_clock_monotonic_ns();
    SKUA_TRY(skua_parquet_values_load_dictionary(cx, reader->pages.decompressor, &reader->values));
    reader->has_dictionary = true;
    reader->page_load_ns += skua_clock_monotonic_ns() - start_ns;
    return SKUA_OK;
}

/* A chunk's first few rows may be its only ones, as in a lookup. If they are not, they lie early, where a peek is
 * cheap. */
static skua_status begin_peek(skua_ctx *cx, skua_parquet_reader *reader, int64_t window, skua_selection rows,
                              skua_parquet_pages *dictionary, bool *peeks) {
    *peeks = reader->may_peek && rows.count <= MOST_PEEKED_ROWS && reader->values.layout == SKUA_PARQUET_CODES &&
             window + skua_selection_row(rows, rows.count - 1) < reader->page_end &&
             cx->query->settings.late_materialization_enabled;
    reader->may_peek = false;
    if (!*peeks)
        return SKUA_OK;
    skua_parquet_pages_start(dictionary, reader->chunk, reader->pages.decompressor);
    SKUA_TRY(skua_parquet_peek_begin(cx, dictionary, peeks));
    if (*peeks)
        reader->values.code_count = dictionary->page.value_count;
    return SKUA_OK;
}

skua_status skua_parquet_read(skua_ctx *cx, skua_arena *scratch, skua_parquet_reader *reader, int64_t window,
                              skua_selection rows, skua_vector *out) {
    const skua_parquet_chunk *chunk = reader->chunk;
    skua_physical physical = chunk->conversion->physical;
    result built = {.scratch = scratch, .count = rows.count, .width = skua_physical_width(physical)};
    skua_parquet_pages dictionary;
    bool peeks = false;
    while (built.done < rows.count) {
        SKUA_TRY(move_to_row(cx, reader, window + skua_selection_row(rows, built.done), &built));
        SKUA_TRY(begin_peek(cx, reader, window, rows, &dictionary, &peeks));
        if (!peeks && !reader->has_dictionary)
            SKUA_TRY(load_dictionary(cx, reader));
        SKUA_TRY(read_from_page(cx, reader, picks_below(rows, built.done, reader->page_end - window), &built));
    }
    if (peeks) {
        int64_t start_ns = skua_clock_monotonic_ns();
        built.values = skua_arena_take(scratch, rows.count * built.width);
        SKUA_TRY(skua_parquet_peek(cx, scratch, &dictionary, built.codes, rows.count, built.values));
        reader->page_load_ns += skua_clock_monotonic_ns() - start_ns;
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
