#include "table/iceberg/write/tracker.h"

#include "table/iceberg/hidden_columns.h"

/* ---- Ranges ---- */

/* NULL for one that holds what statistics cannot judge, and that would be more work to keep. */
static const skua_expr *keep_filter(skua_arena *arena, const skua_expr *expr) {
    if (expr->body || expr->volatility != SKUA_IMMUTABLE || skua_type_is_nested(expr->type))
        return NULL;
    if (expr->kind == SKUA_EXPR_CONSTANT)
        return skua_expr_constant(arena, *expr->value);
    const skua_expr **args = SKUA_TAKE_ARRAY(arena, const skua_expr *, expr->arg_count);
    for (uint32_t index = 0; index < expr->arg_count; index++) {
        args[index] = keep_filter(arena, expr->args[index]);
        if (!args[index])
            return NULL;
    }
    skua_expr shape = *expr;
    shape.args = args;
    return skua_expr_make(arena, &shape);
}

static void add_filter(skua_arena *arena, const skua_expr *filter, skua_read_range *range) {
    enum { MOST_NODES = 100000 };
    const skua_expr *kept = filter && filter->size < MOST_NODES ? keep_filter(arena, filter) : NULL;
    if (kept)
        SKUA_PUSH(arena, &range->filters, kept);
}

void skua_tracker_note_scan(skua_tracker *tracker, const skua_iceberg_schema *schema, const skua_scan_request *request,
                            skua_zone zone) {
    if (!tracker->notes_ranges || tracker->mode == SKUA_TRACK_REWRITE)
        return;
    SKUA_SCOPED(skua_guard) guard = skua_lock(&tracker->mutex);
    skua_arena *arena = &tracker->change->arena;
    skua_read_range range = {.zone = zone};
    SKUA_EACH(filter, request->filters)
        add_filter(arena, *filter, &range);
    SKUA_EACH(column, request->columns) {
        const skua_field *field = &schema->columns.items[column->field];
        if (!skua_iceberg_is_scalar(field))
            continue;
        SKUA_PUSH(arena, &range.columns, {column->column, field->id, field->type});
        SKUA_EACH(slot, request->slots) {
            if (slot->column != column->column)
                continue;
            const skua_expr *tested = skua_expr_column(arena, column->column, field->type);
            add_filter(arena, skua_runtime_filter_condition(tracker->arena, slot->filter, tested), &range);
        }
    }
    SKUA_PUSH(arena, &tracker->change->ranges, range);
}

/* ---- Files ---- */

bool skua_tracker_wants_manifest(const skua_tracker *tracker, const skua_manifest *manifest) {
    return tracker->mode != SKUA_TRACK_REWRITE || manifest->holds_deletes ||
           skua_byte_map_get(&tracker->rewritten_manifests, skua_bytes_of(manifest->file.path));
}

bool skua_tracker_wants_file(skua_tracker *tracker, const skua_data_file *file) {
    if (tracker->mode != SKUA_TRACK_REWRITE)
        return true;
    SKUA_SCOPED(skua_guard) guard = skua_lock(&tracker->mutex);
    const skua_tracked_file *known = skua_byte_map_get(&tracker->by_path, skua_bytes_of(file->path));
    return known && known->rewrite == tracker->rewrite;
}

void skua_tracker_begin_rewrite(skua_tracker *tracker) {
    tracker->mode = SKUA_TRACK_REWRITE;
    tracker->rewrite++;
    tracker->rewritten_manifests = (skua_byte_map){0};
}

void skua_tracker_rewrite(skua_tracker *tracker, skua_tracked_file *file) {
    file->rewrite = tracker->rewrite;
    file->touched.fate = SKUA_FILE_REMOVED;
    *skua_byte_map_put(tracker->arena, &tracker->rewritten_manifests, skua_bytes_of(file->touched.manifest)) = file;
}

skua_status skua_tracker_add(skua_ctx *cx, skua_tracker *tracker, const skua_manifest *manifest,
                             const skua_file_batch *batch, uint32_t index, skua_tracked_file **out) {
    const skua_data_file *file = &batch->files[index];
    int64_t row_count = batch->row_counts[index];
    SKUA_SCOPED(skua_guard) guard = skua_lock(&tracker->mutex);
    if (row_count < 0)
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "the manifest gives no row count for \"%s\"", file->path);
    if (row_count >> SKUA_POSITION_BITS || tracker->files.count >> (63 - SKUA_POSITION_BITS))
        return skua_fail(cx, SKUA_LIMIT_EXCEEDED,
                         "the table has too many files, or one with too many rows, to be changed");
    skua_arena *arena = tracker->arena;
    skua_tracked_file **known =
        (skua_tracked_file **)skua_byte_map_put(arena, &tracker->by_path, skua_bytes_of(file->path));
    if (!*known) {
        skua_bytes key = {skua_arena_copy(arena, file->partition_key.data, file->partition_key.size),
                          file->partition_key.size};
        *known = SKUA_NEW(arena, skua_tracked_file);
        **known = (skua_tracked_file){{skua_arena_copy_text(arena, file->path), manifest->file.path, key},
                                      tracker->files.count,
                                      batch->spec,
                                      skua_entry_partition(arena, batch->spec, file->partition),
                                      (uint64_t)row_count,
                                      file->first_row_id};
        SKUA_PUSH(arena, &tracker->files, *known);
    }
    *out = *known;
    return SKUA_OK;
}

