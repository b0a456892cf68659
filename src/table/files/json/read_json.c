#include "table/files/json/read_json.h"

#include "base/text.h"
#include "table/files/json/rows.h"
#include "table/files/json/sample.h"
#include "table/files/json/spelling.h"

enum { DEFAULT_SAMPLE_RECORDS = 20480 };

typedef struct options {
    skua_json_sampling sampling;
    skua_json_spellings spellings;
    skua_encoding encoding;
    skua_fields types;
    bool lists_columns;
    bool samples_all_files;
} options;

static skua_status read_layout(skua_ctx *cx, skua_arena *arena, const skua_table_name *call, skua_json_sampling *out) {
    static const struct {
        const char *name;
        skua_json_layout layout;
    } formats[] = {
        {"newline_delimited", SKUA_JSON_LINES}, {"unstructured", SKUA_JSON_SEQUENCE}, {"array", SKUA_JSON_ONE_ARRAY}};
    const char *name = "auto";
    SKUA_TRY(skua_call_text(cx, arena, call, "format", &name));
    for (size_t index = 0; index < SKUA_COUNT_OF(formats); index++)
        if (skua_names_match(name, formats[index].name))
            out->layout = &formats[index].layout;
    if (out->layout || skua_names_match(name, "auto"))
        return SKUA_OK;
    return skua_fail(cx, SKUA_INVALID_ARGUMENT,
                     "option \"format\" must be auto, newline_delimited, unstructured or array");
}

static skua_status read_types(skua_ctx *cx, skua_arena *arena, const skua_table_name *call, options *out) {
    out->lists_columns = skua_call_option(call, "columns") != NULL;
    if (out->lists_columns && skua_call_option(call, "types"))
        return skua_fail(cx, SKUA_INVALID_ARGUMENT, "option \"columns\" cannot be used with types");
    return skua_call_types(cx, arena, call, out->lists_columns ? "columns" : "types", &out->types);
}

static skua_status read_options(skua_ctx *cx, skua_arena *arena, const skua_table_name *call, options *out) {
    const char *encoding = NULL;
    out->sampling.most_records = DEFAULT_SAMPLE_RECORDS;
    SKUA_TRY(skua_call_integer(cx, call, "sample_size", &out->sampling.most_records));
    if (out->sampling.most_records == 0 || out->sampling.most_records < -1)
        return skua_fail(cx, SKUA_INVALID_ARGUMENT, "option \"sample_size\" must be positive, or -1 for every record");
    out->samples_all_files |= out->sampling.most_records < 0;
    SKUA_TRY(skua_call_flag(cx, call, "union_by_name", &out->samples_all_files));
    SKUA_TRY(skua_call_text(cx, arena, call, "encoding", &encoding));
    if (encoding)
        SKUA_TRY(skua_encoding_named(cx, encoding, &out->encoding));
    SKUA_TRY(skua_text_read_formats(cx, arena, call, &out->spellings.options));
    if (skua_text_format_hides_iso(out->spellings.options.date_format) ||
        skua_text_format_hides_iso(out->spellings.options.timestamp_format))
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "a format of year, day and then month is not supported for JSON");
    SKUA_TRY(read_layout(cx, arena, call, &out->sampling));
    return read_types(cx, arena, call, out);
}

/* A file that is not sampled is taken to be written as the first is. */
static skua_status sample_files(skua_ctx *cx, skua_arena *arena, const options *given, skua_text_table *table) {
    uint32_t count = table->set.files.count, sampled_count = 0;
    skua_positions to_sample;
    SKUA_TRY(skua_text_table_start(cx, table, "JSON", given->samples_all_files, &to_sample));
    for (uint32_t index = 0; index < count; index++) {
        skua_text_file *file = &table->files[index];
        bool is_sampled = given->samples_all_files || sampled_count == 0 || index + 1 == count;
        file->encoding = given->encoding;
        if (given->samples_all_files && index > 0)
            SKUA_TRY(skua_text_table_fetch_starts(cx, table, to_sample, index));
        if (is_sampled || file->size == 0)
            SKUA_TRY(skua_text_file_measure(cx, file));
        if (!is_sampled) {
            file->cut = file[-1].cut;
            file->format = file[-1].format;
            continue;
        }
        double row_estimate = 0;
        SKUA_TRY(skua_json_sample_file(cx, arena, &given->sampling, file, &row_estimate));
        table->base.row_estimate += row_estimate;
        sampled_count += row_estimate > 0;
        skua_text_table_tell_encoding(table, index);
    }
    if (!given->samples_all_files && sampled_count > 0)
        table->base.row_estimate *= (double)count / sampled_count;
    return SKUA_OK;
}

