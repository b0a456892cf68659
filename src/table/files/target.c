#include "table/files/target.h"

#include "table/files/file_set.h"

skua_fields skua_call_target(skua_arena *arena, const skua_table_name *call) {
    skua_fields target = {0};
    SKUA_EACH(argument, call->arguments) {
        if (argument->name && strcmp(argument->name, SKUA_TARGET_COLUMNS) == 0 &&
            argument->value.type.id == SKUA_STRUCT)
            SKUA_EACH(field, *argument->value.type.children)
                SKUA_PUSH(arena, &target, {.name = field->name, .type = field->type, .id = -1});
    }
    const skua_value *required = skua_call_option(call, SKUA_TARGET_REQUIRED);
    if (required && required->type.id == SKUA_VARCHAR && required->as.string.length == target.count)
        for (uint32_t column = 0; column < target.count; column++)
            target.items[column].required = skua_string_data(&required->as.string)[column] == '1';
    return target;
}

void skua_target_set_null_error(skua_ctx *cx) {
    skua_error_set(cx, SKUA_NOT_NULL_VIOLATION, (skua_span){0}, "null value violates not-null constraint");
}

const char *skua_target_lack_notice(skua_arena *arena, const char *column) {
    return skua_arena_format(arena, "there is no column \"%s\", so that gets no value from it", column);
}
