/* Listing in S3. A folder's pages can only be asked for one after another, so a long deep listing is cut into lanes:
 * a scout asks which folders lie ahead, and each lane takes the keys between two of them. */
#include <stdlib.h>

#include "base/text.h"
#include "io/aws/time_text.h"
#include "io/http/server.h"
#include "io/http/xml.h"
#include "io/remote/refusal.h"
#include "io/remote/remote.h"
#include "io/remote/version.h"

enum { MOST_IN_FLIGHT = 64, MOST_NEW_LANES = 16, STALL_MS = 60 * 1000, FIRST_STALL_MS = 8 * 1000 };
/* Where a page covers more folders than this, a scout sees hardly further than the lane. */
enum { MOST_FOLDERS_PER_PAGE = 250 };

typedef struct listing {
    const skua_folder *folder;
    skua_location location;
    const char *root; /* the folder's key, with its slash */
    bool has_keys;
    skua_objects *out;
} listing;

typedef struct lane {
    listing *of;
    const char *prefix;
    const char *after; /* the lane has every key up to this one; empty at the start */
    const char *last;  /* the greatest key that is the lane's; NULL: all */
    const char *start; /* `after` as it was when the lane was cut from another; or NULL */
    const char *token;
    const char *scouted; /* the folder that was last scouted for it */
    bool is_finished;
    struct lane *client;       /* for a scout: the lane to cut */
    uint32_t folders_per_page; /* for a scout */
} lane;

typedef struct slot {
    lane *lane; /* NULL: free */
    skua_remote_call remote;
    skua_remote_call ping;
    skua_arena arena;
} slot;

typedef struct lister {
    skua_ctx *cx;
    skua_arena *results;
    skua_arena arena;
    skua_signal signal;
    SKUA_LIST(lane *) queue;
    uint32_t started_count;
    slot *slots[MOST_IN_FLIGHT];
} lister;

typedef struct entry {
    const char *key;
    skua_object object;
} entry;

typedef struct page {
    SKUA_LIST(entry) entries;
    const char *token; /* NULL: it is the last */
} page;

static void clear(slot *place) {
    skua_call_release(&place->remote.call);
    skua_call_release(&place->ping.call);
    skua_arena_reset(&place->arena);
    place->lane = NULL;
}

static void lister_release(lister *self) {
    for (size_t index = 0; index < MOST_IN_FLIGHT && self->slots[index]; index++)
        skua_call_abandon(&self->slots[index]->remote.call);
    for (size_t index = 0; index < MOST_IN_FLIGHT && self->slots[index]; index++) {
        clear(self->slots[index]);
        skua_arena_release(&self->slots[index]->arena);
    }
    skua_arena_release(&self->arena);
}

static lane *add_lane(lister *self, lane value) {
    lane *added = skua_arena_copy(&self->arena, &value, sizeof value);
    SKUA_PUSH(&self->arena, &self->queue, added);
    return added;
}

static const char *keep(lister *self, const char *text) {
    return skua_arena_text(&self->arena, text, strlen(text));
}

/* A page can take long. A request that takes no work tells a busy server from a dead one. */
static bool ping(skua_call *call) {
    slot *place = SKUA_CONTAINER(call, slot, remote.call);
    if (skua_server_for(call->server_key)->has_answered)
        return false;
    place->ping = skua_remote_call_for(place->remote.location, "HEAD");
    place->ping.is_for_bucket = true;
    skua_call_post(&place->ping.call);
    return true;
}

static skua_status ask(lister *self, slot *place, lane *way) {
    static const skua_call_hooks hooks = {
        .prepare = skua_remote_prepare, .review = skua_remote_review, .straggle = ping};
    skua_arena *arena = &place->arena;
    const char *query = skua_url_with_parameter(arena, "?list-type=2&encoding-type=url", "prefix", way->prefix);
    if (way->client || !way->of->folder->is_deep)
        query = skua_url_with_parameter(arena, query, "delimiter", "/");
    if (way->token)
        query = skua_url_with_parameter(arena, query, "continuation-token", way->token);
    else if (way->after[0])
        query = skua_url_with_parameter(arena, query, "start-after", way->after);
    place->lane = way;
    place->remote = skua_remote_call_for(&way->of->location, "GET");
    place->remote.query = query + 1;
    place->remote.is_for_bucket = true;
    place->remote.call.signal = &self->signal;
    place->remote.call.budget = &self->cx->query->budget;
    place->remote.call.stall_ms = STALL_MS;
    place->remote.call.first_stall_ms = FIRST_STALL_MS;
    place->remote.call.hooks = &hooks;
    return skua_call_start(self->cx, &place->remote.call);
}

/* ---- Pages ---- */

