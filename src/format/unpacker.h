/* format/unpacker.h: unpacks a gzip or zstd file piece by piece, so that its size does not matter.
 * One thread uses it at a time; {0} is released. */
#pragma once

#include "base/buffer.h"
#include "base/query.h"

typedef enum { SKUA_UNCOMPRESSED, SKUA_GZIP, SKUA_ZSTD } skua_packing;

typedef struct skua_unpacker {
    skua_packing compression;
    bool is_inside_frame; /* the data may not end here */
    bool has_more;        /* the last call ran out of room */
    struct z_stream_s *gzip;
    struct ZSTD_DCtx_s *zstd;
} skua_unpacker;

/* Chooses by the first bytes of a file. Archives and other codecs are refused by name. */
SKUA_MUST skua_status skua_unpacker_start(skua_ctx *cx, skua_unpacker *unpacker, skua_bytes head);
/* Takes bytes off `*input`, and appends at most `most_bytes`. */
SKUA_MUST skua_status skua_unpack_some(skua_ctx *cx, skua_unpacker *unpacker, skua_bytes *input, size_t most_bytes,
                                       skua_buffer *out);
void skua_unpacker_release(skua_unpacker *unpacker);

const char *skua_compression_name(skua_packing compression);
