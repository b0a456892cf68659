/* sys.rewrite_file_index. It makes no snapshot, and so serves tables that can only be read too. */
#include "statement/procedures/procedure.h"
#include "table/index/rewrite.h"

enum { TABLE, WHERE, PARTITIONS, OPTIONS };

static skua_status run(skua_ctx *cx, skua_statement *statement, const skua_procedure_call *call) {
    static const char *const columns[] = {"indexed_data_files_count", "added_indexes_count", "added_bytes_count",
                                          "damaged_packs_count"};
    skua_index_rewrite rewrite = {.progress = skua_statement_stage(statement, 0, 1)};
    SKUA_TRY(skua_refuse_in_transaction(cx, statement, "sys.rewrite_file_index"));
    SKUA_TRY(skua_resolve_stored_table(cx, statement, &call->table, &rewrite.table));
    if (!rewrite.table->index_home)
        return skua_fail_at(cx, SKUA_WRONG_OBJECT_TYPE, call->spans[TABLE], "table \"%s\" cannot have indexes",
                            rewrite.table->name.name);
    SKUA_TRY(skua_index_rewrite_run(cx, statement->arena, &rewrite));
    const int64_t counts[] = {(int64_t)rewrite.indexed_files, (int64_t)rewrite.built_indexes,
                              (int64_t)rewrite.built_bytes, (int64_t)rewrite.damaged_packs};
    skua_procedure_give_counts(statement, columns, counts, SKUA_COUNT_OF(counts));
    return SKUA_OK;
}

const skua_procedure skua_rewrite_file_index_procedure = {
    .name = "rewrite_file_index",
    .parameters = (const skua_procedure_parameter[]){[TABLE] = {"table", SKUA_TAKES_TABLE, true},
                                                     [WHERE] = {"where", SKUA_TAKES_NOTHING},
                                                     [PARTITIONS] = {"partitions", SKUA_TAKES_NOTHING},
                                                     [OPTIONS] = {"options", SKUA_TAKES_NOTHING},
                                                     {0}},
    .run = run,
};
