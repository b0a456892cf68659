/* io/local_path.h: local folders, by their paths. */
#pragma once

#include "base/query.h"

/* A file system path that means the same whatever the working folder is. It has no ".", ".." or closing slash, so the
 * root is the empty string. */
SKUA_MUST skua_status skua_path_absolute(skua_ctx *cx, skua_arena *arena, const char *path, const char **out);
/* Makes it and its parents, durably. */
SKUA_MUST skua_status skua_folder_make(skua_ctx *cx, const char *path);
/* Removes it and the folders in it, as far as they hold no file. Gives whether it is gone. */
bool skua_folder_prune(const char *path);
