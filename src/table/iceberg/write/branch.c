#include "table/iceberg/write/branch.h"

#include "table/iceberg/document.h"
#include "table/iceberg/properties.h"

int64_t skua_json_integer_or(const skua_json *object, const char *key, int64_t otherwise) {
    skua_iceberg_read_id(skua_json_get(object, key), &otherwise);
    return otherwise;
}

skua_status skua_branch_open(skua_ctx *cx, skua_arena *arena, const skua_iceberg_source *source, const char *name,
                             skua_branch *out) {
    const skua_json *root = source->root;
    if (skua_json_is_text(skua_json_get(skua_json_get(skua_json_get(root, "refs"), name), "type"), "tag"))
        return skua_fail(cx, SKUA_WRONG_OBJECT_TYPE, "\"%s\" is a tag, and only a branch can be written", name);
    skua_table_argument point = {"branch", skua_value_text(name, strlen(name))};
    skua_table_state state;
    if (skua_iceberg_check_version(cx, root) != SKUA_OK)
        return skua_fail_in_table_metadata(cx, source->file.path);
    SKUA_TRY(skua_iceberg_choose_state(cx, arena, root, &point, &state));
    *out = (skua_branch){root, state.snapshot, state.schema, skua_iceberg_format_version(root)};
    if (skua_iceberg_parse_metadata(cx, arena, root, state, &out->metadata) != SKUA_OK)
        return skua_fail_in_table_metadata(cx, source->file.path);
    out->metadata.access = source->file.access;
    if (skua_iceberg_property(arena, root, "encryption.key-id"))
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "Iceberg table encryption is not supported");
    return SKUA_OK;
}

void skua_put_branch_move(skua_json_writer *json, const skua_json *root, const char *name, int64_t snapshot_id) {
    static const char *const retention[] = {"max-ref-age-ms", "max-snapshot-age-ms", "min-snapshots-to-keep"};
    skua_json_begin_object(json);
    skua_json_put_text(skua_json_key(json, "action"), "set-snapshot-ref");
    skua_json_put_text(skua_json_key(json, "ref-name"), name);
    skua_json_put_text(skua_json_key(json, "type"), "branch");
    skua_json_put_int(skua_json_key(json, "snapshot-id"), snapshot_id);
    for (size_t index = 0; index < SKUA_COUNT_OF(retention); index++) {
        const skua_json *value = skua_json_get(skua_json_get(skua_json_get(root, "refs"), name), retention[index]);
        if (skua_json_is_set(value))
            skua_json_put_raw(skua_json_key(json, retention[index]), value->text, value->length);
    }
    skua_json_end_object(json);
}
