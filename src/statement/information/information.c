#include <stdlib.h>

#include "expr/fold.h"
#include "statement/information/survey.h"

enum { NAME_COLUMNS = 3, GUESSED_ROWS = 100 };

static const skua_information_table key_column_usage = {
    "key_column_usage", (const skua_information_column[]){{"constraint_catalog"},
                                                          {"constraint_schema"},
                                                          {"constraint_name"},
                                                          {"table_catalog"},
                                                          {"table_schema"},
                                                          {"table_name"},
                                                          {"column_name"},
                                                          {"ordinal_position", true},
                                                          {"position_in_unique_constraint", true},
                                                          {0}}};

static const skua_information_table table_constraints = {"table_constraints",
                                                         (const skua_information_column[]){{"constraint_catalog"},
                                                                                           {"constraint_schema"},
                                                                                           {"constraint_name"},
                                                                                           {"table_catalog"},
                                                                                           {"table_schema"},
                                                                                           {"table_name"},
                                                                                           {"constraint_type"},
                                                                                           {"is_deferrable"},
                                                                                           {"initially_deferred"},
                                                                                           {"enforced"},
                                                                                           {"nulls_distinct"},
                                                                                           {0}}};

static const skua_information_table *const TABLES[] = {&skua_information_columns,  &key_column_usage,
                                                       &skua_information_schemata, &table_constraints,
                                                       &skua_information_tables,   &skua_information_views};

typedef struct information_table {
    skua_table table;
    const skua_information_table *kind;
    skua_resolution *resolution;
    skua_catalog *catalog;
    skua_memory_table *prepared; /* for the scan that opens next: only its columns */
} information_table;

static const skua_information_table *find_kind(const char *name) {
    for (size_t index = 0; index < SKUA_COUNT_OF(TABLES); index++)
        if (skua_names_match(TABLES[index]->name, name))
            return TABLES[index];
    return NULL;
}

skua_catalog_names skua_information_table_names(skua_arena *arena) {
    skua_catalog_names names = {0};
    for (size_t index = 0; index < SKUA_COUNT_OF(TABLES); index++)
        SKUA_PUSH(arena, &names, TABLES[index]->name);
    return names;
}

bool skua_is_information_table(const skua_table_name *name) {
    return skua_names_match(name->schema, SKUA_INFORMATION_SCHEMA) && find_kind(name->name);
}

/* ---- Gathering ---- */

typedef struct known_names {
    skua_arena *arena;
    const skua_scan_request *request;
    const char *names[NAME_COLUMNS];
} known_names;

static const skua_expr *put_in_name(void *context, const skua_expr *expr) {
    const known_names *known = context;
    SKUA_EACH(column, known->request->columns)
        if (expr->kind == SKUA_EXPR_COLUMN && column->column == expr->column && column->field < NAME_COLUMNS &&
            known->names[column->field])
            return skua_expr_constant(known->arena, skua_valid_text(known->arena, known->names[column->field]));
    return NULL;
}

/* A filter that fails here is left to the operator above, which may never come to such a row. */
bool skua_survey_wants(skua_ctx *cx, const skua_survey *survey, const char *schema, const char *name) {
    if (cx->query->settings.reference_mode)
        return true;
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    known_names known = {&scratch, survey->request, {survey->catalog->name, schema, name}};
    SKUA_EACH(filter, survey->request->filters) {
        const skua_expr *test = skua_expr_replace(&scratch, *filter, put_in_name, &known);
        skua_value passes;
        if (!test->uses_columns && skua_expr_value(cx, &scratch, test, &passes) == SKUA_OK) {
            if (passes.is_null || !passes.as.boolean)
                return false;
        } else if (test->can_fail) {
            return true;
        }
    }
    return true;
}

void skua_survey_add(const skua_survey *survey, const char *const *texts) {
    skua_arena_mark mark = skua_arena_save(survey->arena);
    skua_scan_columns columns = survey->request->columns;
    skua_value *row = SKUA_TAKE_ARRAY(survey->arena, skua_value, columns.count);
    for (uint32_t index = 0; index < columns.count; index++) {
        const char *text = texts[columns.items[index].field];
        skua_type type = survey->table->schema.items[columns.items[index].field].type;
        row[index] = !text                     ? skua_value_null(type)
                     : type.id == SKUA_VARCHAR ? skua_valid_text(survey->arena, text)
                                               : skua_value_integer(type, strtol(text, NULL, 10));
    }
    skua_memory_table_add(survey->rows, row);
    skua_arena_rewind(survey->arena, mark);
}

skua_status skua_survey_leave_out(skua_ctx *cx, const skua_survey *survey, const char *what) {
    if (cx->error.code == SKUA_CANCELLED || cx->error.code == SKUA_OUT_OF_MEMORY)
        return SKUA_FAILED;
    skua_arena *arena = survey->rows->arena;
    const char *text = skua_arena_format(arena, "%s.%s leaves out %s: %s", SKUA_INFORMATION_SCHEMA,
                                         survey->table->name.name, what, cx->error.message);
    SKUA_EACH(notice, survey->table->notices)
        if (strcmp(*notice, text) == 0)
            return SKUA_OK;
    SKUA_PUSH(arena, &survey->table->notices, text);
    return SKUA_OK;
}

/* ---- The table ---- */

static skua_filter_support rate_filter(const skua_table *table, const skua_expr *filter) {
    return filter->has_effects ? SKUA_FILTER_UNSUPPORTED : SKUA_FILTER_INEXACT;
}

static skua_status prepare_scan(skua_ctx *cx, skua_table *table, const skua_scan_request *request) {
    information_table *self = SKUA_CONTAINER(table, information_table, table);
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    skua_arena *arena = self->resolution->arena;
    self->prepared = skua_memory_table_new(arena, NULL, 0);
    SKUA_EACH(column, request->columns)
        SKUA_PUSH(arena, &self->prepared->table.schema, table->schema.items[column->field]);
    skua_survey survey = {self->resolution, self->catalog, table, request, &scratch, self->prepared};
    return self->kind->gather ? self->kind->gather(cx, &survey) : SKUA_OK;
}

static skua_status open_scan(skua_ctx *cx, skua_arena *arena, skua_table *table, const skua_scan_request *request,
                             skua_scan **out) {
    skua_table *rows = &SKUA_CONTAINER(table, information_table, table)->prepared->table;
    skua_scan_request *narrow = SKUA_NEW(arena, skua_scan_request);
    *narrow = (skua_scan_request){.output = request->output, .row_limit = -1, .counters = request->counters};
    for (uint32_t index = 0; index < request->columns.count; index++)
        SKUA_PUSH(arena, &narrow->columns, {request->columns.items[index].column, index});
    return rows->ops->open_scan(cx, arena, rows, narrow, out);
}

skua_table *skua_information_table_open(skua_resolution *resolution, skua_catalog *catalog, const char *name) {
    static const skua_table_ops ops = {
        .rate_filter = rate_filter, .prepare_scan = prepare_scan, .open_scan = open_scan};
    information_table *self = SKUA_NEW(resolution->arena, information_table);
    *self = (information_table){{&ops, .row_estimate = GUESSED_ROWS}, find_kind(name), resolution, catalog};
    self->table.name = (skua_table_name){catalog->name, SKUA_INFORMATION_SCHEMA, self->kind->name};
    for (const skua_information_column *column = self->kind->columns; column->name; column++)
        SKUA_PUSH(resolution->arena, &self->table.schema,
                  {.name = column->name, .type = skua_type_of(column->is_integer ? SKUA_INT : SKUA_VARCHAR), .id = -1});
    return &self->table;
}
