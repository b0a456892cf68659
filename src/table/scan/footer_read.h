/* scan/footer_read.h: fetches a Parquet footer: one guessed read of the file's tail, and a second if that was short. */
#pragma once

#include "format/parquet/footer.h"
#include "io/store.h"

/* Set `path`, `signal` and `counters` in `tail` first. Its owner releases `tail`, which must outlive the footer. */
SKUA_MUST skua_status skua_footer_read_start(skua_ctx *cx, skua_read *tail);

/* For a `tail` that is done. Leaves `*out` NULL if it had to submit the read again, longer. */
SKUA_MUST skua_status skua_footer_read_continue(skua_ctx *cx, skua_arena *arena, skua_read *tail,
                                                const skua_parquet_footer **out);

/* These two wait, and are only for the query's calling thread outside any task. The first takes a started read; the
 * second makes its own, which is released with `arena`. */
SKUA_MUST skua_status skua_footer_read_await(skua_ctx *cx, skua_arena *arena, skua_read *tail,
                                             const skua_parquet_footer **out);
SKUA_MUST skua_status skua_footer_read_now(skua_ctx *cx, skua_arena *arena, const char *path,
                                           const skua_parquet_footer **out, const skua_read **tail);

/* Puts the file's name before the current error. */
SKUA_MUST skua_status skua_fail_in_parquet_file(skua_ctx *cx, const char *path);
