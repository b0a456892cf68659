/* Staging a new table, and committing. A commit's requirements fence it, so that at most one copy of it can land. */
#include "catalog/inquiry.h"
#include "catalog/metadata_file.h"
#include "catalog/rest/mutation.h"
#include "table/iceberg/document.h"
#include "table/iceberg/write/fate.h"
#include "table/iceberg/write/layouts.h"

/* ---- Staging ---- */

static skua_status write_staging(skua_ctx *cx, skua_mutation *self, const char *name, const skua_json *request) {
    skua_json_writer writer = {&self->body};
    const char *location = skua_json_text(&self->arena, skua_json_get(request, "location"));
    if (location)
        SKUA_TRY(skua_location_recorded(cx, &self->arena, location, &location));
    skua_json_begin_object(&writer);
    skua_json_put_text(skua_json_key(&writer, "name"), name);
    skua_json_put_boolean(skua_json_key(&writer, "stage-create"), true);
    if (location)
        skua_json_put_text(skua_json_key(&writer, "location"), location);
    static const char *const keys[] = {"schema", "partition-spec", "write-order", "properties"};
    for (size_t index = 0; index < SKUA_COUNT_OF(keys); index++)
        if (skua_json_is_set(skua_json_get(request, keys[index])))
            skua_json_put_value(skua_json_key(&writer, keys[index]), skua_json_get(request, keys[index]));
    skua_json_end_object(&writer);
    return skua_buffer_check(cx, &self->body);
}

/* It changes nothing, and so may be sent again like a GET. */
static skua_status stage(skua_ctx *cx, skua_arena *arena, skua_rest_catalog *catalog, const char *schema,
                         const char *name, const skua_json *request, skua_iceberg_source *out) {
    SKUA_SCOPED(skua_mutation) self = {catalog, .arena = skua_arena_for(cx), .body = skua_buffer_for(cx)};
    const char *action = skua_arena_format(&self.arena, "create table \"%s.%s\"", schema, name);
    const skua_rest_config *config;
    const char *url;
    SKUA_TRY(skua_rest_configure_for(cx, catalog, SKUA_ROUTE_COMMIT, &config));
    SKUA_TRY(skua_rest_configure_for(cx, catalog, SKUA_ROUTE_CREATE_TABLE, &config));
    SKUA_TRY(skua_mutation_table_url(cx, &self, schema, name, &url));
    SKUA_TRY(write_staging(cx, &self, name, request));
    skua_rest_request post = {skua_arena_text(arena, url, (size_t)(strrchr(url, '/') - url)),
                              .wants_credentials = skua_rest_takes_vended(catalog), .method = "POST",
                              .body = skua_buffer_bytes(&self.body)};
    skua_reply reply;
    SKUA_TRY(skua_rest_send(cx, arena, catalog, config, post, &reply));
    if (reply.response.status == 409)
        return skua_fail(cx, SKUA_DUPLICATE_TABLE, "table \"%s\" already exists", name);
    if (skua_reply_is_error(&reply, "NoSuchNamespaceException"))
        return skua_fail(cx, SKUA_UNDEFINED_SCHEMA, "schema \"%s\" does not exist", schema);
    SKUA_TRY(skua_reply_check(cx, &reply, action));
    return skua_rest_take_table(cx, arena, catalog, url, action, reply.body, out);
}

skua_status skua_rest_stage_table(skua_ctx *cx, skua_arena *arena, skua_catalog *base, const char *schema,
                                  const char *name, const skua_json *request, skua_iceberg_source *out) {
    skua_rest_catalog *catalog = skua_as_rest(base);
    return stage(cx, arena, catalog, schema, name, request, out) == SKUA_OK ? SKUA_OK : skua_rest_fail(cx, catalog);
}

/* ---- The request ---- */

static void put_update(skua_json_writer *writer, const char *action, const char *key, const skua_json *value) {
    if (!skua_json_is_set(value))
        return;
    skua_json_begin_object(writer);
    skua_json_put_text(skua_json_key(writer, "action"), action);
    skua_json_put_value(skua_json_key(writer, key), value);
    skua_json_end_object(writer);
}

/* The server has kept nothing of a staged table. */
static void put_creation(skua_json_writer *writer, const skua_json *root) {
    put_update(writer, "assign-uuid", "uuid", skua_json_get(root, "table-uuid"));
    put_update(writer, "upgrade-format-version", "format-version", skua_json_get(root, "format-version"));
    for (const skua_layout_kind *kind = skua_layout_kinds; kind < skua_layout_kinds + SKUA_LAYOUT_KINDS; kind++) {
        static const skua_json the_one_added = {"-1", 2, 1, SKUA_JSON_NUMBER};
        const skua_json *current = skua_iceberg_find_by_id(skua_json_get(root, kind->list_key), kind->id_key,
                                                           skua_json_member_or(root, kind->current_key, 0));
        put_update(writer, kind->add_action, kind->item_key, current);
        put_update(writer, kind->set_action, kind->set_key, current ? &the_one_added : NULL);
    }
    put_update(writer, "set-location", "location", skua_json_get(root, "location"));
    put_update(writer, "set-properties", "updates", skua_json_get(root, "properties"));
}

