#include "format/json/write.h"

#include "format/text_output.h"

enum { SHORT_KEY_BYTES = 32 };

/* How a column's values are written, where that does not depend on the value. */
typedef enum { BY_VALUE, BARE, QUOTED, TEXT } spelling;

typedef struct member {
    const char *key; /* with the comma before it and the colon; at least SHORT_KEY_BYTES can be read */
    size_t key_size;
    skua_type type;
    spelling spelling;
} member;

struct skua_json_row_writer {
    SKUA_LIST(member) members;
    skua_json_style style;
};

static spelling spelling_of(skua_type type, bool quotes_big_numbers) {
    switch (type.id) {
    case SKUA_BOOLEAN:
    case SKUA_SMALLINT:
    case SKUA_INT: return BARE;
    case SKUA_BIGINT:
    case SKUA_DECIMAL: return quotes_big_numbers ? BY_VALUE : BARE;
    case SKUA_VARCHAR: return TEXT;
    default: return type.id >= SKUA_DATE && type.id <= SKUA_INTERVAL ? QUOTED : BY_VALUE;
    }
}

const skua_json_row_writer *skua_json_row_writer_new(skua_arena *arena, skua_fields fields, skua_zone zone,
                                                     bool quotes_big_numbers) {
    skua_json_row_writer *self = SKUA_NEW(arena, skua_json_row_writer);
    self->style = (skua_json_style){zone, .quotes_big_numbers = quotes_big_numbers};
    SKUA_EACH(field, fields) {
        SKUA_SCOPED(skua_buffer) text = {0};
        skua_json_key(&(skua_json_writer){&text, .after_value = field > fields.items}, field->name);
        char *key = memcpy(skua_arena_zeroed(arena, text.size + SHORT_KEY_BYTES), skua_buffer_text(&text), text.size);
        SKUA_PUSH(arena, &self->members, {key, text.size, field->type, spelling_of(field->type, quotes_big_numbers)});
    }
    return self;
}

/* 0xC2 and 0xE2 start the line breaks of Unicode. */
SKUA_INLINE skua_text_lanes find_escapes(skua_text_lanes bytes, const void *context) {
    return (skua_text_lanes)((bytes < ' ') | (bytes == '"') | (bytes == '\\') | ((bytes & 0xDF) == 0xC2));
}

/* False if the text may need escapes. */
SKUA_INLINE bool put_plain_text(const skua_string *text, skua_buffer *out) {
    char *to = skua_output_room(out, text->length + 2 + sizeof(skua_text_lanes));
    if (!to || skua_output_copy_and_test(to + 1, text, find_escapes, NULL))
        return false;
    to[0] = to[text->length + 1] = '"';
    out->size += text->length + 2;
    return true;
}

SKUA_INLINE void put_member(const skua_json_row_writer *self, const member *m, const skua_vector *vector, uint32_t row,
                            skua_buffer *out) {
    char *to = skua_output_room(out, m->key_size + SKUA_VALUE_TEXT_SIZE + 2);
    if (!to)
        return;
    if (m->key_size <= SHORT_KEY_BYTES)
        memcpy(to, m->key, SHORT_KEY_BYTES);
    else
        memcpy(to, m->key, m->key_size);
    to += m->key_size;
    if (skua_vector_is_null(vector, row)) {
        skua_output_end_at(out, stpcpy(to, "null"));
        return;
    }
    if (m->spelling == BARE || m->spelling == QUOTED) {
        *to = '"';
        to = skua_output_scalar(to + (m->spelling == QUOTED), self->style.zone, &m->type, vector, row);
        *to = '"';
        skua_output_end_at(out, to + (m->spelling == QUOTED));
        return;
    }
    skua_output_end_at(out, to);
    if (m->spelling == TEXT &&
        put_plain_text(&SKUA_AT(skua_string, vector->values, skua_vector_index(vector, row)), out))
        return;
    skua_value value = skua_vector_get(vector, m->type, row);
    skua_value_write_json(&(skua_json_writer){out}, &value, self->style);
}

void skua_json_write_row(const skua_json_row_writer *writer, const skua_batch *batch, uint32_t row, skua_buffer *out) {
    skua_buffer_append_byte(out, '{');
    for (uint32_t column = 0; column < writer->members.count; column++)
        put_member(writer, &writer->members.items[column], &batch->columns[column], row, out);
    skua_buffer_append_byte(out, '}');
}
