/* information/information.h: the tables of `information_schema`, which every catalog has, as PostgreSQL shapes them.
 * Their rows are made when a scan starts, and only for the schemas and tables whose names can pass its filters. */
#pragma once

#include "statement/resolve.h"

#define SKUA_INFORMATION_SCHEMA "information_schema"

/* In byte order. */
skua_catalog_names skua_information_table_names(skua_arena *arena);
bool skua_is_information_table(const skua_table_name *name);
/* For such a name. `resolution` must outlive the table. */
skua_table *skua_information_table_open(skua_resolution *resolution, skua_catalog *catalog, const char *name);
