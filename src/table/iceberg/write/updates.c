#include "table/iceberg/write/updates.h"

#include <inttypes.h>

#include "base/system.h"
#include "table/iceberg/document.h"
#include "table/iceberg/metadata.h"
#include "table/iceberg/properties.h"
#include "table/iceberg/write/history_updates.h"
#include "table/iceberg/write/layouts.h"

enum { USUAL_FORMAT_VERSION = 2, NEWEST_FORMAT_VERSION = 3 };

static skua_status set_format_version(skua_draft *draft, int64_t version) {
    int64_t before = skua_draft_integer(draft, "format-version", 1);
    if (version > NEWEST_FORMAT_VERSION)
        return skua_fail(draft->cx, SKUA_NOT_SUPPORTED, "Iceberg format version %" PRId64 " is not supported", version);
    if (version < before)
        return skua_fail(draft->cx, SKUA_INVALID_ARGUMENT,
                         "a table of format version %" PRId64 " cannot go back to version %" PRId64, before, version);
    skua_draft_set_integer(draft, "format-version", version);
    if (version >= 2)
        skua_draft_set_integer(draft, "last-sequence-number", skua_draft_integer(draft, "last-sequence-number", 0));
    if (version >= 3)
        skua_draft_set_integer(draft, "next-row-id", skua_draft_integer(draft, "next-row-id", 0));
    if (version >= 2 && !skua_json_is_set(skua_draft_get(draft, "table-uuid")))
        skua_draft_set_word(draft, "table-uuid", skua_iceberg_new_uuid(draft->arena));
    return SKUA_OK;
}

static skua_status upgrade(skua_draft *draft, const skua_json *update) {
    return set_format_version(draft, skua_json_member_or(update, "format-version", 0));
}

static skua_status put_properties(skua_draft *draft, const skua_json *object) {
    skua_draft_items *properties = skua_draft_object(draft, "properties");
    SKUA_JSON_EACH_KEY(key, object) {
        skua_bytes name = skua_json_string(draft->arena, key);
        if (key[1].kind != SKUA_JSON_STRING)
            return skua_fail(draft->cx, SKUA_INVALID_ARGUMENT, "table property \"%s\" must be text", name.data);
        skua_draft_items_set(draft->arena, properties, name, key + 1);
    }
    return SKUA_OK;
}

static skua_status set_properties(skua_draft *draft, const skua_json *update) {
    return put_properties(draft, skua_json_get(update, "updates"));
}

static skua_status remove_properties(skua_draft *draft, const skua_json *update) {
    const skua_json *names = skua_json_get(update, "removals");
    SKUA_JSON_EACH(name, names)
        skua_draft_items_set(draft->arena, skua_draft_object(draft, "properties"), skua_json_string(draft->arena, name),
                             NULL);
    return SKUA_OK;
}

static skua_status set_location(skua_draft *draft, const skua_json *update) {
    const skua_json *location = skua_json_get(update, "location");
    if (skua_json_kind_of(location) != SKUA_JSON_STRING)
        return skua_iceberg_fail_missing(draft->cx, "location");
    skua_draft_set(draft, "location", location);
    return SKUA_OK;
}

static skua_status change_layout(skua_draft *draft, const skua_layout_kind *kind, bool adds, const skua_json *update) {
    int64_t id = skua_layout_id_in(kind, update);
    if (id < 0)
        return skua_iceberg_fail_missing(draft->cx, adds ? kind->id_key : kind->set_key);
    if (!adds)
        return skua_layout_choose(draft, kind, id);
    int64_t last_column_id = skua_json_member_or(update, "last-column-id", 0);
    if (last_column_id > skua_draft_integer(draft, "last-column-id", 0))
        skua_draft_set_integer(draft, "last-column-id", last_column_id);
    return skua_layout_add(draft, kind, skua_json_get(update, kind->item_key));
}

static skua_status apply(skua_draft *draft, const skua_json *update) {
    static const struct {
        const char *action;
        skua_status (*apply)(skua_draft *draft, const skua_json *update);
    } actions[] = {{"add-snapshot", skua_history_add_snapshot},
                   {"set-snapshot-ref", skua_history_set_ref},
                   {"remove-snapshot-ref", skua_history_remove_ref},
                   {"remove-snapshots", skua_history_remove_snapshots},
                   {"upgrade-format-version", upgrade},
                   {"set-properties", set_properties},
                   {"remove-properties", remove_properties},
                   {"set-location", set_location}};
    const char *action = skua_json_text(draft->arena, skua_json_get(update, "action"));
    if (!action)
        return skua_iceberg_fail_missing(draft->cx, "action");
    for (size_t index = 0; index < SKUA_COUNT_OF(actions); index++)
        if (strcmp(action, actions[index].action) == 0)
            return actions[index].apply(draft, update);
    bool adds;
    const skua_layout_kind *kind = skua_layout_kind_of(update, &adds);
    if (kind)
        return change_layout(draft, kind, adds, update);
    return skua_fail(draft->cx, SKUA_NOT_SUPPORTED, "the table update \"%s\" is not supported", action);
}

