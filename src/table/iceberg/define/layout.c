/* Partition specs and sort orders. */
#include "base/text.h"
#include "table/iceberg/define/rules.h"
#include "table/iceberg/transform.h"

void skua_draft_clear_layout(skua_draft_layouts *layouts) {
    layouts->wanted.terms.count = 0;
    layouts->is_changed = true;
}

bool skua_draft_term_reads(const skua_draft_term *term, int32_t field_id) {
    int32_t id;
    SKUA_JSON_EACH(item, skua_json_get(term->stored, "source-ids"))
        if (skua_json_int32(item, &id) && id == field_id)
            return true;
    return term->source_id == field_id;
}

static bool is_void(const skua_draft_term *term) {
    return strcmp(term->transform, "void") == 0;
}

static bool are_equivalent(const skua_draft_term *a, const skua_draft_term *b) {
    return a->source_id == b->source_id && strcmp(a->transform, b->transform) == 0;
}

static const skua_draft_term *find_equivalent(const skua_draft_layout *layout, const skua_draft_term *wanted) {
    SKUA_EACH(term, layout->terms)
        if (are_equivalent(term, wanted))
            return term;
    return NULL;
}

static const skua_draft_term *find_by_id(const skua_draft_layout *spec, int32_t id) {
    SKUA_EACH(term, spec->terms)
        if (term->id == id)
            return term;
    return NULL;
}

static skua_status check_source(skua_ctx *cx, skua_arena *arena, const skua_draft_field *source,
                                const char *transform) {
    for (const skua_draft_field *at = source->parent; at; at = at->parent)
        if (at->type.id != SKUA_STRUCT)
            return skua_fail(cx, SKUA_INVALID_TABLE_DEFINITION,
                             "column \"%s\" lies in an array or a map, so it cannot partition or sort a table",
                             skua_draft_path(arena, source));
    if (!source->unsupported && skua_transform_parse(transform, source->type).kind != SKUA_TRANSFORM_UNKNOWN)
        return SKUA_OK;
    return skua_fail(cx, SKUA_TYPE_MISMATCH, "transform %.*s does not apply to column \"%s\" of type %s",
                     (int)strcspn(transform, "["), transform, skua_draft_path(arena, source),
                     skua_draft_type_name(arena, source));
}

/* ---- Names of partition fields ---- */

const char *skua_usual_partition_name(skua_arena *arena, const skua_draft_field *source, const char *transform) {
    const char *path = skua_draft_path(arena, source);
    if (strcmp(transform, "identity") == 0)
        return path;
    if (skua_text_starts_with(transform, "truncate"))
        transform = "trunc";
    return skua_arena_format(arena, "%s_%.*s", path, (int)strcspn(transform, "["), transform);
}

static bool has_namesake(const skua_draft *draft, const skua_draft_layout *spec, const skua_draft_term *field) {
    SKUA_EACH(term, spec->terms)
        if (term->id != field->id && skua_names_match(term->name, field->name) &&
            skua_draft_find_id(draft->columns, term->source_id))
            return true;
    return false;
}

/* What else has the field's name, or NULL. Engines show the fields of all specs as one struct. */
static const char *owner_of_name(const skua_draft *draft, const skua_draft_term *field) {
    const skua_draft_field *column = skua_draft_find_dotted(draft->columns, field->name);
    if (column && (column->id != field->source_id || strcmp(field->transform, "identity") != 0))
        return "a column";
    if (has_namesake(draft, &draft->specs.wanted, field))
        return "another partition field";
    SKUA_EACH(spec, draft->specs.stored)
        if (has_namesake(draft, spec, field))
            return "an earlier partition field";
    return NULL;
}

/* As in Iceberg's Java library, the name has the transform's number unless the table is new. */
static void choose_name(const skua_draft *draft, const skua_draft_field *source, skua_draft_term *field) {
    const char *usual = field->name = skua_usual_partition_name(draft->arena, source, field->transform);
    const char *number = strchr(field->transform, '[');
    if (number && (draft->root || owner_of_name(draft, field)))
        field->name = skua_arena_format(draft->arena, "%s_%.*s", usual, (int)strcspn(number + 1, "]"), number + 1);
    while (owner_of_name(draft, field))
        field->name = skua_arena_format(draft->arena, "%s_%d", field->name, field->id);
}

/* ---- Editing ---- */

const skua_draft_term *skua_draft_partition_field_named(const skua_draft *draft, const char *name) {
    const skua_draft_term *found = NULL;
    SKUA_EACH(term, draft->specs.wanted.terms)
        if (strcmp(term->name, name) == 0 || (!found && skua_names_match(term->name, name)))
            found = term;
    return found;
}

const skua_draft_term *skua_draft_partition_field_of(const skua_draft *draft, const skua_draft_field *source,
                                                     const char *transform) {
    return find_equivalent(&draft->specs.wanted, &(skua_draft_term){transform, source->id});
}

void skua_draft_drop_partition_field(skua_draft *draft, const skua_draft_term *field) {
    skua_draft_layout *spec = &draft->specs.wanted;
    spec->terms.count--;
    for (ptrdiff_t place = field - spec->terms.items; place < spec->terms.count; place++)
        spec->terms.items[place] = spec->terms.items[place + 1];
    draft->specs.is_changed = true;
}

/* The latest field of a stored spec that is equivalent, and whose id is free or only held by a void. */
static const skua_draft_term *find_former(const skua_draft *draft, const skua_draft_term *field) {
    for (uint32_t index = draft->specs.stored.count; index-- > 0;) {
        const skua_draft_term *former = find_equivalent(&draft->specs.stored.items[index], field);
        const skua_draft_term *holder = former ? find_by_id(&draft->specs.wanted, former->id) : NULL;
        if (former && (!holder || is_void(holder)))
            return former;
    }
    return NULL;
}

