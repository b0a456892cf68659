#include "format/parquet/schema.h"

#include "base/text.h"
#include "format/parquet/annotations.h"

typedef struct annotation {
    skua_parquet_annotation kind;
    skua_parquet_unit unit;
    bool is_utc;
    bool is_unsigned;
    int32_t bits;
    int32_t precision;
    int32_t scale;
} annotation;

/* What each ConvertedType means where there is no LogicalType. */
static const annotation legacy_annotations[] = {
    {SKUA_PARQUET_AS_STRING},
    {SKUA_PARQUET_AS_MAP},
    {SKUA_PARQUET_AS_MAP},
    {SKUA_PARQUET_AS_LIST},
    {SKUA_PARQUET_AS_ENUM},
    {SKUA_PARQUET_AS_DECIMAL},
    {SKUA_PARQUET_AS_DATE},
    {SKUA_PARQUET_AS_TIME, .unit = SKUA_PARQUET_MILLIS},
    {SKUA_PARQUET_AS_TIME, .unit = SKUA_PARQUET_MICROS},
    {SKUA_PARQUET_AS_TIMESTAMP, .unit = SKUA_PARQUET_MILLIS, .is_utc = true},
    {SKUA_PARQUET_AS_TIMESTAMP, .unit = SKUA_PARQUET_MICROS, .is_utc = true},
    {SKUA_PARQUET_AS_INTEGER, .bits = 8, .is_unsigned = true},
    {SKUA_PARQUET_AS_INTEGER, .bits = 16, .is_unsigned = true},
    {SKUA_PARQUET_AS_INTEGER, .bits = 32, .is_unsigned = true},
    {SKUA_PARQUET_AS_INTEGER, .bits = 64, .is_unsigned = true},
    {SKUA_PARQUET_AS_INTEGER, .bits = 8},
    {SKUA_PARQUET_AS_INTEGER, .bits = 16},
    {SKUA_PARQUET_AS_INTEGER, .bits = 32},
    {SKUA_PARQUET_AS_INTEGER, .bits = 64},
    {SKUA_PARQUET_AS_JSON},
    {SKUA_PARQUET_AS_BSON},
    {SKUA_PARQUET_AS_INTERVAL},
};

typedef struct element {
    skua_bytes name;
    int32_t storage; /* -1 for a group */
    int32_t fixed_size;
    int32_t repetition;
    int32_t id;
    uint32_t child_count;
    annotation annotation;
} element;

/* The elements are the tree in depth-first order; the builder consumes them one by one. */
typedef struct builder {
    skua_ctx *cx;
    skua_arena *arena;
    const element *next;
    const element *end;
    skua_parquet_schema *schema;
} builder;

typedef struct nesting {
    uint8_t depth;
    uint8_t definition;
    uint8_t repetition;
} nesting;

static void decode_annotation_field(skua_thrift *thrift, skua_thrift_field field, annotation *out) {
    bool is_clock = out->kind == SKUA_PARQUET_AS_TIME || out->kind == SKUA_PARQUET_AS_TIMESTAMP;
    if (out->kind == SKUA_PARQUET_AS_DECIMAL && field.id == 1) {
        out->scale = skua_thrift_i32(thrift, field);
    } else if (out->kind == SKUA_PARQUET_AS_DECIMAL && field.id == 2) {
        out->precision = skua_thrift_i32(thrift, field);
    } else if (is_clock && field.id == 1) {
        out->is_utc = skua_thrift_boolean(thrift, field);
    } else if (is_clock && field.id == 2) {
        uint16_t unit = skua_thrift_choice(thrift, field);
        out->unit = unit <= SKUA_PARQUET_NANOS ? (skua_parquet_unit)unit : SKUA_PARQUET_NO_UNIT;
    } else if (out->kind == SKUA_PARQUET_AS_INTEGER && field.id == 1) {
        out->bits = skua_thrift_i32(thrift, field);
    } else if (out->kind == SKUA_PARQUET_AS_INTEGER && field.id == 2) {
        out->is_unsigned = !skua_thrift_boolean(thrift, field);
    } else {
        skua_thrift_skip(thrift, field);
    }
}

static annotation decode_annotation(skua_thrift *thrift, skua_thrift_field parent) {
    annotation result = {0};
    skua_thrift_enter(thrift, parent);
    for (skua_thrift_field member = {0}; skua_thrift_next(thrift, &member);) {
        result.kind = (skua_parquet_annotation)member.id;
        skua_thrift_enter(thrift, member);
        for (skua_thrift_field field = {0}; skua_thrift_next(thrift, &field);)
            decode_annotation_field(thrift, field, &result);
    }
    return result;
}

