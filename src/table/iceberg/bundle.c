#include "table/iceberg/bundle.h"

enum { FEWEST_MANIFESTS = 16, MOST_MANIFESTS = 64, MOST_ENTRIES_IN_EACH = 32 };

static bool is_small(const skua_manifest *manifest) {
    return !manifest->holds_deletes && manifest->spec && manifest->size_bytes > 0 && manifest->entry_count >= 0 &&
           manifest->entry_count <= MOST_ENTRIES_IN_EACH && skua_local_path(manifest->file.path);
}

static skua_manifest bundle_of(skua_file list, const skua_manifest *first, uint32_t count) {
    skua_manifest bundle = {list, .spec_id = first->spec_id, .spec = first->spec, .bundled = first,
                            .bundled_count = count};
    for (const skua_manifest *each = first; each < first + count; each++) {
        bundle.size_bytes += SKUA_MIN(each->size_bytes, INT32_MAX);
        bundle.entry_count += each->entry_count;
    }
    return bundle;
}

skua_manifests skua_bundle_manifests(skua_arena *arena, const skua_iceberg_metadata *metadata,
                                     skua_manifests manifests) {
    if (manifests.count < FEWEST_MANIFESTS || !metadata->snapshot.manifest_list)
        return manifests;
    skua_file list = skua_iceberg_file(arena, metadata, metadata->snapshot.manifest_list, 0);
    skua_manifests bundled = {0};
    for (uint32_t first = 0, end = 0; first < manifests.count; first = end) {
        while (end < manifests.count && end - first < MOST_MANIFESTS && is_small(&manifests.items[end]) &&
               manifests.items[end].spec == manifests.items[first].spec)
            end++;
        bool follows_bundle = bundled.count > 0 && bundled.items[bundled.count - 1].bundled;
        if (end - first >= (follows_bundle ? 2 : FEWEST_MANIFESTS)) {
            SKUA_PUSH(arena, &bundled, bundle_of(list, &manifests.items[first], end - first));
            continue;
        }
        for (end += end == first; first < end; first++)
            SKUA_PUSH(arena, &bundled, manifests.items[first]);
    }
    return bundled;
}

static skua_data_file copy_file(skua_arena *arena, const skua_partition_spec *spec, skua_data_file file) {
    skua_value *partition = SKUA_TAKE_ARRAY(arena, skua_value, spec->fields.count);
    for (uint32_t field = 0; field < spec->fields.count; field++)
        partition[field] = skua_value_copy(arena, &file.partition[field]);
    file.partition = partition;
    file.partition_key.data = skua_arena_copy(arena, file.partition_key.data, file.partition_key.size);
    file.path = skua_arena_copy_text(arena, file.path);
    file.refusal = skua_arena_copy_text(arena, file.refusal);
    return file;
}

skua_file_batch skua_bundle_batches(skua_arena *arena, skua_file_batches batches, uint32_t column_count) {
    uint32_t file_count = 0;
    SKUA_EACH(batch, batches)
        file_count += batch->count;
    skua_file_batch all = {.files = SKUA_TAKE_ARRAY(arena, skua_data_file, file_count),
                           .row_counts = SKUA_TAKE_ARRAY(arena, int64_t, file_count),
                           .metrics = SKUA_TAKE_ARRAY(arena, skua_column_metrics, column_count)};
    for (uint32_t column = 0; column < column_count; column++)
        all.metrics[column] = skua_metrics_unknown(arena, batches.items[0].metrics[column].type, file_count);
    SKUA_EACH(batch, batches) {
        for (uint32_t file = 0; file < batch->count; file++, all.count++) {
            all.files[all.count] = copy_file(arena, batch->spec, batch->files[file]);
            all.row_counts[all.count] = batch->row_counts[file];
            for (uint32_t column = 0; column < column_count; column++)
                skua_metrics_copy_unit(arena, &batch->metrics[column], file, &all.metrics[column], all.count);
        }
    }
    return all;
}
