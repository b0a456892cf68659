#include "table/scan/data_file.h"

#include <inttypes.h>

#include "io/file_cache/file_cache.h"
#include "table/scan/best_rows.h"
#include "table/scan/pruning.h"

/* A file that would crowd the query's memory, or that the file cache has, is read by its columns after all. */
static uint64_t bytes_to_prefetch(skua_ctx *cx, const skua_file *file) {
    enum { MOST_OF_UNKNOWN_SIZE = 256 * 1024 * 1024 };
    uint64_t room = skua_budget_available(&cx->query->budget) / 4;
    if (!cx->query->settings.prefetch_whole_file || file->size_hint > room || skua_file_cache_may_hold(cx, file))
        return 0;
    return file->size_hint > 0 ? file->size_hint : SKUA_MIN(room, MOST_OF_UNKNOWN_SIZE);
}

skua_data_file *skua_data_file_new(skua_ctx *cx, const skua_scan_spec *spec, const skua_split *split, bool is_immediate,
                                   skua_signal *signal) {
    skua_arena arena = skua_arena_for(cx);
    skua_data_file *file = SKUA_NEW(&arena, skua_data_file);
    file->arena = arena;
    file->spec = spec;
    file->split = split;
    file->has_deletes = split->deletes != NULL;
    file->is_immediate = is_immediate;
    file->signal = signal;
    file->filter_holds = SKUA_NEW_ARRAY(&file->arena, bool, spec->request->filters.count);
    for (uint32_t filter = 0; split->verdicts && filter < spec->request->filters.count; filter++)
        file->filter_holds[filter] = split->verdicts[filter] == SKUA_MATCH_ALL;
    file->tail_read = (skua_tail_read){.file = split->file,
                                       .is_avro = split->is_avro,
                                       .prefetch_bytes = is_immediate ? 0 : bytes_to_prefetch(cx, &split->file),
                                       .contents = split->contents,
                                       .counters = spec->request->counters};
    return file;
}

void skua_data_file_free(skua_data_file *file) {
    skua_tail_read_release(&file->tail_read);
    skua_arena arena = file->arena;
    skua_arena_release(&arena);
}

/* ---- Before it is opened ---- */

/* After its tail could not be read. */
static skua_status look_elsewhere(skua_ctx *cx, skua_data_file *file) {
    if (cx->error.code != SKUA_UNDEFINED_FILE || !file->split->other_path)
        return SKUA_FAILED;
    if (!file->first_error) {
        skua_split *moved = skua_arena_copy(&file->arena, file->split, sizeof *moved);
        moved->file.path = moved->other_path;
        file->split = moved;
        file->first_error = skua_arena_copy(&file->arena, &cx->error, sizeof cx->error);
        skua_tail_read *read = &file->tail_read;
        skua_tail_read_release(read);
        *read = (skua_tail_read){moved->file, read->is_avro, read->prefetch_bytes, .counters = read->counters};
        if (skua_tail_read_start(cx, read, file->signal) == SKUA_OK)
            return SKUA_OK;
    }
    if (cx->error.code == SKUA_UNDEFINED_FILE)
        cx->error = *file->first_error;
    return SKUA_FAILED;
}

static skua_status start_tail(skua_ctx *cx, skua_data_file *file) {
    file->is_choosing = false;
    if (file->spec->counts_files)
        SKUA_COUNT(cx, file->spec->request->counters, files_scanned, 1);
    return skua_tail_read_start(cx, &file->tail_read, file->signal) == SKUA_OK ? SKUA_OK : look_elsewhere(cx, file);
}

static bool holds_all_filters(const skua_data_file *file) {
    for (uint32_t filter = 0; filter < file->spec->request->filters.count; filter++)
        if (!file->filter_holds[filter])
            return false;
    return true;
}

/* Whether the count of its rows that are not masked may be all that is wanted of it. */
static bool may_be_counted(const skua_data_file *file) {
    const skua_split *split = file->split;
    return split->group && split->row_count >= 0 && skua_summary_needs_only_rows(file->spec->splits->summary) &&
           (!split->deletes || split->deletes->keys.count == 0) &&
           (split->indexes.count > 0 || (split->deletes && holds_all_filters(file)));
}

