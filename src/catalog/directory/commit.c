/* A commit creates the file of the next version, which only one writer can do. version-hint.text follows, and only
 * saves readers a search.
 * That alone would do if files were never deleted. But a writer that is held up may create a version again that was
 * deleted meanwhile, by later commits or by DROP TABLE. So it looks both before and after. */
#include <inttypes.h>

#include "catalog/directory/directory.h"
#include "catalog/inquiry.h"
#include "catalog/metadata_file.h"
#include "io/file_log.h"
#include "io/true_name.h"
#include "io/upload.h"
#include "table/iceberg/folder.h"
#include "table/iceberg/metadata.h"
#include "table/iceberg/properties.h"
#include "table/iceberg/write/fate.h"

enum { MOST_LOOKS = 4 };

typedef enum { UNSURE, COMMITTED, OVERTAKEN } outcome;

typedef struct committing {
    const skua_table_commit *commit;
    const char *folder; /* "metadata" */
    int64_t version;
    skua_file file;
    skua_next_metadata next;

    bool is_stored; /* `file` has been seen to be ours */
    bool is_taken;  /* the store has said that it was there already */
    outcome outcome;
    int sightings_alone; /* of `file` as the newest version, and without the one before it */
    int64_t hint;        /* to be written, unless it is 0 */
    bool is_stray;       /* it is ours, and no part of the table */
} committing;

static const char *last_step(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static const char *parent_of(skua_arena *arena, const char *path) {
    return skua_arena_text(arena, path, (size_t)(last_step(path) - 1 - path));
}

int64_t skua_directory_version(const char *path) {
    const char *name = last_step(path);
    if (name[0] != 'v' || !strstr(name, ".metadata.json"))
        return -1;
    return skua_iceberg_parse_count((skua_bytes){(const uint8_t *)name + 1, strcspn(name + 1, ".")});
}

/* ---- What cannot be committed ---- */

skua_status skua_directory_check_own(skua_ctx *cx, const char *name, const char *path) {
    int64_t version = skua_directory_version(path);
    if (version >= 0 && version < INT64_MAX)
        return SKUA_OK;
    skua_error_set(cx, SKUA_NOT_SUPPORTED, (skua_span){0},
                   "table \"%s\" belongs to another catalog, which would not see a change made in its folder", name);
    skua_error_hint(cx, "Its metadata file is \"%s\", not vN.metadata.json. Write through that catalog.",
                    last_step(path));
    return SKUA_FAILED;
}

bool skua_is_same_folder(skua_ctx *cx, const char *a, const char *b) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    return skua_true_folder_name(cx, &scratch, a, &a) == SKUA_OK &&
           skua_true_folder_name(cx, &scratch, b, &b) == SKUA_OK && strcmp(a, b) == 0;
}

/* The new files of a table that was copied would go into the original's folder. */
static skua_status check_in_place(skua_ctx *cx, const char *name, const char *folder, const skua_json *root) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    const char *location = skua_json_text(&scratch, skua_json_get(root, "location"));
    if (!location || skua_is_same_folder(cx, location, parent_of(&scratch, folder)))
        return SKUA_OK;
    return skua_fail(cx, SKUA_NOT_SUPPORTED,
                     "changing table \"%s\" is not supported, as its location \"%s\" is other than its own folder",
                     name, location);
}

static skua_status fail_overtaken(skua_ctx *cx, const committing *self) {
    return skua_fail(cx, SKUA_CONFLICT, "another writer has committed to table \"%s\" first", self->commit->name);
}

static bool is_other_version(uint64_t a, uint64_t b) {
    return skua_version_is_strong(a) && skua_version_is_strong(b) && a != b;
}

static skua_status check_current(skua_ctx *cx, skua_arena *arena, const committing *self) {
    const skua_table_commit *commit = self->commit;
    skua_iceberg_source now;
    if (skua_iceberg_find_current(cx, arena, parent_of(arena, self->folder), self->file.access, &now) != SKUA_OK) {
        if (cx->error.code != SKUA_UNDEFINED_FILE)
            return SKUA_FAILED;
        return commit->creates ? SKUA_OK : fail_overtaken(cx, self);
    }
    bool has_moved = commit->creates || strcmp(now.file.path, commit->base.file.path) != 0 ||
                     is_other_version(now.file.version, commit->base.file.version);
    return has_moved ? fail_overtaken(cx, self) : SKUA_OK;
}

/* ---- Looking afterwards ---- */

static bool deletes_old_versions(skua_ctx *cx, const skua_json *root) {
    bool deletes = false;
    return skua_iceberg_switch_property(cx, root, "write.metadata.delete-after-commit.enabled", &deletes) != SKUA_OK ||
           deletes;
}

static skua_status read_if_there(skua_ctx *cx, skua_read *read, bool *exists) {
    read->skips_file_cache = true;
    *exists = skua_read_now(cx, read) == SKUA_OK;
    return *exists || cx->error.code == SKUA_UNDEFINED_FILE ? SKUA_OK : SKUA_FAILED;
}

