/* paimon/deletion_vector.h: decodes one deletion vector of a Paimon index file, of 32 or 64 bits. */
#pragma once

#include "base/query.h"

/* A manifest states the length of a 32-bit vector without these, and that of a 64-bit one with them. */
enum { SKUA_PAIMON_VECTOR_FRAME_BYTES = 8 };

/* `bytes` start with the vector, and may go on. Sets the bit of each deleted position below `row_count`. */
SKUA_MUST skua_status skua_paimon_vector_mark(skua_ctx *cx, skua_bytes bytes, int64_t stated_length, uint64_t *bits,
                                              uint64_t row_count);
