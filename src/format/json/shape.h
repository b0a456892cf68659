/* json/shape.h: the type that holds every JSON value seen in one place, without changing any. */
#pragma once

#include "format/json/keys.h"
#include "vector/type.h"

/* Sees a value that is not null. `notes` is the watcher's own for that place in the records, and NULL at first. */
typedef void skua_json_watch(skua_ctx *cx, void *watcher, skua_arena *scratch, void **notes, const skua_json *value);

/* {0} has seen nothing. */
typedef struct skua_json_shape {
    uint32_t traits; /* of the values seen */
    struct skua_json_shape *item;
    skua_json_keys keys;
    SKUA_LIST(struct skua_json_shape *) members;
    struct skua_json_shape *map_value; /* in place of the members, once an inner object has had very many keys */
    skua_json_watch *watch;            /* optional, in the records' shape; it serves those inside too */
    void *watcher;
    void *notes;
} skua_json_shape;

SKUA_MUST skua_status skua_json_shape_add(skua_ctx *cx, skua_arena *arena, skua_json_shape *shape,
                                          const skua_json *record);
skua_type skua_json_shape_type(skua_arena *arena, const skua_json_shape *shape);
/* Whether it has seen some keys, and nothing but objects and nulls. */
bool skua_json_shape_is_record(const skua_json_shape *shape);

/* Whether a guess of this scalar type could have been made with `value` among those seen. */
bool skua_json_fits_guess(const skua_json *value, skua_type_id guess);
