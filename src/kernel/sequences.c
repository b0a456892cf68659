#include "kernel/sequences.h"

#include "kernel/matches.h"

/* Keeps the compiler from folding what was computed aside back into the chain that each sequence waits for. */
#define COMPUTED_ASIDE(value) __asm__("" : "+r"(value))

/* ---- Bits and states ---- */

/* The stream is read backwards: the lowest `left` bits of the word at `at` are next, from the top. Only the low byte of
 * `left` and of a count matters, so a state serves as its own count. */
typedef struct bit_reader {
    const uint8_t *at;
    uint64_t word;
    uint64_t left;
} bit_reader;

/* After this, 56 bits are at hand: enough for an offset and three states. False if more were taken than there are. */
SKUA_INLINE bool refill(bit_reader *bits, const uint8_t *stream) {
    const uint8_t *top = bits->at + bits->left / 8 % 8;
    if (SKUA_UNLIKELY(top < stream))
        return false;
    bits->at = top - 7;
    bits->left |= 56;
    bits->word = skua_load_u64(bits->at);
    return true;
}

SKUA_INLINE size_t bits_above(uint64_t word, uint64_t position, uint64_t count) {
#ifdef __BMI2__
    return _bzhi_u64(word >> position % 64, (unsigned)count);
#else
    return (word >> position % 64) & ((UINT64_C(1) << count % 64) - 1);
#endif
}

SKUA_INLINE size_t take(bit_reader *bits, uint64_t count) {
    bits->left -= count;
    return bits_above(bits->word, bits->left, count);
}

typedef struct cursor {
    bit_reader bits;
    uint64_t literal_state;
    uint64_t match_state;
    uint64_t offset_state;
    size_t offset;
    size_t second_offset;
    size_t third_offset;
    uint8_t *out;
    const uint8_t *literals;
} cursor;

SKUA_INLINE size_t code_of(uint64_t state) {
    return (state >> 8) & 0xFF;
}

SKUA_INLINE uint64_t next_state(const skua_fse_state *table, uint64_t state, size_t bits) {
    const skua_fse_state *first = table + (state >> 16);
    COMPUTED_ASIDE(first);
    return first[bits];
}

SKUA_INLINE void advance_states(const skua_fse_state *table, cursor *at) {
    bit_reader *bits = &at->bits;
    uint64_t match = at->match_state, offset_bits = at->offset_state >> 8, later_bits = match + offset_bits;
    COMPUTED_ASIDE(later_bits);
    at->literal_state = next_state(table, at->literal_state, take(bits, at->literal_state));
    at->match_state = next_state(table, match, bits_above(bits->word, bits->left - match, match));
    bits->left -= later_bits;
    at->offset_state = next_state(table, at->offset_state, bits_above(bits->word, bits->left, offset_bits));
}

/* ---- Offsets ---- */

SKUA_INLINE size_t take_offset(cursor *at) {
    size_t value = take(&at->bits, at->offset_state);
#ifdef __x86_64__
    __asm__("bts %1, %0" : "+r"(value) : "r"(at->offset_state) : "cc");
    return value;
#else
    return value | UINT64_C(1) << at->offset_state % 64;
#endif
}

/* A rank of 1, 2 or 3 moves that recent offset to the front, and a higher one puts `fresh` there. Compilers make
 * branches of so many choices on one number. */
SKUA_INLINE void rotate_offsets(cursor *at, size_t rank, size_t fresh) {
#ifdef __x86_64__
    __asm__("cmp $3, %[rank]; cmove %[third], %[fresh]; cmovb %[second], %[fresh]; cmovae %[second], %[third];"
            "cmp $1, %[rank]; cmove %[first], %[fresh]; cmova %[first], %[second]"
            : [fresh] "+&r"(fresh), [second] "+&r"(at->second_offset), [third] "+&r"(at->third_offset)
            : [first] "r"(at->offset), [rank] "r"(rank)
            : "cc");
#else
    fresh = rank == 1 ? at->offset : rank == 2 ? at->second_offset : rank == 3 ? at->third_offset : fresh;
    at->third_offset = rank > 2 ? at->second_offset : at->third_offset;
    at->second_offset = rank > 1 ? at->offset : at->second_offset;
#endif
    at->offset = fresh;
}

/* A value above 3 is a new offset. The others name a recent one, and after no literals count from the second; the one
 * past the third is then the latest less one. That makes 0 only in a damaged stream. */
SKUA_INLINE void note_offset(bool is_mixed, cursor *at, size_t value, size_t literal_count) {
    if (!is_mixed && __builtin_expect(value > 3, 1)) {
        at->third_offset = at->second_offset;
        at->second_offset = at->offset;
        at->offset = value - 3;
        return;
    }
    size_t rank = value + (literal_count == 0), fresh = value - 3;
    if (!is_mixed && rank == 1)
        return;
    if (SKUA_UNLIKELY((fresh | literal_count) == 0)) {
        fresh = at->offset - (at->offset > 0);
        COMPUTED_ASIDE(fresh);
    }
    rotate_offsets(at, rank, fresh);
}

