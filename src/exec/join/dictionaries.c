#include "exec/join/dictionaries.h"

#include "exec/join/gatherer.h"
#include "rows/group_table.h"

enum { USES_WORTH_AN_ENTRY = 4, MOST_ENCODED_ROWS = 1 << 20, AVAILABLE_BYTES_FOR_A_VALUE = 2048 };

/* ---- The build's texts ---- */

/* Encoding copies the texts, and so does each function of them on each worker. None of that can spill. */
static bool has_room_for_copies(const skua_ctx *cx, const skua_join *j) {
    enum { COPIES_FOR_A_WORKER = 8 };
    size_t held_bytes = 0;
    SKUA_EACH(local, j->build.locals)
        held_bytes += ((const skua_gatherer *)*local)->heap->budget->used_bytes;
    return held_bytes * COPIES_FOR_A_WORKER <=
           skua_budget_available(&cx->query->budget) / (size_t)cx->query->settings.threads;
}

static bool is_worth_encoding(const skua_ctx *cx, const skua_join *j) {
    size_t value_count = j->table_row_count * j->table.layout->views.count;
    return !cx->query->settings.reference_mode && !j->postponed && !j->is_deferred && !j->inequalities &&
           j->table.method != SKUA_JOIN_BY_BITMAP && value_count > 0 && j->table_row_count <= MOST_ENCODED_ROWS &&
           (double)(j->table_row_count * USES_WORTH_AN_ENTRY) <= j->spec.node->estimated_rows &&
           j->pages.count == j->keyed_page_count && has_room_for_copies(cx, j) &&
           value_count * AVAILABLE_BYTES_FOR_A_VALUE <= skua_budget_available(&cx->query->budget);
}

skua_status skua_join_plan_dictionaries(skua_ctx *cx, skua_join *j, size_t *item_count) {
    const skua_row_layout *layout = j->table.layout;
    *item_count = 0;
    if (!is_worth_encoding(cx, j))
        return SKUA_OK;
    j->dictionaries = SKUA_NEW_ARRAY(j->table_arena, skua_built_dictionary, layout->column_count);
    for (uint32_t column = layout->key_count; column < layout->column_count; column++)
        if (layout->columns[column].physical == SKUA_STRING)
            SKUA_TRY(skua_arena_alloc(cx, j->table_arena, j->table_row_count + 1, sizeof(skua_string),
                                      &j->dictionaries[column].entries));
    *item_count = layout->column_count;
    return SKUA_OK;
}

/* A group's extra bytes are its code plus one. A row's code takes the place of its view. */
static skua_status encode_rows(skua_ctx *cx, skua_arena *scratch, skua_group_table *texts,
                               const skua_row_column *column, uint8_t *const *rows, uint32_t count,
                               skua_built_dictionary *built) {
    skua_vector values = skua_rows_read(scratch, column, rows, count);
    uint8_t **groups = SKUA_TAKE_ARRAY(scratch, uint8_t *, count);
    SKUA_TRY(skua_group_table_find(cx, scratch, texts, &values, count, groups));
    for (uint32_t index = 0; index < count; index++) {
        uint32_t *number = (uint32_t *)(void *)(groups[index] + texts->layout->extra_offset);
        if (*number == 0 && !skua_vector_is_null(&values, index)) {
            built->entries[built->dictionary.count] = SKUA_AT(skua_string, values.values, index);
            *number = ++built->dictionary.count;
        }
        skua_row_view(rows[index], column->offset)->length = *number - 1;
    }
    return SKUA_OK;
}

static void encode_nulls(const skua_join *j, const skua_row_column *column, uint32_t code) {
    size_t row_size = j->table.layout->row_size;
    SKUA_EACH(page, j->pages) {
        for (uint8_t *row = (*page)->rows; row < (*page)->rows + (*page)->count * row_size; row += row_size)
            if (skua_row_is_null(column, row))
                skua_row_view(row, column->offset)->length = code;
    }
}

