/* state/attachments.h: the catalogs attached to one database, for all its connections. It is thread-safe.
 * A persistent attachment is its row in skua.db, which is read whenever the name is looked up; so nothing is read at
 * the start, and what other processes attach and detach shows at once. Names match without regard to case. */
#pragma once

#include "state/stored_attachments.h"

/* Start with `warehouse` set. */
typedef struct skua_attachments {
    const char *warehouse;
    skua_mutex change_lock; /* held while a name is taken or freed, which may wait for skua.db */
    skua_mutex list_lock;
    struct skua_attachment *first; /* the temporary ones, and the persistent ones that have been used */
} skua_attachments;

void skua_attachments_release(skua_attachments *attachments);

/* `*out` is NULL if there is none; otherwise it is held until `arena` is released. It makes no request. */
SKUA_MUST skua_status skua_attachments_find(skua_ctx *cx, skua_arena *arena, skua_attachments *attachments,
                                            const char *name, skua_catalog **out);

typedef struct skua_attached {
    const char *name;
    const char *location;
    bool is_persistent;
    const char *type;
} skua_attached;
typedef SKUA_LIST(skua_attached) skua_attached_list;

/* In byte order of their names. */
SKUA_MUST skua_status skua_attachments_list(skua_ctx *cx, skua_arena *arena, skua_attachments *attachments,
                                            skua_attached_list *out);

/* Fails unless the catalog can be reached. `*was_added` is false if the name is taken. */
SKUA_MUST skua_status skua_attachments_add(skua_ctx *cx, skua_attachments *attachments,
                                           const skua_catalog_definition *definition, bool is_persistent,
                                           bool *was_added);
/* Statements that hold the catalog go on using it. */
SKUA_MUST skua_status skua_attachments_remove(skua_ctx *cx, skua_attachments *attachments, const char *name,
                                              bool *was_found);
/* Replaces the catalog by one that has learned nothing yet, if that one can connect. */
SKUA_MUST skua_status skua_attachments_refresh(skua_ctx *cx, skua_attachments *attachments, const char *name,
                                               bool *was_found);
