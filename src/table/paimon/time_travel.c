#include "table/paimon/time_travel.h"

#include "table/iceberg/document.h"
#include "table/iceberg/metadata.h"
#include "table/travel.h"
#include "vector/calendar.h"

static skua_status choose_branch(skua_ctx *cx, skua_arena *arena, const skua_paimon_source *source, const char *name,
                                 const char *noun, skua_paimon_point *out) {
    *out = (skua_paimon_point){{source->location, source->access}};
    if (!name || strcmp(name, "main") == 0)
        return SKUA_OK;
    if (!skua_paimon_is_plain_name(name))
        return skua_fail(cx, SKUA_UNDEFINED_OBJECT, "%s \"%s\" does not exist", noun, name);
    out->branch.folder = skua_arena_format(arena, "%s/branch/branch-%s", source->location, name);
    out->branch_name = name;
    out->branch_noun = noun;
    return SKUA_OK;
}

static skua_status choose_by_id(skua_ctx *cx, skua_arena *arena, int64_t id, skua_paimon_point *out) {
    SKUA_TRY(skua_paimon_snapshot_by_id(cx, arena, out->branch, id, &out->snapshot));
    return out->snapshot ? SKUA_OK : skua_iceberg_fail_no_snapshot(cx, id);
}

static skua_status choose_by_time(skua_ctx *cx, skua_arena *arena, const skua_value *given, skua_paimon_point *out) {
    skua_value time;
    SKUA_TRY(skua_travel_time(cx, arena, given, &time));
    SKUA_TRY(
        skua_paimon_snapshot_by_time(cx, arena, out->branch, skua_floor_divide(time.as.i64, 1000), &out->snapshot));
    return out->snapshot ? SKUA_OK : skua_fail_before_history(cx, &time, "$snapshots");
}

/* As in Paimon, a tag comes before a snapshot whose id it spells. */
static skua_status choose_by_text(skua_ctx *cx, skua_arena *arena, const skua_paimon_source *source, skua_travel kind,
                                  skua_paimon_point *out) {
    const char *name;
    SKUA_TRY(skua_travel_text(cx, arena, &source->point->value, &name));
    if (kind == SKUA_BY_BRANCH)
        return choose_branch(cx, arena, source, name, "branch", out);
    if (kind != SKUA_BY_ID)
        SKUA_TRY(skua_paimon_snapshot_by_tag(cx, arena, out->branch, name, &out->snapshot));
    int64_t id = skua_iceberg_parse_count(skua_bytes_of(name));
    if (out->snapshot)
        return SKUA_OK;
    if (id >= 0 && kind != SKUA_BY_TAG)
        return choose_by_id(cx, arena, id, out);
    if (kind == SKUA_BY_ID)
        return skua_fail(cx, SKUA_INVALID_ARGUMENT, "\"%s\" is not a snapshot id", name);
    if (kind == SKUA_BY_TAG || source->branch)
        return skua_fail(cx, SKUA_UNDEFINED_OBJECT, "tag \"%s\" does not exist", name);
    return choose_branch(cx, arena, source, name, "branch or tag", out);
}

skua_status skua_paimon_choose_point(skua_ctx *cx, skua_arena *arena, const skua_paimon_source *source,
                                     skua_paimon_point *out) {
    SKUA_TRY(choose_branch(cx, arena, source, source->branch, "branch", out));
    if (!source->point)
        return SKUA_OK;
    skua_travel kind;
    const skua_value *value = &source->point->value;
    SKUA_TRY(skua_travel_check(cx, arena, source->point, &kind));
    if (kind == SKUA_BY_TIME)
        return choose_by_time(cx, arena, value, out);
    if (value->type.id == SKUA_VARCHAR)
        return choose_by_text(cx, arena, source, kind, out);
    return choose_by_id(cx, arena, (int64_t)skua_value_as_integer(value), out);
}
