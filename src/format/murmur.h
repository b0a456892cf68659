/* format/murmur.h: MurmurHash3 in its x86 32-bit variant, by which Iceberg and Paimon choose buckets. */
#pragma once

#include "base/common.h"

int32_t skua_murmur3(const void *data, size_t size, uint32_t seed);
