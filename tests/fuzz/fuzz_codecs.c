/* The Snappy and zstd decoders, in both builds, against the libraries. The first byte chooses one, and the next two
 * give the size. */
#include <snappy-c.h>
#include <stdlib.h>
#include <zstd.h>

#include "format/zstd/decoder.h"
#include "kernel/snappy.h"
#include "support.h"

enum { HEAD_BYTES = 3 };

static void check_snappy(skua_ctx *cx, skua_bytes input, uint8_t *output, uint8_t *expected, size_t size) {
    size_t written = size;
    bool is_valid = snappy_uncompress((const char *)input.data, input.size, (char *)expected, &written) == SNAPPY_OK &&
                    written == size;
    bool is_decoded = SKUA_KERNELS(cx, snappy)->decode(input, output, size);
    assert(!is_decoded || (is_valid && memcmp(output, expected, size) == 0));
}

/* The two differ in which oddities they let pass, but never in the bytes that both give. */
static void check_zstd(skua_ctx *cx, skua_bytes input, uint8_t *output, uint8_t *expected, size_t size) {
    static skua_zstd_workspace workspace;
    bool is_valid = ZSTD_decompress(expected, size, input.data, input.size) == size;
    for (size_t parts = 1; parts <= 2; parts++) {
        size_t written = skua_zstd_decode(cx, &workspace, input, output, size, size / parts);
        assert(written == 0 || (written >= size / parts && written <= size));
        assert(!is_valid || memcmp(output, expected, written) == 0);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < HEAD_BYTES)
        return 0;
    SKUA_SCOPED(fuzz_query) fuzz = {0};
    fuzz_query_start(&fuzz, data + HEAD_BYTES, size - HEAD_BYTES);
    size_t output_size = data[1] | (size_t)data[2] << 8;
    uint8_t *output = malloc(SKUA_MAX(output_size, 1)), *expected = malloc(SKUA_MAX(output_size, 1));
    for (int build = 0; build < 2; build++, fuzz.query.use_avx2 = false)
        (data[0] & 1 ? check_zstd : check_snappy)(&fuzz.cx, fuzz.input, output, expected, output_size);
    free(output);
    free(expected);
    return 0;
}
