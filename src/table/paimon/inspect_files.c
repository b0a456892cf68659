/* "$files", which like Paimon shows partitions and statistics as text. */
#include "base/text.h"
#include "table/iceberg/inspect/tables.h"
#include "table/paimon/inspect.h"
#include "table/paimon/paths.h"
#include "table/paimon/spelling.h"
#include "table/paimon/statistics.h"
#include "vector/pack.h"

static skua_value take_text(skua_arena *arena, skua_buffer *text) {
    skua_value value = skua_valid_text(arena, skua_buffer_text(text));
    text->size = 0;
    return value;
}

static void put_value(skua_buffer *out, skua_paimon_spelling spelling, skua_paimon_type type, const skua_value *value) {
    if (value->is_null)
        skua_buffer_append_text(out, "null");
    else
        skua_paimon_spell(out, spelling, type, value);
}

skua_value skua_paimon_show_partition(skua_ctx *cx, skua_arena *arena, const skua_paimon_schema *schema,
                                      const skua_value *partition) {
    SKUA_SCOPED(skua_buffer) text = skua_buffer_for(cx);
    skua_buffer_append_text(&text, "{");
    for (uint32_t key = 0; key < schema->partition_keys.count; key++) {
        skua_buffer_append_text(&text, key ? ", " : "");
        put_value(&text, SKUA_AS_PAIMON_CAST, schema->columns[schema->partition_keys.items[key]].type, &partition[key]);
    }
    skua_buffer_append_text(&text, "}");
    return take_text(arena, &text);
}

typedef struct named_column {
    const char *name;
    const skua_paimon_column *column;
} named_column;

/* Null counts, least and greatest values, each as "{a=1, b=null}", under today's names. */
static void show_statistics(skua_ctx *cx, skua_arena *arena, const named_column *columns, const skua_paimon_file *file,
                            skua_value *out) {
    SKUA_SCOPED(skua_buffer) text = skua_buffer_for(cx);
    for (int part = 0; part < 3; part++) {
        for (uint32_t at = 0; at < file->era->current->fields.count; at++) {
            const skua_paimon_column *written =
                skua_paimon_find_column(file->era->written, columns[at].column->field->id);
            int32_t position = written ? skua_paimon_bounds_position(file, written) : -1;
            skua_unit_column stored = {
                .min.is_null = true, .max.is_null = true, .null_count = written ? -1 : file->entry->row_count};
            if (position >= 0)
                stored = skua_paimon_read_bounds(&file->entry->values, skua_paimon_bounds_count(file),
                                                 (uint32_t)position, written->type);
            skua_value shown[] = {skua_inspect_count(SKUA_BIGINT, stored.null_count), stored.min, stored.max};
            skua_buffer_format(&text, "%s%s=", at ? ", " : "{", columns[at].name);
            put_value(&text, SKUA_AS_JAVA_OBJECT,
                      part > 0 && written ? written->type : (skua_paimon_type){SKUA_PAIMON_BIGINT}, &shown[part]);
        }
        skua_buffer_append_text(&text, "}");
        out[part] = take_text(arena, &text);
    }
}

typedef struct file_rows {
    const skua_paimon_metadata *metadata;
    skua_memory_table *table;
    named_column *columns; /* by name */
} file_rows;

static skua_status show_names(skua_ctx *cx, skua_arena *arena, skua_type type, const skua_paimon_names *names,
                              skua_value *out) {
    skua_values items = {0};
    *out = skua_value_null(type);
    if (!names)
        return SKUA_OK;
    SKUA_EACH(name, *names)
        SKUA_PUSH(arena, &items, skua_valid_text(arena, *name));
    return skua_pack_value(cx, arena, type, items.items, items.count, out);
}

