#include "table/paimon/loading.h"

#include <inttypes.h>
#include <stdio.h>

#include "table/iceberg/document.h"

skua_status skua_fail_in_paimon_file(skua_ctx *cx, const char *noun, const char *path) {
    if (cx->error.code != SKUA_CANCELLED)
        skua_error_prefix(cx, "Paimon %s \"%s\"", noun, path);
    return SKUA_FAILED;
}

static skua_status load_step(skua_ctx *cx, const void *request, skua_load *load) {
    const skua_paimon_reading *reading = request;
    if (!reading->decode)
        return skua_load_contents(cx, &reading->read, load);
    skua_read *read;
    SKUA_TRY(skua_load_read(cx, load, &reading->read, &load->state, &read));
    const void *value = NULL;
    if (read && reading->decode(cx, load->arena, read->bytes, &value) != SKUA_OK)
        return skua_fail_in_paimon_file(cx, reading->noun, reading->read.file.path);
    load->value = value;
    return SKUA_OK;
}

skua_status skua_paimon_advance(skua_ctx *cx, const skua_paimon_reading *reading, skua_signal *wake,
                                skua_cached *held) {
    const skua_read *read = &reading->read;
    if (!held->entry) {
        char variant[128];
        (void)snprintf(variant, sizeof variant, "Paimon %s %d %" PRIu64 " %" PRIu64, reading->noun, (int)read->kind,
                       read->offset, read->length);
        SKUA_TRY(skua_file_hold(cx, reading->decode ? SKUA_CACHE_TABLE_METADATA : SKUA_CACHE_FILE_METADATA, &read->file,
                                skua_bytes_of(variant), wake, held));
    }
    return skua_cached_advance(cx, held, load_step, reading);
}

skua_status skua_paimon_read(skua_ctx *cx, skua_arena *arena, skua_paimon_reading reading, const void **out) {
    skua_cached *held = skua_cached_new(arena);
    SKUA_TRY(skua_paimon_advance(cx, &reading, NULL, held));
    SKUA_TRY(skua_cached_await(cx, held, load_step, &reading));
    *out = held->value;
    return SKUA_OK;
}

skua_status skua_paimon_parse_json(skua_ctx *cx, skua_arena *arena, skua_bytes text, int64_t newest_version,
                                   const skua_json **out) {
    uint8_t *kept;
    SKUA_TRY(skua_arena_alloc(cx, arena, text.size + 1, 1, (void *)&kept));
    text.data = text.size ? memcpy(kept, text.data, text.size) : kept;
    SKUA_TRY(skua_iceberg_parse_json(cx, arena, skua_iceberg_unmarked_text(text), out));
    int64_t version = skua_paimon_json_count(*out, "version", 1);
    if (version > newest_version)
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "version %" PRId64 " is not supported", version);
    return SKUA_OK;
}

int64_t skua_paimon_json_count(const skua_json *object, const char *key, int64_t otherwise) {
    skua_json_int64(skua_json_get(object, key), &otherwise);
    return otherwise;
}
