/* iceberg/define/rules.h: what the parts of a draft borrow from one another. Private to this folder. */
#pragma once

#include "table/iceberg/define/draft.h"

/* checks.c */

/* Whether the names and types that are new can be stored, and other engines can then read the table. */
SKUA_MUST skua_status skua_draft_check_columns(skua_ctx *cx, const skua_draft *draft);

/* layout.c */

/* Gives the wanted spec and order their final fields and their ids, which are stored ones' if they are the same. */
SKUA_MUST skua_status skua_draft_settle_layouts(skua_ctx *cx, skua_draft *draft);
/* NULL if none of them has the id. */
const skua_draft_layout *skua_draft_stored_layout(const skua_draft_layouts *layouts, int32_t id);

/* table_properties.c */

/* Before `field` is renamed or, with a NULL `name`, dropped: makes the properties that name it or its parts follow. */
void skua_draft_move_properties(skua_draft *draft, skua_draft_field *field, const char *name);

/* index_options.c */

/* Those that the statement gives, and those that it would make wrong. What another engine has left wrong may stay. */
SKUA_MUST skua_status skua_draft_check_index_options(skua_ctx *cx, const skua_draft *draft);

/* mapping.c */

/* Adds the new names to the table's name mapping, if it has one. */
SKUA_MUST skua_status skua_draft_extend_mapping(skua_ctx *cx, skua_draft *draft);
