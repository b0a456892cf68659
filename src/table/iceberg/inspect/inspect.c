#include "table/iceberg/inspect/inspect.h"

#include "base/text.h"
#include "table/clustering/report.h"
#include "table/iceberg/inspect/tables.h"
#include "table/iceberg/values.h"
#include "table/index/inspect.h"
#include "vector/value_text.h"

static skua_status open_rows(skua_ctx *cx, skua_arena *arena, const skua_inspection *source, skua_table **out) {
    skua_iceberg_options options = source->options;
    options.metadata_table = NULL;
    return skua_iceberg_open(cx, arena, (skua_iceberg_source){source->file, source->root}, options, out);
}

static skua_status inspect_file_indexes(skua_ctx *cx, const skua_inspection *source, skua_memory_table *table) {
    skua_table *rows;
    SKUA_TRY(open_rows(cx, table->arena, source, &rows));
    return skua_index_inspect(cx, rows, table);
}

static skua_status inspect_clustering(skua_ctx *cx, const skua_inspection *source, skua_memory_table *table) {
    skua_table *rows;
    SKUA_TRY(open_rows(cx, table->arena, source, &rows));
    return skua_report_clustering(cx, rows, table);
}

static const struct {
    const char *name;
    skua_inspector *make;
} tables[] = {
    {"files", skua_inspect_files},          {"history", skua_inspect_history},
    {"manifests", skua_inspect_manifests},  {"refs", skua_inspect_refs},
    {"snapshots", skua_inspect_snapshots},  {"partitions", skua_inspect_partitions},
    {"file_indexes", inspect_file_indexes}, {"clustering", inspect_clustering},
};

static skua_inspector *find_inspector(const char *name) {
    for (size_t i = 0; i < SKUA_COUNT_OF(tables); i++)
        if (skua_names_match(tables[i].name, name))
            return tables[i].make;
    return NULL;
}

bool skua_iceberg_is_metadata_table(const char *name) {
    return find_inspector(name) != NULL;
}

skua_status skua_iceberg_inspect(skua_ctx *cx, skua_arena *arena, const char *name, const skua_inspection *source,
                                 skua_table **out) {
    skua_inspector *make = find_inspector(name);
    if (!make) {
        skua_error_set(cx, SKUA_UNDEFINED_TABLE, (skua_span){0}, "metadata table \"%s\" does not exist", name);
        skua_error_hint(
            cx, "There are clustering, file_indexes, files, history, manifests, partitions, refs and snapshots.");
        return SKUA_FAILED;
    }
    skua_memory_table *table = skua_memory_table_new(arena, NULL, 0);
    *out = &table->table;
    return make(cx, source, table);
}

void skua_inspect_add_column(skua_memory_table *table, const char *name, skua_type type) {
    SKUA_PUSH(table->arena, &table->table.schema, {.name = name, .type = type, .id = -1});
}

skua_value skua_inspect_count(skua_type_id type, int64_t count) {
    skua_value value;
    bool is_known = count >= 0 && skua_iceberg_value_from_integer(skua_type_of(type), count, &value);
    return is_known ? value : skua_value_null(skua_type_of(type));
}

skua_value skua_inspect_text(skua_arena *arena, const char *text) {
    return text ? skua_valid_text(arena, text) : skua_value_null(skua_type_of(SKUA_VARCHAR));
}

skua_value skua_inspect_readable(skua_arena *arena, const skua_value *value) {
    if (value->is_null || value->type.id != SKUA_VARCHAR)
        return skua_inspect_text(arena, value->is_null ? NULL : skua_value_to_text(arena, value));
    const char *text = skua_string_data(&value->as.string);
    size_t length = value->as.string.length, valid = 0;
    for (size_t size = 1; valid < length && size > 0; valid += size)
        size = skua_utf8_character_size(text + valid, length - valid);
    return skua_value_text(text, valid);
}
