#include "table/iceberg/write/layouts.h"

#include <inttypes.h>

#include "table/iceberg/document.h"

enum { FIRST_PARTITION_FIELD_ID = 1000 };

const skua_layout_kind skua_layout_kinds[SKUA_LAYOUT_KINDS] = {
    {"schema", "schemas", "schema-id", "current-schema-id", "add-schema", "schema", "set-current-schema", "schema-id",
     "assert-current-schema-id", "last-column-id", "last-assigned-field-id"},
    {"partition spec", "partition-specs", "spec-id", "default-spec-id", "add-spec", "spec", "set-default-spec",
     "spec-id", "assert-default-spec-id", "last-partition-id", "last-assigned-partition-id"},
    {"sort order", "sort-orders", "order-id", "default-sort-order-id", "add-sort-order", "sort-order",
     "set-default-sort-order", "sort-order-id", "assert-default-sort-order-id"}};

static const skua_layout_kind *const SCHEMA = &skua_layout_kinds[SKUA_LAYOUT_SCHEMA];
static const skua_layout_kind *const SPEC = &skua_layout_kinds[SKUA_LAYOUT_SPEC];
static const skua_layout_kind *const ORDER = &skua_layout_kinds[SKUA_LAYOUT_ORDER];

const skua_layout_kind *skua_layout_kind_of(const skua_json *update, bool *adds) {
    const skua_json *action = skua_json_get(update, "action");
    for (const skua_layout_kind *kind = skua_layout_kinds; kind < skua_layout_kinds + SKUA_LAYOUT_KINDS; kind++) {
        *adds = skua_json_is_text(action, kind->add_action);
        if (*adds || skua_json_is_text(action, kind->set_action))
            return kind;
    }
    return NULL;
}

int64_t skua_layout_id_in(const skua_layout_kind *kind, const skua_json *update) {
    const skua_json *item = skua_json_get(update, kind->item_key);
    return item ? skua_json_member_or(item, kind->id_key, -1) : skua_json_member_or(update, kind->set_key, -1);
}

/* ---- Field ids ---- */

static int64_t highest_column_id(const skua_json *type) {
    static const char *const parts[][2] = {
        {"id", "type"}, {"element-id", "element"}, {"key-id", "key"}, {"value-id", "value"}};
    int64_t highest = 0;
    if (skua_json_kind_of(type) != SKUA_JSON_OBJECT)
        return highest;
    for (size_t part = 0; part < SKUA_COUNT_OF(parts); part++) {
        int64_t own = skua_json_member_or(type, parts[part][0], 0);
        int64_t inner = highest_column_id(skua_json_get(type, parts[part][1]));
        highest = SKUA_MAX(highest, SKUA_MAX(own, inner));
    }
    const skua_json *fields = skua_json_get(type, "fields");
    SKUA_JSON_EACH(field, fields) {
        int64_t inner = highest_column_id(field);
        highest = SKUA_MAX(highest, inner);
    }
    return highest;
}

static int64_t highest_partition_id(const skua_json *fields, int64_t highest) {
    int64_t implied = FIRST_PARTITION_FIELD_ID;
    SKUA_JSON_EACH(field, fields) {
        int64_t id = skua_json_member_or(field, "field-id", implied++);
        highest = SKUA_MAX(highest, id);
    }
    return highest;
}

int64_t skua_layout_last_id(const skua_layout_kind *kind, const skua_json *root) {
    int64_t highest = skua_json_member_or(root, kind->last_id_key, -1);
    if (highest >= 0 || kind == SCHEMA)
        return SKUA_MAX(highest, 0);
    highest = highest_partition_id(skua_json_get(root, "partition-spec"), FIRST_PARTITION_FIELD_ID - 1);
    SKUA_JSON_EACH(spec, skua_json_get(root, kind->list_key))
        highest = highest_partition_id(skua_json_get(spec, "fields"), highest);
    return highest;
}

/* ---- Updates ---- */

/* Version 1 let a partition field's place stand for its id. */
static skua_status number_partition_fields(skua_draft *spec) {
    int64_t implied = FIRST_PARTITION_FIELD_ID;
    skua_draft_items *fields = skua_draft_array(spec, "fields");
    SKUA_EACH(item, *fields) {
        skua_draft field = skua_draft_of(spec->cx, spec->arena, item->value);
        skua_draft_set_integer(&field, "field-id", skua_json_member_or(item->value, "field-id", implied++));
        SKUA_TRY(skua_draft_finish(&field, &item->value));
    }
    return SKUA_OK;
}

