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
