#include "faulty_store.h"

#include "io/upload.h"

static struct {
    skua_store store;
    skua_query *query;
    fault_kind kind;
    uint32_t harmed_call;
    _Atomic uint32_t calls;
} faulty;

typedef struct faulty_upload {
    skua_upload base;
    skua_upload *real;
} faulty_upload;

static skua_status count_call(skua_ctx *cx, bool is_commit, bool *is_in_doubt) {
    if (faulty.kind == FAULT_DOUBT && !is_commit)
        return SKUA_OK;
    uint32_t call = ++faulty.calls;
    if (call < faulty.harmed_call || (call > faulty.harmed_call && faulty.kind != FAULT_OUTAGE))
        return SKUA_OK;
    if (faulty.kind == FAULT_DOUBT)
        *is_in_doubt = true;
    else if (faulty.kind == FAULT_CANCEL)
        faulty.query->cancelled = true;
    else if (faulty.kind == FAULT_NO_MEMORY)
        faulty.query->budget.limit_bytes = 1;
    else
        return skua_fail(cx, SKUA_IO_ERROR, "the store is out of order");
    return SKUA_OK;
}

static void submit(skua_store *store, skua_read *read) {
    skua_ctx cx = {0};
    if (count_call(&cx, false, NULL) == SKUA_OK)
        skua_local_store()->submit(store, read);
    else
        skua_read_complete(read, &cx.error);
}

static skua_status read_piece(skua_ctx *cx, skua_open_file *file, skua_piece piece, uint8_t *out) {
    SKUA_TRY(count_call(cx, false, NULL));
    return skua_local_store()->read_piece(cx, file, piece, out);
}

static skua_status list(skua_ctx *cx, skua_store *store, skua_arena *arena, const skua_folder *folder,
                        skua_objects *out) {
    SKUA_TRY(count_call(cx, false, NULL));
    return skua_local_store()->list(cx, store, arena, folder, out);
}

static skua_status append(skua_ctx *cx, skua_upload *upload, skua_bytes bytes) {
    return skua_upload_append(cx, SKUA_CONTAINER(upload, faulty_upload, base)->real, bytes);
}

static skua_status commit(skua_ctx *cx, skua_upload *upload, bool *is_done) {
    bool is_in_doubt = false;
    SKUA_TRY(count_call(cx, true, &is_in_doubt));
    SKUA_TRY(skua_upload_commit(cx, SKUA_CONTAINER(upload, faulty_upload, base)->real, is_done));
    return is_in_doubt ? skua_fail(cx, SKUA_OUTCOME_UNKNOWN, "the store is out of order") : SKUA_OK;
}

static skua_status open_upload(skua_ctx *cx, skua_store *store, skua_arena *arena, const skua_file *file,
                               skua_write_mode mode, skua_upload **out) {
    static const skua_upload_ops ops = {.append = append, .commit = commit};
    SKUA_TRY(count_call(cx, false, NULL));
    faulty_upload *self = SKUA_NEW(arena, faulty_upload);
    self->base = (skua_upload){&ops, mode};
    *out = &self->base;
    return skua_local_store()->open_upload(cx, store, arena, file, mode, &self->real);
}

static skua_status delete_files(skua_ctx *cx, skua_store *store, const skua_file *files, size_t count) {
    SKUA_TRY(count_call(cx, false, NULL));
    return skua_local_store()->delete_files(cx, store, files, count);
}

void faulty_store_arm(skua_query *query, fault_kind kind, uint32_t call) {
    faulty.store = (skua_store){.is_immediate = true,
                                .submit = submit,
                                .open = skua_local_store()->open,
                                .read_piece = read_piece,
                                .close = skua_local_store()->close,
                                .list = list,
                                .open_upload = open_upload,
                                .delete_files = delete_files};
    faulty.query = query;
    faulty.kind = kind;
    faulty.harmed_call = call;
    faulty.calls = 0;
    skua_store_register("file", &faulty.store);
}

bool faulty_store_disarm(void) {
    skua_store_register("file", NULL);
    return faulty.calls >= faulty.harmed_call;
}
