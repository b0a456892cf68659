#include "table/summary.h"

#include "base/text.h"
#include "index/key.h"
#include "rows/byte_map.h"

typedef struct summed_column {
    skua_type type;
    bool is_in_key;
    bool is_counted;
    int32_t goals[2]; /* for its least and its greatest value, or -1 */
} summed_column;

struct skua_summary_group {
    uint64_t row_count;
    bool has_rows;          /* here, or among those that the scan has given */
    bool stands_for_units;  /* some were left unread, so its best values must be given */
    uint64_t *value_counts; /* for each column; of a counted one, those that are not NULL */
    skua_value *samples;    /* for each column; of one in a key, a value that leads to this group */
    skua_threshold *bests;  /* for each goal */
};

struct skua_summary {
    const skua_summary_request *request;
    skua_column_ids output;
    summed_column *columns;
    skua_summary_goals goals;

    skua_mutex mutex;
    skua_arena *arena;
    skua_byte_map by_key;
    SKUA_LIST(skua_summary_group *) groups;
    uint32_t groups_emitted;
    SKUA_LIST(const skua_value *) unsent_rows; /* of the last of those, each with its weight */
};

static int32_t add_goal(skua_summary *self, skua_column_ids wanted, uint32_t output, bool descending) {
    if (skua_column_position(wanted, self->output.items[output]) < 0)
        return -1;
    SKUA_PUSH(self->arena, &self->goals, {output, self->columns[output].type, {descending}});
    return (int32_t)self->goals.count - 1;
}

static skua_summary_group *add_group(skua_summary *self) {
    skua_summary_group *group = SKUA_NEW(self->arena, skua_summary_group);
    group->value_counts = SKUA_NEW_ARRAY(self->arena, uint64_t, self->output.count);
    group->samples = SKUA_NEW_ARRAY(self->arena, skua_value, self->output.count);
    group->bests = SKUA_NEW_ARRAY(self->arena, skua_threshold, self->goals.count);
    for (uint32_t goal = 0; goal < self->goals.count; goal++)
        group->bests[goal] = (skua_threshold){self->goals.items[goal].direction, .arena = self->arena};
    SKUA_PUSH(self->arena, &self->groups, group);
    return group;
}

skua_summary *skua_summary_new(skua_arena *arena, const skua_table *table, const skua_scan_request *request) {
    skua_summary *self = SKUA_NEW(arena, skua_summary);
    const skua_summary_request *wanted = request->summary;
    *self = (skua_summary){wanted, request->output, SKUA_NEW_ARRAY(arena, summed_column, request->output.count),
                           .arena = skua_arena_child(arena)};
    skua_column_ids in_keys = {0};
    SKUA_EACH(key, wanted->keys)
        skua_expr_columns(arena, *key, &in_keys);
    for (uint32_t output = 0; output < self->output.count; output++) {
        skua_column_id id = self->output.items[output];
        summed_column *column = &self->columns[output];
        column->type = skua_request_column_type(table, request, id);
        column->is_in_key = skua_column_position(in_keys, id) >= 0;
        column->is_counted = skua_column_position(wanted->counted, id) >= 0;
        column->goals[0] = add_goal(self, wanted->least, output, false);
        column->goals[1] = add_goal(self, wanted->greatest, output, true);
    }
    if (wanted->keys.count == 0)
        add_group(self);
    return self;
}

skua_summary_goals skua_summary_goals_of(const skua_summary *summary) {
    return summary->goals;
}

skua_summary_group *skua_summary_only_group(skua_summary *summary) {
    return summary->request->keys.count == 0 ? summary->groups.items[0] : NULL;
}

bool skua_summary_needs_only_rows(const skua_summary *summary) {
    return summary->goals.count + summary->request->counted.count == 0;
}

/* ---- Units ---- */

skua_summary_view skua_summary_view_of(skua_arena *arena, const skua_summary *summary, const skua_stats *stats) {
    skua_exprs keys = summary->request->keys;
    skua_summary_view view = {stats->row_counts, SKUA_TAKE_ARRAY(arena, skua_column_stats, keys.count),
                              SKUA_TAKE_ARRAY(arena, skua_column_stats, summary->output.count)};
    for (uint32_t key = 0; key < keys.count; key++)
        view.keys[key] = skua_stats_describe(arena, keys.items[key], stats);
    for (uint32_t output = 0; output < summary->output.count; output++)
        view.columns[output] = skua_stats_describe(
            arena, skua_expr_column(arena, summary->output.items[output], summary->columns[output].type), stats);
    return view;
}

