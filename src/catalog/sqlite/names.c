/* Adding, removing and changing the names of tables and namespaces. */
#include "catalog/metadata_file.h"
#include "catalog/sqlite/database.h"

#define IS_OR_LIES_IN(column) "(" column " = ?2 OR " LIES_IN(column) ")"
#define LIES_IN(column) "substr(" column ", 1, length(?2) + 1) = ?2 || '.'"
#define IN_TABLES "SELECT 1 FROM iceberg_tables WHERE catalog_name = ?1 AND "
#define IN_NAMESPACES "SELECT 1 FROM iceberg_namespace_properties WHERE catalog_name = ?1 AND "

/* ---- Namespaces ---- */

static skua_status has_namespace(skua_sqlite_write *write, const char *schema, bool *out) {
    *out = strcmp(schema, SKUA_DEFAULT_NAMESPACE) == 0;
    return *out ? SKUA_OK
                : skua_sqlite_write_run(
                      write, IN_NAMESPACES "namespace = ?2 UNION ALL " IN_TABLES "table_namespace = ?2 LIMIT 1",
                      SKUA_SQLITE_VALUES(schema), out);
}

static skua_status require_namespace(skua_sqlite_write *write, const char *schema) {
    bool exists;
    SKUA_TRY(has_namespace(write, schema, &exists));
    return exists ? SKUA_OK
                  : skua_fail(write->catalog->cx, SKUA_UNDEFINED_SCHEMA, "schema \"%s\" does not exist", schema);
}

/* So that it is there for other engines too, and stays when its last table goes. */
static skua_status record_namespace(skua_sqlite_write *write, const char *schema) {
    return skua_sqlite_write_run(write,
                                 "INSERT INTO iceberg_namespace_properties (catalog_name, namespace, property_key, "
                                 "property_value) SELECT ?1, ?2, 'exists', 'true' WHERE NOT EXISTS (" IN_NAMESPACES
                                 "namespace = ?2)",
                                 SKUA_SQLITE_VALUES(schema), NULL);
}

skua_status skua_sqlite_create_namespace(skua_ctx *cx, skua_catalog *base, const char *schema,
                                         skua_properties properties) {
    SKUA_SCOPED(skua_sqlite_write) write = {0};
    bool exists;
    SKUA_TRY(skua_sqlite_write_begin(cx, skua_as_sqlite(base), &write));
    SKUA_TRY(has_namespace(&write, schema, &exists));
    if (exists)
        return skua_fail(cx, SKUA_DUPLICATE_SCHEMA, "schema \"%s\" already exists", schema);
    SKUA_TRY(record_namespace(&write, schema));
    SKUA_EACH(property, properties) {
        const char *value = property->value;
        if (strcmp(property->name, "location") == 0)
            SKUA_TRY(skua_location_recorded(cx, &write.arena, value, &value));
        SKUA_TRY(skua_sqlite_write_run(&write,
                                       "INSERT OR REPLACE INTO iceberg_namespace_properties (catalog_name, namespace, "
                                       "property_key, property_value) VALUES (?1, ?2, ?3, ?4)",
                                       SKUA_SQLITE_VALUES(schema, property->name, value), NULL));
    }
    return skua_sqlite_write_commit(&write);
}

skua_status skua_sqlite_drop_namespace(skua_ctx *cx, skua_catalog *base, const char *schema) {
    SKUA_SCOPED(skua_sqlite_write) write = {0};
    bool is_in_use;
    SKUA_TRY(skua_sqlite_write_begin(cx, skua_as_sqlite(base), &write));
    SKUA_TRY(require_namespace(&write, schema));
    SKUA_TRY(skua_sqlite_write_run(
        &write, IN_TABLES IS_OR_LIES_IN("table_namespace") " UNION ALL " IN_NAMESPACES LIES_IN("namespace") " LIMIT 1",
        SKUA_SQLITE_VALUES(schema), &is_in_use));
    if (is_in_use)
        return skua_fail(cx, SKUA_DEPENDENT_OBJECTS, "schema \"%s\" is not empty", schema);
    SKUA_TRY(skua_sqlite_write_run(
        &write, "DELETE FROM iceberg_namespace_properties WHERE catalog_name = ?1 AND namespace = ?2",
        SKUA_SQLITE_VALUES(schema), NULL));
    return skua_sqlite_write_commit(&write);
}

