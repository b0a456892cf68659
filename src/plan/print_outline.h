/* plan/print_outline.h: what EXPLAIN says about each node, in words, before it is laid out as text or JSON. */
#pragma once

#include "plan/print.h"

typedef struct skua_outline_fact {
    const char *label;     /* lower-case words */
    const char *separator; /* between items in text; NULL gives each item a line */
    SKUA_LIST(const char *) items;
} skua_outline_fact;

typedef struct skua_outline {
    const skua_plan *node;
    const char *kind;    /* "Scan", "Left Join" */
    const char *subject; /* the table or shared plan that it reads, or NULL */
    SKUA_LIST(skua_outline_fact) facts;
    SKUA_LIST(struct skua_outline *) inputs;
} skua_outline;

typedef struct skua_outline_tree {
    const char *name; /* of a shared plan; NULL for the root */
    const skua_outline *top;
} skua_outline_tree;
typedef SKUA_LIST(skua_outline_tree) skua_outline_trees;

/* The root's tree, then the shared plans'. `scratch` is for building texts; its owner checks it afterwards. */
skua_outline_trees skua_program_outline(skua_arena *arena, skua_buffer *scratch, const skua_program *program,
                                        const skua_print_options *options);