skua_status skua_draft_add_partition_field(skua_ctx *cx, skua_draft *draft, const skua_draft_field *source,
                                           const char *transform, const char *name) {
    SKUA_TRY(check_source(cx, draft->arena, source, transform));
    const skua_draft_term *twin = skua_draft_partition_field_of(draft, source, transform);
    if (twin)
        return skua_fail(cx, SKUA_DUPLICATE_OBJECT, "the table is already partitioned so, by field \"%s\"", twin->name);
    skua_draft_term field = {transform, source->id, name};
    const skua_draft_term *former = find_former(draft, &field);
    field.id = former ? former->id : ++draft->last_partition_id;
    const skua_draft_term *placeholder = find_by_id(&draft->specs.wanted, field.id);
    if (placeholder)
        skua_draft_drop_partition_field(draft, placeholder);
    if (!name && former)
        field.name = former->name;
    if (!name && (!former || owner_of_name(draft, &field)))
        choose_name(draft, source, &field);
    const char *owner = owner_of_name(draft, &field);
    if (owner)
        return skua_fail(cx, SKUA_DUPLICATE_OBJECT, "a partition field cannot be named \"%s\", like %s", field.name,
                         owner);
    SKUA_PUSH(draft->arena, &draft->specs.wanted.terms, field);
    draft->specs.is_changed = true;
    return skua_poll(cx);
}

skua_status skua_draft_add_sort_field(skua_ctx *cx, skua_draft *draft, const skua_draft_field *source,
                                      const char *transform, bool descending, bool nulls_first) {
    SKUA_TRY(check_source(cx, draft->arena, source, transform));
    SKUA_PUSH(draft->arena, &draft->orders.wanted.terms,
              {transform, source->id, .descending = descending, .nulls_first = nulls_first});
    draft->orders.is_changed = true;
    return SKUA_OK;
}

/* ---- Settling ---- */

static skua_status find_placeholder(skua_ctx *cx, const skua_draft *draft, int32_t id, skua_draft_term *out) {
    const skua_draft_term *former = NULL;
    for (uint32_t index = draft->specs.stored.count; !former && index-- > 0;)
        former = find_by_id(&draft->specs.stored.items[index], id);
    if (!former || !skua_draft_find_id(draft->columns, former->source_id)) {
        skua_error_set(cx, SKUA_NOT_SUPPORTED, (skua_span){0},
                       "in format version 1, a column that has partitioned the table must stay in it");
        skua_error_hint(cx, "Set the table property 'format-version' to '2'.");
        return SKUA_FAILED;
    }
    *out = (skua_draft_term){"void", former->source_id, former->name, id};
    return SKUA_OK;
}

/* In version 1 a field's id is its position, so one that is dropped leaves a void behind. */
static skua_status order_by_id(skua_ctx *cx, skua_draft *draft) {
    skua_draft_layout *wanted = &draft->specs.wanted, ordered = {0};
    int32_t last_id = SKUA_FIRST_PARTITION_ID - 1;
    SKUA_EACH(term, wanted->terms)
        last_id = SKUA_MAX(last_id, term->id);
    SKUA_EACH(spec, draft->specs.stored)
        SKUA_EACH(term, spec->terms)
            last_id = SKUA_MAX(last_id, term->id);
    for (int32_t id = SKUA_FIRST_PARTITION_ID; id <= last_id; id++) {
        const skua_draft_term *kept = find_by_id(wanted, id);
        skua_draft_term term = kept ? *kept : (skua_draft_term){0};
        if (!kept)
            SKUA_TRY(find_placeholder(cx, draft, id, &term));
        SKUA_PUSH(draft->arena, &ordered.terms, term);
    }
    *wanted = ordered;
    return SKUA_OK;
}

/* A catalog server compares the same, and would give a repeated layout its old id whatever it is told. */
static bool are_same(const skua_draft_layout *a, const skua_draft_layout *b) {
    bool same = a->terms.count == b->terms.count;
    for (uint32_t index = 0; same && index < a->terms.count; index++) {
        const skua_draft_term *one = &a->terms.items[index], *other = &b->terms.items[index];
        same = are_equivalent(one, other) && one->descending == other->descending &&
               one->nulls_first == other->nulls_first &&
               (!one->name || !other->name || strcmp(one->name, other->name) == 0);
    }
    return same;
}

static int32_t choose_id(const skua_draft_layouts *layouts, int32_t first_id) {
    int32_t id = first_id;
    SKUA_EACH(stored, layouts->stored) {
        if (are_same(stored, &layouts->wanted))
            return stored->id;
        id = SKUA_MAX(id, stored->id + 1);
    }
    return id;
}

skua_status skua_draft_settle_layouts(skua_ctx *cx, skua_draft *draft) {
    enum { UNSORTED_ID = 0 };
    if (draft->specs.is_changed && draft->version == 1)
        SKUA_TRY(order_by_id(cx, draft));
    if (draft->specs.is_changed)
        draft->specs.wanted.id = choose_id(&draft->specs, 0);
    if (draft->orders.is_changed)
        draft->orders.wanted.id =
            draft->orders.wanted.terms.count == 0 ? UNSORTED_ID : choose_id(&draft->orders, UNSORTED_ID + 1);
    return SKUA_OK;
}

const skua_draft_layout *skua_draft_stored_layout(const skua_draft_layouts *layouts, int32_t id) {
    SKUA_EACH(stored, layouts->stored)
        if (stored->id == id)
            return stored;
    return NULL;
}
