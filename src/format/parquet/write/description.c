#include "format/parquet/write/description.h"

#include "format/parquet/write/plain.h"

enum { CHUNK_BOUND_LENGTH = 512 };

/* Readers that know no count of NaNs would skip a chunk by its bounds although a NaN in it matches. */
static bool bounds_are_safe(const skua_parquet_written_chunk *chunk) {
    return chunk->bounds.nan_count == 0;
}

static bool is_all_coded(const skua_parquet_written_chunk *chunk) {
    return chunk->page_counts[SKUA_PARQUET_RLE_DICTIONARY] == chunk->pages.count;
}

/* The sign of a zero bound is a convention. */
static bool is_float_zero(const skua_value *bound) {
    return (bound->type.id == SKUA_REAL && bound->as.f32 == 0) || (bound->type.id == SKUA_DOUBLE && bound->as.f64 == 0);
}

static void put_statistics(skua_arena *scratch, skua_thrift_struct *parent, const skua_parquet_placed_chunk *placed) {
    const skua_parquet_written_chunk *chunk = placed->chunk;
    bool is_float = skua_type_is_float(placed->column->field->type);
    skua_thrift_struct statistics = skua_thrift_put_struct(parent, 12);
    skua_thrift_put_i64(&statistics, 3, chunk->entry_count - chunk->value_count);
    if (is_all_coded(chunk) && !is_float && !chunk->bounds.min.is_null)
        skua_thrift_put_i64(&statistics, 4, chunk->dictionary_count);

    skua_value min = chunk->bounds.min;
    skua_value max = chunk->bounds.max;
    bool min_is_cut = skua_bound_cut_lower(&min, CHUNK_BOUND_LENGTH);
    bool max_is_cut = skua_bound_cut_upper(scratch, &max, CHUNK_BOUND_LENGTH);
    bool misleads_java = placed->column->field->id > 0 && !skua_bounds_hold_when_signed(&chunk->bounds);
    if (!max.is_null && bounds_are_safe(chunk) && !misleads_java) {
        skua_parquet_put_bound(&statistics, 5, placed->column, &max);
        skua_parquet_put_bound(&statistics, 6, placed->column, &min);
        skua_thrift_put_boolean(&statistics, 7, !max_is_cut && !is_float_zero(&max));
        skua_thrift_put_boolean(&statistics, 8, !min_is_cut && !is_float_zero(&min));
    }
    if (is_float)
        skua_thrift_put_i64(&statistics, 9, chunk->bounds.nan_count);
    skua_thrift_end(&statistics);
}

static void put_encodings(skua_thrift_struct *metadata, const skua_parquet_written_chunk *chunk) {
    uint32_t used = 1U << SKUA_PARQUET_RLE | (uint32_t)(chunk->dictionary_page.size > 0) << SKUA_PARQUET_PLAIN;
    for (int32_t encoding = 0; encoding < SKUA_PARQUET_ENCODING_COUNT; encoding++)
        used |= (uint32_t)(chunk->page_counts[encoding] > 0) << encoding;
    skua_thrift_put_list(metadata, 2, SKUA_THRIFT_I32, (uint32_t)__builtin_popcount(used));
    for (; used; used &= used - 1)
        skua_thrift_put_i32(metadata, 0, __builtin_ctz(used));
}

static void put_page_count(skua_thrift_struct *list, int32_t kind, int32_t encoding, uint32_t count) {
    if (count == 0)
        return;
    skua_thrift_struct entry = skua_thrift_put_struct(list, 0);
    skua_thrift_put_i32(&entry, 1, kind);
    skua_thrift_put_i32(&entry, 2, encoding);
    skua_thrift_put_i32(&entry, 3, (int32_t)count);
    skua_thrift_end(&entry);
}

static void put_page_counts(skua_thrift_struct *metadata, const skua_parquet_written_chunk *chunk, bool is_v2) {
    uint32_t dictionary_pages = chunk->dictionary_page.size > 0;
    uint32_t count = dictionary_pages;
    for (int32_t encoding = 0; encoding < SKUA_PARQUET_ENCODING_COUNT; encoding++)
        count += chunk->page_counts[encoding] > 0;
    skua_thrift_put_list(metadata, 13, SKUA_THRIFT_STRUCT, count);
    put_page_count(metadata, SKUA_PARQUET_DICTIONARY_PAGE, SKUA_PARQUET_PLAIN, dictionary_pages);
    for (int32_t encoding = 0; encoding < SKUA_PARQUET_ENCODING_COUNT; encoding++)
        put_page_count(metadata, is_v2 ? SKUA_PARQUET_DATA_PAGE_V2 : SKUA_PARQUET_DATA_PAGE, encoding,
                       chunk->page_counts[encoding]);
}

static void put_level_counts(skua_thrift_struct *sizes, uint16_t id, const uint64_t *counts, uint8_t highest) {
    if (highest == 0)
        return;
    skua_thrift_put_list(sizes, id, SKUA_THRIFT_I64, highest + 1U);
    for (size_t level = 0; level <= highest; level++)
        skua_thrift_put_i64(sizes, 0, counts[level]);
}

