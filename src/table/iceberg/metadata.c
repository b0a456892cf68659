#include "table/iceberg/metadata.h"

#include <inttypes.h>

#include "format/inflater.h"

enum { NEWEST_FORMAT_VERSION = 3, FIRST_PARTITION_FIELD_ID = 1000, NO_SNAPSHOT = -1 };

static skua_status fail_missing(skua_ctx *cx, const char *key) {
    return skua_fail(cx, SKUA_DATA_CORRUPTED, "\"%s\" is missing or malformed", key);
}

/* The tokenizer takes bad text for a user's mistake; here it is a damaged file. */
static skua_status parse_json(skua_ctx *cx, skua_arena *scratch, skua_bytes text, const skua_json **out) {
    if (skua_json_parse(cx, scratch, text, SKUA_JSON_MAX_DEPTH, out) == SKUA_OK)
        return SKUA_OK;
    if (cx->error.code == SKUA_INVALID_TEXT)
        cx->error.code = SKUA_DATA_CORRUPTED;
    return SKUA_FAILED;
}

/* Some public tables spell a snapshot id as an unsigned number. It only has to be told from the others. */
static bool read_id(const skua_json *json, int64_t *out) {
    if (skua_json_kind_of(json) != SKUA_JSON_NUMBER)
        return false;
    if (skua_json_int64(json, out))
        return true;
    uint64_t id = 0;
    for (uint32_t i = 0; i < json->length; i++)
        if (json->text[i] < '0' || json->text[i] > '9' || __builtin_mul_overflow(id, 10, &id) ||
            __builtin_add_overflow(id, json->text[i] - '0', &id))
            return false;
    *out = (int64_t)id;
    return *out != NO_SNAPSHOT;
}

static const skua_json *find_by_id(const skua_json *array, const char *key, int64_t wanted) {
    SKUA_JSON_EACH(item, array) {
        int64_t id;
        if (read_id(skua_json_get(item, key), &id) && id == wanted)
            return item;
    }
    return NULL;
}

static skua_status check_version(skua_ctx *cx, const skua_json *root) {
    int64_t version;
    if (!skua_json_int64(skua_json_get(root, "format-version"), &version) || version < 1)
        return fail_missing(cx, "format-version");
    if (version > NEWEST_FORMAT_VERSION) {
        skua_error_set(cx, SKUA_NOT_SUPPORTED, (skua_span){0}, "Iceberg format version %" PRId64 " is not supported",
                       version);
        skua_error_hint(cx, "Versions 1 to 3 can be read.");
        return SKUA_FAILED;
    }
    return SKUA_OK;
}

static skua_status parse_current_schema(skua_ctx *cx, skua_arena *arena, const skua_json *root,
                                        skua_iceberg_schema *out) {
    const skua_json *schemas = skua_json_get(root, "schemas");
    const skua_json *schema = skua_json_get(root, "schema");
    int64_t id;
    if (skua_json_count(schemas) > 0 && skua_json_int64(skua_json_get(root, "current-schema-id"), &id))
        schema = find_by_id(schemas, "schema-id", id);
    if (!skua_json_is_set(schema))
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "the current schema is missing");
    return skua_iceberg_parse_schema(cx, arena, schema, out);
}

/* Leaves `*out` alone if the key is not set. */
static skua_status read_optional_id(skua_ctx *cx, const skua_json *object, const char *key, int32_t *out) {
    const skua_json *id = skua_json_get(object, key);
    return !skua_json_is_set(id) || skua_json_int32(id, out) ? SKUA_OK : fail_missing(cx, key);
}

static skua_status parse_partition_field(skua_ctx *cx, skua_arena *arena, const skua_iceberg_schema *schema,
                                         const skua_json *json, skua_partition_field *field) {
    const char *transform = skua_json_text(arena, skua_json_get(json, "transform"));
    field->name = skua_json_text(arena, skua_json_get(json, "name"));
    if (!transform || !field->name)
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "a partition field has no name or no transform");
    int32_t source_id = -1;
    SKUA_TRY(read_optional_id(cx, json, "field-id", &field->id));
    SKUA_TRY(read_optional_id(cx, json, "source-id", &source_id));
    const skua_json *sources = skua_json_get(json, "source-ids");
    if (source_id < 0 && skua_json_count(sources) == 1)
        skua_json_int32(skua_json_next_item(sources, NULL), &source_id);
    /* The source may have been dropped. */
    int32_t column = skua_iceberg_find_column(schema, source_id);
    if (column >= 0 && skua_iceberg_is_scalar(&schema->columns.items[column]))
        field->transform = skua_transform_parse(transform, schema->columns.items[column].type);
    else if (strcmp(transform, "void") == 0)
        field->transform.kind = SKUA_TRANSFORM_VOID;
    field->column = field->transform.kind > SKUA_TRANSFORM_VOID ? column : -1;
    return skua_poll(cx);
}

