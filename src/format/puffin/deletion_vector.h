/* puffin/deletion_vector.h: decodes one `deletion-vector-v1` blob of a Puffin file.
 * A manifest says where the blob lies, so the file's footer is never needed. The caller names the file in errors. */
#pragma once

#include "base/query.h"

#define SKUA_DELETION_VECTOR_MAGIC {0xD1, 0xD3, 0x39, 0x64}

/* Sets the bit of each deleted position below `row_count`. */
SKUA_MUST skua_status skua_deletion_vector_mark(skua_ctx *cx, skua_bytes blob, uint64_t *bits, uint64_t row_count);