static skua_status add_files(skua_ctx *cx, void *context, skua_paimon_chunk *chunk) {
    enum { STATISTICS = 10, WRITTEN_COLUMNS = 19 };
    const file_rows *self = context;
    skua_arena *arena = &chunk->base.arena;
    for (const skua_paimon_file *file = chunk->files; file < chunk->files + chunk->base.stats.unit_count; file++) {
        const skua_paimon_entry *entry = file->entry;
        skua_paimon_place place;
        SKUA_TRY(skua_paimon_place_of(cx, arena, self->metadata, entry, &place));
        skua_value row[WRITTEN_COLUMNS + 1] = {
            skua_paimon_show_partition(cx, arena, self->metadata->schema, place.partition),
            skua_paimon_show_number(SKUA_INT, entry->bucket),
            skua_inspect_text(arena, place.data.path),
            skua_inspect_text(arena, skua_paimon_file_format(entry)),
            skua_paimon_show_number(SKUA_BIGINT, entry->schema_id),
            skua_paimon_show_number(SKUA_INT, entry->level),
            skua_paimon_show_number(SKUA_BIGINT, entry->row_count),
            skua_paimon_show_number(SKUA_BIGINT, entry->size_bytes),
            skua_inspect_text(arena, NULL),
            skua_inspect_text(arena, NULL),
            [STATISTICS + 3] = skua_paimon_show_number(SKUA_BIGINT, entry->min_sequence),
            skua_paimon_show_number(SKUA_BIGINT, entry->max_sequence),
            skua_paimon_show_number(SKUA_TIMESTAMPTZ, entry->creation_ms),
            skua_paimon_show_number(SKUA_BIGINT, entry->deleted_row_count),
            skua_inspect_text(arena, entry->source == 0   ? "APPEND"
                                     : entry->source == 1 ? "COMPACT"
                                                          : NULL),
            skua_paimon_show_number(SKUA_BIGINT, entry->first_row_id),
        };
        show_statistics(cx, arena, self->columns, file, &row[STATISTICS]);
        SKUA_TRY(show_names(cx, arena, self->table->table.schema.items[WRITTEN_COLUMNS].type, entry->written_columns,
                            &row[WRITTEN_COLUMNS]));
        skua_memory_table_add(self->table, row);
    }
    return SKUA_OK;
}

skua_status skua_paimon_inspect_files(skua_ctx *cx, const skua_paimon_inspection *source, skua_memory_table *out) {
    static const skua_paimon_shown_column columns[] = {
        {"partition", SKUA_VARCHAR},
        {"bucket", SKUA_INT},
        {"file_path", SKUA_VARCHAR},
        {"file_format", SKUA_VARCHAR},
        {"schema_id", SKUA_BIGINT},
        {"level", SKUA_INT},
        {"record_count", SKUA_BIGINT},
        {"file_size_in_bytes", SKUA_BIGINT},
        {"min_key", SKUA_VARCHAR},
        {"max_key", SKUA_VARCHAR},
        {"null_value_counts", SKUA_VARCHAR},
        {"min_value_stats", SKUA_VARCHAR},
        {"max_value_stats", SKUA_VARCHAR},
        {"min_sequence_number", SKUA_BIGINT},
        {"max_sequence_number", SKUA_BIGINT},
        {"creation_time", SKUA_TIMESTAMPTZ},
        {"deleteRowCount", SKUA_BIGINT},
        {"file_source", SKUA_VARCHAR},
        {"first_row_id", SKUA_BIGINT},
    };
    skua_paimon_show_columns(out, columns, SKUA_COUNT_OF(columns));
    skua_inspect_add_column(out, "write_cols", skua_array_type(out->arena, skua_type_of(SKUA_VARCHAR)));
    const skua_paimon_schema *schema = source->metadata->schema;
    file_rows rows = {source->metadata, out, SKUA_NEW_ARRAY(out->arena, named_column, schema->fields.count)};
    for (uint32_t at = 0; at < schema->fields.count; at++)
        rows.columns[at] = (named_column){schema->fields.items[at].name, &schema->columns[at]};
    skua_texts_sort(rows.columns, schema->fields.count, sizeof *rows.columns);
    return skua_paimon_walk_all(cx, source->metadata, source->metadata->manifests, add_files, &rows);
}
