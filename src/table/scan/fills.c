#include "table/scan/fills.h"

#include "vector/nested.h"

const skua_fill *skua_split_fill(const skua_split *split, const skua_field *field) {
    SKUA_EACH(fill, split->fills)
        if (fill->field_id == field->id)
            return fill;
    return NULL;
}

const skua_value *skua_missing_value(skua_arena *arena, const skua_split *split, const skua_field *field,
                                     const skua_field *lacking, skua_positions path) {
    const skua_fill *fill = skua_split_fill(split, field);
    const skua_value *given = fill ? &fill->value : lacking->initial_default;
    skua_value value = given ? *given : skua_value_null(field->type);
    for (uint32_t step = 0; step < path.count && !fill && !value.is_null; step++) {
        skua_value outer = value;
        skua_nested fields = skua_nested_open(&outer.as.string);
        value = skua_nested_get(&fields, path.items[step], outer.type.children->items[path.items[step]].type);
    }
    if (value.is_null)
        value = skua_value_null(field->type);
    return skua_arena_copy(arena, &value, sizeof value);
}
