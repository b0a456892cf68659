/* The options of file indexes, against the columns that a draft ends with. */
#include "base/text.h"
#include "table/iceberg/define/rules.h"
#include "table/iceberg/document.h"
#include "table/iceberg/metadata.h"
#include "table/iceberg/properties.h"

static skua_status read_new_schema(skua_ctx *cx, const skua_draft *draft, skua_iceberg_schema *out) {
    SKUA_SCOPED(skua_buffer) text = skua_buffer_for(cx);
    skua_json_writer writer = {.buffer = &text};
    const skua_json *json;
    skua_json_begin_object(&writer);
    skua_draft_put_nested_type(draft->arena, &writer, draft->columns);
    skua_json_end_object(&writer);
    SKUA_TRY(skua_buffer_check(cx, &text));
    SKUA_TRY(skua_iceberg_parse_json(cx, draft->arena, skua_buffer_bytes(&text), &json));
    return skua_iceberg_parse_schema(cx, draft->arena, json, out);
}

static bool was_right(skua_ctx *cx, const skua_draft *draft, const char *name) {
    skua_index_option old = {name, draft->root ? skua_iceberg_property(draft->arena, draft->root, name) : NULL};
    skua_table_state state;
    skua_iceberg_schema schema;
    return old.value && skua_iceberg_choose_state(cx, draft->arena, draft->root, NULL, &state) == SKUA_OK &&
           skua_iceberg_parse_schema(cx, draft->arena, state.schema, &schema) == SKUA_OK &&
           skua_index_option_check(cx, draft->arena, &schema.top_level, old) == SKUA_OK;
}

skua_status skua_draft_check_index_options(skua_ctx *cx, const skua_draft *draft) {
    skua_iceberg_schema schema = {0};
    SKUA_EACH(property, draft->properties) {
        if (!property->value || !skua_text_starts_with(property->name, SKUA_INDEX_OPTION_PREFIX))
            continue;
        if (!property->is_given && !(draft->are_columns_changed && was_right(cx, draft, property->name)))
            continue;
        if (schema.top_level.count == 0)
            SKUA_TRY(read_new_schema(cx, draft, &schema));
        SKUA_TRY(skua_index_option_check(cx, draft->arena, &schema.top_level,
                                         (skua_index_option){property->name, property->value}));
    }
    return SKUA_OK;
}
