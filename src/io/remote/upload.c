/* Writing to S3. A file that fits in one part goes in one PUT at its commit; a larger one goes part by part as it
 * comes. Each carries a random mark, by which a writer whose reply was lost can tell its own file from a rival's. */
#include "io/remote/upload.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/system.h"
#include "io/aws/sigv4.h"
#include "io/http/xml.h"
#include "io/remote/refusal.h"
#include "io/remote/remote.h"
#include "io/remote/version.h"

/* Parts double in size as their number grows, so that S3's 10,000 hold its largest object. */
enum { FIRST_PART_BYTES = 8 * 1024 * 1024, PARTS_PER_SIZE = 1000, MOST_PARTS = 10 * PARTS_PER_SIZE };
enum { LAST_PARTS_MS = 2000 };

static const char MARK_HEADER[] = "x-amz-meta-skua-write";

typedef struct part {
    skua_buffer bytes;
    skua_remote_call remote;
    const char *etag; /* once it is stored */
} part;

typedef struct s3_upload {
    skua_upload base;
    skua_arena *arena;
    const skua_location *location;
    skua_signal signal;
    const char *mark;
    const char *replaced_etag;
    uint64_t size;
    atomic_bool is_taken_back;
    bool is_probed;
    skua_condition_probe probe;
    enum { FILLING, PROBING, SENDING_PARTS, PUBLISHING, CHECKING, COMMITTED } stage;

    skua_buffer filling;
    bool is_in_parts;
    SKUA_LIST(part *) parts;
    uint32_t started_parts;
    uint32_t stored_parts;
    uint32_t first_unstored;
    const char *id_query; /* NULL until the multipart upload has begun */

    skua_remote_call beginning;
    skua_remote_call publishing;
    skua_remote_call checking;
} s3_upload;

static s3_upload *upload_of(skua_upload *upload) {
    return SKUA_CONTAINER(upload, s3_upload, base);
}

static void prepare_call(skua_ctx *cx, s3_upload *self, skua_remote_call *remote, const char *method,
                         const char *query) {
    *remote = skua_remote_call_for(self->location, method);
    remote->query = query;
    remote->call.signal = &self->signal;
    remote->call.budget = &cx->query->budget;
}

/* The hash is made here, to keep that work off the network thread. */
static skua_status start_with_body(skua_ctx *cx, s3_upload *self, skua_call *call, skua_bytes body) {
    SKUA_TRY(skua_crypto_load(cx));
    call->request.body = body;
    call->payload_hash = skua_sigv4_payload_hash(self->arena, body);
    call->gate = (skua_gate){&cx->query->uploads_running, (uint32_t)cx->query->settings.max_parallel_file_uploads};
    return skua_call_start(cx, call);
}

static skua_status fail_invalid_answer(skua_ctx *cx, const s3_upload *self, const skua_call *call) {
    return skua_fail(cx, SKUA_IO_ERROR, "cannot write file \"%s\": the answer from \"%s\" is not valid",
                     self->location->shown, call->server_name);
}

static skua_status expect_success(skua_ctx *cx, const skua_remote_call *remote) {
    bool is_success = skua_call_result(cx, &remote->call) == SKUA_OK && remote->call.response.status == 200;
    return is_success ? SKUA_OK : skua_remote_fail(cx, remote, "write file");
}

/* ---- Parts ---- */

static size_t part_size(const s3_upload *self) {
    return (size_t)FIRST_PART_BYTES << (self->parts.count / PARTS_PER_SIZE);
}

static skua_status seal_part(skua_ctx *cx, s3_upload *self) {
    if (self->parts.count == MOST_PARTS)
        return skua_fail(cx, SKUA_LIMIT_EXCEEDED, "file \"%s\" is too large for S3", self->location->shown);
    part *sealed = SKUA_NEW(self->arena, part);
    sealed->bytes = self->filling;
    self->filling = (skua_buffer){0};
    self->is_in_parts = true;
    SKUA_PUSH(self->arena, &self->parts, sealed);
    if (self->parts.count > 1)
        return SKUA_OK;
    prepare_call(cx, self, &self->beginning, "POST", "uploads=");
    SKUA_PUSH(self->arena, &self->beginning.call.request.headers, {MARK_HEADER, self->mark});
    return skua_call_start(cx, &self->beginning.call);
}

