#include "cli/markdown_text.h"

#include <strings.h>
#include <utf8proc.h>

#include "cli/display.h"

static bool is_word_byte(skua_bytes text, size_t at) {
    uint8_t byte = at < text.size ? text.data[at] : ' ';
    return (byte >= '0' && byte <= '9') || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
}

static bool needs_backslash(skua_bytes text, size_t at) {
    const char *here = (const char *)text.data + at;
    switch (*here) {
    case '\0': return false;
    case '_': return at == 0 || !is_word_byte(text, at - 1) || !is_word_byte(text, at + 1);
    /* GitHub's dialect makes a link of a bare address. */
    case ':': return text.size - at > 2 && here[1] == '/' && here[2] == '/';
    case '.': return at >= 3 && strncasecmp(here - 3, "www", 3) == 0;
    default: return strchr("\\|*`[]<>&~$", *here) != NULL;
    }
}

/* Renderers trim any kind of space from a cell's ends. Gives the size of such a space at `at`, or 0. */
static size_t trimmed_space_size(skua_bytes text, size_t at, int32_t *code) {
    utf8proc_ssize_t size = utf8proc_iterate(text.data + at, (utf8proc_ssize_t)SKUA_MIN(text.size - at, 4), code);
    bool is_at_an_end = size > 0 && (at == 0 || at + (size_t)size == text.size);
    return is_at_an_end && (*code == 0xFEFF || utf8proc_category(*code) == UTF8PROC_CATEGORY_ZS) ? (size_t)size : 0;
}

void skua_markdown_append(skua_buffer *out, skua_bytes text) {
    size_t start = 0;
    for (size_t at = 0; at < text.size; at++) {
        int32_t space = 0;
        size_t space_size = trimmed_space_size(text, at, &space);
        if (space_size == 0 && text.data[at] != '\n' && !needs_backslash(text, at))
            continue;
        skua_display_append(out, (const char *)text.data + start, at - start);
        if (space_size > 0)
            skua_buffer_format(out, "&#%d;", space);
        else if (text.data[at] == '\n')
            skua_buffer_append_text(out, "<br>");
        else
            skua_buffer_format(out, "\\%c", text.data[at]);
        start = at + SKUA_MAX(space_size, 1);
    }
    skua_display_append(out, (const char *)text.data + start, text.size - start);
}
