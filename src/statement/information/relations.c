/* The tables of information_schema that need only listings: schemata, tables and views. */
#include <stdlib.h>

#include "base/overlap.h"
#include "statement/information/survey.h"
#include "statement/views/stored.h"

enum { MOST_COLUMNS = 12 };

/* The connection's own are listed with the current catalog. */
static const skua_temporary_relation *first_temporary(const skua_survey *survey) {
    skua_environment *environment = survey->resolution->environment;
    bool is_current = skua_names_match(skua_environment_namespace(environment).catalog, survey->catalog->name);
    return is_current ? environment->relations : NULL;
}

static skua_status gather_schemata(skua_ctx *cx, skua_survey *survey) {
    skua_catalog_names schemas = {0};
    SKUA_TRY(skua_catalog_list_namespaces(cx, survey->arena, survey->catalog, NULL, &schemas));
    if (first_temporary(survey) &&
        !skua_texts_search((const void *)schemas.items, schemas.count, sizeof *schemas.items, SKUA_TEMPORARY_SCHEMA))
        SKUA_PUSH(survey->arena, &schemas, SKUA_TEMPORARY_SCHEMA);
    SKUA_EACH(schema, schemas)
        skua_survey_add(survey, (const char *[MOST_COLUMNS]){survey->catalog->name, *schema});
    return SKUA_OK;
}

typedef struct listing {
    const char *schema;
    skua_catalog *catalog;
    skua_catalog_names tables;
    const skua_error *error;
} listing;

static skua_status list_schema(skua_ctx *cx, skua_arena *arena, void *listings, uint32_t index) {
    listing *self = (listing *)listings + index;
    if (skua_catalog_list_tables(cx, arena, self->catalog, self->schema, &self->tables) != SKUA_OK)
        self->error = skua_arena_copy(arena, &cx->error, sizeof cx->error);
    return skua_poll(cx);
}

static void offer(skua_ctx *cx, const skua_survey *survey, skua_surveyed_relation relation,
                  skua_surveyed_relations *out) {
    if (skua_survey_wants(cx, survey, relation.schema, relation.name))
        SKUA_PUSH(survey->arena, out, relation);
}

/* A table that another engine has given a view's name hides the view. */
static bool is_hidden(const listing *place, const char *view) {
    SKUA_EACH(table, place->tables)
        if (skua_names_match(*table, view))
            return true;
    return false;
}

static skua_status offer_listed(skua_ctx *cx, const skua_survey *survey, const listing *place, skua_view_texts views,
                                bool only_views, skua_surveyed_relations *out) {
    if (place->error) {
        cx->error = *place->error;
        return skua_survey_leave_out(cx, survey, skua_arena_format(survey->arena, "schema \"%s\"", place->schema));
    }
    for (uint32_t index = 0; index < place->tables.count && !only_views; index++)
        offer(cx, survey, (skua_surveyed_relation){place->schema, place->tables.items[index]}, out);
    SKUA_EACH(text, views)
        if (strcmp(text->schema, place->schema) == 0 && !is_hidden(place, text->name))
            offer(cx, survey, (skua_surveyed_relation){text->schema, text->name, skua_stored_view(survey->arena, text)},
                  out);
    return skua_poll(cx);
}

static int compare_relations(const void *a, const void *b) {
    const skua_surveyed_relation *one = a, *other = b;
    int order = strcmp(one->schema, other->schema);
    return order ? order : strcmp(one->name, other->name);
}

skua_status skua_survey_relations(skua_ctx *cx, skua_survey *survey, bool only_views, skua_surveyed_relations *out) {
    skua_catalog *catalog = survey->catalog;
    skua_catalog_names schemas = {0};
    skua_view_texts views = {0};
    SKUA_LIST(listing) listings = {0};
    if (skua_read_stored_views(cx, survey->resolution, catalog->name, NULL, NULL, &views) != SKUA_OK)
        SKUA_TRY(skua_survey_leave_out(cx, survey, "stored views"));
    if (!only_views || views.count > 0)
        SKUA_TRY(skua_catalog_list_namespaces(cx, survey->arena, catalog, NULL, &schemas));
    SKUA_EACH(schema, schemas)
        if (skua_survey_wants(cx, survey, *schema, NULL))
            SKUA_PUSH(survey->arena, &listings, {*schema, catalog});
    SKUA_TRY(skua_overlap(cx, survey->arena, listings.count, SKUA_SURVEYED_AT_ONCE, list_schema, listings.items));
    SKUA_EACH(place, listings)
        SKUA_TRY(offer_listed(cx, survey, place, views, only_views, out));
    for (const skua_temporary_relation *each = first_temporary(survey); each; each = each->next)
        if (!each->table || !only_views)
            offer(cx, survey,
                  (skua_surveyed_relation){SKUA_TEMPORARY_SCHEMA, each->name, each->table ? NULL : &each->view, each},
                  out);
    if (out->count > 1)
        qsort(out->items, out->count, sizeof *out->items, compare_relations);
    return SKUA_OK;
}

static skua_status gather_tables(skua_ctx *cx, skua_survey *survey) {
    enum { IS_INSERTABLE_INTO = 9 };
    skua_surveyed_relations relations = {0};
    SKUA_TRY(skua_survey_relations(cx, survey, false, &relations));
    SKUA_EACH(each, relations) {
        const char *type = each->view ? "VIEW" : each->temporary ? "LOCAL TEMPORARY" : "BASE TABLE";
        skua_survey_add(survey, (const char *[MOST_COLUMNS]){survey->catalog->name, each->schema, each->name, type,
                                                             [IS_INSERTABLE_INTO] = each->view ? "NO" : "YES", "NO"});
    }
    return SKUA_OK;
}

static skua_status gather_views(skua_ctx *cx, skua_survey *survey) {
    skua_surveyed_relations relations = {0};
    SKUA_TRY(skua_survey_relations(cx, survey, true, &relations));
    SKUA_EACH(each, relations)
        skua_survey_add(survey, (const char *[]){survey->catalog->name, each->schema, each->name, each->view->text,
                                                 "NONE", "NO", "NO", "NO", "NO", "NO"});
    return SKUA_OK;
}

const skua_information_table skua_information_schemata = {
    "schemata",
    (const skua_information_column[]){{"catalog_name"},
                                      {"schema_name"},
                                      {"schema_owner"},
                                      {"default_character_set_catalog"},
                                      {"default_character_set_schema"},
                                      {"default_character_set_name"},
                                      {"sql_path"},
                                      {0}},
    gather_schemata};

const skua_information_table skua_information_tables = {
    "tables",
    (const skua_information_column[]){{"table_catalog"},
                                      {"table_schema"},
                                      {"table_name"},
                                      {"table_type"},
                                      {"self_referencing_column_name"},
                                      {"reference_generation"},
                                      {"user_defined_type_catalog"},
                                      {"user_defined_type_schema"},
                                      {"user_defined_type_name"},
                                      {"is_insertable_into"},
                                      {"is_typed"},
                                      {"commit_action"},
                                      {0}},
    gather_tables};

const skua_information_table skua_information_views = {"views",
                                                       (const skua_information_column[]){{"table_catalog"},
                                                                                         {"table_schema"},
                                                                                         {"table_name"},
                                                                                         {"view_definition"},
                                                                                         {"check_option"},
                                                                                         {"is_updatable"},
                                                                                         {"is_insertable_into"},
                                                                                         {"is_trigger_updatable"},
                                                                                         {"is_trigger_deletable"},
                                                                                         {"is_trigger_insertable_into"},
                                                                                         {0}},
                                                       gather_views};