skua_status skua_data_file_start(skua_ctx *cx, skua_data_file *file) {
    file->is_choosing = (file->split->indexes.count > 0 && file->split->row_count >= 0) || may_be_counted(file);
    if (!file->is_choosing)
        return start_tail(cx, file);
    file->choosing = skua_arena_child(&file->arena);
    return SKUA_OK;
}

/* Adds the deleted rows to the masked ones. Those who follow deletes must see them alone. */
static skua_status mask_deleted(skua_ctx *cx, skua_data_file *file, int64_t row_count) {
    skua_deletes *deletes = file->split->deletes;
    if (!deletes || !deletes->has_positions || file->has_masked_deleted)
        return SKUA_OK;
    file->has_masked_deleted = true;
    uint64_t *bits;
    SKUA_TRY(skua_row_bits_new(cx, &file->arena, row_count, &bits));
    SKUA_TRY(deletes->ops->mark_positions(cx, deletes, bits, row_count));
    for (size_t word = 0; file->masked_rows && word < skua_bit_words((size_t)row_count); word++)
        bits[word] |= file->masked_rows[word];
    file->masked_rows = bits;
    return SKUA_OK;
}

static skua_status mask_unchosen(skua_ctx *cx, skua_data_file *file, const uint64_t *chosen) {
    int64_t row_count = file->split->row_count;
    SKUA_TRY(skua_row_bits_new(cx, &file->arena, row_count, &file->masked_rows));
    for (size_t word = 0; word < skua_bit_words((size_t)row_count); word++)
        file->masked_rows[word] = ~chosen[word];
    file->is_sparse = true;
    SKUA_COUNT(cx, file->spec->request->counters, rows_skipped_by_index,
               skua_row_bits_count(file->masked_rows, row_count));
    return SKUA_OK;
}

static skua_status count_unread(skua_ctx *cx, skua_data_file *file) {
    int64_t row_count = file->split->row_count;
    SKUA_TRY(mask_deleted(cx, file, row_count));
    uint64_t masked = file->masked_rows ? skua_row_bits_count(file->masked_rows, row_count) : 0;
    skua_summary_take_rows(file->spec->splits->summary, file->split->group, (uint64_t)row_count - masked);
    SKUA_COUNT(cx, file->spec->request->counters, files_answered_from_metadata, 1);
    file->is_open = true;
    return SKUA_OK;
}

/* Whether only its best rows are wanted, if every row that is not masked passes the filters. */
static bool may_give_best_rows(const skua_data_file *file) {
    const skua_deletes *deletes = file->split->deletes;
    return skua_split_has_ordering_index(file->spec->request, file->split) && (!deletes || deletes->keys.count == 0) &&
           file->spec->request->top_rows > 0 && file->spec->request->slots.count == 1;
}

static skua_status choose_for_top(skua_ctx *cx, skua_data_file *file, skua_chosen_rows *rows) {
    if (rows->is_none || !skua_split_has_ordering_index(file->spec->request, file->split))
        return SKUA_OK;
    if (may_give_best_rows(file) && holds_all_filters(file)) {
        SKUA_TRY(mask_deleted(cx, file, file->split->row_count));
        SKUA_TRY(skua_keep_best_rows(cx, file->choosing, file->spec, file->split, file->masked_rows, rows));
    }
    return skua_keep_rows_within_threshold(cx, file->choosing, file->spec, file->split, rows);
}

