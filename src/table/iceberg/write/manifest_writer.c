#include "table/iceberg/write/manifest_writer.h"

#include <inttypes.h>

#include "format/bounds.h"
#include "io/upload.h"
#include "table/iceberg/document.h"
#include "table/iceberg/properties.h"
#include "table/iceberg/values.h"

typedef struct skua_partition_range {
    skua_bounds bounds;
    bool has_null;
} partition_range;

static skua_bytes text_of(const skua_json *json) {
    return json ? (skua_bytes){(const uint8_t *)json->text, json->length} : skua_bytes_of("[]");
}

static skua_bytes number_text(skua_arena *arena, int64_t number) {
    return skua_bytes_of(skua_arena_format(arena, "%" PRId64, number));
}

static skua_status store(skua_ctx *cx, const skua_snapshot_files *files, skua_avro_writer *avro, const char *name,
                         skua_file *out) {
    const char *folder = skua_iceberg_folder(files->arena, files->root, "metadata");
    SKUA_TRY(skua_avro_finish(cx, avro));
    *out = (skua_file){skua_arena_format(files->arena, "%s/%s.avro", folder, name), files->metadata->access,
                       .size_hint = avro->file.size, .is_immutable = true};
    skua_file_log_add(files->log, *out);
    return skua_store_put(cx, *out, SKUA_WRITE_REPLACE, skua_buffer_bytes(&avro->file));
}

/* ---- Manifests ---- */

static skua_entry_layout layout_of(const skua_manifest_writer *writer) {
    return (skua_entry_layout){writer->files->version, writer->manifest.spec};
}

static void release_bounds(void *bounds) {
    skua_bounds_release(bounds);
}

static skua_status begin_file(skua_ctx *cx, skua_manifest_writer *writer) {
    const skua_snapshot_files *files = writer->files;
    skua_arena *arena = &writer->arena;
    skua_entry_layout layout = layout_of(writer);
    skua_table_state state;
    SKUA_SCOPED(skua_buffer) schema = skua_buffer_for(cx);
    skua_put_entry_schema(arena, &layout, &schema);
    SKUA_TRY(skua_buffer_check(cx, &schema));
    SKUA_TRY(skua_iceberg_choose_state(cx, arena, files->root, NULL, &state));
    const skua_json *spec =
        skua_iceberg_find_by_id(skua_json_get(files->root, "partition-specs"), "spec-id", layout.spec->id);
    int64_t schema_id = 0;
    skua_json_int64(skua_json_get(state.schema, "schema-id"), &schema_id);
    const skua_avro_pair header[] = {{"schema", text_of(state.schema)},
                                     {"schema-id", number_text(arena, schema_id)},
                                     {"partition-spec", text_of(spec ? skua_json_get(spec, "fields")
                                                                     : skua_json_get(files->root, "partition-spec"))},
                                     {"partition-spec-id", number_text(arena, layout.spec->id)},
                                     {"format-version", number_text(arena, files->version)},
                                     {"content", skua_bytes_of(writer->manifest.holds_deletes ? "deletes" : "data")}};
    skua_avro_begin(cx, &writer->avro, skua_buffer_bytes(&schema), header, SKUA_COUNT_OF(header));
    return SKUA_OK;
}

