/* io/store.h: the one interface to stored objects: submit reads, get completions.
 * A read names a path and needs no open file, as on an object store. The local store completes a read before
 * `submit` returns; others complete it later, from any thread. */
#pragma once

#include "base/query.h"

typedef struct skua_store skua_store;
typedef struct skua_access skua_access;
typedef struct skua_upload skua_upload;

/* A weak version is even. It shows most changes, but two contents may share it, so nothing is cached under it. */
SKUA_INLINE bool skua_version_is_strong(uint64_t version) {
    return version & 1;
}

/* A stored file, and what its namer knows of it. */
typedef struct skua_file {
    const char *path;
    skua_access *access; /* how to reach it; NULL for the process's own endpoint and credentials */
    uint64_t version;    /* not 0: a read fails if the file is mutable and no longer has this version */
    uint64_t size_hint;  /* 0 if unknown; never trusted */
    bool is_immutable;   /* its path is never used for other bytes */
} skua_file;

typedef enum {
    SKUA_READ_RANGE, /* exactly `length` bytes at `offset`; a shorter object is an error */
    SKUA_READ_TAIL,  /* the last `length` bytes, or the whole object if it is shorter */
    SKUA_READ_WHOLE
} skua_read_kind;

/* Fill the request, submit it, and do not move it until it is released. */
typedef struct skua_read {
    skua_file file;
    skua_read_kind kind;
    uint64_t offset;
    uint64_t length;
    skua_signal *signal;     /* notified on completion; may be NULL */
    skua_counters *counters; /* may be NULL */
    /* NULL for the query's. A read with another may outlive the query, and its taker counts its bytes. */
    skua_budget *budget;
    bool skips_file_cache;
    bool is_uncounted; /* it only serves an estimate, and costs no request */

    /* The result, once `skua_read_result` has succeeded. SKUA_PADDING readable bytes follow `bytes`. */
    skua_bytes bytes;
    uint64_t object_size;
    uint64_t version;
    bool was_range_ignored; /* the server sent the whole object, as it will for any other range */

    /* The store's. */
    skua_store *store;
    skua_counters *totals;
    skua_block block;
    skua_error *error;
    uint32_t further_requests; /* after the first */
    uint32_t retries;
    uint32_t hedged_requests;
    bool may_hedge;
    int process_id;
    atomic_bool is_abandoned;
    atomic_int state;
    atomic_bool missed_file_cache;
} skua_read;

/* A file that stays open for many small reads. Threads may share it. */
typedef struct skua_open_file {
    skua_file file; /* with its version */
    int descriptor;
    atomic_bool cannot_tell_waits;
} skua_open_file;

typedef struct skua_piece {
    uint64_t offset;
    size_t size;
    uint64_t likely_end; /* of the pieces that will follow it */
} skua_piece;

typedef struct skua_object {
    const char *name; /* the path below the folder that was listed */
    uint64_t size;
    uint64_t version;         /* as a read would give it; 0 if the store does not say */
    int64_t modified_wall_us; /* 0 if the store does not say */
    bool is_folder;
    bool is_link;
} skua_object;
typedef SKUA_LIST(skua_object) skua_objects;

/* What to list. */
typedef struct skua_folder {
    const char *path;
    skua_access *access;
    const char *name_prefix; /* not NULL: only the names that start so, and there may be none */
    bool is_deep;            /* every file below it, and no folders; only where the store has `list_many` */
} skua_folder;

typedef enum {
    SKUA_WRITE_REPLACE,
    SKUA_WRITE_IF_ABSENT,   /* of several writers, one succeeds; the others get SKUA_DUPLICATE_FILE */
    SKUA_WRITE_IF_UNCHANGED /* likewise, from the file's `version`; only for io/replace.h */
} skua_write_mode;

