#include "table/iceberg/inspect/entries.h"

#include "table/iceberg/avro_fields.h"
#include "table/iceberg/manifest.h"
#include "table/iceberg/manifest_walk.h"
#include "table/iceberg/values.h"
#include "vector/pack.h"

enum { STATUS_DELETED = 2 };

#define IN_FILE &skua_entry_fields[SKUA_ENTRY_FILE]
const skua_avro_wanted skua_entry_fields[SKUA_ENTRY_FIELD_COUNT] = {
    [SKUA_ENTRY_STATUS] = {0, "status"},
    [SKUA_ENTRY_SEQUENCE_NUMBER] = {3, "sequence_number"},
    [SKUA_ENTRY_SNAPSHOT_ID] = {1, "snapshot_id"},
    [SKUA_ENTRY_FILE_SEQUENCE_NUMBER] = {4, "file_sequence_number"},
    [SKUA_ENTRY_FILE] = {2, "data_file"},
    [SKUA_ENTRY_CONTENT] = {134, "content", IN_FILE},
    [SKUA_ENTRY_PATH] = {100, "file_path", IN_FILE},
    [SKUA_ENTRY_FORMAT] = {101, "file_format", IN_FILE},
    [SKUA_ENTRY_PARTITION] = {102, "partition", IN_FILE},
    [SKUA_ENTRY_KEY_METADATA] = {131, "key_metadata", IN_FILE},
    [SKUA_ENTRY_RECORD_COUNT] = {103, "record_count", IN_FILE},
    [SKUA_ENTRY_SIZE] = {104, "file_size_in_bytes", IN_FILE},
    [SKUA_ENTRY_COLUMN_SIZES] = {108, "column_sizes", IN_FILE},
    [SKUA_ENTRY_VALUE_COUNTS] = {109, "value_counts", IN_FILE},
    [SKUA_ENTRY_NULL_COUNTS] = {110, "null_value_counts", IN_FILE},
    [SKUA_ENTRY_NAN_COUNTS] = {137, "nan_value_counts", IN_FILE},
    [SKUA_ENTRY_LOWER_BOUNDS] = {125, "lower_bounds", IN_FILE},
    [SKUA_ENTRY_UPPER_BOUNDS] = {128, "upper_bounds", IN_FILE},
    [SKUA_ENTRY_SPLIT_OFFSETS] = {132, "split_offsets", IN_FILE},
    [SKUA_ENTRY_EQUALITY_IDS] = {135, "equality_ids", IN_FILE},
    [SKUA_ENTRY_SORT_ORDER_ID] = {140, "sort_order_id", IN_FILE},
    [SKUA_ENTRY_FIRST_ROW_ID] = {142, "first_row_id", IN_FILE},
    [SKUA_ENTRY_REFERENCED_FILE] = {143, "referenced_data_file", IN_FILE},
    [SKUA_ENTRY_CONTENT_OFFSET] = {144, "content_offset", IN_FILE},
    [SKUA_ENTRY_CONTENT_SIZE] = {145, "content_size_in_bytes", IN_FILE},
};
#undef IN_FILE

typedef SKUA_LIST(const skua_partition_field *) partition_fields;

/* Ids do not serve: version 1 numbers the fields of each spec anew. */
static int32_t find_equivalent(partition_fields fields, const skua_partition_field *field) {
    for (uint32_t i = 0; i < fields.count; i++)
        if (fields.items[i]->column == field->column && fields.items[i]->transform.kind == field->transform.kind &&
            fields.items[i]->transform.parameter == field->transform.parameter)
            return (int32_t)i;
    return -1;
}

/* The last spec that has a field gives its name. */
static partition_fields unite_specs(skua_arena *arena, const skua_iceberg_metadata *metadata) {
    partition_fields united = {0};
    SKUA_EACH(spec, metadata->specs) {
        SKUA_EACH(field, spec->fields) {
            int32_t known = find_equivalent(united, field);
            if (known >= 0)
                united.items[known] = field;
            else if (field->column >= 0)
                SKUA_PUSH(arena, &united, field);
        }
    }
    return united;
}

skua_type skua_inspect_partition_type(skua_arena *arena, const skua_iceberg_metadata *metadata) {
    partition_fields united = unite_specs(arena, metadata);
    skua_fields *fields = SKUA_NEW(arena, skua_fields);
    SKUA_EACH(field, united) {
        const char *name = (*field)->name;
        if (skua_field_find(fields, name) >= 0)
            name = skua_arena_format(arena, "%s_%d", name, (*field)->id);
        SKUA_PUSH(arena, fields, {name, skua_transform_shown_type(&(*field)->transform), .id = -1});
    }
    return (skua_type){SKUA_STRUCT, .children = fields};
}

