#include "table/files/file_set.h"

#include "base/text.h"
#include "table/files/glob.h"
#include "table/files/hive.h"
#include "table/files/target.h"
#include "vector/nested.h"
#include "vector/value_text.h"

/* Options */

const skua_value *skua_call_option(const skua_table_name *call, const char *name) {
    SKUA_EACH(argument, call->arguments)
        if (argument->name && skua_names_match(argument->name, name))
            return argument->value.is_null ? NULL : &argument->value;
    return NULL;
}

static skua_status convert_option(skua_ctx *cx, const skua_value *value, const char *name, skua_type_id id,
                                  skua_value *out) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    const char *text = skua_value_to_text(&scratch, value);
    if (value->type.id != SKUA_DECIMAL &&
        skua_value_parse(cx, &scratch, skua_type_of(id), text, strlen(text), out) == SKUA_OK)
        return SKUA_OK;
    return skua_fail(cx, SKUA_INVALID_ARGUMENT, "option \"%s\" must be %s", name,
                     id == SKUA_BOOLEAN ? "true or false" : "an integer");
}

skua_status skua_call_flag(skua_ctx *cx, const skua_table_name *call, const char *name, bool *out) {
    const skua_value *given = skua_call_option(call, name);
    skua_value flag = skua_value_boolean(false);
    if (given) {
        SKUA_TRY(convert_option(cx, given, name, SKUA_BOOLEAN, &flag));
        *out = flag.as.boolean;
    }
    return SKUA_OK;
}

skua_status skua_call_integer(skua_ctx *cx, const skua_table_name *call, const char *name, int64_t *out) {
    const skua_value *given = skua_call_option(call, name);
    skua_value number = {0};
    if (given) {
        SKUA_TRY(convert_option(cx, given, name, SKUA_BIGINT, &number));
        *out = number.as.i64;
    }
    return SKUA_OK;
}

/* NULL unless it is text without a NUL. */
static const char *as_text(skua_arena *arena, const skua_value *value) {
    if (value->is_null || (value->type.id != SKUA_VARCHAR && value->type.id != SKUA_UNKNOWN))
        return NULL;
    const char *text = skua_value_to_text(arena, value);
    return strlen(text) == value->as.string.length ? text : NULL;
}

skua_status skua_call_text(skua_ctx *cx, skua_arena *arena, const skua_table_name *call, const char *name,
                           const char **out) {
    const skua_value *given = skua_call_option(call, name);
    if (given && !(*out = as_text(arena, given)))
        return skua_fail(cx, SKUA_INVALID_ARGUMENT, "option \"%s\" must be text", name);
    return SKUA_OK;
}

skua_status skua_call_types(skua_ctx *cx, skua_arena *arena, const skua_table_name *call, const char *name,
                            skua_fields *out) {
    const skua_value *given = skua_call_option(call, name);
    if (!given)
        return SKUA_OK;
    if (given->type.id != SKUA_STRUCT)
        return skua_fail(cx, SKUA_INVALID_ARGUMENT, "option \"%s\" must be a struct such as {'id': 'BIGINT'}", name);
    skua_nested names = skua_nested_open(&given->as.string);
    for (uint32_t index = 0; index < names.count; index++) {
        const skua_field *member = &given->type.children->items[index];
        skua_value text = skua_nested_get(&names, index, member->type);
        skua_field field = {.name = member->name, .id = -1};
        if (call->read_type(cx, arena, skua_value_to_text(arena, &text), &field.type) != SKUA_OK) {
            cx->error.span = (skua_span){0}; /* it is not a place in the statement */
            skua_error_prefix(cx, "option \"%s\"", name);
            return SKUA_FAILED;
        }
        SKUA_PUSH(arena, out, field);
    }
    return SKUA_OK;
}

static bool is_among(const char *const *options, skua_nearest *nearest) {
    for (; options && *options; options++) {
        if (skua_names_match(*options, nearest->wanted))
            return true;
        skua_nearest_offer(nearest, *options);
    }
    return false;
}

