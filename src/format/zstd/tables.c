#include "format/zstd/tables.h"

enum { MOST_SYMBOLS = 53, RARE = -1, LEAST_ACCURACY = 5 };

/* How many of its 2^accuracy states each symbol has. A RARE one has one. */
typedef struct distribution {
    uint32_t accuracy;
    uint32_t symbol_count;
    int16_t shares[MOST_SYMBOLS];
} distribution;

static uint32_t highest_bit(uint32_t number) {
    return 31 - (uint32_t)__builtin_clz(number);
}

static void drop(skua_bytes *input, size_t size) {
    *input = (skua_bytes){input->data + size, input->size - size};
}

static uint32_t bits_at(const uint8_t *data, size_t position, uint32_t count) {
    return (skua_load_u32(data + position / 8) >> position % 8) & ((1U << count) - 1);
}

static bool read_distribution(skua_bytes *input, uint32_t most_accuracy, uint32_t most_symbols, distribution *out) {
    *out = (distribution){bits_at(input->data, 0, 4) + LEAST_ACCURACY};
    if (out->accuracy > most_accuracy)
        return false;
    size_t position = 4;
    for (uint32_t unshared = 1U << out->accuracy; unshared > 0;) {
        if (out->symbol_count >= most_symbols || position > input->size * 8)
            return false;
        /* Values go up to `unshared` + 1. The lowest, as many as the width has to spare, take a bit less. */
        uint32_t width = highest_bit(unshared + 1) + 1, half = 1U << (width - 1), spare = 2 * half - unshared - 2;
        uint32_t value = bits_at(input->data, position, width);
        bool is_short = value % half < spare;
        value = is_short ? value % half : value >= half ? value - spare : value;
        position += width - is_short;
        out->shares[out->symbol_count++] = (int16_t)((int)value - 1);
        unshared -= value == 0 ? 1 : value - 1;
        for (uint32_t absent = 3; value == 1 && absent == 3 && out->symbol_count < most_symbols; position += 2) {
            absent = bits_at(input->data, position, 2);
            out->symbol_count += absent;
        }
    }
    if (position > input->size * 8)
        return false;
    drop(input, (position + 7) / 8);
    return true;
}

/* Symbols are dealt to the states by a fixed stride, which passes over those of the rare ones at the end. */
static void deal_symbols(const distribution *d, uint8_t *symbols) {
    uint32_t size = 1U << d->accuracy, common = size, stride = size / 2 + size / 8 + 3, count = 0;
    uint8_t in_order[SKUA_ZSTD_MOST_STATES + 16] = {0};
    uint8_t rare[MOST_SYMBOLS];
    for (uint32_t symbol = 0; symbol < d->symbol_count; symbol++) {
        int share = d->shares[symbol], done = 0;
        do
            memset(in_order + count + done, (int)symbol, 16);
        while ((done += 16) < share);
        count += (uint32_t)SKUA_MAX(share, 0);
        rare[size - common] = (uint8_t)symbol;
        common -= share == RARE;
    }
    for (uint32_t turn = 0, dealt = 0; turn < size; turn++) {
        uint32_t position = (turn * stride) & (size - 1);
        symbols[position] = in_order[dealt];
        dealt += position < common;
    }
    for (uint32_t index = 0; index < size - common; index++)
        symbols[size - 1 - index] = rare[index];
}

/* Writes them from index `first` on, with `bias` added to each symbol. */
SKUA_INLINE void build_states(const distribution *d, uint32_t first, uint32_t bias, bool code_is_first,
                              skua_fse_state *table) {
    uint32_t size = 1U << d->accuracy, turns[MOST_SYMBOLS] = {0};
    uint8_t symbols[SKUA_ZSTD_MOST_STATES];
    deal_symbols(d, symbols);
    for (uint32_t symbol = 0; symbol < d->symbol_count; symbol++)
        turns[symbol] = d->shares[symbol] == RARE ? 1 : (uint32_t)d->shares[symbol];
    for (uint32_t state = 0; state < size; state++) {
        uint32_t symbol = symbols[state], turn = turns[symbol]++, bits = d->accuracy - highest_bit(turn);
        table[first + state] =
            (code_is_first ? symbol | bits << 8 : bits | (symbol + bias) << 8) | (first + (turn << bits) - size) << 16;
    }
}

