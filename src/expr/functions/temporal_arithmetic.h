/* expr/functions/temporal_arithmetic.h: the overloads of + - * / on dates, times and intervals. */
#pragma once

#include "expr/function.h"
#include "kernel/arithmetic.h"

bool skua_temporal_resolve(skua_arithmetic_op op, skua_signature *signature);
/* Not for DATE +- INT and DATE - DATE, which are integer arithmetic. */
SKUA_MUST skua_status skua_temporal_run(skua_ctx *cx, skua_arithmetic_op op, const skua_call *call, skua_vector *out);

/* Fractions of months spill into days, and those of days into time. False if the result does not fit. */
bool skua_interval_from_fractions(double months, double days, double micros, skua_interval *out);
