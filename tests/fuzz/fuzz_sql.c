#include "support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_run((skua_bytes){0}, (const char *)data, size);
    return 0;
}
