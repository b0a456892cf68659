/* statement/temporary_names.h: the rules that CREATE and DROP of temporary views and tables share.
 * `kind` is the statement's own: "view" or "table". */
#pragma once

#include "statement/handlers.h"

/* NULL unless the name means a temporary table or view. */
skua_temporary_relation *skua_find_bare_relation(const skua_statement *statement, const skua_qualified_name *name);
SKUA_MUST skua_status skua_check_unqualified(skua_ctx *cx, const skua_qualified_name *name, const char *kind);
/* The relation that a CREATE would replace or, with IF NOT EXISTS, leave alone; NULL if the name is free. */
SKUA_MUST skua_status skua_find_namesake(skua_ctx *cx, const skua_statement *statement, const char *kind,
                                         skua_temporary_relation **out);
/* Fails if it is of the other kind, or a view reads it. */
SKUA_MUST skua_status skua_check_droppable(skua_ctx *cx, const skua_statement *statement,
                                           const skua_temporary_relation *relation, const char *kind, skua_span span);
