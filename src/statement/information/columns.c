/* information_schema.columns: it loads each table that is wanted, and binds each view. */
#include "base/overlap.h"
#include "expr/print.h"
#include "statement/information/survey.h"

/* PostgreSQL's, and last the type as Skua spells it. */
#define COLUMNS(X) \
    X(table_catalog, false) \
    X(table_schema, false) \
    X(table_name, false) \
    X(column_name, false) \
    X(ordinal_position, true) \
    X(column_default, false) \
    X(is_nullable, false) \
    X(data_type, false) \
    X(character_maximum_length, true) \
    X(character_octet_length, true) \
    X(numeric_precision, true) \
    X(numeric_precision_radix, true) \
    X(numeric_scale, true) \
    X(datetime_precision, true) \
    X(interval_type, false) \
    X(interval_precision, true) \
    X(character_set_catalog, false) \
    X(character_set_schema, false) \
    X(character_set_name, false) \
    X(collation_catalog, false) \
    X(collation_schema, false) \
    X(collation_name, false) \
    X(domain_catalog, false) \
    X(domain_schema, false) \
    X(domain_name, false) \
    X(udt_catalog, false) \
    X(udt_schema, false) \
    X(udt_name, false) \
    X(scope_catalog, false) \
    X(scope_schema, false) \
    X(scope_name, false) \
    X(maximum_cardinality, true) \
    X(dtd_identifier, false) \
    X(is_self_referencing, false) \
    X(is_identity, false) \
    X(identity_generation, false) \
    X(identity_start, false) \
    X(identity_increment, false) \
    X(identity_maximum, false) \
    X(identity_minimum, false) \
    X(identity_cycle, false) \
    X(is_generated, false) \
    X(generation_expression, false) \
    X(is_updatable, false) \
    X(full_data_type, false)

#define POSITION(name, is_integer) AT_##name,
#define DECLARATION(name, is_integer) {#name, is_integer},
enum { COLUMNS(POSITION) COLUMN_COUNT };

enum { MOST_BYTES_A_CHARACTER = 4 };

typedef struct spelling {
    const char *data_type;
    const char *udt_name;
    const char *binary_digits;
    const char *second_digits;
} spelling;

static const spelling SPELLINGS[SKUA_TYPE_ID_COUNT] = {
    [SKUA_UNKNOWN] = {"text", "text"},
    [SKUA_BOOLEAN] = {"boolean", "bool"},
    [SKUA_SMALLINT] = {"smallint", "int2", "16"},
    [SKUA_INT] = {"integer", "int4", "32"},
    [SKUA_BIGINT] = {"bigint", "int8", "64"},
    [SKUA_DECIMAL] = {"numeric", "numeric"},
    [SKUA_REAL] = {"real", "float4", "24"},
    [SKUA_DOUBLE] = {"double precision", "float8", "53"},
    [SKUA_DATE] = {"date", "date", .second_digits = "0"},
    [SKUA_TIME] = {"time without time zone", "time", .second_digits = "6"},
    [SKUA_TIMESTAMP] = {"timestamp without time zone", "timestamp", .second_digits = "6"},
    [SKUA_TIMESTAMPTZ] = {"timestamp with time zone", "timestamptz", .second_digits = "6"},
    [SKUA_TIMESTAMP_NS] = {"timestamp without time zone", "timestamp", .second_digits = "9"},
    [SKUA_TIMESTAMPTZ_NS] = {"timestamp with time zone", "timestamptz", .second_digits = "9"},
    [SKUA_INTERVAL] = {"interval", "interval", .second_digits = "6"},
    [SKUA_VARCHAR] = {"character varying", "varchar"},
    [SKUA_BINARY] = {"bytea", "bytea"},
    [SKUA_UUID] = {"uuid", "uuid"},
    [SKUA_ARRAY] = {"ARRAY"},
    [SKUA_STRUCT] = {"USER-DEFINED", "struct"},
    [SKUA_MAP] = {"USER-DEFINED", "map"},
};

static spelling spelling_of(skua_type type) {
    return type.is_json ? (spelling){"json", "json"} : SPELLINGS[type.id];
}

static void describe_type(skua_arena *arena, const skua_field *field, const char **row) {
    skua_type type = field->type, element = type;
    while (element.id == SKUA_ARRAY)
        element = element.children->items[0].type;
    spelling own = field->unsupported ? (spelling){"USER-DEFINED", field->unsupported} : spelling_of(type);
    row[AT_data_type] = own.data_type;
    row[AT_udt_name] = own.udt_name ? own.udt_name : skua_arena_format(arena, "_%s", spelling_of(element).udt_name);
    row[AT_full_data_type] = field->unsupported ? field->unsupported : skua_type_name(arena, type);
    row[AT_datetime_precision] = own.second_digits;
    if (own.binary_digits) {
        row[AT_numeric_precision] = own.binary_digits;
        row[AT_numeric_precision_radix] = "2";
        row[AT_numeric_scale] = skua_type_is_integer(type) ? "0" : NULL;
    } else if (type.id == SKUA_DECIMAL) {
        row[AT_numeric_precision] = skua_arena_format(arena, "%d", type.precision);
        row[AT_numeric_precision_radix] = "10";
        row[AT_numeric_scale] = skua_arena_format(arena, "%d", type.scale);
    } else if (type.id == SKUA_VARCHAR && !type.is_json && !field->unsupported) {
        row[AT_character_octet_length] = skua_arena_format(arena, "%d", SKUA_MAX_VALUE_BYTES);
    }
}