static element decode_element(skua_thrift *thrift) {
    element result = {.name = {(const uint8_t *)"", 0}, .storage = -1, .id = -1};
    uint32_t legacy = UINT32_MAX;
    int32_t scale = 0;
    int32_t precision = 0;
    for (skua_thrift_field field = {0}; skua_thrift_next(thrift, &field);) {
        switch (field.id) {
        case 1: result.storage = skua_thrift_i32(thrift, field); break;
        case 2: result.fixed_size = skua_thrift_i32(thrift, field); break;
        case 3: result.repetition = skua_thrift_i32(thrift, field); break;
        case 4: result.name = skua_thrift_binary(thrift, field); break;
        case 5: result.child_count = skua_thrift_size(thrift, field); break;
        case 6: legacy = (uint32_t)skua_thrift_i32(thrift, field); break;
        case 7: scale = skua_thrift_i32(thrift, field); break;
        case 8: precision = skua_thrift_i32(thrift, field); break;
        case 9: result.id = skua_thrift_i32(thrift, field); break;
        case 10: result.annotation = decode_annotation(thrift, field); break;
        default: skua_thrift_skip(thrift, field);
        }
    }
    if (result.annotation.kind == SKUA_PARQUET_NO_ANNOTATION && legacy < SKUA_COUNT_OF(legacy_annotations)) {
        result.annotation = legacy_annotations[legacy];
        result.annotation.precision = precision;
        result.annotation.scale = scale;
    }
    return result;
}

static bool is_group(const element *node) {
    return node->storage < 0 || node->child_count > 0;
}

static bool is_bytes(const skua_parquet_leaf *leaf) {
    return leaf->storage == SKUA_PARQUET_BYTE_ARRAY || leaf->storage == SKUA_PARQUET_FIXED;
}

static const char *set_type(skua_parquet_leaf *leaf, skua_type_id id, bool storage_fits, const char *annotation_name) {
    leaf->type = skua_type_of(id);
    return storage_fits ? NULL : annotation_name;
}

static const char *annotate_integer(skua_parquet_leaf *leaf, const annotation *note) {
    leaf->is_unsigned = note->is_unsigned;
    if (leaf->storage == SKUA_PARQUET_INT64) {
        leaf->type = note->is_unsigned ? skua_decimal_type(20, 0) : skua_type_of(SKUA_BIGINT);
        return NULL;
    }
    int64_t signed_bits = (int64_t)SKUA_MIN(note->bits, 32) + note->is_unsigned;
    skua_type_id id = signed_bits <= 16 ? SKUA_SMALLINT : signed_bits <= 32 ? SKUA_INT : SKUA_BIGINT;
    return set_type(leaf, id, leaf->storage == SKUA_PARQUET_INT32 && note->bits > 0, "malformed INTEGER");
}

static const char *annotate_decimal(skua_parquet_leaf *leaf, const annotation *note) {
    if (note->precision > SKUA_DECIMAL_MAX_DIGITS)
        return "DECIMAL of more than 38 digits";
    bool is_integer = leaf->storage == SKUA_PARQUET_INT32 || leaf->storage == SKUA_PARQUET_INT64;
    if (note->precision < 1 || note->scale < 0 || note->scale > note->precision || !(is_integer || is_bytes(leaf)))
        return "malformed DECIMAL";
    leaf->type = skua_decimal_type(note->precision, note->scale);
    return NULL;
}

