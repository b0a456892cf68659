/* vector/nested.h: the values of ARRAY, STRUCT and MAP. Each is one run of bytes behind a string view, so whatever can
 * move, keep, group or sort a string does the same for it, and no vector holds more than a batch of anything.
 * The bytes say how their items are held, so values compare and hash without their type:
 *
 *     list:    | u32 count | u8 physical | NULL bits, if flagged | items, or their u32 ends and then their bytes |
 *     record:  | u32 count | u8 RECORD   | u8 physical for each  | u32 end for each | bytes |
 *
 * An ARRAY is a list and a STRUCT a record; a MAP is a record of two lists, its keys and its values. Items have their
 * type's full width. An empty view has no items. The bytes never come from outside, and are trusted. */
#pragma once

#include "vector/value.h"

enum {
    SKUA_NESTED_HEADER_BYTES = 5,
    SKUA_NESTED_RECORD = 0x40,
    SKUA_NESTED_NULLS = 0x80, /* on a list: it has NULL bits. On a record's item: it is NULL */
    SKUA_MAP_KEYS = 0,
    SKUA_MAP_VALUES = 1
};

/* An opened value. A short one lies inside its view, so the view must not be a temporary. */
typedef struct skua_nested {
    uint32_t count;
    skua_physical physical;   /* of a list's items */
    const uint8_t *null_bits; /* of a list; a set bit is NULL */
    const uint8_t *tags;      /* of a record */
    const uint8_t *ends;      /* NULL where the items have one width */
    const uint8_t *bytes;
} skua_nested;

SKUA_INLINE skua_nested skua_nested_open(const skua_string *value) {
    const uint8_t *at = (const uint8_t *)skua_string_data(value);
    if (value->length == 0)
        return (skua_nested){.bytes = at};
    skua_nested nested = {.count = skua_load_u32(at)};
    uint8_t kind = at[sizeof nested.count];
    at += SKUA_NESTED_HEADER_BYTES;
    if (kind == SKUA_NESTED_RECORD) {
        nested.tags = at;
        at += nested.count;
    } else if (kind & SKUA_NESTED_NULLS) {
        nested.null_bits = at;
        at += (nested.count + 7) / 8;
    }
    nested.physical = (skua_physical)(kind & (SKUA_NESTED_RECORD - 1));
    if (nested.tags || skua_physical_is_view(nested.physical)) {
        nested.ends = at;
        at += nested.count * sizeof(uint32_t);
    }
    nested.bytes = at;
    return nested;
}

SKUA_INLINE bool skua_nested_is_null(const skua_nested *nested, size_t index) {
    if (nested->tags)
        return nested->tags[index] & SKUA_NESTED_NULLS;
    return nested->null_bits && (nested->null_bits[index / 8] >> (index % 8)) & 1;
}

SKUA_INLINE skua_physical skua_nested_physical(const skua_nested *nested, size_t index) {
    return nested->tags ? (skua_physical)(nested->tags[index] & ~SKUA_NESTED_NULLS) : nested->physical;
}

/* Writes an item that is not NULL as a vector would hold it. A long view points into the nested value. */
SKUA_INLINE void skua_nested_read(const skua_nested *nested, size_t index, void *out) {
    skua_physical physical = skua_nested_physical(nested, index);
    size_t start = index * skua_physical_width(physical);
    if (nested->ends)
        start = index ? skua_load_u32(nested->ends + (index - 1) * sizeof(uint32_t)) : 0;
    if (nested->ends && skua_physical_is_view(physical)) {
        size_t end = skua_load_u32(nested->ends + index * sizeof(uint32_t));
        *(skua_string *)out = skua_string_view(nested->bytes + start, end - start);
    } else {
        skua_physical_copy(physical, out, nested->bytes + start);
    }
}

skua_value skua_nested_get(const skua_nested *nested, size_t index, skua_type type);
/* The keys or the values of a MAP, as a list. */
skua_string skua_map_part(const skua_string *map, size_t part);
