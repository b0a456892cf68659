/* Makes a snapshot of a change. */
#include <inttypes.h>
#include <stdio.h>

#include "base/json_writer.h"
#include "table/iceberg/document.h"
#include "table/iceberg/properties.h"
#include "table/iceberg/write/branch.h"
#include "table/iceberg/write/next_manifests.h"

enum { USUAL_MANIFEST_BYTES = 8 * 1024 * 1024 };

typedef struct snapshot {
    skua_change *change;
    skua_branch branch;
    skua_snapshot_files files;
    skua_manifests manifests;
    skua_file_tally added;
    skua_file_tally removed;
    skua_snapshot_numbers numbers;
    const char *list_path;
} snapshot;

void skua_file_tally_add(skua_file_tally *tally, const skua_entry *entry) {
    tally->files[entry->content]++;
    tally->rows[entry->content] += entry->row_count;
    tally->bytes += entry->vector_size >= 0 ? entry->vector_size : entry->size_bytes;
}

static int64_t delete_files_of(const skua_file_tally *tally) {
    return tally->files[SKUA_POSITION_CONTENT] + tally->files[SKUA_EQUALITY_CONTENT];
}

skua_manifests skua_fates_manifests(skua_arena *arena, skua_manifest_fates fates, skua_positions chosen) {
    skua_manifests manifests = {0};
    SKUA_EACH(position, chosen)
        SKUA_PUSH(arena, &manifests, *fates.items[*position].old);
    return manifests;
}

/* ---- Manifests ---- */

/* Their entries inherit their sequence numbers, so they serve every try. */
static skua_status write_added_manifests(skua_ctx *cx, snapshot *self) {
    skua_change *change = self->change;
    if (change->manifest_version == self->files.version)
        return SKUA_OK;
    skua_snapshot_files files = self->files;
    files.arena = &change->arena;
    files.log = &change->log;
    SKUA_SCOPED(skua_file_log) outdated = {0}; /* if another writer has upgraded the table */
    SKUA_EACH(manifest, change->added_manifests)
        skua_file_log_add(&outdated, manifest->file);
    skua_file_log_discard(cx, &outdated);
    change->added_manifests.count = 0;
    SKUA_SCOPED(skua_manifest_writer) writer = {&files, &change->added_manifests};
    SKUA_EACH(entry, change->added)
        SKUA_TRY(skua_manifest_writer_add(cx, &writer, entry));
    SKUA_TRY(skua_manifest_writer_end(cx, &writer));
    change->manifest_version = files.version;
    return SKUA_OK;
}

static skua_status gather_manifests(skua_ctx *cx, snapshot *self, skua_manifest_fates fates,
                                    skua_change_totals *totals) {
    skua_arena *arena = self->files.arena;
    SKUA_EACH(fate, fates) {
        totals->replaced_manifests += fate->is_replaced && fate->old->live_files != 0;
        totals->written_manifests += fate->replacements.count;
        if (!fate->is_replaced)
            SKUA_PUSH(arena, &self->manifests, *fate->old);
        SKUA_EACH(replacement, fate->replacements)
            SKUA_PUSH(arena, &self->manifests, *replacement);
    }
    SKUA_EACH(added, self->change->added_manifests) {
        skua_manifest manifest = *added;
        manifest.spec = skua_iceberg_find_spec(self->files.metadata, added->spec_id);
        if (!manifest.spec)
            return skua_fail(cx, SKUA_CONFLICT, "another writer has removed its partition spec");
        SKUA_PUSH(arena, &self->manifests, manifest);
    }
    return SKUA_OK;
}

