#include "format/unpacker.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

enum { GZIP_WRAPPER = 16 };

const char *skua_compression_name(skua_packing compression) {
    return compression == SKUA_GZIP ? "gzip" : compression == SKUA_ZSTD ? "zstd" : "none";
}

static bool has_at(skua_bytes head, size_t at, const char *magic) {
    return head.size >= at + strlen(magic) && memcmp(head.data + at, magic, strlen(magic)) == 0;
}

static const char *other_format(skua_bytes head) {
    static const char *const formats[][2] = {{"PK\x03\x04", "a ZIP archive or an Excel workbook"},
                                             {"\xD0\xCF\x11\xE0", "an Excel workbook"},
                                             {"\xFD\x37zXZ", "xz data"},
                                             {"\x04\x22\x4D\x18", "LZ4 data"},
                                             {"PAR1\x15", "Parquet data"}};
    for (size_t index = 0; index < SKUA_COUNT_OF(formats); index++)
        if (has_at(head, 0, formats[index][0]))
            return formats[index][1];
    return has_at(head, 0, "BZh") && has_at(head, 4, "1AY&SY") ? "bzip2 data" : NULL;
}

skua_status skua_unpacker_start(skua_ctx *cx, skua_unpacker *unpacker, skua_bytes head) {
    const char *other = other_format(head);
    if (other)
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "reading %s as text is not supported", other);
    bool has_memory = true;
    if (has_at(head, 0, "\x1F\x8B")) {
        unpacker->compression = SKUA_GZIP;
        unpacker->gzip = skua_heap_new(sizeof(z_stream));
        has_memory = unpacker->gzip && inflateInit2(unpacker->gzip, MAX_WBITS + GZIP_WRAPPER) == Z_OK;
    } else if (has_at(head, 0, "\x28\xB5\x2F\xFD") || has_at(head, 1, "\x2A\x4D\x18")) { /* or a skippable frame */
        unpacker->compression = SKUA_ZSTD;
        unpacker->zstd = ZSTD_createDCtx();
        has_memory = unpacker->zstd != NULL;
    }
    return has_memory ? SKUA_OK : skua_fail(cx, SKUA_OUT_OF_MEMORY, "the system has no memory left");
}

/* These give what is wrong, or NULL. */
static const char *run_gzip(skua_unpacker *unpacker, ZSTD_inBuffer *from, ZSTD_outBuffer *to) {
    z_stream *stream = unpacker->gzip;
    stream->next_in = from->src;
    stream->avail_in = (uInt)from->size;
    stream->next_out = to->dst;
    stream->avail_out = (uInt)to->size;
    int result = inflate(stream, Z_NO_FLUSH);
    from->pos = from->size - stream->avail_in;
    to->pos = to->size - stream->avail_out;
    unpacker->is_inside_frame = result != Z_STREAM_END;
    if (result == Z_STREAM_END)
        result = inflateReset(stream); /* another member may follow */
    return result == Z_OK || result == Z_BUF_ERROR ? NULL : stream->msg ? stream->msg : zError(result);
}

static const char *run_zstd(skua_unpacker *unpacker, ZSTD_inBuffer *from, ZSTD_outBuffer *to) {
    size_t result = ZSTD_decompressStream(unpacker->zstd, to, from);
    unpacker->is_inside_frame = result != 0;
    return ZSTD_isError(result) ? ZSTD_getErrorName(result) : NULL;
}

skua_status skua_unpack_some(skua_ctx *cx, skua_unpacker *unpacker, skua_bytes *input, size_t most_bytes,
                             skua_buffer *out) {
    ZSTD_inBuffer from = {input->data, input->size, 0};
    ZSTD_outBuffer to = {skua_buffer_extend(out, most_bytes), most_bytes, 0};
    SKUA_TRY(skua_buffer_check(cx, out));
    const char *problem = NULL;
    if (unpacker->compression == SKUA_UNCOMPRESSED) {
        from.pos = to.pos = SKUA_MIN(from.size, to.size);
        memcpy(to.dst, from.src, to.pos);
    } else {
        problem = (unpacker->compression == SKUA_GZIP ? run_gzip : run_zstd)(unpacker, &from, &to);
    }
    if (problem)
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "%s data is damaged: %s",
                         skua_compression_name(unpacker->compression), problem);
    unpacker->has_more = unpacker->is_inside_frame && to.pos == to.size;
    out->size -= to.size - to.pos;
    *input = (skua_bytes){input->data + from.pos, input->size - from.pos};
    return SKUA_OK;
}

void skua_unpacker_release(skua_unpacker *unpacker) {
    if (unpacker->gzip)
        (void)inflateEnd(unpacker->gzip);
    skua_heap_free(unpacker->gzip);
    ZSTD_freeDCtx(unpacker->zstd);
    unpacker->gzip = NULL;
    unpacker->zstd = NULL;
}
