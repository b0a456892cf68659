#include "table/iceberg/document.h"

#include <inttypes.h>

#include "format/inflater.h"

enum { NEWEST_FORMAT_VERSION = 3 };

skua_status skua_iceberg_fail_missing(skua_ctx *cx, const char *key) {
    return skua_fail(cx, SKUA_DATA_CORRUPTED, "\"%s\" is missing or malformed", key);
}

skua_status skua_iceberg_fail_no_snapshot(skua_ctx *cx, int64_t id) {
    skua_error_set(cx, SKUA_UNDEFINED_OBJECT, (skua_span){0}, "snapshot %" PRId64 " does not exist", id);
    skua_error_hint(cx, "It may have expired. The metadata table \"$snapshots\" lists those that are kept.");
    return SKUA_FAILED;
}

/* The tokenizer takes bad text for a user's mistake; here it is a damaged file. */
skua_status skua_iceberg_parse_json(skua_ctx *cx, skua_arena *arena, skua_bytes text, const skua_json **out) {
    if (skua_json_parse(cx, arena, text, SKUA_JSON_MAX_DEPTH, out) == SKUA_OK)
        return SKUA_OK;
    if (cx->error.code == SKUA_INVALID_TEXT)
        cx->error.code = SKUA_DATA_CORRUPTED;
    return SKUA_FAILED;
}

/* Some public tables spell a snapshot id as an unsigned number. It only has to be told from the others. */
bool skua_iceberg_read_id(const skua_json *json, int64_t *out) {
    if (skua_json_kind_of(json) != SKUA_JSON_NUMBER)
        return false;
    if (skua_json_int64(json, out))
        return true;
    uint64_t id = 0;
    for (uint32_t i = 0; i < json->length; i++)
        if (json->text[i] < '0' || json->text[i] > '9' || __builtin_mul_overflow(id, 10, &id) ||
            __builtin_add_overflow(id, json->text[i] - '0', &id))
            return false;
    if ((int64_t)id == SKUA_NO_SNAPSHOT)
        return false;
    *out = (int64_t)id;
    return true;
}

const skua_json *skua_iceberg_find_by_id(const skua_json *array, const char *key, int64_t id) {
    SKUA_JSON_EACH(item, array) {
        int64_t stored;
        if (skua_iceberg_read_id(skua_json_get(item, key), &stored) && stored == id)
            return item;
    }
    return NULL;
}

skua_status skua_iceberg_check_version(skua_ctx *cx, const skua_json *root) {
    int64_t version;
    if (!skua_json_int64(skua_json_get(root, "format-version"), &version) || version < 1)
        return skua_iceberg_fail_missing(cx, "format-version");
    if (version > NEWEST_FORMAT_VERSION) {
        skua_error_set(cx, SKUA_NOT_SUPPORTED, (skua_span){0}, "Iceberg format version %" PRId64 " is not supported",
                       version);
        skua_error_hint(cx, "Versions 1 to 3 can be read.");
        return SKUA_FAILED;
    }
    return SKUA_OK;
}

skua_bytes skua_iceberg_unmarked_text(skua_bytes text) {
    static const uint8_t mark[] = {0xEF, 0xBB, 0xBF};
    if (text.size < sizeof mark || memcmp(text.data, mark, sizeof mark) != 0)
        return text;
    return (skua_bytes){text.data + sizeof mark, text.size - sizeof mark};
}

skua_status skua_fail_in_table_metadata(skua_ctx *cx, const char *path) {
    if (cx->error.code != SKUA_CANCELLED)
        skua_error_prefix(cx, "table metadata \"%s\"", path);
    return SKUA_FAILED;
}

static skua_status decode(skua_ctx *cx, skua_read *read, skua_load *load) {
    skua_bytes text = read->bytes;
    if (skua_is_gzip(text)) {
        SKUA_SCOPED(skua_inflater) inflater = {0};
        uint8_t *kept;
        SKUA_TRY(skua_inflate(cx, &inflater, SKUA_INFLATE_GZIP, text, &text));
        SKUA_TRY(skua_arena_alloc(cx, load->arena, text.size, 1, (void *)&kept));
        text.data = text.size ? memcpy(kept, text.data, text.size) : kept;
    } else {
        skua_read_keep(load->arena, read);
    }
    const skua_json *root;
    SKUA_TRY(skua_iceberg_parse_json(cx, load->arena, skua_iceberg_unmarked_text(text), &root));
    load->value = root;
    return SKUA_OK;
}

static skua_status load_document(skua_ctx *cx, const void *request, skua_load *load) {
    const skua_file *file = request;
    skua_read *read;
    SKUA_TRY(skua_load_read(cx, load, &(skua_read){.file = *file, .kind = SKUA_READ_WHOLE}, &load->state, &read));
    return !read || decode(cx, read, load) == SKUA_OK ? SKUA_OK : skua_fail_in_table_metadata(cx, file->path);
}

/* A name such as v1.metadata.json comes again when a table is made again. One with a UUID does not. */
static bool has_uuid_in_name(const char *path) {
    enum { UUID_LENGTH = 36 };
    const char *slash = strrchr(path, '/');
    const char *dash = strchr(slash ? slash : path, '-');
    return dash && strspn(dash + 1, "0123456789abcdef-") == UUID_LENGTH;
}

skua_status skua_iceberg_document_start(skua_ctx *cx, skua_file file, skua_cached *held) {
    file.is_immutable = has_uuid_in_name(file.path);
    SKUA_TRY(skua_file_hold(cx, SKUA_CACHE_TABLE_METADATA, &file, skua_bytes_of("table metadata"), NULL, held));
    return skua_cached_advance(cx, held, load_document, &file);
}

skua_status skua_iceberg_document_read(skua_ctx *cx, skua_file file, skua_cached *held, const skua_json **out) {
    SKUA_TRY(skua_iceberg_document_start(cx, file, held));
    SKUA_TRY(skua_cached_await(cx, held, load_document, &file));
    *out = held->value;
    return SKUA_OK;
}
