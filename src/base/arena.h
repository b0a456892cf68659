/* base/arena.h: memory with one lifetime, and growable lists inside it.
 * An arena belongs to one thread at a time. What it holds never moves, so other threads may read it. */
#pragma once

#include "base/memory.h"

typedef struct skua_arena {
    uint8_t *next;
    uint8_t *end;
    struct skua_arena_chunk *chunk;
    struct skua_arena_chunk *spare;
    struct skua_arena_cleanup *cleanups;
    skua_budget *budget; /* NULL: not charged */
} skua_arena;

typedef struct skua_arena_mark {
    struct skua_arena_chunk *chunk;
    uint8_t *next;
    struct skua_arena_cleanup *cleanups;
} skua_arena_mark;

/* An empty arena charged to the query of `cx`. {0} is an empty arena that is charged to nothing. */
skua_arena skua_arena_for(skua_ctx *cx);
/* An arena that is released with `parent`. Hand it to another thread that must allocate on its own. */
skua_arena *skua_arena_child(skua_arena *parent);
void skua_arena_release(skua_arena *arena);
/* Forgets the contents and keeps the memory, so that the next batch finds it in the cache. */
void skua_arena_reset(skua_arena *arena);
/* Frees the memory that a reset or a rewind has kept. */
void skua_arena_trim(skua_arena *arena);
skua_arena_mark skua_arena_save(const skua_arena *arena);
void skua_arena_rewind(skua_arena *arena, skua_arena_mark mark);
/* What its own chunks take, without those of its children. */
size_t skua_arena_size(const skua_arena *arena);
/* Calls `release(object)` when the arena is released, reset or rewound past this point; latest first. */
void skua_arena_defer(skua_arena *arena, void (*release)(void *), void *object);
/* Takes the block over, and releases it likewise. Gives where it now lies. */
skua_block *skua_arena_adopt(skua_arena *arena, skua_block block);

/* Sizes bounded by the batch or by the statement: never NULL, not zeroed, 16-byte aligned. May overdraw the budget. */
void *skua_arena_take(skua_arena *arena, size_t size);
void *skua_arena_zeroed(skua_arena *arena, size_t size);
void *skua_arena_copy(skua_arena *arena, const void *data, size_t size);
/* Sizes that come from data or a file: charged first, and can fail. Not zeroed. Checks `count * item_size`. */
SKUA_MUST skua_status skua_arena_alloc(skua_ctx *cx, skua_arena *arena, size_t count, size_t item_size, void *out);

char *skua_arena_text(skua_arena *arena, const char *text, size_t length); /* adds the NUL */
char *skua_arena_copy_text(skua_arena *arena, const char *text);           /* NULL gives NULL */
SKUA_PRINTF(2) char *skua_arena_format(skua_arena *arena, const char *format, ...);

#define SKUA_NEW(arena, type) ((type *)skua_arena_zeroed(arena, sizeof(type)))
#define SKUA_NEW_ARRAY(arena, type, count) ((type *)skua_arena_zeroed(arena, sizeof(type) * (size_t)(count)))
#define SKUA_TAKE_ARRAY(arena, type, count) ((type *)skua_arena_take(arena, sizeof(type) * (size_t)(count)))

/* A list is {0} when empty. Copies of the struct share `items`: push to only one of them. */
#define SKUA_LIST(type) \
    struct { \
        type *items; \
        uint32_t count; \
        uint32_t capacity; \
    }

void *skua_list_grow(skua_arena *arena, void *items, uint32_t count, uint32_t *capacity, size_t item_size);

#define SKUA_PUSH(arena, list, ...) \
    do { \
        __typeof__(*(list)->items) pushed_ = __VA_ARGS__; \
        if ((list)->count >= (list)->capacity) \
            (list)->items = skua_list_grow(arena, (list)->items, (list)->count, &(list)->capacity, sizeof pushed_); \
        (list)->items[(list)->count++] = pushed_; \
    } while (0)

/* `item` points at each element in turn. */
#define SKUA_EACH(item, list) \
    for (__typeof__(&*(list).items) item = (list).items; item && item < (list).items + (list).count; item++)
