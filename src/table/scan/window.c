#include "table/scan/window.h"

#include "expr/cast.h"
#include "table/scan/decoded.h"

typedef struct skua_window_column {
    skua_parquet_reader reader;
    SKUA_LIST(skua_parquet_entry_reader) entry_readers; /* for each part, where the column is assembled */
    uint64_t generation;                                /* of the rows that its vector holds */
} window_column;

static void release_window(void *object) {
    skua_window *window = object;
    for (uint32_t index = 0; index < window->column_count; index++) {
        skua_parquet_reader_release(&window->columns[index].reader);
        SKUA_EACH(reader, window->columns[index].entry_readers)
            skua_parquet_entry_reader_release(reader);
    }
    skua_decompressor_release(&window->decompressor);
}

skua_window *skua_window_new(skua_arena *arena, const skua_scan_spec *spec) {
    skua_window *window = SKUA_NEW(arena, skua_window);
    window->arena = skua_arena_child(arena);
    window->column_count = spec->column_count;
    window->vectors = SKUA_NEW_ARRAY(arena, skua_vector, spec->column_count);
    window->columns = SKUA_NEW_ARRAY(arena, window_column, spec->column_count);
    window->kept = SKUA_NEW_ARRAY(arena, const uint32_t *, spec->request->filters.count + spec->slot_columns.count + 2);
    skua_arena_defer(arena, release_window, window);
    return window;
}

void skua_window_enter(skua_window *window, skua_row_group *group, int64_t first_row) {
    window->group = group;
    window->share_first_row = first_row;
    if (group->file->avro && !window->avro)
        window->avro = skua_avro_rows_new(window->arena);
    if (group->file->avro)
        skua_avro_rows_rewind(window->avro);
}

