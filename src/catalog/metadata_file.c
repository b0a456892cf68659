#include "catalog/metadata_file.h"

#include "base/text.h"
#include "format/compressor.h"
#include "io/file_log.h"
#include "io/local_path.h"
#include "table/iceberg/document.h"
#include "table/iceberg/properties.h"
#include "table/iceberg/write/draft.h"

static void release_buffer(void *buffer) {
    skua_buffer_release(buffer);
}

static skua_buffer *new_buffer(skua_ctx *cx, skua_arena *arena) {
    skua_buffer *buffer = SKUA_NEW(arena, skua_buffer);
    *buffer = skua_buffer_for(cx);
    skua_arena_defer(arena, release_buffer, buffer);
    return buffer;
}

/* ---- The next version ---- */

static bool changes_settings(skua_updates updates) {
    SKUA_EACH(update, updates)
        if (skua_update_is(*update, "set-properties") || skua_update_is(*update, "remove-properties") ||
            skua_update_is(*update, "set-location"))
            return true;
    return false;
}

static skua_status wants_gzip(skua_ctx *cx, const skua_json *settings, bool *out) {
    return skua_iceberg_choice_property(cx, settings, "write.metadata.compression-codec", "none", "gzip", out);
}

skua_status skua_next_metadata_pack(skua_ctx *cx, skua_arena *arena, const skua_json *settings,
                                    skua_next_metadata *next) {
    bool is_gzip = false;
    SKUA_TRY(wants_gzip(cx, settings, &is_gzip));
    next->suffix = is_gzip ? ".gz.metadata.json" : ".metadata.json";
    if (!is_gzip)
        return SKUA_OK;
    SKUA_SCOPED(skua_compressor) compressor = {0};
    skua_buffer *packed = new_buffer(cx, arena);
    SKUA_TRY(skua_compress(cx, &compressor, (skua_compression){SKUA_CODEC_GZIP, 1}, next->contents, packed));
    next->contents = skua_buffer_bytes(packed);
    return skua_buffer_check(cx, packed);
}

/* Those that drop out of the metadata log. */
static skua_status find_obsolete(skua_ctx *cx, skua_arena *arena, const skua_iceberg_source *base,
                                 skua_next_metadata *next) {
    bool deletes = false, may_delete = true;
    int64_t kept = SKUA_USUAL_PREVIOUS_VERSIONS;
    SKUA_TRY(skua_iceberg_switch_property(cx, next->settings, "write.metadata.delete-after-commit.enabled", &deletes));
    if (deletes)
        SKUA_TRY(skua_iceberg_switch_property(cx, next->settings, "gc.enabled", &may_delete));
    if (!deletes || !may_delete)
        return SKUA_OK;
    SKUA_TRY(skua_iceberg_integer_property(cx, next->settings, "write.metadata.previous-versions-max", 0, &kept));
    const skua_json *log = skua_json_get(base->root, "metadata-log");
    int64_t left = (int64_t)skua_json_count(log) + 1 - SKUA_MAX(kept, 1);
    SKUA_JSON_EACH(entry, log) {
        const char *path = left-- > 0 ? skua_json_text(arena, skua_json_get(entry, "metadata-file")) : NULL;
        if (path && (skua_text_ends_with(path, ".metadata.json") || skua_text_ends_with(path, ".metadata.json.gz")))
            SKUA_PUSH(arena, &next->obsolete, {path, base->file.access});
    }
    return SKUA_OK;
}

skua_status skua_next_metadata_make(skua_ctx *cx, skua_arena *arena, const skua_table_commit *commit,
                                    skua_next_metadata *out) {
    const skua_iceberg_source *base = &commit->base;
    skua_buffer *text = new_buffer(cx, arena);
    SKUA_TRY(
        skua_iceberg_apply_updates(cx, base->root, commit->creates ? NULL : base->file.path, commit->updates, text));
    *out = (skua_next_metadata){skua_buffer_bytes(text), .settings = base->root};
    if (changes_settings(commit->updates))
        SKUA_TRY(skua_iceberg_parse_json(cx, arena, out->contents, &out->settings));
    SKUA_TRY(wants_gzip(cx, out->settings, &(bool){0})); /* a bad value must not be stored */
    return find_obsolete(cx, arena, base, out);
}

void skua_next_metadata_clean_up(skua_ctx *cx, const skua_next_metadata *next) {
    SKUA_SCOPED(skua_file_log) log = {0};
    SKUA_EACH(file, next->obsolete)
        skua_file_log_add(&log, *file);
    skua_file_log_discard(cx, &log);
}

/* ---- The current version, and the first ---- */

skua_status skua_metadata_file_read(skua_ctx *cx, skua_arena *arena, skua_iceberg_source *source) {
    return skua_iceberg_document_read(cx, source->file, skua_cached_new(arena), &source->root);
}

skua_status skua_metadata_stage(skua_ctx *cx, skua_arena *arena, const skua_json *request, const char *location,
                                skua_iceberg_source *source) {
    skua_buffer *quoted = new_buffer(cx, arena), *text = new_buffer(cx, arena);
    skua_draft located = skua_draft_of(cx, arena, request);
    const skua_json *value;
    if (!skua_utf8_is_valid(location, strlen(location)))
        return skua_fail(cx, SKUA_INVALID_ENCODING, "the path of a table's folder must be UTF-8");
    skua_json_put_text(&(skua_json_writer){quoted}, location);
    SKUA_TRY(skua_buffer_check(cx, quoted));
    SKUA_TRY(skua_draft_parse(&located, skua_buffer_text(quoted), &value));
    skua_draft_set(&located, "location", value);
    SKUA_TRY(skua_draft_finish(&located, &request));
    SKUA_TRY(skua_iceberg_first_metadata(cx, request, text));
    source->file.path = skua_arena_format(arena, "%s/metadata", location);
    return skua_iceberg_parse_json(cx, arena, skua_buffer_bytes(text), &source->root);
}

/* ---- Locations ---- */

skua_status skua_location_recorded(skua_ctx *cx, skua_arena *arena, const char *folder, const char **out) {
    skua_store *store;
    const char *path = skua_local_path(folder);
    SKUA_TRY(skua_store_for_path(cx, folder, &store));
    if (!store->open_upload)
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "writing is not supported by the store of \"%s\"", folder);
    if (path) {
        SKUA_TRY(skua_path_absolute(cx, arena, path, &path));
        *out = skua_arena_format(arena, "file://%s", path);
        return SKUA_OK;
    }
    size_t length = strlen(folder);
    while (length > 0 && folder[length - 1] == '/')
        length--;
    *out = skua_arena_text(arena, folder, length);
    return SKUA_OK;
}

/* A local folder outlasts its files. */
skua_status skua_location_is_unused(skua_ctx *cx, const char *folder, skua_access *access, bool *out) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    skua_objects objects;
    *out = true;
    if (skua_store_list(cx, &scratch, (skua_folder){folder, access}, &objects) != SKUA_OK)
        return cx->error.code == SKUA_UNDEFINED_FILE ? SKUA_OK : SKUA_FAILED;
    for (uint32_t index = 0; index < objects.count && *out; index++) {
        const skua_object *object = &objects.items[index];
        *out = object->is_folder && !object->is_link && skua_local_path(folder);
        if (*out)
            SKUA_TRY(
                skua_location_is_unused(cx, skua_arena_format(&scratch, "%s/%s", folder, object->name), access, out));
    }
    return SKUA_OK;
}
