/* iceberg/write/draft.h: a table's metadata while updates are applied to it.
 * A member stays the text that it was until its items are asked for, and then each item does. So a commit copies the
 * history and decodes none of it. A draft points into the JSON that it is given, and lives in one arena. */
#pragma once

#include "base/json.h"
#include "base/json_writer.h"

typedef struct skua_draft_item {
    skua_bytes key; /* decoded; none in an array */
    const skua_json *value;
} skua_draft_item;
typedef SKUA_LIST(skua_draft_item) skua_draft_items;

typedef struct skua_draft_member skua_draft_member;

typedef struct skua_draft {
    skua_ctx *cx;
    skua_arena *arena;
    SKUA_LIST(skua_draft_member *) members;
} skua_draft;

/* `object` may be NULL. */
skua_draft skua_draft_of(skua_ctx *cx, skua_arena *arena, const skua_json *object);
void skua_draft_put(skua_json_writer *writer, const skua_draft *draft);
/* As JSON in the draft's arena. */
SKUA_MUST skua_status skua_draft_finish(const skua_draft *draft, const skua_json **out);

/* NULL if it is absent. Not for a member whose items have been asked for. */
const skua_json *skua_draft_get(const skua_draft *draft, const char *key);
int64_t skua_draft_integer(const skua_draft *draft, const char *key, int64_t otherwise);
/* NULL removes it. */
void skua_draft_set(skua_draft *draft, const char *key, const skua_json *value);
void skua_draft_set_integer(skua_draft *draft, const char *key, int64_t value);
/* `text` needs no escapes. */
void skua_draft_set_word(skua_draft *draft, const char *key, const char *text);
/* Parses JSON that the caller has made, and that lasts as long as the draft. */
SKUA_MUST skua_status skua_draft_parse(const skua_draft *draft, const char *text, const skua_json **out);

/* The member's items, to be changed in place. One that is absent becomes empty. */
skua_draft_items *skua_draft_array(skua_draft *draft, const char *key);
skua_draft_items *skua_draft_object(skua_draft *draft, const char *key);
void skua_draft_append(skua_draft *draft, const char *key, const skua_json *value);
/* The last item of an array whose member `id_key` is `id`, or NULL. */
const skua_json *skua_draft_find(skua_draft *draft, const char *key, const char *id_key, int64_t id);

/* For an object's items. NULL is "absent" in both. */
const skua_json *skua_draft_items_get(const skua_draft_items *items, skua_bytes key);
void skua_draft_items_set(skua_arena *arena, skua_draft_items *items, skua_bytes key, const skua_json *value);
void skua_draft_items_remove(skua_draft_items *items, uint32_t first, uint32_t count);

/* Copies the value as it is written. */
void skua_json_put_value(skua_json_writer *writer, const skua_json *value);
/* The integer that is the member `key` of `object`. */
int64_t skua_json_member_or(const skua_json *object, const char *key, int64_t otherwise);
/* The member whose name is the string `key`, or NULL. */
const skua_json *skua_json_get_like(const skua_json *object, const skua_json *key);
/* Apart from spaces, escapes and the order of members. Two that are absent are equal. */
bool skua_json_are_equal(const skua_json *a, const skua_json *b);
