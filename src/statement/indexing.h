/* statement/indexing.h: work on file indexes that follows a commit.
 * The commit stands and no answer depends on an index, so what goes wrong here is a notice and never an error. */
#pragma once

#include "statement/changing.h"

/* For a transaction that has been committed and has not ended. */
void skua_statement_index_new_files(skua_ctx *cx, skua_statement *statement, const skua_transaction *transaction);
/* Makes a notice of the current error, and lets the query go on. `outcome` follows "the indexes of table T". */
void skua_statement_excuse_indexes(skua_ctx *cx, skua_statement *statement, const char *table, const char *outcome);
