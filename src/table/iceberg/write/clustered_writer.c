#include "table/iceberg/write/clustered_writer.h"

#include "table/clustering/placement.h"
#include "table/iceberg/hidden_columns.h"
#include "table/iceberg/write/partitions.h"
#include "table/iceberg/write/row_keys.h"
#include "table/schema.h"

typedef struct clustered_writer clustered_writer;

typedef struct worker {
    clustered_writer *writer;
    skua_arena *arena;
    skua_partition_finder *finder; /* only with a placement */
    void *data;                    /* its own of the data writer */
} worker;

struct clustered_writer {
    skua_clustered_writer base;
    skua_writer survey;
    skua_writer rows;
    skua_writer *data;
    uint32_t stored_count;
    SKUA_LIST(skua_row_key) keys; /* in an order, only those that are not simply a column */
    skua_placement *placement;    /* NULL for an order */
    worker *workers;
};

static uint32_t count_stored(const skua_edit *edit) {
    return edit->columns.count + (edit->keeps_lineage ? SKUA_LINEAGE_COLUMNS : 0);
}

static skua_status compute_keys(skua_ctx *cx, skua_arena *scratch, const clustered_writer *self, const skua_batch *in,
                                skua_vector *out) {
    SKUA_EACH(key, self->keys)
        SKUA_TRY(skua_row_key_compute(cx, scratch, key, &in->columns[key->path.items[0]], in->count, out++));
    return SKUA_OK;
}

static skua_status key_rows(skua_ctx *cx, skua_arena *scratch, const worker *own, const skua_batch *in,
                            skua_keyed_rows *out) {
    const clustered_writer *self = own->writer;
    skua_vector *keys = SKUA_TAKE_ARRAY(scratch, skua_vector, self->keys.count), numbers;
    SKUA_TRY(compute_keys(cx, scratch, self, in, keys));
    for (uint32_t key = 0; key < self->keys.count; key++)
        keys[key] = skua_vector_flatten(scratch, &keys[key], self->keys.items[key].type, in->count);
    SKUA_TRY(skua_partition_finder_run(cx, scratch, own->finder, in, &numbers));
    *out = (skua_keyed_rows){in->count, keys,
                             skua_vector_flatten(scratch, &numbers, skua_type_of(SKUA_INT), in->count).values};
    return SKUA_OK;
}

static worker *start_worker(skua_ctx *cx, clustered_writer *self, uint32_t number) {
    worker *own = &self->workers[number];
    if (self->placement && !own->finder)
        own->finder = skua_partition_finder_new(cx, own->arena, skua_data_writer_partitions(self->data));
    return own;
}

static skua_status start_survey(skua_ctx *cx, skua_writer *writer, uint32_t number, void **local) {
    *local = start_worker(cx, SKUA_CONTAINER(writer, clustered_writer, survey), number);
    return SKUA_OK;
}

static skua_status survey_batch(skua_ctx *cx, skua_arena *scratch, void *local, const skua_batch *in, bool *parked) {
    const worker *own = local;
    skua_keyed_rows rows;
    *parked = false;
    SKUA_TRY(key_rows(cx, scratch, own, in, &rows));
    return skua_placement_survey(cx, scratch, own->writer->placement, rows);
}

static skua_status start_writing(skua_ctx *cx, skua_writer *writer, uint32_t number, void **local) {
    clustered_writer *self = SKUA_CONTAINER(writer, clustered_writer, rows);
    worker *own = *local = start_worker(cx, self, number);
    return self->data->ops->start(cx, self->data, number, &own->data);
}

static skua_status write_batch(skua_ctx *cx, skua_arena *scratch, void *local, const skua_batch *in, bool *parked) {
    const worker *own = local;
    const clustered_writer *self = own->writer;
    skua_batch keyed = {in->count, SKUA_TAKE_ARRAY(scratch, skua_vector, self->stored_count + self->keys.count)};
    memcpy(keyed.columns, in->columns, self->stored_count * sizeof *keyed.columns);
    if (self->placement) {
        skua_keyed_rows rows;
        SKUA_TRY(key_rows(cx, scratch, own, in, &rows));
        keyed.columns[self->stored_count] = skua_placement_place(scratch, self->placement, rows);
    } else {
        SKUA_TRY(compute_keys(cx, scratch, self, in, keyed.columns + self->stored_count));
    }
    return self->data->ops->write(cx, scratch, own->data, &keyed, parked);
}

/* ---- Opening ---- */

static skua_data_options options_of_run(const skua_edit *edit, const skua_run_name *run) {
    return (skua_data_options){edit->keeps_lineage, .target_bytes = run->target_bytes, .run = run};
}

static void sort_by_added_number(const skua_edit *edit, skua_data_options *options) {
    SKUA_PUSH(edit->arena, &options->key_types, skua_type_of(SKUA_BIGINT));
    SKUA_PUSH(edit->arena, &options->order, {count_stored(edit)});
}

