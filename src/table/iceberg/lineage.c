#include "table/iceberg/lineage.h"

enum { ROW_ID = 2147483540, LAST_UPDATED = 2147483539, FIRST_VERSION_WITH_LINEAGE = 3 };

const skua_field skua_lineage_columns[2] = {{"_row_id", {SKUA_BIGINT}, ROW_ID},
                                            {"_last_updated_sequence_number", {SKUA_BIGINT}, LAST_UPDATED}};

uint32_t skua_lineage_add_columns(skua_arena *arena, const skua_json *root, skua_iceberg_schema *schema) {
    int64_t version;
    if (!skua_json_int64(skua_json_get(root, "format-version"), &version) || version < FIRST_VERSION_WITH_LINEAGE)
        return 0;
    uint32_t own_count = schema->top_level.count;
    for (size_t i = 0; i < SKUA_COUNT_OF(skua_lineage_columns); i++)
        if (skua_field_find(&schema->top_level, skua_lineage_columns[i].name) < 0)
            SKUA_PUSH(arena, &schema->top_level, skua_lineage_columns[i]);
    skua_iceberg_number_columns(arena, schema);
    return schema->top_level.count - own_count;
}

bool skua_lineage_is_column(const skua_field *field) {
    return field->id == ROW_ID || field->id == LAST_UPDATED;
}

void skua_lineage_add_fills(skua_arena *arena, const skua_data_file *file, skua_split *split) {
    skua_type type = skua_type_of(SKUA_BIGINT);
    if (file->first_row_id < 0)
        return;
    SKUA_PUSH(arena, &split->fills, {ROW_ID, SKUA_FILL_NULL_ROWS, true, skua_value_integer(type, file->first_row_id)});
    if (file->sequence_number >= 0)
        SKUA_PUSH(arena, &split->fills,
                  {LAST_UPDATED, SKUA_FILL_NULL_ROWS, false, skua_value_integer(type, file->sequence_number)});
}
