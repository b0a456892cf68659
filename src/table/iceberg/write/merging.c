/* Manifests merge only with those of their own spec and kind. What they become takes the place of the oldest. */
#include <stdlib.h>

#include "table/iceberg/properties.h"
#include "table/iceberg/write/entry_reader.h"
#include "table/iceberg/write/next_manifests.h"

/* A manifest is small below that part of the target size, which bounds what one commit rewrites again. */
enum { USUAL_COUNT_TO_MERGE = 100, SMALL_PART = 8 };

typedef struct merger {
    skua_manifest_writer writer;
    bool sorts;
    skua_arena held; /* entries that wait to be sorted */
    skua_entries entries;
    size_t room_bytes;
} merger;

static void merger_release(merger *self) {
    skua_manifest_writer_release(&self->writer);
    skua_arena_release(&self->held);
}

static int compare_partitions(const void *a_item, const void *b_item) {
    const skua_entry *a = a_item, *b = b_item;
    for (uint32_t index = 0; index < a->partition.count; index++) {
        const skua_value *one = &a->partition.items[index], *other = &b->partition.items[index];
        int order = one->is_null || other->is_null ? other->is_null - one->is_null : skua_value_compare(one, other);
        if (order != 0)
            return order;
    }
    int order = (a->sequence_number > b->sequence_number) - (a->sequence_number < b->sequence_number);
    return order ? order : strcmp(a->path, b->path);
}

static skua_status write_sorted(skua_ctx *cx, merger *self) {
    if (self->entries.count > 1)
        qsort(self->entries.items, self->entries.count, sizeof *self->entries.items, compare_partitions);
    SKUA_EACH(entry, self->entries)
        SKUA_TRY(skua_manifest_writer_add(cx, &self->writer, entry));
    skua_arena_release(&self->held);
    self->entries = (skua_entries){0};
    return skua_manifest_writer_end(cx, &self->writer);
}

static skua_status take_entries(skua_ctx *cx, void *context, uint32_t manifest, skua_read_entries entries) {
    merger *self = context;
    SKUA_EACH(read, entries) {
        read->entry.status = SKUA_ENTRY_EXISTING;
        if (self->sorts)
            SKUA_PUSH(&self->held, &self->entries, skua_entry_copy(&self->held, &read->entry));
        else
            SKUA_TRY(skua_manifest_writer_add(cx, &self->writer, &read->entry));
    }
    return skua_arena_size(&self->held) > self->room_bytes ? write_sorted(cx, self) : skua_poll(cx);
}

static skua_status merge(skua_ctx *cx, const skua_snapshot_files *files, skua_manifest_fates fates,
                         skua_positions chosen, bool sorts) {
    SKUA_SCOPED(merger) self = {{files, &fates.items[chosen.items[0]].replacements},
                                sorts,
                                skua_arena_for(cx),
                                .room_bytes = skua_budget_available(&cx->query->budget) / 3};
    SKUA_TRY(skua_read_entries_of(cx, files->metadata, skua_fates_manifests(files->arena, fates, chosen), take_entries,
                                  &self));
    SKUA_EACH(position, chosen)
        fates.items[*position].is_replaced = true;
    return write_sorted(cx, &self);
}

static skua_status merge_groups(skua_ctx *cx, const skua_snapshot_files *files, skua_manifest_fates fates,
                                int64_t below_bytes, int64_t least_count, bool sorts) {
    SKUA_EACH(spec, files->metadata->specs) {
        for (int holds_deletes = 0; holds_deletes < 2 && skua_spec_is_writable(spec); holds_deletes++) {
            skua_positions group = {0};
            SKUA_EACH(fate, fates)
                if (!fate->is_replaced && fate->old->spec == spec && fate->old->holds_deletes == holds_deletes &&
                    fate->old->size_bytes < below_bytes)
                    SKUA_PUSH(files->arena, &group, (uint32_t)(fate - fates.items));
            bool is_oversized =
                sorts && group.count == 1 && fates.items[group.items[0]].old->size_bytes / 2 > files->target_bytes;
            if (group.count >= SKUA_MAX(least_count, 2) || is_oversized)
                SKUA_TRY(merge(cx, files, fates, group, sorts));
        }
    }
    return SKUA_OK;
}

skua_status skua_merge_manifests(skua_ctx *cx, const skua_snapshot_files *files, skua_manifest_fates fates) {
    bool is_enabled = true;
    int64_t least_count = USUAL_COUNT_TO_MERGE;
    SKUA_TRY(skua_iceberg_switch_property(cx, files->root, "commit.manifest-merge.enabled", &is_enabled));
    SKUA_TRY(skua_iceberg_integer_property(cx, files->root, "commit.manifest.min-count-to-merge", 0, &least_count));
    return is_enabled ? merge_groups(cx, files, fates, files->target_bytes / SMALL_PART, least_count, false) : SKUA_OK;
}

skua_status skua_regroup_manifests(skua_ctx *cx, const skua_snapshot_files *files, skua_manifest_fates fates) {
    return merge_groups(cx, files, fates, INT64_MAX, 2, true);
}
