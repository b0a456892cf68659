#include "statement/resolve.h"

#include <strings.h>

#include "base/text.h"
#include "expr/registry.h"
#include "sql/parser.h"
#include "statement/analyzed.h"
#include "statement/information/information.h"
#include "statement/views/stored.h"

static bool same_text(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool same_argument(const skua_table_argument *a, const skua_table_argument *b) {
    if (!same_text(a->name, b->name) || !skua_type_equal(a->value.type, b->value.type))
        return false;
    if (a->value.is_null || b->value.is_null)
        return a->value.is_null == b->value.is_null;
    if (a->value.type.id == SKUA_INTERVAL) /* a month compares equal to 30 days, and is another step */
        return memcmp(&a->value.as.interval, &b->value.as.interval, sizeof(skua_interval)) == 0;
    return skua_value_compare(&a->value, &b->value) == 0;
}

/* A table's main branch is the table itself. A write follows what it reads only if both are one object. */
static uint32_t count_telling_arguments(const skua_table_name *name) {
    skua_table_argument main = {SKUA_AS_OF_VERSION, skua_value_text("main", strlen("main"))};
    bool is_main = name->catalog && name->arguments.count == 1 && same_argument(name->arguments.items, &main);
    return is_main ? 0 : name->arguments.count;
}

static bool same_name(const skua_table_name *a, const skua_table_name *b) {
    uint32_t count = count_telling_arguments(a);
    bool same = same_text(a->catalog, b->catalog) && same_text(a->schema, b->schema) && same_text(a->name, b->name) &&
                count == count_telling_arguments(b);
    for (uint32_t argument = 0; same && argument < count; argument++)
        same = same_argument(&a->arguments.items[argument], &b->arguments.items[argument]);
    return same;
}

static skua_table *find_opened(const skua_resolution *resolution, const skua_table_name *name) {
    SKUA_EACH(table, resolution->tables) {
        if (same_name(&(*table)->name, name))
            return *table;
    }
    return NULL;
}

static void add_opened(skua_resolution *resolution, skua_table *table) {
    if (table->identity && !resolution->analyzed)
        resolution->analyzed = skua_analyzed_new(resolution);
    table->analyzed = table->identity ? resolution->analyzed : NULL;
    SKUA_PUSH(resolution->arena, &resolution->tables, table);
}

static const skua_opening *find_opening(const skua_resolution *resolution, const skua_table_name *name) {
    SKUA_EACH(opening, resolution->openings)
        if (same_name(&(*opening)->name, name))
            return *opening;
    return NULL;
}

void skua_opening_run(skua_ctx *cx, skua_arena *arena, skua_opening *opening) {
    skua_table *table = NULL;
    if ((opening->catalog ? skua_catalog_load_table(cx, arena, opening->catalog, &opening->name, &table)
                          : opening->function->open(cx, arena, &opening->name, &table)) == SKUA_OK)
        opening->table = table;
    else
        opening->error = skua_arena_copy(arena, &cx->error, sizeof cx->error);
}

static skua_status take_or_open(skua_ctx *cx, skua_resolution *resolution, skua_opening *wanted, skua_table **out) {
    const skua_opening *opening = find_opening(resolution, &wanted->name);
    if (!opening || (!opening->table && !opening->error)) {
        skua_opening_run(cx, resolution->arena, wanted);
        opening = wanted;
    }
    *out = opening->table;
    if (*out)
        return SKUA_OK;
    cx->error = *opening->error;
    return SKUA_FAILED;
}

skua_status skua_resolution_find_catalog(skua_ctx *cx, skua_resolution *resolution, const char *name,
                                         skua_catalog **out) {
    SKUA_EACH(known, resolution->catalogs) {
        *out = known->catalog;
        if (skua_names_match(known->name, name))
            return SKUA_OK;
    }
    SKUA_TRY(skua_environment_find_catalog(cx, resolution->arena, resolution->environment, name, out));
    if (*out && resolution->environment->transaction)
        *out = skua_transaction_catalog(resolution->environment->transaction, *out);
    SKUA_PUSH(resolution->arena, &resolution->catalogs, {skua_arena_text(resolution->arena, name, strlen(name)), *out});
    return SKUA_OK;
}

skua_status skua_resolve_catalog(skua_ctx *cx, skua_resolution *resolution, const char *name, skua_catalog **out) {
    SKUA_TRY(skua_resolution_find_catalog(cx, resolution, name, out));
    return *out ? SKUA_OK : skua_environment_fail_no_catalog(cx, resolution->environment, name);
}

static skua_status open_in_catalog(skua_ctx *cx, skua_resolution *resolution, skua_catalog *catalog,
                                   const skua_table_name *name, skua_table **out) {
    if (skua_is_information_table(name)) {
        if (name->arguments.count > 0)
            return skua_fail(cx, SKUA_NOT_SUPPORTED, "time travel on %s is not supported", SKUA_INFORMATION_SCHEMA);
        *out = skua_information_table_open(resolution, catalog, name->name);
        return SKUA_OK;
    }
    if (take_or_open(cx, resolution, &(skua_opening){*name, catalog}, out) == SKUA_OK)
        return SKUA_OK;
    if (cx->error.code != SKUA_UNDEFINED_SCHEMA || !skua_names_match(name->schema, SKUA_INFORMATION_SCHEMA))
        return SKUA_FAILED;
    skua_nearest nearest = {.wanted = name->name};
    skua_catalog_names known = skua_information_table_names(resolution->arena);
    SKUA_EACH(each, known)
        skua_nearest_offer(&nearest, *each);
    skua_error_set(cx, SKUA_UNDEFINED_TABLE, (skua_span){0}, "table \"%s\" does not exist", name->name);
    skua_error_hint(cx, "SHOW TABLES FROM %s lists those that it has.", SKUA_INFORMATION_SCHEMA);
    skua_nearest_hint(cx, &nearest);
    return SKUA_FAILED;
}

static skua_status open_catalog_table(skua_ctx *cx, skua_resolution *resolution, const skua_table_name *typed,
                                      skua_table **out) {
    skua_catalog *catalog = NULL;
    SKUA_TRY(skua_resolve_catalog(cx, resolution, typed->catalog, &catalog));
    skua_table_name name = *typed;
    name.catalog = catalog->name;
    *out = find_opened(resolution, &name);
    if (*out)
        return SKUA_OK;
    skua_table *loaded = NULL;
    SKUA_TRY(open_in_catalog(cx, resolution, catalog, &name, &loaded));
    *out = find_opened(resolution, &loaded->name); /* under its stored spelling */
    if (!*out) {
        add_opened(resolution, loaded);
        *out = loaded;
    }
    return SKUA_OK;
}

static skua_status find_table_function(skua_ctx *cx, const skua_environment *environment, const char *name,
                                       const skua_table_function **out) {
    skua_nearest nearest = {.wanted = name};
    for (const skua_table_function *const *function = environment->table_functions; *function; function++) {
        if (skua_names_match((*function)->name, name) || skua_is_among_aliases(name, (*function)->aliases)) {
            *out = *function;
            return SKUA_OK;
        }
        skua_nearest_offer(&nearest, (*function)->name);
    }
    skua_error_set(cx, SKUA_UNDEFINED_FUNCTION, (skua_span){0}, "table function \"%s\" does not exist", name);
    skua_nearest_hint(cx, &nearest);
    return SKUA_FAILED;
}

static skua_status name_function(skua_ctx *cx, skua_resolution *resolution, const skua_table_name *call,
                                 skua_opening **out) {
    const skua_table_function *function = NULL;
    const char *wanted =
        call->schema ? skua_arena_format(resolution->arena, "%s.%s", call->schema, call->name) : call->name;
    SKUA_TRY(find_table_function(cx, resolution->environment, wanted, &function));
    skua_table_name name = {
        .name = function->name, .read_type = skua_parse_type_name, .environment = resolution->environment};
    SKUA_EACH(argument, call->arguments)
        SKUA_PUSH(resolution->arena, &name.arguments, *argument);
    *out = SKUA_NEW(resolution->arena, skua_opening);
    **out = (skua_opening){name, .function = function};
    return SKUA_OK;
}

static skua_status open_function(skua_ctx *cx, void *context, const skua_table_name *call, skua_table **out) {
    skua_resolution *resolution = context;
    skua_opening *wanted = NULL;
    SKUA_TRY(name_function(cx, resolution, call, &wanted));
    *out = find_opened(resolution, &wanted->name);
    if (*out)
        return SKUA_OK;
    SKUA_TRY(take_or_open(cx, resolution, wanted, out));
    (*out)->name = wanted->name;
    add_opened(resolution, *out);
    return SKUA_OK;
}

static skua_table *open_temporary(skua_resolution *resolution, const char *name) {
    const skua_temporary_relation *relation = skua_environment_find_relation(resolution->environment, name);
    skua_table *table =
        find_opened(resolution, &(skua_table_name){SKUA_TEMPORARY_CATALOG, SKUA_TEMPORARY_SCHEMA, relation->name});
    if (!table) {
        table = skua_temporary_table_open(resolution->arena, relation->table);
        add_opened(resolution, table);
    }
    return table;
}

skua_status skua_resolve_table(skua_ctx *cx, void *resolution, const skua_table_name *name, skua_table **out) {
    if (same_text(name->catalog, SKUA_TEMPORARY_CATALOG)) {
        *out = open_temporary(resolution, name->name);
        return SKUA_OK;
    }
    return name->catalog ? open_catalog_table(cx, resolution, name, out) : open_function(cx, resolution, name, out);
}

/* Whether the name means a temporary view or table where it is written. */
static bool means_temporary(const skua_environment *environment, const skua_relation_name *name) {
    if (name->schema)
        return false;
    if (!name->home || name->home->holder == SKUA_HELD_BY_TEMPORARY_FUNCTION)
        return skua_environment_find_relation(environment, name->name) != NULL;
    const skua_temporary_relation *holder = environment->relations;
    while (holder && &holder->view.home != name->home)
        holder = holder->next;
    if (!holder)
        return false;
    SKUA_EACH(used, holder->relations_used) {
        if (skua_names_match(*used, name->name))
            return true;
    }
    return false;
}

static skua_status find_temporary(skua_ctx *cx, skua_resolution *resolution, const skua_relation_name *name,
                                  skua_relation *out) {
    const skua_temporary_relation *relation = skua_environment_find_relation(resolution->environment, name->name);
    assert(relation); /* one that a view reads cannot be dropped */
    if (&relation->view == resolution->view_being_replaced)
        return skua_fail(cx, SKUA_INVALID_DEFINITION, "view \"%s\" would read itself", relation->name);
    if (relation->table && name->point)
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "time travel on a temporary table is not supported");
    if (!name->home)
        SKUA_PUSH(resolution->arena, &resolution->relations_used, relation->name);
    if (relation->table)
        out->table = open_temporary(resolution, relation->name);
    else
        out->view = &relation->view;
    return SKUA_OK;
}

