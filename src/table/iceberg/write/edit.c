#include "table/iceberg/write/edit.h"

#include "table/iceberg/document.h"
#include "table/iceberg/hidden_columns.h"
#include "table/iceberg/properties.h"
#include "table/iceberg/write/delete_writer.h"

/* A scan of that version would read the snapshot, and not the branch. */
static skua_status check_branch_name(skua_ctx *cx, const skua_json *root, const char *name) {
    int64_t id = skua_iceberg_parse_count(skua_bytes_of(name));
    if (id < 0 || !skua_iceberg_find_by_id(skua_json_get(root, "snapshots"), "snapshot-id", id))
        return SKUA_OK;
    skua_error_set(cx, SKUA_NOT_SUPPORTED, (skua_span){0},
                   "writing to branch \"%s\" is not supported while a snapshot has that id", name);
    skua_error_hint(cx, "sys.fast_forward makes a branch of another name from it.");
    return SKUA_FAILED;
}

skua_status skua_edit_begin(skua_ctx *cx, skua_arena *arena, const char *name, const skua_iceberg_source *source,
                            skua_change *change, skua_edit **out) {
    skua_edit *edit = *out = SKUA_NEW(arena, skua_edit);
    edit->arena = arena;
    edit->change = change;
    SKUA_TRY(skua_branch_open(cx, arena, source, change->branch, &edit->branch));
    SKUA_TRY(check_branch_name(cx, source->root, change->branch));
    const skua_iceberg_metadata *metadata = &edit->branch.metadata;
    const skua_partition_spec *spec =
        skua_iceberg_find_spec(metadata, skua_json_integer_or(source->root, "default-spec-id", 0));
    if (!spec)
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "table \"%s\" lacks its default partition spec", name);
    edit->destination = (skua_destination){name, source->root, metadata, spec, &change->log};
    edit->columns = metadata->schema.top_level;
    edit->columns.count -= metadata->hidden_column_count;
    return SKUA_OK;
}

static skua_status read_modes(skua_ctx *cx, skua_edit *edit, bool *is_serializable) {
    static const char *const verbs[] = {"delete", "update", "merge"};
    const char *mode = skua_arena_format(edit->arena, "write.%s.mode", verbs[edit->kind]);
    const char *level = skua_arena_format(edit->arena, "write.%s.isolation-level", verbs[edit->kind]);
    bool is_snapshot = false;
    SKUA_TRY(skua_iceberg_choice_property(cx, edit->branch.root, mode, "copy-on-write", "merge-on-read",
                                          &edit->merges_on_read));
    SKUA_TRY(skua_iceberg_choice_property(cx, edit->branch.root, level, "serializable", "snapshot", &is_snapshot));
    edit->merges_on_read &= edit->branch.version >= 2;
    *is_serializable = !is_snapshot;
    return SKUA_OK;
}

skua_status skua_edit_follow(skua_ctx *cx, skua_edit *edit, skua_table *table, skua_edit_kind kind) {
    skua_change *change = edit->change;
    change->schema_id = skua_json_integer_or(edit->branch.schema, "schema-id", 0);
    edit->kind = kind;
    edit->keeps_lineage = edit->branch.version >= 3;
    SKUA_TRY(skua_hidden_check_changeable(cx, &edit->branch.metadata.schema, edit->keeps_lineage));
    edit->tracker = SKUA_NEW(edit->arena, skua_tracker);
    *edit->tracker = (skua_tracker){.arena = skua_arena_child(edit->arena), .change = change};
    if (kind == SKUA_EDIT_REWRITE) {
        change->keeps_rows = change->prunes_deletes = true;
        if (edit->branch.version >= 2) /* so that equality deletes which come meanwhile still apply */
            change->data_sequence_number = skua_json_integer_or(edit->branch.head, "sequence-number", 0);
    } else {
        SKUA_TRY(read_modes(cx, edit, &edit->tracker->notes_ranges));
    }
    skua_manifests manifests = skua_iceberg_track(table, edit->tracker);
    SKUA_EACH(manifest, manifests)
        SKUA_PUSH(&change->arena, &change->seen_manifests, skua_arena_copy_text(&change->arena, manifest->file.path));
    return SKUA_OK;
}

skua_status skua_edit_open_data(skua_ctx *cx, skua_edit *edit, const skua_data_options *options) {
    SKUA_TRY(skua_check_spec_writable(cx, edit->destination.spec));
    edit->data_arena = skua_arena_child(edit->arena);
    return skua_data_writer_new(cx, edit->data_arena, &edit->destination, options, &edit->data);
}

