#include "format/codec.h"

#include <libdeflate.h>
#include <snappy-c.h>
#include <zstd.h>

#include "format/rare_codecs.h"

/* A new context asks the processor what it can do, which in a virtual machine takes as long as a small query. */
static _Atomic(ZSTD_DCtx *) idle_zstd[8];

static ZSTD_DCtx *take_zstd(void) {
    for (size_t index = 0; index < SKUA_COUNT_OF(idle_zstd); index++) {
        ZSTD_DCtx *context = idle_zstd[index] ? atomic_exchange(&idle_zstd[index], NULL) : NULL;
        if (context)
            return context;
    }
    return ZSTD_createDCtx();
}

static void give_back_zstd(ZSTD_DCtx *context) {
    for (size_t index = 0; context && index < SKUA_COUNT_OF(idle_zstd); index++)
        context = atomic_exchange(&idle_zstd[index], context);
    ZSTD_freeDCtx(context);
}

void skua_decompressor_release(skua_decompressor *decompressor) {
    skua_block_release(&decompressor->stored);
    skua_block_release(&decompressor->spare);
    give_back_zstd(decompressor->zstd);
    if (decompressor->deflate)
        libdeflate_free_decompressor(decompressor->deflate);
    *decompressor = (skua_decompressor){0};
}

static skua_status fail_damaged(skua_ctx *cx, const char *codec) {
    return skua_fail(cx, SKUA_DATA_CORRUPTED, "%s data is damaged, or is not of the stated size", codec);
}

static skua_status copy_stored(skua_ctx *cx, skua_bytes input, uint8_t *output, size_t size) {
    if (input.size != size)
        return fail_damaged(cx, "uncompressed");
    memcpy(output, input.data, size);
    return SKUA_OK;
}

static skua_status decompress_snappy(skua_ctx *cx, skua_bytes input, uint8_t *output, size_t size) {
    size_t written = size;
    if (snappy_uncompress((const char *)input.data, input.size, (char *)output, &written) != SNAPPY_OK ||
        written != size)
        return fail_damaged(cx, "snappy");
    return SKUA_OK;
}

static skua_status decompress_gzip(skua_ctx *cx, skua_decompressor *decompressor, skua_bytes input, uint8_t *output,
                                   size_t size) {
    if (!decompressor->deflate)
        decompressor->deflate = libdeflate_alloc_decompressor();
    if (!decompressor->deflate)
        return skua_fail(cx, SKUA_OUT_OF_MEMORY, "out of memory for a gzip decompressor");
    size_t read = 0;
    size_t written = 0;
    while (read < input.size) {
        size_t member_size = 0;
        size_t member_output = 0;
        if (libdeflate_gzip_decompress_ex(decompressor->deflate, input.data + read, input.size - read, output + written,
                                          size - written, &member_size, &member_output) != LIBDEFLATE_SUCCESS)
            return fail_damaged(cx, "gzip");
        read += member_size;
        written += member_output;
    }
    return written == size ? SKUA_OK : fail_damaged(cx, "gzip");
}

static skua_status need_zstd(skua_ctx *cx, skua_decompressor *decompressor) {
    if (!decompressor->zstd)
        decompressor->zstd = take_zstd();
    return decompressor->zstd ? SKUA_OK : skua_fail(cx, SKUA_OUT_OF_MEMORY, "out of memory for a zstd decompressor");
}

/* The library can stop early only through a window of its own, which costs a copy and page faults. So the first blocks
 * are made into a frame of their own (RFC 8878), which states neither a size nor a checksum. */
skua_status skua_zstd_decompress_start(skua_ctx *cx, skua_decompressor *decompressor, skua_bytes input, uint8_t *output,
                                       size_t size, size_t wanted, skua_bytes *out) {
    enum { MOST_HEADER_BYTES = 18, BLOCK_HEADER_BYTES = 3, IS_LAST = 1, REPEATED_BYTE = 1, ONE_SEGMENT = 0x20 };
    static const uint8_t header[] = {0x28, 0xB5, 0x2F, 0xFD, 0, 17 << 3}; /* with a window of 128 MB */
    *out = (skua_bytes){output, 0};
    if (input.size < MOST_HEADER_BYTES || memcmp(input.data, header, 4) != 0 || input.data[4] & 3)
        return SKUA_OK;
    unsigned flags = input.data[4];
    static const uint8_t header_sizes[2][4] = {{6, 8, 10, 14}, {6, 7, 9, 13}};
    size_t first = header_sizes[(flags & ONE_SEGMENT) != 0][flags >> 6];
    size_t likely_end = (size_t)((double)input.size * (double)wanted / (double)size), last = first, end = first;
    for (size_t most_bytes = 0; end == first || most_bytes < wanted || end < likely_end;
         most_bytes += ZSTD_BLOCKSIZE_MAX) {
        if (end + BLOCK_HEADER_BYTES > input.size || input.data[end] & IS_LAST)
            return SKUA_OK;
        uint32_t block = skua_load_u32(input.data + end) & 0xFFFFFF;
        last = end;
        end += BLOCK_HEADER_BYTES + ((block >> 1 & 3) == REPEATED_BYTE ? 1 : block >> 3);
    }
    if (end > input.size)
        return SKUA_OK;
    SKUA_TRY(need_zstd(cx, decompressor));
    SKUA_TRY(skua_block_ensure(cx, &decompressor->spare, sizeof header + end - first));
    uint8_t *frame = memcpy(decompressor->spare.data, header, sizeof header);
    memcpy(frame + sizeof header, input.data + first, end - first);
    frame[sizeof header + last - first] |= IS_LAST;
    size_t written = ZSTD_decompressDCtx(decompressor->zstd, output, size, frame, sizeof header + end - first);
    out->size = ZSTD_isError(written) ? 0 : written;
    return SKUA_OK;
}

static skua_status decompress_zstd(skua_ctx *cx, skua_decompressor *decompressor, skua_bytes input, uint8_t *output,
                                   size_t size) {
    SKUA_TRY(need_zstd(cx, decompressor));
    size_t written = ZSTD_decompressDCtx(decompressor->zstd, output, size, input.data, input.size);
    return !ZSTD_isError(written) && written == size ? SKUA_OK : fail_damaged(cx, "zstd");
}

skua_status skua_decompress(skua_ctx *cx, skua_decompressor *decompressor, skua_codec codec, skua_bytes input,
                            uint8_t *output, size_t size) {
    switch (codec) {
    case SKUA_CODEC_SNAPPY: return decompress_snappy(cx, input, output, size);
    case SKUA_CODEC_GZIP: return decompress_gzip(cx, decompressor, input, output, size);
    case SKUA_CODEC_ZSTD: return decompress_zstd(cx, decompressor, input, output, size);
    case SKUA_CODEC_BROTLI:
        SKUA_TRY(skua_brotli_load(cx));
        return skua_brotli_decompress(input, output, size) ? SKUA_OK : fail_damaged(cx, "brotli");
    case SKUA_CODEC_LZ4:
        SKUA_TRY(skua_lz4_load(cx));
        return skua_lz4_decompress(input, output, size) ? SKUA_OK : fail_damaged(cx, "LZ4");
    case SKUA_CODEC_HADOOP_LZ4:
        SKUA_TRY(skua_lz4_load(cx));
        return skua_hadoop_lz4_decompress(input, output, size) ? SKUA_OK : fail_damaged(cx, "LZ4");
    case SKUA_CODEC_NONE: break;
    }
    return copy_stored(cx, input, output, size);
}

uint32_t skua_crc32(skua_bytes bytes) {
    return libdeflate_crc32(0, bytes.data, bytes.size);
}
