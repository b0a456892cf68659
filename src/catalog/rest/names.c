/* Dropping and renaming tables, and making and dropping namespaces. The protocol gives these no requirements, so one is
 * sent again only after a look has shown that the name still means what it meant. */
#include "catalog/rest/mutation.h"

typedef struct naming {
    skua_mutation mutation;
    const char *schema;
    const char *name;
    const char *new_schema;
    const char *new_name;
    const char *uuid; /* of the table; empty if it has none */
} naming;

static void naming_release(naming *self) {
    skua_mutation_release(&self->mutation);
}

static naming *naming_of(skua_mutation *mutation) {
    return SKUA_CONTAINER(mutation, naming, mutation);
}

static naming naming_for(skua_ctx *cx, skua_catalog *base, const char *schema, const char *name) {
    return (naming){{skua_as_rest(base), .arena = skua_arena_for(cx), .body = skua_buffer_for(cx)}, schema, name};
}

static skua_status named_for_catalog(skua_ctx *cx, const naming *self, skua_status status) {
    return status == SKUA_OK ? SKUA_OK : skua_rest_fail(cx, self->mutation.catalog);
}

/* ---- Tables ---- */

/* `*out` is NULL if there is no such table. */
static skua_status find_uuid(skua_ctx *cx, skua_arena *arena, skua_rest_catalog *catalog, const char *schema,
                             const char *name, const char **out) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    skua_iceberg_source source;
    SKUA_TRY(skua_rest_load(cx, &scratch, &scratch, catalog, schema, name, &source));
    const char *uuid = skua_json_text(arena, skua_json_get(source.root, "table-uuid"));
    *out = source.root && !uuid ? "" : uuid;
    return SKUA_OK;
}

static skua_status is_at(skua_ctx *cx, skua_arena *scratch, const naming *self, const char *schema, const char *name,
                         bool *out) {
    const char *uuid;
    SKUA_TRY(find_uuid(cx, scratch, self->mutation.catalog, schema, name, &uuid));
    *out = uuid && strcmp(uuid, self->uuid) == 0;
    return SKUA_OK;
}

static skua_status look_for_table(skua_ctx *cx, skua_arena *scratch, skua_mutation *mutation) {
    const naming *self = naming_of(mutation);
    bool has_stayed, has_arrived = !self->new_name;
    SKUA_TRY(is_at(cx, scratch, self, self->schema, self->name, &has_stayed));
    if (!has_stayed && self->new_name)
        SKUA_TRY(is_at(cx, scratch, self, self->new_schema, self->new_name, &has_arrived));
    mutation->finding = has_stayed ? SKUA_FOUND_OPEN : has_arrived ? SKUA_FOUND_DONE : SKUA_FOUND_UNSURE;
    return SKUA_OK;
}

static skua_status fail_no_table(skua_ctx *cx, const naming *self) {
    return skua_fail(cx, SKUA_UNDEFINED_TABLE, "table \"%s\" does not exist", self->name);
}

static skua_status refuse_table(skua_ctx *cx, skua_mutation *mutation) {
    const naming *self = naming_of(mutation);
    if (skua_reply_is_error(&mutation->reply, "NoSuchTableException"))
        return fail_no_table(cx, self);
    if (self->new_name && skua_reply_is_error(&mutation->reply, "NoSuchNamespaceException"))
        return skua_fail(cx, SKUA_UNDEFINED_SCHEMA, "schema \"%s\" does not exist", self->new_schema);
    if (self->new_name && mutation->reply.response.status == 409)
        return skua_fail(cx, SKUA_DUPLICATE_TABLE, "table \"%s\" already exists", self->new_name);
    return skua_mutation_fail(cx, mutation);
}

static skua_status change_table(skua_ctx *cx, naming *self) {
    skua_mutation *mutation = &self->mutation;
    const skua_rest_config *config;
    const char *url;
    mutation->action = skua_arena_format(&mutation->arena, "%s table \"%s.%s\"", self->new_name ? "rename" : "drop",
                                         self->schema, self->name);
    mutation->look = look_for_table;
    mutation->take_refusal = refuse_table;
    SKUA_TRY(skua_rest_configure_for(cx, mutation->catalog,
                                     self->new_name ? SKUA_ROUTE_RENAME_TABLE : SKUA_ROUTE_DROP_TABLE, &config));
    SKUA_TRY(skua_mutation_table_url(cx, mutation, self->schema, self->name, &url));
    SKUA_TRY(find_uuid(cx, &mutation->arena, mutation->catalog, self->schema, self->name, &self->uuid));
    if (!self->uuid)
        return fail_no_table(cx, self);
    skua_rest_forget(mutation->catalog, url);
    if (!self->new_name)
        return skua_mutation_run(cx, mutation, "DELETE", url);
    SKUA_TRY(skua_mutation_table_url(cx, mutation, self->new_schema, self->new_name, &url));
    skua_rest_forget(mutation->catalog, url);
    skua_json_writer writer = {&mutation->body};
    skua_json_begin_object(&writer);
    skua_mutation_put_identifier(skua_json_key(&writer, "source"), mutation, self->schema, self->name);
    skua_mutation_put_identifier(skua_json_key(&writer, "destination"), mutation, self->new_schema, self->new_name);
    skua_json_end_object(&writer);
    return skua_mutation_run(cx, mutation, "POST",
                             skua_arena_format(&mutation->arena, "%s/tables/rename", config->base_url));
}

