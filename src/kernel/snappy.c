#include "kernel/snappy.h"

#include "kernel/matches.h"

enum { LITERAL, NEAR_COPY, COPY, FAR_COPY };
enum { LONGEST_TAGGED_LITERAL = 60, LONGEST_COPY = 64 };
/* Where a stretch has so many long elements, the next ones copy 64 bytes for each. */
enum { STRETCH_BYTES = 512, LONG_ELEMENTS_FOR_WIDE = 12, WIDE_TURNS = 16 };

typedef struct cursor {
    const uint8_t *in;
    const uint8_t *in_end;
    const uint8_t *first;
    uint8_t *out;
    const uint8_t *out_end;
} cursor;

SKUA_INLINE size_t low_bytes(const uint8_t *data, size_t count) {
    return skua_load_u32(data) & ((UINT64_C(1) << 8 * count) - 1);
}

static bool decode_one(cursor *at) {
    size_t tag = *at->in++, kind = tag % 4, size = tag / 4 + 1, room = (size_t)(at->out_end - at->out);
    size_t further = kind == LITERAL ? size - SKUA_MIN(size, LONGEST_TAGGED_LITERAL) : kind + (kind == FAR_COPY);
    size_t number = low_bytes(at->in, further);
    if (further > (size_t)(at->in_end - at->in))
        return false;
    at->in += further;
    if (kind == LITERAL) {
        size = further > 0 ? number + 1 : size;
        if (size > room || size > (size_t)(at->in_end - at->in))
            return false;
        memcpy(at->out, at->in, size);
        at->in += size;
    } else {
        size = kind == NEAR_COPY ? tag / 4 % 8 + 4 : size;
        size_t offset = kind == NEAR_COPY ? number | tag >> 5 << 8 : number;
        if (size > room || offset - 1 >= (size_t)(at->out - at->first))
            return false;
        skua_match_exactly(at->out, offset, size);
    }
    at->out += size;
    return true;
}

/* What a tag says, as tables, so that no branch asks for its kind. A literal has an offset of 0. An element whose
 * offset is below `least_offset` takes more than one copy of 16 bytes, or of 64. */
#define SIZE(tag) ((tag) % 4 == NEAR_COPY ? (tag) / 4 % 8 + 4 : (tag) / 4 + 1)
#define OFFSET_MASK(tag) ((tag) % 4 == LITERAL ? 0 : (tag) % 4 == NEAR_COPY ? 0xFF : 0xFFFF)
#define OFFSET_REST(tag) ((tag) % 4 == NEAR_COPY ? (tag) >> 5 << 8 : 0)
#define IS_PLAIN(tag) ((tag) % 4 == LITERAL ? SIZE(tag) <= LONGEST_TAGGED_LITERAL : (tag) % 4 != FAR_COPY)
#define LEAST_OFFSET(tag, at_once) \
    (!IS_PLAIN(tag) || SIZE(tag) > (at_once) ? UINT32_MAX : (tag) % 4 == LITERAL ? 0 : SIZE(tag))
#define LEAST_NARROW_OFFSET(tag) LEAST_OFFSET(tag, 16)
#define LEAST_WIDE_OFFSET(tag) LEAST_OFFSET(tag, LONGEST_COPY)
#define FOR_4(F, n) F(n), F((n) + 1), F((n) + 2), F((n) + 3)
#define FOR_16(F, n) FOR_4(F, n), FOR_4(F, (n) + 4), FOR_4(F, (n) + 8), FOR_4(F, (n) + 12)
#define FOR_64(F, n) FOR_16(F, n), FOR_16(F, (n) + 16), FOR_16(F, (n) + 32), FOR_16(F, (n) + 48)
#define FOR_TAGS(F) {FOR_64(F, 0U), FOR_64(F, 64U), FOR_64(F, 128U), FOR_64(F, 192U)}
static const struct {
    uint32_t size[256];
    uint32_t offset_mask[256];
    uint32_t offset_rest[256];
    uint32_t least_offset[2][256];
} tags = {FOR_TAGS(SIZE),
          FOR_TAGS(OFFSET_MASK),
          FOR_TAGS(OFFSET_REST),
          {FOR_TAGS(LEAST_NARROW_OFFSET), FOR_TAGS(LEAST_WIDE_OFFSET)}};

