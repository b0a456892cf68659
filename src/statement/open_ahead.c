#include "statement/open_ahead.h"

#include "base/overlap.h"
#include "sql/parser.h"

enum { MOST_AT_ONCE = 16, MOST_TABLES = 256 };

typedef struct foresight {
    skua_resolution *resolution;
    skua_values parameters;
    SKUA_LIST(const skua_view *) views;
    SKUA_LIST(const skua_ast_query *) queries; /* the statement's, and then one for each view */
} foresight;

static void foresee_view(skua_ctx *cx, foresight *self, const skua_view *view) {
    SKUA_EACH(seen, self->views)
        if (*seen == view)
            return;
    skua_arena *arena = self->resolution->arena;
    const skua_ast_query *query;
    if (self->views.count < MOST_TABLES && skua_parse_query(cx, arena, view->text, &query) == SKUA_OK) {
        SKUA_PUSH(arena, &self->views, view);
        SKUA_PUSH(arena, &self->queries, query);
    }
}

static void foresee(skua_ctx *cx, foresight *self, const skua_ast_source *source, const skua_namespace *home) {
    skua_resolution *resolution = self->resolution;
    skua_mention mention;
    if (resolution->openings.count >= MOST_TABLES ||
        !skua_bind_mention(cx, resolution->arena, source, home, self->parameters, &mention))
        return;
    const skua_view *view = skua_resolution_expect(cx, resolution, &mention);
    if (view)
        foresee_view(cx, self, view);
}

static skua_status open_one(skua_ctx *cx, skua_arena *arena, void *resolution, uint32_t index) {
    skua_opening *opening = ((skua_resolution *)resolution)->openings.items[index];
    if (opening->table || opening->error)
        return SKUA_OK;
    skua_opening_run(cx, arena, opening);
    /* The optimizer would ask table by table. If this fails, it meets the error when it does. */
    skua_table *table = opening->table;
    skua_column_estimate estimate;
    if (table && table->ops->estimate_column && table->schema.count > 0 && skua_overlap_has_waited(cx) &&
        table->ops->estimate_column(cx, table, 0, &estimate) == SKUA_OK)
        return SKUA_OK;
    return skua_poll(cx);
}

/* `home` is that of the first query. */
static skua_status open_foreseen(skua_ctx *cx, skua_resolution *resolution, const skua_ast_query *query,
                                 const skua_namespace *home, skua_values parameters) {
    if (cx->query->settings.reference_mode || (query->relations.count < 2 && !resolution->environment->relations))
        return SKUA_OK;
    foresight self = {resolution, parameters};
    SKUA_PUSH(resolution->arena, &self.queries, query);
    for (uint32_t index = 0; index < self.queries.count; index++)
        SKUA_EACH(source, self.queries.items[index]->relations)
            foresee(cx, &self, *source, index > 0 ? &self.views.items[index - 1]->home : home);
    if (resolution->openings.count < 2)
        return SKUA_OK;
    return skua_overlap(cx, resolution->arena, resolution->openings.count, MOST_AT_ONCE, open_one, resolution);
}

skua_status skua_open_ahead(skua_ctx *cx, skua_resolution *resolution, const skua_ast_query *query,
                            skua_values parameters) {
    return open_foreseen(cx, resolution, query, NULL, parameters);
}

skua_status skua_open_view_ahead(skua_ctx *cx, skua_resolution *resolution, const skua_view *view) {
    const skua_ast_query *query;
    if (skua_parse_query(cx, resolution->arena, view->text, &query) != SKUA_OK)
        return skua_poll(cx);
    return open_foreseen(cx, resolution, query, &view->home, (skua_values){0});
}
