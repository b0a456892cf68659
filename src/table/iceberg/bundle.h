/* iceberg/bundle.h: many small local manifests as one.
 * Looking a manifest up in the cache costs more than judging its few files, and a table that gains one with each
 * commit soon has hundreds. A *bundle* is cached whole, and is known by the manifest list, which is its `file`. */
#pragma once

#include "table/iceberg/manifest.h"

/* The same manifests in the same order, with runs of small ones bundled. */
skua_manifests skua_bundle_manifests(skua_arena *arena, const skua_iceberg_metadata *metadata,
                                     skua_manifests manifests);

typedef SKUA_LIST(skua_file_batch) skua_file_batches;

/* A copy of one or more batches of one spec, as one. Its `spec` is not set. */
skua_file_batch skua_bundle_batches(skua_arena *arena, skua_file_batches batches, uint32_t column_count);
