#include "io/outbox.h"

#include "base/buffer.h"
#include "io/upload.h"

/* A file that fits one piece is not opened before it is whole. */
enum { PIECE_BYTES = 1024 * 1024 - 2 * SKUA_PADDING, MOST_WAITING_BYTES = 64 * 1024 * 1024 };
/* A courier's upload may hold a few parts of a large file. */
enum { COURIER_BYTES = 32 * 1024 * 1024, FEWEST_COURIERS = 2, WAITING_FILES_A_COURIER = 4 };

typedef struct piece {
    skua_buffer bytes;
    struct piece *next;
} piece;

struct skua_parcel {
    skua_outbox *outbox;
    skua_buffer filling;
    bool is_large;

    skua_arena arena; /* these are its courier's */
    skua_file file;
    skua_upload *upload;

    piece *first_piece; /* the outbox's mutex guards these */
    piece *last_piece;
    skua_parcel *next; /* in the queue, or among the spare ones */
    bool is_queued;    /* or with a courier */
    bool is_sent;
};

typedef struct courier {
    skua_outbox *outbox;
    skua_thread thread;
    bool is_running;
    bool needs_joining;
} courier;

struct skua_outbox {
    skua_query *query;
    skua_file_log *log;
    size_t most_waiting_bytes;
    skua_signal has_room;
    atomic_bool is_stopping;
    atomic_bool has_failed; /* set once `error` is written */
    skua_error error;
    _Atomic size_t waiting_bytes;
    _Atomic uint32_t unfinished_count; /* of the parcels that were sent */

    skua_mutex mutex; /* guards the rest */
    skua_arena arena;
    courier *couriers;
    uint32_t courier_count;
    skua_parcel *first_queued;
    skua_parcel *last_queued;
    skua_parcel *spare_parcels;
    piece *spare_pieces;
};

static bool is_crowded(const skua_outbox *self) {
    return self->waiting_bytes > self->most_waiting_bytes ||
           self->unfinished_count > WAITING_FILES_A_COURIER * self->courier_count;
}

static skua_status check_sound(skua_ctx *cx, const skua_outbox *self) {
    if (!self->has_failed)
        return SKUA_OK;
    cx->error = self->error;
    return SKUA_FAILED;
}

/* ---- Couriers ---- */

typedef enum { APPEND, COMMIT, CATCH_UP, LEAVE } errand;

/* After LEAVE, the parcel is no longer this courier's. */
static errand next_errand(skua_parcel *parcel, bool is_idle) {
    SKUA_SCOPED(skua_guard) guard = skua_lock(&parcel->outbox->mutex);
    errand next = parcel->first_piece ? APPEND : parcel->is_sent ? COMMIT : is_idle ? LEAVE : CATCH_UP;
    parcel->is_queued = next != LEAVE;
    return next;
}

static void drop_piece(skua_parcel *parcel, piece *first) {
    skua_outbox *self = parcel->outbox;
    size_t size = first->bytes.size;
    skua_buffer_release(&first->bytes);
    SKUA_SCOPED(skua_guard) guard = skua_lock(&self->mutex);
    self->waiting_bytes -= size;
    parcel->first_piece = first->next;
    first->next = self->spare_pieces;
    self->spare_pieces = first;
}

static void retire(skua_parcel *parcel) {
    skua_outbox *self = parcel->outbox;
    skua_arena_release(&parcel->arena);
    SKUA_SCOPED(skua_guard) guard = skua_lock(&self->mutex);
    parcel->next = self->spare_parcels;
    self->spare_parcels = parcel;
    self->unfinished_count--;
}

static void announce_room(skua_outbox *self) {
    if (!is_crowded(self))
        skua_signal_notify(&self->has_room);
}

static skua_status append_piece(skua_ctx *cx, skua_parcel *parcel, bool *has_room) {
    SKUA_TRY(skua_upload_make_room(cx, parcel->upload, has_room));
    if (!*has_room)
        return SKUA_OK;
    SKUA_TRY(skua_upload_append(cx, parcel->upload, skua_buffer_bytes(&parcel->first_piece->bytes)));
    drop_piece(parcel, parcel->first_piece);
    announce_room(parcel->outbox);
    return SKUA_OK;
}

