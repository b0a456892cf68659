/* iceberg/write/updates.h: changes to a table's metadata, in the form that the REST catalog specification gives them.
 * That one form serves every catalog: a server is sent them, and for the others they are applied here. There is no
 * I/O. */
#pragma once

#include "base/json.h"
#include "base/json_writer.h"

enum { SKUA_USUAL_PREVIOUS_VERSIONS = 100 }; /* in the metadata log */

/* Each is a TableUpdate object. They give ids outright, never as -1 for "the one added last". */
typedef SKUA_LIST(const skua_json *) skua_updates;

bool skua_update_is(const skua_json *update, const char *action);

/* Writes the metadata of a new table, from a CreateTableRequest that has a location. It keeps the ids as they are. */
SKUA_MUST skua_status skua_iceberg_first_metadata(skua_ctx *cx, const skua_json *request, skua_buffer *out);

/* Writes the metadata that follows `root`. What no update touches is copied as it is, unknown keys included.
 * `root_path` goes into the metadata log; it is NULL for metadata that was never stored. */
SKUA_MUST skua_status skua_iceberg_apply_updates(skua_ctx *cx, const skua_json *root, const char *root_path,
                                                 skua_updates updates, skua_buffer *out);

/* Writes the array of what a server must find unchanged for updates that were made against `root`. */
void skua_iceberg_put_requirements(skua_json_writer *writer, const skua_json *root, skua_updates updates);
/* Fails with SKUA_CONFLICT unless a server would find just those met. */
SKUA_MUST skua_status skua_iceberg_check_assertions(skua_ctx *cx, const skua_json *before, const skua_json *now,
                                                    skua_updates updates);
/* The whole test, made here: fails with SKUA_CONFLICT unless updates made against `before` are still good for `now`. */
SKUA_MUST skua_status skua_iceberg_check_requirements(skua_ctx *cx, const skua_json *before, const skua_json *now,
                                                      skua_updates updates);