/* A bound of zero may stand for either zero, and one of text may be cut inside a character. */
static bool can_be_given(const skua_value *bound) {
    if (bound->is_null)
        return false;
    if (bound->type.id == SKUA_VARCHAR)
        return skua_utf8_is_valid(skua_string_data(&bound->as.string), bound->as.string.length);
    return bound->type.id == SKUA_REAL ? bound->as.f32 != 0 : bound->type.id != SKUA_DOUBLE || bound->as.f64 != 0;
}

static bool has_one_value(const skua_unit_column *column) {
    return !column->min.is_null && !column->max.is_null && skua_value_compare(&column->min, &column->max) == 0;
}

/* If the column is all NULL, that; if it has no NULL and no NaN, its lower bound. */
static bool find_sample(const skua_unit_column *column, int64_t row_count, skua_value *out) {
    *out = column->min;
    out->is_null |= column->null_count == row_count;
    return column->null_count == row_count ||
           (column->null_count == 0 && column->nan_count == 0 && can_be_given(&column->min));
}

enum { MOST_GROUP_KEY_BYTES = 2048 };

/* Gives how many bytes; 0 if the keys are not constant. */
static size_t put_group_key(const skua_summary *self, const skua_summary_view *view, uint32_t unit, uint8_t *out) {
    size_t size = 0;
    for (uint32_t key = 0; key < self->request->keys.count; key++) {
        skua_type type = self->request->keys.items[key]->type;
        skua_unit_column column = skua_stats_of_unit(&view->keys[key], type, unit);
        skua_value value;
        if (!find_sample(&column, view->row_counts[unit], &value) || (!value.is_null && !has_one_value(&column)) ||
            !skua_index_takes_type(type) || size + SKUA_MOST_KEY_BYTES >= MOST_GROUP_KEY_BYTES)
            return 0;
        skua_bytes bytes =
            value.is_null ? (skua_bytes){0} : skua_index_key(skua_type_physical(type), &value.as, out + size + 1);
        if (skua_index_key_is_cut(bytes))
            return 0;
        out[size] = (uint8_t)bytes.size;
        size += bytes.size + 1;
    }
    return size;
}

static bool find_column_sample(const skua_summary *self, const skua_summary_view *view, uint32_t unit, uint32_t output,
                               skua_value *out) {
    skua_unit_column column = skua_stats_of_unit(&view->columns[output], self->columns[output].type, unit);
    return find_sample(&column, view->row_counts[unit], out);
}

skua_summary_group *skua_summary_group_of(skua_summary *summary, const skua_summary_view *view, uint32_t unit) {
    if (summary->request->keys.count == 0)
        return skua_summary_only_group(summary);
    uint8_t key[MOST_GROUP_KEY_BYTES];
    size_t size = view->row_counts[unit] > 0 ? put_group_key(summary, view, unit, key) : 0;
    if (size == 0)
        return NULL;
    /* A key such as nullif(c, 0) is NULL for values too. One sample cannot stand for those and for NULLs. */
    skua_value sample;
    for (uint32_t output = 0; output < summary->output.count; output++) {
        if (!summary->columns[output].is_in_key)
            continue;
        if (size == sizeof key || !find_column_sample(summary, view, unit, output, &sample))
            return NULL;
        key[size++] = sample.is_null;
    }
    SKUA_SCOPED(skua_guard) guard = skua_lock(&summary->mutex);
    void **known = skua_byte_map_put(summary->arena, &summary->by_key, (skua_bytes){key, size});
    if (*known)
        return *known;
    skua_summary_group *group = *known = add_group(summary);
    for (uint32_t output = 0; output < summary->output.count; output++)
        if (summary->columns[output].is_in_key && find_column_sample(summary, view, unit, output, &sample))
            group->samples[output] = skua_value_copy(summary->arena, &sample);
    return group;
}

