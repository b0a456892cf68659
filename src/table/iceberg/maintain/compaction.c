#include "table/iceberg/maintain/compaction.h"

#include "table/iceberg/maintain/runs.h"
#include "table/iceberg/manifest_walk.h"
#include "table/iceberg/properties.h"

/* What the delete files of one scope come to: a data file, a partition or the table. */
typedef struct delete_scope {
    int64_t positions;     /* of a data file */
    int64_t applies_up_to; /* the highest sequence number of a data file that one of the others applies to */
} delete_scope;

typedef struct chooser {
    skua_manifest_walk walk;
    skua_edit *edit;
    const skua_compaction_rules *rules;
    skua_byte_map by_path;
    skua_byte_map by_partition; /* the whole table has the empty key */
    skua_byte_map groups;
    skua_file_groups found;
    skua_runs runs;
} chooser;

skua_status skua_compaction_complete_rules(skua_ctx *cx, const skua_json *root, skua_compaction_rules *rules) {
    rules->has_given_target = rules->target_bytes >= 0;
    if (!rules->has_given_target)
        SKUA_TRY(skua_iceberg_integer_property(cx, root, "write.target-file-size-bytes", 1, &rules->target_bytes));
    rules->has_usual_target = rules->target_bytes < 0;
    if (rules->has_usual_target)
        rules->target_bytes = SKUA_USUAL_FILE_BYTES;
    if (rules->small_below_bytes < 0)
        rules->small_below_bytes = rules->target_bytes / 4 * 3;
    if (rules->large_above_bytes < 0)
        rules->large_above_bytes = SKUA_MIN(rules->target_bytes, INT64_MAX / 2) / 5 * 9;
    if (rules->least_small_files < 0)
        rules->least_small_files = 2;
    return SKUA_OK;
}

static delete_scope *scope_of(chooser *self, skua_byte_map *map, skua_bytes key) {
    delete_scope **scope = (delete_scope **)skua_byte_map_put(self->edit->arena, map, key);
    if (!*scope)
        *scope = skua_arena_copy(self->edit->arena, &(delete_scope){0, -1}, sizeof **scope);
    return *scope;
}

static void note_delete_file(chooser *self, const skua_file_batch *batch, uint32_t index) {
    const skua_data_file *file = &batch->files[index];
    bool has_keys = file->deletes->kind == SKUA_EQUALITY_DELETES;
    if (!has_keys && file->deletes->data_path) {
        delete_scope *scope = scope_of(self, &self->by_path, skua_bytes_of(file->deletes->data_path));
        scope->positions += SKUA_MIN(SKUA_MAX(batch->row_counts[index], 1), INT32_MAX);
        return;
    }
    bool is_global = has_keys && skua_spec_is_unpartitioned(batch->spec);
    delete_scope *scope = scope_of(self, &self->by_partition, is_global ? skua_bytes_of("") : file->partition_key);
    scope->applies_up_to = SKUA_MAX(scope->applies_up_to, file->sequence_number - has_keys);
}

static bool has_enough_deletes(const chooser *self, const skua_data_file *file, int64_t row_count) {
    const delete_scope *own = skua_byte_map_get(&self->by_path, skua_bytes_of(file->path));
    const delete_scope *partition = skua_byte_map_get(&self->by_partition, file->partition_key);
    const delete_scope *table = skua_byte_map_get(&self->by_partition, skua_bytes_of(""));
    return (own && (double)own->positions >= self->rules->least_deleted_share * (double)row_count) ||
           (partition && file->sequence_number <= partition->applies_up_to) ||
           (table && file->sequence_number <= table->applies_up_to);
}

void skua_file_group_add(skua_arena *arena, skua_file_group *group, skua_sized_file file) {
    SKUA_PUSH(arena, &group->files, file);
    group->size_bytes += file.size_bytes;
    group->row_count += file.tracked->row_count;
}

