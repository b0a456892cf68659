/* paimon/schema.h: one file of a table's folder `schema`: its columns, keys and options.
 * It is cached, so it never changes and threads may share it. */
#pragma once

#include "format/paimon/types.h"
#include "table/paimon/loading.h"
#include "vector/vector.h"

/* A field at any depth. */
typedef struct skua_paimon_column {
    const skua_field *field;
    skua_paimon_type type;
    const struct skua_paimon_column *children; /* one for each child of the field's type */
} skua_paimon_column;

typedef struct skua_paimon_setting {
    const char *name;
    const char *value;
} skua_paimon_setting;

typedef struct skua_paimon_schema {
    int64_t id;
    int64_t time_ms; /* 0 if it does not say */
    uint64_t digest; /* of its text */
    skua_fields fields;
    const skua_paimon_column *columns;           /* one for each of `fields` */
    SKUA_LIST(const skua_paimon_column *) by_id; /* all that have an id, ascending */
    skua_positions partition_keys;
    bool has_primary_key;
    bool repeats_ids; /* pypaimon 1 numbers the fields of each ROW from 0 */
    SKUA_LIST(skua_paimon_setting) options;
} skua_paimon_schema;

SKUA_MUST skua_paimon_decoder skua_paimon_schema_decode;
/* For all schemas of a table if any `repeats_ids`: the id of an inner field is made from its own and those around it.
 */
SKUA_MUST skua_paimon_decoder skua_paimon_schema_decode_renumbered;

/* NULL if there is none. */
const skua_paimon_column *skua_paimon_find_column(const skua_paimon_schema *schema, int32_t id);
/* Among the table's own columns, by the exact name. */
const skua_paimon_column *skua_paimon_column_named(const skua_paimon_schema *schema, const char *name);
/* NULL if it is not set. */
const char *skua_paimon_option(const skua_paimon_schema *schema, const char *name);
bool skua_paimon_option_is(const skua_paimon_schema *schema, const char *name, const char *value);

typedef SKUA_LIST(const char *) skua_paimon_names;
/* Of an option that lists names with commas between them. */
skua_paimon_names skua_paimon_option_names(skua_arena *arena, const skua_paimon_schema *schema, const char *name);
