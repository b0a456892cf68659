#include "format/json/shape.h"

#include "format/text_fast_paths.h"
#include "vector/value_text.h"

enum {
    BOOLEAN = 1 << 0,
    SMALL_INTEGER = 1 << 1, /* a DOUBLE holds it exactly */
    INTEGER = 1 << 2,
    LONG_INTEGER = 1 << 3,
    FRACTION = 1 << 4,
    DATE = 1 << 5,
    TIMESTAMP = 1 << 6,
    ZONED_TIMESTAMP = 1 << 7,
    TEXT = 1 << 8,
    ARRAY = 1 << 9,
    OBJECT = 1 << 10
};

enum { MOST_STRUCT_FIELDS = 200, MOST_COLUMNS = 16384 };

/* The first that takes all the traits seen is the guess. */
static const struct {
    skua_type_id id;
    uint32_t traits;
} GUESSES[] = {
    {SKUA_BOOLEAN, BOOLEAN},
    {SKUA_BIGINT, SMALL_INTEGER | INTEGER},
    {SKUA_DECIMAL, SMALL_INTEGER | INTEGER | LONG_INTEGER},
    {SKUA_DOUBLE, SMALL_INTEGER | FRACTION},
    {SKUA_DATE, DATE},
    {SKUA_TIMESTAMP, DATE | TIMESTAMP},
    {SKUA_TIMESTAMPTZ, ZONED_TIMESTAMP},
    {SKUA_ARRAY, ARRAY},
    {SKUA_STRUCT, OBJECT},
    {SKUA_VARCHAR, UINT32_MAX},
};

static size_t count_digits(const char *text, size_t size) {
    size_t count = 0;
    while (count < size && text[count] >= '0' && text[count] <= '9')
        count++;
    return count;
}

static uint32_t trait_of_number(const skua_json *number) {
    size_t sign = number->text[0] == '-';
    size_t digits = count_digits(number->text + sign, number->length - sign);
    if (sign + digits < number->length)
        return skua_double_keeps_digits(number->text, number->length) ? FRACTION : TEXT;
    int64_t integer = 0;
    if (digits > 15 && !skua_json_int64(number, &integer))
        return digits <= SKUA_DECIMAL_MAX_DIGITS ? LONG_INTEGER : TEXT;
    return integer >= -(INT64_C(1) << 53) && integer <= INT64_C(1) << 53 ? SMALL_INTEGER : INTEGER;
}

/* `pattern` has a 0 for any digit. */
static bool has_pattern(const char *text, size_t size, const char *pattern) {
    for (size_t at = 0; pattern[at]; at++)
        if (at == size || (pattern[at] == '0' ? text[at] < '0' || text[at] > '9' : text[at] != pattern[at]))
            return false;
    return true;
}

/* By its form alone. Only ISO 8601 counts, and no more places than microseconds. */
static uint32_t trait_of_text(const char *text, size_t size) {
    enum { DATE_SIZE = 10, SECONDS_END = 19, MOST_PLACES = 6 };
    if (!has_pattern(text, size, "0000-00-00"))
        return TEXT;
    if (size == DATE_SIZE)
        return DATE;
    if ((text[DATE_SIZE] != 'T' && text[DATE_SIZE] != ' ') ||
        !has_pattern(text + DATE_SIZE + 1, size - DATE_SIZE - 1, "00:00:00"))
        return TEXT;
    size_t at = SECONDS_END;
    if (at < size && text[at] == '.')
        at += 1 + count_digits(text + at + 1, size - at - 1);
    if (at > SECONDS_END + 1 + MOST_PLACES)
        return TEXT;
    return at == size ? TIMESTAMP : text[at] == 'Z' || text[at] == '+' || text[at] == '-' ? ZONED_TIMESTAMP : TEXT;
}

static uint32_t trait_of(const skua_json *value) {
    switch (skua_json_kind_of(value)) {
    case SKUA_JSON_BOOLEAN: return BOOLEAN;
    case SKUA_JSON_NUMBER: return trait_of_number(value);
    case SKUA_JSON_STRING: return trait_of_text(value->text + 1, value->length - 2);
    case SKUA_JSON_ARRAY: return ARRAY;
    case SKUA_JSON_OBJECT: return OBJECT;
    default: return 0;
    }
}

bool skua_json_fits_guess(const skua_json *value, skua_type_id guess) {
    size_t index = 0;
    while (GUESSES[index].id != guess && GUESSES[index].id != SKUA_VARCHAR)
        index++;
    return !(trait_of(value) & ~GUESSES[index].traits);
}

/* What only looks like a date or a number, such as 2020-13-45 or 1e999, is text. */
static uint32_t checked_trait(skua_ctx *cx, skua_arena *arena, const skua_json *value) {
    double number;
    skua_text_cell cell = {value->text, value->length};
    if (value->kind == SKUA_JSON_NUMBER && !cx->query->settings.reference_mode && memchr(cell.data, '.', cell.size) &&
        skua_fast_double(cell, '.', true, &number))
        return FRACTION;
    uint32_t trait = trait_of(value);
    size_t quote = skua_json_kind_of(value) == SKUA_JSON_STRING;
    skua_value parsed;
    if (!(trait & (FRACTION | DATE | TIMESTAMP | ZONED_TIMESTAMP)))
        return trait;
    skua_type type = skua_type_of(trait == FRACTION ? SKUA_DOUBLE : SKUA_TIMESTAMPTZ);
    return skua_value_parse(cx, arena, type, value->text + quote, value->length - 2 * quote, &parsed) == SKUA_OK ? trait
                                                                                                                 : TEXT;
}

