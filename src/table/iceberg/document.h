/* iceberg/document.h: a table's metadata file as JSON, which may be compressed with gzip.
 * Documents are cached, so they never change and threads may share them. */
#pragma once

#include "base/json.h"
#include "io/cached_file.h"

enum { SKUA_NO_SNAPSHOT = -1 };

/* Begins to fetch it, for a caller that will probably read it soon and has something else to wait for first. */
SKUA_MUST skua_status skua_iceberg_document_start(skua_ctx *cx, skua_file file, skua_cached *held);
/* Waits. `*out` lasts as long as `held`. Errors name the file. */
SKUA_MUST skua_status skua_iceberg_document_read(skua_ctx *cx, skua_file file, skua_cached *held,
                                                 const skua_json **out);
/* Refuses a format version from the future. */
SKUA_MUST skua_status skua_iceberg_check_version(skua_ctx *cx, const skua_json *root);
/* Puts the file's name before the current error. */
SKUA_MUST skua_status skua_fail_in_table_metadata(skua_ctx *cx, const char *path);

/* For JSON that is kept in a property. */
SKUA_MUST skua_status skua_iceberg_parse_json(skua_ctx *cx, skua_arena *arena, skua_bytes text, const skua_json **out);
SKUA_MUST skua_status skua_iceberg_fail_missing(skua_ctx *cx, const char *key);
SKUA_MUST skua_status skua_iceberg_fail_no_snapshot(skua_ctx *cx, int64_t id);
/* False, with `*out` untouched, unless it is the id of a snapshot or a schema. */
bool skua_iceberg_read_id(const skua_json *json, int64_t *out);
/* The item of `array` whose member `key` is this id, or NULL. */
const skua_json *skua_iceberg_find_by_id(const skua_json *array, const char *key, int64_t id);
/* Without the byte order mark that some editors put first. */
skua_bytes skua_iceberg_unmarked_text(skua_bytes text);
