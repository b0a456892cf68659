/* Compacting and clustering. The chosen files are scanned into the table's own writer, and replaced in one snapshot. */
#include "statement/procedures/rewrites.h"
#include "statement/writes.h"
#include "table/iceberg/properties.h"
#include "table/iceberg/write/clustered_writer.h"
#include "table/iceberg/write/row_keys.h"

typedef struct rewriter {
    skua_statement *statement;
    skua_table *table;
    skua_edit *edit;
    const skua_compaction_rules *rules;
    int64_t target_bytes;
    double progress_of_a_byte;
    double done;
} rewriter;

/* The files of one scan. */
typedef struct pass {
    uint64_t row_count;
    double file_count; /* of the target size, that its bytes would fill */
    double from;
    double to;
} pass;

/* Every file has a footer, so many small ones hold less than their sizes say. */
static double content_bytes(const rewriter *self, int64_t size_bytes) {
    static const double FOOTER_BYTES_OF_A_COLUMN = 256, LEAST_CONTENT_DIVISOR = 8;
    double footer_bytes = (double)self->edit->columns.count * FOOTER_BYTES_OF_A_COLUMN;
    return SKUA_MAX((double)size_bytes - footer_bytes, (double)size_bytes / LEAST_CONTENT_DIVISOR);
}

static pass begin_pass(rewriter *self, skua_file_group *const *groups, uint32_t count) {
    pass next = {.from = self->done};
    skua_tracker_begin_rewrite(self->edit->tracker);
    for (uint32_t at = 0; at < count; at++) {
        SKUA_EACH(file, groups[at]->files) {
            skua_tracker_rewrite(self->edit->tracker, file->tracked);
            next.file_count += content_bytes(self, file->size_bytes);
        }
        next.row_count += groups[at]->row_count;
        self->done += self->progress_of_a_byte * (double)groups[at]->size_bytes;
    }
    next.file_count *= self->rules->compression_factor / content_bytes(self, self->target_bytes);
    next.to = self->done;
    return next;
}

static skua_status pack(skua_ctx *cx, const rewriter *self, pass files) {
    skua_edit *edit = self->edit;
    SKUA_TRY(
        skua_edit_open_data(cx, edit, &(skua_data_options){edit->keeps_lineage, .target_bytes = self->target_bytes}));
    return skua_rewrite_files(cx, self->statement, self->table, edit, files.from, files.to);
}

static skua_status cluster(skua_ctx *cx, const rewriter *self, pass files) {
    static const double SURVEY_SHARE = 0.1, SCAN_SHARE = 0.5;
    skua_statement *statement = self->statement;
    skua_edit *edit = self->edit;
    skua_run_name run = skua_run_name_new(self->rules->clustering, self->target_bytes);
    skua_clustered_writer *writer;
    uint64_t row_count;
    double width = files.to - files.from, surveyed = files.from, scanned = files.from + width * SCAN_SHARE;
    SKUA_TRY(skua_clustered_writer_open(cx, edit, &run, files.row_count, files.file_count, &writer));
    if (writer->survey) {
        surveyed += width * SURVEY_SHARE;
        skua_statement_stage(statement, files.from, surveyed);
        const skua_program *keys =
            skua_scan_of_rewrite(statement->arena, self->table, edit, writer->is_surveyed, false);
        SKUA_TRY(skua_statement_feed(cx, statement, keys, writer->survey, &row_count));
        SKUA_TRY(skua_clustered_writer_settle(cx, writer));
    }
    skua_statement_stage(statement, surveyed, scanned);
    const skua_program *rows = skua_scan_of_rewrite(statement->arena, self->table, edit, NULL, false);
    SKUA_TRY(skua_statement_feed(cx, statement, rows, writer->rows, &row_count));
    return skua_edit_close_data(cx, edit, skua_statement_stage(statement, scanned, files.to));
}

/* Small partitions go together as far as their rows fit in memory; a large one streams or spills alone. */
static skua_status rewrite_all(skua_ctx *cx, rewriter *self, const skua_compaction_plan *plan) {
    enum { MEMORY_FOR_A_STORED_BYTE = 16 };
    int64_t most_bytes = cx->query->settings.memory_limit_bytes / MEMORY_FOR_A_STORED_BYTE;
    skua_file_group *const *groups = plan->groups.items;
    for (uint32_t first = 0, end = 1; first < plan->groups.count; first = end++) {
        int64_t size_bytes = groups[first]->size_bytes;
        while (end < plan->groups.count && (size_bytes += groups[end]->size_bytes) <= most_bytes)
            end++;
        SKUA_TRY((self->rules->clustering ? cluster : pack)(cx, self, begin_pass(self, groups + first, end - first)));
    }
    skua_tracked_files mended = {0};
    SKUA_EACH(file, plan->mended.files)
        SKUA_PUSH(self->edit->arena, &mended, file->tracked);
    return skua_mend_files(cx, self->statement, self->table, self->edit, mended, self->done,
                           self->done + self->progress_of_a_byte * (double)plan->mended.size_bytes);
}