static void describe_temporary(skua_arena *arena, const skua_temporary_relation *relation, uint32_t position,
                               const char **row) {
    uint64_t length = relation->table->definition.max_lengths[position];
    row[AT_column_default] = relation->defaults ? relation->defaults[position] : NULL;
    if (length == 0)
        return;
    row[AT_character_maximum_length] = skua_arena_format(arena, "%u", (unsigned)length);
    row[AT_character_octet_length] =
        skua_arena_format(arena, "%u", (unsigned)SKUA_MIN(length * MOST_BYTES_A_CHARACTER, SKUA_MAX_VALUE_BYTES));
}

static skua_status add_columns(skua_ctx *cx, const skua_survey *survey, const skua_surveyed_relation *relation,
                               skua_fields fields) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    for (uint32_t position = 0; position < fields.count; position++) {
        const skua_field *field = &fields.items[position];
        const char *catalog = survey->catalog->name, *ordinal = skua_arena_format(&scratch, "%u", position + 1);
        const char *row[COLUMN_COUNT] = {
            catalog,
            relation->schema,
            relation->name,
            field->name,
            ordinal,
            [AT_is_nullable] = field->required ? "NO" : "YES",
            [AT_udt_catalog] = catalog,
            [AT_udt_schema] = "pg_catalog",
            [AT_dtd_identifier] = ordinal,
            [AT_is_self_referencing] = "NO",
            [AT_is_identity] = "NO",
            [AT_identity_cycle] = "NO",
            [AT_is_generated] = "NEVER",
            [AT_is_updatable] = relation->view ? "NO" : "YES",
        };
        describe_type(&scratch, field, row);
        SKUA_SCOPED(skua_buffer) literal = skua_buffer_for(cx);
        if (relation->temporary && !relation->view) {
            describe_temporary(&scratch, relation->temporary, position, row);
        } else if (field->write_default && !field->write_default->is_null) {
            skua_literal_print(&literal, field->write_default);
            row[AT_column_default] = skua_buffer_text(&literal);
        }
        SKUA_TRY(skua_buffer_check(cx, &literal));
        skua_survey_add(survey, row);
    }
    return skua_poll(cx);
}

typedef struct loading {
    const skua_survey *survey;
    skua_surveyed_relations relations;
    struct loaded {
        skua_fields fields;
        const skua_error *error;
    } *loaded;
} loading;

/* Only the columns are kept, so that a catalog of many tables takes little memory. */
static skua_status load_table(skua_ctx *cx, skua_arena *arena, void *context, uint32_t index) {
    const loading *self = context;
    const skua_surveyed_relation *relation = &self->relations.items[index];
    if (relation->view || relation->temporary)
        return SKUA_OK;
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    skua_catalog *catalog = self->survey->catalog;
    skua_table *table = NULL;
    if (catalog->ops->load_table(cx, &scratch, catalog, relation->schema, relation->name, (skua_iceberg_options){0},
                                 &table) != SKUA_OK) {
        self->loaded[index].error = skua_arena_copy(arena, &cx->error, sizeof cx->error);
        return skua_poll(cx);
    }
    for (uint32_t position = 0; table && position < table->schema.count - table->hidden_column_count; position++) {
        const skua_field *field = &table->schema.items[position];
        skua_field copy = {skua_arena_copy_text(arena, field->name), skua_type_copy(arena, field->type),
                           .required = field->required, .unsupported = skua_arena_copy_text(arena, field->unsupported)};
        if (field->write_default) {
            skua_value value = skua_value_copy(arena, field->write_default);
            value.type = copy.type;
            copy.write_default = skua_arena_copy(arena, &value, sizeof value);
        }
        SKUA_PUSH(arena, &self->loaded[index].fields, copy);
    }
    return skua_poll(cx);
}

static skua_status add_view(skua_ctx *cx, const skua_survey *survey, const skua_surveyed_relation *relation) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    skua_resolution resolution = {.arena = &scratch, .environment = survey->resolution->environment};
    skua_resolver resolver = skua_resolution_resolver(&resolution);
    skua_fields fields = {0};
    SKUA_TRY(skua_bind_view_columns(cx, &scratch, &resolver, relation->view, &fields));
    return add_columns(cx, survey, relation, fields);
}

static skua_status add_relation(skua_ctx *cx, const skua_survey *survey, const skua_surveyed_relation *relation,
                                const struct loaded *loaded) {
    if (relation->view)
        return add_view(cx, survey, relation);
    if (relation->temporary)
        return add_columns(cx, survey, relation, relation->temporary->table->definition.schema);
    if (!loaded->error)
        return add_columns(cx, survey, relation, loaded->fields);
    cx->error = *loaded->error;
    return SKUA_FAILED;
}

static skua_status gather(skua_ctx *cx, skua_survey *survey) {
    loading all = {survey};
    SKUA_TRY(skua_survey_relations(cx, survey, false, &all.relations));
    all.loaded = SKUA_NEW_ARRAY(survey->arena, struct loaded, all.relations.count);
    SKUA_TRY(skua_overlap(cx, survey->arena, all.relations.count, SKUA_SURVEYED_AT_ONCE, load_table, &all));
    for (uint32_t index = 0; index < all.relations.count; index++) {
        const skua_surveyed_relation *each = &all.relations.items[index];
        if (add_relation(cx, survey, each, &all.loaded[index]) != SKUA_OK)
            SKUA_TRY(skua_survey_leave_out(cx, survey,
                                           skua_arena_format(survey->arena, "\"%s.%s\"", each->schema, each->name)));
    }
    return SKUA_OK;
}

const skua_information_table skua_information_columns = {
    "columns", (const skua_information_column[]){COLUMNS(DECLARATION){0}}, gather};
