/* index/manifest.h: the list of a table's packs, with the small ones inside it, and the pointer that names it. */
#pragma once

#include "index/pack.h"

typedef struct skua_index_option {
    const char *name;
    const char *value;
} skua_index_option;
typedef SKUA_LIST(skua_index_option) skua_index_options;

typedef struct skua_index_manifest {
    uint64_t id; /* random, and never 0: it names the file, and seeds the checksum */
    const char *table;
    skua_index_options options; /* those that the table itself cannot keep */
    skua_packs packs;
    /* What the manifest before it had alone. A reader may still be at these, so they go with the next change. */
    uint64_t retired_manifest; /* or 0 */
    SKUA_LIST(uint64_t) retired_packs;
} skua_index_manifest;

/* Whether a file of this id is the manifest, one of its packs, or retired by it. */
bool skua_index_manifest_names(const skua_index_manifest *manifest, uint64_t id);

void skua_index_manifest_put(skua_buffer *out, const skua_index_manifest *manifest);
/* `bytes` must outlive the result. Packs whose heads it holds get them. */
SKUA_MUST skua_status skua_index_manifest_decode(skua_ctx *cx, skua_arena *arena, uint64_t id, skua_bytes bytes,
                                                 skua_index_manifest *out);

void skua_index_pointer_put(skua_buffer *out, uint64_t manifest_id);
/* Fails with SKUA_NOT_SUPPORTED for a later version of the format. */
SKUA_MUST skua_status skua_index_pointer_decode(skua_ctx *cx, skua_bytes bytes, uint64_t *manifest_id);
