/* Avro container files, built here byte by byte. */
#include <libdeflate.h>
#include <snappy-c.h>
#include <zstd.h>

#include "avro_sample.h"
#include "format/avro/container.h"
#include "support.h"

enum { BLOCKS = 3, RECORDS_PER_BLOCK = 40, RECORDS = BLOCKS * RECORDS_PER_BLOCK };

static const char schema[] =
    "{\"type\":\"record\",\"name\":\"row\",\"namespace\":\"n\",\"fields\":["
    "{\"name\":\"tag\",\"type\":{\"type\":\"fixed\",\"name\":\"two\",\"size\":2}},"
    "{\"name\":\"counts\",\"type\":{\"type\":\"array\",\"items\":{\"type\":\"record\",\"name\":\"kv\",\"fields\":["
    "  {\"name\":\"key\",\"type\":\"int\"},{\"name\":\"value\",\"type\":\"long\"}]}}},"
    "{\"name\":\"labels\",\"type\":{\"type\":\"map\",\"values\":\"n.two\"}},"
    "{\"name\":\"renamed\",\"field-id\":7,\"type\":{\"type\":\"long\",\"logicalType\":\"timestamp-micros\"}},"
    "{\"name\":\"inner\",\"type\":[\"null\",{\"type\":\"record\",\"name\":\"in\",\"fields\":["
    "  {\"name\":\"ratio\",\"field-id\":8,\"type\":\"float\"},{\"name\":\"text\",\"type\":[\"string\",\"null\"]}]}]}]}";

enum { NUMBER, INNER, RATIO, TEXT, MISSING, WANTED_COUNT };
static const skua_avro_wanted wanted[WANTED_COUNT] = {
    [NUMBER] = {7, "number"},
    [INNER] = {20, "inner"},
    [RATIO] = {8, "ratio", &wanted[INNER]},
    [TEXT] = {21, "text", &wanted[INNER]},
    [MISSING] = {9, "renamed"},
};

static int64_t number_of(int row) {
    return row == 0 ? INT64_MIN : INT64_MAX / row * (row % 2 ? 1 : -1);
}

static void put_record(skua_buffer *out, int row) {
    skua_buffer_append_text(out, "ab");
    avro_put_long(out, row % 20 + 1);
    for (int i = 0; i < 2 * (row % 20 + 1); i++)
        avro_put_long(out, number_of(i) >> (i * 7 % 64));
    avro_put_long(out, -1); /* a block that states its size */
    avro_put_bytes(out, "\x02\x04", 2);
    avro_put_long(out, 0);
    avro_put_long(out, 1);
    avro_put_text(out, "label");
    skua_buffer_append_text(out, "cd");
    avro_put_long(out, 0);
    avro_put_long(out, number_of(row));
    avro_put_long(out, row % 3 != 0);
    if (row % 3 == 0)
        return;
    skua_buffer_append(out, &(float){(float)row / 4}, sizeof(float));
    avro_put_long(out, row % 3 == 2);
    if (row % 3 == 1)
        avro_put_text(out, "text");
}

static void put_packed_block(test_query *test, skua_buffer *out, const char *codec, int64_t count, skua_bytes raw) {
    size_t size = raw.size * 2 + 100;
    char *packed = skua_arena_take(&test->arena, size + sizeof(uint32_t));
    if (strcmp(codec, "deflate") == 0) {
        struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(6);
        size = libdeflate_deflate_compress(compressor, raw.data, raw.size, packed, size);
        libdeflate_free_compressor(compressor);
    } else if (strcmp(codec, "zstandard") == 0) {
        ZSTD_CCtx *compressor = ZSTD_createCCtx();
        ZSTD_CCtx_setParameter(compressor, ZSTD_c_contentSizeFlag, (int)(test_random(test) % 2)); /* Java omits it */
        size = ZSTD_compress2(compressor, packed, size, raw.data, raw.size);
        ZSTD_freeCCtx(compressor);
    } else if (strcmp(codec, "snappy") == 0) {
        assert_int_equal(snappy_compress((const char *)raw.data, raw.size, packed, &size), SNAPPY_OK);
        memcpy(packed + size, &(uint32_t){__builtin_bswap32(libdeflate_crc32(0, raw.data, raw.size))}, 4);
        size += 4;
    } else {
        memcpy(packed, raw.data, size = raw.size);
    }
    avro_put_block(out, count, packed, size);
}