static skua_status count_previous_versions(skua_draft *draft, int64_t *out) {
    static const char name[] = "write.metadata.previous-versions-max";
    const skua_json *value = skua_draft_items_get(skua_draft_object(draft, "properties"), skua_bytes_of(name));
    skua_bytes text = skua_json_string(draft->arena, value);
    *out = text.data ? skua_iceberg_parse_count(text) : SKUA_USUAL_PREVIOUS_VERSIONS;
    if (*out < 0)
        return skua_fail(draft->cx, SKUA_INVALID_ARGUMENT, "table property \"%s\" must be a count, not \"%s\"", name,
                         text.data);
    *out = SKUA_MAX(*out, 1);
    return SKUA_OK;
}

static skua_status log_metadata(skua_draft *draft, const skua_json *root, const char *root_path) {
    int64_t most;
    SKUA_TRY(count_previous_versions(draft, &most));
    if (!root_path)
        return SKUA_OK;
    SKUA_SCOPED(skua_buffer) text = skua_buffer_for(draft->cx);
    skua_json_writer writer = {&text};
    skua_json_begin_object(&writer);
    skua_json_put_int(skua_json_key(&writer, "timestamp-ms"), skua_json_member_or(root, "last-updated-ms", 0));
    skua_json_put_text(skua_json_key(&writer, "metadata-file"), root_path);
    skua_json_end_object(&writer);
    SKUA_TRY(skua_buffer_check(draft->cx, &text));
    const skua_json *entry;
    SKUA_TRY(skua_draft_parse(draft, skua_arena_copy_text(draft->arena, skua_buffer_text(&text)), &entry));
    skua_draft_append(draft, "metadata-log", entry);
    skua_draft_items *log = skua_draft_array(draft, "metadata-log");
    if (log->count > most)
        skua_draft_items_remove(log, 0, log->count - (uint32_t)most);
    return SKUA_OK;
}

static void set_time(skua_draft *draft) {
    int64_t now_ms = skua_clock_wall_us() / 1000, last_ms = skua_draft_integer(draft, "last-updated-ms", 0);
    skua_draft_set_integer(draft, "last-updated-ms", SKUA_MAX(now_ms, last_ms));
}

static skua_status finish(skua_draft *draft, const skua_json *root, const char *root_path, skua_buffer *out) {
    SKUA_TRY(skua_history_finish(draft, root));
    SKUA_TRY(log_metadata(draft, root, root_path));
    skua_layouts_mirror(draft);
    skua_draft_put(&(skua_json_writer){out}, draft);
    return skua_buffer_check(draft->cx, out);
}

skua_status skua_iceberg_apply_updates(skua_ctx *cx, const skua_json *root, const char *root_path, skua_updates updates,
                                       skua_buffer *out) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    SKUA_TRY(skua_iceberg_check_version(cx, root));
    skua_draft draft = skua_draft_of(cx, &scratch, root);
    SKUA_TRY(skua_layouts_complete(&draft, root));
    SKUA_TRY(skua_history_complete(&draft));
    set_time(&draft);
    SKUA_EACH(update, updates)
        SKUA_TRY(apply(&draft, *update));
    return finish(&draft, root, root_path, out);
}

/* A request gives the version as a property, which is not kept as one. */
static skua_status take_format_version(skua_draft *draft, const skua_json *request) {
    int64_t version = USUAL_FORMAT_VERSION;
    SKUA_TRY(skua_iceberg_integer_property(draft->cx, request, "format-version", 1, &version));
    return set_format_version(draft, version);
}

skua_status skua_iceberg_first_metadata(skua_ctx *cx, const skua_json *request, skua_buffer *out) {
    static const char *const request_keys[SKUA_LAYOUT_KINDS] = {"schema", "partition-spec", "write-order"};
    static const char *const lists[] = {"snapshots", "statistics", "partition-statistics", "snapshot-log",
                                        "metadata-log"};
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    skua_draft draft = skua_draft_of(cx, &scratch, NULL);
    SKUA_TRY(take_format_version(&draft, request));
    skua_draft_set_word(&draft, "table-uuid", skua_iceberg_new_uuid(&scratch));
    SKUA_TRY(set_location(&draft, request));
    set_time(&draft);
    for (int index = 0; index < SKUA_LAYOUT_KINDS; index++) {
        const skua_layout_kind *kind = &skua_layout_kinds[index];
        SKUA_TRY(skua_layout_add(&draft, kind, skua_json_get(request, request_keys[index])));
        const skua_json *added = skua_draft_array(&draft, kind->list_key)->items[0].value;
        SKUA_TRY(skua_layout_choose(&draft, kind, skua_json_member_or(added, kind->id_key, 0)));
    }
    SKUA_TRY(put_properties(&draft, skua_json_get(request, "properties")));
    skua_draft_items_set(&scratch, skua_draft_object(&draft, "properties"), skua_bytes_of("format-version"), NULL);
    for (size_t list = 0; list < SKUA_COUNT_OF(lists); list++)
        skua_draft_array(&draft, lists[list]);
    return finish(&draft, NULL, NULL, out);
}