static int64_t total_bytes(skua_file_groups groups) {
    int64_t size_bytes = 0;
    SKUA_EACH(group, groups)
        size_bytes += (*group)->size_bytes;
    return size_bytes;
}

/* ---- What the call and the table ask for ---- */

static skua_status fail_no_columns(skua_ctx *cx, const skua_edit *edit) {
    skua_error_set(cx, SKUA_INVALID_ARGUMENT, (skua_span){0}, "there are no columns to sort table \"%s\" by",
                   edit->destination.name);
    skua_error_hint(cx, "Give order_by, or set the table property clustering.columns.");
    return SKUA_FAILED;
}

static skua_status settle_layout(skua_ctx *cx, const skua_edit *edit, const skua_layout_request *asked,
                                 skua_compaction_rules *rules) {
    const skua_iceberg_metadata *metadata = &edit->branch.metadata;
    skua_clustering_options own;
    if (asked->kind == SKUA_LAYOUT_PACKED)
        return SKUA_OK;
    SKUA_TRY(skua_iceberg_clustering_options(cx, edit->arena, edit->branch.root, &own));
    if (asked->terms.count == 0 && own.terms.count == 0) {
        const skua_json *sorted_by = skua_json_get(skua_default_sort_order(edit->branch.root), "fields");
        bool has_order = false;
        SKUA_JSON_EACH(field, sorted_by)
            has_order = true;
        if (asked->kind == SKUA_LAYOUT_CLUSTERED || (asked->kind == SKUA_LAYOUT_SORTED && !has_order))
            return fail_no_columns(cx, edit);
        rules->takes_all |= asked->kind == SKUA_LAYOUT_SORTED;
        return SKUA_OK;
    }
    skua_clustering *clustering = SKUA_NEW(edit->arena, skua_clustering);
    if (skua_clustering_resolve(cx, &metadata->schema.top_level, metadata->hidden_column_count,
                                asked->has_strategy ? asked->strategy : own.strategy,
                                asked->terms.count > 0 ? asked->terms : own.terms, clustering) != SKUA_OK) {
        if (asked->terms.count == 0)
            skua_error_prefix(cx, "table property \"clustering.columns\"");
        return skua_fail_located(cx, asked->span);
    }
    rules->clustering = clustering;
    rules->is_incremental =
        asked->extent == SKUA_EXTENT_UNSAID ? own.is_incremental : asked->extent == SKUA_EXTENT_MINOR;
    return SKUA_OK;
}

static skua_status compact(skua_ctx *cx, skua_statement *statement) {
    skua_compaction *self = statement->work;
    skua_compaction_rules rules = self->rules;
    skua_changed_table changed;
    skua_edit *edit;
    skua_compaction_plan plan;
    SKUA_TRY(skua_statement_hold(cx, statement, self->table, &changed));
    SKUA_TRY(skua_begin_edit(cx, statement, changed.held, self->branch, &edit));
    SKUA_TRY(skua_resolve_changed(cx, statement, self->table, self->branch, &changed.table));
    SKUA_TRY(skua_edit_follow(cx, edit, changed.table, SKUA_EDIT_REWRITE));
    SKUA_TRY(settle_layout(cx, edit, &self->layout, &rules));
    SKUA_TRY(skua_file_choice_apply(cx, statement, &self->choice, self->table, self->branch, &rules.among));
    SKUA_TRY(skua_compaction_complete_rules(cx, edit->branch.root, &rules));
    SKUA_TRY(skua_compaction_choose(cx, edit, &rules, &plan));
    self->rewritten_bytes = total_bytes(plan.groups) + plan.mended.size_bytes;
    double progress_of_a_byte = (self->to - self->from) / (double)(self->rewritten_bytes + 1);
    SKUA_TRY(rewrite_all(
        cx, &(rewriter){statement, changed.table, edit, &rules, plan.target_bytes, progress_of_a_byte, self->from},
        &plan));
    self->added_files = edit->change->added.count;
    return skua_end_edit(cx, changed.held, edit, &self->totals);
}

skua_status skua_compact(skua_ctx *cx, skua_statement *statement, skua_compaction *compaction) {
    /* Its sequence number must be a committed one. */
    SKUA_TRY(skua_refuse_in_transaction(cx, statement, "sys.compact"));
    statement->work = compaction;
    return skua_statement_change(cx, statement, compact, NULL);
}
