/* procedures/rewrites.h: the maintenance that writes a table's rows or manifests anew, and changes no answer.
 * Both go through `skua_statement_change`, and leave the statement without a result. */
#pragma once

#include "statement/procedures/file_choice.h"
#include "table/iceberg/maintain/compaction.h"

/* How a call wants the rows laid out. {0} leaves it to the table. */
typedef struct skua_layout_request {
    enum {
        SKUA_LAYOUT_UNSAID,
        SKUA_LAYOUT_PACKED,
        SKUA_LAYOUT_SORTED, /* clustered if there are columns for that, and otherwise in the table's sort order */
        SKUA_LAYOUT_CLUSTERED
    } kind;
    enum { SKUA_EXTENT_UNSAID, SKUA_EXTENT_FULL, SKUA_EXTENT_MINOR } extent;
    bool has_strategy;
    skua_cluster_strategy strategy;
    skua_cluster_terms terms;
    skua_span span; /* of the terms */
} skua_layout_request;

typedef struct skua_compaction {
    const skua_qualified_name *table;
    const char *branch; /* may be NULL */
    skua_file_choice choice;
    skua_layout_request layout;
    skua_compaction_rules rules;
    double from; /* its share of the statement's progress */
    double to;

    skua_change_totals totals;
    int64_t added_files;
    int64_t rewritten_bytes;
} skua_compaction;

#define SKUA_USUAL_COMPACTION_RULES ((skua_compaction_rules){-1, -1, -1, -1, .compression_factor = 1})

SKUA_MUST skua_status skua_compact(skua_ctx *cx, skua_statement *statement, skua_compaction *compaction);
SKUA_MUST skua_status skua_rewrite_manifests(skua_ctx *cx, skua_statement *statement, const skua_qualified_name *table,
                                             skua_change_totals *out);
