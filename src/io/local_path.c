#include "io/local_path.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

/* The parent of a link is not the folder that holds the link. */
static const char *parent_of(skua_arena *arena, const char *folder) {
    char *real = skua_arena_take(arena, PATH_MAX);
    folder = realpath(folder, real) ? real : folder;
    const char *slash = strrchr(folder, '/');
    return skua_arena_text(arena, folder, slash ? (size_t)(slash - folder) : 0);
}

skua_status skua_path_absolute(skua_ctx *cx, skua_arena *arena, const char *path, const char **out) {
    if (path[0] != '/') {
        char *here = skua_arena_take(arena, PATH_MAX);
        if (!getcwd(here, PATH_MAX))
            return skua_fail(cx, SKUA_IO_ERROR, "cannot find the working folder: %s",
                             strerror_r(errno, here, PATH_MAX));
        path = skua_arena_format(arena, "%s/%s", here, path);
    }
    *out = "";
    while (*(path += strspn(path, "/"))) {
        const char *step = skua_arena_text(arena, path, strcspn(path, "/"));
        if (strcmp(step, "..") == 0)
            *out = parent_of(arena, *out);
        else if (strcmp(step, ".") != 0)
            *out = skua_arena_format(arena, "%s/%s", *out, step);
        path += strlen(step);
    }
    return SKUA_OK;
}

bool skua_folder_prune(const char *path) {
    SKUA_SCOPED(skua_arena) arena = {0};
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            skua_folder_prune(skua_arena_format(&arena, "%s/%s", path, entry->d_name));
    if (folder)
        closedir(folder);
    return rmdir(path) == 0 || errno == ENOENT;
}
