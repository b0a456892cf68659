#include "table/iceberg/write/change.h"

#include "base/text.h"

skua_change *skua_change_new(skua_budget *budget) {
    skua_arena arena = {.budget = budget};
    skua_change *change = SKUA_NEW(&arena, skua_change);
    uint64_t id = skua_random_seed();
    *change = (skua_change){
        .arena = arena, .branch = "main", .snapshot_id = (int64_t)(id >> 1 | 1), .data_sequence_number = -1};
    return change;
}

void skua_change_free(skua_change *change) {
    if (!change)
        return;
    skua_file_log_release(&change->log);
    skua_arena arena = change->arena;
    skua_arena_release(&arena);
}

void skua_change_seal(skua_change *change) {
    skua_texts_sort(change->touched.items, change->touched.count, sizeof *change->touched.items);
    skua_texts_sort((void *)change->seen_manifests.items, change->seen_manifests.count, sizeof(const char *));
}

const skua_touched_file *skua_change_find_file(const skua_change *change, const char *path) {
    return skua_texts_search(change->touched.items, change->touched.count, sizeof *change->touched.items, path);
}
