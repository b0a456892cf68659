#include "table/index/options.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "base/text.h"
#include "table/schema.h"

enum { USUAL_RARITY = 10000, USUAL_EMBEDDED_BYTES = 500, MOST_EMBEDDED_BYTES = 64 << 20 };

/* ---- Values ---- */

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
    while (*(names += strspn(names, ", "))) {
        size_t length = strcspn(names, ","), kept = length;
        while (names[kept - 1] == ' ')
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

static skua_status read_size(skua_ctx *cx, const char *text, uint64_t *out) {
    static const char *const units[][3] = {{"", "b", "bytes"}, {"k", "kb", "kib"}, {"m", "mb", "mib"}};
    char *unit;
    uint64_t count = strtoull(text, &unit, 10);
    for (size_t power = 0; *text >= '0' && *text <= '9' && power < SKUA_COUNT_OF(units); power++) {
        for (size_t spelling = 0; spelling < SKUA_COUNT_OF(units[0]); spelling++) {
            if (strcasecmp(unit + (*unit == ' '), units[power][spelling]) != 0 ||
                count > (uint64_t)MOST_EMBEDDED_BYTES >> 10 * power)
                continue;
            *out = count << 10 * power;
            return SKUA_OK;
        }
    }
    return skua_fail(cx, SKUA_INVALID_ARGUMENT, "\"%s\" is not a size of at most 64 MB, such as 500 B", text);
}

/* ---- Options of one column ---- */

typedef struct tuning {
    const char *start;
    const char *end;
    enum { RATE, COUNT, SIZE } value;
} tuning;

/* All but the first shape Paimon's own files. They are taken so that its DDL works, and change nothing. */
static const tuning TUNINGS[] = {{"file-index.bloom-filter.", ".fpp", RATE},
                                 {"file-index.bloom-filter.", ".items", COUNT},
                                 {"file-index.bitmap.", ".version", COUNT},
                                 {"file-index.bitmap.", ".index-block-size", SIZE},
                                 {"file-index.range-bitmap.", ".chunk-size", SIZE}};

static const tuning *find_tuning(const char *name) {
    for (const tuning *each = TUNINGS; each < TUNINGS + SKUA_COUNT_OF(TUNINGS); each++)
        if (skua_text_starts_with(name, each->start) && skua_text_ends_with(name + strlen(each->start), each->end))
            return each;
    return NULL;
}

const char *skua_index_option_column(skua_arena *arena, const char *name) {
    const tuning *found = find_tuning(name);
    if (!found)
        return NULL;
    name += strlen(found->start);
    return skua_arena_text(arena, name, strlen(name) - strlen(found->end));
}

const char *skua_index_option_for_column(skua_arena *arena, const char *name, const char *column) {
    const tuning *found = find_tuning(name);
    return found ? skua_arena_format(arena, "%s%s%s", found->start, column, found->end) : name;
}

static skua_status tune(skua_ctx *cx, skua_arena *arena, const skua_fields *schema, const tuning *how,
                        skua_index_option option, skua_index_definitions *out) {
    const char *text = option.value;
    uint32_t field = 0;
    uint64_t unused;
    SKUA_TRY(resolve_column(cx, arena, schema, skua_index_option_column(arena, option.name), &field));
    if (how->value == SIZE)
        return read_size(cx, text, &unused);
    if (how->value == COUNT)
        return *text && !text[strspn(text, "0123456789")]
                   ? SKUA_OK
                   : skua_fail(cx, SKUA_INVALID_ARGUMENT, "\"%s\" is not a whole number", text);
    char *end;
    double rate = strtod(text, &end);
    if (*end || !(rate >= 1e-8 && rate <= 0.5))
        return skua_fail(cx, SKUA_INVALID_ARGUMENT, "\"%s\" is not a rate from 0.00000001 to 0.5", text);
    skua_index_definition *definition = find_definition(out, SKUA_BLOOM_FILTER, field);
    if (definition)
        definition->rarity = (uint32_t)ceil(1 / rate - 0.01);
    return SKUA_OK;
}

/* ---- All options ---- */

static skua_status apply_to_table(skua_ctx *cx, skua_arena *arena, const skua_fields *schema, skua_index_option option,
                                  skua_index_definitions *out, bool *is_known) {
    *is_known = true;
    if (strcmp(option.name, SKUA_INDEX_OPTION_PREFIX "in-manifest-threshold") == 0)
        return read_size(cx, option.value, &out->most_embedded_bytes);
    if (strcmp(option.name, SKUA_INDEX_READ_OPTION) == 0) {
        out->are_ignored = skua_names_match(option.value, "false");
        return out->are_ignored || skua_names_match(option.value, "true")
                   ? SKUA_OK
                   : skua_fail(cx, SKUA_INVALID_ARGUMENT, "\"%s\" is neither true nor false", option.value);
    }
    for (skua_index_kind kind = 0; kind < SKUA_INDEX_KINDS; kind++)
        if (strcmp(option.name,
                   skua_arena_format(arena, SKUA_INDEX_OPTION_PREFIX "%s.columns", skua_index_kind_names[kind])) == 0)
            return add_columns(cx, arena, schema, kind, option.value, out);
    *is_known = false;
    return SKUA_OK;
}

static skua_status fail_in_option(skua_ctx *cx, const char *name) {
    skua_error_prefix(cx, "option \"%s\"", name);
    return SKUA_FAILED;
}

static void keep_first_error(skua_ctx *cx, skua_arena *arena, const char *name, const skua_error **first) {
    if (!*first && fail_in_option(cx, name) != SKUA_OK)
        *first = skua_arena_copy(arena, &cx->error, sizeof cx->error);
}

skua_status skua_index_definitions_of(skua_ctx *cx, skua_arena *arena, const skua_fields *schema,
                                      skua_index_options options, skua_index_definitions *out) {
    const skua_error *first_error = NULL;
    bool is_known;
    *out = (skua_index_definitions){.most_embedded_bytes = USUAL_EMBEDDED_BYTES};
    SKUA_EACH(option, options)
        if (apply_to_table(cx, arena, schema, *option, out, &is_known) != SKUA_OK)
            keep_first_error(cx, arena, option->name, &first_error);
    SKUA_EACH(option, options) {
        const tuning *how = find_tuning(option->name);
        if (how && how->value == RATE && tune(cx, arena, schema, how, *option, out) != SKUA_OK)
            keep_first_error(cx, arena, option->name, &first_error);
    }
    if (first_error)
        cx->error = *first_error;
    return first_error ? SKUA_FAILED : SKUA_OK;
}

skua_status skua_index_option_check(skua_ctx *cx, skua_arena *arena, const skua_fields *schema,
                                    skua_index_option option) {
    const tuning *how = find_tuning(option.name);
    skua_index_definitions unused = {0};
    bool is_known = true;
    if ((how ? tune(cx, arena, schema, how, option, &unused)
             : apply_to_table(cx, arena, schema, option, &unused, &is_known)) != SKUA_OK)
        return fail_in_option(cx, option.name);
    if (is_known)
        return SKUA_OK;
    skua_error_set(cx, SKUA_NOT_SUPPORTED, (skua_span){0}, "option \"%s\" is not supported", option.name);
    skua_error_hint(cx, "The options are file-index.bloom-filter.columns, .bitmap.columns, .range-bitmap.columns, "
                        ".bloom-filter.COLUMN.fpp, .in-manifest-threshold and .read.enabled.");
    return SKUA_FAILED;
}

const skua_index_definition *skua_index_definition_for(const skua_index_definitions *definitions,
                                                       const skua_pack *pack) {
    SKUA_EACH(definition, definitions->all)
        if (definition->kind == pack->kind && definition->field_id == pack->field_id)
            return definition;
    return NULL;
}

static bool has_option(skua_index_options options, const char *name) {
    SKUA_EACH(option, options)
        if (strcmp(option->name, name) == 0)
            return true;
    return false;
}

skua_index_options skua_index_options_override(skua_arena *arena, skua_index_options earlier,
                                               skua_index_options later) {
    skua_index_options all = {0};
    SKUA_EACH(option, earlier)
        if (!has_option(later, option->name))
            SKUA_PUSH(arena, &all, *option);
    SKUA_EACH(option, later)
        if (option->value)
            SKUA_PUSH(arena, &all, *option);
    return all;
}
