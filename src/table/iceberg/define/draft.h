/* iceberg/define/draft.h: a table's definition while one statement changes it.
 * A draft starts empty or from a table's metadata, is edited by Iceberg's rules, and ends as a CreateTableRequest or as
 * the TableUpdates that lead to it. It lives in one arena and points into the metadata. There is no I/O, and errors
 * carry no place. After a failure the draft is of no further use. */
#pragma once

#include "table/iceberg/define/fields.h"

/* A field of a partition spec or of a sort order. */
typedef struct skua_draft_term {
    const char *transform; /* as Iceberg spells it: "bucket[16]" */
    int32_t source_id;
    const char *name; /* of a partition field, like `id` */
    int32_t id;
    bool descending; /* of a sort field, like `nulls_first` */
    bool nulls_first;
    const skua_json *stored; /* NULL for a new one */
} skua_draft_term;

typedef struct skua_draft_layout {
    int32_t id;
    SKUA_LIST(skua_draft_term) terms;
} skua_draft_layout;

/* A table's partition specs, or its sort orders. */
typedef struct skua_draft_layouts {
    SKUA_LIST(skua_draft_layout) stored;
    int32_t stored_default_id;
    skua_draft_layout wanted; /* its id is settled last */
    bool is_changed;
} skua_draft_layouts;

typedef struct skua_draft_property {
    const char *name;
    const char *value; /* NULL once it is removed */
    bool is_changed;
    bool is_given; /* by the statement itself */
} skua_draft_property;

/* A branch or a tag. A limit that is 0 is not set. */
typedef struct skua_draft_ref {
    const char *name;
    bool is_tag;
    int64_t snapshot_id; /* SKUA_NO_SNAPSHOT once it is dropped */
    int64_t max_age_ms;
    int64_t max_snapshot_age_ms;
    int64_t min_snapshots;
    bool is_changed;
} skua_draft_ref;

typedef struct skua_draft {
    skua_arena *arena;
    const skua_json *root; /* NULL for a new table */
    int version;
    const char *location;      /* NULL leaves it to the catalog */
    skua_draft_field *columns; /* a struct without a name */
    bool are_columns_changed;
    SKUA_LIST(int32_t) identifier_ids;
    int32_t last_column_id;
    int32_t last_partition_id;
    skua_draft_layouts specs;
    skua_draft_layouts orders;
    SKUA_LIST(skua_draft_property) properties;
    SKUA_LIST(skua_draft_ref) refs;
} skua_draft;

enum { SKUA_FIRST_PARTITION_ID = 1000 };
#define SKUA_NAME_MAPPING_PROPERTY "schema.name-mapping.default"

/* draft.c */

skua_draft *skua_draft_new(skua_arena *arena);
SKUA_MUST skua_status skua_draft_load(skua_ctx *cx, skua_arena *arena, const skua_json *root, skua_draft **out);
/* The step of CREATE TABLE that gives the columns, as a struct without ids. A table that exists is replaced: it loses
 * its rows, partitioning, sort order and identifier fields, and keeps its history and its properties. */
SKUA_MUST skua_status skua_draft_define(skua_ctx *cx, skua_draft *draft, skua_draft_field *columns);
/* After that, with a copy of the columns of `model`: takes over the rest of its definition, but not its folders. */
SKUA_MUST skua_status skua_draft_imitate(skua_ctx *cx, skua_draft *draft, const skua_draft *model);

/* output.c. Both first check what only the whole can tell. */

SKUA_MUST skua_status skua_draft_write_request(skua_ctx *cx, skua_draft *draft, const char *name, skua_buffer *out);
/* `out` stays empty if nothing has changed. */
SKUA_MUST skua_status skua_draft_write_updates(skua_ctx *cx, skua_draft *draft, skua_buffer *out);

/* columns.c */

/* Adds a field without ids at the end of a struct. */
SKUA_MUST skua_status skua_draft_add_column(skua_ctx *cx, skua_draft *draft, skua_draft_field *parent,
                                            skua_draft_field *field);