static void put_size_statistics(skua_thrift_struct *metadata, const skua_parquet_placed_chunk *placed) {
    const skua_parquet_written_chunk *chunk = placed->chunk;
    skua_thrift_struct sizes = skua_thrift_put_struct(metadata, 16);
    if (placed->column->storage == SKUA_PARQUET_BYTE_ARRAY)
        skua_thrift_put_i64(&sizes, 1, chunk->plain_size - chunk->value_count * sizeof(uint32_t));
    put_level_counts(&sizes, 2, chunk->repetition_counts, placed->column->repetition_level);
    put_level_counts(&sizes, 3, chunk->definition_counts, placed->column->definition_level);
    skua_thrift_end(&sizes);
}

void skua_parquet_put_chunk_metadata(skua_arena *scratch, const skua_parquet_layout *layout,
                                     const skua_parquet_placed_chunk *placed, skua_buffer *out) {
    const skua_parquet_written_chunk *chunk = placed->chunk;
    skua_thrift_struct metadata = {out};
    skua_thrift_put_i32(&metadata, 1, placed->column->storage);
    put_encodings(&metadata, chunk);
    skua_thrift_put_list(&metadata, 3, SKUA_THRIFT_BINARY, placed->column->path.count);
    SKUA_EACH(name, placed->column->path)
        skua_thrift_put_binary(&metadata, 0, skua_bytes_of(*name));
    skua_thrift_put_i32(&metadata, 4, skua_parquet_codec_number(layout->compression.codec));
    skua_thrift_put_i64(&metadata, 5, chunk->entry_count);
    skua_thrift_put_i64(&metadata, 6, chunk->full_size);
    skua_thrift_put_i64(&metadata, 7, chunk->stored_size);
    skua_thrift_put_i64(&metadata, 9, placed->offset + chunk->dictionary_page.size);
    if (chunk->dictionary_page.size > 0)
        skua_thrift_put_i64(&metadata, 11, placed->offset);
    put_statistics(scratch, &metadata, placed);
    put_page_counts(&metadata, chunk, layout->is_v2);
    if (chunk->bloom_filter.size > 0) {
        skua_thrift_put_i64(&metadata, 14, placed->bloom_offset);
        skua_thrift_put_i32(&metadata, 15, (int32_t)chunk->bloom_filter.size);
    }
    put_size_statistics(&metadata, placed);
    skua_thrift_end(&metadata);
}

static int32_t boundary_order(const skua_parquet_written_chunk *chunk) {
    enum { UNORDERED, ASCENDING, DESCENDING };
    bool ascends = true;
    bool descends = true;
    const skua_parquet_written_page *previous = NULL;
    SKUA_EACH(page, chunk->pages) {
        if (page->is_all_null)
            continue;
        int of_min = previous ? skua_value_compare(&previous->min, &page->min) : 0;
        int of_max = previous ? skua_value_compare(&previous->max, &page->max) : 0;
        ascends &= of_min <= 0 && of_max <= 0;
        descends &= of_min >= 0 && of_max >= 0;
        previous = page;
    }
    return ascends ? ASCENDING : descends ? DESCENDING : UNORDERED;
}

void skua_parquet_put_column_index(const skua_parquet_placed_chunk *placed, skua_buffer *out) {
    const skua_parquet_written_chunk *chunk = placed->chunk;
    bool has_bounds = bounds_are_safe(chunk);
    SKUA_EACH(page, chunk->pages)
        has_bounds &= page->is_all_null || !page->max.is_null;
    if (!has_bounds)
        return;
    skua_thrift_struct index = {out};
    skua_thrift_put_list(&index, 1, SKUA_THRIFT_TRUE, chunk->pages.count);
    SKUA_EACH(page, chunk->pages)
        skua_thrift_put_boolean(&index, 0, page->is_all_null);
    skua_thrift_put_list(&index, 2, SKUA_THRIFT_BINARY, chunk->pages.count);
    SKUA_EACH(page, chunk->pages)
        skua_parquet_put_bound(&index, 0, placed->column, &page->min);
    skua_thrift_put_list(&index, 3, SKUA_THRIFT_BINARY, chunk->pages.count);
    SKUA_EACH(page, chunk->pages)
        skua_parquet_put_bound(&index, 0, placed->column, &page->max);
    skua_thrift_put_i32(&index, 4, boundary_order(chunk));
    skua_thrift_put_list(&index, 5, SKUA_THRIFT_I64, chunk->pages.count);
    SKUA_EACH(page, chunk->pages)
        skua_thrift_put_i64(&index, 0, page->null_count);
    skua_thrift_end(&index);
}

void skua_parquet_put_offset_index(const skua_parquet_placed_chunk *placed, skua_buffer *out) {
    uint64_t offset = placed->offset + placed->chunk->dictionary_page.size;
    skua_thrift_struct index = {out};
    skua_thrift_put_list(&index, 1, SKUA_THRIFT_STRUCT, placed->chunk->pages.count);
    SKUA_EACH(page, placed->chunk->pages) {
        skua_thrift_struct location = skua_thrift_put_struct(&index, 0);
        skua_thrift_put_i64(&location, 1, offset);
        skua_thrift_put_i32(&location, 2, (int32_t)page->bytes.size);
        skua_thrift_put_i64(&location, 3, page->first_row);
        skua_thrift_end(&location);
        offset += page->bytes.size;
    }
    skua_thrift_end(&index);
}
