/* iceberg/delete_index.h: a snapshot's delete files, and which of them apply to each data file.
 * It is filled from the delete manifests, sealed, and then asked about each file that the scan is going to read; only
 * that has a delete file loaded. One thread uses it at a time. It must last until the query is drained. */
#pragma once

#include "table/iceberg/delete_file.h"

typedef struct skua_delete_index skua_delete_index;

/* It is released with `arena`. `wake` is notified whenever a delete file is loaded. */
skua_delete_index *skua_delete_index_new(skua_arena *arena, const skua_iceberg_metadata *metadata,
                                         skua_delete_reading reading, skua_signal *wake);
/* Copies what it needs of a delete manifest's batch. */
SKUA_MUST skua_status skua_delete_index_add(skua_ctx *cx, skua_delete_index *index, const skua_file_batch *batch);
/* Gives the columns that equality deletes compare. */
SKUA_MUST skua_status skua_delete_index_seal(skua_ctx *cx, skua_delete_index *index, skua_key_columns *out);
/* False if the file certainly has none. */
bool skua_delete_index_may_apply(const skua_delete_index *index, const skua_data_file *data);
/* Starts loading the file's deletes. `*out` is NULL if it has none. */
SKUA_MUST skua_status skua_delete_index_find(skua_ctx *cx, skua_delete_index *index, const skua_data_file *data,
                                             skua_deletes **out);