struct skua_store {
    /* Reads complete inside `submit`, so reading ahead gains nothing and reading late costs nothing. */
    bool is_immediate;
    /* Starts the read, and sees that `skua_read_complete` is called exactly once. */
    void (*submit)(skua_store *store, skua_read *read);
    /* Asks for an early completion; may be NULL. */
    void (*cancel)(skua_store *store, skua_read *read);
    /* Optional, for an immediate store. A piece is read only if the file still has its version. */
    SKUA_MUST skua_status (*open)(skua_ctx *cx, const skua_file *file, skua_open_file *out);
    SKUA_MUST skua_status (*read_piece)(skua_ctx *cx, skua_open_file *file, skua_piece piece, uint8_t *out);
    void (*close)(skua_open_file *file);
    /* Optional: tells apart the servers that one path may mean. */
    uint64_t (*origin)(skua_store *store, const skua_file *file);
    /* Optional, where asking costs no request: a number that changes whenever the file does. 0 if it cannot tell. */
    uint64_t (*stamp)(skua_store *store, const char *path);
    SKUA_MUST skua_status (*list)(skua_ctx *cx, skua_store *store, skua_arena *arena, const skua_folder *folder,
                                  skua_objects *out);
    /* Optional, where requests are dear: lists the folders side by side, each into its own item of `out`. */
    SKUA_MUST skua_status (*list_many)(skua_ctx *cx, skua_store *store, skua_arena *arena, const skua_folder *folders,
                                       size_t count, skua_objects *out);
    /* NULL where a store is read-only. io/upload.h has the rules. */
    SKUA_MUST skua_status (*open_upload)(skua_ctx *cx, skua_store *store, skua_arena *arena, const skua_file *file,
                                         skua_write_mode mode, skua_upload **out);
    SKUA_MUST skua_status (*delete_files)(skua_ctx *cx, skua_store *store, const skua_file *files, size_t count);
};

/* Takes /p, file:/p, file:///p, and URLs of s3, s3a, s3n, http and https.
 * A scheme that no store serves is refused by name. */
SKUA_MUST skua_status skua_store_for_path(skua_ctx *cx, const char *path, skua_store **out);
skua_store *skua_local_store(void);
/* The file system path of a local object, without its scheme; NULL for a path of another scheme. */
const char *skua_local_path(const char *path);
/* Serves the paths of `scheme` ("file" includes bare paths) from `store`; NULL undoes it. Not while queries run. */
void skua_store_register(const char *scheme, skua_store *store);

/* Fails only if the read could not be started. One that the file cache serves is done at once. */
SKUA_MUST skua_status skua_read_submit(skua_ctx *cx, skua_read *read);
bool skua_read_is_done(const skua_read *read);
/* Holds the thread until a submitted read is done, or releases the read and fails. It needs no signal, and runs no
 * tasks meanwhile: it is for threads outside the pool, and for reads that were expected to be done at once. */
SKUA_MUST skua_status skua_read_wait(skua_ctx *cx, skua_read *read);
/* For a read that is done. Its error names the path; a missing object is SKUA_UNDEFINED_FILE. */
SKUA_MUST skua_status skua_read_result(skua_ctx *cx, skua_read *read);
/* Adds what a read that is done has cost. `counters` may be NULL. */
void skua_read_count(const skua_read *read, skua_counters *totals, skua_counters *counters);
/* Frees the bytes. A read still in flight is cancelled and waited for. */
void skua_read_release(skua_read *read);
/* Submits and awaits. Only for the query's calling thread outside any task, as in planning. */
SKUA_MUST skua_status skua_read_now(skua_ctx *cx, skua_read *read);

/* For stores: `error` is NULL on success. The store must not touch `read` afterwards. */
void skua_read_complete(skua_read *read, const skua_error *error);

/* The folder's direct children, sorted by name. Only for the calling thread, like `skua_read_now`. */
SKUA_MUST skua_status skua_store_list(skua_ctx *cx, skua_arena *arena, skua_folder folder, skua_objects *out);
/* The same for several folders of one store that has `list_many`. */
SKUA_MUST skua_status skua_store_list_many(skua_ctx *cx, skua_arena *arena, const skua_folder *folders, size_t count,
                                           skua_objects *out);
