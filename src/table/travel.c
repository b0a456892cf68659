#include "table/travel.h"

#include "base/text.h"
#include "expr/cast.h"
#include "vector/value_text.h"

skua_travel skua_travel_of(const char *argument_name) {
    static const char *const names[] = {SKUA_AS_OF_VERSION, SKUA_AS_OF_TIMESTAMP, "snapshot_id", "branch", "tag"};
    for (size_t i = 0; i < SKUA_COUNT_OF(names); i++)
        if (skua_names_match(argument_name, names[i]))
            return (skua_travel)i;
    return SKUA_NO_TRAVEL;
}

skua_status skua_travel_check(skua_ctx *cx, skua_arena *scratch, const skua_table_argument *point, skua_travel *out) {
    const skua_value *value = &point->value;
    *out = skua_travel_of(point->name);
    if (value->is_null)
        return skua_fail(cx, SKUA_INVALID_ARGUMENT, "the version or time to travel to is NULL");
    if (*out == SKUA_BY_TIME || value->type.id == SKUA_VARCHAR ||
        (skua_type_is_integer(value->type) && *out != SKUA_BY_BRANCH && *out != SKUA_BY_TAG))
        return SKUA_OK;
    return skua_fail(cx, SKUA_TYPE_MISMATCH,
                     "a snapshot is chosen by an integer id, and a branch or tag by text, not by %s",
                     skua_type_in_message(scratch, value->type));
}

skua_status skua_travel_text(skua_ctx *cx, skua_arena *arena, const skua_value *given, const char **out) {
    *out = skua_arena_text(arena, skua_string_data(&given->as.string), given->as.string.length);
    if (strlen(*out) != given->as.string.length)
        return skua_fail(cx, SKUA_INVALID_ARGUMENT, "the version to travel to holds a NUL character");
    return SKUA_OK;
}

skua_status skua_travel_time(skua_ctx *cx, skua_arena *scratch, const skua_value *given, skua_value *out) {
    if (given->type.id != SKUA_VARCHAR && !skua_type_has_date(given->type))
        return skua_fail(cx, SKUA_TYPE_MISMATCH, "the time to travel to must be a timestamp, not %s",
                         skua_type_in_message(scratch, given->type));
    skua_type type = skua_type_of(SKUA_TIMESTAMPTZ);
    skua_vector source = skua_vector_from_values(scratch, given->type, given, 1), converted;
    SKUA_TRY(skua_cast_vector(cx, scratch, given->type, type, &source, 1, &converted));
    *out = skua_vector_get(&converted, type, 0);
    return SKUA_OK;
}

skua_status skua_fail_before_history(skua_ctx *cx, const skua_value *time, const char *metadata_table) {
    char shown[SKUA_VALUE_TEXT_SIZE];
    skua_value_format_short_in(cx->query->zone, time, shown);
    skua_error_set(cx, SKUA_UNDEFINED_OBJECT, (skua_span){0}, "the table has no snapshot as old as %s", shown);
    skua_error_hint(cx, "The metadata table \"%s\" shows how far back it reaches.", metadata_table);
    return SKUA_FAILED;
}