/* Gives the name of a type that cannot be read, or NULL. An annotation from the future leaves the stored type. */
static const char *annotate(skua_parquet_leaf *leaf, const annotation *note) {
    leaf->unit = note->unit;
    skua_parquet_storage time_storage = note->unit == SKUA_PARQUET_MILLIS ? SKUA_PARQUET_INT32 : SKUA_PARQUET_INT64;
    switch (note->kind) {
    case SKUA_PARQUET_AS_STRING:
    case SKUA_PARQUET_AS_ENUM:
    case SKUA_PARQUET_AS_JSON: return set_type(leaf, SKUA_VARCHAR, is_bytes(leaf), "malformed STRING");
    case SKUA_PARQUET_AS_DECIMAL: return annotate_decimal(leaf, note);
    case SKUA_PARQUET_AS_INTEGER: return annotate_integer(leaf, note);
    case SKUA_PARQUET_AS_DATE: return set_type(leaf, SKUA_DATE, leaf->storage == SKUA_PARQUET_INT32, "malformed DATE");
    case SKUA_PARQUET_AS_TIME:
        return set_type(leaf, SKUA_TIME, note->unit && leaf->storage == time_storage, "malformed TIME");
    case SKUA_PARQUET_AS_TIMESTAMP: {
        skua_type type = skua_type_of(note->is_utc ? SKUA_TIMESTAMPTZ : SKUA_TIMESTAMP);
        return set_type(leaf, note->unit == SKUA_PARQUET_NANOS ? skua_type_with_nanos(type).id : type.id,
                        note->unit && leaf->storage == SKUA_PARQUET_INT64, "malformed TIMESTAMP");
    }
    case SKUA_PARQUET_AS_UUID: return set_type(leaf, SKUA_UUID, leaf->fixed_size == 16, "malformed UUID");
    case SKUA_PARQUET_AS_INTERVAL:
        leaf->is_unordered = true;
        return set_type(leaf, SKUA_INTERVAL, leaf->fixed_size == 12, "malformed INTERVAL");
    case SKUA_PARQUET_AS_FLOAT16: return set_type(leaf, SKUA_REAL, leaf->fixed_size == 2, "malformed FLOAT16");
    default: leaf->is_unordered = note->kind > SKUA_PARQUET_AS_VARIANT; return NULL;
    }
}

static skua_status fail_schema(builder *build, const char *problem) {
    return skua_fail(build->cx, SKUA_DATA_CORRUPTED, "the schema is damaged: %s", problem);
}

static skua_status build_leaf(builder *build, const element *node, nesting levels, skua_field *field) {
    static const skua_type_id stored_types[] = {SKUA_BOOLEAN, SKUA_INT,    SKUA_BIGINT, SKUA_TIMESTAMP,
                                                SKUA_REAL,    SKUA_DOUBLE, SKUA_BINARY, SKUA_BINARY};
    if (node->storage > SKUA_PARQUET_FIXED)
        return fail_schema(build, "a column has an unknown physical type");
    if (node->storage == SKUA_PARQUET_FIXED && node->fixed_size <= 0)
        return fail_schema(build, "a column of fixed length has no length");
    skua_parquet_leaf *leaf = &build->schema->leaves[build->schema->leaf_count++];
    *leaf = (skua_parquet_leaf){
        .type = skua_type_of(stored_types[node->storage]),
        .storage = (skua_parquet_storage)node->storage,
        .is_always_null = node->annotation.kind == SKUA_PARQUET_AS_ALWAYS_NULL && levels.definition > 0,
        .definition_level = levels.definition,
        .repetition_level = levels.repetition,
        .fixed_size = node->storage == SKUA_PARQUET_FIXED ? (uint32_t)node->fixed_size : 0,
    };
    field->unsupported = annotate(leaf, &node->annotation);
    field->type = leaf->type;
    return SKUA_OK;
}

static skua_type array_of(skua_arena *arena, skua_field item) {
    skua_fields *children = SKUA_NEW(arena, skua_fields);
    item.name = "element";
    SKUA_PUSH(arena, children, item);
    return (skua_type){.id = SKUA_ARRAY, .children = children};
}

/* In the standard layout the repeated group of a list only wraps the element. In the older ones it is the element. */
static bool wraps_element(const element *repeated, const char *list_name, const char *repeated_name) {
    if (repeated->child_count != 1 || repeated[1].repetition == SKUA_PARQUET_REPEATED ||
        strcmp(repeated_name, "array") == 0)
        return false;
    size_t length = strlen(list_name);
    return strncmp(repeated_name, list_name, length) != 0 || strcmp(repeated_name + length, "_tuple") != 0;
}

/* `field` is the group as a plain struct, in which a repeated child is already an array. */
static void interpret_group(builder *build, const element *group, skua_field *field) {
    skua_parquet_annotation kind = group->annotation.kind;
    if (kind == SKUA_PARQUET_AS_VARIANT)
        field->unsupported = "VARIANT";
    if ((kind != SKUA_PARQUET_AS_LIST && kind != SKUA_PARQUET_AS_MAP) || group->child_count != 1 ||
        group[1].repetition != SKUA_PARQUET_REPEATED)
        return;
    const skua_field *repeated = &field->type.children->items[0];
    skua_type entry = repeated->type.children->items[0].type;
    bool entry_is_struct = entry.id == SKUA_STRUCT;
    if (kind == SKUA_PARQUET_AS_MAP && entry_is_struct && entry.children->count == 2)
        field->type = (skua_type){.id = SKUA_MAP, .children = entry.children};
    else if (entry_is_struct && wraps_element(&group[1], field->name, repeated->name))
        field->type = array_of(build->arena, entry.children->items[0]);
    else
        field->type = repeated->type;
}

