#include "format/avro/decode.h"

enum { NOT_WANTED = -1 };

/* What to do with one field of the writer's record: keep it, look inside it, or pass over it. */
typedef struct step {
    const skua_avro_type *type;
    int32_t index;
    const struct step *inside; /* one for each field of the record that `type` is or allows */
} step;

struct skua_avro_projection {
    step root;
    const skua_avro_type **types;
    uint32_t count;
};

uint64_t skua_avro_block_count(skua_avro_cursor *cursor) {
    int64_t count = skua_avro_long(cursor);
    if (count >= 0)
        return (uint64_t)count;
    skua_avro_long(cursor); /* a negative count is followed by the block's size */
    return 0 - (uint64_t)count;
}

SKUA_INLINE const skua_avro_type *read_branch(skua_avro_cursor *cursor, const skua_avro_type *type) {
    static const skua_avro_type nothing = {SKUA_AVRO_NULL, .is_empty = true};
    if (type->kind != SKUA_AVRO_UNION)
        return type;
    uint64_t branch = (uint64_t)skua_avro_long(cursor);
    if (branch < type->fields.count && !cursor->damaged)
        return type->fields.items[branch].type;
    skua_avro_give_up(cursor);
    return &nothing;
}

/* Each number ends with a byte under 0x80, so counting those passes eight bytes a step. */
static void skip_longs(skua_avro_cursor *cursor, uint64_t count) {
    const uint8_t *at = cursor->at;
    for (; count > 8 && cursor->end - at >= 8; at += 8) {
        uint64_t ends = (~skua_load_u64(at) >> 7) & UINT64_C(0x0101010101010101);
        count -= (ends * UINT64_C(0x0101010101010101)) >> 56;
    }
    for (; count > 0 && at < cursor->end; at++)
        count -= *at < 0x80;
    cursor->at = at;
    if (count > 0)
        skua_avro_give_up(cursor);
}

static bool is_keyed_pair(const skua_avro_type *type, skua_avro_kind value_kind) {
    return type->kind == SKUA_AVRO_RECORD && type->fields.count == 2 &&
           type->fields.items[0].type->kind == SKUA_AVRO_LONG && type->fields.items[1].type->kind == value_kind;
}

static void skip(skua_avro_cursor *cursor, const skua_avro_type *type);

/* Most of a manifest is arrays of (column id, count) and (column id, bound), so those have loops of their own. */
static void skip_items(skua_avro_cursor *cursor, const skua_avro_type *collection, uint64_t count) {
    const skua_avro_type *item = collection->item;
    bool is_map = collection->kind == SKUA_AVRO_MAP;
    if (!is_map && item->is_empty)
        return;
    if (count > (uint64_t)(cursor->end - cursor->at)) {
        skua_avro_give_up(cursor);
    } else if (!is_map && is_keyed_pair(item, SKUA_AVRO_LONG)) {
        skip_longs(cursor, count * 2);
    } else if (!is_map && is_keyed_pair(item, SKUA_AVRO_BYTES)) {
        skua_avro_cursor local = *cursor;
        for (; count > 0; count--) {
            skua_avro_long(&local);
            skua_avro_bytes(&local);
        }
        *cursor = local;
    } else {
        for (; count > 0 && !cursor->damaged; count--) {
            if (is_map)
                skua_avro_bytes(cursor);
            skip(cursor, item);
        }
    }
}

static void skip_collection(skua_avro_cursor *cursor, const skua_avro_type *type) {
    for (int64_t count = skua_avro_long(cursor); count != 0; count = skua_avro_long(cursor)) {
        if (count < 0)
            skua_avro_bytes(cursor);
        else
            skip_items(cursor, type, (uint64_t)count);
    }
}

static void skip(skua_avro_cursor *cursor, const skua_avro_type *type) {
    type = read_branch(cursor, type);
    switch (type->kind) {
    case SKUA_AVRO_BOOLEAN: skua_avro_fixed(cursor, 1); break;
    case SKUA_AVRO_LONG: skua_avro_long(cursor); break;
    case SKUA_AVRO_FLOAT: skua_avro_fixed(cursor, sizeof(float)); break;
    case SKUA_AVRO_DOUBLE: skua_avro_fixed(cursor, sizeof(double)); break;
    case SKUA_AVRO_BYTES:
    case SKUA_AVRO_STRING: skua_avro_bytes(cursor); break;
    case SKUA_AVRO_FIXED: skua_avro_fixed(cursor, type->size); break;
    case SKUA_AVRO_RECORD:
        for (uint32_t i = 0; i < type->fields.count && !type->is_empty && !cursor->damaged; i++)
            skip(cursor, type->fields.items[i].type);
        break;
    case SKUA_AVRO_ARRAY:
    case SKUA_AVRO_MAP: skip_collection(cursor, type); break;
    default: break;
    }
}

