/* Both builds of the decoding kernels must give what a plain model of the encodings gives. */
#include "support.h"

#include "base/buffer.h"
#include "kernel/decode.h"

enum { VALUE_COUNT = 20000 };

/* Out of 256: all rows, nearly all, half, and few enough to be addressed one by one. */
static const uint32_t densities[] = {256, 250, 215, 128, 12, 1};

static size_t builds(test_query *test, const skua_decode_kernels *out[2]) {
    out[0] = &skua_decode_kernels_baseline;
    out[1] = SKUA_KERNELS(&test->cx, decode);
    return out[0] == out[1] ? 1 : 2;
}

static uint32_t random_below(test_query *test, uint64_t limit) {
    return (uint32_t)(test_random(test) % limit);
}

static skua_picks random_picks(test_query *test, uint32_t span, uint32_t density) {
    if (density == 256)
        return (skua_picks){.count = span};
    uint32_t *rows = SKUA_TAKE_ARRAY(&test->arena, uint32_t, span);
    skua_picks picks = {.rows = rows, .origin = random_below(test, 100)};
    for (uint32_t row = 0; row < span; row++)
        if (random_below(test, 256) < density || row == span - 1)
            rows[picks.count++] = picks.origin + row;
    return picks;
}

static void append_varint(skua_buffer *buffer, uint32_t value) {
    for (; value >= 0x80; value >>= 7)
        skua_buffer_append_byte(buffer, (char)(value | 0x80));
    skua_buffer_append_byte(buffer, (char)value);
}

/* Fills `values`, which has room for one run more, and encodes them in runs of both kinds. */
static skua_bytes random_runs(test_query *test, uint32_t width, uint32_t *values) {
    SKUA_SCOPED(skua_buffer) buffer = skua_buffer_for(&test->cx);
    for (uint32_t done = 0; done < VALUE_COUNT;) {
        uint32_t count = random_below(test, random_below(test, 2) ? 24 : 600);
        if (random_below(test, 2)) {
            uint32_t value = random_below(test, UINT64_C(1) << width);
            append_varint(&buffer, count << 1);
            skua_buffer_append(&buffer, &value, (width + 7) / 8);
            while (count--)
                values[done++] = value;
            continue;
        }
        append_varint(&buffer, count / 8 << 1 | 1);
        size_t size = (size_t)count / 8 * width;
        uint8_t *packed = memset(skua_buffer_extend(&buffer, size), 0, size);
        for (size_t index = 0; index < (size_t)count / 8 * 8; index++) {
            uint32_t value = values[done++] = random_below(test, UINT64_C(1) << width);
            for (size_t bit = 0; bit < width; bit++)
                packed[(index * width + bit) / 8] |= (uint8_t)(((value >> bit) & 1) << ((index * width + bit) % 8));
        }
    }
    return (skua_bytes){skua_arena_copy(&test->arena, buffer.block.data, buffer.size), buffer.size};
}

static void check_runs(test_query *test, const skua_decode_kernels *kernels, skua_runs runs, const uint32_t *values) {
    for (uint32_t position = 0, turn = 0; position + 2 * SKUA_BATCH_ROWS < VALUE_COUNT; turn++) {
        uint32_t gap = turn % 2 ? random_below(test, 300) : 0;
        assert_true(kernels->skip_runs(&runs, gap));
        position += gap;
        uint32_t span = 1 + random_below(test, SKUA_BATCH_ROWS);
        skua_picks picks = random_picks(test, span, densities[turn % SKUA_COUNT_OF(densities)]);
        uint32_t *out = SKUA_TAKE_ARRAY(&test->arena, uint32_t, picks.count + SKUA_DECODE_SLACK);
        assert_true(kernels->read_runs(&runs, picks, out));
        uint32_t largest = 0;
        for (uint32_t index = 0; index < picks.count; index++) {
            assert_int_equal(out[index], values[position + skua_picks_at(picks, index)]);
            largest = SKUA_MAX(largest, out[index]);
        }
        assert_int_equal(kernels->largest(out, picks.count), largest);
        position += span;
    }
    assert_false(kernels->skip_runs(&runs, VALUE_COUNT));
}

static void runs_of_every_width_decode(void **state) {
    test_query *test = *state;
    const skua_decode_kernels *kernels[2];
    uint32_t *values = SKUA_TAKE_ARRAY(&test->arena, uint32_t, VALUE_COUNT + 600);
    for (uint32_t width = 0; width <= 32; width++) {
        skua_bytes bytes = random_runs(test, width, values);
        for (size_t build = builds(test, kernels); build--;)
            check_runs(test, kernels[build], skua_runs_open(bytes, width), values);
    }
}