static void put_commit(skua_json_writer *writer, skua_mutation *mutation, const skua_table_commit *commit) {
    static const char must_be_new[] = "[{\"type\":\"assert-create\"}]";
    skua_json_begin_object(writer);
    skua_mutation_put_identifier(skua_json_key(writer, "identifier"), mutation, commit->schema, commit->name);
    skua_json_key(writer, "requirements");
    if (commit->creates)
        skua_json_put_raw(writer, must_be_new, strlen(must_be_new));
    else
        skua_iceberg_put_requirements(writer, commit->base.root, commit->updates);
    skua_json_begin_array(skua_json_key(writer, "updates"));
    if (commit->creates)
        put_creation(writer, commit->base.root);
    SKUA_EACH(update, commit->updates)
        skua_json_put_value(writer, *update);
    skua_json_end_array(writer);
    skua_json_end_object(writer);
}

/* ---- Looking ---- */

/* What was seen of one table, or of any of them. */
typedef struct sight {
    bool has_landed;
    bool is_absent;
    bool is_unsure;
    bool is_fenced_off; /* it is absent, and the server will refuse it from now on */
    bool is_outdated;   /* another writer has done what it conflicts with */
} sight;

typedef struct committing {
    skua_mutation mutation;
    const skua_table_commit *commits;
    size_t count;
    const char **urls;
    sight seen;
} committing;

/* Another table under the name proves nothing: ours may have been there, and been renamed. Without a snapshot, though,
 * no file depends on the answer. */
static void see_creation(const skua_table_commit *commit, const skua_json *now, sight *seen) {
    if (now && (skua_has_same_uuid(commit->base.root, now) || skua_shows_added_snapshot(now, commit->updates))) {
        seen->has_landed = true;
        return;
    }
    bool is_unsure = now && skua_first_added_snapshot(commit->updates);
    seen->is_absent |= !is_unsure;
    seen->is_unsure |= is_unsure;
    seen->is_fenced_off |= now && !is_unsure;
    seen->is_outdated |= now != NULL;
}

static bool finds_conflict(skua_ctx *cx, skua_status status) {
    return status != SKUA_OK && cx->error.code == SKUA_CONFLICT;
}

static skua_status see_change(skua_ctx *cx, const skua_table_commit *commit, const skua_iceberg_source *now,
                              bool was_refused, sight *seen) {
    skua_fate fate = SKUA_FATE_UNSURE;
    bool breaks_fence = true, is_outdated = true;
    if (now->root) {
        SKUA_TRY(skua_iceberg_find_fate(cx, &commit->base, now, commit->updates, &fate));
        breaks_fence =
            finds_conflict(cx, skua_iceberg_check_assertions(cx, commit->base.root, now->root, commit->updates));
        is_outdated =
            finds_conflict(cx, skua_iceberg_check_requirements(cx, commit->base.root, now->root, commit->updates));
    }
    /* A sequence number that the server has once refused as stale stays so. */
    bool stays_refused = was_refused && now->root && skua_first_added_snapshot(commit->updates) &&
                         skua_json_member_or(now->root, "last-sequence-number", 0) >
                             skua_json_member_or(commit->base.root, "last-sequence-number", 0);
    seen->has_landed |= fate == SKUA_FATE_LANDED;
    seen->is_absent |= fate == SKUA_FATE_ABSENT;
    seen->is_unsure |= fate == SKUA_FATE_UNSURE;
    seen->is_fenced_off |= fate == SKUA_FATE_ABSENT && (breaks_fence || stays_refused);
    seen->is_outdated |= is_outdated;
    return SKUA_OK;
}

/* The tables are loaded one after another, so a commit that lands meanwhile shows in only some of them. */
static skua_finding conclude(sight seen) {
    if (!seen.is_absent && (seen.has_landed || !seen.is_unsure))
        return SKUA_FOUND_DONE;
    if (seen.is_fenced_off && !seen.has_landed)
        return SKUA_FOUND_CONFLICT;
    return seen.is_unsure && seen.is_outdated ? SKUA_FOUND_UNSURE : SKUA_FOUND_OPEN;
}

