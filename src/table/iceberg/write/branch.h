/* iceberg/write/branch.h: a table as a writer sees it: the head of one branch, under the current schema. */
#pragma once

#include "base/json_writer.h"
#include "table/iceberg/iceberg.h"
#include "table/iceberg/metadata.h"

typedef struct skua_branch {
    const skua_json *root;
    const skua_json *head; /* NULL while it has no snapshot */
    const skua_json *schema;
    int version;
    skua_iceberg_metadata metadata;
} skua_branch;

/* Refuses a tag. The result points into the source. */
SKUA_MUST skua_status skua_branch_open(skua_ctx *cx, skua_arena *arena, const skua_iceberg_source *source,
                                       const char *name, skua_branch *out);
/* Writes the update that moves a branch, or makes it. It keeps how long its snapshots are retained. */
void skua_put_branch_move(skua_json_writer *json, const skua_json *root, const char *name, int64_t snapshot_id);
/* `otherwise` if the object has no integer of that name. */
int64_t skua_json_integer_or(const skua_json *object, const char *key, int64_t otherwise);