static bool parse_entry(skua_arena *arena, const skua_xml *element, bool is_encoded, entry *out) {
    bool is_folder = skua_xml_is(element, "CommonPrefixes");
    const char *key = skua_xml_text(element, is_folder ? "Prefix" : "Key");
    const char *size = is_folder ? "0" : skua_xml_text(element, "Size");
    if (!key || !size || !size[0] || size[strspn(size, "0123456789")])
        return false;
    *out = (entry){is_encoded ? skua_url_decode(arena, key, true) : key,
                   {.size = strtoull(size, NULL, 10), .is_folder = is_folder}};
    const char *etag = skua_xml_text(element, "ETag");
    uint64_t version = etag ? skua_remote_version(etag, NULL, out->object.size) : 0;
    out->object.version = skua_version_is_strong(version) ? version : 0;
    const char *modified = skua_xml_text(element, "LastModified");
    if (modified)
        skua_parse_aws_time(modified, &out->object.modified_wall_us);
    return !is_folder || skua_text_ends_with(out->key, "/");
}

static bool parse_page(skua_arena *arena, const skua_xml *root, const lane *way, page *out) {
    const char *is_truncated = skua_xml_text(root, "IsTruncated");
    if (!skua_xml_is(root, "ListBucketResult") || !is_truncated)
        return false;
    const char *encoding = skua_xml_text(root, "EncodingType");
    for (const skua_xml *element = root->first_child; element; element = element->next) {
        if (!skua_xml_is(element, "Contents") && !skua_xml_is(element, "CommonPrefixes"))
            continue;
        entry found;
        if (!parse_entry(arena, element, encoding && strcmp(encoding, "url") == 0, &found) ||
            !skua_text_starts_with(found.key, way->prefix))
            return false;
        SKUA_PUSH(arena, &out->entries, found);
    }
    if (strcmp(is_truncated, "false") == 0)
        return true;
    out->token = skua_xml_text(root, "NextContinuationToken");
    return out->token && out->token[0] && (!way->token || strcmp(out->token, way->token) != 0);
}

static skua_status read_page(skua_ctx *cx, slot *place, page *out) {
    const skua_call *call = &place->remote.call;
    if (skua_call_result(cx, call) != SKUA_OK || call->response.status != 200)
        return skua_remote_fail(cx, &place->remote, "list folder");
    const skua_xml *root;
    SKUA_TRY(skua_xml_parse(cx, &place->arena, call->response.body, &root));
    if (!parse_page(&place->arena, root, place->lane, out))
        return skua_fail(cx, SKUA_IO_ERROR, "cannot list folder \"%s\": the answer from \"%s\" is not a valid listing",
                         place->lane->of->location.shown, call->server_name);
    return SKUA_OK;
}

/* ---- Lanes ---- */

static bool is_past(const lane *way, const char *key) {
    return way->last && strcmp(key, way->last) > 0;
}

/* The length, with its slash, of the innermost folder in the key's first `length` bytes. */
static size_t folder_length(const char *key, size_t length) {
    const char *slash = memrchr(key, '/', length);
    return slash ? (size_t)(slash + 1 - key) : 0;
}

/* It goes to the folder whose subfolders the page has been crossing. */
static void send_scout(lister *self, lane *way, const page *got) {
    const char *first = got->entries.items[0].key;
    size_t shared = 0;
    while (first[shared] && first[shared] == way->after[shared])
        shared++;
    size_t length = folder_length(first, shared);
    if (length > 0 && !strchr(way->after + length, '/'))
        length = folder_length(first, length - 1);
    const char *folder = skua_arena_text(&self->arena, first, length);
    if (length < strlen(way->of->root) || (way->scouted && strcmp(way->scouted, folder) == 0))
        return;
    uint32_t folders = strchr(first + length, '/') != NULL;
    for (uint32_t index = 1; index < got->entries.count; index++) {
        const char *previous = got->entries.items[index - 1].key;
        const char *key = got->entries.items[index].key;
        if (strcmp(previous, key) >= 0 || strncmp(key, folder, length) != 0) /* not every store sorts */
            return;
        const char *slash = strchr(key + length, '/');
        folders += slash && strncmp(previous, key, (size_t)(slash + 1 - key)) != 0;
    }
    if (folders > MOST_FOLDERS_PER_PAGE)
        return;
    way->scouted = folder;
    const char *prefix = length > strlen(way->prefix) ? folder : way->prefix;
    add_lane(self, (lane){way->of, prefix, way->after, .client = way, .folders_per_page = SKUA_MAX(folders, 1)});
}

