/* The input holds a whole table: metadata, manifests, data files in Avro, and deletes. */
#include "support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_read((skua_bytes){data, size}, "iceberg_scan('/table.metadata.json')");
    return 0;
}
