/* sys.rewrite_file_index. It makes no snapshot, and so serves tables that can only be read too. */
#include "io/upload.h"
#include "statement/procedures/file_choice.h"
#include "statement/procedures/index_upkeep.h"
#include "table/index/rewrite.h"

enum { TABLE, WHERE, PARTITIONS, OPTIONS };

static skua_status find_place(skua_ctx *cx, skua_statement *statement, const skua_table *table, bool has_options,
                              skua_index_place *out) {
    const skua_span *spans = statement->call->spans;
    if (!table->index_home)
        return skua_fail_at(cx, SKUA_WRONG_OBJECT_TYPE, spans[TABLE], "table \"%s\" cannot have indexes",
                            table->name.name);
    *out = skua_index_place_to_write(cx, statement->arena, table);
    if (!out->folder) {
        skua_error_set(cx, SKUA_WRONG_STATE, spans[TABLE], "table \"%s\" takes no indexes in its own folder",
                       table->name.name);
        skua_error_hint(cx, "SET index_location to a folder for them.");
        return SKUA_FAILED;
    }
    if (!has_options || cx->query->settings.index_location[0])
        return SKUA_OK;
    skua_error_set(cx, SKUA_WRONG_STATE, spans[OPTIONS], "argument \"options\" needs the setting index_location");
    skua_error_hint(cx, "If the table can be written, use ALTER TABLE ... SET TBLPROPERTIES. If not, SET "
                        "index_location to a folder for its indexes.");
    return SKUA_FAILED;
}

static skua_status rewrite_in(skua_ctx *cx, skua_statement *statement, const skua_table *known, skua_index_place place,
                              skua_index_rewrite *rewrite) {
    skua_index_review review;
    SKUA_TRY(skua_index_upkeep_begin(cx, statement->arena, known, place, &review.upkeep));
    SKUA_TRY(skua_review_indexes(cx, statement, known, &review));
    rewrite->table = review.table;
    rewrite->has_no_history = !review.has_history;
    SKUA_TRY(skua_index_rewrite_run(cx, &review.upkeep, rewrite));
    skua_index_files strays = skua_index_upkeep_strays(&review.upkeep, skua_usual_stray_time_us(cx));
    return review.may_collect ? skua_store_delete(cx, strays.items, strays.count) : SKUA_OK;
}

static skua_status run(skua_ctx *cx, skua_statement *statement, const skua_procedure_call *call) {
    static const char *const columns[] = {"indexed_data_files_count", "added_indexes_count", "added_bytes_count",
                                          "damaged_packs_count"};
    skua_index_rewrite rewrite = {.progress = skua_statement_stage(statement, 0, 1)};
    skua_procedure_options options = skua_argument_options(statement->arena, &call->values[OPTIONS]);
    SKUA_EACH(option, options)
        SKUA_PUSH(statement->arena, &rewrite.given, {option->name, option->value});
    skua_file_choice choice;
    skua_table *table;
    skua_index_place place;
    SKUA_TRY(skua_refuse_in_transaction(cx, statement, "sys.rewrite_file_index"));
    SKUA_TRY(skua_file_choice_read(cx, statement->arena, call, WHERE, PARTITIONS, &choice));
    SKUA_TRY(skua_resolve_stored_table(cx, statement, &call->table, &table));
    SKUA_TRY(find_place(cx, statement, table, rewrite.given.count > 0, &place));
    SKUA_TRY(skua_file_choice_apply(cx, statement, &choice, &call->table, NULL, &rewrite.among));
    SKUA_TRY(rewrite_in(cx, statement, table, place, &rewrite));
    const int64_t counts[] = {(int64_t)rewrite.indexed_files, (int64_t)rewrite.built_indexes,
                              (int64_t)rewrite.built_bytes, (int64_t)rewrite.damaged_packs};
    skua_procedure_give_counts(statement, columns, counts, SKUA_COUNT_OF(counts));
    return SKUA_OK;
}

const skua_procedure skua_rewrite_file_index_procedure = {
    .name = "rewrite_file_index",
    .parameters = (const skua_procedure_parameter[]){[TABLE] = {"table", SKUA_TAKES_TABLE, true},
                                                     [WHERE] = {"where", SKUA_TAKES_TEXT},
                                                     [PARTITIONS] = {"partitions", SKUA_TAKES_TEXT},
                                                     [OPTIONS] = {"options", SKUA_TAKES_OPTIONS},
                                                     {0}},
    .run = run,
};
