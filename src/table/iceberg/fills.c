#include "table/iceberg/fills.h"

#include "vector/nested.h"
#include "vector/pack.h"

static skua_fill *find_fill(skua_split *split, int32_t id) {
    SKUA_EACH(fill, split->fills)
        if (fill->field_id == id)
            return fill;
    return NULL;
}

static void set_fill(skua_arena *arena, skua_split *split, int32_t id, skua_value value) {
    skua_fill *fill = find_fill(split, id);
    if (fill)
        fill->value = value;
    else
        SKUA_PUSH(arena, &split->fills, {.field_id = id, .value = value});
}

static skua_value default_of(const skua_field *field) {
    return field->initial_default ? *field->initial_default : skua_value_null(field->type);
}

/* Turns the value of the field `inner_id` into that of the struct `outer`, for a file that lacks the whole struct. */
static skua_status wrap(skua_ctx *cx, skua_arena *arena, skua_split *split, const skua_field *outer, int32_t inner_id,
                        skua_value *value) {
    const skua_fill *earlier = find_fill(split, outer->id);
    skua_value base = earlier ? earlier->value : default_of(outer);
    if (base.is_null && value->is_null) {
        *value = base;
        return SKUA_OK;
    }
    const skua_fields *fields = outer->type.children;
    skua_value *items = SKUA_TAKE_ARRAY(arena, skua_value, fields->count);
    skua_nested record = base.is_null ? (skua_nested){0} : skua_nested_open(&base.as.string);
    for (uint32_t i = 0; i < fields->count; i++) {
        const skua_field *field = &fields->items[i];
        const skua_fill *fill = find_fill(split, field->id);
        items[i] = field->id == inner_id ? *value
                   : fill                ? fill->value
                   : base.is_null        ? default_of(field)
                                         : skua_nested_get(&record, i, field->type);
    }
    return skua_pack_value(cx, arena, outer->type, items, fields->count, value);
}

skua_status skua_iceberg_add_partition_fills(skua_ctx *cx, skua_arena *arena, const skua_iceberg_schema *schema,
                                             const skua_partition_spec *spec, const skua_value *partition,
                                             skua_split *split) {
    const skua_field *columns = schema->columns.items;
    for (uint32_t i = 0; i < spec->fields.count; i++) {
        int32_t column = spec->fields.items[i].column;
        if (spec->fields.items[i].transform.kind != SKUA_TRANSFORM_IDENTITY || partition[i].type.id == SKUA_UNKNOWN)
            continue;
        skua_value value = skua_value_copy(arena, &partition[i]);
        set_fill(arena, split, spec->fields.items[i].source_id, value);
        if (column < 0) /* dropped, and so read only as a key of equality deletes */
            continue;
        for (int32_t outer = schema->parents.items[column]; outer >= 0; outer = schema->parents.items[column]) {
            SKUA_TRY(wrap(cx, arena, split, &columns[outer], columns[column].id, &value));
            set_fill(arena, split, columns[outer].id, value);
            column = outer;
        }
    }
    return SKUA_OK;
}
