/* Reading checks the text's form, every reference, and that functions and tables still have the types written.
 * The first fault is remembered and reading goes on with harmless stand-ins, so that only whole entries need a check.
 */
#include "base/json.h"
#include "expr/cast.h"
#include "expr/lambda.h"
#include "plan/serialize.h"
#include "plan/serialize_names.h"
#include "plan/verify.h"
#include "table/schema.h"
#include "vector/value_text.h"

/* What later stages may recurse on: well past anything that the parser's limits allow. */
enum { MAX_DEPTH = 8000 };
/* Ids outlive the recursions that the optimizer drops, so the text's size does not bound them. */
enum { MAX_RECURSIONS = 1 << 20 };

typedef struct read_node {
    skua_plan *plan;
    uint32_t depth; /* through shared plans too */
    bool is_taken;
    skua_shared_plan *shared;
} read_node;

typedef struct reader {
    skua_ctx *cx;
    skua_arena *arena;
    const skua_table_opener *tables;
    skua_program *program;
    skua_exprs exprs;
    SKUA_LIST(read_node) nodes;
    SKUA_LIST(read_node) shared;
    bool failed;
} reader;

static bool require(reader *r, bool holds, const char *what) {
    if (!holds && !r->failed) {
        skua_error_set(r->cx, SKUA_DATA_CORRUPTED, (skua_span){0}, "stored plan has an invalid %s", what);
        r->failed = true;
    }
    return !r->failed;
}

static int64_t get_int(reader *r, const skua_json *object, const char *key) {
    int64_t value = 0;
    require(r, skua_json_int64(skua_json_get(object, key), &value), key);
    return value;
}

/* Below `limit`, or 0 after a fault. */
static uint32_t as_index(reader *r, const skua_json *json, uint32_t limit, const char *what) {
    int64_t value = -1;
    return require(r, skua_json_int64(json, &value) && value >= 0 && value < limit, what) ? (uint32_t)value : 0;
}

static uint32_t get_index(reader *r, const skua_json *object, const char *key, uint32_t limit) {
    return as_index(r, skua_json_get(object, key), limit, key);
}

static skua_column_id get_column(reader *r, const skua_json *object, const char *key) {
    return get_index(r, object, key, r->program->columns.count);
}

static bool get_flag(reader *r, const skua_json *object, const char *key) {
    bool value = false;
    const skua_json *json = skua_json_get(object, key);
    require(r, !json || skua_json_boolean(json, &value), key);
    return value;
}

static const char *get_optional_text(reader *r, const skua_json *object, const char *key) {
    const skua_json *json = skua_json_get(object, key);
    const char *text = skua_json_text(r->arena, json);
    require(r, !json || text, key);
    return text;
}

static const char *get_text(reader *r, const skua_json *object, const char *key) {
    const char *text = get_optional_text(r, object, key);
    require(r, text, key);
    return text ? text : "";
}

static const skua_json *get_array(reader *r, const skua_json *object, const char *key) {
    const skua_json *array = skua_json_get(object, key);
    require(r, skua_json_kind_of(array) == SKUA_JSON_ARRAY, key);
    return array;
}

static unsigned get_spelled(reader *r, const skua_json *object, const char *key, const char *const *spellings) {
    const skua_json *json = skua_json_get(object, key);
    for (unsigned index = 0; spellings[index]; index++) {
        if (skua_json_is_text(json, spellings[index]))
            return index;
    }
    require(r, false, key);
    return 0;
}

static skua_column_ids as_columns(reader *r, const skua_json *array) {
    skua_column_ids columns = {0};
    SKUA_JSON_EACH(item, array)
        SKUA_PUSH(r->arena, &columns, as_index(r, item, r->program->columns.count, "column"));
    return columns;
}

