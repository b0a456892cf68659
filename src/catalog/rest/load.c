/* Loading a table. The answer holds its metadata, so the metadata file is never read. An answer that has an ETag goes
 * into the metadata cache, and the next load asks only whether it still holds. */
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/text.h"
#include "catalog/rest/rest.h"

typedef struct answer {
    const skua_json *body;
    const char *etag;
    int64_t usable_until_us; /* after that, its credentials are too old */
} answer;

/* ---- Remembering ---- */

/* Numbers are never used twice in a process, so no catalog can find another's answers. */
static _Atomic uint64_t last_number;

static _Atomic uint64_t *slot_of(skua_rest_catalog *catalog, const skua_rest_config *config, const char *url) {
    const char *path = url + strlen(config->base_url);
    return &catalog->recent_loads[XXH3_64bits(path, strlen(path)) % SKUA_REST_RECENT_LOADS];
}

static skua_cached *hold(skua_ctx *cx, skua_arena *arena, uint64_t number, const char *url) {
    const char *key = skua_arena_format(arena, "catalog answer %llu %s", (unsigned long long)number, url);
    skua_cached *held = skua_cached_new(arena);
    skua_cache_hold(cx, cx->query->caches[SKUA_CACHE_TABLE_METADATA], skua_bytes_of(key), NULL, held);
    return held;
}

/* NULL if there is none. It lasts as long as `arena`. */
static const answer *recall(skua_ctx *cx, skua_arena *arena, uint64_t number, const char *url) {
    if (!number || !cx->query->caches[SKUA_CACHE_TABLE_METADATA])
        return NULL;
    const answer *known = hold(cx, arena, number, url)->value;
    return known && skua_clock_wall_us() < known->usable_until_us ? known : NULL;
}

static skua_status copy_answer(skua_ctx *cx, const void *request, skua_load *load) {
    const answer *fresh = request;
    answer *copy = SKUA_NEW(load->arena, answer);
    uint8_t *text;
    SKUA_TRY(skua_arena_alloc(cx, load->arena, fresh->body->length, 1, (void *)&text));
    skua_bytes copied = {memcpy(text, fresh->body->text, fresh->body->length), fresh->body->length};
    SKUA_TRY(skua_json_parse(cx, load->arena, copied, SKUA_JSON_MAX_DEPTH, &copy->body));
    copy->etag = skua_arena_text(load->arena, fresh->etag, strlen(fresh->etag));
    copy->usable_until_us = fresh->usable_until_us;
    load->value = copy;
    return SKUA_OK;
}

static skua_status remember(skua_ctx *cx, skua_arena *arena, _Atomic uint64_t *slot, const char *url,
                            const answer *fresh) {
    if (!cx->query->caches[SKUA_CACHE_TABLE_METADATA] || !fresh->etag || !fresh->etag[0] ||
        fresh->usable_until_us <= skua_clock_wall_us())
        return SKUA_OK;
    uint64_t number = ++last_number;
    SKUA_TRY(skua_cached_await(cx, hold(cx, arena, number, url), copy_answer, fresh));
    *slot = number;
    return SKUA_OK;
}

void skua_rest_forget(skua_rest_catalog *catalog, const char *table_url) {
    *slot_of(catalog, catalog->config, table_url) = 0;
}

/* ---- Asking ---- */

typedef struct wanted_table {
    skua_rest_catalog *catalog;
    const skua_rest_config *config;
    const char *schema;
    const char *name;
    const char *url;
    const char *action;
} wanted_table;

/* Such an answer may also come from a gateway, or mean that the table's metadata file is gone. Unless its type says
 * that the table is missing, the listing has to. */
static skua_status check_absence(skua_ctx *cx, skua_arena *arena, const wanted_table *table, const skua_reply *reply) {
    if (skua_reply_is_error(reply, "NoSuchTableException") || skua_reply_is_error(reply, "NoSuchNamespaceException"))
        return SKUA_OK;
    skua_catalog_names names = {0};
    bool has_namespace;
    SKUA_TRY(skua_rest_list_tables(cx, arena, table->catalog, table->schema, &names, &has_namespace));
    SKUA_EACH(name, names)
        if (strcmp(*name, table->name) == 0)
            return skua_fail(cx, SKUA_IO_ERROR, "cannot %s, which the server lists: %s", table->action,
                             skua_reply_describe(arena, reply));
    return SKUA_OK;
}