static const char *id_query_of(skua_arena *arena, const s3_upload *self) {
    skua_ctx cx = {0};
    const skua_xml *root = NULL;
    const skua_call *call = &self->beginning.call;
    bool is_answered = skua_call_is_done(call) && !call->has_failed &&
                       skua_xml_parse(&cx, arena, call->response.body, &root) == SKUA_OK;
    const char *id =
        is_answered && skua_xml_is(root, "InitiateMultipartUploadResult") ? skua_xml_text(root, "UploadId") : NULL;
    return id && id[0] ? skua_arena_format(arena, "uploadId=%s", skua_url_encode(arena, id)) : NULL;
}

static void release_part(part *one) {
    skua_call_release(&one->remote.call);
    skua_buffer_release(&one->bytes);
}

static skua_status note_stored(skua_ctx *cx, s3_upload *self, part *one) {
    SKUA_TRY(expect_success(cx, &one->remote));
    const char *etag = skua_header_find(one->remote.call.response.headers, "ETag");
    if (!etag || strpbrk(etag, "<>&"))
        return fail_invalid_answer(cx, self, &one->remote.call);
    one->etag = skua_arena_text(self->arena, etag, strlen(etag));
    release_part(one);
    self->stored_parts++;
    return SKUA_OK;
}

static skua_status advance_parts(skua_ctx *cx, s3_upload *self) {
    if (!self->id_query && skua_call_is_done(&self->beginning.call)) {
        SKUA_TRY(expect_success(cx, &self->beginning));
        if (!(self->id_query = id_query_of(self->arena, self)))
            return fail_invalid_answer(cx, self, &self->beginning.call);
    }
    for (uint32_t index = self->first_unstored; index < self->started_parts; index++) {
        part *one = self->parts.items[index];
        if (!one->etag && skua_call_is_done(&one->remote.call))
            SKUA_TRY(note_stored(cx, self, one));
        self->first_unstored += one->etag && index == self->first_unstored;
    }
    while (self->id_query && self->started_parts < self->parts.count) {
        part *one = self->parts.items[self->started_parts++];
        prepare_call(cx, self, &one->remote, "PUT",
                     skua_arena_format(self->arena, "partNumber=%u&%s", self->started_parts, self->id_query));
        one->remote.call.abandoned_with = &self->is_taken_back;
        one->remote.call.hears_out = true;
        SKUA_TRY(start_with_body(cx, self, &one->remote.call, skua_buffer_bytes(&one->bytes)));
    }
    return SKUA_OK;
}

/* A small file's buffer grows by doubling, and any other is taken whole, so none is much larger than a part. */
static skua_status fill(skua_ctx *cx, s3_upload *self, skua_bytes bytes) {
    skua_buffer *buffer = &self->filling;
    buffer->budget = &cx->query->budget;
    size_t size = buffer->size;
    if (buffer->block.size <= part_size(self) && (self->parts.count > 0 || size + bytes.size > FIRST_PART_BYTES / 4) &&
        skua_buffer_extend(buffer, part_size(self) - size))
        buffer->size = size;
    skua_buffer_append(buffer, bytes.data, bytes.size);
    self->size += bytes.size;
    return skua_buffer_check(cx, buffer);
}

static skua_status append(skua_ctx *cx, skua_upload *upload, skua_bytes bytes) {
    s3_upload *self = upload_of(upload);
    assert(self->stage == FILLING);
    for (size_t done = 0, size; done < bytes.size; done += size) {
        if (self->filling.size == part_size(self))
            SKUA_TRY(seal_part(cx, self));
        size = SKUA_MIN(bytes.size - done, part_size(self) - self->filling.size);
        SKUA_TRY(fill(cx, self, (skua_bytes){bytes.data + done, size}));
    }
    return advance_parts(cx, self);
}

