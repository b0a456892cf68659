#include "kernel/decode.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

enum { LENGTH_BYTES = 4 };

SKUA_INLINE uint64_t low_bits(uint32_t count) {
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

/* Calls `function(width, ...)` with a constant width. */
#define FOR_WIDTH(width, function, ...) \
    ((width) == 4   ? function(4, __VA_ARGS__) \
     : (width) == 8 ? function(8, __VA_ARGS__) \
     : (width) == 1 ? function(1, __VA_ARGS__) \
                    : function(16, __VA_ARGS__))

/* ---- Gathering ---- */

SKUA_INLINE void copy_rows(size_t width, const uint8_t *values, const uint32_t *rows, uint32_t origin, size_t count,
                           uint8_t *restrict out) {
#pragma GCC unroll 4
    for (size_t index = 0; index < count; index++)
        memcpy(out + index * width, values + (size_t)(rows[index] - origin) * width, width);
}

#ifdef __AVX2__
/* Where few rows are left out, the next 32 bytes of output nearly always lie within the next 64 of input, and two
 * permutations replace the single loads. Gives the number of rows done. */
SKUA_INLINE size_t copy_close_rows(size_t width, const uint8_t *values, skua_picks picks, uint8_t *out) {
    size_t lanes = 32 / width;
    size_t index = 0;
    for (; index + lanes <= picks.count; index += lanes) {
        const uint32_t *rows = picks.rows + index;
        if (SKUA_UNLIKELY(rows[lanes - 1] - rows[0] >= 2 * lanes)) {
            copy_rows(width, values, rows, picks.origin, lanes, out + index * width);
            continue;
        }
        __m256i words;
        if (width == 4) {
            words = _mm256_sub_epi32(_mm256_loadu_si256((const void *)rows), _mm256_set1_epi32((int)rows[0]));
        } else {
            __m128i steps = _mm_sub_epi32(_mm_loadu_si128((const void *)rows), _mm_set1_epi32((int)rows[0]));
            __m256i low = _mm256_slli_epi64(_mm256_cvtepu32_epi64(steps), 1);
            words = _mm256_add_epi32(_mm256_or_si256(low, _mm256_slli_epi64(low, 32)),
                                     _mm256_set1_epi64x(INT64_C(1) << 32));
        }
        const uint8_t *source = values + (size_t)(rows[0] - picks.origin) * width;
        __m256i near = _mm256_permutevar8x32_epi32(_mm256_loadu_si256((const void *)source), words);
        __m256i far = _mm256_permutevar8x32_epi32(_mm256_loadu_si256((const void *)(source + 32)), words);
        __m256i is_far = _mm256_cmpgt_epi32(words, _mm256_set1_epi32(7));
        _mm256_storeu_si256((void *)(out + index * width), _mm256_blendv_epi8(near, far, is_far));
    }
    return index;
}
#endif

SKUA_INLINE void gather_width(size_t width, const uint8_t *values, skua_picks picks, uint8_t *out) {
    size_t done = 0;
#ifdef __AVX2__
    if ((width == 4 || width == 8) && picks.count * 5 >= skua_picks_span(picks) * 4)
        done = copy_close_rows(width, values, picks, out);
#endif
    copy_rows(width, values, picks.rows + done, picks.origin, picks.count - done, out + done * width);
}

static void gather(const void *values, size_t width, skua_picks picks, void *out) {
    if (picks.rows)
        FOR_WIDTH(width, gather_width, values, picks, out);
    else
        memcpy(out, values, picks.count * width);
}

static void look_up(const void *entries, size_t width, const uint32_t *codes, uint32_t count, void *out) {
    FOR_WIDTH(width, copy_rows, entries, codes, 0, count, out);
}

/* ---- Runs ---- */

SKUA_INLINE uint32_t packed_value(const uint8_t *packed, uint64_t bit, uint32_t width) {
    return (uint32_t)((skua_load_u64(packed + bit / 8) >> (bit % 8)) & ((UINT64_C(1) << width) - 1));
}

#ifdef __AVX2__
/* A value of up to 25 bits lies within four bytes, wherever it starts. */
enum { WIDEST_IN_A_LANE = 25 };

/* Eight values take `width` whole bytes, so one shuffle and one set of shifts serve every group of a run. */
SKUA_INLINE void unpack_lanes(const uint8_t *packed, uint64_t bit, uint32_t width, uint32_t count, uint32_t *out) {
    uint32_t phase = bit % 8;
    uint32_t upper_offset = (phase + 4 * width) / 8;
    __m256i starts = _mm256_mullo_epi16(_mm256_setr_epi32(0, 1, 2, 3, 0, 1, 2, 3), _mm256_set1_epi32((int)width));
    starts = _mm256_add_epi32(
        starts, _mm256_set_m128i(_mm_set1_epi32((int)((phase + 4 * width) % 8)), _mm_set1_epi32((int)phase)));
    __m256i first_byte_of_lane = _mm256_broadcastsi128_si256(_mm_setr_epi32(0, 0x04040404, 0x08080808, 0x0C0C0C0C));
    __m256i shuffle = _mm256_add_epi32(_mm256_shuffle_epi8(_mm256_srli_epi32(starts, 3), first_byte_of_lane),
                                       _mm256_set1_epi32(0x03020100));
    __m256i shifts = _mm256_and_si256(starts, _mm256_set1_epi32(7));
    __m256i mask = _mm256_set1_epi32((int)((1U << width) - 1));
    const uint8_t *group = packed + bit / 8;
    for (const uint32_t *end = out + count; out < end; out += 8, group += width) {
        __m256i bytes = _mm256_loadu2_m128i((const void *)(group + upper_offset), (const void *)group);
        __m256i values = _mm256_srlv_epi32(_mm256_shuffle_epi8(bytes, shuffle), shifts);
        _mm256_storeu_si256((void *)out, _mm256_and_si256(values, mask));
    }
}
#endif

SKUA_INLINE void unpack(const uint8_t *packed, uint64_t bit, uint32_t width, uint32_t count, uint32_t *restrict out) {
#ifdef __AVX2__
    if (width <= WIDEST_IN_A_LANE) {
        unpack_lanes(packed, bit, width, count, out);
        return;
    }
#endif
    for (uint32_t index = 0; index < count; index++, bit += width)
        out[index] = packed_value(packed, bit, width);
}

/* Whole blocks, so that the short runs that are most common take one turn and no remainder loop. */
SKUA_INLINE void repeat(uint32_t value, uint32_t count, uint32_t *out) {
    for (const uint32_t *end = out + count; out < end; out += SKUA_DECODE_SLACK)
        for (size_t lane = 0; lane < SKUA_DECODE_SLACK; lane++)
            out[lane] = value;
}

/* Makes the current run non-empty, and gives how many of the `wanted` values it has; 0 if the runs end. */
SKUA_INLINE uint32_t values_at_hand(skua_runs *runs, uint32_t wanted) {
    while (runs->left == 0)
        if (!skua_runs_advance(runs))
            return 0;
    return (uint32_t)SKUA_MIN(runs->left, wanted);
}

SKUA_INLINE void consume(skua_runs *runs, uint32_t count) {
    runs->left -= count;
    runs->bit += (uint64_t)count * runs->width;
}

static bool skip_runs(skua_runs *cursor, uint32_t count) {
    skua_runs runs = *cursor;
    while (count > 0) {
        uint32_t step = values_at_hand(&runs, count);
        if (step == 0)
            return false;
        consume(&runs, step);
        count -= step;
    }
    *cursor = runs;
    return true;
}

static bool read_all(skua_runs *cursor, uint32_t count, uint32_t *out) {
    skua_runs runs = *cursor;
    while (count > 0) {
        uint32_t step = values_at_hand(&runs, count);
        if (step == 0)
            return false;
        if (runs.packed)
            unpack(runs.packed, runs.bit, runs.width, step, out);
        else
            repeat(runs.value, step, out);
        consume(&runs, step);
        out += step;
        count -= step;
    }
    *cursor = runs;
    return true;
}

static bool read_sparse(skua_runs *cursor, skua_picks picks, uint32_t *restrict out) {
    skua_runs runs = *cursor;
    uint32_t position = picks.origin;
    uint32_t end = picks.rows[picks.count - 1] + 1;
    size_t index = 0;
    while (position < end) {
        uint32_t step = values_at_hand(&runs, end - position);
        if (step == 0)
            return false;
        for (; index < picks.count && picks.rows[index] - position < step; index++) {
            uint64_t bit = runs.bit + (uint64_t)(picks.rows[index] - position) * runs.width;
            out[index] = runs.packed ? packed_value(runs.packed, bit, runs.width) : runs.value;
        }
        consume(&runs, step);
        position += step;
    }
    *cursor = runs;
    return true;
}

static bool read_runs(skua_runs *runs, skua_picks picks, uint32_t *out) {
    if (!picks.rows)
        return read_all(runs, picks.count, out);
    if (skua_picks_are_sparse(picks))
        return read_sparse(runs, picks, out);
    _Alignas(64) uint32_t all[SKUA_BATCH_ROWS + SKUA_DECODE_SLACK];
    if (!read_all(runs, skua_picks_span(picks), all))
        return false;
    gather_width(sizeof *all, (const uint8_t *)all, picks, (uint8_t *)out);
    return true;
}

static uint32_t largest(const uint32_t *codes, uint32_t count) {
    uint32_t result = 0;
#pragma GCC unroll 4
    for (size_t index = 0; index < count; index++)
        result = SKUA_MAX(result, codes[index]);
    return result;
}

static bool all_within(const void *values, size_t width, uint32_t count, int64_t lowest, int64_t highest) {
    uint64_t outside = 0;
    if (width == 4)
        for (size_t index = 0; index < count; index++)
            outside |= (((const int32_t *)values)[index] < lowest) | (((const int32_t *)values)[index] > highest);
    else
        for (size_t index = 0; index < count; index++)
            outside |= (((const int64_t *)values)[index] < lowest) | (((const int64_t *)values)[index] > highest);
    return !outside;
}

/* ---- NULLs ---- */

/* The 64 bits from `first` on. The second shift is split so that it is never by 64. */
SKUA_INLINE uint64_t load_bits(const uint64_t *bits, size_t first) {
    return bits[first / 64] >> (first % 64) | (bits[first / 64 + 1] << 1) << (63 - first % 64);
}

SKUA_INLINE void flip_bits(uint64_t *bits, size_t first, uint64_t word) {
    bits[first / 64] ^= word << (first % 64);
    bits[first / 64 + 1] ^= (word >> 1) >> (63 - first % 64);
}

/* With scattered NULLs, short runs of both kinds alternate at random. So those that fit a word take no branch. */
SKUA_INLINE bool mark_short_runs(skua_runs *runs, uint32_t count, uint32_t *position, uint64_t *bits) {
    const uint8_t *at = runs->next;
    uint64_t done = *position, stray_bits = 0;
    while (runs->end - at > 8 && count - done >= 64) {
        uint64_t header = at[0], is_packed = header & 1, size = header >> 1, length = size << 3 * is_packed;
        if (length >= 64)
            break;
        uint64_t word = skua_load_u64(at + 1), if_repeated = is_packed - 1;
        stray_bits |= word & 0xFE & if_repeated;
        word ^= (word ^ (0 - (word & 1))) & if_repeated;
        flip_bits(bits, done, word & ((UINT64_C(1) << length) - 1));
        done += length;
        at += 1 + (size ^ ((size ^ 1) & if_repeated));
    }
    runs->next = at;
    *position = (uint32_t)done;
    return stray_bits == 0;
}

static bool runs_to_bits(skua_runs runs, uint32_t count, uint64_t *bits) {
    for (uint32_t position = 0; position < count;) {
        uint32_t step = mark_short_runs(&runs, count, &position, bits) ? values_at_hand(&runs, count - position) : 0;
        if (step == 0)
            return false;
        for (uint32_t done = 0; done < step && (runs.packed || runs.value); done += 64) {
            uint64_t word = runs.packed ? skua_load_u64(runs.packed + done / 8) : UINT64_MAX;
            flip_bits(bits, position + done, word & low_bits(step - done));
        }
        consume(&runs, step);
        position += step;
    }
    return true;
}

static uint32_t count_bits(const uint64_t *present, uint32_t first, uint32_t count) {
    uint32_t total = 0;
    for (uint32_t done = 0; done < count; done += 64)
        total += (uint32_t)__builtin_popcountll(load_bits(present, first + done) & low_bits(count - done));
    return total;
}

static uint32_t pick_present(const uint64_t *present, uint32_t first, skua_picks picks, uint32_t *ranks,
                             uint64_t *validity, uint32_t out_first) {
    uint64_t words[SKUA_BATCH_ROWS / 64];
    uint32_t set_before[SKUA_BATCH_ROWS / 64];
    uint32_t span = skua_picks_span(picks);
    uint32_t total = 0;
    for (uint32_t done = 0; done < span; done += 64) {
        uint64_t word = words[done / 64] = load_bits(present, first + done) & low_bits(span - done);
        set_before[done / 64] = total;
        total += (uint32_t)__builtin_popcountll(word);
        if (!picks.rows)
            flip_bits(validity, out_first + done, ~word & low_bits(span - done));
    }
    if (!picks.rows)
        return total;

    uint32_t found = 0;
    for (uint32_t done = 0; done < picks.count; done += 64) {
        uint64_t absent = 0;
        for (uint32_t lane = 0; lane < SKUA_MIN(picks.count - done, 64); lane++) {
            uint32_t row = picks.rows[done + lane] - picks.origin;
            uint64_t word = words[row / 64];
            uint64_t is_present = (word >> (row % 64)) & 1;
            ranks[found] = set_before[row / 64] + (uint32_t)__builtin_popcountll(word & low_bits(row % 64));
            found += (uint32_t)is_present;
            absent |= (is_present ^ 1) << lane;
        }
        flip_bits(validity, out_first + done, absent);
    }
    return found;
}

#ifdef __AVX2__
/* Writes 32 bytes: the next of `dense` for each set bit, else `filler`. A lane's source is the count of the set bits
 * below it, which one multiplication adds up for all. */
SKUA_INLINE void spread_lanes(size_t width, const uint8_t *dense, uint64_t bits, __m256i filler, uint8_t *out) {
    uint64_t ones = UINT64_C(0x0101010101010101);
    uint64_t own_bits = width == 4 ? UINT64_C(0x8040201008040201) : UINT64_C(0x0808040402020101);
    uint64_t is_valid = ((bits * ones & own_bits) + 0x7F * ones) >> 7 & ones;
    __m256i sources = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((int64_t)(is_valid * (ones << 8))));
    __m256i takes = _mm256_cvtepi8_epi32(_mm_cvtsi64_si128((int64_t)(is_valid * 0xFF)));
    __m256i values = _mm256_permutevar8x32_epi32(_mm256_loadu_si256((const void *)dense), sources);
    _mm256_storeu_si256((void *)out, _mm256_blendv_epi8(filler, values, takes));
}
#endif

