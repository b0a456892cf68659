/* A finished draft in the forms of the REST catalog specification. */
#include "table/iceberg/define/rules.h"
#include "table/iceberg/document.h"
#include "table/iceberg/properties.h"

static skua_status finish(skua_ctx *cx, skua_draft *draft) {
    SKUA_TRY(skua_draft_settle_layouts(cx, draft));
    if (draft->are_columns_changed) {
        SKUA_TRY(skua_draft_check_columns(cx, draft));
        SKUA_TRY(skua_draft_extend_mapping(cx, draft));
    }
    return skua_draft_check_index_options(cx, draft);
}

static void put_schema(skua_json_writer *writer, const skua_draft *draft, int32_t id) {
    skua_json_begin_object(writer);
    skua_json_put_int(skua_json_key(writer, "schema-id"), id);
    skua_draft_put_nested_type(draft->arena, writer, draft->columns);
    if (draft->identifier_ids.count > 0) {
        skua_json_begin_array(skua_json_key(writer, "identifier-field-ids"));
        SKUA_EACH(identifier, draft->identifier_ids)
            skua_json_put_int(writer, *identifier);
        skua_json_end_array(writer);
    }
    skua_json_end_object(writer);
}

static void put_term(skua_json_writer *writer, const skua_draft_term *term, bool is_sort_field) {
    static const char *const known[] = {"transform", "name", "field-id", "direction", "null-order", NULL};
    skua_json_begin_object(writer);
    if (!term->stored)
        skua_json_put_int(skua_json_key(writer, "source-id"), term->source_id);
    skua_json_put_text(skua_json_key(writer, "transform"), term->transform);
    if (is_sort_field) {
        skua_json_put_text(skua_json_key(writer, "direction"), term->descending ? "desc" : "asc");
        skua_json_put_text(skua_json_key(writer, "null-order"), term->nulls_first ? "nulls-first" : "nulls-last");
    } else {
        skua_json_put_text(skua_json_key(writer, "name"), term->name);
        skua_json_put_int(skua_json_key(writer, "field-id"), term->id);
    }
    skua_put_other_members(writer, term->stored, known);
    skua_json_end_object(writer);
}

static void put_layout(skua_json_writer *writer, const skua_draft_layout *layout, bool is_order) {
    skua_json_begin_object(writer);
    skua_json_put_int(skua_json_key(writer, is_order ? "order-id" : "spec-id"), layout->id);
    skua_json_begin_array(skua_json_key(writer, "fields"));
    SKUA_EACH(term, layout->terms)
        put_term(writer, term, is_order);
    skua_json_end_array(writer);
    skua_json_end_object(writer);
}

static void put_new_properties(skua_json_writer *writer, const skua_draft *draft) {
    skua_json_begin_object(writer);
    SKUA_EACH(property, draft->properties)
        if (property->is_changed && property->value)
            skua_json_put_text(skua_json_key(writer, property->name), property->value);
    if (!draft->root)
        skua_json_put_text(skua_json_key(writer, "format-version"), skua_draft_get_property(draft, "format-version"));
    skua_json_end_object(writer);
}

skua_status skua_draft_write_request(skua_ctx *cx, skua_draft *draft, const char *name, skua_buffer *out) {
    SKUA_TRY(finish(cx, draft));
    skua_json_writer *writer = &(skua_json_writer){.buffer = out};
    skua_json_begin_object(writer);
    skua_json_put_text(skua_json_key(writer, "name"), name);
    if (draft->location)
        skua_json_put_text(skua_json_key(writer, "location"), draft->location);
    put_schema(skua_json_key(writer, "schema"), draft, 0);
    put_layout(skua_json_key(writer, "partition-spec"), &draft->specs.wanted, false);
    put_layout(skua_json_key(writer, "write-order"), &draft->orders.wanted, true);
    put_new_properties(skua_json_key(writer, "properties"), draft);
    skua_json_end_object(writer);
    return skua_buffer_check(cx, out);
}

