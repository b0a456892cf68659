#include "table/iceberg/write/partitions.h"

#include "rows/group_table.h"
#include "table/iceberg/write/row_keys.h"

struct skua_partitions {
    skua_file_maker *maker;
    SKUA_LIST(skua_row_key) keys; /* of the fields that are not void */
    skua_row_layout *layout;      /* a row's extra bytes are its partition's number and 1, or 0 */

    skua_mutex mutex; /* guards the rest */
    skua_arena *arena;
    skua_group_table *table;
    SKUA_LIST(skua_partition *) all;
};

struct skua_partition_finder {
    skua_partitions *shared;
    skua_group_table *table;
    /* Where one column decides: a number and 1, or 0, for each entry of the dictionary that it had last. */
    bool has_one_source;
    uint64_t identity;
    skua_block known;
};

static void release_partitions(void *object) {
    skua_partitions *self = object;
    SKUA_EACH(partition, self->all)
        skua_file_series_release(&(*partition)->series);
}

static skua_status fail_field(skua_ctx *cx, const skua_partitions *self, skua_error_code code,
                              const skua_partition_field *field, const char *fault) {
    return skua_fail(cx, code, "partition field \"%s\" of table \"%s\" %s", field->name, self->maker->destination.name,
                     fault);
}

/* `keys` may be NULL where there are none. */
static skua_status add_partition(skua_ctx *cx, skua_partitions *self, const skua_vector *keys, uint32_t row) {
    const skua_partition_spec *spec = self->maker->destination.spec;
    skua_values values = {SKUA_NEW_ARRAY(self->arena, skua_value, spec->fields.count)};
    uint32_t key = 0;
    SKUA_EACH(field, spec->fields) {
        skua_value value = skua_value_null(field->transform.result);
        bool is_void = field->transform.kind == SKUA_TRANSFORM_VOID;
        if (!is_void && !skua_row_key_value(&self->keys.items[key], &keys[key], row, &value))
            return fail_field(cx, self, SKUA_OUT_OF_RANGE, field, "is out of range for its type in a row");
        key += !is_void;
        values.items[values.count++] = skua_value_copy(self->arena, &value);
    }
    skua_partition *partition = SKUA_NEW(self->arena, skua_partition);
    partition->series = (skua_file_series){self->maker, spec, values};
    SKUA_PUSH(self->arena, &self->all, partition);
    return SKUA_OK;
}

skua_status skua_partitions_new(skua_ctx *cx, skua_arena *arena, skua_file_maker *maker, skua_partitions **out) {
    skua_partitions *self = *out = SKUA_NEW(arena, skua_partitions);
    self->maker = maker;
    self->arena = skua_arena_child(arena);
    skua_arena_defer(arena, release_partitions, self);
    skua_types types = {0};
    SKUA_EACH(field, maker->destination.spec->fields) {
        if (field->transform.kind == SKUA_TRANSFORM_VOID)
            continue;
        if (field->transform.kind == SKUA_TRANSFORM_UNKNOWN)
            return fail_field(cx, self, SKUA_NOT_SUPPORTED, field, "has a transform that is not supported");
        if (field->column < 0)
            return fail_field(cx, self, SKUA_UNDEFINED_COLUMN, field, "is of a column that no longer exists");
        skua_row_key key =
            skua_row_key_for(arena, &maker->destination.metadata->schema, (uint32_t)field->column, field->transform);
        SKUA_PUSH(arena, &self->keys, key);
        SKUA_PUSH(arena, &types, key.type);
    }
    if (types.count == 0)
        return add_partition(cx, self, NULL, 0);
    self->layout = skua_row_layout_new(arena, types, types.count, sizeof(uint64_t));
    self->table = skua_group_table_new_whole(cx, self->arena, self->layout);
    return SKUA_OK;
}

uint32_t skua_partitions_count(skua_partitions *partitions) {
    SKUA_SCOPED(skua_guard) guard = skua_lock(&partitions->mutex);
    return partitions->all.count;
}

skua_partition *skua_partition_numbered(skua_partitions *partitions, uint32_t number) {
    SKUA_SCOPED(skua_guard) guard = skua_lock(&partitions->mutex);
    return partitions->all.items[number];
}

static void release_finder(void *object) {
    skua_block_release(&((skua_partition_finder *)object)->known);
}

skua_partition_finder *skua_partition_finder_new(skua_ctx *cx, skua_arena *arena, skua_partitions *partitions) {
    skua_partition_finder *self = SKUA_NEW(arena, skua_partition_finder);
    self->shared = partitions;
    self->table = partitions->layout ? skua_group_table_new_whole(cx, arena, partitions->layout) : NULL;
    self->has_one_source = true;
    SKUA_EACH(key, partitions->keys)
        self->has_one_source &= key->path.items[0] == partitions->keys.items[0].path.items[0];
    skua_arena_defer(arena, release_finder, self);
    return self;
}

static uint32_t *number_in(const skua_partitions *self, uint8_t *row) {
    return (uint32_t *)(void *)(row + self->layout->extra_offset);
}

