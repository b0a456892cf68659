/* optimizer/cost/model.h: what work costs, in rough nanoseconds. Only the ratios matter. */
#pragma once

#include "optimizer/pass.h"

/* What a value, or the columns, take in one row of a hash table. */
double skua_type_bytes(skua_type type);
double skua_row_bytes(const skua_program *program, skua_column_ids columns);

double skua_build_cost(double rows, double row_bytes);
double skua_probe_cost(double rows, double built_rows, double built_row_bytes);
double skua_emit_cost(double rows, double row_bytes);
/* The part of a subplan's cost that shrinks with the rows of its scans. Its nodes have estimates. */
double skua_plan_cost(const skua_program *program, const skua_plan *node);

/* The share of a probe side's cost that is left when a runtime filter passes this share of its rows. */
double skua_filtered_cost_share(double passing);

/* Flips a join without keys, whose inputs have estimates, if its left input is cheaper to build. */
void skua_choose_build_side(const skua_program *program, skua_plan *join);