static skua_status build_field(builder *build, nesting levels, skua_field *field);

static skua_status build_children(builder *build, const element *group, nesting levels, uint32_t *first_leaves,
                                  skua_fields *out) {
    if (group->child_count > (size_t)(build->end - build->next))
        return fail_schema(build, "a group has more children than there are elements");
    *out = (skua_fields){.count = group->child_count, .capacity = group->child_count};
    SKUA_TRY(skua_arena_alloc(build->cx, build->arena, out->count, sizeof *out->items, &out->items));
    for (uint32_t child = 0; child < out->count; child++) {
        if (first_leaves)
            first_leaves[child] = build->schema->leaf_count;
        SKUA_TRY(build_field(build, levels, &out->items[child]));
    }
    return SKUA_OK;
}

static skua_status build_field(builder *build, nesting levels, skua_field *field) {
    if (levels.depth++ == SKUA_PARQUET_MAX_DEPTH)
        return skua_fail(build->cx, SKUA_LIMIT_EXCEEDED, "the schema is nested more than %d deep",
                         SKUA_PARQUET_MAX_DEPTH);
    if (build->next == build->end)
        return fail_schema(build, "a group has more children than there are elements");
    const element *node = build->next++;
    if (node->repetition < SKUA_PARQUET_REQUIRED || node->repetition > SKUA_PARQUET_REPEATED)
        return fail_schema(build, "a column has an unknown repetition");
    if (!skua_utf8_is_valid(node->name.data, node->name.size) || memchr(node->name.data, 0, node->name.size))
        return fail_schema(build, "a column's name is not valid text");
    if (node->repetition != SKUA_PARQUET_REQUIRED)
        levels.definition++;
    if (node->repetition == SKUA_PARQUET_REPEATED)
        levels.repetition++;

    *field = (skua_field){
        .name = skua_arena_text(build->arena, (const char *)node->name.data, node->name.size),
        .id = SKUA_MAX(node->id, -1),
        .required = node->repetition != SKUA_PARQUET_OPTIONAL,
    };
    if (is_group(node)) {
        skua_fields *children = SKUA_NEW(build->arena, skua_fields);
        SKUA_TRY(build_children(build, node, levels, NULL, children));
        field->type = (skua_type){.id = SKUA_STRUCT, .children = children};
        interpret_group(build, node, field);
    } else {
        SKUA_TRY(build_leaf(build, node, levels, field));
    }
    if (node->repetition == SKUA_PARQUET_REPEATED)
        field->type = array_of(build->arena, *field);
    return SKUA_OK;
}

skua_status skua_parquet_schema_decode(skua_ctx *cx, skua_arena *arena, skua_thrift *thrift, skua_thrift_field list,
                                       skua_parquet_schema *out) {
    *out = (skua_parquet_schema){0};
    skua_thrift_field item;
    uint32_t count = skua_thrift_list(thrift, list, &item);
    if (!skua_thrift_expect(thrift, count > 0) || !skua_thrift_enter(thrift, item))
        return SKUA_OK;

    SKUA_SCOPED(skua_arena) temporary = skua_arena_for(cx);
    element *elements = NULL;
    SKUA_TRY(skua_arena_alloc(cx, &temporary, count, sizeof *elements, &elements));
    for (uint32_t index = 0; index < count; index++) {
        elements[index] = decode_element(thrift);
        if (thrift->failed)
            return SKUA_OK;
    }

    uint32_t *first_leaves = NULL;
    SKUA_TRY(skua_arena_alloc(cx, arena, count, sizeof *first_leaves, &first_leaves));
    SKUA_TRY(skua_arena_alloc(cx, arena, count, sizeof *out->leaves, &out->leaves));
    out->first_leaves = first_leaves;
    builder build = {.cx = cx, .arena = arena, .next = elements + 1, .end = elements + count, .schema = out};
    SKUA_TRY(build_children(&build, elements, (nesting){0}, first_leaves, &out->fields));
    return build.next == build.end ? SKUA_OK : fail_schema(&build, "some elements belong to no group");
}
