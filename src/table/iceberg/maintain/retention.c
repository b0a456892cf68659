#include "table/iceberg/maintain/retention.h"

#include <inttypes.h>

#include "table/iceberg/document.h"
#include "table/iceberg/properties.h"

enum { DEFAULT_SNAPSHOT_AGE_MS = 5 * 24 * 60 * 60 * 1000 };

typedef enum { UNREFERENCED, OUTGROWN, KEPT } verdict;

typedef struct policy {
    skua_ancestry ancestry;
    int64_t now_ms;
    int64_t older_than_ms;
    int64_t least_kept;
    int64_t ref_age_ms;
    verdict *verdicts; /* for each snapshot */
    bool *is_aged;     /* for each ref */
} policy;

static verdict *verdict_of(const policy *self, const skua_snapshot_node *node) {
    return &self->verdicts[node - self->ancestry.snapshots.items];
}

static skua_status read_defaults(skua_ctx *cx, const skua_json *root, const skua_retention *given, policy *self) {
    int64_t age_ms = DEFAULT_SNAPSHOT_AGE_MS;
    self->least_kept = given->retain_last ? given->retain_last : 1;
    self->ref_age_ms = INT64_MAX;
    if (!given->has_older_than)
        SKUA_TRY(skua_iceberg_integer_property(cx, root, "history.expire.max-snapshot-age-ms", 0, &age_ms));
    self->older_than_ms = given->has_older_than ? given->older_than_ms : self->now_ms - age_ms;
    if (!given->retain_last)
        SKUA_TRY(skua_iceberg_integer_property(cx, root, "history.expire.min-snapshots-to-keep", 1, &self->least_kept));
    return skua_iceberg_integer_property(cx, root, "history.expire.max-ref-age-ms", 0, &self->ref_age_ms);
}

/* `*value` stays as it is unless the ref has the setting. */
static skua_status read_setting(skua_ctx *cx, const skua_snapshot_ref *ref, const char *key, int64_t *value) {
    const skua_json *json = skua_json_get(ref->json, key);
    if (!skua_json_is_set(json) || (skua_json_int64(json, value) && *value >= 0))
        return SKUA_OK;
    return skua_fail(cx, SKUA_DATA_CORRUPTED, "\"%s\" of \"%s\" is malformed", key, ref->name);
}

static skua_status judge_ref(skua_ctx *cx, const policy *self, const skua_snapshot_ref *ref, bool *is_aged) {
    int64_t ref_age_ms = self->ref_age_ms, least_kept = self->least_kept, age_ms = -1;
    SKUA_TRY(read_setting(cx, ref, "max-ref-age-ms", &ref_age_ms));
    SKUA_TRY(read_setting(cx, ref, "min-snapshots-to-keep", &least_kept));
    SKUA_TRY(read_setting(cx, ref, "max-snapshot-age-ms", &age_ms));
    *is_aged = strcmp(ref->name, "main") != 0 && ref->head->time_ms < self->now_ms - ref_age_ms;
    if (*is_aged)
        return SKUA_OK;
    *verdict_of(self, ref->head) = KEPT;
    int64_t older_than_ms = age_ms < 0 ? self->older_than_ms : self->now_ms - age_ms;
    int64_t count = 1;
    bool keeps = true;
    for (const skua_snapshot_node *node = ref->head->parent; node && !ref->is_tag; node = node->parent) {
        keeps = keeps && (count++ < least_kept || node->time_ms >= older_than_ms);
        *verdict_of(self, node) = SKUA_MAX(*verdict_of(self, node), keeps ? KEPT : OUTGROWN);
    }
    return skua_poll(cx);
}

static skua_status judge_by_age(skua_ctx *cx, const policy *self) {
    for (uint32_t index = 0; index < self->ancestry.refs.count; index++)
        SKUA_TRY(judge_ref(cx, self, &self->ancestry.refs.items[index], &self->is_aged[index]));
    /* A young snapshot outside every branch may be waiting to be published. */
    SKUA_EACH(node, self->ancestry.snapshots)
        if (*verdict_of(self, node) == UNREFERENCED && node->time_ms >= self->older_than_ms)
            *verdict_of(self, node) = KEPT;
    return SKUA_OK;
}

static skua_status condemn(skua_ctx *cx, const policy *self, int64_t id) {
    const skua_snapshot_node *node = NULL;
    SKUA_TRY(skua_ancestry_need_snapshot(cx, &self->ancestry, id, &node));
    SKUA_EACH(ref, self->ancestry.refs)
        if (ref->head == node && !self->is_aged[ref - self->ancestry.refs.items])
            return skua_fail(cx, SKUA_DEPENDENT_OBJECTS,
                             "cannot expire snapshot %" PRId64 " because %s \"%s\" is at it", id,
                             ref->is_tag ? "tag" : "branch", ref->name);
    *verdict_of(self, node) = OUTGROWN;
    return SKUA_OK;
}

static void begin_update(skua_json_writer *writer, const char *action) {
    skua_json_begin_object(writer);
    skua_json_put_text(skua_json_key(writer, "action"), action);
}

static bool keeps_all_snapshots(const policy *self) {
    SKUA_EACH(node, self->ancestry.snapshots)
        if (*verdict_of(self, node) != KEPT)
            return false;
    return true;
}

/* Removing a snapshot removes its statistics too. */
static void put_updates(skua_json_writer *writer, const policy *self) {
    skua_json_begin_array(writer);
    for (uint32_t index = 0; index < self->ancestry.refs.count; index++) {
        if (!self->is_aged[index])
            continue;
        begin_update(writer, "remove-snapshot-ref");
        skua_json_put_text(skua_json_key(writer, "ref-name"), self->ancestry.refs.items[index].name);
        skua_json_end_object(writer);
    }
    if (!keeps_all_snapshots(self)) {
        begin_update(writer, "remove-snapshots");
        skua_json_begin_array(skua_json_key(writer, "snapshot-ids"));
        SKUA_EACH(node, self->ancestry.snapshots)
            if (*verdict_of(self, node) != KEPT)
                skua_json_put_int(writer, node->id);
        skua_json_end_array(writer);
        skua_json_end_object(writer);
    }
    skua_json_end_array(writer);
}

skua_status skua_retention_apply(skua_ctx *cx, const skua_json *root, const skua_retention *retention, int64_t now_ms,
                                 skua_buffer *updates) {
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    policy self = {.now_ms = now_ms};
    SKUA_TRY(skua_ancestry_read(cx, &arena, root, &self.ancestry));
    self.verdicts = SKUA_NEW_ARRAY(&arena, verdict, self.ancestry.snapshots.count);
    self.is_aged = SKUA_NEW_ARRAY(&arena, bool, self.ancestry.refs.count);
    if (retention->has_snapshot_ids && !retention->has_older_than && !retention->retain_last) {
        SKUA_EACH(node, self.ancestry.snapshots)
            *verdict_of(&self, node) = KEPT;
    } else {
        SKUA_TRY(read_defaults(cx, root, retention, &self));
        SKUA_TRY(judge_by_age(cx, &self));
    }
    SKUA_EACH(id, retention->snapshot_ids)
        SKUA_TRY(condemn(cx, &self, *id));
    if (!keeps_all_snapshots(&self) || memchr(self.is_aged, true, self.ancestry.refs.count))
        put_updates(&(skua_json_writer){updates}, &self);
    return skua_buffer_check(cx, updates);
}
