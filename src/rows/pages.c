#include "rows/pages.h"

enum { PAGE_BYTES = 64 * 1024 - SKUA_PADDING };

void skua_row_pages_release(skua_row_pages *pages) {
    for (skua_row_page *page = pages->first, *next; page; page = next) {
        next = page->next;
        skua_block block = page->block;
        skua_block_release(&block);
    }
    *pages = (skua_row_pages){0};
}

static void release_owned(void *pages) {
    skua_row_pages_release(pages);
}

void skua_row_pages_own(skua_arena *arena, skua_row_pages *pages) {
    skua_arena_defer(arena, release_owned, pages);
}

void skua_row_pages_take(skua_row_pages *pages, skua_row_pages *from) {
    if (!from->first)
        return;
    *(pages->last ? &pages->last->next : &pages->first) = from->first;
    pages->last = from->last;
    *from = (skua_row_pages){0};
}

size_t skua_row_pages_count(const skua_row_pages *pages) {
    size_t count = 0;
    for (const skua_row_page *page = pages->first; page; page = page->next)
        count += page->count;
    return count;
}

skua_status skua_row_pages_grow(skua_ctx *cx, skua_row_pages *pages, size_t row_size) {
    skua_block block;
    SKUA_TRY(skua_block_take(cx, &cx->query->budget, SKUA_MAX(PAGE_BYTES, sizeof(skua_row_page) + row_size), &block));
    skua_row_page *page = (skua_row_page *)(void *)block.data;
    *page = (skua_row_page){.block = block, .capacity = (uint32_t)((block.size - sizeof *page) / row_size)};
    skua_row_pages_take(pages, &(skua_row_pages){page, page});
    return SKUA_OK;
}

skua_status skua_row_pages_append(skua_ctx *cx, skua_row_pages *pages, skua_arena *heap, const skua_row_layout *layout,
                                  const skua_vector *vectors, uint32_t count, uint8_t **addresses) {
    size_t row_size = layout->row_size;
    for (uint32_t first = 0; first < count;) {
        if (!pages->last || pages->last->count == pages->last->capacity)
            SKUA_TRY(skua_row_pages_grow(cx, pages, row_size));
        skua_row_page *page = pages->last;
        uint32_t fitting = SKUA_MIN(count - first, page->capacity - page->count);
        uint8_t *rows = page->rows + page->count * row_size;
        SKUA_TRY(skua_rows_write(cx, heap, layout, vectors, first, fitting, rows));
        for (uint32_t row = 0; addresses && row < fitting; row++)
            addresses[first + row] = rows + row * row_size;
        page->count += fitting;
        first += fitting;
    }
    return SKUA_OK;
}

uint32_t skua_row_cursor_next(skua_row_cursor *cursor, size_t row_size, uint32_t limit, uint8_t **addresses) {
    while (cursor->page && cursor->row == cursor->page->count)
        *cursor = (skua_row_cursor){.page = cursor->page->next};
    if (!cursor->page)
        return 0;
    uint32_t count = SKUA_MIN(limit, cursor->page->count - cursor->row);
    uint8_t *rows = cursor->page->rows + cursor->row * row_size;
    for (uint32_t row = 0; row < count; row++)
        addresses[row] = rows + row * row_size;
    cursor->row += count;
    return count;
}
