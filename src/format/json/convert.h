/* json/convert.h: JSON values as values of a SQL type. Under a guessed type nothing may change: a value of another
 * kind, or a key that a struct lacks, is an error. Under a stated type, values convert as their text would, and other
 * keys are left out. */
#pragma once

#include "format/json/keys.h"
#include "vector/value.h"

typedef struct skua_json_target {
    skua_type type;
    skua_physical physical;
    bool is_guessed;
    bool is_of_table;    /* the type is a table's: then no key is left out, and 1.0 is an integer */
    skua_json_keys keys; /* of a STRUCT */
    struct skua_json_target *children;
    /* Optional: reads a scalar that is not spelled as SQL does it. */
    skua_status (*read_text)(skua_ctx *cx, skua_arena *scratch, const void *spelling, skua_bytes text, skua_value *out);
    const void *spelling;
} skua_json_target;

skua_json_target skua_json_target_for(skua_arena *arena, skua_type type, bool is_guessed);
/* Writes a value that is not null as a vector holds it. Text may point into the JSON's, which 16 readable bytes
 * must follow. */
SKUA_MUST skua_status skua_json_convert(skua_ctx *cx, skua_arena *scratch, const skua_json_target *target,
                                        const skua_json *value, void *out);
