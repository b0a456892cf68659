#include "format/codec.h"

#include <libdeflate.h>
#include <snappy-c.h>
#include <zstd.h>

#include "format/rare_codecs.h"
#include "format/zstd/decoder.h"
#include "kernel/snappy.h"

void skua_decompressor_release(skua_decompressor *decompressor) {
    skua_block_release(&decompressor->stored);
    skua_block_release(&decompressor->spare);
    skua_block_release(&decompressor->zstd_workspace);
    ZSTD_freeDCtx(decompressor->zstd);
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
    if (!cx->query->settings.reference_mode)
        return SKUA_KERNELS(cx, snappy)->decode(input, output, size) ? SKUA_OK : fail_damaged(cx, "snappy");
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

/* The library has the last word on what the faster decoder declines. */
static skua_status decompress_zstd(skua_ctx *cx, skua_decompressor *decompressor, skua_bytes input, uint8_t *output,
                                   size_t size, size_t *wanted) {
    if (!cx->query->settings.reference_mode) {
        SKUA_TRY(skua_block_ensure(cx, &decompressor->zstd_workspace, sizeof(skua_zstd_workspace)));
        *wanted = skua_zstd_decode(cx, (void *)decompressor->zstd_workspace.data, input, output, size, *wanted);
        if (*wanted > 0)
            return SKUA_OK;
    }
    if (!decompressor->zstd)
        decompressor->zstd = ZSTD_createDCtx();
    if (!decompressor->zstd)
        return skua_fail(cx, SKUA_OUT_OF_MEMORY, "out of memory for a zstd decompressor");
    *wanted = ZSTD_decompressDCtx(decompressor->zstd, output, size, input.data, input.size);
    return !ZSTD_isError(*wanted) && *wanted == size ? SKUA_OK : fail_damaged(cx, "zstd");
}

skua_status skua_zstd_decompress_start(skua_ctx *cx, skua_decompressor *decompressor, skua_bytes input, uint8_t *output,
                                       size_t size, size_t wanted, skua_bytes *out) {
    *out = (skua_bytes){output, SKUA_MIN(wanted, size)};
    return decompress_zstd(cx, decompressor, input, output, size, &out->size);
}

skua_status skua_decompress(skua_ctx *cx, skua_decompressor *decompressor, skua_codec codec, skua_bytes input,
                            uint8_t *output, size_t size) {
    switch (codec) {
    case SKUA_CODEC_SNAPPY: return decompress_snappy(cx, input, output, size);
    case SKUA_CODEC_GZIP: return decompress_gzip(cx, decompressor, input, output, size);
    case SKUA_CODEC_ZSTD: return decompress_zstd(cx, decompressor, input, output, size, &size);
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
