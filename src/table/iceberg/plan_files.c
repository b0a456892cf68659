/* Asks the questions of a scan level by level, and of skipped manifests too, to tell what skips each file. */
#include "table/iceberg/listing.h"
#include "table/iceberg/manifest_walk.h"
#include "table/iceberg/pruning.h"
#include "table/iceberg/write/file_paths.h"

typedef struct file_planner {
    skua_manifest_walk walk;
    skua_arena *arena;
    skua_pruner pruner;
    bool *excluded_manifests;
    skua_planned_files *files;
} file_planner;

static const bool *find_excluded(skua_arena *scratch, const skua_pruner *pruner, const skua_file_batch *batch,
                                 bool use_metrics) {
    bool *excluded = SKUA_NEW_ARRAY(scratch, bool, batch->count);
    if (pruner->is_enabled) {
        skua_evidence evidence = skua_evidence_of_files(scratch, pruner, batch, use_metrics);
        skua_judge_filters(scratch, pruner, &evidence, excluded, NULL);
    }
    return excluded;
}

static void describe_partition(skua_arena *arena, const skua_partition_spec *spec, const skua_value *values,
                               skua_planned_file *out) {
    for (uint32_t at = 0; at < spec->fields.count; at++) {
        const skua_partition_field *field = &spec->fields.items[at];
        if (values[at].type.id == SKUA_UNKNOWN)
            continue;
        skua_partition_value shown = {field->name, skua_value_copy(arena, &values[at])};
        shown.value.type = skua_transform_shown_type(&field->transform);
        if (!shown.value.is_null)
            shown.period = skua_period_text(arena, field->transform.kind, shown.value.as.i32);
        SKUA_PUSH(arena, &out->partition, shown);
    }
}

static skua_status plan_batch(skua_ctx *cx, skua_arena *scratch, skua_manifest_walk *walk, uint32_t manifest,
                              const skua_file_batch *batch) {
    file_planner *planner = SKUA_CONTAINER(walk, file_planner, walk);
    const bool *by_partition = find_excluded(scratch, &planner->pruner, batch, false);
    const bool *by_bounds = find_excluded(scratch, &planner->pruner, batch, true);
    for (uint32_t i = 0; i < batch->count; i++) {
        const char *level = planner->excluded_manifests[manifest] ? "manifest summary"
                            : !by_bounds[i]                       ? NULL
                            : by_partition[i]                     ? "partition"
                                                                  : "file bounds";
        SKUA_PUSH(planner->arena, planner->files,
                  {skua_iceberg_locate(planner->arena, walk->metadata, batch->files[i].path), level,
                   skua_batch_file_id(batch, i)});
        describe_partition(planner->arena, batch->spec, batch->files[i].partition,
                           &planner->files->items[planner->files->count - 1]);
    }
    return skua_poll(cx);
}

skua_status skua_iceberg_plan_files(skua_ctx *cx, skua_arena *arena, const skua_iceberg_metadata *metadata,
                                    skua_manifests manifests, const skua_scan_request *request,
                                    skua_planned_files *out) {
    file_planner planner = {.arena = arena,
                            .pruner = skua_pruner_make(cx, arena, metadata, request),
                            .excluded_manifests = SKUA_TAKE_ARRAY(arena, bool, manifests.count),
                            .files = out};
    planner.walk = (skua_manifest_walk){metadata, manifests, planner.pruner.columns, .visit = plan_batch};
    skua_prune_manifests(arena, &planner.pruner, manifests, planner.excluded_manifests);
    return skua_manifest_walk_run(cx, &planner.walk);
}
