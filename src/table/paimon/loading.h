/* paimon/loading.h: reads one of a table's own files, and decodes it, through the metadata cache. */
#pragma once

#include "base/json.h"
#include "io/cached_file.h"

/* What it makes lies in `arena`, and does not point into `bytes`. */
typedef skua_status skua_paimon_decoder(skua_ctx *cx, skua_arena *arena, skua_bytes bytes, const void **out);

typedef struct skua_paimon_reading {
    const char *noun;            /* in errors, and in the cache's key: each decoder has its own */
    skua_paimon_decoder *decode; /* with NULL the value is a skua_file_contents, and is cached beside footers */
    skua_read read;
} skua_paimon_reading;

SKUA_INLINE skua_paimon_reading skua_paimon_whole(const char *noun, skua_paimon_decoder *decode, skua_file file) {
    return (skua_paimon_reading){noun, decode, {.file = file, .kind = SKUA_READ_WHOLE}};
}

/* As `skua_cached_advance`, but `held` may hold nothing yet. */
SKUA_MUST skua_status skua_paimon_advance(skua_ctx *cx, const skua_paimon_reading *reading, skua_signal *wake,
                                          skua_cached *held);
/* Waits. The value lasts as long as `arena`. */
SKUA_MUST skua_status skua_paimon_read(skua_ctx *cx, skua_arena *arena, skua_paimon_reading reading, const void **out);

/* Puts the file's name before the current error. */
SKUA_MUST skua_status skua_fail_in_paimon_file(skua_ctx *cx, const char *noun, const char *path);
/* For decoders. */
SKUA_MUST skua_status skua_paimon_parse_json(skua_ctx *cx, skua_arena *arena, skua_bytes text, int64_t newest_version,
                                             const skua_json **out);
/* A member that may be missing or null. */
int64_t skua_paimon_json_count(const skua_json *object, const char *key, int64_t otherwise);
