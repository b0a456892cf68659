#include "table/lister.h"

void *skua_file_chunk_new(skua_ctx *cx, size_t size) {
    skua_arena arena = skua_arena_for(cx);
    skua_file_chunk *chunk = skua_arena_zeroed(&arena, size);
    chunk->arena = arena;
    return chunk;
}

void skua_file_chunk_free(skua_file_chunk *chunk) {
    if (!chunk)
        return;
    skua_arena arena = chunk->arena;
    skua_arena_release(&arena);
}

skua_column_ids skua_request_described_columns(const skua_ctx *cx, skua_arena *arena,
                                               const skua_scan_request *request) {
    bool prunes = cx->query->settings.file_pruning_enabled;
    skua_column_ids used = {0};
    for (uint32_t index = 0; prunes && index < request->filters.count; index++)
        skua_expr_columns(arena, request->filters.items[index], &used);
    SKUA_EACH(slot, request->slots)
        if (prunes || slot->filter->threshold)
            SKUA_PUSH(arena, &used, slot->column);
    for (uint32_t index = 0; request->summary && index < request->output.count; index++)
        SKUA_PUSH(arena, &used, request->output.items[index]);
    return used;
}

bool skua_chunk_file_matches(const skua_file_chunk *chunk, uint32_t file, const skua_scan_request *request) {
    size_t count = request->filters.count;
    for (size_t filter = 0; filter < count; filter++)
        if (!chunk->verdicts || chunk->verdicts[file * count + filter] != SKUA_MATCH_ALL)
            return false;
    return true;
}
