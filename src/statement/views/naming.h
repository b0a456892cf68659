/* views/naming.h: the names in the statements about views. Their errors have the name's place. */
#pragma once

#include "statement/handlers.h"
#include "statement/views/stored.h"

/* One of the two. */
typedef struct skua_named_view {
    skua_temporary_relation *temporary;
    const skua_view_text *stored;
} skua_named_view;

/* The view that a name means. With IF EXISTS there may be neither. A table is an error. */
SKUA_MUST skua_status skua_find_named_view(skua_ctx *cx, skua_statement *statement, const skua_qualified_name *name,
                                           skua_named_view *out);
/* The schema, as it is stored, of a stored view that is to have this name. `*table` is the name of a table that has it
 * already, or NULL. Refuses an attached catalog. */
SKUA_MUST skua_status skua_place_view(skua_ctx *cx, skua_statement *statement, const skua_qualified_name *name,
                                      const char **schema, const char **table);

SKUA_INLINE const char *skua_last_name(const skua_qualified_name *name) {
    return name->parts.items[name->parts.count - 1].text;
}

SKUA_INLINE const char *skua_warehouse_of(const skua_statement *statement) {
    return statement->environment->globals->attachments.warehouse;
}
