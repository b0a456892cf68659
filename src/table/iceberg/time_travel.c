#include "table/iceberg/time_travel.h"

#include <inttypes.h>

#include "base/text.h"
#include "table/iceberg/document.h"
#include "table/iceberg/metadata.h"
#include "table/travel.h"
#include "vector/calendar.h"

bool skua_iceberg_is_travel_option(const char *name) {
    return skua_travel_of(name) != SKUA_NO_TRAVEL;
}

static const skua_json *find_snapshot(const skua_json *root, int64_t id) {
    return skua_iceberg_find_by_id(skua_json_get(root, "snapshots"), "snapshot-id", id);
}

static skua_status choose_current_schema(skua_ctx *cx, const skua_json *root, skua_table_state *out) {
    const skua_json *schemas = skua_json_get(root, "schemas");
    int64_t id;
    out->schema = skua_json_get(root, "schema");
    if (skua_json_count(schemas) > 0 && skua_json_int64(skua_json_get(root, "current-schema-id"), &id))
        out->schema = skua_iceberg_find_by_id(schemas, "schema-id", id);
    return skua_json_is_set(out->schema) ? SKUA_OK
                                         : skua_fail(cx, SKUA_DATA_CORRUPTED, "the current schema is missing");
}

static skua_status choose_current_snapshot(skua_ctx *cx, const skua_json *root, skua_table_state *out) {
    const skua_json *stored = skua_json_get(root, "current-snapshot-id");
    int64_t id = SKUA_NO_SNAPSHOT;
    if (skua_json_is_set(stored) && !skua_iceberg_read_id(stored, &id))
        return skua_iceberg_fail_missing(cx, "current-snapshot-id");
    if (id == SKUA_NO_SNAPSHOT && skua_json_is_set(skua_json_get(skua_json_get(root, "refs"), "main")))
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "there is a main branch, but no current snapshot");
    if (id == SKUA_NO_SNAPSHOT)
        return SKUA_OK;
    out->snapshot = find_snapshot(root, id);
    return out->snapshot ? SKUA_OK
                         : skua_fail(cx, SKUA_DATA_CORRUPTED, "the current snapshot %" PRId64 " is missing", id);
}

/* Old writers did not record a snapshot's schema, which leaves the current one. */
static skua_status take_snapshot_schema(skua_ctx *cx, const skua_json *root, skua_table_state *out) {
    const skua_json *schemas = skua_json_get(root, "schemas");
    int64_t id;
    if (skua_json_count(schemas) == 0 || !skua_json_int64(skua_json_get(out->snapshot, "schema-id"), &id))
        return SKUA_OK;
    out->schema = skua_iceberg_find_by_id(schemas, "schema-id", id);
    return out->schema ? SKUA_OK
                       : skua_fail(cx, SKUA_DATA_CORRUPTED, "the snapshot's schema %" PRId64 " is missing", id);
}

static skua_status choose_by_id(skua_ctx *cx, const skua_json *root, int64_t id, skua_table_state *out) {
    out->snapshot = find_snapshot(root, id);
    return out->snapshot ? take_snapshot_schema(cx, root, out) : skua_iceberg_fail_no_snapshot(cx, id);
}

static skua_status fail_no_ref(skua_ctx *cx, skua_arena *scratch, const skua_json *refs, skua_travel kind,
                               const char *name) {
    const char *noun = kind == SKUA_BY_BRANCH ? "branch" : kind == SKUA_BY_TAG ? "tag" : "branch or tag";
    skua_error_set(cx, SKUA_UNDEFINED_OBJECT, (skua_span){0}, "%s \"%s\" does not exist", noun, name);
    skua_nearest nearest = {.wanted = name};
    SKUA_JSON_EACH_KEY(key, refs) {
        const char *known = skua_json_text(scratch, key);
        if (known && strcmp(known, name) != 0)
            skua_nearest_offer(&nearest, known);
    }
    skua_nearest_hint(cx, &nearest);
    return SKUA_FAILED;
}

