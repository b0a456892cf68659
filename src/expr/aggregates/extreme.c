/* The aggregates that keep one of their values: min, max, bool_and, bool_or and any_value.
 * A state is the value at its full width and then a byte that says whether there is one; for strings see aggregate.h.
 */
#include "expr/aggregates/support.h"
#include "expr/functions/support.h"
#include "kernel/reduce.h"

typedef enum { KEEP_LEAST, KEEP_GREATEST, KEEP_FIRST } keep_rule;

SKUA_INLINE size_t seen_offset(skua_physical physical) {
    return skua_physical_is_view(physical) ? offsetof(skua_string_state, seen) : skua_physical_width(physical);
}

/* A buffer at least doubles when it grows, so a state leaves behind no more than it uses. */
static skua_status keep_string(skua_ctx *cx, skua_arena *heap, skua_string_state *state, const skua_string *value) {
    if (value->length <= SKUA_STRING_INLINE) {
        state->value = *value;
        return SKUA_OK;
    }
    if (value->length > state->capacity) {
        size_t capacity = SKUA_MIN(SKUA_MAX(value->length, 2 * (size_t)state->capacity), UINT32_MAX);
        SKUA_TRY(skua_arena_alloc(cx, heap, capacity, 1, &state->buffer));
        state->capacity = (uint32_t)capacity;
    }
    state->value = skua_string_view(memcpy(state->buffer, value->pointer, value->length), value->length);
    return SKUA_OK;
}

/* Copies both sides first, since a 128-bit value in a state is not aligned for its type. */
SKUA_INLINE bool beats(skua_physical physical, keep_rule rule, const void *challenger, const void *holder) {
    skua_value a, b;
    memcpy(&a.as, challenger, skua_physical_width(physical));
    memcpy(&b.as, holder, skua_physical_width(physical));
    return rule == KEEP_LEAST ? skua_less(physical, &a.as, 0, &b.as, 0)
                              : rule == KEEP_GREATEST && skua_less(physical, &b.as, 0, &a.as, 0);
}

/* Without a branch: in small groups a value wins about as often as not. */
SKUA_INLINE void offer_integer(bool is_wide, keep_rule rule, uint8_t *state, const void *value) {
    size_t width = is_wide ? 8 : 4;
    int64_t challenger = is_wide ? (int64_t)skua_load_u64(value) : (int32_t)skua_load_u32(value);
    int64_t holder = is_wide ? (int64_t)skua_load_u64(state) : (int32_t)skua_load_u32(state);
    holder = challenger ^ ((challenger ^ holder) & -(int64_t)state[width]);
    holder = rule == KEEP_LEAST ? SKUA_MIN(holder, challenger) : SKUA_MAX(holder, challenger);
    memcpy(state, &holder, width);
    state[width] = true;
}

SKUA_INLINE skua_status offer(skua_ctx *cx, skua_arena *heap, skua_physical physical, keep_rule rule, uint8_t *state,
                              const void *value) {
    if ((physical == SKUA_I32 || physical == SKUA_I64) && rule != KEEP_FIRST) {
        offer_integer(physical == SKUA_I64, rule, state, value);
        return SKUA_OK;
    }
    if (state[seen_offset(physical)] && !beats(physical, rule, value, state))
        return SKUA_OK;
    if (skua_physical_is_view(physical))
        SKUA_TRY(keep_string(cx, heap, (skua_string_state *)(void *)state, value));
    else
        memcpy(state, value, skua_physical_width(physical));
    state[seen_offset(physical)] = true;
    return SKUA_OK;
}

SKUA_INLINE skua_status update(skua_ctx *cx, skua_physical physical, keep_rule rule, const skua_aggregate_run *run,
                               const skua_vector *args, uint8_t *const *rows, uint32_t count) {
    skua_grouped_input input = skua_grouped_input_of(run->scratch, args, rows, count);
    const char *values = args->values;
    size_t offset = run->offset;
    bool is_narrow = physical == SKUA_I128 && args->physical == SKUA_I64;
    for (uint32_t i = 0; i < input.places.count; i++) {
        size_t place = skua_selection_row(input.places, i);
        skua_i128 widened = is_narrow ? ((const int64_t *)args->values)[place] : 0;
        const void *value = is_narrow ? (const void *)&widened : values + place * skua_physical_width(physical);
        SKUA_TRY(offer(cx, run->heap, physical, rule, input.rows[i] + offset, value));
    }
    return SKUA_OK;
}

SKUA_INLINE skua_status update_one(skua_ctx *cx, skua_physical physical, keep_rule rule, const skua_aggregate_run *run,
                                   const skua_vector *args, skua_selection selection, uint8_t *row) {
    skua_selection places = skua_value_places(run->scratch, args, selection);
    if (places.count == 0)
        return SKUA_OK;
    if (rule == KEEP_FIRST)
        places.count = 1;
    skua_value found;
    const void *best = &found.as;
    if (physical == SKUA_I32) {
        found.as.i32 = SKUA_KERNELS(cx, reduce)->extreme_i32(args->values, places, rule == KEEP_GREATEST);
    } else if (physical == SKUA_I64) {
        found.as.i64 = SKUA_KERNELS(cx, reduce)->extreme_i64(args->values, places, rule == KEEP_GREATEST);
    } else if (physical == SKUA_I128 && args->physical == SKUA_I64) {
        found.as.i128 = SKUA_KERNELS(cx, reduce)->extreme_i64(args->values, places, rule == KEEP_GREATEST);
    } else {
        const char *values = args->values;
        size_t width = skua_physical_width(physical);
        best = values + skua_selection_row(places, 0) * width;
        for (uint32_t i = 1; i < places.count; i++)
            if (beats(physical, rule, values + skua_selection_row(places, i) * width, best))
                best = values + skua_selection_row(places, i) * width;
    }
    return offer(cx, run->heap, physical, rule, row + run->offset, best);
}

