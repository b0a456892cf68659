/* Cache on write. An entry's layout depends on its size, so an upload's bytes are set aside until its commit: a small
 * file's in memory, and a larger one's in a nameless file on the cache's disk. Whatever goes wrong only loses the copy.
 */
#include <fcntl.h>

#include "base/buffer.h"
#include "io/file_cache/file_cache.h"
#include "io/file_cache/fill.h"
#include "io/file_cache/room.h"
#include "io/temp_file.h"
#include "io/upload.h"

enum { MOST_BYTES_IN_MEMORY = 256 * 1024 };

typedef struct copying_upload {
    skua_upload base;
    skua_upload *inner;
    skua_fill fill;
    skua_buffer bytes;
    bool is_over; /* there is, or will be, no copy to make */
} copying_upload;

static void end_copy(void *object) {
    copying_upload *self = object;
    self->is_over = true;
    skua_buffer_release(&self->bytes);
    skua_descriptor_release(&self->fill.written);
}

static bool move_to_disk(skua_ctx *cx, copying_upload *self) {
    SKUA_SCOPED(skua_cache_folder) folder = {0};
    if (skua_cache_folder_make(cx, &folder) != SKUA_OK)
        return false;
    self->fill.written = skua_descriptor_open(folder.incoming.number, ".", O_TMPFILE | O_EXCL | O_RDWR);
    bool is_moved =
        self->fill.written.is_open && skua_disk_write(self->fill.written, 0, self->bytes.block.data, self->bytes.size);
    skua_buffer_release(&self->bytes);
    return is_moved;
}

static bool set_aside(skua_ctx *cx, copying_upload *self, skua_bytes bytes) {
    uint64_t offset = self->fill.size;
    uint64_t size = self->fill.size += bytes.size;
    if (size > (uint64_t)cx->query->settings.cache_on_write_max_bytes || !skua_room_could_hold(cx, size))
        return false;
    if (size <= MOST_BYTES_IN_MEMORY) {
        skua_buffer_append(&self->bytes, bytes.data, bytes.size);
        return !self->bytes.failed;
    }
    return size <= skua_largest_file_size() && (self->fill.written.is_open || move_to_disk(cx, self)) &&
           skua_disk_write(self->fill.written, offset, bytes.data, bytes.size);
}

static skua_status append(skua_ctx *cx, skua_upload *upload, skua_bytes bytes) {
    copying_upload *self = SKUA_CONTAINER(upload, copying_upload, base);
    if (!self->is_over && !set_aside(cx, self, bytes))
        end_copy(self);
    return skua_upload_append(cx, self->inner, bytes);
}

static skua_status make_room(skua_ctx *cx, skua_upload *upload, bool *has_room) {
    return skua_upload_make_room(cx, SKUA_CONTAINER(upload, copying_upload, base)->inner, has_room);
}

static skua_status catch_up(skua_ctx *cx, skua_upload *upload, bool *is_idle) {
    return skua_upload_catch_up(cx, SKUA_CONTAINER(upload, copying_upload, base)->inner, is_idle);
}

/* Under a query of its own, since the writer's may be between two runs, when it seems to have stopped. */
static void keep_copy(const skua_ctx *cx, copying_upload *self) {
    skua_query query;
    skua_query_init(&query, &cx->query->settings, &cx->query->budget);
    skua_fill_outcome outcome;
    self->fill.tail = skua_buffer_bytes(&self->bytes);
    __attribute__((unused)) skua_status status = skua_fill_run(&(skua_ctx){&query}, &self->fill, &outcome);
}

static skua_status commit(skua_ctx *cx, skua_upload *upload, bool *is_done) {
    copying_upload *self = SKUA_CONTAINER(upload, copying_upload, base);
    skua_status status = skua_upload_commit(cx, self->inner, is_done);
    upload->is_worth_repeating = self->inner->is_worth_repeating;
    if (status != SKUA_OK || !*is_done || self->is_over)
        return status;
    self->fill.file.version = upload->version = self->inner->version;
    if (self->fill.file.is_immutable || skua_version_is_strong(upload->version))
        keep_copy(cx, self);
    end_copy(self);
    return SKUA_OK;
}

skua_upload *skua_file_cache_copy_upload(skua_ctx *cx, skua_arena *arena, skua_file file, skua_upload *upload) {
    static const skua_upload_ops ops = {append, make_room, commit, catch_up};
    if (!skua_file_cache_serves_reads(cx) || cx->query->settings.cache_on_write_max_bytes == 0)
        return upload;
    copying_upload *self = SKUA_NEW(arena, copying_upload);
    *self = (copying_upload){{&ops, upload->mode}, upload, .fill.file = file, .bytes = skua_buffer_for(cx)};
    self->fill.file.path = skua_arena_copy_text(arena, file.path);
    skua_arena_defer(arena, end_copy, self);
    return &self->base;
}
