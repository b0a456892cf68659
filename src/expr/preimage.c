#include "expr/preimage.h"

#include <stdlib.h>

#include "expr/cast.h"
#include "expr/exact.h"
#include "expr/statistics/judge.h"
#include "expr/trend.h"

/* The search stops at so many pieces times nodes, and what is still open then counts as passing. Timestamps are
 * seldom looked up one by one, and nearly right ranges of them serve as well. */
enum { MOST_WORK = 1 << 19, MOST_WORK_ON_TIMESTAMPS = 1 << 14, MOST_NODES = 1 << 14 };

/* ---- Which conditions ---- */

typedef struct survey {
    skua_ctx *cx;
    skua_arena *arena;
    const skua_expr *column;
    bool computes;
    bool has_cycle;
} survey;

static bool can_follow(survey *found, const skua_expr *expr) {
    if (expr->kind == SKUA_EXPR_COLUMN) {
        found->column = found->column ? found->column : expr;
        return found->column->column == expr->column;
    }
    for (uint32_t index = 0; index < expr->arg_count; index++)
        if (!can_follow(found, expr->args[index]))
            return false;
    bool is_call = expr->kind == SKUA_EXPR_CAST || (expr->kind == SKUA_EXPR_CALL && !expr->function->required_prefix);
    found->computes |= is_call || expr->kind == SKUA_EXPR_CASE || expr->kind == SKUA_EXPR_COALESCE ||
                       (expr->kind == SKUA_EXPR_COMPARE && expr->args[0]->arg_count > 0);
    skua_trend trend = {0};
    bool has_trend = !is_call || skua_trend_of(found->cx, found->arena, expr, &trend);
    found->has_cycle |= trend.is_cyclic;
    return has_trend;
}

/* A field such as the month passes in endless ranges, unless another term, such as the year, leaves only a few. */
static bool has_term_without_cycle(const survey *whole, const skua_expr *condition) {
    for (uint32_t index = 0; condition->kind == SKUA_EXPR_AND && index < condition->arg_count; index++) {
        survey term = {whole->cx, whole->arena};
        if (can_follow(&term, condition->args[index]) && !term.has_cycle)
            return true;
    }
    return false;
}

const skua_expr *skua_preimage_column(skua_ctx *cx, skua_arena *arena, const skua_expr *condition) {
    survey found = {cx, arena};
    if (condition->size > MOST_NODES || !can_follow(&found, condition) || !found.computes || !found.column)
        return NULL;
    if (found.has_cycle && !(skua_type_has_date(found.column->type) && has_term_without_cycle(&found, condition)))
        return NULL;
    skua_type_id id = found.column->type.id;
    return (id >= SKUA_SMALLINT && id < SKUA_INTERVAL) || id == SKUA_VARCHAR ? found.column : NULL;
}

skua_positions skua_preimage_joint_filters(skua_ctx *cx, skua_arena *arena, skua_exprs filters, skua_column_id column) {
    skua_positions joint = {0};
    bool has_cycle = false;
    for (uint32_t index = 0; filters.count > 1 && index < filters.count; index++) {
        survey found = {cx, arena};
        if (can_follow(&found, filters.items[index]) && found.column && found.column->column == column) {
            SKUA_PUSH(arena, &joint, index);
            has_cycle |= found.has_cycle;
        }
    }
    return has_cycle && joint.count > 1 ? joint : (skua_positions){0};
}

/* ---- Pieces ---- */

/* Values from `low` to `high`. */
typedef struct piece {
    skua_value low;
    skua_value high; /* NULL: no end */
    skua_match match;
    bool is_new;
} piece;
typedef SKUA_LIST(piece) pieces;

typedef struct search {
    skua_query *query;
    skua_arena *arena;
    const skua_expr *condition;
    skua_column_id column;
    skua_type type;
    skua_values constants;
    bool has_text;
    uint32_t node_count;
    uint64_t work;
} search;

static void gather_constants(search *self, const skua_expr *expr) {
    if (expr->kind == SKUA_EXPR_CONSTANT && !expr->value->is_null)
        SKUA_PUSH(self->arena, &self->constants, *expr->value);
    self->has_text |= expr->type.id == SKUA_VARCHAR;
    self->node_count += expr->kind != SKUA_EXPR_CONSTANT;
    if (expr->kind == SKUA_EXPR_CALL && expr->function->required_prefix) {
        skua_bytes prefix = expr->function->required_prefix(self->arena, expr);
        SKUA_PUSH(self->arena, &self->constants, skua_value_text((const char *)prefix.data, prefix.size));
    }
    for (uint32_t index = 0; index < expr->arg_count; index++)
        gather_constants(self, expr->args[index]);
}

