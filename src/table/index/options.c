#include "table/index/options.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "base/text.h"
#include "table/schema.h"

enum { USUAL_RARITY = 10000, USUAL_EMBEDDED_BYTES = 500, MOST_EMBEDDED_BYTES = 64 << 20 };

/* ---- Options ---- */

/* A name with dots is first taken whole, and then as a path through structs. -1 if there is no such field. */
static int64_t find_field(skua_arena *arena, const skua_fields *schema, int64_t parent, const char *name) {
    const skua_fields *fields = parent < 0 ? schema : skua_schema_field(schema, (uint32_t)parent)->type.children;
    for (size_t length = strlen(name); length > 0; length--) {
        int32_t position =
            name[length] && name[length] != '.' ? -1 : skua_field_find(fields, skua_arena_text(arena, name, length));
        if (position < 0 || (name[length] && fields->items[position].type.id != SKUA_STRUCT))
            continue;
        int64_t field =
            parent < 0 ? (uint32_t)position : skua_schema_child(schema, (uint32_t)parent, (uint32_t)position);
        return name[length] ? find_field(arena, schema, field, name + length + 1) : field;
    }
    return -1;
}

static skua_status resolve_column(skua_ctx *cx, skua_arena *arena, const skua_fields *schema, const char *name,
                                  uint32_t *out) {
    enum { FIRST_RESERVED_ID = INT32_MAX - 200 };
    int64_t found = find_field(arena, schema, -1, name);
    const skua_field *field = found < 0 ? NULL : skua_schema_field(schema, (uint32_t)found);
    if (!field || field->id >= FIRST_RESERVED_ID) {
        skua_nearest nearest = {.wanted = name};
        SKUA_EACH(other, *schema)
            if (other->id < FIRST_RESERVED_ID)
                skua_nearest_offer(&nearest, other->name);
        skua_error_set(cx, SKUA_UNDEFINED_COLUMN, (skua_span){0}, "column \"%s\" does not exist", name);
        skua_nearest_hint(cx, &nearest);
        return SKUA_FAILED;
    }
    if (field->unsupported || !skua_index_takes_type(field->type))
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "an index on column \"%s\" of type %s is not supported", name,
                         field->unsupported ? field->unsupported : skua_type_name(arena, field->type));
    *out = (uint32_t)found;
    return SKUA_OK;
}

static skua_index_definition *find_definition(const skua_index_definitions *definitions, skua_index_kind kind,
                                              uint32_t field) {
    SKUA_EACH(definition, definitions->all)
        if (definition->kind == kind && definition->field == field)
            return definition;
    return NULL;
}

static skua_status add_columns(skua_ctx *cx, skua_arena *arena, const skua_fields *schema, skua_index_kind kind,
                               const char *names, skua_index_definitions *out) {
    skua_status status = SKUA_OK;
    while (*(names += strspn(names, ", \t"))) {
        size_t length = strcspn(names, ","), kept = length;
        while (names[kept - 1] == ' ' || names[kept - 1] == '\t')
            kept--;
        uint32_t field = 0;
        if (resolve_column(cx, arena, schema, skua_arena_text(arena, names, kept), &field) != SKUA_OK)
            status = SKUA_FAILED;
        else if (!find_definition(out, kind, field))
            SKUA_PUSH(
                arena, &out->all,
                {kind, field, skua_schema_field(schema, field)->id, kind == SKUA_BLOOM_FILTER ? USUAL_RARITY : 0});
        names += length;
    }
    return status;
}

static skua_status set_rarity(skua_ctx *cx, skua_arena *arena, const skua_fields *schema, const char *column,
                              const char *text, skua_index_definitions *out) {
    char *end;
    double rate = strtod(text, &end);
    uint32_t field = 0;
    SKUA_TRY(resolve_column(cx, arena, schema, column, &field));
    if (*end || !(rate >= 1e-8 && rate <= 0.5))
        return skua_fail(cx, SKUA_INVALID_ARGUMENT, "\"%s\" is not a rate from 0.00000001 to 0.5", text);
    skua_index_definition *definition = find_definition(out, SKUA_BLOOM_FILTER, field);
    if (definition)
        definition->rarity = (uint32_t)lround(1 / rate);
    return SKUA_OK;
}

static skua_status set_threshold(skua_ctx *cx, const char *text, skua_index_definitions *out) {
    static const char *const units[][3] = {{"", "b", "bytes"}, {"k", "kb", "kib"}, {"m", "mb", "mib"}};
    char *unit;
    uint64_t count = strtoull(text, &unit, 10);
    for (size_t power = 0; *text >= '0' && *text <= '9' && power < SKUA_COUNT_OF(units); power++) {
        for (size_t spelling = 0; spelling < SKUA_COUNT_OF(units[0]); spelling++) {
            if (strcasecmp(unit + (*unit == ' '), units[power][spelling]) != 0 ||
                count > (uint64_t)MOST_EMBEDDED_BYTES >> 10 * power)
                continue;
            out->most_embedded_bytes = count << 10 * power;
            return SKUA_OK;
        }
    }
    return skua_fail(cx, SKUA_INVALID_ARGUMENT, "\"%s\" is not a size of at most 64 MB, such as 500 B", text);
}

