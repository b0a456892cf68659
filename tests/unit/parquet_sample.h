/* parquet_sample.h: the simplest Parquet file that a scan can be tested on, made without any other library.
 * It has one row group, and two required BIGINT columns in uncompressed PLAIN pages: "id" counts up from `first_id`,
 * and "digit" is id % 10. The first has a page index. */
#pragma once

#include "base/arena.h"

enum { PARQUET_SAMPLE_PAGE_ROWS = 5000 };

skua_bytes parquet_sample(skua_arena *arena, int64_t first_id, int64_t row_count);
