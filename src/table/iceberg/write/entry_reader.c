#include "table/iceberg/write/entry_reader.h"

#include "table/iceberg/avro_fields.h"
#include "table/iceberg/inspect/entries.h"
#include "table/iceberg/manifest_walk.h"
#include "table/iceberg/values.h"

typedef struct entry_walk {
    skua_manifest_walk base;
    skua_entries_visitor visit;
    void *context;
} entry_walk;

/* Maps usually list the columns in one order, so the search starts after the last hit. */
static skua_entry_metric *metric_for(skua_arena *arena, skua_entry *entry, int32_t id, uint32_t *start) {
    uint32_t count = entry->metrics.count;
    uint32_t at = count;
    for (uint32_t tried = 0; tried < count && at == count; tried++)
        if (entry->metrics.items[(*start + tried) % count].field_id == id)
            at = (*start + tried) % count;
    if (at == count)
        SKUA_PUSH(arena, &entry->metrics, {id, -1, -1, -1, -1});
    *start = at + 1;
    return &entry->metrics.items[at];
}

static skua_bytes bytes_of(skua_arena *arena, const skua_avro_value *value) {
    if (!skua_avro_is_bytes(value))
        return (skua_bytes){0};
    return (skua_bytes){(const uint8_t *)skua_arena_text(arena, (const char *)value->bytes.data, value->bytes.size),
                        value->bytes.size};
}

/* A map from column ids is an array of (key, value) records; one of any other shape is taken as empty. */
static void read_metrics(skua_arena *arena, const skua_avro_value *map, size_t offset, skua_entry *entry) {
    const skua_avro_type *pair = map->kind == SKUA_AVRO_ARRAY ? map->type->item : NULL;
    if (!pair || pair->kind != SKUA_AVRO_RECORD || pair->fields.count != 2 || pair->is_empty)
        return;
    size_t key_at = strcmp(pair->fields.items[0].name, "value") == 0;
    skua_avro_cursor cursor = skua_avro_cursor_over(map->bytes);
    uint32_t start = 0;
    for (uint64_t left = 0; skua_avro_next_item(&cursor, &left);) {
        skua_avro_value parts[2];
        skua_avro_read(&cursor, pair->fields.items[0].type, &parts[0]);
        skua_avro_read(&cursor, pair->fields.items[1].type, &parts[1]);
        int64_t id = skua_count_field(&parts[key_at]);
        if (cursor.damaged || id < 0 || id > INT32_MAX)
            continue;
        void *member = (uint8_t *)metric_for(arena, entry, (int32_t)id, &start) + offset;
        if (offset >= offsetof(skua_entry_metric, lower))
            *(skua_bytes *)member = bytes_of(arena, &parts[!key_at]);
        else
            *(int64_t *)member = skua_count_field(&parts[!key_at]);
    }
}

static skua_numbers read_numbers(skua_arena *arena, const skua_avro_value *list) {
    skua_numbers numbers = {0};
    if (list->kind != SKUA_AVRO_ARRAY || list->type->item->is_empty)
        return numbers;
    skua_avro_cursor cursor = skua_avro_cursor_over(list->bytes);
    for (uint64_t left = 0; skua_avro_next_item(&cursor, &left);) {
        skua_avro_value number;
        skua_avro_read(&cursor, list->type->item, &number);
        SKUA_PUSH(arena, &numbers, skua_code_field(&number));
    }
    return numbers;
}

static int64_t inherited(const skua_manifest *manifest, const skua_avro_value *fields, skua_entry_field field) {
    if (fields[field].kind == SKUA_AVRO_LONG)
        return fields[field].integer;
    bool inherits = fields[SKUA_ENTRY_STATUS].integer == SKUA_ENTRY_ADDED || manifest->sequence_number == 0;
    return inherits ? manifest->sequence_number : -1;
}

