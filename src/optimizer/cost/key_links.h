/* optimizer/cost/key_links.h: learns from a query's joins what table statistics do not say.
 * Files declare no keys, but a column that is joined with a smaller table's column of the same range refers to it, and
 * has no more values than that one. */
#pragma once

#include "optimizer/pass.h"

/* Call it before anything is estimated. */
void skua_link_keys(skua_rewriter *rw);
