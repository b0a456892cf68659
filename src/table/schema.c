/* The fields of a struct have consecutive numbers. After them come those inside its first field, and so on. */
#include "table/schema.h"

static uint32_t count_inside(const skua_field *field) {
    if (field->type.id != SKUA_STRUCT)
        return 0;
    uint32_t count = field->type.children->count;
    SKUA_EACH(child, *field->type.children)
        count += count_inside(child);
    return count;
}

/* The fields of one struct, or of the table. */
typedef struct level {
    const skua_fields *fields;
    uint32_t first_number;
} level;

static bool holds(level at, uint32_t number) {
    return number - at.first_number < at.fields->count;
}

/* Enters the field that `number` lies inside, and gives its position; -1 if there is none. */
static int32_t descend(level *at, uint32_t number) {
    uint32_t first = at->first_number + at->fields->count;
    for (uint32_t position = 0; position < at->fields->count; position++) {
        const skua_field *field = &at->fields->items[position];
        uint32_t count = count_inside(field);
        if (number - first < count) {
            *at = (level){field->type.children, first};
            return (int32_t)position;
        }
        first += count;
    }
    return -1;
}

const skua_field *skua_schema_field(const skua_fields *schema, uint32_t number) {
    level at = {schema, 0};
    while (!holds(at, number))
        if (descend(&at, number) < 0)
            return NULL;
    return &at.fields->items[number - at.first_number];
}

uint32_t skua_schema_child(const skua_fields *schema, uint32_t number, uint32_t position) {
    level at = {schema, 0};
    while (!holds(at, number))
        descend(&at, number);
    uint32_t first = at.first_number + at.fields->count;
    for (uint32_t earlier = 0; earlier < number - at.first_number; earlier++)
        first += count_inside(&at.fields->items[earlier]);
    return first + position;
}

skua_positions skua_schema_path(skua_arena *arena, const skua_fields *schema, uint32_t number) {
    skua_positions path = {0};
    level at = {schema, 0};
    while (!holds(at, number))
        SKUA_PUSH(arena, &path, (uint32_t)descend(&at, number));
    SKUA_PUSH(arena, &path, number - at.first_number);
    return path;
}

static skua_field follow(skua_arena *arena, const skua_fields *schema, uint32_t number) {
    if (number < schema->count)
        return schema->items[number];
    skua_positions path = skua_schema_path(arena, schema, number);
    skua_field field = schema->items[path.items[0]];
    for (uint32_t step = 1; step < path.count; step++) {
        skua_field inner = field.type.children->items[path.items[step]];
        inner.name = skua_arena_format(arena, "%s.%s", field.name, inner.name);
        inner.required &= field.required;
        field = inner;
    }
    return field;
}

const char *skua_schema_name(skua_arena *arena, const skua_fields *schema, uint32_t number) {
    return follow(arena, schema, number).name;
}

int32_t skua_field_partner(const skua_fields *fields, uint32_t position, const skua_fields *others) {
    const char *name = fields->items[position].name;
    /* The same position is nearly always right, and it tells apart columns of one name. */
    if (position < others->count && strcmp(others->items[position].name, name) == 0)
        return (int32_t)position;
    int32_t found = skua_field_find(others, name);
    return found >= 0 && skua_field_find(fields, others->items[found].name) == (int32_t)position ? found : -1;
}

bool skua_field_is_read(const skua_field *field) {
    for (uint32_t child = 0; field->type.children && child < field->type.children->count; child++)
        if (skua_field_is_read(&field->type.children->items[child]))
            return true;
    return !field->type.children && !field->is_unread;
}

static void mark_unread(skua_arena *arena, skua_field *field, uint32_t *leaf, skua_positions *unread) {
    if (!field->type.children) {
        field->is_unread = unread->count > 0 && unread->items[0] == *leaf;
        if (field->is_unread)
            *unread = (skua_positions){unread->items + 1, unread->count - 1};
        ++*leaf;
        return;
    }
    skua_fields *children = SKUA_NEW(arena, skua_fields);
    SKUA_EACH(child, *field->type.children)
        SKUA_PUSH(arena, children, *child);
    SKUA_EACH(child, *children)
        mark_unread(arena, child, leaf, unread);
    field->type.children = children;
}

const skua_field *skua_schema_scanned_field(skua_arena *arena, const skua_fields *schema, uint32_t number,
                                            skua_positions unread_leaves) {
    skua_field field = follow(arena, schema, number);
    if (unread_leaves.count > 0)
        mark_unread(arena, &field, &(uint32_t){0}, &unread_leaves);
    return skua_arena_copy(arena, &field, sizeof field);
}
