#include "table/iceberg/maintain/runs.h"

#include <stdlib.h>

/* In rows, which unlike bytes a rewrite does not change. */
static const double SIMILAR_SIZE_RATIO = 1.5;

typedef struct run {
    uint64_t id;
    int64_t target_bytes;
    skua_file_group all;
    skua_file_group with_deletes;
} run;

typedef struct skua_partition_runs {
    skua_file_group *taken;
    SKUA_LIST(run) runs;
    bool is_of_earlier_spec;
} partition;

bool skua_run_is_kept(const skua_compaction_rules *rules, const skua_run_name *name) {
    if (rules->takes_all || !rules->clustering)
        return !rules->takes_all;
    return skua_clustering_equal(rules->clustering, &name->clustering) &&
           (rules->is_incremental || !rules->has_given_target || rules->target_bytes == name->target_bytes);
}

static partition *partition_of(skua_runs *self, const skua_tracked_file *file) {
    skua_arena *arena = self->edit->arena;
    partition **found = (partition **)skua_byte_map_put(arena, &self->by_partition, file->touched.partition_key);
    if (!*found) {
        *found = SKUA_NEW(arena, partition);
        (*found)->taken = SKUA_NEW(arena, skua_file_group);
        (*found)->is_of_earlier_spec = file->spec->id != self->edit->destination.spec->id;
        SKUA_PUSH(arena, &self->partitions, *found);
    }
    return *found;
}

void skua_runs_add(skua_runs *runs, const skua_run_name *name, skua_sized_file file, bool has_deletes) {
    skua_arena *arena = runs->edit->arena;
    partition *home = partition_of(runs, file.tracked);
    if (!name) {
        skua_file_group_add(arena, home->taken, file);
        return;
    }
    uint32_t at = 0;
    while (at < home->runs.count && home->runs.items[at].id != name->id)
        at++;
    if (at == home->runs.count)
        SKUA_PUSH(arena, &home->runs, {name->id, name->target_bytes});
    skua_file_group_add(arena, &home->runs.items[at].all, file);
    if (has_deletes)
        skua_file_group_add(arena, &home->runs.items[at].with_deletes, file);
}

static void add_group(skua_arena *arena, skua_file_group *into, const skua_file_group *from) {
    SKUA_EACH(file, from->files)
        skua_file_group_add(arena, into, *file);
}

static int compare_runs(const void *a, const void *b) {
    uint64_t left = ((const run *)a)->all.row_count, right = ((const run *)b)->all.row_count;
    return (left > right) - (left < right);
}

/* Gives how many runs it took, which are the first. */
static uint32_t take_runs(const skua_runs *self, partition *home) {
    const skua_compaction_rules *rules = self->rules;
    skua_file_group *taken = home->taken;
    if (!rules->clustering || home->runs.count == 0)
        return 0;
    qsort(home->runs.items, home->runs.count, sizeof(run), compare_runs);
    bool is_settled =
        taken->files.count == 0 && (rules->is_incremental || (home->runs.count == 1 && !home->is_of_earlier_spec &&
                                                              home->runs.items[0].with_deletes.files.count == 0));
    uint32_t count = 0;
    for (; !is_settled && count < home->runs.count; count++) {
        const skua_file_group *next = &home->runs.items[count].all;
        if (rules->is_incremental && (double)next->row_count > SIMILAR_SIZE_RATIO * (double)taken->row_count)
            break;
        add_group(self->edit->arena, taken, next);
    }
    return count;
}

static int64_t inherited_target(const skua_runs *self, int64_t otherwise) {
    const run *largest = NULL;
    SKUA_EACH(home, self->partitions)
        SKUA_EACH(one, (*home)->runs)
            largest = !largest || one->all.row_count > largest->all.row_count ? one : largest;
    return largest ? largest->target_bytes : otherwise;
}

void skua_runs_choose(const skua_runs *runs, skua_compaction_plan *plan) {
    skua_arena *arena = runs->edit->arena;
    bool changes_spec = false;
    if (runs->rules->clustering && runs->rules->has_usual_target)
        plan->target_bytes = inherited_target(runs, plan->target_bytes);
    SKUA_EACH(item, runs->partitions) {
        partition *home = *item;
        for (uint32_t at = take_runs(runs, home); at < home->runs.count; at++)
            add_group(arena, &plan->mended, &home->runs.items[at].with_deletes);
        if (home->taken->files.count > 0) {
            SKUA_PUSH(arena, &plan->groups, home->taken);
            changes_spec |= home->is_of_earlier_spec;
        }
    }
    /* Those rows may go to any partition, and must be sorted with the others that do. */
    for (; changes_spec && plan->groups.count > 1; plan->groups.count--)
        add_group(arena, plan->groups.items[0], plan->groups.items[plan->groups.count - 1]);
}
