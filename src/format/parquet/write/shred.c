#include "format/parquet/write/shred.h"

#include "vector/nested.h"

typedef struct shredder {
    skua_ctx *cx;
    skua_arena *scratch;
    const skua_parquet_layout *layout;
    skua_parquet_column_writer *const *writers;
    uint32_t next_column;
} shredder;

/* The entries of a field. Those that have come as far as `definition` have a value each, in order. */
typedef struct field_entries {
    skua_parquet_entries_in in;
    uint8_t definition;
    uint8_t repetition;
    uint32_t depth; /* in the path of its columns */
} field_entries;

static skua_status shred_field(shredder *self, const skua_field *described, bool is_required, field_entries field);

static bool has_value(const field_entries *field, uint32_t entry) {
    return !field->in.definitions || field->in.definitions[entry] == field->definition;
}

static const char *of_table(const shredder *self) {
    const char *name = self->layout->table_name;
    return name ? skua_arena_format(self->scratch, " of table \"%s\"", name) : "";
}

static skua_status fail_null(shredder *self, uint32_t depth) {
    const skua_parquet_column *column = &self->layout->columns.items[self->next_column];
    const char *part = depth > 0 ? skua_arena_format(self->scratch, "\"%s\" of ", column->path.items[depth]) : "";
    return skua_fail(self->cx, SKUA_NOT_NULL_VIOLATION, "null value in %scolumn \"%s\"%s violates not-null constraint",
                     part, column->path.items[0], of_table(self));
}

static skua_status check_unstored(shredder *self, const skua_field *field, const skua_parquet_entries_in *in) {
    if (skua_validity_count(in->values.validity, in->value_count) == 0)
        return SKUA_OK;
    return skua_fail(self->cx, SKUA_TYPE_MISMATCH, "column \"%s\"%s has the type unknown, and holds only NULL",
                     field->name, of_table(self));
}

/* SQL has the time 24:00:00, but other engines fail on a table that holds it. */
static skua_status check_times(shredder *self, skua_type type, const skua_parquet_entries_in *in) {
    for (uint32_t index = 0; index < in->value_count; index++)
        if (skua_vector_get(&in->values, type, index).as.i64 >= SKUA_MICROS_PER_DAY)
            return skua_fail(self->cx, SKUA_DATETIME_OVERFLOW, "column \"%s\"%s cannot hold the time 24:00:00",
                             self->layout->columns.items[self->next_column].name, of_table(self));
    return SKUA_OK;
}

/* Values that are not NULL get one level further, and the others are dropped. */
static skua_status drop_nulls(shredder *self, field_entries *field) {
    skua_parquet_entries_in *in = &field->in;
    uint8_t *definitions = NULL;
    uint32_t *rows = NULL;
    SKUA_TRY(skua_arena_alloc(self->cx, self->scratch, in->entry_count, 1, (void *)&definitions));
    SKUA_TRY(skua_arena_alloc(self->cx, self->scratch, in->value_count, sizeof *rows, (void *)&rows));
    skua_selection kept = {rows};
    for (uint32_t entry = 0, value = 0; entry < in->entry_count; entry++) {
        if (!has_value(field, entry)) {
            definitions[entry] = in->definitions[entry];
            continue;
        }
        bool is_kept = !skua_vector_is_null(&in->values, value);
        definitions[entry] = (uint8_t)(field->definition + is_kept);
        rows[kept.count] = value++;
        kept.count += is_kept;
    }
    in->values.validity = NULL;
    if (kept.count < in->value_count)
        in->values = skua_vector_select(self->scratch, &in->values, kept);
    in->definitions = definitions;
    in->value_count = kept.count;
    return SKUA_OK;
}

typedef struct item_vector {
    skua_physical physical;
    uint8_t *values;
    uint64_t *validity;
    uint32_t count;
} item_vector;

static skua_status start_items(shredder *self, skua_type type, size_t count, item_vector *out) {
    *out = (item_vector){skua_type_physical(type)};
    SKUA_TRY(
        skua_arena_alloc(self->cx, self->scratch, count, skua_physical_width(out->physical), (void *)&out->values));
    out->validity = skua_validity_new(self->scratch, count);
    return SKUA_OK;
}

static void add_item(item_vector *items, const skua_nested *nested, uint32_t index) {
    size_t width = skua_physical_width(items->physical);
    uint8_t *place = items->values + items->count * width;
    if (index < nested->count && !skua_nested_is_null(nested, index)) {
        skua_nested_read(nested, index, place);
    } else {
        memset(place, 0, width);
        skua_bit_clear(items->validity, items->count);
    }
    items->count++;
}

static skua_status shred_child(shredder *self, skua_type parent, uint32_t position, field_entries field,
                               const item_vector *items) {
    field.in.values = skua_vector_flat(items->physical, items->values, items->validity);
    field.in.value_count = items->count;
    field.depth++;
    return shred_field(self, &parent.children->items[position], skua_parquet_child_is_required(parent, position),
                       field);
}

