/* sql/ast_define.h: the parts of the statements that define a catalog's tables and schemas.
 * A clause of CREATE is the action of ALTER TABLE that does the same. */
#pragma once

#include "sql/ast.h"

/* Also a field of a struct, and a part of an array or a map. */
typedef struct skua_ast_column {
    skua_qualified_name name; /* a path, in ALTER TABLE */
    skua_type type;           /* its parts are either in it or in `children` */
    uint32_t fixed_size;
    SKUA_LIST(struct skua_ast_column) children;
    uint32_t depth; /* of the whole type */
    bool not_null;
    const char *comment;
    const skua_ast_expr *default_value;
    bool is_like; /* it stands for the columns of the table that `name` names */
} skua_ast_column;

/* A partition field or a sort field. */
typedef struct skua_ast_term {
    skua_qualified_name column;
    const char *transform; /* as Iceberg spells it; NULL for the column alone */
    const char *name;
    bool descending;
    bool nulls_first;
    skua_span span;
} skua_ast_term;

typedef struct skua_ast_ref {
    bool is_tag;
    bool may_create;
    bool may_replace;
    const char *version; /* NULL for the current snapshot */
    skua_span version_span;
    int64_t max_age_ms; /* these three are 0 unless they are given */
    int64_t max_snapshot_age_ms;
    int64_t min_snapshots;
} skua_ast_ref;

typedef enum {
    SKUA_ADD_COLUMN,           /* column, is_optional */
    SKUA_DROP_COLUMN,          /* column.name, is_optional */
    SKUA_RENAME_COLUMN,        /* column.name, name */
    SKUA_MOVE_COLUMN,          /* column.name, name: the one before it, or absent */
    SKUA_SET_COLUMN_TYPE,      /* column */
    SKUA_SET_COLUMN_NOT_NULL,  /* column.name, column.not_null */
    SKUA_SET_COLUMN_DEFAULT,   /* column.name, column.default_value */
    SKUA_SET_COLUMN_COMMENT,   /* column.name, column.comment */
    SKUA_CLEAR_PARTITIONING,   /* nothing */
    SKUA_ADD_PARTITION_FIELD,  /* term */
    SKUA_DROP_PARTITION_FIELD, /* term, whose column may be the field's name */
    SKUA_CLEAR_SORT_ORDER,     /* nothing */
    SKUA_ADD_SORT_FIELD,       /* term */
    SKUA_CLEAR_IDENTIFIERS,    /* nothing */
    SKUA_ADD_IDENTIFIER,       /* column.name */
    SKUA_DROP_IDENTIFIER,      /* column.name */
    SKUA_SET_PROPERTY,         /* name, value: NULL to remove it */
    SKUA_SET_LOCATION,         /* value */
    SKUA_SET_REF,              /* name, ref, is_optional */
    SKUA_DROP_REF              /* name, ref.is_tag, is_optional */
} skua_ast_action_kind;

typedef struct skua_ast_action {
    skua_ast_action_kind kind;
    skua_span span;
    bool is_optional; /* IF EXISTS or IF NOT EXISTS */
    skua_ast_column column;
    bool is_placed; /* of ADD COLUMN: it also moves the column */
    skua_ast_term term;
    skua_name name;
    const char *value;
    skua_ast_ref ref;
} skua_ast_action;

typedef struct skua_ast_define {
    SKUA_LIST(skua_ast_column) columns;
    SKUA_LIST(skua_ast_action) actions;
    skua_qualified_name other; /* the table after LIKE, or the name after RENAME TO */
    skua_name property;        /* the one to show, or absent */
    bool must_exist;           /* REPLACE TABLE */
    bool has_text_length;      /* some column is a VARCHAR(n) */
    bool purges;
    bool cascades;
} skua_ast_define;