static skua_status read_back(skua_ctx *cx, committing *self) {
    SKUA_SCOPED(skua_read) read = {.file = self->file, .kind = SKUA_READ_WHOLE};
    skua_bytes own = self->next.contents;
    bool exists;
    SKUA_TRY(read_if_there(cx, &read, &exists));
    self->is_stored = exists && read.bytes.size == own.size && memcmp(read.bytes.data, own.data, own.size) == 0;
    if (exists && !self->is_stored)
        self->outcome = OVERTAKEN;
    return SKUA_OK;
}

static skua_status is_base_there(skua_ctx *cx, const committing *self, bool *out) {
    const skua_file *base = &self->commit->base.file;
    SKUA_SCOPED(skua_read) read = {.file = {base->path, base->access}, .kind = SKUA_READ_TAIL, .length = 1};
    SKUA_TRY(read_if_there(cx, &read, out));
    *out = *out && !is_other_version(read.version, base->version);
    return SKUA_OK;
}

/* By a listing, as a stale hint may lead to a stray file. The path is NULL if there is none. */
static skua_status find_newest(skua_ctx *cx, skua_arena *arena, const committing *self, skua_iceberg_source *out) {
    skua_objects objects = {0};
    const skua_object *newest = NULL;
    *out = (skua_iceberg_source){0};
    if (skua_store_list(cx, arena, (skua_folder){self->folder, self->file.access, "v"}, &objects) != SKUA_OK)
        return cx->error.code == SKUA_UNDEFINED_FILE ? SKUA_OK : SKUA_FAILED;
    SKUA_EACH(object, objects)
        if (skua_directory_version(object->name) > (newest ? skua_directory_version(newest->name) : -1))
            newest = object;
    if (newest)
        out->file = (skua_file){skua_arena_format(arena, "%s/%s", self->folder, newest->name), self->file.access,
                                newest->version};
    return SKUA_OK;
}

static bool logs_version(skua_arena *arena, const skua_json *root, int64_t version) {
    const skua_json *log = skua_json_get(root, "metadata-log");
    SKUA_JSON_EACH(entry, log) {
        const char *path = skua_json_text(arena, skua_json_get(entry, "metadata-file"));
        if (path && skua_directory_version(path) == version)
            return true;
    }
    return false;
}

/* A version that is still in the log has never been deleted, and so was created only once. */
static skua_status judge_by_successor(skua_ctx *cx, skua_arena *arena, committing *self,
                                      const skua_iceberg_source *newest) {
    const skua_table_commit *commit = self->commit;
    bool is_same_table = skua_has_same_uuid(commit->base.root, newest->root);
    if (self->is_stored && is_same_table && (commit->creates || logs_version(arena, newest->root, self->version))) {
        self->outcome = COMMITTED;
        return SKUA_OK;
    }
    skua_fate fate = is_same_table ? SKUA_FATE_LANDED : SKUA_FATE_ABSENT;
    if (is_same_table && !commit->creates)
        SKUA_TRY(skua_iceberg_find_fate(cx, &commit->base, newest, commit->updates, &fate));
    self->outcome = fate == SKUA_FATE_ABSENT ? OVERTAKEN : fate == SKUA_FATE_UNSURE ? UNSURE : COMMITTED;
    self->is_stray = self->is_stored && (fate == SKUA_FATE_ABSENT || deletes_old_versions(cx, newest->root));
    if (self->is_stray) /* a stale hint may have led here, and would again */
        self->hint = skua_directory_version(newest->file.path);
    return SKUA_OK;
}

static skua_status judge(skua_ctx *cx, committing *self) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    const skua_table_commit *commit = self->commit;
    bool has_base = true;
    if (!commit->creates)
        SKUA_TRY(is_base_there(cx, self, &has_base));
    bool is_plain = !commit->creates && has_base && !deletes_old_versions(cx, commit->base.root);
    skua_iceberg_source newest = {self->file};
    if (!is_plain || !self->is_stored)
        SKUA_TRY(find_newest(cx, &scratch, self, &newest));
    if (newest.file.path && skua_directory_version(newest.file.path) > self->version) {
        SKUA_TRY(skua_metadata_file_read(cx, &scratch, &newest));
        return judge_by_successor(cx, &scratch, self, &newest);
    }
    if (has_base && (self->is_stored || self->is_taken))
        self->outcome = self->is_stored ? COMMITTED : OVERTAKEN;
    self->hint = self->outcome == COMMITTED ? self->version : 0;
    self->sightings_alone +=
        self->is_stored && !has_base && newest.file.path && strcmp(newest.file.path, self->file.path) == 0;
    return SKUA_OK;
}

/* No commit deletes the version before the newest, so if ours stands without that one, the table has been dropped. A
 * listing may miss files that come and go while it runs, so one is not enough. */
