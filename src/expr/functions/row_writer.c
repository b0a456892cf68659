#include "expr/functions/row_writer.h"

#include <utf8proc.h>

#include "base/text.h"
#include "vector/pack.h"

void skua_write_code_point(skua_row_writer *w, int32_t code_point) {
    uint8_t bytes[4];
    skua_buffer_append(&w->text, bytes, (size_t)utf8proc_encode_char(code_point, bytes));
}

skua_status skua_give_written(skua_row_writer *w) {
    SKUA_TRY(skua_buffer_check(w->cx, &w->text));
    const void *bytes = w->text.block.data;
    skua_string *result = w->result;
    *result = skua_string_view(bytes, w->text.size);
    if (w->text.size > SKUA_STRING_INLINE) {
        char *room;
        SKUA_TRY(skua_string_room(w->cx, w->call, w->text.size, &room));
        result->pointer = memcpy(room, bytes, w->text.size);
    }
    return SKUA_OK;
}

skua_status skua_give_null(skua_row_writer *w) {
    if (!w->validity)
        w->validity = skua_validity_new(w->call->scratch, w->call->count);
    skua_bit_clear(w->validity, w->row);
    return SKUA_OK;
}

skua_status skua_give_if_utf8(skua_row_writer *w, skua_slice bytes) {
    if (!skua_utf8_is_valid(bytes.at, skua_slice_size(bytes)))
        return skua_fail(w->cx, SKUA_INVALID_ENCODING, "invalid byte sequence for encoding \"UTF8\"");
    return skua_give_view(bytes, w->result);
}

void skua_write_item(skua_row_writer *w, skua_slice item) {
    uint32_t place = (uint32_t)(w->items.size / sizeof(skua_string));
    if (!item.at)
        skua_buffer_append(&w->nulls, &place, sizeof place);
    skua_string view = item.at ? skua_string_view(item.at, skua_slice_size(item)) : (skua_string){0};
    skua_buffer_append(&w->items, &view, sizeof view);
}

skua_row_writer skua_row_writer_open(skua_ctx *cx, const skua_call *call, skua_vector *out) {
    skua_physical physical = skua_type_physical(call->expr->type);
    skua_buffer empty = skua_buffer_for(cx);
    void *results = memset(skua_call_result(call, physical, out), 0, call->count * skua_physical_width(physical));
    skua_row_writer w = {.cx = cx, .call = call, .result = results, .text = empty, .items = empty, .nulls = empty};
    if (physical == SKUA_NESTED)
        w.offsets = SKUA_NEW_ARRAY(call->scratch, uint32_t, call->count + 1);
    return w;
}

static skua_status pack_arrays(const skua_row_writer *w, skua_vector *out) {
    SKUA_TRY(skua_buffer_check(w->cx, &w->items));
    SKUA_TRY(skua_buffer_check(w->cx, &w->nulls));
    size_t count = w->items.size / sizeof(skua_string);
    if (count > INT32_MAX)
        return skua_fail(w->cx, SKUA_LIMIT_EXCEEDED, "the arrays of function \"%s\" have too many items",
                         w->call->expr->function->name);
    uint64_t *validity = NULL;
    if (w->nulls.size > 0) {
        SKUA_TRY(skua_arena_alloc(w->cx, w->call->scratch, skua_bit_words(count), sizeof *validity, &validity));
        memset(validity, 0xFF, skua_bit_words(count) * sizeof *validity);
        for (size_t at = 0; at < w->nulls.size; at += sizeof(uint32_t))
            skua_bit_clear(validity, skua_load_u32(w->nulls.block.data + at));
    }
    static const skua_string none;
    skua_type type = w->call->expr->type;
    skua_vector items = skua_vector_flat(skua_type_physical(type.children->items[0].type),
                                         count > 0 ? (const void *)w->items.block.data : &none, validity);
    return skua_pack(w->cx, w->call->scratch, type, &(skua_unpacked){w->call->count, w->validity, w->offsets, &items},
                     out);
}

skua_status skua_row_writer_close(skua_row_writer *w, skua_vector *out) {
    out->validity = w->validity;
    return w->offsets ? pack_arrays(w, out) : SKUA_OK;
}

void skua_row_writer_release(skua_row_writer *w) {
    skua_buffer_release(&w->text);
    skua_buffer_release(&w->items);
    skua_buffer_release(&w->nulls);
}
