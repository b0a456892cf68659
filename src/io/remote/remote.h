/* io/remote/remote.h: the stores for S3 and for plain HTTP(S), and the operations that they are made of. */
#pragma once

#include "io/store.h"

skua_store *skua_s3_store(void);
skua_store *skua_http_store(void);

void skua_remote_submit(skua_store *store, skua_read *read);
void skua_remote_cancel(skua_store *store, skua_read *read);
SKUA_MUST skua_status skua_s3_list(skua_ctx *cx, skua_store *store, skua_arena *arena, const skua_folder *folders,
                                   size_t count, skua_objects *out);
SKUA_MUST skua_status skua_s3_open_upload(skua_ctx *cx, skua_store *store, skua_arena *arena, const skua_file *file,
                                          skua_write_mode mode, skua_upload **out);
SKUA_MUST skua_status skua_s3_delete(skua_ctx *cx, skua_store *store, const skua_file *files, size_t count);
