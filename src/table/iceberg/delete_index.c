/* Each list is sorted by scope, then by key columns, then newest first. The files that apply to a data file are so the
 * first few of a run that a binary search finds. */
#include "table/iceberg/delete_index.h"

#include <stdlib.h>

#include "table/iceberg/delete_key.h"
#include "table/iceberg/delete_loader.h"

typedef SKUA_LIST(skua_delete_file *) delete_files;

/* The equality delete files of one scope and key, which share a table of keys. */
typedef struct key_group {
    skua_delete_file **files;
    uint32_t count;
    const skua_error *key_error; /* why its key cannot be read; that matters only if a data file needs the group */
    uint32_t asked_count;        /* the first so many */
    uint32_t loaded_count;       /* likewise, as far as was noticed */
} key_group;

struct skua_delete_index {
    skua_arena *arena;
    const skua_iceberg_metadata *metadata;
    skua_delete_loader *loader;
    delete_files by_path; /* vectors, and position delete files for one data file */
    delete_files by_partition;
    delete_files by_key;
    delete_files group_heads; /* the first file of each group */
    SKUA_LIST(key_group) groups;
};

typedef struct needed_keys {
    key_group *group;
    uint32_t file_count;
} needed_keys;

/* The deletes of one data file. */
typedef struct file_deletes {
    skua_deletes base;
    skua_delete_loader *loader;
    const char *path;
    int64_t sequence_number;
    delete_files positions;
    uint32_t loaded_count; /* of `positions`, as far as was noticed */
    SKUA_LIST(needed_keys) keys;
} file_deletes;

/* ---- What the scan calls ---- */

static bool are_loaded(skua_deletes *deletes) {
    file_deletes *self = SKUA_CONTAINER(deletes, file_deletes, base);
    for (; self->loaded_count < self->positions.count; self->loaded_count++)
        if (!self->positions.items[self->loaded_count]->is_loaded)
            return false;
    SKUA_EACH(needed, self->keys)
        for (key_group *group = needed->group; group->loaded_count < needed->file_count; group->loaded_count++)
            if (!group->files[group->loaded_count]->is_loaded)
                return false;
    return true;
}

static skua_status mark_positions(skua_ctx *cx, skua_deletes *deletes, uint64_t *bits, int64_t row_count) {
    const file_deletes *self = SKUA_CONTAINER(deletes, file_deletes, base);
    SKUA_EACH(file, self->positions) {
        SKUA_TRY(skua_delete_file_mark(cx, *file, self->path, bits, row_count));
        if ((*file)->entry.data_path)
            skua_delete_loader_let_go(self->loader, *file);
    }
    return SKUA_OK;
}

static void clear_deleted_keys(skua_arena *scratch, const skua_deletes *deletes, const skua_vector *columns,
                               uint32_t count, uint8_t *is_live) {
    const file_deletes *self = (const file_deletes *)deletes;
    SKUA_EACH(needed, self->keys) {
        const skua_delete_file *head = needed->group->files[0];
        skua_positions positions = head->key->positions;
        skua_vector *key = SKUA_TAKE_ARRAY(scratch, skua_vector, positions.count);
        for (uint32_t index = 0; index < positions.count; index++)
            key[index] = columns[positions.items[index]];
        skua_delete_keys_clear(scratch, head->keys, key, count, self->sequence_number, is_live);
    }
}

/* ---- Filling ---- */

static void unload_files(void *object) {
    skua_delete_index *index = object;
    SKUA_EACH(file, index->by_path)
        skua_delete_file_unload(*file);
    SKUA_EACH(file, index->by_partition)
        skua_delete_file_unload(*file);
    SKUA_EACH(file, index->by_key)
        skua_delete_file_unload(*file);
}

skua_delete_index *skua_delete_index_new(skua_arena *arena, const skua_iceberg_metadata *metadata,
                                         skua_delete_reading reading, skua_signal *wake) {
    skua_delete_index *index = SKUA_NEW(arena, skua_delete_index);
    index->arena = skua_arena_child(arena);
    index->metadata = metadata;
    skua_arena_defer(arena, unload_files, index);
    index->loader = skua_delete_loader_new(arena, reading, wake);
    return index;
}

/* With a NUL after them. */
static skua_bytes copy_bytes(skua_arena *arena, skua_bytes bytes) {
    if (bytes.data)
        bytes.data = (const uint8_t *)skua_arena_text(arena, (const char *)bytes.data, bytes.size);
    return bytes;
}

static const char *copy_text(skua_arena *arena, const char *text) {
    return (const char *)copy_bytes(arena, skua_bytes_of(text)).data;
}

/* Version 1 cannot remove a partition field, only make it void. */
static skua_status check_sequence_number(skua_ctx *cx, const skua_data_file *file) {
    return file->sequence_number >= 0
               ? SKUA_OK
               : skua_fail(cx, SKUA_DATA_CORRUPTED, "the manifest entry of \"%s\" has no sequence number", file->path);
}

