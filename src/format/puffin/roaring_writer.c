#include "format/puffin/roaring_writer.h"

#include "format/puffin/roaring_format.h"
#include "vector/vector.h"

enum { CONTAINER_WORDS = CONTAINER_SPAN / 64, BUCKET_WORDS = CONTAINER_WORDS * CONTAINER_SPAN };

typedef struct container {
    const uint64_t *words;
    uint32_t word_count;
    uint32_t key;
    uint32_t count;
    uint32_t run_count;
} container;
typedef SKUA_LIST(container) containers;

static void put_half(skua_buffer *out, uint32_t number) {
    skua_buffer_append_byte(out, (char)number);
    skua_buffer_append_byte(out, (char)(number >> 8));
}

static void put_word(skua_buffer *out, uint32_t number) {
    skua_buffer_append(out, &number, sizeof number);
}

/* The bits of a word that differ from the bit before them: where a run begins, and just after it ends. */
static uint64_t edges_at(const container *one, uint32_t index) {
    uint64_t word = index < one->word_count ? one->words[index] : 0;
    return word ^ (word << 1 | (index > 0 ? one->words[index - 1] >> 63 : 0));
}

static size_t size_without_runs(const container *one) {
    return one->count <= LARGEST_ARRAY ? 2 * (size_t)one->count : CONTAINER_SPAN / 8;
}

static size_t size_as_runs(const container *one) {
    return 2 + 4 * (size_t)one->run_count;
}

static bool has_runs(const container *one) {
    return size_as_runs(one) < size_without_runs(one);
}

static containers survey(skua_arena *arena, const uint64_t *words, size_t word_count) {
    containers all = {0};
    for (size_t first = 0; first < word_count; first += CONTAINER_WORDS) {
        container one = {words + first, (uint32_t)SKUA_MIN(word_count - first, CONTAINER_WORDS),
                         (uint32_t)(first / CONTAINER_WORDS)};
        for (uint32_t index = 0; index < one.word_count; index++) {
            if (one.words[index] == 0)
                continue;
            one.count += (uint32_t)__builtin_popcountll(one.words[index]);
            one.run_count += (uint32_t)__builtin_popcountll(edges_at(&one, index) & one.words[index]);
        }
        if (one.count > 0)
            SKUA_PUSH(arena, &all, one);
    }
    return all;
}

static void put_runs(skua_buffer *out, const container *one) {
    put_half(out, one->run_count);
    uint32_t start = 0;
    bool is_inside = false;
    for (uint32_t index = 0; index <= one->word_count; index++) {
        for (uint64_t edges = edges_at(one, index); edges; edges &= edges - 1, is_inside = !is_inside) {
            uint32_t place = index * 64 + (uint32_t)__builtin_ctzll(edges);
            put_half(out, is_inside ? place - start - 1 : place);
            start = place;
        }
    }
}

static void put_container(skua_buffer *out, const container *one) {
    if (has_runs(one)) {
        put_runs(out, one);
    } else if (one->count <= LARGEST_ARRAY) {
        for (uint32_t index = 0; index < one->word_count; index++)
            for (uint64_t bits = one->words[index]; bits; bits &= bits - 1)
                put_half(out, index * 64 + (uint32_t)__builtin_ctzll(bits));
    } else {
        skua_buffer_append(out, one->words, one->word_count * sizeof *one->words);
        for (uint32_t index = one->word_count; index < CONTAINER_WORDS; index++)
            skua_buffer_append(out, &(uint64_t){0}, sizeof(uint64_t));
    }
}

static void put_bucket(skua_buffer *out, containers all) {
    size_t start = out->size;
    bool any_has_runs = false;
    SKUA_EACH(one, all)
        any_has_runs |= has_runs(one);
    put_word(out, any_has_runs ? COOKIE_WITH_RUNS | (all.count - 1) << 16 : COOKIE_WITHOUT_RUNS);
    if (!any_has_runs)
        put_word(out, all.count);
    for (uint32_t first = 0; any_has_runs && first < all.count; first += 8) {
        uint32_t flags = 0;
        for (uint32_t index = first; index < SKUA_MIN(first + 8, all.count); index++)
            flags |= (uint32_t)has_runs(&all.items[index]) << (index - first);
        skua_buffer_append_byte(out, (char)flags);
    }
    SKUA_EACH(one, all)
        put_word(out, one->key | (one->count - 1) << 16);
    if (!any_has_runs || all.count >= FEWEST_CONTAINERS_WITH_OFFSETS) {
        size_t offset = out->size - start + all.count * sizeof(uint32_t);
        SKUA_EACH(one, all) {
            put_word(out, (uint32_t)offset);
            offset += has_runs(one) ? size_as_runs(one) : size_without_runs(one);
        }
    }
    SKUA_EACH(one, all)
        put_container(out, one);
}

skua_status skua_roaring_put(skua_ctx *cx, skua_buffer *out, const uint64_t *bits, uint64_t row_count,
                             uint64_t *cardinality) {
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    size_t word_count = skua_bit_words(row_count);
    size_t start = out->size;
    uint64_t bucket_count = 0;
    skua_buffer_extend(out, sizeof bucket_count);
    *cardinality = 0;
    for (size_t first = 0; first < word_count; first += BUCKET_WORDS) {
        containers all = survey(&arena, bits + first, SKUA_MIN(word_count - first, BUCKET_WORDS));
        if (all.count == 0)
            continue;
        SKUA_EACH(one, all)
            *cardinality += one->count;
        put_word(out, (uint32_t)(first / BUCKET_WORDS));
        put_bucket(out, all);
        bucket_count++;
    }
    SKUA_TRY(skua_buffer_check(cx, out));
    memcpy(out->block.data + start, &bucket_count, sizeof bucket_count);
    return SKUA_OK;
}
