#include "table/iceberg/maintain/reach.h"

#include "base/overlap.h"
#include "base/parallel.h"
#include "io/true_name.h"
#include "io/upload.h"
#include "table/iceberg/avro_fields.h"
#include "table/iceberg/document.h"
#include "table/iceberg/manifest_cursor.h"

enum { ROUND_ENTRIES = 32 * 1024, GUESSED_ENTRIES = 512, LEAST_ENTRIES = 32, LISTS_AT_ONCE = 16, STATUS_DELETED = 2 };
static const double LISTS_SHARE = 0.2;

enum { STATUS, DATA_FILE, CONTENT, PATH, ROW_COUNT, SIZE, FIELD_COUNT };
static const skua_avro_wanted entry_fields[FIELD_COUNT] = {
    [STATUS] = {0, "status"},
    [DATA_FILE] = {2, "data_file"},
    [CONTENT] = {134, "content", &entry_fields[DATA_FILE]},
    [PATH] = {100, "file_path", &entry_fields[DATA_FILE]},
    [ROW_COUNT] = {103, "record_count", &entry_fields[DATA_FILE]},
    [SIZE] = {104, "file_size_in_bytes", &entry_fields[DATA_FILE]},
};

typedef struct walker {
    skua_reach *reach;
    skua_iceberg_metadata metadata;
    SKUA_LIST(const skua_json *) snapshots;
    _Atomic uint64_t done;

    skua_mutex mutex; /* guards all below, and the reach's `seen` and `damage` */
    skua_arena arena;
    skua_manifests manifests;
    skua_reached_files metadata_files;
    skua_arena round_arena;
    skua_reached_files round_files;
} walker;

static void walker_release(walker *self) {
    skua_arena_release(&self->round_arena);
    skua_arena_release(&self->arena);
}

/* What one thread needs to name files. */
typedef struct namer {
    skua_true_namer folders;
    skua_arena scratch;
} namer;

static void namer_release(namer *self) {
    skua_true_namer_release(&self->folders);
    skua_arena_release(&self->scratch);
}

static skua_status record(skua_ctx *cx, walker *self, skua_reached_file file, bool *is_new) {
    skua_u128 hash = skua_path_hash(file.true_name);
    SKUA_SCOPED(skua_guard) guard = skua_lock(&self->mutex);
    SKUA_TRY(skua_seen_files_put(cx, self->reach->seen, hash, is_new));
    if (!*is_new || !self->reach->found)
        return SKUA_OK;
    bool is_metadata = file.role >= SKUA_ROLE_MANIFEST;
    skua_arena *arena = is_metadata ? &self->arena : &self->round_arena;
    SKUA_PUSH(arena, is_metadata ? &self->metadata_files : &self->round_files,
              {skua_arena_copy_text(arena, file.path), skua_arena_copy_text(arena, file.true_name), file.role});
    return SKUA_OK;
}

static skua_status meet(skua_ctx *cx, walker *self, namer *names, const char *path, skua_file_role role, bool *is_new) {
    skua_reached_file file = {path, .role = role};
    SKUA_TRY(skua_true_name(cx, &names->scratch, &names->folders, path, &file.true_name));
    SKUA_TRY(record(cx, self, file, is_new));
    file.true_name =
        *is_new && !self->reach->is_for_deletion ? skua_link_target(&names->scratch, file.true_name) : NULL;
    bool is_target_new;
    return file.true_name ? record(cx, self, file, &is_target_new) : SKUA_OK;
}

/* A task that fails ends the query, and after a missing file the caller may want to try again. */
static skua_status excuse(skua_ctx *cx, walker *self, skua_status status) {
    bool is_missing = cx->error.code == SKUA_UNDEFINED_FILE, is_lenient = self->reach->is_for_deletion;
    if (status == SKUA_OK || (!is_missing && !(is_lenient && cx->error.code == SKUA_DATA_CORRUPTED)))
        return status;
    SKUA_SCOPED(skua_guard) guard = skua_lock(&self->mutex);
    if (!is_lenient || !is_missing)
        self->reach->damage = cx->error;
    return SKUA_OK;
}

