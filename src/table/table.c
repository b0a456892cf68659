#include "table/table.h"

#include "table/schema.h"

uint32_t skua_request_field(const skua_scan_request *request, skua_column_id column) {
    const skua_scan_column *found = request->columns.items;
    while (found->column != column)
        found++;
    return found->field;
}

skua_type skua_request_column_type(const skua_table *table, const skua_scan_request *request, skua_column_id column) {
    return skua_held_type(skua_schema_field(&table->schema, skua_request_field(request, column))->type);
}

const skua_filter_slot *skua_request_threshold_slot(const skua_scan_request *request) {
    SKUA_EACH(slot, request->slots)
        if (slot->filter->threshold)
            return slot;
    return NULL;
}