/* ---- Sequences of any length ---- */

/* The count of further bits in the low byte, and above it the least length. */
#define LENGTH(least, bits) ((least) << 8 | (bits))
#define FOUR_LENGTHS(least) LENGTH(least, 0), LENGTH((least) + 1, 0), LENGTH((least) + 2, 0), LENGTH((least) + 3, 0)
#define SIXTEEN_LENGTHS(least) \
    FOUR_LENGTHS(least), FOUR_LENGTHS((least) + 4), FOUR_LENGTHS((least) + 8), FOUR_LENGTHS((least) + 12)
#define DOUBLING(bits, more) LENGTH((1 << (bits)) + (more), bits)
#define FROM_SEVEN_BITS(more) \
    DOUBLING(7, more), DOUBLING(8, more), DOUBLING(9, more), DOUBLING(10, more), DOUBLING(11, more), \
        DOUBLING(12, more), DOUBLING(13, more), DOUBLING(14, more), DOUBLING(15, more), DOUBLING(16, more)
static const struct {
    uint32_t literals[36];
    uint32_t matches[53 + SKUA_MATCH_CODE_BIAS];
} lengths = {{SIXTEEN_LENGTHS(0), LENGTH(16, 1), LENGTH(18, 1), LENGTH(20, 1), LENGTH(22, 1), LENGTH(24, 2),
              LENGTH(28, 2), LENGTH(32, 3), LENGTH(40, 3), LENGTH(48, 4), LENGTH(64, 6), FROM_SEVEN_BITS(0)},
             {0, 0, SIXTEEN_LENGTHS(3), SIXTEEN_LENGTHS(19), LENGTH(35, 1), LENGTH(37, 1), LENGTH(39, 1), LENGTH(41, 1),
              LENGTH(43, 2), LENGTH(47, 2), LENGTH(51, 3), LENGTH(59, 3), LENGTH(67, 4), LENGTH(83, 4), LENGTH(99, 5),
              FROM_SEVEN_BITS(3)}};

SKUA_INLINE size_t take_length(bit_reader *bits, uint64_t length) {
    return (length >> 8) + take(bits, length);
}

static __attribute__((noinline)) bool copy_carefully(const skua_sequence_run *run, uint8_t *out,
                                                     const uint8_t *literals, size_t literal_count, size_t offset,
                                                     size_t match_size) {
    size_t room = (size_t)(run->end - out), size = literal_count + match_size;
    if (size > room || offset - 1 >= (size_t)(out - run->first) + literal_count)
        return false;
    if (size + SKUA_COPY_SLACK > room) {
        memcpy(out, literals, literal_count);
        skua_match_exactly(out + literal_count, offset, match_size);
    } else {
        skua_copy_loosely(out, literals, literal_count);
        skua_match_loosely(out + literal_count, offset, match_size);
    }
    return true;
}

SKUA_INLINE bool run_any(const skua_sequence_run *run, const skua_fse_state *table, bool is_last, cursor *at) {
    enum { LITERALS_AT_ONCE = 32, MATCH_AT_ONCE = 96, STATE_BITS = 26 };
    if (!refill(&at->bits, run->stream.data))
        return false;
    size_t value = take_offset(at), match_size = take_length(&at->bits, lengths.matches[code_of(at->match_state)]);
    uint64_t literal_length = lengths.literals[code_of(at->literal_state)];
    if (SKUA_UNLIKELY((uint8_t)at->bits.left < (uint8_t)literal_length + STATE_BITS) &&
        !refill(&at->bits, run->stream.data))
        return false;
    size_t literal_count = take_length(&at->bits, literal_length);
    note_offset(true, at, value, literal_count);
    uint8_t *target = at->out + literal_count;
    if (SKUA_UNLIKELY(literal_count > LITERALS_AT_ONCE || match_size > MATCH_AT_ONCE ||
                      run->end - target < MATCH_AT_ONCE || at->offset < match_size ||
                      at->offset > (size_t)(target - run->first))) {
        if (!copy_carefully(run, at->out, at->literals, literal_count, at->offset, match_size))
            return false;
    } else {
        skua_copy_32(at->out, at->literals);
        for (size_t done = 0; done < MATCH_AT_ONCE; done += 32)
            skua_copy_32(target + done, target - at->offset + done);
    }
    at->out = target + match_size;
    at->literals += literal_count;
    if (!is_last)
        advance_states(table, at);
    return true;
}

static __attribute__((noinline)) bool run_long(const skua_sequence_run *run, size_t count, cursor *shared) {
    const skua_fse_state *table = run->tables->states;
    cursor at = *shared;
    for (; count > 0; count--)
        if (!run_any(run, table, false, &at))
            return false;
    *shared = at;
    return true;
}

/* ---- Short sequences ---- */

/* The match is loaded before the literals are stored. It then often comes straight from the last match's store,
 * where a load from both stores would wait until they have reached the cache. */