static skua_status check_options(skua_ctx *cx, const skua_table_name *call, const char *const *own_options) {
    static const char *const common[] = {"filename", "hive_partitioning", "hive_types", "union_by_name", NULL};
    static const char *const hidden[] = {SKUA_TARGET_COLUMNS, SKUA_TARGET_REQUIRED, NULL};
    SKUA_EACH(argument, call->arguments) {
        skua_nearest nearest = {.wanted = argument->name}, unshown = nearest;
        if (!argument->name || is_among(hidden, &unshown) || is_among(common, &nearest) ||
            is_among(own_options, &nearest))
            continue;
        skua_error_set(cx, SKUA_INVALID_ARGUMENT, (skua_span){0}, "%s has no option \"%s\"", call->name,
                       argument->name);
        skua_nearest_hint(cx, &nearest);
        return SKUA_FAILED;
    }
    return SKUA_OK;
}

/* Files */

static skua_status add_files(skua_ctx *cx, skua_arena *arena, const skua_table_name *call, const skua_value *path,
                             skua_file_set *set) {
    const char *text = path ? as_text(arena, path) : NULL;
    if (!text)
        return skua_fail(cx, SKUA_INVALID_ARGUMENT, "%s needs a path, a glob or an array of them, as text without NUL",
                         call->name);
    return skua_glob(cx, arena, text, set);
}

static skua_status list_files(skua_ctx *cx, skua_arena *arena, const skua_table_name *call, skua_file_set *set) {
    const skua_table_argument *arguments = call->arguments.items;
    if (call->arguments.count > 1 && !arguments[1].name) {
        skua_error_set(cx, SKUA_INVALID_ARGUMENT, (skua_span){0}, "%s takes one argument without a name", call->name);
        skua_error_hint(cx, "Give several files as an array: ['a', 'b'].");
        return SKUA_FAILED;
    }
    const skua_value *paths = call->arguments.count > 0 && !arguments[0].name ? &arguments[0].value : NULL;
    skua_nested items = {0};
    if (paths && !paths->is_null && paths->type.id == SKUA_ARRAY)
        items = skua_nested_open(&paths->as.string);
    if (items.count == 0)
        return add_files(cx, arena, call, paths, set);
    for (size_t index = 0; index < items.count; index++) {
        skua_value path = skua_nested_get(&items, index, paths->type.children->items[0].type);
        SKUA_TRY(add_files(cx, arena, call, &path, set));
    }
    return SKUA_OK;
}

/* Columns */

static skua_status fill_column(skua_ctx *cx, skua_arena *arena, const skua_file_set *set, uint32_t column) {
    SKUA_EACH(file, set->files) {
        SKUA_TRY(skua_poll(cx));
        skua_value *value = (skua_value *)&file->values[column];
        if (column < set->folder_column_count)
            SKUA_TRY(skua_hive_value(cx, arena, file->file.path, &set->columns.items[column], value));
        else if (skua_utf8_is_valid(file->file.path, strlen(file->file.path)))
            *value = skua_value_text(file->file.path, strlen(file->file.path));
        else
            return skua_fail(cx, SKUA_INVALID_ENCODING, "the name of file \"%s\" is not UTF-8", file->file.path);
    }
    return SKUA_OK;
}

/* `filename => true`, or the name that the column is to have. */
static skua_status add_name_column(skua_ctx *cx, skua_arena *arena, const skua_table_name *call, skua_fields *columns) {
    const skua_value *given = skua_call_option(call, "filename");
    const char *name = given ? as_text(arena, given) : NULL;
    bool is_wanted = name != NULL;
    if (!name)
        SKUA_TRY(skua_call_flag(cx, call, "filename", &is_wanted));
    if (is_wanted)
        SKUA_PUSH(
            arena, columns,
            {.name = name ? name : "filename", .type = skua_type_of(SKUA_VARCHAR), .id = (int32_t)columns->count});
    return SKUA_OK;
}

