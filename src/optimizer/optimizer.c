#include "optimizer/optimizer.h"

#include "base/text.h"
#include "optimizer/pass.h"
#include "plan/verify.h"

static const skua_pass *const passes[] = {
    /* Make one tree of the query, and filter the outer side of each subquery before unnesting has to share it. */
    &skua_pass_inline_shared,
    &skua_pass_any_extremes,
    &skua_pass_simplify,
    &skua_pass_push_filters,
    &skua_pass_unnest,
    &skua_pass_relax_single_joins,
    &skua_pass_distinct_aggregates,
    /* Move each filter as far down as it goes, and clear away what stands between joins. */
    &skua_pass_drop_renames,
    &skua_pass_push_filters,
    &skua_pass_sink_scalars,
    &skua_pass_filter_shared,
    &skua_pass_struct_fields,
    &skua_pass_carry_filters,
    &skua_pass_simplify,
    &skua_pass_drop_sorts,
    &skua_pass_hash_marks,
    &skua_pass_prune_columns,
    &skua_pass_merge_projections,
    &skua_pass_top_n,
    &skua_pass_limit_exists,
    &skua_pass_top_ranks,
    /* Choose by cost. */
    &skua_pass_join_order,
    &skua_pass_prune_columns,
    &skua_pass_grouping_sets,
    &skua_pass_eager_aggregation,
    &skua_pass_split_aggregates,
    /* Fill in what the executor reads. */
    &skua_pass_join_keys,
    &skua_pass_scan_filters,
    &skua_pass_scan_limits,
    &skua_pass_estimate,
    &skua_pass_runtime_filters,
    /* Do repeated work once. */
    &skua_pass_share_subplans,
    &skua_pass_share_scans,
    &skua_pass_prune_columns,
    &skua_pass_prune_nested,
    /* Tell the scans how little is wanted of them. */
    &skua_pass_computed_filters,
    &skua_pass_top_thresholds,
    &skua_pass_scan_summaries,
};

skua_status skua_rewrite_nodes(skua_rewriter *rw, skua_plan **root, skua_rewrite_fn *rewrite) {
    SKUA_EACH(input, (*root)->inputs)
        SKUA_TRY(skua_rewrite_nodes(rw, input, rewrite));
    SKUA_TRY(skua_poll(rw->cx));
    return rewrite(rw, root);
}

skua_status skua_rewrite_trees(skua_rewriter *rw, skua_rewrite_fn *rewrite) {
    skua_shared_plans plans = skua_program_shared_plans(rw->arena, rw->program);
    SKUA_EACH(shared, plans)
        SKUA_TRY(rewrite(rw, &(*shared)->plan));
    return rewrite(rw, &rw->program->root);
}

static skua_status rewrite_each_node(skua_rewriter *rw, skua_rewrite_fn *rewrite) {
    skua_shared_plans plans = skua_program_shared_plans(rw->arena, rw->program);
    SKUA_EACH(shared, plans)
        SKUA_TRY(skua_rewrite_nodes(rw, &(*shared)->plan, rewrite));
    return skua_rewrite_nodes(rw, &rw->program->root, rewrite);
}

typedef struct pass_name {
    char text[64];
} pass_name;

/* Takes the next name off a comma-separated list. */
static bool next_name(const char **list, pass_name *name) {
    *list += strspn(*list, ", \t");
    size_t length = strcspn(*list, ", \t");
    size_t kept = skua_utf8_clip(*list, length, sizeof name->text - 1);
    memcpy(name->text, *list, kept);
    name->text[kept] = '\0';
    *list += length;
    return length > 0;
}

static skua_status check_can_disable(skua_ctx *cx, const char *name) {
    skua_nearest nearest = {.wanted = name};
    for (size_t index = 0; index < SKUA_COUNT_OF(passes); index++) {
        const skua_pass *pass = passes[index];
        if (!skua_names_match(pass->name, name))
            skua_nearest_offer(&nearest, pass->name);
        else if (pass->role == SKUA_PASS_REQUIRED)
            return skua_fail(cx, SKUA_INVALID_ARGUMENT, "optimizer pass \"%s\" cannot be disabled", pass->name);
        else
            return SKUA_OK;
    }
    skua_error_set(cx, SKUA_INVALID_ARGUMENT, (skua_span){0}, "optimizer pass \"%s\" does not exist", name);
    skua_nearest_hint(cx, &nearest);
    return SKUA_FAILED;
}

skua_status skua_optimizer_check_disabled(skua_ctx *cx, const char *names) {
    for (pass_name name; next_name(&names, &name);)
        SKUA_TRY(check_can_disable(cx, name.text));
    return SKUA_OK;
}

static bool is_enabled(const skua_pass *pass, const skua_settings *settings) {
    if (pass->role == SKUA_PASS_REQUIRED)
        return true;
    const char *disabled = settings->disabled_passes;
    for (pass_name name; next_name(&disabled, &name);)
        if (skua_names_match(name.text, pass->name))
            return false;
    return pass->role != SKUA_PASS_SHORTCUT || !settings->reference_mode;
}

static skua_status run_pass(skua_rewriter *rw, const skua_pass *pass) {
    SKUA_TRY(skua_poll(rw->cx));
    if (pass->each_node)
        return rewrite_each_node(rw, pass->each_node);
    return pass->each_tree ? skua_rewrite_trees(rw, pass->each_tree) : pass->whole_program(rw);
}

static skua_status verify_after(const skua_rewriter *rw, const char *step, skua_verify_level level) {
#ifndef NDEBUG
    if (skua_program_verify(rw->cx, rw->program, level) != SKUA_OK) {
        skua_error_prefix(rw->cx, "after %s", step);
        return SKUA_FAILED;
    }
#endif
    return SKUA_OK;
}

skua_status skua_optimize(skua_ctx *cx, skua_program *program, const skua_optimizer_options *options) {
    skua_rewriter rw = {.cx = cx,
                        .arena = program->arena,
                        .program = program,
                        .settings = &cx->query->settings,
                        .estimate_all = options->estimate_all};
    SKUA_TRY(verify_after(&rw, "binding", SKUA_VERIFY_LOGICAL));
    for (size_t index = 0; index < SKUA_COUNT_OF(passes); index++) {
        const skua_pass *pass = passes[index];
        if (!is_enabled(pass, rw.settings) || (pass->applies && !pass->applies(&rw)))
            continue;
        SKUA_TRY(run_pass(&rw, pass));
        SKUA_TRY(verify_after(&rw, pass->name, SKUA_VERIFY_LOGICAL));
        if (options->after_pass)
            SKUA_TRY(options->after_pass(cx, options->context, pass->name, program));
    }
    return verify_after(&rw, "the last pass", SKUA_VERIFY_EXECUTABLE);
}
