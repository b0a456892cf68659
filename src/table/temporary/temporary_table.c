#include "table/temporary/temporary_table.h"

#include "base/text.h"
#include "table/temporary/summary.h"
#include "vector/value_text.h"

static void empty(const skua_temporary_table *table, skua_temporary_rows *rows) {
    for (uint32_t key = 0; key < table->definition.keys.count; key++)
        skua_unique_index_release(&rows->indexes[key]);
    for (uint32_t column = 0; column < table->definition.schema.count; column++)
        skua_column_summary_release(&rows->summaries[column]);
    skua_row_store_release(&rows->store);
}

static void release(void *object) {
    skua_temporary_table *table = object;
    empty(table, table->rows);
    empty(table, table->replacement);
}

static skua_temporary_rows *new_rows(skua_arena *arena, skua_budget *budget,
                                     const skua_temporary_definition *definition) {
    skua_temporary_rows *rows = SKUA_NEW(arena, skua_temporary_rows);
    rows->store = (skua_row_store){&definition->schema, budget};
    rows->summaries = SKUA_NEW_ARRAY(arena, skua_column_summary, definition->schema.count);
    rows->indexes = SKUA_NEW_ARRAY(arena, skua_unique_index, definition->keys.count);
    for (uint32_t key = 0; key < definition->keys.count; key++)
        rows->indexes[key] =
            (skua_unique_index){definition->keys.items[key].columns, definition->keys.items[key].nulls_collide};
    return rows;
}

skua_temporary_table *skua_temporary_table_new(skua_arena *arena, skua_budget *budget,
                                               const skua_temporary_definition *definition) {
    skua_temporary_table *table = SKUA_NEW(arena, skua_temporary_table);
    table->definition = *definition;
    table->rows = new_rows(arena, budget, &table->definition);
    table->replacement = new_rows(arena, budget, &table->definition);
    skua_arena_defer(arena, release, table);
    return table;
}

/* Constraints */

static skua_status check_not_null(skua_ctx *cx, const skua_temporary_definition *definition, const skua_batch *batch) {
    for (uint32_t column = 0; column < definition->schema.count; column++) {
        const skua_field *field = &definition->schema.items[column];
        if (field->required && skua_validity_count(batch->columns[column].validity, batch->count) < batch->count)
            return skua_fail(cx, SKUA_NOT_NULL_VIOLATION,
                             "null value in column \"%s\" of relation \"%s\" violates not-null constraint", field->name,
                             definition->name);
    }
    return SKUA_OK;
}

static size_t size_of_characters(const char *text, size_t size, uint32_t count) {
    size_t at = 0;
    for (; count > 0 && at < size; count--)
        at += skua_utf8_character_size(text + at, size - at);
    return at;
}

/* As the standard asks, spaces that do not fit are dropped. */
static skua_status fit_texts(skua_ctx *cx, skua_arena *scratch, const skua_field *field, uint32_t max_length,
                             uint32_t count, skua_vector *vector) {
    skua_string *texts = skua_arena_copy(scratch, vector->values, count * sizeof *texts);
    vector->values = texts;
    for (uint32_t row = 0; row < count; row++) {
        skua_string text = texts[row];
        if (text.length <= max_length || skua_vector_is_null(vector, row))
            continue;
        const char *bytes = skua_string_data(&text);
        size_t fitting = size_of_characters(bytes, text.length, max_length);
        for (size_t at = fitting; at < text.length; at++) {
            if (bytes[at] == ' ')
                continue;
            skua_error_set(cx, SKUA_STRING_TOO_LONG, (skua_span){0}, "value too long for type character varying(%u)",
                           max_length);
            skua_error_hint(cx, "The column is \"%s\".", field->name);
            return SKUA_FAILED;
        }
        texts[row] = skua_string_view(bytes, fitting);
    }
    return SKUA_OK;
}

static skua_status fail_duplicate(skua_ctx *cx, skua_arena *scratch, const skua_row_store *store,
                                  const skua_unique_key *key, uint32_t row) {
    enum { SHOWN_COLUMNS = 8, SHOWN_BYTES = 40 };
    const char *names = "";
    const char *values = "";
    for (uint32_t part = 0; part < SKUA_MIN(key->columns.count, SHOWN_COLUMNS); part++) {
        uint32_t column = key->columns.items[part];
        const skua_field *field = &store->schema->items[column];
        skua_value value =
            skua_vector_get(skua_row_store_column(store, row, column), field->type, row % SKUA_BATCH_ROWS);
        const char *text = skua_value_to_text(scratch, &value);
        int shown = (int)skua_utf8_clip(text, strlen(text), SHOWN_BYTES);
        names = skua_arena_format(scratch, "%s%s%s", names, part ? ", " : "", field->name);
        values =
            skua_arena_format(scratch, "%s%s%.*s%s", values, part ? ", " : "", shown, text, text[shown] ? "..." : "");
    }
    skua_error_set(cx, SKUA_UNIQUE_VIOLATION, (skua_span){0}, "duplicate key value violates unique constraint \"%s\"",
                   key->name);
    skua_error_hint(cx, "Key (%s)=(%s) already exists.", names, values);
    return SKUA_FAILED;
}

/* Changes */

static skua_temporary_rows *changing_rows(const skua_temporary_table *table) {
    return table->is_replacing ? table->replacement : table->rows;
}

