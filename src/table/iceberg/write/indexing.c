#include "table/iceberg/write/indexing.h"

#include "table/index/build.h"

/* It bounds what one commit may have to copy. Larger packs are left to maintenance. */
static const uint64_t MOST_MERGED_BYTES = UINT64_C(512) << 20;

/* These files have ids and every column that they are partitioned by, so they need no name mapping and no fills. */
static void add_files(skua_arena *arena, const skua_change *change, skua_access *access, skua_indexed_files *out) {
    SKUA_EACH(entry, change->added) {
        if (entry->content != SKUA_DATA_CONTENT || entry->row_count <= 0)
            continue;
        skua_split *split = SKUA_NEW(arena, skua_split);
        split->file = (skua_file){entry->path, access, .size_hint = (uint64_t)entry->size_bytes, .is_immutable = true};
        split->row_count = entry->row_count;
        SKUA_PUSH(arena, &out->all, {skua_file_id_of(entry->path, split->file.size_hint, entry->row_count), split});
    }
}

skua_status skua_index_added_files(skua_ctx *cx, const skua_iceberg_source *source, skua_changes changes) {
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    skua_table *table;
    SKUA_TRY(skua_iceberg_open(cx, &arena, *source, (skua_iceberg_options){.omits_files = true}, &table));
    skua_index_build build = {table, skua_index_place_to_write(cx, &arena, table), .files.matching.by_field_id = true,
                              .most_merged_bytes = MOST_MERGED_BYTES};
    skua_status status =
        skua_index_definitions_of(cx, &arena, &table->schema, table->index_home->options, &build.definitions);
    skua_error wrong_option = cx->error;
    SKUA_EACH(change, changes)
        add_files(&arena, *change, source->file.access, &build.files);
    if (build.definitions.all.count > 0)
        SKUA_TRY(skua_index_build_run(cx, &build));
    cx->error = wrong_option;
    return status;
}
