#include "format/inflater.h"

#include <libdeflate.h>
#include <snappy-c.h>
#include <zstd.h>
#include <zstd_errors.h>

enum { FIRST_GUESS_RATIO = 8, FIRST_GUESS_BYTES = 2048, GROWTH_FACTOR = 4, SNAPPY_MAX_RATIO = 32 };

typedef enum { INFLATED, NEEDS_ROOM, DAMAGED, NO_MEMORY } outcome;

bool skua_is_gzip(skua_bytes bytes) {
    return bytes.size >= 2 && bytes.data[0] == 0x1F && bytes.data[1] == 0x8B;
}

static outcome try_deflate(skua_inflater *inflater, bool is_gzip, skua_bytes input, size_t *size) {
    if (!inflater->deflate)
        inflater->deflate = libdeflate_alloc_decompressor();
    if (!inflater->deflate)
        return NO_MEMORY;
    /* Bytes after a bare stream are ignored: some writers leave part of zlib's checksum there. */
    do {
        size_t used;
        size_t written;
        enum libdeflate_result result = (is_gzip ? libdeflate_gzip_decompress_ex : libdeflate_deflate_decompress_ex)(
            inflater->deflate, input.data, input.size, inflater->output.data + *size, inflater->output.size - *size,
            &used, &written);
        if (result != LIBDEFLATE_SUCCESS)
            return result == LIBDEFLATE_INSUFFICIENT_SPACE ? NEEDS_ROOM : DAMAGED;
        input = (skua_bytes){input.data + used, input.size - used};
        *size += written;
    } while (is_gzip && input.size > 0);
    return INFLATED;
}

static outcome try_snappy(skua_inflater *inflater, skua_bytes input, size_t *size) {
    const char *data = (const char *)input.data;
    if (snappy_uncompressed_length(data, input.size, size) != SNAPPY_OK || *size / SNAPPY_MAX_RATIO > input.size)
        return DAMAGED;
    if (*size > inflater->output.size)
        return NEEDS_ROOM;
    return snappy_uncompress(data, input.size, (char *)inflater->output.data, size) == SNAPPY_OK ? INFLATED : DAMAGED;
}

static outcome try_zstd(skua_inflater *inflater, skua_bytes input, size_t *size) {
    if (!inflater->zstd)
        inflater->zstd = ZSTD_createDCtx();
    if (!inflater->zstd)
        return NO_MEMORY;
    /* The one-call form also asks for more room when data is damaged; a stream does so only when it is full. */
    ZSTD_DCtx_reset(inflater->zstd, ZSTD_reset_session_only);
    ZSTD_inBuffer from = {input.data, input.size, 0};
    ZSTD_outBuffer to = {inflater->output.data, inflater->output.size, 0};
    do {
        size_t unfinished = ZSTD_decompressStream(inflater->zstd, &to, &from);
        if (ZSTD_isError(unfinished))
            return ZSTD_getErrorCode(unfinished) == ZSTD_error_memory_allocation ? NO_MEMORY : DAMAGED;
        if (unfinished)
            return to.pos == to.size ? NEEDS_ROOM : DAMAGED;
    } while (from.pos < from.size);
    *size = to.pos;
    return INFLATED;
}

static outcome try_inflate(skua_inflater *inflater, skua_inflate_format format, skua_bytes input, size_t *size) {
    if (format == SKUA_INFLATE_SNAPPY)
        return try_snappy(inflater, input, size);
    if (format == SKUA_INFLATE_ZSTD)
        return try_zstd(inflater, input, size);
    return try_deflate(inflater, format == SKUA_INFLATE_GZIP, input, size);
}

skua_status skua_inflate(skua_ctx *cx, skua_inflater *inflater, skua_inflate_format format, skua_bytes input,
                         skua_bytes *out) {
    static const char *const names[] = {"deflate", "gzip", "snappy", "zstd"};
    for (size_t room = input.size * FIRST_GUESS_RATIO + FIRST_GUESS_BYTES;;
         room = inflater->output.size * GROWTH_FACTOR) {
        SKUA_TRY(skua_block_ensure(cx, &inflater->output, SKUA_MIN(room, (size_t)SKUA_INFLATE_MAX_BYTES)));
        size_t size = 0;
        switch (try_inflate(inflater, format, input, &size)) {
        case INFLATED: *out = (skua_bytes){inflater->output.data, size}; return SKUA_OK;
        case DAMAGED: return skua_fail(cx, SKUA_DATA_CORRUPTED, "%s data is damaged or cut short", names[format]);
        case NO_MEMORY: return skua_fail(cx, SKUA_OUT_OF_MEMORY, "the system has no memory left");
        case NEEDS_ROOM: break;
        }
        if (inflater->output.size >= SKUA_INFLATE_MAX_BYTES)
            return skua_fail(cx, SKUA_LIMIT_EXCEEDED, "%s data expands to more than 1 GB", names[format]);
        SKUA_TRY(skua_poll(cx));
    }
}

void skua_inflater_release(skua_inflater *inflater) {
    skua_block_release(&inflater->output);
    if (inflater->deflate)
        libdeflate_free_decompressor(inflater->deflate);
    ZSTD_freeDCtx(inflater->zstd);
    *inflater = (skua_inflater){0};
}
