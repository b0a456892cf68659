/* iceberg/write/file_series.h: the Parquet files of one partition. Row groups from any thread go to the one that is
 * open, which ends when it is nearest to its target size. */
#pragma once

#include "io/outbox.h"
#include "table/iceberg/write/file_paths.h"
#include "table/iceberg/write/file_style.h"

/* What all the series of one writer share. */
typedef struct skua_file_maker {
    skua_destination destination;
    skua_file_style style;
    skua_file_paths paths;
    const char *ending; /* of the names of data files */
    skua_outbox *outbox;
    int64_t sort_order_id;
    skua_mutex mutex;
    skua_arena *arena; /* for entries, under the mutex */
} skua_file_maker;

/* The caller then sets the style. */
SKUA_MUST skua_status skua_file_maker_new(skua_ctx *cx, skua_arena *arena, const skua_destination *destination,
                                          skua_file_maker **out);
/* Opens the file that is recorded under `path`. */
skua_parcel *skua_file_maker_open(skua_arena *scratch, const skua_file_maker *maker, const char *path);

/* Start with the first three set. */
typedef struct skua_file_series {
    skua_file_maker *maker;
    const skua_partition_spec *spec;
    skua_values partition;
    skua_entries entries;  /* of the files that have ended */
    uint64_t target_bytes; /* not 0: in place of the style's, for the groups that come next */

    skua_mutex mutex;
    skua_arena arena; /* of the open file */
    skua_parquet_file *file;
    const char *path;
} skua_file_series;

void skua_file_series_release(skua_file_series *series);
SKUA_MUST skua_status skua_file_series_add(skua_ctx *cx, skua_file_series *series,
                                           const skua_parquet_written_group *group);
/* Ends the encoder's group, if it has rows, and adds that. */
SKUA_MUST skua_status skua_file_series_add_encoded(skua_ctx *cx, skua_file_series *series,
                                                   skua_parquet_encoder *encoder);
/* Ends the open file, if there is one. It is durable once the outbox has been awaited. */
SKUA_MUST skua_status skua_file_series_end_file(skua_ctx *cx, skua_file_series *series);