static skua_status check_damage(skua_ctx *cx, const skua_reach *reach) {
    if (reach->is_for_deletion || reach->damage.code == SKUA_NO_ERROR)
        return SKUA_OK;
    cx->error = reach->damage;
    return SKUA_FAILED;
}

/* ---- Manifest lists ---- */

static skua_status add_manifest(skua_ctx *cx, walker *self, namer *names, skua_manifest manifest) {
    bool is_new;
    SKUA_TRY(meet(cx, self, names, manifest.file.path, SKUA_ROLE_MANIFEST, &is_new));
    if (!is_new)
        return SKUA_OK;
    SKUA_SCOPED(skua_guard) guard = skua_lock(&self->mutex);
    manifest.file.path = skua_arena_copy_text(&self->arena, manifest.file.path);
    manifest.summaries = NULL;
    SKUA_PUSH(&self->arena, &self->manifests, manifest);
    return SKUA_OK;
}

static skua_status read_list(skua_ctx *cx, walker *self, const skua_json *snapshot) {
    SKUA_SCOPED(namer) names = {.scratch = skua_arena_for(cx)};
    skua_iceberg_metadata metadata = self->metadata;
    SKUA_TRY(skua_iceberg_parse_snapshot(cx, &names.scratch, snapshot, &metadata.snapshot));
    bool is_new = true;
    if (metadata.snapshot.manifest_list)
        SKUA_TRY(meet(cx, self, &names, metadata.snapshot.manifest_list, SKUA_ROLE_MANIFEST_LIST, &is_new));
    skua_manifests manifests = {0};
    if (is_new)
        SKUA_TRY(skua_iceberg_read_manifest_list(cx, &names.scratch, &metadata, &manifests));
    SKUA_EACH(manifest, manifests)
        SKUA_TRY(add_manifest(cx, self, &names, *manifest));
    return skua_poll(cx);
}

static skua_status list_job(skua_ctx *cx, skua_arena *arena, void *context, uint32_t index) {
    walker *self = context;
    SKUA_TRY(excuse(cx, self, read_list(cx, self, self->snapshots.items[index])));
    skua_progress_count(skua_progress_part(self->reach->progress, 0, LISTS_SHARE), ++self->done, self->snapshots.count);
    return SKUA_OK;
}

/* ---- Manifests ---- */

typedef struct lane {
    skua_manifest_cursor cursor;
    bool is_open;
    namer names;
} lane;

typedef struct manifest_round {
    walker *walker;
    skua_manifest_reading reading;
    skua_arena arena;
    const skua_manifest *manifests;
    lane *lanes;
    uint32_t width;
} manifest_round;

static void manifest_round_release(manifest_round *round) {
    for (uint32_t index = 0; round->lanes && index < round->width; index++) {
        skua_manifest_cursor_release(&round->lanes[index].cursor);
        namer_release(&round->lanes[index].names);
    }
    skua_arena_release(&round->arena);
}

static void meet_data_file(walker *self, const char *path, const skua_avro_value *entry) {
    skua_file_id id = skua_file_id_of(path, (uint64_t)SKUA_MAX(skua_count_field(&entry[SIZE]), 0),
                                      skua_count_field(&entry[ROW_COUNT]));
    SKUA_SCOPED(skua_guard) guard = skua_lock(&self->mutex);
    self->reach->meets_data_file(self->reach, id);
}

