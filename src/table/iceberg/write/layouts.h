/* iceberg/write/layouts.h: the three things that a table keeps every version of: schemas, partition specs and sort
 * orders. Each has a list, the id of the one in use, and two updates. The oldest tables of version 1 have only "schema"
 * and "partition-spec". */
#pragma once

#include "table/iceberg/write/draft.h"

typedef struct skua_layout_kind {
    const char *noun;
    const char *list_key;
    const char *id_key;      /* in an item */
    const char *current_key; /* in the metadata, and in the requirement that it is unchanged */
    const char *add_action;
    const char *item_key; /* in the update that adds one */
    const char *set_action;
    const char *set_key;
    const char *current_requirement;
    /* NULL where the fields have no ids of their own. */
    const char *last_id_key;
    const char *last_id_requirement;
} skua_layout_kind;

enum { SKUA_LAYOUT_SCHEMA, SKUA_LAYOUT_SPEC, SKUA_LAYOUT_ORDER, SKUA_LAYOUT_KINDS };
extern const skua_layout_kind skua_layout_kinds[SKUA_LAYOUT_KINDS];

/* The kind that the update adds or, if `*adds` is false, chooses; NULL if it does neither. */
const skua_layout_kind *skua_layout_kind_of(const skua_json *update, bool *adds);
/* The id that such an update adds or chooses; -1 if it has none. */
int64_t skua_layout_id_in(const skua_layout_kind *kind, const skua_json *update);
/* The highest field id that the table has given out. */
int64_t skua_layout_last_id(const skua_layout_kind *kind, const skua_json *root);

/* Gives a draft of `root` the lists and ids that old metadata lacks. */
SKUA_MUST skua_status skua_layouts_complete(skua_draft *draft, const skua_json *root);
SKUA_MUST skua_status skua_layout_add(skua_draft *draft, const skua_layout_kind *kind, const skua_json *item);
SKUA_MUST skua_status skua_layout_choose(skua_draft *draft, const skua_layout_kind *kind, int64_t id);
/* Sets the keys that readers of version 1 look at, or removes them from a later version. */
void skua_layouts_mirror(skua_draft *draft);
