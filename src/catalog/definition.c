#include "catalog/definition.h"

#include <ctype.h>

#include "base/text.h"
#include "io/http/url.h"

const char *skua_property_find(skua_properties properties, const char *name) {
    for (uint32_t index = properties.count; index-- > 0;)
        if (strcmp(properties.items[index].name, name) == 0)
            return properties.items[index].value[0] ? properties.items[index].value : NULL;
    return NULL;
}

bool skua_property_is_true(skua_properties properties, const char *name) {
    const char *value = skua_property_find(properties, name);
    return value && skua_names_match(value, "true");
}

void skua_properties_copy(skua_arena *arena, skua_properties from, skua_properties *to) {
    SKUA_EACH(property, from)
        SKUA_PUSH(arena, to,
                  {skua_arena_text(arena, property->name, strlen(property->name)),
                   skua_arena_text(arena, property->value, strlen(property->value))});
}

const char *skua_catalog_kind(const char *location) {
    return skua_url_is_http(location) ? "rest" : "directory";
}

/* ---- Options ---- */

typedef enum { ANY_TEXT, TRUE_OR_FALSE, COUNT, HTTP_URL, DELEGATION, HEADER_LINE } value_form;

typedef struct option {
    const char *name;
    const char *property;
    value_form form;
    bool fits_directories;
    const char *needs;    /* another option */
    const char *excludes; /* the same */
} option;

static const option OPTIONS[] = {
    {"TYPE", "type", .fits_directories = true},
    {"WAREHOUSE", "warehouse"},
    {"PREFIX", "prefix"},
    {"PAGE_SIZE", "rest-page-size", COUNT},
    {"NESTED_NAMESPACES", "nested-namespaces", TRUE_OR_FALSE},
    {"HEADER", "header", HEADER_LINE},
    {"TOKEN", "token", .excludes = "SIGNING_NAME"},
    {"CLIENT_ID", "client-id", .needs = "CLIENT_SECRET"},
    {"CLIENT_SECRET", "client-secret", .excludes = "SIGNING_NAME"},
    {"OAUTH2_SERVER_URI", "oauth2-server-uri", HTTP_URL, .needs = "CLIENT_SECRET"},
    {"OAUTH2_SCOPE", "scope", .needs = "CLIENT_SECRET"},
    {"OAUTH2_AUDIENCE", "audience", .needs = "CLIENT_SECRET"},
    {"OAUTH2_RESOURCE", "resource", .needs = "CLIENT_SECRET"},
    {"SIGNING_NAME", "rest.signing-name"},
    {"SIGNING_REGION", "rest.signing-region", .needs = "SIGNING_NAME"},
    {"ACCESS_DELEGATION", "access-delegation", DELEGATION},
    {"ACCESS_KEY_ID", "s3.access-key-id", .fits_directories = true, .needs = "SECRET_ACCESS_KEY"},
    {"SECRET_ACCESS_KEY", "s3.secret-access-key", .fits_directories = true, .needs = "ACCESS_KEY_ID"},
    {"SESSION_TOKEN", "s3.session-token", .fits_directories = true, .needs = "ACCESS_KEY_ID"},
    {"REGION", "client.region", .fits_directories = true},
    {"S3_ENDPOINT", "s3.endpoint", HTTP_URL, .fits_directories = true},
    {"S3_PATH_STYLE", "s3.path-style-access", TRUE_OR_FALSE, .fits_directories = true},
};

static const skua_property *first_given(skua_properties options, const char *name) {
    SKUA_EACH(given, options)
        if (name && skua_names_match(given->name, name))
            return given;
    return NULL;
}

static skua_status find_option(skua_ctx *cx, const skua_property *given, const option **out) {
    skua_nearest nearest = {.wanted = given->name};
    for (*out = OPTIONS; *out < OPTIONS + SKUA_COUNT_OF(OPTIONS); ++*out) {
        if (skua_names_match((*out)->name, given->name))
            return SKUA_OK;
        skua_nearest_offer(&nearest, (*out)->name);
    }
    skua_error_set(cx, SKUA_NOT_SUPPORTED, given->span, "ATTACH option \"%s\" is not supported", given->name);
    skua_nearest_hint(cx, &nearest);
    return SKUA_FAILED;
}

static bool is_header_line(const char *text) {
    const char *end = text;
    while (isalnum((uint8_t)*end) || *end == '-' || *end == '_' || *end == '.')
        end++;
    return end > text && *end == ':';
}

/* What the value must be, if it is not that. */
static const char *unmet_form(skua_arena *arena, value_form form, const char *value) {
    if (!value[0] || strpbrk(value, "\r\n"))
        return "one line of text, and not empty";
    size_t digits = strspn(value, "0123456789");
    switch (form) {
    case ANY_TEXT: break;
    case TRUE_OR_FALSE:
        return skua_names_match(value, "true") || skua_names_match(value, "false") ? NULL : "true or false";
    case COUNT: return !value[digits] && digits < 10 && value[0] != '0' ? NULL : "a positive whole number";
    case HTTP_URL: return skua_url_parse(arena, value, &(skua_url){0}) ? NULL : "an http:// or https:// URL";
    case DELEGATION:
        return skua_names_match(value, "vended-credentials") || skua_names_match(value, "none")
                   ? NULL
                   : "'vended-credentials' or 'none'";
    case HEADER_LINE: return is_header_line(value) ? NULL : "of the form 'Name: value'";
    }
    return NULL;
}