/* ---- Written names ---- */

static skua_namespace home_of(const skua_resolution *resolution, const skua_relation_name *name) {
    return name->home ? *name->home : skua_environment_namespace(resolution->environment);
}

/* In `a.b.t`, an `a` that is no catalog starts the nested schema `a.b`. */
static skua_status name_table(skua_ctx *cx, skua_resolution *resolution, const skua_relation_name *name,
                              skua_table_name *out, bool *is_nested) {
    skua_namespace home = home_of(resolution, name);
    skua_catalog *named = NULL;
    if (name->catalog)
        SKUA_TRY(skua_resolution_find_catalog(cx, resolution, name->catalog, &named));
    *is_nested = name->catalog && !named;
    *out = (skua_table_name){named ? named->name : home.catalog, name->schema ? name->schema : home.schema, name->name};
    if (*is_nested)
        out->schema = skua_arena_format(resolution->arena, "%s.%s", name->catalog, name->schema);
    if (name->point)
        SKUA_PUSH(resolution->arena, &out->arguments, *name->point);
    return SKUA_OK;
}

/* The error stays about the schema where some schema starts with `first`, and otherwise is about the catalog. */
static skua_status fail_nested(skua_ctx *cx, skua_resolution *resolution, const char *first,
                               const skua_table_name *table) {
    skua_error about_schema = cx->error;
    skua_catalog *catalog = NULL;
    skua_catalog_names schemas = {0};
    SKUA_TRY(skua_resolve_catalog(cx, resolution, table->catalog, &catalog));
    SKUA_TRY(skua_catalog_list_namespaces(cx, resolution->arena, catalog, table->schema, &schemas));
    SKUA_EACH(schema, schemas) {
        if (strncasecmp(*schema, table->schema, strlen(first) + 1) == 0) {
            cx->error = about_schema;
            return SKUA_FAILED;
        }
    }
    return skua_environment_fail_no_catalog(cx, resolution->environment, first);
}

