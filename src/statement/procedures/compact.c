/* sys.compact. The chosen files are scanned into the table's own writer, and replaced in one snapshot. */
#include <stdlib.h>

#include "base/text.h"
#include "statement/procedures/procedure.h"
#include "statement/procedures/rewrites.h"
#include "statement/writes.h"
#include "vector/nested.h"

/* Small partitions go together as far as their rows fit in memory; a large one streams through alone. */
static skua_status rewrite_groups(skua_ctx *cx, skua_statement *statement, skua_table *table, skua_edit *edit,
                                  skua_file_groups groups, int64_t target_bytes) {
    enum { MEMORY_FOR_A_STORED_BYTE = 16 };
    const skua_compaction *self = statement->work;
    int64_t most_bytes = cx->query->settings.memory_limit_bytes / MEMORY_FOR_A_STORED_BYTE;
    double share = (self->to - self->from) / (double)(self->rewritten_bytes + 1), done = self->from;
    for (uint32_t next = 0; next < groups.count;) {
        int64_t size_bytes = 0;
        skua_tracker_begin_rewrite(edit->tracker);
        do {
            size_bytes += groups.items[next]->size_bytes;
            SKUA_EACH(file, groups.items[next]->files)
                skua_tracker_rewrite(edit->tracker, *file);
            next++;
        } while (next < groups.count && size_bytes + groups.items[next]->size_bytes <= most_bytes);
        double from = done;
        done += share * (double)size_bytes;
        SKUA_TRY(
            skua_edit_open_data(cx, edit, &(skua_data_options){edit->keeps_lineage, .target_bytes = target_bytes}));
        SKUA_TRY(skua_rewrite_files(cx, statement, table, edit, from, done));
    }
    return SKUA_OK;
}

static skua_status compact(skua_ctx *cx, skua_statement *statement) {
    skua_compaction *self = statement->work;
    skua_compaction_rules rules = self->rules;
    skua_changed_table changed;
    skua_edit *edit;
    skua_file_groups groups = {0};
    SKUA_TRY(skua_statement_hold(cx, statement, self->table, &changed));
    SKUA_TRY(skua_begin_edit(cx, statement, changed.held, self->branch, &edit));
    SKUA_TRY(skua_resolve_changed(cx, statement, self->table, self->branch, &changed.table));
    SKUA_TRY(skua_edit_follow(cx, edit, changed.table, SKUA_EDIT_REWRITE));
    SKUA_TRY(skua_file_choice_apply(cx, statement, &self->choice, self->table, self->branch, &rules.among));
    SKUA_TRY(skua_compaction_complete_rules(cx, edit->branch.root, &rules));
    SKUA_TRY(skua_compaction_choose(cx, edit, &rules, &groups));
    self->rewritten_bytes = 0;
    SKUA_EACH(group, groups)
        self->rewritten_bytes += (*group)->size_bytes;
    SKUA_TRY(rewrite_groups(cx, statement, changed.table, edit, groups, rules.target_bytes));
    self->added_files = edit->change->added.count;
    return skua_end_edit(cx, changed.held, edit, &self->totals);
}

skua_status skua_compact(skua_ctx *cx, skua_statement *statement, skua_compaction *compaction) {
    SKUA_TRY(
        skua_refuse_in_transaction(cx, statement, "sys.compact")); /* its sequence number must be a committed one */
    statement->work = compaction;
    return skua_statement_change(cx, statement, compact, NULL);
}

/* ---- The procedure ---- */

enum { TABLE, PARTITIONS, ORDER_STRATEGY, ORDER_BY, OPTIONS, WHERE, BRANCH, STRATEGY, SORT_ORDER };

