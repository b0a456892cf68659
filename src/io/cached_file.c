#include "io/cached_file.h"

#include "base/buffer.h"
#include "io/access.h"

skua_status skua_file_key_make(skua_ctx *cx, skua_cache_kind kind, const skua_file *file, skua_file_key *out) {
    skua_store *store;
    SKUA_TRY(skua_store_for_path(cx, file->path, &store));
    *out = (skua_file_key){.path = file->path, .is_local = store->is_immediate};
    out->identity.origin = store->origin ? store->origin(store, file) : 0;
    bool is_known = file->is_immutable && !store->is_immediate;
    if (is_known) {
        out->identity.size = file->size_hint;
    } else {
        out->identity.version = store->stamp ? store->stamp(store, file->path) : file->version;
        is_known = skua_version_is_strong(out->identity.version);
    }
    out->cache = is_known && cx->query->caches[kind] ? cx->query->caches[kind] : cx->query->own_cache;
    return SKUA_OK;
}

skua_status skua_file_key_hold(skua_ctx *cx, const skua_file_key *key, skua_bytes variant, skua_signal *wake,
                               skua_cached *out) {
    SKUA_SCOPED(skua_buffer) bytes = skua_buffer_for(cx);
    skua_buffer_append(&bytes, &key->identity, sizeof key->identity);
    skua_buffer_append(&bytes, key->path, strlen(key->path) + 1);
    skua_buffer_append(&bytes, variant.data, variant.size);
    SKUA_TRY(skua_buffer_check(cx, &bytes));
    skua_cache_hold(cx, key->cache, skua_buffer_bytes(&bytes), wake, out);
    return SKUA_OK;
}

skua_status skua_file_hold(skua_ctx *cx, skua_cache_kind kind, const skua_file *file, skua_bytes variant,
                           skua_signal *wake, skua_cached *out) {
    skua_file_key key;
    SKUA_TRY(skua_file_key_make(cx, kind, file, &key));
    return skua_file_key_hold(cx, &key, variant, wake, out);
}

static void release_read(void *read) {
    skua_read_release(read);
}

skua_status skua_load_read(skua_ctx *cx, skua_load *load, const skua_read *wanted, void **slot, skua_read **out) {
    skua_read *read = *slot;
    if (!read) {
        read = *slot = SKUA_NEW(load->scratch, skua_read);
        *read = *wanted;
        read->file.path = skua_arena_text(load->scratch, wanted->file.path, strlen(wanted->file.path));
        read->signal = load->signal;
        read->budget = load->arena->budget;
        skua_access_keep(load->scratch, read->file.access);
        skua_arena_defer(load->scratch, release_read, read);
        load->requests++;
        SKUA_TRY(skua_read_submit(cx, read));
    }
    *out = skua_read_is_done(read) ? read : NULL;
    if (!*out)
        return SKUA_OK;
    skua_read_count(read, &cx->query->totals, wanted->counters);
    return skua_read_result(cx, read);
}

skua_file_contents skua_read_keep(skua_arena *arena, skua_read *read) {
    skua_arena_adopt(arena, read->block);
    read->block = (skua_block){0};
    return (skua_file_contents){read->bytes, read->object_size, read->version};
}

skua_status skua_load_contents(skua_ctx *cx, const void *wanted, skua_load *load) {
    skua_read *read;
    SKUA_TRY(skua_load_read(cx, load, wanted, &load->state, &read));
    if (read) {
        skua_file_contents contents = skua_read_keep(load->arena, read);
        load->value = skua_arena_copy(load->arena, &contents, sizeof contents);
    }
    return SKUA_OK;
}
