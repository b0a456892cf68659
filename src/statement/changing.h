/* statement/changing.h: what the statements that change a catalog's tables share. */
#pragma once

#include "catalog/transaction.h"
#include "statement/handlers.h"

/* Runs `handler` in the connection's transaction, or else in one of its own, which it commits. After a conflict with
 * another writer it then starts over, so the handler must have no effects outside the transaction. `after`, which may
 * be NULL, follows a commit of its own; it sees the same statement, and catalogs as they really are. */
SKUA_MUST skua_status skua_statement_change(skua_ctx *cx, skua_statement *statement, skua_handler *handler,
                                            skua_handler *after);
/* Forgets the tables that it has opened and its result, and goes on in `arena`. */
void skua_statement_start_afresh(skua_statement *statement, skua_arena *arena);
/* For what no transaction can take back. `what` is the statement's name. */
SKUA_MUST skua_status skua_refuse_in_transaction(skua_ctx *cx, const skua_statement *statement, const char *what);

/* As a query would find it, but it refuses views and temporary tables. */
SKUA_MUST skua_status skua_resolve_stored_table(skua_ctx *cx, skua_statement *statement,
                                                const skua_qualified_name *name, skua_table **out);

typedef struct skua_changed_table {
    skua_table *table; /* as queries of this statement read it */
    skua_held_table *held;
} skua_changed_table;

/* For such a handler. It refuses views, metadata tables and temporary tables. */
SKUA_MUST skua_status skua_statement_hold(skua_ctx *cx, skua_statement *statement, const skua_qualified_name *name,
                                          skua_changed_table *out);

/* insert.c */

/* Appends the rows of a query, which has a column for each of the table's. Where the query reads a table that was
 * opened before, it sees that as it was. */
SKUA_MUST skua_status skua_statement_fill(skua_ctx *cx, skua_statement *statement, skua_held_table *table,
                                          const skua_ast_query *query);