skua_status skua_join_encode_column(skua_ctx *cx, skua_arena *scratch, skua_join *j, size_t item) {
    skua_built_dictionary *built = &j->dictionaries[item];
    skua_row_column *column = &j->table.layout->columns[item];
    if (!built->entries)
        return SKUA_OK;
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    skua_group_table *texts = skua_group_table_new_whole(
        cx, &arena, skua_row_layout_new(&arena, (skua_types){&column->type, 1, 1}, 1, sizeof(uint64_t)));
    skua_arena_mark mark = skua_arena_save(scratch);
    SKUA_EACH(page, j->pages) {
        SKUA_TRY(skua_poll(cx));
        for (skua_row_cursor cursor = {.page = *page}; cursor.row < (*page)->count; skua_arena_rewind(scratch, mark)) {
            uint8_t **rows = SKUA_TAKE_ARRAY(scratch, uint8_t *, SKUA_BATCH_ROWS);
            uint32_t count = skua_row_cursor_next(&cursor, j->table.layout->row_size, SKUA_BATCH_ROWS, rows);
            SKUA_TRY(encode_rows(cx, scratch, texts, column, rows, count, built));
        }
    }
    if (column->has_nulls)
        encode_nulls(j, column, built->dictionary.count);
    built->entries[built->dictionary.count] = (skua_string){0};
    built->dictionary.identity = skua_dictionary_identity();
    return SKUA_OK;
}

skua_vector skua_join_read_built(skua_arena *scratch, const skua_join *j, uint32_t column, uint8_t *const *rows,
                                 uint32_t count) {
    const skua_row_column *stored = &j->table.layout->columns[column];
    if (!j->dictionaries || !j->dictionaries[column].entries)
        return skua_rows_read(scratch, stored, rows, count);
    skua_row_column code = {
        .physical = SKUA_I32, .has_nulls = stored->has_nulls, .offset = stored->offset, .null_bit = stored->null_bit};
    skua_vector codes = skua_rows_read(scratch, &code, rows, count);
    return (skua_vector){.form = SKUA_DICTIONARY,
                         .physical = SKUA_STRING,
                         .values = j->dictionaries[column].entries,
                         .validity = codes.validity,
                         .codes = codes.values,
                         .dictionary = j->dictionaries[column].dictionary};
}

/* ---- The probe's keys ---- */

static skua_status match_entries(skua_ctx *cx, skua_arena *scratch, const skua_join_table *table,
                                 const skua_vector *key, skua_block *block) {
    size_t total = (size_t)key->dictionary.count + 1;
    SKUA_TRY(skua_block_ensure(cx, block, total * sizeof(uint8_t *)));
    uint8_t **matches = memset(block->data, 0, total * sizeof(uint8_t *));
    skua_arena_mark mark = skua_arena_save(scratch);
    for (size_t first = 0; first < total; first += SKUA_BATCH_ROWS, skua_arena_rewind(scratch, mark)) {
        uint32_t count = (uint32_t)SKUA_MIN(total - first, SKUA_BATCH_ROWS);
        uint64_t *validity = first + count == total ? skua_validity_new(scratch, count) : NULL;
        if (validity)
            skua_bit_clear(validity, count - 1);
        skua_vector entries = skua_vector_flat(
            key->physical, (const uint8_t *)key->values + first * skua_physical_width(key->physical), validity);
        skua_join_search search = skua_join_search_start(cx, scratch, table, &entries, count);
        for (uint32_t index = 0; index < search.candidates.count; index++)
            matches[first + skua_selection_row(search.candidates, index)] = search.chains[index];
    }
    return SKUA_OK;
}

skua_status skua_join_search_by_entry(skua_ctx *cx, skua_arena *scratch, const skua_join_table *table,
                                      skua_entry_matches *matches, skua_vector *keys, uint32_t count,
                                      skua_join_search *out) {
    bool has_entries = table->is_unique && table->layout->key_count == 1 && keys->form == SKUA_DICTIONARY;
    if (has_entries) {
        if (matches->dictionary_identity != keys->dictionary.identity)
            *matches = (skua_entry_matches){.dictionary_identity = keys->dictionary.identity, .rows = matches->rows};
        matches->rows_seen += count;
        if (!matches->is_ready && matches->rows_seen >= (uint64_t)keys->dictionary.count * USES_WORTH_AN_ENTRY) {
            SKUA_TRY(match_entries(cx, scratch, table, keys, &matches->rows));
            matches->is_ready = true;
        }
    }
    if (!has_entries || !matches->is_ready) {
        *out = skua_join_search_start(cx, scratch, table, keys, count);
        return SKUA_OK;
    }
    uint8_t *const *by_code = (uint8_t *const *)(void *)matches->rows.data;
    const uint32_t *codes = keys->codes;
    uint32_t *rows = SKUA_TAKE_ARRAY(scratch, uint32_t, count), found = 0;
    uint8_t **partners = SKUA_TAKE_ARRAY(scratch, uint8_t *, count);
    for (uint32_t row = 0; row < count; row++) {
        uint8_t *partner = by_code[codes[row]];
        rows[found] = row;
        partners[found] = partner;
        found += partner != NULL;
    }
    *out = (skua_join_search){.candidates = {found == count ? NULL : rows, found}, .chains = partners};
    return SKUA_OK;
}