static skua_status choose_rows(skua_ctx *cx, skua_data_file *file) {
    const skua_split *split = file->split;
    bool are_loaded = true;
    SKUA_EACH(index, split->indexes) {
        bool is_loaded = true;
        if ((*index)->ops->load)
            SKUA_TRY((*index)->ops->load(cx, file->choosing, *index, file->signal, &is_loaded));
        are_loaded &= is_loaded;
    }
    if (!are_loaded)
        return SKUA_OK;
    skua_chosen_rows rows;
    SKUA_TRY(skua_choose_rows(cx, file->choosing, split->indexes, file->spec->splits->tests, split->row_count,
                              file->filter_holds, &rows));
    SKUA_TRY(choose_for_top(cx, file, &rows));
    if (!rows.is_none && rows.bits)
        SKUA_TRY(mask_unchosen(cx, file, rows.bits));
    skua_arena_release(file->choosing);
    if (!rows.is_none)
        return may_be_counted(file) && holds_all_filters(file) ? count_unread(cx, file) : start_tail(cx, file);
    SKUA_COUNT(cx, file->spec->request->counters, files_skipped, 1);
    SKUA_COUNT(cx, file->spec->request->counters, files_skipped_by_index, 1);
    file->is_open = true;
    return SKUA_OK;
}

/* ---- Opening ---- */

/* What the table's statistics proved holds only for the file that they describe. */
static skua_status check_row_count(skua_ctx *cx, const skua_data_file *file) {
    if (file->split->row_count < 0 || file->split->row_count == file->row_count)
        return SKUA_OK;
    return skua_fail(cx, SKUA_DATA_CORRUPTED, "it has %" PRId64 " rows, but the table's metadata states %" PRId64,
                     file->row_count, file->split->row_count);
}

bool skua_data_file_can_continue(const skua_data_file *file) {
    skua_deletes *deletes = file->split->deletes;
    if (deletes && (!file->is_choosing || may_be_counted(file) || may_give_best_rows(file)) &&
        !deletes->ops->are_loaded(deletes))
        return false;
    if (!file->is_choosing)
        return skua_cached_can_advance(&file->tail_read.held);
    SKUA_EACH(index, file->split->indexes)
        if ((*index)->ops->can_load && !(*index)->ops->can_load(*index))
            return false;
    return true;
}

static skua_status open_avro(skua_ctx *cx, skua_data_file *file) {
    file->group_count = 1;
    if (skua_avro_file_open(cx, &file->arena, file->spec, file->split, file->tail_read.tail->contents.bytes,
                            &file->matched, &file->row_count, &file->avro) != SKUA_OK ||
        check_row_count(cx, file) != SKUA_OK)
        return skua_fail_in_avro_file(cx, file->split->file.path);
    return SKUA_OK;
}

static skua_status open_parquet(skua_ctx *cx, skua_data_file *file) {
    file->footer = file->tail_read.tail->footer;
    file->row_count = file->footer->row_count;
    file->group_count = file->footer->row_group_count;
    if (check_row_count(cx, file) != SKUA_OK ||
        skua_match_columns(cx, &file->arena, file->spec, file->split, &file->footer->schema, &file->matched) != SKUA_OK)
        return skua_fail_in_parquet_file(cx, file->split->file.path);
    return SKUA_OK;
}

skua_status skua_data_file_continue(skua_ctx *cx, skua_data_file *file) {
    if (file->is_choosing)
        return choose_rows(cx, file);
    if (skua_tail_read_continue(cx, &file->tail_read) != SKUA_OK)
        SKUA_TRY(look_elsewhere(cx, file));
    const skua_split *split = file->split;
    const skua_tail *tail = file->tail_read.tail;
    if (!tail)
        return SKUA_OK;
    if (file->spec->splits->repeats_files && split->file.version && split->file.version != tail->contents.version)
        return skua_fail(cx, SKUA_IO_ERROR, "file \"%s\" changed while it was being read", split->file.path);
    SKUA_TRY((split->is_avro ? open_avro : open_parquet)(cx, file));
    if (file->spec->splits->gives_addresses && file->row_count >> SKUA_POSITION_BITS)
        return skua_fail(cx, SKUA_LIMIT_EXCEEDED, "file \"%s\" has too many rows", split->file.path);
    for (uint32_t index = 0; split->deletes && index < split->deletes->keys.count; index++)
        SKUA_PUSH(&file->arena, &file->key_columns, file->spec->key_columns.items[split->deletes->keys.items[index]]);
    file->is_sparse |= file->spec->splits->repeats_files;
    file->group_order = skua_order_row_groups(cx, file);
    file->is_open = true;
    return mask_deleted(cx, file, file->row_count);
}