static void add_to_pack(chooser *self, skua_sized_file file, bool is_urgent) {
    skua_arena *arena = self->edit->arena;
    bool is_of_spec = file.tracked->spec->id == self->edit->destination.spec->id;
    skua_bytes key = is_of_spec ? file.tracked->touched.partition_key : skua_bytes_of("");
    skua_file_group **group = (skua_file_group **)skua_byte_map_put(arena, &self->groups, key);
    if (!*group) {
        *group = SKUA_NEW(arena, skua_file_group);
        SKUA_PUSH(arena, &self->found, *group);
    }
    skua_file_group_add(arena, *group, file);
    (*group)->small_count += file.size_bytes < self->rules->small_below_bytes;
    (*group)->is_urgent |= is_urgent;
}

static skua_status consider(skua_ctx *cx, chooser *self, const skua_manifest *manifest, const skua_file_batch *batch,
                            uint32_t index) {
    const skua_compaction_rules *rules = self->rules;
    const skua_data_file *file = &batch->files[index];
    if (rules->among && !skua_byte_map_get(rules->among, skua_bytes_of(file->path)))
        return SKUA_OK;
    skua_sized_file sized = {.size_bytes = (int64_t)SKUA_MIN(file->size_bytes, INT64_MAX >> 24)};
    skua_run_name run;
    bool has_deletes = has_enough_deletes(self, file, batch->row_counts[index]);
    bool changes_partition = has_deletes && batch->spec->id != self->edit->destination.spec->id;
    bool is_in_run = !changes_partition && skua_run_name_of(file->path, &run) && skua_run_is_kept(rules, &run);
    bool is_urgent = rules->takes_all || has_deletes ||
                     (sized.size_bytes > rules->large_above_bytes && batch->row_counts[index] > 1);
    if (!rules->clustering && !(is_in_run ? has_deletes : is_urgent || sized.size_bytes < rules->small_below_bytes))
        return SKUA_OK;
    SKUA_TRY(skua_tracker_add(cx, self->edit->tracker, manifest, batch, index, &sized.tracked));
    if (is_in_run || rules->clustering)
        skua_runs_add(&self->runs, is_in_run ? &run : NULL, sized, has_deletes);
    else
        add_to_pack(self, sized, is_urgent);
    return SKUA_OK;
}

static skua_status visit(skua_ctx *cx, skua_arena *scratch, skua_manifest_walk *walk, uint32_t position,
                         const skua_file_batch *batch) {
    chooser *self = SKUA_CONTAINER(walk, chooser, walk);
    const skua_manifest *manifest = &walk->manifests.items[position];
    for (uint32_t index = 0; index < batch->count; index++) {
        if (manifest->holds_deletes)
            note_delete_file(self, batch, index);
        else
            SKUA_TRY(consider(cx, self, manifest, batch, index));
    }
    return skua_poll(cx);
}

skua_status skua_compaction_choose(skua_ctx *cx, skua_edit *edit, const skua_compaction_rules *rules,
                                   skua_compaction_plan *out) {
    chooser self = {{&edit->branch.metadata, .visit = visit}, edit, rules, .runs = {edit, rules}};
    *out = (skua_compaction_plan){.target_bytes = rules->target_bytes};
    skua_manifests all;
    SKUA_TRY(skua_iceberg_read_manifest_list(cx, edit->arena, self.walk.metadata, &all));
    for (int holds_deletes = 1; holds_deletes >= 0; holds_deletes--)
        SKUA_EACH(manifest, all)
            if (manifest->holds_deletes == holds_deletes && manifest->live_files != 0)
                SKUA_PUSH(edit->arena, &self.walk.manifests, *manifest);
    if (self.walk.manifests.count > 0)
        SKUA_TRY(skua_manifest_walk_run(cx, &self.walk));
    SKUA_EACH(group, self.found)
        if ((*group)->is_urgent || (*group)->small_count >= rules->least_small_files)
            SKUA_PUSH(edit->arena, &out->groups, *group);
    skua_runs_choose(&self.runs, out);
    return SKUA_OK;
}