static void guess_columns(skua_arena *arena, options *given, skua_json_table *table) {
    skua_type type = skua_json_spelled_type(&given->spellings, given->sampling.shape);
    if (table->are_keys)
        table->stored = *type.children;
    else
        SKUA_PUSH(arena, &table->stored, {.name = "json", .type = type, .id = -1});
    const char *doubtful = given->spellings.doubtful_key;
    if (doubtful && skua_field_find(&given->types, doubtful) < 0)
        skua_text_table_tell(
            &table->text, 0,
            skua_arena_format(arena,
                              "the dates under \"%s\" stay text, because no sampled value settles whether the "
                              "day or the month is first; the option is dateformat",
                              doubtful));
}

static skua_status state_columns(skua_ctx *cx, skua_arena *arena, const options *given, skua_json_table *table,
                                 bool *is_stated) {
    const skua_json_shape *shape = given->sampling.shape;
    SKUA_EACH(stated, given->types) {
        int32_t position = given->lists_columns ? -1 : skua_field_find(&table->stored, stated->name);
        if (position >= 0) {
            table->stored.items[position].type = stated->type;
            is_stated[position] = true;
            continue;
        }
        if (!table->are_keys)
            return skua_fail(cx, SKUA_UNDEFINED_COLUMN,
                             "the records are not objects, so their one column is \"json\", not \"%s\"", stated->name);
        if (shape->members.count > 0 && skua_json_sampled_key(shape, stated->name) < 0)
            skua_text_table_tell(&table->text, 0,
                                 skua_arena_format(arena, "no sampled record has the key \"%s\"", stated->name));
        is_stated[table->stored.count] = true;
        SKUA_PUSH(arena, &table->stored, *stated);
    }
    return SKUA_OK;
}

static void mark_as_tables(skua_json_target *target) {
    target->is_of_table = true;
    for (uint32_t child = 0; target->children && child < target->type.children->count; child++)
        mark_as_tables(&target->children[child]);
}

/* A folder gives a column only if the records do not. */
static void settle_target(skua_arena *arena, const options *given, skua_json_table *table) {
    const skua_file_set *set = &table->text.set;
    table->are_keys = table->lists_every_key = true;
    SKUA_EACH(column, set->target)
        if (skua_field_find(&set->columns, column->name) < 0 ||
            skua_json_sampled_key(given->sampling.shape, column->name) >= 0)
            SKUA_PUSH(arena, &table->stored, *column);
    table->record = skua_json_target_for(arena, (skua_type){.id = SKUA_STRUCT, .children = &table->stored}, false);
    mark_as_tables(&table->record);
    skua_json_adapt_target(&given->spellings, given->sampling.shape, &table->record);
}

static skua_status settle_columns(skua_ctx *cx, skua_arena *arena, options *given, skua_json_table *table) {
    const skua_json_shape *shape = given->sampling.shape;
    table->are_keys = given->lists_columns || skua_json_shape_is_record(shape);
    table->lists_every_key = !given->lists_columns && table->are_keys;
    if (!given->lists_columns)
        guess_columns(arena, given, table);
    bool *is_stated = SKUA_NEW_ARRAY(arena, bool, table->stored.count + given->types.count);
    SKUA_TRY(state_columns(cx, arena, given, table, is_stated));
    table->record = skua_json_target_for(arena, (skua_type){.id = SKUA_STRUCT, .children = &table->stored}, true);
    for (uint32_t key = 0; key < table->stored.count; key++)
        if (is_stated[key])
            table->record.children[key] = skua_json_target_for(arena, table->stored.items[key].type, false);
    skua_json_adapt_target(&given->spellings, shape, table->are_keys ? &table->record : table->record.children);
    return SKUA_OK;
}

skua_status skua_read_json_open(skua_ctx *cx, skua_arena *arena, const skua_table_name *call, skua_table **out) {
    static const char *const own_options[] = {"format",   "columns",    "types",           "sample_size",
                                              "encoding", "dateformat", "timestampformat", NULL};
    skua_json_table *table = SKUA_NEW(arena, skua_json_table);
    table->text.format = &skua_json_rows;
    table->text.arena = arena;
    SKUA_TRY(skua_file_set_open(cx, arena, call, own_options, &table->text.set));
    options given = {.spellings.arena = arena, .samples_all_files = table->text.set.folder_column_count == 0};
    SKUA_TRY(read_options(cx, arena, call, &given));
    given.sampling.shape = SKUA_NEW(arena, skua_json_shape);
    given.sampling.is_shape_optional = given.lists_columns || table->text.set.target.count > 0;
    skua_json_spellings_watch(&given.spellings, given.sampling.shape);
    SKUA_TRY(sample_files(cx, arena, &given, &table->text));
    if (table->text.set.target.count > 0)
        settle_target(arena, &given, table);
    else
        SKUA_TRY(settle_columns(cx, arena, &given, table));
    table->text.base.schema = table->stored;
    *out = &table->text.base;
    return skua_text_table_finish(cx, arena, &table->text);
}
