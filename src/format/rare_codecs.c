#include "format/rare_codecs.h"

#include <brotli/decode.h>
#include <brotli/encode.h>
#include <lz4.h>
#include <lz4frame.h>

#include "base/library.h"

#ifdef __APPLE__
#define LIBRARY(name) name ".1.dylib"
#else
#define LIBRARY(name) name ".so.1"
#endif

#define FUNCTIONS(X) \
    X(lz4, LZ4_compress_default) \
    X(lz4, LZ4_decompress_safe) \
    X(lz4, LZ4F_createDecompressionContext) \
    X(lz4, LZ4F_decompress) \
    X(lz4, LZ4F_freeDecompressionContext) \
    X(brotli, BrotliDecoderDecompress) \
    X(brotli_encoder, BrotliEncoderCompress)

#define MEMBER(owner, name) __typeof__ (&(name))(name);
static struct {
    FUNCTIONS(MEMBER)
} loaded;

static bool find_functions(const skua_library *wanted, void *handle);
static skua_library lz4 = {LIBRARY("liblz4"), find_functions};
static skua_library brotli = {LIBRARY("libbrotlidec"), find_functions};
static skua_library brotli_encoder = {LIBRARY("libbrotlienc"), find_functions};

static bool find_functions(const skua_library *wanted, void *handle) {
#define FIND(owner, name) (wanted != &(owner) || skua_library_find(handle, #name, (void *)&loaded.name)) &&
    return FUNCTIONS(FIND) true;
}

static skua_status load(skua_ctx *cx, const char *codec, skua_library *wanted) {
    if (skua_library_load(wanted))
        return SKUA_OK;
    return skua_fail(cx, SKUA_NOT_SUPPORTED, "compression codec %s needs the library %s, which cannot be loaded", codec,
                     wanted->file);
}

skua_status skua_lz4_load(skua_ctx *cx) {
    return load(cx, "LZ4", &lz4);
}

skua_status skua_brotli_load(skua_ctx *cx) {
    return load(cx, "BROTLI", &brotli);
}

skua_status skua_brotli_load_encoder(skua_ctx *cx) {
    return load(cx, "BROTLI", &brotli_encoder);
}

size_t skua_brotli_compress(int level, skua_bytes input, uint8_t *output, size_t room) {
    return loaded.BrotliEncoderCompress(level, BROTLI_DEFAULT_WINDOW, BROTLI_MODE_GENERIC, input.size, input.data,
                                        &room, output)
               ? room
               : 0;
}

size_t skua_lz4_compress(skua_bytes input, uint8_t *output, size_t room) {
    return (size_t)loaded.LZ4_compress_default((const char *)input.data, (char *)output, (int)input.size, (int)room);
}

bool skua_brotli_decompress(skua_bytes input, uint8_t *output, size_t size) {
    size_t written = size;
    return loaded.BrotliDecoderDecompress(input.size, input.data, &written, output) == BROTLI_DECODER_RESULT_SUCCESS &&
           written == size;
}

/* The bytes written, or a negative number. */
static int64_t decompress_block(skua_bytes input, uint8_t *output, size_t room) {
    if (input.size > INT32_MAX || room > INT32_MAX)
        return -1;
    return loaded.LZ4_decompress_safe((const char *)input.data, (char *)output, (int)input.size, (int)room);
}

bool skua_lz4_decompress(skua_bytes input, uint8_t *output, size_t size) {
    return decompress_block(input, output, size) == (int64_t)size;
}

static bool take_length(skua_bytes *input, size_t *out) {
    if (input->size < sizeof(uint32_t))
        return false;
    *out = __builtin_bswap32(skua_load_u32(input->data));
    *input = (skua_bytes){input->data + sizeof(uint32_t), input->size - sizeof(uint32_t)};
    return true;
}

/* Each frame states its full length, and then has as many blocks as fill it, each after its stored length. */
static bool decompress_hadoop_frames(skua_bytes input, uint8_t *output, size_t size) {
    size_t written = 0;
    for (size_t frame_size = 0; take_length(&input, &frame_size);) {
        if (frame_size > size - written)
            return false;
        for (size_t end = written + frame_size, stored = 0; written < end;) {
            if (!take_length(&input, &stored) || stored > input.size)
                return false;
            int64_t block_size = decompress_block((skua_bytes){input.data, stored}, output + written, end - written);
            if (block_size < 0)
                return false;
            written += (size_t)block_size;
            input = (skua_bytes){input.data + stored, input.size - stored};
        }
    }
    return input.size == 0 && written == size;
}

static bool decompress_lz4_frame(skua_bytes input, uint8_t *output, size_t size) {
    LZ4F_dctx *context = NULL;
    size_t read = input.size;
    size_t written = size;
    bool is_whole = loaded.LZ4F_createDecompressionContext(&context, LZ4F_VERSION) == 0 &&
                    loaded.LZ4F_decompress(context, output, &written, input.data, &read, NULL) == 0;
    loaded.LZ4F_freeDecompressionContext(context);
    return is_whole && read == input.size && written == size;
}

bool skua_hadoop_lz4_decompress(skua_bytes input, uint8_t *output, size_t size) {
    return decompress_hadoop_frames(input, output, size) || skua_lz4_decompress(input, output, size) ||
           decompress_lz4_frame(input, output, size);
}
