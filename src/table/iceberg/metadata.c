#include "table/iceberg/metadata.h"

#include "table/iceberg/document.h"
#include "table/iceberg/field_finder.h"
#include "table/iceberg/hidden_columns.h"
#include "table/schema.h"
#include "vector/hash.h"

enum { FIRST_PARTITION_FIELD_ID = 1000 };

/* Leaves `*out` alone if the key is not set. */
static skua_status read_optional_id(skua_ctx *cx, const skua_json *object, const char *key, int32_t *out) {
    const skua_json *id = skua_json_get(object, key);
    return !skua_json_is_set(id) || skua_json_int32(id, out) ? SKUA_OK : skua_iceberg_fail_missing(cx, key);
}

static skua_status parse_partition_field(skua_ctx *cx, skua_arena *arena, skua_field_finder *finder,
                                         const skua_json *json, skua_partition_field *field) {
    const char *transform = skua_json_text(arena, skua_json_get(json, "transform"));
    field->name = skua_json_text(arena, skua_json_get(json, "name"));
    if (!transform || !field->name)
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "a partition field has no name or no transform");
    SKUA_TRY(read_optional_id(cx, json, "field-id", &field->id));
    SKUA_TRY(read_optional_id(cx, json, "source-id", &field->source_id));
    const skua_json *sources = skua_json_get(json, "source-ids");
    if (field->source_id < 0 && skua_json_count(sources) == 1)
        skua_json_int32(skua_json_next_item(sources, NULL), &field->source_id);
    skua_key_column found;
    SKUA_TRY(skua_find_field_by_id(cx, finder, field->source_id, &found));
    const skua_field *source = found.schema ? skua_schema_field(found.schema, found.field) : NULL;
    if (source && skua_iceberg_is_scalar(source))
        field->transform = skua_transform_parse(transform, source->type);
    else if (strcmp(transform, "void") == 0)
        field->transform.kind = SKUA_TRANSFORM_VOID;
    bool is_dropped = found.schema != &finder->metadata->schema.top_level;
    field->column = field->transform.kind > SKUA_TRANSFORM_VOID && !is_dropped ? (int32_t)found.field : -1;
    return skua_poll(cx);
}

static skua_status add_spec(skua_ctx *cx, skua_arena *arena, skua_field_finder *finder, int32_t id,
                            const skua_json *fields, skua_iceberg_metadata *metadata) {
    skua_partition_spec spec = {.id = id};
    SKUA_JSON_EACH(json, fields) {
        skua_partition_field field = {.id = FIRST_PARTITION_FIELD_ID + (int32_t)spec.fields.count, .source_id = -1};
        SKUA_TRY(parse_partition_field(cx, arena, finder, json, &field));
        SKUA_PUSH(arena, &spec.fields, field);
    }
    SKUA_PUSH(arena, &metadata->specs, spec);
    return SKUA_OK;
}

static skua_status parse_specs(skua_ctx *cx, skua_arena *arena, const skua_json *root,
                               skua_iceberg_metadata *metadata) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    skua_field_finder finder = {&scratch, metadata};
    const skua_json *specs = skua_json_get(root, "partition-specs");
    if (skua_json_count(specs) == 0)
        return add_spec(cx, arena, &finder, 0, skua_json_get(root, "partition-spec"), metadata);
    SKUA_JSON_EACH(spec, specs) {
        int32_t id;
        if (!skua_json_int32(skua_json_get(spec, "spec-id"), &id))
            return skua_iceberg_fail_missing(cx, "spec-id");
        SKUA_TRY(add_spec(cx, arena, &finder, id, skua_json_get(spec, "fields"), metadata));
    }
    return SKUA_OK;
}

static const char mapping_key[] = "schema.name-mapping.default";

