/* iceberg/document.h: a table's metadata file as JSON, which may be compressed with gzip.
 * Only for the statement's calling thread; {0} can be released. */
#pragma once

#include "base/json.h"
#include "format/inflater.h"
#include "io/store.h"

enum { SKUA_NO_SNAPSHOT = -1 };

typedef struct skua_iceberg_document {
    const skua_json *root;
    skua_read read;
    skua_inflater inflater;
    skua_arena arena;
} skua_iceberg_document;

/* Errors name the file. Refuses a format version from the future. */
SKUA_MUST skua_status skua_iceberg_document_read(skua_ctx *cx, const char *path, skua_iceberg_document *out);
void skua_iceberg_document_release(skua_iceberg_document *document);

/* For JSON that is kept in a property. */
SKUA_MUST skua_status skua_iceberg_parse_json(skua_ctx *cx, skua_arena *arena, skua_bytes text, const skua_json **out);
SKUA_MUST skua_status skua_iceberg_fail_missing(skua_ctx *cx, const char *key);
/* False, with `*out` untouched, unless it is the id of a snapshot or a schema. */
bool skua_iceberg_read_id(const skua_json *json, int64_t *out);
/* The item of `array` whose member `key` is this id, or NULL. */
const skua_json *skua_iceberg_find_by_id(const skua_json *array, const char *key, int64_t id);
/* Without the byte order mark that some editors put first. */
skua_bytes skua_iceberg_unmarked_text(skua_bytes text);
