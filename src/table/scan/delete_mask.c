#include "table/scan/delete_mask.h"

#include "kernel/mask.h"

bool skua_delete_mask_can_wait(skua_ctx *cx, const skua_scan_spec *spec) {
    SKUA_EACH(filter, spec->request->filters)
        if ((*filter)->can_fail || (*filter)->volatility == SKUA_VOLATILE)
            return false;
    return cx->query->settings.late_materialization_enabled;
}

/* The deleted bits of the window's first `count` rows; NULL if none is set. */
static const uint64_t *window_bits(skua_arena *scratch, const skua_window *window, uint32_t count) {
    uint64_t first = (uint64_t)(window->group->first_row + window->first_row);
    const uint64_t *source = window->group->file->masked_rows + first / 64;
    uint64_t shift = first % 64;
    uint64_t *bits = SKUA_TAKE_ARRAY(scratch, uint64_t, skua_bit_words(count));
    uint64_t any = 0;
    for (size_t word = 0; word < skua_bit_words(count); word++) {
        bits[word] = source[word] >> shift | source[word + 1] << 1 << (63 - shift);
        any |= bits[word];
    }
    return any ? bits : NULL;
}

static void drop_positions(skua_ctx *cx, skua_arena *scratch, skua_window *window) {
    skua_selection alive = window->alive;
    const uint64_t *deleted = window_bits(scratch, window, skua_selection_row(alive, alive.count - 1) + 1);
    if (!deleted)
        return;
    uint8_t *is_live = skua_arena_take(scratch, alive.count + SKUA_PADDING);
    if (alive.rows) {
        for (uint32_t index = 0; index < alive.count; index++)
            is_live[index] = !skua_bit_get(deleted, alive.rows[index]);
    } else {
        SKUA_KERNELS(cx, mask)->from_bits(deleted, 1, alive.count, is_live);
    }
    skua_window_keep(scratch, window, skua_mask_select(cx, scratch, is_live, alive.count));
}

static skua_status drop_keys(skua_ctx *cx, skua_arena *scratch, skua_window *window) {
    const skua_data_file *file = window->group->file;
    const skua_deletes *deletes = file->split->deletes;
    skua_positions all_keys = file->spec->key_columns;
    SKUA_TRY(skua_window_fetch(cx, scratch, window, file->key_columns));
    skua_vector *columns = SKUA_TAKE_ARRAY(scratch, skua_vector, all_keys.count);
    SKUA_EACH(key, deletes->keys)
        columns[*key] = window->vectors[all_keys.items[*key]];
    uint32_t count = window->alive.count;
    uint8_t *is_live = memset(skua_arena_take(scratch, count + SKUA_PADDING), 1, count);
    deletes->ops->clear_deleted_keys(scratch, deletes, columns, count, is_live);
    skua_window_keep(scratch, window, skua_mask_select(cx, scratch, is_live, count));
    return SKUA_OK;
}

skua_status skua_delete_mask_apply(skua_ctx *cx, skua_arena *scratch, skua_window *window) {
    const skua_data_file *file = window->group->file;
    if (file->masked_rows && window->alive.count > 0)
        drop_positions(cx, scratch, window);
    return file->key_columns.count > 0 && window->alive.count > 0 ? drop_keys(cx, scratch, window) : SKUA_OK;
}
