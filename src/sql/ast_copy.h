/* sql/ast_copy.h: the parts of a COPY statement besides its table, columns and query. */
#pragma once

#include "sql/ast.h"

typedef struct skua_ast_copy_option {
    skua_name name;
    skua_names values; /* strings without their quotes, words or signed numbers; none for a bare name */
} skua_ast_copy_option;

typedef struct skua_ast_copy {
    bool is_from;
    const skua_ast_expr *path;
    SKUA_LIST(skua_ast_copy_option) options;
} skua_ast_copy;
