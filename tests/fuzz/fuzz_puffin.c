/* The input is tried as a bare bitmap too, since a mutation hardly ever gets past a blob's checksum. */
#include "format/puffin/deletion_vector.h"
#include "format/puffin/roaring.h"
#include "support.h"

enum { ROW_COUNT = 200001 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SKUA_SCOPED(fuzz_query) fuzz = {0};
    fuzz_query_start(&fuzz, data, size);
    uint64_t bits[ROW_COUNT / 64 + 1] = {0};
    if (skua_deletion_vector_mark(&fuzz.cx, fuzz.input, bits, ROW_COUNT) == SKUA_OK ||
        skua_roaring_mark(&fuzz.cx, fuzz.input, bits, ROW_COUNT) == SKUA_OK)
        assert(bits[ROW_COUNT / 64] >> (ROW_COUNT % 64) == 0);
    return 0;
}
