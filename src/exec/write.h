/* exec/write.h: the sink that hands a program's result to a writer, on the workers that made it. */
#pragma once

#include "exec/operator.h"
#include "table/writer.h"

skua_sink *skua_write_sink_new(const skua_setup *setup, skua_writer *writer);
/* Runs the query's tasks until the last batch has been taken. Gives how many rows there were. */
SKUA_MUST skua_status skua_write_sink_await(skua_ctx *cx, skua_sink *sink, uint64_t *row_count);
