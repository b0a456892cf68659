/* iceberg/write/avro_layout.h: the Avro schemas of manifests and manifest lists, and records that follow them. */
#pragma once

#include "base/buffer.h"
#include "table/iceberg/manifest_list.h"
#include "table/iceberg/write/entry.h"

/* How one manifest's records lie. */
typedef struct skua_entry_layout {
    int version;
    const skua_partition_spec *spec;
} skua_entry_layout;

void skua_put_entry_schema(skua_arena *scratch, const skua_entry_layout *layout, skua_buffer *out);
/* Its partition values have the spec's types. */
void skua_put_entry(const skua_entry_layout *layout, const skua_entry *entry, skua_buffer *out);

void skua_put_list_schema(int version, skua_buffer *out);
/* All its counts are known. */
void skua_put_listed_manifest(int version, const skua_manifest *manifest, skua_buffer *out);