/* Gives numbers to the chosen ones of a finder's `rows`. */
static skua_status look_up_shared(skua_ctx *cx, skua_arena *scratch, skua_partitions *self, skua_vector *keys,
                                  uint8_t *const *rows, skua_selection chosen) {
    for (uint32_t index = 0; index < self->keys.count; index++)
        keys[index] = skua_vector_select(scratch, &keys[index], chosen);
    uint8_t **found = SKUA_TAKE_ARRAY(scratch, uint8_t *, chosen.count);
    SKUA_SCOPED(skua_guard) guard = skua_lock(&self->mutex);
    SKUA_TRY(skua_group_table_find(cx, scratch, self->table, keys, chosen.count, found));
    for (uint32_t index = 0; index < chosen.count; index++) {
        uint32_t *number = number_in(self, found[index]);
        if (*number == 0) {
            SKUA_TRY(add_partition(cx, self, keys, index));
            *number = self->all.count;
        }
        *number_in(self, rows[chosen.rows[index]]) = *number;
    }
    return SKUA_OK;
}

/* Whether all the rows are seen to be alike, as they are where the input comes partition by partition. */
static bool is_uniform(const skua_vector *keys, uint32_t count) {
    if (keys->form == SKUA_CONSTANT)
        return true;
    size_t width = keys->form == SKUA_FLAT ? skua_physical_width(keys->physical) : sizeof *keys->codes;
    const uint8_t *bytes = keys->form == SKUA_FLAT ? keys->values : (const void *)keys->codes;
    return memcmp(bytes, bytes + width, (count - 1) * width) == 0 &&
           skua_validity_count(keys->validity, count) == count;
}

/* Writes a number for each chosen row, in order. */
static skua_status look_up(skua_ctx *cx, skua_arena *scratch, skua_partition_finder *self, const skua_batch *batch,
                           skua_selection chosen, uint32_t *numbers) {
    skua_partitions *shared = self->shared;
    skua_vector *keys = SKUA_TAKE_ARRAY(scratch, skua_vector, shared->keys.count);
    bool are_alike = !cx->query->settings.reference_mode;
    for (uint32_t index = 0; index < shared->keys.count; index++) {
        const skua_row_key *key = &shared->keys.items[index];
        skua_vector column = skua_vector_select(scratch, &batch->columns[key->path.items[0]], chosen);
        SKUA_TRY(skua_row_key_compute(cx, scratch, key, &column, chosen.count, &keys[index]));
        are_alike = are_alike && is_uniform(&keys[index], chosen.count);
    }
    uint32_t count = are_alike ? 1 : chosen.count;
    uint8_t **rows = SKUA_TAKE_ARRAY(scratch, uint8_t *, count);
    uint32_t *new_rows = SKUA_TAKE_ARRAY(scratch, uint32_t, count);
    uint32_t new_count = 0;
    SKUA_TRY(skua_group_table_find(cx, scratch, self->table, keys, count, rows));
    for (uint32_t row = 0; row < count; row++) {
        new_rows[new_count] = row;
        new_count += *number_in(shared, rows[row]) == 0;
    }
    if (new_count > 0)
        SKUA_TRY(look_up_shared(cx, scratch, shared, keys, rows, (skua_selection){new_rows, new_count}));
    for (uint32_t row = 0; row < chosen.count; row++)
        numbers[row] = *number_in(shared, rows[are_alike ? 0 : row]) - 1;
    return SKUA_OK;
}

static skua_status look_up_codes(skua_ctx *cx, skua_arena *scratch, skua_partition_finder *self,
                                 const skua_batch *batch, const skua_vector *source, uint32_t *numbers) {
    if (self->identity != source->dictionary.identity) {
        size_t size = ((size_t)source->dictionary.count + 1) * sizeof(uint32_t);
        SKUA_TRY(skua_block_ensure(cx, &self->known, size));
        memset(self->known.data, 0, size);
        self->identity = source->dictionary.identity;
    }
    uint32_t *known = (void *)self->known.data;
    uint32_t *new_rows = SKUA_TAKE_ARRAY(scratch, uint32_t, batch->count);
    uint32_t new_count = 0;
    for (uint32_t row = 0; row < batch->count; row++) {
        new_rows[new_count] = row;
        new_count += known[source->codes[row]] == 0;
    }
    if (new_count > 0)
        SKUA_TRY(look_up(cx, scratch, self, batch, (skua_selection){new_rows, new_count}, numbers));
    for (uint32_t index = 0; index < new_count; index++)
        known[source->codes[new_rows[index]]] = numbers[index] + 1;
    for (uint32_t row = 0; row < batch->count; row++)
        numbers[row] = known[source->codes[row]] - 1;
    return SKUA_OK;
}

skua_status skua_partition_finder_run(skua_ctx *cx, skua_arena *scratch, skua_partition_finder *finder,
                                      const skua_batch *batch, skua_vector *out) {
    static const uint32_t first = 0;
    *out = (skua_vector){SKUA_CONSTANT, SKUA_I32, &first};
    if (!finder->table)
        return SKUA_OK;
    uint32_t *numbers = SKUA_TAKE_ARRAY(scratch, uint32_t, batch->count);
    const skua_vector *source = &batch->columns[finder->shared->keys.items[0].path.items[0]];
    if (finder->has_one_source && source->form == SKUA_DICTIONARY && !source->validity &&
        !cx->query->settings.reference_mode)
        SKUA_TRY(look_up_codes(cx, scratch, finder, batch, source, numbers));
    else
        SKUA_TRY(look_up(cx, scratch, finder, batch, skua_all_rows(batch->count), numbers));
    *out = skua_vector_flat(SKUA_I32, numbers, NULL);
    if (is_uniform(out, batch->count))
        out->form = SKUA_CONSTANT;
    return SKUA_OK;
}
