#include "expr/nested_types.h"

#include <stdlib.h>

#include "base/text.h"
#include "expr/cast.h"
#include "expr/functions/support.h"
#include "expr/typing.h"
#include "vector/pack.h"

const char *skua_unnamed_field(skua_arena *arena, uint32_t position) {
    return skua_arena_format(arena, "f%u", position + 1);
}

static bool is_unnamed(const skua_fields *fields) {
    for (uint32_t position = 0; position < fields->count; position++) {
        const char *name = fields->items[position].name;
        char *end;
        if (name[0] != 'f' || strtoul(name + 1, &end, 10) != position + 1 || *end)
            return false;
    }
    return true;
}

static bool have_same_order(const skua_fields *a, const skua_fields *b) {
    for (uint32_t position = 0; position < a->count; position++)
        if (!skua_names_match(a->items[position].name, b->items[position].name))
            return false;
    return true;
}

/* Whether each field of `to` has a namesake of its own in `from`. */
static bool have_same_names(const skua_fields *from, const skua_fields *to) {
    for (uint32_t position = 0; position < to->count; position++) {
        int32_t source = skua_field_find(from, to->items[position].name);
        if (source < 0 || skua_field_find(to, from->items[source].name) != (int32_t)position)
            return false;
    }
    return true;
}

static bool pairs_by_name(skua_type from, skua_type to) {
    return to.id == SKUA_STRUCT && !skua_type_equal(from, to) && have_same_names(from.children, to.children);
}

static uint32_t source_of(skua_type from, skua_type to, bool by_name, uint32_t position) {
    return by_name ? (uint32_t)skua_field_find(from.children, to.children->items[position].name) : position;
}

static bool have_same_shape(skua_type a, skua_type b) {
    return a.id == b.id && a.children->count == b.children->count;
}

bool skua_common_nested_type(skua_arena *arena, skua_type a, skua_type b, skua_type *out) {
    if (!have_same_shape(a, b))
        return false;
    bool by_name = pairs_by_name(b, a);
    const skua_fields *names = a.id == SKUA_STRUCT && is_unnamed(a.children) && !by_name ? b.children : a.children;
    if (a.id == SKUA_STRUCT && !by_name && !have_same_order(names, b.children) && !is_unnamed(b.children))
        return false;
    skua_fields *children = SKUA_NEW(arena, skua_fields);
    for (uint32_t position = 0; position < names->count; position++) {
        skua_field child = {.name = names->items[position].name, .id = -1};
        if (!skua_common_type(arena, a.children->items[position].type,
                              b.children->items[source_of(b, a, by_name, position)].type, &child.type))
            return false;
        SKUA_PUSH(arena, children, child);
    }
    *out = (skua_type){.id = a.id, .children = children};
    return true;
}

skua_type skua_literal_type_beside(skua_arena *arena, skua_type literal, skua_type other) {
    if (literal.id == SKUA_VARCHAR)
        return other.id == SKUA_UNKNOWN || skua_type_is_numeric(other) || skua_type_is_nested(other) ? literal : other;
    if (!skua_type_is_nested(literal) || !have_same_shape(literal, other))
        return literal;
    bool by_name = pairs_by_name(other, literal);
    skua_fields *children = SKUA_NEW(arena, skua_fields);
    for (uint32_t position = 0; position < literal.children->count; position++) {
        skua_field child = literal.children->items[position];
        skua_type beside = other.children->items[source_of(other, literal, by_name, position)].type;
        child.type = skua_literal_type_beside(arena, child.type, beside);
        SKUA_PUSH(arena, children, child);
    }
    return (skua_type){.id = literal.id, .children = children};
}

/* By position, {a: 1, b: 2} as STRUCT(b INT, c INT) would give b the value of a. */
static bool would_move_a_name(const skua_fields *from, const skua_fields *to) {
    for (uint32_t position = 0; position < to->count; position++) {
        const char *name = to->items[position].name;
        if (!skua_names_match(from->items[position].name, name) && skua_field_find(from, name) >= 0)
            return !is_unnamed(from);
    }
    return false;
}

skua_cast_kind skua_nested_cast_kind(skua_type from, skua_type to) {
    bool by_name = from.id == to.id && pairs_by_name(from, to);
    if (!by_name &&
        (!have_same_shape(from, to) || (to.id == SKUA_STRUCT && would_move_a_name(from.children, to.children))))
        return SKUA_CAST_MISSING;
    skua_cast_kind kind = SKUA_CAST_SAFE;
    for (uint32_t position = 0; position < to.children->count && kind != SKUA_CAST_MISSING; position++) {
        skua_type source = from.children->items[source_of(from, to, by_name, position)].type;
        /* Inside a nested type, only NULLs are left untyped. */
        skua_cast_kind part =
            source.id == SKUA_UNKNOWN ? SKUA_CAST_SAFE : skua_cast_kind_of(source, to.children->items[position].type);
        kind = part == SKUA_CAST_SAFE ? kind : part;
    }
    return kind;
}

const char *skua_field_lost_in_cast(skua_type from, skua_type to) {
    if (!skua_type_is_nested(from) || from.id != to.id)
        return NULL;
    bool by_name = pairs_by_name(from, to);
    for (uint32_t origin = 0; origin < from.children->count; origin++) {
        const skua_field *field = &from.children->items[origin];
        int32_t position = by_name ? skua_field_find(to.children, field->name) : (int32_t)origin;
        if (position < 0 || source_of(from, to, by_name, (uint32_t)position) != origin)
            return field->name;
        const char *lost = skua_field_lost_in_cast(field->type, to.children->items[position].type);
        if (lost)
            return lost;
    }
    return NULL;
}

skua_status skua_nested_cast_run(skua_ctx *cx, const skua_call *call, skua_vector *out) {
    skua_type from = skua_arg_type(call, 0), to = call->expr->type;
    skua_vector source = skua_vector_flat(SKUA_NESTED, skua_arg_values(call, 0), call->validity);
    skua_unpacked parts;
    SKUA_TRY(skua_unpack(cx, call->scratch, from, &source, call->count, &parts));
    skua_vector *children = SKUA_TAKE_ARRAY(call->scratch, skua_vector, to.children->count);
    bool by_name = pairs_by_name(from, to);
    for (uint32_t position = 0; position < to.children->count; position++) {
        uint32_t origin = source_of(from, to, by_name, position);
        SKUA_TRY((call->is_in_utc ? skua_cast_stored_vector : skua_cast_vector)(
            cx, call->scratch, from.children->items[origin].type, to.children->items[position].type,
            &parts.children[origin], skua_unpacked_child_rows(&parts), &children[position]));
    }
    parts.children = children;
    return skua_pack(cx, call->scratch, to, &parts, out);
}