static skua_buffer make_file(test_query *test, const char *codec, int records_per_block) {
    skua_buffer file = skua_buffer_for(&test->cx);
    avro_put_header(&file, schema, codec);
    for (int block = 0; block < BLOCKS; block++) {
        SKUA_SCOPED(skua_buffer) raw = skua_buffer_for(&test->cx);
        for (int i = 0; i < records_per_block; i++)
            put_record(&raw, block * records_per_block + i);
        put_packed_block(test, &file, codec, records_per_block, skua_buffer_bytes(&raw));
    }
    return file;
}

static void check_record(const skua_avro_value *values, int row) {
    assert_true(values[NUMBER].kind == SKUA_AVRO_LONG && values[NUMBER].integer == number_of(row));
    assert_int_equal(values[MISSING].kind, SKUA_AVRO_ABSENT);
    assert_int_equal(values[TEXT].kind, row % 3 == 0   ? SKUA_AVRO_ABSENT
                                        : row % 3 == 1 ? SKUA_AVRO_STRING
                                                       : SKUA_AVRO_NULL);
    if (row % 3 == 1) {
        assert_true(values[RATIO].real == row / 4.0);
        assert_memory_equal(values[TEXT].bytes.data, "text", 4);
    }
}

static skua_status read_all(test_query *test, skua_bytes file, bool checks_values, int *count) {
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(&test->cx);
    SKUA_SCOPED(skua_avro_container) container = {0};
    file.data = skua_arena_copy(&arena, file.data, file.size);
    SKUA_TRY(skua_avro_open(&test->cx, &arena, file, &container));
    const skua_avro_projection *projection = skua_avro_project(&arena, container.schema, wanted, WANTED_COUNT);
    for (*count = 0;; ++*count) {
        skua_avro_value values[WANTED_COUNT];
        bool found;
        SKUA_TRY(skua_avro_next(&test->cx, &container, projection, values, &found));
        if (!found)
            return SKUA_OK;
        if (checks_values)
            check_record(values, *count);
    }
}

static const char *const codecs[] = {"null", "deflate", "snappy", "zstandard"};

static void reads_wanted_fields_with_every_codec(void **state) {
    test_query *test = *state;
    for (size_t i = 0; i < SKUA_COUNT_OF(codecs); i++) {
        SKUA_SCOPED(skua_buffer) file = make_file(test, codecs[i], RECORDS_PER_BLOCK);
        int count = 0;
        assert_ok(&test->cx, read_all(test, skua_buffer_bytes(&file), true, &count));
        assert_int_equal(count, RECORDS);
    }
}

static void grows_the_output_for_blocks_that_shrink_well(void **state) {
    test_query *test = *state;
    skua_bytes zeros = {skua_arena_zeroed(&test->arena, 300000), 300000};
    for (size_t round = 0; round < 8 * SKUA_COUNT_OF(codecs); round++) { /* zstd frames come in two forms */
        const char *codec = codecs[round % SKUA_COUNT_OF(codecs)];
        SKUA_SCOPED(skua_buffer) file = skua_buffer_for(&test->cx);
        avro_put_header(&file, "{\"type\":\"fixed\",\"name\":\"f\",\"size\":1000}", codec);
        put_packed_block(test, &file, codec, 300, zeros);
        int count = 0;
        assert_ok(&test->cx, read_all(test, skua_buffer_bytes(&file), false, &count));
        assert_int_equal(count, 300);
    }
}