static skua_type get_type(reader *r, const skua_json *object) {
    skua_type type = skua_type_of((skua_type_id)get_spelled(r, object, "type", skua_type_spellings));
    type.is_json = type.id == SKUA_VARCHAR && get_flag(r, object, "json");
    if (type.id == SKUA_DECIMAL) {
        type.precision = (uint8_t)get_index(r, object, "precision", SKUA_DECIMAL_MAX_DIGITS + 1);
        type.scale = (uint8_t)get_index(r, object, "scale", type.precision + 1U);
        require(r, type.precision > 0, "precision");
    }
    if (!skua_type_is_nested(type))
        return type;
    skua_fields *fields = SKUA_NEW(r->arena, skua_fields);
    const skua_json *items = get_array(r, object, "fields");
    SKUA_JSON_EACH(item, items) {
        skua_field field = {.name = get_optional_text(r, item, "name")};
        field.id = (int32_t)get_int(r, item, "id");
        field.required = get_flag(r, item, "required");
        field.unsupported = get_optional_text(r, item, "unsupported");
        field.type = get_type(r, item);
        SKUA_PUSH(r->arena, fields, field);
    }
    require(r, type.id == SKUA_STRUCT || fields->count == (type.id == SKUA_MAP ? 2 : 1), "nested type");
    type.children = fields;
    return type;
}

static skua_value get_value(reader *r, const skua_json *object, skua_type type) {
    const skua_json *json = skua_json_get(object, "value");
    skua_value value = skua_value_null(type);
    skua_bytes text = skua_json_string(r->arena, json);
    if (!json || !require(r, text.data, "value"))
        return value;
    skua_type parsed_as = type.id == SKUA_UNKNOWN ? skua_type_of(SKUA_VARCHAR) : type;
    skua_status status = skua_value_parse(r->cx, r->arena, parsed_as, (const char *)text.data, text.size, &value);
    value.type = type;
    return require(r, status == SKUA_OK, "value") ? value : skua_value_null(type);
}

/* Expressions */

static const skua_expr *as_expr(reader *r, const skua_json *json) {
    uint32_t position = as_index(r, json, r->exprs.count, "expression");
    return r->failed ? skua_expr_boolean(r->arena, false) : r->exprs.items[position];
}

static const skua_expr *get_optional_expr(reader *r, const skua_json *object, const char *key) {
    const skua_json *json = skua_json_get(object, key);
    return json ? as_expr(r, json) : NULL;
}

static skua_exprs as_exprs(reader *r, const skua_json *array) {
    skua_exprs exprs = {0};
    SKUA_JSON_EACH(item, array)
        SKUA_PUSH(r->arena, &exprs, as_expr(r, item));
    return exprs;
}

static skua_signature signature_of(reader *r, skua_exprs args) {
    skua_signature signature = {.arena = r->arena,
                                .args = args.items,
                                .arg_types = SKUA_NEW_ARRAY(r->arena, skua_type, args.count),
                                .arg_count = args.count};
    for (uint32_t arg = 0; arg < args.count; arg++)
        signature.arg_types[arg] = args.items[arg]->type;
    return signature;
}

/* Whether kernels written for one type can read the other. */
static bool is_held_alike(skua_type a, skua_type b) {
    if (skua_type_is_nested(a))
        return skua_type_equal(a, b);
    return skua_type_physical(a) == skua_type_physical(b) && a.scale == b.scale;
}

static bool wants_no_casts(const skua_signature *signature) {
    for (uint32_t arg = 0; arg < signature->arg_count; arg++) {
        if (!is_held_alike(signature->arg_types[arg], signature->args[arg]->type))
            return false;
    }
    return true;
}

static bool resolves_to(reader *r, const skua_function *function, skua_exprs args, skua_type result) {
    skua_signature signature = signature_of(r, args);
    return function->resolve(r->cx, &signature) && wants_no_casts(&signature) &&
           is_held_alike(signature.result, result);
}

/* A call's type may depend on a constant argument, but not on one that became constant after the call was typed. */
static bool call_fits(reader *r, const skua_function *function, skua_exprs args, skua_type result) {
    if (function == &skua_try_cast_function)
        return args.count == 1 && skua_cast_kind_of(args.items[0]->type, result) != SKUA_CAST_MISSING;
    if (function == &skua_saturating_cast_function)
        return args.count == 1 && skua_saturating_cast_exists(args.items[0]->type, result);
    if (resolves_to(r, function, args, result))
        return true;
    skua_exprs unknowns = {0};
    SKUA_EACH(arg, args)
        SKUA_PUSH(r->arena, &unknowns, skua_expr_parameter(r->arena, 0, (*arg)->type));
    return resolves_to(r, function, unknowns, result);
}

