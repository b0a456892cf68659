/* sys.compact: its arguments, in Paimon's spelling and in Spark's. compaction.c does the work. */
#include <stdlib.h>

#include "base/text.h"
#include "sql/parser.h"
#include "statement/procedures/procedure.h"
#include "statement/procedures/rewrites.h"

enum {
    TABLE,
    PARTITIONS,
    ORDER_STRATEGY,
    ORDER_BY,
    OPTIONS,
    WHERE,
    BRANCH,
    STRATEGY,
    SORT_ORDER,
    COMPACT_STRATEGY,
    PARTITION_IDLE_TIME
};

static const double MOST_GROWTH = 1000;

/* ---- Options ---- */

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
    } else if (strcmp(name, "compression-factor") == 0) {
        rules->compression_factor = strtod(text, &end);
        is_valid = *text && !*end && rules->compression_factor > 0 && rules->compression_factor <= MOST_GROWTH;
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
    skua_procedure_options options = skua_argument_options(arena, map);
    SKUA_EACH(option, options)
        SKUA_TRY(set_option(cx, option->name, option->value ? option->value : "", rules));
    return SKUA_OK;
}

/* ---- The layout ---- */

static const char *name_of(uint32_t parameter) {
    return skua_compact_procedure.parameters[parameter].name;
}

/* The position of the argument among the words, or -1 if it is not given. */
static skua_status read_word(skua_ctx *cx, skua_arena *arena, const skua_procedure_call *call, uint32_t parameter,
                             const char *const *words, int *out) {
    const char *given = skua_argument_text(arena, &call->values[parameter]), *listed = "";
    for (*out = 0; given && words[*out]; ++*out) {
        if (skua_names_match(given, words[*out]))
            return SKUA_OK;
        listed = skua_arena_format(arena, "%s%s%s", listed,
                                   *out == 0         ? ""
                                   : words[*out + 1] ? ", "
                                                     : " or ",
                                   words[*out]);
    }
    *out = -1;
    return !given ? SKUA_OK
                  : skua_fail_at(cx, SKUA_INVALID_ARGUMENT, call->spans[parameter],
                                 "argument \"%s\" must be %s, not \"%s\"", name_of(parameter), listed, given);
}

static skua_status fail_together(skua_ctx *cx, const skua_procedure_call *call, uint32_t first, uint32_t second) {
    return skua_fail_at(cx, SKUA_INVALID_ARGUMENT, call->spans[second], "arguments \"%s\" and \"%s\" do not agree",
                        name_of(first), name_of(second));
}

static skua_status add_term(skua_ctx *cx, skua_arena *arena, skua_ast_sort_item item, skua_layout_request *out) {
    if (item.expr->kind != SKUA_AST_COLUMN)
        return skua_fail(cx, SKUA_NOT_SUPPORTED,
                         "only columns, or one zorder() or hilbert() of columns, are supported");
    SKUA_PUSH(arena, &out->terms, {skua_join_names(arena, item.expr->path, 0), item.descending, item.nulls_first});
    return SKUA_OK;
}

static skua_status parse_sort_order(skua_ctx *cx, skua_arena *arena, const char *text, skua_layout_request *out) {
    skua_ast_sort_items items;
    SKUA_TRY(skua_parse_sort_list(cx, arena, text, &items));
    const skua_ast_sort_item *first = &items.items[0];
    out->has_strategy = true;
    if (items.count == 1 && first->expr->kind == SKUA_AST_CALL && !first->descending && !first->nulls_first &&
        skua_cluster_strategy_named(first->expr->call.name, &out->strategy) && out->strategy >= SKUA_CLUSTER_ZORDER &&
        first->expr->args.count > 0) {
        SKUA_EACH(column, first->expr->args)
            SKUA_TRY(add_term(cx, arena, (skua_ast_sort_item){*column}, out));
        return SKUA_OK;
    }
    out->strategy = SKUA_CLUSTER_ORDER;
    SKUA_EACH(item, items)
        SKUA_TRY(add_term(cx, arena, *item, out));
    return SKUA_OK;
}

static skua_status read_terms(skua_ctx *cx, skua_arena *arena, const skua_procedure_call *call, uint32_t parameter,
                              skua_layout_request *out) {
    const char *text = skua_argument_text(arena, &call->values[parameter]);
    out->span = call->spans[parameter];
    if (parameter == ORDER_BY) {
        out->terms = skua_cluster_terms_of(arena, text);
        return out->terms.count > 0
                   ? SKUA_OK
                   : skua_fail_at(cx, SKUA_INVALID_ARGUMENT, out->span, "argument \"order_by\" names no column");
    }
    if (parse_sort_order(cx, arena, text, out) == SKUA_OK)
        return SKUA_OK;
    cx->error.span = out->span;
    skua_error_prefix(cx, "argument \"sort_order\"");
    return SKUA_FAILED;
}

