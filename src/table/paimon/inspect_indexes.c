/* "$file_indexes". */
#include "base/overlap.h"
#include "table/iceberg/inspect/tables.h"
#include "table/index/inspect.h"
#include "table/index/view.h"
#include "table/paimon/index_file.h"
#include "table/paimon/inspect.h"
#include "table/paimon/paths.h"
#include "table/paimon/walk.h"

enum { HEADS_AT_ONCE = 32 };

typedef struct index_rows {
    const skua_paimon_metadata *metadata;
    skua_memory_table *table;
    skua_paimon_index_file *heads; /* for each file of the chunk at hand */
    skua_shown_indexes own;        /* Skua's */
    skua_byte_map first_own;       /* by the path of a data file */
} index_rows;

typedef struct head_reading {
    skua_arena *arena;
    skua_paimon_index_file file;
    skua_signal wake;
} head_reading;

static skua_status open_head(skua_ctx *cx, void *context, bool *is_done) {
    head_reading *self = context;
    SKUA_TRY(skua_paimon_index_file_open(cx, self->arena, &self->file, &self->wake));
    *is_done = self->file.has_head;
    return SKUA_OK;
}

/* A scan does without indexes that are missing or damaged, so they are not listed. */
static skua_status read_head(skua_ctx *cx, skua_arena *arena, void *context, uint32_t index) {
    skua_paimon_index_file *out = &((index_rows *)context)->heads[index];
    head_reading self = {.file = *out};
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    self.arena = &scratch;
    if (!out->embedded.data && !out->file.path)
        return SKUA_OK;
    if (skua_index_await(cx, &self.wake, open_head, &self) != SKUA_OK)
        return skua_paimon_index_is_to_blame(cx) ? SKUA_OK : SKUA_FAILED;
    out->size_bytes = self.file.size_bytes;
    SKUA_EACH(entry, self.file.entries)
        SKUA_PUSH(arena, &out->entries,
                  {skua_arena_copy_text(arena, entry->column), skua_arena_copy_text(arena, entry->type), entry->offset,
                   entry->size, entry->is_empty});
    return SKUA_OK;
}

/* The index names it as the file's schema did. */
static const char *name_today(const skua_paimon_era *era, const char *name) {
    const skua_paimon_column *written = skua_paimon_column_named(era->written, name);
    const skua_paimon_column *current = written ? skua_paimon_find_column(era->current, written->field->id) : NULL;
    return current ? current->field->name : name;
}

typedef struct shown_index {
    const char *column;
    const char *type;
    const char *path; /* NULL if it is embedded */
    uint64_t size_bytes;
    uint64_t container_bytes;
    bool is_empty;
    const char *builder;
} shown_index;

static void add_row(skua_ctx *cx, skua_arena *arena, const index_rows *self, const skua_paimon_entry *entry,
                    const skua_paimon_place *place, shown_index index) {
    skua_value row[] = {
        skua_paimon_show_partition(cx, arena, self->metadata->schema, place->partition),
        skua_paimon_show_number(SKUA_INT, entry->bucket),
        skua_inspect_text(arena, place->data.path),
        skua_paimon_show_number(SKUA_BIGINT, entry->size_bytes),
        skua_paimon_show_number(SKUA_BIGINT, entry->row_count),
        skua_paimon_show_number(SKUA_BIGINT, entry->schema_id),
        skua_inspect_text(arena, index.column),
        skua_inspect_text(arena, index.type),
        skua_inspect_text(arena, index.path ? "FILE" : "EMBEDDED"),
        skua_inspect_text(arena, index.path),
        skua_paimon_show_number(SKUA_BIGINT, (int64_t)index.size_bytes),
        skua_paimon_show_number(SKUA_BIGINT, (int64_t)index.container_bytes),
        skua_value_boolean(index.is_empty),
        skua_inspect_text(arena, index.builder),
    };
    skua_memory_table_add(self->table, row);
}

static skua_status add_indexes(skua_ctx *cx, void *context, skua_paimon_chunk *chunk) {
    index_rows *self = context;
    skua_arena *arena = &chunk->base.arena;
    uint32_t count = chunk->base.stats.unit_count;
    skua_paimon_place *places = SKUA_NEW_ARRAY(arena, skua_paimon_place, count);
    self->heads = SKUA_NEW_ARRAY(arena, skua_paimon_index_file, count);
    for (uint32_t at = 0; at < count; at++) {
        SKUA_TRY(skua_paimon_place_of(cx, arena, self->metadata, chunk->files[at].entry, &places[at]));
        self->heads[at] = (skua_paimon_index_file){chunk->files[at].entry->embedded_index, places[at].index};
    }
    SKUA_TRY(skua_overlap(cx, arena, count, HEADS_AT_ONCE, read_head, self));
    for (uint32_t at = 0; at < count; at++) {
        const skua_paimon_file *file = &chunk->files[at];
        const skua_paimon_index_file *head = &self->heads[at];
        SKUA_EACH(index, head->entries)
            add_row(cx, arena, self, file->entry, &places[at],
                    (shown_index){name_today(file->era, index->column), index->type,
                                  head->embedded.data ? NULL : head->file.path, index->size, head->size_bytes,
                                  index->is_empty, "paimon"});
        const skua_shown_index *first = skua_byte_map_get(&self->first_own, skua_bytes_of(places[at].data.path));
        for (const skua_shown_index *own = first;
             own && own < self->own.items + self->own.count && own->split == first->split; own++)
            add_row(cx, arena, self, file->entry, &places[at],
                    (shown_index){own->column_name, skua_index_kind_names[own->kind], own->path, own->size_bytes,
                                  own->pack_bytes, false, "skua"});
    }
    return SKUA_OK;
}

skua_status skua_paimon_inspect_file_indexes(skua_ctx *cx, const skua_paimon_inspection *source,
                                             skua_memory_table *out) {
    static const skua_paimon_shown_column columns[] = {
        {"partition", SKUA_VARCHAR},          {"bucket", SKUA_INT},
        {"file_path", SKUA_VARCHAR},          {"file_size_in_bytes", SKUA_BIGINT},
        {"record_count", SKUA_BIGINT},        {"schema_id", SKUA_BIGINT},
        {"column_name", SKUA_VARCHAR},        {"index_type", SKUA_VARCHAR},
        {"storage_type", SKUA_VARCHAR},       {"index_file_path", SKUA_VARCHAR},
        {"index_size_in_bytes", SKUA_BIGINT}, {"index_container_size_in_bytes", SKUA_BIGINT},
        {"is_empty", SKUA_BOOLEAN},           {"built_by", SKUA_VARCHAR},
    };
    skua_paimon_show_columns(out, columns, SKUA_COUNT_OF(columns));
    index_rows rows = {source->metadata, out};
    SKUA_TRY(skua_index_show(cx, out->arena, source->table, &rows.own));
    for (uint32_t at = rows.own.count; at-- > 0;)
        *skua_byte_map_put(out->arena, &rows.first_own, skua_bytes_of(rows.own.items[at].split->file.path)) =
            &rows.own.items[at];
    return skua_paimon_walk_all(cx, source->metadata, source->metadata->manifests, add_indexes, &rows);
}
