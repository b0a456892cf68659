/* Data manifests go first, since what is left of them decides which delete files still matter. */
#include "base/text.h"
#include "rows/byte_map.h"
#include "table/iceberg/write/entry_reader.h"
#include "table/iceberg/write/next_manifests.h"

typedef struct removal {
    const skua_snapshot_files *files;
    const skua_change *change;
    skua_manifest_fates fates;
    skua_file_tally *removed;
    skua_arena *arena;
    skua_positions chosen; /* the fates whose manifests are being read */

    bool *is_found;           /* for each touched file */
    skua_byte_map partitions; /* that are replaced */
    skua_byte_map outdated;   /* data files whose own delete files go */

    /* For pruning: the data files that stay, and the least sequence number in each partition. */
    skua_byte_map staying;
    skua_byte_map oldest;
    int64_t oldest_of_all;
} removal;

typedef struct partition_ages {
    int64_t of_earlier_files; /* position deletes cannot name the others */
    int64_t of_all_files;
} partition_ages;

static void add_to_set(removal *self, skua_byte_map *set, skua_bytes key) {
    *skua_byte_map_put(self->arena, set, key) = self;
}

static void note_age(removal *self, skua_bytes partition_key, int64_t sequence_number, bool is_earlier) {
    partition_ages **ages = (partition_ages **)skua_byte_map_put(self->arena, &self->oldest, partition_key);
    if (!*ages)
        *ages = skua_arena_copy(self->arena, &(partition_ages){INT64_MAX, INT64_MAX}, sizeof **ages);
    if (is_earlier)
        (*ages)->of_earlier_files = SKUA_MIN((*ages)->of_earlier_files, sequence_number);
    (*ages)->of_all_files = SKUA_MIN((*ages)->of_all_files, sequence_number);
    self->oldest_of_all = SKUA_MIN(self->oldest_of_all, sequence_number);
}

static skua_status judge_data_file(skua_ctx *cx, removal *self, const skua_read_entry *read, bool *goes) {
    const skua_change *change = self->change;
    const skua_entry *entry = &read->entry;
    const skua_touched_file *touched = skua_change_find_file(change, entry->path);
    if (touched)
        self->is_found[touched - change->touched.items] = true;
    if (self->partitions.count > 0 && entry->spec_id != change->added.items[0].spec_id) {
        skua_error_set(cx, SKUA_NOT_SUPPORTED, (skua_span){0},
                       "replacing partitions is not supported while the table has files of an earlier partition spec");
        skua_error_hint(
            cx, "Choose the rows with WHERE, or rewrite those files with sys.compact and its option 'rewrite-all'.");
        return SKUA_FAILED;
    }
    *goes = change->removes_all || (touched && touched->fate == SKUA_FILE_REMOVED) ||
            skua_byte_map_get(&self->partitions, read->partition_key);
    if (!*goes && change->prunes_deletes) {
        add_to_set(self, &self->staying, skua_bytes_of(entry->path));
        note_age(self, read->partition_key, entry->sequence_number, true);
    }
    return SKUA_OK;
}

static bool delete_file_goes(removal *self, const skua_read_entry *read) {
    const skua_entry *entry = &read->entry;
    if (self->change->removes_all || skua_byte_map_get(&self->partitions, read->partition_key))
        return true;
    const char *data_path = skua_entry_data_path(self->arena, entry);
    if (data_path && skua_byte_map_get(&self->outdated, skua_bytes_of(data_path)))
        return true;
    if (!self->change->prunes_deletes)
        return false;
    if (data_path)
        return !skua_byte_map_get(&self->staying, skua_bytes_of(data_path));
    const partition_ages *ages = skua_byte_map_get(&self->oldest, read->partition_key);
    if (entry->content == SKUA_POSITION_CONTENT)
        return !ages || entry->sequence_number < ages->of_earlier_files;
    if (skua_spec_is_unpartitioned(skua_iceberg_find_spec(self->files->metadata, entry->spec_id)))
        return entry->sequence_number <= self->oldest_of_all;
    return !ages || entry->sequence_number <= ages->of_all_files;
}

/* A later format version wants counts that the first could leave out. */
static bool lacks_counts(const skua_manifest *manifest) {
    return manifest->entry_count < 0 || manifest->live_rows < 0 || manifest->deleted_rows < 0 ||
           manifest->size_bytes < 0 || !manifest->spec;
}