static skua_status add_mapped_names(skua_ctx *cx, skua_arena *arena, const skua_json *fields, int32_t parent_id,
                                    skua_iceberg_metadata *metadata) {
    if (skua_json_kind_of(fields) != SKUA_JSON_ARRAY)
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "property \"%s\" is not a list of fields", mapping_key);
    SKUA_JSON_EACH(field, fields) {
        const skua_json *id = skua_json_get(field, "field-id");
        const skua_json *names = skua_json_get(field, "names");
        const skua_json *inner = skua_json_get(field, "fields");
        skua_mapped_name mapped = {.id = -1, .parent_id = parent_id};
        if (skua_json_kind_of(names) != SKUA_JSON_ARRAY || (skua_json_is_set(id) && !skua_json_int32(id, &mapped.id)))
            return skua_fail(cx, SKUA_DATA_CORRUPTED, "property \"%s\" has a malformed field", mapping_key);
        SKUA_JSON_EACH(name, names) {
            mapped.name = skua_json_text(arena, name);
            if (!mapped.name)
                return skua_fail(cx, SKUA_DATA_CORRUPTED, "property \"%s\" has a malformed name", mapping_key);
            SKUA_PUSH(arena, &metadata->name_mapping, mapped);
        }
        if (mapped.id >= 0 && mapped.name && skua_json_is_set(inner))
            SKUA_TRY(add_mapped_names(cx, arena, inner, mapped.id, metadata));
    }
    return SKUA_OK;
}

static skua_status parse_name_mapping(skua_ctx *cx, skua_arena *arena, skua_arena *scratch, const skua_json *root,
                                      skua_iceberg_metadata *metadata) {
    skua_bytes text = skua_json_string(scratch, skua_json_get(skua_json_get(root, "properties"), mapping_key));
    if (!text.data)
        return SKUA_OK;
    const skua_json *mapping;
    if (skua_iceberg_parse_json(cx, scratch, text, &mapping) != SKUA_OK) {
        skua_error_prefix(cx, "property \"%s\"", mapping_key);
        return SKUA_FAILED;
    }
    metadata->has_name_mapping = true;
    return add_mapped_names(cx, arena, mapping, -1, metadata);
}

int64_t skua_iceberg_parse_count(skua_bytes text) {
    int64_t number = text.size > 0 ? 0 : -1;
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] < '0' || text.data[i] > '9' || __builtin_mul_overflow(number, 10, &number) ||
            __builtin_add_overflow(number, text.data[i] - '0', &number))
            return -1;
    return number;
}

static int64_t summary_count(skua_arena *arena, const skua_json *snapshot, const char *key) {
    return skua_iceberg_parse_count(skua_json_string(arena, skua_json_get(skua_json_get(snapshot, "summary"), key)));
}

skua_status skua_iceberg_parse_snapshot(skua_ctx *cx, skua_arena *arena, const skua_json *snapshot,
                                        skua_iceberg_snapshot *out) {
    *out = (skua_iceberg_snapshot){.id = SKUA_NO_SNAPSHOT};
    if (!skua_iceberg_read_id(skua_json_get(snapshot, "snapshot-id"), &out->id))
        return SKUA_OK;
    if (skua_json_is_set(skua_json_get(snapshot, "key-id")))
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "Iceberg table encryption is not supported");
    out->total_records = summary_count(arena, snapshot, "total-records");
    out->total_data_files = summary_count(arena, snapshot, "total-data-files");
    out->total_delete_files = summary_count(arena, snapshot, "total-delete-files");
    out->manifest_list = skua_json_text(arena, skua_json_get(snapshot, "manifest-list"));
    if (out->manifest_list)
        return SKUA_OK;
    const skua_json *manifests = skua_json_get(snapshot, "manifests");
    if (skua_json_kind_of(manifests) != SKUA_JSON_ARRAY)
        return skua_iceberg_fail_missing(cx, "manifest-list");
    SKUA_JSON_EACH(manifest, manifests) {
        const char *path = skua_json_text(arena, manifest);
        if (!path)
            return skua_iceberg_fail_missing(cx, "manifests");
        SKUA_PUSH(arena, &out->inline_manifests, path);
    }
    return SKUA_OK;
}

uint64_t skua_iceberg_hash_type(uint64_t hash, skua_type type) {
    return skua_hash_word(hash, (uint64_t)type.id << 32 | (uint64_t)type.precision << 16 | type.scale);
}

uint64_t skua_iceberg_hash_text(uint64_t hash, const char *text) {
    skua_string string = skua_string_view(text, strlen(text));
    return skua_hash_string(hash, &string);
}