SKUA_MUST skua_status skua_draft_drop_column(skua_ctx *cx, skua_draft *draft, skua_draft_field *field);
SKUA_MUST skua_status skua_draft_rename_column(skua_ctx *cx, skua_draft *draft, skua_draft_field *field,
                                               const char *name);
/* Behind its sibling `after`, or to the front if that is NULL. */
SKUA_MUST skua_status skua_draft_move_column(skua_ctx *cx, skua_draft *draft, skua_draft_field *field,
                                             const skua_draft_field *after);
/* To the type of `wanted`, a field without ids. */
SKUA_MUST skua_status skua_draft_promote_column(skua_ctx *cx, skua_draft *draft, skua_draft_field *field,
                                                skua_draft_field *wanted);
SKUA_MUST skua_status skua_draft_set_required(skua_ctx *cx, skua_draft *draft, skua_draft_field *field, bool required);
/* NULL or empty text removes it. */
SKUA_MUST skua_status skua_draft_set_comment(skua_ctx *cx, skua_draft *draft, skua_draft_field *field,
                                             const char *comment);
/* For rows written from now on. The value is of the field's type, and may be NULL. */
SKUA_MUST skua_status skua_draft_set_default(skua_ctx *cx, skua_draft *draft, skua_draft_field *field,
                                             const skua_value *value);
SKUA_MUST skua_status skua_draft_add_identifier(skua_ctx *cx, skua_draft *draft, const skua_draft_field *field);
SKUA_MUST skua_status skua_draft_drop_identifier(skua_ctx *cx, skua_draft *draft, const skua_draft_field *field);
void skua_draft_clear_identifiers(skua_draft *draft);

/* layout.c */

void skua_draft_clear_layout(skua_draft_layouts *layouts);
/* A NULL `name` chooses one. */
SKUA_MUST skua_status skua_draft_add_partition_field(skua_ctx *cx, skua_draft *draft, const skua_draft_field *source,
                                                     const char *transform, const char *name);
/* These two give a field of the wanted spec, or NULL. */
const skua_draft_term *skua_draft_partition_field_named(const skua_draft *draft, const char *name);
const skua_draft_term *skua_draft_partition_field_of(const skua_draft *draft, const skua_draft_field *source,
                                                     const char *transform);
void skua_draft_drop_partition_field(skua_draft *draft, const skua_draft_term *field);
SKUA_MUST skua_status skua_draft_add_sort_field(skua_ctx *cx, skua_draft *draft, const skua_draft_field *source,
                                                const char *transform, bool descending, bool nulls_first);
/* What CREATE TABLE calls a partition field that is given no name. */
const char *skua_usual_partition_name(skua_arena *arena, const skua_draft_field *source, const char *transform);
bool skua_draft_term_reads(const skua_draft_term *term, int32_t field_id);

/* table_properties.c */

/* A NULL `value` removes it. "format-version" upgrades the table instead. */
SKUA_MUST skua_status skua_draft_set_property(skua_ctx *cx, skua_draft *draft, const char *name, const char *value);
/* The same without any rule. */
void skua_draft_store_property(skua_draft *draft, const char *name, const char *value);
/* By any of its names. NULL if it is not set. */
const char *skua_draft_get_property(const skua_draft *draft, const char *name);
/* Whether the value is a location. */
bool skua_is_folder_property(const char *name);

/* refs.c */

/* NULL if there is none. */
skua_draft_ref *skua_draft_find_ref(const skua_draft *draft, const char *name);
/* Creates it, or moves it and keeps the limits that `ref` does not set. */
SKUA_MUST skua_status skua_draft_set_ref(skua_ctx *cx, skua_draft *draft, skua_draft_ref ref);
SKUA_MUST skua_status skua_draft_drop_ref(skua_ctx *cx, skua_draft_ref *ref);
