#include "io/file_cache/fill.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "io/file_cache/room.h"

enum {
    SMALLEST_PIECE_BYTES = 8 * SKUA_ENTRY_BLOCK_BYTES,
    /* Pieces start small and grow, so that a download that is soon stopped has left something, even on a slow line. */
    FIRST_PIECE_BYTES = 512 * 1024,
    LARGEST_PIECE_BYTES = 4 * 1024 * 1024
};

/* An entry in `incoming`, whose file is locked. */
typedef struct draft {
    skua_cache_folder folder;
    skua_entry entry;
    skua_entry_name name;
    bool is_worth_keeping; /* it holds something that was downloaded */
} draft;

static bool has_its_name(const draft *self) {
    return skua_disk_names(self->folder.incoming.number, self->name.text, self->entry.file);
}

static void draft_release(draft *self) {
    if (self->entry.file.is_open && !self->is_worth_keeping && has_its_name(self))
        unlinkat(self->folder.incoming.number, self->name.text, 0);
    skua_entry_release(&self->entry);
    skua_cache_folder_release(&self->folder);
}

size_t skua_fill_piece_for(uint64_t memory_bytes) {
    uint64_t bytes = SKUA_MIN(memory_bytes / (SKUA_FILL_PIECES_IN_FLIGHT + 1), LARGEST_PIECE_BYTES);
    return SKUA_MAX(bytes - bytes % SMALLEST_PIECE_BYTES, SMALLEST_PIECE_BYTES);
}

/* ---- Claiming and publishing, under the folder's lock ---- */

static bool is_same_copy(const skua_entry *a, const skua_entry *b) {
    return a->version == b->version && a->size == b->size && strcmp(a->key.shown_path, b->key.shown_path) == 0;
}

static bool is_cached(skua_ctx *cx, const skua_entry *wanted) {
    SKUA_SCOPED(skua_entry) found = {0};
    return skua_entry_open(cx, wanted->key.id, &found) && is_same_copy(&found, wanted);
}

/* Takes up a draft of the same copy that has no writer, and removes one of another. False if there is a writer. */
static bool take_left_draft(draft *self) {
    SKUA_SCOPED(skua_entry) left = {.file =
                                        skua_descriptor_open(self->folder.incoming.number, self->name.text, O_RDWR)};
    if (left.file.is_open && !skua_disk_try_lock(left.file))
        return false;
    if (left.file.is_open && skua_entry_read_header(self->entry.key.id, &left) && is_same_copy(&left, &self->entry)) {
        self->entry = left;
        self->is_worth_keeping = true;
        left.file.is_open = false;
    } else {
        unlinkat(self->folder.incoming.number, self->name.text, 0);
    }
    return true;
}

/* It has its full size from the start, so that a count of the folder sees the room that it will take. */
static skua_status make_draft(skua_ctx *cx, draft *self) {
    skua_descriptor *file = &self->entry.file;
    *file = skua_descriptor_open(self->folder.incoming.number, self->name.text, O_RDWR | O_CREAT | O_EXCL);
    if (!file->is_open || !skua_disk_try_lock(*file) ||
        ftruncate(file->number, (off_t)skua_entry_disk_bytes(&self->entry)) != 0)
        return skua_disk_fail(cx, "write to");
    return skua_entry_write_header(cx, &self->entry);
}

/* Leaves the draft's file closed if there is nothing to write now. */
static skua_status claim(skua_ctx *cx, draft *self, skua_fill_outcome *out) {
    SKUA_SCOPED(skua_folder_lock) lock = {0};
    SKUA_TRY(skua_folder_lock_take(cx, &self->folder, &lock));
    *out = is_cached(cx, &self->entry) ? SKUA_FILL_CACHED : SKUA_FILL_BUSY;
    if (*out == SKUA_FILL_CACHED || !take_left_draft(self))
        return SKUA_OK;
    /* What has the name now is outdated or damaged, and must not push a sound entry out. */
    unlinkat(self->folder.entries.number, self->name.text, 0);
    if (self->entry.file.is_open)
        return SKUA_OK;
    bool found_room = false;
    SKUA_TRY(skua_room_reserve(cx, &self->folder, skua_entry_disk_bytes(&self->entry), &found_room));
    return found_room ? make_draft(cx, self) : SKUA_OK;
}

static skua_status publish(skua_ctx *cx, draft *self, skua_fill_outcome *out) {
    SKUA_SCOPED(skua_folder_lock) lock = {0};
    SKUA_TRY(skua_folder_lock_take(cx, &self->folder, &lock));
    if (!has_its_name(self))
        return SKUA_OK;
    skua_entry_note_use(cx, &self->entry);
    if (renameat(self->folder.incoming.number, self->name.text, self->folder.entries.number, self->name.text) != 0)
        return skua_disk_fail(cx, "write to");
    skua_entry_release(&self->entry);
    *out = SKUA_FILL_CACHED;
    return SKUA_OK;
}

/* ---- Writing ---- */

typedef struct download {
    skua_read pieces[SKUA_FILL_PIECES_IN_FLIGHT];
    uint64_t asked_count;
    uint64_t written_count;
} download;

