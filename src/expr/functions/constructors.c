/* The functions that make arrays, structs and maps. */
#include "expr/functions/lists.h"
#include "expr/nested_types.h"
#include "expr/typing.h"
#include "vector/hash.h"
#include "vector/nested.h"
#include "vector/pack.h"
#include "vector/value_text.h"

static bool is_untyped_null(const skua_expr *expr) {
    return expr->type.id == SKUA_UNKNOWN && expr->kind == SKUA_EXPR_CONSTANT && expr->value->is_null;
}

/* With nothing but NULLs the items stay untyped, so that the array can join one of any type. */
static bool resolve_array(skua_ctx *cx, skua_signature *signature) {
    skua_type item = skua_type_of(SKUA_UNKNOWN);
    uint32_t typed = 0, misfit;
    for (uint32_t i = 0; i < signature->arg_count; i++)
        typed += !is_untyped_null(signature->args[i]);
    if (typed > 0 && !skua_common_type_of(signature->arena, signature->args, signature->arg_count, &item, &misfit))
        return false;
    for (uint32_t i = 0; i < signature->arg_count; i++)
        signature->arg_types[i] = item;
    return skua_gives_nested(signature, skua_array_type(signature->arena, item));
}

static skua_status run_array(skua_ctx *cx, const skua_call *call, skua_vector *out) {
    uint32_t count = call->expr->arg_count;
    skua_value *items = SKUA_TAKE_ARRAY(call->scratch, skua_value, count);
    skua_string *arrays = skua_call_result(call, SKUA_NESTED, out);
    for (size_t row = 0; row < call->count; row++) {
        skua_value array;
        for (uint32_t i = 0; i < count; i++)
            items[i] = skua_vector_get(&call->args[i], skua_arg_type(call, i), row);
        SKUA_TRY(skua_pack_value(cx, call->scratch, call->expr->type, items, count, &array));
        arrays[row] = array.as.string;
    }
    return SKUA_OK;
}

static void add_field(skua_signature *signature, skua_fields *fields, const char *name, uint32_t arg) {
    if (signature->arg_types[arg].id == SKUA_UNKNOWN && !is_untyped_null(signature->args[arg]))
        signature->arg_types[arg] = skua_type_of(SKUA_VARCHAR);
    SKUA_PUSH(signature->arena, fields, {.name = name, .type = signature->arg_types[arg], .id = -1});
}

static bool resolve_row(skua_ctx *cx, skua_signature *signature) {
    skua_fields *fields = SKUA_NEW(signature->arena, skua_fields);
    for (uint32_t i = 0; i < signature->arg_count; i++)
        add_field(signature, fields, skua_unnamed_field(signature->arena, i), i);
    return fields->count > 0 && skua_gives_nested(signature, (skua_type){.id = SKUA_STRUCT, .children = fields});
}

static bool resolve_named_struct(skua_ctx *cx, skua_signature *signature) {
    skua_fields *fields = SKUA_NEW(signature->arena, skua_fields);
    for (uint32_t i = 0; i + 1 < signature->arg_count; i += 2) {
        const skua_string *text = skua_known_text(signature->args[i]);
        if (!text)
            return false;
        const char *name = skua_arena_text(signature->arena, skua_string_data(text), text->length);
        int32_t namesake = skua_field_find(fields, name);
        if (namesake >= 0 && strcmp(fields->items[namesake].name, name) == 0) {
            signature->unsupported = "a struct with two fields of one name";
            return false;
        }
        signature->arg_types[i] = skua_type_of(SKUA_VARCHAR);
        add_field(signature, fields, name, i + 1);
    }
    return fields->count > 0 && signature->arg_count % 2 == 0 &&
           skua_gives_nested(signature, (skua_type){.id = SKUA_STRUCT, .children = fields});
}

/* Each field is the last of its arguments: with a name before it, or alone. */
static skua_status run_struct(skua_ctx *cx, const skua_call *call, skua_vector *out) {
    uint32_t count = call->expr->type.children->count;
    size_t step = call->expr->arg_count / count;
    skua_vector *fields = SKUA_TAKE_ARRAY(call->scratch, skua_vector, count);
    for (size_t field = 0; field < count; field++)
        fields[field] = call->args[field * step + step - 1];
    return skua_pack(cx, call->scratch, call->expr->type, &(skua_unpacked){call->count, .children = fields}, out);
}

