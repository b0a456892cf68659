#include "table/paimon/manifest.h"

#include "base/text.h"
#include "format/avro/container.h"

typedef struct decoder {
    skua_ctx *cx;
    skua_arena *arena;
    const skua_avro_wanted *wanted;
    const skua_avro_value *values;
    const char *fault; /* the name of the first field that is missing or malformed */
    void *result;
    skua_bytes last_names; /* most entries describe the same columns as the one before */
    const skua_paimon_names *last_described;
} decoder;

/* ---- Fields ---- */

static bool expect(decoder *d, bool holds, uint32_t field) {
    if (!holds && !d->fault)
        d->fault = d->wanted[field].name;
    return holds;
}

static bool is_set(const decoder *d, uint32_t field) {
    return d->values[field].kind > SKUA_AVRO_NULL;
}

static int64_t optional_number(decoder *d, uint32_t field) {
    bool is_there = is_set(d, field) && expect(d, d->values[field].kind == SKUA_AVRO_LONG, field);
    return is_there ? d->values[field].integer : SKUA_PAIMON_NO_NUMBER;
}

static int64_t number_from(decoder *d, uint32_t field, int64_t least) {
    int64_t number = optional_number(d, field);
    expect(d, number >= least, field);
    return number;
}

static skua_bytes kept_bytes(decoder *d, uint32_t field) {
    skua_bytes bytes = d->values[field].bytes;
    if (!is_set(d, field) || !expect(d, skua_avro_is_bytes(&d->values[field]), field) || bytes.size == 0)
        return (skua_bytes){0};
    return (skua_bytes){skua_arena_copy(d->arena, bytes.data, bytes.size), bytes.size};
}

static const char *text_of(decoder *d, const skua_avro_value *value, uint32_t field) {
    if (!expect(d, skua_avro_is_bytes(value) && !memchr(value->bytes.data, 0, value->bytes.size), field))
        return "";
    return skua_arena_text(d->arena, (const char *)value->bytes.data, value->bytes.size);
}

static const char *optional_text(decoder *d, uint32_t field) {
    return is_set(d, field) ? text_of(d, &d->values[field], field) : NULL;
}

typedef struct items {
    skua_avro_cursor cursor;
    const skua_avro_type *type; /* NULL if there is no array */
    uint64_t left;
} items;

/* Items that take no bytes could be any number. */
static items items_of(decoder *d, uint32_t field) {
    const skua_avro_value *array = &d->values[field];
    if (!is_set(d, field) || !expect(d, array->kind == SKUA_AVRO_ARRAY && !array->type->item->is_empty, field))
        return (items){0};
    return (items){skua_avro_cursor_over(array->bytes), array->type->item};
}

static bool next_item(items *all, skua_avro_value *out) {
    if (!all->type || !skua_avro_next_item(&all->cursor, &all->left))
        return false;
    skua_avro_read(&all->cursor, all->type, out);
    return !all->cursor.damaged;
}

static const skua_paimon_names *optional_names(decoder *d, uint32_t field) {
    skua_paimon_names *names = is_set(d, field) ? SKUA_NEW(d->arena, skua_paimon_names) : NULL;
    skua_avro_value name;
    for (items all = items_of(d, field); names && next_item(&all, &name);)
        SKUA_PUSH(d->arena, names, text_of(d, &name, field));
    return names;
}

/* From three fields in a row. */
static skua_paimon_bounds bounds_at(decoder *d, uint32_t first) {
    skua_paimon_bounds bounds = {kept_bytes(d, first), kept_bytes(d, first + 1)};
    skua_avro_value count;
    uint32_t total = 0;
    for (items all = items_of(d, first + 2); next_item(&all, &count);)
        total++;
    bounds.null_counts.items = SKUA_TAKE_ARRAY(d->arena, int64_t, total);
    for (items all = items_of(d, first + 2); next_item(&all, &count);)
        bounds.null_counts.items[bounds.null_counts.count++] = count.kind == SKUA_AVRO_LONG ? count.integer : -1;
    return bounds;
}

/* ---- Files ---- */

