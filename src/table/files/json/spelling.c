#include "table/files/json/spelling.h"

#include "base/text.h"
#include "expr/cast.h"
#include "vector/nested.h"

/* What the values in one place of the records have shown. */
typedef struct skua_json_place {
    skua_text_guess guess;
    bool has_other_values; /* that a date would change: no string, an empty one, or one with spaces around it */
    bool is_respelled;
} place;

static bool is_bare(skua_text_cell cell) {
    return cell.size > 0 && skua_text_cell_trim(cell).size == cell.size;
}

static void see_value(skua_ctx *cx, void *context, skua_arena *scratch, void **notes, const skua_json *value) {
    skua_json_spellings *spellings = context;
    place *seen = *notes;
    if (!seen) {
        *notes = seen = SKUA_NEW(spellings->arena, place);
        seen->guess.ruled_out = SKUA_READS_BOOLEAN | SKUA_READS_NUMBER;
        SKUA_PUSH(spellings->arena, &spellings->places, seen);
    }
    seen->has_other_values |= value->kind != SKUA_JSON_STRING;
    if (value->kind != SKUA_JSON_STRING || skua_text_guess_is_text(&seen->guess))
        return;
    skua_bytes text = skua_json_view(scratch, value);
    skua_text_cell cell = {(const char *)text.data, text.size};
    seen->has_other_values |= !is_bare(cell);
    skua_text_guess_add(cx, &seen->guess, &spellings->options, cell);
}

void skua_json_spellings_watch(skua_json_spellings *spellings, skua_json_shape *records) {
    records->watch = see_value;
    records->watcher = spellings;
}

static bool has_format(const skua_json_spellings *spellings) {
    return spellings->options.date_format || spellings->options.timestamp_format;
}

/* With a year of two digits, 1/2/24 or 10.11.12 is as likely a path or a version. */
static bool holds_dates(const skua_json_spellings *spellings, const place *seen) {
    return seen && !seen->has_other_values && seen->guess.has_date && !skua_text_guess_is_text(&seen->guess) &&
           (!seen->guess.has_short_year || has_format(spellings));
}

/* False if the order of day and month is needed, and no sampled date shows it. */
static bool settle(const skua_json_spellings *spellings, const place *seen, skua_type type, skua_text_column *out) {
    const skua_text_guess unseen = {0}, *guess = seen ? &seen->guess : &unseen;
    uint32_t evidence = skua_text_guess_evidence(guess) & SKUA_READS_TIME;
    if (!evidence && guess->needs_order) {
        SKUA_EACH(other, spellings->places)
            evidence |= holds_dates(spellings, *other) ? skua_text_guess_evidence(&(*other)->guess) : 0;
    }
    bool is_settled = skua_text_guess_settle(guess, &spellings->options, evidence, type, out);
    if (!guess->needs_order || has_format(spellings) || (evidence && evidence != SKUA_READS_TIME))
        return is_settled;
    out->order = SKUA_ORDER_UNKNOWN;
    return false;
}

static skua_type spelled_scalar(skua_json_spellings *spellings, place *seen, skua_type type, const char *key) {
    skua_text_column column;
    if (!holds_dates(spellings, seen) || (type.id != SKUA_VARCHAR && !has_format(spellings)))
        return type;
    seen->is_respelled =
        settle(spellings, seen, skua_type_of(SKUA_UNKNOWN), &column) && skua_type_has_date(column.type);
    if (!seen->is_respelled && seen->guess.needs_order && !spellings->doubtful_key)
        spellings->doubtful_key = key;
    return seen->is_respelled ? column.type : type;
}

