/* Rules out a row group when a column has all its values in a dictionary, and a condition is true for no entry, nor
 * for NULL. The chunk keeps the decoded dictionary, so that a group that stays has lost nothing. */
#include "expr/evaluator.h"
#include "table/scan/probe.h"

/* What bounds have left open of an inequality or a test for NULL is nearly always true for some row. */
static bool is_worth_testing(const skua_expr *condition) {
    enum { MOST_NODES = 4096 }; /* it is compiled anew for each row group */
    if (condition->can_fail || condition->volatility == SKUA_VOLATILE || condition->size > MOST_NODES)
        return false;
    if (condition->kind == SKUA_EXPR_COMPARE)
        return condition->op == SKUA_EQ || condition->op == SKUA_NOT_DISTINCT;
    return condition->kind != SKUA_EXPR_IS_NULL && condition->kind != SKUA_EXPR_IS_NOT_NULL &&
           condition->kind != SKUA_EXPR_NOT && condition->kind != SKUA_EXPR_AND;
}

static bool is_one_dictionary_page(skua_bytes bytes) {
    skua_parquet_page page;
    size_t header_size = skua_parquet_page_header(bytes, &page);
    return header_size > 0 && page.kind == SKUA_PARQUET_DICTIONARY_PAGE && header_size + page.body.size == bytes.size;
}

static skua_status load_dictionary(skua_ctx *cx, skua_probe *probe, uint32_t index) {
    const skua_parquet_chunk_info *info = &probe->chunks[index];
    skua_group_part *part = &probe->group->parts[index];
    /* Where requests are slow, one more must stand to save most of the chunk. */
    bool is_worthwhile = probe->group->is_immediate || info->dictionary_size <= info->size / 2;
    if (part->decoded || !skua_parquet_chunk_is_untouched(&part->chunk) || !info->is_all_coded || !is_worthwhile)
        return SKUA_OK;
    skua_bytes bytes = {0};
    if (!part->chunk.fetch) {
        SKUA_TRY(skua_probe_read(cx, probe, (skua_parquet_range){info->offset, info->dictionary_size}, &bytes));
        if (!bytes.data || !is_one_dictionary_page(bytes))
            return SKUA_OK;
        part->chunk.bytes = bytes;
    }
    SKUA_SCOPED(skua_decompressor) decompressor = {0};
    if (skua_parquet_chunk_load_dictionary(cx, &decompressor, &part->chunk) != SKUA_OK)
        return skua_fail_in_chunk(cx, probe->group, probe->group->file->matched.parts.items[index].column);
    part->offset += bytes.size;
    part->size -= bytes.size;
    return SKUA_OK;
}

static skua_status test_entries(skua_ctx *cx, const skua_expr *condition, skua_column_ids layout,
                                const skua_parquet_chunk *chunk, bool *may_match) {
    static const uint64_t all_null[SKUA_BATCH_ROWS / 64] = {0};
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    skua_evaluator *evaluator = NULL;
    SKUA_TRY(skua_evaluator_new(cx, &arena, layout, (skua_exprs){.items = &condition, .count = 1}, &evaluator));
    skua_physical physical = chunk->conversion->physical;
    size_t entry_count = chunk->dictionary.count;
    *may_match = false;
    /* The entry after the last stands for NULL, and has a batch of its own. */
    for (size_t done = 0; done <= entry_count && !*may_match;) {
        bool is_null = done == entry_count;
        const uint8_t *entries = (const uint8_t *)chunk->entries + done * skua_physical_width(physical);
        skua_vector vector = skua_vector_flat(physical, entries, is_null ? all_null : NULL);
        skua_batch batch = {is_null ? 1 : (uint32_t)SKUA_MIN(entry_count - done, SKUA_BATCH_ROWS), &vector};
        skua_arena_mark mark = skua_arena_save(&scratch);
        skua_selection kept;
        SKUA_TRY(skua_evaluate_filter(cx, &scratch, evaluator, &batch, &kept));
        skua_arena_rewind(&scratch, mark);
        SKUA_TRY(skua_poll(cx));
        *may_match = kept.count > 0;
        done += batch.count;
    }
    return SKUA_OK;
}

skua_status skua_probe_dictionaries(skua_ctx *cx, skua_probe *probe) {
    skua_row_group *group = probe->group;
    SKUA_EACH(condition, probe->conditions) {
        skua_column_ids columns = {0};
        if (is_worth_testing(*condition))
            skua_expr_columns(probe->scratch, *condition, &columns);
        int32_t part = columns.count == 1 ? skua_probe_part(probe, columns.items[0]) : -1;
        if (part < 0)
            continue;
        const skua_parquet_chunk *chunk = &group->parts[part].chunk;
        bool may_match = true;
        SKUA_TRY(load_dictionary(cx, probe, (uint32_t)part));
        if (chunk->dictionary.count > 0)
            SKUA_TRY(test_entries(cx, *condition, columns, chunk, &may_match));
        if (!may_match) {
            group->is_skipped = true;
            SKUA_COUNT(cx, group->file->spec->request->counters, row_groups_skipped_by_dictionary, 1);
            break;
        }
    }
    return SKUA_OK;
}
