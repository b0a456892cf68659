/* The second half of a search for orphans: which of the listed files the table needs. */
#include "table/iceberg/maintain/orphans.h"

#include "base/overlap.h"
#include "base/text.h"
#include "io/true_name.h"
#include "table/iceberg/document.h"
#include "table/iceberg/maintain/reach.h"
#include "table/iceberg/metadata.h"

enum { METADATA_AT_ONCE = 16, MAX_HINT_BYTES = 256 };

typedef struct finder {
    skua_reach reach;
    const skua_orphan_search *search;
    skua_arena arena;
    skua_true_namer namer;
    skua_seen_files listed;
    skua_seen_files needed;
    skua_seen_files unlisted_names;   /* the last parts of needed files that the listing lacks */
    skua_seen_files metadata_folders; /* those that the table's own metadata files lie in */
    SKUA_LIST(const char *) strays;   /* metadata files that it does not know of */
    int64_t first_needed_version;
    const char *hint;
} finder;

static void finder_release(finder *self) {
    skua_seen_files_release(&self->listed);
    skua_seen_files_release(&self->needed);
    skua_seen_files_release(&self->unlisted_names);
    skua_seen_files_release(&self->metadata_folders);
    skua_true_namer_release(&self->namer);
    skua_arena_release(&self->arena);
}

static skua_status put(skua_ctx *cx, skua_seen_files *set, skua_u128 hash) {
    bool is_new;
    return skua_seen_files_put(cx, set, hash, &is_new);
}

static skua_status note_unlisted(skua_ctx *cx, skua_reach *reach, skua_reached_files files) {
    finder *self = SKUA_CONTAINER(reach, finder, reach);
    SKUA_EACH(file, files)
        if (!skua_seen_files_has(&self->listed, skua_path_hash(file->true_name)))
            SKUA_TRY(put(cx, &self->unlisted_names, skua_path_hash(skua_last_part(file->true_name))));
    return SKUA_OK;
}

/* ---- Metadata files ---- */

static const char *folder_of(skua_arena *arena, const char *path) {
    return skua_arena_text(arena, path, (size_t)(skua_last_part(path) - path));
}

static skua_status need_metadata_file(skua_ctx *cx, finder *self, const char *path) {
    const char *name = NULL;
    if (!path || !skua_iceberg_is_metadata_name(path))
        return SKUA_OK;
    SKUA_TRY(skua_true_name(cx, &self->arena, &self->namer, path, &name));
    const char *target = skua_link_target(&self->arena, name);
    if (target)
        SKUA_TRY(put(cx, &self->needed, skua_path_hash(target)));
    SKUA_TRY(put(cx, &self->needed, skua_path_hash(name)));
    return put(cx, &self->metadata_folders, skua_path_hash(folder_of(&self->arena, name)));
}

static skua_status need_metadata_files(skua_ctx *cx, finder *self) {
    const skua_iceberg_source *source = self->reach.source;
    if (!skua_iceberg_is_metadata_name(source->file.path))
        return skua_fail(cx, SKUA_WRONG_STATE, "the catalog does not say which metadata file is current");
    const skua_json *log = skua_json_get(source->root, "metadata-log");
    SKUA_JSON_EACH(entry, log)
        SKUA_TRY(need_metadata_file(cx, self, skua_json_text(&self->arena, skua_json_get(entry, "metadata-file"))));
    return need_metadata_file(cx, self, source->file.path);
}

static skua_status fail_other_table(skua_ctx *cx, const char *path) {
    skua_error_set(cx, SKUA_WRONG_STATE, (skua_span){0}, "another table lies under the table's location: \"%s\"", path);
    skua_error_hint(cx, "Its files would be taken for orphans. If it has been dropped, delete its metadata files.");
    return SKUA_FAILED;
}

/* What cannot be parsed is the remains of a write. */
static skua_status check_stray(skua_ctx *cx, skua_arena *arena, void *context, uint32_t index) {
    const finder *self = context;
    const skua_iceberg_source *source = self->reach.source;
    skua_file file = {self->strays.items[index], source->file.access};
    SKUA_SCOPED(skua_cached) held = {0};
    const skua_json *root = NULL;
    if (skua_iceberg_document_read(cx, file, &held, &root) != SKUA_OK)
        return cx->error.code == SKUA_UNDEFINED_FILE || cx->error.code == SKUA_DATA_CORRUPTED ? SKUA_OK : SKUA_FAILED;
    bool is_a_table = skua_json_get(root, "location") != NULL;
    return !is_a_table || skua_iceberg_is_same_table(source->root, root) ? SKUA_OK : fail_other_table(cx, file.path);
}

static skua_status check_alone(skua_ctx *cx, finder *self) {
    SKUA_EACH(file, self->search->files) {
        const char *name = NULL;
        if (!skua_iceberg_is_metadata_name(file->path) || skua_seen_files_has(&self->needed, file->hash))
            continue;
        SKUA_TRY(skua_true_name(cx, &self->arena, &self->namer, file->path, &name));
        if (!skua_seen_files_has(&self->metadata_folders, skua_path_hash(folder_of(&self->arena, name))))
            return fail_other_table(cx, file->path);
        SKUA_PUSH(&self->arena, &self->strays, file->path);
    }
    return skua_overlap(cx, &self->arena, self->strays.count, METADATA_AT_ONCE, check_stray, self);
}

