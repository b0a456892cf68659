#include "format/parquet/assembly.h"

#include "vector/pack.h"

/* The places that a field can fill: the rows, or the items of the array around it. An entry begins one if it repeats
 * nothing deeper and is defined that far. */
typedef struct slots {
    uint32_t count;
    uint8_t repetition_level;
    uint8_t definition_level;
} slots;

SKUA_INLINE bool begins_slot(const skua_parquet_entries *entries, size_t index, slots of) {
    return (entries->repetition[index] <= of.repetition_level) & (entries->definition[index] >= of.definition_level);
}

static skua_status fail_disagreement(skua_ctx *cx) {
    return skua_fail(cx, SKUA_DATA_CORRUPTED, "the levels of a nested column's parts do not agree");
}

/* NULL if no slot is NULL. */
static skua_status find_validity(skua_ctx *cx, skua_arena *scratch, const skua_parquet_node *node,
                                 const skua_parquet_entries *entries, slots of, const uint64_t **out) {
    size_t count = 0, valid_count = 0;
    for (size_t index = 0; index < entries->count; index++) {
        bool begins = begins_slot(entries, index, of);
        count += begins;
        valid_count += begins & (entries->definition[index] >= node->definition_level);
    }
    *out = NULL;
    if (count != of.count)
        return fail_disagreement(cx);
    if (valid_count == count)
        return SKUA_OK;
    uint64_t *validity;
    SKUA_TRY(skua_arena_alloc(cx, scratch, skua_bit_words(count) + 1, sizeof *validity, &validity));
    memset(validity, 0, (skua_bit_words(count) + 1) * sizeof *validity);
    for (size_t index = 0, slot = 0; index < entries->count; index++) {
        bool begins = begins_slot(entries, index, of);
        validity[slot / 64] |= (uint64_t)(begins & (entries->definition[index] >= node->definition_level))
                               << (slot % 64);
        slot += begins;
    }
    *out = validity;
    return SKUA_OK;
}

static skua_status find_offsets(skua_ctx *cx, skua_arena *scratch, const skua_parquet_entries *entries, slots of,
                                slots *items, const uint32_t **out) {
    uint32_t *offsets;
    SKUA_TRY(skua_arena_alloc(cx, scratch, (size_t)of.count + 1, sizeof *offsets, &offsets));
    uint32_t item_count = 0;
    for (size_t index = 0, slot = 0; index < entries->count; index++) {
        offsets[slot] = item_count;
        slot += begins_slot(entries, index, of);
        item_count += begins_slot(entries, index, *items);
    }
    items->count = offsets[of.count] = item_count;
    *out = offsets;
    return SKUA_OK;
}

static skua_status spread_values(skua_ctx *cx, skua_arena *scratch, const skua_parquet_entries *entries,
                                 const uint64_t *validity, uint32_t count, skua_vector *out) {
    *out = skua_vector_flat(entries->physical, entries->values, validity);
    if (count == 0 || !validity)
        return SKUA_OK;
    size_t width = skua_physical_width(entries->physical);
    uint8_t *values;
    SKUA_TRY(skua_arena_alloc(cx, scratch, count, width, &values));
    out->values = memset(values, 0, count * width);
    const uint8_t *next = entries->values;
    for (size_t slot = 0; slot < count; slot++) {
        if (skua_bit_get(validity, slot)) {
            skua_physical_copy(entries->physical, values + slot * width, next);
            next += width;
        }
    }
    return SKUA_OK;
}

static skua_status assemble(skua_ctx *cx, skua_arena *scratch, const skua_parquet_node *node,
                            const skua_parquet_entries *parts, slots of, skua_vector *out) {
    if (node->constant)
        *out = skua_vector_constant(node->constant);
    if (node->part == SKUA_PARQUET_NO_PART)
        return SKUA_OK;
    const skua_parquet_entries *entries = &parts[node->part];
    skua_unpacked unpacked = {.count = of.count};
    SKUA_TRY(find_validity(cx, scratch, node, entries, of, &unpacked.validity));
    if (node->constant) {
        *out = skua_vector_gather(scratch, out, skua_all_rows(of.count));
        out->validity = unpacked.validity;
        return SKUA_OK;
    }
    if (!skua_type_is_nested(node->type))
        return spread_values(cx, scratch, entries, unpacked.validity, of.count, out);

    slots inner = of;
    if (node->type.id != SKUA_STRUCT) {
        inner = (slots){0, node->repetition_level, (uint8_t)(node->definition_level + 1)};
        SKUA_TRY(find_offsets(cx, scratch, entries, of, &inner, &unpacked.offsets));
    }
    skua_vector *children = SKUA_TAKE_ARRAY(scratch, skua_vector, node->type.children->count);
    for (uint32_t child = 0; child < node->type.children->count; child++)
        SKUA_TRY(assemble(cx, scratch, &node->children[child], parts, inner, &children[child]));
    unpacked.children = children;
    return skua_pack(cx, scratch, node->type, &unpacked, out);
}

skua_status skua_parquet_assemble(skua_ctx *cx, skua_arena *scratch, const skua_parquet_node *root,
                                  const skua_parquet_entries *parts, uint32_t row_count, skua_vector *out) {
    return assemble(cx, scratch, root, parts, (slots){.count = row_count}, out);
}