static skua_status check_metadata(skua_ctx *cx, const char *action, const skua_json *body) {
    if (skua_json_kind_of(skua_json_get(body, "metadata")) != SKUA_JSON_OBJECT)
        return skua_reply_fail_malformed(cx, action, "metadata");
    return SKUA_OK;
}

/* `*out` stays NULL if there is no such table. */
static skua_status ask(skua_ctx *cx, skua_arena *arena, const wanted_table *table, const skua_json **out) {
    _Atomic uint64_t *slot = slot_of(table->catalog, table->config, table->url);
    const answer *known = recall(cx, arena, *slot, table->url);
    skua_rest_request request = {table->url, known ? known->etag : NULL,
                                 .wants_credentials = skua_rest_takes_vended(table->catalog)};
    skua_reply reply;
    SKUA_TRY(skua_rest_send(cx, arena, table->catalog, table->config, request, &reply));
    if (reply.response.status == 304 && known) {
        *out = known->body;
        return SKUA_OK;
    }
    if (skua_reply_may_mean_absent(&reply))
        return check_absence(cx, arena, table, &reply);
    SKUA_TRY(skua_reply_check(cx, &reply, table->action));
    SKUA_TRY(check_metadata(cx, table->action, reply.body));
    *out = reply.body;
    answer fresh = {reply.body, skua_header_find(reply.response.headers, "ETag"),
                    skua_rest_vended_until_us(arena, table->catalog, reply.body)};
    return remember(cx, arena, slot, table->url, &fresh);
}

/* Reading the files regardless would show what the server means to hide. */
static skua_status check_demands(skua_ctx *cx, skua_arena *arena, const wanted_table *table, const skua_json *body) {
    const char *mode = skua_json_text(arena, skua_json_get(skua_json_get(body, "config"), "scan-planning-mode"));
    mode = mode ? mode : skua_property_find(table->config->properties, "scan-planning-mode");
    if (mode && skua_names_match(mode, "server"))
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "cannot %s: scan planning by the server is not supported",
                         table->action);
    SKUA_JSON_EACH_KEY(key, skua_json_get(body, "read-restrictions")) {
        const skua_json *value = key + 1;
        if (skua_json_is_set(value) && (value->kind != SKUA_JSON_ARRAY || skua_json_count(value) > 0))
            return skua_fail(cx, SKUA_NOT_SUPPORTED, "cannot %s: read restrictions are not supported", table->action);
    }
    return SKUA_OK;
}

/* It is part of the table's version, so where the answer names no file, it must still change with the metadata. */
static const char *name_metadata(skua_arena *arena, const wanted_table *table, const skua_json *body) {
    const char *location = skua_json_text(arena, skua_json_get(body, "metadata-location"));
    if (location)
        return location;
    const skua_json *metadata = skua_json_get(body, "metadata");
    return skua_arena_format(arena, "%s#%016llx", table->url,
                             (unsigned long long)XXH3_64bits(metadata->text, metadata->length));
}

skua_status skua_rest_take_table(skua_ctx *cx, skua_arena *arena, skua_rest_catalog *catalog, const char *url,
                                 const char *action, const skua_json *body, skua_iceberg_source *out) {
    wanted_table table = {catalog, catalog->config, .url = url, .action = action};
    SKUA_TRY(check_metadata(cx, action, body));
    SKUA_TRY(check_demands(cx, arena, &table, body));
    *out =
        (skua_iceberg_source){.file.path = name_metadata(arena, &table, body), .root = skua_json_get(body, "metadata")};
    return skua_rest_table_access(cx, arena, catalog, url, body, &out->file.access);
}

skua_status skua_rest_load(skua_ctx *cx, skua_arena *arena, skua_arena *scratch, skua_rest_catalog *catalog,
                           const char *schema, const char *name, skua_iceberg_source *out) {
    wanted_table table = {catalog, .schema = schema, .name = name,
                          .action = skua_arena_format(scratch, "load table \"%s.%s\"", schema, name)};
    *out = (skua_iceberg_source){0};
    SKUA_TRY(skua_rest_configure_for(cx, catalog, SKUA_ROUTE_TABLE, &table.config));
    table.url = skua_rest_url_of(scratch, catalog, "tables", schema, name);
    if (!table.url)
        return SKUA_OK;
    const skua_json *body = NULL;
    SKUA_TRY(ask(cx, scratch, &table, &body));
    return body ? skua_rest_take_table(cx, arena, catalog, table.url, table.action, body, out) : SKUA_OK;
}
