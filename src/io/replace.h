/* io/replace.h: replaces a small file only if it is still as it was read. It waits, like `skua_read_now`. */
#pragma once

#include "io/store.h"

/* `file` has the version that was read, and `before` is what it held; NULL if there was none. Of several writers one
 * succeeds, and the others fail with SKUA_CONFLICT. Without `before` that may also mean that its own write, whose reply
 * was lost, has been replaced since. */
SKUA_MUST skua_status skua_store_replace(skua_ctx *cx, skua_file file, const skua_bytes *before, skua_bytes after);
