#include "format/parquet/write/dictionary.h"

#include "vector/hash.h"

/* Small tables are kept sparse, which spares most second probes. */
enum { FIRST_SLOT_BITS = 8, SPARSE_SLOT_BITS = 15 };
/* A larger table is mostly out of the cache, so the slots of some values are fetched together, and then their entries.
 */
enum { CACHED_SLOT_BITS = 14, FETCHED_VALUES = 64, TRANSLATED_ROWS = 256 };

skua_parquet_dictionary skua_parquet_dictionary_for(skua_ctx *cx, skua_physical physical) {
    return (skua_parquet_dictionary){physical, .entries = skua_buffer_for(cx), .strings = skua_arena_for(cx)};
}

void skua_parquet_dictionary_release(skua_parquet_dictionary *dictionary) {
    skua_buffer_release(&dictionary->entries);
    skua_arena_reset(&dictionary->strings);
    skua_arena_trim(&dictionary->strings);
    skua_block_release(&dictionary->slots);
    skua_block_release(&dictionary->translations);
    *dictionary =
        (skua_parquet_dictionary){dictionary->physical, .entries = dictionary->entries, .strings = dictionary->strings};
}

/* The integer type of the same width, or SKUA_STRING. */
static skua_physical key_kind(skua_physical physical) {
    size_t width = skua_physical_width(physical);
    return physical == SKUA_STRING ? SKUA_STRING : width == 4 ? SKUA_I32 : width == 8 ? SKUA_I64 : SKUA_I128;
}

SKUA_INLINE size_t first_slot(skua_physical kind, uint32_t slot_bits, const uint8_t *value) {
    uint64_t hash = kind == SKUA_STRING ? skua_hash_string(0, (const skua_string *)(const void *)value)
                    : kind == SKUA_I32  ? skua_hash_word(0, skua_load_u32(value))
                    : kind == SKUA_I64
                        ? skua_hash_word(0, skua_load_u64(value))
                        : skua_hash_word(skua_hash_word(0, skua_load_u64(value)), skua_load_u64(value + 8));
    return hash >> (64 - slot_bits);
}

/* The slot that has the value, or the empty one where it belongs. */
SKUA_INLINE uint32_t *find_slot(skua_physical kind, const skua_parquet_dictionary *self, const uint8_t *value) {
    uint32_t *slots = (void *)self->slots.data;
    size_t width = skua_physical_width(kind);
    size_t mask = ((size_t)1 << self->slot_bits) - 1;
    for (size_t slot = first_slot(kind, self->slot_bits, value);; slot = (slot + 1) & mask) {
        if (slots[slot] == 0)
            return &slots[slot];
        const uint8_t *entry = self->entries.block.data + (slots[slot] - 1) * width;
        if (kind == SKUA_STRING ? skua_equal(SKUA_STRING, entry, 0, value, 0) : memcmp(entry, value, width) == 0)
            return &slots[slot];
    }
}

static skua_status resize(skua_ctx *cx, skua_parquet_dictionary *self, uint32_t slot_bits) {
    SKUA_TRY(skua_block_ensure(cx, &self->slots, sizeof(uint32_t) << slot_bits));
    memset(self->slots.data, 0, sizeof(uint32_t) << slot_bits);
    self->slot_bits = slot_bits;
    skua_physical kind = key_kind(self->physical);
    for (uint32_t code = 0; code < self->count; code++)
        *find_slot(kind, self, self->entries.block.data + code * skua_physical_width(kind)) = code + 1;
    return SKUA_OK;
}

static skua_status add_entry(skua_ctx *cx, skua_parquet_dictionary *self, const uint8_t *value, uint32_t *slot) {
    void *entry = skua_buffer_extend(&self->entries, skua_physical_width(self->physical));
    SKUA_TRY(skua_buffer_check(cx, &self->entries));
    skua_physical_copy(self->physical, entry, value);
    if (self->physical == SKUA_STRING) {
        SKUA_TRY(skua_strings_keep(cx, &self->strings, entry, NULL, 1));
        self->string_bytes += ((const skua_string *)entry)->length;
    }
    *slot = ++self->count;
    bool is_sparse = self->slot_bits < SPARSE_SLOT_BITS;
    bool has_room = (size_t)self->count * (is_sparse ? 8 : 2) <= (size_t)1 << self->slot_bits;
    return has_room ? SKUA_OK : resize(cx, self, self->slot_bits + 2);
}

