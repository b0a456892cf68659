#include "table/files/json/rows.h"

#include "format/json/convert.h"
#include "table/files/json/sample.h"
#include "table/files/target.h"
#include "vector/json_walk.h"

typedef struct column {
    const char *name;
    uint32_t position; /* in the batch */
    skua_json_target target;
    uint8_t *values;
    uint64_t *validity;
} column;

typedef struct reader {
    const skua_json_table *table;
    skua_json_tape tape;
    skua_json_keys keys; /* of all the stored columns */
    column **by_key;     /* NULL for one that is not read */
    SKUA_LIST(column *) columns;
    SKUA_LIST(column *) required;
    bool refuses_other_keys;
} reader;

static void *start(skua_arena *arena, skua_text_table *text, skua_positions fields) {
    const skua_json_table *table = SKUA_CONTAINER(text, const skua_json_table, text);
    reader *r = SKUA_NEW(arena, reader);
    *r = (reader){
        table, {.arena = arena}, table->record.keys, .by_key = SKUA_NEW_ARRAY(arena, column *, table->stored.count)};
    uint32_t unread_count = 0;
    for (uint32_t key = 0; key < table->stored.count; key++)
        unread_count += text->base.schema.items[key].id < 0;
    for (uint32_t position = 0; position < fields.count; position++) {
        uint32_t key = fields.items[position];
        const skua_field *field = &text->base.schema.items[key];
        if (field->id >= 0)
            continue;
        column made = {field->name, position, table->record.children[key]};
        r->by_key[key] = skua_arena_copy(arena, &made, sizeof made);
        SKUA_PUSH(arena, &r->columns, r->by_key[key]);
        if (table->stored.items[key].required)
            SKUA_PUSH(arena, &r->required, r->by_key[key]);
        unread_count--;
    }
    r->refuses_other_keys = table->lists_every_key && unread_count == 0;
    return r;
}

static skua_status fail_in_record(skua_ctx *cx, const reader *r, const skua_text_block *block, const skua_json *place) {
    skua_error_hint(cx, r->table->text.set.target.count > 0
                            ? "To load a part of the records, use INSERT with a SELECT from read_json."
                            : "Guess from every record with sample_size => -1, or name the keys to read with columns.");
    return skua_text_block_fail(cx, block, place->text, NULL);
}

static skua_status fail_guess(skua_ctx *cx, const skua_text_block *block, const skua_json *place, const column *c) {
    if (c->target.is_guessed)
        skua_error_hint(
            cx, "Guess from every record with sample_size => -1, or state the type with types => {'name': 'VARCHAR'}.");
    return skua_text_block_fail(cx, block, place->text, c->name);
}

SKUA_INLINE skua_status put_value(skua_ctx *cx, skua_arena *scratch, const skua_text_block *block, const column *c,
                                  uint32_t row, const skua_json *value) {
    if (value->kind == SKUA_JSON_NULL)
        return SKUA_OK;
    skua_bit_set(c->validity, row);
    if (skua_json_convert(cx, scratch, &c->target, value, c->values + row * skua_physical_width(c->target.physical)) !=
        SKUA_OK)
        return fail_guess(cx, block, value, c);
    return SKUA_OK;
}

static skua_status put_members(skua_ctx *cx, skua_arena *scratch, const reader *r, const skua_text_block *block,
                               uint32_t row, const skua_json *record) {
    if (record->kind != SKUA_JSON_OBJECT && record->kind != SKUA_JSON_NULL) {
        skua_error_set(cx, SKUA_INVALID_TEXT, (skua_span){0}, "a record is not an object");
        return fail_in_record(cx, r, block, record);
    }
    if (r->columns.count == 0 && !r->refuses_other_keys)
        return SKUA_OK;
    int32_t found = -1;
    for (const skua_json *key = record + 1; key < record + record->extent; key += 1 + key[1].extent) {
        found = skua_json_keys_find(&r->keys, skua_json_view(scratch, key), (uint32_t)(found + 1));
        const column *c = found < 0 ? NULL : r->by_key[found];
        if (found < 0 && r->refuses_other_keys && skua_json_is_set(key + 1)) {
            skua_json_set_key_error(cx, key,
                                    r->table->text.set.target.count > 0 ? "is not among the columns to fill"
                                                                        : "is not among the guessed columns");
            return fail_in_record(cx, r, block, key);
        }
        if (c && skua_bit_get(c->validity, row)) {
            skua_json_set_key_error(cx, key, "is given twice");
            return skua_text_block_fail(cx, block, key->text, NULL);
        }
        if (c)
            SKUA_TRY(put_value(cx, scratch, block, c, row, key + 1));
    }
    SKUA_EACH(c, r->required) {
        if (skua_bit_get((*c)->validity, row))
            continue;
        skua_target_set_null_error(cx);
        return skua_text_block_fail(cx, block, record->text, (*c)->name);
    }
    return SKUA_OK;
}

static skua_status read_batch(skua_ctx *cx, skua_arena *scratch, void *local, uint32_t file,
                              const skua_text_block *block, skua_bytes *rest, skua_batch *out) {
    reader *r = local;
    /* Every record takes a byte, so a small file of many columns does not pay for whole batches. */
    uint32_t room = (uint32_t)SKUA_MIN((size_t)cx->query->settings.debug_batch_rows, rest->size);
    SKUA_EACH(c, r->columns) {
        (*c)->values = skua_arena_zeroed(scratch, room * skua_physical_width((*c)->target.physical));
        (*c)->validity = SKUA_NEW_ARRAY(scratch, uint64_t, skua_bit_words(room));
    }
    skua_json_layout layout = *(const skua_json_layout *)block->file->format;
    for (out->count = 0; out->count < room && rest->size > 0; out->count++) {
        const skua_json *record;
        if (skua_json_next_record(cx, &r->tape, layout, rest->data == block->text.data, rest, &record) != SKUA_OK)
            return skua_json_fail_in_block(cx, block, rest->data);
        if (!record)
            break;
        if (r->table->are_keys)
            SKUA_TRY(put_members(cx, scratch, r, block, out->count, record));
        else if (r->by_key[0])
            SKUA_TRY(put_value(cx, scratch, block, r->by_key[0], out->count, record));
    }
    SKUA_EACH(c, r->columns) {
        bool has_nulls = skua_validity_count((*c)->validity, out->count) < out->count;
        out->columns[(*c)->position] =
            skua_vector_flat((*c)->target.physical, (*c)->values, has_nulls ? (*c)->validity : NULL);
    }
    return SKUA_OK;
}

const skua_text_format skua_json_rows = {.start = start, .read = read_batch};