static skua_status decode_records(decoder *d, skua_bytes bytes, uint32_t wanted_count, void (*take)(decoder *d)) {
    skua_ctx *cx = d->cx;
    if (bytes.size > 4 && (memcmp(bytes.data, "ORC", 3) == 0 || memcmp(bytes.data, "PAR1", 4) == 0))
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "manifests in %s are not supported",
                         bytes.data[0] == 'O' ? "ORC" : "Parquet");
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    SKUA_SCOPED(skua_avro_container) container = {0};
    SKUA_TRY(skua_avro_open(cx, &scratch, bytes, &container));
    const skua_avro_projection *projection = skua_avro_project(&scratch, container.schema, d->wanted, wanted_count);
    skua_avro_value *values = SKUA_NEW_ARRAY(&scratch, skua_avro_value, wanted_count);
    d->values = values;
    for (size_t count = 1;; count++) {
        bool is_found;
        SKUA_TRY(skua_avro_next(cx, &container, projection, values, &is_found));
        if (!is_found)
            return skua_poll(cx);
        take(d);
        if (d->fault)
            return skua_fail(cx, SKUA_DATA_CORRUPTED, "\"%s\" is missing or malformed", d->fault);
        if (count % 256 == 0)
            SKUA_TRY(skua_poll(cx));
    }
}

enum { M_NAME, M_SIZE, M_ADDED, M_DELETED, M_STATS, M_MIN, M_MAX, M_NULLS, M_FIELDS };
static const skua_avro_wanted manifest_fields[M_FIELDS] = {
    {-1, "_FILE_NAME"},
    {-1, "_FILE_SIZE"},
    {-1, "_NUM_ADDED_FILES"},
    {-1, "_NUM_DELETED_FILES"},
    {-1, "_PARTITION_STATS"},
    {-1, "_MIN_VALUES", &manifest_fields[M_STATS]},
    {-1, "_MAX_VALUES", &manifest_fields[M_STATS]},
    {-1, "_NULL_COUNTS", &manifest_fields[M_STATS]},
};

static void take_manifest(decoder *d) {
    skua_paimon_manifest_list *list = d->result;
    SKUA_PUSH(d->arena, &list->manifests,
              {text_of(d, &d->values[M_NAME], M_NAME), number_from(d, M_SIZE, 0), number_from(d, M_ADDED, 0),
               number_from(d, M_DELETED, 0), bounds_at(d, M_MIN)});
}

skua_status skua_paimon_manifest_list_decode(skua_ctx *cx, skua_arena *arena, skua_bytes bytes, const void **out) {
    skua_paimon_manifest_list *list = SKUA_NEW(arena, skua_paimon_manifest_list);
    list->size_bytes = bytes.size;
    *out = list;
    return decode_records(&(decoder){cx, arena, manifest_fields, .result = list}, bytes, M_FIELDS, take_manifest);
}