SKUA_INLINE skua_status merge(skua_ctx *cx, skua_physical physical, keep_rule rule, const skua_aggregate_run *run,
                              uint8_t *const *sources, uint8_t *const *rows, uint32_t count) {
    for (size_t i = 0; i < count; i++) {
        const uint8_t *source = sources[i] + run->offset;
        if (source[seen_offset(physical)])
            SKUA_TRY(offer(cx, run->heap, physical, rule, rows[i] + run->offset, source));
    }
    return SKUA_OK;
}

SKUA_INLINE skua_status finish(skua_physical physical, const skua_aggregate_run *run, uint8_t *const *rows,
                               uint32_t count, skua_vector *out) {
    size_t width = skua_physical_width(physical);
    char *results = skua_finish_start(run, physical, count, out);
    for (uint32_t i = 0; i < count; i++) {
        const uint8_t *state = rows[i] + run->offset;
        memcpy(results + i * width, state, width);
        if (!state[seen_offset(physical)])
            skua_finish_null(run, count, i, out);
    }
    return SKUA_OK;
}

#define INSTANCE(P, RULE) \
    static skua_status update_##P##_##RULE(skua_ctx *cx, const skua_aggregate_run *run, const skua_vector *args, \
                                           uint8_t *const *rows, uint32_t count) { \
        return update(cx, P, RULE, run, args, rows, count); \
    } \
    static skua_status update_one_##P##_##RULE(skua_ctx *cx, const skua_aggregate_run *run, const skua_vector *args, \
                                               skua_selection selection, uint8_t *row) { \
        return update_one(cx, P, RULE, run, args, selection, row); \
    } \
    static skua_status merge_##P##_##RULE(skua_ctx *cx, const skua_aggregate_run *run, uint8_t *const *sources, \
                                          uint8_t *const *rows, uint32_t count) { \
        return merge(cx, P, RULE, run, sources, rows, count); \
    }

#define INSTANCES(P) \
    INSTANCE(P, KEEP_LEAST) \
    INSTANCE(P, KEEP_GREATEST) \
    INSTANCE(P, KEEP_FIRST) \
    static skua_status finish_##P(skua_ctx *cx, const skua_aggregate_run *run, uint8_t *const *rows, uint32_t count, \
                                  skua_vector *out) { \
        return finish(P, run, rows, count, out); \
    }

SKUA_PHYSICALS(INSTANCES)

#define IS_VIEW(P) ((P) == SKUA_STRING || (P) == SKUA_NESTED)
#define STATE_SIZE(P) \
    (IS_VIEW(P)                                 ? sizeof(skua_string_state) \
     : (P) == SKUA_I128 || (P) == SKUA_DURATION ? 24 \
     : (P) == SKUA_I64 || (P) == SKUA_F64       ? 16 \
                                                : 8)
#define ENTRY(P, RULE) \
    [P][RULE] = {STATE_SIZE(P),      update_##P##_##RULE, update_one_##P##_##RULE, \
                 merge_##P##_##RULE, finish_##P,          IS_VIEW(P)},
#define ENTRIES(P) ENTRY(P, KEEP_LEAST) ENTRY(P, KEEP_GREATEST) ENTRY(P, KEEP_FIRST)

static const skua_aggregate_ops *resolve(skua_signature *signature, keep_rule rule) {
    static const skua_aggregate_ops ops[SKUA_PHYSICAL_COUNT][KEEP_FIRST + 1] = {SKUA_PHYSICALS(ENTRIES)};
    if (signature->arg_count != 1)
        return NULL;
    signature->result = skua_wants_any(signature, 0);
    return &ops[skua_type_physical(signature->result)][rule];
}

static const skua_aggregate_ops *resolve_min(skua_signature *signature) {
    return resolve(signature, KEEP_LEAST);
}

static const skua_aggregate_ops *resolve_max(skua_signature *signature) {
    return resolve(signature, KEEP_GREATEST);
}

static const skua_aggregate_ops *resolve_any_value(skua_signature *signature) {
    return resolve(signature, KEEP_FIRST);
}

static const skua_aggregate_ops *resolve_bool_and(skua_signature *signature) {
    return SKUA_ACCEPTS(signature, SKUA_BOOLEAN, SKUA_BOOLEAN) ? resolve_min(signature) : NULL;
}

static const skua_aggregate_ops *resolve_bool_or(skua_signature *signature) {
    return SKUA_ACCEPTS(signature, SKUA_BOOLEAN, SKUA_BOOLEAN) ? resolve_max(signature) : NULL;
}

const skua_aggregate_function skua_extreme_aggregates[] = {
    {"min", "min(value [, n])", "The least value.", .ignores_duplicates = true, .resolve = resolve_min},
    {"max", "max(value [, n])", "The greatest value.", .ignores_duplicates = true, .resolve = resolve_max},
    {"any_value", "any_value(value)", "One of the values that are not NULL.", .ignores_duplicates = true,
     .order_use = SKUA_ORDER_OF_ROWS, .resolve = resolve_any_value, .aliases = "arbitrary"},
    {"bool_and", "bool_and(boolean)", "Whether all values are true.", .ignores_duplicates = true,
     .resolve = resolve_bool_and, .aliases = "every"},
    {"bool_or", "bool_or(boolean)", "Whether any value is true.", .ignores_duplicates = true,
     .resolve = resolve_bool_or},
    {0},
};