/* A piece whose `low` is NULL or NaN holds just that. */
static void judge_pieces(search *self, piece *const *wanted, uint32_t count) {
    skua_arena *arena = self->arena;
    skua_arena_mark mark = skua_arena_save(arena);
    skua_value *lows = SKUA_TAKE_ARRAY(arena, skua_value, count), *highs = SKUA_TAKE_ARRAY(arena, skua_value, count);
    int64_t *rows = SKUA_TAKE_ARRAY(arena, int64_t, 3 * (size_t)count), *nulls = rows + count, *nans = nulls + count;
    for (uint32_t index = 0; index < count; index++) {
        lows[index] = wanted[index]->low;
        highs[index] = wanted[index]->high;
        rows[index] = 1;
        nulls[index] = lows[index].is_null;
        nans[index] = !lows[index].is_null && skua_is_nan_at(skua_type_physical(self->type), &lows[index].as, 0);
    }
    skua_column_stats column = {self->column, skua_vector_from_values(arena, self->type, lows, count),
                                skua_vector_from_values(arena, self->type, highs, count), nulls, nans};
    skua_stats stats = {count, rows, &column, 1, self->query};
    uint8_t *outcomes = SKUA_TAKE_ARRAY(arena, uint8_t, count);
    skua_judge_outcomes(&(skua_judge){arena, &stats, count, .drops_failures = true}, self->condition, outcomes);
    for (uint32_t index = 0; index < count; index++)
        wanted[index]->match = skua_match_of(outcomes[index]);
    self->work += (uint64_t)count * self->node_count;
    skua_arena_rewind(arena, mark);
}

/* Also joins neighbours that are decided alike. */
static void judge_new_pieces(search *self, pieces *all) {
    piece *wanted[SKUA_BATCH_ROWS / 4];
    uint32_t count = 0;
    SKUA_EACH(item, *all) {
        if (item->is_new)
            wanted[count++] = item;
        item->is_new = false;
        if (count == SKUA_COUNT_OF(wanted) || (count > 0 && item == &all->items[all->count - 1])) {
            judge_pieces(self, wanted, count);
            count = 0;
        }
    }
    piece *last = all->items;
    for (const piece *next = last + 1; next < all->items + all->count; next++) {
        if (next->match == last->match && last->match != SKUA_MATCH_SOME)
            last->high = next->high;
        else
            *++last = *next;
    }
    all->count = (uint32_t)(last + 1 - all->items);
}

static int compare_values(const void *a, const void *b) {
    return skua_value_compare(a, b);
}

static void sort_distinct(skua_values *values) {
    qsort(values->items, values->count, sizeof *values->items, compare_values);
    uint32_t kept = 1;
    for (uint32_t index = 1; index < values->count; index++)
        if (skua_value_compare(&values->items[kept - 1], &values->items[index]) != 0)
            values->items[kept++] = values->items[index];
    values->count = kept;
}

/* ---- Numbers and times ---- */

/* Numbers the values of the type in order. The two zeros of a float are one, and NaN comes just after infinity. */
static skua_i128 rank_of(const skua_value *value) {
    if (value->type.id == SKUA_REAL)
        return value->as.i32 < 0 ? -(value->as.i32 & INT32_MAX) : value->as.i32;
    if (value->type.id == SKUA_DOUBLE)
        return value->as.i64 < 0 ? -(value->as.i64 & INT64_MAX) : value->as.i64;
    return skua_value_as_integer(value);
}

static skua_value value_at(skua_type type, skua_i128 rank) {
    if (type.id == SKUA_REAL)
        return (skua_value){type, .as.i32 = rank < 0 ? (int32_t)-rank | INT32_MIN : (int32_t)rank};
    if (type.id == SKUA_DOUBLE)
        return (skua_value){type, .as.i64 = rank < 0 ? (int64_t)-rank | INT64_MIN : (int64_t)rank};
    return skua_value_integer(type, rank);
}