static void add_file(skua_delete_index *index, const skua_partition_spec *spec, const skua_data_file *listed,
                     int64_t row_count) {
    skua_arena *arena = index->arena;
    skua_delete_file *file = SKUA_NEW(arena, skua_delete_file);
    skua_delete_entry *entry = &file->entry;
    file->file = skua_iceberg_file(arena, index->metadata, listed->path, listed->size_bytes);
    file->is_avro = listed->is_avro;
    file->row_count = row_count;
    file->refusal = copy_text(arena, listed->refusal);
    file->sequence_number = listed->sequence_number;
    *entry = *listed->deletes;
    entry->data_path = copy_text(arena, entry->data_path);
    entry->least_path = copy_bytes(arena, entry->least_path);
    entry->greatest_path = copy_bytes(arena, entry->greatest_path);
    bool has_key = entry->kind == SKUA_EQUALITY_DELETES;
    if (has_key)
        entry->key_ids.items = skua_arena_copy(arena, entry->key_ids.items, entry->key_ids.count * sizeof(int32_t));
    file->scope = entry->data_path                              ? skua_bytes_of(entry->data_path)
                  : has_key && skua_spec_is_unpartitioned(spec) ? skua_bytes_of("")
                                                                : copy_bytes(arena, listed->partition_key);
    delete_files *list = has_key ? &index->by_key : entry->data_path ? &index->by_path : &index->by_partition;
    SKUA_PUSH(arena, list, file);
}

skua_status skua_delete_index_add(skua_ctx *cx, skua_delete_index *index, const skua_file_batch *batch) {
    for (const skua_data_file *file = batch->files; file < batch->files + batch->count; file++) {
        SKUA_TRY(check_sequence_number(cx, file));
        add_file(index, batch->spec, file, batch->row_counts[file - batch->files]);
    }
    return SKUA_OK;
}

/* ---- Sealing ---- */

