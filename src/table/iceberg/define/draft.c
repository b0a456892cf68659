#include "table/iceberg/define/rules.h"
#include "table/iceberg/document.h"
#include "table/iceberg/properties.h"
#include "table/iceberg/time_travel.h"

enum { USUAL_VERSION = 2 };

skua_draft *skua_draft_new(skua_arena *arena) {
    skua_draft *draft = SKUA_NEW(arena, skua_draft);
    *draft = (skua_draft){arena, .version = USUAL_VERSION, .last_partition_id = SKUA_FIRST_PARTITION_ID - 1,
                          .columns = skua_draft_field_new(arena, NULL, skua_type_of(SKUA_STRUCT))};
    return draft;
}

/* ---- Loading ---- */

static skua_status read_term(skua_ctx *cx, skua_arena *arena, const skua_json *json, skua_draft_term *term) {
    term->stored = json;
    term->transform = skua_json_text(arena, skua_json_get(json, "transform"));
    term->name = skua_json_text(arena, skua_json_get(json, "name"));
    term->descending = skua_json_is_text(skua_json_get(json, "direction"), "desc");
    term->nulls_first = skua_json_is_text(skua_json_get(json, "null-order"), "nulls-first");
    skua_json_int32(skua_json_get(json, "field-id"), &term->id);
    const skua_json *source = skua_json_get(json, "source-id");
    if (!skua_json_is_set(source))
        source = skua_json_next_item(skua_json_get(json, "source-ids"), NULL);
    if (!skua_json_int32(source, &term->source_id))
        return skua_iceberg_fail_missing(cx, "source-id");
    return term->transform ? skua_poll(cx) : skua_iceberg_fail_missing(cx, "transform");
}

static skua_status add_layout(skua_ctx *cx, skua_arena *arena, int32_t id, const skua_json *fields,
                              skua_draft_layouts *layouts) {
    skua_draft_layout layout = {id};
    SKUA_JSON_EACH(json, fields) {
        skua_draft_term term = {.id = SKUA_FIRST_PARTITION_ID + (int32_t)layout.terms.count};
        SKUA_TRY(read_term(cx, arena, json, &term));
        SKUA_PUSH(arena, &layout.terms, term);
        if (id == layouts->stored_default_id)
            SKUA_PUSH(arena, &layouts->wanted.terms, term);
    }
    SKUA_PUSH(arena, &layouts->stored, layout);
    return SKUA_OK;
}

/* `lone_fields` stands in for the list in version 1. */
static skua_status read_layouts(skua_ctx *cx, skua_arena *arena, const skua_json *list, const char *id_key,
                                const skua_json *default_id, const skua_json *lone_fields, skua_draft_layouts *out) {
    skua_json_int32(default_id, &out->stored_default_id);
    out->wanted.id = out->stored_default_id;
    if (skua_json_count(list) == 0)
        return add_layout(cx, arena, out->stored_default_id, lone_fields, out);
    SKUA_JSON_EACH(json, list) {
        int32_t id;
        if (!skua_json_int32(skua_json_get(json, id_key), &id))
            return skua_iceberg_fail_missing(cx, id_key);
        SKUA_TRY(add_layout(cx, arena, id, skua_json_get(json, "fields"), out));
    }
    return SKUA_OK;
}

static skua_status read_specs(skua_ctx *cx, skua_draft *draft) {
    const skua_json *root = draft->root;
    SKUA_TRY(read_layouts(cx, draft->arena, skua_json_get(root, "partition-specs"), "spec-id",
                          skua_json_get(root, "default-spec-id"), skua_json_get(root, "partition-spec"),
                          &draft->specs));
    skua_json_int32(skua_json_get(root, "last-partition-id"), &draft->last_partition_id);
    SKUA_EACH(spec, draft->specs.stored) {
        SKUA_EACH(term, spec->terms) {
            if (!term->name)
                return skua_fail(cx, SKUA_DATA_CORRUPTED, "a partition field has no name");
            draft->last_partition_id = SKUA_MAX(draft->last_partition_id, term->id);
        }
    }
    return SKUA_OK;
}

static skua_status read_columns(skua_ctx *cx, skua_draft *draft, const skua_json *schema) {
    SKUA_TRY(skua_draft_read_schema(cx, draft->arena, schema, &draft->columns));
    if (!skua_json_int32(skua_json_get(draft->root, "last-column-id"), &draft->last_column_id))
        return skua_iceberg_fail_missing(cx, "last-column-id");
    skua_draft_fields all = skua_draft_descendants(draft->arena, draft->columns);
    SKUA_EACH(field, all)
        draft->last_column_id = SKUA_MAX(draft->last_column_id, (*field)->id);
    int32_t id;
    SKUA_JSON_EACH(item, skua_json_get(schema, "identifier-field-ids"))
        if (skua_json_int32(item, &id))
            SKUA_PUSH(draft->arena, &draft->identifier_ids, id);
    return SKUA_OK;
}

static void read_properties(skua_draft *draft) {
    const skua_json *properties = skua_json_get(draft->root, "properties");
    SKUA_JSON_EACH_KEY(key, properties) {
        skua_draft_property property = {skua_json_text(draft->arena, key),
                                        (const char *)skua_json_string(draft->arena, key + 1).data};
        if (property.name && property.value)
            SKUA_PUSH(draft->arena, &draft->properties, property);
    }
}