/* `*is_empty`: it would be a snapshot just like its parent. */
static skua_status make_manifests(skua_ctx *cx, snapshot *self, skua_change_totals *totals, bool *is_empty) {
    const skua_snapshot_files *files = &self->files;
    skua_manifests parents;
    skua_manifest_fates fates = {0};
    SKUA_TRY(skua_iceberg_read_manifest_list(cx, files->arena, files->metadata, &parents));
    SKUA_EACH(parent, parents)
        SKUA_PUSH(files->arena, &fates, {parent, .is_replaced = parent->live_files == 0});
    SKUA_EACH(entry, self->change->added) {
        entry->snapshot_id = files->snapshot_id;
        entry->sequence_number = self->change->data_sequence_number;
        skua_file_tally_add(&self->added, entry);
    }
    SKUA_TRY(skua_remove_entries(cx, files, self->change, fates, &self->removed));
    totals->removed_data_files = self->removed.files[SKUA_DATA_CONTENT];
    totals->removed_delete_files = delete_files_of(&self->removed);
    *is_empty = self->change->added.count + totals->removed_data_files + totals->removed_delete_files == 0;
    if (self->change->regroups_manifests)
        SKUA_TRY(skua_regroup_manifests(cx, files, fates));
    else if (!*is_empty)
        SKUA_TRY(skua_merge_manifests(cx, files, fates));
    SKUA_TRY(write_added_manifests(cx, self));
    SKUA_TRY(gather_manifests(cx, self, fates, totals));
    *is_empty &= totals->written_manifests == 0 && !self->change->is_always_made;
    return SKUA_OK;
}

/* ---- Updates ---- */

static const char *operation_of(const snapshot *self) {
    if (self->change->keeps_rows)
        return "replace";
    if (self->removed.files[SKUA_DATA_CONTENT] + delete_files_of(&self->removed) + delete_files_of(&self->added) == 0)
        return "append";
    return self->added.files[SKUA_DATA_CONTENT] == 0 ? "delete" : "overwrite";
}

static void put_count(skua_json_writer *json, const char *key, int64_t count) {
    char text[24];
    skua_json_put_string(skua_json_key(json, key), text, (size_t)snprintf(text, sizeof text, "%" PRId64, count));
}

static void put_changes(skua_json_writer *json, const snapshot *self) {
    const skua_file_tally *added = &self->added, *removed = &self->removed;
    const struct {
        const char *key;
        int64_t count;
    } counts[] = {{"added-data-files", added->files[SKUA_DATA_CONTENT]},
                  {"deleted-data-files", removed->files[SKUA_DATA_CONTENT]},
                  {"added-records", added->rows[SKUA_DATA_CONTENT]},
                  {"deleted-records", removed->rows[SKUA_DATA_CONTENT]},
                  {"added-delete-files", delete_files_of(added)},
                  {"removed-delete-files", delete_files_of(removed)},
                  {"added-position-deletes", added->rows[SKUA_POSITION_CONTENT]},
                  {"removed-position-deletes", removed->rows[SKUA_POSITION_CONTENT]},
                  {"removed-equality-deletes", removed->rows[SKUA_EQUALITY_CONTENT]},
                  {"added-files-size", added->bytes},
                  {"removed-files-size", removed->bytes}};
    for (size_t index = 0; index < SKUA_COUNT_OF(counts); index++)
        if (counts[index].count > 0)
            put_count(json, counts[index].key, counts[index].count);
}

/* For what the manifest list cannot tell. It is left out where the parent lacks it. */
static void put_carried_total(skua_json_writer *json, const snapshot *self, const char *key, int64_t growth) {
    const skua_json *stated = skua_json_get(skua_json_get(self->branch.head, "summary"), key);
    int64_t total = self->branch.head ? skua_iceberg_parse_count(skua_json_string(self->files.arena, stated)) : 0;
    if (total >= 0 && !__builtin_add_overflow(total, growth, &total) && total >= 0)
        put_count(json, key, total);
}

