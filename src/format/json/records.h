/* json/records.h: finds the records of a JSON file, which is cut into blocks that are parsed on their own. */
#pragma once

#include "base/json.h"

typedef enum {
    SKUA_JSON_LINES,    /* a record a line */
    SKUA_JSON_SEQUENCE, /* records one after another, with line breaks anywhere */
    SKUA_JSON_ONE_ARRAY
} skua_json_layout;

/* From the start of a file. */
skua_json_layout skua_json_layout_of(skua_bytes text);

/* For the last two layouts: the size of the whole records at the start of a block, or 0. It cuts right after a record,
 * so in an array every later block starts with a comma, and only the last ends with a line break. */
size_t skua_json_whole_records(skua_json_layout layout, skua_bytes text);

/* Parses the next record of a block, and takes it off `*rest`; `*out` is NULL if there is none. It lasts until the next
 * call. After a failure, `*rest` starts at the fault. */
SKUA_MUST skua_status skua_json_next_record(skua_ctx *cx, skua_json_tape *tape, skua_json_layout layout,
                                            bool starts_block, skua_bytes *rest, const skua_json **out);