static skua_json_shape *made(skua_arena *arena, skua_json_shape **shape) {
    if (!*shape)
        *shape = SKUA_NEW(arena, skua_json_shape);
    return *shape;
}

static skua_json_shape *member_of(skua_arena *arena, skua_json_shape *shape, skua_bytes name, uint32_t likely);

static void merge(skua_arena *arena, skua_json_shape *into, const skua_json_shape *other);

static void become_map(skua_arena *arena, skua_json_shape *shape) {
    made(arena, &shape->map_value);
    SKUA_EACH(member, shape->members)
        merge(arena, shape->map_value, *member);
    shape->members.count = 0;
}

static void merge(skua_arena *arena, skua_json_shape *into, const skua_json_shape *other) {
    into->traits |= other->traits;
    if (other->item)
        merge(arena, made(arena, &into->item), other->item);
    if (other->map_value) {
        become_map(arena, into);
        merge(arena, into->map_value, other->map_value);
    }
    for (uint32_t index = 0; index < other->members.count; index++) {
        if (into->members.count == MOST_STRUCT_FIELDS)
            become_map(arena, into);
        merge(arena, member_of(arena, into, other->keys.names.items[index], index), other->members.items[index]);
    }
}

static skua_json_shape *member_of(skua_arena *arena, skua_json_shape *shape, skua_bytes name, uint32_t likely) {
    if (shape->map_value)
        return shape->map_value;
    int32_t position = skua_json_keys_find(&shape->keys, name, likely);
    if (position >= 0)
        return shape->members.items[position];
    name.data = (const uint8_t *)skua_arena_text(arena, (const char *)name.data, name.size);
    skua_json_keys_add(arena, &shape->keys, name);
    SKUA_PUSH(arena, &shape->members, SKUA_NEW(arena, skua_json_shape));
    return shape->members.items[shape->members.count - 1];
}

static skua_status add(skua_ctx *cx, skua_arena *arena, skua_arena *scratch, const skua_json_shape *records,
                       skua_json_shape *shape, const skua_json *value) {
    bool is_record = shape == records;
    if (records->watch && skua_json_is_set(value))
        records->watch(cx, records->watcher, scratch, &shape->notes, value);
    if (!(shape->traits & TEXT))
        shape->traits |= checked_trait(cx, scratch, value);
    if (shape->traits & TEXT)
        return SKUA_OK;
    SKUA_JSON_EACH(item, value)
        SKUA_TRY(add(cx, arena, scratch, records, made(arena, &shape->item), item));
    uint32_t likely = 0;
    SKUA_JSON_EACH_KEY(key, value) {
        skua_bytes name = skua_json_view(scratch, key);
        bool is_no_name = memchr(name.data, 0, name.size) != NULL;
        if (is_record && (is_no_name || shape->members.count > MOST_COLUMNS))
            return skua_fail(cx, SKUA_LIMIT_EXCEEDED,
                             is_no_name ? "a key holds a NUL" : "the records have over 16,384 keys");
        if (!is_record && (is_no_name || shape->members.count > MOST_STRUCT_FIELDS))
            become_map(arena, shape);
        SKUA_TRY(add(cx, arena, scratch, records, member_of(arena, shape, name, likely++), key + 1));
    }
    return SKUA_OK;
}

skua_status skua_json_shape_add(skua_ctx *cx, skua_arena *arena, skua_json_shape *shape, const skua_json *record) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    return add(cx, arena, &scratch, shape, shape, record);
}

bool skua_json_shape_is_record(const skua_json_shape *shape) {
    return shape->traits == OBJECT && shape->members.count > 0;
}

skua_type skua_json_shape_type(skua_arena *arena, const skua_json_shape *shape) {
    const skua_type text = skua_type_of(SKUA_VARCHAR);
    if (!shape || shape->traits == 0)
        return text;
    size_t index = 0;
    while (shape->traits & ~GUESSES[index].traits)
        index++;
    skua_type_id id = GUESSES[index].id;
    if (id == SKUA_ARRAY)
        return skua_array_type(arena, skua_json_shape_type(arena, shape->item));
    if (id != SKUA_STRUCT)
        return id == SKUA_DECIMAL ? skua_decimal_type(SKUA_DECIMAL_MAX_DIGITS, 0) : skua_type_of(id);
    if (shape->members.count == 0)
        return skua_map_type(arena, text, skua_json_shape_type(arena, shape->map_value));
    skua_fields *fields = SKUA_NEW(arena, skua_fields);
    for (uint32_t member = 0; member < shape->members.count; member++)
        SKUA_PUSH(arena, fields,
                  {.name = (const char *)shape->keys.names.items[member].data,
                   .type = skua_json_shape_type(arena, shape->members.items[member]),
                   .id = -1});
    return (skua_type){.id = SKUA_STRUCT, .children = fields};
}
