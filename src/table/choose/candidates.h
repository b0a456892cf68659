/* choose/candidates.h: the listed files that a scan may have to read, and the order in which they are worth visiting.
 */
#pragma once

#include "table/lister.h"
#include "table/summary.h"

typedef struct skua_candidate_chunk {
    skua_file_chunk *files;
    skua_summary_view view;    /* if there is a summary */
    skua_column_stats ordered; /* the threshold's column, if there is one */
    uint32_t slots_judged;
} skua_candidate_chunk;

typedef struct skua_candidate {
    skua_candidate_chunk *chunk;
    uint32_t file;
    uint32_t rank; /* how many files promise more, for the goal that it is best for */
    skua_summary_group *group;
    skua_file_index *index;
} skua_candidate;
typedef SKUA_LIST(skua_candidate) skua_candidates;

SKUA_INLINE int64_t skua_candidate_rows(const skua_candidate *candidate) {
    return candidate->chunk->files->stats.row_counts[candidate->file];
}

skua_prospect skua_candidate_prospect(const skua_candidate *candidate, skua_direction direction, skua_type type);

/* These set the ranks, and sort by them. */
SKUA_MUST skua_status skua_rank_for_top(skua_ctx *cx, skua_direction direction, skua_type type,
                                        skua_candidates candidates);
/* Within each group. Files of no known group get rank 0. */
SKUA_MUST skua_status skua_rank_for_extremes(skua_ctx *cx, skua_summary_goals goals, skua_candidates candidates);
