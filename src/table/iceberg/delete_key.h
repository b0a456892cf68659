/* iceberg/delete_key.h: finds the columns that equality delete files name by id. One thread uses it. */
#pragma once

#include "table/iceberg/delete_file.h"
#include "table/iceberg/field_finder.h"

typedef struct skua_key_finder {
    skua_field_finder fields; /* its arena holds all results */
    skua_key_columns columns; /* of all keys so far, each once */
} skua_key_finder;

SKUA_MUST skua_status skua_find_delete_key(skua_ctx *cx, skua_key_finder *finder, const skua_delete_file *file,
                                           const skua_delete_key **out);
