/* inspect/entries.h: every live entry of a snapshot's manifests, of data and delete files, with all its fields.
 * Scans use iceberg/manifest.h instead, which decodes only what they need. */
#pragma once

#include "format/avro/decode.h"
#include "table/iceberg/manifest_list.h"

typedef enum {
    SKUA_ENTRY_STATUS,
    SKUA_ENTRY_SNAPSHOT_ID,
    SKUA_ENTRY_SEQUENCE_NUMBER,
    SKUA_ENTRY_FILE_SEQUENCE_NUMBER,
    SKUA_ENTRY_FILE,
    SKUA_ENTRY_CONTENT,
    SKUA_ENTRY_PATH,
    SKUA_ENTRY_FORMAT,
    SKUA_ENTRY_PARTITION,
    SKUA_ENTRY_KEY_METADATA,
    SKUA_ENTRY_RECORD_COUNT, /* from here on, each is a column of $files */
    SKUA_ENTRY_SIZE,
    SKUA_ENTRY_COLUMN_SIZES,
    SKUA_ENTRY_VALUE_COUNTS,
    SKUA_ENTRY_NULL_COUNTS,
    SKUA_ENTRY_NAN_COUNTS,
    SKUA_ENTRY_LOWER_BOUNDS,
    SKUA_ENTRY_UPPER_BOUNDS,
    SKUA_ENTRY_SPLIT_OFFSETS,
    SKUA_ENTRY_EQUALITY_IDS,
    SKUA_ENTRY_SORT_ORDER_ID,
    SKUA_ENTRY_FIRST_ROW_ID, /* its own, or inherited */
    SKUA_ENTRY_REFERENCED_FILE,
    SKUA_ENTRY_CONTENT_OFFSET,
    SKUA_ENTRY_CONTENT_SIZE,
    SKUA_ENTRY_FIELD_COUNT
} skua_entry_field;

extern const skua_avro_wanted skua_entry_fields[SKUA_ENTRY_FIELD_COUNT];

typedef struct skua_live_entry {
    const skua_avro_value *fields;
    int32_t spec_id;
    int64_t sequence_number; /* its own, or its manifest's */
    skua_value partition;    /* of the type that `skua_inspect_partition_type` gives */
} skua_live_entry;

/* The entry lies in `scratch`, which is reset afterwards. */
typedef skua_status skua_entry_visitor(skua_ctx *cx, skua_arena *scratch, void *context, const skua_live_entry *entry);

/* A struct of the fields of all the table's specs, but those that are void or have lost their source. */
skua_type skua_inspect_partition_type(skua_arena *arena, const skua_iceberg_metadata *metadata);
SKUA_MUST skua_status skua_inspect_entries(skua_ctx *cx, const skua_iceberg_metadata *metadata,
                                           skua_type partition_type, skua_entry_visitor *visit, void *context);
