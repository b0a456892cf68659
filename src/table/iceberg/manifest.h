/* iceberg/manifest.h: decodes a manifest into columnar batches of its live files.
 * Only the metrics of the columns asked for are decoded. A batch lies wholly in the arena that it was read into, so it
 * outlives its reader and may pass to another thread. Errors name the manifest. */
#pragma once

#include "format/avro/container.h"
#include "index/key.h"
#include "table/iceberg/manifest_list.h"
#include "table/iceberg/metrics.h"

/* Positions in the schema, of scalar columns, each at most once. */
typedef SKUA_LIST(uint32_t) skua_metric_columns;

typedef enum { SKUA_POSITION_DELETES, SKUA_EQUALITY_DELETES, SKUA_DELETION_VECTOR } skua_delete_kind;

/* What only a delete file's entry has. */
typedef struct skua_delete_entry {
    skua_delete_kind kind;
    const char *data_path; /* as recorded, if it applies to just one data file; else NULL */
    skua_bytes least_path; /* bounds on the paths in a position delete file; `data` is NULL if unknown */
    skua_bytes greatest_path;
    uint64_t vector_offset;
    uint64_t vector_size;
    SKUA_LIST(int32_t) key_ids; /* ascending, each once */
} skua_delete_entry;

typedef struct skua_data_file {
    const char *path;    /* as recorded */
    uint64_t size_bytes; /* 0 if unknown */
    bool is_avro;
    const char *refusal; /* NULL, or the feature that keeps it from being read */
    /* One for each field of the spec. Its type is SKUA_UNKNOWN if its transform is void or unknown, or it is not
     * stored. */
    const skua_value *partition;
    skua_bytes partition_key;         /* equal for the files of one spec and partition, and for no others */
    int64_t sequence_number;          /* of its data, inherited where need be; negative if it has none */
    int64_t first_row_id;             /* likewise */
    const skua_delete_entry *deletes; /* in a manifest of delete files */
} skua_data_file;

typedef struct skua_file_batch {
    const skua_partition_spec *spec;
    uint32_t count;
    skua_data_file *files;
    int64_t *row_counts;
    skua_column_metrics *metrics; /* one for each column asked for */
} skua_file_batch;

SKUA_INLINE skua_file_id skua_batch_file_id(const skua_file_batch *batch, uint32_t file) {
    return skua_file_id_of(batch->files[file].path, batch->files[file].size_bytes, batch->row_counts[file]);
}

/* Where a reader paused. {0} is the beginning. */
typedef struct skua_manifest_place {
    skua_avro_place in_file;
    int64_t entries_read;
    int64_t next_row_id;
} skua_manifest_place;

/* One thread uses it at a time; {0} can be released. */
typedef struct skua_manifest_reader {
    bool is_done;
    const skua_partition_spec *spec;
    const skua_avro_projection *partition; /* the fields of `spec`; NULL if the manifest has none */
    /* The rest is private. */
    const skua_iceberg_metadata *metadata;
    const skua_manifest *manifest;
    skua_metric_columns columns;
    bool wants_sizes;
    bool is_short; /* than the manifest list says */
    int64_t entries_read;
    int64_t pause_after;
    int64_t next_row_id;
    skua_arena arena;
    skua_avro_container container;
    const skua_avro_projection *entry;
    skua_avro_value *partition_values;
    int32_t *column_ids;
    skua_avro_value *found; /* for each column, its value in the map that was searched last */
    skua_avro_value *lower_bounds;
} skua_manifest_reader;

/* `file` must last until the reader is released. */
SKUA_MUST skua_status skua_manifest_open(skua_ctx *cx, const skua_iceberg_metadata *metadata,
                                         const skua_manifest *manifest, skua_bytes file, skua_metric_columns columns,
                                         bool wants_sizes, skua_manifest_reader *reader);
/* For a reader that has only been opened: it starts at `place`, and pauses once it has read about so many entries. */
SKUA_MUST skua_status skua_manifest_seek(skua_ctx *cx, skua_manifest_reader *reader, skua_manifest_place place,
                                         int64_t entry_count);
bool skua_manifest_is_paused(const skua_manifest_reader *reader);
skua_manifest_place skua_manifest_tell(const skua_manifest_reader *reader);
/* Call it until `is_done`, or until it is paused. A batch may be empty. */
SKUA_MUST skua_status skua_manifest_read(skua_ctx *cx, skua_arena *arena, skua_manifest_reader *reader,
                                         skua_file_batch *out);
/* Instead of batches: other fields, one entry at a time, until `is_done`. The entries of removed files come too. */
const skua_avro_projection *skua_manifest_project(skua_manifest_reader *reader, const skua_avro_wanted *wanted,
                                                  uint32_t count);
SKUA_MUST skua_status skua_manifest_next_entry(skua_ctx *cx, skua_manifest_reader *reader,
                                               const skua_avro_projection *projection, skua_avro_value *entry);
/* The first row id of the next live entry, or negative. Files without their `own` take the manifest's ids in turn. */
int64_t skua_manifest_take_row_ids(skua_manifest_reader *reader, const skua_avro_value *own,
                                   const skua_avro_value *row_count);
/* Sets the file's `partition` and `partition_key` from an entry's field. */
SKUA_MUST skua_status skua_manifest_decode_partition(skua_ctx *cx, skua_arena *arena,
                                                     const skua_manifest_reader *reader, const skua_avro_value *stored,
                                                     skua_data_file *file);
void skua_manifest_reader_release(skua_manifest_reader *reader);
