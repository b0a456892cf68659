#include "table/iceberg/write/held_rows.h"

typedef SKUA_LIST(skua_order_key) order_keys;

/* An order binds no writer. So one that cannot be followed whole is followed as far as it can be, and not claimed. */
static void follow_table_order(skua_arena *arena, const skua_destination *destination, skua_holding *self,
                               order_keys *keys) {
    const skua_iceberg_schema *schema = &destination->metadata->schema;
    const skua_json *order = skua_default_sort_order(destination->root);
    const skua_json *fields = skua_json_get(order, "fields");
    SKUA_JSON_EACH(field, fields) {
        const char *name = skua_json_text(arena, skua_json_get(field, "transform"));
        int32_t id = -1;
        skua_json_int32(skua_json_get(field, "source-id"), &id);
        int32_t column = skua_iceberg_find_column(schema, id);
        if (!name || column < 0)
            return;
        skua_transform transform = skua_transform_parse(name, schema->columns.items[column].type);
        if (transform.kind == SKUA_TRANSFORM_UNKNOWN)
            return;
        if (transform.kind == SKUA_TRANSFORM_VOID)
            continue;
        skua_row_key key = skua_row_key_for(arena, schema, (uint32_t)column, transform);
        if (key.path.items[0] >= self->given_count)
            return;
        uint32_t position = skua_row_key_is_column(&key) ? key.path.items[0] : self->given_count + self->computed.count;
        if (!skua_row_key_is_column(&key))
            SKUA_PUSH(arena, &self->computed, key);
        SKUA_PUSH(arena, keys,
                  {position, skua_json_is_text(skua_json_get(field, "direction"), "desc"),
                   skua_json_is_text(skua_json_get(field, "null-order"), "nulls-first")});
    }
    if (keys->count > 0)
        skua_json_int64(skua_json_get(order, "order-id"), &self->sort_order_id);
}

skua_holding *skua_holding_new(skua_ctx *cx, skua_arena *arena, const skua_destination *destination,
                               const skua_data_options *options, const skua_fields *stored) {
    skua_holding *self = SKUA_NEW(arena, skua_holding);
    self->spill = skua_spill_new(cx, arena, NULL);
    self->sort_order_id = -1;
    skua_types types = {0};
    SKUA_EACH(field, *stored)
        SKUA_PUSH(arena, &types, field->type);
    SKUA_EACH(type, options->key_types)
        SKUA_PUSH(arena, &types, *type);
    self->given_count = types.count;

    order_keys keys = {0};
    SKUA_EACH(key, options->order)
        SKUA_PUSH(arena, &keys, {key->column, key->descending, key->nulls_first});
    if (keys.count == 0)
        follow_table_order(arena, destination, self, &keys);
    self->is_sorted = keys.count > 0;
    self->cuts = options->cuts;
    self->crowded_file_bytes = (uint64_t)options->target_bytes;
    self->cut_column = options->order.count > 0 ? options->order.items[0].column : 0;
    SKUA_EACH(key, self->computed)
        SKUA_PUSH(arena, &types, key->type);

    if (destination->spec->fields.count > 0 || !self->is_sorted)
        SKUA_PUSH(arena, &self->order.keys, {types.count});
    SKUA_EACH(key, keys)
        SKUA_PUSH(arena, &self->order.keys, *key);
    SKUA_PUSH(arena, &types, skua_type_of(SKUA_INT));
    self->order.layout = skua_row_layout_new(arena, types, 0, 0);
    self->order.kept_rows = UINT64_MAX;
    return self;
}

skua_status skua_holding_add(skua_ctx *cx, skua_arena *scratch, skua_holding *holding, skua_sorter *sorter,
                             const skua_batch *batch, const skua_vector *numbers, skua_selection chosen) {
    skua_vector *columns = SKUA_TAKE_ARRAY(scratch, skua_vector, holding->order.layout->column_count);
    skua_vector *next = columns;
    for (uint32_t column = 0; column < holding->given_count; column++)
        *next++ = skua_vector_select(scratch, &batch->columns[column], chosen);
    SKUA_EACH(key, holding->computed)
        SKUA_TRY(skua_row_key_compute(cx, scratch, key, &columns[key->path.items[0]], chosen.count, next++));
    *next = skua_vector_select(scratch, numbers, chosen);
    holding->row_count += chosen.count;
    return skua_sorter_add(cx, scratch, sorter, columns, chosen.count);
}