static skua_status state_folder_types(skua_ctx *cx, skua_arena *arena, const skua_table_name *call,
                                      skua_fields *columns) {
    skua_fields stated = {0};
    SKUA_TRY(skua_call_types(cx, arena, call, "hive_types", &stated));
    SKUA_EACH(field, stated) {
        int32_t position = skua_field_find(columns, field->name);
        if (position < 0)
            return skua_fail(cx, SKUA_UNDEFINED_COLUMN,
                             "key \"%s\" of option \"hive_types\" is not in every file's path", field->name);
        columns->items[position].type = field->type;
    }
    return SKUA_OK;
}

/* A folder far above the files may happen to have such a name, so only the target's columns count. */
static void keep_target_folders(skua_file_set *set) {
    uint32_t kept = 0;
    SKUA_EACH(folder, set->columns) {
        int32_t column = skua_field_find(&set->target, folder->name);
        if (column < 0)
            continue;
        set->columns.items[kept] =
            (skua_field){.name = folder->name, .type = set->target.items[column].type, .id = (int32_t)kept};
        kept++;
    }
    set->columns.count = kept;
}

skua_status skua_file_set_open(skua_ctx *cx, skua_arena *arena, const skua_table_name *call,
                               const char *const *own_options, skua_file_set *out) {
    *out = (skua_file_set){.target = skua_call_target(arena, call)};
    SKUA_TRY(check_options(cx, call, own_options));
    SKUA_TRY(list_files(cx, arena, call, out));
    bool reads_folders = true;
    SKUA_TRY(skua_call_flag(cx, call, "hive_partitioning", &reads_folders));
    out->trusts_folders = skua_call_option(call, "hive_partitioning") != NULL;
    if (reads_folders)
        SKUA_TRY(skua_hive_columns(cx, arena, out, out->trusts_folders, &out->columns));
    if (out->target.count > 0)
        keep_target_folders(out);
    SKUA_TRY(state_folder_types(cx, arena, call, &out->columns));
    out->folder_column_count = out->columns.count;
    SKUA_TRY(add_name_column(cx, arena, call, &out->columns));
    SKUA_EACH(file, out->files)
        file->values = SKUA_NEW_ARRAY(arena, skua_value, out->columns.count);
    for (uint32_t column = 0; column < out->columns.count; column++)
        SKUA_TRY(fill_column(cx, arena, out, column));
    return SKUA_OK;
}

static void forget_ids(skua_arena *arena, skua_fields *fields) {
    skua_fields copy = {0};
    SKUA_EACH(field, *fields)
        SKUA_PUSH(arena, &copy, *field);
    SKUA_EACH(field, copy) {
        field->id = -1;
        if (field->type.children) {
            skua_fields *children = skua_arena_copy(arena, field->type.children, sizeof *children);
            forget_ids(arena, children);
            field->type.children = children;
        }
    }
    *fields = copy;
}

skua_status skua_file_set_extend_schema(skua_ctx *cx, skua_arena *arena, const skua_file_set *set,
                                        skua_folder_check *check, const void *context, skua_fields *schema) {
    forget_ids(arena, schema);
    for (uint32_t position = 0; position < set->columns.count; position++) {
        skua_field *column = &set->columns.items[position];
        int32_t namesake = skua_field_find(schema, column->name);
        if (namesake < 0 || (schema->items[namesake].id >= 0 && position < set->folder_column_count)) {
            SKUA_PUSH(arena, schema, *column);
            continue;
        }
        if (position >= set->folder_column_count) {
            skua_error_set(cx, SKUA_DUPLICATE_COLUMN, (skua_span){0}, "the files already have a column \"%s\"",
                           column->name);
            skua_error_hint(cx, "Give the new one another name: filename => 'source'.");
            return SKUA_FAILED;
        }
        skua_field *stored = &schema->items[namesake];
        if (!set->trusts_folders &&
            !(check && skua_hive_is_plain(cx, set, column->name) && check(cx, context, schema, (uint32_t)namesake)))
            continue;
        if (!stored->unsupported && !skua_type_equal(stored->type, column->type)) {
            column->type = stored->type;
            SKUA_TRY(fill_column(cx, arena, set, position));
        }
        *stored = (skua_field){.name = stored->name, .type = column->type, .id = column->id};
    }
    return SKUA_OK;
}