/* clang-format off */
enum {
    E_KIND, E_PARTITION, E_BUCKET, E_BUCKETS, E_FILE, E_NAME, E_SIZE, E_ROWS, E_STATS, E_MIN, E_MAX, E_NULLS,
    E_MIN_SEQUENCE, E_MAX_SEQUENCE, E_SCHEMA, E_LEVEL, E_EXTRAS, E_CREATION, E_DELETED_ROWS, E_INDEX, E_SOURCE,
    E_DESCRIBED, E_EXTERNAL_PATH, E_FIRST_ROW_ID, E_WRITTEN, E_FIELDS
};
/* clang-format on */
static const skua_avro_wanted entry_fields[E_FIELDS] = {
    {-1, "_KIND"},
    {-1, "_PARTITION"},
    {-1, "_BUCKET"},
    {-1, "_TOTAL_BUCKETS"},
    {-1, "_FILE"},
    {-1, "_FILE_NAME", &entry_fields[E_FILE]},
    {-1, "_FILE_SIZE", &entry_fields[E_FILE]},
    {-1, "_ROW_COUNT", &entry_fields[E_FILE]},
    {-1, "_VALUE_STATS", &entry_fields[E_FILE]},
    {-1, "_MIN_VALUES", &entry_fields[E_STATS]},
    {-1, "_MAX_VALUES", &entry_fields[E_STATS]},
    {-1, "_NULL_COUNTS", &entry_fields[E_STATS]},
    {-1, "_MIN_SEQUENCE_NUMBER", &entry_fields[E_FILE]},
    {-1, "_MAX_SEQUENCE_NUMBER", &entry_fields[E_FILE]},
    {-1, "_SCHEMA_ID", &entry_fields[E_FILE]},
    {-1, "_LEVEL", &entry_fields[E_FILE]},
    {-1, "_EXTRA_FILES", &entry_fields[E_FILE]},
    {-1, "_CREATION_TIME", &entry_fields[E_FILE]},
    {-1, "_DELETE_ROW_COUNT", &entry_fields[E_FILE]},
    {-1, "_EMBEDDED_FILE_INDEX", &entry_fields[E_FILE]},
    {-1, "_FILE_SOURCE", &entry_fields[E_FILE]},
    {-1, "_VALUE_STATS_COLS", &entry_fields[E_FILE]},
    {-1, "_EXTERNAL_PATH", &entry_fields[E_FILE]},
    {-1, "_FIRST_ROW_ID", &entry_fields[E_FILE]},
    {-1, "_WRITE_COLS", &entry_fields[E_FILE]},
};

static bool is_deletion(decoder *d, uint32_t field) {
    int64_t kind = number_from(d, field, 0);
    return expect(d, kind <= 1, field) && kind == 1;
}

static const skua_paimon_names *described_columns(decoder *d) {
    const skua_avro_value *names = &d->values[E_DESCRIBED];
    if (names->kind != SKUA_AVRO_ARRAY)
        return optional_names(d, E_DESCRIBED);
    if (!d->last_described || skua_index_key_compare(names->bytes, d->last_names) != 0) {
        d->last_names =
            (skua_bytes){skua_arena_copy(d->arena, names->bytes.data, names->bytes.size), names->bytes.size};
        d->last_described = optional_names(d, E_DESCRIBED);
    }
    return d->last_described;
}

static void identify(decoder *d, skua_paimon_entry *entry) {
    int64_t place[] = {entry->bucket, entry->level};
    skua_bytes parts[] = {{(const uint8_t *)place, sizeof place},
                          entry->partition,
                          entry->embedded_index,
                          skua_bytes_of(entry->external_path)};
    uint64_t digest = 0;
    for (size_t part = 0; part < SKUA_COUNT_OF(parts); part++)
        digest = parts[part].size ? skua_index_digest(parts[part], digest + part) : digest;
    skua_avro_value extra;
    for (items all = items_of(d, E_EXTRAS); next_item(&all, &extra);) {
        const char *name = text_of(d, &extra, E_EXTRAS);
        digest = skua_index_digest(skua_bytes_of(name), digest);
        entry->index_name = skua_text_ends_with(name, ".index") ? name : entry->index_name;
    }
    entry->key =
        (skua_paimon_entry_key){skua_file_id_of(entry->name, (uint64_t)entry->size_bytes, entry->row_count), digest};
}

static void take_entry(decoder *d) {
    skua_paimon_entries *entries = d->result;
    skua_paimon_entry *entry = SKUA_NEW(d->arena, skua_paimon_entry);
    *entry = (skua_paimon_entry){
        .is_deletion = is_deletion(d, E_KIND),
        .name = text_of(d, &d->values[E_NAME], E_NAME),
        .external_path = optional_text(d, E_EXTERNAL_PATH),
        .embedded_index = kept_bytes(d, E_INDEX),
        .partition = kept_bytes(d, E_PARTITION),
        .bucket = number_from(d, E_BUCKET, INT32_MIN),
        .bucket_count = optional_number(d, E_BUCKETS),
        .size_bytes = number_from(d, E_SIZE, 0),
        .row_count = number_from(d, E_ROWS, 0),
        .schema_id = number_from(d, E_SCHEMA, 0),
        .values = bounds_at(d, E_MIN),
        .described = described_columns(d),
        .written_columns = optional_names(d, E_WRITTEN),
        .level = optional_number(d, E_LEVEL),
        .min_sequence = optional_number(d, E_MIN_SEQUENCE),
        .max_sequence = optional_number(d, E_MAX_SEQUENCE),
        .creation_ms = optional_number(d, E_CREATION),
        .deleted_row_count = optional_number(d, E_DELETED_ROWS),
        .source = optional_number(d, E_SOURCE),
        .first_row_id = optional_number(d, E_FIRST_ROW_ID),
    };
    entry->described = entry->described ? entry->described : entry->written_columns;
    identify(d, entry);
    entries->deletion_count += entry->is_deletion;
    SKUA_PUSH(d->arena, &entries->all, entry);
}