/* ---- Sequences ---- */

static const struct {
    uint32_t most_accuracy;
    uint32_t most_symbols;
    distribution predefined;
} fields[SKUA_SEQUENCE_FIELDS] = {
    [SKUA_LITERAL_LENGTHS] = {9, 36, {6, 36, {4, 3, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1,  1,  2,  2,
                                              2, 2, 2, 2, 2, 2, 2, 3, 2, 1, 1, 1, 1, 1, -1, -1, -1, -1}}},
    [SKUA_OFFSETS] = {8, SKUA_ZSTD_LARGEST_OFFSET_CODE + 1, {5, 29, {1, 1, 1, 1, 1, 1, 2, 2, 2, 1,  1,  1,  1,  1, 1,
                                                                     1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1}}},
    [SKUA_MATCH_LENGTHS] = {
        9, 53, {6, 53, {1, 4, 3, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,  1,  1,  1,  1,  1,  1, 1,
                        1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1, -1, -1}}}};

/* Whether the symbols from `first` up to `end` come often enough that a branch for them would cost much. */
static bool are_common(const distribution *d, uint32_t first, uint32_t end) {
    enum { COMMON_ONE_IN = 32 };
    int total = 0;
    for (uint32_t symbol = first; symbol < end; symbol++)
        total += SKUA_MAX(d->shares[symbol], 0);
    return total * COMMON_ONE_IN > 1 << d->accuracy;
}

bool skua_zstd_read_sequence_table(skua_bytes *input, skua_sequence_field field, unsigned mode,
                                   skua_sequence_tables *out) {
    enum { PREDEFINED, ONE_SYMBOL, DESCRIBED };
    distribution d = fields[field].predefined;
    if (mode == ONE_SYMBOL) {
        if (input->size == 0 || input->data[0] >= fields[field].most_symbols)
            return false;
        d = (distribution){.symbol_count = input->data[0] + 1U};
        d.shares[input->data[0]] = 1;
        drop(input, 1);
    }
    if (mode == DESCRIBED && !read_distribution(input, fields[field].most_accuracy, fields[field].most_symbols, &d))
        return false;
    out->accuracy[field] = (uint8_t)d.accuracy;
    uint32_t first = field * SKUA_ZSTD_MOST_STATES;
    if (field == SKUA_OFFSETS) {
        build_states(&d, first, 0, true, out->states);
        out->has_mixed_offsets = are_common(&d, 0, 2) && are_common(&d, 1, MOST_SYMBOLS);
    } else if (field == SKUA_LITERAL_LENGTHS) {
        build_states(&d, first, 0, false, out->states);
        out->literal_size = are_common(&d, 16, MOST_SYMBOLS) ? SKUA_LONG_SEQUENCES : SKUA_NARROW_SEQUENCES;
    } else {
        build_states(&d, first, SKUA_MATCH_CODE_BIAS, false, out->states);
        out->match_size = are_common(&d, 32 - SKUA_MATCH_CODE_BIAS, MOST_SYMBOLS)   ? SKUA_LONG_SEQUENCES
                          : are_common(&d, 16 - SKUA_MATCH_CODE_BIAS, MOST_SYMBOLS) ? SKUA_WIDE_SEQUENCES
                                                                                    : SKUA_NARROW_SEQUENCES;
    }
    return true;
}

/* ---- Literals ---- */

enum { MOST_WEIGHTS = 255, WEIGHT_ACCURACY = 6, PLAIN_WEIGHTS = 128 };

/* Backwards. Bits before the first are zeros. */
static uint32_t take_bits(const uint8_t *data, int *left, uint32_t count) {
    *left -= (int)count;
    if (*left >= 0)
        return bits_at(data, (size_t)*left, count);
    return ((uint32_t)data[0] << -*left) & ((1U << count) - 1);
}