typedef skua_status name_user(skua_ctx *cx, skua_resolution *resolution, const skua_table_name *name, void *out);

/* In `a.t`, an `a` that is no schema may be a catalog, and then means its default namespace. */
static skua_status use_written(skua_ctx *cx, skua_resolution *resolution, const skua_relation_name *name,
                               name_user *use, void *out) {
    skua_table_name table;
    bool is_nested;
    SKUA_TRY(name_table(cx, resolution, name, &table, &is_nested));
    if (use(cx, resolution, &table, out) == SKUA_OK)
        return SKUA_OK;
    if (cx->error.code != SKUA_UNDEFINED_SCHEMA)
        return SKUA_FAILED;
    if (name->catalog || !name->schema)
        return is_nested ? fail_nested(cx, resolution, name->catalog, &table) : SKUA_FAILED;
    skua_error about_schema = cx->error;
    skua_catalog *catalog = NULL;
    SKUA_TRY(skua_resolution_find_catalog(cx, resolution, name->schema, &catalog));
    if (!catalog) {
        cx->error = about_schema;
        return SKUA_FAILED;
    }
    table.catalog = catalog->name;
    table.schema = SKUA_DEFAULT_NAMESPACE;
    return use(cx, resolution, &table, out);
}

/* A table comes first, so that a query of tables never opens skua.db. */
static skua_status open_table_or_view(skua_ctx *cx, skua_resolution *resolution, const skua_table_name *name,
                                      void *relation) {
    skua_relation *out = relation;
    if (open_catalog_table(cx, resolution, name, &out->table) == SKUA_OK)
        return SKUA_OK;
    return cx->error.code == SKUA_UNDEFINED_TABLE ? skua_resolve_stored_view(cx, resolution, name, &out->view)
                                                  : SKUA_FAILED;
}

