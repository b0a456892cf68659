/* index/upkeep.h: rids a folder of indexes of what no longer serves, and merges its packs.
 * The folder is listed first, its manifest is read next, and the table last. An index is built after its file's commit,
 * so a file that the manifest has and the table then lacks is dead. What others add meanwhile is left alone.
 * For the query's calling thread outside any task. */
#pragma once

#include "rows/byte_map.h"
#include "table/index/edit.h"
#include "table/index/options.h"

/* It must not move. */
typedef struct skua_index_upkeep {
    skua_index_state state;
    skua_objects listed;
    bool knows_live_files; /* set it once all have been noted; otherwise no file counts as dead */

    /* For index/rewrite.h. */
    skua_index_edit edit;
    skua_byte_map is_live;       /* for each file that has an index */
    skua_byte_map rebuilt_files; /* their filters of another rate have been replaced */
    SKUA_LIST(struct skua_index_verdict) verdicts;
} skua_index_upkeep;

SKUA_MUST skua_status skua_index_upkeep_begin(skua_ctx *cx, skua_arena *arena, const skua_table *table,
                                              skua_index_place place, skua_index_upkeep *out);
/* For a file that some snapshot has. One thread at a time. */
void skua_index_upkeep_note_live(skua_index_upkeep *upkeep, skua_file_id file);
/* The table's options, under those that are kept with the indexes. */
skua_index_options skua_index_upkeep_options(const skua_index_upkeep *upkeep, const skua_table *table);
/* `table` was opened after the beginning. While an option is wrong, every column that exists keeps its indexes. */
SKUA_MUST skua_status skua_index_upkeep_apply(skua_ctx *cx, skua_index_upkeep *upkeep, const skua_table *table);
/* The files that the manifest does not name. Only its age tells that a running writer will not yet name one. */
skua_index_files skua_index_upkeep_strays(const skua_index_upkeep *upkeep, int64_t older_than_us);

/* Deletes all the index files there. */
SKUA_MUST skua_status skua_index_place_purge(skua_ctx *cx, skua_index_place place);