static const skua_function *get_function(reader *r, const skua_json *object, skua_exprs args, skua_type result) {
    const skua_function *function = skua_function_find(get_text(r, object, "function"));
    if (!require(r, function, "function") || !function)
        return NULL;
    require(r, function->lambda || call_fits(r, function, args, result), "function call");
    return function;
}

static bool args_fit(const skua_expr *expr) {
    uint32_t count = expr->arg_count;
    bool fits = true;
    for (uint32_t arg = 0; arg < count; arg++) {
        skua_type type = expr->args[arg]->type;
        switch (expr->kind) {
        case SKUA_EXPR_AND:
        case SKUA_EXPR_OR:
        case SKUA_EXPR_NOT: fits &= type.id == SKUA_BOOLEAN; break;
        case SKUA_EXPR_COMPARE:
        case SKUA_EXPR_IN: fits &= type.id == expr->args[0]->type.id && type.scale == expr->args[0]->type.scale; break;
        case SKUA_EXPR_CASE:
            fits &= arg % 2 || arg + 1 == count ? is_held_alike(type, expr->type) : type.id == SKUA_BOOLEAN;
            break;
        case SKUA_EXPR_COALESCE: fits &= is_held_alike(type, expr->type); break;
        default: break;
        }
    }
    return fits;
}

static bool is_well_formed(const skua_expr *expr) {
    uint32_t count = expr->arg_count;
    bool is_boolean = expr->type.id == SKUA_BOOLEAN;
    switch (expr->kind) {
    case SKUA_EXPR_COLUMN:
    case SKUA_EXPR_CONSTANT:
    case SKUA_EXPR_PARAMETER: return count == 0;
    case SKUA_EXPR_COMPARE: return count == 2 && is_boolean;
    case SKUA_EXPR_AND:
    case SKUA_EXPR_OR:
    case SKUA_EXPR_IN: return count >= 2 && is_boolean;
    case SKUA_EXPR_NOT:
    case SKUA_EXPR_IS_NULL:
    case SKUA_EXPR_IS_NOT_NULL: return count == 1 && is_boolean;
    case SKUA_EXPR_CASE: return count % 2 == 1;
    case SKUA_EXPR_COALESCE: return count >= 1;
    case SKUA_EXPR_CAST: return count == 1;
    case SKUA_EXPR_CALL: return true;
    }
    return false;
}

static void read_expr(reader *r, const skua_json *json);

static const skua_expr *get_body(reader *r, const skua_json *json, const skua_expr *call) {
    skua_type container = call->arg_count > 0 ? call->args[0]->type : skua_type_of(SKUA_UNKNOWN);
    bool fits = call->function->lambda == SKUA_LAMBDA_OF_ROW ? container.id == SKUA_BOOLEAN
                                                             : container.id == SKUA_ARRAY || container.id == SKUA_MAP;
    if (!require(r, fits, "lambda") || r->failed)
        return NULL;
    reader inner = {.cx = r->cx, .arena = r->arena, .program = &(skua_program){.arena = r->arena}};
    for (uint32_t parameter = 0; parameter < SKUA_LAMBDA_PARAMETERS; parameter++)
        skua_program_add_column(inner.program, "parameter", skua_lambda_parameter_type(container, parameter));
    for (uint32_t arg = 1; arg < call->arg_count; arg++)
        skua_program_add_column(inner.program, "argument", call->args[arg]->type);
    const skua_json *exprs = get_array(&inner, json, "body");
    SKUA_JSON_EACH(item, exprs)
        read_expr(&inner, item);
    r->failed = inner.failed;
    if (!require(r, inner.exprs.count > 0, "lambda") || r->failed)
        return NULL;
    skua_signature signature = signature_of(r, (skua_exprs){(const skua_expr **)call->args, 1});
    signature.body = inner.exprs.items[inner.exprs.count - 1];
    require(r,
            (call->function->lambda != SKUA_LAMBDA_TEST || signature.body->type.id == SKUA_BOOLEAN) &&
                call->function->resolve(r->cx, &signature) && is_held_alike(signature.result, call->type),
            "lambda");
    return signature.body;
}