skua_prospect skua_summary_prospect(const skua_summary_goal *goal, const skua_summary_view *view, uint32_t unit) {
    skua_unit_column column = skua_stats_of_unit(&view->columns[goal->output], goal->type, unit);
    return skua_prospect_of(goal->direction, &column, view->row_counts[unit]);
}

static bool can_improve(const skua_summary *self, const skua_summary_group *group, const skua_summary_view *view,
                        uint32_t unit) {
    for (uint32_t goal = 0; goal < self->goals.count; goal++) {
        skua_prospect prospect = skua_summary_prospect(&self->goals.items[goal], view, unit);
        if (!(prospect.is_known && prospect.best.is_null) && !skua_threshold_excludes(&group->bests[goal], &prospect))
            return true;
    }
    return false;
}

static void take_exact_bounds(skua_summary *self, skua_summary_group *group, const skua_summary_view *view,
                              uint32_t unit) {
    for (uint32_t index = 0; index < self->goals.count; index++) {
        const skua_summary_goal *goal = &self->goals.items[index];
        skua_unit_column column = skua_stats_of_unit(&view->columns[goal->output], goal->type, unit);
        bool has_values = column.null_count >= 0 && column.null_count < view->row_counts[unit];
        const skua_value *bound = goal->direction.descending ? &column.max : &column.min;
        if ((column.is_exact || (has_values && has_one_value(&column))) && column.nan_count == 0 && can_be_given(bound))
            skua_threshold_tighten(&group->bests[index], bound, true);
    }
}

static int64_t null_count_of(const skua_summary_view *view, uint32_t output, uint32_t unit) {
    const int64_t *counts = view->columns[output].null_counts;
    return counts && counts[unit] <= view->row_counts[unit] ? counts[unit] : SKUA_COUNT_UNKNOWN;
}

bool skua_summary_take_unit(skua_summary *summary, skua_summary_group *group, const skua_summary_view *view,
                            uint32_t unit) {
    int64_t row_count = view->row_counts[unit];
    if (row_count <= 0)
        return row_count == 0;
    for (uint32_t output = 0; output < summary->output.count; output++)
        if (summary->columns[output].is_counted && null_count_of(view, output, unit) < 0)
            return false;
    SKUA_SCOPED(skua_guard) guard = skua_lock(&summary->mutex);
    take_exact_bounds(summary, group, view, unit);
    if (can_improve(summary, group, view, unit) || (uint64_t)row_count > INT64_MAX / 2 - group->row_count)
        return false;
    group->row_count += (uint64_t)row_count;
    group->has_rows = group->stands_for_units = true;
    for (uint32_t output = 0; output < summary->output.count; output++)
        if (summary->columns[output].is_counted)
            group->value_counts[output] += (uint64_t)(row_count - null_count_of(view, output, unit));
    return true;
}

bool skua_summary_ignores_unit(skua_summary *summary, skua_summary_group *group, const skua_summary_view *view,
                               uint32_t unit) {
    if (summary->request->is_weighted)
        return false;
    SKUA_SCOPED(skua_guard) guard = skua_lock(&summary->mutex);
    bool is_ignored =
        (group->has_rows || summary->request->keys.count == 0) && !can_improve(summary, group, view, unit);
    group->stands_for_units |= is_ignored;
    return is_ignored;
}

void skua_summary_take_rows(skua_summary *summary, skua_summary_group *group, uint64_t row_count) {
    SKUA_SCOPED(skua_guard) guard = skua_lock(&summary->mutex);
    group->row_count += row_count;
    group->has_rows |= row_count > 0;
}

/* ---- Rows ---- */

SKUA_INLINE uint32_t find_best(skua_physical physical, const skua_vector *flat, skua_selection rows, bool descending) {
    uint32_t best = UINT32_MAX;
    for (uint32_t index = 0; index < rows.count; index++) {
        uint32_t row = skua_selection_row(rows, index);
        if (!skua_vector_is_null(flat, row) &&
            (best == UINT32_MAX ||
             skua_less(physical, flat->values, descending ? best : row, flat->values, descending ? row : best)))
            best = row;
    }
    return best;
}

