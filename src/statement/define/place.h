/* statement/define/place.h: where in a catalog a name points. No table is opened, so a damaged one is found too. */
#pragma once

#include "statement/changing.h"
#include "table/iceberg/define/draft.h"

typedef struct skua_place {
    skua_catalog *catalog;
    const char *schema; /* as it is stored */
    const char *name;   /* as it is stored if the table exists, and otherwise as it was written */
    bool exists;
} skua_place;

/* Fails if the schema does not exist. Temporary tables play no part. */
SKUA_MUST skua_status skua_find_place(skua_ctx *cx, skua_statement *statement, const skua_qualified_name *name,
                                      skua_place *out);
/* The same within `place->schema`. */
SKUA_MUST skua_status skua_find_in_schema(skua_ctx *cx, skua_statement *statement, const char *name, skua_place *place);
/* Of a table that must exist, unless it `may_be_missing`. It refuses views and temporary tables. */
SKUA_MUST skua_status skua_find_table_place(skua_ctx *cx, skua_statement *statement, const skua_qualified_name *name,
                                            bool may_be_missing, skua_place *out);
/* Fails unless nothing has the name. */
SKUA_MUST skua_status skua_check_place_is_free(skua_ctx *cx, skua_statement *statement, const skua_place *place,
                                               skua_span span);

/* The table's metadata, as the transaction sees it if there is one. `held` may be NULL. */
SKUA_MUST skua_status skua_place_source(skua_ctx *cx, skua_statement *statement, const skua_place *place,
                                        skua_held_table **held, skua_iceberg_source *out);
SKUA_MUST skua_status skua_place_draft(skua_ctx *cx, skua_statement *statement, const skua_place *place,
                                       skua_held_table **held, skua_draft **out);
/* Outside a transaction. Fails if the catalog can only be read. */
SKUA_MUST skua_status skua_changes_of(skua_ctx *cx, const skua_catalog *catalog, const skua_catalog_changes **out);
