#include "table/scan/window.h"

typedef struct skua_window_column {
    skua_parquet_reader reader;
    uint64_t generation; /* of the rows that its vector holds */
} window_column;

static void release_window(void *object) {
    skua_window *window = object;
    for (uint32_t index = 0; index < window->column_count; index++)
        skua_parquet_reader_release(&window->columns[index].reader);
    skua_decompressor_release(&window->decompressor);
}

skua_window *skua_window_new(skua_arena *arena, const skua_scan_spec *spec) {
    skua_window *window = SKUA_NEW(arena, skua_window);
    window->column_count = spec->column_count;
    window->vectors = SKUA_NEW_ARRAY(arena, skua_vector, spec->column_count);
    window->columns = SKUA_NEW_ARRAY(arena, window_column, spec->column_count);
    window->kept = SKUA_NEW_ARRAY(arena, const uint32_t *, spec->request->filters.count + spec->slot_columns.count + 1);
    skua_arena_defer(arena, release_window, window);
    return window;
}

void skua_window_enter(skua_window *window, skua_row_group *group, int64_t first_row) {
    window->group = group;
    window->share_first_row = first_row;
}

skua_status skua_window_leave(skua_ctx *cx, skua_window *window, int64_t end_row) {
    uint64_t pages_skipped = 0;
    for (uint32_t index = 0; index < window->column_count; index++) {
        skua_parquet_reader *reader = &window->columns[index].reader;
        if (reader->chunk && skua_parquet_reader_finish(cx, reader, end_row) != SKUA_OK)
            return skua_fail_in_chunk(cx, window->group, index);
        pages_skipped += reader->pages_skipped;
        reader->pages_skipped = 0;
    }
    SKUA_COUNT(cx, window->group->file->spec->request->counters, pages_skipped, pages_skipped);
    window->group = NULL;
    return SKUA_OK;
}

void skua_window_move(skua_window *window, int64_t first_row, uint32_t count) {
    window->first_row = first_row;
    window->alive = skua_all_rows(count);
    window->first_generation = ++window->generation;
}

static const uint32_t *compose(skua_arena *scratch, const uint32_t *outer, const uint32_t *inner, uint32_t count) {
    uint32_t *rows = SKUA_TAKE_ARRAY(scratch, uint32_t, count);
#pragma GCC unroll 4
    for (size_t index = 0; index < count; index++)
        rows[index] = outer[inner[index]];
    return rows;
}

void skua_window_keep(skua_arena *scratch, skua_window *window, skua_selection kept) {
    if (kept.count == window->alive.count)
        return;
    if (kept.count > 0 && !kept.rows) {
        uint32_t *rows = SKUA_TAKE_ARRAY(scratch, uint32_t, kept.count);
        for (uint32_t index = 0; index < kept.count; index++)
            rows[index] = index;
        kept.rows = rows;
    }
    window->kept[window->generation++ - window->first_generation] = kept.rows;
    window->alive.rows = window->alive.rows ? compose(scratch, window->alive.rows, kept.rows, kept.count) : kept.rows;
    window->alive.count = kept.count;
}

/* Where the alive rows lay among those of an earlier generation. Working backwards touches only the survivors. */
static skua_selection alive_within(skua_arena *scratch, const skua_window *window, uint64_t generation) {
    size_t earliest = generation - window->first_generation;
    if (earliest == 0)
        return window->alive;
    size_t step = window->generation - window->first_generation - 1;
    const uint32_t *rows = window->kept[step];
    while (step-- > earliest)
        rows = compose(scratch, window->kept[step], rows, window->alive.count);
    return (skua_selection){rows, window->alive.count};
}

static skua_status decode(skua_ctx *cx, skua_arena *scratch, skua_window *window, uint32_t index) {
    skua_parquet_reader *reader = &window->columns[index].reader;
    if (!reader->chunk) {
        int64_t start_ns = skua_clock_monotonic_ns();
        skua_parquet_chunk *chunk = NULL;
        SKUA_TRY(skua_row_group_chunk(cx, &window->decompressor, window->group, index, &chunk));
        skua_parquet_reader_start(reader, chunk, &window->decompressor, window->share_first_row);
        window->loading_ns += skua_clock_monotonic_ns() - start_ns;
    }
    if (skua_parquet_read(cx, scratch, reader, window->first_row, window->alive, &window->vectors[index]) != SKUA_OK)
        return skua_fail_in_chunk(cx, window->group, index);
    window->loading_ns += reader->page_load_ns;
    reader->page_load_ns = 0;
    return SKUA_OK;
}

skua_status skua_window_fetch(skua_ctx *cx, skua_arena *scratch, skua_window *window, skua_positions columns) {
    const skua_data_file *file = window->group->file;
    SKUA_EACH(index, columns) {
        window_column *column = &window->columns[*index];
        skua_vector *vector = &window->vectors[*index];
        if (column->generation == window->generation)
            continue;
        if (column->generation >= window->first_generation)
            *vector = skua_vector_select(scratch, vector, alive_within(scratch, window, column->generation));
        else if (file->columns[*index].constant)
            *vector = skua_vector_constant(file->columns[*index].constant);
        else
            SKUA_TRY(decode(cx, scratch, window, *index));
        if (cx->query->settings.reference_mode)
            *vector = skua_vector_flatten(scratch, vector, file->spec->fields[*index]->type, window->alive.count);
        column->generation = window->generation;
    }
    return SKUA_OK;
}
