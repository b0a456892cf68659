#include "statement/procedures/index_upkeep.h"

#include "io/upload.h"
#include "statement/indexing.h"
#include "table/iceberg/maintain/ownership.h"
#include "table/iceberg/maintain/reach.h"

typedef struct live_walk {
    skua_reach reach;
    skua_index_upkeep *upkeep;
} live_walk;

static void note_live(skua_reach *reach, skua_file_id file) {
    skua_index_upkeep_note_live(SKUA_CONTAINER(reach, live_walk, reach)->upkeep, file);
}

/* A manifest is missing if somebody has just expired snapshots. Then no file is known to be dead. */
static skua_status find_live_files(skua_ctx *cx, const skua_iceberg_source *source, skua_index_upkeep *upkeep) {
    SKUA_SCOPED(skua_seen_files) seen = {0};
    live_walk walk = {{source, .seen = &seen, .meets_data_file = note_live}, upkeep};
    if (upkeep->is_live.count == 0)
        return SKUA_OK;
    upkeep->knows_live_files = skua_reach_walk(cx, &walk.reach) == SKUA_OK;
    return upkeep->knows_live_files || cx->error.code == SKUA_UNDEFINED_FILE ? SKUA_OK : SKUA_FAILED;
}

skua_status skua_review_indexes(skua_ctx *cx, skua_statement *statement, const skua_table *known,
                                skua_index_review *review) {
    skua_arena *arena = statement->arena;
    const skua_table_name *name = &known->name;
    skua_catalog *catalog = NULL;
    skua_iceberg_source source = {0};
    SKUA_TRY(skua_resolve_catalog(cx, &statement->resolution, name->catalog, &catalog));
    review->has_history = catalog->ops->changes != NULL;
    review->table = NULL;
    SKUA_TRY(review->has_history
                 ? catalog->ops->changes->locate_table(cx, arena, catalog, name->schema, name->name, &source)
                 : skua_catalog_load_table(cx, arena, catalog, name, &review->table));
    if (source.root)
        SKUA_TRY(skua_iceberg_open(cx, arena, source, (skua_iceberg_options){0}, &review->table));
    if (!review->table || !review->table->index_home || strcmp(review->table->identity, known->identity) != 0)
        return skua_fail(cx, SKUA_CONFLICT, "another writer has dropped or renamed table \"%s\"", name->name);
    const char *own = skua_own_index_place(arena, known).folder, *why_files_stay = NULL;
    if (source.root && own && strcmp(own, review->upkeep.state.place.folder) == 0)
        SKUA_TRY(skua_iceberg_why_files_stay(cx, arena, &source, &why_files_stay));
    review->may_collect = !why_files_stay;
    return source.root && review->may_collect ? find_live_files(cx, &source, &review->upkeep) : SKUA_OK;
}

int64_t skua_usual_stray_time_us(const skua_ctx *cx) {
    return cx->query->start_wall_us - SKUA_MICROS_PER_DAY;
}

typedef struct tidying {
    const skua_table *known;
    int64_t older_than_us;
    bool is_dry_run;
    skua_index_files strays;
} tidying;

static skua_status tidy_place(skua_ctx *cx, skua_statement *statement, skua_index_place place, tidying *self) {
    skua_index_review review;
    if (skua_index_upkeep_begin(cx, statement->arena, self->known, place, &review.upkeep) != SKUA_OK)
        return self->known->index_home->options.count > 0 ? SKUA_FAILED : SKUA_OK;
    skua_index_files strays = skua_index_upkeep_strays(&review.upkeep, self->older_than_us);
    if (!self->is_dry_run && (review.upkeep.state.has_pointer || strays.count > 0)) {
        SKUA_TRY(skua_review_indexes(cx, statement, self->known, &review));
        if (!review.may_collect)
            return SKUA_OK;
        SKUA_TRY(skua_index_upkeep_apply(cx, &review.upkeep, review.table));
        SKUA_TRY(skua_store_delete(cx, strays.items, strays.count));
    }
    SKUA_EACH(file, strays)
        SKUA_PUSH(statement->arena, &self->strays, *file);
    return SKUA_OK;
}

skua_index_files skua_tidy_indexes(skua_ctx *cx, skua_statement *statement, const skua_table *known,
                                   int64_t older_than_us, bool is_dry_run) {
    tidying self = {known, older_than_us, is_dry_run};
    const skua_index_place places[] = {skua_own_index_place(statement->arena, known),
                                       skua_outside_index_place(cx, statement->arena, known)};
    for (size_t index = 0; index < SKUA_COUNT_OF(places); index++)
        if (places[index].folder && tidy_place(cx, statement, places[index], &self) != SKUA_OK)
            skua_statement_excuse_indexes(cx, statement, known->name.name, "were not tidied");
    return self.strays;
}
