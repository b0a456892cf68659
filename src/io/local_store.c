/* The local file system. It uses pread, not mmap: a file that is cut short under a mapping kills the process. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/text.h"
#include "io/local_write.h"

typedef struct open_file {
    int descriptor;
} open_file;

static void open_file_release(open_file *file) {
    if (file->descriptor >= 0)
        close(file->descriptor);
}

static skua_status fail_with_errno(skua_ctx *cx, const char *kind, const char *path) {
    int number = errno;
    if (number == ENOENT || number == ENOTDIR)
        return skua_fail(cx, SKUA_UNDEFINED_FILE, "%s \"%s\" does not exist", kind, path);
    char text[128];
    return skua_fail(cx, number == EACCES ? SKUA_PERMISSION_DENIED : SKUA_IO_ERROR, "cannot read %s \"%s\": %s", kind,
                     path, strerror_r(number, text, sizeof text));
}

static uint64_t version_of(const struct stat *status) {
    const uint64_t facts[] = {status->st_ino, (uint64_t)status->st_size, (uint64_t)status->st_mtim.tv_sec,
                              (uint64_t)status->st_mtim.tv_nsec};
    uint64_t version = 0;
    for (size_t index = 0; index < SKUA_COUNT_OF(facts); index++)
        version = (version ^ (version >> 29) ^ facts[index]) * UINT64_C(0x9E3779B97F4A7C15);
    return version | 1;
}

static skua_status read_exactly(skua_ctx *cx, const char *path, int descriptor, uint64_t offset, uint64_t length,
                                uint8_t *out) {
    for (uint64_t done = 0; done < length;) {
        ssize_t size = pread(descriptor, out + done, length - done, (off_t)(offset + done));
        if (size < 0 && errno != EINTR)
            return fail_with_errno(cx, "file", path);
        if (size == 0)
            return skua_fail(cx, SKUA_IO_ERROR, "file \"%s\" was cut short while it was read", path);
        done += (uint64_t)SKUA_MAX(size, 0);
    }
    return SKUA_OK;
}

static skua_status read_range(skua_ctx *cx, skua_read *read, int descriptor, uint64_t offset, uint64_t length) {
    if (skua_block_take(cx, read->budget, length, &read->block) != SKUA_OK) {
        skua_error_prefix(cx, "file \"%s\"", read->file.path);
        return SKUA_FAILED;
    }
    SKUA_TRY(read_exactly(cx, read->file.path, descriptor, offset, length, read->block.data));
    read->bytes = (skua_bytes){read->block.data, length};
    return SKUA_OK;
}

/* Without O_NONBLOCK, opening a named pipe would hang. */
static int open_to_read(const char *path) {
    return open(skua_local_path(path), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static skua_status check_file(skua_ctx *cx, const skua_file *file, int descriptor, struct stat *status) {
    if (descriptor < 0 || fstat(descriptor, status) != 0)
        return fail_with_errno(cx, "file", file->path);
    if (!S_ISREG(status->st_mode))
        return skua_fail(cx, SKUA_WRONG_OBJECT_TYPE, "\"%s\" is %s", file->path,
                         S_ISDIR(status->st_mode) ? "a folder, not a file" : "not a regular file");
    if (file->version && file->version != version_of(status))
        return skua_fail(cx, SKUA_IO_ERROR, "file \"%s\" changed while it was read", file->path);
    return SKUA_OK;
}

static skua_status read_file(skua_ctx *cx, skua_read *read) {
    SKUA_SCOPED(open_file) file = {open_to_read(read->file.path)};
    struct stat status;
    SKUA_TRY(check_file(cx, &read->file, file.descriptor, &status));
    uint64_t size = (uint64_t)status.st_size;
    read->object_size = size;
    read->version = version_of(&status);
    if (read->kind != SKUA_READ_RANGE) {
        uint64_t length = read->kind == SKUA_READ_TAIL ? SKUA_MIN(read->length, size) : size;
        return read_range(cx, read, file.descriptor, size - length, length);
    }
    if (read->offset > size || read->length > size - read->offset)
        return skua_fail(cx, SKUA_DATA_CORRUPTED,
                         "file \"%s\" is cut short: it has %llu bytes, not %llu at offset %llu", read->file.path,
                         (unsigned long long)size, (unsigned long long)read->length, (unsigned long long)read->offset);
    return read_range(cx, read, file.descriptor, read->offset, read->length);
}

static skua_status keep_open(skua_ctx *cx, const skua_file *file, skua_open_file *out) {
    *out = (skua_open_file){*file, open_to_read(file->path)};
    return out->descriptor < 0 ? fail_with_errno(cx, "file", file->path) : SKUA_OK;
}

/* Gives how much of the piece was in memory. If that is not all, the disk is asked for what will follow too, since
 * pieces from several places in turn do not look to the system like a sequence. */
static size_t read_without_waiting(skua_open_file *file, skua_piece piece, void *out) {
    if (file->cannot_tell_waits)
        return 0;
    ssize_t size = preadv2(file->descriptor, &(struct iovec){out, piece.size}, 1, (off_t)piece.offset, RWF_NOWAIT);
    if (size < 0 && errno != EAGAIN)
        file->cannot_tell_waits = true;
    else if (size < (ssize_t)piece.size && piece.likely_end > piece.offset)
        posix_fadvise(file->descriptor, (off_t)piece.offset, (off_t)(piece.likely_end - piece.offset),
                      POSIX_FADV_WILLNEED);
    return (size_t)SKUA_MAX(size, 0);
}

static skua_status read_piece(skua_ctx *cx, skua_open_file *file, skua_piece piece, uint8_t *out) {
    size_t done = read_without_waiting(file, piece, out);
    SKUA_TRY(read_exactly(cx, file->file.path, file->descriptor, piece.offset + done, piece.size - done, out + done));
    struct stat status;
    return check_file(cx, &file->file, file->descriptor, &status);
}

static void close_kept(skua_open_file *file) {
    close(file->descriptor);
}

static void submit(skua_store *store, skua_read *read) {
    skua_ctx cx = {0};
    skua_read_complete(read, read_file(&cx, read) == SKUA_OK ? NULL : &cx.error);
}

/* A program can set the time of modification back, but not the time of change. A file that changed within the last tick
 * of the file system's clock could change again and show no sign of it. */
static uint64_t stamp(skua_store *store, const char *path) {
    enum { FINE_TICK_US = 20 * 1000, COARSE_TICK_US = 2 * 1000 * 1000 };
    struct stat status;
    if (stat(skua_local_path(path), &status) != 0)
        return 0;
    int64_t changed_us = status.st_ctim.tv_sec * 1000000 + status.st_ctim.tv_nsec / 1000;
    if (skua_clock_wall_us() - changed_us < (status.st_ctim.tv_nsec ? FINE_TICK_US : COARSE_TICK_US))
        return 0;
    return (version_of(&status) + 2 * (uint64_t)changed_us) | 1;
}

typedef struct open_folder {
    DIR *handle;
} open_folder;

static void open_folder_release(open_folder *folder) {
    if (folder->handle)
        closedir(folder->handle);
}

/* Some file systems leave the type out of a folder's entries. */
static bool is_link(DIR *folder, const struct dirent *entry) {
    struct stat status;
    if (entry->d_type != DT_UNKNOWN)
        return entry->d_type == DT_LNK;
    return fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISLNK(status.st_mode);
}

static skua_status list(skua_ctx *cx, skua_store *store, skua_arena *arena, const skua_folder *wanted,
                        skua_objects *out) {
    const char *path = wanted->path;
    SKUA_SCOPED(open_folder) folder = {opendir(skua_local_path(path))};
    if (!folder.handle)
        return fail_with_errno(cx, "folder", path);
    for (;;) {
        SKUA_TRY(skua_poll(cx));
        errno = 0;
        const struct dirent *entry = readdir(folder.handle);
        if (!entry)
            return errno ? fail_with_errno(cx, "folder", path) : SKUA_OK;
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0 ||
            (wanted->name_prefix && !skua_text_starts_with(entry->d_name, wanted->name_prefix)))
            continue;
        struct stat status;
        if (fstatat(dirfd(folder.handle), entry->d_name, &status, 0) != 0) {
            if (errno == ENOENT)
                continue;
            return fail_with_errno(cx, "folder", path);
        }
        const char *name = skua_arena_text(arena, entry->d_name, strlen(entry->d_name));
        SKUA_PUSH(arena, out,
                  {.name = name,
                   .size = (uint64_t)status.st_size,
                   .modified_wall_us = SKUA_MAX(status.st_mtim.tv_sec * 1000000 + status.st_mtim.tv_nsec / 1000, 1),
                   .is_folder = S_ISDIR(status.st_mode),
                   .is_link = is_link(folder.handle, entry)});
    }
}

skua_store *skua_local_store(void) {
    static skua_store store = {.is_immediate = true,
                               .submit = submit,
                               .open = keep_open,
                               .read_piece = read_piece,
                               .close = close_kept,
                               .stamp = stamp,
                               .list = list,
                               .open_upload = skua_local_open_upload,
                               .delete_files = skua_local_delete};
    return &store;
}
