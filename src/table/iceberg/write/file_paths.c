#include "table/iceberg/write/file_paths.h"

#include <inttypes.h>

#include "base/text.h"
#include "table/iceberg/properties.h"
#include "vector/calendar.h"
#include "vector/value_text.h"

/* A folder's name may have 255 bytes, and an S3 key 1,024. */
enum { MOST_NAME_BYTES = 64, MOST_VALUE_BYTES = 128, MOST_FOLDER_BYTES = 512 };
enum { EPOCH_YEAR = 1970, HASH_BITS = 20 };

/* The last two parts of a location, with a slash after them. */
static const char *context_of(skua_arena *arena, const char *location) {
    size_t end = strlen(location);
    while (end > 0 && location[end - 1] == '/')
        end--;
    size_t start = end;
    for (int slashes = 0; start > 0 && (slashes += location[start - 1] == '/') < 2;)
        start--;
    return skua_arena_format(arena, "%.*s/", (int)(end - start), location + start);
}

skua_status skua_file_paths_init(skua_ctx *cx, skua_arena *arena, const skua_json *root, skua_file_paths *out) {
    *out = (skua_file_paths){skua_iceberg_folder(arena, root, "data"), "", skua_iceberg_new_uuid(arena),
                             .has_partition_folders = true};
    SKUA_TRY(skua_iceberg_switch_property(cx, root, "write.object-storage.enabled", &out->is_hashed));
    SKUA_TRY(
        skua_iceberg_switch_property(cx, root, "write.object-storage.partitioned-paths", &out->has_partition_folders));
    out->has_partition_folders |= !out->is_hashed;
    const char *location = skua_json_text(arena, skua_json_get(root, "location"));
    if (out->is_hashed && location && !skua_text_starts_with(out->folder, location))
        out->context = context_of(arena, location);
    return SKUA_OK;
}

static skua_bytes base64_of(skua_arena *arena, const skua_string *binary) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    size_t size = SKUA_MIN(binary->length, MOST_VALUE_BYTES);
    const uint8_t *bytes = (const uint8_t *)skua_string_data(binary);
    uint8_t *text = skua_arena_take(arena, size / 3 * 4 + 4);
    size_t length = 0;
    for (size_t at = 0; at < size; at += 3) {
        uint32_t bits = 0;
        for (size_t index = 0; index < 3; index++)
            bits = bits << 8 | (at + index < size ? bytes[at + index] : 0U);
        for (size_t index = 0; index < 4; index++)
            text[length++] = at + index <= size ? (uint8_t)digits[bits >> (18 - 6 * index) & 63] : '=';
    }
    return (skua_bytes){text, length};
}

static const char *day_text(skua_arena *arena, int64_t days) {
    skua_civil_date date = skua_civil_from_days((int32_t)days);
    return skua_arena_format(arena, "%04d-%02d-%02d", date.year, date.month, date.day);
}

static const char *scalar_text(skua_arena *arena, const skua_value *value) {
    char text[SKUA_VALUE_TEXT_SIZE];
    size_t length = skua_value_format_short(value, text);
    char *space = strchr(text, ' ');
    if (space && value->type.id != SKUA_DATE)
        *space = 'T';
    bool is_whole_float = skua_type_is_float(value->type) && strspn(text, "-0123456789") == length;
    return skua_arena_format(arena, "%s%s", text, is_whole_float ? ".0" : skua_type_has_zone(value->type) ? ":00" : "");
}

const char *skua_period_text(skua_arena *arena, skua_transform_kind kind, int64_t number) {
    switch (kind) {
    case SKUA_TRANSFORM_YEAR: return skua_arena_format(arena, "%04" PRId64, EPOCH_YEAR + number);
    case SKUA_TRANSFORM_MONTH:
        return skua_arena_format(arena, "%04" PRId64 "-%02" PRId64, EPOCH_YEAR + skua_floor_divide(number, 12),
                                 skua_floor_modulo(number, 12) + 1);
    case SKUA_TRANSFORM_DAY: return day_text(arena, number);
    case SKUA_TRANSFORM_HOUR:
        return skua_arena_format(arena, "%s-%02" PRId64, day_text(arena, skua_floor_divide(number, 24)),
                                 skua_floor_modulo(number, 24));
    default: return NULL;
    }
}