static void malformed_runs_are_refused(void **state) {
    test_query *test = *state;
    static const struct {
        uint8_t bytes[8];
        size_t size;
    } cases[] = {
        {{0}, 0},                                     /* nothing */
        {{0x20}, 1},                                  /* a repeated run without its value */
        {{0x20, 0x08}, 2},                            /* a value wider than three bits */
        {{0x05, 0xFF, 0xFF, 0xFF}, 4},                /* two groups stated, one present */
        {{0x80, 0x80, 0x80, 0x80, 0x80, 0x01, 1}, 7}, /* a header that is too long */
        {{0x00, 0x01, 0x01, 0x00, 0x01}, 5},          /* only empty runs */
    };
    const skua_decode_kernels *kernels[2];
    uint32_t out[16 + SKUA_DECODE_SLACK];
    const uint32_t last_row = 15;
    for (size_t build = builds(test, kernels); build--;) {
        for (size_t index = 0; index < SKUA_COUNT_OF(cases); index++) {
            skua_bytes bytes = {skua_arena_copy(&test->arena, cases[index].bytes, cases[index].size),
                                cases[index].size};
            skua_runs runs[3] = {skua_runs_open(bytes, 3), skua_runs_open(bytes, 3), skua_runs_open(bytes, 3)};
            assert_false(kernels[build]->skip_runs(&runs[0], 16));
            assert_false(kernels[build]->read_runs(&runs[1], (skua_picks){.count = 16}, out));
            assert_false(kernels[build]->read_runs(&runs[2], (skua_picks){.rows = &last_row, .count = 1}, out));
        }
    }
}

static void check_presence(test_query *test, const skua_decode_kernels *kernels, const uint64_t *bits,
                           const uint32_t *levels, uint32_t density) {
    uint32_t first = random_below(test, 5000);
    uint32_t out_first = random_below(test, 200);
    uint32_t span = 1 + random_below(test, SKUA_BATCH_ROWS);
    skua_picks picks = random_picks(test, span, density);
    uint32_t *ranks = SKUA_TAKE_ARRAY(&test->arena, uint32_t, picks.count + SKUA_DECODE_SLACK);
    uint64_t *validity = skua_validity_new(&test->arena, out_first + picks.count + 64);
    uint32_t found = kernels->pick_present(bits, first, picks, ranks, validity, out_first);
    for (uint32_t index = 0; index < found && !picks.rows; index++)
        ranks[index] = index;
    ranks[found] = UINT32_MAX;
    uint32_t *spread = SKUA_TAKE_ARRAY(&test->arena, uint32_t, picks.count);
    kernels->spread(ranks, found, sizeof *ranks, validity, out_first, picks.count, spread);
    uint64_t *wide = SKUA_TAKE_ARRAY(&test->arena, uint64_t, found + SKUA_DECODE_SLACK);
    uint64_t *wide_spread = SKUA_TAKE_ARRAY(&test->arena, uint64_t, picks.count);
    for (uint32_t index = 0; index <= found; index++)
        wide[index] = (uint64_t)~ranks[index] << 32 | ranks[index];
    kernels->spread(wide, found, sizeof *wide, validity, out_first, picks.count, wide_spread);
    for (uint32_t index = 0; index < picks.count; index++)
        assert_int_equal(wide_spread[index], (uint64_t)~spread[index] << 32 | spread[index]);

    uint32_t rank = 0;
    for (uint32_t row = 0, index = 0; row < span; rank += levels[first + row++]) {
        if (skua_picks_at(picks, index) != row)
            continue;
        assert_int_equal(skua_bit_get(validity, out_first + index), levels[first + row]);
        assert_int_equal(spread[index], levels[first + row] ? rank : UINT32_MAX);
        index++;
    }
    assert_int_equal(kernels->count_bits(bits, first, span), rank);
    assert_int_equal(skua_validity_count(validity, out_first + picks.count), out_first + found);
}

static void levels_place_values_on_their_rows(void **state) {
    test_query *test = *state;
    const skua_decode_kernels *kernels[2];
    uint32_t *levels = SKUA_TAKE_ARRAY(&test->arena, uint32_t, VALUE_COUNT + 600);
    skua_bytes bytes = random_runs(test, 1, levels);
    for (size_t build = builds(test, kernels); build--;) {
        uint64_t *bits = SKUA_NEW_ARRAY(&test->arena, uint64_t, skua_bit_words(VALUE_COUNT) + 1);
        assert_true(kernels[build]->runs_to_bits(skua_runs_open(bytes, 1), VALUE_COUNT, bits));
        for (uint32_t row = 0; row < VALUE_COUNT; row++)
            assert_int_equal(skua_bit_get(bits, row), levels[row]);
        for (size_t turn = 0; turn < 60; turn++)
            check_presence(test, kernels[build], bits, levels, densities[turn % SKUA_COUNT_OF(densities)]);
    }
}