static void read_refs(skua_draft *draft, const skua_json *current_snapshot) {
    const skua_json *refs = skua_json_get(draft->root, "refs");
    SKUA_JSON_EACH_KEY(key, refs) {
        const skua_json *json = key + 1;
        skua_draft_ref ref = {skua_json_text(draft->arena, key), skua_json_is_text(skua_json_get(json, "type"), "tag")};
        skua_json_int64(skua_json_get(json, "max-ref-age-ms"), &ref.max_age_ms);
        skua_json_int64(skua_json_get(json, "max-snapshot-age-ms"), &ref.max_snapshot_age_ms);
        skua_json_int64(skua_json_get(json, "min-snapshots-to-keep"), &ref.min_snapshots);
        if (ref.name && skua_iceberg_read_id(skua_json_get(json, "snapshot-id"), &ref.snapshot_id))
            SKUA_PUSH(draft->arena, &draft->refs, ref);
    }
    skua_draft_ref implied = {"main"};
    if (!skua_draft_find_ref(draft, implied.name) &&
        skua_iceberg_read_id(skua_json_get(current_snapshot, "snapshot-id"), &implied.snapshot_id))
        SKUA_PUSH(draft->arena, &draft->refs, implied);
}

skua_status skua_draft_load(skua_ctx *cx, skua_arena *arena, const skua_json *root, skua_draft **out) {
    skua_draft *draft = *out = skua_draft_new(arena);
    skua_table_state state;
    SKUA_TRY(skua_iceberg_check_version(cx, root));
    SKUA_TRY(skua_iceberg_choose_state(cx, arena, root, NULL, &state));
    draft->root = root;
    draft->version = skua_iceberg_format_version(root);
    draft->location = skua_json_text(arena, skua_json_get(root, "location"));
    if (!draft->location)
        return skua_iceberg_fail_missing(cx, "location");
    read_properties(draft);
    read_refs(draft, state.snapshot);
    SKUA_TRY(read_columns(cx, draft, state.schema));
    SKUA_TRY(read_specs(cx, draft));
    return read_layouts(cx, arena, skua_json_get(root, "sort-orders"), "order-id",
                        skua_json_get(root, "default-sort-order-id"), NULL, &draft->orders);
}

/* ---- Defining anew ---- */

/* Other branches keep their files and get the new schema, so an id stays only where its old values still fit. */
static void inherit_ids(const skua_draft_field *old_parent, skua_draft_field *parent) {
    SKUA_EACH(each, parent->children) {
        skua_draft_field *field = *each;
        const skua_draft_field *old = skua_draft_child(old_parent, field->name);
        if (!old || !skua_draft_same_type(old, field) || (field->required && !old->required))
            continue;
        field->id = old->id;
        field->initial_default = skua_type_is_nested(field->type) ? NULL : old->initial_default;
        inherit_ids(old, field);
    }
}

skua_status skua_draft_define(skua_ctx *cx, skua_draft *draft, skua_draft_field *columns) {
    skua_draft_fields old_fields = skua_draft_descendants(draft->arena, draft->columns);
    SKUA_EACH(old, old_fields)
        if (!skua_draft_find_dotted(columns, skua_draft_path(draft->arena, *old)))
            skua_draft_move_properties(draft, *old, NULL);
    inherit_ids(draft->columns, columns);
    skua_draft_field_number(columns, &draft->last_column_id);
    draft->columns = columns;
    skua_draft_clear_identifiers(draft);
    skua_draft_clear_layout(&draft->specs);
    skua_draft_clear_layout(&draft->orders);
    /* Even where there is no such branch, so that the commit notices rows that come meanwhile. */
    skua_draft_ref emptied = {"main", .snapshot_id = SKUA_NO_SNAPSHOT, .is_changed = true};
    skua_draft_ref *rows = skua_draft_find_ref(draft, emptied.name);
    if (rows)
        *rows = emptied;
    else if (draft->root)
        SKUA_PUSH(draft->arena, &draft->refs, emptied);
    return skua_poll(cx);
}

static const skua_draft_field *copy_of(const skua_draft *draft, const skua_draft_field *original) {
    return original->parent ? skua_draft_child(copy_of(draft, original->parent), original->name) : draft->columns;
}

static skua_status find_copy(skua_ctx *cx, const skua_draft *draft, const skua_draft *model, int32_t id,
                             const skua_draft_field **out) {
    const skua_draft_field *original = skua_draft_find_id(model->columns, id);
    if (!original)
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "the table is defined by field %d, which its schema lacks", id);
    *out = copy_of(draft, original);
    return SKUA_OK;
}

skua_status skua_draft_imitate(skua_ctx *cx, skua_draft *draft, const skua_draft *model) {
    const skua_draft_field *source;
    draft->version = draft->root ? SKUA_MAX(draft->version, model->version) : model->version;
    SKUA_EACH(id, model->identifier_ids) {
        SKUA_TRY(find_copy(cx, draft, model, *id, &source));
        SKUA_TRY(skua_draft_add_identifier(cx, draft, source));
    }
    SKUA_EACH(term, model->specs.wanted.terms) {
        if (strcmp(term->transform, "void") == 0)
            continue;
        SKUA_TRY(find_copy(cx, draft, model, term->source_id, &source));
        SKUA_TRY(skua_draft_add_partition_field(cx, draft, source, term->transform, term->name));
    }
    SKUA_EACH(term, model->orders.wanted.terms) {
        SKUA_TRY(find_copy(cx, draft, model, term->source_id, &source));
        SKUA_TRY(skua_draft_add_sort_field(cx, draft, source, term->transform, term->descending, term->nulls_first));
    }
    SKUA_EACH(property, model->properties)
        if (!skua_is_folder_property(property->name) && strcmp(property->name, SKUA_NAME_MAPPING_PROPERTY) != 0)
            skua_draft_store_property(draft, property->name, property->value);
    return SKUA_OK;
}
