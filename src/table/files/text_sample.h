/* files/text_sample.h: passes over the start of one text file, which also settle its encoding.
 * Only for the query's calling thread, while planning. It must not move once a pass has started. */
#pragma once

#include "table/files/text_stream.h"

typedef struct skua_text_sample {
    skua_text_file *file;
    skua_arena arena;        /* emptied when a pass starts */
    skua_text_block block;   /* its text is empty at the end of the file, and when `must_restart` is set */
    skua_text_traits traits; /* as of that block */
    bool must_restart;       /* the file has turned out to be Windows-1252, so all that was read is void */
    skua_signal signal;
    skua_text_stream *stream;
} skua_text_sample;

/* `file` is measured. */
skua_text_sample skua_text_sample_of(skua_ctx *cx, skua_text_file *file);
void skua_text_sample_release(skua_text_sample *sample);

/* Starts a pass, and leaves `cut` and `skipped_lines` in the file for its scan. */
void skua_text_sample_start(skua_ctx *cx, skua_text_sample *sample, skua_text_cutter *cut, uint64_t skipped_lines);
SKUA_MUST skua_status skua_text_sample_next(skua_ctx *cx, skua_text_sample *sample);
