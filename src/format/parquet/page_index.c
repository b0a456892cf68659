#include "format/parquet/page_index.h"

enum { NULL_PAGES = 1, MINS = 2, MAXES = 3, NULL_COUNTS = 5 };

/* A cursor of its own over one of the index's lists, so that they can be read side by side. */
typedef struct list {
    skua_thrift thrift;
    skua_thrift_field item;
    uint32_t count; /* 0 if the list is absent */
} list;

/* Notes where the lists with ids below `count` begin. False if the struct is damaged. */
static bool find_lists(skua_bytes bytes, list *lists, size_t count) {
    skua_thrift thrift = skua_thrift_open(bytes.data, bytes.size);
    for (skua_thrift_field field = {0}; skua_thrift_next(&thrift, &field);) {
        if (field.id < count && field.type == SKUA_THRIFT_LIST) {
            list *found = &lists[field.id];
            found->thrift = thrift;
            found->count = skua_thrift_list(&found->thrift, field, &found->item);
        }
        skua_thrift_skip(&thrift, field);
    }
    return !thrift.failed;
}

static bool decode_rows(list *locations, int64_t row_count, skua_parquet_indexed_page *pages) {
    skua_thrift *thrift = &locations->thrift;
    for (uint32_t index = 0; index < locations->count && skua_thrift_enter(thrift, locations->item); index++) {
        int64_t first_row = -1;
        for (skua_thrift_field field = {0}; skua_thrift_next(thrift, &field);) {
            if (field.id == 3)
                first_row = skua_thrift_integer(thrift, field);
            else
                skua_thrift_skip(thrift, field);
        }
        if (first_row >= row_count || (index == 0 ? first_row != 0 : first_row <= pages[index - 1].first_row))
            return false;
        pages[index] = (skua_parquet_indexed_page){.first_row = first_row, .end_row = row_count};
        if (index > 0)
            pages[index - 1].end_row = first_row;
    }
    return !thrift->failed;
}

/* A page that is said to hold only NULLs must have the count to show for it: writers that kept no statistics have
 * marked every page so. */
static bool decode_page(skua_ctx *cx, const skua_parquet_chunk_info *chunk, const skua_parquet_conversion *conversion,
                        list *lists, skua_parquet_indexed_page *page) {
    bool is_all_null = skua_thrift_byte(&lists[NULL_PAGES].thrift) == SKUA_THRIFT_TRUE;
    skua_bytes min = skua_thrift_binary(&lists[MINS].thrift, lists[MINS].item);
    skua_bytes max = skua_thrift_binary(&lists[MAXES].thrift, lists[MAXES].item);
    list *counts = &lists[NULL_COUNTS];
    int64_t null_count = counts->count > 0 ? skua_thrift_integer(&counts->thrift, counts->item) : -1;
    int64_t row_count = page->end_row - page->first_row;
    if (lists[MINS].thrift.failed || lists[MAXES].thrift.failed || counts->thrift.failed || null_count > row_count ||
        (null_count >= 0 && is_all_null != (null_count == row_count)) ||
        (is_all_null && chunk->leaf->definition_level == 0))
        return false;
    skua_parquet_statistics *known = &page->statistics;
    known->null_count = SKUA_MAX(null_count, -1);
    if (is_all_null || !chunk->leaf->has_known_order || !skua_parquet_decode_bounds(cx, conversion, min, max, known))
        known->min = known->max = skua_value_null(conversion->type);
    return true;
}

/* Counts are believed if they add up to the chunk's, and the index is not if they contradict it. */
static bool check_counts(skua_parquet_statistics whole, skua_parquet_page_index index) {
    int64_t sum = 0;
    for (const skua_parquet_indexed_page *page = index.pages; page < index.pages + index.count; page++)
        sum = sum < 0 || page->statistics.null_count < 0 ? -1 : sum + page->statistics.null_count;
    for (skua_parquet_indexed_page *page = index.pages; page < index.pages + index.count; page++) {
        if (sum < 0 || whole.null_count < 0)
            page->statistics.null_count = whole.null_count == 0 ? 0 : -1;
        page->statistics.nan_count = whole.nan_count == 0 ? 0 : -1;
    }
    return sum < 0 || whole.null_count < 0 || sum == whole.null_count;
}

skua_status skua_parquet_page_index_decode(skua_ctx *cx, skua_arena *arena, const skua_parquet_footer *footer,
                                           const skua_parquet_chunk_info *chunk,
                                           const skua_parquet_conversion *conversion, skua_bytes column_index,
                                           skua_bytes offset_index, skua_parquet_page_index *out) {
    *out = (skua_parquet_page_index){0};
    list offset_lists[2] = {0};
    list lists[NULL_COUNTS + 1] = {0};
    if (!find_lists(offset_index, offset_lists, SKUA_COUNT_OF(offset_lists)) ||
        !find_lists(column_index, lists, SKUA_COUNT_OF(lists)))
        return SKUA_OK;
    list *locations = &offset_lists[1];
    uint32_t count = locations->count;
    if (count == 0 || count > chunk->row_count || lists[NULL_PAGES].count != count || lists[MINS].count != count ||
        lists[MAXES].count != count || (lists[NULL_COUNTS].count > 0 && lists[NULL_COUNTS].count != count))
        return SKUA_OK;

    skua_parquet_page_index index = {.count = count};
    SKUA_TRY(skua_arena_alloc(cx, arena, count, sizeof *index.pages, &index.pages));
    bool is_sound = decode_rows(locations, chunk->row_count, index.pages);
    for (uint32_t page = 0; page < count && is_sound; page++)
        is_sound = decode_page(cx, chunk, conversion, lists, &index.pages[page]);
    if (is_sound && check_counts(skua_parquet_chunk_statistics(cx, footer, chunk, conversion), index))
        *out = index;
    return SKUA_OK;
}
