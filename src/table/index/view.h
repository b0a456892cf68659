/* index/view.h: the packs that a table has on some columns, read through the metadata cache and without waiting.
 * Whatever is missing or damaged is counted and left out. One thread uses a view at a time. */
#pragma once

#include "io/cached_file.h"
#include "table/index/options.h"

typedef struct skua_viewed_pack {
    skua_pack pack; /* with its head, once the view is loaded */
    skua_file file;
    uint32_t field;
    skua_column_meanings meanings;
    bool is_unusable;
    skua_cached *held_head;
} skua_viewed_pack;

typedef struct skua_index_view {
    const skua_table *table;
    skua_arena *arena;
    skua_counters *counters;
    skua_signal *wake;
    skua_positions fields;
    SKUA_LIST(struct skua_shelf *) shelves;
    SKUA_LIST(skua_viewed_pack *) packs;
} skua_index_view;

/* Does no I/O. NULL if nothing says that those fields may have indexes. Reads notify `wake`. */
skua_index_view *skua_index_view_open(skua_ctx *cx, skua_arena *arena, const skua_table *table, skua_positions fields,
                                      skua_counters *counters, skua_signal *wake);
/* Goes as far as it can. These fail only when the query is stopping. */
SKUA_MUST skua_status skua_index_view_load(skua_ctx *cx, skua_index_view *view, bool *is_loaded);
bool skua_index_view_is_empty(const skua_index_view *view);
/* The file's number in the pack, or -1 if the pack has no current index of it. */
int32_t skua_viewed_member(const skua_viewed_pack *viewed, skua_file_id file);
void skua_index_view_give_up(skua_ctx *cx, skua_index_view *view, skua_viewed_pack *viewed);

/* Set `span`. */
typedef struct skua_page_read {
    skua_page_span span;
    skua_bytes bytes; /* checked; they last as long as the view */
    skua_cached *held;
} skua_page_read;
typedef SKUA_LIST(skua_page_read) skua_page_reads;

/* Starts or continues them all. When it is done, they have their bytes or the pack is unusable. */
SKUA_MUST skua_status skua_index_view_read(skua_ctx *cx, skua_index_view *view, skua_viewed_pack *viewed,
                                           skua_page_reads reads, bool *is_done);

/* For the query's calling thread outside any task: repeats a step that uses a view with this `wake` until it is done.
 */
SKUA_MUST skua_status skua_index_await(skua_ctx *cx, skua_signal *wake,
                                       skua_status (*step)(skua_ctx *cx, void *context, bool *is_done), void *context);