static skua_status make_room(skua_ctx *cx, skua_upload *upload, bool *has_room) {
    s3_upload *self = upload_of(upload);
    uint64_t seen = skua_signal_version(&self->signal);
    SKUA_TRY(advance_parts(cx, self));
    uint32_t unstored = self->parts.count - self->stored_parts;
    *has_room = unstored == 0 || (unstored < cx->query->settings.max_parallel_file_uploads &&
                                  skua_budget_available(&cx->query->budget) > 2 * part_size(self));
    if (!*has_room)
        skua_park(cx, &self->signal, seen);
    return SKUA_OK;
}

static skua_status catch_up(skua_ctx *cx, skua_upload *upload, bool *is_idle) {
    s3_upload *self = upload_of(upload);
    uint64_t seen = skua_signal_version(&self->signal);
    SKUA_TRY(advance_parts(cx, self));
    *is_idle = self->stored_parts == self->parts.count;
    if (!*is_idle)
        skua_park(cx, &self->signal, seen);
    return SKUA_OK;
}

/* ---- Publishing ---- */

/* A completion sends its status before it has done the work, so only its body tells. */
static bool is_published(const s3_upload *self) {
    const skua_call *call = &self->publishing.call;
    if (call->has_failed || call->response.status != 200 || !self->is_in_parts)
        return !call->has_failed && call->response.status == 200;
    skua_ctx cx = {0};
    SKUA_SCOPED(skua_arena) scratch = {0};
    const skua_xml *root;
    return skua_xml_parse(&cx, &scratch, call->response.body, &root) == SKUA_OK &&
           skua_xml_is(root, "CompleteMultipartUploadResult");
}

static bool is_taken(const skua_remote_call *remote) {
    return (!remote->call.has_failed && remote->call.response.status == 412) ||
           skua_remote_is_refused_as(remote, "PreconditionFailed");
}

static bool is_in_race(const skua_remote_call *remote) {
    return (!remote->call.has_failed && remote->call.response.status == 409) ||
           skua_remote_is_refused_as(remote, "ConditionalRequestConflict");
}

static skua_verdict review_publishing(skua_call *call) {
    const s3_upload *self = SKUA_CONTAINER(call, s3_upload, publishing.call);
    if (is_in_race(&self->publishing)) /* which ends a multipart upload for good */
        return self->is_in_parts ? SKUA_ANSWER_STANDS : SKUA_ANSWER_RETRY;
    if (call->response.status == 200 && !is_published(self) && !is_taken(&self->publishing))
        return SKUA_ANSWER_RETRY;
    return skua_remote_review(call);
}

static skua_status list_parts(skua_ctx *cx, s3_upload *self) {
    skua_buffer *text = &self->filling;
    *text = skua_buffer_for(cx);
    skua_buffer_append_text(text, "<CompleteMultipartUpload xmlns=\"http://s3.amazonaws.com/doc/2006-03-01/\">");
    for (uint32_t index = 0; index < self->parts.count; index++)
        skua_buffer_format(text, "<Part><PartNumber>%u</PartNumber><ETag>%s</ETag></Part>", index + 1,
                           self->parts.items[index]->etag);
    skua_buffer_append_text(text, "</CompleteMultipartUpload>");
    return skua_buffer_check(cx, text);
}