static void read_expr(reader *r, const skua_json *json) {
    skua_exprs args = as_exprs(r, skua_json_get(json, "args"));
    skua_expr shape = {.args = args.items, .arg_count = args.count};
    shape.kind = (skua_expr_kind)get_spelled(r, json, "kind", skua_expr_kind_spellings);
    shape.type = get_type(r, json);
    shape.step_can_fail = get_flag(r, json, "can_fail");
    switch (shape.kind) {
    case SKUA_EXPR_COLUMN:
        shape.column = get_column(r, json, "column");
        require(r, !r->failed && is_held_alike(shape.type, r->program->columns.items[shape.column].type), "type");
        break;
    case SKUA_EXPR_CONSTANT: {
        skua_value value = get_value(r, json, shape.type);
        shape.value = skua_arena_copy(r->arena, &value, sizeof value);
        break;
    }
    case SKUA_EXPR_PARAMETER: shape.parameter = get_index(r, json, "parameter", UINT32_MAX); break;
    case SKUA_EXPR_COMPARE: shape.op = (skua_compare_op)get_spelled(r, json, "op", skua_compare_op_spellings); break;
    case SKUA_EXPR_CALL:
        shape.function = get_function(r, json, args, shape.type);
        shape.body = shape.function && shape.function->lambda ? get_body(r, json, &shape) : NULL;
        break;
    default: break;
    }
    if (!require(r, is_well_formed(&shape) && args_fit(&shape), "expression"))
        return;
    const skua_expr *expr = skua_expr_make(r->arena, &shape);
    require(r, expr->depth <= MAX_DEPTH, "expression depth");
    SKUA_PUSH(r->arena, &r->exprs, expr);
}

/* Nodes */

static void open_table(reader *r, const skua_json *json, skua_table **out) {
    skua_table_name name = {.catalog = get_optional_text(r, json, "catalog")};
    name.schema = (name.catalog ? get_text : get_optional_text)(r, json, "schema");
    name.name = get_text(r, json, "table");
    const skua_json *arguments = get_array(r, json, "arguments");
    SKUA_JSON_EACH(item, arguments) {
        skua_table_argument argument = {.name = get_optional_text(r, item, "name")};
        argument.value = get_value(r, item, get_type(r, item));
        SKUA_PUSH(r->arena, &name.arguments, argument);
    }
    r->failed = r->failed || r->tables->open(r->cx, r->tables->context, &name, out) != SKUA_OK;
}

static void read_scan_column(reader *r, const skua_json *json, skua_plan_scan *scan) {
    skua_scan_column column = {get_column(r, json, "column"), get_index(r, json, "field", UINT32_MAX)};
    const char *name = get_text(r, json, "name");
    const skua_json *unread = get_array(r, json, "unread_leaves");
    SKUA_JSON_EACH(leaf, unread)
        SKUA_PUSH(r->arena, &column.unread_leaves, as_index(r, leaf, UINT32_MAX, "leaf"));
    if (r->failed)
        return;
    const skua_fields *schema = &scan->table->schema;
    const skua_field *field = skua_schema_field(schema, column.field);
    if (!field || strcmp(skua_schema_name(r->arena, schema, column.field), name) != 0 ||
        !skua_type_equal(field->type, r->program->columns.items[column.column].type)) {
        skua_error_set(r->cx, SKUA_WRONG_STATE, (skua_span){0},
                       "column \"%s\" of table \"%s\" has changed since the plan was made", name,
                       scan->table->name.name);
        r->failed = true;
    }
    SKUA_PUSH(r->arena, &scan->columns, column);
}

static void read_sort_keys(reader *r, const skua_json *json, skua_sort_keys *out) {
    const skua_json *keys = get_array(r, json, "keys");
    SKUA_JSON_EACH(item, keys)
        SKUA_PUSH(r->arena, out,
                  {get_column(r, item, "column"), get_flag(r, item, "descending"), get_flag(r, item, "nulls_first")});
}

