#include "table/scan/row_group.h"

#include <stdlib.h>

#include "io/file_cache/file_cache.h"
#include "table/scan/decoded.h"
#include "table/scan/probe.h"
#include "table/scan/pruning.h"

enum { BYTES_ABSENT, BYTES_LOADING, BYTES_READY };

/* Spare bytes cost less than a request, but one very long request is slower than several side by side. */
enum { LARGEST_MERGED_GAP_BYTES = 512 * 1024, LARGEST_MERGED_READ_BYTES = 16 * 1024 * 1024 };

/* In one read, a smaller chunk costs less than its headers would by themselves. */
enum { SMALLEST_PAGED_CHUNK_BYTES = 32 * 1024 };

skua_row_group *skua_row_group_new(skua_ctx *cx, skua_data_file *file, uint32_t index) {
    skua_arena arena = skua_arena_for(cx);
    skua_row_group *group = SKUA_NEW(&arena, skua_row_group);
    group->arena = arena;
    group->file = file;
    group->index = index;
    group->first_row = file->avro ? 0 : file->footer->row_groups[index].first_row;
    group->row_count = file->avro ? file->row_count : file->footer->row_groups[index].row_count;
    return group;
}

void skua_row_group_free(skua_row_group *group) {
    skua_arena arena = group->arena;
    skua_arena_release(&arena);
}

skua_status skua_fail_in_chunk(skua_ctx *cx, const skua_row_group *group, uint32_t column) {
    if (cx->error.code != SKUA_CANCELLED)
        skua_error_prefix(cx, "Parquet file \"%s\", row group %u, column \"%s\"", group->file->split->file.path,
                          group->index, group->file->spec->fields[column]->name);
    return SKUA_FAILED;
}

static skua_status fail_in_part(skua_ctx *cx, const skua_row_group *group, uint32_t index) {
    return skua_fail_in_chunk(cx, group, group->file->matched.parts.items[index].column);
}

static void mark_needed(skua_row_group *group, skua_positions columns) {
    SKUA_EACH(position, columns) {
        const skua_file_column *owner = &group->file->matched.columns[*position];
        for (uint32_t index = 0; index < owner->part_count; index++)
            group->parts[owner->first_part + index].is_needed = true;
    }
}

static void release_read(void *read) {
    skua_read_release(read);
}

static void release_chunk(void *chunk) {
    skua_parquet_chunk_release(chunk);
}

static skua_file as_opened(const skua_data_file *file) {
    skua_file opened = file->split->file;
    opened.version = file->tail_read.tail->contents.version;
    return opened;
}

static bool is_in_file_cache(skua_ctx *cx, const skua_data_file *file) {
    skua_file opened = as_opened(file);
    return skua_file_cache_holds(cx, &opened);
}

skua_read *skua_row_group_new_read(skua_row_group *group, uint64_t offset) {
    const skua_data_file *file = group->file;
    skua_read *read = SKUA_NEW(&group->arena, skua_read);
    *read = (skua_read){.file = as_opened(file),
                        .kind = SKUA_READ_RANGE,
                        .offset = offset,
                        .signal = group->is_immediate ? NULL : file->signal,
                        .counters = file->spec->request->counters};
    skua_arena_defer(&group->arena, release_read, read);
    return read;
}

skua_status skua_row_group_submit(skua_ctx *cx, const skua_row_group *group, skua_read *read) {
    SKUA_TRY(skua_read_submit(cx, read));
    return group->is_immediate ? skua_read_wait(cx, read) : SKUA_OK;
}

static int compare_offsets(const void *a, const void *b) {
    uint64_t a_offset = (*(skua_group_part *const *)a)->offset;
    uint64_t b_offset = (*(skua_group_part *const *)b)->offset;
    return (a_offset > b_offset) - (a_offset < b_offset);
}

static bool can_extend(const skua_read *read, const skua_group_part *part) {
    return part->offset <= read->offset + read->length + LARGEST_MERGED_GAP_BYTES &&
           part->offset + part->size - read->offset <= LARGEST_MERGED_READ_BYTES;
}

