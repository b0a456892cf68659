/* base/common.h: the status type, attributes and small helpers that every file uses. */
#pragma once

#include <assert.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef enum { SKUA_OK, SKUA_FAILED } skua_status;
typedef struct skua_ctx skua_ctx;

typedef __int128 skua_i128;
typedef unsigned __int128 skua_u128;

typedef struct skua_bytes {
    const uint8_t *data;
    size_t size;
} skua_bytes;

#define SKUA_MUST __attribute__((warn_unused_result))
#define SKUA_INLINE static inline __attribute__((always_inline, unused))
#define SKUA_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define SKUA_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define SKUA_TRY(call) \
    do { \
        if (SKUA_UNLIKELY((call) != SKUA_OK)) \
            return SKUA_FAILED; \
    } while (0)

/* Calls TYPE_release when the variable leaves scope. A release accepts {0} and cannot fail. */
#define SKUA_SCOPED(type) __attribute__((unused, cleanup(type##_release))) type

#define SKUA_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define SKUA_MIN(a, b) ((a) < (b) ? (a) : (b))
#define SKUA_MAX(a, b) ((a) > (b) ? (a) : (b))
#define SKUA_CONTAINER(pointer, type, member) ((type *)(void *)((char *)(pointer) - offsetof(type, member)))

/* Without the NUL. NULL gives none. */
SKUA_INLINE skua_bytes skua_bytes_of(const char *text) {
    return (skua_bytes){(const uint8_t *)text, text ? strlen(text) : 0};
}

/* `multiple` is a power of two. */
SKUA_INLINE size_t skua_round_up(size_t value, size_t multiple) {
    return (value + multiple - 1) & ~(multiple - 1);
}

SKUA_INLINE uint32_t skua_load_u32(const void *unaligned) {
    uint32_t value;
    memcpy(&value, unaligned, sizeof value);
    return value;
}

SKUA_INLINE uint64_t skua_load_u64(const void *unaligned) {
    uint64_t value;
    memcpy(&value, unaligned, sizeof value);
    return value;
}

/* For qsort. */
static inline __attribute__((unused)) int skua_compare_u64(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* The lowest `size` bytes, up to 16. */
SKUA_INLINE void skua_store_big_endian(skua_u128 number, size_t size, void *out) {
    uint64_t halves[] = {__builtin_bswap64((uint64_t)(number >> 64)), __builtin_bswap64((uint64_t)number)};
    memcpy(out, (const uint8_t *)halves + sizeof halves - size, size);
}