skua_status skua_paimon_entries_decode(skua_ctx *cx, skua_arena *arena, skua_bytes bytes, const void **out) {
    skua_paimon_entries *entries = SKUA_NEW(arena, skua_paimon_entries);
    *out = entries;
    return decode_records(&(decoder){cx, arena, entry_fields, .result = entries}, bytes, E_FIELDS, take_entry);
}

enum { V_KIND, V_TYPE, V_NAME, V_SIZE, V_RANGES, V_EXTERNAL_PATH, V_FIELDS };
static const skua_avro_wanted vector_fields[V_FIELDS] = {
    {-1, "_KIND"},
    {-1, "_INDEX_TYPE"},
    {-1, "_FILE_NAME"},
    {-1, "_FILE_SIZE"},
    {-1, "_DELETIONS_VECTORS_RANGES"},
    {-1, "_EXTERNAL_PATH"},
};

/* A range is a record that starts with a data file's name, an offset and a length. */
static void take_range(decoder *d, const skua_avro_value *range, skua_paimon_vector vector) {
    skua_avro_value parts[3];
    if (!expect(d, range->kind == SKUA_AVRO_RECORD && range->type->fields.count >= SKUA_COUNT_OF(parts), V_RANGES))
        return;
    skua_avro_cursor cursor = skua_avro_cursor_over(range->bytes);
    for (size_t part = 0; part < SKUA_COUNT_OF(parts); part++)
        skua_avro_read(&cursor, range->type->fields.items[part].type, &parts[part]);
    vector.offset = parts[1].integer;
    vector.length = parts[2].integer;
    if (!expect(d,
                skua_avro_is_bytes(parts) && parts[1].kind == SKUA_AVRO_LONG && parts[2].kind == SKUA_AVRO_LONG &&
                    vector.offset >= 0 && vector.length > 0 && vector.length <= INT32_MAX &&
                    vector.offset <= vector.file_size - vector.length,
                V_RANGES))
        return;
    void **home = skua_byte_map_put(d->arena, d->result, parts[0].bytes);
    expect(d, !*home, V_RANGES);
    *home = skua_arena_copy(d->arena, &vector, sizeof vector);
}

static void take_vectors(decoder *d) {
    if (is_deletion(d, V_KIND) || strcmp(text_of(d, &d->values[V_TYPE], V_TYPE), "DELETION_VECTORS") != 0)
        return;
    skua_paimon_vector vector = {text_of(d, &d->values[V_NAME], V_NAME), optional_text(d, V_EXTERNAL_PATH),
                                 number_from(d, V_SIZE, 0)};
    skua_avro_value range;
    expect(d, d->values[V_RANGES].kind != SKUA_AVRO_ABSENT, V_RANGES);
    for (items all = items_of(d, V_RANGES); !d->fault && next_item(&all, &range);)
        take_range(d, &range, vector);
}

skua_status skua_paimon_vectors_decode(skua_ctx *cx, skua_arena *arena, skua_bytes bytes, const void **out) {
    skua_byte_map *vectors = SKUA_NEW(arena, skua_byte_map);
    *out = vectors;
    return decode_records(&(decoder){cx, arena, vector_fields, .result = vectors}, bytes, V_FIELDS, take_vectors);
}