static skua_status deliver(skua_ctx *cx, skua_outbox *self, skua_parcel *parcel) {
    if (!parcel->upload)
        SKUA_TRY(skua_upload_open(cx, &parcel->arena, parcel->file, SKUA_WRITE_REPLACE, &parcel->upload));
    for (bool is_idle = false; !self->is_stopping;) {
        errand next = next_errand(parcel, is_idle);
        bool is_done = false;
        switch (next) {
        case APPEND: SKUA_TRY(append_piece(cx, parcel, &is_done)); break;
        case COMMIT: SKUA_TRY(skua_upload_commit(cx, parcel->upload, &is_done)); break;
        case CATCH_UP: SKUA_TRY(skua_upload_catch_up(cx, parcel->upload, &is_done)); break;
        case LEAVE: return SKUA_OK;
        }
        if (next == COMMIT && is_done) {
            retire(parcel);
            announce_room(self);
            return SKUA_OK;
        }
        is_idle = next == CATCH_UP && is_done;
        if (!is_done)
            skua_doze(cx);
    }
    return SKUA_OK;
}

static skua_parcel *take_parcel(courier *self) {
    skua_outbox *outbox = self->outbox;
    SKUA_SCOPED(skua_guard) guard = skua_lock(&outbox->mutex);
    skua_parcel *parcel = outbox->is_stopping ? NULL : outbox->first_queued;
    if (parcel)
        outbox->first_queued = parcel->next;
    self->is_running = parcel != NULL;
    return parcel;
}

static void *run_courier(void *argument) {
    skua_outbox *self = ((courier *)argument)->outbox;
    skua_ctx cx = {.query = self->query};
    for (skua_parcel *parcel; (parcel = take_parcel(argument));) {
        if (deliver(&cx, self, parcel) == SKUA_OK || atomic_exchange(&self->is_stopping, true))
            continue;
        self->error = cx.error;
        /* Nothing refers to a new file yet, so a doubt about it is a plain failure. */
        if (self->error.code == SKUA_OUTCOME_UNKNOWN)
            self->error.code = SKUA_IO_ERROR;
        self->has_failed = true;
        skua_signal_notify(&self->has_room);
    }
    return NULL;
}

/* Under the mutex. False if none is at work. */
static bool call_courier(skua_outbox *self) {
    courier *idle = NULL;
    bool has_any = false;
    for (courier *one = self->couriers; one < self->couriers + self->courier_count; one++) {
        has_any |= one->is_running;
        idle = one->is_running ? idle : one;
    }
    if (!idle)
        return true;
    if (idle->needs_joining)
        skua_thread_join(&idle->thread);
    idle->outbox = self;
    idle->is_running = idle->needs_joining = skua_thread_start(&idle->thread, run_courier, idle);
    return has_any || idle->is_running;
}

/* ---- Makers ---- */

static void release_outbox(void *object) {
    skua_outbox *self = object;
    self->is_stopping = true;
    skua_signal_notify(&self->has_room);
    for (courier *one = self->couriers; one < self->couriers + self->courier_count; one++)
        if (one->needs_joining)
            skua_thread_join(&one->thread);
    skua_arena_release(&self->arena);
}

skua_outbox *skua_outbox_new(skua_ctx *cx, skua_arena *arena, skua_file_log *log) {
    size_t limit_bytes = skua_budget_limit(&cx->query->budget);
    size_t affordable = SKUA_MAX(limit_bytes / COURIER_BYTES, FEWEST_COURIERS);
    skua_outbox *self = SKUA_NEW(arena, skua_outbox);
    self->query = cx->query;
    self->log = log;
    self->most_waiting_bytes = SKUA_MIN(limit_bytes / 32, MOST_WAITING_BYTES);
    self->arena = skua_arena_for(cx);
    self->courier_count = (uint32_t)SKUA_MIN(affordable, (size_t)cx->query->settings.max_parallel_file_uploads);
    self->couriers = SKUA_NEW_ARRAY(arena, courier, self->courier_count);
    skua_arena_defer(arena, release_outbox, self);
    return self;
}

