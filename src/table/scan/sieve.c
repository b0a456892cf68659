#include "table/scan/sieve.h"

#include "expr/evaluator.h"

enum {
    EARLY_TRIALS = 3, /* for each step, in the first windows */
    SHORTEST_TRIAL_GAP = 16,
    LONGEST_TRIAL_GAP = 128,
    PROBATION_ROWS = 8192,
    WORTHWHILE_PERCENT = 12, /* of rows that a runtime filter must remove to pay for itself */
    SHORTEST_PAUSE = 16,
    LONGEST_PAUSE = 256
};

/* Gaps and pauses are counted in windows. */
typedef struct step {
    skua_positions columns;
    skua_positions filters;
    skua_evaluator *evaluator;
    bool is_proven;

    const skua_runtime_filter *slot;
    skua_runtime_filter_memo memo;
    uint32_t probation_rows;
    uint32_t probation_removed;
    uint32_t pause;
    uint64_t paused_until;

    /* As the first step of a window. Guesses until it has had a trial. */
    double row_cost_ns;
    double pass_fraction;
    uint32_t trial_count;
    uint64_t last_run;
} step;

struct skua_sieve {
    SKUA_LIST(step *) steps; /* in the order in which they run */
    uint32_t movable_count;  /* they come first */
    bool adapts;
    uint64_t window_number;
    uint64_t next_trial;
    uint32_t trial_gap;
    uint32_t trial_turn;
    step **by_turn; /* the movable steps, in an order that does not change */
};

/* The time for each row removed: ascending, this is the cheapest order for independent filters. */
static double rank_of(const step *item) {
    return item->row_cost_ns / SKUA_MAX(1 - item->pass_fraction, 0.001);
}

static bool sort_steps(skua_sieve *sieve) {
    step **steps = sieve->steps.items;
    bool has_changed = false;
    for (uint32_t next = 1; next < sieve->movable_count; next++) {
        step *item = steps[next];
        uint32_t place = next;
        for (; place > 0 && rank_of(item) < rank_of(steps[place - 1]); place--)
            steps[place] = steps[place - 1];
        steps[place] = item;
        has_changed |= place != next;
    }
    return has_changed;
}

static void release_memo(void *memo) {
    skua_runtime_filter_memo_release(memo);
}

static step *add_step(skua_arena *arena, skua_sieve *sieve, const skua_scan_spec *spec, skua_positions columns) {
    step *item = SKUA_NEW(arena, step);
    *item = (step){.columns = columns, .pass_fraction = 0.5, .pause = SHORTEST_PAUSE};
    SKUA_EACH(column, columns)
        item->row_cost_ns += skua_physical_is_view(skua_type_physical(spec->fields[*column]->type)) ? 4 : 1;
    SKUA_PUSH(arena, &sieve->steps, item);
    return item;
}

/* Filters on one column share a step: it is decoded once for all of them, and a range is tested in one go. */
static step *step_on_same_column(const skua_sieve *sieve, skua_positions columns) {
    SKUA_EACH(item, sieve->steps)
        if (columns.count == 1 && (*item)->columns.count == 1 && (*item)->columns.items[0] == columns.items[0])
            return *item;
    return NULL;
}

static void add_filters(skua_arena *arena, skua_sieve *sieve, const skua_scan_spec *spec, bool is_fixed) {
    for (uint32_t index = 0; index < spec->request->filters.count; index++) {
        const skua_expr *filter = spec->request->filters.items[index];
        if ((filter->can_fail || filter->volatility == SKUA_VOLATILE) != is_fixed)
            continue;
        step *item = is_fixed ? NULL : step_on_same_column(sieve, spec->filter_columns[index]);
        if (!item)
            item = add_step(arena, sieve, spec, spec->filter_columns[index]);
        SKUA_PUSH(arena, &item->filters, index);
    }
}

static void add_slots(skua_arena *arena, skua_sieve *sieve, const skua_scan_spec *spec) {
    for (uint32_t index = 0; index < spec->slot_columns.count; index++) {
        step *item =
            add_step(arena, sieve, spec, (skua_positions){.items = &spec->slot_columns.items[index], .count = 1});
        item->slot = spec->request->slots.items[index].filter;
        skua_arena_defer(arena, release_memo, &item->memo);
    }
}

skua_status skua_sieve_new(skua_ctx *cx, skua_arena *arena, const skua_scan_spec *spec, skua_sieve **out) {
    skua_sieve *sieve = SKUA_NEW(arena, skua_sieve);
    add_filters(arena, sieve, spec, false);
    add_slots(arena, sieve, spec);
    sieve->movable_count = sieve->steps.count;
    add_filters(arena, sieve, spec, true);
    SKUA_EACH(item, sieve->steps) {
        skua_exprs conditions = {0};
        SKUA_EACH(filter, (*item)->filters)
            SKUA_PUSH(arena, &conditions, spec->request->filters.items[*filter]);
        if (conditions.count > 0)
            SKUA_TRY(skua_evaluator_new(cx, arena, spec->layout, conditions, &(*item)->evaluator));
    }
    sieve->adapts = sieve->movable_count > 1 && !cx->query->settings.reference_mode;
    if (sieve->adapts)
        sort_steps(sieve);
    sieve->by_turn = (step **)skua_arena_copy(arena, (void *)sieve->steps.items, sieve->movable_count * sizeof(step *));
    sieve->trial_gap = SHORTEST_TRIAL_GAP;
    *out = sieve;
    return SKUA_OK;
}

