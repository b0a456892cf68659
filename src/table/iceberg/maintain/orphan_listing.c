/* The first half of a search for orphans: which files there are, and which of them could go. */
#include "base/text.h"
#include "io/true_name.h"
#include "table/iceberg/document.h"
#include "table/iceberg/maintain/orphans.h"
#include "table/iceberg/properties.h"
#include "table/iceberg/seen_files.h"

typedef struct lister {
    skua_orphan_search *search;
    skua_access *access;
    const char *within; /* a true name */
    skua_true_namer namer;
} lister;

static void lister_release(lister *self) {
    skua_true_namer_release(&self->namer);
}

const char *skua_last_part(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool is_part(const char *part, size_t length, const char *name) {
    return length == strlen(name) && memcmp(part, name, length) == 0;
}

/* Names that begin with a dot or an underscore are other tools' own, but for partitions, checksums and drafts.
 * `below` is the path under the folder that is listed. */
static skua_status judge_name(skua_ctx *cx, const char *below, const char *path, bool *is_hidden) {
    static const char *const foreign[] = {"_delta_log", ".hoodie", "catalog.db", "skua.db"};
    *is_hidden = false;
    for (const char *part = below;; part++) {
        size_t length = strcspn(part, "/");
        for (size_t index = 0; index < SKUA_COUNT_OF(foreign); index++)
            if (is_part(part, length, foreign[index]))
                return skua_fail(cx, SKUA_WRONG_STATE,
                                 "another table or a catalog lies under the table's location: \"%s\"", path);
        bool is_marked = part[0] == '.' || (part[0] == '_' && !memchr(part, '=', length));
        if (part[length] == '\0') {
            *is_hidden |= is_marked && !skua_text_starts_with(part, ".skua-") && !skua_text_ends_with(part, ".crc");
            return SKUA_OK;
        }
        *is_hidden |= is_marked;
        part += length;
    }
}

static skua_status add_file(skua_ctx *cx, lister *self, skua_arena *scratch, const char *root, const char *below,
                            const skua_object *object) {
    skua_orphan_search *search = self->search;
    const char *path = skua_arena_format(search->arena, "%s/%s", root, below), *name = NULL;
    bool is_hidden;
    SKUA_TRY(judge_name(cx, below, path, &is_hidden));
    SKUA_TRY(skua_true_name(cx, scratch, &self->namer, path, &name));
    bool is_old = object->modified_wall_us != 0 && object->modified_wall_us < search->older_than_us;
    SKUA_PUSH(search->arena, &search->files,
              {path, skua_path_hash(name),
               is_old && !is_hidden && !object->is_link && skua_name_lies_within(name, self->within)});
    return skua_poll(cx);
}

typedef SKUA_LIST(const char *) prefixes;

static skua_status list_folder(skua_ctx *cx, lister *self, skua_folder folder, const char *root, const char *prefix,
                               prefixes *pending) {
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    skua_objects objects;
    folder.path = skua_arena_format(&arena, "%s/%s", root, prefix);
    if (skua_store_list(cx, &arena, folder, &objects) != SKUA_OK)
        return cx->error.code == SKUA_UNDEFINED_FILE ? SKUA_OK : SKUA_FAILED;
    SKUA_EACH(object, objects) {
        skua_arena_reset(&scratch);
        const char *below = skua_arena_format(&scratch, "%s%s", prefix, object->name);
        if (!object->is_folder)
            SKUA_TRY(add_file(cx, self, &scratch, root, below, object));
        else if (!object->is_link)
            SKUA_PUSH(self->search->arena, pending, skua_arena_format(self->search->arena, "%s/", below));
    }
    return SKUA_OK;
}

static skua_status list_tree(skua_ctx *cx, lister *self, const char *written) {
    skua_arena *arena = self->search->arena;
    size_t length = strlen(written);
    while (length > 0 && written[length - 1] == '/')
        length--;
    const char *root = skua_arena_text(arena, written, length);
    skua_store *store = NULL;
    SKUA_TRY(skua_store_for_path(cx, root, &store));
    skua_folder folder = {.access = self->access, .is_deep = store->list_many != NULL};
    prefixes pending = {0};
    SKUA_PUSH(arena, &pending, "");
    for (uint32_t index = 0; index < pending.count; index++)
        SKUA_TRY(list_folder(cx, self, folder, root, pending.items[index], &pending));
    return SKUA_OK;
}

static skua_status check_outside(skua_ctx *cx, const lister *self, const skua_json *root) {
    const skua_orphan_search *search = self->search;
    const char *data_folder = NULL;
    SKUA_TRY(skua_true_folder_name(cx, search->arena, skua_iceberg_folder(search->arena, root, "data"), &data_folder));
    bool holds_data = skua_name_lies_within(self->within, data_folder);
    if (holds_data && search->may_leave_location && !skua_name_lies_within(search->location, self->within))
        return SKUA_OK;
    skua_error_set(cx, SKUA_INVALID_ARGUMENT, (skua_span){0}, "folder \"%s\" lies outside the table's location",
                   search->only_within);
    if (holds_data && !search->may_leave_location)
        skua_error_hint(cx, "The table writes its data there. If no other table does, add force => true.");
    return SKUA_FAILED;
}

/* The whole location is listed even for a part of it, since another table would show only by its metadata. */
skua_status skua_orphans_list(skua_ctx *cx, skua_orphan_search *search, const skua_iceberg_source *source) {
    SKUA_SCOPED(lister) self = {search, source->file.access};
    const char *location = skua_json_text(search->arena, skua_json_get(source->root, "location"));
    if (!location || !location[0])
        return skua_iceberg_fail_missing(cx, "location");
    SKUA_TRY(skua_true_folder_name(cx, search->arena, location, &search->location));
    self.within = search->location;
    if (search->only_within)
        SKUA_TRY(skua_true_folder_name(cx, search->arena, search->only_within, &self.within));
    if (search->only_within && !skua_name_lies_within(self.within, search->location)) {
        SKUA_TRY(check_outside(cx, &self, source->root));
        SKUA_TRY(list_tree(cx, &self, search->only_within));
    }
    return list_tree(cx, &self, location);
}
