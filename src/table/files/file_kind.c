#include "table/files/file_kind.h"

#include "base/text.h"
#include "base/url_text.h"

enum { EXTENSION_BYTES = 16 };

skua_file_kind skua_file_kind_named(const char *name) {
    static const struct {
        const char *name;
        skua_file_kind kind;
    } kinds[] = {{"parquet", {SKUA_FILE_PARQUET}}, {"csv", {SKUA_FILE_CSV}},    {"tsv", {SKUA_FILE_CSV, true}},
                 {"json", {SKUA_FILE_JSON}},       {"jsonl", {SKUA_FILE_JSON}}, {"ndjson", {SKUA_FILE_JSON}}};
    for (size_t index = 0; index < SKUA_COUNT_OF(kinds); index++)
        if (skua_names_match(name, kinds[index].name))
            return kinds[index].kind;
    return (skua_file_kind){0};
}

/* Takes the last extension off the first `*length` bytes of `path`. It is empty if there is no short one. */
static void take_extension(const char *path, size_t *length, char out[EXTENSION_BYTES]) {
    const char *dot = memrchr(path, '.', *length);
    size_t size = dot ? (size_t)(path + *length - dot - 1) : EXTENSION_BYTES;
    memset(out, 0, EXTENSION_BYTES);
    if (size < EXTENSION_BYTES) {
        memcpy(out, dot + 1, size);
        *length -= size + 1;
    }
}

skua_file_kind skua_file_kind_of(const char *path) {
    size_t length = skua_url_is_http(path) ? strcspn(path, "?#") : strlen(path);
    char extension[EXTENSION_BYTES];
    take_extension(path, &length, extension);
    const char *codec = skua_names_match(extension, "gz") ? "gzip" : skua_names_match(extension, "zst") ? "zstd" : NULL;
    if (codec)
        take_extension(path, &length, extension);
    skua_file_kind kind = skua_file_kind_named(extension);
    kind.codec = codec;
    return kind;
}

const char *skua_file_reader_name(skua_file_format format) {
    return format == SKUA_FILE_CSV ? "read_csv" : format == SKUA_FILE_JSON ? "read_json" : "read_parquet";
}