skua_status skua_window_leave(skua_ctx *cx, skua_window *window, int64_t end_row) {
    uint64_t pages_skipped = 0;
    for (uint32_t index = 0; index < window->column_count; index++) {
        skua_parquet_reader *reader = &window->columns[index].reader;
        if (reader->chunk && skua_parquet_reader_finish(cx, reader, end_row) != SKUA_OK)
            return skua_fail_in_chunk(cx, window->group, index);
        pages_skipped += reader->pages_skipped;
        reader->pages_skipped = 0;
        SKUA_EACH(part, window->columns[index].entry_readers) {
            pages_skipped += part->pages_skipped;
            part->pages_skipped = 0;
            part->chunk = NULL;
        }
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

void skua_window_start_over(skua_window *window, uint32_t count) {
    for (uint32_t index = 0; index < window->column_count; index++) {
        window->columns[index].reader.chunk = NULL;
        SKUA_EACH(part, window->columns[index].entry_readers)
            part->chunk = NULL;
    }
    window->share_first_row = window->first_row;
    skua_window_move(window, window->first_row, count);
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

static skua_status load_chunk(skua_ctx *cx, skua_window *window, uint32_t part, skua_parquet_chunk **out) {
    int64_t start_ns = skua_clock_monotonic_ns();
    SKUA_TRY(skua_row_group_chunk(cx, &window->decompressor, window->group, part, out));
    window->loading_ns += skua_clock_monotonic_ns() - start_ns;
    return SKUA_OK;
}

static bool has_later_chosen_rows(const skua_window *window) {
    const skua_row_group *group = window->group;
    int64_t next = window->first_row + skua_selection_row(window->alive, window->alive.count - 1) + 1;
    return group->file->is_sparse && skua_row_group_next_rows(group, next, group->row_count).first < group->row_count;
}

static skua_status decode_flat(skua_ctx *cx, skua_arena *scratch, skua_window *window, uint32_t index) {
    skua_parquet_reader *reader = &window->columns[index].reader;
    if (!reader->chunk) {
        uint32_t part = window->group->file->matched.columns[index].first_part;
        const skua_vector *blocks = window->group->parts[part].decoded;
        if (blocks) {
            window->vectors[index] = skua_decoded_rows(scratch, blocks, window->first_row, window->alive);
            return SKUA_OK;
        }
        skua_parquet_chunk *chunk = NULL;
        SKUA_TRY(load_chunk(cx, window, part, &chunk));
        skua_parquet_reader_start(reader, chunk, &window->decompressor, window->share_first_row);
        reader->may_peek = !has_later_chosen_rows(window);
    }
    if (skua_parquet_read(cx, scratch, reader, window->first_row, window->alive, &window->vectors[index]) != SKUA_OK)
        return skua_fail_in_chunk(cx, window->group, index);
    window->loading_ns += reader->page_load_ns;
    reader->page_load_ns = 0;
    return SKUA_OK;
}

static skua_status decode_nested(skua_ctx *cx, skua_arena *scratch, skua_window *window, uint32_t index) {
    const skua_file_column *stored = &window->group->file->matched.columns[index];
    window_column *column = &window->columns[index];
    skua_parquet_entries *parts = SKUA_TAKE_ARRAY(scratch, skua_parquet_entries, stored->part_count);
    while (column->entry_readers.count < stored->part_count)
        SKUA_PUSH(window->arena, &column->entry_readers, {0});
    for (uint32_t part = 0; part < stored->part_count; part++) {
        skua_parquet_entry_reader *reader = &column->entry_readers.items[part];
        if (!reader->chunk) {
            skua_parquet_chunk *chunk = NULL;
            SKUA_TRY(load_chunk(cx, window, stored->first_part + part, &chunk));
            skua_parquet_entry_reader_start(reader, chunk, &window->decompressor, window->share_first_row);
        }
        if (skua_parquet_read_entries(cx, scratch, reader, window->first_row, window->alive, &parts[part]) != SKUA_OK)
            return skua_fail_in_chunk(cx, window->group, index);
    }
    if (skua_parquet_assemble(cx, scratch, stored->node, parts, window->alive.count, &window->vectors[index]) !=
        SKUA_OK)
        return skua_fail_in_chunk(cx, window->group, index);
    return SKUA_OK;
}

static skua_status decode_avro(skua_ctx *cx, skua_arena *scratch, skua_window *window, uint32_t index) {
    if (window->avro_generation < window->first_generation) {
        window->avro_generation = window->generation;
        window->avro_vectors = SKUA_TAKE_ARRAY(scratch, skua_vector, window->column_count);
        SKUA_TRY(skua_avro_rows_read(cx, scratch, window->avro, window->group->file->avro, window->first_row,
                                     window->alive, window->avro_vectors));
    }
    window->vectors[index] = window->avro_vectors[index];
    if (window->avro_generation < window->generation)
        window->vectors[index] = skua_vector_select(scratch, &window->vectors[index],
                                                    alive_within(scratch, window, window->avro_generation));
    return SKUA_OK;
}

/* Only row numbers and sequence numbers are filled row by row, and both are BIGINT. */
static skua_vector fill_rows(skua_arena *scratch, const skua_window *window, const skua_fill *fill,
                             const skua_vector *stored) {
    int64_t *values = SKUA_TAKE_ARRAY(scratch, int64_t, window->alive.count);
    uint64_t first = (uint64_t)(window->group->first_row + window->first_row);
    for (uint32_t row = 0; row < window->alive.count; row++) {
        uint64_t position = fill->adds_position ? first + skua_selection_row(window->alive, row) : 0;
        values[row] = stored && !skua_vector_is_null(stored, row)
                          ? SKUA_AT(int64_t, stored->values, skua_vector_index(stored, row))
                          : (int64_t)((uint64_t)fill->value.as.i64 + position);
    }
    return skua_vector_flat(SKUA_I64, values, NULL);
}

static skua_status decode(skua_ctx *cx, skua_arena *scratch, skua_window *window, uint32_t index) {
    const skua_data_file *file = window->group->file;
    const skua_file_column *stored = &file->matched.columns[index];
    skua_vector *vector = &window->vectors[index];
    if (stored->constant)
        *vector = skua_vector_constant(stored->constant);
    else
        SKUA_TRY((file->avro ? decode_avro : stored->node ? decode_nested : decode_flat)(cx, scratch, window, index));
    if (stored->needs_cast) {
        skua_type from =
            stored->node ? stored->node->type : file->matched.parts.items[stored->first_part].conversion.type;
        skua_vector flat = skua_vector_flatten(scratch, vector, from, window->alive.count);
        if (skua_cast_stored_vector(cx, scratch, from, file->spec->fields[index]->type, &flat, window->alive.count,
                                    vector) != SKUA_OK)
            return skua_fail_in_chunk(cx, window->group, index);
    }
    const skua_written_schema *written = file->split->written;
    if (stored->needs_conversion &&
        written->convert(cx, scratch, written, file->spec->fields[index]->id, window->alive.count, vector) != SKUA_OK)
        return (file->avro ? skua_fail_in_avro_file : skua_fail_in_parquet_file)(cx, file->split->file.path);
    if (stored->fill && !stored->fill->value.is_null)
        *vector = fill_rows(scratch, window, stored->fill, stored->constant ? NULL : vector);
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
        else
            SKUA_TRY(decode(cx, scratch, window, *index));
        if (cx->query->settings.reference_mode)
            *vector = skua_vector_flatten(scratch, vector, file->spec->fields[*index]->type, window->alive.count);
        column->generation = window->generation;
    }
    return SKUA_OK;
}
