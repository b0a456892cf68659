#include "table/files/unite.h"

#include "expr/typing.h"
#include "table/schema.h"

static skua_field copy_field(skua_arena *arena, const skua_field *field) {
    skua_field copy = {.name = skua_arena_format(arena, "%s", field->name), .type = field->type, .id = -1};
    copy.unsupported = field->unsupported ? skua_arena_format(arena, "%s", field->unsupported) : NULL;
    if (field->type.children) {
        skua_fields *children = SKUA_NEW(arena, skua_fields);
        SKUA_EACH(child, *field->type.children)
            SKUA_PUSH(arena, children, copy_field(arena, child));
        copy.type.children = children;
    }
    return copy;
}

static skua_status unite_field(skua_ctx *cx, skua_arena *arena, skua_field *united, const skua_field *other) {
    skua_type a = united->type, b = other->type;
    if (united->unsupported || b.id == SKUA_UNKNOWN)
        return SKUA_OK;
    if (other->unsupported || a.id == SKUA_UNKNOWN) {
        const char *name = united->name;
        *united = copy_field(arena, other);
        united->name = name;
        return SKUA_OK;
    }
    if (!skua_type_is_nested(a) && !skua_type_is_nested(b)) {
        if (!skua_common_type(arena, a, b, &united->type))
            united->type = skua_type_of(SKUA_VARCHAR);
        else if (united->type.id == SKUA_REAL && a.id != b.id)
            united->type = skua_type_of(SKUA_DOUBLE);
        return SKUA_OK;
    }
    if (a.id != b.id)
        return skua_fail(cx, SKUA_TYPE_MISMATCH, "column \"%s\" has type %s, but %s in an earlier file", other->name,
                         skua_type_name(arena, b), skua_type_name(arena, a));
    skua_fields *children = (skua_fields *)a.children;
    if (a.id == SKUA_STRUCT)
        return skua_unite_fields(cx, arena, children, b.children);
    for (uint32_t child = 0; child < children->count; child++)
        SKUA_TRY(unite_field(cx, arena, &children->items[child], &b.children->items[child]));
    return SKUA_OK;
}

skua_status skua_unite_fields(skua_ctx *cx, skua_arena *arena, skua_fields *united, const skua_fields *more) {
    skua_fields earlier = *united;
    for (uint32_t position = 0; position < more->count; position++) {
        earlier.items = united->items;
        int32_t partner = skua_field_partner(more, position, &earlier);
        if (partner < 0)
            SKUA_PUSH(arena, united, copy_field(arena, &more->items[position]));
        else
            SKUA_TRY(unite_field(cx, arena, &united->items[partner], &more->items[position]));
    }
    return SKUA_OK;
}