static uint64_t fingerprint_specs(const skua_iceberg_metadata *metadata) {
    uint64_t hash = 0;
    SKUA_EACH(spec, metadata->specs) {
        hash = skua_hash_word(hash, (uint64_t)spec->fields.count << 32 | (uint32_t)spec->id);
        SKUA_EACH(field, spec->fields) {
            hash = skua_hash_word(hash, (uint64_t)field->transform.kind << 32 | (uint32_t)field->id);
            hash = skua_iceberg_hash_text(skua_iceberg_hash_type(hash, field->transform.result), field->name);
        }
    }
    return hash;
}

skua_status skua_iceberg_parse_metadata(skua_ctx *cx, skua_arena *arena, const skua_json *root, skua_table_state state,
                                        skua_iceberg_metadata *out) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    const char *uuid = skua_json_text(arena, skua_json_get(root, "table-uuid"));
    *out = (skua_iceberg_metadata){.uuid = uuid ? uuid : "",
                                   .location = skua_json_text(arena, skua_json_get(root, "location"))};
    if (!out->location)
        return skua_iceberg_fail_missing(cx, "location");
    SKUA_TRY(skua_iceberg_parse_schema(cx, arena, state.schema, &out->schema));
    const skua_json *schemas = skua_json_get(root, "schemas");
    if (skua_json_count(schemas) > 1)
        out->schemas_text = (skua_bytes){skua_arena_copy(arena, schemas->text, schemas->length), schemas->length};
    out->hidden_column_count = skua_hidden_add_columns(arena, root, &out->schema);
    SKUA_TRY(parse_specs(cx, arena, root, out));
    out->specs_fingerprint = fingerprint_specs(out);
    SKUA_TRY(parse_name_mapping(cx, arena, &scratch, root, out));
    return skua_iceberg_parse_snapshot(cx, arena, state.snapshot, &out->snapshot);
}

const skua_partition_spec *skua_iceberg_find_spec(const skua_iceberg_metadata *metadata, int64_t id) {
    SKUA_EACH(spec, metadata->specs)
        if (spec->id == id)
            return spec;
    return NULL;
}

bool skua_spec_is_unpartitioned(const skua_partition_spec *spec) {
    SKUA_EACH(field, spec->fields)
        if (field->transform.kind != SKUA_TRANSFORM_VOID)
            return false;
    return true;
}

/* Writers spell one place in several ways: file:/p and /p, s3a://bucket/p and s3://bucket/p, hdfs://host/p and /p. */
typedef struct place {
    const char *host;
    size_t host_length;
    const char *path;
} place;

static place parse_place(const char *text) {
    const char *colon = text + strcspn(text, ":/");
    if (strncmp(colon, "://", 3) == 0) {
        size_t host_length = strcspn(colon + 3, "/");
        return (place){colon + 3, host_length, colon + 3 + host_length};
    }
    return (place){.path = strncmp(text, "file:", 5) == 0 ? text + 5 : strncmp(text, "./", 2) == 0 ? text + 2 : text};
}

/* The rest of `path` from the slash after `folder`; NULL if it lies elsewhere. */
static const char *path_under(const char *folder, const char *path) {
    place outer = parse_place(folder);
    place inner = parse_place(path);
    if (outer.host_length && inner.host_length &&
        (outer.host_length != inner.host_length || memcmp(outer.host, inner.host, outer.host_length) != 0))
        return NULL;
    size_t length = strlen(outer.path);
    while (length > 0 && outer.path[length - 1] == '/')
        length--;
    return strncmp(outer.path, inner.path, length) == 0 && inner.path[length] == '/' ? inner.path + length : NULL;
}

const char *skua_iceberg_locate(skua_arena *arena, const skua_iceberg_metadata *metadata, const char *recorded) {
    const char *rest = metadata->moved_to ? path_under(metadata->location, recorded) : NULL;
    return rest ? skua_arena_format(arena, "%s%s", metadata->moved_to, rest)
                : skua_arena_text(arena, recorded, strlen(recorded));
}

skua_file skua_iceberg_file(skua_arena *arena, const skua_iceberg_metadata *metadata, const char *recorded,
                            uint64_t size_hint) {
    return (skua_file){.path = skua_iceberg_locate(arena, metadata, recorded),
                       .access = metadata->access,
                       .size_hint = size_hint,
                       .is_immutable = true};
}
