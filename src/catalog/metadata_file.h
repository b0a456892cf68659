/* catalog/metadata_file.h: a table's metadata files, for the catalogs whose commits Skua carries out itself. */
#pragma once

#include "catalog/changes.h"

/* The version that a commit leads to, before it is stored. */
typedef struct skua_next_metadata {
    skua_bytes contents;
    const char *suffix;            /* of the file's name */
    const skua_json *settings;     /* metadata that has the same location and properties */
    SKUA_LIST(skua_file) obsolete; /* to be deleted once it is committed, oldest first */
} skua_next_metadata;

SKUA_MUST skua_status skua_next_metadata_make(skua_ctx *cx, skua_arena *arena, const skua_table_commit *commit,
                                              skua_next_metadata *out);
/* Compresses the contents if that metadata, which may be NULL, asks for it, and sets the suffix. */
SKUA_MUST skua_status skua_next_metadata_pack(skua_ctx *cx, skua_arena *arena, const skua_json *settings,
                                              skua_next_metadata *next);
/* Deletes what it can of the obsolete files. */
void skua_next_metadata_clean_up(skua_ctx *cx, const skua_next_metadata *next);

/* Gives `source` the root of its file. That lasts as long as `arena`. */
SKUA_MUST skua_status skua_metadata_file_read(skua_ctx *cx, skua_arena *arena, skua_iceberg_source *source);
/* Gives `source` the root that a new table at `location` starts with. */
SKUA_MUST skua_status skua_metadata_stage(skua_ctx *cx, skua_arena *arena, const skua_json *request,
                                          const char *location, skua_iceberg_source *source);
/* A folder as metadata records it: without a closing slash, and a local one as an absolute file: URI. */
SKUA_MUST skua_status skua_location_recorded(skua_ctx *cx, skua_arena *arena, const char *folder, const char **out);
/* Whether no file lies under it. */
SKUA_MUST skua_status skua_location_is_unused(skua_ctx *cx, const char *folder, skua_access *access, bool *out);
