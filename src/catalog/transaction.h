/* catalog/transaction.h: gathers changes to tables, and commits them together or not at all.
 * A table is read as it was when the transaction first met it, with the transaction's own changes on top. If others
 * have committed meanwhile, the changes are checked against theirs and made again. A transaction belongs to one
 * connection; its catalogs may be read from several threads. */
#pragma once

#include "base/backoff.h"
#include "catalog/changes.h"
#include "table/iceberg/write/change.h"

typedef struct skua_transaction skua_transaction;
typedef struct skua_held_table skua_held_table;

/* What it keeps is charged to `budget`. Unless it `spans_queries`, it must end before the query that first uses it. */
skua_transaction *skua_transaction_begin(skua_budget *budget, bool spans_queries);
/* How long to go on trying to commit, by the properties of the first table that it changes. */
SKUA_MUST skua_status skua_transaction_backoff(skua_ctx *cx, const skua_transaction *transaction, skua_backoff *out);
/* It is still to be ended, whatever the outcome. SKUA_CONFLICT: nothing happened, and starting again may succeed. */
SKUA_MUST skua_status skua_transaction_commit(skua_ctx *cx, skua_transaction *transaction, skua_backoff *backoff);
/* Frees the metadata that only the last statement could still read. */
void skua_transaction_end_statement(skua_transaction *transaction);
/* Frees it, and deletes the files of what is known not to have been committed. `cx` may be NULL. */
void skua_transaction_end(skua_ctx *cx, skua_transaction *transaction);

/* A table that a transaction has added files to. */
typedef struct skua_written_table {
    skua_held_table *table;
    skua_iceberg_source base;
    bool is_altered; /* otherwise `base` has the table's schema and properties */
    skua_changes changes;
} skua_written_table;
typedef SKUA_LIST(skua_written_table) skua_written_tables;

skua_written_tables skua_transaction_written_tables(skua_arena *arena, const skua_transaction *transaction);

/* How many changes it has, and going back to when it had so many. */
uint32_t skua_transaction_mark(const skua_transaction *transaction);
void skua_transaction_rewind(skua_ctx *cx, skua_transaction *transaction, uint32_t mark);

/* `catalog` as the transaction sees it. It lasts as long as the transaction, and takes no part in other changes. */
skua_catalog *skua_transaction_catalog(skua_transaction *transaction, skua_catalog *catalog);

/* These take a catalog from `skua_transaction_catalog`, and names as they are stored. */

/* `*out` is NULL if there is no such table. */
SKUA_MUST skua_status skua_hold_table(skua_ctx *cx, skua_catalog *catalog, const char *schema, const char *name,
                                      skua_held_table **out);
/* For a name that is free. `request` is a CreateTableRequest as text. */
SKUA_MUST skua_status skua_hold_new_table(skua_ctx *cx, skua_catalog *catalog, const char *schema, const char *name,
                                          skua_bytes request, skua_held_table **out);

const char *skua_held_name(const skua_held_table *table);
/* With its `root`, and the changes so far. It lasts until the statement ends. */
SKUA_MUST skua_status skua_held_source(skua_ctx *cx, skua_held_table *table, skua_iceberg_source *out);
/* `updates` is the text of a JSON array of them, made against that source. It is copied. */
SKUA_MUST skua_status skua_held_update(skua_ctx *cx, skua_held_table *table, skua_bytes updates);
/* An empty change for the caller to fill, which is the transaction's from the start: so are the files in its log. */
SKUA_MUST skua_status skua_held_begin_change(skua_ctx *cx, skua_held_table *table, skua_change **out);
/* Makes a snapshot of the change that was begun last, unless that is empty. */
SKUA_MUST skua_status skua_held_end_change(skua_ctx *cx, skua_held_table *table, skua_change_totals *totals);
