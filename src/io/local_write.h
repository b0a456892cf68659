/* io/local_write.h: the local store's writes. A file is written without a name, or where that cannot be under a hidden
 * one, synced, and then given its own. It takes over the permissions of a file that it replaces, also behind a link. */
#pragma once

#include "io/upload.h"

SKUA_MUST skua_status skua_local_open_upload(skua_ctx *cx, skua_store *store, skua_arena *arena, const skua_file *file,
                                             skua_write_mode mode, skua_upload **out);
SKUA_MUST skua_status skua_local_delete(skua_ctx *cx, skua_store *store, const skua_file *files, size_t count);
