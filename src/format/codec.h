/* format/codec.h: decompresses blocks whose size is known beforehand.
 * A decompressor belongs to one thread and serves all its columns, so that the codecs' tables stay in the cache. */
#pragma once

#include "base/query.h"

typedef enum {
    SKUA_CODEC_NONE,
    SKUA_CODEC_SNAPPY,
    SKUA_CODEC_GZIP,
    SKUA_CODEC_ZSTD,
    SKUA_CODEC_BROTLI,
    SKUA_CODEC_LZ4,       /* a bare block */
    SKUA_CODEC_HADOOP_LZ4 /* or what other writers took it for */
} skua_codec;

/* {0} is ready for use. */
typedef struct skua_decompressor {
    skua_block zstd_workspace;
    struct ZSTD_DCtx_s *zstd;
    struct libdeflate_decompressor *deflate;
    skua_block stored; /* for the input, where that is not in memory otherwise */
    skua_block spare;  /* for a further step of decoding; its user may trade it for another block */
} skua_decompressor;

void skua_decompressor_release(skua_decompressor *decompressor);

/* Fails unless `input` gives exactly `size` bytes. It may hold several gzip members or zstd frames, and SKUA_PADDING
 * readable bytes follow it. */
SKUA_MUST skua_status skua_decompress(skua_ctx *cx, skua_decompressor *decompressor, skua_codec codec, skua_bytes input,
                                      uint8_t *output, size_t size);

/* For zstd data of `size` bytes: gives at least the first `wanted` in `output`, which has room for all. */
SKUA_MUST skua_status skua_zstd_decompress_start(skua_ctx *cx, skua_decompressor *decompressor, skua_bytes input,
                                                 uint8_t *output, size_t size, size_t wanted, skua_bytes *out);

/* The checksum of gzip and of Parquet's pages. */
uint32_t skua_crc32(skua_bytes bytes);
