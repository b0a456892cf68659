/* UNNEST: gives each input row once for every item of its arrays, a batch of them at a time. */
#include "exec/operators.h"
#include "expr/evaluator.h"
#include "vector/nested.h"

typedef struct unnest {
    skua_transform transform;
    const skua_setup *setup;
    skua_exprs arrays;
} unnest;

typedef struct unnest_local {
    const unnest *unnest;
    skua_evaluator *evaluator;
    skua_vector *arrays;

    /* Of the current batch. */
    uint32_t *lengths; /* of each row's longest array */
    uint32_t row;
    uint32_t item;
} unnest_local;

/* The rows of one output batch: for each, the input row and the position in its arrays. */
typedef struct places {
    skua_selection rows;
    const uint32_t *items;
} places;

static skua_status start(skua_ctx *cx, skua_arena *arena, skua_transform *transform, void **out) {
    const unnest *u = SKUA_CONTAINER(transform, unnest, transform);
    unnest_local *local = SKUA_NEW(arena, unnest_local);
    *local = (unnest_local){.unnest = u, .arrays = SKUA_NEW_ARRAY(arena, skua_vector, u->arrays.count)};
    *out = local;
    return skua_evaluator_new(cx, arena, transform->node->inputs.items[0]->output, u->arrays, &local->evaluator);
}

static skua_nested open_array(const skua_vector *arrays, size_t row) {
    if (skua_vector_is_null(arrays, row))
        return (skua_nested){0};
    return skua_nested_open(&SKUA_AT(skua_string, arrays->values, skua_vector_index(arrays, row)));
}

static skua_status accept(skua_ctx *cx, skua_arena *scratch, void *object, const skua_batch *in) {
    unnest_local *local = object;
    SKUA_TRY(skua_evaluate(cx, scratch, local->evaluator, in, local->arrays));
    local->lengths = SKUA_NEW_ARRAY(scratch, uint32_t, in->count);
    local->row = local->item = 0;
    for (const skua_vector *arrays = local->arrays; arrays < local->arrays + local->unnest->arrays.count; arrays++) {
        for (uint32_t row = 0; row < in->count; row++) {
            uint32_t length = open_array(arrays, row).count;
            local->lengths[row] = SKUA_MAX(local->lengths[row], length);
        }
    }
    return SKUA_OK;
}

static places next_places(skua_arena *scratch, unnest_local *local, uint32_t input_count, uint32_t room) {
    uint32_t least = local->unnest->transform.node->unnest.keeps_empty;
    uint32_t *rows = SKUA_TAKE_ARRAY(scratch, uint32_t, room);
    uint32_t *items = SKUA_TAKE_ARRAY(scratch, uint32_t, room);
    uint32_t count = 0;
    while (local->row < input_count && count < room) {
        uint32_t length = SKUA_MAX(local->lengths[local->row], least);
        uint32_t row = local->row, item = local->item;
        for (; item < length && count < room; count++) {
            rows[count] = row;
            items[count] = item++;
        }
        local->row += item == length;
        local->item = item == length ? 0 : item;
    }
    return (places){{rows, count}, items};
}

static skua_vector read_items(skua_arena *scratch, const skua_vector *arrays, skua_physical physical, places at) {
    size_t width = skua_physical_width(physical);
    uint8_t *values = skua_arena_take(scratch, at.rows.count * width);
    uint64_t *validity = NULL;
    skua_nested array = {0};
    for (uint32_t index = 0; index < at.rows.count; index++) {
        if (index == 0 || at.items[index] == 0)
            array = open_array(arrays, at.rows.rows[index]);
        if (at.items[index] < array.count && !skua_nested_is_null(&array, at.items[index])) {
            skua_nested_read(&array, at.items[index], values + index * width);
            continue;
        }
        validity = validity ? validity : skua_validity_new(scratch, at.rows.count);
        skua_bit_clear(validity, index);
        memset(values + index * width, 0, width);
    }
    return skua_vector_flat(physical, values, validity);
}

static skua_vector read_ordinals(skua_arena *scratch, const uint32_t *lengths, places at) {
    int64_t *ordinals = SKUA_TAKE_ARRAY(scratch, int64_t, at.rows.count);
    uint64_t *validity = skua_validity_new(scratch, at.rows.count);
    for (uint32_t index = 0; index < at.rows.count; index++) {
        ordinals[index] = (int64_t)at.items[index] + 1;
        if (lengths[at.rows.rows[index]] == 0)
            skua_bit_clear(validity, index);
    }
    return skua_vector_flat(SKUA_I64, ordinals,
                            skua_validity_count(validity, at.rows.count) < at.rows.count ? validity : NULL);
}

static skua_status emit(skua_ctx *cx, skua_arena *scratch, void *object, const skua_batch *in, skua_batch *out,
                        bool *has_more) {
    unnest_local *local = object;
    const skua_plan *node = local->unnest->transform.node;
    places at = next_places(scratch, local, in->count, skua_batch_rows(cx));
    out->count = at.rows.count;
    *has_more = local->row < in->count;
    for (uint32_t index = 0; out->count > 0 && index < node->output.count; index++) {
        skua_column_id column = node->output.items[index];
        int32_t array = skua_column_position(node->unnest.items, column);
        if (array >= 0)
            out->columns[index] = read_items(scratch, &local->arrays[array],
                                             skua_type_physical(skua_setup_type(local->unnest->setup, column)), at);
        else if (column == node->unnest.ordinal)
            out->columns[index] = read_ordinals(scratch, local->lengths, at);
        else
            out->columns[index] = skua_vector_select(
                scratch, &in->columns[skua_column_position(node->inputs.items[0]->output, column)], at.rows);
    }
    return SKUA_OK;
}

skua_status skua_unnest_new(skua_ctx *cx, const skua_setup *setup, const skua_plan *node, skua_transform **out) {
    static const skua_transform_ops ops = {.start = start, .accept = accept, .emit = emit};
    unnest *u = SKUA_NEW(setup->arena, unnest);
    *u = (unnest){.transform = {.ops = &ops, .node = node}, .setup = setup};
    *out = &u->transform;
    return skua_setup_specialize(cx, setup, node->unnest.arrays, &u->arrays);
}
