#include "table/paimon/snapshot.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/overlap.h"
#include "base/text.h"
#include "table/iceberg/document.h"
#include "table/iceberg/metadata.h"

enum { NEWEST_VERSION = 3, MOST_HINT_BYTES = 32, READS_AT_ONCE = 32 };

skua_status skua_paimon_snapshot_decode(skua_ctx *cx, skua_arena *arena, skua_bytes bytes, const void **out) {
    static const char *const numbers[] = {"id", "schemaId", "timeMillis"};
    static const char *const lists[][2] = {{"baseManifestList", "baseManifestListSize"},
                                           {"deltaManifestList", "deltaManifestListSize"}};
    skua_paimon_snapshot *snapshot = SKUA_NEW(arena, skua_paimon_snapshot);
    SKUA_TRY(skua_paimon_parse_json(cx, arena, bytes, NEWEST_VERSION, &snapshot->root));
    const skua_json *root = snapshot->root;
    int64_t *homes[] = {&snapshot->id, &snapshot->schema_id, &snapshot->time_ms};
    for (size_t at = 0; at < SKUA_COUNT_OF(numbers); at++)
        if (!skua_json_int64(skua_json_get(root, numbers[at]), homes[at]))
            return skua_iceberg_fail_missing(cx, numbers[at]);
    for (size_t at = 0; at < SKUA_COUNT_OF(lists); at++) {
        snapshot->lists[at].name = skua_json_text(arena, skua_json_get(root, lists[at][0]));
        snapshot->lists[at].size_bytes = skua_paimon_json_count(root, lists[at][1], -1);
        if (!snapshot->lists[at].name)
            return skua_iceberg_fail_missing(cx, lists[at][0]);
    }
    snapshot->row_count = skua_paimon_json_count(root, "totalRecordCount", -1);
    snapshot->index_manifest = skua_json_text(arena, skua_json_get(root, "indexManifest"));
    if (!snapshot->index_manifest && skua_json_is_set(skua_json_get(root, "indexManifest")))
        return skua_iceberg_fail_missing(cx, "indexManifest");
    *out = snapshot;
    return SKUA_OK;
}

/* ---- Folders ---- */

static int compare_ids(const void *a, const void *b) {
    const skua_paimon_listed *left = a, *right = b;
    return left->id != right->id ? (left->id < right->id ? -1 : 1) : strcmp(left->name, right->name);
}

skua_status skua_paimon_list(skua_ctx *cx, skua_arena *arena, skua_paimon_branch branch, const char *kind,
                             skua_paimon_listing *out) {
    skua_folder folder = {skua_arena_format(arena, "%s/%s", branch.folder, kind), branch.access,
                          skua_arena_format(arena, "%s-", kind)};
    skua_objects objects;
    *out = (skua_paimon_listing){0};
    if (skua_store_list(cx, arena, folder, &objects) != SKUA_OK)
        return cx->error.code == SKUA_UNDEFINED_FILE ? SKUA_OK : SKUA_FAILED;
    SKUA_EACH(object, objects) {
        const char *name = object->name + strlen(folder.name_prefix);
        int64_t id = skua_iceberg_parse_count(skua_bytes_of(name));
        if (!object->is_folder && (id >= 0 || strcmp(kind, "tag") == 0))
            SKUA_PUSH(arena, out,
                      {id,
                       name,
                       {skua_arena_format(arena, "%s/%s", folder.path, object->name), branch.access, object->version}});
    }
    if (out->count > 1)
        qsort(out->items, out->count, sizeof *out->items, compare_ids);
    return skua_poll(cx);
}

static skua_status read_if_there(skua_ctx *cx, skua_arena *arena, skua_paimon_reading reading, const void **out) {
    *out = NULL;
    return skua_paimon_read(cx, arena, reading, out) == SKUA_OK || cx->error.code == SKUA_UNDEFINED_FILE ? SKUA_OK
                                                                                                         : SKUA_FAILED;
}

typedef struct batch {
    const char *noun;
    skua_paimon_decoder *decode;
    skua_paimon_listing files;
    const void **out;
} batch;

static skua_status read_one(skua_ctx *cx, skua_arena *arena, void *context, uint32_t index) {
    const batch *self = context;
    return read_if_there(cx, arena, skua_paimon_whole(self->noun, self->decode, self->files.items[index].file),
                         &self->out[index]);
}

