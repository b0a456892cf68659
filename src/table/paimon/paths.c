#include "table/paimon/paths.h"

#include <inttypes.h>

#include "base/text.h"
#include "format/paimon/binary_row.h"
#include "table/paimon/spelling.h"

enum { POSTPONED_BUCKET = -2 };

/* Since 2.1 pypaimon names folders as Java does, but for a few values. */
typedef enum { JAVA, PYPAIMON, OLD_PYPAIMON } writer;

skua_status skua_paimon_partition_of(skua_ctx *cx, skua_arena *arena, const skua_paimon_metadata *metadata,
                                     const skua_paimon_entry *entry, const skua_value **out) {
    skua_positions keys = metadata->schema->partition_keys;
    skua_value *values = SKUA_TAKE_ARRAY(arena, skua_value, keys.count);
    skua_binary_row row;
    bool is_sound = keys.count == 0 || (skua_binary_row_open(entry->partition, &row) && row.count == keys.count);
    for (uint32_t key = 0; is_sound && key < keys.count; key++) {
        const skua_paimon_column *column = &metadata->schema->columns[keys.items[key]];
        if (column->type.kind == SKUA_PAIMON_OTHER)
            return skua_fail(cx, SKUA_NOT_SUPPORTED, "the type of partition key \"%s\" is not supported",
                             column->field->name);
        skua_value value;
        is_sound = skua_binary_row_get(&row, key, column->type, &value) &&
                   (value.is_null || value.type.id != SKUA_VARCHAR ||
                    skua_utf8_is_valid(skua_string_data(&value.as.string), value.as.string.length));
        values[key] = skua_value_copy(arena, &value);
    }
    *out = values;
    return is_sound
               ? SKUA_OK
               : skua_fail(cx, SKUA_DATA_CORRUPTED, "the partition of Paimon data file \"%s\" is damaged", entry->name);
}

/* By Java's Character.isWhitespace, which leaves out four of Python's spaces. */
static bool is_blank(writer by, const char *at, const char *end) {
    while (at < end) {
        uint32_t point = skua_utf8_take(&at, end);
        if (by != JAVA && (point == 0x85 || point == 0xA0 || point == 0x2007 || point == 0x202F))
            continue;
        if (!((point >= '\t' && point <= '\r') || (point >= 0x1C && point <= ' ') || point == 0x1680 ||
              (point >= 0x2000 && point <= 0x200A && point != 0x2007) || point == 0x2028 || point == 0x2029 ||
              point == 0x205F || point == 0x3000))
            return false;
    }
    return true;
}

static void put_step(skua_buffer *out, writer by, skua_bytes text) {
    for (size_t at = 0; at < text.size; at++) {
        uint8_t byte = text.data[at];
        bool is_special = byte < ' ' || strchr("\"#%'*/:=?\\\x7F{}[]^", byte);
        if (is_special && (by != OLD_PYPAIMON || byte == 0))
            skua_buffer_format(out, "%%%02X", byte);
        else
            skua_buffer_append_byte(out, (char)byte);
    }
}

static skua_paimon_spelling spelling_of(const skua_paimon_schema *schema, writer by, skua_paimon_type type,
                                        const skua_value *value) {
    if (by == OLD_PYPAIMON || (by == PYPAIMON && skua_paimon_is_left_to_python(type, value)))
        return SKUA_AS_PYTHON_OBJECT;
    return skua_paimon_option_is(schema, "partition.legacy-name", "false") ? SKUA_AS_PAIMON_CAST : SKUA_AS_JAVA_OBJECT;
}

static void put_partition(skua_ctx *cx, skua_buffer *out, const skua_paimon_schema *schema, writer by,
                          const skua_value *values) {
    const char *blank = skua_paimon_option(schema, "partition.default-name");
    SKUA_SCOPED(skua_buffer) text = skua_buffer_for(cx);
    for (uint32_t key = 0; key < schema->partition_keys.count; key++) {
        const skua_paimon_column *column = &schema->columns[schema->partition_keys.items[key]];
        text.size = 0;
        if (!values[key].is_null)
            skua_paimon_spell(&text, spelling_of(schema, by, column->type, &values[key]), column->type, &values[key]);
        const char *spelled = skua_buffer_text(&text);
        skua_buffer_append_byte(out, '/');
        put_step(out, by, skua_bytes_of(column->field->name));
        skua_buffer_append_byte(out, '=');
        put_step(out, by,
                 is_blank(by, spelled, spelled + text.size) ? skua_bytes_of(blank ? blank : "__DEFAULT_PARTITION__")
                                                            : skua_buffer_bytes(&text));
        out->failed |= text.failed;
    }
}