static skua_row_key row_key_of(const skua_edit *edit, const skua_cluster_key *key) {
    const skua_iceberg_schema *schema = &edit->destination.metadata->schema;
    skua_transform identity = skua_transform_parse("identity", schema->columns.items[key->column].type);
    return skua_row_key_for(edit->arena, schema, key->column, identity);
}

static skua_status open_order(skua_ctx *cx, skua_edit *edit, const skua_run_name *run, clustered_writer *self) {
    skua_data_options options = options_of_run(edit, run);
    for (const skua_cluster_key *key = run->clustering.keys; key < run->clustering.keys + run->clustering.key_count;
         key++) {
        skua_row_key row_key = row_key_of(edit, key);
        uint32_t column = row_key.path.items[0];
        if (!skua_row_key_is_column(&row_key)) {
            column = self->stored_count + self->keys.count;
            SKUA_PUSH(edit->arena, &self->keys, row_key);
            SKUA_PUSH(edit->arena, &options.key_types, row_key.type);
        }
        SKUA_PUSH(edit->arena, &options.order, {column, key->descending, key->nulls_first});
    }
    return skua_edit_open_data(cx, edit, &options);
}

static bool *find_surveyed(const skua_edit *edit, const clustered_writer *self) {
    const skua_fields *schema = &edit->destination.metadata->schema.top_level;
    bool *is_surveyed = SKUA_NEW_ARRAY(edit->data_arena, bool, self->stored_count);
    SKUA_EACH(key, self->keys)
        is_surveyed[key->path.items[0]] = true;
    SKUA_EACH(field, edit->destination.spec->fields)
        if (field->column >= 0)
            is_surveyed[skua_schema_path(edit->data_arena, schema, (uint32_t)field->column).items[0]] = true;
    return is_surveyed;
}

static skua_status open_curve(skua_ctx *cx, skua_edit *edit, const skua_run_name *run, skua_placement_goal goal,
                              clustered_writer *self) {
    /* Row groups are planned so far below their limits that few of them pass those. */
    static const double GROUP_FILLING = 0.7;
    skua_data_options options = options_of_run(edit, run);
    options.cuts =
        (skua_row_cuts){SKUA_PLACE_FILE_SHIFT, SKUA_PLACE_GROUP_SHIFT, INT64_C(1) << SKUA_PLACE_CROWDED_SHIFT};
    sort_by_added_number(edit, &options);
    SKUA_TRY(skua_edit_open_data(cx, edit, &options));
    for (uint32_t key = 0; key < goal.key_count; key++) {
        SKUA_PUSH(edit->arena, &self->keys, row_key_of(edit, &run->clustering.keys[key]));
        goal.key_types[key] = self->keys.items[key].type;
    }
    const skua_parquet_layout *layout = skua_data_writer_layout(edit->data);
    goal.least_groups = SKUA_MAX(goal.file_count * (double)run->target_bytes / (double)layout->group_bytes,
                                 (double)goal.row_count / (double)layout->group_rows) /
                        GROUP_FILLING;
    self->base.survey = &self->survey;
    self->base.is_surveyed = find_surveyed(edit, self);
    return skua_placement_new(cx, edit->data_arena, &goal, &self->placement);
}

skua_status skua_clustered_writer_open(skua_ctx *cx, skua_edit *edit, const skua_run_name *run, uint64_t row_count,
                                       double file_count, skua_clustered_writer **out) {
    static const skua_writer_ops surveying = {start_survey, survey_batch}, writing = {start_writing, write_batch};
    const skua_clustering *clustering = &run->clustering;
    clustered_writer *self = SKUA_NEW(edit->arena, clustered_writer);
    *self = (clustered_writer){{.rows = &self->rows}, {&surveying}, {&writing}, .stored_count = count_stored(edit)};
    *out = &self->base;
    skua_placement_goal goal = {clustering->strategy, clustering->key_count, .row_count = row_count, file_count};
    SKUA_TRY(clustering->strategy == SKUA_CLUSTER_ORDER ? open_order(cx, edit, run, self)
                                                        : open_curve(cx, edit, run, goal, self));
    self->data = edit->data;
    self->workers = SKUA_NEW_ARRAY(edit->data_arena, worker, cx->query->settings.threads);
    for (int64_t number = 0; number < cx->query->settings.threads; number++)
        self->workers[number] = (worker){self, skua_arena_child(edit->data_arena)};
    return SKUA_OK;
}

skua_status skua_clustered_writer_settle(skua_ctx *cx, skua_clustered_writer *writer) {
    return skua_placement_settle(cx, SKUA_CONTAINER(writer, clustered_writer, base)->placement);
}

skua_status skua_edit_open_mending(skua_ctx *cx, skua_edit *edit, const skua_run_name *run) {
    skua_data_options options = options_of_run(edit, run);
    options.cuts = (skua_row_cuts){SKUA_POSITION_BITS, SKUA_POSITION_BITS};
    sort_by_added_number(edit, &options);
    return skua_edit_open_data(cx, edit, &options);
}