static skua_exact_range ranks_of(skua_type type) {
    skua_i128 infinity = rank_of(type.id == SKUA_REAL ? &(skua_value){type, .as.f32 = INFINITY}
                                                      : &(skua_value){skua_type_of(SKUA_DOUBLE), .as.f64 = INFINITY});
    return skua_type_is_float(type) ? (skua_exact_range){-infinity, infinity + 1} : skua_exact_range_of(type);
}

static void cut_around(const search *self, skua_i128 rank, skua_values *starts) {
    for (int after = 0; after < 2; after++)
        if (skua_exact_within(ranks_of(self->type), rank + after))
            SKUA_PUSH(self->arena, starts, value_at(self->type, rank + after));
}

/* The first cuts are guesses: the ends, where arithmetic overflows; the constants, which settle a widening cast; and
 * the places where texts gain a digit. */
static pieces first_pieces(const search *self) {
    skua_exact_range ranks = ranks_of(self->type);
    skua_values starts = {0};
    cut_around(self, ranks.min, &starts);
    cut_around(self, ranks.max - 1, &starts);
    SKUA_EACH(constant, self->constants)
        if (skua_type_is_exact(constant->type) && skua_type_is_exact(self->type))
            cut_around(self, skua_value_as_integer(constant), &starts);
    if (self->has_text && skua_type_is_integer(self->type)) {
        for (skua_i128 power = 1; power <= ranks.max; power *= 10) {
            cut_around(self, power - 1, &starts);
            cut_around(self, -power, &starts);
        }
    }
    if (skua_type_has_date(self->type)) {
        skua_trend years = {0};
        skua_trend_within_plain_years(&years, self->type);
        cut_around(self, years.first, &starts);
        cut_around(self, years.last, &starts);
    }
    sort_distinct(&starts);
    pieces all = {0};
    SKUA_EACH(start, starts) {
        skua_i128 last = start + 1 < starts.items + starts.count ? rank_of(start + 1) - 1 : ranks.max;
        SKUA_PUSH(self->arena, &all, {*start, value_at(self->type, last), .is_new = true});
    }
    return all;
}

/* Where many pieces are open, the condition is loose there, and only the edges of their runs are worth cutting. */
static bool is_worth_cutting(pieces all, uint32_t index, bool only_edges) {
    const piece *item = &all.items[index];
    return item->match == SKUA_MATCH_SOME && rank_of(&item->low) < rank_of(&item->high) &&
           (!only_edges || (index > 0 && item[-1].match != SKUA_MATCH_SOME) ||
            (index + 1 < all.count && item[1].match != SKUA_MATCH_SOME));
}

static uint32_t count_worth_cutting(pieces all, bool only_edges) {
    uint32_t count = 0;
    for (uint32_t index = 0; index < all.count; index++)
        count += is_worth_cutting(all, index, only_edges);
    return count;
}

static void cut_piece(const search *self, const piece *whole, uint32_t parts, pieces *out) {
    skua_i128 first = rank_of(&whole->low), last = rank_of(&whole->high);
    skua_u128 width = ((skua_u128)last - (skua_u128)first) / parts + 1;
    for (bool is_last = false; !is_last;) {
        is_last = (skua_u128)last - (skua_u128)first < width;
        skua_i128 end = is_last ? last : (skua_i128)((skua_u128)first + width - 1);
        SKUA_PUSH(self->arena, out, {value_at(self->type, first), value_at(self->type, end), .is_new = true});
        first = end + 1;
    }
}

static pieces search_ranks(search *self) {
    enum { MOST_ROUNDS = 64, MOST_ROUNDS_AT_EDGES = 20, FEW_PIECES = 16, PARTS_OF_FEW = 16, PARTS_OF_MANY = 4 };
    pieces all = first_pieces(self), spare = {0};
    uint64_t most_work =
        skua_type_is_timestamp(skua_type_without_nanos(self->type)) ? MOST_WORK_ON_TIMESTAMPS : MOST_WORK;
    uint32_t most_open = 4 + all.count + 2 * self->constants.count;
    judge_new_pieces(self, &all);
    for (int round = 0, rounds_at_edges = 0; round < MOST_ROUNDS && self->work < most_work; round++) {
        bool only_edges = count_worth_cutting(all, false) > most_open;
        uint32_t count = count_worth_cutting(all, only_edges);
        rounds_at_edges += only_edges;
        if (count == 0 || rounds_at_edges > MOST_ROUNDS_AT_EDGES)
            break;
        pieces finer = {spare.items, 0, spare.capacity};
        for (uint32_t index = 0; index < all.count; index++) {
            if (is_worth_cutting(all, index, only_edges))
                cut_piece(self, &all.items[index], count <= FEW_PIECES ? PARTS_OF_FEW : PARTS_OF_MANY, &finer);
            else
                SKUA_PUSH(self->arena, &finer, all.items[index]);
        }
        spare = all;
        all = finer;
        judge_new_pieces(self, &all);
    }
    return all;
}

