#include "table/iceberg/hidden_columns.h"

/* The last is one of the ids that Iceberg reserves and does not use. */
enum { FILE_FIELD = 2147483646, POSITION_FIELD = 2147483645, ADDRESS_FIELD = 2147483448 };
enum { FIRST_VERSION_WITH_LINEAGE = 3 };

const skua_field skua_hidden_columns[] = {{"_row_id", {SKUA_BIGINT}, SKUA_ROW_ID_FIELD},
                                          {"_last_updated_sequence_number", {SKUA_BIGINT}, SKUA_LAST_UPDATED_FIELD},
                                          {"_file", {SKUA_VARCHAR}, FILE_FIELD},
                                          {"_pos", {SKUA_BIGINT}, POSITION_FIELD},
                                          {SKUA_ROW_POSITION, {SKUA_BIGINT}, ADDRESS_FIELD}};

uint32_t skua_hidden_add_columns(skua_arena *arena, const skua_json *root, skua_iceberg_schema *schema) {
    int64_t version = 0;
    skua_json_int64(skua_json_get(root, "format-version"), &version);
    uint32_t own_count = schema->top_level.count;
    for (size_t i = version >= FIRST_VERSION_WITH_LINEAGE ? 0 : SKUA_LINEAGE_COLUMNS;
         i < SKUA_COUNT_OF(skua_hidden_columns); i++)
        if (skua_field_find(&schema->top_level, skua_hidden_columns[i].name) < 0)
            SKUA_PUSH(arena, &schema->top_level, skua_hidden_columns[i]);
    skua_iceberg_number_columns(arena, schema);
    return schema->top_level.count - own_count;
}

bool skua_hidden_is_column(const skua_field *field) {
    return field->id >= ADDRESS_FIELD;
}

skua_status skua_hidden_check_changeable(skua_ctx *cx, const skua_iceberg_schema *schema, bool with_lineage) {
    for (size_t i = 0; i < SKUA_COUNT_OF(skua_hidden_columns); i++) {
        bool is_needed = i < SKUA_LINEAGE_COLUMNS ? with_lineage : skua_hidden_columns[i].id == ADDRESS_FIELD;
        if (is_needed && skua_iceberg_find_column(schema, skua_hidden_columns[i].id) < 0)
            return skua_fail(cx, SKUA_NOT_SUPPORTED,
                             "changing the rows of a table with a column \"%s\" is not supported",
                             skua_hidden_columns[i].name);
    }
    return SKUA_OK;
}

static skua_value bigint(int64_t number) {
    return skua_value_integer(skua_type_of(SKUA_BIGINT), number);
}

void skua_hidden_add_fills(skua_arena *arena, const skua_data_file *file, skua_split *split) {
    const char *path = split->file.path;
    SKUA_PUSH(arena, &split->fills, {FILE_FIELD, SKUA_FILL_ALL_ROWS, false, skua_value_text(path, strlen(path))});
    SKUA_PUSH(arena, &split->fills, {POSITION_FIELD, SKUA_FILL_ALL_ROWS, true, bigint(0)});
    if (file->first_row_id < 0)
        return;
    SKUA_PUSH(arena, &split->fills, {SKUA_ROW_ID_FIELD, SKUA_FILL_NULL_ROWS, true, bigint(file->first_row_id)});
    if (file->sequence_number >= 0)
        SKUA_PUSH(arena, &split->fills,
                  {SKUA_LAST_UPDATED_FIELD, SKUA_FILL_NULL_ROWS, false, bigint(file->sequence_number)});
}

void skua_hidden_add_address(skua_arena *arena, int64_t of_first_row, skua_split *split) {
    SKUA_PUSH(arena, &split->fills, {ADDRESS_FIELD, SKUA_FILL_ALL_ROWS, true, bigint(of_first_row)});
}