static skua_status sift(skua_ctx *cx, void *context, uint32_t index, skua_read_entries entries) {
    removal *self = context;
    skua_manifest_fate *fate = &self->fates.items[self->chosen.items[index]];
    fate->is_replaced = lacks_counts(fate->old);
    SKUA_EACH(read, entries) {
        bool goes = fate->old->holds_deletes && delete_file_goes(self, read);
        if (!fate->old->holds_deletes)
            SKUA_TRY(judge_data_file(cx, self, read, &goes));
        read->entry.status = goes ? SKUA_ENTRY_DELETED : SKUA_ENTRY_EXISTING;
        if (!goes)
            continue;
        read->entry.snapshot_id = self->files->snapshot_id;
        skua_file_tally_add(self->removed, &read->entry);
        fate->is_replaced = true;
    }
    SKUA_SCOPED(skua_manifest_writer) writer = {self->files, &fate->replacements};
    for (uint32_t at = 0; fate->is_replaced && at < entries.count; at++)
        SKUA_TRY(skua_manifest_writer_add(cx, &writer, &entries.items[at].entry));
    return skua_manifest_writer_end(cx, &writer);
}

static skua_status sift_chosen(skua_ctx *cx, removal *self) {
    return skua_read_entries_of(cx, self->files->metadata, skua_fates_manifests(self->arena, self->fates, self->chosen),
                                sift, self);
}

static bool looks_everywhere(const removal *self) {
    return self->change->removes_all || self->change->prunes_deletes || self->partitions.count > 0;
}

static skua_status check_all_found(skua_ctx *cx, const removal *self, const skua_byte_map *unread) {
    SKUA_EACH(file, self->change->touched)
        if (!self->is_found[file - self->change->touched.items] &&
            !skua_byte_map_get(unread, skua_bytes_of(file->manifest)))
            return skua_fail(cx, SKUA_CONFLICT, "another writer has removed its file \"%s\"", file->path);
    return SKUA_OK;
}

/* A manifest that the statement saw still lists what it listed then. */
static skua_status sift_data_manifests(skua_ctx *cx, removal *self) {
    const skua_change *change = self->change;
    skua_byte_map thinning = {0}, unread = {0};
    SKUA_EACH(file, change->touched) {
        if (file->fate == SKUA_FILE_REMOVED)
            add_to_set(self, &thinning, skua_bytes_of(file->manifest));
        if (file->fate != SKUA_FILE_READ)
            add_to_set(self, &self->outdated, skua_bytes_of(file->path));
    }
    SKUA_EACH(fate, self->fates) {
        const char *path = fate->old->file.path;
        if (fate->old->holds_deletes || fate->is_replaced)
            continue;
        bool is_new = change->touched.count > 0 && !skua_texts_search((const void *)change->seen_manifests.items,
                                                                      change->seen_manifests.count, sizeof path, path);
        if (is_new || looks_everywhere(self) || lacks_counts(fate->old) ||
            skua_byte_map_get(&thinning, skua_bytes_of(path)))
            SKUA_PUSH(self->arena, &self->chosen, (uint32_t)(fate - self->fates.items));
        else if (change->touched.count > 0)
            add_to_set(self, &unread, skua_bytes_of(path));
    }
    SKUA_TRY(sift_chosen(cx, self));
    return check_all_found(cx, self, &unread);
}

skua_status skua_remove_entries(skua_ctx *cx, const skua_snapshot_files *files, const skua_change *change,
                                skua_manifest_fates fates, skua_file_tally *removed) {
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    removal self = {files,
                    change,
                    fates,
                    removed,
                    &arena,
                    .is_found = SKUA_NEW_ARRAY(&arena, bool, change->touched.count),
                    .oldest_of_all = INT64_MAX};
    for (uint32_t index = 0; (change->replaces_partitions || change->prunes_deletes) && index < change->added.count;
         index++) {
        const skua_entry *entry = &change->added.items[index];
        skua_bytes key =
            skua_entry_partition_key(&arena, skua_iceberg_find_spec(files->metadata, entry->spec_id), entry);
        if (change->replaces_partitions)
            add_to_set(&self, &self.partitions, key);
        if (entry->sequence_number >= 0)
            note_age(&self, key, entry->sequence_number, false);
    }
    SKUA_TRY(sift_data_manifests(cx, &self));
    self.chosen.count = 0;
    SKUA_EACH(fate, fates)
        if (fate->old->holds_deletes && !fate->is_replaced &&
            (looks_everywhere(&self) || self.outdated.count > 0 || lacks_counts(fate->old)))
            SKUA_PUSH(&arena, &self.chosen, (uint32_t)(fate - fates.items));
    return sift_chosen(cx, &self);
}
