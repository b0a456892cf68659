/* views/stored.h: the views in skua.db, which share the names of the tables in the warehouse's own catalog.
 * Schemas are named as they are stored. Any other catalog has no views, and these functions take it all the same. */
#pragma once

#include "state/stored_views.h"
#include "statement/resolve.h"

bool skua_catalog_holds_views(const skua_environment *environment, const char *catalog);

/* `skua_stored_views_read`, into the resolution's arena. */
SKUA_MUST skua_status skua_read_stored_views(skua_ctx *cx, skua_resolution *resolution, const char *catalog,
                                             const char *schema, const char *name, skua_view_texts *out);
const skua_view *skua_stored_view(skua_arena *arena, const skua_view_text *text);
/* The same, and it is what its name means for the rest of the statement. */
const skua_view *skua_resolution_keep_view(skua_resolution *resolution, const skua_view_text *text);

/* After no table had the name, and with that error in `cx`: the view that has it. Otherwise the error stays, perhaps
 * with a better hint. The schema is as it was typed. */
SKUA_MUST skua_status skua_resolve_stored_view(skua_ctx *cx, skua_resolution *resolution, const skua_table_name *name,
                                               const skua_view **out);

/* Before a table is given a name: fails with SKUA_DUPLICATE_TABLE if a view has it. */
SKUA_MUST skua_status skua_check_no_view(skua_ctx *cx, skua_resolution *resolution, const char *catalog,
                                         const char *schema, const char *name);
/* Before a schema is dropped: fails with SKUA_DEPENDENT_OBJECTS if it has views, or with `cascades` drops them. */
SKUA_MUST skua_status skua_clear_schema_of_views(skua_ctx *cx, skua_resolution *resolution, const char *catalog,
                                                 const char *schema, bool cascades);
