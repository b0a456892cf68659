#include "vector/nested.h"

#include "vector/hash.h"

skua_value skua_nested_get(const skua_nested *nested, size_t index, skua_type type) {
    skua_value value = skua_value_null(type);
    value.is_null = skua_nested_is_null(nested, index);
    if (!value.is_null)
        skua_nested_read(nested, index, &value.as);
    return value;
}

skua_string skua_map_part(const skua_string *map, size_t part) {
    skua_nested parts = skua_nested_open(map);
    skua_string list = {0};
    if (parts.count > 0)
        skua_nested_read(&parts, part, &list);
    return list;
}

static int compare_items(const skua_nested *a, const skua_nested *b, size_t index) {
    bool a_is_null = skua_nested_is_null(a, index), b_is_null = skua_nested_is_null(b, index);
    if (a_is_null || b_is_null)
        return a_is_null - b_is_null;
    skua_value x, y;
    skua_nested_read(a, index, &x.as);
    skua_nested_read(b, index, &y.as);
    return skua_physical_compare(skua_nested_physical(a, index), &x.as, &y.as);
}

int skua_nested_compare(const skua_string *a, const skua_string *b) {
    skua_nested left = skua_nested_open(a), right = skua_nested_open(b);
    for (size_t index = 0; index < SKUA_MIN(left.count, right.count); index++) {
        int order = compare_items(&left, &right, index);
        if (order != 0)
            return order;
    }
    return (left.count > right.count) - (left.count < right.count);
}

uint64_t skua_hash_nested(uint64_t hash, const skua_string *value) {
    skua_nested nested = skua_nested_open(value);
    hash = skua_hash_word(hash, nested.count);
    for (size_t index = 0; index < nested.count; index++) {
        skua_value item;
        if (skua_nested_is_null(&nested, index)) {
            hash = skua_hash_word(hash, UINT64_C(0xA0761D6478BD642F));
            continue;
        }
        skua_nested_read(&nested, index, &item.as);
        hash = skua_hash_value(skua_nested_physical(&nested, index), hash, &item.as, 0);
    }
    return hash;
}
