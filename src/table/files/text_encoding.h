/* files/text_encoding.h: the encodings of text files: telling them apart, and turning them into UTF-8. */
#pragma once

#include "base/buffer.h"
#include "base/query.h"

typedef enum {
    SKUA_ENCODING_UNKNOWN,
    SKUA_UTF8,
    SKUA_UTF16, /* in the byte order that the file shows */
    SKUA_UTF16LE,
    SKUA_UTF16BE,
    SKUA_WINDOWS_1252 /* which includes Latin-1's printable characters */
} skua_encoding;

SKUA_MUST skua_status skua_encoding_named(skua_ctx *cx, const char *name, skua_encoding *out);
const char *skua_encoding_name(skua_encoding encoding);

/* Settles `*encoding` from a file's first bytes. A byte-order mark wins over what was stated; without one, and without
 * the zero bytes of UTF-16, an unknown encoding becomes UTF-8. */
SKUA_MUST skua_status skua_encoding_detect(skua_ctx *cx, skua_bytes head, skua_encoding *encoding, size_t *mark_size);
/* Appends `*input` as UTF-8, and leaves in it the start of a character that is not whole. UTF-8 is not checked. After
 * a failure, `out` ends where the bad character would be. */
SKUA_MUST skua_status skua_encoding_decode(skua_ctx *cx, skua_encoding encoding, skua_bytes *input, skua_buffer *out);

/* Of the longest start of `text` that is ASCII, and that is UTF-8. */
size_t skua_ascii_size(skua_bytes text);
size_t skua_utf8_valid_size(skua_bytes text);
/* For text that is not valid UTF-8: whether it reads as Windows-1252, and not as damaged UTF-8 or as binary data. */
bool skua_looks_like_windows_1252(skua_bytes text);
