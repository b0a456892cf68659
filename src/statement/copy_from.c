/* COPY FROM. */
#include "statement/copy.h"

skua_status skua_copy_from(skua_ctx *cx, skua_statement *statement, const skua_copy *copy) {
    return skua_fail(cx, SKUA_NOT_SUPPORTED, "COPY FROM is not supported");
}