static skua_status read_entries(skua_ctx *cx, walker *self, namer *names, const skua_manifest *manifest,
                                skua_bytes file) {
    SKUA_SCOPED(skua_manifest_reader) reader = {0};
    SKUA_TRY(skua_manifest_open(cx, &self->metadata, manifest, file, (skua_metric_columns){0}, false, &reader));
    const skua_avro_projection *projection = skua_manifest_project(&reader, entry_fields, FIELD_COUNT);
    for (;;) {
        skua_avro_value entry[FIELD_COUNT];
        SKUA_TRY(skua_manifest_next_entry(cx, &reader, projection, entry));
        if (reader.is_done)
            return SKUA_OK;
        if (skua_count_field(&entry[STATUS]) == STATUS_DELETED && !self->reach->includes_removed)
            continue;
        skua_arena_reset(&names->scratch);
        const char *path = skua_path_field(&names->scratch, &entry[PATH]);
        int64_t content = skua_code_field(&entry[CONTENT]);
        if (!path || content < SKUA_ROLE_DATA || content > SKUA_ROLE_EQUALITY_DELETES)
            return skua_fail(cx, SKUA_DATA_CORRUPTED, "manifest \"%s\": an entry has no valid content or file path",
                             manifest->file.path);
        if (content == SKUA_ROLE_DATA && self->reach->meets_data_file)
            meet_data_file(self, path, entry);
        bool is_new;
        SKUA_TRY(meet(cx, self, names, path, (skua_file_role)content, &is_new));
        SKUA_TRY(skua_poll(cx));
    }
}

static skua_status try_manifest(skua_ctx *cx, manifest_round *round, lane *own, const skua_manifest *manifest,
                                skua_step *step) {
    if (!own->is_open)
        SKUA_TRY(skua_manifest_cursor_open(cx, &round->reading, manifest, &own->cursor));
    own->is_open = true;
    const skua_file_contents *file = NULL;
    SKUA_TRY(skua_manifest_cursor_fetch(cx, &own->cursor, &file));
    if (file)
        return read_entries(cx, round->walker, &own->names, manifest, file->bytes);
    *step = SKUA_STEP_PARKED;
    return SKUA_OK;
}

static skua_status manifest_step(skua_ctx *cx, void *context, uint32_t lane_number, size_t item, skua_step *step) {
    manifest_round *round = context;
    walker *self = round->walker;
    lane *own = &round->lanes[lane_number];
    *step = SKUA_STEP_DONE;
    SKUA_TRY(excuse(cx, self, try_manifest(cx, round, own, &round->manifests[item], step)));
    if (*step == SKUA_STEP_PARKED)
        return SKUA_OK;
    skua_manifest_cursor_release(&own->cursor);
    own->cursor = (skua_manifest_cursor){0};
    own->is_open = false;
    skua_progress_count(skua_progress_part(self->reach->progress, LISTS_SHARE, 1), ++self->done, self->manifests.count);
    return SKUA_OK;
}

static skua_status read_round(skua_ctx *cx, walker *self, skua_manifests manifests) {
    SKUA_SCOPED(manifest_round)
    round = {self, skua_manifest_reading_make(&self->metadata, (skua_metric_columns){0}, false, NULL),
             skua_arena_for(cx), manifests.items};
    SKUA_TRY(skua_manifest_parallelism(cx, manifests, (uint32_t)cx->query->settings.threads, &round.width));
    round.lanes = SKUA_NEW_ARRAY(&round.arena, lane, round.width);
    for (uint32_t index = 0; index < round.width; index++)
        round.lanes[index].names.scratch = skua_arena_for(cx);
    return skua_parallel(cx, manifests.count, round.width, manifest_step, &round);
}

/* Where nobody is handed the paths, none are held, and one round does. */
static uint32_t round_size(const skua_ctx *cx, const walker *self, uint32_t first) {
    uint32_t count = 0;
    for (int64_t entries = 0; first + count < self->manifests.count; count++) {
        if (self->reach->found && entries >= ROUND_ENTRIES && count >= cx->query->settings.threads)
            break;
        int64_t listed = self->manifests.items[first + count].entry_count;
        entries += listed < 0 ? GUESSED_ENTRIES : SKUA_MIN(SKUA_MAX(listed, LEAST_ENTRIES), ROUND_ENTRIES);
    }
    return count;
}

static skua_status hand_over(skua_ctx *cx, walker *self, skua_reached_files files) {
    return files.count > 0 ? self->reach->found(cx, self->reach, files) : SKUA_OK;
}

static skua_status read_manifests(skua_ctx *cx, walker *self) {
    self->done = 0;
    for (uint32_t first = 0, count; first < self->manifests.count; first += count) {
        count = round_size(cx, self, first);
        SKUA_TRY(read_round(cx, self, (skua_manifests){self->manifests.items + first, count}));
        SKUA_TRY(check_damage(cx, self->reach));
        SKUA_TRY(hand_over(cx, self, self->round_files));
        skua_arena_reset(&self->round_arena);
        self->round_files = (skua_reached_files){0};
    }
    return SKUA_OK;
}

