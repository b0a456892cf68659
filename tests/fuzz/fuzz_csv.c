#include "support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_read((skua_bytes){data, size}, "read_csv('input', sample_size => 3)");
    return 0;
}