/* The values of a map were seen under many keys, so they stay as they are. */
static skua_type spelled_type(skua_json_spellings *spellings, const skua_json_shape *shape, skua_type type,
                              const char *key) {
    if (!shape || type.id == SKUA_MAP)
        return type;
    if (!type.children)
        return spelled_scalar(spellings, shape->notes, type, key);
    skua_fields *children = SKUA_NEW(spellings->arena, skua_fields);
    for (uint32_t position = 0; position < type.children->count; position++) {
        skua_field child = type.children->items[position];
        child.type = type.id == SKUA_ARRAY
                         ? spelled_type(spellings, shape->item, child.type, key)
                         : spelled_type(spellings, shape->members.items[position], child.type, child.name);
        SKUA_PUSH(spellings->arena, children, child);
    }
    type.children = children;
    return type;
}

skua_type skua_json_spelled_type(skua_json_spellings *spellings, const skua_json_shape *shape) {
    return spelled_type(spellings, shape, skua_json_shape_type(spellings->arena, shape), "json");
}

static skua_status read_spelled(skua_ctx *cx, skua_arena *scratch, const void *spelling, skua_bytes text,
                                skua_value *out) {
    const skua_text_column *column = spelling;
    skua_text_cell cell = {(const char *)text.data, text.size};
    if (skua_text_cell_trim(cell).size == 0)
        return skua_fail(cx, SKUA_INVALID_TEXT, "an empty string does not fit the type %s",
                         skua_type_name(scratch, column->type));
    if (skua_text_read_value(cx, scratch, column, cell, out) == SKUA_OK)
        return SKUA_OK;
    skua_error_hint(cx, "Say how it is written with dateformat or timestampformat, such as '%%d/%%m/%%Y'.");
    return SKUA_FAILED;
}

static void adapt_scalar(const skua_json_spellings *spellings, const place *seen, skua_json_target *target) {
    bool is_temporal = skua_type_has_date(target->type) || target->type.id == SKUA_TIME;
    if (!is_temporal || (target->is_guessed && !(seen && seen->is_respelled)))
        return;
    skua_text_column *column = SKUA_NEW(spellings->arena, skua_text_column);
    settle(spellings, seen, target->type, column);
    column->is_guessed = target->is_guessed;
    target->read_text = read_spelled;
    target->spelling = column;
}

int32_t skua_json_sampled_key(const skua_json_shape *shape, const char *name) {
    if (!shape || shape->members.count == 0)
        return -1;
    int32_t found = skua_json_keys_search(&shape->keys, (skua_bytes){(const uint8_t *)name, strlen(name)});
    for (uint32_t key = 0; found < 0 && key < shape->members.count; key++)
        if (skua_names_match((const char *)shape->keys.names.items[key].data, name))
            found = (int32_t)key;
    return found;
}

static void adapt_fields(const skua_json_spellings *spellings, const skua_json_shape *shape, skua_json_target *target) {
    skua_json_keys named = target->keys;
    target->keys = (skua_json_keys){0};
    for (uint32_t field = 0; field < named.names.count; field++) {
        skua_bytes key = named.names.items[field];
        int32_t found = skua_json_sampled_key(shape, (const char *)key.data);
        if (found >= 0 && skua_json_keys_search(&named, shape->keys.names.items[found]) < 0 &&
            skua_json_keys_search(&target->keys, shape->keys.names.items[found]) < 0)
            key = shape->keys.names.items[found];
        skua_json_keys_add(spellings->arena, &target->keys, key);
        skua_json_adapt_target(spellings, found < 0 ? NULL : shape->members.items[found], &target->children[field]);
    }
}

void skua_json_adapt_target(const skua_json_spellings *spellings, const skua_json_shape *shape,
                            skua_json_target *target) {
    if (target->type.id == SKUA_STRUCT)
        adapt_fields(spellings, shape, target);
    else if (target->type.id == SKUA_ARRAY)
        skua_json_adapt_target(spellings, shape ? shape->item : NULL, target->children);
    else if (target->type.id == SKUA_MAP)
        skua_json_adapt_target(spellings, NULL, &target->children[SKUA_MAP_VALUES]);
    else
        adapt_scalar(spellings, shape ? shape->notes : NULL, target);
}