static skua_status shred_struct(shredder *self, skua_type type, field_entries field) {
    const skua_string *records = field.in.values.values;
    for (uint32_t position = 0; position < type.children->count; position++) {
        skua_arena_mark mark = skua_arena_save(self->scratch);
        item_vector items;
        SKUA_TRY(start_items(self, type.children->items[position].type, field.in.value_count, &items));
        for (uint32_t index = 0; index < field.in.value_count; index++) {
            skua_nested record = skua_nested_open(&records[index]);
            add_item(&items, &record, position);
        }
        SKUA_TRY(shred_child(self, type, position, field, &items));
        skua_arena_rewind(self->scratch, mark);
    }
    return SKUA_OK;
}

/* A list with items gives an entry for each, one level further. `field` has the lists. */
static skua_status shred_items(shredder *self, skua_type type, uint32_t position, field_entries field) {
    const skua_string *lists = field.in.values.values;
    size_t item_count = 0;
    for (uint32_t index = 0; index < field.in.value_count; index++)
        item_count += skua_nested_open(&lists[index]).count;
    size_t most_entries = field.in.entry_count + item_count;
    uint8_t *definitions = NULL;
    item_vector items;
    SKUA_TRY(skua_arena_alloc(self->cx, self->scratch, most_entries, 2, (void *)&definitions));
    SKUA_TRY(start_items(self, type.children->items[position].type, item_count, &items));
    uint8_t *repetitions = definitions + most_entries;

    uint32_t count = 0;
    for (uint32_t entry = 0; entry < field.in.entry_count; entry++) {
        skua_nested list = has_value(&field, entry) ? skua_nested_open(lists++) : (skua_nested){0};
        uint32_t first = count;
        for (uint32_t index = 0; index < list.count; index++, count++) {
            definitions[count] = (uint8_t)(field.definition + 1);
            repetitions[count] = (uint8_t)(field.repetition + 1);
            add_item(&items, &list, index);
        }
        if (list.count == 0)
            definitions[count++] = field.in.definitions ? field.in.definitions[entry] : field.definition;
        repetitions[first] = field.in.repetitions ? field.in.repetitions[entry] : 0;
    }
    field.in.entry_count = count;
    field.in.definitions = definitions;
    field.in.repetitions = repetitions;
    field.definition++;
    field.repetition++;
    field.depth++;
    return shred_child(self, type, position, field, &items);
}

static skua_status shred_map(shredder *self, skua_type type, field_entries field) {
    const skua_string *maps = field.in.values.values;
    skua_string *lists = NULL;
    SKUA_TRY(skua_arena_alloc(self->cx, self->scratch, field.in.value_count, sizeof *lists, (void *)&lists));
    field.in.values.values = lists;
    for (uint32_t part = SKUA_MAP_KEYS; part <= SKUA_MAP_VALUES; part++) {
        for (uint32_t index = 0; index < field.in.value_count; index++)
            lists[index] = skua_map_part(&maps[index], part);
        SKUA_TRY(shred_items(self, type, part, field));
    }
    return SKUA_OK;
}

static skua_status shred_field(shredder *self, const skua_field *described, bool is_required, field_entries field) {
    skua_parquet_entries_in *in = &field.in;
    skua_type type = described->type;
    if (!skua_parquet_field_is_stored(described))
        return check_unstored(self, described, in);
    bool has_nulls = skua_validity_count(in->values.validity, in->value_count) < in->value_count;
    if (is_required && has_nulls)
        return fail_null(self, field.depth);
    if (!is_required && (has_nulls || in->definitions))
        SKUA_TRY(drop_nulls(self, &field));
    field.definition += !is_required;
    if (type.id == SKUA_TIME && self->layout->table_name)
        SKUA_TRY(check_times(self, type, in));
    switch (type.id) {
    case SKUA_STRUCT: return shred_struct(self, type, field);
    case SKUA_ARRAY: return shred_items(self, type, 0, field);
    case SKUA_MAP: return shred_map(self, type, field);
    default: return skua_parquet_column_writer_add(self->cx, self->writers[self->next_column++], in);
    }
}

skua_status skua_parquet_shred(skua_ctx *cx, skua_arena *scratch, const skua_parquet_layout *layout,
                               const skua_batch *batch, skua_parquet_column_writer *const *writers) {
    shredder self = {cx, scratch, layout, writers};
    for (uint32_t position = 0; position < layout->fields.count; position++) {
        const skua_field *field = &layout->fields.items[position];
        skua_arena_mark mark = skua_arena_save(scratch);
        skua_vector values = batch->columns[position];
        bool keeps_codes = values.form == SKUA_DICTIONARY && !skua_type_is_nested(field->type) &&
                           values.physical == skua_type_physical(field->type);
        if (!keeps_codes)
            values = skua_vector_flatten(scratch, &values, field->type, batch->count);
        field_entries entries = {{batch->count, batch->count, batch->count, .values = values}};
        SKUA_TRY(shred_field(&self, field, field->required, entries));
        skua_arena_rewind(scratch, mark);
    }
    return SKUA_OK;
}
