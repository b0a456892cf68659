#include "table/files/text_sample.h"

skua_text_sample skua_text_sample_of(skua_ctx *cx, skua_text_file *file) {
    return (skua_text_sample){.file = file, .arena = skua_arena_for(cx), .block.buffer = skua_buffer_for(cx)};
}

void skua_text_sample_release(skua_text_sample *sample) {
    skua_arena_release(&sample->arena);
    skua_text_block_release(&sample->block);
}

void skua_text_sample_start(skua_ctx *cx, skua_text_sample *sample, skua_text_cutter *cut, uint64_t skipped_lines) {
    skua_arena_reset(&sample->arena);
    sample->must_restart = false;
    sample->file->cut = cut;
    sample->file->skipped_lines = skipped_lines;
    sample->stream = skua_text_stream_new(cx, &sample->arena, sample->file, &sample->signal, NULL);
}

skua_status skua_text_sample_next(skua_ctx *cx, skua_text_sample *sample) {
    skua_text_file *file = sample->file;
    SKUA_TRY(skua_text_stream_next_now(cx, sample->stream, &sample->block));
    sample->traits = skua_text_stream_traits(sample->stream);
    if (file->encoding == SKUA_ENCODING_UNKNOWN && !sample->traits.has_byte_order_mark &&
        sample->traits.encoding != SKUA_UTF8)
        file->guessed_encoding = sample->traits.encoding;
    if (sample->block.text.size > 0)
        SKUA_TRY(skua_text_block_check(cx, &sample->block, file, &sample->must_restart));
    if (sample->must_restart) {
        file->encoding = file->guessed_encoding = SKUA_WINDOWS_1252;
        file->findings = 0; /* decoded, its text is UTF-8 */
        sample->block.text.size = 0;
    }
    return SKUA_OK;
}