static skua_status open_manifest(skua_ctx *cx, skua_manifest_writer *writer, const skua_entry *entry) {
    const skua_partition_spec *spec = skua_iceberg_find_spec(writer->files->metadata, entry->spec_id);
    if (!spec || spec->fields.count != entry->partition.count)
        return skua_fail(cx, SKUA_CONFLICT, "partition spec %d is no longer the table's", entry->spec_id);
    SKUA_TRY(skua_check_spec_writable(cx, spec));
    writer->manifest = (skua_manifest){.holds_deletes = entry->content != SKUA_DATA_CONTENT,
                                       .sequence_number = -1,
                                       .least_sequence_number = -1,
                                       .first_row_id = -1,
                                       .spec_id = spec->id,
                                       .spec = spec,
                                       .added_by = writer->files->snapshot_id};
    skua_arena_release(&writer->arena);
    writer->arena = skua_arena_for(cx);
    writer->ranges = SKUA_NEW_ARRAY(&writer->arena, partition_range, spec->fields.count);
    for (uint32_t index = 0; index < spec->fields.count; index++) {
        writer->ranges[index].bounds = skua_bounds_for(cx, spec->fields.items[index].transform.result);
        skua_arena_defer(&writer->arena, release_bounds, &writer->ranges[index].bounds);
    }
    writer->is_open = true;
    return begin_file(cx, writer);
}

/* Its column may have been widened since the file was written. */
static skua_status widen_partition(skua_ctx *cx, skua_arena *scratch, const skua_partition_spec *spec,
                                   skua_entry *entry) {
    skua_value *values = SKUA_TAKE_ARRAY(scratch, skua_value, spec->fields.count);
    for (uint32_t index = 0; index < spec->fields.count; index++) {
        skua_type type = spec->fields.items[index].transform.result;
        const skua_value *value = &entry->partition.items[index];
        bool is_fit = value->is_null || skua_type_equal(value->type, type);
        values[index] = is_fit ? *value : skua_iceberg_value_from_bound(type, skua_iceberg_bound_of(scratch, value));
        if (values[index].is_null != value->is_null)
            return skua_fail(cx, SKUA_CONFLICT, "partition field \"%s\" has changed its type",
                             spec->fields.items[index].name);
    }
    entry->partition.items = values;
    return SKUA_OK;
}

static void count_entry(skua_manifest *manifest, const skua_entry *entry) {
    manifest->entry_count++;
    if (entry->status == SKUA_ENTRY_DELETED) {
        manifest->deleted_files++;
        manifest->deleted_rows += entry->row_count;
        return;
    }
    manifest->live_files++;
    manifest->live_rows += entry->row_count;
    manifest->existing_files += entry->status == SKUA_ENTRY_EXISTING;
    manifest->added_files += entry->status == SKUA_ENTRY_ADDED;
    manifest->added_rows += entry->status == SKUA_ENTRY_ADDED ? entry->row_count : 0;
    if (entry->sequence_number >= 0 &&
        (manifest->least_sequence_number < 0 || entry->sequence_number < manifest->least_sequence_number))
        manifest->least_sequence_number = entry->sequence_number;
}

skua_status skua_manifest_writer_add(skua_ctx *cx, skua_manifest_writer *writer, const skua_entry *entry) {
    skua_manifest *manifest = &writer->manifest;
    if (manifest->spec_id != entry->spec_id || manifest->holds_deletes != (entry->content != SKUA_DATA_CONTENT) ||
        (manifest->entry_count > 0 && (int64_t)writer->avro.file.size >= writer->files->target_bytes))
        SKUA_TRY(skua_manifest_writer_end(cx, writer));
    if (!writer->is_open)
        SKUA_TRY(open_manifest(cx, writer, entry));
    skua_arena_mark mark = skua_arena_save(&writer->arena);
    skua_entry_layout layout = layout_of(writer);
    skua_entry written = *entry;
    SKUA_TRY(widen_partition(cx, &writer->arena, manifest->spec, &written));
    for (uint32_t index = 0; index < written.partition.count; index++) {
        const skua_value *value = &written.partition.items[index];
        writer->ranges[index].has_null |= value->is_null;
        if (!value->is_null)
            SKUA_TRY(skua_bounds_add(cx, &writer->ranges[index].bounds, &value->as, skua_all_rows(1)));
    }
    count_entry(manifest, &written);
    skua_put_entry(&layout, &written, &writer->avro.record);
    skua_arena_rewind(&writer->arena, mark);
    return skua_avro_end_record(cx, &writer->avro);
}