static void put_summary(skua_json_writer *json, const snapshot *self) {
    int64_t files[2] = {0}, rows[2] = {0};
    SKUA_EACH(manifest, self->manifests) {
        files[manifest->holds_deletes] += manifest->live_files;
        rows[manifest->holds_deletes] += manifest->live_rows;
    }
    skua_json_begin_object(json);
    skua_json_put_text(skua_json_key(json, "operation"), operation_of(self));
    put_changes(json, self);
    put_count(json, "total-records", rows[false]);
    put_count(json, "total-data-files", files[false]);
    put_count(json, "total-delete-files", files[true]);
    put_carried_total(json, self, "total-files-size", self->added.bytes - self->removed.bytes);
    put_carried_total(json, self, "total-position-deletes",
                      self->added.rows[SKUA_POSITION_CONTENT] - self->removed.rows[SKUA_POSITION_CONTENT]);
    put_carried_total(json, self, "total-equality-deletes", -self->removed.rows[SKUA_EQUALITY_CONTENT]);
    skua_json_end_object(json);
}

static void put_snapshot(skua_json_writer *json, const snapshot *self) {
    const skua_snapshot_numbers *numbers = &self->numbers;
    int64_t now_ms = skua_clock_wall_us() / 1000;
    skua_json_begin_object(json);
    skua_json_put_int(skua_json_key(json, "snapshot-id"), self->files.snapshot_id);
    if (self->branch.head)
        skua_json_put_int(skua_json_key(json, "parent-snapshot-id"), numbers->parent_id);
    if (self->files.version >= 2)
        skua_json_put_int(skua_json_key(json, "sequence-number"), numbers->sequence_number);
    /* Travel by time could not tell two snapshots of one millisecond apart. */
    int64_t after_ms = skua_json_integer_or(self->branch.head, "timestamp-ms", 0);
    skua_json_put_int(skua_json_key(json, "timestamp-ms"), SKUA_MAX(now_ms, after_ms + (after_ms == now_ms)));
    put_summary(skua_json_key(json, "summary"), self);
    skua_json_put_text(skua_json_key(json, "manifest-list"), self->list_path);
    skua_json_put_int(skua_json_key(json, "schema-id"), skua_json_integer_or(self->branch.schema, "schema-id", 0));
    if (self->files.version >= 3) {
        skua_json_put_int(skua_json_key(json, "first-row-id"), numbers->first_row_id);
        skua_json_put_int(skua_json_key(json, "added-rows"), numbers->next_row_id - numbers->first_row_id);
    }
    skua_json_end_object(json);
}

static void put_updates(skua_json_writer *json, const snapshot *self) {
    skua_json_begin_array(json);
    skua_json_begin_object(json);
    skua_json_put_text(skua_json_key(json, "action"), "add-snapshot");
    put_snapshot(skua_json_key(json, "snapshot"), self);
    skua_json_end_object(json);
    skua_put_branch_move(json, self->branch.root, self->change->branch, self->files.snapshot_id);
    skua_json_end_array(json);
}

skua_status skua_change_apply(skua_ctx *cx, skua_change *change, const skua_iceberg_source *source, skua_file_log *log,
                              skua_buffer *updates, skua_change_totals *totals) {
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    snapshot self = {change};
    const skua_json *root = source->root;
    SKUA_TRY(skua_branch_open(cx, &arena, source, change->branch, &self.branch));
    self.files = (skua_snapshot_files){
        &arena, log, root, &self.branch.metadata, self.branch.version, change->snapshot_id, USUAL_MANIFEST_BYTES};
    SKUA_TRY(skua_iceberg_integer_property(cx, root, "commit.manifest.target-size-bytes", 1, &self.files.target_bytes));
    bool is_empty;
    *totals = (skua_change_totals){0};
    SKUA_TRY(make_manifests(cx, &self, totals, &is_empty));
    if (is_empty)
        return SKUA_OK;
    int64_t next_row_id = skua_json_integer_or(root, "next-row-id", 0);
    self.numbers = (skua_snapshot_numbers){
        self.branch.metadata.snapshot.id,
        self.branch.version >= 2 ? skua_json_integer_or(root, "last-sequence-number", 0) + 1 : 0, next_row_id,
        next_row_id};
    SKUA_TRY(skua_write_manifest_list(cx, &self.files, self.manifests, &self.numbers, &self.list_path));
    put_updates(&(skua_json_writer){updates}, &self);
    return skua_buffer_check(cx, updates);
}
