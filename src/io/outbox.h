/* io/outbox.h: stores many new files behind their makers' backs. A few short-lived threads open, send and commit them,
 * so that syncs and requests overlap each other and the work of making more. Any thread may use an outbox; a parcel
 * belongs to one at a time. A failure shows in whichever call comes next. */
#pragma once

#include "io/file_log.h"

typedef struct skua_outbox skua_outbox;
typedef struct skua_parcel skua_parcel;

/* Releasing `arena`, which must happen before the query ends, takes back the files that are not committed. Discard
 * the log only after that. */
skua_outbox *skua_outbox_new(skua_ctx *cx, skua_arena *arena, skua_file_log *log);

/* Copies the path. It replaces any file of that name. */
skua_parcel *skua_parcel_open(skua_outbox *outbox, skua_file file);
/* Copies the bytes. It never waits, so ask for room now and then. */
SKUA_MUST skua_status skua_parcel_append(skua_ctx *cx, skua_parcel *parcel, skua_bytes bytes);
/* Ends the file, and gives the parcel up. */
SKUA_MUST skua_status skua_parcel_send(skua_ctx *cx, skua_parcel *parcel);

/* If it answers false, it has parked until there is room. */
SKUA_MUST skua_status skua_outbox_make_room(skua_ctx *cx, skua_outbox *outbox, bool *has_room);
/* Awaits until every parcel that was sent is durable, so it is only for the calling thread. */
SKUA_MUST skua_status skua_outbox_await(skua_ctx *cx, skua_outbox *outbox);
