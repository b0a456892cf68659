/* information/survey.h: one scan of a table of information_schema, while its rows are gathered. Private to this folder.
 * It belongs to the query's calling thread. */
#pragma once

#include "statement/information/information.h"
#include "table/memory_table.h"

typedef struct skua_survey {
    skua_resolution *resolution;
    skua_catalog *catalog;
    skua_table *table; /* which takes the notices */
    const skua_scan_request *request;
    skua_arena *arena; /* lasts until the rows are there */
    skua_memory_table *rows;
} skua_survey;

typedef struct skua_information_column {
    const char *name;
    bool is_integer;
} skua_information_column;

/* The first columns of one that has rows are the names of a catalog, a schema and, but for `schemata`, a table. */
typedef struct skua_information_table {
    const char *name;
    const skua_information_column *columns;                             /* ends with {0} */
    SKUA_MUST skua_status (*gather)(skua_ctx *cx, skua_survey *survey); /* NULL if it is always empty */
} skua_information_table;

extern const skua_information_table skua_information_schemata, skua_information_tables, skua_information_views,
    skua_information_columns;

/* Whether rows about it may pass the filters. `name` is NULL for a schema as a whole. */
bool skua_survey_wants(skua_ctx *cx, const skua_survey *survey, const char *schema, const char *name);
/* A text for each of the table's columns, integers too; NULL is NULL. */
void skua_survey_add(const skua_survey *survey, const char *const *texts);
/* Turns the current error into a notice that something is left out. Fails if the error is not that thing's own. */
SKUA_MUST skua_status skua_survey_leave_out(skua_ctx *cx, const skua_survey *survey, const char *what);

/* relations.c */

typedef struct skua_surveyed_relation {
    const char *schema;
    const char *name;
    const skua_view *view;                    /* NULL for a table */
    const skua_temporary_relation *temporary; /* NULL for a catalog's */
} skua_surveyed_relation;
typedef SKUA_LIST(skua_surveyed_relation) skua_surveyed_relations;

/* Those that are wanted, by schema and name. It loads no table. */
SKUA_MUST skua_status skua_survey_relations(skua_ctx *cx, skua_survey *survey, bool only_views,
                                            skua_surveyed_relations *out);

enum { SKUA_SURVEYED_AT_ONCE = 32 };
