/* io/true_name.h: one name for all the spellings of a path, to tell whether two of them mean the same file.
 * s3a and s3n become s3, "file:" goes, slashes are single, and a local file's folder is absolute and free of links. Two
 * keys of an object store may so share a name; it is for comparing, and never for reaching a file. */
#pragma once

#include "base/query.h"

/* Remembers the local folders that it has met. One thread uses it at a time; {0} is ready. */
typedef struct skua_true_namer {
    skua_arena arena;
    struct skua_known_folder *folders;
    uint32_t lookups;
} skua_true_namer;

void skua_true_namer_release(skua_true_namer *namer);

/* If the file itself is a link, this names the link. */
SKUA_MUST skua_status skua_true_name(skua_ctx *cx, skua_arena *arena, skua_true_namer *namer, const char *path,
                                     const char **out);
/* It has no closing slash. */
SKUA_MUST skua_status skua_true_folder_name(skua_ctx *cx, skua_arena *arena, const char *path, const char **out);
/* For a true name: that of the file which it is a link to, or NULL. */
const char *skua_link_target(skua_arena *arena, const char *name);
/* For true names. A folder lies within itself. */
bool skua_name_lies_within(const char *name, const char *folder);