static skua_value_range range_of_ranks(const search *self, const piece *first, const piece *last) {
    skua_value_range range = {first->low, last->high, true, true};
    if (rank_of(&range.low) < rank_of(&range.high)) {
        range.low.is_null = rank_of(&first->low) == ranks_of(self->type).min;
        range.high.is_null = rank_of(&last->high) == ranks_of(self->type).max;
    }
    return range;
}

/* ---- Text ---- */

static skua_value text_with(skua_arena *arena, const skua_string *text, size_t size, uint8_t last_byte) {
    char *bytes = memcpy(skua_arena_take(arena, size + 1), skua_string_data(text), size);
    bytes[size] = (char)last_byte;
    return skua_value_text(bytes, size + 1);
}

/* No text lies between this and `start`, which is not empty. 0xFF is in none. */
static skua_value bound_before(skua_arena *arena, const skua_string *start) {
    size_t size = start->length - 1;
    uint8_t last_byte = (uint8_t)skua_string_data(start)[size];
    if (last_byte == 0 || last_byte == UINT8_MAX)
        return skua_value_text(skua_arena_copy(arena, skua_string_data(start), start->length), size + (last_byte != 0));
    skua_value lowered = text_with(arena, start, size, (uint8_t)(last_byte - 1));
    return text_with(arena, &lowered.as.string, size + 1, UINT8_MAX);
}

/* Only prefixes are followed, so all that matters is which constants a text equals or starts with. */
static pieces search_texts(search *self) {
    skua_values starts = {0};
    SKUA_PUSH(self->arena, &starts, skua_value_text("", 0));
    SKUA_EACH(constant, self->constants) {
        if (constant->type.id != SKUA_VARCHAR)
            continue;
        const skua_string *text = &constant->as.string;
        SKUA_PUSH(self->arena, &starts, *constant);
        SKUA_PUSH(self->arena, &starts, text_with(self->arena, text, text->length, 0));
        SKUA_PUSH(self->arena, &starts, text_with(self->arena, text, text->length, UINT8_MAX));
    }
    sort_distinct(&starts);
    pieces all = {0};
    SKUA_EACH(start, starts) {
        bool is_last = start + 1 == starts.items + starts.count;
        SKUA_PUSH(self->arena, &all,
                  {*start, is_last ? skua_value_null(self->type) : bound_before(self->arena, &start[1].as.string),
                   .is_new = true});
    }
    judge_new_pieces(self, &all);
    return all;
}

/* ---- The result ---- */

bool skua_find_preimage(skua_ctx *cx, skua_arena *arena, const skua_expr *condition, skua_range_test *test) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    search self = {cx->query, &scratch, condition, test->column, test->type};
    gather_constants(&self, condition);
    bool is_text = test->type.id == SKUA_VARCHAR;
    pieces all = is_text ? search_texts(&self) : search_ranks(&self);
    piece null = {skua_value_null(test->type), skua_value_null(test->type)};
    judge_pieces(&self, &(piece *){&null}, 1);
    test->passes_null = null.match != SKUA_MATCH_NONE;
    test->is_exact = null.match != SKUA_MATCH_SOME;
    bool rules_out_some = false;
    for (const piece *first = all.items, *end = all.items + all.count, *next; first < end; first = next + 1) {
        for (next = first; next < end && next->match != SKUA_MATCH_NONE; next++)
            test->is_exact &= next->match == SKUA_MATCH_ALL;
        rules_out_some |= next < end;
        if (next > first && is_text)
            SKUA_PUSH(arena, &test->ranges,
                      {skua_value_copy(arena, &first->low), skua_value_copy(arena, &next[-1].high), true, true});
        else if (next > first)
            SKUA_PUSH(arena, &test->ranges, range_of_ranks(&self, first, next - 1));
        if (next == end)
            break;
    }
    return rules_out_some || test->is_exact;
}
