/* exec/operator.h: the three roles in a pipeline: a source gives batches, transforms change them, a sink takes them.
 * An operator is shared by the workers; each has its own `local`, made by `start`. No operation may wait. */
#pragma once

#include "plan/plan.h"
#include "plan/profile.h"
#include "rows/spill.h"

/* What the operators of one run are made from. Only their builder uses `arena`, before they start. */
typedef struct skua_setup {
    skua_arena *arena;
    const skua_program *program;
    skua_values parameters;
    skua_node_profile *profile;
    skua_runtime_filter *runtime_filters; /* by id */
} skua_setup;

/* What a sink gathered. It is released when the last pipeline that reads it ends. */
typedef struct skua_holding {
    skua_arena *arena;
    _Atomic uint32_t readers;
} skua_holding;

typedef struct skua_source skua_source;
typedef struct skua_transform skua_transform;
typedef struct skua_sink skua_sink;

typedef struct skua_source_ops {
    /* Optional, else 1. Asked once all that the pipeline waits for is done. */
    size_t (*useful_workers)(const skua_ctx *cx, const skua_source *source);
    SKUA_MUST skua_status (*start)(skua_ctx *cx, skua_arena *arena, skua_source *source, void **local);
    /* As for a table's scan: the batch may be empty, and is valid until the next call. */
    SKUA_MUST skua_status (*next)(skua_ctx *cx, skua_arena *scratch, void *local, skua_batch *out, skua_pull *pull);
    /* Optional. From 0 to 1; called from any thread. */
    double (*progress)(const skua_source *source);
} skua_source_ops;

struct skua_source {
    const skua_source_ops *ops;
    const skua_plan *node;
    double weight;        /* its share in the query's progress */
    bool is_uncounted;    /* its rows are not new rows of the node */
    uint32_t own_columns; /* unless 0, the number of its columns, which are not the node's */
};

typedef struct skua_transform_ops {
    SKUA_MUST skua_status (*start)(skua_ctx *cx, skua_arena *arena, skua_transform *transform, void **local);
    /* Optional. What it takes from `scratch` lasts through every `emit` for this input. */
    SKUA_MUST skua_status (*accept)(skua_ctx *cx, skua_arena *scratch, void *local, const skua_batch *in);
    /* Gives a batch, maybe empty. Setting `*has_more` asks for another call with the same input. */
    SKUA_MUST skua_status (*emit)(skua_ctx *cx, skua_arena *scratch, void *local, const skua_batch *in, skua_batch *out,
                                  bool *has_more);
} skua_transform_ops;

struct skua_transform {
    const skua_transform_ops *ops;
    const skua_plan *node;
    bool is_uncounted;      /* its rows are not new rows of the node */
    atomic_bool has_enough; /* no further input would give a row, so what feeds it can stop */
};

#define SKUA_SINK_FINISHED SIZE_MAX

typedef struct skua_sink_ops {
    /* `arena` is this local's own, and part of the sink's holding. */
    SKUA_MUST skua_status (*start)(skua_ctx *cx, skua_arena *arena, skua_sink *sink, void **local);
    /* Always takes the batch, which is not empty. It sets `*parked` if it has called `skua_park` too. */
    SKUA_MUST skua_status (*consume)(skua_ctx *cx, skua_arena *scratch, void *local, const skua_batch *in,
                                     bool *parked);
    /* After the last batch, on one thread, for phases 0, 1, ... Each gives a number of items, which are worked on in
     * parallel before the next phase, or SKUA_SINK_FINISHED. */
    SKUA_MUST skua_status (*begin_phase)(skua_ctx *cx, skua_sink *sink, uint32_t phase, size_t *item_count);
    SKUA_MUST skua_status (*work_on_item)(skua_ctx *cx, skua_arena *scratch, skua_sink *sink, uint32_t phase,
                                          size_t item);
} skua_sink_ops;

/* The pipelines that feed one sink run one after another, and share its locals. */
struct skua_sink {
    const skua_sink_ops *ops;
    const skua_plan *node;
    skua_holding holding;
    SKUA_LIST(void *) locals;
    struct skua_pipeline *last_feeder;
    bool is_finished;
};

skua_sink skua_sink_make(const skua_setup *setup, const skua_sink_ops *ops, const skua_plan *node);
/* For the rows that `sink` gathers; it is part of the sink's holding. */
skua_spill *skua_sink_spill(skua_ctx *cx, const skua_setup *setup, const skua_sink *sink);
skua_type skua_setup_type(const skua_setup *setup, skua_column_id column);
skua_types skua_setup_types(const skua_setup *setup, skua_column_ids columns);
/* Appends `exprs` to `out` with this run's parameters in them. */
SKUA_MUST skua_status skua_setup_specialize(skua_ctx *cx, const skua_setup *setup, skua_exprs exprs, skua_exprs *out);
/* Where each of `wanted` lies in `layout`. */
skua_positions skua_setup_positions(const skua_setup *setup, skua_column_ids layout, skua_column_ids wanted);
/* Where a node reports the method that it chose; NULL without a profile. */
skua_node_profile *skua_setup_profile(const skua_setup *setup, const skua_plan *node);

/* Fills `out` with some rows of some columns of `in`. */
void skua_batch_pick(skua_arena *scratch, const skua_batch *in, skua_positions columns, skua_selection rows,
                     skua_batch *out);

/* What one of `worker_count` workers may load at once. */
SKUA_INLINE size_t skua_worker_allowance(const skua_ctx *cx, size_t worker_count) {
    return skua_spill_allowance(cx, 0) / SKUA_MIN(worker_count, (size_t)cx->query->settings.threads);
}

SKUA_INLINE uint32_t skua_batch_rows(const skua_ctx *cx) {
    return (uint32_t)cx->query->settings.debug_batch_rows;
}

/* Fewer rows than this are not worth another thread. */
SKUA_INLINE size_t skua_workers_for_rows(const skua_ctx *cx, size_t row_count) {
    return 1 + row_count / (8 * (size_t)skua_batch_rows(cx));
}