static int compare_bytes(skua_bytes a, skua_bytes b) {
    size_t shared = SKUA_MIN(a.size, b.size);
    int order = shared > 0 ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

static skua_bytes key_ids_of(const skua_delete_file *file) {
    return (skua_bytes){(const uint8_t *)file->entry.key_ids.items, file->entry.key_ids.count * sizeof(int32_t)};
}

static int compare_groups(const skua_delete_file *a, const skua_delete_file *b) {
    int order = compare_bytes(a->scope, b->scope);
    return order ? order : compare_bytes(key_ids_of(a), key_ids_of(b));
}

static int compare_files(const void *a_item, const void *b_item) {
    const skua_delete_file *a = *(skua_delete_file *const *)a_item;
    const skua_delete_file *b = *(skua_delete_file *const *)b_item;
    int order = compare_groups(a, b);
    return order ? order : (a->sequence_number < b->sequence_number) - (a->sequence_number > b->sequence_number);
}

static void sort_files(delete_files files) {
    if (files.count > 1)
        qsort((void *)files.items, files.count, sizeof(skua_delete_file *), compare_files);
}

/* `known` holds a file for each distinct key so far. */
static skua_status find_key(skua_ctx *cx, skua_key_finder *finder, delete_files *known, skua_delete_file *file) {
    SKUA_EACH(other, *known) {
        if (compare_bytes(key_ids_of(*other), key_ids_of(file)) == 0) {
            file->key = (*other)->key;
            return SKUA_OK;
        }
    }
    SKUA_TRY(skua_find_delete_key(cx, finder, file, &file->key));
    SKUA_PUSH(finder->fields.arena, known, file);
    return SKUA_OK;
}

static skua_status add_group(skua_ctx *cx, skua_delete_index *index, skua_key_finder *finder, delete_files *known,
                             skua_delete_file **files) {
    key_group group = {.files = files};
    if (find_key(cx, finder, known, files[0]) == SKUA_OK)
        files[0]->keys = skua_delete_keys_new(index->arena, files[0]->key->layout);
    else
        group.key_error = skua_arena_copy(index->arena, &cx->error, sizeof cx->error);
    SKUA_PUSH(index->arena, &index->group_heads, files[0]);
    SKUA_PUSH(index->arena, &index->groups, group);
    return skua_poll(cx);
}

skua_status skua_delete_index_seal(skua_ctx *cx, skua_delete_index *index, skua_key_columns *out) {
    sort_files(index->by_path);
    sort_files(index->by_partition);
    sort_files(index->by_key);
    skua_key_finder finder = {{index->arena, index->metadata}};
    delete_files known = {0};
    skua_delete_file *head = NULL;
    SKUA_EACH(file, index->by_key) {
        if (!head || compare_groups(head, *file) != 0) {
            head = *file;
            SKUA_TRY(add_group(cx, index, &finder, &known, file));
        }
        (*file)->key = head->key;
        (*file)->keys = head->keys;
        index->groups.items[index->groups.count - 1].count++;
    }
    *out = finder.columns;
    return SKUA_OK;
}

/* ---- Asking ---- */

/* The first file whose scope does not come before `scope`. */
static uint32_t first_in_scope(delete_files files, skua_bytes scope) {
    uint32_t low = 0;
    for (uint32_t high = files.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (compare_bytes(files.items[middle]->scope, scope) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_in_scope(delete_files files, uint32_t index, skua_bytes scope) {
    return index < files.count && compare_bytes(files.items[index]->scope, scope) == 0;
}

static bool may_name(const skua_delete_entry *entry, skua_bytes path) {
    return !entry->least_path.data ||
           (compare_bytes(entry->least_path, path) <= 0 && compare_bytes(path, entry->greatest_path) <= 0);
}

/* Positions may be deleted by the commit that adds their rows. */
static void add_position_files(skua_ctx *cx, skua_arena *arena, delete_files files, skua_bytes scope,
                               file_deletes *deletes) {
    skua_bytes path = skua_bytes_of(deletes->path);
    for (uint32_t at = first_in_scope(files, scope);
         is_in_scope(files, at, scope) && files.items[at]->sequence_number >= deletes->sequence_number; at++)
        if (!cx->query->settings.file_pruning_enabled || may_name(&files.items[at]->entry, path))
            SKUA_PUSH(arena, &deletes->positions, files.items[at]);
}

/* A vector holds all of its data file's deleted positions, so position delete files no longer count. */
static skua_status find_positions(skua_ctx *cx, skua_delete_index *index, skua_bytes partition, file_deletes *deletes) {
    add_position_files(cx, index->arena, index->by_path, skua_bytes_of(deletes->path), deletes);
    skua_delete_file *vector = NULL;
    SKUA_EACH(file, deletes->positions) {
        if ((*file)->entry.kind != SKUA_DELETION_VECTOR)
            continue;
        if (vector)
            return skua_fail(cx, SKUA_DATA_CORRUPTED, "data file \"%s\" has two deletion vectors, in \"%s\" and \"%s\"",
                             deletes->path, vector->file.path, (*file)->file.path);
        vector = *file;
    }
    if (vector) {
        deletes->positions.items[0] = vector;
        deletes->positions.count = 1;
    } else {
        add_position_files(cx, index->arena, index->by_partition, partition, deletes);
    }
    SKUA_EACH(file, deletes->positions)
        SKUA_TRY(skua_delete_loader_ask(cx, index->loader, *file));
    return SKUA_OK;
}

/* Keys are deleted only from earlier commits, so that one commit can replace a row. */
static uint32_t count_newer_files(const key_group *group, int64_t sequence_number) {
    uint32_t low = 0;
    for (uint32_t high = group->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (group->files[middle]->sequence_number > sequence_number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static skua_status find_keys(skua_ctx *cx, skua_delete_index *index, skua_bytes scope, file_deletes *deletes) {
    for (uint32_t at = first_in_scope(index->group_heads, scope); is_in_scope(index->group_heads, at, scope); at++) {
        key_group *group = &index->groups.items[at];
        uint32_t count = count_newer_files(group, deletes->sequence_number);
        if (count == 0)
            continue;
        if (group->key_error) {
            cx->error = *group->key_error;
            return SKUA_FAILED;
        }
        SKUA_PUSH(index->arena, &deletes->keys, {group, count});
        SKUA_EACH(position, group->files[0]->key->positions)
            SKUA_PUSH(index->arena, &deletes->base.keys, *position);
        for (; group->asked_count < count; group->asked_count++)
            SKUA_TRY(skua_delete_loader_ask(cx, index->loader, group->files[group->asked_count]));
    }
    return SKUA_OK;
}

static bool has_newer_file(delete_files files, skua_bytes scope, int64_t least_sequence_number) {
    for (uint32_t at = first_in_scope(files, scope); is_in_scope(files, at, scope); at++)
        if (files.items[at]->sequence_number >= least_sequence_number)
            return true;
    return false;
}

bool skua_delete_index_may_apply(const skua_delete_index *index, const skua_data_file *data) {
    int64_t number = data->sequence_number;
    return number < 0 || number == INT64_MAX || has_newer_file(index->by_path, skua_bytes_of(data->path), number) ||
           has_newer_file(index->by_partition, data->partition_key, number) ||
           has_newer_file(index->group_heads, skua_bytes_of(""), number + 1) ||
           has_newer_file(index->group_heads, data->partition_key, number + 1);
}

skua_status skua_delete_index_find(skua_ctx *cx, skua_delete_index *index, const skua_data_file *data,
                                   skua_deletes **out) {
    static const skua_deletes_ops ops = {are_loaded, mark_positions, clear_deleted_keys};
    file_deletes found = {{&ops}, index->loader, data->path, data->sequence_number};
    *out = NULL;
    SKUA_TRY(check_sequence_number(cx, data));
    SKUA_TRY(find_positions(cx, index, data->partition_key, &found));
    SKUA_TRY(find_keys(cx, index, skua_bytes_of(""), &found));
    SKUA_TRY(find_keys(cx, index, data->partition_key, &found));
    found.base.has_positions = found.positions.count > 0;
    if (found.positions.count + found.keys.count == 0)
        return SKUA_OK;
    found.path = copy_text(index->arena, data->path);
    *out = skua_arena_copy(index->arena, &found, sizeof found);
    return SKUA_OK;
}
