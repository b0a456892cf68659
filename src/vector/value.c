#include "vector/value.h"

/* Not an initializer, which would zero only the union's first member. */
static skua_value zero_value(skua_type type) {
    skua_value value;
    memset(&value, 0, sizeof value);
    value.type = type;
    return value;
}

skua_value skua_value_null(skua_type type) {
    skua_value value = zero_value(type);
    value.is_null = true;
    return value;
}

skua_value skua_value_boolean(bool boolean) {
    return skua_value_integer(skua_type_of(SKUA_BOOLEAN), boolean);
}

skua_value skua_value_integer(skua_type type, skua_i128 number) {
    skua_value value = zero_value(type);
    switch (skua_type_physical(type)) {
    case SKUA_BOOL: value.as.boolean = number != 0; break;
    case SKUA_I32: value.as.i32 = (int32_t)number; break;
    case SKUA_I64: value.as.i64 = (int64_t)number; break;
    default: value.as.i128 = number; break;
    }
    return value;
}

skua_value skua_value_double(double number) {
    skua_value value = zero_value(skua_type_of(SKUA_DOUBLE));
    value.as.f64 = number;
    return value;
}

skua_value skua_value_text(const char *text, size_t length) {
    skua_value value = zero_value(skua_type_of(SKUA_VARCHAR));
    value.as.string = skua_string_view(text, length);
    return value;
}

skua_i128 skua_value_as_integer(const skua_value *value) {
    switch (skua_type_physical(value->type)) {
    case SKUA_BOOL: return value->as.boolean;
    case SKUA_I32: return value->as.i32;
    case SKUA_I64: return value->as.i64;
    default: return value->as.i128;
    }
}

skua_value skua_value_copy(skua_arena *arena, const skua_value *value) {
    if (value->is_null)
        return skua_value_null(value->type);
    skua_value copy = *value;
    const skua_string *string = &value->as.string;
    if (skua_physical_is_view(skua_type_physical(value->type)) && string->length > SKUA_STRING_INLINE)
        copy.as.string.pointer = skua_arena_text(arena, string->pointer, string->length);
    return copy;
}

int skua_physical_compare(skua_physical physical, const void *a, const void *b) {
    if (physical == SKUA_STRING)
        return skua_string_compare(a, b);
    if (physical == SKUA_NESTED)
        return skua_nested_compare(a, b);
    return skua_less(physical, b, 0, a, 0) - skua_less(physical, a, 0, b, 0);
}

int skua_value_compare(const skua_value *a, const skua_value *b) {
    return skua_physical_compare(skua_type_physical(a->type), &a->as, &b->as);
}