static skua_status spell_folder(skua_ctx *cx, skua_arena *arena, const skua_paimon_metadata *metadata, writer by,
                                const skua_value *partition, int64_t bucket, const char **out) {
    SKUA_SCOPED(skua_buffer) path = skua_buffer_for(cx);
    const char *inner = skua_paimon_option(metadata->schema, "data-file.path-directory");
    if (inner && (inner[0] == '/' || strstr(inner, ":/")))
        skua_buffer_append_text(&path, inner);
    else
        skua_buffer_format(&path, "%s%s%s", metadata->location, inner ? "/" : "", inner ? inner : "");
    path.size -= path.size > 0 && path.block.data[path.size - 1] == '/';
    put_partition(cx, &path, metadata->schema, by, partition);
    if (bucket == POSTPONED_BUCKET)
        skua_buffer_append_text(&path, "/bucket-postpone");
    else
        skua_buffer_format(&path, "/bucket-%" PRId64, bucket);
    SKUA_TRY(skua_buffer_check(cx, &path));
    *out = skua_arena_text(arena, skua_buffer_text(&path), path.size);
    return SKUA_OK;
}

static skua_file file_at(const skua_paimon_metadata *metadata, const char *path, int64_t size_bytes) {
    return (skua_file){path, metadata->branch.access, .size_hint = (uint64_t)size_bytes, .is_immutable = true};
}

skua_status skua_paimon_place_of(skua_ctx *cx, skua_arena *arena, const skua_paimon_metadata *metadata,
                                 const skua_paimon_entry *entry, skua_paimon_place *out) {
    *out = (skua_paimon_place){0};
    SKUA_TRY(skua_paimon_partition_of(cx, arena, metadata, entry, &out->partition));
    SKUA_TRY(spell_folder(cx, arena, metadata, JAVA, out->partition, entry->bucket, &out->bucket_folder));
    const char *path = entry->external_path ? skua_arena_copy_text(arena, entry->external_path)
                                            : skua_arena_format(arena, "%s/%s", out->bucket_folder, entry->name);
    out->data = file_at(metadata, path, entry->size_bytes);
    const char *slash = strrchr(path, '/');
    if (entry->index_name)
        out->index = file_at(
            metadata, skua_arena_format(arena, "%.*s%s", slash ? (int)(slash + 1 - path) : 0, path, entry->index_name),
            0);
    if (entry->external_path || metadata->schema->partition_keys.count == 0)
        return SKUA_OK;
    const char *other;
    SKUA_TRY(spell_folder(cx, arena, metadata, PYPAIMON, out->partition, entry->bucket, &other));
    if (strcmp(other, out->bucket_folder) == 0)
        SKUA_TRY(spell_folder(cx, arena, metadata, OLD_PYPAIMON, out->partition, entry->bucket, &other));
    bool climbs = strstr(other, "/../") && !strstr(out->bucket_folder, "/../"); /* a value's slashes are not escaped */
    if (!climbs && strcmp(other, out->bucket_folder) != 0)
        out->python_path = skua_arena_format(arena, "%s/%s", other, entry->name);
    return SKUA_OK;
}

skua_file skua_paimon_vector_file(skua_arena *arena, const skua_paimon_metadata *metadata,
                                  const skua_paimon_place *place, const skua_paimon_vector *vector) {
    const char *path;
    if (vector->external_path)
        path = skua_arena_copy_text(arena, vector->external_path);
    else if (skua_paimon_option_is(metadata->schema, "index-file-in-data-file-dir", "true"))
        path = skua_arena_format(arena, "%s/%s", place->bucket_folder, vector->file_name);
    else
        path = skua_arena_format(arena, "%s/index/%s", metadata->location, vector->file_name);
    return file_at(metadata, path, vector->file_size);
}

const char *skua_paimon_file_format(const skua_paimon_entry *entry) {
    const char *dot = strrchr(entry->name, '.');
    return dot ? dot + 1 : "";
}
