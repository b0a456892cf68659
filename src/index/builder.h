/* index/builder.h: makes one data file's index on one column, as a pack of one member. One thread uses it at a time. */
#pragma once

#include "index/bloom.h"
#include "vector/vector.h"

typedef struct skua_index_builder skua_index_builder;

/* `arena` owns it. Only a Bloom filter has a shape. `row_count` is what the file is said to have. */
skua_index_builder *skua_index_builder_new(skua_ctx *cx, skua_arena *arena, skua_index_kind kind, skua_type type,
                                           skua_bloom_shape shape, uint64_t row_count);
/* The file's next rows. */
SKUA_MUST skua_status skua_index_builder_add(skua_ctx *cx, skua_arena *scratch, skua_index_builder *builder,
                                             const skua_vector *values, uint32_t count);
/* `output` is empty. */
SKUA_MUST skua_status skua_index_builder_finish(skua_ctx *cx, skua_index_builder *builder, skua_file_id file,
                                                uint64_t meaning, skua_pack_output *output);
