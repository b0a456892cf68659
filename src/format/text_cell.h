/* format/text_cell.h: one value of a text file, before it has a type.
 * It does not own its text, which is UTF-8 and is followed by at least 16 readable bytes. */
#pragma once

#include "base/common.h"

typedef struct skua_text_cell {
    const char *data; /* NULL for a NULL */
    size_t size;
} skua_text_cell;

SKUA_INLINE skua_text_cell skua_text_cell_trim(skua_text_cell cell) {
    for (; cell.size > 0 && (cell.data[0] == ' ' || cell.data[0] == '\t'); cell.size--)
        cell.data++;
    while (cell.size > 0 && (cell.data[cell.size - 1] == ' ' || cell.data[cell.size - 1] == '\t'))
        cell.size--;
    return cell;
}

/* 12 for 12.0, which is how dataframes write the integers of a column with NULLs. Any other text stays as it is. */
SKUA_INLINE skua_text_cell skua_text_cell_without_zero_fraction(skua_text_cell cell) {
    size_t size = cell.size;
    while (size > 0 && cell.data[size - 1] == '0')
        size--;
    return size > 1 && size < cell.size && cell.data[size - 1] == '.' ? (skua_text_cell){cell.data, size - 1} : cell;
}
