/* json/spelling.h: how the sampled records write their dates and keys, where JSON itself leaves that open.
 * Dates are guessed and read as in CSV files. Only for the query's calling thread, while planning. */
#pragma once

#include "format/json/convert.h"
#include "format/json/shape.h"
#include "table/files/text_guess.h"

typedef struct skua_json_spellings {
    skua_arena *arena;
    skua_text_options options;
    SKUA_LIST(struct skua_json_place *) places;
    const char *doubtful_key; /* of the first dates that stay text because either day or month may be first */
} skua_json_spellings;

/* Has `spellings` see the values that are added to the records' shape from now on. */
void skua_json_spellings_watch(skua_json_spellings *spellings, skua_json_shape *records);

/* The shape's type, with dates in place of text that spells them. */
skua_type skua_json_spelled_type(skua_json_spellings *spellings, const skua_json_shape *shape);

/* Makes `target` read dates as they are spelled, and find keys that differ from its fields' names in case alone.
 * `shape` is NULL where nothing was sampled. */
void skua_json_adapt_target(const skua_json_spellings *spellings, const skua_json_shape *shape,
                            skua_json_target *target);

/* The position of the sampled key that a name stands for, or -1. */
int32_t skua_json_sampled_key(const skua_json_shape *shape, const char *name);
