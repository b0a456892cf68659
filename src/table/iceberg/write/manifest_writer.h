/* iceberg/write/manifest_writer.h: writes the manifests and the manifest list of one snapshot, and waits for them. */
#pragma once

#include "format/avro/writer.h"
#include "io/file_log.h"
#include "table/iceberg/write/avro_layout.h"

/* What all the files of one snapshot share. */
typedef struct skua_snapshot_files {
    skua_arena *arena; /* takes what is said of them */
    skua_file_log *log;
    const skua_json *root;
    const skua_iceberg_metadata *metadata;
    int version;
    int64_t snapshot_id;
    int64_t target_bytes; /* of a manifest */
} skua_snapshot_files;

/* Start with the first two set. Each manifest that it ends is appended to `out`, without the sequence numbers and row
 * id that its commit is to give. */
typedef struct skua_manifest_writer {
    const skua_snapshot_files *files;
    skua_manifests *out;

    bool is_open;
    skua_manifest manifest;
    skua_arena arena;
    struct skua_partition_range *ranges;
    skua_avro_writer avro;
} skua_manifest_writer;

/* Begins another manifest when this one is full, or the entry is of another spec or kind. */
SKUA_MUST skua_status skua_manifest_writer_add(skua_ctx *cx, skua_manifest_writer *writer, const skua_entry *entry);
SKUA_MUST skua_status skua_manifest_writer_end(skua_ctx *cx, skua_manifest_writer *writer);
void skua_manifest_writer_release(skua_manifest_writer *writer);

typedef struct skua_snapshot_numbers {
    int64_t parent_id; /* SKUA_NO_SNAPSHOT for none */
    int64_t sequence_number;
    int64_t first_row_id;
    int64_t next_row_id;
} skua_snapshot_numbers;

/* `manifests` are oldest first. It gives them the numbers that they lack, and moves `next_row_id` on. */
SKUA_MUST skua_status skua_write_manifest_list(skua_ctx *cx, const skua_snapshot_files *files, skua_manifests manifests,
                                               skua_snapshot_numbers *numbers, const char **path);