SKUA_INLINE void fetch_ahead(skua_physical kind, const skua_parquet_dictionary *self, const uint8_t *values,
                             skua_selection chosen, uint32_t first) {
    const uint32_t *slots[FETCHED_VALUES];
    size_t width = skua_physical_width(kind);
    uint32_t count = SKUA_MIN(chosen.count - first, FETCHED_VALUES);
    for (uint32_t index = 0; index < count; index++) {
        const uint8_t *value = values + skua_selection_row(chosen, first + index) * width;
        slots[index] = (const uint32_t *)(void *)self->slots.data + first_slot(kind, self->slot_bits, value);
        __builtin_prefetch(slots[index]);
    }
    for (uint32_t index = 0; index < count; index++)
        __builtin_prefetch(self->entries.block.data + *slots[index] * width - width * (*slots[index] > 0));
}

SKUA_INLINE skua_status code_values(skua_physical kind, skua_ctx *cx, skua_parquet_dictionary *self,
                                    const uint8_t *values, skua_selection chosen, uint32_t *restrict codes) {
    for (uint32_t index = 0; index < chosen.count; index++) {
        if (index % FETCHED_VALUES == 0 && self->slot_bits > CACHED_SLOT_BITS)
            fetch_ahead(kind, self, values, chosen, index);
        const uint8_t *value = values + skua_selection_row(chosen, index) * skua_physical_width(kind);
        uint32_t *slot = find_slot(kind, self, value);
        codes[index] = *slot - 1;
        if (SKUA_UNLIKELY(*slot == 0)) {
            codes[index] = self->count;
            SKUA_TRY(add_entry(cx, self, value, slot));
        }
    }
    return SKUA_OK;
}

static skua_status code_chosen(skua_ctx *cx, skua_parquet_dictionary *self, const void *values, skua_selection chosen,
                               uint32_t *codes) {
    switch (key_kind(self->physical)) {
    case SKUA_I32: return code_values(SKUA_I32, cx, self, values, chosen, codes);
    case SKUA_I64: return code_values(SKUA_I64, cx, self, values, chosen, codes);
    case SKUA_I128: return code_values(SKUA_I128, cx, self, values, chosen, codes);
    default: return code_values(SKUA_STRING, cx, self, values, chosen, codes);
    }
}

/* Remembers the code of each entry of the input's dictionary. */
static skua_status translate(skua_ctx *cx, skua_parquet_dictionary *self, const skua_vector *vector, uint32_t count,
                             uint32_t *restrict codes) {
    if (self->translated_identity != vector->dictionary.identity) {
        size_t size = vector->dictionary.count * sizeof(uint32_t);
        SKUA_TRY(skua_block_ensure(cx, &self->translations, size));
        memset(self->translations.data, 0, size);
        self->translated_identity = vector->dictionary.identity;
    }
    uint32_t *translations = (void *)self->translations.data;
    const uint32_t *sources = vector->codes;
    for (uint32_t first = 0; first < count; first += TRANSLATED_ROWS) {
        uint32_t end = SKUA_MIN(count, first + TRANSLATED_ROWS);
        uint32_t rows[TRANSLATED_ROWS];
        uint32_t missing = 0;
        for (uint32_t row = first; row < end; row++) {
            uint32_t known = translations[sources[row]];
            codes[row] = known - 1;
            rows[missing] = row;
            missing += known == 0;
        }
        uint32_t entries[TRANSLATED_ROWS];
        uint32_t found[TRANSLATED_ROWS];
        for (uint32_t index = 0; index < missing; index++)
            entries[index] = sources[rows[index]];
        if (missing > 0)
            SKUA_TRY(code_chosen(cx, self, vector->values, (skua_selection){entries, missing}, found));
        for (uint32_t index = 0; index < missing; index++) {
            codes[rows[index]] = found[index];
            translations[entries[index]] = found[index] + 1;
        }
    }
    return SKUA_OK;
}

skua_status skua_parquet_dictionary_code(skua_ctx *cx, skua_parquet_dictionary *dictionary, const skua_vector *vector,
                                         uint32_t count, uint32_t *codes) {
    if (dictionary->slot_bits == 0)
        SKUA_TRY(resize(cx, dictionary, FIRST_SLOT_BITS));
    if (vector->form == SKUA_FLAT)
        return code_chosen(cx, dictionary, vector->values, skua_all_rows(count), codes);
    /* A large dictionary may never come again, and then its table would cost more than it saves. */
    bool has_recurred = dictionary->last_identity == vector->dictionary.identity;
    dictionary->last_identity = vector->dictionary.identity;
    if (has_recurred || vector->dictionary.count <= count)
        return translate(cx, dictionary, vector, count, codes);
    return code_chosen(cx, dictionary, vector->values, (skua_selection){vector->codes, count}, codes);
}