static bool ends_with(const char *text, const char *end) {
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

/* Columns are named in the first turn, and tuned in the second. */
static skua_status apply_option(skua_ctx *cx, skua_arena *arena, const skua_fields *schema,
                                const skua_index_option *option, int turn, skua_index_definitions *out) {
    const char *name = option->name + strlen(SKUA_INDEX_OPTION_PREFIX);
    if (strcmp(name, "in-manifest-threshold") == 0)
        return turn == 0 ? set_threshold(cx, option->value, out) : SKUA_OK;
    for (skua_index_kind kind = 0; kind < SKUA_INDEX_KINDS; kind++) {
        size_t length = strlen(skua_index_kind_names[kind]);
        if (strncmp(name, skua_index_kind_names[kind], length) != 0 || name[length] != '.')
            continue;
        const char *rest = name + length + 1;
        if (strcmp(rest, "columns") == 0)
            return turn == 0 ? add_columns(cx, arena, schema, kind, option->value, out) : SKUA_OK;
        if (kind == SKUA_BLOOM_FILTER && ends_with(rest, ".fpp"))
            return turn == 0
                       ? SKUA_OK
                       : set_rarity(cx, arena, schema, skua_arena_text(arena, rest, strlen(rest) - strlen(".fpp")),
                                    option->value, out);
        if (kind == SKUA_BLOOM_FILTER && ends_with(rest, ".items")) /* each filter is sized by its own file */
            return SKUA_OK;
    }
    skua_error_set(cx, SKUA_NOT_SUPPORTED, (skua_span){0}, "it is not supported");
    skua_error_hint(cx, "The options are file-index.bloom-filter.columns, .bitmap.columns, .range-bitmap.columns, "
                        ".bloom-filter.COLUMN.fpp and .in-manifest-threshold.");
    return SKUA_FAILED;
}

skua_status skua_index_definitions_of(skua_ctx *cx, skua_arena *arena, const skua_fields *schema,
                                      skua_index_options options, skua_index_definitions *out) {
    const skua_error *first_error = NULL;
    *out = (skua_index_definitions){.most_embedded_bytes = USUAL_EMBEDDED_BYTES};
    for (int turn = 0; turn < 2; turn++) {
        SKUA_EACH(option, options) {
            if (apply_option(cx, arena, schema, option, turn, out) == SKUA_OK || first_error)
                continue;
            skua_error_prefix(cx, "option \"%s\"", option->name);
            first_error = skua_arena_copy(arena, &cx->error, sizeof cx->error);
        }
    }
    if (first_error)
        cx->error = *first_error;
    return first_error ? SKUA_FAILED : SKUA_OK;
}

/* ---- Places ---- */

static const char *join(skua_arena *arena, const char *folder, const char *name) {
    size_t length = strlen(folder);
    return skua_arena_format(arena, "%s%s%s", folder, length > 0 && folder[length - 1] == '/' ? "" : "/", name);
}

skua_index_place skua_own_index_place(skua_arena *arena, const skua_table *table) {
    const skua_index_home *home = table->index_home;
    return (skua_index_place){home->location ? join(arena, home->location, SKUA_INDEX_FOLDER) : NULL, home->access};
}

/* An identity is any text that a table's metadata has, so it is no part of a path. */
skua_index_place skua_outside_index_place(const skua_ctx *cx, skua_arena *arena, const skua_table *table) {
    const char *location = cx->query->settings.index_location;
    if (!*location)
        return (skua_index_place){0};
    uint64_t digest = skua_index_digest(skua_bytes_of(table->identity), 0);
    return (skua_index_place){join(arena, location, skua_arena_format(arena, "%016" PRIx64, digest))};
}

skua_index_place skua_index_place_to_write(const skua_ctx *cx, skua_arena *arena, const skua_table *table) {
    skua_index_place outside = skua_outside_index_place(cx, arena, table);
    return outside.folder ? outside : skua_own_index_place(arena, table);
}

skua_file skua_index_pointer_file(skua_arena *arena, skua_index_place place) {
    return (skua_file){join(arena, place.folder, "current"), place.access};
}

static skua_file numbered_file(skua_arena *arena, skua_index_place place, uint64_t id, const char *ending) {
    return (skua_file){skua_arena_format(arena, "%s/%016" PRIx64 ".%s", place.folder, id, ending), place.access,
                       .is_immutable = true};
}

skua_file skua_index_manifest_file(skua_arena *arena, skua_index_place place, uint64_t id) {
    return numbered_file(arena, place, id, "manifest");
}

skua_file skua_index_pack_file(skua_arena *arena, skua_index_place place, uint64_t id) {
    return numbered_file(arena, place, id, "pack");
}

skua_column_meanings skua_column_meanings_of(const skua_table *table, uint32_t field) {
    return (skua_column_meanings){table->ops->column_meaning(table, field, false),
                                  table->ops->column_meaning(table, field, true)};
}
