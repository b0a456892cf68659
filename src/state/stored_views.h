/* state/stored_views.h: the views in a warehouse's skua.db, as text. Each call is one transaction.
 * A schema is one of the warehouse's catalog, as it is stored there. A view's name matches in any case. */
#pragma once

#include "base/query.h"

typedef struct skua_view_text {
    const char *schema;
    const char *name;
    SKUA_LIST(const char *) column_names;
    const char *query;
    const char *home_catalog; /* the current namespace when it was defined */
    const char *home_schema;
} skua_view_text;
typedef SKUA_LIST(skua_view_text) skua_view_texts;

/* Appends those of a schema in byte order, or only the one of that name. A NULL `schema` means all of them. */
SKUA_MUST skua_status skua_stored_views_read(skua_ctx *cx, skua_arena *arena, const char *warehouse, const char *schema,
                                             const char *name, skua_view_texts *out);
SKUA_MUST skua_status skua_stored_views_add(skua_ctx *cx, const char *warehouse, const skua_view_text *view,
                                            bool may_replace, bool *was_added);
SKUA_MUST skua_status skua_stored_views_remove(skua_ctx *cx, const char *warehouse, skua_view_texts views);
/* Fails if the view has gone, or another has that name. */
SKUA_MUST skua_status skua_stored_views_rename(skua_ctx *cx, const char *warehouse, const skua_view_text *view,
                                               const char *schema, const char *name);
