/* parquet/page.h: the header of one page of a column chunk, and its bytes before and after decompression. */
#pragma once

#include "format/codec.h"

/* The numbers in both lists are the format's. */
enum { SKUA_PARQUET_DATA_PAGE = 0, SKUA_PARQUET_DICTIONARY_PAGE = 2, SKUA_PARQUET_DATA_PAGE_V2 = 3 };
enum {
    SKUA_PARQUET_PLAIN = 0,
    SKUA_PARQUET_PLAIN_DICTIONARY = 2,
    SKUA_PARQUET_RLE = 3,
    SKUA_PARQUET_BIT_PACKED = 4,
    SKUA_PARQUET_DELTA_BINARY_PACKED = 5,
    SKUA_PARQUET_DELTA_LENGTH_BYTE_ARRAY = 6,
    SKUA_PARQUET_DELTA_BYTE_ARRAY = 7,
    SKUA_PARQUET_RLE_DICTIONARY = 8,
    SKUA_PARQUET_BYTE_STREAM_SPLIT = 9,
    SKUA_PARQUET_ENCODING_COUNT
};

typedef struct skua_parquet_page {
    int32_t kind;
    int32_t encoding;
    int32_t definition_encoding;
    int32_t repetition_encoding;
    uint32_t value_count; /* NULLs included */
    int64_t row_count;    /* negative unless the header says it, as in v2 */
    /* A v2 page begins with its levels, which are never compressed. Both sizes are 0 for other pages. */
    uint32_t repetition_size;
    uint32_t definition_size;
    uint32_t content_size; /* of the rest, once decompressed */
    uint32_t checksum;
    bool has_checksum;
    bool is_compressed;
    skua_bytes body; /* all that follows the header, as stored; without `data` until it is at hand */
} skua_parquet_page;

/* Gives the size of the header with which `bytes` begin; 0 if it is damaged or goes on beyond them. */
size_t skua_parquet_page_header(skua_bytes bytes, skua_parquet_page *out);

/* The entries of the dictionary whose page begins with these bytes; negative if they do not tell. */
int64_t skua_parquet_dictionary_count(skua_bytes start);

/* Checks the checksum, if there is one. */
SKUA_MUST skua_status skua_parquet_page_verify(skua_ctx *cx, const skua_parquet_page *page);
/* Makes `buffer` hold `size` bytes as `skua_parquet_page_content` describes, and gives where they begin. */
SKUA_MUST skua_status skua_parquet_page_room(skua_ctx *cx, skua_block *buffer, size_t size, uint8_t **out);
/* Checks the checksum and gives the content: in place if it is not compressed, else in `buffer`. There it ends on a
 * multiple of 16 bytes, which aligns the fixed-size values that it ends in, and 16 zero bytes follow it. */
SKUA_MUST skua_status skua_parquet_page_content(skua_ctx *cx, skua_decompressor *decompressor, skua_codec codec,
                                                const skua_parquet_page *page, skua_block *buffer, skua_bytes *out);

/* Splits off the bytes that a length at the front of `content` announces. */
SKUA_MUST skua_status skua_parquet_take_counted(skua_ctx *cx, skua_bytes *content, skua_bytes *out);

SKUA_MUST skua_status skua_parquet_fail_page(skua_ctx *cx, const char *problem);
SKUA_MUST skua_status skua_parquet_fail_few_rows(skua_ctx *cx);
/* Takes the format's number of a codec, and refuses by name one that is not supported. */
SKUA_MUST skua_status skua_parquet_codec(skua_ctx *cx, int32_t number, skua_codec *out);
int32_t skua_parquet_codec_number(skua_codec codec);
/* `subject` says what is so encoded: "values", "levels". */
SKUA_MUST skua_status skua_parquet_refuse_encoding(skua_ctx *cx, int32_t encoding, const char *subject);