typedef struct entry_walk {
    const skua_iceberg_metadata *metadata;
    skua_type partition_type;
    partition_fields united;
    skua_entry_visitor *visit;
    void *context;
    skua_manifest_walk base;
} entry_walk;

/* `projection` has the fields of `spec`; it is NULL if the manifest has no partitions. */
static skua_status decode_partition(skua_ctx *cx, skua_arena *scratch, const entry_walk *walk,
                                    const skua_partition_spec *spec, const skua_avro_projection *projection,
                                    skua_live_entry *entry) {
    const skua_fields *fields = walk->partition_type.children;
    const skua_avro_value *record = &entry->fields[SKUA_ENTRY_PARTITION];
    skua_avro_value *stored = SKUA_NEW_ARRAY(scratch, skua_avro_value, spec->fields.count);
    if (projection && record->kind == SKUA_AVRO_RECORD) {
        skua_avro_cursor cursor = skua_avro_cursor_over(record->bytes);
        skua_avro_read_record(&cursor, projection, stored);
    }
    skua_value *values = SKUA_TAKE_ARRAY(scratch, skua_value, fields->count);
    for (uint32_t i = 0; i < fields->count; i++)
        values[i] = skua_value_null(fields->items[i].type);
    for (uint32_t i = 0; i < spec->fields.count; i++) {
        int32_t at = find_equivalent(walk->united, &spec->fields.items[i]);
        if (at >= 0 && stored[i].kind != SKUA_AVRO_ABSENT &&
            !skua_iceberg_value_from_avro(fields->items[at].type, &stored[i], &values[at]))
            return skua_fail(cx, SKUA_DATA_CORRUPTED, "partition field \"%s\" holds a value that is not of type %s",
                             spec->fields.items[i].name, skua_type_name(scratch, fields->items[at].type));
    }
    return skua_pack_value(cx, scratch, walk->partition_type, values, fields->count, &entry->partition);
}

static skua_status visit_entries(skua_ctx *cx, skua_manifest_walk *base, uint32_t index, skua_bytes file) {
    const entry_walk *walk = SKUA_CONTAINER(base, entry_walk, base);
    const skua_manifest *manifest = &base->manifests.items[index];
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    SKUA_SCOPED(skua_manifest_reader) reader = {0};
    SKUA_TRY(skua_manifest_open(cx, walk->metadata, manifest, file, (skua_metric_columns){0}, false, &reader));
    const skua_avro_projection *projection = skua_manifest_project(&reader, skua_entry_fields, SKUA_ENTRY_FIELD_COUNT);
    for (;; skua_arena_reset(&scratch)) {
        skua_avro_value fields[SKUA_ENTRY_FIELD_COUNT];
        SKUA_TRY(skua_manifest_next_entry(cx, &reader, projection, fields));
        if (reader.is_done)
            return SKUA_OK;
        if (skua_count_field(&fields[SKUA_ENTRY_STATUS]) == STATUS_DELETED)
            continue;
        int64_t first_row_id =
            skua_manifest_take_row_ids(&reader, &fields[SKUA_ENTRY_FIRST_ROW_ID], &fields[SKUA_ENTRY_RECORD_COUNT]);
        fields[SKUA_ENTRY_FIRST_ROW_ID] = (skua_avro_value){.kind = SKUA_AVRO_LONG, .integer = first_row_id};
        int64_t own = skua_count_field(&fields[SKUA_ENTRY_SEQUENCE_NUMBER]);
        skua_live_entry entry = {fields, reader.spec->id, own >= 0 ? own : manifest->sequence_number};
        if (decode_partition(cx, &scratch, walk, reader.spec, reader.partition, &entry) != SKUA_OK) {
            skua_error_prefix(cx, "manifest \"%s\"", manifest->file.path);
            return SKUA_FAILED;
        }
        SKUA_TRY(walk->visit(cx, &scratch, walk->context, &entry));
        SKUA_TRY(skua_poll(cx));
    }
}

skua_status skua_inspect_entries(skua_ctx *cx, const skua_iceberg_metadata *metadata, skua_type partition_type,
                                 skua_entry_visitor *visit, void *context) {
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    entry_walk walk = {metadata, partition_type, unite_specs(&arena, metadata),
                       visit,    context,        .base = {metadata, .visit_file = visit_entries}};
    SKUA_TRY(skua_iceberg_read_manifest_list(cx, &arena, metadata, &walk.base.manifests));
    return skua_manifest_walk_run(cx, &walk.base);
}
