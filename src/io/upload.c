#include "io/upload.h"

#include "io/file_cache/file_cache.h"

enum { PUT_SLICE_BYTES = 4 * 1024 * 1024, MOST_PUT_TRIES = 4 };

skua_status skua_upload_open(skua_ctx *cx, skua_arena *arena, skua_file file, skua_write_mode mode, skua_upload **out) {
    skua_store *store;
    SKUA_TRY(skua_store_for_path(cx, file.path, &store));
    if (!store->open_upload)
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "writing is not supported by the store of \"%s\"", file.path);
    SKUA_TRY(store->open_upload(cx, store, arena, &file, mode, out));
    if (!store->is_immediate)
        *out = skua_file_cache_copy_upload(cx, arena, file, *out);
    return SKUA_OK;
}

/* After a failure, bytes may be missing, so nothing may lead to a commit. */
static skua_status check_sound(skua_ctx *cx, const skua_upload *upload) {
    return upload->has_failed ? skua_fail(cx, SKUA_WRONG_STATE, "the upload has already failed") : SKUA_OK;
}

static skua_status noted(skua_upload *upload, skua_status status) {
    upload->has_failed = status != SKUA_OK;
    return status;
}

skua_status skua_upload_append(skua_ctx *cx, skua_upload *upload, skua_bytes bytes) {
    SKUA_TRY(check_sound(cx, upload));
    return noted(upload, upload->ops->append(cx, upload, bytes));
}

skua_status skua_upload_make_room(skua_ctx *cx, skua_upload *upload, bool *has_room) {
    SKUA_TRY(check_sound(cx, upload));
    *has_room = true;
    return upload->ops->make_room ? noted(upload, upload->ops->make_room(cx, upload, has_room)) : SKUA_OK;
}

skua_status skua_upload_catch_up(skua_ctx *cx, skua_upload *upload, bool *is_idle) {
    SKUA_TRY(check_sound(cx, upload));
    *is_idle = true;
    return upload->ops->catch_up ? noted(upload, upload->ops->catch_up(cx, upload, is_idle)) : SKUA_OK;
}

skua_status skua_upload_commit(skua_ctx *cx, skua_upload *upload, bool *is_done) {
    SKUA_TRY(check_sound(cx, upload));
    *is_done = false;
    return noted(upload, upload->ops->commit(cx, upload, is_done));
}

static skua_status await_step(skua_ctx *cx, skua_upload *upload,
                              skua_status (*step)(skua_ctx *, skua_upload *, bool *)) {
    for (bool is_done = false;;) {
        SKUA_TRY(step(cx, upload, &is_done));
        if (is_done)
            return SKUA_OK;
        SKUA_TRY(skua_await(cx));
    }
}

skua_status skua_upload_write(skua_ctx *cx, skua_upload *upload, skua_bytes bytes) {
    for (size_t done = 0; done < bytes.size; done += PUT_SLICE_BYTES) {
        SKUA_TRY(skua_poll(cx));
        SKUA_TRY(await_step(cx, upload, skua_upload_make_room));
        SKUA_TRY(skua_upload_append(cx, upload,
                                    (skua_bytes){bytes.data + done, SKUA_MIN(bytes.size - done, PUT_SLICE_BYTES)}));
    }
    return SKUA_OK;
}

skua_status skua_upload_finish(skua_ctx *cx, skua_upload *upload) {
    return await_step(cx, upload, skua_upload_commit);
}

skua_status skua_store_put(skua_ctx *cx, skua_file file, skua_write_mode mode, skua_bytes bytes) {
    for (int tries = 1;; tries++) {
        SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
        skua_upload *upload;
        SKUA_TRY(skua_upload_open(cx, &arena, file, mode, &upload));
        skua_status status =
            skua_upload_write(cx, upload, bytes) == SKUA_OK ? skua_upload_finish(cx, upload) : SKUA_FAILED;
        if (!upload->is_worth_repeating || tries == MOST_PUT_TRIES)
            return status;
    }
}

skua_status skua_store_delete(skua_ctx *cx, const skua_file *files, size_t count) {
    for (size_t first = 0, end; first < count; first = end) {
        skua_store *store;
        SKUA_TRY(skua_store_for_path(cx, files[first].path, &store));
        if (!store->delete_files)
            return skua_fail(cx, SKUA_NOT_SUPPORTED, "deleting is not supported by the store of \"%s\"",
                             files[first].path);
        for (end = first + 1; end < count; end++) {
            skua_store *next;
            SKUA_TRY(skua_store_for_path(cx, files[end].path, &next));
            if (next != store)
                break;
        }
        SKUA_TRY(store->delete_files(cx, store, files + first, end - first));
    }
    return SKUA_OK;
}