/* ---- Updates ---- */

/* Opens an update, and the value of its first member. */
static skua_json_writer *begin_update(skua_json_writer *writer, const char *action, const char *key) {
    skua_json_begin_object(writer);
    skua_json_put_text(skua_json_key(writer, "action"), action);
    return skua_json_key(writer, key);
}

static void put_number_update(skua_json_writer *writer, const char *action, const char *key, int64_t number) {
    skua_json_put_int(begin_update(writer, action, key), number);
    skua_json_end_object(writer);
}

static void put_text_update(skua_json_writer *writer, const char *action, const char *key, const char *text) {
    skua_json_put_text(begin_update(writer, action, key), text);
    skua_json_end_object(writer);
}

static skua_status print_columns(skua_ctx *cx, skua_arena *arena, const skua_draft_field *columns, skua_buffer *out) {
    skua_draft_put_nested_type(arena, &(skua_json_writer){.buffer = out}, columns);
    return skua_buffer_check(cx, out);
}

static bool has_same_identifiers(const skua_draft *draft, const skua_json *schema) {
    const skua_json *ids = skua_json_get(schema, "identifier-field-ids");
    uint32_t shared = 0;
    int32_t id;
    SKUA_JSON_EACH(item, ids)
        SKUA_EACH(own, draft->identifier_ids)
            shared += skua_json_int32(item, &id) && id == *own;
    return shared == draft->identifier_ids.count && shared == skua_json_count(ids);
}

static skua_status is_same_schema(skua_ctx *cx, const skua_draft *draft, const skua_buffer *printed,
                                  const skua_json *schema, bool *out) {
    *out = skua_json_count(skua_json_get(schema, "fields")) == draft->columns->children.count &&
           has_same_identifiers(draft, schema);
    if (!*out)
        return SKUA_OK;
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    SKUA_SCOPED(skua_buffer) text = skua_buffer_for(cx);
    skua_draft_field *columns;
    SKUA_TRY(skua_draft_read_schema(cx, &scratch, schema, &columns));
    SKUA_TRY(print_columns(cx, &scratch, columns, &text));
    *out = text.size == printed->size && memcmp(text.block.data, printed->block.data, text.size) == 0;
    return SKUA_OK;
}

/* A schema that the table has had before gets its old id, as a catalog server would insist. `*id` starts as the
 * current one's. */
static skua_status add_schema(skua_ctx *cx, skua_json_writer *writer, const skua_draft *draft, int32_t *id) {
    SKUA_SCOPED(skua_buffer) printed = skua_buffer_for(cx);
    SKUA_TRY(print_columns(cx, draft->arena, draft->columns, &printed));
    const skua_json *schemas = skua_json_get(draft->root, "schemas");
    int32_t highest_id = *id;
    SKUA_JSON_EACH(schema, schemas) {
        bool is_same;
        if (!skua_json_int32(skua_json_get(schema, "schema-id"), id))
            return skua_iceberg_fail_missing(cx, "schema-id");
        SKUA_TRY(is_same_schema(cx, draft, &printed, schema, &is_same));
        if (is_same)
            return SKUA_OK;
        highest_id = SKUA_MAX(highest_id, *id);
    }
    *id = highest_id + 1;
    put_schema(begin_update(writer, "add-schema", "schema"), draft, *id);
    skua_json_put_int(skua_json_key(writer, "last-column-id"), draft->last_column_id);
    skua_json_end_object(writer);
    return SKUA_OK;
}

static void add_layout(skua_json_writer *writer, const skua_draft_layouts *layouts, bool is_order) {
    if (!layouts->is_changed || skua_draft_stored_layout(layouts, layouts->wanted.id))
        return;
    begin_update(writer, is_order ? "add-sort-order" : "add-spec", is_order ? "sort-order" : "spec");
    put_layout(writer, &layouts->wanted, is_order);
    skua_json_end_object(writer);
}