/* Zero if the bytes end early. */
static void read_raw(skua_avro_cursor *cursor, void *out, size_t size) {
    skua_bytes bytes = skua_avro_fixed(cursor, size);
    memset(out, 0, size);
    memcpy(out, bytes.data, bytes.size);
}

void skua_avro_read(skua_avro_cursor *cursor, const skua_avro_type *type, skua_avro_value *out) {
    type = read_branch(cursor, type);
    out->kind = type->kind;
    out->type = type;
    switch (type->kind) {
    case SKUA_AVRO_BOOLEAN: {
        uint8_t byte;
        read_raw(cursor, &byte, sizeof byte);
        out->integer = byte != 0;
        break;
    }
    case SKUA_AVRO_LONG: out->integer = skua_avro_long(cursor); break;
    case SKUA_AVRO_FLOAT: {
        float real;
        read_raw(cursor, &real, sizeof real);
        out->real = (double)real;
        break;
    }
    case SKUA_AVRO_DOUBLE: read_raw(cursor, &out->real, sizeof out->real); break;
    case SKUA_AVRO_BYTES:
    case SKUA_AVRO_STRING: out->bytes = skua_avro_bytes(cursor); break;
    default: {
        const uint8_t *start = cursor->at;
        skip(cursor, type);
        out->bytes = (skua_bytes){start, (size_t)(cursor->at - start)};
    }
    }
}

typedef struct projector {
    skua_arena *arena;
    const skua_avro_wanted *wanted;
    skua_avro_projection *projection;
} projector;

static int32_t find_wanted(const projector *p, const skua_avro_field *field, const skua_avro_wanted *within) {
    for (uint32_t i = 0; i < p->projection->count; i++) {
        const skua_avro_wanted *wanted = &p->wanted[i];
        if (wanted->within == within && !p->projection->types[i] &&
            (wanted->id >= 0 && field->id >= 0 ? wanted->id == field->id : strcmp(wanted->name, field->name) == 0))
            return (int32_t)i;
    }
    return NOT_WANTED;
}

static bool holds_others(const projector *p, const skua_avro_wanted *record) {
    for (uint32_t i = 0; i < p->projection->count; i++)
        if (p->wanted[i].within == record)
            return true;
    return false;
}

static step plan_record(const projector *p, const skua_avro_type *type, const skua_avro_wanted *within) {
    const skua_avro_type *record = skua_avro_without_null(type);
    if (record->kind != SKUA_AVRO_RECORD)
        return (step){type, NOT_WANTED, NULL};
    step *steps = SKUA_TAKE_ARRAY(p->arena, step, record->fields.count);
    for (uint32_t i = 0; i < record->fields.count; i++) {
        const skua_avro_field *field = &record->fields.items[i];
        int32_t index = find_wanted(p, field, within);
        steps[i] = (step){field->type, index, NULL};
        if (index == NOT_WANTED)
            continue;
        p->projection->types[index] = field->type;
        if (holds_others(p, &p->wanted[index]))
            steps[i] = plan_record(p, field->type, &p->wanted[index]);
    }
    return (step){type, NOT_WANTED, steps};
}

const skua_avro_projection *skua_avro_project(skua_arena *arena, const skua_avro_type *record,
                                              const skua_avro_wanted *wanted, uint32_t count) {
    skua_avro_projection *projection = SKUA_NEW(arena, skua_avro_projection);
    projection->types = SKUA_NEW_ARRAY(arena, const skua_avro_type *, count);
    projection->count = count;
    projection->root = plan_record(&(projector){arena, wanted, projection}, record, NULL);
    return projection;
}

const skua_avro_type *skua_avro_projected_type(const skua_avro_projection *projection, uint32_t index) {
    return projection->types[index];
}

static void follow(skua_avro_cursor *cursor, const step *plan, skua_avro_value *values) {
    if (plan->index != NOT_WANTED) {
        skua_avro_read(cursor, plan->type, &values[plan->index]);
    } else if (!plan->inside) {
        skip(cursor, plan->type);
    } else {
        const skua_avro_type *record = read_branch(cursor, plan->type); /* null has no fields */
        for (uint32_t i = 0; i < record->fields.count; i++)
            follow(cursor, &plan->inside[i], values);
    }
}

void skua_avro_read_record(skua_avro_cursor *cursor, const skua_avro_projection *projection, skua_avro_value *values) {
    for (uint32_t i = 0; i < projection->count; i++)
        values[i].kind = SKUA_AVRO_ABSENT;
    follow(cursor, &projection->root, values);
}
