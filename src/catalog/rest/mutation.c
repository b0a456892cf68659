#include "catalog/rest/mutation.h"

#include <inttypes.h>

#include "base/backoff.h"
#include "catalog/inquiry.h"
#include "table/iceberg/properties.h"

enum { MOST_RESENDS = 8, FIRST_PAUSE_MS = 50, LONGEST_PAUSE_MS = 2000, PATIENCE_MS = 120 * 1000 };

void skua_mutation_release(skua_mutation *self) {
    skua_buffer_release(&self->body);
    skua_arena_release(&self->arena);
}

/* ---- Names ---- */

skua_status skua_mutation_table_url(skua_ctx *cx, skua_mutation *self, const char *schema, const char *name,
                                    const char **out) {
    *out = skua_rest_url_of(&self->arena, self->catalog, "tables", schema, name);
    return *out ? SKUA_OK
                : skua_fail(cx, SKUA_NOT_SUPPORTED, "the name \"%s.%s\" cannot be part of a request", schema, name);
}

void skua_mutation_put_namespace(skua_json_writer *writer, skua_mutation *self, const char *schema) {
    skua_catalog_names levels = skua_namespace_tree_levels(&self->arena, &self->catalog->tree, schema);
    skua_json_begin_array(skua_json_key(writer, "namespace"));
    SKUA_EACH(level, levels)
        skua_json_put_text(writer, *level);
    skua_json_end_array(writer);
}

void skua_mutation_put_identifier(skua_json_writer *writer, skua_mutation *self, const char *schema, const char *name) {
    skua_json_begin_object(writer);
    skua_mutation_put_namespace(writer, self, schema);
    skua_json_put_text(skua_json_key(writer, "name"), name);
    skua_json_end_object(writer);
}

/* ---- Sending ---- */

/* A UUID of version 7: the time, and then random bits. */
static const char *new_idempotency_key(skua_arena *arena) {
    uint64_t now_ms = (uint64_t)skua_clock_wall_us() / 1000;
    return skua_arena_format(arena, "%08" PRIx64 "-%04" PRIx64 "-7%s", now_ms >> 16 & 0xFFFFFFFF, now_ms & 0xFFFF,
                             skua_iceberg_new_uuid(arena) + strlen("01234567-0123-4"));
}

static skua_status look(skua_ctx *cx, void *context) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    skua_mutation *self = context;
    self->finding = SKUA_FOUND_UNSURE;
    return self->look(cx, &scratch, self);
}

skua_status skua_mutation_look(skua_ctx *cx, skua_mutation *self) {
    return skua_inquire(cx, look, self);
}

skua_status skua_mutation_fail(skua_ctx *cx, skua_mutation *self) {
    return skua_reply_check(cx, &self->reply, self->action);
}

/* A body that is not JSON is some gateway's page. */
static bool is_success(const skua_reply *reply) {
    return reply->response.status / 100 == 2 && (reply->body || reply->response.body.size == 0);
}

static bool is_passing(int status) {
    return status == 0 || status == 408 || status == 429 || (status >= 500 && status != 501);
}

skua_status skua_mutation_run(skua_ctx *cx, skua_mutation *self, const char *method, const char *url) {
    const skua_rest_config *config = self->catalog->config;
    bool is_in_doubt = false;
    skua_backoff backoff = {MOST_RESENDS, FIRST_PAUSE_MS, LONGEST_PAUSE_MS, PATIENCE_MS};
    skua_rest_request request = {url, .method = method, .body = skua_buffer_bytes(&self->body),
                                 .idempotency_key =
                                     config->takes_idempotency_keys ? new_idempotency_key(&self->arena) : NULL,
                                 .may_have_acted = &is_in_doubt};
    SKUA_TRY(skua_buffer_check(cx, &self->body));
    for (;;) {
        self->reply = (skua_reply){0};
        bool has_answer = skua_poll(cx) == SKUA_OK &&
                          skua_rest_send(cx, &self->arena, self->catalog, config, request, &self->reply) == SKUA_OK;
        int status = self->reply.response.status;
        if (is_success(&self->reply))
            return SKUA_OK;
        if (!is_in_doubt && !has_answer)
            return SKUA_FAILED;
        if (!is_in_doubt && (!is_passing(status) || skua_backoff_is_spent(&backoff)))
            return self->take_refusal(cx, self);
        if (!is_in_doubt) {
            SKUA_TRY(skua_backoff_wait(cx, &backoff));
            continue;
        }
        if (has_answer)
            skua_error_set(cx, SKUA_IO_ERROR, (skua_span){0}, "%s", skua_reply_describe(&self->arena, &self->reply));
        skua_error cause = cx->error;
        if (skua_mutation_look(cx, self) != SKUA_OK || self->finding == SKUA_FOUND_UNSURE)
            return skua_fail_unknown_outcome(cx, self->action, &cause);
        if (self->finding == SKUA_FOUND_DONE)
            return SKUA_OK;
        if (self->finding == SKUA_FOUND_CONFLICT)
            return skua_fail(cx, SKUA_CONFLICT, "cannot %s: another writer was first", self->action);
        bool is_worth_sending = (is_passing(status) || status == 409) && !skua_backoff_is_spent(&backoff);
        if (!is_worth_sending || skua_backoff_wait(cx, &backoff) != SKUA_OK || skua_poll(cx) != SKUA_OK)
            return skua_fail_unknown_outcome(cx, self->action, &cause);
    }
}