static skua_status decode_entry(skua_ctx *cx, skua_arena *arena, skua_manifest_reader *reader,
                                const skua_avro_value *fields, skua_read_entry *out) {
    const skua_manifest *manifest = reader->manifest;
    int64_t status = skua_count_field(&fields[SKUA_ENTRY_STATUS]);
    int64_t content = skua_code_field(&fields[SKUA_ENTRY_CONTENT]);
    skua_entry *entry = &out->entry;
    *entry = (skua_entry){.content = (skua_file_content)content,
                          .path = skua_path_field(arena, &fields[SKUA_ENTRY_PATH]),
                          .format = skua_path_field(arena, &fields[SKUA_ENTRY_FORMAT]),
                          .spec_id = reader->spec->id,
                          .row_count = skua_count_field(&fields[SKUA_ENTRY_RECORD_COUNT]),
                          .size_bytes = skua_count_field(&fields[SKUA_ENTRY_SIZE]),
                          .split_offsets = read_numbers(arena, &fields[SKUA_ENTRY_SPLIT_OFFSETS]),
                          .sort_order_id = skua_count_field(&fields[SKUA_ENTRY_SORT_ORDER_ID]),
                          .key_metadata = bytes_of(arena, &fields[SKUA_ENTRY_KEY_METADATA]),
                          .equality_ids = read_numbers(arena, &fields[SKUA_ENTRY_EQUALITY_IDS]),
                          .data_path = skua_path_field(arena, &fields[SKUA_ENTRY_REFERENCED_FILE]),
                          .vector_offset = skua_count_field(&fields[SKUA_ENTRY_CONTENT_OFFSET]),
                          .vector_size = skua_count_field(&fields[SKUA_ENTRY_CONTENT_SIZE]),
                          .status = (skua_entry_status)status,
                          .snapshot_id = fields[SKUA_ENTRY_SNAPSHOT_ID].kind == SKUA_AVRO_LONG
                                             ? fields[SKUA_ENTRY_SNAPSHOT_ID].integer
                                             : manifest->added_by,
                          .sequence_number = inherited(manifest, fields, SKUA_ENTRY_SEQUENCE_NUMBER),
                          .file_sequence_number = inherited(manifest, fields, SKUA_ENTRY_FILE_SEQUENCE_NUMBER),
                          .first_row_id = skua_manifest_take_row_ids(reader, &fields[SKUA_ENTRY_FIRST_ROW_ID],
                                                                     &fields[SKUA_ENTRY_RECORD_COUNT])};
    if (status < 0 || status > SKUA_ENTRY_ADDED || content < 0 || content > SKUA_EQUALITY_CONTENT ||
        (content != SKUA_DATA_CONTENT) != manifest->holds_deletes || !entry->path || !entry->format ||
        entry->row_count < 0 || entry->size_bytes < 0 || entry->sequence_number < 0)
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "an entry is malformed");
    for (size_t map = 0; map < SKUA_METRIC_MAP_COUNT; map++)
        read_metrics(arena, &fields[SKUA_ENTRY_COLUMN_SIZES + map], skua_metric_offsets[map], entry);

    skua_data_file file;
    SKUA_TRY(skua_manifest_decode_partition(cx, arena, reader, &fields[SKUA_ENTRY_PARTITION], &file));
    out->partition_key = file.partition_key;
    entry->partition = skua_entry_partition(arena, reader->spec, file.partition);
    return SKUA_OK;
}

static skua_status visit_manifest(skua_ctx *cx, skua_manifest_walk *base, uint32_t index, skua_bytes file) {
    const entry_walk *walk = SKUA_CONTAINER(base, entry_walk, base);
    const skua_manifest *manifest = &base->manifests.items[index];
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    SKUA_SCOPED(skua_manifest_reader) reader = {0};
    SKUA_TRY(skua_manifest_open(cx, base->metadata, manifest, file, (skua_metric_columns){0}, false, &reader));
    const skua_avro_projection *projection = skua_manifest_project(&reader, skua_entry_fields, SKUA_ENTRY_FIELD_COUNT);
    for (skua_read_entries entries = {0};;) {
        skua_avro_value fields[SKUA_ENTRY_FIELD_COUNT];
        skua_read_entry entry;
        SKUA_TRY(skua_manifest_next_entry(cx, &reader, projection, fields));
        if (reader.is_done)
            return walk->visit(cx, walk->context, index, entries);
        if (skua_count_field(&fields[SKUA_ENTRY_STATUS]) == SKUA_ENTRY_DELETED)
            continue;
        if (decode_entry(cx, &arena, &reader, fields, &entry) != SKUA_OK) {
            skua_error_prefix(cx, "manifest \"%s\"", manifest->file.path);
            return SKUA_FAILED;
        }
        SKUA_PUSH(&arena, &entries, entry);
        SKUA_TRY(skua_poll(cx));
    }
}

skua_status skua_read_entries_of(skua_ctx *cx, const skua_iceberg_metadata *metadata, skua_manifests manifests,
                                 skua_entries_visitor visit, void *context) {
    entry_walk walk = {{metadata, manifests, .visit_file = visit_manifest}, visit, context};
    return manifests.count > 0 ? skua_manifest_walk_run(cx, &walk.base) : SKUA_OK;
}
