/* catalog/definition.h: what ATTACH says of a catalog, and the catalog that it makes.
 * Options hold secrets, so no error quotes a value. */
#pragma once

#include "catalog/catalog.h"

typedef struct skua_property {
    const char *name;
    const char *value;
    skua_span span; /* of the name, in the statement that gave it */
} skua_property;
typedef SKUA_LIST(skua_property) skua_properties;

/* The last of that name, so that later ones override earlier ones; NULL if there is none, or it is empty. */
const char *skua_property_find(skua_properties properties, const char *name);
bool skua_property_is_true(skua_properties properties, const char *name);
/* Appends copies. */
void skua_properties_copy(skua_arena *arena, skua_properties from, skua_properties *to);

typedef struct skua_catalog_definition {
    const char *name;
    const char *location;
    skua_properties options; /* named as in SQL */
} skua_catalog_definition;

/* "iceberg" or "paimon". */
const char *skua_catalog_type(skua_properties options);
/* "rest" or "directory". */
const char *skua_catalog_kind(const char *location);
/* Checks the options and makes the catalog, with no I/O. The caller holds the one reference. */
SKUA_MUST skua_status skua_catalog_open(skua_ctx *cx, const skua_catalog_definition *definition, skua_catalog **out);

/* The kinds. They take options under Iceberg's names for them, and copy their arguments. */
skua_catalog *skua_directory_catalog_new(const char *name, const char *folder, skua_properties properties);
skua_catalog *skua_paimon_catalog_new(const char *name, const char *folder, skua_properties properties);
skua_catalog *skua_rest_catalog_new(const char *name, const char *url, skua_properties properties);