static void read_order(reader *r, const skua_json *json, skua_plan_order *order) {
    read_sort_keys(r, json, &order->keys);
    order->count = get_optional_expr(r, json, "count");
    order->offset = get_optional_expr(r, json, "offset");
    order->groups = as_columns(r, get_array(r, json, "groups"));
    order->has_threshold = get_flag(r, json, "has_threshold");
    if (order->has_threshold)
        order->threshold_id = get_index(r, json, "threshold_id", r->program->runtime_filter_count);
}

static void read_summary(reader *r, const skua_json *json, skua_plan_scan *scan) {
    skua_summary_request *summary = scan->summary = SKUA_NEW(r->arena, skua_summary_request);
    summary->keys = as_exprs(r, get_array(r, json, "keys"));
    summary->counted = as_columns(r, get_array(r, json, "counted"));
    summary->least = as_columns(r, get_array(r, json, "least"));
    summary->greatest = as_columns(r, get_array(r, json, "greatest"));
    summary->is_weighted = get_flag(r, json, "is_weighted");
    if (summary->is_weighted)
        scan->weight = get_column(r, json, "weight");
}

static void read_scan(reader *r, const skua_json *json, skua_plan_scan *scan) {
    open_table(r, json, &scan->table);
    scan->alias = get_optional_text(r, json, "alias");
    const skua_json *columns = get_array(r, json, "columns");
    SKUA_JSON_EACH(item, columns)
        read_scan_column(r, item, scan);
    scan->filters = as_exprs(r, get_array(r, json, "filters"));
    const skua_json *targets = get_array(r, json, "runtime_filters");
    SKUA_JSON_EACH(item, targets) {
        skua_filter_target target = {get_index(r, item, "id", r->program->runtime_filter_count),
                                     get_column(r, item, "column"), get_flag(r, item, "is_threshold"),
                                     get_optional_expr(r, item, "tested")};
        if (target.tested)
            target.op = (skua_compare_op)get_spelled(r, item, "op", skua_compare_op_spellings);
        SKUA_PUSH(r->arena, &scan->runtime_filters, target);
    }
    scan->row_limit = get_int(r, json, "row_limit");
    if (skua_json_get(json, "summary"))
        read_summary(r, skua_json_get(json, "summary"), scan);
    if (skua_json_get(json, "top"))
        read_order(r, skua_json_get(json, "top"), &scan->top);
}

static const skua_aggregate *get_aggregate(reader *r, const skua_json *json) {
    const char *name = get_text(r, json, "function");
    const skua_aggregate_function *function = strcmp(name, skua_weighted_count_aggregate.name) == 0
                                                  ? &skua_weighted_count_aggregate
                                                  : skua_aggregate_find(name);
    SKUA_LIST(skua_type) types = {0};
    const skua_json *listed = get_array(r, json, "arg_types");
    SKUA_JSON_EACH(item, listed)
        SKUA_PUSH(r->arena, &types, get_type(r, item));
    if (!require(r, function, "aggregate") || !function)
        return NULL;
    bool is_ordered = skua_json_get(json, "order");
    uint32_t own_count = is_ordered ? get_index(r, json, "own_args", types.count + 1) : types.count;
    const skua_aggregate *aggregate = skua_aggregate_of_types(r->arena, function, types.items, own_count);
    if (!require(r, aggregate, "aggregate call") || !aggregate || !is_ordered)
        return aggregate;
    skua_aggregate_order order = {0};
    listed = get_array(r, json, "order");
    SKUA_JSON_EACH(item, listed) {
        skua_aggregate_key key = {get_index(r, item, "arg", types.count), get_flag(r, item, "descending"),
                                  get_flag(r, item, "nulls_first")};
        require(r, key.arg >= function->has_gate, "aggregate order");
        SKUA_PUSH(r->arena, &order, key);
    }
    require(r, order.count > 0 && own_count > 0, "aggregate order");
    return skua_aggregate_ordered(r->arena, aggregate, types.items, types.count, order);
}