skua_status skua_manifest_writer_end(skua_ctx *cx, skua_manifest_writer *writer) {
    if (!writer->is_open)
        return SKUA_OK;
    writer->is_open = false;
    skua_arena *arena = writer->files->arena;
    skua_manifest *manifest = &writer->manifest;
    skua_partition_summary *summaries = SKUA_NEW_ARRAY(arena, skua_partition_summary, manifest->spec->fields.count);
    for (uint32_t index = 0; index < manifest->spec->fields.count; index++) {
        const skua_bounds *bounds = &writer->ranges[index].bounds;
        summaries[index] =
            (skua_partition_summary){writer->ranges[index].has_null, bounds->nan_count > 0, bounds->min.is_null};
        if (!bounds->min.is_null && skua_bounds_hold_when_signed(bounds)) {
            summaries[index].lower = skua_iceberg_bound_of(arena, &bounds->min);
            summaries[index].upper = skua_iceberg_bound_of(arena, &bounds->max);
        }
    }
    manifest->summaries = summaries;
    const char *name = skua_arena_format(arena, "%s-m%u", skua_iceberg_new_uuid(arena), writer->out->count);
    SKUA_TRY(store(cx, writer->files, &writer->avro, name, &manifest->file));
    manifest->size_bytes = (int64_t)manifest->file.size_hint;
    SKUA_PUSH(arena, writer->out, *manifest);
    return SKUA_OK;
}

void skua_manifest_writer_release(skua_manifest_writer *writer) {
    skua_avro_writer_release(&writer->avro);
    skua_arena_release(&writer->arena);
}

/* ---- The list ---- */

static void give_numbers(int version, skua_manifest *manifest, skua_snapshot_numbers *numbers) {
    if (manifest->sequence_number < 0)
        manifest->sequence_number = numbers->sequence_number;
    if (manifest->least_sequence_number < 0)
        manifest->least_sequence_number = manifest->sequence_number;
    if (version >= 3 && !manifest->holds_deletes && manifest->first_row_id < 0) {
        manifest->first_row_id = numbers->next_row_id;
        numbers->next_row_id += manifest->live_rows;
    }
}

skua_status skua_write_manifest_list(skua_ctx *cx, const skua_snapshot_files *files, skua_manifests manifests,
                                     skua_snapshot_numbers *numbers, const char **path) {
    skua_arena *arena = files->arena;
    SKUA_SCOPED(skua_buffer) schema = skua_buffer_for(cx);
    SKUA_SCOPED(skua_avro_writer) avro = {0};
    skua_put_list_schema(files->version, &schema);
    SKUA_TRY(skua_buffer_check(cx, &schema));
    bool has_parent = numbers->parent_id != SKUA_NO_SNAPSHOT;
    const skua_avro_pair header[] = {
        {"snapshot-id", number_text(arena, files->snapshot_id)},
        {"parent-snapshot-id", has_parent ? number_text(arena, numbers->parent_id) : skua_bytes_of("null")},
        {"format-version", number_text(arena, files->version)},
        {"sequence-number", number_text(arena, numbers->sequence_number)},
        {"first-row-id", number_text(arena, numbers->first_row_id)}};
    skua_avro_begin(cx, &avro, skua_buffer_bytes(&schema), header, 2 + (size_t)files->version);
    SKUA_EACH(manifest, manifests)
        give_numbers(files->version, manifest, numbers);
    for (uint32_t left = manifests.count; left > 0; left--) {
        skua_put_listed_manifest(files->version, &manifests.items[left - 1], &avro.record);
        SKUA_TRY(skua_avro_end_record(cx, &avro));
    }
    skua_file file;
    SKUA_TRY(store(cx, files, &avro,
                   skua_arena_format(arena, "snap-%" PRId64 "-%s", files->snapshot_id, skua_iceberg_new_uuid(arena)),
                   &file));
    *path = file.path;
    return SKUA_OK;
}
