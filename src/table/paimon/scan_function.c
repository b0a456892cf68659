/* paimon_scan: a table named by its folder. */
#include "base/text.h"
#include "table/paimon/paimon.h"
#include "table/travel.h"

static const char *text_of(skua_arena *arena, const skua_value *value) {
    bool is_text = !value->is_null && (value->type.id == SKUA_VARCHAR || value->type.id == SKUA_UNKNOWN);
    const char *text =
        is_text ? skua_arena_text(arena, skua_string_data(&value->as.string), value->as.string.length) : "";
    return text[0] && strlen(text) == value->as.string.length ? text : NULL;
}

static skua_status fail_path(skua_ctx *cx) {
    return skua_fail(cx, SKUA_INVALID_ARGUMENT, "paimon_scan takes one path, as text");
}

static skua_status take_path(skua_ctx *cx, skua_arena *arena, const skua_value *value, skua_paimon_source *out) {
    const char *path = text_of(arena, value);
    if (out->location || !path)
        return fail_path(cx);
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    out->location = skua_arena_text(arena, path, length);
    return SKUA_OK;
}

static skua_status take_name(skua_ctx *cx, skua_arena *arena, const skua_table_argument *option, const char **out) {
    if (*out)
        return skua_fail(cx, SKUA_INVALID_ARGUMENT, "option \"%s\" is given twice", option->name);
    *out = text_of(arena, &option->value);
    return *out ? SKUA_OK : skua_fail(cx, SKUA_INVALID_ARGUMENT, "option \"%s\" must be a name, as text", option->name);
}

/* A branch has snapshots and tags of its own, so it may come with one of those. */
static skua_status take_option(skua_ctx *cx, skua_arena *arena, const skua_table_argument *option,
                               skua_paimon_source *out) {
    skua_travel kind = skua_travel_of(option->name);
    if (kind == SKUA_BY_BRANCH)
        return take_name(cx, arena, option, &out->branch);
    if (skua_names_match(option->name, "metadata_table"))
        return take_name(cx, arena, option, &out->metadata_table);
    if (kind == SKUA_NO_TRAVEL) {
        skua_error_set(cx, SKUA_INVALID_ARGUMENT, (skua_span){0}, "paimon_scan has no option \"%s\"", option->name);
        skua_error_hint(cx, "Its options are branch, snapshot_id, tag, " SKUA_AS_OF_VERSION ", " SKUA_AS_OF_TIMESTAMP
                            " and metadata_table.");
        return SKUA_FAILED;
    }
    if (out->point)
        return skua_fail(cx, SKUA_INVALID_ARGUMENT, "options \"%s\" and \"%s\" both choose a snapshot",
                         out->point->name, option->name);
    out->point = option;
    return SKUA_OK;
}

static skua_status open_paimon_scan(skua_ctx *cx, skua_arena *arena, const skua_table_name *call, skua_table **out) {
    skua_paimon_source source = {0};
    SKUA_EACH(argument, call->arguments)
        SKUA_TRY(argument->name ? take_option(cx, arena, argument, &source)
                                : take_path(cx, arena, &argument->value, &source));
    if (!source.location)
        return fail_path(cx);
    SKUA_TRY(skua_paimon_open(cx, arena, &source, out));
    if (*out)
        return SKUA_OK;
    skua_error_set(cx, SKUA_UNDEFINED_FILE, (skua_span){0}, "there is no Paimon table in \"%s\"", source.location);
    skua_error_hint(cx, "Give paimon_scan the folder that holds \"schema\", such as warehouse/default.db/orders.");
    return SKUA_FAILED;
}

const skua_table_function skua_paimon_scan_function = {
    .name = "paimon_scan",
    .usage = "paimon_scan(path [, snapshot_id => id, tag => 'name', branch => 'name', metadata_table => 'files', ...])",
    .summary = "The rows of the Paimon append table in this folder.",
    .open = open_paimon_scan,
};