static void a_repeated_level_above_one_is_refused(void **state) {
    test_query *test = *state;
    const skua_decode_kernels *kernels[2];
    enum { RUNS = 40, RUN_LENGTH = 10 };
    uint8_t *bytes = skua_arena_take(&test->arena, (size_t)2 * RUNS + SKUA_PADDING);
    for (size_t bad_run = 0; bad_run <= RUNS; bad_run++) {
        for (size_t run = 0; run < RUNS; run++)
            memcpy(bytes + 2 * run, (uint8_t[]){RUN_LENGTH << 1, run == bad_run ? 3 : run % 2}, 2);
        for (size_t build = builds(test, kernels); build--;) {
            uint64_t bits[RUNS * RUN_LENGTH / 64 + 2] = {0};
            skua_runs runs = skua_runs_open((skua_bytes){bytes, (size_t)2 * RUNS}, 1);
            assert_int_equal(kernels[build]->runs_to_bits(runs, RUNS * RUN_LENGTH, bits), bad_run == RUNS);
        }
    }
}

static void unaligned_values_are_gathered(void **state) {
    test_query *test = *state;
    static const size_t widths[] = {1, 4, 8, 16};
    const skua_decode_kernels *kernels[2];
    for (size_t turn = 0; turn < SKUA_COUNT_OF(widths) * SKUA_COUNT_OF(densities); turn++) {
        size_t width = widths[turn / SKUA_COUNT_OF(densities)];
        skua_picks picks = random_picks(test, SKUA_BATCH_ROWS, densities[turn % SKUA_COUNT_OF(densities)]);
        uint8_t *values = (uint8_t *)skua_arena_take(&test->arena, SKUA_BATCH_ROWS * width + 1) + 1;
        for (size_t index = 0; index < SKUA_BATCH_ROWS * width; index++)
            values[index] = (uint8_t)test_random(test);
        for (size_t build = builds(test, kernels); build--;) {
            uint8_t *out = skua_arena_zeroed(&test->arena, picks.count * width);
            kernels[build]->gather(values, width, picks, out);
            for (uint32_t index = 0; index < picks.count; index++)
                assert_memory_equal(out + index * width, values + skua_picks_at(picks, index) * width, width);
            const uint32_t codes[] = {7, 0, 7};
            kernels[build]->look_up(values, width, codes, SKUA_MIN(picks.count, 3), out);
            assert_memory_equal(out, values + 7 * width, width);
        }
    }
}

static void one_value_out_of_range_is_found_anywhere(void **state) {
    test_query *test = *state;
    const skua_decode_kernels *kernels[2];
    enum { COUNT = 77 };
    for (size_t build = builds(test, kernels); build--;) {
        for (size_t place = 0; place < COUNT; place++) {
            for (int32_t value = -100; value <= 100; value += value == -99 ? 198 : 1) {
                int32_t narrow[COUNT] = {0};
                int64_t wide[COUNT] = {0};
                wide[place] = narrow[place] = value;
                bool fits = value == -99 || value == 99;
                assert_int_equal(kernels[build]->all_within(narrow, 4, COUNT, -99, 99), fits);
                assert_int_equal(kernels[build]->all_within(wide, 8, COUNT, -99, 99), fits);
            }
        }
    }
}

static void strings_become_the_same_views_as_anywhere_else(void **state) {
    test_query *test = *state;
    const skua_decode_kernels *kernels[2];
    uint8_t *data = skua_arena_take(&test->arena, (size_t)SKUA_BATCH_ROWS * 24);
    skua_string *expected = SKUA_TAKE_ARRAY(&test->arena, skua_string, SKUA_BATCH_ROWS);
    skua_string *out = SKUA_TAKE_ARRAY(&test->arena, skua_string, SKUA_BATCH_ROWS);
    size_t size = 0;
    for (size_t row = 0; row < SKUA_BATCH_ROWS; row++) {
        uint32_t length = random_below(test, 21);
        memcpy(data + size, &length, sizeof length);
        size += sizeof length;
        for (size_t index = 0; index < length; index++)
            data[size + index] = (uint8_t)(test_random(test) | 1);
        expected[row] = skua_string_view(data + size, length);
        size += length;
    }
    for (size_t build = builds(test, kernels); build--;) {
        for (size_t turn = 0; turn < SKUA_COUNT_OF(densities); turn++) {
            skua_picks picks = random_picks(test, SKUA_BATCH_ROWS, densities[turn]);
            assert_int_equal(kernels[build]->read_strings(data, size, picks, out), size);
            for (uint32_t index = 0; index < picks.count; index++)
                assert_memory_equal(&out[index], &expected[skua_picks_at(picks, index)], sizeof *out);
            assert_true(kernels[build]->read_strings(data, size - 1, picks, out) > size - 1);
        }
        assert_int_equal(kernels[build]->skip_strings(data, size, SKUA_BATCH_ROWS), size);
        assert_true(kernels[build]->skip_strings(data, size, SKUA_BATCH_ROWS + 1) > size);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        QUERY_TEST(runs_of_every_width_decode),
        QUERY_TEST(malformed_runs_are_refused),
        QUERY_TEST(levels_place_values_on_their_rows),
        QUERY_TEST(a_repeated_level_above_one_is_refused),
        QUERY_TEST(unaligned_values_are_gathered),
        QUERY_TEST(one_value_out_of_range_is_found_anywhere),
        QUERY_TEST(strings_become_the_same_views_as_anywhere_else),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