static skua_status look(skua_ctx *cx, void *context) {
    committing *self = context;
    if (!self->is_stored)
        SKUA_TRY(read_back(cx, self));
    for (int looks = 0; self->outcome == UNSURE && looks < MOST_LOOKS; looks++)
        if (judge(cx, self) != SKUA_OK &&
            cx->error.code != SKUA_UNDEFINED_FILE) /* the newest was deleted in its turn */
            return SKUA_FAILED;
    if (self->outcome == UNSURE && self->sightings_alone == MOST_LOOKS) {
        self->outcome = OVERTAKEN;
        self->is_stray = true;
    }
    return SKUA_OK;
}

/* ---- Committing ---- */

static void delete_quietly(skua_ctx *cx, skua_file file) {
    SKUA_SCOPED(skua_file_log) log = {0};
    skua_file_log_add(&log, file);
    skua_file_log_discard(cx, &log);
}

/* Hadoop keeps a checksum beside a local file, and would refuse the new hint for the old one's. */
static skua_status write_hint(skua_ctx *cx, void *context) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    const committing *self = context;
    skua_file hint = {skua_arena_format(&scratch, "%s/" SKUA_VERSION_HINT, self->folder), self->file.access};
    skua_file checksum = {skua_arena_format(&scratch, "%s/." SKUA_VERSION_HINT ".crc", self->folder)};
    if (skua_local_path(hint.path))
        SKUA_TRY(skua_store_delete(cx, &checksum, 1));
    return skua_store_put(cx, hint, SKUA_WRITE_REPLACE,
                          skua_bytes_of(skua_arena_format(&scratch, "%" PRId64, self->hint)));
}

/* Fails only if it is certain that the file was not stored, or if a local one may not be durable. */
static skua_status store(skua_ctx *cx, committing *self) {
    SKUA_TRY(skua_poll(cx));
    self->is_stored = skua_store_put(cx, self->file, SKUA_WRITE_IF_ABSENT, self->next.contents) == SKUA_OK;
    self->is_taken = !self->is_stored && cx->error.code == SKUA_DUPLICATE_FILE;
    if (self->is_stored)
        return SKUA_OK;
    if (skua_local_path(self->file.path))
        return self->is_taken ? fail_overtaken(cx, self) : SKUA_FAILED;
    return self->is_taken || cx->error.code == SKUA_OUTCOME_UNKNOWN || skua_poll(cx) != SKUA_OK ? SKUA_OK : SKUA_FAILED;
}

/* Rivals must all try for one name, so it is the base that says whether the file is compressed. */
static skua_status prepare(skua_ctx *cx, skua_arena *arena, committing *self) {
    const skua_table_commit *commit = self->commit;
    const char *path = commit->base.file.path;
    if (!commit->creates)
        SKUA_TRY(skua_directory_check_own(cx, commit->name, path));
    self->folder = commit->creates ? path : parent_of(arena, path);
    self->version = commit->creates ? 1 : skua_directory_version(path) + 1;
    SKUA_TRY(skua_next_metadata_make(cx, arena, commit, &self->next));
    SKUA_TRY(skua_next_metadata_pack(cx, arena, commit->creates ? NULL : commit->base.root, &self->next));
    self->file =
        (skua_file){skua_arena_format(arena, "%s/v%" PRId64 "%s", self->folder, self->version, self->next.suffix),
                    commit->base.file.access};
    if (skua_iceberg_property(arena, self->next.settings, "write.metadata.path"))
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "\"write.metadata.path\" is not supported in a folder of tables");
    return check_in_place(cx, commit->name, self->folder, self->next.settings);
}

skua_status skua_directory_commit(skua_ctx *cx, skua_catalog *base, const skua_table_commit *commits, size_t count) {
    if (count > 1)
        return skua_fail(cx, SKUA_NOT_SUPPORTED,
                         "a commit to several tables at once is not supported in catalog \"%s\", a folder of tables",
                         base->name);
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    committing self = {commits};
    SKUA_TRY(prepare(cx, &arena, &self));
    SKUA_TRY(check_current(cx, &arena, &self));
    SKUA_TRY(store(cx, &self));
    skua_error cause = cx->error;
    if (self.is_stored)
        cause = (skua_error){.message = "later commits have left no trace of it"};
    if (skua_inquire(cx, look, &self) != SKUA_OK) {
        cause = cx->error;
        if (self.is_stored && !deletes_old_versions(cx, commits->base.root))
            self.outcome = COMMITTED;
    }
    if (self.is_stray)
        delete_quietly(cx, self.file);
    if (self.hint && skua_inquire(cx, write_hint, &self) != SKUA_OK)
        cx->error = (skua_error){0};
    if (self.outcome == OVERTAKEN)
        return fail_overtaken(cx, &self);
    if (self.outcome == UNSURE)
        return skua_fail_unknown_outcome(cx, skua_arena_format(&arena, "commit to table \"%s\"", commits->name),
                                         &cause);
    skua_next_metadata_clean_up(cx, &self.next);
    return SKUA_OK;
}
