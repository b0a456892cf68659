#include "format/json/records.h"

#include "vector/type.h"

static bool is_space(uint8_t byte) {
    return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

static skua_bytes after(skua_bytes text, size_t size) {
    return (skua_bytes){text.data + size, text.size - size};
}

static skua_bytes trimmed(skua_bytes text) {
    while (text.size > 0 && is_space(text.data[0]))
        text = after(text, 1);
    return text;
}

static bool starts_with(skua_bytes text, char byte) {
    return text.size > 0 && text.data[0] == byte;
}

/* The place of the quote that closes the string which opens at `at`, or past the end. */
static size_t closing_quote(skua_bytes text, size_t at) {
    for (at++; at < text.size && text.data[at] != '"'; at++)
        at += text.data[at] == '\\';
    return at;
}

/* The end of the array or object that opens `text`; 0 if it is not whole. */
static size_t container_end(skua_bytes text) {
    size_t depth = 0;
    for (size_t at = 0; at < text.size; at++) {
        uint8_t byte = text.data[at];
        if (byte == '"')
            at = closing_quote(text, at);
        else if ((byte | 0x20) == '{')
            depth++;
        else if ((byte | 0x20) == '}' && --depth == 0)
            return at + 1;
    }
    return 0;
}

/* The same for any value. Nothing is checked: the parser will. */
static size_t value_end(skua_bytes text) {
    if (starts_with(text, '{') || starts_with(text, '['))
        return container_end(text);
    size_t end = starts_with(text, '"') ? closing_quote(text, 0) + 1 : 0;
    while (end < text.size && !is_space(text.data[end]) && text.data[end] != ',' && text.data[end] != ']')
        end++;
    return end < text.size ? end : 0;
}

skua_json_layout skua_json_layout_of(skua_bytes text) {
    text = trimmed(text);
    size_t end = value_end(text);
    if (starts_with(text, '[') && (end == 0 || trimmed(after(text, end)).size == 0))
        return SKUA_JSON_ONE_ARRAY;
    if (end == 0)
        return SKUA_JSON_SEQUENCE;
    for (; end > 0; end = value_end(text)) {
        skua_bytes next = trimmed(after(text, end));
        if (memchr(text.data, '\n', end) || (next.size > 0 && !memchr(text.data, '\n', text.size - next.size)))
            return SKUA_JSON_SEQUENCE;
        text = next;
    }
    return SKUA_JSON_LINES;
}

size_t skua_json_whole_records(skua_json_layout layout, skua_bytes text) {
    bool is_array = layout == SKUA_JSON_ONE_ARRAY;
    size_t whole = 0;
    for (skua_bytes rest = trimmed(text); rest.size > 0;) {
        rest = is_array ? trimmed(after(rest, 1)) : rest;
        size_t end = value_end(rest);
        skua_bytes next = trimmed(after(rest, end));
        if (end == 0 || (is_array && !starts_with(next, ',')))
            break;
        whole = (size_t)(rest.data - text.data) + end;
        rest = next;
    }
    return whole;
}

static skua_status fail_syntax(skua_ctx *cx, const char *problem) {
    return skua_fail(cx, SKUA_INVALID_TEXT, "invalid JSON: %s", problem);
}

/* Passes what stands before an array's next record. Leaves `*rest` empty if there is none. */
static skua_status pass_separator(skua_ctx *cx, bool starts_block, skua_bytes *rest) {
    static const char unclosed[] = "the file ends before its array does";
    skua_bytes next = trimmed(*rest);
    if (next.size == 0 && rest->size > 0 && !starts_block)
        return fail_syntax(cx, unclosed);
    *rest = next;
    if (next.size == 0)
        return SKUA_OK;
    bool opens = starts_block && starts_with(next, '[');
    if (opens || starts_with(next, ','))
        next = trimmed(after(next, 1));
    else if (!starts_with(next, ']'))
        return fail_syntax(cx, starts_block ? "expected \"[\"" : "expected \",\" or \"]\"");
    if (next.size == 0)
        return fail_syntax(cx, unclosed);
    bool closes = starts_with(next, ']') && !starts_with(*rest, ',');
    *rest = closes ? trimmed(after(next, 1)) : next;
    return closes && rest->size > 0 ? fail_syntax(cx, "there is more after the array") : SKUA_OK;
}

skua_status skua_json_next_record(skua_ctx *cx, skua_json_tape *tape, skua_json_layout layout, bool starts_block,
                                  skua_bytes *rest, const skua_json **out) {
    *out = NULL;
    if (layout == SKUA_JSON_ONE_ARRAY)
        SKUA_TRY(pass_separator(cx, starts_block, rest));
    else
        *rest = trimmed(*rest);
    return rest->size > 0 ? skua_json_parse_next(cx, tape, rest, SKUA_MAX_TYPE_DEPTH, out) : SKUA_OK;
}
