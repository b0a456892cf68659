/* $files: the live data and delete files of one snapshot. */
#include "table/iceberg/avro_fields.h"
#include "table/iceberg/inspect/entries.h"
#include "table/iceberg/inspect/tables.h"
#include "table/iceberg/values.h"
#include "vector/pack.h"

typedef struct file_lister {
    skua_memory_table *table;
    const skua_iceberg_metadata *metadata;
} file_lister;

static skua_type stored_type(skua_arena *arena, skua_entry_field field) {
    skua_type id = skua_type_of(SKUA_INT), number = skua_type_of(SKUA_BIGINT), text = skua_type_of(SKUA_VARCHAR);
    if (field <= SKUA_ENTRY_UPPER_BOUNDS)
        return skua_map_type(arena, id, field >= SKUA_ENTRY_LOWER_BOUNDS ? text : number);
    if (field <= SKUA_ENTRY_EQUALITY_IDS)
        return skua_array_type(arena, field == SKUA_ENTRY_EQUALITY_IDS ? id : number);
    return field == SKUA_ENTRY_REFERENCED_FILE ? text : field == SKUA_ENTRY_SORT_ORDER_ID ? id : number;
}

static skua_value path_of(skua_arena *arena, const skua_iceberg_metadata *metadata, const skua_avro_value *stored) {
    const char *path = skua_path_field(arena, stored);
    return skua_inspect_text(arena, path ? skua_iceberg_locate(arena, metadata, path) : NULL);
}

/* In the column's present type. NULL for a column that is gone, or that lies inside an array or a map. */
static skua_value bound_of(skua_arena *arena, const skua_iceberg_schema *schema, int32_t id,
                           const skua_avro_value *stored) {
    int32_t column = skua_iceberg_find_column(schema, id);
    if (column < 0 || !skua_iceberg_is_scalar(&schema->columns.items[column]) || !skua_avro_is_bytes(stored))
        return skua_inspect_text(arena, NULL);
    skua_value value = skua_iceberg_value_from_bound(schema->columns.items[column].type, stored->bytes);
    return skua_inspect_readable(arena, &value);
}

static bool has_key(skua_values items, const skua_value *key) {
    for (uint32_t i = 0; i < items.count; i += 2)
        if (items.items[i].as.i32 == key->as.i32)
            return true;
    return false;
}

/* A map from column ids is an array of (key, value) records. */
static void add_pair(skua_arena *arena, const skua_iceberg_schema *schema, skua_type_id value_type,
                     const skua_avro_value *pair, skua_values *items) {
    if (pair->kind != SKUA_AVRO_RECORD || pair->type->fields.count != 2)
        return;
    skua_avro_cursor cursor = skua_avro_cursor_over(pair->bytes);
    skua_avro_value parts[2];
    for (size_t i = 0; i < 2; i++)
        skua_avro_read(&cursor, pair->type->fields.items[i].type, &parts[i]);
    size_t key_at = strcmp(pair->type->fields.items[0].name, "value") == 0;
    skua_value key = skua_inspect_count(SKUA_INT, skua_count_field(&parts[key_at]));
    if (key.is_null || has_key(*items, &key))
        return;
    skua_value value = value_type == SKUA_VARCHAR ? bound_of(arena, schema, key.as.i32, &parts[!key_at])
                                                  : skua_inspect_count(value_type, skua_count_field(&parts[!key_at]));
    if (value.is_null)
        return;
    SKUA_PUSH(arena, items, key);
    SKUA_PUSH(arena, items, value);
}

static skua_status convert(skua_ctx *cx, skua_arena *arena, const skua_iceberg_metadata *metadata, skua_type type,
                           const skua_avro_value *stored, skua_value *out) {
    if (!skua_type_is_nested(type)) {
        *out = type.id == SKUA_VARCHAR ? path_of(arena, metadata, stored)
                                       : skua_inspect_count(type.id, skua_count_field(stored));
        return SKUA_OK;
    }
    *out = skua_value_null(type);
    if (stored->kind != SKUA_AVRO_ARRAY || stored->type->item->is_empty)
        return SKUA_OK;
    skua_type_id item_type = type.children->items[type.children->count - 1].type.id;
    skua_avro_cursor cursor = skua_avro_cursor_over(stored->bytes);
    skua_values items = {0};
    for (uint64_t left = 0; skua_avro_next_item(&cursor, &left);) {
        skua_avro_value item;
        skua_avro_read(&cursor, stored->type->item, &item);
        if (type.id == SKUA_MAP)
            add_pair(arena, &metadata->schema, item_type, &item, &items);
        else
            SKUA_PUSH(arena, &items, skua_inspect_count(item_type, skua_count_field(&item)));
        SKUA_TRY(skua_poll(cx));
    }
    return skua_pack_value(cx, arena, type, items.items, items.count, out);
}

static skua_status add_file(skua_ctx *cx, skua_arena *scratch, void *context, const skua_live_entry *entry) {
    const file_lister *self = context;
    const skua_fields *columns = &self->table->table.schema;
    const skua_avro_value *fields = entry->fields;
    skua_value *row = SKUA_TAKE_ARRAY(scratch, skua_value, columns->count);
    uint32_t at = 0;
    row[at++] = skua_inspect_count(SKUA_INT, skua_code_field(&fields[SKUA_ENTRY_CONTENT]));
    row[at++] = path_of(scratch, self->metadata, &fields[SKUA_ENTRY_PATH]);
    row[at++] = skua_inspect_text(scratch, skua_path_field(scratch, &fields[SKUA_ENTRY_FORMAT]));
    row[at++] = skua_inspect_count(SKUA_INT, entry->spec_id);
    if (entry->partition.type.children->count > 0)
        row[at++] = entry->partition;
    for (int field = SKUA_ENTRY_RECORD_COUNT; field < SKUA_ENTRY_FIELD_COUNT; field++, at++)
        SKUA_TRY(convert(cx, scratch, self->metadata, columns->items[at].type, &fields[field], &row[at]));
    row[at] = skua_inspect_count(SKUA_BIGINT, entry->sequence_number);
    skua_memory_table_add(self->table, row);
    return SKUA_OK;
}

skua_status skua_inspect_files(skua_ctx *cx, const skua_inspection *source, skua_memory_table *table) {
    skua_type partition = skua_inspect_partition_type(table->arena, source->metadata);
    skua_type number = skua_type_of(SKUA_BIGINT);
    skua_inspect_add_column(table, "content", skua_type_of(SKUA_INT));
    skua_inspect_add_column(table, "file_path", skua_type_of(SKUA_VARCHAR));
    skua_inspect_add_column(table, "file_format", skua_type_of(SKUA_VARCHAR));
    skua_inspect_add_column(table, "spec_id", skua_type_of(SKUA_INT));
    if (partition.children->count > 0)
        skua_inspect_add_column(table, "partition", partition);
    for (int field = SKUA_ENTRY_RECORD_COUNT; field < SKUA_ENTRY_FIELD_COUNT; field++)
        skua_inspect_add_column(table, skua_entry_fields[field].name,
                                field <= SKUA_ENTRY_SIZE ? number : stored_type(table->arena, (skua_entry_field)field));
    skua_inspect_add_column(table, "sequence_number", number);
    return skua_inspect_entries(cx, source->metadata, partition, add_file, &(file_lister){table, source->metadata});
}
