#include "table/iceberg/define/fields.h"

#include <strings.h>

#include "base/text.h"
#include "table/iceberg/schema.h"

static skua_type childless(skua_type type) {
    return (skua_type){type.id == SKUA_SMALLINT ? SKUA_INT : type.id, type.precision, type.scale};
}

skua_draft_field *skua_draft_field_new(skua_arena *arena, const char *name, skua_type type) {
    skua_draft_field *field = SKUA_NEW(arena, skua_draft_field);
    *field = (skua_draft_field){name, .id = -1, .type = childless(type), .has_new_name = true, .has_new_shape = true};
    for (uint32_t index = 0; type.children && index < type.children->count; index++) {
        const skua_field *child = &type.children->items[index];
        skua_draft_field_adopt(arena, field, skua_draft_field_new(arena, child->name, child->type));
    }
    return field;
}

void skua_draft_field_adopt(skua_arena *arena, skua_draft_field *parent, skua_draft_field *child) {
    bool is_key = parent->type.id == SKUA_MAP && parent->children.count == 0;
    if (parent->type.id != SKUA_STRUCT)
        child->name = parent->type.id == SKUA_ARRAY ? "element" : is_key ? "key" : "value";
    child->required |= is_key;
    child->parent = parent;
    SKUA_PUSH(arena, &parent->children, child);
}

skua_draft_field *skua_draft_field_copy(skua_arena *arena, const skua_draft_field *field) {
    skua_draft_field *copy = skua_draft_field_new(arena, field->name, field->type);
    copy->required = field->required;
    copy->fixed_size = field->fixed_size;
    copy->unsupported = field->unsupported;
    copy->stored_type = skua_type_is_nested(field->type) ? NULL : field->stored_type;
    copy->comment = field->comment;
    copy->write_default = skua_type_is_nested(field->type) ? NULL : field->write_default;
    SKUA_EACH(child, field->children)
        skua_draft_field_adopt(arena, copy, skua_draft_field_copy(arena, *child));
    return copy;
}

void skua_draft_field_number(skua_draft_field *field, int32_t *last_id) {
    SKUA_EACH(child, field->children)
        if ((*child)->id < 0)
            (*child)->id = ++*last_id;
    SKUA_EACH(child, field->children)
        skua_draft_field_number(*child, last_id);
}

/* ---- JSON ---- */

static const char *raw_member(skua_arena *arena, const skua_json *object, const char *key) {
    const skua_json *value = skua_json_get(object, key);
    return skua_json_is_set(value) ? skua_arena_text(arena, value->text, value->length) : NULL;
}

/* `parsed` is what the reader made of the same JSON. */
static skua_draft_field *read_field(skua_arena *arena, const skua_field *parsed, const skua_json *stored,
                                    const skua_json *stored_type) {
    skua_draft_field *field = SKUA_NEW(arena, skua_draft_field);
    *field = (skua_draft_field){parsed->name,
                                parsed->id,
                                parsed->required,
                                childless(parsed->type),
                                parsed->fixed_size,
                                parsed->unsupported,
                                skua_json_string(arena, skua_json_get(stored, "doc")),
                                raw_member(arena, stored, "initial-default"),
                                raw_member(arena, stored, "write-default"),
                                .stored = stored,
                                .stored_type = stored_type};
    if (!skua_type_is_nested(parsed->type))
        return field;
    const skua_json *item = NULL;
    SKUA_EACH(child, *parsed->type.children) {
        if (parsed->type.id == SKUA_STRUCT)
            item = skua_json_next_item(skua_json_get(stored_type, "fields"), item);
        const skua_json *type = item ? skua_json_get(item, "type") : skua_json_get(stored_type, child->name);
        skua_draft_field_adopt(arena, field, read_field(arena, child, item, type));
    }
    return field;
}

skua_status skua_draft_read_schema(skua_ctx *cx, skua_arena *arena, const skua_json *schema, skua_draft_field **out) {
    skua_iceberg_schema parsed;
    SKUA_TRY(skua_iceberg_parse_schema(cx, arena, schema, &parsed));
    skua_field whole = {.id = -1, .type = {.id = SKUA_STRUCT, .children = &parsed.top_level}};
    *out = read_field(arena, &whole, NULL, schema);
    return skua_poll(cx);
}

void skua_put_other_members(skua_json_writer *writer, const skua_json *object, const char *const *known) {
    SKUA_SCOPED(skua_arena) scratch = {0};
    SKUA_JSON_EACH_KEY(key, object) {
        const char *const *match = known;
        while (*match && !skua_json_is_text(key, *match))
            match++;
        if (*match)
            continue;
        skua_bytes name = skua_json_string(&scratch, key);
        skua_json_put_key(writer, (const char *)name.data, name.size);
        skua_json_put_raw(writer, key[1].text, key[1].length);
    }
}

static void put_type(skua_arena *arena, skua_json_writer *writer, const skua_draft_field *field) {
    if (field->unsupported) {
        skua_json_put_raw(writer, field->stored_type->text, field->stored_type->length);
    } else if (skua_type_is_nested(field->type)) {
        skua_json_begin_object(writer);
        skua_draft_put_nested_type(arena, writer, field);
        skua_json_end_object(writer);
    } else {
        skua_json_put_text(writer, skua_iceberg_primitive_name(arena, field->type, field->fixed_size));
    }
}

static void put_default(skua_json_writer *writer, const char *key, const char *json) {
    if (json)
        skua_json_put_raw(skua_json_key(writer, key), json, strlen(json));
}

