/* io/temp_file.h: a local file without a name. No other user can open it, and it is gone once it is closed, however the
 * process ends. Threads may read and write different parts at once. */
#pragma once

#include "base/query.h"

typedef struct skua_temp_file {
    int descriptor;
    bool is_open;
    uint64_t largest_size; /* that the process may write */
} skua_temp_file;

/* In the folder that the setting `temp_directory` names, which is made if its parent exists. */
SKUA_MUST skua_status skua_temp_file_open(skua_ctx *cx, skua_temp_file *out);
void skua_temp_file_release(skua_temp_file *file);

SKUA_MUST skua_status skua_temp_file_write(skua_ctx *cx, const skua_temp_file *file, uint64_t offset, skua_bytes bytes);
SKUA_MUST skua_status skua_temp_file_read(skua_ctx *cx, const skua_temp_file *file, uint64_t offset, size_t size,
                                          uint8_t *out);

/* What `ulimit -f` lets this process write to any file. */
uint64_t skua_largest_file_size(void);