static skua_status plan_reads(skua_ctx *cx, skua_arena *scratch, skua_row_group *group) {
    const skua_data_file *file = group->file;
    skua_group_part **unread = SKUA_TAKE_ARRAY(scratch, skua_group_part *, file->matched.parts.count);
    size_t count = 0;
    for (skua_group_part *part = group->parts; part < group->parts + file->matched.parts.count; part++) {
        if (!part->is_needed || part->decoded || part->chunk.fetch)
            continue;
        const uint8_t *in_tail = skua_tail_bytes_at(file->tail_read.tail, part->offset);
        if (in_tail) {
            part->chunk.bytes = (skua_bytes){in_tail, part->size};
            part->state = BYTES_READY;
        } else {
            unread[count++] = part;
        }
    }
    qsort((void *)unread, count, sizeof(skua_group_part *), compare_offsets);

    skua_read *read = NULL;
    for (size_t index = 0; index < count; index++) {
        skua_group_part *part = unread[index];
        if (!read || group->is_immediate || !can_extend(read, part)) {
            read = skua_row_group_new_read(group, part->offset);
            if (!group->is_immediate)
                SKUA_PUSH(&group->arena, &group->fetches, read);
        }
        read->length = SKUA_MAX(read->length, part->offset + part->size - read->offset);
        part->read = read;
    }
    SKUA_EACH(fetch, group->fetches) {
        group->fetch_bytes += (*fetch)->length;
        SKUA_TRY(skua_read_submit(cx, *fetch));
    }
    return SKUA_OK;
}

static skua_status work_ahead(skua_ctx *cx, skua_decompressor *decompressor, skua_parquet_chunk *chunk);

static void close_file(void *object) {
    skua_row_group *group = object;
    group->piece_store->close(&group->opened);
}

static skua_status fetch_pages(skua_ctx *cx, skua_parquet_chunk *chunk, size_t offset, size_t size, uint8_t *out) {
    const skua_group_part *part = SKUA_CONTAINER(chunk, skua_group_part, chunk);
    skua_row_group *group = part->group;
    skua_piece piece = {part->offset + offset, size, group->file->is_sparse ? 0 : part->offset + part->size};
    SKUA_COUNT(cx, group->file->spec->request->counters, bytes_read, size);
    return group->piece_store->read_piece(cx, &group->opened, piece, out);
}

static skua_status consider_paging(skua_ctx *cx, skua_row_group *group, skua_group_part *part) {
    const skua_data_file *file = group->file;
    if (!file->is_immediate || part->decoded || part->size < SMALLEST_PAGED_CHUNK_BYTES ||
        skua_tail_bytes_at(file->tail_read.tail, part->offset))
        return SKUA_OK;
    if (!group->piece_store) {
        skua_store *store = NULL;
        skua_file opened = as_opened(file);
        SKUA_TRY(skua_store_for_path(cx, opened.path, &store));
        if (!store->open)
            return SKUA_OK;
        SKUA_TRY(store->open(cx, &opened, &group->opened));
        SKUA_COUNT(cx, file->spec->request->counters, requests, 1);
        group->piece_store = store;
        skua_arena_defer(&group->arena, close_file, group);
    }
    part->chunk.bytes.size = part->size;
    part->chunk.fetch = fetch_pages;
    part->state = BYTES_READY;
    return SKUA_OK;
}