/* Two states take turns until the bits run out. Gives the count of weights, or 0. */
static size_t decode_weights(skua_bytes input, uint8_t *weights) {
    distribution d;
    if (!read_distribution(&input, WEIGHT_ACCURACY, SKUA_HUFFMAN_BITS + 1, &d) || input.size == 0 ||
        input.data[input.size - 1] == 0)
        return 0;
    skua_fse_state table[1 << WEIGHT_ACCURACY];
    build_states(&d, 0, 0, false, table);
    int left = (int)((input.size - 1) * 8 + highest_bit(input.data[input.size - 1]));
    if (left < 2 * (int)d.accuracy)
        return 0;
    skua_fse_state state = table[take_bits(input.data, &left, d.accuracy)];
    skua_fse_state other = table[take_bits(input.data, &left, d.accuracy)];
    for (size_t count = 0; count + 2 <= MOST_WEIGHTS;) {
        weights[count++] = (uint8_t)(state >> 8);
        skua_fse_state next = table[(state >> 16) + take_bits(input.data, &left, (uint8_t)state)];
        if (left < 0) {
            weights[count] = (uint8_t)(other >> 8);
            return count + 1;
        }
        state = other;
        other = next;
    }
    return 0;
}

static size_t read_weights(skua_bytes *input, uint8_t *weights) {
    size_t header = input->data[0], count = header + 1 - PLAIN_WEIGHTS;
    size_t size = header < PLAIN_WEIGHTS ? header : (count + 1) / 2;
    if (size >= input->size)
        return 0;
    const uint8_t *stored = input->data + 1;
    drop(input, size + 1);
    if (header < PLAIN_WEIGHTS)
        return decode_weights((skua_bytes){stored, size}, weights);
    for (size_t index = 0; index < count; index++)
        weights[index] = index % 2 ? stored[index / 2] & 15 : stored[index / 2] >> 4;
    return count;
}

static void fill_entries(uint8_t *entries, uint8_t entry, uint32_t count) {
    uint64_t eight = entry * UINT64_C(0x0101010101010101);
    for (uint32_t index = 0; count < 8 && index < count; index++)
        entries[index] = entry;
    for (uint32_t index = 0; index + 8 <= count; index += 8)
        memcpy(entries + index, &eight, sizeof eight);
}

bool skua_zstd_read_huffman_table(skua_bytes *input, skua_huffman_table *out) {
    uint8_t weights[MOST_WEIGHTS + 1];
    size_t count = read_weights(input, weights);
    uint32_t total = 0, starts[16] = {0};
    for (size_t symbol = 0; symbol < count; symbol++) {
        total += (1U << weights[symbol]) >> 1;
        starts[weights[symbol]]++;
    }
    if (total == 0 || total >> SKUA_HUFFMAN_BITS)
        return false;
    /* The last symbol's weight is what makes a power of two of the total. */
    uint32_t depth = highest_bit(total) + 1, rest = (1U << depth) - total, spread = SKUA_HUFFMAN_BITS - depth;
    weights[count] = (uint8_t)(highest_bit(rest) + 1);
    starts[weights[count++]]++;
    if ((rest & (rest - 1)) != 0 || starts[1] == 0)
        return false;
    uint32_t sizes[SKUA_HUFFMAN_BITS + 1] = {0}, pairs = 0;
    for (uint32_t weight = 1, start = 0; weight <= depth; weight++) {
        uint32_t size = sizes[depth + 1 - weight] = starts[weight] << (weight - 1 + spread);
        starts[weight] = start;
        memset(out->lengths + start, (int)(depth + 1 - weight), size);
        start += size;
    }
    for (uint32_t symbol = 0; symbol < count; symbol++) {
        uint32_t weight = weights[symbol], size = (1U << weight) >> 1 << spread;
        fill_entries(out->symbols + (weight ? starts[weight] : 0), (uint8_t)symbol, size);
        starts[weight] += size;
    }
    for (uint32_t length = 1, fitting = 0; length < SKUA_HUFFMAN_BITS; length++) {
        fitting += sizes[length];
        pairs += fitting * sizes[SKUA_HUFFMAN_BITS - length];
    }
    out->pair_percent = pairs * 100 >> 2 * SKUA_HUFFMAN_BITS;
    out->has_groups = false;
    return true;
}