/* ---- Tables ---- */

static skua_status has_table(skua_sqlite_write *write, const char *schema, const char *name, bool *out) {
    return skua_sqlite_write_run(write, "SELECT 1, * FROM iceberg_tables" SKUA_SQLITE_THE_TABLE,
                                 SKUA_SQLITE_VALUES(schema, name), out);
}

static skua_status require_table(skua_sqlite_write *write, const char *schema, const char *name) {
    bool exists;
    SKUA_TRY(has_table(write, schema, name, &exists));
    if (!exists)
        return skua_fail(write->catalog->cx, SKUA_UNDEFINED_TABLE, "table \"%s\" does not exist", name);
    return record_namespace(write, schema);
}

/* Fails with `code` if a table has the name. */
static skua_status claim_name(skua_sqlite_write *write, const char *schema, const char *name, skua_error_code code) {
    bool is_table, is_taken;
    SKUA_TRY(require_namespace(write, schema));
    SKUA_TRY(has_table(write, schema, name, &is_table));
    if (is_table)
        return skua_fail(write->catalog->cx, code, "table \"%s\" already exists", name);
    SKUA_TRY(skua_sqlite_write_run(write, "SELECT 1 FROM iceberg_tables" SKUA_SQLITE_THE_TABLE,
                                   SKUA_SQLITE_VALUES(schema, name), &is_taken));
    if (is_taken)
        return skua_fail(write->catalog->cx, SKUA_DUPLICATE_TABLE, "an Iceberg view \"%s\" already exists", name);
    return record_namespace(write, schema);
}

skua_status skua_sqlite_add_table(skua_sqlite_write *write, const char *schema, const char *name, const char *path) {
    bool has_types;
    SKUA_TRY(claim_name(write, schema, name, SKUA_CONFLICT));
    SKUA_TRY(skua_sqlite_write_run(write,
                                   "INSERT INTO iceberg_tables (catalog_name, table_namespace, table_name, "
                                   "metadata_location) VALUES (?1, ?2, ?3, ?4)",
                                   SKUA_SQLITE_VALUES(schema, name, path), NULL));
    SKUA_TRY(skua_sqlite_write_run(
        write, "SELECT 1 FROM pragma_table_info('iceberg_tables') WHERE lower(name) = 'iceberg_type'", NULL,
        &has_types));
    if (!has_types)
        return SKUA_OK;
    return skua_sqlite_write_run(write, "UPDATE iceberg_tables SET iceberg_type = 'TABLE'" SKUA_SQLITE_THE_TABLE,
                                 SKUA_SQLITE_VALUES(schema, name), NULL);
}

skua_status skua_sqlite_drop_table(skua_ctx *cx, skua_catalog *base, const char *schema, const char *name) {
    SKUA_SCOPED(skua_sqlite_write) write = {0};
    SKUA_TRY(skua_sqlite_write_begin(cx, skua_as_sqlite(base), &write));
    SKUA_TRY(require_table(&write, schema, name));
    SKUA_TRY(skua_sqlite_write_run(&write, "DELETE FROM iceberg_tables" SKUA_SQLITE_THE_TABLE,
                                   SKUA_SQLITE_VALUES(schema, name), NULL));
    return skua_sqlite_write_commit(&write);
}

skua_status skua_sqlite_rename_table(skua_ctx *cx, skua_catalog *base, const char *schema, const char *name,
                                     const char *new_schema, const char *new_name) {
    SKUA_SCOPED(skua_sqlite_write) write = {0};
    SKUA_TRY(skua_sqlite_write_begin(cx, skua_as_sqlite(base), &write));
    SKUA_TRY(require_table(&write, schema, name));
    SKUA_TRY(claim_name(&write, new_schema, new_name, SKUA_DUPLICATE_TABLE));
    SKUA_TRY(skua_sqlite_write_run(
        &write, "UPDATE iceberg_tables SET table_namespace = ?4, table_name = ?5" SKUA_SQLITE_THE_TABLE,
        SKUA_SQLITE_VALUES(schema, name, new_schema, new_name), NULL));
    return skua_sqlite_write_commit(&write);
}
