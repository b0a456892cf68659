#include "io/local_write.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/system.h"
#include "io/local_path.h"
#include "io/temp_file.h"

enum { WRITE_BACK_BYTES = 8 << 20, MOST_LINKS = 40, PERMISSION_BITS = 0777, WRITE_BITS = 0222 };

typedef struct local_upload {
    skua_upload base;
    const char *shown;
    const char *path; /* with its links followed */
    const char *folder;
    const char *draft; /* a hidden name in that folder */
    bool is_named;     /* the file has that name */
    int descriptor;    /* negative once the file is in its place */
    uint64_t size;
    uint64_t written_back_size;
    uint64_t largest_size;
} local_upload;

static skua_status fail_with_errno(skua_ctx *cx, const char *action, const char *path) {
    int number = errno;
    char text[128];
    skua_error_code code = number == EACCES || number == EPERM                       ? SKUA_PERMISSION_DENIED
                           : number == ENOSPC || number == EDQUOT || number == EFBIG ? SKUA_DISK_FULL
                                                                                     : SKUA_IO_ERROR;
    return skua_fail(cx, code, "cannot %s file \"%s\": %s", action, path, strerror_r(number, text, sizeof text));
}

static const char *folder_of(skua_arena *arena, const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? skua_arena_text(arena, path, SKUA_MAX((size_t)(slash - path), 1)) : ".";
}

/* A name survives a power cut only once its folder is synced. Some file systems have no such thing. */
static bool sync_folder(const char *folder) {
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        return errno == EACCES;
    int problem = fsync(descriptor) == 0 || errno == EINVAL ? 0 : errno;
    close(descriptor);
    errno = problem;
    return problem == 0;
}

static bool make_folders(skua_arena *arena, const char *folder) {
    if (access(folder, F_OK) == 0)
        return true;
    const char *parent = folder_of(arena, folder);
    return errno == ENOENT && strcmp(parent, folder) != 0 && make_folders(arena, parent) &&
           (mkdir(folder, 0777) == 0 || errno == EEXIST) && sync_folder(parent);
}

skua_status skua_folder_make(skua_ctx *cx, const char *path) {
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    if (make_folders(&arena, path))
        return SKUA_OK;
    int number = errno;
    char text[128];
    return skua_fail(cx, number == EACCES ? SKUA_PERMISSION_DENIED : SKUA_IO_ERROR, "cannot create folder \"%s\": %s",
                     path, strerror_r(number, text, sizeof text));
}

static skua_status append(skua_ctx *cx, skua_upload *upload, skua_bytes bytes) {
    local_upload *self = SKUA_CONTAINER(upload, local_upload, base);
    if (self->size + bytes.size >
        self->largest_size) { /* the system would answer with a signal that ends the process */
        errno = EFBIG;
        return fail_with_errno(cx, "write", self->shown);
    }
    for (size_t done = 0; done < bytes.size;) {
        ssize_t size = write(self->descriptor, bytes.data + done, bytes.size - done);
        if (size < 0 && errno != EINTR)
            return fail_with_errno(cx, "write", self->shown);
        done += (size_t)SKUA_MAX(size, 0);
    }
    self->size += bytes.size;
    /* The disk starts on it now, so that the commit waits only for the rest. Its fsync reports any failure. */
    uint64_t pending = (self->size - self->written_back_size) / WRITE_BACK_BYTES * WRITE_BACK_BYTES;
    if (pending > 0)
        sync_file_range(self->descriptor, (off_t)self->written_back_size, (off_t)pending, SYNC_FILE_RANGE_WRITE);
    self->written_back_size += pending;
    return SKUA_OK;
}

/* Not every file system can rename on that condition, and not every one has links. */
static bool rename_if_absent(const char *from, const char *to) {
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return true;
    if ((errno != EINVAL && errno != ENOSYS) || link(from, to) != 0)
        return false;
    unlink(from);
    return true;
}

