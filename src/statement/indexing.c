#include "statement/indexing.h"

#include "table/iceberg/properties.h"
#include "table/iceberg/write/indexing.h"

/* A cancel stays, and so ends a statement that has more to do. */
static void recover(skua_query *query) {
    skua_query_drain(query);
    query->failed = false;
    skua_query_resume(query);
}

void skua_statement_excuse_indexes(skua_ctx *cx, skua_statement *statement, const char *table, const char *outcome) {
    recover(cx->query);
    SKUA_PUSH(statement->lasting, &statement->notices,
              skua_arena_format(statement->lasting,
                                "the indexes of table \"%s\" %s, which sys.rewrite_file_index can make up for: %s",
                                table, outcome, cx->error.message));
}

static skua_status index_table(skua_ctx *cx, skua_arena *scratch, const skua_written_table *written) {
    skua_iceberg_source source = written->base;
    if (written->is_altered)
        SKUA_TRY(skua_held_source(cx, written->table, &source));
    if (skua_iceberg_index_options(scratch, source.root).count == 0)
        return SKUA_OK;
    return skua_index_added_files(cx, &source, written->changes);
}

void skua_statement_index_new_files(skua_ctx *cx, skua_statement *statement, const skua_transaction *transaction) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    skua_written_tables tables = skua_transaction_written_tables(&scratch, transaction);
    skua_counters *totals = &cx->query->totals;
    uint64_t files = totals->files_scanned, row_groups = totals->row_groups_scanned, rows = totals->rows_scanned;
    SKUA_EACH(written, tables)
        if (index_table(cx, &scratch, written) != SKUA_OK)
            skua_statement_excuse_indexes(cx, statement, skua_held_name(written->table), "may lack its new files");
    /* EXPLAIN ANALYZE shows by these what the statement's own scans could not skip. */
    totals->files_scanned = files;
    totals->row_groups_scanned = row_groups;
    totals->rows_scanned = rows;
}
