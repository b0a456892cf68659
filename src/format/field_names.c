#include "format/field_names.h"

static bool has_name(skua_fields fields, const char *name) {
    SKUA_EACH(field, fields)
        if (strcmp(field->name, name) == 0)
            return true;
    return false;
}

skua_fields skua_fields_named_apart(skua_arena *arena, skua_fields fields) {
    skua_fields apart = {0};
    SKUA_EACH(field, fields)
        SKUA_PUSH(arena, &apart, *field);
    for (uint32_t column = 1; column < fields.count; column++) {
        const char *given = fields.items[column].name, *name = given;
        uint32_t number = 1;
        for (uint32_t earlier = 0; earlier < column; earlier++)
            number += strcmp(fields.items[earlier].name, given) == 0;
        while (number > 1 && has_name(apart, name))
            name = skua_arena_format(arena, "%s_%u", given, number++);
        apart.items[column].name = name;
    }
    return apart;
}
