/* iceberg/write/entry_reader.h: every live entry of some manifests, whole, with all that it inherits made its own.
 * It waits for the manifests, whose reads are in flight together. */
#pragma once

#include "table/iceberg/manifest_list.h"
#include "table/iceberg/write/entry.h"

typedef struct skua_read_entry {
    skua_entry entry;
    skua_bytes partition_key;
} skua_read_entry;
typedef SKUA_LIST(skua_read_entry) skua_read_entries;

/* Gets all of one manifest, and may change them. They last until it returns. */
typedef SKUA_MUST skua_status (*skua_entries_visitor)(skua_ctx *cx, void *context, uint32_t manifest,
                                                      skua_read_entries entries);

SKUA_MUST skua_status skua_read_entries_of(skua_ctx *cx, const skua_iceberg_metadata *metadata,
                                           skua_manifests manifests, skua_entries_visitor visit, void *context);