skua_status skua_rest_drop_table(skua_ctx *cx, skua_catalog *base, const char *schema, const char *name) {
    return skua_rest_rename_table(cx, base, schema, name, NULL, NULL);
}

skua_status skua_rest_rename_table(skua_ctx *cx, skua_catalog *base, const char *schema, const char *name,
                                   const char *new_schema, const char *new_name) {
    SKUA_SCOPED(naming) self = naming_for(cx, base, schema, name);
    self.new_schema = new_schema;
    self.new_name = new_name;
    return named_for_catalog(cx, &self, change_table(cx, &self));
}

/* ---- Namespaces ---- */

static bool creates(const skua_mutation *mutation) {
    return mutation->body.size > 0;
}

static skua_status look_for_namespace(skua_ctx *cx, skua_arena *scratch, skua_mutation *mutation) {
    skua_catalog_names levels =
        skua_namespace_tree_levels(scratch, &mutation->catalog->tree, naming_of(mutation)->schema);
    skua_catalog_names siblings = {0};
    const char *last = levels.items[--levels.count];
    bool exists = false;
    SKUA_TRY(skua_rest_list_children(cx, scratch, &mutation->catalog->base, levels, &siblings));
    SKUA_EACH(sibling, siblings)
        exists |= strcmp(*sibling, last) == 0;
    mutation->finding = exists == creates(mutation) ? SKUA_FOUND_DONE : SKUA_FOUND_OPEN;
    return SKUA_OK;
}

static skua_status refuse_namespace(skua_ctx *cx, skua_mutation *mutation) {
    const char *schema = naming_of(mutation)->schema;
    const skua_reply *reply = &mutation->reply;
    if (creates(mutation) && reply->response.status == 409)
        return skua_fail(cx, SKUA_DUPLICATE_SCHEMA, "schema \"%s\" already exists", schema);
    if (reply->response.status == 409 || skua_reply_is_error(reply, "NamespaceNotEmptyException"))
        return skua_fail(cx, SKUA_DEPENDENT_OBJECTS, "schema \"%s\" is not empty", schema);
    if (!creates(mutation) && skua_reply_is_error(reply, "NoSuchNamespaceException"))
        return skua_fail(cx, SKUA_UNDEFINED_SCHEMA, "schema \"%s\" does not exist", schema);
    return skua_mutation_fail(cx, mutation);
}

static skua_status change_namespace(skua_ctx *cx, naming *self) {
    skua_mutation *mutation = &self->mutation;
    skua_arena *arena = &mutation->arena;
    const skua_rest_config *config;
    mutation->action =
        skua_arena_format(arena, "%s schema \"%s\"", creates(mutation) ? "create" : "drop", self->schema);
    mutation->look = look_for_namespace;
    mutation->take_refusal = refuse_namespace;
    SKUA_TRY(skua_rest_configure_for(
        cx, mutation->catalog, creates(mutation) ? SKUA_ROUTE_CREATE_NAMESPACE : SKUA_ROUTE_DROP_NAMESPACE, &config));
    const char *encoded =
        skua_rest_namespace(arena, config, skua_namespace_tree_levels(arena, &mutation->catalog->tree, self->schema));
    if (!encoded)
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "the name of schema \"%s\" cannot be part of a request", self->schema);
    const char *url = skua_arena_format(arena, "%s/namespaces", config->base_url);
    return creates(mutation)
               ? skua_mutation_run(cx, mutation, "POST", url)
               : skua_mutation_run(cx, mutation, "DELETE", skua_arena_format(arena, "%s/%s", url, encoded));
}

skua_status skua_rest_create_namespace(skua_ctx *cx, skua_catalog *base, const char *schema,
                                       skua_properties properties) {
    SKUA_SCOPED(naming) self = naming_for(cx, base, schema, NULL);
    skua_json_writer writer = {&self.mutation.body};
    skua_json_begin_object(&writer);
    skua_mutation_put_namespace(&writer, &self.mutation, schema);
    skua_json_begin_object(skua_json_key(&writer, "properties"));
    SKUA_EACH(property, properties)
        skua_json_put_text(skua_json_key(&writer, property->name), property->value);
    skua_json_end_object(&writer);
    skua_json_end_object(&writer);
    SKUA_TRY(skua_buffer_check(cx, &self.mutation.body));
    return named_for_catalog(cx, &self, change_namespace(cx, &self));
}

skua_status skua_rest_drop_namespace(skua_ctx *cx, skua_catalog *base, const char *schema) {
    SKUA_SCOPED(naming) self = naming_for(cx, base, schema, NULL);
    return named_for_catalog(cx, &self, change_namespace(cx, &self));
}