static skua_status lay_out_chunks(skua_ctx *cx, skua_row_group *group, const skua_parquet_chunk_info *infos) {
    const skua_scan_spec *spec = group->file->spec;
    group->parts = SKUA_NEW_ARRAY(&group->arena, skua_group_part, group->file->matched.parts.count);
    mark_needed(group, spec->output);
    mark_needed(group, spec->slot_columns);
    mark_needed(group, group->file->key_columns);
    for (uint32_t filter = 0; filter < spec->request->filters.count; filter++)
        if (!group->filter_holds[filter])
            mark_needed(group, spec->filter_columns[filter]);

    for (uint32_t index = 0; index < group->file->matched.parts.count; index++) {
        skua_group_part *part = &group->parts[index];
        if (!part->is_needed)
            continue;
        skua_arena_defer(&group->arena, release_chunk, &part->chunk);
        part->offset = infos[index].offset;
        part->size = infos[index].size;
        group->chunk_bytes += part->size;
        const skua_file_part *wanted = &group->file->matched.parts.items[index];
        if (skua_parquet_chunk_init(cx, &infos[index], wanted->gives_values ? &wanted->conversion : NULL,
                                    &part->chunk) != SKUA_OK)
            return fail_in_part(cx, group, index);
        part->group = group;
        part->chunk.while_busy = work_ahead;
    }
    return SKUA_OK;
}

/* The cheapest kind goes first. */
static skua_status run_probes(skua_ctx *cx, skua_arena *scratch, skua_row_group *group,
                              const skua_parquet_chunk_info *infos) {
    const skua_settings *settings = &cx->query->settings;
    const struct {
        bool is_enabled;
        skua_status (*run)(skua_ctx *cx, skua_probe *probe);
    } kinds[] = {{settings->row_group_pruning_enabled, skua_probe_bloom_filters},
                 {settings->page_pruning_enabled, skua_probe_page_indexes},
                 {settings->row_group_pruning_enabled, skua_probe_dictionaries}};
    skua_probe probe = {scratch, group, infos, skua_open_conditions(scratch, group->file->spec, group->filter_holds)};
    while (group->probes_done < SKUA_COUNT_OF(kinds) && !group->is_skipped && !probe.is_waiting) {
        if (kinds[group->probes_done].is_enabled)
            SKUA_TRY(kinds[group->probes_done].run(cx, &probe));
        group->probes_done += !probe.is_waiting;
    }
    group->is_probing = probe.is_waiting && !group->is_skipped;
    return SKUA_OK;
}

skua_status skua_row_group_prepare(skua_ctx *cx, skua_row_group *group) {
    const skua_data_file *file = group->file;
    const skua_scan_spec *spec = file->spec;
    group->is_skipped = group->row_count == 0;
    if (group->is_skipped)
        return SKUA_OK;

    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    skua_parquet_chunk_info *infos = SKUA_NEW_ARRAY(&scratch, skua_parquet_chunk_info, file->matched.parts.count);
    for (uint32_t index = 0; index < file->matched.parts.count; index++)
        if (skua_parquet_describe_chunk(cx, file->footer, group->index, file->matched.parts.items[index].leaf,
                                        &infos[index]) != SKUA_OK)
            return fail_in_part(cx, group, index);

    bool is_in_memory = false;
    if (!group->is_probing) {
        group->filter_holds = skua_arena_copy(&group->arena, file->filter_holds, spec->request->filters.count);
        skua_group_fate fate = skua_judge_row_group(cx, &scratch, group, infos);
        group->is_skipped = fate != SKUA_GROUP_READ;
        if (fate == SKUA_GROUP_ANSWERED) {
            SKUA_COUNT(cx, spec->request->counters, row_groups_answered_from_metadata, 1);
            return SKUA_OK;
        }
        if (!group->is_skipped) {
            group->is_immediate = file->is_immediate || is_in_file_cache(cx, file);
            SKUA_TRY(lay_out_chunks(cx, group, infos));
            SKUA_TRY(skua_decoded_find(cx, group, &is_in_memory));
            for (uint32_t index = 0; index < file->matched.parts.count; index++)
                SKUA_TRY(consider_paging(cx, group, &group->parts[index]));
        }
    }
    group->fetches.count = group->fetches_done = 0;
    if (!group->is_skipped && !is_in_memory)
        SKUA_TRY(run_probes(cx, &scratch, group, infos));
    if (group->is_skipped && !spec->splits->repeats_files)
        SKUA_COUNT(cx, spec->request->counters, row_groups_skipped, 1);
    if (group->is_skipped || group->is_probing)
        return SKUA_OK;
    if (spec->counts_files)
        SKUA_COUNT(cx, spec->request->counters, row_groups_scanned, 1);
    return plan_reads(cx, &scratch, group);
}

