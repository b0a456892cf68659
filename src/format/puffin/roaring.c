#include "format/puffin/roaring.h"

#include "format/puffin/roaring_format.h"
#include "vector/vector.h"

typedef struct decoder {
    skua_ctx *cx;
    skua_bytes bytes;
    size_t at;
    uint64_t *bits;
    uint64_t row_count;
} decoder;

static skua_status fail_bitmap(const decoder *self, const char *fault) {
    return skua_fail(self->cx, SKUA_DATA_CORRUPTED, "the Roaring bitmap %s at byte %zu", fault, self->at);
}

static skua_status take(decoder *self, size_t size, const uint8_t **out) {
    if (size > self->bytes.size - self->at)
        return fail_bitmap(self, "is cut short");
    *out = self->bytes.data + self->at;
    self->at += size;
    return SKUA_OK;
}

static uint32_t half_at(const uint8_t *halves, size_t index) {
    return halves[2 * index] | (uint32_t)halves[2 * index + 1] << 8;
}

/* `first` is a multiple of 64. */
static void mark_word(const decoder *self, uint64_t first, uint64_t word) {
    if (first >= self->row_count)
        return;
    uint64_t room = self->row_count - first;
    self->bits[first / 64] |= room < 64 ? word & ((UINT64_C(1) << room) - 1) : word;
}

static skua_status read_array(decoder *self, uint64_t base, uint32_t count) {
    const uint8_t *values;
    SKUA_TRY(take(self, (size_t)count * 2, &values));
    for (uint32_t index = 0, least = 0; index < count; index++) {
        uint32_t value = half_at(values, index);
        if (value < least)
            return fail_bitmap(self, "has positions out of order");
        least = value + 1;
        if (base + value < self->row_count)
            skua_bit_set(self->bits, base + value);
    }
    return SKUA_OK;
}

static skua_status read_bitset(decoder *self, uint64_t base, uint32_t count) {
    const uint8_t *words;
    SKUA_TRY(take(self, CONTAINER_SPAN / 8, &words));
    uint32_t found = 0;
    for (uint32_t first = 0; first < CONTAINER_SPAN; first += 64) {
        uint64_t word = skua_load_u64(words + first / 8);
        found += (uint32_t)__builtin_popcountll(word);
        mark_word(self, base + first, word);
    }
    return found == count ? SKUA_OK : fail_bitmap(self, "has a wrong count");
}

static void mark_run(const decoder *self, uint64_t base, uint32_t start, uint32_t end) {
    for (uint32_t first = start / 64 * 64; first < end && base + first < self->row_count; first += 64) {
        uint64_t word = first < start ? UINT64_MAX << (start - first) : UINT64_MAX;
        mark_word(self, base + first, end - first < 64 ? word & ((UINT64_C(1) << (end - first)) - 1) : word);
    }
}

static skua_status read_runs(decoder *self, uint64_t base, uint32_t count) {
    const uint8_t *runs;
    SKUA_TRY(take(self, 2, &runs));
    size_t run_count = half_at(runs, 0);
    SKUA_TRY(take(self, run_count * 4, &runs));
    uint32_t found = 0;
    uint32_t end = 0;
    for (size_t run = 0; run < run_count; run++) {
        uint32_t start = half_at(runs, 2 * run);
        uint32_t length = half_at(runs, 2 * run + 1) + 1;
        if (start < end || start + length > CONTAINER_SPAN)
            return fail_bitmap(self, "has runs out of order");
        end = start + length;
        found += length;
        mark_run(self, base, start, end);
    }
    return found == count ? SKUA_OK : fail_bitmap(self, "has a wrong count");
}

/* The containers of one bucket. */
typedef struct directory {
    size_t count;
    const uint8_t *run_flags; /* may be NULL */
    const uint8_t *keys_and_counts;
    const uint8_t *offsets; /* may be NULL */
} directory;

static skua_status read_directory(decoder *self, directory *out) {
    const uint8_t *word;
    SKUA_TRY(take(self, 4, &word));
    if (half_at(word, 0) == COOKIE_WITH_RUNS) {
        out->count = (size_t)half_at(word, 1) + 1;
        SKUA_TRY(take(self, (out->count + 7) / 8, &out->run_flags));
    } else if (skua_load_u32(word) == COOKIE_WITHOUT_RUNS) {
        SKUA_TRY(take(self, 4, &word));
        out->count = skua_load_u32(word);
    } else {
        return fail_bitmap(self, "has an unknown cookie");
    }
    SKUA_TRY(take(self, out->count * 4, &out->keys_and_counts));
    if (out->run_flags && out->count < FEWEST_CONTAINERS_WITH_OFFSETS)
        return SKUA_OK;
    return take(self, out->count * 4, &out->offsets);
}

static skua_status read_bucket(decoder *self, uint64_t bucket_base) {
    size_t start = self->at;
    directory all = {0};
    SKUA_TRY(read_directory(self, &all));
    for (size_t index = 0, least = 0; index < all.count; index++) {
        uint64_t key = half_at(all.keys_and_counts, 2 * index);
        uint32_t count = half_at(all.keys_and_counts, 2 * index + 1) + 1;
        if (key < least || (all.offsets && skua_load_u32(all.offsets + 4 * index) != self->at - start))
            return fail_bitmap(self, "has a container out of place");
        least = key + 1;
        uint64_t base = bucket_base + key * CONTAINER_SPAN;
        if (all.run_flags && (all.run_flags[index / 8] >> (index % 8)) & 1)
            SKUA_TRY(read_runs(self, base, count));
        else
            SKUA_TRY((count <= LARGEST_ARRAY ? read_array : read_bitset)(self, base, count));
    }
    return SKUA_OK;
}

skua_status skua_roaring_mark(skua_ctx *cx, skua_bytes bytes, uint64_t *bits, uint64_t row_count) {
    decoder self = {.cx = cx, .bytes = bytes, .row_count = row_count};
    self.bits = bits;
    const uint8_t *word;
    SKUA_TRY(take(&self, 8, &word));
    for (uint64_t left = skua_load_u64(word), least = 0; left > 0; left--) {
        SKUA_TRY(take(&self, 4, &word));
        uint64_t key = skua_load_u32(word);
        if (key < least)
            return fail_bitmap(&self, "has a bucket out of order");
        least = key + 1;
        SKUA_TRY(read_bucket(&self, key << 32));
    }
    return self.at == bytes.size ? SKUA_OK : fail_bitmap(&self, "ends too early");
}

skua_status skua_roaring32_mark(skua_ctx *cx, skua_bytes *bytes, uint64_t *bits, uint64_t row_count) {
    decoder self = {.cx = cx, .bytes = *bytes, .row_count = row_count};
    self.bits = bits;
    SKUA_TRY(read_bucket(&self, 0));
    *bytes = (skua_bytes){bytes->data + self.at, bytes->size - self.at};
    return SKUA_OK;
}
