/* zstd/tables.h: turns the descriptions in a zstd block into decoding tables. Each function takes its description off
 * the front of `*input`, and gives false if that is damaged. SKUA_PADDING readable bytes follow the input. */
#pragma once

#include "kernel/huffman.h"
#include "kernel/sequences.h"

bool skua_zstd_read_huffman_table(skua_bytes *input, skua_huffman_table *out);

/* `mode` is the format's number for a predefined table, one symbol, or a description. */
bool skua_zstd_read_sequence_table(skua_bytes *input, skua_sequence_field field, unsigned mode,
                                   skua_sequence_tables *out);