static void put_member(skua_arena *arena, skua_json_writer *writer, const skua_draft_field *field) {
    static const char *const known[] = {"id", "name", "required", "type", "doc", "initial-default", "write-default",
                                        NULL};
    skua_json_begin_object(writer);
    skua_json_put_int(skua_json_key(writer, "id"), field->id);
    skua_json_put_text(skua_json_key(writer, "name"), field->name);
    skua_json_put_boolean(skua_json_key(writer, "required"), field->required);
    put_type(arena, skua_json_key(writer, "type"), field);
    if (field->comment.data)
        skua_json_put_string(skua_json_key(writer, "doc"), (const char *)field->comment.data, field->comment.size);
    put_default(writer, "initial-default", field->initial_default);
    put_default(writer, "write-default", field->write_default);
    skua_put_other_members(writer, field->stored, known);
    skua_json_end_object(writer);
}

static void put_part(skua_arena *arena, skua_json_writer *writer, const skua_draft_field *part) {
    skua_json_put_int(skua_json_key(writer, skua_arena_format(arena, "%s-id", part->name)), part->id);
    put_type(arena, skua_json_key(writer, part->name), part);
    if (strcmp(part->name, "key") != 0)
        skua_json_put_boolean(skua_json_key(writer, skua_arena_format(arena, "%s-required", part->name)),
                              part->required);
}

void skua_draft_put_nested_type(skua_arena *arena, skua_json_writer *writer, const skua_draft_field *field) {
    static const char *const known[] = {
        "type",   "fields", "schema-id", "identifier-field-ids", "element", "element-id", "element-required", "key",
        "key-id", "value",  "value-id",  "value-required",       NULL};
    skua_type_id id = field->type.id;
    skua_json_put_text(skua_json_key(writer, "type"), id == SKUA_STRUCT ? "struct" : id == SKUA_MAP ? "map" : "list");
    if (id == SKUA_STRUCT)
        skua_json_begin_array(skua_json_key(writer, "fields"));
    SKUA_EACH(child, field->children)
        (id == SKUA_STRUCT ? put_member : put_part)(arena, writer, *child);
    if (id == SKUA_STRUCT)
        skua_json_end_array(writer);
    skua_put_other_members(writer, field->stored_type, known);
}

/* ---- Finding ---- */

static void gather(skua_arena *arena, const skua_draft_field *field, skua_draft_fields *out) {
    SKUA_EACH(child, field->children) {
        SKUA_PUSH(arena, out, *child);
        gather(arena, *child, out);
    }
}

skua_draft_fields skua_draft_descendants(skua_arena *arena, const skua_draft_field *field) {
    skua_draft_fields all = {0};
    gather(arena, field, &all);
    return all;
}

skua_draft_field *skua_draft_child(const skua_draft_field *parent, const char *name) {
    skua_draft_field *found = NULL;
    SKUA_EACH(child, parent->children) {
        if (strcmp((*child)->name, name) == 0)
            return *child;
        if (!found && skua_names_match((*child)->name, name))
            found = *child;
    }
    return found;
}

skua_draft_field *skua_draft_find_id(const skua_draft_field *parent, int32_t id) {
    SKUA_EACH(child, parent->children) {
        skua_draft_field *found = (*child)->id == id ? *child : skua_draft_find_id(*child, id);
        if (found)
            return found;
    }
    return NULL;
}

skua_draft_field *skua_draft_content(skua_draft_field *field) {
    bool is_container = field->type.id == SKUA_ARRAY || field->type.id == SKUA_MAP;
    return is_container ? field->children.items[field->children.count - 1] : field;
}

skua_draft_field *skua_draft_find_dotted(const skua_draft_field *parent, const char *path) {
    skua_draft_field *found = skua_draft_child(parent, path);
    for (uint32_t index = 0; !found && index < parent->children.count; index++) {
        skua_draft_field *child = parent->children.items[index];
        size_t length = strlen(child->name);
        if (strncasecmp(path, child->name, length) != 0 || path[length] != '.')
            continue;
        skua_draft_field *content = skua_draft_content(child);
        found = skua_draft_find_dotted(child, path + length + 1);
        if (!found && content != child && content->type.id == SKUA_STRUCT)
            found = skua_draft_find_dotted(content, path + length + 1);
    }
    return found;
}

const char *skua_draft_path(skua_arena *arena, const skua_draft_field *field) {
    if (!field->parent || !field->parent->name)
        return field->name;
    return skua_arena_format(arena, "%s.%s", skua_draft_path(arena, field->parent), field->name);
}

bool skua_draft_is_within(const skua_draft_field *field, const skua_draft_field *outer) {
    while (field && field != outer)
        field = field->parent;
    return field != NULL;
}

bool skua_draft_same_type(const skua_draft_field *a, const skua_draft_field *b) {
    if (a->unsupported || b->unsupported)
        return a->unsupported && b->unsupported && strcmp(a->unsupported, b->unsupported) == 0;
    return a->type.id == b->type.id && a->type.precision == b->type.precision && a->type.scale == b->type.scale &&
           a->fixed_size == b->fixed_size;
}

const char *skua_draft_type_name(skua_arena *arena, const skua_draft_field *field) {
    if (field->fixed_size > 0)
        return skua_arena_format(arena, "FIXED(%u)", field->fixed_size);
    return field->unsupported ? field->unsupported : skua_type_name(arena, field->type);
}
