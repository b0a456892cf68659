/* json/rows.h: a table of JSON files, and the format that makes rows of their blocks. */
#pragma once

#include "format/json/convert.h"
#include "table/files/text_scan.h"

typedef struct skua_json_table {
    skua_text_table text;
    skua_fields stored;      /* the files' columns, with which the schema starts */
    skua_json_target record; /* a struct of them */
    bool are_keys;           /* otherwise the one column holds whole records */
    bool lists_every_key;    /* by guess or for a target, so that another key would be missed */
} skua_json_table;

extern const skua_text_format skua_json_rows;
