/* expr/functions/nested.h: the functions that read only a part of a nested value, for those who must tell which. */
#pragma once

#include "expr/function.h"

typedef enum {
    SKUA_READS_WHOLE,
    SKUA_READS_SHAPE,       /* only whether it is NULL, and its length */
    SKUA_READS_FIELD,       /* of a STRUCT */
    SKUA_READS_ITEM,        /* of an ARRAY; or of a MAP, by its keys */
    SKUA_READS_ALL_OF_CHILD /* the keys or the values of a MAP, as an array */
} skua_access_kind;

typedef struct skua_access {
    skua_access_kind kind;
    uint32_t child; /* the position, among the children of the first argument's type, of the one that is given */
} skua_access;

/* What an expression reads of its first argument. */
skua_access skua_access_of(const skua_expr *expr);
