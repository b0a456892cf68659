/* iceberg/write/destination.h: the table that new files are written for. Nothing in it changes but the log. */
#pragma once

#include "io/file_log.h"
#include "table/iceberg/metadata.h"

enum { SKUA_USUAL_FILE_BYTES = 512 << 20 };

typedef struct skua_destination {
    const char *name;                      /* for errors */
    const skua_json *root;                 /* its metadata file, for the properties and the sort order */
    const skua_iceberg_metadata *metadata; /* with the current schema */
    const skua_partition_spec *spec;       /* of new rows; it has no unknown transform */
    skua_file_log *log;                    /* takes every file before it is opened */
} skua_destination;