static void read_aggregate(reader *r, const skua_json *json, skua_plan_aggregate *aggregate) {
    const skua_json *keys = get_array(r, json, "keys");
    SKUA_JSON_EACH(item, keys) {
        skua_group_key key = {.column = get_column(r, item, "column"), .has_range = skua_json_get(item, "min")};
        key.expr = as_expr(r, skua_json_get(item, "expr"));
        if (key.has_range) {
            key.min = get_int(r, item, "min");
            key.max = get_int(r, item, "max");
            require(r, key.min <= key.max, "key range");
        }
        SKUA_PUSH(r->arena, &aggregate->keys, key);
    }
    const skua_json *calls = get_array(r, json, "calls");
    SKUA_JSON_EACH(item, calls) {
        skua_aggregate_call call = {.column = get_column(r, item, "column")};
        call.aggregate = get_aggregate(r, item);
        call.args = as_exprs(r, get_array(r, item, "args"));
        call.distinct = get_flag(r, item, "distinct");
        call.takes_states = get_flag(r, item, "takes_states");
        call.gives_states = get_flag(r, item, "gives_states");
        SKUA_PUSH(r->arena, &aggregate->calls, call);
    }
}

static void read_join(reader *r, const skua_json *json, skua_plan_join *join) {
    join->kind = (skua_join_kind)get_spelled(r, json, "join", skua_join_kind_spellings);
    join->dependent = get_flag(r, json, "dependent");
    const skua_json *keys = get_array(r, json, "keys");
    SKUA_JSON_EACH(item, keys)
        SKUA_PUSH(r->arena, &join->keys,
                  {as_expr(r, skua_json_get(item, "left")), as_expr(r, skua_json_get(item, "right")),
                   get_flag(r, item, "nulls_match")});
    join->conditions = as_exprs(r, get_array(r, json, "conditions"));
    if (join->kind == SKUA_JOIN_MARK) {
        join->mark = get_column(r, json, "mark");
        join->mark_test = get_optional_expr(r, json, "mark_test");
    }
    const skua_json *sources = get_array(r, json, "runtime_filters");
    SKUA_JSON_EACH(item, sources) {
        skua_filter_source source = {get_index(r, item, "id", r->program->runtime_filter_count),
                                     .operand = get_optional_expr(r, item, "operand")};
        if (!source.operand)
            source.key = get_index(r, item, "key", join->keys.count);
        SKUA_PUSH(r->arena, &join->runtime_filters, source);
    }
}

static skua_frame_edge get_frame_edge(reader *r, const skua_json *json, const char *key, const char *offset_key) {
    return (skua_frame_edge){(skua_frame_edge_kind)get_spelled(r, json, key, skua_frame_edge_spellings),
                             get_optional_expr(r, json, offset_key)};
}

static skua_window_call get_window_call(reader *r, const skua_json *json) {
    skua_window_call call = {.column = get_column(r, json, "column")};
    const char *name = get_optional_text(r, json, "window_function");
    const skua_window_function *function = name ? skua_window_find(name) : NULL;
    if (function)
        call.kind = function->kind;
    else if (require(r, !name, "window function"))
        call.aggregate = get_aggregate(r, json);
    call.args = as_exprs(r, get_array(r, json, "args"));
    call.filter = get_optional_expr(r, json, "filter");
    call.distinct = get_flag(r, json, "distinct");
    call.ignores_nulls = get_flag(r, json, "ignores_nulls");
    call.frame.unit = (skua_frame_unit)get_spelled(r, json, "unit", skua_frame_unit_spellings);
    call.frame.start = get_frame_edge(r, json, "start", "start_offset");
    call.frame.end = get_frame_edge(r, json, "end", "end_offset");
    call.frame.exclusion = (skua_frame_exclusion)get_spelled(r, json, "exclusion", skua_frame_exclusion_spellings);
    return call;
}

static void read_window(reader *r, const skua_json *json, skua_plan_window *window) {
    window->partition = as_columns(r, get_array(r, json, "partition"));
    read_sort_keys(r, json, &window->keys);
    const skua_json *calls = get_array(r, json, "calls");
    SKUA_JSON_EACH(item, calls)
        SKUA_PUSH(r->arena, &window->calls, get_window_call(r, item));
    window->kept_ranks = (uint64_t)get_int(r, json, "kept_ranks");
}