static bool link_nameless(int descriptor, const char *path) {
    char handle[32];
    (void)snprintf(handle, sizeof handle, "/proc/self/fd/%d", descriptor);
    return linkat(AT_FDCWD, handle, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

/* A link replaces nothing, so to do that a nameless file has the hidden name for an instant. */
static bool put_in_place(local_upload *self) {
    bool replaces = self->base.mode == SKUA_WRITE_REPLACE;
    if (!self->is_named) {
        if (link_nameless(self->descriptor, self->path))
            return true;
        if (errno != EEXIST || !replaces || !link_nameless(self->descriptor, self->draft))
            return false;
        self->is_named = true;
    }
    return replaces ? rename(self->draft, self->path) == 0 : rename_if_absent(self->draft, self->path);
}

static skua_status commit(skua_ctx *cx, skua_upload *upload, bool *is_done) {
    local_upload *self = SKUA_CONTAINER(upload, local_upload, base);
    *is_done = true;
    if (self->descriptor < 0)
        return SKUA_OK;
    if (fsync(self->descriptor) != 0)
        return fail_with_errno(cx, "write", self->shown);
    if (!put_in_place(self)) {
        if (errno == EEXIST && upload->mode == SKUA_WRITE_IF_ABSENT)
            return skua_fail(cx, SKUA_DUPLICATE_FILE, "file \"%s\" already exists", self->shown);
        return fail_with_errno(cx, "write", self->shown);
    }
    close(self->descriptor);
    self->descriptor = -1;
    if (sync_folder(self->folder))
        return SKUA_OK;
    skua_status status = fail_with_errno(cx, "sync the folder of", self->shown);
    cx->error.code = SKUA_OUTCOME_UNKNOWN;
    return status;
}

static void take_back(void *object) {
    const local_upload *self = object;
    if (self->descriptor < 0)
        return;
    close(self->descriptor);
    if (self->is_named)
        unlink(self->draft);
}

/* Such a link, as behind /dev/stdout, stands for an open file and not for a name. */
static bool lies_in_proc(const char *folder) {
    struct statfs system;
    return statfs(folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

/* Follows links to the file that is to be replaced. Its `st_mode` is 0 if there is none. */
static skua_status find_old_file(skua_ctx *cx, skua_arena *arena, local_upload *self, struct stat *old) {
    /* The system may forbid following another user's link, which reading it would not show. */
    bool may_follow = stat(self->path, old) == 0 || errno == ENOENT;
    for (int links = 0; may_follow && links <= MOST_LINKS; links++) {
        if (lstat(self->path, old) != 0) {
            old->st_mode = 0;
            return SKUA_OK;
        }
        const char *folder = folder_of(arena, self->path);
        if (S_ISREG(old->st_mode) && !(old->st_mode & WRITE_BITS))
            return skua_fail(cx, SKUA_PERMISSION_DENIED, "cannot write file \"%s\": it is read-only", self->shown);
        if (S_ISREG(old->st_mode))
            return SKUA_OK;
        if (!S_ISLNK(old->st_mode) || lies_in_proc(folder))
            return skua_fail(cx, SKUA_WRONG_OBJECT_TYPE, "cannot write file \"%s\": it is %s", self->shown,
                             S_ISDIR(old->st_mode) ? "a folder" : "not a regular file");
        char target[PATH_MAX];
        ssize_t size = readlink(self->path, target, sizeof target - 1);
        may_follow = size > 0;
        if (!may_follow)
            break;
        target[size] = '\0';
        self->path =
            *target == '/' ? skua_arena_copy_text(arena, target) : skua_arena_format(arena, "%s/%s", folder, target);
        errno = ELOOP;
    }
    return fail_with_errno(cx, "write", self->shown);
}

/* A nameless file goes when its process does. It gets its name by way of /proc. */
static bool open_draft(local_upload *self, mode_t permissions) {
    if (access("/proc/self/fd", X_OK) == 0) {
        self->descriptor = open(self->folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, permissions);
        if (self->descriptor >= 0 || (errno != EOPNOTSUPP && errno != EISDIR))
            return self->descriptor >= 0;
    }
    self->descriptor = open(self->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions);
    self->is_named = self->descriptor >= 0;
    return self->is_named;
}

/* As far as this user may, and the file system can. Another group gets no more than everybody had. */
static void inherit_access(int descriptor, const struct stat *old) {
    mode_t permissions = old->st_mode & PERMISSION_BITS;
    if (fchown(descriptor, old->st_uid, old->st_gid) != 0 && fchown(descriptor, (uid_t)-1, old->st_gid) != 0)
        permissions &= ~(mode_t)S_IRWXG | (permissions & S_IRWXO) << 3;
    fchmod(descriptor, permissions);
}

skua_status skua_local_open_upload(skua_ctx *cx, skua_store *store, skua_arena *arena, const skua_file *file,
                                   skua_write_mode mode, skua_upload **out) {
    static const skua_upload_ops ops = {.append = append, .commit = commit};
    local_upload *self = SKUA_NEW(arena, local_upload);
    self->base = (skua_upload){&ops, mode};
    self->shown = skua_arena_text(arena, file->path, strlen(file->path));
    self->path = skua_local_path(self->shown);
    struct stat old = {0};
    if (mode == SKUA_WRITE_REPLACE)
        SKUA_TRY(find_old_file(cx, arena, self, &old));
    self->folder = folder_of(arena, self->path);
    self->draft = skua_arena_format(arena, "%s/.skua-%016" PRIx64 ".tmp", self->folder, skua_random_seed());
    mode_t permissions = old.st_mode ? 0600 : 0666;
    if (!open_draft(self, permissions) &&
        !(errno == ENOENT && make_folders(arena, self->folder) && open_draft(self, permissions)))
        return fail_with_errno(cx, "write", self->shown);
    skua_arena_defer(arena, take_back, self);
    if (old.st_mode)
        inherit_access(self->descriptor, &old);
    self->largest_size = skua_largest_file_size();
    *out = &self->base;
    return SKUA_OK;
}

skua_status skua_local_delete(skua_ctx *cx, skua_store *store, const skua_file *files, size_t count) {
    for (const skua_file *file = files; file < files + count; file++) {
        SKUA_TRY(skua_poll(cx));
        if (unlink(skua_local_path(file->path)) != 0 && errno != ENOENT)
            return fail_with_errno(cx, "delete", file->path);
    }
    return SKUA_OK;
}