static skua_status check_option(skua_ctx *cx, skua_arena *arena, const skua_catalog_definition *definition,
                                const option *known, const skua_property *given) {
    skua_span span = given->span;
    if (!known->fits_directories && !skua_url_is_http(definition->location))
        return skua_fail_at(cx, SKUA_INVALID_ARGUMENT, span,
                            "option %s is for REST catalogs, and the location is not an http:// or https:// URL",
                            known->name);
    if (known->form != HEADER_LINE && first_given(definition->options, known->name) != given)
        return skua_fail_at(cx, SKUA_INVALID_ARGUMENT, span, "option %s is given twice", known->name);
    if (known->form == DELEGATION && skua_names_match(given->value, "remote-signing"))
        return skua_fail_at(cx, SKUA_NOT_SUPPORTED, span, "remote signing is not supported");
    const char *form = unmet_form(arena, known->form, given->value);
    if (form)
        return skua_fail_at(cx, SKUA_INVALID_ARGUMENT, span, "option %s must be %s", known->name, form);
    if (known->needs && !first_given(definition->options, known->needs))
        return skua_fail_at(cx, SKUA_INVALID_ARGUMENT, span, "option %s needs option %s", known->name, known->needs);
    if (first_given(definition->options, known->excludes))
        return skua_fail_at(cx, SKUA_INVALID_ARGUMENT, span, "options %s and %s exclude each other", known->name,
                            known->excludes);
    return SKUA_OK;
}

static bool is_paimon(skua_properties options) {
    const skua_property *type = first_given(options, "TYPE");
    return type && skua_names_match(type->value, "paimon");
}

const char *skua_catalog_type(skua_properties options) {
    return is_paimon(options) ? "paimon" : "iceberg";
}

static skua_status check_type(skua_ctx *cx, skua_properties options) {
    const skua_property *type = first_given(options, "TYPE");
    if (is_paimon(options) || (type && skua_names_match(type->value, "iceberg")))
        return SKUA_OK;
    if (type)
        skua_error_set(cx, SKUA_NOT_SUPPORTED, type->span, "catalog type \"%s\" is not supported", type->value);
    else
        skua_error_set(cx, SKUA_INVALID_ARGUMENT, (skua_span){0}, "ATTACH needs the option TYPE");
    skua_error_hint(cx, "Write (TYPE iceberg) for an Iceberg REST catalog or a folder of Iceberg tables, or (TYPE "
                        "paimon) for a Paimon warehouse.");
    return SKUA_FAILED;
}

/* A password may hold a slash, and a path an at sign. */
static bool has_user(const char *location) {
    const char *scheme_end = strstr(location, "://");
    const char *host = scheme_end ? scheme_end + strlen("://") : "";
    return strchr(host, '@') && host[strcspn(host, ":/@")] != '/';
}

/* What may be a secret is refused here, so that a location can be shown everywhere else. */
static skua_status check_location(skua_ctx *cx, skua_arena *arena, const char *location) {
    if (!location[0])
        return skua_fail(cx, SKUA_INVALID_ARGUMENT, "the catalog's location is empty");
    bool is_http = skua_url_is_http(location);
    if (has_user(location) || (is_http && strpbrk(location, "?#"))) {
        skua_error_set(cx, SKUA_INVALID_ARGUMENT, (skua_span){0},
                       "a catalog's location cannot hold a user, a password or a query");
        skua_error_hint(cx, "Give credentials and the warehouse as options, such as TOKEN and WAREHOUSE.");
        return SKUA_FAILED;
    }
    if (is_http && !skua_url_parse(arena, location, &(skua_url){0}))
        return skua_fail(cx, SKUA_INVALID_ARGUMENT, "the catalog's location is not a valid URL");
    return SKUA_OK;
}

skua_status skua_catalog_open(skua_ctx *cx, const skua_catalog_definition *definition, skua_catalog **out) {
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    SKUA_TRY(check_type(cx, definition->options));
    SKUA_TRY(check_location(cx, &arena, definition->location));
    if (is_paimon(definition->options) && skua_url_is_http(definition->location)) {
        skua_error_set(cx, SKUA_NOT_SUPPORTED, (skua_span){0}, "Paimon REST catalogs are not supported");
        skua_error_hint(cx, "Attach the folder of the warehouse, on local disk or S3.");
        return SKUA_FAILED;
    }
    skua_properties properties = {0};
    SKUA_EACH(given, definition->options) {
        const option *known;
        SKUA_TRY(find_option(cx, given, &known));
        SKUA_TRY(check_option(cx, &arena, definition, known, given));
        SKUA_PUSH(&arena, &properties, {known->property, given->value});
    }
    size_t length = strlen(definition->location);
    while (length > 1 && definition->location[length - 1] == '/')
        length--;
    const char *location = skua_arena_text(&arena, definition->location, length);
    *out = (is_paimon(definition->options) ? skua_paimon_catalog_new
            : skua_url_is_http(location)   ? skua_rest_catalog_new
                                           : skua_directory_catalog_new)(definition->name, location, properties);
    return SKUA_OK;
}
