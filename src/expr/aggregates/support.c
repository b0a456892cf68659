#include "expr/aggregates/support.h"

skua_type skua_wants_any(skua_signature *signature, uint32_t arg) {
    if (signature->arg_types[arg].id == SKUA_UNKNOWN)
        signature->arg_types[arg] = skua_type_of(SKUA_VARCHAR);
    return signature->arg_types[arg];
}

bool skua_wants_double(skua_signature *signature, uint32_t arg) {
    if (!skua_type_is_numeric(signature->arg_types[arg]) && signature->arg_types[arg].id != SKUA_UNKNOWN)
        return false;
    signature->arg_types[arg] = skua_type_of(SKUA_DOUBLE);
    return true;
}

static skua_selection valid_rows(skua_arena *scratch, const skua_vector *vector, skua_selection selection) {
    if (!vector->validity)
        return selection;
    if (vector->form == SKUA_CONSTANT)
        return skua_vector_is_null(vector, 0) ? skua_all_rows(0) : selection;
    uint32_t *rows = SKUA_TAKE_ARRAY(scratch, uint32_t, selection.count), count = 0;
    for (uint32_t i = 0; selection.rows && i < selection.count; i++) {
        rows[count] = selection.rows[i];
        count += skua_bit_get(vector->validity, selection.rows[i]);
    }
    for (uint32_t first = 0; !selection.rows && first < selection.count; first += 64) {
        uint64_t word = vector->validity[first / 64] & UINT64_MAX >> (64 - SKUA_MIN(selection.count - first, 64));
        for (; word; word &= word - 1)
            rows[count++] = first + (uint32_t)__builtin_ctzll(word);
    }
    return count == selection.count ? selection : (skua_selection){rows, count};
}

static skua_selection places_of_rows(skua_arena *scratch, const skua_vector *vector, skua_selection valid) {
    if (vector->form == SKUA_FLAT)
        return valid;
    if (vector->form == SKUA_CONSTANT)
        return (skua_selection){SKUA_NEW_ARRAY(scratch, uint32_t, valid.count), valid.count};
    if (!valid.rows)
        return (skua_selection){vector->codes, valid.count};
    uint32_t *codes = SKUA_TAKE_ARRAY(scratch, uint32_t, valid.count);
    for (uint32_t i = 0; i < valid.count; i++)
        codes[i] = vector->codes[valid.rows[i]];
    return (skua_selection){codes, valid.count};
}

skua_selection skua_value_places(skua_arena *scratch, const skua_vector *vector, skua_selection selection) {
    return places_of_rows(scratch, vector, valid_rows(scratch, vector, selection));
}

skua_grouped_input skua_grouped_input_of(skua_arena *scratch, const skua_vector *vector, uint8_t *const *rows,
                                         uint32_t count) {
    skua_selection valid = valid_rows(scratch, vector, skua_all_rows(count));
    if (valid.rows) {
        uint8_t **kept = SKUA_TAKE_ARRAY(scratch, uint8_t *, valid.count);
        for (uint32_t i = 0; i < valid.count; i++)
            kept[i] = rows[valid.rows[i]];
        rows = kept;
    }
    return (skua_grouped_input){places_of_rows(scratch, vector, valid), rows};
}

void *skua_finish_start(const skua_aggregate_run *run, skua_physical physical, uint32_t count, skua_vector *out) {
    void *values = skua_arena_zeroed(run->scratch, count * skua_physical_width(physical));
    *out = skua_vector_flat(physical, values, NULL);
    return values;
}

void skua_finish_null(const skua_aggregate_run *run, uint32_t count, uint32_t row, skua_vector *out) {
    /* Until `finish` returns, the bitmap is its own to change. */
    uint64_t *validity = out->validity ? (uint64_t *)out->validity : skua_validity_new(run->scratch, count);
    skua_bit_clear(validity, row);
    out->validity = validity;
}

skua_status skua_state_resize(skua_ctx *cx, const skua_aggregate_run *run, skua_string_state *state, size_t size) {
    enum { LEAST_CAPACITY = 32, ROOM_FOR_FIXED_PART = 256 };
    const size_t most_bytes = UINT32_MAX - ROOM_FOR_FIXED_PART;
    skua_bytes kept = {skua_state_data(state), SKUA_MIN(state->value.length, size)};
    if (size <= SKUA_STRING_INLINE) {
        state->value = skua_string_view(kept.data, kept.size);
        state->value.length = (uint32_t)size;
        return SKUA_OK;
    }
    if (size > most_bytes)
        return skua_fail(cx, SKUA_LIMIT_EXCEEDED, "aggregate \"%s\" cannot hold more than 4 GiB for one group",
                         run->aggregate->function->name);
    if (size > state->capacity) {
        size_t doubled = SKUA_MAX(2 * SKUA_MAX(kept.size, state->capacity), LEAST_CAPACITY);
        size_t capacity = SKUA_MIN(SKUA_MAX(size, doubled), most_bytes);
        SKUA_TRY(skua_arena_alloc(cx, run->heap, capacity, 1, &state->buffer));
        state->capacity = (uint32_t)capacity;
    }
    if (kept.data != (const uint8_t *)state->buffer)
        memcpy(state->buffer, kept.data, kept.size);
    state->value.pointer = state->buffer;
    state->value.length = (uint32_t)size;
    return SKUA_OK;
}