void skua_sieve_enter(skua_sieve *sieve, const skua_row_group *group) {
    SKUA_EACH(item, sieve->steps) {
        (*item)->is_proven = !(*item)->slot;
        SKUA_EACH(filter, (*item)->filters)
            (*item)->is_proven &= group->filter_holds[*filter];
    }
}

static bool is_active(const skua_sieve *sieve, const step *item) {
    if (item->slot)
        return sieve->window_number >= item->paused_until && skua_runtime_filter_is_ready(item->slot);
    return !item->is_proven;
}

/* A runtime filter only saves later work, so one that removes little rests, for longer each time. */
static void review_slot(const skua_sieve *sieve, step *item, uint32_t rows, uint32_t removed) {
    item->probation_rows += rows;
    item->probation_removed += removed;
    if (item->probation_rows < PROBATION_ROWS)
        return;
    if (item->probation_removed * 100 < item->probation_rows * WORTHWHILE_PERCENT) {
        item->paused_until = sieve->window_number + item->pause;
        item->pause = SKUA_MIN(item->pause * 2, LONGEST_PAUSE);
    } else {
        item->pause = SHORTEST_PAUSE;
    }
    item->probation_rows = item->probation_removed = 0;
}

static skua_status run_step(skua_ctx *cx, skua_arena *scratch, const skua_sieve *sieve, step *item, skua_window *window,
                            uint64_t *removed_by_slots) {
    SKUA_TRY(skua_window_fetch(cx, scratch, window, item->columns));
    skua_batch batch = {window->alive.count, window->vectors};
    skua_selection kept;
    if (item->slot) {
        SKUA_TRY(skua_runtime_filter_select(cx, scratch, item->slot, &item->memo,
                                            &window->vectors[item->columns.items[0]], batch.count, &kept));
        *removed_by_slots += batch.count - kept.count;
        review_slot(sieve, item, batch.count, batch.count - kept.count);
    } else {
        SKUA_TRY(skua_evaluate_filter(cx, scratch, item->evaluator, &batch, &kept));
    }
    skua_window_keep(scratch, window, kept);
    item->last_run = sieve->window_number;
    return SKUA_OK;
}

/* Steps take turns. One that rows no longer reach gets no trial, which would decompress pages only to measure. */
static step *choose_trial(skua_sieve *sieve) {
    if (!sieve->adapts || sieve->window_number < sieve->next_trial)
        return NULL;
    for (uint32_t tried = 0; tried < sieve->movable_count; tried++) {
        step *item = sieve->by_turn[sieve->trial_turn++ % sieve->movable_count];
        if (item->last_run > 0 && item->last_run + 1 == sieve->window_number && is_active(sieve, item))
            return item;
    }
    return NULL;
}

static void learn(skua_sieve *sieve, step *item, double row_cost_ns, double pass_fraction) {
    /* Noise, and work that is done once for a dictionary, only ever make a measurement too high. */
    if (item->trial_count == 0)
        item->row_cost_ns = row_cost_ns;
    else if (item->trial_count < EARLY_TRIALS)
        item->row_cost_ns = SKUA_MIN(item->row_cost_ns, row_cost_ns);
    else
        item->row_cost_ns = (item->row_cost_ns + SKUA_MIN(row_cost_ns, 2 * item->row_cost_ns)) / 2;
    item->pass_fraction = item->trial_count == 0 ? pass_fraction : (item->pass_fraction + pass_fraction) / 2;
    item->trial_count++;

    sieve->trial_gap = sort_steps(sieve) ? SHORTEST_TRIAL_GAP : SKUA_MIN(sieve->trial_gap + 8, LONGEST_TRIAL_GAP);
    sieve->next_trial = sieve->window_number + (item->trial_count <= EARLY_TRIALS ? 1 : sieve->trial_gap);
}

/* Behind other steps, a step's fixed costs fall on few rows and make it look dear, so it is timed only when it goes
 * first. Decoding counts. Decompression does not: nearly every page keeps some row alive, whatever the order. */
static skua_status run_trial(skua_ctx *cx, skua_arena *scratch, skua_sieve *sieve, step *item, skua_window *window,
                             uint64_t *removed_by_slots) {
    double rows = window->alive.count;
    int64_t start_ns = skua_clock_monotonic_ns() - window->loading_ns;
    SKUA_TRY(run_step(cx, scratch, sieve, item, window, removed_by_slots));
    int64_t elapsed_ns = skua_clock_monotonic_ns() - window->loading_ns - start_ns;
    learn(sieve, item, (double)SKUA_MAX(elapsed_ns, 1) / rows, window->alive.count / rows);
    return SKUA_OK;
}

skua_status skua_sieve_run(skua_ctx *cx, skua_arena *scratch, skua_sieve *sieve, skua_window *window,
                           uint64_t *removed_by_slots) {
    sieve->window_number++;
    step *on_trial = window->alive.count > 0 ? choose_trial(sieve) : NULL;
    if (on_trial)
        SKUA_TRY(run_trial(cx, scratch, sieve, on_trial, window, removed_by_slots));
    for (uint32_t index = 0; index < sieve->steps.count && window->alive.count > 0; index++) {
        step *item = sieve->steps.items[index];
        if (item != on_trial && is_active(sieve, item))
            SKUA_TRY(run_step(cx, scratch, sieve, item, window, removed_by_slots));
    }
    return SKUA_OK;
}
