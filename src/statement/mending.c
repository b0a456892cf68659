/* Rewrites clustered files without their deleted rows, each into one file of the same run and in the same order. */
#include <stdlib.h>

#include "statement/writes.h"
#include "table/iceberg/write/clustered_writer.h"

/* Files are independent, so only as many go together as should fit in memory. */
enum { MEMORY_FOR_A_VALUE = 64 };

typedef struct mended_file {
    uint64_t run_id;
    skua_tracked_file *tracked;
} mended_file;

static skua_run_name run_of(const skua_tracked_file *file) {
    skua_run_name run = {0};
    skua_run_name_of(file->touched.path, &run);
    return run;
}

static int compare_files(const void *a, const void *b) {
    const mended_file *left = a, *right = b;
    if (left->run_id != right->run_id)
        return left->run_id < right->run_id ? -1 : 1;
    return (left->tracked->number > right->tracked->number) - (left->tracked->number < right->tracked->number);
}

static skua_status mend_pass(skua_ctx *cx, skua_statement *statement, skua_table *table, skua_edit *edit,
                             const skua_run_name *run, double from, double to) {
    uint64_t row_count;
    SKUA_TRY(skua_edit_open_mending(cx, edit, run));
    return skua_write_rows(cx, statement, skua_scan_of_rewrite(statement->arena, table, edit, NULL, true), edit, from,
                           to, &row_count);
}

skua_status skua_mend_files(skua_ctx *cx, skua_statement *statement, skua_table *table, skua_edit *edit,
                            skua_tracked_files files, double from, double to) {
    uint64_t most_rows = (uint64_t)cx->query->settings.memory_limit_bytes / MEMORY_FOR_A_VALUE / table->schema.count;
    mended_file *sorted = SKUA_TAKE_ARRAY(statement->arena, mended_file, files.count + 1);
    for (uint32_t at = 0; at < files.count; at++)
        sorted[at] = (mended_file){run_of(files.items[at]).id, files.items[at]};
    qsort(sorted, files.count, sizeof *sorted, compare_files);
    for (uint32_t first = 0, end = 0; first < files.count; first = end) {
        skua_run_name run = run_of(sorted[first].tracked);
        skua_tracker_begin_rewrite(edit->tracker);
        for (uint64_t rows = 0; end < files.count && sorted[end].run_id == run.id; end++) {
            rows += sorted[end].tracked->row_count;
            if (end > first && rows > most_rows)
                break;
            skua_tracker_rewrite(edit->tracker, sorted[end].tracked);
        }
        double share = (to - from) / files.count;
        SKUA_TRY(mend_pass(cx, statement, table, edit, &run, from + share * first, from + share * end));
    }
    return SKUA_OK;
}