/* As Iceberg's Java library shows it, so that both write to the same folders. */
static skua_bytes shown_value(skua_arena *arena, skua_transform_kind kind, const skua_value *value) {
    if (value->is_null)
        return skua_bytes_of("null");
    if (value->type.id == SKUA_BINARY)
        return base64_of(arena, &value->as.string);
    if (skua_physical_is_view(skua_type_physical(value->type)))
        return (skua_bytes){(const uint8_t *)skua_string_data(&value->as.string), value->as.string.length};
    const char *period = skua_period_text(arena, kind, value->as.i32);
    return skua_bytes_of(period ? period : scalar_text(arena, value));
}

/* As in a form's URL. It gives the end of what it wrote, which is at most `limit` bytes. */
static char *put_escaped(char *out, skua_bytes text, size_t limit) {
    const char *end = out + limit;
    for (size_t at = 0; at < text.size; at++) {
        uint8_t byte = text.data[at];
        bool is_letter = (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
        bool is_plain = is_letter || (byte >= '0' && byte <= '9') || (byte && strchr("-._ ", byte));
        if (out + (is_plain ? 1 : 3) > end)
            break;
        if (is_plain) {
            *out++ = (char)(byte == ' ' ? '+' : byte);
        } else {
            *out++ = '%';
            *out++ = "0123456789ABCDEF"[byte >> 4];
            *out++ = "0123456789ABCDEF"[byte & 15];
        }
    }
    return out;
}

/* Each holds a "=" and no slash, so none can be "." or "..". */
static const char *partition_folders(skua_arena *arena, const skua_partition_spec *spec, skua_values partition) {
    char *folders = skua_arena_take(arena, MOST_FOLDER_BYTES + MOST_NAME_BYTES + MOST_VALUE_BYTES + 3);
    char *end = folders;
    for (uint32_t index = 0; index < SKUA_MIN(spec->fields.count, partition.count); index++) {
        const skua_partition_field *field = &spec->fields.items[index];
        char *at = put_escaped(end, skua_bytes_of(field->name), MOST_NAME_BYTES);
        *at++ = '=';
        at = put_escaped(at, shown_value(arena, field->transform.kind, &partition.items[index]), MOST_VALUE_BYTES);
        *at++ = '/';
        if (at - folders > MOST_FOLDER_BYTES)
            break;
        end = at;
    }
    *end = '\0';
    return folders;
}

/* "0101/0110/1001/10110010", which spreads the files over an object store's prefixes. */
static const char *hash_folders(skua_arena *arena, const char *name) {
    skua_value text = skua_value_text(name, strlen(name));
    uint32_t hash = (uint32_t)skua_transform_hash(&text);
    char bits[HASH_BITS];
    for (int index = 0; index < HASH_BITS; index++)
        bits[index] = (char)('0' + (hash >> (HASH_BITS - 1 - index) & 1));
    return skua_arena_format(arena, "%.4s/%.4s/%.4s/%.8s", bits, bits + 4, bits + 8, bits + 12);
}

const char *skua_file_paths_next(skua_arena *arena, skua_file_paths *paths, const skua_partition_spec *spec,
                                 skua_values partition, const char *ending) {
    const char *folders = spec && paths->has_partition_folders ? partition_folders(arena, spec, partition) : "";
    const char *name = skua_arena_format(arena, "%s%s-%05" PRIu64 "%s", folders, paths->stem, paths->count++, ending);
    if (!paths->is_hashed)
        return skua_arena_format(arena, "%s/%s", paths->folder, name);
    bool ends_folder = paths->has_partition_folders || paths->context[0];
    return skua_arena_format(arena, "%s/%s%c%s%s", paths->folder, hash_folders(arena, name), ends_folder ? '/' : '-',
                             paths->context, name);
}