static skua_status publish(skua_ctx *cx, s3_upload *self) {
    static const skua_call_hooks hooks = {.prepare = skua_remote_prepare, .review = review_publishing};
    prepare_call(cx, self, &self->publishing, self->is_in_parts ? "POST" : "PUT", self->id_query);
    skua_call *call = &self->publishing.call;
    call->hooks = &hooks;
    if (self->is_in_parts)
        SKUA_TRY(list_parts(cx, self));
    else
        SKUA_PUSH(self->arena, &call->request.headers, {MARK_HEADER, self->mark});
    if (self->base.mode == SKUA_WRITE_IF_ABSENT)
        SKUA_PUSH(self->arena, &call->request.headers, {"If-None-Match", "*"});
    else if (self->replaced_etag)
        SKUA_PUSH(self->arena, &call->request.headers, {"If-Match", self->replaced_etag});
    return start_with_body(cx, self, call, skua_buffer_bytes(&self->filling));
}

/* Whether some try may have been carried out, or may yet be. */
static bool is_in_doubt(const s3_upload *self) {
    return self->publishing.call.requests > self->publishing.call.refusals;
}

/* After the publishing did not report success, and the key has been looked at. */
static skua_status judge(skua_ctx *cx, s3_upload *self) {
    const skua_call *look = &self->checking.call;
    bool exists = skua_call_result(cx, look) == SKUA_OK && look->response.status == 200;
    const char *mark = exists ? skua_header_find(look->response.headers, MARK_HEADER) : NULL;
    const char *length = exists ? skua_header_find(look->response.headers, "Content-Length") : NULL;
    if (mark && strcmp(mark, self->mark) == 0)
        return SKUA_OK;
    /* A store may drop the mark, so its absence proves nothing. */
    bool is_another = is_in_doubt(self) ? mark || (length && strtoull(length, NULL, 10) != self->size)
                                        : exists || is_taken(&self->publishing);
    if (self->replaced_etag) /* the file that was there has a mark too, and may have been replaced twice since */
        is_another = !is_in_doubt(self) && is_taken(&self->publishing);
    if (is_another && self->base.mode != SKUA_WRITE_REPLACE)
        return skua_fail(cx, SKUA_DUPLICATE_FILE, "file \"%s\" already exists", self->location->shown);
    if (!is_in_doubt(self)) {
        self->base.is_worth_repeating = self->is_in_parts && is_in_race(&self->publishing);
        return skua_remote_fail(cx, &self->publishing, "write file");
    }
    skua_status status = skua_remote_fail(cx, &self->publishing, "tell whether the store has written file");
    cx->error.code = SKUA_OUTCOME_UNKNOWN;
    return status;
}

static uint64_t published_version(const s3_upload *self) {
    const skua_call *call = &self->publishing.call;
    const char *etag = skua_header_find(call->response.headers, "ETag");
    skua_ctx cx = {0};
    SKUA_SCOPED(skua_arena) scratch = {0};
    const skua_xml *root;
    if (self->is_in_parts && skua_xml_parse(&cx, &scratch, call->response.body, &root) == SKUA_OK)
        etag = skua_xml_text(root, "ETag");
    return etag ? skua_remote_version(etag, NULL, self->size) : 0;
}

static skua_status take_publishing(skua_ctx *cx, s3_upload *self) {
    const skua_remote_call *remote = &self->publishing;
    if (skua_call_result(cx, &remote->call) == SKUA_OK && is_published(self)) {
        self->stage = COMMITTED;
        self->base.version = published_version(self);
        return SKUA_OK;
    }
    if (!is_in_doubt(self) && !is_taken(remote) && !is_in_race(remote))
        return skua_remote_fail(cx, remote, "write file");
    self->stage = CHECKING;
    prepare_call(cx, self, &self->checking, "HEAD", NULL);
    return skua_call_start(cx, &self->checking.call);
}

