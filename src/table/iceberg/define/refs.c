/* Branches and tags. Their names match exactly. */
#include "table/iceberg/define/draft.h"
#include "table/iceberg/document.h"

static skua_draft_ref *find_even_dropped(const skua_draft *draft, const char *name) {
    SKUA_EACH(ref, draft->refs)
        if (strcmp(ref->name, name) == 0)
            return ref;
    return NULL;
}

skua_draft_ref *skua_draft_find_ref(const skua_draft *draft, const char *name) {
    skua_draft_ref *ref = find_even_dropped(draft, name);
    return ref && ref->snapshot_id != SKUA_NO_SNAPSHOT ? ref : NULL;
}

skua_status skua_draft_set_ref(skua_ctx *cx, skua_draft *draft, skua_draft_ref ref) {
    if (ref.is_tag && strcmp(ref.name, "main") == 0)
        return skua_fail(cx, SKUA_INVALID_ARGUMENT, "a tag cannot be named \"main\"");
    if (ref.snapshot_id == SKUA_NO_SNAPSHOT) {
        skua_error_set(cx, SKUA_WRONG_STATE, (skua_span){0}, "the table has no snapshot for %s \"%s\" to start from",
                       ref.is_tag ? "tag" : "branch", ref.name);
        skua_error_hint(cx, "Write some rows first.");
        return SKUA_FAILED;
    }
    skua_draft_ref *old = find_even_dropped(draft, ref.name);
    ref.is_changed = true;
    if (!old) {
        SKUA_PUSH(draft->arena, &draft->refs, ref);
        return SKUA_OK;
    }
    ref.max_age_ms = ref.max_age_ms ? ref.max_age_ms : old->max_age_ms;
    ref.max_snapshot_age_ms = ref.max_snapshot_age_ms ? ref.max_snapshot_age_ms : old->max_snapshot_age_ms;
    ref.min_snapshots = ref.min_snapshots ? ref.min_snapshots : old->min_snapshots;
    *old = ref;
    return SKUA_OK;
}

skua_status skua_draft_drop_ref(skua_ctx *cx, skua_draft_ref *ref) {
    if (strcmp(ref->name, "main") == 0)
        return skua_fail(cx, SKUA_INVALID_ARGUMENT, "the main branch cannot be dropped");
    *ref = (skua_draft_ref){ref->name, .snapshot_id = SKUA_NO_SNAPSHOT, .is_changed = true};
    return SKUA_OK;
}
