/* Unites the samples of a call's files. */
#include "table/files/csv/sniff.h"

#include "base/text.h"

/* Unless the user sets it, the files of a set share the sample. */
enum { LEAST_SAMPLE_ROWS = 1024 };

static skua_status check_counts(skua_ctx *cx, const skua_csv_options *options, const char *path,
                                const skua_csv_file *file) {
    bool lists_types = options->types.count > 0 && !options->types.items[0].name;
    uint32_t listed = SKUA_MAX(options->names.count, lists_types ? options->types.count : 0);
    uint32_t width = file->columns.count;
    if (width == 0 || listed == width || (listed < width && !options->lists_every_column))
        return SKUA_OK;
    const char *option = options->lists_every_column ? "columns" : listed == options->names.count ? "names" : "types";
    return skua_fail(cx, SKUA_INVALID_ARGUMENT, "option \"%s\" lists %u column%s, but CSV file \"%s\" has %u", option,
                     listed, listed == 1 ? "" : "s", path, width);
}

/* For each question, the nearest evidence that says anything about it. */
static uint32_t nearest_evidence(uint32_t near, uint32_t far) {
    return near | (near & SKUA_READS_NUMBER ? 0 : far & SKUA_READS_NUMBER) |
           (near & SKUA_READS_TIME ? 0 : far & SKUA_READS_TIME);
}

static void settle_file(const skua_csv_options *options, uint32_t set_evidence, skua_csv_file *file) {
    uint32_t own = skua_csv_evidence(file);
    SKUA_EACH(column, file->columns) {
        uint32_t evidence = nearest_evidence(nearest_evidence(own, skua_csv_presumption(file, column)), set_evidence);
        column->is_settled =
            skua_text_guess_settle(&column->guess, &options->values, evidence, column->given_type, &column->reading);
    }
}

/* A target's columns may differ in case alone. */
static uint32_t find_or_add_field(skua_arena *arena, skua_fields *schema, uint32_t likely, const char *name,
                                  bool is_exact) {
    if (likely < schema->count && strcmp(schema->items[likely].name, name) == 0)
        return likely;
    int32_t found = skua_field_find(schema, name);
    if (found >= 0 && (!is_exact || strcmp(schema->items[found].name, name) == 0))
        return (uint32_t)found;
    SKUA_PUSH(arena, schema, {.name = name, .id = -1});
    return schema->count - 1;
}

static skua_status unite_columns(skua_ctx *cx, skua_arena *arena, skua_csv_table *table) {
    skua_fields *schema = &table->text.base.schema;
    uint32_t file_count = table->text.set.files.count;
    SKUA_LIST(bool) passes_double = {0};
    for (skua_csv_file *file = table->files; file < table->files + file_count; file++) {
        SKUA_EACH(column, file->columns) {
            SKUA_TRY(skua_poll(cx));
            column->field = find_or_add_field(arena, schema, (uint32_t)(column - file->columns.items), column->name,
                                              table->options.target.count > 0);
            if (column->field == passes_double.count)
                SKUA_PUSH(arena, &passes_double, false);
            bool *passes = &passes_double.items[column->field];
            *passes |= column->guess.under_point.passes_double;
            skua_type *type = &schema->items[column->field].type;
            *type = skua_text_types_unite(*type, column->reading.type, !*passes);
        }
    }
    for (uint32_t field = 0; passes_double.count == 0 && field < table->options.names.count; field++) {
        skua_field named = {.name = table->options.names.items[field], .id = -1};
        if (table->options.lists_every_column)
            named.type = table->options.types.items[field].type;
        SKUA_PUSH(arena, schema, named);
    }
    for (uint32_t field = 0; passes_double.count == 0 && field < table->options.target.count; field++)
        SKUA_PUSH(arena, schema, table->options.target.items[field]);
    SKUA_EACH(field, *schema)
        if (field->type.id == SKUA_UNKNOWN)
            field->type = skua_type_of(SKUA_VARCHAR);
    for (skua_csv_file *file = table->files; file < table->files + file_count; file++) {
        SKUA_EACH(column, file->columns) {
            column->reading.type = schema->items[column->field].type;
            column->is_settled |= column->reading.type.id == SKUA_VARCHAR;
        }
    }
    return SKUA_OK;
}

static skua_status check_schema(skua_ctx *cx, const skua_csv_table *table) {
    const skua_fields *schema = &table->text.base.schema;
    if (schema->count == 0) {
        skua_error_set(cx, SKUA_INVALID_TEXT, (skua_span){0}, "CSV file \"%s\" has no header and no rows",
                       table->text.files[0].path);
        skua_error_hint(cx, "To read it as an empty table, use columns => {'name': 'VARCHAR'}.");
        return SKUA_FAILED;
    }
    SKUA_EACH(typed, table->options.types) {
        if (!typed->name || skua_field_find(schema, typed->name) >= 0)
            continue;
        skua_nearest nearest = {.wanted = typed->name};
        SKUA_EACH(field, *schema)
            skua_nearest_offer(&nearest, field->name);
        skua_error_set(cx, SKUA_UNDEFINED_COLUMN, (skua_span){0}, "column \"%s\" of option \"types\" does not exist",
                       typed->name);
        skua_nearest_hint(cx, &nearest);
        return SKUA_FAILED;
    }
    return SKUA_OK;
}