static skua_status explain_failure(skua_ctx *cx) {
    if (cx->error.code == SKUA_OUT_OF_MEMORY)
        skua_error_hint(cx,
                        "Temporary tables stay in memory. Drop some, or raise the limit with SET GLOBAL memory_limit.");
    return SKUA_FAILED;
}

static skua_status store_batch(skua_ctx *cx, skua_arena *scratch, skua_temporary_table *table,
                               const skua_batch *batch) {
    skua_temporary_rows *rows = changing_rows(table);
    if (skua_row_store_append(cx, &rows->store, batch) != SKUA_OK)
        return explain_failure(cx);
    for (uint32_t key = 0; key < table->definition.keys.count; key++) {
        uint32_t duplicate;
        if (skua_unique_index_catch_up(cx, &rows->indexes[key], &rows->store, &duplicate) != SKUA_OK)
            return explain_failure(cx);
        if (duplicate != SKUA_NO_ROW)
            return fail_duplicate(cx, scratch, &rows->store, &table->definition.keys.items[key], duplicate);
    }
    return SKUA_OK;
}

void skua_temporary_table_replace(skua_temporary_table *table) {
    table->is_replacing = true;
}

skua_status skua_temporary_table_append(skua_ctx *cx, skua_arena *scratch, skua_temporary_table *table,
                                        const skua_batch *batch) {
    const skua_temporary_definition *definition = &table->definition;
    skua_batch fitted = {batch->count,
                         skua_arena_copy(scratch, batch->columns, definition->schema.count * sizeof(skua_vector))};
    for (uint32_t column = 0; column < definition->schema.count; column++)
        if (definition->max_lengths[column] > 0)
            SKUA_TRY(fit_texts(cx, scratch, &definition->schema.items[column], definition->max_lengths[column],
                               batch->count, &fitted.columns[column]));
    SKUA_TRY(check_not_null(cx, definition, &fitted));
    return store_batch(cx, scratch, table, &fitted);
}

skua_status skua_temporary_table_keep(skua_ctx *cx, skua_arena *scratch, skua_temporary_table *table,
                                      const uint64_t *dropped) {
    assert(table->is_replacing);
    const skua_row_store *old = &table->rows->store;
    for (uint32_t index = 0; index < skua_chunks_for(old->row_count); index++) {
        SKUA_TRY(skua_poll(cx));
        skua_arena_reset(scratch);
        uint32_t *rows = SKUA_TAKE_ARRAY(scratch, uint32_t, SKUA_BATCH_ROWS);
        skua_batch kept = {.columns = SKUA_TAKE_ARRAY(scratch, skua_vector, old->schema->count)};
        for (uint32_t row = 0; row < skua_chunk_rows(old->row_count, index); row++) {
            rows[kept.count] = row;
            kept.count += !dropped || !skua_bit_get(dropped, (size_t)index * SKUA_BATCH_ROWS + row);
        }
        for (uint32_t column = 0; column < old->schema->count; column++)
            kept.columns[column] = skua_vector_gather(scratch, &skua_row_store_chunks(old)[index]->columns[column],
                                                      (skua_selection){rows, kept.count});
        SKUA_TRY(store_batch(cx, scratch, table, &kept));
    }
    return SKUA_OK;
}

static void commit_rows(const skua_temporary_table *table, skua_temporary_rows *rows) {
    for (uint32_t key = 0; key < table->definition.keys.count; key++)
        skua_unique_index_commit(&rows->indexes[key]);
    skua_row_store_commit(&rows->store);
}

void skua_temporary_table_commit(skua_temporary_table *table) {
    skua_temporary_rows *rows = changing_rows(table);
    commit_rows(table, rows);
    if (table->is_replacing) {
        empty(table, table->rows);
        table->replacement = table->rows;
        table->rows = rows;
        table->is_replacing = false;
    }
}

void skua_temporary_table_roll_back(skua_temporary_table *table) {
    for (uint32_t key = 0; key < table->definition.keys.count; key++)
        skua_unique_index_roll_back(&table->rows->indexes[key], &table->rows->store);
    skua_row_store_roll_back(&table->rows->store);
    empty(table, table->replacement);
    table->is_replacing = false;
}

/* Copies */

skua_status skua_temporary_table_copy(skua_ctx *cx, skua_arena *arena, skua_temporary_table *table,
                                      skua_temporary_copy **out) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    skua_temporary_table copying = *table;
    copying.replacement = new_rows(arena, table->rows->store.budget, &table->definition);
    copying.is_replacing = true;
    if (skua_temporary_table_keep(cx, &scratch, &copying, NULL) != SKUA_OK) {
        empty(table, copying.replacement);
        return SKUA_FAILED;
    }
    commit_rows(table, copying.replacement);
    *out = skua_arena_copy(arena, &(skua_temporary_copy){table, copying.replacement}, sizeof **out);
    return SKUA_OK;
}

void skua_temporary_copy_end(skua_temporary_copy *copy, bool restores) {
    skua_temporary_table *table = copy->table;
    empty(table, restores ? table->rows : copy->rows);
    if (!restores)
        return;
    table->rows->store = copy->rows->store;
    for (uint32_t key = 0; key < table->definition.keys.count; key++)
        table->rows->indexes[key] = copy->rows->indexes[key];
}
