#include "io/true_name.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/text.h"
#include "io/store.h"

enum { KNOWN_FOLDERS = 1024, MOST_LOOKUPS = 8 * KNOWN_FOLDERS };

typedef struct skua_known_folder {
    const char *written;
    const char *name;
} skua_known_folder;

void skua_true_namer_release(skua_true_namer *namer) {
    skua_arena_release(&namer->arena);
    *namer = (skua_true_namer){0};
}

/* Drops repeated and closing slashes, after the first `kept` bytes. */
static const char *with_single_slashes(char *text, size_t kept) {
    char *out = text + kept;
    for (const char *in = out; *in; in++)
        if (*in != '/' || (in[1] != '/' && in[1] != '\0'))
            *out++ = *in;
    *out = '\0';
    return text;
}

static const char *remote_name(skua_arena *arena, const char *path) {
    const char *rest = strstr(path, "://");
    bool is_s3 = skua_text_starts_with(path, "s3a:") || skua_text_starts_with(path, "s3n:");
    int scheme_length = is_s3 ? (int)strlen("s3") : (int)(rest - path);
    return with_single_slashes(skua_arena_format(arena, "%.*s%s", scheme_length, path, rest),
                               (size_t)scheme_length + strlen("://"));
}

/* A folder that does not exist goes by the nearest one above it that does. */
static skua_status local_folder_name(skua_ctx *cx, skua_arena *arena, const char *folder, const char **out) {
    char real[PATH_MAX];
    char *existing = skua_arena_copy_text(arena, folder);
    size_t length = strlen(existing);
    while (!realpath(length ? existing : folder[0] == '/' ? "/" : ".", real)) {
        char text[128];
        if ((errno != ENOENT && errno != ENOTDIR) || length == 0)
            return skua_fail(cx, errno == EACCES ? SKUA_PERMISSION_DENIED : SKUA_IO_ERROR,
                             "cannot tell where folder \"%s\" lies: %s", folder, strerror_r(errno, text, sizeof text));
        const char *slash = strrchr(existing, '/');
        length = slash ? (size_t)(slash - existing) : 0;
        existing[length] = '\0';
    }
    *out = with_single_slashes(skua_arena_format(arena, "%s/%s", real, folder + length), 0);
    return SKUA_OK;
}

skua_status skua_true_folder_name(skua_ctx *cx, skua_arena *arena, const char *path, const char **out) {
    const char *local = skua_local_path(path);
    if (local)
        return local_folder_name(cx, arena, local, out);
    *out = remote_name(arena, path);
    return SKUA_OK;
}

static skua_status find_folder(skua_ctx *cx, skua_true_namer *namer, const char *path, size_t length,
                               const char **out) {
    if (!namer->folders || namer->lookups == MOST_LOOKUPS) {
        skua_true_namer_release(namer);
        namer->arena = skua_arena_for(cx);
        namer->folders = SKUA_NEW_ARRAY(&namer->arena, skua_known_folder, KNOWN_FOLDERS);
    }
    skua_known_folder *known = &namer->folders[XXH3_64bits(path, length) % KNOWN_FOLDERS];
    if (!known->written || strncmp(known->written, path, length) != 0 || known->written[length] != '\0') {
        const char *written = skua_arena_text(&namer->arena, path, length);
        namer->lookups++;
        SKUA_TRY(local_folder_name(cx, &namer->arena, written, &known->name));
        known->written = written;
    }
    *out = known->name;
    return SKUA_OK;
}

skua_status skua_true_name(skua_ctx *cx, skua_arena *arena, skua_true_namer *namer, const char *path,
                           const char **out) {
    const char *local = skua_local_path(path);
    if (!local) {
        *out = remote_name(arena, path);
        return SKUA_OK;
    }
    const char *slash = strrchr(local, '/');
    const char *file = slash ? slash + 1 : local, *folder = NULL;
    SKUA_TRY(find_folder(cx, namer, local, (size_t)(file - local), &folder));
    *out = skua_arena_format(arena, "%s/%s", folder, file);
    return SKUA_OK;
}

const char *skua_link_target(skua_arena *arena, const char *name) {
    char real[PATH_MAX];
    struct stat status;
    bool is_link = name[0] == '/' && lstat(name, &status) == 0 && S_ISLNK(status.st_mode);
    return is_link && realpath(name, real) ? skua_arena_copy_text(arena, real) : NULL;
}

bool skua_name_lies_within(const char *name, const char *folder) {
    size_t length = strlen(folder);
    return strncmp(name, folder, length) == 0 && (name[length] == '/' || name[length] == '\0');
}