static void read_recursion(reader *r, const skua_json *json, skua_plan_recursion *recursion) {
    recursion->id = get_index(r, json, "id", r->program->recursion_count);
    recursion->branches[0] = as_columns(r, get_array(r, json, "start"));
    recursion->branches[1] = as_columns(r, get_array(r, json, "step"));
    recursion->distinct = get_flag(r, json, "distinct");
}

static void read_recursion_scan(reader *r, const skua_json *json, skua_plan_recursion_scan *scan) {
    scan->id = get_index(r, json, "id", r->program->recursion_count);
    const skua_json *sources = get_array(r, json, "sources");
    SKUA_JSON_EACH(item, sources)
        SKUA_PUSH(r->arena, &scan->sources, as_index(r, item, UINT32_MAX, "position"));
}

static void read_shared_scan(reader *r, const skua_json *json, read_node *node) {
    uint32_t position = get_index(r, json, "shared", r->shared.count);
    node->plan->shared_scan.sources = as_columns(r, get_array(r, json, "sources"));
    if (!r->failed) {
        node->plan->shared_scan.shared = r->shared.items[position].shared;
        node->depth = r->shared.items[position].depth + 1;
    }
}

static void read_details(reader *r, const skua_json *json, read_node *read) {
    skua_plan *node = read->plan;
    switch (node->kind) {
    case SKUA_PLAN_SCAN: read_scan(r, json, &node->scan); break;
    case SKUA_PLAN_SHARED_SCAN: read_shared_scan(r, json, read); break;
    case SKUA_PLAN_FILTER: node->conditions = as_exprs(r, get_array(r, json, "conditions")); break;
    case SKUA_PLAN_PROJECT: node->exprs = as_exprs(r, get_array(r, json, "exprs")); break;
    case SKUA_PLAN_VALUES:
    case SKUA_PLAN_EXPAND: {
        const skua_json *rows = get_array(r, json, "rows");
        SKUA_JSON_EACH(row, rows)
            SKUA_PUSH(r->arena, &node->rows, as_exprs(r, row));
        break;
    }
    case SKUA_PLAN_UNNEST:
        node->unnest.arrays = as_exprs(r, get_array(r, json, "arrays"));
        node->unnest.items = as_columns(r, get_array(r, json, "items"));
        node->unnest.ordinal = get_column(r, json, "ordinal");
        node->unnest.keeps_empty = get_flag(r, json, "keeps_empty");
        break;
    case SKUA_PLAN_AGGREGATE: read_aggregate(r, json, &node->aggregate); break;
    case SKUA_PLAN_JOIN: read_join(r, json, &node->join); break;
    case SKUA_PLAN_SORT:
    case SKUA_PLAN_TOP_N:
    case SKUA_PLAN_LIMIT: read_order(r, json, &node->order); break;
    case SKUA_PLAN_UNION_ALL: {
        const skua_json *branches = get_array(r, json, "branches");
        SKUA_JSON_EACH(branch, branches)
            SKUA_PUSH(r->arena, &node->branches, as_columns(r, branch));
        break;
    }
    case SKUA_PLAN_WINDOW: read_window(r, json, &node->window); break;
    case SKUA_PLAN_RECURSION: read_recursion(r, json, &node->recursion); break;
    case SKUA_PLAN_RECURSION_SCAN: read_recursion_scan(r, json, &node->recursion_scan); break;
    case SKUA_PLAN_BARRIER: break;
    }
}