static bool resolve_map(skua_ctx *cx, skua_signature *signature) {
    skua_type parts[2] = {0};
    for (uint32_t i = 0; i < signature->arg_count; i++) {
        if (signature->arg_count != 2 || signature->arg_types[i].id != SKUA_ARRAY)
            return false;
        parts[i] = signature->arg_types[i].children->items[0].type;
    }
    signature->can_fail = signature->arg_count > 0;
    return skua_gives_nested(signature, skua_map_type(signature->arena, parts[SKUA_MAP_KEYS], parts[SKUA_MAP_VALUES]));
}

/* `entries` is key, value, key, value... */
static skua_status check_keys(skua_ctx *cx, skua_arena *scratch, const skua_value *entries, size_t count) {
    size_t mask = SIZE_MAX >> __builtin_clzll(2 * count + 1);
    const skua_value **slots;
    SKUA_TRY(skua_arena_alloc(cx, scratch, mask + 1, sizeof *slots, (void *)&slots));
    memset((void *)slots, 0, (mask + 1) * sizeof *slots);
    for (const skua_value *key = entries; key < entries + 2 * count; key += 2) {
        if (key->is_null)
            return skua_fail(cx, SKUA_INVALID_ARGUMENT, "a map's key cannot be NULL");
        size_t slot = skua_hash_value(skua_type_physical(key->type), 0, &key->as, 0) >> 32;
        for (; slots[slot & mask]; slot++)
            if (skua_value_compare(slots[slot & mask], key) == 0)
                return skua_fail(cx, SKUA_INVALID_ARGUMENT, "a map has the key %.200s twice",
                                 skua_value_to_text(scratch, key));
        slots[slot & mask] = key;
    }
    return SKUA_OK;
}

static skua_status map_row(skua_ctx *cx, const skua_call *call, size_t row, void *result) {
    const skua_field *types = call->expr->type.children->items;
    skua_nested parts[2] = {0};
    for (size_t i = 0; i < call->expr->arg_count; i++)
        parts[i] = skua_nested_open(&SKUA_ARG(skua_string, call, i, row));
    size_t count = parts[0].count;
    if (count != parts[1].count)
        return skua_fail(cx, SKUA_INVALID_ARGUMENT, "a map needs as many values as keys, not %u for %zu",
                         parts[1].count, count);
    skua_value *entries, map;
    SKUA_TRY(skua_arena_alloc(cx, call->scratch, 2 * count, sizeof *entries, &entries));
    for (size_t i = 0; i < 2 * count; i++)
        entries[i] = skua_nested_get(&parts[i % 2], i / 2, types[i % 2].type);
    SKUA_TRY(check_keys(cx, call->scratch, entries, count));
    SKUA_TRY(skua_pack_value(cx, call->scratch, call->expr->type, entries, 2 * count, &map));
    *(skua_string *)result = map.as.string;
    return SKUA_OK;
}
SKUA_ROW_FUNCTION(map)

const skua_function skua_constructor_functions[] = {
    {"array_value", "array_value(value, ...)", "An array of the values: [value, ...].",
     .aliases = "list_value list_pack", .sees_nulls = true, .takes_narrow = true, .resolve = resolve_array,
     .run = run_array},
    {"row", "row(value, ...)", "A struct with the fields f1, f2...", .sees_nulls = true, .takes_narrow = true,
     .resolve = resolve_row, .run = run_struct},
    {"named_struct", "named_struct('name', value, ...)", "A struct with these fields: {name: value, ...}.",
     .sees_nulls = true, .takes_narrow = true, .resolve = resolve_named_struct, .run = run_struct},
    {"map", "map(keys, values)",
     "A map from two arrays. MAP {key: value, ...} and map(key, value, ...) take the entries.",
     .aliases = "map_from_arrays", .resolve = resolve_map, .run = run_map},
    {0},
};
