/* | number of hashes | bits, the lowest of each byte first | */
#include <math.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "index/paimon/readers.h"

enum { MOST_HASHES = 1024, JAVA_FLOAT_NAN = 0x7FC00000 };

typedef struct filter {
    int64_t hash_count;
    skua_bytes bits;
} filter;

static bool has_hash(const filter *self, uint64_t hash) {
    uint32_t probe = (uint32_t)hash;
    for (int64_t round = 0; round < self->hash_count; round++) {
        probe += (uint32_t)(hash >> 32);
        size_t bit = (probe >> 31 ? ~probe : probe) % (self->bits.size * 8);
        if (!(self->bits.data[bit / 8] >> (bit % 8) & 1))
            return false;
    }
    return true;
}

static uint64_t fold(uint64_t word, int shift) {
    return word ^ (uint64_t)((int64_t)word >> shift);
}

/* By Thomas Wang's 64-bit mix, whose shifts here keep the sign. */
static bool has_number(const filter *self, int64_t number) {
    uint64_t word = ((uint64_t)number << 21) - (uint64_t)number - 1;
    word = fold(fold(fold(word, 24) * 265, 14) * 21, 28);
    return has_hash(self, word + (word << 31));
}

/* A float is hashed by its bits, so the two zeros differ. */
static bool has_float(const filter *self, skua_paimon_kind kind, int64_t number) {
    double wide = skua_paimon_double_of_number(number);
    if (kind == SKUA_PAIMON_DOUBLE)
        return has_number(self, (int64_t)skua_load_u64(&wide)) || (number == 0 && has_number(self, INT64_MIN));
    float narrow = (float)wide;
    return has_number(self, isnan(wide) ? JAVA_FLOAT_NAN : (int32_t)skua_load_u32(&narrow)) ||
           (number == 0 && has_number(self, INT32_MIN));
}

static bool has_key(const filter *self, skua_paimon_type type, const skua_paimon_key *key) {
    if (skua_paimon_number_size(type) == 0)
        return has_hash(self, XXH64(key->text.data, key->text.size, 0));
    return skua_paimon_is_float(type) ? has_float(self, type.kind, (int64_t)key->number)
                                      : has_number(self, (int64_t)key->number);
}

static bool is_blank(skua_bytes bits) {
    return bits.data[0] == 0 && memcmp(bits.data, bits.data + 1, bits.size - 1) == 0;
}

skua_status skua_paimon_bloom_may_pass(skua_ctx *cx, const skua_paimon_index *index,
                                       const skua_paimon_question *question, bool *out) {
    skua_java_input in = {index->bytes};
    filter self = {skua_java_int(&in)};
    self.bits = in.rest;
    SKUA_TRY(skua_paimon_index_check(cx, self.hash_count > 0 && self.hash_count <= MOST_HASHES && self.bits.size > 0));
    /* A file of NULLs has no bit set, but neither has one that was wiped. */
    *out = question->passes_null || is_blank(self.bits);
    for (uint32_t at = 0; at < question->spans.count && !*out; at++) {
        const skua_paimon_span *span = &question->spans.items[at];
        *out = skua_paimon_key_compare(&span->low, &span->high) != 0 || has_key(&self, index->type, &span->low);
    }
    return SKUA_OK;
}