static void read_plan_node(reader *r, const skua_json *json) {
    skua_plan_kind kind = (skua_plan_kind)get_spelled(r, json, "kind", skua_plan_kind_spellings);
    read_node node = {.plan = skua_plan_new(r->arena, kind, NULL, NULL), .depth = 1};
    const skua_json *inputs = get_array(r, json, "inputs");
    SKUA_JSON_EACH(item, inputs) {
        uint32_t position = as_index(r, item, r->nodes.count, "input");
        if (!require(r, !r->failed && !r->nodes.items[position].is_taken, "input"))
            return;
        read_node *input = &r->nodes.items[position];
        input->is_taken = true;
        node.depth = SKUA_MAX(node.depth, input->depth + 1);
        SKUA_PUSH(r->arena, &node.plan->inputs, input->plan);
    }
    node.plan->output = as_columns(r, get_array(r, json, "output"));
    (void)skua_json_double(skua_json_get(json, "estimate"), &node.plan->estimated_rows);
    read_details(r, json, &node);
    require(r, node.depth <= MAX_DEPTH, "depth");

    const skua_json *shared_as = skua_json_get(json, "shared_as");
    if (shared_as) {
        node.shared = SKUA_NEW(r->arena, skua_shared_plan);
        *node.shared =
            (skua_shared_plan){get_optional_text(r, shared_as, "name"), node.plan, get_flag(r, shared_as, "keep")};
        node.is_taken = true;
        SKUA_PUSH(r->arena, &r->shared, node);
    }
    SKUA_PUSH(r->arena, &r->nodes, node);
}

static void read_column(reader *r, const skua_json *json) {
    const char *name = get_optional_text(r, json, "name");
    skua_program_add_column(r->program, name, get_type(r, json));
}

static void read_result_column(reader *r, const skua_json *json) {
    SKUA_PUSH(r->arena, &r->program->result_names, get_text(r, json, "name"));
    SKUA_PUSH(r->arena, &r->program->result, get_column(r, json, "column"));
}

static skua_status read_list(reader *r, const skua_json *document, const char *key,
                             void (*read_entry)(reader *, const skua_json *)) {
    const skua_json *list = get_array(r, document, key);
    for (const skua_json *entry = NULL; !r->failed && (entry = skua_json_next_item(list, entry));) {
        SKUA_TRY(skua_poll(r->cx));
        read_entry(r, entry);
    }
    return r->failed ? SKUA_FAILED : SKUA_OK;
}

static skua_status parse_document(skua_ctx *cx, skua_arena *scratch, skua_bytes json, const skua_json **out) {
    if (skua_json_parse(cx, scratch, json, SKUA_JSON_MAX_DEPTH, out) != SKUA_OK) {
        if (cx->error.code == SKUA_INVALID_TEXT)
            cx->error.code = SKUA_DATA_CORRUPTED;
        skua_error_prefix(cx, "stored plan");
        return SKUA_FAILED;
    }
    int32_t version = 0;
    if (!skua_json_int32(skua_json_get(*out, "version"), &version))
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "stored plan has no version");
    if (version != SKUA_PLAN_FORMAT_VERSION)
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "plan format version %d is not supported", version);
    return SKUA_OK;
}

static skua_status check_structure(skua_ctx *cx, const skua_program *program) {
    if (skua_program_verify(cx, program, SKUA_VERIFY_LOGICAL) == SKUA_OK)
        return SKUA_OK;
    cx->error.code = SKUA_DATA_CORRUPTED;
    skua_error_prefix(cx, "stored plan");
    return SKUA_FAILED;
}

skua_status skua_program_read(skua_ctx *cx, skua_arena *arena, skua_bytes json, const skua_table_opener *tables,
                              skua_program **out) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    const skua_json *document = NULL;
    SKUA_TRY(parse_document(cx, &scratch, json, &document));
    reader r = {.cx = cx, .arena = arena, .tables = tables, .program = SKUA_NEW(arena, skua_program)};
    r.program->arena = arena;
    r.program->runtime_filter_count = get_index(&r, document, "runtime_filter_count", (uint32_t)json.size);
    if (skua_json_get(document, "recursion_count"))
        r.program->recursion_count = get_index(&r, document, "recursion_count", MAX_RECURSIONS);
    SKUA_TRY(read_list(&r, document, "columns", read_column));
    SKUA_TRY(read_list(&r, document, "result", read_result_column));
    SKUA_TRY(read_list(&r, document, "exprs", read_expr));
    SKUA_TRY(read_list(&r, document, "nodes", read_plan_node));
    if (!require(&r, r.nodes.count > 0 && !r.nodes.items[r.nodes.count - 1].is_taken, "root"))
        return SKUA_FAILED;
    r.program->root = r.nodes.items[r.nodes.count - 1].plan;
    SKUA_TRY(check_structure(cx, r.program));
    *out = r.program;
    return SKUA_OK;
}
