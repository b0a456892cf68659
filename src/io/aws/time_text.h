/* aws/time_text.h: times as AWS writes them in its answers: 2026-01-31T12:00:00.000Z. */
#pragma once

#include "base/common.h"

/* False, with `*wall_us` untouched, for any other text. */
bool skua_parse_aws_time(const char *text, int64_t *wall_us);
