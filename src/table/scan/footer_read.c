#include "table/scan/footer_read.h"

skua_status skua_fail_in_parquet_file(skua_ctx *cx, const char *path) {
    if (cx->error.code != SKUA_CANCELLED)
        skua_error_prefix(cx, "Parquet file \"%s\"", path);
    return SKUA_FAILED;
}

skua_status skua_footer_read_start(skua_ctx *cx, skua_read *tail) {
    tail->kind = SKUA_READ_TAIL;
    tail->length = SKUA_PARQUET_TAIL_GUESS_BYTES;
    return skua_read_submit(cx, tail);
}

skua_status skua_footer_read_continue(skua_ctx *cx, skua_arena *arena, skua_read *tail,
                                      const skua_parquet_footer **out) {
    *out = NULL;
    SKUA_TRY(skua_read_result(cx, tail));
    uint64_t size = 0;
    if (skua_parquet_footer_size(cx, tail->bytes, tail->object_size, &size) != SKUA_OK)
        return skua_fail_in_parquet_file(cx, tail->path);
    if (size > tail->length) {
        skua_read longer = {.path = tail->path,
                            .kind = SKUA_READ_TAIL,
                            .length = size,
                            .expected_version = tail->version,
                            .signal = tail->signal,
                            .counters = tail->counters};
        skua_read_release(tail);
        *tail = longer;
        return skua_read_submit(cx, tail);
    }
    if (skua_parquet_footer_decode(cx, arena, tail->bytes, tail->object_size, out) != SKUA_OK)
        return skua_fail_in_parquet_file(cx, tail->path);
    return SKUA_OK;
}

skua_status skua_footer_read_await(skua_ctx *cx, skua_arena *arena, skua_read *tail, const skua_parquet_footer **out) {
    for (*out = NULL; !*out;) {
        uint64_t seen = skua_signal_version(tail->signal);
        if (skua_read_is_done(tail)) {
            SKUA_TRY(skua_footer_read_continue(cx, arena, tail, out));
        } else {
            skua_park(cx, tail->signal, seen);
            SKUA_TRY(skua_await(cx));
        }
    }
    return SKUA_OK;
}

static void release_read(void *read) {
    skua_read_release(read);
}

skua_status skua_footer_read_now(skua_ctx *cx, skua_arena *arena, const char *path, const skua_parquet_footer **out,
                                 const skua_read **tail) {
    skua_signal *signal = SKUA_NEW(arena, skua_signal);
    skua_read *read = SKUA_NEW(arena, skua_read);
    *read = (skua_read){.path = path, .signal = signal};
    skua_arena_defer(arena, release_read, read);
    *tail = read;
    SKUA_TRY(skua_footer_read_start(cx, read));
    return skua_footer_read_await(cx, arena, read, out);
}
