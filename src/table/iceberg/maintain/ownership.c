#include "table/iceberg/maintain/ownership.h"

#include "base/text.h"
#include "io/true_name.h"
#include "table/iceberg/document.h"
#include "table/iceberg/properties.h"
#include "table/iceberg/write/fate.h"

bool skua_iceberg_is_same_table(const skua_json *one, const skua_json *other) {
    return skua_has_same_uuid(one, other) && skua_has_same_uuid(other, one);
}

bool skua_iceberg_is_metadata_name(const char *path) {
    return skua_text_ends_with(path, ".metadata.json") || skua_text_ends_with(path, ".metadata.json.gz");
}

static skua_status lies_at_home(skua_ctx *cx, skua_arena *arena, const skua_iceberg_source *source,
                                const char *location, bool *out) {
    SKUA_SCOPED(skua_true_namer) namer = {0};
    const char *file = NULL, *table_folder = NULL, *metadata_folder = NULL;
    SKUA_TRY(skua_true_name(cx, arena, &namer, source->file.path, &file));
    SKUA_TRY(skua_true_folder_name(cx, arena, location, &table_folder));
    SKUA_TRY(skua_true_folder_name(cx, arena, skua_iceberg_folder(arena, source->root, "metadata"), &metadata_folder));
    *out = skua_name_lies_within(file, table_folder) || skua_name_lies_within(file, metadata_folder);
    return SKUA_OK;
}

skua_status skua_iceberg_why_files_stay(skua_ctx *cx, skua_arena *arena, const skua_iceberg_source *source,
                                        const char **reason) {
    bool may_collect = true, is_at_home = true;
    const char *location = skua_json_text(arena, skua_json_get(source->root, "location"));
    if (!location)
        return skua_iceberg_fail_missing(cx, "location");
    SKUA_TRY(skua_iceberg_switch_property(cx, source->root, "gc.enabled", &may_collect));
    if (may_collect && skua_iceberg_is_metadata_name(source->file.path))
        SKUA_TRY(lies_at_home(cx, arena, source, location, &is_at_home));
    *reason = !may_collect       ? "the table's property \"gc.enabled\" is false"
              : source->is_guess ? "the table belongs to another catalog, which alone knows its current version"
              : is_at_home ? NULL
                           : skua_arena_format(arena,
                                               "the table's metadata file \"%s\" lies outside its location \"%s\", so "
                                               "it may be a copy that shares another table's files",
                                               source->file.path, location);
    return SKUA_OK;
}

skua_status skua_iceberg_check_may_delete(skua_ctx *cx, const skua_iceberg_source *source) {
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    const char *reason = NULL;
    SKUA_TRY(skua_iceberg_why_files_stay(cx, &arena, source, &reason));
    return reason ? skua_fail(cx, SKUA_WRONG_STATE, "cannot delete files: %s", reason) : SKUA_OK;
}