static skua_status set_option(skua_ctx *cx, const char *name, const char *text, skua_compaction_rules *rules) {
    const struct {
        const char *name;
        int64_t *value;
        int64_t least;
    } counts[] = {{"target-file-size-bytes", &rules->target_bytes, 1},
                  {"min-file-size-bytes", &rules->small_below_bytes, 0},
                  {"max-file-size-bytes", &rules->large_above_bytes, 1},
                  {"min-input-files", &rules->least_small_files, 1}};
    skua_nearest nearest = {.wanted = name};
    bool is_known = true, is_valid = false;
    char *end;
    if (strcmp(name, "rewrite-all") == 0) {
        rules->takes_all = skua_names_match(text, "true");
        is_valid = rules->takes_all || skua_names_match(text, "false");
    } else if (strcmp(name, "delete-ratio-threshold") == 0) {
        rules->least_deleted_share = strtod(text, &end);
        is_valid = *text && !*end && rules->least_deleted_share >= 0 && rules->least_deleted_share <= 1;
    } else {
        is_known = false;
    }
    for (size_t index = 0; index < SKUA_COUNT_OF(counts); index++) {
        skua_nearest_offer(&nearest, counts[index].name);
        if (strcmp(name, counts[index].name) != 0)
            continue;
        *counts[index].value = skua_iceberg_parse_count(skua_bytes_of(text));
        is_known = true;
        is_valid = *counts[index].value >= counts[index].least;
    }
    if (is_known)
        return is_valid ? SKUA_OK : skua_fail(cx, SKUA_INVALID_ARGUMENT, "option \"%s\" cannot be \"%s\"", name, text);
    skua_error_set(cx, SKUA_NOT_SUPPORTED, (skua_span){0}, "option \"%s\" is not supported", name);
    skua_nearest_hint(cx, &nearest);
    return SKUA_FAILED;
}

static skua_status read_options(skua_ctx *cx, skua_arena *arena, const skua_value *map, skua_compaction_rules *rules) {
    skua_string parts[] = {skua_map_part(&map->as.string, SKUA_MAP_KEYS),
                           skua_map_part(&map->as.string, SKUA_MAP_VALUES)};
    skua_nested names = skua_nested_open(&parts[0]), values = skua_nested_open(&parts[1]);
    for (uint32_t index = 0; index < names.count; index++) {
        skua_value name = skua_nested_get(&names, index, skua_type_of(SKUA_VARCHAR));
        skua_value value = skua_nested_get(&values, index, skua_type_of(SKUA_VARCHAR));
        SKUA_TRY(set_option(cx, skua_argument_text(arena, &name),
                            value.is_null ? "" : skua_argument_text(arena, &value), rules));
    }
    return SKUA_OK;
}

static skua_status run(skua_ctx *cx, skua_statement *statement, const skua_procedure_call *call) {
    static const char *const columns[] = {"rewritten_data_files_count", "added_data_files_count",
                                          "rewritten_bytes_count", "removed_delete_files_count"};
    skua_arena *arena = statement->arena;
    skua_compaction self = {&call->table, skua_argument_text(arena, &call->values[BRANCH]),
                            .rules = SKUA_USUAL_COMPACTION_RULES, .to = 1};
    const char *strategy = skua_argument_text(arena, &call->values[STRATEGY]);
    if (strategy && !skua_names_match(strategy, "binpack")) {
        skua_error_set(cx, SKUA_NOT_SUPPORTED, call->spans[STRATEGY], "strategy \"%s\" is not supported", strategy);
        skua_error_hint(cx, "Files are rewritten in the table's order, which ALTER TABLE ... SET SORTED BY gives.");
        return SKUA_FAILED;
    }
    SKUA_TRY(skua_file_choice_read(cx, arena, call, WHERE, PARTITIONS, &self.choice));
    if (!call->values[OPTIONS].is_null && read_options(cx, arena, &call->values[OPTIONS], &self.rules) != SKUA_OK)
        return skua_fail_located(cx, call->spans[OPTIONS]);
    SKUA_TRY(skua_compact(cx, statement, &self));
    const int64_t counts[] = {self.totals.removed_data_files, self.added_files, self.rewritten_bytes,
                              self.totals.removed_delete_files};
    skua_procedure_give_counts(statement, columns, counts, SKUA_COUNT_OF(counts));
    return SKUA_OK;
}

const skua_procedure skua_compact_procedure = {
    .name = "compact",
    .parameters = (const skua_procedure_parameter[]){[TABLE] = {"table", SKUA_TAKES_TABLE, true},
                                                     [PARTITIONS] = {"partitions", SKUA_TAKES_TEXT},
                                                     [ORDER_STRATEGY] = {"order_strategy", SKUA_TAKES_NOTHING},
                                                     [ORDER_BY] = {"order_by", SKUA_TAKES_NOTHING},
                                                     [OPTIONS] = {"options", SKUA_TAKES_OPTIONS},
                                                     [WHERE] = {"where", SKUA_TAKES_TEXT},
                                                     [BRANCH] = {"branch", SKUA_TAKES_TEXT},
                                                     [STRATEGY] = {"strategy", SKUA_TAKES_TEXT},
                                                     [SORT_ORDER] = {"sort_order", SKUA_TAKES_NOTHING},
                                                     {0}},
    .aliases = "rewrite_data_files",
    .run = run,
};
