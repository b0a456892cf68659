/* format/inflater.h: decompresses data whose full size is not recorded, such as Avro blocks and gzip files.
 * Writers may compress each record on its own, so the codec's state and the output are kept from call to call.
 * One thread uses it at a time; {0} is ready. */
#pragma once

#include "base/query.h"

typedef enum {
    SKUA_INFLATE_DEFLATE, /* a bare stream */
    SKUA_INFLATE_GZIP,    /* one or more members */
    SKUA_INFLATE_SNAPPY,  /* a bare block */
    SKUA_INFLATE_ZSTD
} skua_inflate_format;

enum { SKUA_INFLATE_MAX_BYTES = 1 << 30 };

typedef struct skua_inflater {
    skua_block output;
    struct libdeflate_decompressor *deflate;
    struct ZSTD_DCtx_s *zstd;
} skua_inflater;

/* The result is charged to the query, and lasts until the next call. */
SKUA_MUST skua_status skua_inflate(skua_ctx *cx, skua_inflater *inflater, skua_inflate_format format, skua_bytes input,
                                   skua_bytes *out);
void skua_inflater_release(skua_inflater *inflater);

bool skua_is_gzip(skua_bytes bytes);
