#include "io/temp_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *folder_of(const skua_ctx *cx) {
    const char *folder = cx->query->settings.temp_directory;
    if (!*folder)
        folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

static skua_status fail_with(skua_ctx *cx, const char *action, int number) {
    char text[128];
    skua_error_code code = number == ENOSPC || number == EDQUOT || number == EFBIG ? SKUA_DISK_FULL : SKUA_IO_ERROR;
    skua_error_set(cx, code, (skua_span){0}, "cannot %s a temporary file in \"%s\": %s", action, folder_of(cx),
                   strerror_r(number, text, sizeof text));
    skua_error_hint(cx,
                    "The query does not fit in memory_limit. Raise that, or set temp_directory to a folder with room.");
    return SKUA_FAILED;
}

static int open_nameless(skua_ctx *cx, const char *folder) {
    int descriptor = open(folder, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
    if (descriptor >= 0 || (errno != EOPNOTSUPP && errno != EISDIR))
        return descriptor;
    /* On a file system without nameless files, an empty one has a name for an instant. */
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    char *path = skua_arena_format(&arena, "%s/skua-XXXXXX", folder);
    descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0)
        unlink(path);
    return descriptor;
}

uint64_t skua_largest_file_size(void) {
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY ? limit.rlim_cur : UINT64_MAX;
}

skua_status skua_temp_file_open(skua_ctx *cx, skua_temp_file *out) {
    const char *folder = folder_of(cx);
    int descriptor = open_nameless(cx, folder);
    if (descriptor < 0 && errno == ENOENT && (mkdir(folder, 0700) == 0 || errno == EEXIST))
        descriptor = open_nameless(cx, folder);
    if (descriptor < 0)
        return fail_with(cx, "create", errno);
    *out = (skua_temp_file){.descriptor = descriptor, .is_open = true, .largest_size = skua_largest_file_size()};
    return SKUA_OK;
}

void skua_temp_file_release(skua_temp_file *file) {
    if (file->is_open)
        close(file->descriptor);
    *file = (skua_temp_file){0};
}

skua_status skua_temp_file_write(skua_ctx *cx, const skua_temp_file *file, uint64_t offset, skua_bytes bytes) {
    /* The system would answer with a signal that ends the process. */
    if (offset + bytes.size > file->largest_size)
        return fail_with(cx, "write", EFBIG);
    for (size_t done = 0; done < bytes.size;) {
        ssize_t size = pwrite(file->descriptor, bytes.data + done, bytes.size - done, (off_t)(offset + done));
        if (size < 0 && errno != EINTR)
            return fail_with(cx, "write", errno);
        done += (size_t)SKUA_MAX(size, 0);
    }
    return SKUA_OK;
}

skua_status skua_temp_file_read(skua_ctx *cx, const skua_temp_file *file, uint64_t offset, size_t size, uint8_t *out) {
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(file->descriptor, out + done, size - done, (off_t)(offset + done));
        if (got == 0 || (got < 0 && errno != EINTR))
            return fail_with(cx, "read", got == 0 ? EIO : errno);
        done += (size_t)SKUA_MAX(got, 0);
    }
    return SKUA_OK;
}
