#include "table/files/json/sample.h"

typedef struct sampler {
    skua_ctx *cx;
    skua_arena *arena;
    const skua_json_sampling *sampling;
    skua_text_file *file;
    skua_json_sample *out;
    skua_signal signal;
    skua_arena temporary;
    skua_text_stream *stream;
    skua_text_block block;
    bool has_non_ascii;
    bool must_restart;
} sampler;

static void sampler_release(sampler *s) {
    skua_arena_release(&s->temporary);
    skua_text_block_release(&s->block);
}

static skua_json_layout layout_of(const skua_text_file *file) {
    return *(const skua_json_layout *)file->format;
}

static size_t cut_records(skua_ctx *cx, const void *layout, skua_bytes text) {
    return skua_json_whole_records(*(const skua_json_layout *)layout, text);
}

/* One array may have no line break at all. Cutting before an ASCII byte leaves every character whole. */
static size_t cut_anywhere(skua_ctx *cx, const void *layout, skua_bytes text) {
    for (size_t size = text.size; size > 0; size--)
        if (text.data[size - 1] < 0x80)
            return size - 1;
    return 0;
}

/* What people and other notations put where the parser stopped; or NULL. */
static const char *likely_cause(skua_bytes text, const uint8_t *place) {
    const uint8_t *before = place;
    while (before > text.data && before[-1] <= ' ')
        before--;
    bool follows_comma = before > text.data && before[-1] == ',';
    switch (*place) {
    case '/':
    case '#': return "JSON has no comments.";
    case '`': return "Remove the Markdown fence around the JSON.";
    case '\'': return "JSON puts keys and strings in double quotes.";
    case ',': return follows_comma ? NULL : "Commas go between records only inside one array: [...].";
    case ']':
    case '}': return follows_comma ? "JSON has no comma after the last item." : NULL;
    case 0xEF: return "A byte-order mark may stand only at the start of a file.";
    default: return *place < ' ' ? "A tab, a line break or another control character must be escaped." : NULL;
    }
}

skua_status skua_json_fail_in_block(skua_ctx *cx, const skua_text_block *block, const uint8_t *place) {
    const uint8_t *last = block->text.data + block->text.size - 1;
    if (layout_of(block->file) == SKUA_JSON_LINES && place > last)
        skua_error_hint(cx, "If a record spans several lines, say so: format => 'unstructured'.");
    const char *cause = place <= last ? likely_cause(block->text, place) : NULL;
    if (cause && cx->error.code == SKUA_INVALID_TEXT)
        skua_error_hint(cx, "%s", cause);
    return skua_text_block_fail(cx, block, SKUA_MIN(place, last), NULL);
}

static void start_stream(sampler *s, skua_text_cutter *cut) {
    skua_arena_reset(&s->temporary);
    s->file->cut = cut;
    s->stream = skua_text_stream_new(s->cx, &s->temporary, s->file, &s->signal, NULL);
}

/* Leaves the block empty at the end, and also if the file has to be read again as Windows-1252. */
static skua_status next_block(sampler *s) {
    bool is_unstated = s->file->encoding == SKUA_ENCODING_UNKNOWN;
    SKUA_TRY(skua_text_stream_next_now(s->cx, s->stream, &s->block));
    skua_text_traits traits = skua_text_stream_traits(s->stream);
    bool is_guess = is_unstated && !traits.has_byte_order_mark;
    s->out->has_guessed_encoding |= is_guess && traits.encoding != SKUA_UTF8;
    if (skua_text_block_check(s->cx, &s->block) == SKUA_OK) {
        uint8_t bits = 0;
        for (size_t at = 0; at < s->block.text.size; at++)
            bits |= s->block.text.data[at];
        s->has_non_ascii |= bits >= 0x80;
        return SKUA_OK;
    }
    if (!is_guess || s->has_non_ascii || !skua_looks_like_windows_1252(s->block.text))
        return SKUA_FAILED;
    s->file->encoding = SKUA_WINDOWS_1252;
    s->must_restart = s->out->has_guessed_encoding = true;
    s->block.text.size = 0;
    return SKUA_OK;
}

static skua_status sample_records(sampler *s) {
    skua_json_tape tape = {.arena = &s->temporary};
    uint64_t most = (uint64_t)s->sampling->most_records, count = 0;
    while (count < most) {
        SKUA_TRY(next_block(s));
        if (s->block.text.size == 0)
            break;
        for (skua_bytes rest = s->block.text; rest.size > 0;) {
            const skua_json *record;
            if (skua_json_next_record(s->cx, &tape, layout_of(s->file), rest.data == s->block.text.data, &rest,
                                      &record) != SKUA_OK)
                return skua_json_fail_in_block(s->cx, &s->block, rest.data);
            if (record && count++ < most &&
                skua_json_shape_add(s->cx, s->arena, s->sampling->shape, record) != SKUA_OK &&
                !s->sampling->is_shape_optional)
                return skua_text_block_fail(s->cx, &s->block, record->text, NULL);
        }
        SKUA_TRY(skua_poll(s->cx));
    }
    uint64_t taken = skua_text_stream_traits(s->stream).stored_bytes_taken;
    s->out->row_estimate = (double)count * (taken > 0 ? (double)s->file->size / (double)taken : 1);
    return SKUA_OK;
}

skua_status skua_json_sample_file(skua_ctx *cx, skua_arena *arena, const skua_json_sampling *sampling,
                                  skua_text_file *file, skua_json_sample *out) {
    *out = (skua_json_sample){0};
    SKUA_SCOPED(sampler) s = {
        cx, arena, sampling, file, out, .temporary = skua_arena_for(cx), .block.buffer = skua_buffer_for(cx)};
    skua_json_layout *layout = SKUA_NEW(arena, skua_json_layout);
    file->format = layout;
    do {
        s.must_restart = false;
        start_stream(&s, cut_anywhere);
        SKUA_TRY(next_block(&s));
        if (s.must_restart)
            continue;
        *layout = sampling->layout ? *sampling->layout : skua_json_layout_of(s.block.text);
        start_stream(&s, *layout == SKUA_JSON_LINES ? skua_text_cut_lines : cut_records);
        SKUA_TRY(sample_records(&s));
    } while (s.must_restart);
    return SKUA_OK;
}