static skua_status sample(skua_ctx *cx, skua_csv_table *table, uint32_t index) {
    skua_text_file *text = &table->text.files[index];
    SKUA_TRY(skua_csv_sample_file(cx, table->text.arena, &table->options, text, &table->files[index]));
    return check_counts(cx, &table->options, text->path, &table->files[index]);
}

static skua_status sample_for_schema(skua_ctx *cx, skua_csv_table *table, uint32_t index) {
    SKUA_TRY(sample(cx, table, index));
    table->evidence |= skua_csv_evidence(&table->files[index]);
    table->text.base.row_estimate += table->files[index].row_estimate;
    return SKUA_OK;
}

static bool is_settled(skua_csv_table *table, uint32_t index) {
    settle_file(&table->options, table->evidence, &table->files[index]);
    SKUA_EACH(column, table->files[index].columns)
        if (!column->is_settled)
            return false;
    return true;
}

/* The first and the last file with rows, and after the first as many as it takes to settle how those are read. */
static skua_status sample_both_ends(skua_ctx *cx, skua_csv_table *table) {
    uint32_t count = table->text.set.files.count, last = count, first = 0, next = 0;
    do {
        SKUA_TRY(sample_for_schema(cx, table, --last));
    } while (last > 0 && table->files[last].sampled_rows == 0);
    while (next < last) {
        SKUA_TRY(sample_for_schema(cx, table, next++));
        if (table->files[first].sampled_rows == 0)
            first++;
        else if (is_settled(table, first) && is_settled(table, last))
            break;
    }
    table->text.base.row_estimate *= (double)count / (next + count - last);
    return SKUA_OK;
}

skua_status skua_csv_sniff(skua_ctx *cx, skua_arena *arena, const skua_table_name *call, bool samples_all,
                           skua_csv_table *out) {
    skua_csv_options *options = &out->options;
    skua_file_set *set = &out->text.set;
    out->text.arena = arena;
    SKUA_TRY(skua_csv_options_read(cx, arena, call, options));
    SKUA_TRY(skua_file_set_open(cx, arena, call, skua_csv_option_names, set));
    if (set->target.count > 0)
        skua_csv_options_aim(arena, set, options);
    bool unites_all = false;
    SKUA_TRY(skua_call_flag(cx, call, "union_by_name", &unites_all));
    samples_all |= unites_all || options->sample_rows < 0 || set->folder_column_count == 0;
    uint32_t count = set->files.count;
    if (!options->has_sample_rows)
        options->sample_rows = SKUA_MAX(options->sample_rows / count, LEAST_SAMPLE_ROWS);
    SKUA_TRY(skua_arena_alloc(cx, arena, count, sizeof *out->files, &out->files));
    skua_positions to_sample;
    SKUA_TRY(skua_text_table_start(cx, &out->text, "CSV", samples_all, &to_sample));
    for (uint32_t file = 0; file < count; file++) {
        out->files[file] = (skua_csv_file){0};
        if (samples_all && file > 0)
            SKUA_TRY(skua_text_table_fetch_starts(cx, &out->text, to_sample, file));
        if (samples_all)
            SKUA_TRY(sample_for_schema(cx, out, file));
    }
    if (!samples_all)
        SKUA_TRY(sample_both_ends(cx, out));
    for (uint32_t file = 0; file < count; file++)
        settle_file(options, out->evidence, &out->files[file]);
    SKUA_TRY(unite_columns(cx, arena, out));
    for (uint32_t file = 0; file < count; file++)
        skua_csv_tell_guesses(out, file);
    return check_schema(cx, out);
}

skua_status skua_csv_sniff_late(skua_ctx *cx, skua_csv_table *table, uint32_t index) {
    const skua_fields *schema = &table->text.base.schema;
    skua_csv_file *file = &table->files[index];
    SKUA_TRY(sample(cx, table, index));
    settle_file(&table->options, table->evidence, file);
    SKUA_EACH(column, file->columns) {
        int32_t field = skua_field_find(schema, column->name);
        column->field = field < 0 ? SKUA_CSV_NO_FIELD : (uint32_t)field;
        column->reading.type = field < 0 ? skua_type_of(SKUA_VARCHAR) : schema->items[field].type;
        column->is_settled |= column->reading.type.id == SKUA_VARCHAR;
    }
    skua_csv_tell_guesses(table, index);
    return SKUA_OK;
}
