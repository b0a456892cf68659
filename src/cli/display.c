#include "cli/display.h"

#include <stdlib.h>
#include <unistd.h>
#include <utf8proc.h>

static bool is_plain_ascii(char byte) {
    return byte >= ' ' && byte < 0x7F;
}

/* The size of the first character; 0 if the bytes are not UTF-8. */
static size_t decode(const char *text, size_t size, int32_t *code) {
    utf8proc_ssize_t length = utf8proc_iterate((const uint8_t *)text, (utf8proc_ssize_t)SKUA_MIN(size, 4), code);
    return length > 0 ? (size_t)length : 0;
}

static bool is_control(int32_t code) {
    bool breaks_or_reorders = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    return code < ' ' || (code >= 0x7F && code <= 0x9F) || breaks_or_reorders;
}

/* Gives the number of bytes that it took. */
static size_t append_character(skua_buffer *buffer, const char *text, size_t size) {
    int32_t code = 0;
    size_t length = decode(text, size, &code);
    if (length == 0)
        skua_buffer_format(buffer, "\\x%02X", (unsigned)(uint8_t)*text);
    else if (code == '\n' || code == '\t' || code == '\r')
        skua_buffer_append_text(buffer, code == '\n' ? "\\n" : code == '\t' ? "\\t" : "\\r");
    else if (is_control(code))
        skua_buffer_format(buffer, "\\u%04X", (unsigned)code);
    else
        skua_buffer_append(buffer, text, length);
    return SKUA_MAX(length, 1);
}

void skua_display_append(skua_buffer *buffer, const char *text, size_t size) {
    for (size_t at = 0; at < size;) {
        size_t start = at;
        while (at < size && is_plain_ascii(text[at]))
            at++;
        skua_buffer_append(buffer, text + start, at - start);
        if (at < size)
            at += append_character(buffer, text + at, size - at);
    }
}

size_t skua_display_width(const char *text, size_t size) {
    size_t width = 0;
    for (size_t at = 0; at < size;) {
        int32_t code = 0;
        size_t length = is_plain_ascii(text[at]) ? 0 : decode(text + at, size - at, &code);
        width += length ? (size_t)utf8proc_charwidth(code) : 1;
        at += SKUA_MAX(length, 1);
    }
    return width;
}

void skua_append_repeated(skua_buffer *buffer, const char *piece, size_t count) {
    size_t size = strlen(piece);
    uint8_t *place = skua_buffer_extend(buffer, size * count);
    if (place && size == 1)
        memset(place, *piece, count);
    for (size_t at = 0; place && size > 1 && at < size * count; at++)
        place[at] = (uint8_t)piece[at % size];
}

bool skua_terminal_takes_escapes(int descriptor) {
    const char *terminal = getenv("TERM");
    return isatty(descriptor) && !(terminal && strcmp(terminal, "dumb") == 0);
}