static skua_status new_bitmap(skua_ctx *cx, skua_tracker *tracker, const skua_tracked_file *file, uint64_t **out) {
    size_t word_count = skua_bit_words(file->row_count);
    SKUA_TRY(skua_arena_alloc(cx, tracker->arena, word_count, sizeof **out, (void *)out));
    memset(*out, 0, word_count * sizeof **out);
    return SKUA_OK;
}

skua_status skua_tracker_open_file(skua_ctx *cx, skua_tracker *tracker, uint64_t number, skua_tracked_file **out) {
    SKUA_SCOPED(skua_guard) guard = skua_lock(&tracker->mutex);
    assert(number < tracker->files.count);
    skua_tracked_file *file = *out = tracker->files.items[number];
    uint64_t *bits;
    if (file->dropped)
        return SKUA_OK;
    SKUA_TRY(new_bitmap(cx, tracker, file, &bits));
    file->dropped = (_Atomic uint64_t *)bits;
    return SKUA_OK;
}

/* ---- Deletes ---- */

/* Stands between a scan and a file's own deletes, if it has any. */
typedef struct followed_deletes {
    skua_deletes base;
    skua_deletes *own;
    skua_tracker *tracker;
    skua_tracked_file *file;
} followed_deletes;

static bool are_loaded(skua_deletes *base) {
    skua_deletes *own = SKUA_CONTAINER(base, followed_deletes, base)->own;
    return !own || own->ops->are_loaded(own);
}

static skua_status mark_positions(skua_ctx *cx, skua_deletes *base, uint64_t *bits, int64_t row_count) {
    const followed_deletes *self = SKUA_CONTAINER(base, followed_deletes, base);
    skua_tracked_file *file = self->file;
    size_t word_count = skua_bit_words(file->row_count);
    if ((uint64_t)row_count != file->row_count)
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "\"%s\" has not as many rows as its manifest says",
                         file->touched.path);
    if (self->own && self->own->has_positions)
        SKUA_TRY(self->own->ops->mark_positions(cx, self->own, bits, row_count));
    if (self->tracker->mode == SKUA_TRACK_REWRITE) {
        for (size_t word = 0; word < word_count; word++)
            bits[word] |= file->dropped[word];
        return SKUA_OK;
    }
    SKUA_SCOPED(skua_guard) guard = skua_lock(&self->tracker->mutex);
    if (!file->deleted)
        SKUA_TRY(new_bitmap(cx, self->tracker, file, &file->deleted));
    memcpy(file->deleted, bits, word_count * sizeof *bits);
    return SKUA_OK;
}

static void clear_deleted_keys(skua_arena *scratch, const skua_deletes *base, const skua_vector *columns,
                               uint32_t count, uint8_t *is_live) {
    const skua_deletes *own = SKUA_CONTAINER(base, followed_deletes, base)->own;
    own->ops->clear_deleted_keys(scratch, own, columns, count, is_live);
}

bool skua_tracker_follow(skua_arena *arena, skua_tracker *tracker, skua_tracked_file *file, bool all_rows_pass,
                         skua_split *split) {
    static const skua_deletes_ops ops = {are_loaded, mark_positions, clear_deleted_keys};
    skua_deletes *own = split->deletes;
    if (tracker->mode == SKUA_TRACK_COVERED_FILES && all_rows_pass) {
        file->touched.fate = SKUA_FILE_REMOVED;
        if (!own) { /* otherwise only a scan can count its rows */
            tracker->covered_rows += file->row_count;
            return false;
        }
    }
    skua_hidden_add_address(arena, (int64_t)file->number << SKUA_POSITION_BITS, split);
    if (tracker->mode == SKUA_TRACK_REWRITE ? !file->dropped : !own || !own->has_positions)
        return true;
    followed_deletes *followed = SKUA_NEW(arena, followed_deletes);
    *followed = (followed_deletes){{&ops, true, own ? own->keys : (skua_positions){0}}, own, tracker, file};
    split->deletes = &followed->base;
    return true;
}
