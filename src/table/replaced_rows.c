#include "table/replaced_rows.h"

static skua_status fail_twice(skua_ctx *cx) {
    skua_error_set(cx, SKUA_CARDINALITY_VIOLATION, (skua_span){0}, "MERGE command cannot affect row a second time");
    skua_error_hint(cx, "See that at most one row of the source matches each row of the target.");
    return SKUA_FAILED;
}

skua_status skua_replace_rows(skua_ctx *cx, skua_arena *scratch, skua_row_dropper *dropper, const skua_batch *in,
                              skua_batch *added, uint32_t *changed_count) {
    const skua_vector *addresses = &in->columns[dropper->data_columns];
    const skua_vector *adds = addresses + 1;
    uint32_t *rows = SKUA_TAKE_ARRAY(scratch, uint32_t, in->count);
    *added = (skua_batch){0, in->columns};
    *changed_count = 0;
    for (uint32_t row = 0; row < in->count; row++) {
        bool is_first = true;
        if (!skua_vector_is_null(addresses, row))
            SKUA_TRY(dropper->drop(
                cx, dropper, ((const uint64_t *)addresses->values)[skua_vector_index(addresses, row)], &is_first));
        if (!is_first && dropper->is_merge)
            return fail_twice(cx);
        *changed_count += is_first;
        rows[added->count] = row;
        added->count += dropper->is_merge ? ((const uint8_t *)adds->values)[skua_vector_index(adds, row)]
                                          : is_first && dropper->data_columns > 0;
    }
    if (added->count == 0 || added->count == in->count)
        return SKUA_OK;
    added->columns = SKUA_TAKE_ARRAY(scratch, skua_vector, dropper->data_columns);
    for (uint32_t column = 0; column < dropper->data_columns; column++)
        added->columns[column] =
            skua_vector_select(scratch, &in->columns[column], (skua_selection){rows, added->count});
    return SKUA_OK;
}
