#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/query.h"
#include "base/sanitizer.h"

enum { ALIGNMENT = 16, FIRST_CHUNK_BYTES = 4096, LARGEST_CHUNK_BYTES = 256 * 1024 };

/* Under the sanitizer each allocation has its own padding, and then a poisoned gap. */
enum { GAP_BYTES = SKUA_ADDRESS_SANITIZER ? SKUA_PADDING + ALIGNMENT : 0 };

typedef struct skua_arena_chunk {
    skua_block block;
    struct skua_arena_chunk *previous;
    _Alignas(64) uint8_t bytes[];
} chunk;

typedef struct skua_arena_cleanup {
    void (*release)(void *);
    void *object;
    struct skua_arena_cleanup *previous;
} cleanup;

static size_t capacity_of(const chunk *item) {
    return item->block.size - sizeof *item;
}

static void enter(skua_arena *arena, chunk *item) {
    item->previous = arena->chunk;
    arena->chunk = item;
    arena->next = item->bytes;
    arena->end = item->bytes + capacity_of(item);
    SKUA_POISON(item->bytes, capacity_of(item));
}

static void free_chunk(chunk *item) {
    skua_block block = item->block;
    SKUA_UNPOISON(block.data, block.size);
    skua_block_release(&block);
}

/* A spare that is too small is freed on the way, so that spares cannot pile up. */
static bool enter_spare(skua_arena *arena, size_t size) {
    while (arena->spare) {
        chunk *item = arena->spare;
        arena->spare = item->previous;
        if (capacity_of(item) >= size) {
            enter(arena, item);
            return true;
        }
        free_chunk(item);
    }
    return false;
}

static size_t next_block_size(const skua_arena *arena, size_t size) {
    size_t doubled = arena->chunk ? (arena->chunk->block.size + SKUA_PADDING) * 2 : FIRST_CHUNK_BYTES;
    return SKUA_MAX(SKUA_MIN(doubled, LARGEST_CHUNK_BYTES) - SKUA_PADDING, size + sizeof(chunk));
}

static void enter_block(skua_arena *arena, skua_block block) {
    chunk *item = (chunk *)(void *)block.data;
    item->block = block;
    enter(arena, item);
}

static size_t footprint(size_t size) {
    return skua_round_up(size, ALIGNMENT) + GAP_BYTES;
}

static bool has_room(skua_arena *arena, size_t size) {
    return (arena->chunk && size <= (size_t)(arena->end - arena->next)) || enter_spare(arena, size);
}

void *skua_arena_take(skua_arena *arena, size_t size) {
    size_t needed = footprint(size);
    if (SKUA_UNLIKELY(!has_room(arena, needed)))
        enter_block(arena, skua_block_overdraw(arena->budget, next_block_size(arena, needed)));
    void *data = arena->next;
    arena->next += needed;
    SKUA_UNPOISON(data, size + SKUA_PADDING);
    return data;
}

skua_status skua_arena_alloc(skua_ctx *cx, skua_arena *arena, size_t count, size_t item_size, void *out) {
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size) || size > SIZE_MAX / 2)
        return skua_budget_fail(cx, arena->budget);
    if (!has_room(arena, footprint(size))) {
        skua_block block;
        SKUA_TRY(skua_block_take(cx, arena->budget, next_block_size(arena, footprint(size)), &block));
        enter_block(arena, block);
    }
    void *data = skua_arena_take(arena, size);
    memcpy(out, &data, sizeof data);
    return SKUA_OK;
}

void *skua_arena_zeroed(skua_arena *arena, size_t size) {
    return memset(skua_arena_take(arena, size), 0, size);
}

void *skua_arena_copy(skua_arena *arena, const void *data, size_t size) {
    void *copy = skua_arena_take(arena, size);
    return size ? memcpy(copy, data, size) : copy;
}

char *skua_arena_text(skua_arena *arena, const char *text, size_t length) {
    char *copy = skua_arena_take(arena, length + 1);
    if (length > 0)
        memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

char *skua_arena_copy_text(skua_arena *arena, const char *text) {
    return text ? skua_arena_text(arena, text, strlen(text)) : NULL;
}

char *skua_arena_format(skua_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    size_t size = (size_t)SKUA_MAX(length, 0) + 1;
    char *text = skua_arena_zeroed(arena, size);
    va_start(arguments, format);
    (void)vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void *skua_list_grow(skua_arena *arena, void *items, uint32_t count, uint32_t *capacity, size_t item_size) {
    *capacity = SKUA_MAX(count * 2, 4);
    void *grown = skua_arena_take(arena, *capacity * item_size);
    return count ? memcpy(grown, items, count * item_size) : grown;
}

skua_arena skua_arena_for(skua_ctx *cx) {
    return (skua_arena){.budget = &cx->query->budget};
}

static void release_child(void *child) {
    skua_arena_release(child);
}

skua_arena *skua_arena_child(skua_arena *parent) {
    skua_arena *child = SKUA_NEW(parent, skua_arena);
    child->budget = parent->budget;
    skua_arena_defer(parent, release_child, child);
    return child;
}

void skua_arena_defer(skua_arena *arena, void (*release)(void *), void *object) {
    cleanup *item = SKUA_NEW(arena, cleanup);
    *item = (cleanup){.release = release, .object = object, .previous = arena->cleanups};
    arena->cleanups = item;
}

size_t skua_arena_size(const skua_arena *arena) {
    size_t size = 0;
    for (const chunk *item = arena->chunk; item; item = item->previous)
        size += item->block.size;
    return size;
}

skua_arena_mark skua_arena_save(const skua_arena *arena) {
    return (skua_arena_mark){.chunk = arena->chunk, .next = arena->next, .cleanups = arena->cleanups};
}

void skua_arena_rewind(skua_arena *arena, skua_arena_mark mark) {
    while (arena->cleanups != mark.cleanups) {
        cleanup *item = arena->cleanups;
        arena->cleanups = item->previous;
        item->release(item->object);
    }
    while (arena->chunk != mark.chunk) {
        chunk *item = arena->chunk;
        arena->chunk = item->previous;
        item->previous = arena->spare;
        arena->spare = item;
        SKUA_POISON(item->bytes, capacity_of(item));
    }
    arena->next = mark.next;
    arena->end = mark.chunk ? mark.chunk->bytes + capacity_of(mark.chunk) : NULL;
    if (mark.chunk)
        SKUA_POISON(arena->next, (size_t)(arena->end - arena->next));
}

void skua_arena_reset(skua_arena *arena) {
    skua_arena_rewind(arena, (skua_arena_mark){0});
}

void skua_arena_trim(skua_arena *arena) {
    enter_spare(arena, SIZE_MAX);
}

void skua_arena_release(skua_arena *arena) {
    skua_arena_reset(arena);
    skua_arena_trim(arena);
}

static void release_block(void *block) {
    skua_block_release(block);
}

skua_block *skua_arena_adopt(skua_arena *arena, skua_block block) {
    skua_block *kept = skua_arena_copy(arena, &block, sizeof block);
    skua_arena_defer(arena, release_block, kept);
    return kept;
}
