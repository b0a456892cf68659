/* Both builds of the Snappy and zstd decoders must give back what the libraries compressed, and keep within their
 * buffers whatever the damage. */
#include "kernel_support.h"

#include <snappy-c.h>
#include <zstd.h>

#include "format/codec.h"
#include "format/zstd/decoder.h"
#include "kernel/snappy.h"

enum { GUARD_BYTES = 128, GUARD = 0xA5, WORD_COUNT = 200, LONGEST_WORD = 300 };
typedef enum { COUNTING, NUMBERS, SKEWED_BYTES, SHORT_WORDS, LONG_WORDS, CYCLES, NOISE, SHAPE_COUNT } shape;

static size_t add_some(test_query *test, shape kind, const uint8_t *words, size_t at, uint8_t *out) {
    uint64_t number = kind == COUNTING ? at / 8 : test_random(test) >> (kind == NOISE ? 0 : 41);
    size_t word = test_below(test, WORD_COUNT), size = 1 + word * word % (kind == SHORT_WORDS ? 24 : LONGEST_WORD);
    switch (kind) {
    case SKEWED_BYTES: out[0] = (uint8_t)(__builtin_ctzll(number | 1 << 20) * 3 + (int)test_below(test, 3)); return 1;
    case SHORT_WORDS:
    case LONG_WORDS: memcpy(out, words + word * LONGEST_WORD, size); return size;
    case CYCLES:
        for (size_t index = 0; index < size; index++)
            out[index] = words[number % 1000 + index % (1 + word % 40)];
        return size;
    default: memcpy(out, &number, sizeof number); return sizeof number;
    }
}

/* Long ones change their shape on the way. */
static skua_bytes sample(test_query *test, skua_arena *arena, shape kind, size_t size) {
    uint8_t *words = skua_arena_take(arena, (size_t)WORD_COUNT * LONGEST_WORD),
            *data = skua_arena_take(arena, size + LONGEST_WORD);
    for (size_t index = 0; index < (size_t)WORD_COUNT * LONGEST_WORD; index++)
        words[index] = (uint8_t)('a' + test_below(test, 26));
    for (size_t at = 0; at < size;)
        at += add_some(test, (shape)((kind + at / 300000) % SHAPE_COUNT), words, at, data + at);
    return (skua_bytes){data, size};
}

/* Level 0 is Snappy. */
static skua_bytes compress(skua_arena *arena, skua_bytes data, int level) {
    size_t size = 2 * data.size + 100;
    char *room = skua_arena_take(arena, size);
    if (level == 0)
        assert_int_equal(snappy_compress((const char *)data.data, data.size, room, &size), SNAPPY_OK);
    else
        size = ZSTD_compress(room, size, data.data, data.size, level);
    return (skua_bytes){skua_arena_copy(arena, room, size), size};
}

static skua_bytes decode(test_query *test, skua_arena *arena, int level, skua_bytes input, size_t size, size_t wanted) {
    static skua_zstd_workspace workspace;
    uint8_t *output = memset(skua_arena_take(arena, size + GUARD_BYTES), GUARD, size + GUARD_BYTES);
    size_t written = level != 0 ? skua_zstd_decode(&test->cx, &workspace, input, output, size, wanted)
                                : size * SKUA_KERNELS(&test->cx, snappy)->decode(input, output, size);
    for (size_t index = size; index < size + GUARD_BYTES; index++)
        assert_int_equal(output[index], GUARD);
    return (skua_bytes){output, written};
}

static void check_sample(test_query *test, shape kind, size_t size, int level) {
    SKUA_SCOPED(skua_arena) arena = {0};
    skua_bytes data = sample(test, &arena, kind, size), input = compress(&arena, data, level);
    skua_bytes whole = decode(test, &arena, level, input, size, size);
    assert_int_equal(whole.size, size);
    assert_memory_equal(whole.data, data.data, size);
    size_t wanted = test_below(test, size);
    skua_bytes start = decode(test, &arena, level, input, size, wanted);
    assert_in_range(start.size, SKUA_MAX(wanted, 1), level == 0 ? size : wanted + SKUA_ZSTD_BLOCK_BYTES);
    assert_memory_equal(start.data, data.data, start.size);
    assert_int_equal(decode(test, &arena, level, input, size + 1, size + 1).size, 0);
    assert_int_equal(decode(test, &arena, level, input, size - 1, size - 1).size, 0);
    assert_int_equal(decode(test, &arena, level, (skua_bytes){input.data, input.size - 1}, size, size).size, 0);
    for (int round = 0; round < (size < 10000 ? 30 : 2); round++) {
        uint8_t *damaged = skua_arena_copy(&arena, input.data, input.size);
        damaged[test_below(test, input.size)] ^= (uint8_t)(1 << test_below(test, 8));
        decode(test, &arena, level, (skua_bytes){damaged, input.size}, size, size);
    }
}

static void every_shape_comes_back(void **state) {
    test_query *test = *state;
    static const int levels[] = {0, -3, 1, 3, 9, 16};
    static const size_t sizes[] = {2, 17, 100, 400, 3000, 50000, 400000};
    for (int build = 0; build < 2; build++, test->query.use_avx2 = false)
        for (shape kind = 0; kind < SHAPE_COUNT; kind++)
            for (size_t level = 0; level < SKUA_COUNT_OF(levels); level++)
                for (size_t size = 0; size < SKUA_COUNT_OF(sizes) - (levels[level] > 3); size++)
                    check_sample(test, kind, sizes[size] + test_below(test, sizes[size] / 2), levels[level]);
}

static void the_library_takes_checksums_and_several_frames(void **state) {
    test_query *test = *state;
    SKUA_SCOPED(skua_decompressor) decompressor = {0};
    skua_bytes data = sample(test, &test->arena, SHORT_WORDS, 2000);
    uint8_t *input = skua_arena_take(&test->arena, 5000), output[2000];
    ZSTD_CCtx *context = ZSTD_createCCtx();
    size_t size = ZSTD_compress2(context, input, 5000, data.data, 1000);
    size += ZSTD_compress2(context, input + size, 5000 - size, data.data + 1000, 1000);
    assert_int_equal(
        skua_decompress(&test->cx, &decompressor, SKUA_CODEC_ZSTD, (skua_bytes){input, size}, output, 2000), SKUA_OK);
    assert_memory_equal(output, data.data, 2000);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    size = ZSTD_compress2(context, input, 5000, data.data, 2000);
    ZSTD_freeCCtx(context);
    for (int is_damaged = 0; is_damaged < 2; is_damaged++, input[size - 1]++)
        assert_int_equal(
            skua_decompress(&test->cx, &decompressor, SKUA_CODEC_ZSTD, (skua_bytes){input, size}, output, 2000),
            is_damaged ? SKUA_FAILED : SKUA_OK);
}

/* The library never writes these. */
static void snappy_takes_far_copies_and_long_forms(void **state) {
    test_query *test = *state;
    static const uint8_t input[17 + SKUA_PADDING] = {10,         63 << 2, 2, 0, 0, 0,          'a', 'b', 'c',
                                                     4 << 2 | 3, 3,       0, 0, 0, 1 << 2 | 2, 1,   0};
    EACH_BUILD(test, snappy, kernels) {
        uint8_t output[10];
        assert_true(kernels->decode((skua_bytes){input, 17}, output, sizeof output));
        assert_memory_equal(output, "abcabcabbb", sizeof output);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        QUERY_TEST(every_shape_comes_back),
        QUERY_TEST(the_library_takes_checksums_and_several_frames),
        QUERY_TEST(snappy_takes_far_copies_and_long_forms),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
