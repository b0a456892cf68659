#include "io/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/system.h"
#include "io/upload.h"

enum { LOCK_PAUSE_US = 1000, MOST_LOCK_PAUSES = 1000 };

typedef struct folder_lock {
    int descriptor;
} folder_lock;

static void folder_lock_release(folder_lock *lock) {
    if (lock->descriptor >= 0)
        close(lock->descriptor);
}

static skua_status fail_changed(skua_ctx *cx, const char *path) {
    return skua_fail(cx, SKUA_CONFLICT, "another writer has changed file \"%s\"", path);
}

/* A rename has no such condition, so writers take turns by a lock on the folder, which ends with its process. */
static skua_status replace_local(skua_ctx *cx, skua_file file, skua_bytes before, skua_bytes after) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    const char *path = skua_local_path(file.path), *slash = strrchr(path, '/');
    const char *folder = slash ? skua_arena_text(&scratch, path, (size_t)(slash + 1 - path)) : ".";
    SKUA_SCOPED(folder_lock) lock = {open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    for (int pauses = 0; lock.descriptor < 0 || flock(lock.descriptor, LOCK_EX | LOCK_NB) != 0; pauses++) {
        char text[128];
        if (errno != EWOULDBLOCK)
            return skua_fail(cx, SKUA_IO_ERROR, "cannot lock folder \"%s\": %s", folder,
                             strerror_r(errno, text, sizeof text));
        if (pauses == MOST_LOCK_PAUSES)
            return fail_changed(cx, file.path);
        skua_sleep_us(LOCK_PAUSE_US);
        SKUA_TRY(skua_poll(cx));
    }
    file.version = 0;
    SKUA_SCOPED(skua_read) now = {file, SKUA_READ_WHOLE};
    if (skua_read_now(cx, &now) != SKUA_OK)
        return cx->error.code == SKUA_UNDEFINED_FILE ? fail_changed(cx, file.path) : SKUA_FAILED;
    if (now.bytes.size != before.size || (before.size > 0 && memcmp(now.bytes.data, before.data, before.size) != 0))
        return fail_changed(cx, file.path);
    return skua_store_put(cx, file, SKUA_WRITE_REPLACE, after);
}

skua_status skua_store_replace(skua_ctx *cx, skua_file file, const skua_bytes *before, skua_bytes after) {
    if (before && skua_local_path(file.path))
        return replace_local(cx, file, *before, after);
    if (skua_store_put(cx, file, before ? SKUA_WRITE_IF_UNCHANGED : SKUA_WRITE_IF_ABSENT, after) == SKUA_OK)
        return SKUA_OK;
    bool is_gone = before && cx->error.code == SKUA_UNDEFINED_FILE;
    return is_gone || cx->error.code == SKUA_DUPLICATE_FILE ? fail_changed(cx, file.path) : SKUA_FAILED;
}
