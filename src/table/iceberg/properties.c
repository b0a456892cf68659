#include "table/iceberg/properties.h"

#include <inttypes.h>

#include "base/system.h"
#include "base/text.h"
#include "table/iceberg/metadata.h"

const char *skua_iceberg_property(skua_arena *arena, const skua_json *root, const char *name) {
    return skua_json_text(arena, skua_json_get(skua_json_get(root, "properties"), name));
}

skua_status skua_iceberg_integer_property(skua_ctx *cx, const skua_json *root, const char *name, int64_t least,
                                          int64_t *out) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    const char *text = skua_iceberg_property(&scratch, root, name);
    if (!text)
        return SKUA_OK;
    bool is_negative = text[0] == '-';
    int64_t size = skua_iceberg_parse_count(skua_bytes_of(text + is_negative));
    if (size < 0 || (is_negative ? -size : size) < least)
        return skua_fail(cx, SKUA_INVALID_ARGUMENT,
                         "table property \"%s\" must be an integer of at least %" PRId64 ", not \"%s\"", name, least,
                         text);
    *out = is_negative ? -size : size;
    return SKUA_OK;
}

skua_status skua_iceberg_choice_property(skua_ctx *cx, const skua_json *root, const char *name, const char *usual,
                                         const char *other, bool *out) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    const char *text = skua_iceberg_property(&scratch, root, name);
    if (text && !skua_names_match(text, usual) && !skua_names_match(text, other))
        return skua_fail(cx, SKUA_INVALID_ARGUMENT, "table property \"%s\" must be \"%s\" or \"%s\", not \"%s\"", name,
                         usual, other, text);
    if (text)
        *out = skua_names_match(text, other);
    return SKUA_OK;
}

skua_status skua_iceberg_switch_property(skua_ctx *cx, const skua_json *root, const char *name, bool *out) {
    return skua_iceberg_choice_property(cx, root, name, "false", "true", out);
}

skua_index_options skua_iceberg_index_options(skua_arena *arena, const skua_json *root) {
    const skua_json *properties = skua_json_get(root, "properties");
    skua_index_options options = {0};
    SKUA_JSON_EACH_KEY(key, properties) {
        skua_bytes name = skua_json_string(arena, key);
        size_t length = strlen(SKUA_INDEX_OPTION_PREFIX);
        if (name.size < length || memcmp(name.data, SKUA_INDEX_OPTION_PREFIX, length) != 0)
            continue;
        skua_index_option option = {skua_json_text(arena, key), skua_json_text(arena, key + 1)};
        if (option.name && option.value)
            SKUA_PUSH(arena, &options, option);
    }
    return options;
}

skua_status skua_iceberg_clustering_options(skua_ctx *cx, skua_arena *arena, const skua_json *root,
                                            skua_clustering_options *out) {
    const char *columns = skua_iceberg_property(arena, root, "clustering.columns");
    const char *strategy = skua_iceberg_property(arena, root, "clustering.strategy");
    *out = (skua_clustering_options){skua_cluster_terms_of(arena, columns ? columns : "")};
    if (strategy && !skua_cluster_strategy_named(strategy, &out->strategy))
        return skua_fail(cx, SKUA_INVALID_ARGUMENT,
                         "table property \"clustering.strategy\" must be auto, order, zorder or hilbert, not \"%s\"",
                         strategy);
    return skua_iceberg_switch_property(cx, root, "clustering.incremental", &out->is_incremental);
}

int skua_iceberg_format_version(const skua_json *root) {
    int32_t version = 1;
    skua_json_int32(skua_json_get(root, "format-version"), &version);
    return version;
}

static const char *without_slashes(skua_arena *arena, const char *folder) {
    size_t length = folder ? strlen(folder) : 0;
    while (length > 0 && folder[length - 1] == '/')
        length--;
    return skua_arena_text(arena, folder ? folder : "", length);
}

const char *skua_iceberg_folder(skua_arena *arena, const skua_json *root, const char *kind) {
    const char *chosen = skua_iceberg_property(arena, root, skua_arena_format(arena, "write.%s.path", kind));
    if (chosen && chosen[0])
        return without_slashes(arena, chosen);
    const char *location = without_slashes(arena, skua_json_text(arena, skua_json_get(root, "location")));
    return skua_arena_format(arena, "%s/%s", location, kind);
}

const char *skua_iceberg_new_uuid(skua_arena *arena) {
    uint64_t words[] = {skua_random_seed(), skua_random_seed()};
    return skua_arena_format(arena, "%08" PRIx64 "-%04" PRIx64 "-4%03" PRIx64 "-%04" PRIx64 "-%012" PRIx64,
                             words[0] >> 32, words[0] >> 16 & 0xFFFF, words[0] & 0xFFF,
                             0x8000 | (words[1] >> 48 & 0x3FFF), words[1] & 0xFFFFFFFFFFFF);
}
