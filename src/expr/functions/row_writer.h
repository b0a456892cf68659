/* expr/functions/row_writer.h: runs a function of text row by row, when a result may be NULL, an array, or of a size
 * that is known only once it is written. It polls as the bytes of the arguments go by, because all rows of a batch can
 * share one huge text. */
#pragma once

#include "base/buffer.h"
#include "expr/functions/slices.h"

typedef struct skua_row_writer {
    skua_ctx *cx;
    const skua_call *call;
    uint32_t row;
    void *result;       /* zeroed; unused for an array */
    skua_buffer text;   /* empty when a row starts */
    skua_buffer items;  /* of all the batch's arrays, as skua_string */
    skua_buffer nulls;  /* the places of the items that are NULL, as uint32_t */
    uint64_t *validity; /* NULL until a result is NULL */
    uint32_t *offsets;
    size_t unpolled_bytes;
} skua_row_writer;

typedef skua_status skua_write_fn(skua_row_writer *w);

SKUA_INLINE uint32_t skua_row_arg_count(const skua_row_writer *w) {
    return w->call->expr->arg_count;
}

SKUA_INLINE skua_slice skua_row_text(const skua_row_writer *w, size_t arg) {
    return skua_slice_arg(w->call, arg, w->row);
}

SKUA_INLINE skua_slice skua_row_text_or(const skua_row_writer *w, size_t arg, const char *absent) {
    return arg < skua_row_arg_count(w) ? skua_row_text(w, arg) : skua_slice_of_text(absent);
}

SKUA_INLINE int64_t skua_row_bigint(const skua_row_writer *w, size_t arg) {
    return SKUA_ARG(int64_t, w->call, arg, w->row);
}

SKUA_INLINE int64_t skua_row_bigint_or(const skua_row_writer *w, size_t arg, int64_t absent) {
    return arg < skua_row_arg_count(w) ? skua_row_bigint(w, arg) : absent;
}

SKUA_INLINE bool skua_row_is_null(const skua_row_writer *w, size_t arg) {
    return skua_vector_is_null(&w->call->args[arg], w->row);
}

SKUA_INLINE void skua_write(skua_row_writer *w, skua_slice text) {
    if (text.at < text.end)
        skua_buffer_append(&w->text, text.at, skua_slice_size(text));
}

SKUA_INLINE void skua_write_byte(skua_row_writer *w, char byte) {
    skua_buffer_append_byte(&w->text, byte);
}

void skua_write_code_point(skua_row_writer *w, int32_t code_point);

/* Each of these ends a row. */
SKUA_MUST skua_status skua_give_written(skua_row_writer *w);
SKUA_MUST skua_status skua_give_null(skua_row_writer *w);
SKUA_MUST skua_status skua_give_if_utf8(skua_row_writer *w, skua_slice bytes);

SKUA_INLINE skua_status skua_give_int(skua_row_writer *w, size_t number) {
    *(int32_t *)w->result = (int32_t)number;
    return SKUA_OK;
}

SKUA_INLINE skua_status skua_give_boolean(skua_row_writer *w, bool truth) {
    *(uint8_t *)w->result = truth;
    return SKUA_OK;
}

/* Adds to the row's array. The bytes must last for the batch; an item with no `at` is NULL. */
void skua_write_item(skua_row_writer *w, skua_slice item);

skua_row_writer skua_row_writer_open(skua_ctx *cx, const skua_call *call, skua_vector *out);
SKUA_MUST skua_status skua_row_writer_close(skua_row_writer *w, skua_vector *out);
void skua_row_writer_release(skua_row_writer *w);

/* Counts work that is about to be done, and polls now and then. */
SKUA_INLINE skua_status skua_row_work(skua_row_writer *w, size_t bytes) {
    enum { BYTES_BETWEEN_POLLS = 1 << 16 };
    w->unpolled_bytes += bytes;
    if (w->unpolled_bytes < BYTES_BETWEEN_POLLS)
        return SKUA_OK;
    w->unpolled_bytes = 0;
    return skua_poll(w->cx);
}

/* `function` inlines. It gets each row without a NULL argument, or every row if the function sees NULLs. */
SKUA_INLINE skua_status skua_write_each_row(skua_ctx *cx, const skua_call *call, skua_write_fn *function,
                                            skua_vector *out) {
    SKUA_SCOPED(skua_row_writer) w = skua_row_writer_open(cx, call, out);
    const uint64_t *wanted = call->expr->function->sees_nulls ? NULL : call->validity;
    size_t width = skua_physical_width(out->physical);
    for (; w.row < call->count; w.row++, w.result = (char *)w.result + width) {
        if (!wanted || skua_bit_get(wanted, w.row)) {
            for (size_t arg = 0; arg < call->expr->arg_count; arg++)
                if (call->args[arg].physical == SKUA_STRING && !skua_row_is_null(&w, arg))
                    SKUA_TRY(skua_row_work(&w, SKUA_ARG(skua_string, call, arg, w.row).length));
            w.text.size = 0;
            SKUA_TRY(function(&w));
        }
        if (w.offsets)
            w.offsets[w.row + 1] = (uint32_t)(w.items.size / sizeof(skua_string));
    }
    return skua_row_writer_close(&w, out);
}

/* Defines `run_NAME` from `write_NAME`. */
#define SKUA_WRITING_FUNCTION(name) \
    static skua_status run_##name(skua_ctx *cx, const skua_call *call, skua_vector *out) { \
        return skua_write_each_row(cx, call, write_##name, out); \
    }
