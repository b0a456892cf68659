/* Functions that take values of any type, or none. */
#include "expr/functions/support.h"
#include "expr/typing.h"

static bool resolve_extreme(skua_ctx *cx, skua_signature *signature) {
    uint32_t misfit;
    if (signature->arg_count == 0 ||
        !skua_common_type_of(signature->arena, signature->args, signature->arg_count, &signature->result, &misfit))
        return false;
    for (uint32_t i = 0; i < signature->arg_count; i++)
        signature->arg_types[i] = signature->result;
    return true;
}

SKUA_INLINE void keep_extremes(skua_physical physical, bool greatest, const skua_call *call, skua_vector *out) {
    size_t width = skua_physical_width(physical);
    char *best = memset(skua_call_result(call, physical, out), 0, call->count * width);
    uint64_t *found = SKUA_NEW_ARRAY(call->scratch, uint64_t, skua_bit_words(call->count));
    for (size_t arg = 0; arg < call->expr->arg_count; arg++) {
        for (size_t row = 0; row < call->count; row++) {
            const void *value = skua_arg_at(call, arg, row, width);
            if (skua_vector_is_null(&call->args[arg], row))
                continue;
            if (!skua_bit_get(found, row) ||
                (greatest ? skua_less(physical, best, row, value, 0) : skua_less(physical, value, 0, best, row)))
                memcpy(best + row * width, value, width);
            skua_bit_set(found, row);
        }
    }
    out->validity = skua_validity_count(found, call->count) == call->count ? NULL : found;
}

static skua_status run_extreme(const skua_call *call, bool greatest, skua_vector *out) {
#define CASE(physical) \
    case physical: keep_extremes(physical, greatest, call, out); break;
    switch (skua_type_physical(call->expr->type)) {
        SKUA_PHYSICALS(CASE)
    default: assert(false);
    }
    return SKUA_OK;
}

static skua_status run_greatest(skua_ctx *cx, const skua_call *call, skua_vector *out) {
    return run_extreme(call, true, out);
}

static skua_status run_least(skua_ctx *cx, const skua_call *call, skua_vector *out) {
    return run_extreme(call, false, out);
}

static skua_status give_text(const skua_call *call, const char *text, skua_vector *out) {
    size_t size = strlen(text);
    skua_string view = skua_string_view(skua_arena_copy(call->scratch, text, size), size);
    skua_string *results = skua_call_result(call, SKUA_STRING, out);
    for (size_t row = 0; row < call->count; row++)
        results[row] = view;
    return SKUA_OK;
}

static bool resolve_typeof(skua_ctx *cx, skua_signature *signature) {
    signature->result = skua_type_of(SKUA_VARCHAR);
    return signature->arg_count == 1;
}

static skua_status run_typeof(skua_ctx *cx, const skua_call *call, skua_vector *out) {
    return give_text(call, skua_type_name(call->scratch, skua_arg_type(call, 0)), out);
}

static bool resolve_version(skua_ctx *cx, skua_signature *signature) {
    return SKUA_ACCEPTS(signature, SKUA_VARCHAR, SKUA_UNKNOWN);
}

static skua_status run_version(skua_ctx *cx, const skua_call *call, skua_vector *out) {
    return give_text(call, "Skua " SKUA_VERSION, out);
}

const skua_function skua_general_functions[] = {
    {"greatest", "greatest(value, ...)", "The greatest of the values that are not NULL.", .sees_nulls = true,
     .resolve = resolve_extreme, .run = run_greatest},
    {"least", "least(value, ...)", "The least of the values that are not NULL.", .sees_nulls = true,
     .resolve = resolve_extreme, .run = run_least},
    {"typeof", "typeof(value)", "The name of the value's type.", .sees_nulls = true, .takes_narrow = true,
     .resolve = resolve_typeof, .run = run_typeof},
    {"version", "version()", "Skua's name and version.", .resolve = resolve_version, .run = run_version},
    {0},
};
