/* parquet/write/encoder.h: turns batches into row groups. It holds one group, as compressed pages, and belongs to one
 * thread; parquet/write/file.h puts the groups of any encoders into files. */
#pragma once

#include "format/parquet/write/chunk.h"

typedef struct skua_parquet_encoder skua_parquet_encoder;

typedef struct skua_parquet_written_group {
    uint64_t row_count;
    uint64_t stored_size;                      /* of its pages */
    const skua_parquet_written_chunk **chunks; /* for each column */
} skua_parquet_written_group;

skua_parquet_encoder *skua_parquet_encoder_new(skua_ctx *cx, skua_arena *arena, const skua_parquet_layout *layout);

/* Takes some of the batch's rows from `*next_row` on, at least one, and moves it past them. The group must not be full.
 * The batch's first columns are the layout's fields, in any form. After a failure the encoder is of no more use. */
SKUA_MUST skua_status skua_parquet_encoder_take(skua_ctx *cx, skua_arena *scratch, skua_parquet_encoder *encoder,
                                                const skua_batch *batch, uint32_t *next_row);

uint64_t skua_parquet_encoder_rows(const skua_parquet_encoder *encoder);
/* About what the group would take in a file if it ended now. */
uint64_t skua_parquet_encoder_size(const skua_parquet_encoder *encoder);
bool skua_parquet_encoder_is_full(const skua_parquet_encoder *encoder);
/* About what it holds in memory. Its buffers keep their size from one group to the next. */
size_t skua_parquet_encoder_memory(const skua_parquet_encoder *encoder);

/* Ends a group that has rows. It lasts until more are taken. */
SKUA_MUST skua_status skua_parquet_encoder_finish(skua_ctx *cx, skua_parquet_encoder *encoder,
                                                  skua_parquet_written_group *out);
