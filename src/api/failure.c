#include "api/handles.h"

static skua_failure no_memory = {.error = {.code = SKUA_OUT_OF_MEMORY, .message = "out of memory"}};

skua_failure *skua_failure_no_memory(void) {
    return &no_memory;
}

skua_failure *skua_failure_new(const skua_error *error, const char *sql) {
    skua_failure *failure = skua_heap_new(sizeof *failure);
    if (!failure)
        return &no_memory;
    failure->error = *error;
    failure->position = sql ? skua_error_position(error, sql, strlen(sql)) : 0;
    return failure;
}

skua_failure *skua_failure_missing(const char *function, const char *argument) {
    skua_ctx cx = {0};
    skua_error_set(&cx, SKUA_INVALID_ARGUMENT, (skua_span){0}, "argument \"%s\" of %s is NULL", argument, function);
    return skua_failure_new(&cx.error, NULL);
}

const char *skua_failure_message(const skua_failure *failure) {
    return failure ? failure->error.message : "";
}

const char *skua_failure_sqlstate(const skua_failure *failure) {
    return skua_error_sqlstate(failure ? failure->error.code : SKUA_NO_ERROR);
}

const char *skua_failure_hint(const skua_failure *failure) {
    return failure && failure->error.hint[0] ? failure->error.hint : NULL;
}

size_t skua_failure_position(const skua_failure *failure) {
    return failure ? failure->position : 0;
}

void skua_failure_free(skua_failure *failure) {
    if (failure != &no_memory)
        skua_heap_free(failure);
}
