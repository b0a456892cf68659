/* After the probe, gives the build rows that matched (RIGHT_SEMI) or that did not (the other kinds). */
#include "exec/join/dictionaries.h"

typedef struct reader {
    skua_join *join;
    skua_row_cursor cursor;
} reader;

static size_t useful_workers(const skua_ctx *cx, const skua_source *source) {
    return skua_workers_for_rows(cx, SKUA_CONTAINER(source, const skua_join, leftovers)->table_row_count);
}

static skua_status start(skua_ctx *cx, skua_arena *arena, skua_source *source, void **local) {
    (void)cx;
    *local = skua_arena_copy(arena, &(reader){.join = SKUA_CONTAINER(source, skua_join, leftovers)}, sizeof(reader));
    return SKUA_OK;
}

static skua_status next(skua_ctx *cx, skua_arena *scratch, void *local, skua_batch *out, skua_pull *pull) {
    reader *r = local;
    skua_join *j = r->join;
    *pull = SKUA_PULL_DONE;
    if (!r->cursor.page || r->cursor.row == r->cursor.page->count) {
        size_t page = j->next_leftover_page++;
        if (page >= j->pages.count)
            return SKUA_OK;
        r->cursor = (skua_row_cursor){.page = j->pages.items[page]};
    }
    *pull = SKUA_PULL_READY;
    const skua_row_layout *layout = j->table.layout;
    bool wants_matched = j->spec.kind == SKUA_JOIN_RIGHT_SEMI;
    uint8_t **rows = SKUA_TAKE_ARRAY(scratch, uint8_t *, SKUA_BATCH_ROWS);
    uint32_t count = skua_row_cursor_next(&r->cursor, layout->row_size, skua_batch_rows(cx), rows);
    for (uint32_t index = 0; index < count; index++) {
        rows[out->count] = rows[index];
        out->count += skua_join_row_is_matched(layout, rows[index]) == wants_matched;
    }
    for (uint32_t index = 0; index < j->output.count; index++) {
        skua_pair_column column = j->output.items[index];
        out->columns[index] = column.side == SKUA_FROM_BUILD
                                  ? skua_join_read_built(scratch, j, column.index, rows, out->count)
                                  : skua_vector_null(column.physical);
    }
    return SKUA_OK;
}

const skua_source_ops skua_join_leftover_ops = {.useful_workers = useful_workers, .start = start, .next = next};