static void download_release(download *self) {
    for (size_t index = 0; index < SKUA_FILL_PIECES_IN_FLIGHT; index++)
        skua_read_release(&self->pieces[index]);
}

static skua_status write_piece(skua_ctx *cx, draft *self, skua_read *piece) {
    SKUA_TRY(skua_read_wait(cx, piece));
    SKUA_TRY(skua_read_result(cx, piece));
    /* A store does not hold a file that should never change to its version. */
    if (piece->object_size != self->entry.size ||
        (skua_version_is_strong(self->entry.version) && piece->version != self->entry.version))
        return skua_fail(cx, SKUA_IO_ERROR, "file \"%s\" changed while it was read", self->entry.key.shown_path);
    SKUA_TRY(skua_entry_write(cx, &self->entry, piece->offset, piece->bytes));
    self->is_worth_keeping = true;
    skua_read_release(piece);
    return SKUA_OK;
}

/* Pieces are written in order, so all that comes before a draft's first gap is there. */
static skua_status download_up_to(skua_ctx *cx, const skua_fill *fill, draft *self, uint64_t end) {
    SKUA_SCOPED(download) state = {0};
    uint64_t start = skua_entry_first_gap(&self->entry);
    for (uint64_t asked = start, written = start; written < end;) {
        while (asked < end && state.asked_count - state.written_count < SKUA_FILL_PIECES_IN_FLIGHT) {
            skua_read *piece = &state.pieces[state.asked_count++ % SKUA_FILL_PIECES_IN_FLIGHT];
            uint64_t length = SKUA_MIN(FIRST_PIECE_BYTES + written - start, fill->piece_bytes);
            *piece = (skua_read){
                .file = fill->file, .offset = asked, .length = SKUA_MIN(end - asked, length), .skips_file_cache = true};
            asked += piece->length;
            SKUA_TRY(skua_poll(cx));
            SKUA_TRY(skua_read_submit(cx, piece));
        }
        skua_read *oldest = &state.pieces[state.written_count++ % SKUA_FILL_PIECES_IN_FLIGHT];
        written += oldest->length;
        SKUA_TRY(write_piece(cx, self, oldest));
    }
    return SKUA_OK;
}

static skua_status copy_written(skua_ctx *cx, const skua_fill *fill, const draft *self) {
    SKUA_SCOPED(skua_block) piece = {0};
    SKUA_TRY(skua_block_ensure(cx, &piece, FIRST_PIECE_BYTES));
    for (uint64_t offset = 0; offset < fill->size; offset += FIRST_PIECE_BYTES) {
        skua_bytes bytes = {piece.data, SKUA_MIN(fill->size - offset, FIRST_PIECE_BYTES)};
        if (!skua_disk_read(fill->written, offset, piece.data, bytes.size))
            return skua_disk_fail(cx, "read");
        SKUA_TRY(skua_entry_write(cx, &self->entry, offset, bytes));
    }
    return SKUA_OK;
}

static skua_status write_contents(skua_ctx *cx, const skua_fill *fill, draft *self) {
    /* So a full disk shows before anything is downloaded. */
    if (fallocate(self->entry.file.number, 0, 0, (off_t)skua_entry_disk_bytes(&self->entry)) != 0 &&
        errno != EOPNOTSUPP)
        return skua_disk_fail(cx, "write to");
    if (fill->written.is_open)
        return copy_written(cx, fill, self);
    uint64_t tail_offset = fill->size - fill->tail.size;
    uint64_t split = SKUA_MIN(skua_round_up(tail_offset, SKUA_ENTRY_BLOCK_BYTES), fill->size);
    if (split < fill->size)
        SKUA_TRY(skua_entry_write(cx, &self->entry, split,
                                  (skua_bytes){fill->tail.data + (split - tail_offset), fill->size - split}));
    return split > 0 ? download_up_to(cx, fill, self, split) : SKUA_OK;
}

/* Passing that limit would end the process with a signal. */
static skua_status check_file_size_limit(skua_ctx *cx, uint64_t disk_bytes) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || disk_bytes <= limit.rlim_cur)
        return SKUA_OK;
    errno = EFBIG;
    return skua_disk_fail(cx, "write to");
}

skua_status skua_fill_run(skua_ctx *cx, const skua_fill *fill, skua_fill_outcome *out) {
    SKUA_TRY(skua_poll(cx));
    SKUA_SCOPED(draft) self = {.entry = {.version = fill->file.version, .size = fill->size}};
    SKUA_TRY(skua_entry_key_of(cx, &fill->file, &self.entry.key));
    self.name = skua_entry_name_of(self.entry.key.id);
    *out = SKUA_FILL_TOO_LARGE;
    if (!skua_room_could_hold(cx, skua_entry_disk_bytes(&self.entry)))
        return SKUA_OK;
    SKUA_TRY(check_file_size_limit(cx, skua_entry_disk_bytes(&self.entry)));
    SKUA_TRY(skua_cache_folder_make(cx, &self.folder));
    SKUA_TRY(claim(cx, &self, out));
    if (!self.entry.file.is_open)
        return SKUA_OK;
    SKUA_TRY(write_contents(cx, fill, &self));
    if (fill->file.is_immutable)
        skua_entry_mark_immutable(&self.entry);
    return publish(cx, &self, out);
}