void skua_summary_observe(skua_ctx *cx, skua_arena *scratch, skua_summary *summary, skua_summary_group *group,
                          const skua_batch *batch) {
    for (uint32_t index = 0; index < summary->goals.count; index++) {
        const skua_summary_goal *goal = &summary->goals.items[index];
        skua_threshold *best = &group->bests[index];
        skua_vector flat = skua_vector_flatten(scratch, &batch->columns[goal->output], goal->type, batch->count);
        skua_selection rows =
            best->state ? skua_threshold_select(cx, scratch, best, &flat, batch->count) : skua_all_rows(batch->count);
        uint32_t row = flat.physical == SKUA_I64 ? find_best(SKUA_I64, &flat, rows, goal->direction.descending)
                                                 : find_best(flat.physical, &flat, rows, goal->direction.descending);
        if (row == UINT32_MAX)
            continue;
        skua_value value = skua_vector_get(&flat, goal->type, row);
        SKUA_SCOPED(skua_guard) guard = skua_lock(&summary->mutex);
        skua_threshold_tighten(best, &value, true);
        group->has_rows = true;
    }
}

/* ---- The result ---- */

/* A value of the group's that changes no extreme but the one of this `side`; any value if none is wanted. */
static skua_value value_for(const skua_summary *self, const skua_summary_group *group, uint32_t output, int side) {
    const summed_column *column = &self->columns[output];
    for (int turn = 0; turn < 2; turn++) {
        int32_t goal = column->goals[side ^ turn];
        if (goal >= 0 && group->bests[goal].state)
            return *skua_threshold_value(&group->bests[goal]);
    }
    if (column->is_in_key)
        return group->samples[output];
    return (skua_value){column->type, group->value_counts[output] == 0};
}

/* The rows after the group's first `counted`. They end where some counted column runs out of values. */
static uint64_t add_row(skua_summary *self, const skua_summary_group *group, uint64_t counted, int side) {
    skua_value *row = SKUA_TAKE_ARRAY(self->arena, skua_value, self->output.count + 1);
    uint64_t end = side == 0 ? group->row_count : counted;
    for (uint32_t output = 0; output < self->output.count; output++) {
        row[output] = value_for(self, group, output, side);
        if (!self->columns[output].is_counted || end == counted)
            continue;
        if (group->value_counts[output] <= counted)
            row[output] = skua_value_null(self->columns[output].type);
        else
            end = SKUA_MIN(end, group->value_counts[output]);
    }
    row[self->output.count] = skua_value_integer(skua_type_of(SKUA_BIGINT), (skua_i128)(end - counted));
    SKUA_PUSH(self->arena, &self->unsent_rows, row);
    return end;
}

/* Until a unit has been left unread, a key's column may have no best value, and its sample is no real one. */
static void add_rows(skua_summary *self, const skua_summary_group *group) {
    for (uint64_t counted = 0; counted < group->row_count;)
        counted = add_row(self, group, counted, 0);
    for (uint32_t goal = 0; group->stands_for_units && goal < self->goals.count; goal++) {
        if (!group->bests[goal].state)
            continue;
        add_row(self, group, group->row_count, 0);
        add_row(self, group, group->row_count, 1);
        break;
    }
}

void skua_summary_emit(skua_ctx *cx, skua_arena *scratch, skua_summary *summary, skua_batch *out) {
    SKUA_SCOPED(skua_guard) guard = skua_lock(&summary->mutex);
    uint32_t most = (uint32_t)cx->query->settings.debug_batch_rows;
    while (summary->unsent_rows.count < most && summary->groups_emitted < summary->groups.count)
        add_rows(summary, summary->groups.items[summary->groups_emitted++]);
    out->count = SKUA_MIN(summary->unsent_rows.count, most);
    if (out->count == 0)
        return;
    const skua_value **rows = summary->unsent_rows.items;
    skua_value *values = SKUA_TAKE_ARRAY(scratch, skua_value, out->count);
    for (uint32_t column = 0; column < summary->output.count + summary->request->is_weighted; column++) {
        for (uint32_t row = 0; row < out->count; row++)
            values[row] = rows[row][column];
        out->columns[column] = skua_vector_from_values(scratch, values[0].type, values, out->count);
    }
    summary->unsent_rows.count -= out->count;
    memmove((void *)rows, (void *)(rows + out->count), summary->unsent_rows.count * sizeof(skua_value *));
}