static void notices_every_cut_inside_a_block(void **state) {
    test_query *test = *state;
    SKUA_SCOPED(skua_buffer) file = make_file(test, "deflate", 2);
    int accepted = 0;
    for (size_t size = 0; size < file.size; size++) {
        int count;
        if (read_all(test, (skua_bytes){file.block.data, size}, true, &count) == SKUA_OK)
            accepted++;
        else
            assert_int_equal(test->cx.error.code, SKUA_DATA_CORRUPTED);
    }
    assert_int_equal(accepted, BLOCKS);
}

static void survives_any_damaged_byte(void **state) {
    test_query *test = *state;
    for (size_t i = 0; i < SKUA_COUNT_OF(codecs); i++) {
        SKUA_SCOPED(skua_buffer) file = make_file(test, codecs[i], 2);
        /* Only snappy blocks have a checksum, so only there must the values survive too. */
        bool has_checksum = strcmp(codecs[i], "snappy") == 0;
        for (size_t at = i == 0 ? 0 : sizeof schema + 40; at < file.size; at++) {
            uint8_t flip = (uint8_t)(test_random(test) % 255 + 1);
            int count;
            file.block.data[at] ^= flip;
            if (read_all(test, skua_buffer_bytes(&file), has_checksum, &count) == SKUA_OK)
                assert_in_range(count, 0, 2 * BLOCKS);
            else if (test->cx.error.code != SKUA_DATA_CORRUPTED && test->cx.error.code != SKUA_NOT_SUPPORTED)
                fail_msg("%s at byte %zu: %s", codecs[i], at, test->cx.error.message);
            file.block.data[at] ^= flip;
        }
    }
}

static skua_status read_one_record(test_query *test, const char *writer_schema, const char *codec, int64_t first_long) {
    SKUA_SCOPED(skua_buffer) file = skua_buffer_for(&test->cx);
    SKUA_SCOPED(skua_buffer) raw = skua_buffer_for(&test->cx);
    avro_put_long(&raw, first_long);
    avro_put_long(&raw, 0);
    avro_put_header(&file, writer_schema, codec);
    put_packed_block(test, &file, codec, 1, skua_buffer_bytes(&raw));
    int count;
    return read_all(test, skua_buffer_bytes(&file), false, &count);
}

static void trusts_no_count(void **state) {
    test_query *test = *state;
    assert_ok(&test->cx, read_one_record(test, "{\"type\":\"array\",\"items\":\"null\"}", "null", INT64_MAX));
    const char *const schemas[] = {"{\"type\":\"array\",\"items\":\"long\"}", "{\"type\":\"map\",\"values\":\"null\"}",
                                   "\"bytes\"", "[\"null\",\"long\"]"};
    for (size_t i = 0; i < SKUA_COUNT_OF(schemas); i++)
        assert_fails(&test->cx, read_one_record(test, schemas[i], "null", INT64_MAX), SKUA_DATA_CORRUPTED, "block 1");
}

static void refuses_what_it_cannot_read_by_name(void **state) {
    test_query *test = *state;
    assert_fails(&test->cx, read_one_record(test, "\"long\"", "bzip2", 0), SKUA_NOT_SUPPORTED, "codec \"bzip2\"");
    const char *recursive = "{\"type\":\"record\",\"name\":\"node\",\"fields\":[{\"name\":\"n\",\"type\":\"node\"}]}";
    assert_fails(&test->cx, read_one_record(test, recursive, "null", 0), SKUA_NOT_SUPPORTED, "type \"node\"");
    const char *deep = "\"long\"";
    for (int i = 0; i <= SKUA_AVRO_MAX_DEPTH; i++)
        deep = skua_arena_format(&test->arena, "{\"type\":\"array\",\"items\":%s}", deep);
    assert_fails(&test->cx, read_one_record(test, deep, "null", 0), SKUA_TOO_COMPLEX, "64 levels");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        QUERY_TEST(reads_wanted_fields_with_every_codec),
        QUERY_TEST(grows_the_output_for_blocks_that_shrink_well),
        QUERY_TEST(notices_every_cut_inside_a_block),
        QUERY_TEST(survives_any_damaged_byte),
        QUERY_TEST(trusts_no_count),
        QUERY_TEST(refuses_what_it_cannot_read_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
