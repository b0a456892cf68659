#include "kernel/huffman.h"

/* A round looks up as many codes as surely lie within the 56 bits of a load. */
enum { ROUND_CODES = 5, ROUND_BITS = ROUND_CODES * SKUA_HUFFMAN_BITS, GROUP_SYMBOLS = 3 };

/* Bits are read from the last. `next` has those of the word at `at` that are left, from the top, and then a set bit:
 * so it tells by itself how many were used. */
typedef struct stream {
    const uint8_t *at;
    uint64_t next;
    uint8_t *out;
} stream;

SKUA_INLINE void refill(stream *s) {
    size_t used = (size_t)__builtin_ctzll(s->next);
    s->at -= used / 8;
    s->next = (skua_load_u64(s->at) | 1) << used % 8;
}

SKUA_INLINE int64_t bits_left(const stream *s, const uint8_t *data) {
    return (s->at + 8 - data) * 8 - __builtin_ctzll(s->next);
}

SKUA_INLINE uint8_t take_symbol(const skua_huffman_table *table, stream *s) {
    size_t index = s->next >> (64 - SKUA_HUFFMAN_BITS);
    s->next <<= table->lengths[index] % 64;
    return table->symbols[index];
}

SKUA_INLINE void take_group(const skua_huffman_table *groups, stream *s) {
    size_t index = s->next >> (64 - SKUA_HUFFMAN_BITS);
    s->next <<= groups->group_lengths[index] % 64;
    memcpy(s->out, &groups->group_symbols[index], sizeof(uint32_t));
    s->out += groups->group_sizes[index];
}

SKUA_INLINE void run_rounds(bool by_groups, const skua_huffman_table *table, stream *streams, int64_t rounds) {
    stream own[SKUA_HUFFMAN_STREAMS] = {streams[0], streams[1], streams[2], streams[3]};
    for (; rounds > 0; rounds--) {
#pragma GCC unroll 5
        for (size_t code = 0; code < ROUND_CODES; code++) {
#pragma GCC unroll 4
            for (size_t index = 0; index < SKUA_HUFFMAN_STREAMS; index++) {
                if (by_groups)
                    take_group(table, &own[index]);
                else
                    own[index].out[code] = take_symbol(table, &own[index]);
            }
        }
#pragma GCC unroll 4
        for (size_t index = 0; index < SKUA_HUFFMAN_STREAMS; index++) {
            own[index].out += by_groups ? 0 : ROUND_CODES;
            refill(&own[index]);
        }
    }
    memcpy(streams, own, sizeof own);
}

static __attribute__((noinline)) void run_singles(const skua_huffman_table *table, stream *streams, int64_t rounds) {
    run_rounds(false, table, streams, rounds);
}

static __attribute__((noinline)) void run_groups(const skua_huffman_table *table, stream *streams, int64_t rounds) {
    run_rounds(true, table, streams, rounds);
}

SKUA_INLINE void run_together(bool by_groups, const skua_huffman_table *table, const skua_bytes *inputs,
                              uint8_t *const *ends, stream *streams) {
    for (;;) {
        int64_t room = INT64_MAX, bits = INT64_MAX;
        for (size_t index = 0; index < SKUA_HUFFMAN_STREAMS; index++) {
            room = SKUA_MIN(room, ends[index] - streams[index].out);
            bits = SKUA_MIN(bits, bits_left(&streams[index], inputs[index].data));
        }
        int64_t rounds =
            SKUA_MIN(by_groups ? (room - 1) / (ROUND_CODES * GROUP_SYMBOLS) : room / ROUND_CODES, bits / ROUND_BITS);
        if (rounds <= 0)
            return;
        (by_groups ? run_groups : run_singles)(table, streams, rounds);
    }
}

static bool finish(const skua_huffman_table *table, const uint8_t *data, const uint8_t *end, stream s) {
    while (s.out < end) {
        for (size_t code = 0; code < ROUND_CODES && s.out < end; code++)
            *s.out++ = take_symbol(table, &s);
        if (bits_left(&s, data) < 0)
            return false;
        refill(&s);
    }
    return bits_left(&s, data) == 0;
}

static bool decode(const skua_huffman_table *table, const skua_bytes *inputs, size_t stream_count, uint8_t *out,
                   size_t size) {
    size_t share = (size + stream_count - 1) / stream_count;
    if (share * (stream_count - 1) > size)
        return false;
    stream streams[SKUA_HUFFMAN_STREAMS];
    uint8_t *ends[SKUA_HUFFMAN_STREAMS];
    for (size_t index = 0; index < stream_count; index++) {
        const uint8_t *end = inputs[index].data + inputs[index].size;
        if (inputs[index].size == 0 || end[-1] == 0)
            return false;
        streams[index] = (stream){end - 8, UINT64_C(2) << (__builtin_clz(end[-1]) - 24), out + index * share};
        refill(&streams[index]);
        ends[index] = out + SKUA_MIN((index + 1) * share, size);
    }
    if (stream_count > 1 && table->has_groups)
        run_together(true, table, inputs, ends, streams);
    if (stream_count > 1)
        run_together(false, table, inputs, ends, streams);
    for (size_t index = 0; index < stream_count; index++)
        if (!finish(table, inputs[index].data, ends[index], streams[index]))
            return false;
    return true;
}

static void group(skua_huffman_table *table) {
    enum { MASK = (1 << SKUA_HUFFMAN_BITS) - 1 };
    for (uint32_t first = 0; first <= MASK; first++) {
        uint32_t one = table->lengths[first], second = (first << one) & MASK;
        uint32_t two = one + table->lengths[second], third = (first << two) & MASK, three = two + table->lengths[third];
        table->group_lengths[first] = (uint8_t)(three <= SKUA_HUFFMAN_BITS ? three
                                                : two <= SKUA_HUFFMAN_BITS ? two
                                                                           : one);
        table->group_sizes[first] = (uint8_t)(1 + (two <= SKUA_HUFFMAN_BITS) + (three <= SKUA_HUFFMAN_BITS));
        table->group_symbols[first] =
            table->symbols[first] | (uint32_t)table->symbols[second] << 8 | (uint32_t)table->symbols[third] << 16;
    }
    table->has_groups = true;
}

SKUA_DEFINE_KERNELS(huffman) = {.group = group, .decode = decode};