/* Fills in the ids that may be left out. */
static skua_status complete_item(const skua_draft *draft, const skua_layout_kind *kind, const skua_json **item) {
    skua_draft whole = skua_draft_of(draft->cx, draft->arena, *item);
    bool is_empty = skua_draft_array(&whole, "fields")->count == 0;
    skua_draft_set_integer(&whole, kind->id_key, skua_json_member_or(*item, kind->id_key, kind == ORDER && !is_empty));
    if (kind == SPEC)
        SKUA_TRY(number_partition_fields(&whole));
    return skua_draft_finish(&whole, item);
}

skua_status skua_layout_add(skua_draft *draft, const skua_layout_kind *kind, const skua_json *item) {
    if (kind == SCHEMA && !skua_json_is_set(item))
        return skua_iceberg_fail_missing(draft->cx, kind->item_key);
    SKUA_TRY(complete_item(draft, kind, &item));
    int64_t id = skua_json_member_or(item, kind->id_key, 0);
    const skua_json *known = skua_draft_find(draft, kind->list_key, kind->id_key, id);
    if (known) {
        const skua_json *fields = skua_json_get(item, "fields"), *known_fields = skua_json_get(known, "fields");
        if (skua_json_are_equal(fields, known_fields))
            return SKUA_OK;
        return skua_fail(draft->cx, SKUA_DUPLICATE_OBJECT, "the table has another %s with id %" PRId64, kind->noun, id);
    }
    skua_draft_append(draft, kind->list_key, item);
    if (kind->last_id_key) {
        int64_t last = skua_draft_integer(draft, kind->last_id_key, 0);
        int64_t highest = kind == SCHEMA
                              ? highest_column_id(item)
                              : highest_partition_id(skua_json_get(item, "fields"), FIRST_PARTITION_FIELD_ID - 1);
        skua_draft_set_integer(draft, kind->last_id_key, SKUA_MAX(last, highest));
    }
    return SKUA_OK;
}

skua_status skua_layout_choose(skua_draft *draft, const skua_layout_kind *kind, int64_t id) {
    if (!skua_draft_find(draft, kind->list_key, kind->id_key, id))
        return skua_fail(draft->cx, SKUA_UNDEFINED_OBJECT, "the table has no %s with id %" PRId64, kind->noun, id);
    skua_draft_set_integer(draft, kind->current_key, id);
    return SKUA_OK;
}

/* ---- Version 1 ---- */

static skua_status start_list(skua_draft *draft, const skua_layout_kind *kind, const skua_json *root) {
    const skua_json *item = skua_json_get(root, "schema");
    if (kind != SCHEMA) {
        skua_draft only = skua_draft_of(draft->cx, draft->arena, NULL);
        skua_draft_set(&only, "fields", kind == SPEC ? skua_json_get(root, "partition-spec") : NULL);
        SKUA_TRY(skua_draft_finish(&only, &item));
    }
    SKUA_TRY(skua_layout_add(draft, kind, item));
    return skua_layout_choose(draft, kind, skua_json_member_or(item, kind->id_key, 0));
}

skua_status skua_layouts_complete(skua_draft *draft, const skua_json *root) {
    skua_draft_set_integer(draft, SPEC->last_id_key, skua_layout_last_id(SPEC, root));
    for (const skua_layout_kind *kind = skua_layout_kinds; kind < skua_layout_kinds + SKUA_LAYOUT_KINDS; kind++) {
        if (!skua_json_next_item(skua_json_get(root, kind->list_key), NULL))
            SKUA_TRY(start_list(draft, kind, root));
        else if (!skua_json_is_set(skua_json_get(root, kind->current_key)))
            skua_draft_set_integer(draft, kind->current_key,
                                   kind == SCHEMA ? skua_json_member_or(skua_json_get(root, "schema"), "schema-id", 0)
                                                  : 0);
    }
    return SKUA_OK;
}

static const skua_json *current(skua_draft *draft, const skua_layout_kind *kind) {
    return skua_draft_find(draft, kind->list_key, kind->id_key, skua_draft_integer(draft, kind->current_key, 0));
}

void skua_layouts_mirror(skua_draft *draft) {
    bool is_first_version = skua_draft_integer(draft, "format-version", 1) == 1;
    skua_draft_set(draft, "schema", is_first_version ? current(draft, SCHEMA) : NULL);
    skua_draft_set(draft, "partition-spec", is_first_version ? skua_json_get(current(draft, SPEC), "fields") : NULL);
}
