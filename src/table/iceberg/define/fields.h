/* iceberg/define/fields.h: an Iceberg schema as a tree that can be edited, and its way from and to JSON.
 * What is not understood of a stored field is written back as it was found. */
#pragma once

#include "base/json.h"
#include "base/json_writer.h"
#include "vector/value.h"

typedef struct skua_draft_field skua_draft_field;
typedef SKUA_LIST(skua_draft_field *) skua_draft_fields;

struct skua_draft_field {
    const char *name; /* inside a list or a map: "element", "key" or "value" */
    int32_t id;       /* -1 until it is in a table */
    bool required;
    skua_type type; /* without children */
    uint32_t fixed_size;
    const char *unsupported;     /* the name of a stored type that is not known here */
    skua_bytes comment;          /* `data` is NULL for none */
    const char *initial_default; /* both are JSON, or NULL */
    const char *write_default;
    skua_draft_field *parent;
    skua_draft_fields children;
    const skua_json *stored; /* both NULL for a new field */
    const skua_json *stored_type;
    bool has_new_name;  /* it was added or renamed */
    bool has_new_shape; /* it was added, or given another type or default */
};

/* A field of the Iceberg type that stands for a SQL type. */
skua_draft_field *skua_draft_field_new(skua_arena *arena, const char *name, skua_type type);
/* Appends `child`. In a list or a map, that gives it its name. */
void skua_draft_field_adopt(skua_arena *arena, skua_draft_field *parent, skua_draft_field *child);
/* For a new table: without ids and initial defaults. */
skua_draft_field *skua_draft_field_copy(skua_arena *arena, const skua_draft_field *field);
/* Gives ids to those inside it that have none, in the order that other engines do. */
void skua_draft_field_number(skua_draft_field *field, int32_t *last_id);

SKUA_MUST skua_status skua_draft_read_schema(skua_ctx *cx, skua_arena *arena, const skua_json *schema,
                                             skua_draft_field **out);
/* The members of an object that describes the nested type of `field`. */
void skua_draft_put_nested_type(skua_arena *arena, skua_json_writer *writer, const skua_draft_field *field);
/* Copies the members of `object`, which may be NULL, except those named in a list that ends with NULL. */
void skua_put_other_members(skua_json_writer *writer, const skua_json *object, const char *const *known);

/* All that lie inside it, each before its own children. */
skua_draft_fields skua_draft_descendants(skua_arena *arena, const skua_draft_field *field);
/* These give NULL if there is none. A name matches in any case, and an exact match wins. */
skua_draft_field *skua_draft_child(const skua_draft_field *parent, const char *name);
skua_draft_field *skua_draft_find_id(const skua_draft_field *parent, int32_t id);
/* By names joined with dots, as properties and Iceberg's libraries name a field. */
skua_draft_field *skua_draft_find_dotted(const skua_draft_field *parent, const char *path);
/* The element of a list or the value of a map, which a path may leave out; any other field itself. */
skua_draft_field *skua_draft_content(skua_draft_field *field);

const char *skua_draft_path(skua_arena *arena, const skua_draft_field *field);
/* Whether `field`, which may be NULL, is `outer` or lies inside it. */
bool skua_draft_is_within(const skua_draft_field *field, const skua_draft_field *outer);
bool skua_draft_same_type(const skua_draft_field *a, const skua_draft_field *b);
/* As SQL spells it, but a nested type without its parts. */
const char *skua_draft_type_name(skua_arena *arena, const skua_draft_field *field);

/* defaults.c */

/* The JSON of a value of the field's type; NULL for NULL. Refuses what other engines could not load. */
SKUA_MUST skua_status skua_draft_default_json(skua_ctx *cx, skua_arena *arena, const skua_draft_field *field,
                                              const skua_value *value, const char **out);
/* The other way, for a scalar field. */
SKUA_MUST skua_status skua_draft_default_value(skua_ctx *cx, skua_arena *arena, const skua_draft_field *field,
                                               const char *json, skua_value *out);