static skua_status add_spec(skua_ctx *cx, skua_arena *arena, int32_t id, const skua_json *fields,
                            skua_iceberg_metadata *metadata) {
    skua_partition_spec spec = {.id = id};
    SKUA_JSON_EACH(json, fields) {
        skua_partition_field field = {.id = FIRST_PARTITION_FIELD_ID + (int32_t)spec.fields.count};
        SKUA_TRY(parse_partition_field(cx, arena, &metadata->schema, json, &field));
        SKUA_PUSH(arena, &spec.fields, field);
    }
    SKUA_PUSH(arena, &metadata->specs, spec);
    return SKUA_OK;
}

static skua_status parse_specs(skua_ctx *cx, skua_arena *arena, const skua_json *root,
                               skua_iceberg_metadata *metadata) {
    const skua_json *specs = skua_json_get(root, "partition-specs");
    if (skua_json_count(specs) == 0)
        return add_spec(cx, arena, 0, skua_json_get(root, "partition-spec"), metadata);
    SKUA_JSON_EACH(spec, specs) {
        int32_t id;
        if (!skua_json_int32(skua_json_get(spec, "spec-id"), &id))
            return fail_missing(cx, "spec-id");
        SKUA_TRY(add_spec(cx, arena, id, skua_json_get(spec, "fields"), metadata));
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
    if (parse_json(cx, scratch, text, &mapping) != SKUA_OK) {
        skua_error_prefix(cx, "property \"%s\"", mapping_key);
        return SKUA_FAILED;
    }
    metadata->has_name_mapping = true;
    return add_mapped_names(cx, arena, mapping, -1, metadata);
}

skua_bytes skua_iceberg_unmarked_text(skua_bytes text) {
    static const uint8_t mark[] = {0xEF, 0xBB, 0xBF};
    if (text.size < sizeof mark || memcmp(text.data, mark, sizeof mark) != 0)
        return text;
    return (skua_bytes){text.data + sizeof mark, text.size - sizeof mark};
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

static skua_status parse_current_snapshot(skua_ctx *cx, skua_arena *arena, const skua_json *root,
                                          skua_iceberg_snapshot *out) {
    const skua_json *id = skua_json_get(root, "current-snapshot-id");
    *out = (skua_iceberg_snapshot){.id = NO_SNAPSHOT};
    if (skua_json_is_set(id) && !read_id(id, &out->id))
        return fail_missing(cx, "current-snapshot-id");
    if (out->id == NO_SNAPSHOT && skua_json_is_set(skua_json_get(skua_json_get(root, "refs"), "main")))
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "there is a main branch, but no current snapshot");
    if (out->id == NO_SNAPSHOT)
        return SKUA_OK;
    const skua_json *snapshot = find_by_id(skua_json_get(root, "snapshots"), "snapshot-id", out->id);
    if (!snapshot)
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "the current snapshot %" PRId64 " is missing", out->id);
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
        return fail_missing(cx, "manifest-list");
    SKUA_JSON_EACH(manifest, manifests) {
        const char *path = skua_json_text(arena, manifest);
        if (!path)
            return fail_missing(cx, "manifests");
        SKUA_PUSH(arena, &out->inline_manifests, path);
    }
    return SKUA_OK;
}

skua_status skua_iceberg_parse_metadata(skua_ctx *cx, skua_arena *arena, skua_bytes file, skua_iceberg_metadata *out) {
    SKUA_SCOPED(skua_inflater) inflater = {0};
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    const skua_json *root;
    if (skua_is_gzip(file))
        SKUA_TRY(skua_inflate(cx, &inflater, SKUA_INFLATE_GZIP, file, &file));
    SKUA_TRY(parse_json(cx, &scratch, skua_iceberg_unmarked_text(file), &root));
    SKUA_TRY(check_version(cx, root));
    const char *uuid = skua_json_text(arena, skua_json_get(root, "table-uuid"));
    *out = (skua_iceberg_metadata){.uuid = uuid ? uuid : "",
                                   .location = skua_json_text(arena, skua_json_get(root, "location"))};
    if (!out->location)
        return fail_missing(cx, "location");
    SKUA_TRY(parse_current_schema(cx, arena, root, &out->schema));
    const skua_json *schemas = skua_json_get(root, "schemas");
    if (skua_json_count(schemas) > 1)
        out->schemas_text = (skua_bytes){skua_arena_copy(arena, schemas->text, schemas->length), schemas->length};
    SKUA_TRY(parse_specs(cx, arena, root, out));
    SKUA_TRY(parse_name_mapping(cx, arena, &scratch, root, out));
    return parse_current_snapshot(cx, arena, root, &out->snapshot);
}

const skua_partition_spec *skua_iceberg_find_spec(const skua_iceberg_metadata *metadata, int64_t id) {
    SKUA_EACH(spec, metadata->specs)
        if (spec->id == id)
            return spec;
    return NULL;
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