SKUA_INLINE void copy_short(bool is_wide, const cursor *at, uint8_t *target) {
    skua_16_bytes match = skua_load_16(target - at->offset),
                  rest = is_wide ? skua_load_16(target - at->offset + 16) : match;
    skua_store_16(at->out, skua_load_16(at->literals));
    skua_store_16(target, match);
    if (is_wide)
        skua_store_16(target + 16, rest);
}

/* Runs up to `count` sequences, for as long as they are short, and gives how many are left; -1 for damage. */
SKUA_INLINE ptrdiff_t run_short(bool is_wide, bool is_mixed, const skua_sequence_run *run, ptrdiff_t count,
                                cursor *shared) {
    const skua_fse_state *table = run->tables->states;
    const uint8_t *stream = run->stream.data;
    const intptr_t first = (intptr_t)run->first;
    cursor at = *shared;
    for (; count > 0; count--) {
        size_t literal_count = code_of(at.literal_state), match_last = code_of(at.match_state);
        if (SKUA_UNLIKELY(is_wide ? (literal_count * 2 | match_last) >= 32 : (literal_count | match_last) >= 16))
            break;
        if (!refill(&at.bits, stream))
            return -1;
        note_offset(is_mixed, &at, take_offset(&at), literal_count);
        uint8_t *target = at.out + literal_count;
        intptr_t source = (intptr_t)target - (intptr_t)at.offset;
        if (SKUA_UNLIKELY(source < first))
            return -1;
        if (SKUA_UNLIKELY(source + (intptr_t)match_last >= (intptr_t)at.out)) {
            if (at.offset == 0)
                return -1;
            skua_store_16(at.out, skua_load_16(at.literals));
            skua_match_loosely(target, at.offset, match_last + 1);
        } else {
            copy_short(is_wide, &at, target);
        }
        at.out = target + match_last + 1;
        at.literals += literal_count;
        advance_states(table, &at);
    }
    *shared = at;
    return count;
}

/* Each is a function of its own, so that its loop has the registers to itself. */
#define INSTANCE(name, is_wide, is_mixed) \
    static ptrdiff_t name(const skua_sequence_run *run, ptrdiff_t count, cursor *at) { \
        return run_short(is_wide, is_mixed, run, count, at); \
    }
INSTANCE(run_narrow, false, false)
INSTANCE(run_narrow_mixed, false, true)
INSTANCE(run_wide, true, false)
INSTANCE(run_wide_mixed, true, true)

/* Runs some sequences, but not the last. */
static bool run_some(skua_sequence_run *run, cursor *at) {
    static __typeof__(run_narrow) *const short_runs[2][2] = {{run_narrow, run_narrow_mixed},
                                                             {run_wide, run_wide_mixed}};
    enum { LONG_AT_ONCE = 256 };
    const skua_sequence_tables *tables = run->tables;
    skua_sequence_size size = SKUA_MAX(tables->literal_size, tables->match_size);
    ptrdiff_t count = SKUA_MIN(run->count - 1, LONG_AT_ONCE);
    if (size != SKUA_LONG_SEQUENCES) {
        /* A short sequence gives at most 47 bytes, and touches at most 32 more. */
        ptrdiff_t room = SKUA_MIN(run->end, run->enough) - at->out - SKUA_COPY_SLACK;
        ptrdiff_t safe = SKUA_MAX(SKUA_MIN(room / 48, (ptrdiff_t)run->count - 2), 0);
        ptrdiff_t left = short_runs[size][tables->has_mixed_offsets](run, safe, at);
        if (left < 0)
            return false;
        run->count -= (uint32_t)(safe - left);
        count = 1;
    }
    run->count -= (uint32_t)count;
    return run_long(run, (size_t)count, at);
}

static uint64_t first_state(const skua_sequence_tables *tables, skua_sequence_field field, bit_reader *bits) {
    return tables->states[(size_t)field * SKUA_ZSTD_MOST_STATES + take(bits, tables->accuracy[field])];
}

static bool run_all(skua_sequence_run *run) {
    const uint8_t *end = run->stream.data + run->stream.size;
    if (run->stream.size == 0 || end[-1] == 0)
        return false;
    cursor at = {{end - 8, skua_load_u64(end - 8), (uint64_t)(56 + 31 - __builtin_clz(end[-1]))},
                 .offset = run->offsets[0],
                 run->offsets[1],
                 run->offsets[2],
                 run->out,
                 run->literals};
    at.literal_state = first_state(run->tables, SKUA_LITERAL_LENGTHS, &at.bits);
    at.offset_state = first_state(run->tables, SKUA_OFFSETS, &at.bits);
    at.match_state = first_state(run->tables, SKUA_MATCH_LENGTHS, &at.bits);
    while (run->count > 1 && at.out <= run->enough)
        if (!run_some(run, &at))
            return false;
    bool is_sound = run->count > 1 ||
                    (run_any(run, NULL, true, &at) && (run->stream.data - at.bits.at) * 8 == (uint8_t)at.bits.left);
    run->out = at.out;
    run->literals = at.literals;
    memcpy(run->offsets, (size_t[]){at.offset, at.second_offset, at.third_offset}, sizeof run->offsets);
    return is_sound;
}

SKUA_DEFINE_KERNELS(sequences) = {.run = run_all};
