/* The name mapping, which tells the fields of files that have no ids.
 * Names are only ever added, and never taken from another field: old files would then lose a column's values, or give
 * those of a dropped column to a new one. */
#include "table/iceberg/define/rules.h"
#include "table/iceberg/document.h"

static bool has_name(const skua_json *entries, const char *name) {
    SKUA_JSON_EACH(entry, entries)
        SKUA_JSON_EACH(known, skua_json_get(entry, "names"))
            if (skua_json_is_text(known, name))
                return true;
    return false;
}

static const skua_draft_field *field_of(const skua_draft_field *parent, const skua_json *entry) {
    int32_t id;
    if (!skua_json_int32(skua_json_get(entry, "field-id"), &id))
        return NULL;
    SKUA_EACH(child, parent->children)
        if ((*child)->id == id)
            return *child;
    return NULL;
}

static void put_entries(skua_json_writer *writer, const skua_draft_field *parent, const skua_json *entries);

/* `entry` is NULL for a field that had none. */
static void put_entry(skua_json_writer *writer, const skua_draft_field *field, const skua_json *entry,
                      const skua_json *entries) {
    bool is_nested = field->children.count > 0;
    skua_json_begin_object(writer);
    skua_json_put_int(skua_json_key(writer, "field-id"), field->id);
    skua_json_begin_array(skua_json_key(writer, "names"));
    SKUA_JSON_EACH(name, skua_json_get(entry, "names"))
        skua_json_put_raw(writer, name->text, name->length);
    if (field->has_new_name && !has_name(entries, field->name))
        skua_json_put_text(writer, field->name);
    skua_json_end_array(writer);
    if (is_nested)
        put_entries(skua_json_key(writer, "fields"), field, skua_json_get(entry, "fields"));
    skua_put_other_members(writer, entry, (const char *[]){"field-id", "names", is_nested ? "fields" : NULL, NULL});
    skua_json_end_object(writer);
}

static void put_entries(skua_json_writer *writer, const skua_draft_field *parent, const skua_json *entries) {
    skua_json_begin_array(writer);
    SKUA_JSON_EACH(entry, entries) {
        const skua_draft_field *field = field_of(parent, entry);
        if (field)
            put_entry(writer, field, entry, entries);
        else
            skua_json_put_raw(writer, entry->text, entry->length);
    }
    SKUA_EACH(child, parent->children)
        if ((*child)->has_new_name && !has_name(entries, (*child)->name) &&
            !skua_iceberg_find_by_id(entries, "field-id", (*child)->id))
            put_entry(writer, *child, NULL, entries);
    skua_json_end_array(writer);
}

skua_status skua_draft_extend_mapping(skua_ctx *cx, skua_draft *draft) {
    const char *old = skua_draft_get_property(draft, SKUA_NAME_MAPPING_PROPERTY);
    bool has_new_names = false;
    skua_draft_fields fields = skua_draft_descendants(draft->arena, draft->columns);
    SKUA_EACH(field, fields)
        has_new_names |= (*field)->has_new_name;
    if (!old || !has_new_names || !draft->root)
        return SKUA_OK;
    const skua_json *entries;
    if (skua_iceberg_parse_json(cx, draft->arena, skua_bytes_of(old), &entries) != SKUA_OK ||
        skua_json_kind_of(entries) != SKUA_JSON_ARRAY)
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "property \"%s\" is not a list of fields",
                         SKUA_NAME_MAPPING_PROPERTY);
    SKUA_SCOPED(skua_buffer) text = skua_buffer_for(cx);
    put_entries(&(skua_json_writer){.buffer = &text}, draft->columns, entries);
    SKUA_TRY(skua_buffer_check(cx, &text));
    skua_draft_store_property(draft, SKUA_NAME_MAPPING_PROPERTY,
                              skua_arena_copy_text(draft->arena, skua_buffer_text(&text)));
    return SKUA_OK;
}