static skua_status look(skua_ctx *cx, skua_arena *scratch, skua_mutation *mutation) {
    committing *self = SKUA_CONTAINER(mutation, committing, mutation);
    int status = mutation->reply.response.status;
    sight seen = {0};
    for (size_t index = 0; index < self->count; index++) {
        const skua_table_commit *commit = &self->commits[index];
        skua_iceberg_source now;
        skua_rest_forget(mutation->catalog, self->urls[index]);
        SKUA_TRY(skua_rest_load(cx, scratch, scratch, mutation->catalog, commit->schema, commit->name, &now));
        if (commit->creates)
            see_creation(commit, now.root, &seen);
        else
            SKUA_TRY(see_change(cx, commit, &now, status == 400 || status == 409, &seen));
    }
    self->seen = seen;
    mutation->finding = conclude(seen);
    return SKUA_OK;
}

/* A gateway may have sent the request twice, and passed on only the second answer. And some servers answer 400 to a
 * stale sequence number, or 404 to a table that was dropped, where others answer 409. */
static skua_status take_refusal(skua_ctx *cx, skua_mutation *mutation) {
    const committing *self = SKUA_CONTAINER(mutation, committing, mutation);
    int status = mutation->reply.response.status;
    bool looks = status == 400 || status == 404 || status == 409;
    if (looks && skua_mutation_look(cx, mutation) != SKUA_OK) {
        skua_error_prefix(cx, "after %s", skua_reply_describe(&mutation->arena, &mutation->reply));
        return skua_fail_unknown_outcome(cx, mutation->action, &cx->error);
    }
    if (looks && self->seen.has_landed && mutation->finding == SKUA_FOUND_DONE)
        return SKUA_OK;
    const char *words = skua_reply_describe(&mutation->arena, &mutation->reply);
    if (looks && self->seen.has_landed)
        return skua_fail(cx, SKUA_OUTCOME_UNKNOWN, "cannot %s: the server has changed only some of them (%s)",
                         mutation->action, words);
    if (looks && !self->seen.is_outdated && skua_reply_is_error(&mutation->reply, "AlreadyExistsException"))
        return skua_fail(cx, SKUA_DUPLICATE_TABLE, "cannot %s: %s", mutation->action, words);
    if (status == 409 || (looks && self->seen.is_outdated))
        return skua_fail(cx, SKUA_CONFLICT, "cannot %s: %s", mutation->action, words);
    return skua_mutation_fail(cx, mutation);
}

/* ---- Committing ---- */

static skua_status send_commit(skua_ctx *cx, committing *self) {
    skua_mutation *mutation = &self->mutation;
    bool is_several = self->count > 1;
    const skua_rest_config *config;
    if (skua_rest_configure_for(cx, mutation->catalog, is_several ? SKUA_ROUTE_TRANSACTION : SKUA_ROUTE_COMMIT,
                                &config) != SKUA_OK) {
        skua_error_prefix(cx, "cannot %s", mutation->action);
        return SKUA_FAILED;
    }
    skua_json_writer writer = {&mutation->body};
    if (is_several) {
        skua_json_begin_object(&writer);
        skua_json_begin_array(skua_json_key(&writer, "table-changes"));
    }
    for (size_t index = 0; index < self->count; index++) {
        const skua_table_commit *commit = &self->commits[index];
        SKUA_TRY(skua_mutation_table_url(cx, mutation, commit->schema, commit->name, &self->urls[index]));
        put_commit(&writer, mutation, commit);
    }
    if (is_several) {
        skua_json_end_array(&writer);
        skua_json_end_object(&writer);
    }
    const char *url =
        is_several ? skua_arena_format(&mutation->arena, "%s/transactions/commit", config->base_url) : self->urls[0];
    skua_status status = skua_mutation_run(cx, mutation, "POST", url);
    for (size_t index = 0; index < self->count && (status == SKUA_OK || cx->error.code != SKUA_CONFLICT); index++)
        skua_rest_forget(mutation->catalog, self->urls[index]);
    return status;
}

skua_status skua_rest_commit(skua_ctx *cx, skua_catalog *base, const skua_table_commit *commits, size_t count) {
    committing self = {
        {skua_as_rest(base), NULL, look, take_refusal, skua_arena_for(cx), skua_buffer_for(cx)}, commits, count};
    skua_arena *arena = &self.mutation.arena;
    self.urls = SKUA_NEW_ARRAY(arena, const char *, count);
    self.mutation.action = count > 1
                               ? "commit to several tables at once"
                               : skua_arena_format(arena, "commit to table \"%s.%s\"", commits->schema, commits->name);
    skua_status status = send_commit(cx, &self);
    skua_mutation_release(&self.mutation);
    return status == SKUA_OK ? SKUA_OK : skua_rest_fail(cx, skua_as_rest(base));
}