/* Each new lane gets about a page or more, so that cutting at most doubles the requests. */
static void cut_lane(lister *self, const lane *scout, const page *got) {
    lane *way = scout->client;
    uint32_t step = SKUA_MAX(scout->folders_per_page, got->entries.count / MOST_NEW_LANES);
    uint32_t passed = 0;
    const char *previous = way->after;
    SKUA_EACH(found, got->entries) {
        if (!found->object.is_folder)
            continue;
        const char *border = skua_arena_text(&self->arena, found->key, strlen(found->key) - 1);
        if (way->is_finished || strcmp(border, previous) <= 0 || is_past(way, border) || ++passed % step != 0)
            continue;
        lane *next = add_lane(self, (lane){way->of, way->prefix, border, way->last, border, .scouted = way->scouted});
        way->last = previous = border;
        way = next;
    }
    if (got->token)
        way->scouted = NULL;
}

static void add_object(lister *self, listing *of, const entry *found) {
    const char *name = found->key + strlen(of->root);
    of->has_keys = true;
    /* A key that ends in a slash only marks a folder. */
    if (!found->object.is_folder && (!name[0] || skua_text_ends_with(name, "/")))
        return;
    skua_object object = found->object;
    object.name = skua_arena_text(self->results, name, strlen(name) - object.is_folder);
    SKUA_PUSH(self->results, of->out, object);
}

static void advance_lane(lister *self, lane *way, const page *got) {
    way->is_finished = !got->token;
    SKUA_EACH(found, got->entries) {
        if (is_past(way, found->key))
            way->is_finished = true;
        else if (!way->start || strcmp(found->key, way->start) > 0)
            add_object(self, way->of, found);
    }
    if (way->is_finished)
        return;
    way->token = keep(self, got->token);
    SKUA_PUSH(&self->arena, &self->queue, way);
    const char *reached = got->entries.count ? got->entries.items[got->entries.count - 1].key : "";
    if (way->of->folder->is_deep && strcmp(reached, way->after) > 0) {
        way->after = keep(self, reached);
        if (!self->cx->query->settings.reference_mode)
            send_scout(self, way, got);
    }
}

static skua_status take_answer(lister *self, slot *place) {
    page got = {0};
    skua_status status = read_page(self->cx, place, &got);
    /* A policy may allow the listing and not the scout's. */
    if (status != SKUA_OK && !(place->lane->client && self->cx->error.code == SKUA_PERMISSION_DENIED))
        return SKUA_FAILED;
    if (place->lane->client)
        cut_lane(self, place->lane, &got);
    else
        advance_lane(self, place->lane, &got);
    clear(place);
    return skua_poll(self->cx);
}

static skua_status run(lister *self) {
    for (;;) {
        uint64_t seen = skua_signal_version(&self->signal);
        for (size_t index = 0; index < MOST_IN_FLIGHT && self->slots[index]; index++)
            if (self->slots[index]->lane && skua_call_is_done(&self->slots[index]->remote.call))
                SKUA_TRY(take_answer(self, self->slots[index]));
        bool is_waiting = false;
        for (slot **place = self->slots; place < self->slots + MOST_IN_FLIGHT; place++) {
            if (self->started_count < self->queue.count && !(*place && (*place)->lane)) {
                *place = *place ? *place : SKUA_NEW(&self->arena, slot);
                (*place)->arena.budget = self->arena.budget;
                SKUA_TRY(ask(self, *place, self->queue.items[self->started_count++]));
            }
            is_waiting |= *place && (*place)->lane;
        }
        if (!is_waiting)
            return SKUA_OK;
        skua_park(self->cx, &self->signal, seen);
        SKUA_TRY(skua_await(self->cx));
    }
}

skua_status skua_s3_list(skua_ctx *cx, skua_store *store, skua_arena *arena, const skua_folder *folders, size_t count,
                         skua_objects *out) {
    SKUA_SCOPED(lister) self = {cx, arena, skua_arena_for(cx)};
    listing *listings = SKUA_NEW_ARRAY(&self.arena, listing, count);
    for (size_t index = 0; index < count; index++) {
        const skua_folder *folder = &folders[index];
        listing *of = &listings[index];
        *of = (listing){folder, .out = &out[index]};
        const char *path =
            skua_arena_format(&self.arena, "%s%s", folder->path, skua_text_ends_with(folder->path, "/") ? "" : "/");
        SKUA_TRY(skua_location_parse(cx, &self.arena, path, folder->access, &of->location));
        of->root = of->location.key;
        const char *name_prefix = folder->name_prefix ? folder->name_prefix : "";
        add_lane(&self, (lane){of, skua_arena_format(&self.arena, "%s%s", of->root, name_prefix), ""});
    }
    SKUA_TRY(run(&self));
    for (const listing *of = listings; of < listings + count; of++)
        if (!of->has_keys && of->root[0] && !of->folder->name_prefix)
            return skua_fail(cx, SKUA_UNDEFINED_FILE, "folder \"%s\" does not exist", of->folder->path);
    return SKUA_OK;
}