/* A branch is still written to, so it has the current schema. A tag keeps its snapshot's. */
static skua_status choose_by_ref(skua_ctx *cx, skua_arena *scratch, const skua_json *root, skua_travel kind,
                                 const char *name, skua_table_state *out) {
    const skua_json *refs = skua_json_get(root, "refs");
    const skua_json *ref = skua_json_get(refs, name);
    if (kind != SKUA_BY_TAG && strcmp(name, "main") == 0)
        return choose_current_snapshot(cx, root, out);
    bool is_tag = skua_json_is_text(skua_json_get(ref, "type"), "tag");
    if (!skua_json_is_set(ref) || kind == (is_tag ? SKUA_BY_BRANCH : SKUA_BY_TAG))
        return fail_no_ref(cx, scratch, refs, kind, name);
    int64_t id;
    if (!skua_iceberg_read_id(skua_json_get(ref, "snapshot-id"), &id))
        return skua_iceberg_fail_missing(cx, "snapshot-id");
    out->snapshot = find_snapshot(root, id);
    if (!out->snapshot)
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "the snapshot %" PRId64 " of \"%s\" is missing", id, name);
    return is_tag ? take_snapshot_schema(cx, root, out) : SKUA_OK;
}

/* The log, unlike the snapshots' parents, also records rollbacks, and leaves out other branches. */
static skua_status choose_by_time(skua_ctx *cx, skua_arena *scratch, const skua_json *root, const skua_value *given,
                                  skua_table_state *out) {
    skua_value time;
    SKUA_TRY(skua_travel_time(cx, scratch, given, &time));
    int64_t wanted_ms = skua_floor_divide(time.as.i64, 1000);
    int64_t chosen = SKUA_NO_SNAPSHOT;
    const skua_json *log = skua_json_get(root, "snapshot-log");
    SKUA_JSON_EACH(entry, log) {
        int64_t id, time_ms;
        if (!skua_iceberg_read_id(skua_json_get(entry, "snapshot-id"), &id) ||
            !skua_json_int64(skua_json_get(entry, "timestamp-ms"), &time_ms))
            return skua_iceberg_fail_missing(cx, "snapshot-log");
        chosen = time_ms <= wanted_ms ? id : chosen;
    }
    if (chosen != SKUA_NO_SNAPSHOT)
        return choose_by_id(cx, root, chosen, out);
    return skua_fail_before_history(cx, &time, "$history");
}

static skua_status choose_by_text(skua_ctx *cx, skua_arena *scratch, const skua_json *root, skua_travel kind,
                                  const skua_value *text, skua_table_state *out) {
    const char *name;
    SKUA_TRY(skua_travel_text(cx, scratch, text, &name));
    int64_t id = kind == SKUA_BY_BRANCH || kind == SKUA_BY_TAG ? -1 : skua_iceberg_parse_count(skua_bytes_of(name));
    if (kind == SKUA_BY_ID && id < 0)
        return skua_fail(cx, SKUA_INVALID_ARGUMENT, "\"%s\" is not a snapshot id", name);
    bool is_ref = kind != SKUA_BY_ID && skua_json_get(skua_json_get(root, "refs"), name);
    if (id >= 0 && (!is_ref || find_snapshot(root, id)))
        return choose_by_id(cx, root, id, out);
    return choose_by_ref(cx, scratch, root, kind, name, out);
}

skua_status skua_iceberg_choose_state(skua_ctx *cx, skua_arena *scratch, const skua_json *root,
                                      const skua_table_argument *point, skua_table_state *out) {
    *out = (skua_table_state){0};
    SKUA_TRY(choose_current_schema(cx, root, out));
    if (!point)
        return choose_current_snapshot(cx, root, out);
    skua_travel kind;
    const skua_value *value = &point->value;
    SKUA_TRY(skua_travel_check(cx, scratch, point, &kind));
    if (kind == SKUA_BY_TIME)
        return choose_by_time(cx, scratch, root, value, out);
    if (value->type.id == SKUA_VARCHAR)
        return choose_by_text(cx, scratch, root, kind, value, out);
    return choose_by_id(cx, root, (int64_t)skua_value_as_integer(value), out);
}
