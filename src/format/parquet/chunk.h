/* parquet/chunk.h: one column chunk, and its dictionary.
 * Any number of readers, on any threads, may share a chunk. The first that needs the dictionary decodes it for all. */
#pragma once

#include "base/system.h"
#include "format/parquet/footer.h"
#include "format/parquet/page.h"
#include "format/parquet/plain.h"

typedef struct skua_parquet_chunk {
    const skua_parquet_conversion *conversion; /* NULL if only its levels are read */
    int64_t row_count;
    int64_t entry_count; /* its values, NULLs and empty arrays */
    skua_parquet_storage storage;
    uint8_t definition_level;
    uint8_t repetition_level;
    skua_codec codec;
    /* The owner sets them before the first read, with SKUA_PADDING readable bytes after them; or only their size, and
     * then `fetch` gives those that are asked for. */
    skua_bytes bytes;
    SKUA_MUST skua_status (*fetch)(skua_ctx *cx, struct skua_parquet_chunk *chunk, size_t offset, size_t size,
                                   uint8_t *out);
    /* Optional: other work for a thread that finds another decoding the dictionary. */
    SKUA_MUST skua_status (*while_busy)(skua_ctx *cx, skua_decompressor *decompressor,
                                        struct skua_parquet_chunk *chunk);

    /* Valid after `skua_parquet_chunk_load_dictionary`. A chunk without a dictionary has an empty one. */
    skua_dictionary dictionary;
    const void *entries;

    skua_mutex mutex;
    atomic_int dictionary_state;
    skua_block page_block;
    skua_block entry_block;
} skua_parquet_chunk;

SKUA_MUST skua_status skua_parquet_chunk_init(skua_ctx *cx, const skua_parquet_chunk_info *info,
                                              const skua_parquet_conversion *conversion, skua_parquet_chunk *out);
void skua_parquet_chunk_release(skua_parquet_chunk *chunk);

/* If another thread is at it, waits for that thread, which is never slower than doing the same again. */
SKUA_MUST skua_status skua_parquet_chunk_load_dictionary(skua_ctx *cx, skua_decompressor *decompressor,
                                                         skua_parquet_chunk *chunk);
/* No thread has begun on the dictionary; some thread is decoding it now. */
bool skua_parquet_chunk_is_untouched(const skua_parquet_chunk *chunk);
bool skua_parquet_chunk_is_busy(const skua_parquet_chunk *chunk);