SKUA_INLINE void spread_width(size_t width, const uint8_t *dense, size_t dense_count, const uint64_t *validity,
                              uint32_t first, uint32_t count, uint8_t *restrict out) {
    size_t next = 0;
    for (uint32_t done = 0; done < count; done += 64) {
        uint64_t word = load_bits(validity, first + done);
        size_t lanes = SKUA_MIN(count - done, 64);
#ifdef __AVX2__
        if (width == 4 || width == 8) {
            const uint8_t *absent = dense + dense_count * width;
            __m256i filler = width == 4 ? _mm256_set1_epi32((int)skua_load_u32(absent))
                                        : _mm256_set1_epi64x((int64_t)skua_load_u64(absent));
            for (size_t step = 32 / width; lanes >= step; lanes -= step, word >>= step, out += 32) {
                uint64_t bits = word & low_bits((uint32_t)step);
                spread_lanes(width, dense + next * width, bits, filler, out);
                next += (size_t)__builtin_popcountll(bits);
            }
        }
#endif
        for (; lanes > 0; lanes--, word >>= 1, out += width) {
            size_t is_valid = word & 1;
            memcpy(out, dense + (dense_count ^ ((dense_count ^ next) & (0 - is_valid))) * width, width);
            next += is_valid;
        }
    }
}

