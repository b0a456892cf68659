/* plan/print.h: a program as an indented tree or as JSON, for EXPLAIN. It works at any stage of optimization. */
#pragma once

#include "base/json_writer.h"
#include "plan/plan.h"
#include "plan/profile.h"

typedef struct skua_print_options {
    bool estimates;
    bool outputs;  /* each node's columns, and the hints that only the executor reads */
    bool pushdown; /* how each scan treats its filters, and why others were not pushed into it */
    /* Either is NULL, or has an entry for each numbered node. */
    const skua_node_profile *profile;
    const skua_planned_files *const *files; /* an entry is NULL unless the node scans files */
} skua_print_options;

/* Appends whole lines: the root's tree, then each shared plan's. `skua_buffer_check` reports a full budget. */
void skua_program_print(skua_buffer *buffer, const skua_program *program, const skua_print_options *options);
/* One object: the root node, with its `inputs` and any `shared_plans`. */
void skua_program_print_json(skua_json_writer *writer, const skua_program *program, const skua_print_options *options);

/* "1.234 ms" */
void skua_print_milliseconds(skua_buffer *buffer, uint64_t nanoseconds);
/* name=value for each counter that is not zero, with spaces between; "nothing" if all are. */
void skua_counters_print(skua_buffer *buffer, const skua_counters *counters);
/* A member of the open object for every counter. */
void skua_counters_print_json(skua_json_writer *writer, const skua_counters *counters);
