#include "table/files/read_parquet.h"

#include <inttypes.h>

#include "table/file_scan.h"
#include "table/files/parquet_survey.h"

typedef struct parquet_table {
    skua_table base;
    skua_file_set set;
    skua_parquet_survey survey;
} parquet_table;

typedef struct file_splits {
    skua_split_source base;
    const parquet_table *table;
    const skua_scan_request *request;
    skua_arena *arena;
    bool is_pruned;
    skua_positions files;
    uint32_t next;
} file_splits;

/* Files are pruned when the first is asked for, by when the runtime filters are there. */
static skua_status next_split(skua_ctx *cx, skua_split_source *source, const skua_split **out, skua_pull *pull) {
    file_splits *self = SKUA_CONTAINER(source, file_splits, base);
    const parquet_table *table = self->table;
    if (!self->is_pruned) {
        SKUA_TRY(skua_file_set_prune(cx, self->arena, &table->set, &table->base.schema, self->request, &self->files));
        source->rows_listed = (int64_t)(table->base.row_estimate * self->files.count / table->set.files.count);
        self->is_pruned = true;
    }
    *pull = self->next < self->files.count ? SKUA_PULL_READY : SKUA_PULL_DONE;
    if (*pull == SKUA_PULL_DONE)
        return SKUA_OK;
    const skua_listed_file *file = &table->set.files.items[self->files.items[self->next++]];
    skua_split *split = SKUA_NEW(self->arena, skua_split);
    *split = (skua_split){.file = file->file, .row_count = -1};
    for (uint32_t column = 0; column < table->set.columns.count; column++)
        SKUA_PUSH(self->arena, &split->fills, {(int32_t)column, SKUA_FILL_ALL_ROWS, .value = file->values[column]});
    *out = split;
    return SKUA_OK;
}

static bool reads_every_column(const skua_table *table, const skua_scan_request *request) {
    uint32_t count = 0;
    SKUA_EACH(column, request->columns)
        count += column->field < table->schema.count;
    return count == table->schema.count;
}

static skua_status open_scan(skua_ctx *cx, skua_arena *arena, skua_table *base, const skua_scan_request *request,
                             skua_scan **out) {
    const parquet_table *table = SKUA_CONTAINER(base, parquet_table, base);
    file_splits *splits = SKUA_NEW(arena, file_splits);
    *splits =
        (file_splits){.base.next = next_split, .table = table, .request = request, .arena = skua_arena_child(arena)};
    skua_column_matching matching = {.unites_files = table->set.files.count > 1,
                                     .refuses_other_columns =
                                         !table->survey.is_complete && reads_every_column(base, request)};
    return skua_file_scan_open(cx, arena, base, request, &splits->base, matching, out);
}

static skua_status plan_files(skua_ctx *cx, skua_arena *arena, skua_table *base, const skua_scan_request *request,
                              skua_planned_files *out) {
    return skua_file_set_plan(cx, arena, &SKUA_CONTAINER(base, parquet_table, base)->set, &base->schema, request, out);
}

static skua_status estimate_column(skua_ctx *cx, skua_table *base, uint32_t field, skua_column_estimate *out) {
    return skua_parquet_survey_estimate(cx, &SKUA_CONTAINER(base, parquet_table, base)->survey, &base->schema, field,
                                        out);
}

static double sample_distinct(skua_ctx *cx, skua_table *base, uint32_t field) {
    return skua_parquet_survey_distinct(cx, &SKUA_CONTAINER(base, parquet_table, base)->survey, &base->schema, field);
}

skua_status skua_read_parquet_open(skua_ctx *cx, skua_arena *arena, const skua_table_name *call, skua_table **out) {
    static const skua_table_ops ops = {.estimate_column = estimate_column,
                                       .sample_distinct = sample_distinct,
                                       .rate_filter = skua_file_scan_rate_filter,
                                       .open_scan = open_scan,
                                       .plan_files = plan_files};
    parquet_table *table = SKUA_NEW(arena, parquet_table);
    SKUA_TRY(skua_file_set_open(cx, arena, call, NULL, &table->set));
    /* Folders are there to keep files from being opened. */
    bool opens_all = table->set.folder_column_count == 0;
    SKUA_TRY(skua_call_flag(cx, call, "union_by_name", &opens_all));
    const skua_parquet_survey *survey = &table->survey;
    SKUA_TRY(skua_parquet_survey_files(cx, arena, &table->set, opens_all, &table->survey));
    table->base = (skua_table){
        .ops = &ops,
        .schema = survey->schema,
        .version = survey->version ? skua_arena_format(arena, "%" PRIx64, survey->version) : NULL,
        .row_estimate = survey->row_estimate,
        .gives_struct_fields = true,
        .has_file_statistics = true,
    };
    *out = &table->base;
    return skua_file_set_extend_schema(cx, arena, &table->set, skua_parquet_survey_confirms_folders, survey,
                                       &table->base.schema);
}