static void release_parcel(void *object) {
    skua_parcel *parcel = object;
    for (piece *one = parcel->first_piece; one; one = one->next)
        skua_buffer_release(&one->bytes);
    skua_buffer_release(&parcel->filling);
    skua_arena_release(&parcel->arena);
}

skua_parcel *skua_parcel_open(skua_outbox *outbox, skua_file file) {
    skua_file_log_add(outbox->log, file);
    SKUA_SCOPED(skua_guard) guard = skua_lock(&outbox->mutex);
    skua_parcel *parcel = outbox->spare_parcels;
    if (parcel) {
        outbox->spare_parcels = parcel->next;
    } else {
        parcel = SKUA_NEW(&outbox->arena, skua_parcel);
        skua_arena_defer(&outbox->arena, release_parcel, parcel);
    }
    skua_budget *budget = outbox->arena.budget;
    *parcel = (skua_parcel){outbox, .filling.budget = budget, .arena.budget = budget, .file = file};
    parcel->file.path = skua_arena_copy_text(&parcel->arena, file.path);
    return parcel;
}

static skua_status hand_over(skua_ctx *cx, skua_parcel *parcel, bool is_last) {
    skua_outbox *self = parcel->outbox;
    SKUA_TRY(check_sound(cx, self));
    SKUA_SCOPED(skua_guard) guard = skua_lock(&self->mutex);
    piece *added = self->spare_pieces ? self->spare_pieces : SKUA_NEW(&self->arena, piece);
    self->spare_pieces = added->next;
    *added = (piece){parcel->filling};
    parcel->filling = skua_buffer_for(cx);
    *(parcel->first_piece ? &parcel->last_piece->next : &parcel->first_piece) = added;
    parcel->last_piece = added;
    parcel->is_sent = is_last;
    self->waiting_bytes += added->bytes.size;
    self->unfinished_count += is_last;
    if (parcel->is_queued)
        return SKUA_OK;
    parcel->is_queued = true;
    parcel->next = NULL;
    *(self->first_queued ? &self->last_queued->next : &self->first_queued) = parcel;
    self->last_queued = parcel;
    return call_courier(self) ? SKUA_OK : skua_fail(cx, SKUA_OUT_OF_MEMORY, "cannot start a thread to write files");
}

skua_status skua_parcel_append(skua_ctx *cx, skua_parcel *parcel, skua_bytes bytes) {
    skua_buffer *filling = &parcel->filling;
    for (size_t done = 0, size; done < bytes.size; done += size) {
        if (filling->size == PIECE_BYTES)
            SKUA_TRY(hand_over(cx, parcel, false));
        size = SKUA_MIN(bytes.size - done, PIECE_BYTES - filling->size);
        /* Doubling would pass a piece's size, and copy much on the way. */
        parcel->is_large |= filling->size + size > PIECE_BYTES / 4;
        size_t filled = filling->size;
        if (parcel->is_large && skua_buffer_extend(filling, PIECE_BYTES - filled))
            filling->size = filled;
        skua_buffer_append(filling, bytes.data + done, size);
        SKUA_TRY(skua_buffer_check(cx, filling));
    }
    return SKUA_OK;
}

skua_status skua_parcel_send(skua_ctx *cx, skua_parcel *parcel) {
    return hand_over(cx, parcel, true);
}

skua_status skua_outbox_make_room(skua_ctx *cx, skua_outbox *outbox, bool *has_room) {
    uint64_t seen = skua_signal_version(&outbox->has_room);
    SKUA_TRY(check_sound(cx, outbox));
    *has_room = !is_crowded(outbox);
    if (!*has_room)
        skua_park(cx, &outbox->has_room, seen);
    return SKUA_OK;
}

skua_status skua_outbox_await(skua_ctx *cx, skua_outbox *outbox) {
    for (;;) {
        uint64_t seen = skua_signal_version(&outbox->has_room);
        SKUA_TRY(check_sound(cx, outbox));
        if (outbox->unfinished_count == 0)
            return SKUA_OK;
        skua_park(cx, &outbox->has_room, seen);
        SKUA_TRY(skua_await(cx));
    }
}
