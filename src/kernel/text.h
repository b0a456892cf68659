/* kernel/text.h: checks and measures UTF-8. SKUA_PADDING readable bytes follow every text that is not inline. */
#pragma once

#include "kernel/isa.h"
#include "vector/value.h"

typedef struct skua_text_kernels {
    bool (*is_ascii)(const uint8_t *data, size_t size);
    /* For strings that each follow their 4-byte length. If they also follow each other, `first_length` is where they
     * begin, and else NULL. */
    bool (*are_stored_utf8)(const uint8_t *first_length, const skua_string *strings, uint32_t count);
    void (*count_characters)(const skua_string *strings, uint32_t count, uint32_t *out);
} skua_text_kernels;

SKUA_DECLARE_KERNELS(text);
