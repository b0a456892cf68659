#include "table/scan/probe.h"

static skua_read *find_read(const skua_row_group *group, skua_parquet_range range) {
    SKUA_EACH(read, group->probes)
        if ((*read)->offset <= range.offset && range.offset + range.size <= (*read)->offset + (*read)->length)
            return *read;
    return NULL;
}

skua_status skua_probe_read(skua_ctx *cx, skua_probe *probe, skua_parquet_range range, skua_bytes *out) {
    skua_row_group *group = probe->group;
    *out = (skua_bytes){0};
    if (range.size == 0)
        return SKUA_OK;
    const uint8_t *in_tail = skua_tail_bytes_at(group->file->tail_read.tail, range.offset);
    if (in_tail) {
        *out = (skua_bytes){in_tail, range.size};
        return SKUA_OK;
    }
    skua_read *read = find_read(group, range);
    if (!read) {
        read = skua_row_group_new_read(group, range.offset);
        read->length = range.size;
        SKUA_PUSH(&group->arena, &group->probes, read);
        SKUA_TRY(skua_row_group_submit(cx, group, read));
    }
    if (!skua_read_is_done(read)) {
        SKUA_PUSH(&group->arena, &group->fetches, read);
        probe->is_waiting = true;
        return SKUA_OK;
    }
    SKUA_TRY(skua_read_result(cx, read));
    *out = (skua_bytes){read->bytes.data + (range.offset - read->offset), range.size};
    return SKUA_OK;
}

int32_t skua_probe_part(const skua_probe *probe, skua_column_id column) {
    const skua_data_file *file = probe->group->file;
    int32_t position = skua_column_position(file->spec->layout, column);
    if (position < 0 || !skua_file_column_is_leaf(&file->matched.columns[position]))
        return -1;
    uint32_t part = file->matched.columns[position].first_part;
    /* A condition may come from a filter that statistics have proved, and whose chunk is then not set up. */
    return probe->group->parts[part].is_needed ? (int32_t)part : -1;
}
