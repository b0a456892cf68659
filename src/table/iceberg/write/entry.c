#include "table/iceberg/write/entry.h"

skua_entry skua_entry_make(skua_file_content content, const char *path, const char *format, int32_t spec_id) {
    return (skua_entry){.content = content,
                        .path = path,
                        .format = format,
                        .spec_id = spec_id,
                        .sort_order_id = -1,
                        .vector_offset = -1,
                        .vector_size = -1,
                        .status = SKUA_ENTRY_ADDED,
                        .snapshot_id = -1,
                        .sequence_number = -1,
                        .file_sequence_number = -1,
                        .first_row_id = -1};
}

static void keep_bytes(skua_arena *arena, skua_bytes *bytes) {
    if (bytes->data)
        bytes->data = skua_arena_copy(arena, bytes->data, bytes->size);
}

#define KEEP_LIST(arena, list) \
    ((list).capacity = (list).count, \
     (list).items = (list).count ? skua_arena_copy(arena, (list).items, (list).count * sizeof *(list).items) : NULL)

skua_entry skua_entry_copy(skua_arena *arena, const skua_entry *entry) {
    skua_entry copy = *entry;
    copy.path = skua_arena_copy_text(arena, entry->path);
    copy.format = skua_arena_copy_text(arena, entry->format);
    copy.data_path = skua_arena_copy_text(arena, entry->data_path);
    KEEP_LIST(arena, copy.partition);
    KEEP_LIST(arena, copy.metrics);
    KEEP_LIST(arena, copy.split_offsets);
    KEEP_LIST(arena, copy.equality_ids);
    keep_bytes(arena, &copy.key_metadata);
    SKUA_EACH(value, copy.partition)
        *value = skua_value_copy(arena, value);
    SKUA_EACH(metric, copy.metrics) {
        keep_bytes(arena, &metric->lower);
        keep_bytes(arena, &metric->upper);
    }
    return copy;
}