static void spread(const void *dense, uint32_t dense_count, size_t width, const uint64_t *validity, uint32_t first,
                   uint32_t count, void *out) {
    FOR_WIDTH(width, spread_width, dense, dense_count, validity, first, count, out);
}

/* ---- Strings ---- */

/* For each length, which bits of a view's two words come from the text, and which from its address. */
static const struct view_mask {
    uint64_t head;
    uint64_t rest;
    uint64_t pointer;
} view_masks[SKUA_STRING_INLINE + 2] = {
#define BYTES(count) (UINT64_MAX >> (64 - 8 * (count)))
    {BYTES(4)},           {BYTES(5)},
    {BYTES(6)},           {BYTES(7)},
    {BYTES(8)},           {BYTES(8), BYTES(1)},
    {BYTES(8), BYTES(2)}, {BYTES(8), BYTES(3)},
    {BYTES(8), BYTES(4)}, {BYTES(8), BYTES(5)},
    {BYTES(8), BYTES(6)}, {BYTES(8), BYTES(7)},
    {BYTES(8), BYTES(8)}, {BYTES(8), 0, BYTES(8)},
#undef BYTES
};

/* A stored string begins as a view does, with its length and first bytes, so masks make the view without a branch. */
SKUA_INLINE void make_view(const uint8_t *stored, skua_string *out) {
    const struct view_mask *mask = &view_masks[SKUA_MIN(skua_load_u32(stored), SKUA_STRING_INLINE + 1)];
    uint64_t head = skua_load_u64(stored) & mask->head;
    uint64_t rest = (skua_load_u64(stored + 8) & mask->rest) | ((uintptr_t)(stored + LENGTH_BYTES) & mask->pointer);
    memcpy(out, &head, sizeof head);
    memcpy(out->rest, &rest, sizeof rest);
}