/* ---- The table's metadata ---- */

static bool is_walked(const walker *self, const skua_json *item) {
    int64_t id = SKUA_NO_SNAPSHOT;
    skua_iceberg_read_id(skua_json_get(item, "snapshot-id"), &id);
    return !self->reach->left_out || !skua_ancestry_snapshot(self->reach->left_out, id);
}

static skua_status meet_statistics(skua_ctx *cx, walker *self, const char *key) {
    SKUA_SCOPED(namer) names = {.scratch = skua_arena_for(cx)};
    const skua_json *array = skua_json_get(self->reach->source->root, key);
    SKUA_JSON_EACH(item, array) {
        const char *path = skua_json_text(&names.scratch, skua_json_get(item, "statistics-path"));
        bool is_new;
        if (path && is_walked(self, item))
            SKUA_TRY(meet(cx, self, &names, path, SKUA_ROLE_STATISTICS, &is_new));
    }
    return SKUA_OK;
}

static skua_status read_metadata(skua_ctx *cx, walker *self) {
    const skua_iceberg_source *source = self->reach->source;
    skua_table_state state;
    if (skua_iceberg_check_version(cx, source->root) != SKUA_OK ||
        skua_iceberg_choose_state(cx, &self->arena, source->root, NULL, &state) != SKUA_OK ||
        skua_iceberg_parse_metadata(cx, &self->arena, source->root, state, &self->metadata) != SKUA_OK)
        return skua_fail_in_table_metadata(cx, source->file.path);
    self->metadata.access = source->file.access;
    const skua_json *snapshots = skua_json_get(source->root, "snapshots");
    SKUA_JSON_EACH(snapshot, snapshots) {
        int64_t id;
        if (!skua_iceberg_read_id(skua_json_get(snapshot, "snapshot-id"), &id))
            return skua_iceberg_fail_missing(cx, "snapshots");
        if (is_walked(self, snapshot))
            SKUA_PUSH(&self->arena, &self->snapshots, snapshot);
    }
    return SKUA_OK;
}

skua_status skua_reach_walk(skua_ctx *cx, skua_reach *reach) {
    SKUA_SCOPED(walker) self = {reach, .arena = skua_arena_for(cx), .round_arena = skua_arena_for(cx)};
    SKUA_SCOPED(skua_arena) jobs = skua_arena_for(cx);
    uint32_t width = (uint32_t)SKUA_MIN(SKUA_MAX(cx->query->settings.manifest_parallelism, 1), LISTS_AT_ONCE);
    SKUA_TRY(read_metadata(cx, &self));
    SKUA_TRY(skua_overlap(cx, &jobs, self.snapshots.count, width, list_job, &self));
    SKUA_TRY(check_damage(cx, reach));
    SKUA_TRY(read_manifests(cx, &self));
    SKUA_TRY(meet_statistics(cx, &self, "statistics"));
    SKUA_TRY(meet_statistics(cx, &self, "partition-statistics"));
    return hand_over(cx, &self, self.metadata_files);
}

static skua_status delete_found(skua_ctx *cx, skua_reach *reach, skua_reached_files found) {
    skua_sweep *sweep = SKUA_CONTAINER(reach, skua_sweep, reach);
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    skua_file *files = NULL;
    SKUA_TRY(skua_arena_alloc(cx, &arena, found.count, sizeof *files, (void *)&files));
    for (uint32_t index = 0; index < found.count; index++) {
        files[index] = (skua_file){found.items[index].path, reach->source->file.access};
        sweep->counts[found.items[index].role]++;
    }
    return skua_store_delete(cx, files, found.count);
}

skua_status skua_sweep_run(skua_ctx *cx, skua_sweep *sweep) {
    sweep->reach.is_for_deletion = true;
    sweep->reach.found = delete_found;
    return skua_reach_walk(cx, &sweep->reach);
}