/* The schema, the spec and the order were checked against one another. So if one changes all three are set, which makes
 * the commit require that nobody has changed any of them. */
static skua_status put_structure(skua_ctx *cx, skua_json_writer *writer, const skua_draft *draft) {
    const skua_json *current = skua_json_get(draft->root, "current-schema-id");
    int32_t old_schema_id = 0;
    skua_json_int32(current ? current : skua_json_get(skua_json_get(draft->root, "schema"), "schema-id"),
                    &old_schema_id);
    int32_t schema_id = old_schema_id;
    if (draft->are_columns_changed)
        SKUA_TRY(add_schema(cx, writer, draft, &schema_id));
    if (schema_id == old_schema_id && draft->specs.wanted.id == draft->specs.stored_default_id &&
        draft->orders.wanted.id == draft->orders.stored_default_id)
        return SKUA_OK;
    put_number_update(writer, "set-current-schema", "schema-id", schema_id);
    add_layout(writer, &draft->specs, false);
    put_number_update(writer, "set-default-spec", "spec-id", draft->specs.wanted.id);
    add_layout(writer, &draft->orders, true);
    put_number_update(writer, "set-default-sort-order", "sort-order-id", draft->orders.wanted.id);
    return SKUA_OK;
}

static void put_properties(skua_json_writer *writer, const skua_draft *draft) {
    bool sets = false, removes = false;
    SKUA_EACH(property, draft->properties) {
        sets |= property->is_changed && property->value;
        removes |= !property->value;
    }
    if (sets) {
        put_new_properties(begin_update(writer, "set-properties", "updates"), draft);
        skua_json_end_object(writer);
    }
    if (!removes)
        return;
    skua_json_begin_array(begin_update(writer, "remove-properties", "removals"));
    SKUA_EACH(property, draft->properties)
        if (!property->value)
            skua_json_put_text(writer, property->name);
    skua_json_end_array(writer);
    skua_json_end_object(writer);
}

static void put_limit(skua_json_writer *writer, const char *key, int64_t limit) {
    if (limit > 0)
        skua_json_put_int(skua_json_key(writer, key), limit);
}

static void put_ref(skua_json_writer *writer, const skua_draft_ref *ref) {
    if (ref->snapshot_id == SKUA_NO_SNAPSHOT) {
        put_text_update(writer, "remove-snapshot-ref", "ref-name", ref->name);
        return;
    }
    skua_json_put_text(begin_update(writer, "set-snapshot-ref", "ref-name"), ref->name);
    skua_json_put_text(skua_json_key(writer, "type"), ref->is_tag ? "tag" : "branch");
    skua_json_put_int(skua_json_key(writer, "snapshot-id"), ref->snapshot_id);
    put_limit(writer, "max-ref-age-ms", ref->max_age_ms);
    put_limit(writer, "max-snapshot-age-ms", ref->max_snapshot_age_ms);
    put_limit(writer, "min-snapshots-to-keep", ref->min_snapshots);
    skua_json_end_object(writer);
}

skua_status skua_draft_write_updates(skua_ctx *cx, skua_draft *draft, skua_buffer *out) {
    SKUA_TRY(finish(cx, draft));
    skua_json_writer *writer = &(skua_json_writer){.buffer = out};
    skua_json_begin_array(writer);
    if (draft->version != skua_iceberg_format_version(draft->root))
        put_number_update(writer, "upgrade-format-version", "format-version", draft->version);
    SKUA_TRY(put_structure(cx, writer, draft));
    if (!skua_json_is_text(skua_json_get(draft->root, "location"), draft->location))
        put_text_update(writer, "set-location", "location", draft->location);
    put_properties(writer, draft);
    SKUA_EACH(ref, draft->refs)
        if (ref->is_changed)
            put_ref(writer, ref);
    skua_json_end_array(writer);
    if (out->size == strlen("[]"))
        out->size = 0;
    return skua_buffer_check(cx, out);
}