static int64_t first_unmasked(const skua_row_group *group, int64_t first, int64_t end) {
    const uint64_t *masked = group->file->masked_rows;
    for (uint64_t row = (uint64_t)(group->first_row + first); (int64_t)row < group->first_row + end;
         row += 64 - row % 64) {
        uint64_t left = ~masked[row / 64] >> row % 64;
        if (left)
            return SKUA_MIN((int64_t)row + __builtin_ctzll(left) - group->first_row, end);
    }
    return end;
}

skua_row_range skua_row_group_next_rows(const skua_row_group *group, int64_t first, int64_t end) {
    if (group->file->is_sparse)
        first = first_unmasked(group, first, end);
    if (group->ranges.count == 0)
        return (skua_row_range){first, end};
    uint32_t low = 0;
    for (uint32_t high = group->ranges.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (group->ranges.items[middle].end <= first)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == group->ranges.count || group->ranges.items[low].first >= end || first == end)
        return (skua_row_range){end, end};
    return (skua_row_range){SKUA_MAX(first, group->ranges.items[low].first),
                            SKUA_MIN(end, group->ranges.items[low].end)};
}

bool skua_row_group_is_ready(skua_row_group *group) {
    while (group->fetches_done < group->fetches.count && skua_read_is_done(group->fetches.items[group->fetches_done]))
        group->fetches_done++;
    return group->fetches_done == group->fetches.count;
}

/* A second worker waits for the first only as long as its own read would have taken. */
static skua_status load_bytes(skua_ctx *cx, const skua_row_group *group, skua_group_part *part) {
    if (part->state == BYTES_READY)
        return SKUA_OK;
    SKUA_SCOPED(skua_guard) guard = skua_lock(&part->mutex);
    if (part->state == BYTES_READY)
        return SKUA_OK;
    part->state = BYTES_LOADING;
    bool is_unread = group->is_immediate && !skua_read_is_done(part->read);
    if ((is_unread && skua_row_group_submit(cx, group, part->read) != SKUA_OK) ||
        skua_read_result(cx, part->read) != SKUA_OK) {
        part->state = BYTES_ABSENT;
        return SKUA_FAILED;
    }
    part->chunk.bytes = (skua_bytes){part->read->bytes.data + (part->offset - part->read->offset), part->size};
    part->state = BYTES_READY;
    return SKUA_OK;
}

static bool is_busy(const skua_group_part *part) {
    return part->state == BYTES_LOADING || skua_parquet_chunk_is_busy(&part->chunk);
}

/* Workers that share a group want a chunk at the same moment. Rather than wait, one makes other chunks ready. If one
 * of those is damaged, its reader will say so. */
static skua_status work_ahead(skua_ctx *cx, skua_decompressor *decompressor, skua_parquet_chunk *chunk) {
    const skua_group_part *awaited = SKUA_CONTAINER(chunk, skua_group_part, chunk);
    skua_row_group *group = awaited->group;
    for (uint32_t index = 0; index < group->file->matched.parts.count && is_busy(awaited); index++) {
        skua_group_part *part = &group->parts[index];
        if (!part->is_needed || part->decoded || is_busy(part) || !skua_parquet_chunk_is_untouched(&part->chunk))
            continue;
        SKUA_TRY(load_bytes(cx, group, part));
        if (part->chunk.conversion && skua_parquet_chunk_load_dictionary(cx, decompressor, &part->chunk) != SKUA_OK)
            break;
    }
    return SKUA_OK;
}

skua_status skua_row_group_chunk(skua_ctx *cx, skua_decompressor *decompressor, skua_row_group *group, uint32_t part,
                                 skua_parquet_chunk **out) {
    skua_group_part *wanted = &group->parts[part];
    assert(wanted->is_needed);
    SKUA_TRY(work_ahead(cx, decompressor, &wanted->chunk));
    *out = &wanted->chunk;
    return load_bytes(cx, group, wanted);
}
