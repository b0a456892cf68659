/* VACUUM: compacts, regroups the manifests and expires snapshots, each in a commit of its own. */
#include "statement/procedures/expire.h"
#include "statement/procedures/procedure.h"
#include "statement/procedures/rewrites.h"

static const skua_result_column COLUMNS[] = {{"table_name", SKUA_VARCHAR},
                                             {"rewritten_data_files_count", SKUA_BIGINT},
                                             {"added_data_files_count", SKUA_BIGINT},
                                             {"rewritten_manifests_count", SKUA_BIGINT},
                                             {"expired_snapshots_count", SKUA_BIGINT},
                                             {"deleted_files_count", SKUA_BIGINT}};

static skua_status tidy(skua_ctx *cx, skua_statement *statement, const skua_qualified_name *name, double from,
                        double share, skua_memory_table *report) {
    skua_compaction compaction = {name, .rules = SKUA_USUAL_COMPACTION_RULES, .from = from, .to = from + share * 0.8};
    skua_change_totals regrouped;
    compaction.layout.extent = SKUA_EXTENT_MINOR;
    SKUA_TRY(skua_compact(cx, statement, &compaction));
    SKUA_TRY(skua_rewrite_manifests(cx, statement, name, &regrouped));
    skua_expiry expiry = {.progress = skua_statement_stage(statement, compaction.to, from + share)};
    SKUA_TRY(skua_expire_snapshots(cx, statement, name, &expiry));

    int64_t counts[] = {compaction.totals.removed_data_files, compaction.added_files, regrouped.replaced_manifests,
                        expiry.expired_snapshots, 0};
    for (size_t role = 0; role < SKUA_ROLE_COUNT; role++)
        counts[SKUA_COUNT_OF(counts) - 1] += expiry.deleted_files[role];
    const char *shown = name->parts.items[name->parts.count - 1].text;
    skua_value row[SKUA_COUNT_OF(COLUMNS)] = {skua_value_text(shown, strlen(shown))};
    for (size_t index = 0; index < SKUA_COUNT_OF(counts); index++)
        row[index + 1] = skua_value_integer(skua_type_of(SKUA_BIGINT), counts[index]);
    skua_memory_table_add(report, row);
    return SKUA_OK;
}

skua_status skua_handle_vacuum(skua_ctx *cx, skua_statement *statement) {
    skua_arena *arena = statement->arena;
    skua_qualified_names names = statement->ast->names;
    SKUA_TRY(skua_refuse_in_transaction(cx, statement, "VACUUM"));
    if (names.count == 0)
        SKUA_TRY(skua_statement_list_tables(cx, statement, &names));
    skua_memory_table *report = skua_procedure_give_table(statement, COLUMNS, SKUA_COUNT_OF(COLUMNS));
    for (uint32_t index = 0; index < names.count; index++) {
        const skua_qualified_name *name = &names.items[index];
        const char *last = name->parts.items[name->parts.count - 1].text;
        if (name->parts.count == 1 && skua_environment_find_relation(statement->environment, last))
            continue;
        skua_arena *own = skua_arena_child(arena);
        skua_statement_start_afresh(statement, own);
        if (tidy(cx, statement, name, (double)index / names.count, 1.0 / names.count, report) != SKUA_OK) {
            if (statement->ast->names.count == 0)
                skua_error_prefix(cx, "table \"%s\"", last);
            return SKUA_FAILED;
        }
        skua_statement_start_afresh(statement, arena);
        skua_arena_release(own);
    }
    statement->rows = report;
    statement->result.columns = report->table.schema;
    return SKUA_OK;
}