static skua_status read_layout(skua_ctx *cx, skua_arena *arena, const skua_procedure_call *call,
                               skua_layout_request *out) {
    enum { BINPACK = 0, SORT, FULL = 0, NO_ORDER = SKUA_CLUSTER_STRATEGY_COUNT };
    static const char *const methods[] = {"binpack", "sort", NULL}, *const extents[] = {"full", "minor", NULL};
    static const char *const orders[] = {"auto", "order", "zorder", "hilbert", [NO_ORDER] = "none", NULL};
    int method, extent, order;
    SKUA_TRY(read_word(cx, arena, call, STRATEGY, methods, &method));
    SKUA_TRY(read_word(cx, arena, call, COMPACT_STRATEGY, extents, &extent));
    SKUA_TRY(read_word(cx, arena, call, ORDER_STRATEGY, orders, &order));
    uint32_t columns = call->values[SORT_ORDER].is_null ? ORDER_BY : SORT_ORDER;
    bool has_columns = !call->values[columns].is_null;
    if (columns == SORT_ORDER && (order >= 0 || !call->values[ORDER_BY].is_null))
        return fail_together(cx, call, order >= 0 ? ORDER_STRATEGY : ORDER_BY, SORT_ORDER);
    if (has_columns && (method == BINPACK || order == NO_ORDER))
        return fail_together(cx, call, method == BINPACK ? STRATEGY : ORDER_STRATEGY, columns);
    if (method >= 0 && order >= 0 && (method == BINPACK) != (order == NO_ORDER))
        return fail_together(cx, call, ORDER_STRATEGY, STRATEGY);
    out->extent = extent < 0 ? SKUA_EXTENT_UNSAID : extent == FULL ? SKUA_EXTENT_FULL : SKUA_EXTENT_MINOR;
    out->kind = method == BINPACK || order == NO_ORDER ? SKUA_LAYOUT_PACKED
                : order >= 0 || has_columns            ? SKUA_LAYOUT_CLUSTERED
                : method == SORT                       ? SKUA_LAYOUT_SORTED
                                                       : SKUA_LAYOUT_UNSAID;
    out->has_strategy = order >= 0 && order != NO_ORDER;
    out->strategy = out->has_strategy ? (skua_cluster_strategy)order : SKUA_CLUSTER_AUTO;
    return has_columns ? read_terms(cx, arena, call, columns, out) : SKUA_OK;
}

/* ---- The procedure ---- */

static skua_status run(skua_ctx *cx, skua_statement *statement, const skua_procedure_call *call) {
    static const char *const columns[] = {"rewritten_data_files_count", "added_data_files_count",
                                          "rewritten_bytes_count", "removed_delete_files_count"};
    skua_arena *arena = statement->arena;
    skua_compaction self = {&call->table, skua_argument_text(arena, &call->values[BRANCH]),
                            .rules = SKUA_USUAL_COMPACTION_RULES, .to = 1};
    SKUA_TRY(read_layout(cx, arena, call, &self.layout));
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
    .parameters =
        (const skua_procedure_parameter[]){[TABLE] = {"table", SKUA_TAKES_TABLE, true},
                                           [PARTITIONS] = {"partitions", SKUA_TAKES_TEXT},
                                           [ORDER_STRATEGY] = {"order_strategy", SKUA_TAKES_TEXT},
                                           [ORDER_BY] = {"order_by", SKUA_TAKES_TEXT},
                                           [OPTIONS] = {"options", SKUA_TAKES_OPTIONS},
                                           [WHERE] = {"where", SKUA_TAKES_TEXT},
                                           [BRANCH] = {"branch", SKUA_TAKES_TEXT},
                                           [STRATEGY] = {"strategy", SKUA_TAKES_TEXT},
                                           [SORT_ORDER] = {"sort_order", SKUA_TAKES_TEXT},
                                           [COMPACT_STRATEGY] = {"compact_strategy", SKUA_TAKES_TEXT},
                                           [PARTITION_IDLE_TIME] = {"partition_idle_time", SKUA_TAKES_NOTHING},
                                           {0}},
    .aliases = "rewrite_data_files",
    .run = run,
};