static skua_status find_relation(skua_ctx *cx, void *context, const skua_relation_name *name, skua_relation *out) {
    skua_resolution *resolution = context;
    *out = (skua_relation){0};
    if (means_temporary(resolution->environment, name))
        return find_temporary(cx, resolution, name, out);
    if (use_written(cx, resolution, name, open_table_or_view, out) == SKUA_OK)
        return SKUA_OK;
    if (cx->error.code == SKUA_UNDEFINED_TABLE && !name->home)
        skua_environment_hint_relation(cx, resolution->environment, name->name);
    return SKUA_FAILED;
}

typedef struct place {
    skua_catalog *catalog;
    const char *schema;
} place;

static skua_status find_place(skua_ctx *cx, skua_resolution *resolution, const skua_table_name *name, void *found) {
    place *out = found;
    SKUA_TRY(skua_resolve_catalog(cx, resolution, name->catalog, &out->catalog));
    return skua_catalog_find_namespace(cx, resolution->arena, out->catalog, name->schema, &out->schema);
}

skua_status skua_resolve_schema_of(skua_ctx *cx, skua_resolution *resolution, const skua_qualified_name *name,
                                   skua_catalog **catalog, const char **schema) {
    skua_relation_name written = skua_relation_name_of(resolution->arena, name->parts, NULL);
    place found = {0};
    SKUA_TRY(use_written(cx, resolution, &written, find_place, &found));
    *catalog = found.catalog;
    *schema = found.schema;
    return SKUA_OK;
}

static skua_status name_opening(skua_ctx *cx, skua_resolution *resolution, const skua_mention *mention,
                                skua_opening **out) {
    if (mention->call)
        return name_function(cx, resolution, mention->call, out);
    const skua_relation_name *name = &mention->relation;
    skua_opening *opening = *out = SKUA_NEW(resolution->arena, skua_opening);
    bool is_nested;
    SKUA_TRY(name_table(cx, resolution, name, &opening->name, &is_nested));
    SKUA_TRY(skua_resolve_catalog(cx, resolution, opening->name.catalog, &opening->catalog));
    if (name->catalog || !name->schema || opening->catalog->is_remote)
        return SKUA_OK;
    /* Where it costs no request, `catalog.t` is told from `schema.t` now. */
    skua_catalog *named = NULL;
    const char *stored;
    SKUA_TRY(skua_resolution_find_catalog(cx, resolution, name->schema, &named));
    if (named &&
        skua_catalog_find_namespace(cx, resolution->arena, opening->catalog, name->schema, &stored) != SKUA_OK) {
        opening->catalog = named;
        opening->name.catalog = named->name;
        opening->name.schema = SKUA_DEFAULT_NAMESPACE;
    }
    return SKUA_OK;
}

const skua_view *skua_resolution_expect(skua_ctx *cx, skua_resolution *resolution, const skua_mention *mention) {
    if (!mention->call && means_temporary(resolution->environment, &mention->relation)) {
        const skua_temporary_relation *relation =
            skua_environment_find_relation(resolution->environment, mention->relation.name);
        return relation->table ? NULL : &relation->view;
    }
    skua_opening *opening = NULL;
    if (name_opening(cx, resolution, mention, &opening) != SKUA_OK ||
        (opening->catalog && skua_is_information_table(&opening->name)))
        return NULL;
    if (!find_opening(resolution, &opening->name) && !find_opened(resolution, &opening->name))
        SKUA_PUSH(resolution->arena, &resolution->openings, opening);
    return NULL;
}

skua_resolver skua_resolution_resolver(skua_resolution *resolution) {
    return (skua_resolver){.context = resolution,
                           .find_relation = find_relation,
                           .open_function = open_function,
                           .find_function = skua_resolve_function};
}

skua_status skua_resolve_written(skua_ctx *cx, skua_resolution *resolution, const skua_qualified_name *name,
                                 skua_relation *out) {
    skua_relation_name written = skua_relation_name_of(resolution->arena, name->parts, NULL);
    if (find_relation(cx, resolution, &written, out) == SKUA_OK)
        return SKUA_OK;
    skua_error_locate(cx, name->span);
    return SKUA_FAILED;
}