skua_status skua_paimon_read_all(skua_ctx *cx, skua_arena *arena, const char *noun, skua_paimon_decoder *decode,
                                 skua_paimon_listing files, const void **out) {
    return skua_overlap(cx, arena, files.count, READS_AT_ONCE, read_one, &(batch){noun, decode, files, out});
}

bool skua_paimon_is_plain_name(const char *name) {
    return name[0] && !strchr(name, '/') && strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
}

/* ---- Choosing one ---- */

static skua_status read_snapshot(skua_ctx *cx, skua_arena *arena, const char *noun, skua_file file,
                                 const skua_paimon_snapshot **out) {
    const void *value;
    SKUA_TRY(read_if_there(cx, arena, skua_paimon_whole(noun, skua_paimon_snapshot_decode, file), &value));
    *out = value;
    return SKUA_OK;
}

skua_status skua_paimon_snapshot_by_id(skua_ctx *cx, skua_arena *arena, skua_paimon_branch branch, int64_t id,
                                       const skua_paimon_snapshot **out) {
    skua_file file = {skua_arena_format(arena, "%s/snapshot/snapshot-%" PRId64, branch.folder, id), branch.access};
    return read_snapshot(cx, arena, "snapshot", file, out);
}

skua_status skua_paimon_snapshot_by_tag(skua_ctx *cx, skua_arena *arena, skua_paimon_branch branch, const char *tag,
                                        const skua_paimon_snapshot **out) {
    skua_file file = {skua_arena_format(arena, "%s/tag/tag-%s", branch.folder, tag), branch.access};
    *out = NULL;
    return skua_paimon_is_plain_name(tag) ? read_snapshot(cx, arena, "tag", file, out) : SKUA_OK;
}

/* The hint may be stale, or no number. `*out` stays NULL unless it is right. */
static skua_status follow_hint(skua_ctx *cx, skua_arena *arena, skua_paimon_branch branch,
                               const skua_paimon_snapshot **out) {
    SKUA_SCOPED(skua_read) hint = {.file = {skua_arena_format(arena, "%s/snapshot/LATEST", branch.folder)},
                                   .kind = SKUA_READ_TAIL,
                                   .length = MOST_HINT_BYTES,
                                   .is_uncounted = true};
    if (skua_read_now(cx, &hint) != SKUA_OK)
        return skua_poll(cx);
    int64_t id = skua_iceberg_parse_count(hint.bytes);
    const skua_paimon_snapshot *next = NULL;
    if (id < 0 || id == INT64_MAX)
        return SKUA_OK;
    SKUA_TRY(skua_paimon_snapshot_by_id(cx, arena, branch, id + 1, &next));
    return next ? SKUA_OK : skua_paimon_snapshot_by_id(cx, arena, branch, id, out);
}

/* Where requests are dear, one listing does better than the hint: it also gives the version that is the cache's key. */
skua_status skua_paimon_latest_snapshot(skua_ctx *cx, skua_arena *arena, skua_paimon_branch branch,
                                        const skua_paimon_snapshot **out) {
    enum { MOST_TRIES = 20 };
    *out = NULL;
    if (skua_local_path(branch.folder))
        SKUA_TRY(follow_hint(cx, arena, branch, out));
    for (int tries = 1; !*out; tries++) { /* later commits may expire it before it is read */
        skua_paimon_listing all;
        SKUA_TRY(skua_paimon_list(cx, arena, branch, "snapshot", &all));
        if (all.count == 0)
            return SKUA_OK;
        SKUA_TRY(read_snapshot(cx, arena, "snapshot", all.items[all.count - 1].file, out));
        if (!*out && tries == MOST_TRIES)
            return SKUA_FAILED;
    }
    return SKUA_OK;
}

skua_status skua_paimon_snapshot_by_time(skua_ctx *cx, skua_arena *arena, skua_paimon_branch branch, int64_t time_ms,
                                         const skua_paimon_snapshot **out) {
    skua_paimon_listing all;
    SKUA_TRY(skua_paimon_list(cx, arena, branch, "snapshot", &all));
    *out = NULL;
    for (uint32_t low = 0, high = all.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        const skua_paimon_snapshot *snapshot;
        SKUA_TRY(read_snapshot(cx, arena, "snapshot", all.items[middle].file, &snapshot));
        if (snapshot && snapshot->time_ms > time_ms) {
            high = middle;
        } else {
            *out = snapshot;
            low = middle + 1;
        }
    }
    return SKUA_OK;
}