static skua_status commit(skua_ctx *cx, skua_upload *upload, bool *is_done) {
    s3_upload *self = upload_of(upload);
    uint64_t seen = skua_signal_version(&self->signal);
    if (self->stage == FILLING) {
        if (self->is_in_parts)
            SKUA_TRY(seal_part(cx, self));
        self->stage = upload->mode == SKUA_WRITE_IF_ABSENT && self->is_probed ? PROBING : SENDING_PARTS;
    }
    SKUA_TRY(advance_parts(cx, self));
    if (self->stage == PROBING) {
        bool is_trusted;
        SKUA_TRY(skua_condition_probe_advance(cx, self->arena, &self->probe, self->location, self->is_in_parts,
                                              &is_trusted));
        if (!is_trusted)
            return SKUA_OK;
        self->stage = SENDING_PARTS;
    }
    if (self->stage == SENDING_PARTS && self->stored_parts == self->parts.count) {
        self->stage = PUBLISHING;
        SKUA_TRY(publish(cx, self));
    }
    if (self->stage == PUBLISHING && skua_call_is_done(&self->publishing.call))
        SKUA_TRY(take_publishing(cx, self));
    if (self->stage == CHECKING && skua_call_is_done(&self->checking.call)) {
        SKUA_TRY(judge(cx, self));
        self->stage = COMMITTED;
    }
    *is_done = self->stage == COMMITTED;
    if (*is_done)
        skua_buffer_release(&self->filling);
    else
        skua_park(cx, &self->signal, seen);
    return SKUA_OK;
}

/* A part that the server is still storing could outlast the abort. */
static void end_parts(s3_upload *self) {
    int64_t until_ms = skua_clock_monotonic_ns() / 1000000 + LAST_PARTS_MS;
    self->is_taken_back = true;
    if (self->started_parts > self->stored_parts)
        skua_calls_review();
    SKUA_EACH(one, self->parts) {
        skua_call_wait(&(*one)->remote.call, until_ms - skua_clock_monotonic_ns() / 1000000);
        release_part(*one);
    }
}

/* The parts of an upload that is never ended are kept, and billed, unseen. */
static void take_back(void *object) {
    s3_upload *self = object;
    end_parts(self);
    skua_call_release(&self->publishing.call);
    skua_call_release(&self->checking.call);
    skua_buffer_release(&self->filling);
    skua_call_wait(&self->beginning.call, SKUA_TIDY_UP_MS);
    const char *id_query = self->id_query ? self->id_query : id_query_of(self->arena, self);
    skua_call_release(&self->beginning.call);
    if (id_query && self->stage != COMMITTED)
        skua_s3_tidy_up(self->location, id_query);
}

skua_upload *skua_s3_unprobed_upload(skua_arena *arena, const skua_location *location, skua_write_mode mode,
                                     bool in_parts) {
    static const skua_upload_ops ops = {append, make_room, commit, catch_up};
    s3_upload *self = SKUA_NEW(arena, s3_upload);
    self->base = (skua_upload){&ops, mode};
    self->arena = skua_arena_child(arena);
    self->location = location;
    self->mark = skua_arena_format(arena, "%016" PRIx64 "%016" PRIx64, skua_random_seed(), skua_random_seed());
    self->is_in_parts = in_parts;
    skua_arena_defer(arena, take_back, self);
    return &self->base;
}

skua_status skua_s3_open_upload(skua_ctx *cx, skua_store *store, skua_arena *arena, const skua_file *file,
                                skua_write_mode mode, skua_upload **out) {
    skua_location *location = SKUA_NEW(arena, skua_location);
    SKUA_TRY(skua_location_of_file(cx, arena, file, location));
    *out = skua_s3_unprobed_upload(arena, location, mode, false);
    upload_of(*out)->is_probed = true;
    if (mode != SKUA_WRITE_IF_UNCHANGED)
        return SKUA_OK;
    if (!skua_version_is_strong(file->version))
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "replacing \"%s\" is not supported, as it has no ETag",
                         location->shown);
    upload_of(*out)->replaced_etag = skua_remote_etag(arena, file->version);
    return upload_of(*out)->replaced_etag
               ? SKUA_OK
               : skua_fail(cx, SKUA_CONFLICT, "the ETag of \"%s\" is no longer known", location->shown);
}