SKUA_INLINE size_t walk_strings(const uint8_t *data, size_t size, uint32_t count, uint32_t *restrict offsets,
                                skua_string *restrict views) {
    size_t offset = 0;
    for (size_t index = 0; index < count && offset <= size; index++) {
        size_t length = skua_load_u32(data + offset);
        if (offsets)
            offsets[index] = (uint32_t)offset;
        if (views)
            make_view(data + offset, &views[index]);
        offset += LENGTH_BYTES + length;
    }
    return offset;
}

static size_t skip_strings(const uint8_t *data, size_t size, uint32_t count) {
    return walk_strings(data, size, count, NULL, NULL);
}

static size_t find_strings(const uint8_t *data, size_t size, uint32_t count, uint32_t *offsets) {
    return walk_strings(data, size, count, offsets, NULL);
}

static size_t read_strings(const uint8_t *data, size_t size, skua_picks picks, skua_string *out) {
    if (!picks.rows)
        return walk_strings(data, size, picks.count, NULL, out);
    uint32_t offsets[SKUA_BATCH_ROWS];
    size_t passed = find_strings(data, size, skua_picks_span(picks), offsets);
    for (size_t index = 0; index < picks.count && passed <= size; index++)
        make_view(data + offsets[picks.rows[index] - picks.origin], &out[index]);
    return passed;
}

SKUA_INLINE void interleave_sized(const uint8_t *restrict streams, size_t size, size_t count, uint8_t *restrict out) {
    for (size_t index = 0; index < count; index++)
        for (size_t byte = 0; byte < size; byte++)
            out[index * size + byte] = streams[byte * count + index];
}

static void interleave(const uint8_t *streams, size_t size, size_t count, uint8_t *out) {
    if (size == 4)
        interleave_sized(streams, 4, count, out);
    else if (size == 8)
        interleave_sized(streams, 8, count, out);
    else
        interleave_sized(streams, size, count, out);
}

SKUA_DEFINE_KERNELS(decode) = {
    .skip_runs = skip_runs,
    .read_runs = read_runs,
    .runs_to_bits = runs_to_bits,
    .largest = largest,
    .all_within = all_within,
    .gather = gather,
    .look_up = look_up,
    .interleave = interleave,
    .count_bits = count_bits,
    .pick_present = pick_present,
    .spread = spread,
    .skip_strings = skip_strings,
    .find_strings = find_strings,
    .read_strings = read_strings,
};
