#include "table/paimon/index_file.h"

/* No manifest states the file's size, and only a read of its end may ask for more than there is. */
enum { FIRST_READ_BYTES = 64 * 1024, USUAL_HEAD_BYTES = 4096 };

/* So many cost less than one more request to an object store. */
enum { MOST_REMOTE_BYTES_READ_WHOLE = 1 << 20 };

static skua_status fetch(skua_ctx *cx, skua_arena *arena, const skua_paimon_index_file *file, skua_read read,
                         skua_signal *wake, skua_cached **pending, const skua_file_contents **out) {
    read.file = file->file;
    read.counters = file->counters;
    skua_cached *held = *pending ? *pending : skua_cached_new(arena);
    *pending = NULL;
    SKUA_TRY(skua_paimon_advance(cx, &(skua_paimon_reading){"index", NULL, read}, wake, held));
    *out = held->value;
    if (*out)
        SKUA_COUNT(cx, file->counters, index_bytes_read, (*out)->bytes.size);
    else
        *pending = held;
    return SKUA_OK;
}

static skua_status next_read(skua_ctx *cx, const skua_paimon_index_file *file, skua_read *out) {
    *out = (skua_read){.kind = SKUA_READ_RANGE, .length = USUAL_HEAD_BYTES};
    if (file->start.data)
        return skua_paimon_index_head_size(cx, file->start, file->size_bytes, &out->length);
    if (file->size_bytes == 0)
        *out = (skua_read){.kind = SKUA_READ_TAIL, .length = FIRST_READ_BYTES};
    else if (file->size_bytes <= MOST_REMOTE_BYTES_READ_WHOLE && !skua_local_path(file->file.path))
        out->length = file->size_bytes;
    return SKUA_OK;
}

skua_status skua_paimon_index_file_open(skua_ctx *cx, skua_arena *arena, skua_paimon_index_file *file,
                                        skua_signal *wake) {
    if (file->embedded.data) {
        file->start = file->embedded;
        file->size_bytes = file->embedded.size;
    }
    while (!file->has_head) {
        skua_read read;
        SKUA_TRY(next_read(cx, file, &read));
        if (file->start.data && read.length <= file->start.size) {
            SKUA_TRY(skua_paimon_index_head_decode(cx, arena, file->start, file->size_bytes, &file->entries));
            file->has_head = true;
            break;
        }
        const skua_file_contents *contents;
        SKUA_TRY(fetch(cx, arena, file, read, wake, &file->pending, &contents));
        if (!contents)
            break;
        if (contents->bytes.size == 0)
            return skua_fail(cx, SKUA_DATA_CORRUPTED, "it is empty");
        file->size_bytes = read.kind == SKUA_READ_TAIL ? contents->object_size : file->size_bytes;
        if (read.kind == SKUA_READ_RANGE || contents->bytes.size == file->size_bytes)
            file->start = contents->bytes;
    }
    return SKUA_OK;
}

skua_status skua_paimon_index_file_fetch(skua_ctx *cx, skua_arena *arena, const skua_paimon_index_file *file,
                                         const skua_paimon_index_entry *entry, skua_signal *wake, skua_cached **pending,
                                         skua_bytes *out) {
    if (entry->size == 0 || (uint64_t)entry->offset + entry->size <= file->start.size) {
        *out = (skua_bytes){file->start.data + SKUA_MIN(entry->offset, file->start.size), entry->size};
        return SKUA_OK;
    }
    const skua_file_contents *contents;
    SKUA_TRY(fetch(cx, arena, file,
                   (skua_read){.kind = SKUA_READ_RANGE, .offset = entry->offset, .length = entry->size}, wake, pending,
                   &contents));
    if (contents)
        *out = contents->bytes;
    return SKUA_OK;
}

bool skua_paimon_index_is_to_blame(const skua_ctx *cx) {
    skua_error_code code = cx->error.code;
    return code == SKUA_DATA_CORRUPTED || code == SKUA_NOT_SUPPORTED || code == SKUA_UNDEFINED_FILE;
}