/* ---- Tables without a catalog ---- */

/* N of "vN.metadata.json", "vN" or "N"; else negative. */
static int64_t version_in(const char *text) {
    const char *digits = text + (text[0] == 'v');
    return skua_iceberg_parse_count((skua_bytes){(const uint8_t *)digits, strcspn(digits, ".")});
}

static void need_versions_from(finder *self, int64_t version) {
    if (version >= 0)
        self->first_needed_version = SKUA_MIN(self->first_needed_version, version);
}

/* Readers start at the hint and count up, so a gap after it would hide the later commits. */
static skua_status read_hint(skua_ctx *cx, finder *self) {
    const skua_file *current = &self->reach.source->file;
    need_versions_from(self, version_in(skua_last_part(current->path)));
    const char *path = skua_arena_format(&self->arena, "%sversion-hint.text", folder_of(&self->arena, current->path));
    SKUA_SCOPED(skua_read)
    read = {{path, current->access}, .kind = SKUA_READ_TAIL, .length = MAX_HINT_BYTES, .skips_file_cache = true};
    if (skua_read_now(cx, &read) != SKUA_OK)
        return cx->error.code == SKUA_UNDEFINED_FILE ? SKUA_OK : SKUA_FAILED;
    static const char SPACE[] = " \t\r\n";
    skua_bytes text = skua_iceberg_unmarked_text(read.bytes);
    char *hint = skua_arena_text(&self->arena, text.size ? (const char *)text.data : "", text.size);
    hint += strspn(hint, SPACE);
    hint[strcspn(hint, SPACE)] = '\0';
    need_versions_from(self, version_in(hint));
    self->hint = hint[0] && version_in(hint) < 0 ? hint : NULL;
    return SKUA_OK;
}

static bool leads_to_table(const finder *self, const char *name) {
    if (!skua_iceberg_is_metadata_name(name))
        return strcmp(name, "version-hint.text") == 0;
    return version_in(name) >= self->first_needed_version || (self->hint && skua_text_starts_with(name, self->hint));
}

/* ---- The verdict ---- */

/* Hadoop keeps the checksum of "a" in ".a.crc", which stays as long as that does. */
static skua_status find_subject(skua_ctx *cx, finder *self, skua_arena *scratch, skua_listed_file *file) {
    const char *name = skua_last_part(file->path);
    if (name[0] != '.' || !skua_text_ends_with(name + 1, ".crc"))
        return SKUA_OK;
    file->path = skua_arena_format(scratch, "%s%.*s", folder_of(scratch, file->path),
                                   (int)(strlen(name + 1) - strlen(".crc")), name + 1);
    SKUA_TRY(skua_true_name(cx, scratch, &self->namer, file->path, &name));
    file->hash = skua_path_hash(name);
    return SKUA_OK;
}

static skua_status choose_orphans(skua_ctx *cx, finder *self, skua_orphans *out) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    SKUA_EACH(file, self->search->files) {
        skua_listed_file subject = *file;
        if (!file->is_candidate || skua_seen_files_has(&self->needed, file->hash))
            continue;
        skua_arena_reset(&scratch);
        SKUA_TRY(find_subject(cx, self, &scratch, &subject));
        if (skua_seen_files_has(&self->needed, subject.hash) || leads_to_table(self, skua_last_part(subject.path)))
            continue;
        if (skua_seen_files_has(&self->unlisted_names, skua_path_hash(skua_last_part(file->path)))) {
            skua_error_set(cx, SKUA_WRONG_STATE, (skua_span){0},
                           "cannot tell whether \"%s\" is an orphan: the table has a file of that name by another path",
                           file->path);
            skua_error_hint(cx, "The table may have been moved or copied. Its \"$files\" shows the recorded paths.");
            return SKUA_FAILED;
        }
        SKUA_PUSH(self->search->arena, out, {file->path, self->reach.source->file.access});
        SKUA_TRY(skua_poll(cx));
    }
    return SKUA_OK;
}

skua_status skua_orphans_find(skua_ctx *cx, const skua_orphan_search *search, const skua_iceberg_source *source,
                              skua_progress progress, skua_orphans *out) {
    SKUA_SCOPED(finder) self = {.search = search, .arena = skua_arena_for(cx), .first_needed_version = INT64_MAX};
    self.reach = (skua_reach){source, .seen = &self.needed, .progress = progress, .found = note_unlisted};
    *out = (skua_orphans){0};
    SKUA_EACH(file, search->files)
        SKUA_TRY(put(cx, &self.listed, file->hash));
    SKUA_TRY(need_metadata_files(cx, &self));
    SKUA_TRY(check_alone(cx, &self));
    SKUA_TRY(read_hint(cx, &self));
    SKUA_TRY(skua_reach_walk(cx, &self.reach));
    SKUA_TRY(choose_orphans(cx, &self, out));
    skua_texts_sort(out->items, out->count, sizeof *out->items);
    return SKUA_OK;
}
