/* scan/spec.h: a scan's request, with every column id resolved to its position among the request's columns.
 * Once the scan has its first split it never changes, so all workers share it. */
#pragma once

#include "table/file_scan.h"

typedef struct skua_scan_spec {
    const skua_scan_request *request;
    const skua_split_source *splits;
    skua_column_matching matching;
    bool counts_files; /* and their row groups and rows */
    uint32_t column_count;
    const skua_field **fields;
    const skua_fields *schema; /* the table's */
    skua_positions *paths;     /* of the fields, in the schema */
    skua_column_ids layout;
    skua_positions output;
    skua_positions *filter_columns;   /* for each filter */
    const skua_expr *joint_condition; /* see `skua_stats_joint_condition` */
    skua_exprs listed_conditions;     /* see `skua_listed_conditions` */
    skua_positions slot_columns;      /* one for each slot */
    skua_positions key_columns;       /* one for each of the split source's */
    const bool *is_tested;            /* by a filter, a slot or the summary */
} skua_scan_spec;

/* Refuses, by name, a column whose type cannot be read. */
SKUA_MUST skua_status skua_scan_spec_init(skua_ctx *cx, skua_arena *arena, const skua_table *table,
                                          const skua_scan_request *request, const skua_split_source *splits,
                                          skua_column_matching matching, skua_scan_spec *out);

/* Adds the columns that deletes need, after the request's own. */
SKUA_MUST skua_status skua_scan_spec_add_keys(skua_ctx *cx, skua_arena *arena, skua_key_columns keys,
                                              skua_scan_spec *spec);