SKUA_INLINE const uint8_t *source_of(size_t tag, const uint8_t *literal, const uint8_t *match) {
#ifdef __x86_64__
    __asm__("test $3, %b1; cmovz %2, %0" : "+r"(match) : "q"(tag), "r"(literal) : "cc"); /* or it becomes a branch */
    return match;
#else
    return tag % 4 == LITERAL ? literal : match;
#endif
}

/* Goes on while elements begin in the next `count` bytes, are plain, and lie far from the end. Gives how many were
 * long. Each element's place depends on the one before, so the step from every byte is first worked out as if it were a
 * tag. */
SKUA_INLINE size_t decode_stretch(bool is_wide, cursor *at, size_t count) {
    const uint8_t *in = at->in, *first = at->first, *last_out = at->out_end - LONGEST_COPY - SKUA_COPY_SLACK;
    uint8_t steps[STRETCH_BYTES], *out = at->out;
    for (size_t place = 0; place < count; place++)
        steps[place] = (uint8_t)(in[place] % 4 == LITERAL ? in[place] / 4 + 2 : in[place] % 4 + 1);
    size_t place = 0, long_count = 0;
    for (; place < count && out <= last_out; place += steps[place]) {
        const uint8_t *rest = in + place + 1;
        size_t tag = rest[-1], size = tags.size[tag];
        uint32_t offset = (skua_load_u32(rest) & tags.offset_mask[tag]) | tags.offset_rest[tag];
        if (SKUA_UNLIKELY(offset > (size_t)(out - first)))
            break;
        const uint8_t *source = source_of(tag, rest, out - offset);
        if (SKUA_UNLIKELY(offset < tags.least_offset[is_wide][tag])) {
            if (!IS_PLAIN(tag) || source == out)
                break;
            if (tag % 4 == LITERAL)
                skua_copy_loosely(out, source, size);
            else
                skua_match_loosely(out, offset, size);
            long_count += size > 16 && offset >= tags.least_offset[true][tag];
        } else if (is_wide) {
            skua_copy_32(out, source);
            skua_copy_32(out + 32, source + 32);
        } else {
            skua_store_16(out, skua_load_16(source));
        }
        out += size;
    }
    at->in += place;
    at->out = out;
    return long_count;
}

static __attribute__((noinline)) size_t decode_narrow_stretch(cursor *at, size_t count) {
    return decode_stretch(false, at, count);
}

static __attribute__((noinline)) void decode_wide_stretch(cursor *at, size_t count) {
    decode_stretch(true, at, count);
}

static bool take_size(cursor *at, size_t size) {
    uint64_t stated = 0;
    for (unsigned shift = 0; shift < 35 && at->in < at->in_end; shift += 7) {
        stated |= (uint64_t)(*at->in & 0x7F) << shift;
        if (*at->in++ < 0x80)
            return stated == size && size <= UINT32_MAX;
    }
    return false;
}

static bool decode(skua_bytes input, uint8_t *output, size_t size) {
    cursor at = {input.data, input.data + input.size, output, output, output + size};
    if (!take_size(&at, size))
        return false;
    for (size_t wide_turns = 0; at.in < at.in_end;) {
        size_t left = (size_t)(at.in_end - at.in), count = SKUA_MIN(left - SKUA_MIN(left, LONGEST_COPY), STRETCH_BYTES);
        if (count > 0 && at.out_end - at.out > LONGEST_COPY + SKUA_COPY_SLACK && IS_PLAIN(*at.in)) {
            if (wide_turns > 0) {
                decode_wide_stretch(&at, count);
                wide_turns--;
            } else if (decode_narrow_stretch(&at, count) >= LONG_ELEMENTS_FOR_WIDE) {
                wide_turns = WIDE_TURNS;
            }
        }
        if (!decode_one(&at))
            return false;
    }
    return at.out == at.out_end;
}

SKUA_DEFINE_KERNELS(snappy) = {decode};