skua_status skua_edit_close_data(skua_ctx *cx, skua_edit *edit, skua_progress progress) {
    skua_writer *data = edit->data;
    edit->data = NULL;
    if (!data)
        return SKUA_OK;
    SKUA_TRY(skua_data_writer_finish(cx, &edit->change->arena, data, progress, &edit->change->added));
    skua_arena_release(edit->data_arena);
    return SKUA_OK;
}

/* Adds the earlier deletes to the dropped rows, and tells whether that is all of them. */
static bool unite_deletes(skua_tracked_file *file) {
    uint64_t *dropped = (uint64_t *)file->dropped;
    for (size_t word = 0; file->deleted && word < skua_bit_words(file->row_count); word++)
        dropped[word] |= file->deleted[word];
    return skua_validity_count(dropped, file->row_count) == file->row_count;
}

bool skua_edit_settle_files(skua_edit *edit, skua_tracked_files *clustered) {
    skua_run_name run;
    skua_tracker *tracker = edit->tracker;
    skua_tracker_begin_rewrite(tracker);
    edit->changed_rows += tracker->covered_rows;
    SKUA_EACH(item, tracker->files) {
        skua_tracked_file *file = *item;
        if (!file->dropped || file->touched.fate == SKUA_FILE_REMOVED)
            continue;
        if (unite_deletes(file))
            file->touched.fate = SKUA_FILE_REMOVED;
        else if (edit->merges_on_read)
            file->touched.fate = SKUA_FILE_THINNED;
        else if (file->spec->id == edit->destination.spec->id && skua_run_name_of(file->touched.path, &run))
            SKUA_PUSH(edit->arena, clustered, file);
        else
            skua_tracker_rewrite(tracker, file);
    }
    return tracker->rewritten_manifests.count > 0;
}

static void add_touched(skua_change *change, skua_byte_map *manifests, skua_arena *scratch, skua_touched_file touched) {
    skua_arena *arena = &change->arena;
    char **manifest = (char **)skua_byte_map_put(scratch, manifests, skua_bytes_of(touched.manifest));
    if (!*manifest)
        *manifest = skua_arena_copy_text(arena, touched.manifest);
    touched.manifest = *manifest;
    touched.path = skua_arena_copy_text(arena, touched.path);
    touched.partition_key.data = skua_arena_copy(arena, touched.partition_key.data, touched.partition_key.size);
    SKUA_PUSH(arena, &change->touched, touched);
}

/* What of a file's rows goes into new files could be outdated by another writer's commit. */
static void note_copied_rows(const skua_edit *edit, const skua_tracked_file *file) {
    skua_change *change = edit->change;
    bool may_copy = file->rewrite > 0 || (file->dropped && edit->kind != SKUA_EDIT_DELETE);
    if (may_copy && edit->keeps_lineage) {
        int64_t end = INT64_MAX;
        if (file->first_row_id >= 0 && file->first_row_id < INT64_MAX - (int64_t)file->row_count)
            end = file->first_row_id + (int64_t)file->row_count;
        change->copied_ids_end = SKUA_MAX(change->copied_ids_end, end);
    }
    change->changes_spec |= may_copy && file->spec->id != edit->destination.spec->id;
}

skua_status skua_edit_finish(skua_ctx *cx, skua_edit *edit) {
    assert(!edit->data);
    if (!edit->tracker)
        return SKUA_OK;
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    SKUA_LIST(skua_deleted_rows) thinned = {0};
    skua_byte_map manifests = {0};
    SKUA_EACH(item, edit->tracker->files) {
        const skua_tracked_file *file = *item;
        note_copied_rows(edit, file);
        if (file->touched.fate != SKUA_FILE_READ || edit->tracker->notes_ranges)
            add_touched(edit->change, &manifests, &scratch, file->touched);
        if (file->touched.fate == SKUA_FILE_THINNED) {
            SKUA_TRY(skua_check_spec_writable(cx, file->spec));
            SKUA_PUSH(
                &scratch, &thinned,
                {file->touched.path, file->spec, file->partition, (const uint64_t *)file->dropped, file->row_count});
        }
    }
    return thinned.count > 0 ? skua_write_deleted_rows(cx, &edit->change->arena, &edit->destination, thinned.items,
                                                       thinned.count, &edit->change->added)
                             : SKUA_OK;
}
