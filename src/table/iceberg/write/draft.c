#include "table/iceberg/write/draft.h"

#include <inttypes.h>

#include "table/iceberg/document.h"

struct skua_draft_member {
    skua_bytes key;
    const skua_json *value;
    skua_json_kind opened_as; /* unless it is "absent", `items` stands for `value` */
    skua_draft_items items;
};

void skua_json_put_value(skua_json_writer *writer, const skua_json *value) {
    skua_json_put_raw(writer, value->text, value->length);
}

int64_t skua_json_member_or(const skua_json *object, const char *key, int64_t otherwise) {
    skua_iceberg_read_id(skua_json_get(object, key), &otherwise);
    return otherwise;
}

static bool is_same_key(skua_bytes a, skua_bytes b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static bool are_equal_strings(const skua_json *a, const skua_json *b) {
    SKUA_SCOPED(skua_arena) scratch = {0};
    return skua_json_is_string(a, a->has_escapes || b->has_escapes
                                      ? skua_json_string(&scratch, b)
                                      : (skua_bytes){(const uint8_t *)b->text + 1, b->length - 2});
}

const skua_json *skua_json_get_like(const skua_json *object, const skua_json *key) {
    SKUA_JSON_EACH_KEY(candidate, object)
        if (skua_json_kind_of(key) == SKUA_JSON_STRING && are_equal_strings(candidate, key))
            return candidate + 1;
    return NULL;
}

bool skua_json_are_equal(const skua_json *a, const skua_json *b) {
    if (!a || !b || a->kind != b->kind || a->extent != b->extent)
        return a == b;
    if (a->kind == SKUA_JSON_STRING)
        return are_equal_strings(a, b);
    if (a->kind < SKUA_JSON_STRING)
        return a->length == b->length && memcmp(a->text, b->text, a->length) == 0;
    const skua_json *other = NULL;
    SKUA_JSON_EACH(item, a)
        if (!skua_json_are_equal(item, other = skua_json_next_item(b, other)))
            return false;
    SKUA_JSON_EACH_KEY(key, a)
        if (!skua_json_are_equal(key + 1, skua_json_get_like(b, key)))
            return false;
    return true;
}

static skua_draft_member *add_member(skua_draft *draft, skua_bytes key, const skua_json *value) {
    skua_draft_member *member = SKUA_NEW(draft->arena, skua_draft_member);
    *member = (skua_draft_member){key, value};
    SKUA_PUSH(draft->arena, &draft->members, member);
    return member;
}

skua_draft skua_draft_of(skua_ctx *cx, skua_arena *arena, const skua_json *object) {
    skua_draft draft = {cx, arena};
    SKUA_JSON_EACH_KEY(key, object)
        add_member(&draft, skua_json_string(arena, key), key + 1);
    return draft;
}

static skua_draft_member *find_member(const skua_draft *draft, const char *key) {
    SKUA_EACH(member, draft->members)
        if (is_same_key((*member)->key, skua_bytes_of(key)))
            return *member;
    return NULL;
}

static skua_draft_member *member_for(skua_draft *draft, const char *key) {
    skua_draft_member *member = find_member(draft, key);
    return member ? member : add_member(draft, skua_bytes_of(key), NULL);
}

/* ---- Writing ---- */

static void put_member(skua_json_writer *writer, const skua_draft_member *member) {
    if (!member->opened_as) {
        skua_json_put_value(writer, member->value);
        return;
    }
    bool is_object = member->opened_as == SKUA_JSON_OBJECT;
    (is_object ? skua_json_begin_object : skua_json_begin_array)(writer);
    SKUA_EACH(item, member->items) {
        if (is_object)
            skua_json_put_key(writer, (const char *)item->key.data, item->key.size);
        skua_json_put_value(writer, item->value);
    }
    (is_object ? skua_json_end_object : skua_json_end_array)(writer);
}

void skua_draft_put(skua_json_writer *writer, const skua_draft *draft) {
    skua_json_begin_object(writer);
    SKUA_EACH(each, draft->members) {
        const skua_draft_member *member = *each;
        if (!member->value && !member->opened_as)
            continue;
        skua_json_put_key(writer, (const char *)member->key.data, member->key.size);
        put_member(writer, member);
    }
    skua_json_end_object(writer);
}

skua_status skua_draft_parse(const skua_draft *draft, const char *text, const skua_json **out) {
    return skua_iceberg_parse_json(draft->cx, draft->arena, skua_bytes_of(text), out);
}

skua_status skua_draft_finish(const skua_draft *draft, const skua_json **out) {
    SKUA_SCOPED(skua_buffer) text = skua_buffer_for(draft->cx);
    skua_draft_put(&(skua_json_writer){&text}, draft);
    SKUA_TRY(skua_buffer_check(draft->cx, &text));
    return skua_draft_parse(draft, skua_arena_text(draft->arena, skua_buffer_text(&text), text.size), out);
}

/* ---- Whole members ---- */

const skua_json *skua_draft_get(const skua_draft *draft, const char *key) {
    const skua_draft_member *member = find_member(draft, key);
    return member ? member->value : NULL;
}

int64_t skua_draft_integer(const skua_draft *draft, const char *key, int64_t otherwise) {
    skua_iceberg_read_id(skua_draft_get(draft, key), &otherwise);
    return otherwise;
}

void skua_draft_set(skua_draft *draft, const char *key, const skua_json *value) {
    skua_draft_member *member = member_for(draft, key);
    *member = (skua_draft_member){member->key, value};
}

static void set_scalar(skua_draft *draft, const char *key, skua_json_kind kind, const char *text) {
    skua_json *value = SKUA_NEW(draft->arena, skua_json);
    *value = (skua_json){text, (uint32_t)strlen(text), 1, kind & 7U};
    skua_draft_set(draft, key, value);
}

void skua_draft_set_integer(skua_draft *draft, const char *key, int64_t value) {
    set_scalar(draft, key, SKUA_JSON_NUMBER, skua_arena_format(draft->arena, "%" PRId64, value));
}

void skua_draft_set_word(skua_draft *draft, const char *key, const char *text) {
    set_scalar(draft, key, SKUA_JSON_STRING, skua_arena_format(draft->arena, "\"%s\"", text));
}

/* ---- Items ---- */

static skua_draft_items *open_member(skua_draft *draft, const char *key, skua_json_kind kind) {
    skua_draft_member *member = member_for(draft, key);
    if (!member->opened_as && skua_json_kind_of(member->value) == kind) {
        SKUA_JSON_EACH(item, member->value)
            SKUA_PUSH(draft->arena, &member->items, {.value = item});
        SKUA_JSON_EACH_KEY(name, member->value)
            SKUA_PUSH(draft->arena, &member->items, {skua_json_string(draft->arena, name), name + 1});
    }
    member->opened_as = kind;
    return &member->items;
}

skua_draft_items *skua_draft_array(skua_draft *draft, const char *key) {
    return open_member(draft, key, SKUA_JSON_ARRAY);
}

skua_draft_items *skua_draft_object(skua_draft *draft, const char *key) {
    return open_member(draft, key, SKUA_JSON_OBJECT);
}

void skua_draft_append(skua_draft *draft, const char *key, const skua_json *value) {
    skua_draft_items *items = skua_draft_array(draft, key);
    SKUA_PUSH(draft->arena, items, {.value = value});
}

const skua_json *skua_draft_find(skua_draft *draft, const char *key, const char *id_key, int64_t id) {
    const skua_draft_items *items = skua_draft_array(draft, key);
    for (uint32_t index = items->count; index-- > 0;) {
        int64_t stored;
        if (skua_iceberg_read_id(skua_json_get(items->items[index].value, id_key), &stored) && stored == id)
            return items->items[index].value;
    }
    return NULL;
}

static skua_draft_item *find_item(const skua_draft_items *items, skua_bytes key) {
    SKUA_EACH(item, *items)
        if (is_same_key(item->key, key))
            return item;
    return NULL;
}

const skua_json *skua_draft_items_get(const skua_draft_items *items, skua_bytes key) {
    const skua_draft_item *item = find_item(items, key);
    return item ? item->value : NULL;
}

void skua_draft_items_remove(skua_draft_items *items, uint32_t first, uint32_t count) {
    items->count -= count;
    if (count > 0)
        memmove(items->items + first, items->items + first + count, (items->count - first) * sizeof *items->items);
}

void skua_draft_items_set(skua_arena *arena, skua_draft_items *items, skua_bytes key, const skua_json *value) {
    skua_draft_item *item = find_item(items, key);
    if (item && value)
        item->value = value;
    else if (item)
        skua_draft_items_remove(items, (uint32_t)(item - items->items), 1);
    else if (value)
        SKUA_PUSH(arena, items, {key, value});
}
